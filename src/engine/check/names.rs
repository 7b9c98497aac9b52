//! What a name means in a setting, and the reverse: how a node is named there.

use super::Setting;
use crate::engine::plan::Plan;
use crate::engine::schema::{PortId, RecordId, Schema, slot};
use crate::map::NodePath;
use crate::script::{Completion, CompletionKind, Slot, completion_rank, did_you_mean, spell_name};

/// A list of completions has only this many fields, the best ones. More letters bring the others.
const MOST_COMPLETED: usize = 200;

/// A record, or one of its fields.
pub(super) type Found = (RecordId, Option<usize>);

pub(super) struct Meaning {
    pub found: Found,
    /// It is read as what is being written, and not as what is being walked.
    pub is_output: bool,
    /// What each of the name's parts before the last stands for.
    pub qualifiers: Vec<NodePath>,
}

pub(super) enum Miss {
    Unknown,
    Ambiguous(Vec<Found>),
}

pub(super) fn path_of(schema: &Schema, (record, field): Found) -> NodePath {
    field.map_or_else(|| schema.records[record].path.clone(), |field| schema.field_path(slot(record, field)))
}

/// The ancestors that `qualifiers` name, in order. The last must be the parent, and others may be left out.
fn qualify(schema: &Schema, (record, field): Found, qualifiers: &[&str]) -> Option<Vec<RecordId>> {
    let mut above = schema.lineage(record).skip(usize::from(field.is_none()));
    let mut named = Vec::new();
    for qualifier in qualifiers.iter().rev() {
        let fits = |record: &RecordId| schema.layout(*record).name == *qualifier;
        named.push(if named.is_empty() { above.next().filter(fits)? } else { above.find(fits)? });
    }
    named.reverse();
    Some(named)
}

/// Whether `port` is made from `own`.
fn is_behind(schema: &Schema, port: PortId, own: Option<PortId>) -> bool {
    own.is_some_and(|own| schema.ports[port].upstream.contains(&own))
}

/// Resolves a dotted name to a field, or with `wants_record` to a record.
pub(super) fn resolve(schema: &Schema, setting: Setting, name: &[&str], wants_record: bool) -> Result<Meaning, Miss> {
    let Some((last, qualifiers)) = name.split_last() else { return Err(Miss::Unknown) };
    let like_named: Vec<Found> = if wants_record {
        (0..schema.records.len())
            .filter(|record| schema.layout(*record).name == *last)
            .map(|record| (record, None))
            .collect()
    } else {
        schema.fields_named(last).iter().map(|slot| (slot.record as usize, Some(slot.field as usize))).collect()
    };
    let within = |is_in: &dyn Fn(PortId) -> bool, qualifiers: &[&str]| -> Vec<(Found, Vec<RecordId>)> {
        let in_port = like_named.iter().filter(|(record, _)| is_in(schema.records[*record].port));
        in_port.filter_map(|found| Some((*found, qualify(schema, *found, qualifiers)?))).collect()
    };
    let named_port = qualifiers.first().and_then(|first| schema.port_named(first));
    let mut matches = named_port.map(|named| within(&|port| port == named, &qualifiers[1..])).unwrap_or_default();
    let named_port = named_port.filter(|_| !matches.is_empty());
    // What a block has taken out must not be read from the last record of its input.
    let is_beside = |port: PortId| setting.port.is_none_or(|own| !schema.ports[own].upstream.contains(&port));
    let widening: [&dyn Fn(PortId) -> bool; 4] = [
        &|port| Some(port) == setting.port,
        &|port| schema.ports[port].is_source() && !schema.ports[port].is_block && is_beside(port),
        &|port| schema.ports[port].is_block && is_beside(port) && !is_behind(schema, port, setting.port),
        &|port| schema.ports[port].is_memory && is_beside(port),
    ];
    for is_in in widening {
        if matches.is_empty() {
            matches = within(is_in, qualifiers);
        }
    }
    let is_output = named_port.is_some_and(|port| !schema.ports[port].is_source() && Some(port) != setting.port);
    let (found, records) =
        choose(schema, if is_output { setting.to } else { setting.record }, named_port.is_some(), matches)?;
    let port = named_port.map(|port| schema.ports[port].path.clone());
    let qualifiers =
        port.into_iter().chain(records.iter().map(|record| schema.records[*record].path.clone())).collect();
    Ok(Meaning { found, is_output, qualifiers })
}

/// Of several matches: the one named in full, else the nearest of the own record and its ancestors.
fn choose(
    schema: &Schema,
    own: Option<RecordId>,
    names_port: bool,
    mut matches: Vec<(Found, Vec<RecordId>)>,
) -> Result<(Found, Vec<RecordId>), Miss> {
    let is_full = |((record, field), named): &(Found, Vec<RecordId>)| {
        names_port && named.len() == schema.records[*record].depth + usize::from(field.is_some())
    };
    let nearest = || {
        let mut lineage = own.into_iter().flat_map(|own| schema.lineage(own));
        lineage.find_map(|record| matches.iter().position(|((other, _), _)| *other == record))
    };
    match matches.iter().position(is_full).or_else(nearest).or((matches.len() == 1).then_some(0)) {
        Some(index) => Ok(matches.swap_remove(index)),
        None if matches.is_empty() => Err(Miss::Unknown),
        None => Err(Miss::Ambiguous(matches.into_iter().map(|(found, _)| found).collect())),
    }
}

/// The shortest script that means `node` in each of `settings`.
pub(super) fn shortest(plan: &Plan, settings: &[Setting], node: &NodePath) -> String {
    shortest_of(plan, settings, node, 1)
}

/// The shortest that has at least `parts` parts.
pub(super) fn shortest_of(plan: &Plan, settings: &[Setting], node: &NodePath, parts: usize) -> String {
    let schema = &plan.schema;
    let Some(found @ (record, field)) = schema.locate(node) else {
        return plan.map.node(node).map(|node| spell_name(node.name())).unwrap_or_default();
    };
    let port = schema.port_of(record);
    let mut full: Vec<&str> = schema.lineage(record).map(|record| schema.layout(record).name.as_str()).collect();
    full.reverse();
    full.extend(field.map(|field| schema.layout(record).fields[field].name.as_str()));
    let tails = (1..=full.len()).map(|length| &full[full.len() - length..]);
    let is_walked = |setting: &Setting| port.is_source() || setting.port == Some(schema.records[record].port);
    let bare = tails.clone().filter(|_| settings.iter().all(is_walked)).map(<[&str]>::to_vec);
    let with_port = tails.skip(usize::from(field.is_some())).map(|tail| [&[port.name.as_str()], tail].concat());
    let mut spellings: Vec<Vec<&str>> = bare.chain(with_port).collect();
    spellings.retain(|name| name.len() >= parts);
    spellings.sort_by_key(Vec::len);
    let means_it = |name: &&Vec<&str>| {
        settings
            .iter()
            .all(|setting| resolve(schema, *setting, name, field.is_none()).is_ok_and(|meaning| meaning.found == found))
    };
    let is_variable =
        |name: &str| plan.library.globals.iter().any(|global| global.to_lowercase() == name.to_lowercase());
    match spellings.iter().find(means_it).map(Vec::as_slice) {
        Some([name]) if is_variable(name) => format!("[{name}]"),
        Some(name) => name.iter().map(|part| spell_name(part)).collect::<Vec<_>>().join("."),
        None => format!("FieldAt(\"{}\")", plan.map.address(node).replace('"', "\"\"")),
    }
}

pub(super) fn unknown_port(plan: &Plan, name: &str) -> String {
    format!("there is no port `{name}`{}", did_you_mean(name, plan.schema.ports.iter().map(|port| &port.name)))
}

/// The records whose fields a name without a port can mean, the nearest first.
pub(super) fn readable_records(schema: &Schema, setting: Setting) -> Vec<RecordId> {
    let mut records: Vec<RecordId> = setting.record.into_iter().flat_map(|own| schema.lineage(own)).collect();
    let own = records.len();
    records.extend((0..schema.records.len()).filter(|record| {
        let is_readable = schema.port_of(*record).is_source() || Some(schema.records[*record].port) == setting.port;
        is_readable && setting.record.is_none_or(|own| !schema.contains(*record, own))
    }));
    records[own..].sort_by_key(|record| Some(schema.records[*record].port) != setting.port);
    records
}

/// The map's names that may follow the dotted name `before`, or with none begin one.
pub(super) fn completions(plan: &Plan, setting: Setting, before: &[String], typed: &str) -> Vec<Completion> {
    let schema = &plan.schema;
    let item =
        |name: &str, detail: String, kind| Completion { label: name.into(), insert: spell_name(name), detail, kind };
    let record_item = |record: RecordId| {
        item(&schema.layout(record).name, schema.records[record].address.clone(), CompletionKind::Record)
    };
    let field_item = |slot: Slot| {
        let (field, address) = (schema.field(slot), &schema.records[slot.record as usize].address);
        let kind = field.kind.map(|kind| format!("{kind} in ")).unwrap_or_default();
        let mut item = item(&field.name, format!("{kind}{address}"), CompletionKind::Field);
        if before.is_empty() && (schema.fields_named(&field.name).len() > 1 || !plan.library.globals.is_empty()) {
            item.insert = shortest(plan, &[setting], &schema.field_path(slot));
        }
        item
    };
    let field_items = |records: &[RecordId]| {
        let slots =
            records.iter().flat_map(|&record| (0..schema.layout(record).fields.len()).map(move |at| slot(record, at)));
        let mut ranked: Vec<_> =
            slots.filter_map(|slot| Some((completion_rank(&schema.field(slot).name, typed)?, slot))).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().take(MOST_COMPLETED).map(|(_, slot)| field_item(slot))
    };
    let before: Vec<&str> = before.iter().map(String::as_str).collect();
    match before.as_slice() {
        [] => {
            let records = readable_records(schema, setting);
            let ports =
                schema.ports.iter().map(|port| item(&port.name, port.path.side.noun().into(), CompletionKind::Port));
            field_items(&records).chain(records.iter().copied().map(record_item)).chain(ports).collect()
        }
        [name] if let Some(port) = schema.port_named(name) => {
            schema.ports[port].records.clone().map(record_item).collect()
        }
        _ => resolve(schema, setting, &before, true).map_or(Vec::new(), |Meaning { found: (record, _), .. }| {
            field_items(&[record]).chain(schema.records[record].children.iter().copied().map(record_item)).collect()
        }),
    }
}
