//! Forms that the Details pane, the trees and the wizards share.

mod block;
mod folder;
mod format;
mod parser;
mod path;
mod schema_file;
mod sort_fix;

pub use block::BlockForm;
pub use folder::FolderList;
pub use format::{character, format_choice, format_settings};
pub use parser::{parser_settings, policy_choice};
pub use path::{Found, PathInput, Purpose, can_write_in};
pub use schema_file::{SchemaInput, root_choice};
pub use sort_fix::sort_fix;

use crate::editor::widgets::{TextInput, dropdown, form_row};
use crate::map::{AggregateKind, Fallback, Field, Side};
use crate::value::Type;

/// A source's field with no type is Text, so it is offered Text once, as whichever of the two it has.
pub fn type_choices(side: Side, current: Option<Type>) -> Vec<(Option<Type>, String)> {
    let mut choices = Type::ALL.map(|kind| (Some(kind), kind.to_string())).to_vec();
    match side {
        Side::Source if current != Some(Type::Text) => choices[0].0 = None,
        Side::Source => {}
        Side::Target => choices.insert(0, (None, "That of its value".into())),
    }
    choices
}

/// A mask or decimal places that belong to another kind of type would only be a problem, so they go.
pub fn retype(field: &mut Field, kind: Option<Type>) {
    let family = |kind: Option<Type>| kind.map(|kind| (kind.is_number(), kind.is_temporal()));
    if field.kind.is_some() && family(field.kind) != family(kind) {
        (field.format, field.scale, field.implied) = (String::new(), None, None);
    }
    field.kind = kind;
}

pub fn fallback(ui: &mut egui::Ui, label: &str, fallback: &mut Fallback) {
    let choices = fallback_choices(fallback);
    form_row(ui, label, |ui| dropdown(ui, label, f32::INFINITY, fallback, choices));
    if let Fallback::Value(text) = fallback {
        form_row(ui, "", |ui| TextInput::new(&format!("{label}: the value")).mono().show(ui, text));
    }
}

pub fn aggregate_choices() -> impl Iterator<Item = (Option<AggregateKind>, String)> {
    std::iter::once((None, "No aggregate".into())).chain(AggregateKind::ALL.map(|kind| (Some(kind), kind.to_string())))
}

/// The choice of a value keeps the one that `current` has.
pub fn fallback_choices(current: &Fallback) -> [(Fallback, &'static str); 4] {
    let value = if let Fallback::Value(_) = current { current.clone() } else { Fallback::Value(String::new()) };
    [(Fallback::Error, "An error"), (Fallback::Null, "Null"), (Fallback::Keep, "Keep the text"), (value, "A value")]
}
