//! Turns the complex types that a root can reach into shapes, each once.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use roxmltree::Node;

use super::simple::{TypeOf, restrict};
use super::{Declarations, Name, Part, XML};
use crate::formats::schemas::model::Model;
use crate::formats::schemas::outline::Shape;
use crate::formats::schemas::steps::OWN_VALUE;
use crate::formats::schemas::{Content, Leaf, Member, SchemaError};
use crate::limits::{MAX_SCHEMA_DEPTH, MAX_SCHEMA_PARTS};
use crate::map::Side;

#[derive(Default)]
pub struct Built {
    pub shapes: Vec<Shape>,
    pub namespaces: IndexMap<String, String>,
    pub has_unqualified: bool,
}

struct Builder<'a> {
    declarations: &'a Declarations<'a>,
    side: Side,
    /// The namespace whose elements have no prefix.
    plain: &'a str,
    built: Built,
    numbers: HashMap<Node<'a, 'a>, usize>,
    due: Vec<(Part<'a>, usize)>,
    parts: usize,
}

/// A complex type with its bases and groups taken in.
#[derive(Default)]
struct Flat {
    text: Option<(Leaf, bool)>,
    attributes: IndexMap<String, (Member, bool)>,
    elements: IndexMap<String, Member>,
    particles: Vec<Model>,
}

pub fn build<'a>(
    declarations: &'a Declarations<'a>,
    root: Part<'a>,
    side: Side,
    plain: &'a str,
) -> Result<Built, SchemaError> {
    let built = Built { shapes: vec![Shape::default()], ..Built::default() };
    let mut builder =
        Builder { declarations, side, plain, built, numbers: HashMap::default(), due: Vec::new(), parts: 0 };
    let mut member = builder.element(root, root)?;
    member.make_record(&mut builder.built.shapes, false);
    builder.built.shapes[0] = Shape::of(member);
    while let Some((definition, number)) = builder.due.pop() {
        let mut flat = Flat::default();
        builder.complex(definition, &mut flat, 0)?;
        builder.built.shapes[number] = flat.into_shape();
    }
    Ok(builder.built)
}

impl Flat {
    fn into_shape(self) -> Shape {
        let own_value = |(leaf, is_required)| {
            (Member { step: OWN_VALUE.into(), content: Content::Leaf(leaf), ..Member::default() }, is_required)
        };
        let (mut members, mut parts) = (Vec::new(), Vec::new());
        for (member, is_required) in self.text.map(own_value).into_iter().chain(self.attributes.into_values()) {
            parts.push(Model::Member(members.len()).optional_if(!is_required));
            members.push(member);
        }
        parts.extend(self.particles.into_iter().map(|particle| shifted(particle, members.len())));
        members.extend(self.elements.into_values());
        Shape { members, model: Model::All(parts), uses: 0 }
    }
}

fn shifted(model: Model, by: usize) -> Model {
    let all = |parts: Vec<Model>| parts.into_iter().map(|part| shifted(part, by)).collect();
    match model {
        Model::Member(member) => Model::Member(member + by),
        Model::All(parts) => Model::All(all(parts)),
        Model::Choice(parts) => Model::Choice(all(parts)),
        Model::Optional(part) => shifted(*part, by).optional_if(true),
    }
}

fn is_particle(part: &Part<'_>) -> bool {
    matches!(part.kind(), "element" | "sequence" | "choice" | "all" | "group") && part.get("maxOccurs") != Some("0")
}

impl<'a> Builder<'a> {
    fn enter(&mut self, part: Part<'a>, depth: usize) -> Result<(), SchemaError> {
        self.parts += 1;
        match (depth > MAX_SCHEMA_DEPTH, self.parts > MAX_SCHEMA_PARTS) {
            (true, _) => Err(part.error(format!("this {} is built on itself", part.kind()))),
            (_, true) => Err(part.error("the schema's types have more than 2,000,000 members")),
            _ => Ok(()),
        }
    }

    fn complex(&mut self, definition: Part<'a>, flat: &mut Flat, depth: usize) -> Result<(), SchemaError> {
        self.enter(definition, depth)?;
        let content = definition.child(&["simpleContent", "complexContent"]);
        let derivation = content.and_then(|content| content.child(&["extension", "restriction"]));
        if let Some(derivation) = derivation {
            let is_simple = content.is_some_and(|content| content.kind() == "simpleContent");
            match self.declarations.type_of(derivation, "base", 0)? {
                TypeOf::Complex(base) => self.complex(base, flat, depth + 1)?,
                TypeOf::Simple(leaf) => flat.text = is_simple.then_some((leaf, true)),
            }
            // A restriction lists its elements again, and inherits its attributes.
            match (derivation.kind(), &mut flat.text) {
                ("restriction", Some((leaf, _))) if is_simple => restrict(leaf, derivation),
                ("restriction", _) => {
                    *flat = Flat { attributes: std::mem::take(&mut flat.attributes), ..Flat::default() }
                }
                _ => {}
            }
        }
        if definition.is("mixed") || content.is_some_and(|content| content.is("mixed")) {
            flat.text.get_or_insert_default();
        }
        let body = derivation.unwrap_or(definition);
        for part in body.children().filter(is_particle) {
            let particle = self.particle(part, false, flat, depth)?;
            flat.particles.push(particle);
        }
        self.attributes(body, flat, depth)
    }

    fn attributes(&mut self, holder: Part<'a>, flat: &mut Flat, depth: usize) -> Result<(), SchemaError> {
        for part in holder.children().filter(|part| matches!(part.kind(), "attribute" | "attributeGroup")) {
            self.enter(part, depth)?;
            let mut member = match (part.kind(), part.get("ref")) {
                ("attributeGroup", name) => {
                    let group = self.declarations.find("attributeGroup", part, name.unwrap_or_default())?;
                    self.attributes(group, flat, depth + 1)?;
                    continue;
                }
                (_, Some(name)) if part.resolve(name).0 == XML => Member { step: name.into(), ..Member::default() },
                (_, name) => {
                    let found = name.map(|name| self.declarations.find("attribute", part, name)).transpose()?;
                    let declaration = found.unwrap_or(part);
                    let leaf = self.declarations.leaf_of(declaration, "type", 0)?;
                    self.member(part, declaration, Content::Leaf(leaf))
                }
            };
            member.step.insert(0, '@');
            match part.get("use") {
                Some("prohibited") => drop(flat.attributes.shift_remove(&member.step)),
                how => drop(flat.attributes.insert(member.step.clone(), (member, how == Some("required")))),
            }
        }
        Ok(())
    }

    /// `in_repeat` says that a group around it repeats.
    fn particle(
        &mut self,
        part: Part<'a>,
        in_repeat: bool,
        flat: &mut Flat,
        depth: usize,
    ) -> Result<Model, SchemaError> {
        self.enter(part, depth)?;
        let repeats = in_repeat || part.get("maxOccurs").is_some_and(|most| most != "1");
        let model = if part.kind() == "element" {
            let mut options = Vec::new();
            for declaration in self.stand_ins(part)? {
                let member = self.element(part, declaration)?;
                options.push(Model::Member(self.add_element(member, repeats, flat)));
            }
            alternatives(options, repeats)
        } else {
            let holder = part.get("ref").map(|name| self.declarations.find("group", part, name)).transpose()?;
            let inner: Vec<_> = holder.unwrap_or(part).children().filter(is_particle).collect();
            // Records come out one type after another, so a target can hold a sequence of several only once.
            let passes_on = self.side == Side::Source || part.kind() == "choice" || inner.len() == 1;
            let parts = inner.into_iter().map(|inner| self.particle(inner, repeats && passes_on, flat, depth + 1));
            let parts = parts.collect::<Result<Vec<_>, _>>()?;
            if part.kind() == "choice" { alternatives(parts, repeats) } else { Model::All(parts) }
        };
        Ok(model.optional_if(part.get("minOccurs") == Some("0")))
    }

    /// Returns its number. An element that a type has in two places is one member.
    fn add_element(&mut self, member: Member, repeats: bool, flat: &mut Flat) -> usize {
        let entry = flat.elements.entry(member.step.clone());
        let number = entry.index();
        let member = entry.or_insert(member);
        if repeats && !member.repeats {
            member.make_record(&mut self.built.shapes, false);
            member.repeats = true;
        }
        number
    }

    /// The declarations of the elements that can stand where `part` does.
    fn stand_ins(&self, part: Part<'a>) -> Result<Vec<Part<'a>>, SchemaError> {
        let Some(name) = part.get("ref") else { return Ok(vec![part]) };
        let (mut found, mut next) = (vec![self.declarations.find("element", part, name)?], 0);
        let mut seen: HashSet<_> = found.iter().map(|head| head.node).collect();
        while let Some(head) = found.get(next).copied() {
            let name: Name<'_> = (&head.file.namespace, head.get("name").unwrap_or_default());
            let substitutes = self.declarations.substitutes.get(&name).into_iter().flatten();
            found.extend(substitutes.filter(|substitute| seen.insert(substitute.node)));
            next += 1;
        }
        found.retain(|declaration| !declaration.is("abstract"));
        Ok(found)
    }

    fn element(&mut self, part: Part<'a>, declaration: Part<'a>) -> Result<Member, SchemaError> {
        let (content, definition) = match self.declarations.type_of(declaration, "type", 0)? {
            TypeOf::Simple(leaf) => (Content::Leaf(leaf), None),
            TypeOf::Complex(definition) => {
                let number = *self.numbers.entry(definition.node).or_insert_with(|| {
                    self.due.push((definition, self.built.shapes.len()));
                    self.built.shapes.push(Shape::default());
                    self.built.shapes.len() - 1
                });
                (Content::Shape(number), Some(definition))
            }
        };
        let mut member = self.member(part, declaration, content);
        if let Some(definition) = definition.filter(|_| member.note.is_empty()) {
            member.note = definition.documentation();
        }
        Ok(member)
    }

    /// `part` is the declaration, or a reference to it.
    fn member(&mut self, part: Part<'a>, declaration: Part<'a>, mut content: Content) -> Member {
        if let Content::Leaf(leaf) = &mut content {
            leaf.fixed = part.get("fixed").or(declaration.get("fixed")).map(String::from);
        }
        let note = Some(part.documentation()).filter(|note| !note.is_empty());
        let note = note.unwrap_or_else(|| declaration.documentation());
        Member { step: self.step(declaration), content, note, ..Member::default() }
    }

    fn step(&mut self, declaration: Part<'a>) -> String {
        let (name, is_element) = (declaration.get("name").unwrap_or_default(), declaration.kind() == "element");
        let default = if is_element { "elementFormDefault" } else { "attributeFormDefault" };
        let is_global = declaration.node.parent() == Some(declaration.schema().node);
        let is_qualified =
            is_global || declaration.get("form").or(declaration.schema().get(default)) == Some("qualified");
        let (namespace, known) = (declaration.file.namespace.as_str(), &mut self.built.namespaces);
        if !is_qualified || namespace.is_empty() {
            self.built.has_unqualified |= is_element;
            return name.into();
        } else if is_element && namespace == self.plain {
            known.entry(String::new()).or_insert_with(|| namespace.into());
            return name.into();
        }
        if let Some((prefix, _)) = known.iter().find(|(prefix, known)| *known == namespace && !prefix.is_empty()) {
            return format!("{prefix}:{name}");
        }
        let written = self.declarations.prefixes.iter().filter(|(_, own)| *own == namespace);
        let written = written.map(|(prefix, _)| String::from(*prefix));
        let mut prefixes = written.chain((1..).map(|number| format!("ns{number}")));
        let prefix = prefixes.find(|prefix| !known.contains_key(prefix)).unwrap_or_default();
        known.insert(prefix.clone(), namespace.into());
        format!("{prefix}:{name}")
    }
}

/// Where a choice repeats, a document can hold all of its branches.
fn alternatives(mut parts: Vec<Model>, repeats: bool) -> Model {
    match parts.len() {
        1 => parts.remove(0),
        _ if repeats => Model::All(parts.into_iter().map(|part| part.optional_if(true)).collect()),
        _ => Model::Choice(parts),
    }
}
