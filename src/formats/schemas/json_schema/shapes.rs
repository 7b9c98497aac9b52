//! Turns the objects that a root can reach into shapes, each once.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::{Json, Part, Targets};
use crate::formats::json::path_step;
use crate::formats::schemas::model::Model;
use crate::formats::schemas::outline::Shape;
use crate::formats::schemas::{Content, Leaf, Member, SchemaError, patterns};
use crate::limits::{MAX_SCHEMA_DEPTH, MAX_SCHEMA_PARTS};
use crate::value::Type;

/// All that holds for one value, with each `$ref` and `allOf` taken in.
#[derive(Clone, Default)]
struct Flat<'a> {
    parts: Vec<Part<'a>>,
    /// Of each list, one holds.
    choices: Vec<Vec<Self>>,
    is_nullable: bool,
}

fn type_of(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Flag(_) => "boolean",
        Json::Number(number) if number.is_f64() => "number",
        Json::Number(_) => "integer",
        Json::Text(_) => "string",
        Json::List(_) => "array",
        Json::Object(_) => "object",
    }
}

fn spelled(value: &Json) -> Option<String> {
    match value {
        Json::Flag(flag) => Some(flag.to_string()),
        Json::Number(number) => Some(number.to_string()),
        Json::Text(text) => Some(text.clone()),
        _ => None,
    }
}

impl<'a> Flat<'a> {
    fn all(&self, key: &'static str) -> impl Iterator<Item = Part<'a>> {
        self.parts.iter().filter_map(move |part| Some(Part { json: part.json.get(key)?, ..*part }))
    }

    fn text(&self, key: &'static str) -> Option<&'a str> {
        self.all(key).find_map(|part| part.json.text())
    }

    fn count(&self, key: &'static str) -> Option<usize> {
        self.all(key).filter_map(|part| spelled(part.json)?.parse().ok()).min()
    }

    /// Empty where it can be anything.
    fn types(&self) -> IndexSet<&'a str> {
        let named = |part: Part<'a>| part.json.list().iter().filter_map(Json::text).collect::<IndexSet<_>>();
        let listed = |part: Part<'a>| part.json.list().iter().map(type_of).collect();
        let implied = |key, name| self.all(key).next().map(|_| IndexSet::from([name]));
        let of_branches = |branches: &Vec<Self>| {
            let types: Vec<_> = branches.iter().map(Self::types).collect();
            types.iter().all(|own| !own.is_empty()).then(|| types.into_iter().flatten().collect())
        };
        (self.all("type").map(named).min_by_key(IndexSet::len))
            .or_else(|| self.all("const").chain(self.all("enum")).next().map(listed))
            .or_else(|| implied("properties", "object").or(implied("items", "array")))
            .or_else(|| self.choices.iter().find_map(of_branches))
            .unwrap_or_default()
    }

    /// A choice between one schema and null is that schema.
    fn add_choice(&mut self, mut branches: Vec<Self>) {
        self.is_nullable |= branches.iter().any(Self::allows_null);
        branches.retain(|branch| !branch.types().iter().eq(&["null"]));
        if let [only] = branches.as_mut_slice() {
            self.parts.append(&mut only.parts);
            self.choices.append(&mut only.choices);
        } else if !branches.is_empty() {
            self.choices.push(branches);
        }
    }

    fn allows_null(&self) -> bool {
        self.is_nullable || self.types().contains("null")
    }

    fn real_types(&self) -> Vec<&'a str> {
        self.types().into_iter().filter(|name| *name != "null").collect()
    }

    /// The parts that decide an object's shape. Values that share them share the shape.
    fn add_identity(&self, identity: &mut Vec<*const Json>) {
        identity.extend(self.all("properties").chain(self.all("required")).map(|part| std::ptr::from_ref(part.json)));
        self.choices.iter().flatten().for_each(|branch| branch.add_identity(identity));
    }

    fn has_properties(&self) -> bool {
        self.all("properties").any(|part| part.json.entries().next().is_some())
            || self.choices.iter().flatten().any(Self::has_properties)
    }

    fn leaf(&self, kind: Type) -> Leaf {
        let fixed = self.all("const").find_map(|part| spelled(part.json));
        let rule = self.text("pattern").map(|pattern| format!("Matches {pattern}")).unwrap_or_default();
        let width = self.count("maxLength").filter(|_| kind == Type::Text);
        let is_string = kind == Type::Text || kind.is_temporal();
        let pattern = self.text("pattern").filter(|_| is_string).map(patterns::of_json_schema).unwrap_or_default();
        let mut leaf = Leaf { kind: Some(kind), width, fixed, pattern, rule, ..Leaf::default() };
        let codes = self.all("enum").take(1).flat_map(|part| part.json.list()).filter_map(spelled);
        leaf.allow_only(codes.collect());
        leaf
    }
}

struct Builder<'a> {
    targets: &'a Targets<'a>,
    shapes: Vec<Shape>,
    numbers: HashMap<Vec<*const Json>, usize>,
    due: Vec<(Flat<'a>, usize)>,
    parts: usize,
}

/// What is said of a property: by the object itself, and by the branches of its choices.
#[derive(Default)]
struct Property<'a> {
    always: Vec<Part<'a>>,
    in_branches: Vec<Part<'a>>,
}

pub fn build<'a>(targets: &'a Targets<'a>, name: &str, root: Part<'a>) -> Result<Vec<Shape>, SchemaError> {
    let shapes = vec![Shape::default()];
    let mut builder = Builder { targets, shapes, numbers: HashMap::default(), due: Vec::new(), parts: 0 };
    let flat = builder.flatten(&[root], &mut Vec::new())?;
    let mut member = builder.member(name, flat)?;
    member.make_record(&mut builder.shapes, false);
    builder.shapes[0] = Shape::of(member);
    while let Some((flat, number)) = builder.due.pop() {
        builder.shapes[number] = builder.object(&flat)?;
    }
    Ok(builder.shapes)
}

/// Gathers the properties of `flat`, and returns which of them go together.
fn model<'a>(flat: &Flat<'a>, is_branch: bool, properties: &mut IndexMap<&'a str, Property<'a>>) -> Model {
    let mut parts = Vec::new();
    // A base's properties come before those that are added to it.
    for holder in flat.all("properties") {
        for (name, json) in holder.json.entries().filter(|(_, json)| !matches!(json, Json::Flag(false))) {
            let entry = properties.entry(name);
            parts.push(Model::Member(entry.index()).optional_if(true));
            let property = entry.or_default();
            if is_branch { &mut property.in_branches } else { &mut property.always }.push(Part { json, ..holder });
        }
    }
    for branches in &flat.choices {
        parts.push(Model::Choice(branches.iter().map(|branch| model(branch, true, properties)).collect()));
    }
    for name in flat.all("required").flat_map(|part| part.json.list()).filter_map(Json::text) {
        let entry = properties.entry(name);
        parts.push(Model::Member(entry.index()));
        entry.or_default();
    }
    Model::All(parts)
}

impl<'a> Builder<'a> {
    fn flatten(&mut self, parts: &[Part<'a>], open: &mut Vec<*const Json>) -> Result<Flat<'a>, SchemaError> {
        let mut flat = Flat::default();
        parts.iter().try_for_each(|part| self.take_in(*part, &mut flat, open))?;
        Ok(flat)
    }

    /// A schema that is `open` already adds nothing, as when a base lists the schemas that extend it.
    fn take_in(&mut self, part: Part<'a>, flat: &mut Flat<'a>, open: &mut Vec<*const Json>) -> Result<(), SchemaError> {
        self.parts += 1;
        if self.parts > MAX_SCHEMA_PARTS || open.len() > MAX_SCHEMA_DEPTH {
            return Err(SchemaError::new(part.file, "its schemas combine into more than can be listed"));
        } else if open.contains(&std::ptr::from_ref(part.json)) {
            return Ok(());
        }
        open.push(part.json);
        let listed = |key| part.json.get(key).into_iter().flat_map(Json::list).map(move |json| Part { json, ..part });
        if let Some(reference) = part.json.get("$ref").and_then(Json::text) {
            self.take_in(self.targets.resolve(part.file, reference)?, flat, open)?;
        }
        listed("allOf").try_for_each(|inner| self.take_in(inner, flat, open))?;
        flat.parts.push(part);
        flat.is_nullable |= matches!(part.json.get("nullable"), Some(Json::Flag(true)));
        for key in ["oneOf", "anyOf"] {
            let branches = listed(key).map(|inner| self.flatten(&[inner], open)).collect::<Result<_, _>>()?;
            flat.add_choice(branches);
        }
        open.pop();
        Ok(())
    }

    fn object(&mut self, flat: &Flat<'a>) -> Result<Shape, SchemaError> {
        let (mut properties, mut members) = (IndexMap::new(), Vec::new());
        let model = model(flat, false, &mut properties);
        for (name, Property { always, in_branches }) in properties {
            let mut flat = self.flatten(&always, &mut Vec::new())?;
            if always.is_empty() {
                let branches = in_branches.iter().map(|part| self.flatten(&[*part], &mut Vec::new()));
                flat.add_choice(branches.collect::<Result<_, _>>()?);
            }
            members.push(self.member(name, flat)?);
        }
        Ok(Shape { members, model, uses: 0 })
    }

    fn member(&mut self, name: &str, flat: Flat<'a>) -> Result<Member, SchemaError> {
        let note = flat.all("description").filter_map(|part| part.json.text()).last().unwrap_or_default().into();
        let mut member = Member { step: path_step(name), note, may_be_empty: flat.allows_null(), ..Member::default() };
        let items: Vec<_> = flat.all("items").collect();
        let is_tuple =
            flat.all("prefixItems").next().is_some() || items.iter().any(|part| type_of(part.json) == "array");
        if flat.real_types() != ["array"] || items.is_empty() || is_tuple {
            member.content = self.content(flat);
            return Ok(member);
        }
        let item = self.flatten(&items, &mut Vec::new())?;
        let allows_null = item.allows_null();
        member.content = self.content(item);
        if member.leaf().is_none_or(|leaf| !leaf.raw) {
            (member.repeats, member.may_be_empty) = (true, flat.count("minItems").unwrap_or(0) == 0);
            member.make_record(&mut self.shapes, allows_null);
        }
        Ok(member)
    }

    fn content(&mut self, flat: Flat<'a>) -> Content {
        Content::Leaf(match (flat.real_types().as_slice(), flat.text("format")) {
            (["string"], Some("date")) => flat.leaf(Type::Date),
            (["string"], Some("date-time")) => flat.leaf(Type::DateTime),
            (["string"], _) => flat.leaf(Type::Text),
            (["integer"], _) => flat.leaf(Type::Integer),
            (["number"], Some("float" | "double")) => flat.leaf(Type::Float),
            (["number"] | ["integer", "number"] | ["number", "integer"], _) => flat.leaf(Type::Decimal),
            (["boolean"], _) => flat.leaf(Type::Boolean),
            (["object"], _) if flat.has_properties() => {
                let mut identity = Vec::new();
                flat.add_identity(&mut identity);
                return Content::Shape(*self.numbers.entry(identity).or_insert_with(|| {
                    self.due.push((flat, self.shapes.len()));
                    self.shapes.push(Shape::default());
                    self.shapes.len() - 1
                }));
            }
            _ => Leaf { raw: true, rule: "Its text is JSON.".into(), ..Leaf::default() },
        })
    }
}
