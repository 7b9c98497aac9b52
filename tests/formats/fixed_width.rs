//! Fixed-width files: reading, writing and inference.

use fieldloom::formats::{self, infer, recognize};
use fieldloom::map::{FixedWidth, Format, Item, Port, Side, WidthUnit};
use fieldloom::value::{Date, Decimal, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{assert_ends_with_words, batches, file, layout, port, problems, read, write};

/// Each field is its name, then its further keys.
fn record(keys: &str, fields: &[&str], children: &str) -> String {
    let field = |field: &&str| field.split_once(',').map(|(name, keys)| format!("Field(name: {name:?}, {keys}),"));
    format!("Record({keys}, items: [{}{children}]),", fields.iter().filter_map(field).collect::<String>())
}

fn lines(settings: &str, fields: &[&str]) -> Port {
    port(&format!("format: FixedWidth({settings}), records: [{}]", record("name: \"R\"", fields, "")))
}

fn payments(settings: &str) -> Port {
    lines(settings, &["name, width: 5", "amount, type: Decimal, width: 6, implied: 2"])
}

fn orders(keys: &str) -> Port {
    let line = record(r#"name: "Line", tag: "L""#, &["tag, width: 1", "qty, type: Integer, width: 3"], "");
    let order = record(r#"name: "Order", tag: "O""#, &["tag, width: 1", "id, width: 3"], &line);
    port(&format!("format: FixedWidth(), {keys} records: [{order}]"))
}

#[test]
fn line_ends_blank_lines_and_missing_blanks_change_nothing() {
    for text in [
        "Zoë  001250\nAl   -00007\nBo         \n",
        "\u{FEFF}Zoë  001250\r\n\r\nAl   00007-   \r\nBo\r\n\x1A",
        "Zoë\0\0 12.50\rAl       -7\rBo",
        "Zoë  001250Al   -00007Bo         ",
    ] {
        assert_eq!(read(&payments(""), text), ["Zoë|12.50", "Al|-0.07", "Bo|∅"], "{text:?}");
    }
}

#[test]
fn a_line_that_does_not_fit_is_a_bad_record() {
    let port = payments("");
    assert_ends_with_words(&port, "Al   000100\nAl   0012", &["cut off in amount", "9 characters"]);
    assert_ends_with_words(&port, "Al   000100\nAl   0012345\n", &["12 characters", "take 11", "\"5\""]);
    assert_ends_with_words(&port, "Al   000100Bo   00", &["cut off"]);
    assert_ends_with_words(&port, "Al   1,250 \n", &["\"1,250\"", "Decimal"]);
    assert_ends_with_words(&port, b"Al   000100\nZo\xEB  000100\n", &["line 2", "`encoding`"]);
    assert_ends_with_words(&lines("", &["a, width: 8", "b, width: 8"]), "one\ttwo\n", &["tab"]);
}

#[test]
fn widths_may_count_bytes() {
    let port = payments("unit: Bytes");
    assert_eq!(read(&port, "Zoë 001250\n"), ["Zoë|12.50"]);
    assert_ends_with_words(&port, "Annaë01250\n", &["name ends inside a character"]);
    assert_eq!(read(&payments("unit: Bytes, encoding: \"shift_jis\""), b"\x93\xFA\x96\x7B 000100\n"), ["日本|1.00"]);
    let admit = formats::admission(&port.format, &layout(&port)).unwrap();
    assert!(admit(0, 0, &"Chloë".into()).unwrap_err().message().contains("6 bytes"));
    assert!(admit(0, 0, &"a\nb".into()).unwrap_err().message().contains("line end"));
}

#[test]
fn the_header_is_found_below_titles_and_on_later_pages() {
    let text = "Payments\n\nNAME Amount\n---- ------\nAl   000100\n\x0CNAME Amount\n---- ------\nBo   000200\n";
    assert_eq!(read(&payments("header: true"), text), ["Al|1.00", "Bo|2.00"]);
    assert_ends_with_words(&payments("header: true"), "Al   000100\nBo   000200\n", &["line 1", "`header`"]);
}

#[test]
fn tags_pick_the_record_and_the_longest_wins() {
    assert_eq!(read(&orders(r#"ignore: ["L9"],"#), "O001\nL  2\nL999\nO002\n"), ["O|001", "L|2", "O|002"]);
    assert_ends_with_words(&orders(""), "O001\nX  2\n", &["line 2", "\"X  2\"", "`ignore`"]);
    assert_ends_with_words(&orders(""), "L  2\nO001\n", &["line 1", "no Order"]);
}

#[test]
fn trees_stay_whole_across_batches() {
    for text in ["O001\r\nL  2\r\nL  3\r\n".repeat(20_000), "O001L  2L  3".repeat(20_000)] {
        let (batches, error) = batches(&orders(""), text, None);
        assert!(error.is_none() && batches.len() > 1);
        assert!(batches.iter().all(|batch| batch.nodes.len() % 3 == 0 && batch.nodes[0].end == 3));
        assert_eq!(batches.last().unwrap().nodes.last().unwrap().line, 60_000);
    }
}

#[test]
fn writing_pads_aligns_stamps_the_tag_and_appends() {
    let port = lines("header: true", &["a, width: 4, pad: '*', align: Right", "b, width: 4, pad: '0'", "c, width: 3"]);
    let rows = [(0, vec!["x".into(), Value::Integer(-5), Value::Integer(7)]), (0, vec![Value::Null; 3])];
    assert_eq!(write(&port, None, &rows), b"   a   bc  \n***x-005  7\n****       \n");
    assert_eq!(write(&port, Some(b"old"), &rows[..1]), b"old\n***x-005  7\n");
    assert_eq!(write(&orders(""), None, &[(0, vec![Value::Null, "7".into()])]), b"O7  \n");
}

#[test]
fn keys_that_cannot_work_are_problems() {
    for (port, word) in [
        (lines("", &["a, type: Text", "b, width: 1"]), "needs a `width`"),
        (lines("", &["a, width: 0"]), "from 1"),
        (lines("", &["a, width: 3, pad: '0', align: Left"]), "zeros after"),
        (lines("", &["a, width: 3, implied: 2"]), "Decimal"),
        (crate::support::table("", &["a, pad: '0'"]), "no meaning"),
    ] {
        let problems = problems(&port, Side::Source);
        assert!(problems.iter().any(|(_, message)| message.contains(word)), "{problems:?}");
    }
}

/// The settings, and each record as `Name(field:width ..)`.
fn inferred(text: &str) -> (FixedWidth, String) {
    fn spelled(item: &Item) -> String {
        match item {
            Item::Field(field) => format!("{}:{}", field.name, field.width.map_or("*".into(), |w| w.to_string())),
            Item::Record(r) => format!("{}({})", r.name, r.items.iter().map(spelled).collect::<Vec<_>>().join(" ")),
        }
    }
    let file = file(text);
    assert!(matches!(recognize(file.path()), Format::FixedWidth(_)), "{text}");
    let found = infer(file.path(), &Format::FixedWidth(FixedWidth::default())).unwrap();
    let port = Port { format: found.format.clone(), records: found.records.clone(), ..Port::default() };
    assert!(read(&port, text).iter().all(|row| !row.contains('!') && !row.contains("error")), "{text}");
    let Format::FixedWidth(settings) = found.format else { unreachable!() };
    (settings, found.records.iter().map(spelled).collect::<Vec<_>>().join(" "))
}

#[test]
fn breaks_and_names_come_from_gaps_and_the_header() {
    let table = "Id  Full name     Amount  City\n1   Ann Lee     1,200.50  New York\n22  Bob Ray         3.00  Oslo\n";
    for text in [table.into(), format!("Staff list\n\n{table}")] {
        let (settings, records) = inferred(&text);
        assert!(settings.header);
        assert_eq!(records, "Row(Id:4 Full name:11 Amount:11 City:*)");
    }
    assert_eq!(inferred("a b  c\n--- --\nx y  z\nuvw  t\n").1, "Row(a b:4 c:2)");
    let (settings, records) = inferred("00017Ann       000120\n00018Zoë      004500\n00019Christiane000007\n");
    assert_eq!((settings.header, settings.unit), (false, WidthUnit::Bytes));
    assert_eq!(records, "Row(field1:5 field2:10 field3:6)");
}

#[test]
fn fields_that_touch_are_parted_where_all_lines_agree() {
    for (text, records) in [
        (
            "0001720260131000120EUR000045Ann  \n0001820251201004500USD000007Bob  \n0002920260228000007GBP000310Cy   \n",
            "Row(field1:5 field2:8 field3:6 field4:3 field5:6 field6:5)",
        ),
        (
            "  7Ann     12.50EUR2026-01-31\n 18Bob    100.00USD2026-02-01\n129Cecily   3.25EUR2026-12-24\n",
            "Row(field1:3 field2:7 field3:6 field4:3 field5:10)",
        ),
        (
            "ORD0001  12AB  2026-01-31T09:00\nORD0002  34CD  2026-02-01T10:00\nORD0013  56EF  2026-12-24T11:30\n",
            "Row(field1:9 field2:6 field3:16)",
        ),
        (
            "ID   DAY     QTY  NAME  \n481272026013112345Ann   \n913352025120154321Bob   \n774102026022877777Cy    \n",
            "Row(ID:5 DAY:8 QTY:5 NAME:6)",
        ),
    ] {
        assert_eq!(inferred(text).1, records);
    }
}

#[test]
fn record_types_are_found_and_nested() {
    let order = "HDR1001ACME      20260131\nDTLPEN   0002\nDTLINK   0010\n";
    let records = inferred(&[order, &order.replace("1001ACME", "1002BOLT")].concat()).1;
    assert_eq!(records, "HDR(tag:3 field2:4 field3:10 field4:8 DTL(tag:3 field2:6 field3:4))");
    let nacha = include_str!("../../sample_maps/payroll_nacha/map.tests/sample/expected/bank.ach");
    assert!(inferred(nacha).1.contains("Entry(tag:1 transaction_code:2"));
    assert_eq!(inferred(&nacha.replace('\n', "")), inferred(nacha));
}

#[test]
fn delimited_text_is_not_taken_for_columns() {
    for text in
        ["id,name\n1,Ann  Lee\n2,Bob  Ray\n", "a\tb\n1\t2\n", "name\nAnn Lee\nBob Ray\n", "1,  20,  3\n2,  30,  4\n"]
    {
        assert!(matches!(recognize(file(text).path()), Format::Delimited(_)), "{text}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_reads_back(
        settings in prop::sample::select(vec!["", "unit: Bytes", "header: true, line_end: CrLf", "encoding: \"utf-16\""]),
        rows in prop::collection::vec((
            "[a-zé日\"',;]([a-zé日 ]{0,4}[a-z])?",
            prop::option::of(-99_999_999i64..999_999_999),
            prop::option::of(-9999i64..99_999),
            prop::option::of((1900i16..2100, 1i8..=12, 1i8..=28)),
        ), 0..20),
    ) {
        let port = lines(settings, &[
            "text, width: 18",
            "cents, type: Decimal, width: 9, pad: '0', implied: 2",
            "count, type: Integer, width: 5, pad: '*'",
            "day, type: Date, format: \"ddmmyyyy\", width: 8",
        ]);
        let rows: Vec<(usize, Vec<Value>)> = rows.into_iter().map(|(text, cents, count, day)| (0, vec![
            text.as_str().into(),
            cents.map_or(Value::Null, |cents| Value::Decimal(Decimal::new(cents, 2))),
            count.map_or(Value::Null, Value::Integer),
            day.map_or(Value::Null, |(year, month, day)| Value::Date(Date::constant(year, month, day))),
        ])).collect();
        let (batches, error) = batches(&port, write(&port, None, &rows), None);
        prop_assert_eq!(error, None);
        let values: Vec<&Value> = batches.iter().flat_map(|batch| &batch.values).collect();
        prop_assert_eq!(values, rows.iter().flat_map(|(_, values)| values).collect::<Vec<_>>());
    }
}
