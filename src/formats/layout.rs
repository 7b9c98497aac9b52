//! A port's schema, compiled: records by number, masks parsed, paths filled in.

use crate::map::{Alignment, Fallback, Field, Item, Port, Record};
use crate::value::mask::Mask;
use crate::value::spelling::DecimalMark;
use crate::value::{Type, Value};

/// A port's records in document order, so a parent comes before its children.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub records: Vec<RecordLayout>,
    /// The top-level records.
    pub top: Vec<usize>,
    /// Tags to pass over.
    pub ignore: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct RecordLayout {
    pub name: String,
    /// Never empty: the name where the map gives no path.
    pub path: String,
    pub tag: String,
    /// The record has a `when`, which a reader asks its [`Chooser`](super::Chooser) about.
    pub has_test: bool,
    pub repeats: bool,
    pub required: bool,
    /// It has children, and neither it nor an ancestor repeats: it wraps the data and is never held whole.
    pub is_envelope: bool,
    pub parent: Option<usize>,
    pub depth: usize,
    pub children: Vec<usize>,
    /// The number after its last descendant's.
    pub end: usize,
    pub fields: Vec<FieldLayout>,
    /// Fields and children together, in schema order.
    pub members: Vec<Member>,
    /// Its `NodePath::items`.
    pub items: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    Field(usize),
    Record(usize),
}

#[derive(Clone, Debug)]
pub struct FieldLayout {
    pub name: String,
    /// Never empty: the name where the map gives no path.
    pub path: String,
    pub kind: Option<Type>,
    pub key: bool,
    pub generated: bool,
    pub mask: Option<Mask>,
    /// Source: a parser policy's, which comes before the port's.
    pub decimal: Option<DecimalMark>,
    pub scale: Option<u32>,
    pub required: bool,
    pub width: Option<usize>,
    pub one_of: Vec<String>,
    pub pattern: String,
    pub pad: Option<char>,
    pub align: Option<Alignment>,
    pub implied: Option<u32>,
    pub raw: bool,
    pub omit_null: bool,
    pub on_empty: Fallback,
    pub on_error: Fallback,
    /// Its index among its record's items.
    pub item: usize,
}

fn path_or_name(path: &str, name: &str) -> String {
    if path.is_empty() { name } else { path }.into()
}

impl Layout {
    /// Never fails: a mask that does not parse is left out, and `check` reports it.
    pub fn of(port: &Port) -> Self {
        let mut layout = Self { ignore: port.ignore.clone(), ..Self::default() };
        for (index, item) in port.records.iter().enumerate() {
            if let Item::Record(record) = item {
                let number = layout.add(record, None, vec![index]);
                layout.top.push(number);
            }
        }
        layout
    }

    fn add(&mut self, record: &Record, parent: Option<usize>, items: Vec<usize>) -> usize {
        let number = self.records.len();
        let in_envelope = parent.is_none_or(|parent| self.records[parent].is_envelope);
        self.records.push(RecordLayout {
            name: record.name.clone(),
            path: path_or_name(&record.path, &record.name),
            tag: record.tag.clone(),
            has_test: !record.when.is_empty(),
            repeats: record.repeats,
            required: record.required,
            is_envelope: in_envelope && !record.repeats && record.children().next().is_some(),
            parent,
            depth: items.len() - 1,
            children: Vec::new(),
            end: 0,
            fields: Vec::new(),
            members: Vec::new(),
            items: items.clone(),
        });
        for (index, item) in record.items.iter().enumerate() {
            let member = match item {
                Item::Field(field) => {
                    let fields = &mut self.records[number].fields;
                    fields.push(FieldLayout::of(field, index));
                    Member::Field(fields.len() - 1)
                }
                Item::Record(child) => {
                    let child = self.add(child, Some(number), [items.as_slice(), &[index]].concat());
                    self.records[number].children.push(child);
                    Member::Record(child)
                }
            };
            self.records[number].members.push(member);
        }
        self.records[number].end = self.records.len();
        number
    }

    /// Whether `inner` is `outer` or one of its descendants.
    #[inline]
    pub fn contains(&self, outer: usize, inner: usize) -> bool {
        (outer..self.records[outer].end).contains(&inner)
    }

    /// `record`, its parent, and so on up.
    pub fn lineage(&self, record: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(record), |record| self.records[*record].parent)
    }

    /// The highest record that repeats among `record` and its ancestors.
    pub fn outermost_repeating(&self, record: usize) -> Option<usize> {
        self.lineage(record).filter(|record| self.records[*record].repeats).last()
    }

    /// The record at a `NodePath::items`, or the record and the field.
    pub fn locate(&self, items: &[usize]) -> Option<(usize, Option<usize>)> {
        let (first, rest) = items.split_first()?;
        let top = *self.top.iter().find(|top| self.records[**top].items == [*first])?;
        rest.iter().try_fold((top, None), |(record, field), index| match self.records[record].members.get(*index) {
            Some(Member::Record(child)) if field.is_none() => Some((*child, None)),
            Some(Member::Field(found)) if field.is_none() => Some((record, Some(*found))),
            _ => None,
        })
    }
}

impl RecordLayout {
    /// The `NodePath::items` of one of its fields.
    pub fn items_of(&self, field: &FieldLayout) -> Vec<usize> {
        [self.items.as_slice(), &[field.item]].concat()
    }
}

impl FieldLayout {
    pub fn of(field: &Field, item: usize) -> Self {
        Self {
            name: field.name.clone(),
            path: path_or_name(&field.path, &field.name),
            kind: field.kind,
            key: field.key,
            generated: field.generated,
            mask: if field.format.is_empty() { None } else { Mask::parse(&field.format).ok() },
            decimal: field.decimal.and_then(DecimalMark::from_char),
            scale: field.scale,
            required: field.required,
            width: field.width,
            one_of: field.one_of.clone(),
            pattern: field.pattern.clone(),
            pad: field.pad,
            align: field.align,
            implied: field.implied,
            raw: field.raw,
            omit_null: field.omit_null && !field.required,
            on_empty: field.on_empty.clone(),
            on_error: field.on_error.clone(),
            item,
        }
    }

    /// Appends a target's value as text: by the field's mask, else plainly, with `mark` as the decimal mark.
    #[inline]
    pub fn write(&self, value: &Value, mark: DecimalMark, out: &mut Vec<u8>) {
        match (&self.mask, value) {
            (Some(mask), _) => mask.write(value, mark, out),
            (None, Value::Decimal(_)) if self.implied.is_some() => super::implied::write(value, out),
            (None, Value::Decimal(_) | Value::Float(_)) if mark == DecimalMark::Comma => {
                let start = out.len();
                value.write_to(out);
                out[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b',');
            }
            (None, _) => value.write_to(out),
        }
    }

    /// A target's value as its mask shows it.
    pub fn shown(&self, value: &Value) -> String {
        let mut bytes = Vec::new();
        self.write(value, DecimalMark::Point, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
