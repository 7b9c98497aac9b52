//! BizTalk's EDI schemas: XSDs whose elements are loops, segments, composites and values.

use foldhash::HashMap;
use roxmltree::Node;

use super::{Budget, Element, Message, Segment, children, date, number, repeats};
use crate::formats::schemas::Leaf;
use crate::map::Standard;

pub const NAMESPACE: &str = "schemas.microsoft.com/BizTalk/EDI/";

struct Schema<'a> {
    /// By kind and name.
    declared: HashMap<(&'a str, &'a str), Node<'a, 'a>>,
    budget: Budget,
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// An attribute of the element's own `recordInfo`, `fieldInfo` or `schemaInfo`.
fn info<'a>(node: Node<'a, 'a>, attribute: &str) -> Option<&'a str> {
    children(node, "annotation").flat_map(|notes| notes.descendants()).find_map(|info| info.attribute(attribute))
}

pub fn read<'a>(schema: Node<'a, 'a>) -> Result<Message, String> {
    let named = |node: Node<'a, 'a>| Some(((node.tag_name().name(), node.attribute("name")?), node));
    let reader = Schema { declared: schema.children().filter_map(named).collect(), budget: Budget::new() };
    let root = info(schema, "root_reference").and_then(|name| reader.declared.get(&("element", name)).copied());
    let root = root.or_else(|| children(schema, "element").next()).ok_or("the schema declares no message")?;
    let is_x12 = schema.attribute("targetNamespace").is_some_and(|namespace| namespace.contains("/X12"));
    // A root is named like EFACT_D96A_ORDERS or X12_00401_850.
    let part = |index: usize| root.attribute("name").and_then(|name| name.split('_').nth(index));
    Ok(Message {
        standard: if is_x12 { Standard::X12 } else { Standard::Edifact },
        kind: info(schema, "document_type").or(part(2)).unwrap_or_default().into(),
        version: info(schema, "standards_version").or(part(1)).unwrap_or_default().into(),
        note: info(root, "notes").unwrap_or_default().into(),
        segments: reader.segments(root, 0)?,
    })
}

impl<'a> Schema<'a> {
    /// Each element directly in `holder`, as it is used there and as it is declared.
    fn parts(&self, holder: Node<'a, 'a>, depth: usize) -> Result<Vec<(Node<'a, 'a>, Node<'a, 'a>)>, String> {
        let named = holder.attribute("type").and_then(|name| self.declared.get(&("complexType", local(name))).copied());
        let mut due: Vec<Node> = children(holder, "complexType").chain(named).collect();
        let mut parts = Vec::new();
        while let Some(node) = due.pop() {
            match (node.tag_name().name(), node.attribute("ref").map(local)) {
                ("complexType" | "sequence" | "all" | "choice", _) => due.extend(node.children().rev()),
                ("element", name) => {
                    self.budget.spend(depth)?;
                    let declared = name.map_or(Some(&node), |name| self.declared.get(&("element", name)));
                    let missing = || format!("the element {} is not declared", name.unwrap_or_default());
                    parts.push((node, *declared.ok_or_else(missing)?));
                }
                _ => {}
            }
        }
        Ok(parts)
    }

    fn segments(&self, holder: Node<'a, 'a>, depth: usize) -> Result<Vec<Segment>, String> {
        let mut segments = Vec::new();
        for (used, declared) in self.parts(holder, depth)? {
            let name = declared.attribute("name").unwrap_or_default();
            let segment = Segment {
                name: name.into(),
                // A segment's later places are numbered, as in DTM_9.
                tag: name.split('_').next().unwrap_or(name).into(),
                note: info(used, "notes").or(info(declared, "notes")).unwrap_or_default().into(),
                is_required: used.attribute("minOccurs") != Some("0"),
                repeats: repeats(used),
                ..Segment::default()
            };
            if name.contains("Loop") || info(declared, "delimiter_type") == Some("inherit_record") {
                segments.extend(segment.into_loop(self.segments(declared, depth + 1)?));
            } else {
                segments.push(Segment { elements: self.elements(declared, depth + 1)?, ..segment });
            }
        }
        Ok(segments)
    }

    fn elements(&self, holder: Node<'a, 'a>, depth: usize) -> Result<Vec<Element>, String> {
        let element = |(used, declared): (Node<'a, 'a>, Node<'a, 'a>)| {
            let name = declared.attribute("name").unwrap_or_default();
            // The notes end with the element's number in the directory, as in "Quantity_6060".
            let notes = info(used, "notes").or(info(declared, "notes")).unwrap_or(name);
            let (title, code) = notes.rsplit_once('_').unwrap_or((notes, name));
            Ok(Element {
                name: title.into(),
                note: format!("{title} ({code})."),
                is_required: used.attribute("minOccurs") != Some("0"),
                leaf: self.leaf(declared),
                components: self.elements(declared, depth + 1)?,
            })
        };
        self.parts(holder, depth)?.into_iter().map(element).collect()
    }

    fn leaf(&self, element: Node<'a, 'a>) -> Leaf {
        let named = element.attribute("type").map(local);
        let own = children(element, "simpleType")
            .chain(named.and_then(|name| self.declared.get(&("simpleType", name)).copied()));
        let restriction = own.flat_map(|own| children(own, "restriction")).next();
        let facets = |name| {
            restriction
                .into_iter()
                .flat_map(move |own| children(own, name))
                .filter_map(|facet| facet.attribute("value"))
        };
        let width = facets("maxLength").chain(facets("length")).find_map(|length| length.parse().ok());
        let base = named.or(restriction.and_then(|own| own.attribute("base")).map(local)).unwrap_or_default();
        let mut leaf = match base {
            "EDIFACT_N" | "X12_R" | "X12_N" => number(None),
            _ if let Some(Ok(places)) = base.strip_prefix("X12_N").map(str::parse) => number(Some(places)),
            "X12_DT" => date(width),
            "X12_TM" => Leaf::default(),
            _ => Leaf { width, ..Leaf::default() },
        };
        leaf.suggest(&facets("enumeration").map(String::from).collect::<Vec<_>>());
        leaf
    }
}
