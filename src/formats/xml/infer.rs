//! A schema from a sample. It reads the whole file, since what a schema lacks is ignored without a word.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::scan::Scanner;
use super::survey::{MAX_NAMES, Name, Survey, Values};
use super::syntax::XML_NAMESPACE;
use super::window::Window;
use crate::formats::infer::Names;
use crate::formats::{Inferred, ReadError, Watch};
use crate::map::{Field, Format, Item, Record, Xml};
use crate::value::Type;

/// How deep elements are described, in the order in which it is tried. A recursive tree can have a new path for
/// every element.
const DEPTHS: [usize; 5] = [20, MOST_RECORD_LEVELS, 8, 5, 2];
/// More levels of one recursive element are of no use to a map.
const MOST_RECORD_LEVELS: usize = 12;

pub fn infer(path: &Path, given: &Xml, watch: &Watch) -> Result<Inferred, ReadError> {
    for depth in DEPTHS {
        let Some(survey) = Survey::of(Scanner::new(Window::open(path, &given.encoding)?), depth, watch)? else {
            continue;
        };
        let mut schema = Schema { survey: &survey, settings: given.clone(), record_names: HashSet::default() };
        schema.take_declarations();
        let root = |shape: &usize| Item::Record(schema.record(*shape, &[], "", false));
        let records: Vec<Item> = survey.shapes[0].children.iter().map(root).collect();
        if record_depth(&records) <= MOST_RECORD_LEVELS {
            return Ok(Inferred { format: Format::Xml(schema.settings), records, questions: Vec::new() });
        }
    }
    Err(ReadError::Whole(format!("the file has over {MAX_NAMES} different elements and attributes")))
}

fn record_depth(items: &[Item]) -> usize {
    items.iter().filter_map(Item::as_record).map(|record| 1 + record_depth(&record.items)).max().unwrap_or(0)
}

struct Schema<'a> {
    survey: &'a Survey,
    settings: Xml,
    /// They differ throughout the port, so that script can tell the levels of a recursive element apart.
    record_names: HashSet<String>,
}

impl Schema<'_> {
    /// Prefixes that no name has are kept too, since values such as those of `xsi:type` may have them.
    fn take_declarations(&mut self) {
        let are_all_in_namespaces = self.survey.shapes[1..].iter().all(|shape| !shape.name.namespace.is_empty());
        let given = self.settings.namespaces.clone();
        for (prefix, namespace) in &self.survey.declarations {
            if (!prefix.is_empty() || are_all_in_namespaces) && !given.values().any(|known| known == namespace) {
                self.settings.namespaces.entry(prefix.clone()).or_insert_with(|| namespace.clone());
            }
        }
    }

    fn step(&mut self, name: &Name, is_attribute: bool) -> String {
        let (namespaces, sign) = (&mut self.settings.namespaces, if is_attribute { "@" } else { "" });
        if name.namespace.is_empty() || (!is_attribute && namespaces.get("") == Some(&name.namespace)) {
            return format!("{sign}{}", name.local);
        }
        format!("{sign}{}:{}", prefix_for(&name.namespace, namespaces), name.local)
    }

    fn record(&mut self, shape: usize, wrappers: &[String], parent: &str, repeats: bool) -> Record {
        let own = &self.survey.shapes[shape].name;
        let (path, wanted) = ([wrappers, &[self.step(own, false)]].concat().join("/"), identifier(&own.local));
        let outer = wrappers.last().map_or(parent.into(), |wrapper| identifier(wrapper));
        let longer = (outer != wanted).then(|| format!("{outer}_{wanted}"));
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let mut names = std::iter::once(wanted.clone()).chain(longer).chain(numbered);
        let name = names.find(|name| self.record_names.insert(name.to_lowercase())).unwrap_or_default();
        let mut items = Vec::new();
        self.add_content(shape, &mut Vec::new(), &name, &mut items);
        name_fields(&mut items);
        Record { path: if path == name { String::new() } else { path }, repeats, ..Record::new(name, items) }
    }

    /// Adds what the element at `steps` holds to the items of the record `owner`. The fields have no names yet.
    fn add_content(&mut self, number: usize, steps: &mut Vec<String>, owner: &str, items: &mut Vec<Item>) {
        let shape = &self.survey.shapes[number];
        let field = |steps: &[String], Values(kind): Values| Field {
            path: if steps.is_empty() { ".".into() } else { steps.join("/") },
            kind: kind.filter(|kind| *kind != Type::Text),
            ..Field::default()
        };
        let may_be_flag = !steps.is_empty() && shape.is_ever_bare;
        if shape.is_opaque {
            items.push(Item::Field(Field { raw: true, ..field(steps, Values(None)) }));
        } else if shape.text.0.is_some() || (shape.children.is_empty() && (shape.has_spaces || may_be_flag)) {
            items.push(Item::Field(field(steps, shape.text)));
        }
        for (name, values) in &shape.attributes {
            items.push(Item::Field(field(&[&steps[..], &[self.step(name, true)]].concat(), *values)));
        }
        if shape.is_opaque {
            return;
        }
        for group in self.survey.ordered_children(number) {
            // Only records can keep an order that differs from one parent to the next.
            let is_interleaved = group.len() > 1 && group.iter().any(|child| self.has_records(number, *child));
            self.settings.keep_order |= is_interleaved;
            for child in group {
                let repeats = self.repeats(number, child);
                if repeats || is_interleaved {
                    items.push(Item::Record(self.record(child, steps, owner, repeats)));
                } else {
                    steps.push(self.step(&self.survey.shapes[child].name, false));
                    self.add_content(child, steps, owner, items);
                    steps.pop();
                }
            }
        }
    }

    /// The only child of `Items` or `ItemList` is taken to repeat, even where the sample has one `Item`.
    fn repeats(&self, parent: usize, child: usize) -> bool {
        let (parent, child) = (&self.survey.shapes[parent], &self.survey.shapes[child]);
        let (list, item) = (parent.name.local.to_lowercase(), child.name.local.to_lowercase());
        let ending = list.strip_prefix(&item).or_else(|| list.strip_prefix(item.strip_suffix('y')?));
        child.repeats || (parent.children.len() == 1 && matches!(ending, Some("s" | "es" | "ies" | "list" | "_list")))
    }

    fn has_records(&self, parent: usize, child: usize) -> bool {
        let shape = &self.survey.shapes[child];
        self.repeats(parent, child)
            || !shape.is_opaque && shape.children.iter().any(|inner| self.has_records(child, *inner))
    }
}

fn prefix_for(namespace: &str, namespaces: &mut IndexMap<String, String>) -> String {
    if namespace == XML_NAMESPACE {
        return "xml".into();
    }
    let known = namespaces.iter().find(|(prefix, known)| !prefix.is_empty() && *known == namespace);
    known.map(|(prefix, _)| prefix.clone()).unwrap_or_else(|| {
        let mut prefixes = (namespaces.len()..).map(|number| format!("ns{number}"));
        let prefix = prefixes.find(|prefix| !namespaces.contains_key(prefix)).unwrap_or_default();
        namespaces.insert(prefix.clone(), namespace.into());
        prefix
    })
}

/// A step of a path as a name that script can write without brackets.
fn identifier(step: &str) -> String {
    match step.rsplit([':', '@']).next() {
        Some(".") | None => "text".into(),
        Some(local) => local.replace(|letter: char| !letter.is_alphanumeric(), "_"),
    }
}

/// Names each field by the last two steps of its path, or by as many as tell it from the others.
fn name_fields(items: &mut [Item]) {
    let endings = |field: &Field| {
        let steps: Vec<String> = field.path.split('/').map(identifier).collect();
        (0..=steps.len().saturating_sub(2)).rev().map(|from| steps[from..].join("_")).collect::<Vec<_>>()
    };
    let (mut counts, mut names) = (HashMap::<String, usize>::default(), Names::default());
    for item in items.iter() {
        match item {
            Item::Field(field) => endings(field).into_iter().for_each(|name| *counts.entry(name).or_default() += 1),
            Item::Record(record) => drop(names.unique(record.name.clone())),
        }
    }
    for item in items {
        let Item::Field(field) = item else { continue };
        let endings = endings(field);
        let name = endings.iter().find(|name| counts[*name] == 1).or(endings.last());
        field.name = names.unique(name.cloned().unwrap_or_default());
        if field.path == field.name {
            field.path.clear();
        }
    }
}
