//! XML Schema: the declarations of a set of files, by name.

mod shapes;
mod simple;

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use super::{Outline, SchemaError, choose_root, files};
use crate::limits::MAX_SCHEMA_DEPTH;
use crate::map::{Format, Side, Xml};

const XSD: &str = "http://www.w3.org/2001/XMLSchema";
const XML: &str = "http://www.w3.org/XML/1998/namespace";

struct File {
    path: PathBuf,
    text: String,
    /// Its own target namespace or, with none, that of the file that includes it.
    namespace: String,
}

/// An element of a schema file.
#[derive(Clone, Copy)]
struct Part<'a> {
    node: Node<'a, 'a>,
    file: &'a File,
}

/// A namespace and a local name.
type Name<'a> = (&'a str, &'a str);

impl<'a> Part<'a> {
    fn kind(self) -> &'a str {
        self.node.tag_name().name()
    }

    fn get(self, attribute: &str) -> Option<&'a str> {
        self.node.attribute(attribute).map(str::trim)
    }

    fn is(self, flag: &str) -> bool {
        matches!(self.get(flag), Some("true" | "1"))
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let own = self.node.children().filter(|child| child.tag_name().namespace() == Some(XSD));
        own.map(move |node| Self { node, ..self })
    }

    fn child(self, kinds: &[&str]) -> Option<Self> {
        self.children().find(|child| kinds.contains(&child.kind()))
    }

    fn schema(self) -> Self {
        Self { node: self.node.document().root_element(), ..self }
    }

    fn resolve(self, written: &'a str) -> Name<'a> {
        let (prefix, local) = written.split_once(':').map_or((None, written), |(prefix, local)| (Some(prefix), local));
        let namespace = if prefix == Some("xml") { Some(XML) } else { self.node.lookup_namespace_uri(prefix) };
        let borrowed = if self.schema().get("targetNamespace").is_none() { &self.file.namespace } else { "" };
        (namespace.filter(|namespace| !namespace.is_empty()).unwrap_or(borrowed), local)
    }

    fn documentation(self) -> String {
        let Some(found) = self.child(&["annotation"]).and_then(|notes| notes.child(&["documentation"])) else {
            return String::new();
        };
        // UBL and its kin fill the documentation with elements, of which one is for people.
        let definition = found.node.descendants().find(|node| node.tag_name().name() == "Definition");
        definition.unwrap_or(found.node).descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
    }

    fn error(self, cause: impl std::fmt::Display) -> SchemaError {
        let line = self.node.document().text_pos_at(self.node.range().start).row;
        SchemaError::new(&self.file.path, format!("line {line}: {cause}"))
    }
}

#[derive(Default)]
struct Declarations<'a> {
    /// By kind (`type` for both kinds of type) and name. Each redefinition comes before what it redefines.
    named: IndexMap<(&'a str, Name<'a>), Vec<Part<'a>>>,
    substitutes: HashMap<Name<'a>, Vec<Part<'a>>>,
    /// Each prefix that the files declare, with its namespace.
    prefixes: IndexSet<(&'a str, &'a str)>,
    /// Why some file that the schema names was not read. That matters only if something of it is used.
    unread: Vec<SchemaError>,
}

impl<'a> Declarations<'a> {
    fn add(&mut self, holder: Part<'a>) {
        self.prefixes.extend(holder.node.namespaces().filter_map(|own| Some((own.name()?, own.uri()))));
        for part in holder.children() {
            let kind = match part.kind() {
                "redefine" | "override" => {
                    self.add(part);
                    continue;
                }
                "complexType" | "simpleType" => "type",
                kind => kind,
            };
            let Some(name) = part.get("name") else { continue };
            self.named.entry((kind, (&part.file.namespace, name))).or_default().push(part);
            for head in part.get("substitutionGroup").unwrap_or_default().split_whitespace() {
                self.substitutes.entry(part.resolve(head)).or_default().push(part);
            }
        }
    }

    /// The declaration that `written` names in `from`.
    fn find(&self, kind: &'a str, from: Part<'a>, written: &'a str) -> Result<Part<'a>, SchemaError> {
        let all = self.named.get(&(kind, from.resolve(written))).map_or(&[][..], Vec::as_slice);
        let redefining = all.iter().position(|part| from.node.ancestors().any(|above| above == part.node));
        let is_own_name = kind != "element" && from.kind() != "element";
        let redefined = redefining.filter(|_| is_own_name).and_then(|index| all.get(index + 1));
        redefined.or(all.first()).copied().ok_or_else(|| {
            let unread = self.unread.first().map(|error| format!("; only local files are read, and {error}"));
            from.error(format!("the {kind} {written} is not declared{}", unread.unwrap_or_default()))
        })
    }

    /// The elements of the first file come first, and of those the ones that nothing else holds.
    fn roots(&self, documents: &[Part<'a>]) -> Vec<Part<'a>> {
        let parts = documents.iter().flat_map(|top| top.node.descendants().map(|node| Part { node, ..*top }));
        let held: HashSet<Name<'_>> = parts.filter_map(|part| Some(part.resolve(part.get("ref")?))).collect();
        let elements = self.named.iter().filter(|((kind, _), parts)| *kind == "element" && !parts[0].is("abstract"));
        let mut roots: Vec<_> = elements.map(|((_, name), parts)| (name, parts[0])).collect();
        roots.sort_by_key(|(name, part)| {
            let is_held = held.contains(*name) || part.get("substitutionGroup").is_some();
            (name.0 != documents[0].file.namespace, is_held)
        });
        let mut names = HashSet::default();
        roots.into_iter().filter(|(name, _)| names.insert(name.1)).map(|(_, part)| part).collect()
    }
}

pub(super) fn parse_xml<'a>(path: &Path, text: &'a str) -> Result<Document<'a>, SchemaError> {
    // The parser calls itself for each level.
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0_usize);
    while depth <= MAX_SCHEMA_DEPTH {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
    }
    if depth > MAX_SCHEMA_DEPTH {
        return Err(SchemaError::new(path, format!("its elements nest more than {MAX_SCHEMA_DEPTH} deep")));
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|error| SchemaError::new(path, error))
}

fn parse<'a>(path: &Path, text: &'a str) -> Result<Document<'a>, SchemaError> {
    let document = parse_xml(path, text)?;
    if !document.root_element().has_tag_name((XSD, "schema")) {
        return Err(SchemaError::new(path, "this is XML, but not an XSD"));
    }
    Ok(document)
}

/// The first file and all that it includes and imports, with the errors of those that are not there.
fn gather(path: &Path, text: String) -> Result<(Vec<File>, Vec<SchemaError>), SchemaError> {
    let (mut found, mut unread) = (Vec::new(), Vec::new());
    let mut due = IndexSet::from([(files::identity(path), String::new())]);
    let (mut first, mut next, mut seen) = (Some(text), 0, HashSet::default());
    while let Some((path, outer)) = due.get_index(next).cloned() {
        next += 1;
        let text = match first.take().map_or_else(|| files::read(&path), Ok) {
            Ok(text) => text,
            Err(error) => {
                unread.push(error);
                continue;
            }
        };
        let document = parse(&path, &text)?;
        let namespace = document.root_element().attribute("targetNamespace").map_or(outer, String::from);
        for node in document.root_element().children() {
            let Some(location) = node.attribute("schemaLocation") else { continue };
            let outer = if node.tag_name().name() == "import" { "" } else { &namespace };
            due.insert((files::locate(&path, location), outer.into()));
        }
        drop(document);
        if seen.insert((path.clone(), namespace.clone())) {
            found.push(File { path, text, namespace });
        }
    }
    Ok((found, unread))
}

pub fn outline(path: &Path, text: String, side: Side, root: &str) -> Result<Outline, SchemaError> {
    let (files, unread) = gather(path, text)?;
    let documents = files.iter().map(|file| parse(&file.path, &file.text)).collect::<Result<Vec<_>, _>>()?;
    let tops: Vec<_> =
        documents.iter().zip(&files).map(|(own, file)| Part { node: own.root_element(), file }).collect();
    let mut declarations = Declarations { unread, ..Declarations::default() };
    tops.iter().for_each(|top| declarations.add(*top));

    let roots = declarations.roots(&tops);
    let names: Vec<String> = roots.iter().map(|root| root.get("name").unwrap_or_default().into()).collect();
    let chosen = choose_root(path, &names, root)?;
    // No prefix can say "no namespace", so the root's namespace goes without one only if every element has one.
    let mut built = shapes::build(&declarations, roots[chosen], side, &roots[chosen].file.namespace)?;
    if built.has_unqualified && !roots[chosen].file.namespace.is_empty() {
        built = shapes::build(&declarations, roots[chosen], side, "")?;
    }
    let format = Format::Xml(Xml { namespaces: built.namespaces, ..Xml::default() });
    Ok(Outline::new(format, side, names, chosen, built.shapes))
}
