//! How a field's text is read as its type.

use egui::Ui;

use super::{character, fallback, retype};
use crate::editor::widgets::{TextInput, dropdown, form_row};
use crate::map::{Field, Map, Parser, Side};
use crate::value::Type;

/// Shows nothing while there is no policy to choose.
pub fn policy_choice(ui: &mut Ui, map: &Map, kind: Option<Type>, policy: &mut String) {
    if !map.policies.is_empty() || !policy.is_empty() {
        let default = map.policy_of(&Field { kind, ..Field::default() });
        let none = (String::new(), default.map_or("None".into(), |policy| format!("The default, {}", policy.name)));
        let named = map.policies.iter().map(|policy| (policy.name.clone(), policy.name.clone()));
        let choices = std::iter::once(none).chain(named);
        form_row(ui, "Parser policy", |ui| dropdown(ui, "Parser policy", f32::INFINITY, policy, choices));
    }
}

/// `side` is that of the field whose own settings these are, or `None` for a block's edit.
pub fn parser_settings(ui: &mut Ui, map: &Map, side: Option<Side>, parser: &mut Parser) {
    let (mut kind, kinds) = (parser.kind, Type::ALL.map(|kind| (kind, kind.to_string())));
    if form_row(ui, "Type", |ui| dropdown(ui, "New type", f32::INFINITY, &mut kind, kinds)) {
        let mut field =
            Field { kind: Some(parser.kind), format: parser.format.clone(), scale: parser.scale, ..Field::default() };
        retype(&mut field, Some(kind));
        (parser.kind, parser.format, parser.scale) = (kind, field.format, field.scale);
    }
    if side != Some(Side::Target) {
        policy_choice(ui, map, Some(kind), &mut parser.policy);
    }
    form_row(ui, "Mask", |ui| TextInput::new("Mask").hint("Such as yyyy-mm-dd").show(ui, &mut parser.format));
    let mut places = parser.scale.map(|scale| scale.to_string()).unwrap_or_default();
    if (!kind.is_temporal() || parser.scale.is_some())
        && form_row(ui, "Decimal places", |ui| TextInput::new("Decimal places").show(ui, &mut places)).changed()
    {
        parser.scale = places.trim().parse().ok();
    }
    if side.is_none() && !kind.is_temporal() || parser.decimal.is_some() {
        let marks = [(None, "The usual"), (Some('.'), "Point"), (Some(','), "Comma")];
        character(ui, "Decimal mark", &mut parser.decimal, &marks);
    }
    fallback(ui, "If empty", &mut parser.on_empty);
    fallback(ui, "If it is bad", &mut parser.on_error);
}
