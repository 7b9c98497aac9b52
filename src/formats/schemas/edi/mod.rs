//! Definitions of EDI messages. Each is put inside the envelopes of its standard.

mod biztalk;
mod staedi;

use std::path::Path;

use super::model::Model;
use super::outline::Shape;
use super::{Content, Leaf, Member, Outline, Route, SchemaError, choose_root, files, xsd};
use crate::formats::Layout;
use crate::formats::edi::{counterparts, vocabulary};
use crate::limits::{MAX_DEFINITION_DEPTH, MAX_DEFINITION_ELEMENTS};
use crate::map::{Edi, Port, Side, Standard};
use crate::value::Type;

struct Message {
    standard: Standard,
    /// Such as `ORDERS` or `850`, where the definition says.
    kind: String,
    /// Such as `D96A` or `00401`, where the definition says.
    version: String,
    note: String,
    segments: Vec<Segment>,
}

/// With children, the group that it starts.
#[derive(Default)]
struct Segment {
    name: String,
    tag: String,
    note: String,
    is_required: bool,
    repeats: bool,
    elements: Vec<Element>,
    children: Vec<Segment>,
}

/// With components, a composite.
#[derive(Default)]
struct Element {
    name: String,
    note: String,
    is_required: bool,
    leaf: Leaf,
    components: Vec<Element>,
}

impl Segment {
    /// A loop is its first segment, with the others beneath it. One that starts with a loop only gathers its parts.
    fn into_loop(self, mut parts: Vec<Self>) -> Vec<Self> {
        if parts.first().is_none_or(|first| !first.children.is_empty()) {
            return parts;
        }
        let first = parts.remove(0);
        let note = if self.note.is_empty() { first.note } else { self.note };
        vec![Self { tag: first.tag, elements: first.elements, children: parts, note, ..self }]
    }
}

/// `implied` is for a number whose last digits are decimals.
fn number(implied: Option<u32>) -> Leaf {
    Leaf { kind: Some(Type::Decimal), implied: implied.filter(|places| *places > 0), ..Leaf::default() }
}

fn date(length: Option<usize>) -> Leaf {
    Leaf { kind: Some(Type::Date), format: if length == Some(6) { "yymmdd" } else { "" }.into(), ..Leaf::default() }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(4096)]
}

pub fn is_definition(text: &str) -> bool {
    [biztalk::NAMESPACE, staedi::NAMESPACE].iter().any(|namespace| start_of(text).contains(namespace))
}

/// A StAEDI schema has the extension of any XML file.
pub fn is_staedi(file: &Path) -> bool {
    files::read(file).is_ok_and(|text| start_of(&text).contains(staedi::NAMESPACE))
}

pub fn outline(file: &Path, text: &str, side: Side, root: &str) -> Result<Outline, SchemaError> {
    let document = xsd::parse_xml(file, text)?;
    let read = if start_of(text).contains(staedi::NAMESPACE) { staedi::read } else { biztalk::read };
    let mut message = read(document.root_element()).map_err(|why| SchemaError::new(file, why))?;
    message.segments.retain(|segment| !["UNH", "UNT", "ST", "SE"].contains(&segment.tag.as_str()));
    if message.kind.is_empty() {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let number = stem.split(|letter: char| !letter.is_ascii_digit()).find(|digits| digits.len() == 3);
        message.kind = number.filter(|_| message.standard == Standard::X12).unwrap_or_default().into();
    }
    let roots = vec![if message.kind.is_empty() { "message".into() } else { message.kind.clone() }];
    let (chosen, format) = (choose_root(file, &roots, root)?, message.standard.format(Edi::default()));
    let mut shapes = vec![Shape::default()];
    shapes[0] = Shape::of(member(enveloped(message), side, &mut shapes));
    Ok(Outline::new(format, side, roots, chosen, shapes))
}

impl Outline {
    /// The routes of the fields of `sample`, a port that was inferred from a file. `started` is what [`Self::start`]
    /// made of it.
    pub fn held_by(&self, sample: &Port, started: &Port) -> Vec<Route> {
        let is_field = |route: &Route| self.member(route).is_some_and(|own| own.leaf().is_some());
        let Some((standard, _)) = self.format.as_edi() else {
            return self.routes(&sample.records).into_iter().map(|(_, route, _)| route).filter(is_field).collect();
        };
        // A sample's segments have no names, so they are found as a reader would find them.
        let routes = self.routes(&started.records).into_iter().filter(|(.., item)| item.as_record().is_some());
        let (routes, sample): (Vec<_>, _) = (routes.map(|(_, route, _)| route).collect(), Layout::of(sample));
        let mut held = Vec::new();
        for (record, place) in sample.records.iter().zip(counterparts(standard, &sample, &Layout::of(started))) {
            let Some(route) = place.and_then(|place| routes.get(place)) else { continue };
            for path in record.fields.iter().map(|field| &field.path) {
                let spellings = [path.clone(), format!("{path}.1"), path.trim_end_matches(".1").into()];
                held.extend(spellings.into_iter().find_map(|step| self.follow(route, &[step])));
            }
        }
        held
    }
}

/// The message inside its headers, whose values are those that an interchange usually has.
fn enveloped(message: Message) -> Segment {
    let Message { standard, kind, version, note, segments } = message;
    let text = |text: &str| if text.is_empty() { String::new() } else { format!("\"{}\"", text.replace('"', "\"\"")) };
    let (directory, release) = version.split_at_checked(1).unwrap_or_default();
    let group_version = if version.is_empty() { String::new() } else { format!("{version:0<6}") };
    let groups =
        [("810", "IN"), ("835", "HP"), ("837", "HC"), ("850", "PO"), ("855", "PR"), ("856", "SH"), ("997", "FA")];
    let group_kind = groups.iter().find(|(known, _)| *known == kind).map_or("", |(_, group)| group);
    let value = |tag: &str, name: &str| match (tag, name) {
        ("UNB", "reference") | ("ISA", "control_number") => Some("Counter(\"interchange\")".into()),
        ("GS", "control_number") => Some("Counter(\"group\")".into()),
        (_, "day") => Some("Date()".into()),
        (_, "time_of_day") => Some("Format(Time(), \"hhnn\")".into()),
        (_, "sender" | "recipient") => Some(String::new()),
        (_, "charset") => Some(text("UNOC")),
        (_, "syntax_version") => Some("3".into()),
        (_, "message_type") => Some(text(&kind)),
        (_, "group_kind") => Some(text(group_kind)),
        ("UNH", "version") => Some(text(directory)),
        ("UNH", "release") => Some(text(release)),
        ("UNH", "agency") => Some(text("UN")),
        ("GS", "agency") => Some(text("X")),
        ("GS", "version") => Some(text(&group_version)),
        ("ISA", "version") if !version.is_empty() => Some(text(&version)),
        ("ISA", "usage") => Some(text("P")),
        _ => None,
    };
    let header = |children: Vec<Segment>, tag: &&str| {
        let mut elements: Vec<Element> = Vec::new();
        for (path, name, _) in vocabulary::names(standard, tag) {
            let mut indices = path.split('.').filter_map(|index| index.parse::<usize>().ok());
            let given = value(tag, name);
            let (is_required, value) = (given.is_some(), given.unwrap_or_default());
            let own = Element {
                name: name.into(),
                is_required,
                leaf: Leaf { value, ..Leaf::default() },
                ..Element::default()
            };
            elements.resize_with(elements.len().max(indices.next().unwrap_or(1)), Element::default);
            match (elements.last_mut(), indices.next()) {
                (Some(composite), Some(_)) => {
                    composite.is_required |= is_required;
                    composite.components.push(own);
                }
                (Some(element), None) => *element = own,
                (None, _) => {}
            }
        }
        let (name, is_message) = (tag.to_string(), matches!(*tag, "UNH" | "ST"));
        let note = if is_message { note.clone() } else { String::new() };
        vec![Segment { tag: name.clone(), name, note, is_required: true, repeats: is_message, elements, children }]
    };
    let tags: &[&str] = if standard == Standard::Edifact { &["UNH", "UNB"] } else { &["ST", "GS", "ISA"] };
    tags.iter().fold(segments, header).pop().unwrap_or_default()
}

fn member(segment: Segment, side: Side, shapes: &mut Vec<Shape>) -> Member {
    let (mut members, mut parts) = (Vec::<Member>::new(), Vec::new());
    let mut add_value = |path: String, Element { name, note, is_required, leaf, .. }: Element| {
        let name = if name.is_empty() { format!("{}_{path}", segment.tag) } else { name };
        members.push(Member { step: path, name, note, content: Content::Leaf(leaf), ..Member::default() });
        Model::Member(members.len() - 1).optional_if(!is_required || side == Side::Source)
    };
    for (index, element) in (1..).zip(segment.elements) {
        parts.push(if element.components.is_empty() {
            add_value(index.to_string(), element)
        } else {
            let components = (1..).zip(element.components).map(|(at, own)| add_value(format!("{index}.{at}"), own));
            Model::All(components.collect()).optional_if(!element.is_required)
        });
    }
    let mut names = crate::formats::infer::Names::default();
    for child in segment.children {
        // A source declares every segment, or those of a group that is left out would land in another.
        parts.push(Model::Member(members.len()).optional_if(!child.is_required && side == Side::Target));
        members.push(member(Segment { name: names.unique(child.name), ..child }, side, shapes));
    }
    shapes.push(Shape { members, model: Model::All(parts), uses: 0 });
    let Segment { name, tag, note, repeats, .. } = segment;
    let (tag, content) = (if tag == name { String::new() } else { tag }, Content::Shape(shapes.len() - 1));
    Member { step: name, tag, note, repeats, content, is_record: true, ..Member::default() }
}

/// What is left of [`MAX_DEFINITION_ELEMENTS`].
struct Budget(std::cell::Cell<usize>);

impl Budget {
    fn new() -> Self {
        Self(MAX_DEFINITION_ELEMENTS.into())
    }

    fn spend(&self, depth: usize) -> Result<(), String> {
        let left = self.0.get().checked_sub(1).filter(|_| depth <= MAX_DEFINITION_DEPTH);
        let why = || {
            format!(
                "the message has over {MAX_DEFINITION_ELEMENTS} elements, or groups over {MAX_DEFINITION_DEPTH} deep"
            )
        };
        left.map(|left| self.0.set(left)).ok_or_else(why)
    }
}

fn children<'a>(node: roxmltree::Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = roxmltree::Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn repeats(node: roxmltree::Node) -> bool {
    node.attribute("maxOccurs").is_some_and(|most| !matches!(most, "0" | "1"))
}
