//! The NACHA payment file. Its numbers follow each other with no gaps, so no sample shows where they part.

use crate::map::{Field, Item, Record};
use crate::value::Type;

pub const LENGTH: usize = 94;

// Each field is `name:width`, then `#` for a count or `$` for an amount in cents.
const FILE_HEADER: &str = "tag:1 priority:2 destination:10 origin:10 created_date:6 created_time:4 modifier:1 \
    record_size:3 blocking_factor:2 format_code:1 destination_name:23 origin_name:23 reference:8";
const BATCH: &str = "tag:1 service_class:3 company_name:16 discretionary:20 company_id:10 entry_class:3 description:10 \
    descriptive_date:6 effective_date:6 settlement_date:3 originator_status:1 originating_bank:8 batch_number:7#";
const ENTRY: &str = "tag:1 transaction_code:2 receiving_bank:8 check_digit:1 account:17 amount:10$ individual_id:15 \
    individual_name:22 discretionary:2 has_addenda:1 trace_number:15";
const IAT_BATCH: &str = "tag:1 service_class:3 iat_indicator:16 exchange:2 exchange_reference_kind:1 \
    exchange_reference:15 destination_country:2 company_id:10 entry_class:3 description:10 originating_currency:3 \
    destination_currency:3 effective_date:6 settlement_date:3 originator_status:1 originating_bank:8 batch_number:7#";
const IAT_ENTRY: &str = "tag:1 transaction_code:2 receiving_bank:8 check_digit:1 addenda_count:4# reserved:13 \
    amount:10$ account:35 reserved_2:2 screening:1 screening_2:1 has_addenda:1 trace_number:15";
const ADDENDA: &str = "tag:1 addenda_type:2 information:80 sequence:4 entry_sequence:7";
const BATCH_CONTROL: &str = "tag:1 service_class:3 entry_count:6# entry_hash:10# total_debit:12$ total_credit:12$ \
    company_id:10 authentication:19 reserved:6 originating_bank:8 batch_number:7#";
/// The lines of nines that fill the last block have this tag too, so a longer one keeps them apart.
const FILE_CONTROL: &str = "tag:1 batch_count:6# block_count:6# entry_count:8# entry_hash:10# total_debit:12$ \
    total_credit:12$ reserved:39";

pub fn is_nacha(text: &str) -> bool {
    text.starts_with("101") && text.get(34..40) == Some("094101")
}

fn fields(spelled: &str) -> impl Iterator<Item = Item> {
    spelled.split(' ').filter_map(|field| {
        let (name, width) = field.split_once(':')?;
        let (kind, implied) = match width.chars().last()? {
            '#' => (Some(Type::Integer), None),
            '$' => (Some(Type::Decimal), Some(2)),
            _ => (None, None),
        };
        let (width, pad) = (width.trim_end_matches(['#', '$']).parse().ok(), kind.map(|_| '0'));
        Some(Item::Field(Field { kind, width, implied, pad, ..Field::new(name) }))
    })
}

fn record(name: &str, tag: &str, spelled: &str, children: Vec<Item>) -> Record {
    Record { tag: tag.into(), ..Record::new(name, fields(spelled).chain(children).collect()) }
}

/// International batches have fields of their own, and are declared where `lines` has one.
pub fn records(lines: &[&str]) -> Vec<Item> {
    let batch = |prefix: &str, batch: &str, entry: &str| {
        let named = |name: &str| [prefix, name].concat();
        let addenda = Item::Record(record(&named("Addenda"), "7", ADDENDA, Vec::new()));
        let control = Record { repeats: false, ..record(&named("BatchControl"), "8", BATCH_CONTROL, Vec::new()) };
        let children = [record(&named("Entry"), "6", entry, vec![addenda]), control].map(Item::Record);
        record(&named("Batch"), "5", batch, children.into())
    };
    let has_iat = lines.iter().any(|line| line.starts_with('5') && line.get(50..53) == Some("IAT"));
    let iat = has_iat.then(|| Record { when: r#"entry_class = "IAT""#.into(), ..batch("Iat", IAT_BATCH, IAT_ENTRY) });
    let records = [
        Some(record("FileHeader", "1", FILE_HEADER, Vec::new())),
        Some(batch("", BATCH, ENTRY)),
        iat,
        Some(record("FileControl", "9", FILE_CONTROL, Vec::new())),
        Some(record("Filler", "9999999999", "nines:94", Vec::new())),
    ];
    records.into_iter().flatten().map(Item::Record).collect()
}
