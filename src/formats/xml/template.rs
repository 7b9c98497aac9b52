//! A target's layout as the steps that write each record.

use foldhash::{HashMap, HashSet};

use super::path::{ItemPath, Step};
use super::syntax::{XML_NAMESPACE, write_namespace};
use super::{field_misfit, members};
use crate::formats::{Layout, Member, Misfit};
use crate::map::Xml;

pub struct Tag {
    /// `<name`, and for the root its namespaces.
    pub start: Vec<u8>,
    pub end: Vec<u8>,
    pub attributes: Vec<Attribute>,
    /// The field that is its text.
    pub text: Option<usize>,
    content: Vec<Instruction>,
}

pub struct Attribute {
    pub field: usize,
    /// ` name="`
    pub lead: Vec<u8>,
    pub is_xml_space: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Instruction {
    /// An element with no others inside.
    Leaf(usize),
    Open(usize),
    Text(usize),
    /// The place of a child record.
    Records(usize),
    Close,
}

#[derive(Clone, Default)]
pub struct RecordTemplate {
    /// Its own element.
    pub tag: usize,
    /// For what its element holds.
    pub instructions: Vec<Instruction>,
    /// Its place among its parent's instructions, and the elements that are open there.
    pub place: usize,
    pub wrappers: Vec<usize>,
}

pub struct Template {
    pub tags: Vec<Tag>,
    /// One for each record, and a last one for the document.
    pub records: Vec<RecordTemplate>,
}

impl Template {
    pub fn of(settings: &Xml, layout: &Layout) -> Result<Self, Vec<Misfit>> {
        let template = Self { tags: Vec::new(), records: vec![RecordTemplate::default(); layout.records.len() + 1] };
        let mut draft = Draft { settings, layout, template, steps: Vec::new(), misfits: Vec::new() };
        draft.add_record(None, Step { written: "", local: "", namespace: None });
        let Draft { mut template, mut misfits, .. } = draft;
        for (index, record) in layout.top.iter().enumerate().skip(1) {
            if template.root(*record) != template.root(layout.top[index - 1]) {
                let message = "XML has one root element; put the top-level records in one record that does not repeat";
                misfits.push((layout.records[*record].items.clone(), message.into()));
            }
        }
        if let Some(root) = layout.top.first().map(|first| template.root(*first)) {
            for (prefix, namespace) in settings.namespaces.iter().filter(|(_, namespace)| !namespace.is_empty()) {
                write_namespace(prefix, namespace, &mut template.tags[root].start);
            }
        }
        if misfits.is_empty() { Ok(template) } else { Err(misfits) }
    }

    /// The outermost element of a top-level record.
    pub fn root(&self, record: usize) -> usize {
        let record = &self.records[record];
        record.wrappers.first().copied().unwrap_or(record.tag)
    }

    fn flatten(&mut self, tag: usize, wrappers: &mut Vec<usize>, out: &mut Vec<Instruction>) {
        for instruction in std::mem::take(&mut self.tags[tag].content) {
            match instruction {
                Instruction::Open(inner) if matches!(self.tags[inner].content[..], [] | [Instruction::Text(_)]) => {
                    out.push(Instruction::Leaf(inner));
                }
                Instruction::Open(inner) => {
                    out.push(instruction);
                    wrappers.push(inner);
                    self.flatten(inner, wrappers, out);
                    wrappers.pop();
                    out.push(Instruction::Close);
                }
                Instruction::Records(record) => {
                    (self.records[record].place, self.records[record].wrappers) = (out.len(), wrappers.clone());
                    out.push(instruction);
                }
                _ => out.push(instruction),
            }
        }
    }
}

struct Draft<'a> {
    settings: &'a Xml,
    layout: &'a Layout,
    template: Template,
    /// The name of each tag.
    steps: Vec<Step<'a>>,
    misfits: Vec<Misfit>,
}

/// The elements of one record by their path, each with the member that began it.
type Placed<'a> = HashMap<Vec<Step<'a>>, Vec<(usize, usize)>>;

impl<'a> Draft<'a> {
    fn add_tag(&mut self, step: Step<'a>) -> usize {
        let (start, end) = (format!("<{}", step.written).into(), format!("</{}>", step.written).into());
        self.template.tags.push(Tag { start, end, attributes: Vec::new(), text: None, content: Vec::new() });
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// With no `record`, the document.
    fn add_record(&mut self, record: Option<usize>, name: Step<'a>) {
        let (own, number) = (self.add_tag(name), record.unwrap_or(self.layout.records.len()));
        let items: Vec<_> = members(self.layout, record).filter_map(|member| self.parse(number, member)).collect();
        // An attribute makes its element only where nothing else does.
        let makers =
            items.iter().filter(|(member, path)| matches!(member, Member::Record(_)) || path.attribute.is_none());
        let mut made: HashSet<&[Step]> = makers.flat_map(|(_, path)| prefixes(&path.elements)).collect();
        let mut placed = Placed::from_iter([(Vec::new(), vec![(own, 0)])]);
        for (index, (member, path)) in items.iter().enumerate() {
            match (*member, path.attribute) {
                (Member::Record(child), Some(name)) => {
                    let outer = self.descend(own, &path.elements, false, index, &mut placed);
                    self.template.tags[outer].content.push(Instruction::Records(child));
                    self.add_record(Some(child), name);
                }
                (Member::Field(field), None) => {
                    let tag = self.descend(own, &path.elements, true, index, &mut placed);
                    self.template.tags[tag].text.get_or_insert(field);
                    self.template.tags[tag].content.push(Instruction::Text(field));
                }
                _ if !made.contains(&path.elements[..]) => {
                    self.descend(own, &path.elements, false, index, &mut placed);
                    made.extend(prefixes(&path.elements));
                }
                _ => {}
            }
        }
        for (index, (member, path)) in items.iter().enumerate() {
            if let (Member::Field(field), Some(name)) = (*member, path.attribute)
                && !self.attach(field, name, index, placed.get(&path.elements).map_or(&[], Vec::as_slice))
            {
                let message = format!("an earlier field writes the attribute {} of this element", name.written);
                self.misfits.push(field_misfit(self.layout, number, field, message));
            }
        }
        let mut instructions = Vec::new();
        self.template.flatten(own, &mut Vec::new(), &mut instructions);
        (self.template.records[number].tag, self.template.records[number].instructions) = (own, instructions);
    }

    /// A record's own element comes as the path's `attribute`.
    fn parse(&mut self, parent: usize, member: Member) -> Option<(Member, ItemPath<'a>)> {
        let path = match member {
            Member::Field(field) => ItemPath::of_field(&self.layout.records[parent].fields[field].path, self.settings)
                .map_err(|message| field_misfit(self.layout, parent, field, message)),
            Member::Record(record) => ItemPath::of_record(&self.layout.records[record].path, self.settings)
                .map(|(elements, own)| ItemPath { elements, attribute: Some(own) })
                .map_err(|message| (self.layout.records[record].items.clone(), message)),
        };
        path.map(|path| (member, path)).map_err(|misfit| self.misfits.push(misfit)).ok()
    }

    /// The element at `steps`. It shares those of the item before it, but not one that has its text already.
    fn descend(
        &mut self,
        mut tag: usize,
        steps: &[Step<'a>],
        is_text: bool,
        index: usize,
        placed: &mut Placed<'a>,
    ) -> usize {
        for (depth, step) in steps.iter().enumerate() {
            let is_taken = |last: usize| is_text && depth + 1 == steps.len() && self.template.tags[last].text.is_some();
            tag = match self.template.tags[tag].content.last() {
                Some(&Instruction::Open(last)) if self.steps[last] == *step && !is_taken(last) => last,
                _ => {
                    let new = self.add_tag(*step);
                    self.template.tags[tag].content.push(Instruction::Open(new));
                    placed.entry(steps[..=depth].to_vec()).or_default().push((new, index));
                    new
                }
            };
        }
        tag
    }

    /// Gives an attribute to the last of `elements` that stands before it and lacks it, or else to the next one.
    fn attach(&mut self, field: usize, name: Step, index: usize, elements: &[(usize, usize)]) -> bool {
        let (lead, tags) = (format!(" {}=\"", name.written).into_bytes(), &mut self.template.tags);
        let (before, after) = elements.split_at(elements.partition_point(|(_, begun)| *begun <= index));
        let mut nearest = before.iter().rev().chain(after).map(|(tag, _)| *tag);
        let tag = nearest.find(|tag| tags[*tag].attributes.iter().all(|known| known.lead != lead));
        let is_xml_space = name.local == "space" && name.namespace == Some(XML_NAMESPACE);
        tag.map(|tag| tags[tag].attributes.push(Attribute { field, lead, is_xml_space })).is_some()
    }
}

fn prefixes<'p, 'a>(steps: &'p [Step<'a>]) -> impl Iterator<Item = &'p [Step<'a>]> {
    (0..=steps.len()).map(|length| &steps[..length])
}
