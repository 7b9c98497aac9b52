//! StAEDI's schemas: a transaction of loops and segments, and the types that they name.

use foldhash::HashMap;
use roxmltree::Node;

use super::{Budget, Element, Message, Segment, children, date, number, repeats};
use crate::formats::schemas::Leaf;
use crate::map::Standard;

pub const NAMESPACE: &str = "xlate.io/EDISchema";

struct Schema<'a> {
    /// By kind and name.
    types: HashMap<(&'a str, &'a str), Node<'a, 'a>>,
    budget: Budget,
}

fn note<'a>(node: Node<'a, 'a>) -> Option<&'a str> {
    node.attribute("title").or_else(|| children(node, "description").find_map(|description| description.text()))
}

fn is_required(node: Node) -> bool {
    node.attribute("minOccurs").is_some_and(|least| least != "0")
}

fn sequence<'a>(holder: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    children(holder, "sequence").flat_map(|sequence| sequence.children()).filter(Node::is_element)
}

pub fn read<'a>(schema: Node<'a, 'a>) -> Result<Message, String> {
    let named =
        |node: Node<'a, 'a>| Some(((node.tag_name().name().strip_suffix("Type")?, node.attribute("name")?), node));
    let reader = Schema { types: schema.children().filter_map(named).collect(), budget: Budget::new() };
    let transaction = children(schema, "transaction").next().ok_or("the schema has no transaction")?;
    // The file does not name its standard. Nearly every EDIFACT message has a BGM, and no X12 one has.
    let is_edifact = ["BGM", "UCI", "UNS"].iter().any(|tag| reader.types.contains_key(&("segment", *tag)));
    Ok(Message {
        standard: if is_edifact { Standard::Edifact } else { Standard::X12 },
        kind: String::new(),
        version: String::new(),
        note: note(transaction).unwrap_or_default().into(),
        segments: reader.segments(transaction, 0)?,
    })
}

impl<'a> Schema<'a> {
    fn type_of(&self, used: Node<'a, 'a>, depth: usize) -> Result<(&'a str, Node<'a, 'a>), String> {
        self.budget.spend(depth)?;
        let (kind, name) =
            (used.tag_name().name(), used.attribute("type").or(used.attribute("ref")).unwrap_or_default());
        let found =
            self.types.get(&(kind, name)).ok_or_else(|| format!("the {kind} type `{name}` is not in this file"))?;
        Ok((name, *found))
    }

    fn segments(&self, holder: Node<'a, 'a>, depth: usize) -> Result<Vec<Segment>, String> {
        let mut segments = Vec::new();
        for used in sequence(holder) {
            let segment = Segment { is_required: is_required(used), repeats: repeats(used), ..Segment::default() };
            if used.tag_name().name() == "loop" {
                let parts = self.segments(used, depth + 1)?;
                let name = format!("{}Loop", parts.first().map_or("", |first| &first.tag));
                let note = note(used).or(used.attribute("code")).unwrap_or_default().into();
                segments.extend(Segment { name, note, ..segment }.into_loop(parts));
                continue;
            }
            let (tag, declared) = self.type_of(used, depth)?;
            let (note, elements) =
                (note(used).or(note(declared)).unwrap_or_default().into(), self.elements(declared, depth + 1)?);
            segments.push(Segment { name: tag.into(), tag: tag.into(), note, elements, ..segment });
        }
        Ok(segments)
    }

    fn elements(&self, holder: Node<'a, 'a>, depth: usize) -> Result<Vec<Element>, String> {
        let element = |used: Node<'a, 'a>| {
            if used.tag_name().name() == "any" {
                return Ok(Element::default());
            }
            let (name, declared) = self.type_of(used, depth)?;
            Ok(Element {
                name: name.into(),
                note: note(used).or(note(declared)).unwrap_or_default().into(),
                is_required: is_required(used),
                leaf: leaf(declared),
                components: self.elements(declared, depth + 1)?,
            })
        };
        sequence(holder).map(element).collect()
    }
}

fn leaf<'a>(declared: Node<'a, 'a>) -> Leaf {
    let width = Some(declared.attribute("maxLength").and_then(|length| length.parse().ok()).unwrap_or(1));
    let mut leaf = match declared.attribute("base") {
        Some("numeric") => number(declared.attribute("scale").and_then(|places| places.parse().ok())),
        Some("decimal") => number(None),
        Some("date") => date(width),
        Some("time") => Leaf::default(),
        _ => Leaf { width, ..Leaf::default() },
    };
    let codes = children(declared, "enumeration").flat_map(|codes| children(codes, "value"));
    leaf.suggest(&codes.filter_map(|code| code.text()).map(String::from).collect::<Vec<_>>());
    leaf
}
