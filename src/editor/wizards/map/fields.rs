//! The fields page: which source field each target field takes, and the records that result.

use egui::{Align, Ui};

use super::{Draft, fields_of};
use crate::edit::{Edit, Mapping};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::views::after;
use crate::editor::widgets::{
    Button, Column, Grid, boxed, dropdown, empty_state, hint, paint_text, section, side_by_side, type_badge,
};
use crate::engine::Subject;
use crate::map::{NodePath, Place, Side};

pub fn show(ui: &mut Ui, draft: &mut Draft) -> Result<(), String> {
    draft.deliver(ui.ctx());
    side_by_side(ui, size::NAME_SHARE.max, |ui, column| {
        if column == Align::Min {
            section(ui, "Fields", |ui| hint(ui, "Expressions come next, in the editor."));
            if let Some(edit) = boxed(ui, ui.available_height(), |ui| pairs(ui, draft)) {
                draft.set(ui.ctx(), after(draft.work.map(), edit));
            }
            return;
        }
        section(ui, "Preview", |_| ());
        boxed(ui, ui.available_height(), |ui| match draft.work.checked.obstacle() {
            Some(problem) => _ = empty_state(ui, "No preview yet", &problem.message, None),
            None => _ = draft.table.show(ui, &draft.work, &NodePath::port(Side::Target, 0)),
        });
    });
    Ok(())
}

fn pairs(ui: &mut Ui, draft: &Draft) -> Option<Edit> {
    let checked = &draft.work.checked;
    let [sources, mut targets] = Side::BOTH.map(|side| fields_of(checked.map(), side));
    // A schema has settled these.
    targets.retain(|(path, _)| checked.map().field(path).is_some_and(|field| !field.value.starts_with('"')));
    if targets.is_empty() {
        empty_state(ui, "The target has no fields yet", "Finish, then drag source fields across.", None);
        return None;
    }
    let columns = [
        Column::growing("Target field", size::COLUMN, 1.0),
        Column::growing("Takes the source field", size::COLUMN, 1.0),
        Column::fixed("", size::CONTROL + size::PAD),
    ];
    let mut edit = None;
    Grid::new("pairs", &columns, targets.len()).roomy().show(ui, |row| {
        let (target, name) = &targets[row.index];
        let badge = type_badge(row.ui, row.cell(0).left_center(), checked.type_of(target));
        paint_text(
            row.ui,
            row.cell(0).with_min_x(badge.right() + size::GAP),
            Align::Min,
            name,
            font::body(),
            colors(row.ui).text,
        );
        let place = Place::value_of(target);
        let mut source =
            checked.uses.iter().filter(|found| found.place == place).find_map(|found| match &found.subject {
                Subject::Node(path) => checked.map().field(path).map(|_| path),
                _ => None,
            });
        let choices = std::iter::once((None, "Nothing yet"))
            .chain(sources.iter().map(|(path, name)| (Some(path), name.as_str())));
        if row.controls(1, |ui| dropdown(ui, &format!("Source of {name}"), f32::INFINITY, &mut source, choices)) {
            edit = Some(source.map_or(Edit::ClearFields(vec![target.clone()]), |source| {
                Edit::map_field(source, target, Mapping::Replace)
            }));
        }
        if row.controls(2, |ui| Button::icon_only(icons::ICON_CLOSE, &format!("Leave out {name}")).clicked(ui)) {
            edit = Some(Edit::Delete(vec![target.clone()]));
        }
    });
    edit
}
