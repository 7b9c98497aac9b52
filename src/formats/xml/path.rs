//! The paths of records and fields.

use super::syntax::{XML_NAMESPACE, is_name};
use crate::map::Xml;
use crate::value::quoted;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step<'a> {
    /// With its prefix.
    pub written: &'a str,
    pub local: &'a str,
    /// Empty for none, and `None` for an element of any namespace.
    pub namespace: Option<&'a str>,
}

/// With neither elements nor an attribute, it is the record's own text.
pub struct ItemPath<'a> {
    pub elements: Vec<Step<'a>>,
    pub attribute: Option<Step<'a>>,
}

impl<'a> ItemPath<'a> {
    pub fn of_field(path: &'a str, settings: &'a Xml) -> Result<Self, String> {
        let mut steps: Vec<&str> = path.split('/').filter(|step| *step != ".").collect();
        let attribute = steps.pop_if(|step| step.starts_with('@')).map(|step| &step[1..]);
        let step = |written: &'a str, unprefixed: Option<&'a str>| {
            let (prefix, local) =
                written.split_once(':').map_or((None, written), |(prefix, local)| (Some(prefix), local));
            if !is_name(local) || !prefix.is_none_or(is_name) {
                let (name, hint) = (quoted(written), "give a `path` such as Name, @id, Address/City or .");
                return Err(format!("{name} is not a name that XML allows; {hint}"));
            }
            let namespace = match prefix {
                None => unprefixed,
                Some("xml") => Some(XML_NAMESPACE),
                Some(prefix) => match settings.namespaces.get(prefix) {
                    None => return Err(format!("the prefix {prefix} is not among the port's `namespaces`")),
                    namespace => namespace.map(String::as_str),
                },
            };
            Ok(Step { written, local, namespace })
        };
        if attribute.is_some_and(|name| name.split(':').next() == Some("xmlns")) {
            return Err("a namespace is not a field; list it in the port's `namespaces`".into());
        }
        let default = settings.namespaces.get("").map(String::as_str);
        Ok(Self {
            elements: steps.into_iter().map(|written| step(written, default)).collect::<Result<_, _>>()?,
            attribute: attribute.map(|written| step(written, Some(""))).transpose()?,
        })
    }

    /// The elements around a record, and its own.
    pub fn of_record(path: &'a str, settings: &'a Xml) -> Result<(Vec<Step<'a>>, Step<'a>), String> {
        let Self { mut elements, attribute } = Self::of_field(path, settings)?;
        let own = elements.pop().filter(|_| attribute.is_none());
        Ok((elements, own.ok_or("a record is an element, so its `path` is one such as Item or Items/Item")?))
    }
}
