//! The small parts of an xlsx file that say where its sheets are and how their numbers are shown.

use foldhash::HashMap;

use crate::formats::ReadError;
use crate::formats::excel::markup::{Xml, attribute};
use crate::formats::excel::package::Package;
use crate::formats::excel::serial::Shown;

pub struct Relation {
    pub id: String,
    /// The last word of its type.
    pub role: String,
    pub part: String,
}

/// What the part `owner` refers to. The package itself has the empty name.
pub fn relations(package: &mut Package, owner: &str) -> Result<Vec<Relation>, ReadError> {
    let (folder, name) = owner.split_at(owner.rfind('/').map_or(0, |slash| slash + 1));
    let mut found = Vec::new();
    package.xml(&format!("{folder}_rels/{name}.rels"))?.each_element(|_, _, element| {
        let [id, kind, target] = ["Id", "Type", "Target"].map(|name| attribute(element, name).unwrap_or_default());
        let part = target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), str::to_owned);
        found.push(Relation { id: id.into(), role: kind.rsplit('/').next().unwrap_or_default().into(), part });
    })?;
    Ok(found)
}

/// How each cell style shows numbers.
pub fn styles(xml: Xml) -> Result<Vec<Shown>, ReadError> {
    let (mut codes, mut styles, mut section) = (HashMap::default(), Vec::new(), String::new());
    xml.each_element(|name, depth, element| {
        let id = || attribute(element, "numFmtId").and_then(|id| id.parse().ok()).unwrap_or(0);
        match (section.as_str(), name) {
            _ if depth == 1 => section = name.into(),
            ("numFmts", "numFmt") => {
                codes.insert(id(), Shown::of_code(&attribute(element, "formatCode").unwrap_or_default()));
            }
            ("cellXfs", "xf") => styles.push(codes.get(&id()).copied().unwrap_or_else(|| Shown::of_id(id()))),
            _ => {}
        }
    })?;
    Ok(styles)
}
