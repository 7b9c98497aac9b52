//! JSON Schema: a set of files, and what each `$ref` among them means.

mod shapes;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Outline, SchemaError, choose_root, files};
use crate::map::{Format, Side};

/// Unlike `serde_json::Value`, it keeps the order of keys, which is the order of fields.
#[derive(Deserialize)]
#[serde(untagged)]
enum Json {
    Null,
    Flag(bool),
    Number(serde_json::Number),
    Text(String),
    List(Vec<Self>),
    Object(IndexMap<String, Self>),
}

impl Json {
    fn parse(path: &Path, text: &str) -> Result<Self, SchemaError> {
        serde_json::from_str(text).map_err(|error| SchemaError::new(path, error))
    }

    fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Object(entries) => entries.get(key),
            Self::List(list) => list.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// A lone value counts as a list of one.
    fn list(&self) -> &[Self] {
        if let Self::List(list) = self { list } else { std::slice::from_ref(self) }
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Self)> {
        (if let Self::Object(entries) = self { Some(entries) } else { None }).into_iter().flatten()
    }

    fn descendants(&self) -> Vec<&Self> {
        let (mut found, mut next) = (vec![self], 0);
        while let Some(json) = found.get(next).copied() {
            found.extend(if let Self::List(list) = json { list.as_slice() } else { &[] });
            found.extend(json.entries().map(|(_, value)| value));
            next += 1;
        }
        found
    }

    fn describes_data(&self) -> bool {
        ["type", "properties", "items", "$ref", "allOf", "oneOf", "anyOf"].iter().any(|key| self.get(key).is_some())
    }
}

/// A file that cannot be read matters only if something of it is used.
type Files = IndexMap<PathBuf, Result<Json, SchemaError>>;

/// A schema, or a part of one, and its file.
#[derive(Clone, Copy)]
struct Part<'a> {
    json: &'a Json,
    file: &'a Path,
}

/// Each part that has an `$id` or an `$anchor`, under that name.
struct Targets<'a> {
    files: &'a Files,
    named: foldhash::HashMap<(Option<&'a Path>, &'a str), Part<'a>>,
}

impl<'a> Targets<'a> {
    fn of(files: &'a Files) -> Self {
        let mut named = foldhash::HashMap::default();
        for (file, top) in files.iter().filter_map(|(file, top)| Some((file.as_path(), top.as_ref().ok()?))) {
            for json in top.descendants() {
                for key in ["$id", "id", "$anchor"] {
                    let Some(name) = json.get(key).and_then(Json::text) else { continue };
                    let is_anchor = key == "$anchor" || name.starts_with('#');
                    named.entry((is_anchor.then_some(file), name.trim_matches('#'))).or_insert(Part { json, file });
                }
            }
        }
        Self { files, named }
    }

    fn resolve(&self, from: &'a Path, reference: &'a str) -> Result<Part<'a>, SchemaError> {
        let failure = |cause: &str| SchemaError::new(from, format!("the $ref {reference} leads nowhere{cause}"));
        let (location, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let path = if location.is_empty() { from.into() } else { files::locate(from, location) };
        let top = match (self.files.get_key_value(&path), self.named.get(&(None, location))) {
            (Some((file, Ok(json))), None) => Part { json, file },
            (Some((file, Ok(json))), _) if location.is_empty() => Part { json, file },
            (_, Some(part)) => *part,
            (Some((_, Err(error))), None) => return Err(failure(&format!("; only local files are read, and {error}"))),
            (None, None) => return Err(failure("")),
        };
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self.named.get(&(Some(top.file), fragment)).copied().ok_or_else(|| failure(""));
        }
        let pointer = files::unescaped(fragment);
        let mut keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        keys.try_fold(top.json, |json, key| json.get(&key)).map(|json| Part { json, ..top }).ok_or_else(|| failure(""))
    }
}

fn gather(path: &Path, first: Json) -> Files {
    let (mut found, mut next) = (Files::from([(files::identity(path), Ok(first))]), 0);
    while let Some((path, top)) = found.get_index(next) {
        let references = top.iter().flat_map(Json::descendants).filter_map(|json| json.get("$ref")?.text());
        let locations = references.filter_map(|reference| reference.split('#').next()).filter(|own| !own.is_empty());
        for path in locations.map(|location| files::locate(path, location)).collect::<Vec<_>>() {
            found.entry(path).or_insert_with_key(|path| Json::parse(path, &files::read(path)?));
        }
        next += 1;
    }
    found
}

pub fn is_schema(file: &Path) -> bool {
    /// The file may be data of any size, so nothing more of it is kept.
    #[derive(Deserialize)]
    struct Top {
        #[serde(rename = "$schema")]
        dialect: Option<Json>,
        #[serde(rename = "type")]
        kind: Option<Json>,
        #[serde(rename = "$defs")]
        definitions: Option<IgnoredAny>,
        properties: Option<IgnoredAny>,
        items: Option<IgnoredAny>,
        openapi: Option<IgnoredAny>,
    }
    let text = files::read(file).unwrap_or_default();
    let Some(top) = serde_json::from_str::<Top>(&text).ok().filter(|_| text.trim_start().starts_with('{')) else {
        return file.to_string_lossy().to_ascii_lowercase().ends_with(".schema.json");
    };
    let kind = top.kind.as_ref().and_then(Json::text);
    // Data may have a `$schema` too, which then names its own schema.
    top.dialect.as_ref().and_then(Json::text).is_some_and(|dialect| dialect.contains("json-schema.org"))
        || kind == Some("object") && top.properties.is_some()
        || kind == Some("array") && top.items.is_some()
        || top.definitions.is_some()
        || top.openapi.is_some()
}

pub fn outline(path: &Path, text: &str, side: Side, root: &str) -> Result<Outline, SchemaError> {
    let files = gather(path, Json::parse(path, text)?);
    let (file, top) = files.first().ok_or_else(|| SchemaError::new(path, "there is no schema"))?;
    let top = top.as_ref().map_err(SchemaError::clone)?;
    let holders = [top.get("$defs"), top.get("definitions"), top.get("components").and_then(|all| all.get("schemas"))];
    let definitions = holders.into_iter().flatten().flat_map(Json::entries).map(|(name, json)| (name.as_str(), json));
    let mut roots: IndexMap<&str, &Json> = definitions.filter(|(_, json)| json.describes_data()).collect();
    if top.describes_data() {
        let title = top.get("title").and_then(Json::text).filter(|title| !roots.contains_key(title));
        roots.shift_insert(0, title.unwrap_or(if roots.contains_key("Document") { "#" } else { "Document" }), top);
    }
    let names: Vec<String> = roots.keys().map(|name| String::from(*name)).collect();
    let chosen = choose_root(path, &names, root)?;
    let shapes = shapes::build(&Targets::of(&files), &names[chosen], Part { json: roots[chosen], file })?;
    Ok(Outline::new(Format::Json(Default::default()), side, names, chosen, shapes))
}
