//! The column breaks of a fixed-width record.

use super::{Edit, unique_name};
use crate::engine::{Control, Previewer, Setup, check};
use crate::map::{Field, Format, Item, Map, NodePath, Record, Side};

/// Widths are fitted to so many source records.
const MEASURED_RECORDS: usize = 20_000;

/// The columns of one field.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub field: &'a Field,
    /// Its index among its record's items.
    pub item: usize,
    pub start: usize,
    /// `None` where it goes to the end of the line.
    pub end: Option<usize>,
}

/// The record's fields, up to the first that has no width.
pub fn spans(record: &Record) -> Vec<Span<'_>> {
    let fields = record.items.iter().enumerate().filter_map(|(item, field)| Some((item, field.as_field()?)));
    let spans = fields.scan(Some(0), |next: &mut Option<usize>, (item, field)| {
        let start = (*next)?;
        *next = field.width.map(|width| start.saturating_add(width));
        Some(Span { field, item, start, end: *next })
    });
    spans.collect()
}

/// Sets a break after `column` columns of the record at `path`, or removes the one that is there.
pub fn toggle_break(map: &Map, path: &NodePath, column: usize) -> Option<Edit> {
    let record = map.record(path).filter(|_| column > 0)?;
    let spans = spans(record);
    // The field holds other text now, which its type and mask need not fit.
    let resize = |span: &Span, end: Option<usize>| {
        let width = end.map(|end| end - span.start);
        let field =
            Field { width, kind: None, format: String::new(), scale: None, implied: None, ..span.field.clone() };
        Edit::SetField { path: path.child(span.item), field }
    };
    let insert = |index: usize, start: usize, end: Option<usize>| {
        let name = unique_name(&format!("column{}", start + 1), |name| record.items.iter().any(|i| i.name() == name));
        let field = Field { width: end.map(|end| end - start), ..Field::new(name) };
        Edit::InsertItems { parent: path.clone(), index, items: vec![Item::Field(field)] }
    };
    let index = spans.partition_point(|span| span.end.is_some_and(|end| end < column));
    let edits = match (spans.get(index), spans.get(index + 1)) {
        (Some(span), next) if span.end == Some(column) => {
            let delete = next.map(|next| Edit::Delete(vec![path.child(next.item)]));
            let edits = std::iter::once(resize(span, next.and_then(|next| next.end))).chain(delete);
            return Some(Edit::group("Remove column break", edits.collect()));
        }
        // The fields that follow have names and are waiting for their widths, as after a change of format.
        (Some(span), _) if span.end.is_none() && record.fields().count() > spans.len() => {
            let field = Field { width: Some(column - span.start), ..span.field.clone() };
            vec![Edit::SetField { path: path.child(span.item), field }]
        }
        (Some(span), _) => vec![resize(span, Some(column)), insert(span.item + 1, column, span.end)],
        (None, _) => {
            let (index, start) = spans.last().map_or((0, 0), |last| (last.item + 1, last.end.unwrap_or(0)));
            vec![insert(index, start, Some(column))]
        }
    };
    Some(Edit::group("Set column break", edits))
}

/// Gives each field of the map's first target the width of the longest value that a preview writes into it, and half
/// as much again for later ones.
pub fn fit_widths(map: &mut Map, setup: &Setup) {
    let (target, mut free) = (NodePath::port(Side::Target, 0), map.clone());
    free.port_mut(&target).into_iter().for_each(|port| port.format = Format::default());
    for (path, _) in map.descendants(&target) {
        if let Some(Item::Field(field)) = free.item_mut(&path) {
            field.width = None;
        }
    }
    let preview = Previewer::default().preview(&check(&free), setup, MEASURED_RECORDS, &Control::default());
    let Some(sample) = preview.output.and_then(|output| output.targets.into_iter().next()) else { return };
    for (number, record) in sample.layout.records.iter().enumerate() {
        for (index, own) in record.fields.iter().enumerate() {
            let values = sample.rows.iter().filter(|row| row.record == number).map(|row| &row.values[index]);
            let longest = values.map(|value| own.shown(value).chars().count()).max().unwrap_or(0);
            let path = NodePath { items: [record.items.as_slice(), &[own.item]].concat(), ..target };
            if let Some(Item::Field(field)) = map.item_mut(&path).filter(|_| longest > 0) {
                field.width = Some((longest + longest / 2 + 2).max(own.path.chars().count() + 1));
            }
        }
    }
}
