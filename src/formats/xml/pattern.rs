//! The elements that a source's layout declares, as one tree.

use foldhash::HashMap;

use super::path::{ItemPath, Step};
use super::syntax::{is_same, is_same_namespace};
use super::{field_misfit, members};
use crate::formats::{Layout, Member, Misfit};
use crate::map::Xml;

/// Up to this many names are searched in turn, and more through an index.
const FEW_NAMES: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

/// A field, by its record and its place in that.
#[derive(Clone, Copy)]
pub struct Slot {
    pub record: usize,
    pub field: usize,
}

struct Entry<T> {
    local: String,
    namespace: Option<String>,
    item: T,
}

/// Things by their XML name.
#[derive(Default)]
pub struct Named<T> {
    entries: Vec<Entry<T>>,
    by_local: HashMap<Vec<u8>, Vec<usize>>,
}

impl<T> Named<T> {
    /// A name with a namespace goes before one that takes any.
    #[inline(always)]
    pub fn find<'a>(&self, local: &[u8], namespace: impl Fn() -> &'a str) -> Option<&T> {
        let (mut loose, is_few) = (None, self.entries.len() <= FEW_NAMES.len());
        let like_named = if is_few { &FEW_NAMES[..self.entries.len()] } else { &self.by_local.get(local)?[..] };
        for entry in like_named.iter().map(|index| &self.entries[*index]) {
            match &entry.namespace {
                _ if is_few && !is_same(entry.local.as_bytes(), local) => {}
                Some(wanted) if is_same_namespace(wanted, namespace()) => return Some(&entry.item),
                Some(_) => {}
                None => loose = Some(&entry.item),
            }
        }
        loose
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|entry| &entry.item)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The local name and the namespace of the first.
    pub fn first(&self) -> Option<(&str, Option<&str>)> {
        self.entries.first().map(|entry| (entry.local.as_str(), entry.namespace.as_deref()))
    }

    fn entry(&mut self, step: Step, new: T) -> &mut T {
        let like_named = self.by_local.entry(step.local.into()).or_default();
        let known =
            like_named.iter().copied().find(|index| self.entries[*index].namespace.as_deref() == step.namespace);
        let index = known.unwrap_or_else(|| {
            like_named.push(self.entries.len());
            self.entries.push(Entry { local: step.local.into(), namespace: step.namespace.map(Into::into), item: new });
            self.entries.len() - 1
        });
        &mut self.entries[index].item
    }
}

#[derive(Default)]
pub struct Element {
    /// The record that it is.
    pub record: Option<usize>,
    /// The fields that take its text, or with `is_raw` its content as XML.
    pub texts: Vec<Slot>,
    pub is_raw: bool,
    pub attributes: Named<Vec<Slot>>,
    pub children: Named<usize>,
}

pub struct Pattern {
    /// The first stands for the document, whose child is the root.
    pub elements: Vec<Element>,
    pub settings: Xml,
}

impl Pattern {
    pub fn of(settings: &Xml, layout: &Layout) -> Result<Self, Vec<Misfit>> {
        let mut pattern = Self { elements: vec![Element::default()], settings: settings.clone() };
        let mut misfits = Vec::new();
        pattern.add_members(settings, layout, None, 0, &mut misfits);
        if misfits.is_empty() { Ok(pattern) } else { Err(misfits) }
    }

    fn add_members(
        &mut self,
        settings: &Xml,
        layout: &Layout,
        parent: Option<usize>,
        own: usize,
        misfits: &mut Vec<Misfit>,
    ) {
        for member in members(layout, parent) {
            match (member, parent) {
                (Member::Field(field), Some(record)) => {
                    let declared = &layout.records[record].fields[field];
                    let added = ItemPath::of_field(&declared.path, settings)
                        .and_then(|path| self.add_field(own, &path, Slot { record, field }, declared.raw));
                    misfits.extend(added.err().map(|message| field_misfit(layout, record, field, message)));
                }
                (Member::Record(record), _) => {
                    let declared = &layout.records[record];
                    match ItemPath::of_record(&declared.path, settings)
                        .and_then(|path| self.add_record(own, path, record))
                    {
                        Ok(element) => self.add_members(settings, layout, Some(record), element, misfits),
                        Err(message) => misfits.push((declared.items.clone(), message)),
                    }
                    if declared.has_test {
                        let message = "an XML record is picked by its `path` alone; put the test in an event's `if`";
                        misfits.push((declared.items.clone(), message.into()));
                    }
                }
                (Member::Field(_), None) => {}
            }
        }
    }

    fn descend(&mut self, mut element: usize, steps: &[Step]) -> Result<usize, String> {
        for step in steps {
            if self.elements[element].is_raw {
                return Err(format!("{} is inside an element that a `raw` field takes whole", step.written));
            }
            let new = self.elements.len();
            element = *self.elements[element].children.entry(*step, new);
            if element == new {
                self.elements.push(Element::default());
            } else if self.elements[element].record.is_some() {
                return Err(format!(
                    "the element {} is another record, so what it holds belongs in that",
                    step.written
                ));
            }
        }
        Ok(element)
    }

    fn add_record(&mut self, parent: usize, (around, own): (Vec<Step>, Step), record: usize) -> Result<usize, String> {
        let outer = self.descend(parent, &around)?;
        let (new, element) = (self.elements.len(), self.descend(outer, &[own])?);
        if element < new {
            return Err(format!("an earlier item reads from the element {}, and belongs in this record", own.written));
        }
        self.elements[element].record = Some(record);
        Ok(element)
    }

    fn add_field(&mut self, own: usize, path: &ItemPath, slot: Slot, is_raw: bool) -> Result<(), String> {
        let element = self.descend(own, &path.elements)?;
        let element = &mut self.elements[element];
        if let Some(attribute) = path.attribute {
            element.attributes.entry(attribute, Vec::new()).push(slot);
            return Ok(());
        }
        if (is_raw && !element.children.is_empty()) || (is_raw != element.is_raw && !element.texts.is_empty()) {
            return Err("a `raw` field takes all that its element holds, and another item reads from that".into());
        }
        element.is_raw = is_raw;
        element.texts.push(slot);
        Ok(())
    }
}
