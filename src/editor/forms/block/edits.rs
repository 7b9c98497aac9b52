//! The edits of a MapInPlace or a MapCopy: their list, and the form of the chosen one.

use egui::{Align, Ui};

use super::BlockForm;
use super::controls::{self, pick, tagged, ticks};
use crate::editor::forms::parser_settings;
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{
    Button, Column, Grid, TextInput, boxed, check_box, form_row, hint, list_order_tools, paint_text, section,
};
use crate::editor::wizards::events::choices::{self, kind_menu};
use crate::map::{BlockKey, EditKey, Key, Node, Owner, Part, TreeEdit, TreeEditKind};

/// The list scrolls past this many.
const SHOWN_EDITS: usize = 6;

impl choices::Kind for TreeEditKind {}

/// What an edit does to its node, in a few words.
fn gist(edit: &TreeEdit) -> String {
    let at = edit.text(EditKey::At).map_or("", String::as_str);
    let what = match edit {
        TreeEdit::Type(parser) => parser.kind.to_string(),
        TreeEdit::Mandatory { required: false, .. } => "optional".into(),
        _ => {
            use EditKey::*;
            let texts =
                [Name, Value, To(0), Input, Dictionary, SortKey(0)].into_iter().filter_map(|key| edit.text(key));
            texts.into_iter().find(|text| !text.is_empty()).cloned().unwrap_or_default()
        }
    };
    [at, &what].into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" → ")
}

impl BlockForm<'_> {
    pub(super) fn edits(&self, ui: &mut Ui, edits: &mut Vec<TreeEdit>) {
        let id = ui.make_persistent_id("chosen edit");
        let known = ui.data(|data| data.get_temp::<usize>(id));
        let mut chosen = known.unwrap_or(usize::MAX).min(edits.len().saturating_sub(1));
        section(ui, "", |ui| {
            list_order_tools(ui, "edit", chosen, edits.len())
                .into_iter()
                .for_each(|change| change.apply(edits, &mut chosen));
            let kinds: Vec<_> = TreeEditKind::ALL.iter().map(|kind| (*kind, kind.entry())).collect();
            if let Some(kind) = kind_menu(&Button::new("Add an edit").icon(icons::ICON_ADD).show(ui), None, &kinds) {
                chosen = edits.len();
                edits.push(kind.create());
            }
            if Button::icon_only(icons::ICON_CHEVRON_RIGHT, "Next edit").enabled(chosen + 1 < edits.len()).clicked(ui) {
                chosen += 1;
            }
            if Button::icon_only(icons::ICON_CHEVRON_LEFT, "Previous edit").enabled(chosen > 0).clicked(ui) {
                chosen -= 1;
            }
        });
        if edits.is_empty() {
            hint(ui, "No edits yet. Add one here, or change the output tree itself.");
            return;
        }
        let reveal = (known != Some(chosen)).then_some(chosen);
        let columns = [Column::fixed("", size::COLUMN), Column::growing("", size::COLUMN, 1.0)];
        boxed(ui, edits.len().min(SHOWN_EDITS) as f32 * size::ROW + size::GAP + size::UNDERLINE, |ui| {
            Grid::new("edits", &columns, edits.len()).compact().reveal(reveal).show(ui, |row| {
                let (edit, colors) = (&edits[row.index], colors(row.ui));
                let title = format!("{}. {}", row.index + 1, edit.kind().entry().name);
                if row.interact(&title, row.index == chosen).clicked() {
                    chosen = row.index;
                }
                let is_faulty = self.work.checked.problems.iter().any(|problem| {
                    problem.place.owner == Owner::Block(self.index)
                        && matches!(problem.place.key, Key::Block(BlockKey::Edit(own, _)) if own == row.index)
                });
                row.text(0, &title, font::body(), if is_faulty { colors.red } else { colors.text });
                paint_text(row.ui, row.cell(1), Align::Min, &gist(edit), font::mono(), colors.muted);
            });
        });
        ui.data_mut(|data| data.insert_temp(id, chosen));
        ui.push_id(chosen, |ui| self.edit(ui, chosen, &mut edits[chosen]));
    }

    /// Each path of the tree as the edits before `number` leave it, with whether it is a record's.
    fn paths_before(&self, number: usize) -> Vec<(String, bool)> {
        fn add(above: &str, parts: &[Part], found: &mut Vec<(String, bool)>) {
            for part in parts {
                found.push((format!("{above}{}", part.name()), part.is_record()));
                add(&format!("{above}{}/", part.name()), &part.parts, found);
            }
        }
        let (mut map, mut found) = (self.map().clone(), Vec::new());
        map.blocks[self.index].op.edits_mut().into_iter().for_each(|edits| edits.truncate(number));
        map.derivation(self.index).outputs.iter().for_each(|output| add("", &output.parts, &mut found));
        found
    }

    fn input_addresses(&self, of_records: bool) -> Vec<String> {
        let map = self.map();
        let nodes = map.block_inputs(self.index).into_iter().flat_map(|port| map.descendants(&port)).skip(1);
        nodes
            .filter(|(_, node)| matches!(node, Node::Record(_)) == of_records)
            .map(|(path, _)| map.address(&path))
            .collect()
    }

    fn edit(&self, ui: &mut Ui, number: usize, edit: &mut TreeEdit) {
        use TreeEditKind as Kind;
        let (kind, key) = (edit.kind(), |key| BlockKey::Edit(number, key));
        let paths = |records: Option<bool>| -> Vec<String> {
            let all = self.paths_before(number).into_iter();
            all.filter(|(_, is_record)| records.is_none_or(|wanted| wanted == *is_record))
                .map(|(path, _)| path)
                .collect()
        };
        let place_in = |ui: &mut Ui, record: &str, before: &mut String| {
            let above = if record.is_empty() { String::new() } else { format!("{record}/") };
            let member = |path: String| path.strip_prefix(&above).filter(|rest| !rest.contains('/')).map(String::from);
            let members = || paths(None).into_iter().filter_map(member).collect();
            form_row(ui, "Before", |ui| pick(ui, "Before", Some("The end"), before, members));
        };
        let name_row = |ui: &mut Ui, hint, name: &mut String| {
            form_row(ui, "New name", |ui| controls::name(ui, "New name", hint, name));
        };
        hint(ui, kind.entry().summary);
        let (label, records) = match kind {
            Kind::AddField | Kind::AddRecord => ("In record", Some(true)),
            Kind::Sort => ("Record", Some(true)),
            Kind::Delete | Kind::Rename | Kind::Move | Kind::Mandatory | Kind::Clone => ("Field or record", None),
            Kind::Constant | Kind::Expression | Kind::Copy | Kind::Type | Kind::Dictionary => ("Field", Some(false)),
        };
        if let Some(at) = edit.text_mut(EditKey::At) {
            form_row(ui, label, |ui| {
                pick(ui, label, (kind == Kind::AddRecord).then_some("The top"), at, || paths(records))
            });
        }
        match edit {
            TreeEdit::AddField { at, name, before } => {
                name_row(ui, "", name);
                place_in(ui, at, before);
            }
            TreeEdit::AddRecord { at, name, each, before } => {
                name_row(ui, "", name);
                form_row(ui, "For each", |ui| pick(ui, "For each", Some("Once"), each, || self.input_addresses(true)));
                place_in(ui, at, before);
            }
            TreeEdit::Delete { .. } => {}
            TreeEdit::Rename { name, .. } => name_row(ui, "", name),
            TreeEdit::Move { to, before, .. } => {
                form_row(ui, "To", |ui| pick(ui, "To", Some("The top"), to, || paths(Some(true))));
                place_in(ui, to, before);
            }
            TreeEdit::Mandatory { required, .. } => _ = form_row(ui, "", |ui| check_box(ui, "Mandatory", required)),
            TreeEdit::Constant { value, .. } => {
                _ = form_row(ui, "Text", |ui| TextInput::new("Constant text").mono().show(ui, value))
            }
            TreeEdit::Expression { value, .. } => {
                tagged(ui, "Value", |ui| self.expression(ui, "Value", key(EditKey::Value), "An expression", value))
            }
            TreeEdit::Copy { from, .. } => {
                form_row(ui, "From", |ui| pick(ui, "From", None, from, || self.input_addresses(false)));
            }
            TreeEdit::Type(parser) => parser_settings(ui, self.map(), None, parser),
            TreeEdit::Dictionary { dictionary, .. } => {
                let names = || self.map().dictionaries.iter().map(|own| own.name.clone()).collect();
                form_row(ui, "Dictionary", |ui| pick(ui, "Dictionary", None, dictionary, names));
            }
            TreeEdit::Sort { by, .. } => self.sort_keys(ui, by, |index| key(EditKey::SortKey(index))),
            TreeEdit::Clone { to, name, condition, moves, first, .. } => {
                form_row(ui, "Also into", |ui| {
                    // The top's path is empty, which a list cannot show.
                    const TOP: &str = "The top";
                    let mut shown: Vec<_> =
                        to.iter().map(|path| if path.is_empty() { TOP.into() } else { path.clone() }).collect();
                    ticks(ui, "Also into", &mut shown, || [vec![TOP.into()], paths(Some(true))].concat());
                    *to = shown.into_iter().map(|path| if path == TOP { String::new() } else { path }).collect();
                });
                name_row(ui, "The same", name);
                tagged(ui, "If", |ui| self.expression(ui, "Condition", key(EditKey::If), "Always", condition));
                check_box(ui, "Move the selected records", moves);
                check_box(ui, "Only the first that fits", first);
            }
        }
    }
}
