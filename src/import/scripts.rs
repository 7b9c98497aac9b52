//! Makes EZscript mean here what it meant there, and notes where it cannot.

use foldhash::HashSet;
use indexmap::IndexSet;

use super::ports::Converted;
use super::secrets;
use crate::edit::unique_name;
use crate::map::{Action, Branch, Fallback, Field, FindingKind, Key, Map, Node, NodePath, Owner, Place, Side};
use crate::script::ezscript::{self, Operand};
use crate::value::Type;

const ACTION_KEYS: [Key; 5] = [Key::Expression, Key::Count, Key::Max, Key::Code, Key::Parameter];

fn nodes(map: &Map, side: Side) -> impl Iterator<Item = (NodePath, Node<'_>)> {
    map.all_ports().filter(move |(path, _)| path.side == side).flat_map(|(path, _)| map.descendants(&path))
}

fn places(map: &Map) -> Vec<Place> {
    let mut places = Vec::new();
    for (event, rule) in map.events.iter().enumerate() {
        places.extend([Key::If, Key::Expression].map(|key| Owner::Event(event).at(key)));
        for branch in Branch::BOTH {
            let actions = (0..rule.actions(branch).len()).map(|index| Owner::Action { event, branch, index });
            places.extend(actions.flat_map(|action| ACTION_KEYS.map(|key| action.at(key))));
        }
    }
    places.extend(nodes(map, Side::Target).map(|(path, _)| Place::value_of(&path)));
    places.retain(|place| map.text(place).is_some_and(|text| !text.is_empty()));
    places
}

pub fn may_be_null(field: &Field) -> bool {
    field.on_empty != Fallback::Keep
}

/// `name`, which reads `field`, without the blanks that its source stripped.
pub fn trimmed(map: &Map, ports: &[Converted<'_>], field: &NodePath, name: String) -> String {
    let is_text = field.side == Side::Source && map.field(field).is_some_and(|field| field.kind == Some(Type::Text));
    let port = ports.iter().find(|port| is_text && port.path.contains(field));
    port.and_then(|port| port.trimming.function()).map_or(name.clone(), |function| format!("{function}({name})"))
}

pub fn adapt(map: &mut Map, ports: &[Converted<'_>]) {
    let places = places(map);
    let renames = clashing_variables(map, &places);
    let mut library = ezscript::Library::default();
    for place in &places {
        let original = map.text(place).unwrap_or_default().replace("\r\n", "\n");
        let mut findings = Vec::new();
        let mut text = secrets::script_without_passwords(&original);
        if text != original {
            findings.push((FindingKind::ToDo, "a password was taken out; read it with MacroValue".to_owned()));
        }
        for (old, new) in &renames {
            let renamed = ezscript::rename(&text, old, new);
            if std::mem::replace(&mut text, renamed) != text {
                findings.push((
                    FindingKind::Differs,
                    format!("the variable `{old}` is now `{new}`, since a source field has its name"),
                ));
            }
        }
        let operand = |address: &str| {
            let path = map.find(address)?;
            let field = map.field(&path)?;
            let reading = trimmed(map, ports, &path, "{}".into());
            Some(Operand { is_text: field.kind == Some(Type::Text), may_be_null: may_be_null(field), reading })
        };
        let (text, differences) = ezscript::adapt(&text, &operand);
        findings
            .extend(differences.into_iter().map(|difference| (FindingKind::Differs, difference.explanation().into())));
        let text = library.take_declarations(&text);
        map.text_mut(place).into_iter().for_each(|script| script.clone_from(&text));
        if let Some(note) = map.note_mut(&place.owner) {
            findings.iter().for_each(|(kind, text)| kind.add_to(note, text));
        }
    }
    map.script = library.text;
    for event in &mut map.events {
        for branch in Branch::BOTH {
            let is_emptied =
                |action: &Action| matches!(action, Action::ExecuteExpression { expression } if expression.is_empty());
            event.actions_mut(branch).retain(|action| !is_emptied(action));
        }
    }
}

/// In EZscript a bare word is never a field. Here `city = x` would compare, where a source has a field `city`.
fn clashing_variables(map: &Map, places: &[Place]) -> Vec<(String, String)> {
    let fields = nodes(map, Side::Source).filter(|(_, node)| matches!(node, Node::Field(_)));
    let fields: HashSet<String> = fields.map(|(_, field)| field.name().to_lowercase()).collect();
    let scripts = places.iter().filter(|place| place.key != Key::If).filter_map(|place| map.text(place));
    let variables: IndexSet<String> = scripts.flat_map(ezscript::variables).map(|name| name.to_lowercase()).collect();
    let is_taken = |name: &str| fields.contains(name) || variables.contains(name);
    let clashing = variables.iter().filter(|name| fields.contains(*name));
    clashing.map(|name| (name.clone(), unique_name(&format!("my_{name}"), is_taken))).collect()
}
