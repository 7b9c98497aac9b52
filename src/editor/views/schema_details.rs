//! The parts of the Details pane that concern a port's schema: an item that it offers, and an item to repair.

use egui::Ui;

use crate::edit::End;
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Pane, Selection, Workspace};
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{Button, form_row, hint, notice};
use crate::map::{Node, NodePath};

fn buttons(ui: &mut Ui, out: &mut Outbox, commands: &[(&str, Command)]) {
    ui.horizontal_wrapped(|ui| {
        for (text, command) in commands {
            if Button::new(text).clicked(ui) {
                out.focus(Pane::Trees);
                out.command(*command);
            }
        }
    });
    ui.add_space(size::GAP_SMALL);
}

/// Of a selection that is a part of a record's paths.
pub fn part(ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
    let Selection::Part(record, steps) = &work.selection else { return };
    form_row(ui, "Path", |ui| ui.horizontal_centered(|ui| ui.label(steps.join("/"))));
    let (Some(End::Offer(_, route)), Some(outline)) = (work.end(&work.selection), work.outlines.get(record)) else {
        hint(ui, "The items beneath it share this part of their paths.");
        return;
    };
    let Some(member) = outline.member(&route) else { return };
    if let Some(leaf) = outline.member(&outline.value_route(route.clone())).and_then(|own| own.leaf()) {
        let width = leaf.width.map(|width| format!(", up to {width} characters")).unwrap_or_default();
        let kind = leaf.kind.map_or("Any".into(), |kind| kind.to_string());
        form_row(ui, "Type", |ui| ui.horizontal_centered(|ui| ui.label(format!("{kind}{width}"))));
    }
    ui.label(member.description());
    if outline.is_alternative(&route) {
        hint(ui, "It is one branch of a choice. A record can have only one of them.");
    }
    if work.selected_offer().is_some() {
        hint(ui, "The schema offers it, and the map does not use it yet.");
        buttons(ui, out, &[("Add to the map", Command::Add)]);
    }
}

/// What comes before the settings of the node at `path`.
pub fn opening(ui: &mut Ui, path: &NodePath, work: &Workspace, out: &mut Outbox) {
    let repair = work.map().node(path).map_or("", Node::repair);
    if !repair.is_empty() {
        notice(ui, &format!("It needs repair: {repair}."), colors(ui).red);
        let ways =
            [("Point at another item…", Command::Repair), ("Keep it", Command::Keep), ("Delete it", Command::Delete)];
        buttons(ui, out, &ways);
    }
    if let Some(error) = work.schema_errors.get(path) {
        notice(ui, &format!("{error} The map runs without it."), colors(ui).amber);
    }
}

pub fn reload_button(ui: &mut Ui, out: &mut Outbox) {
    form_row(ui, "", |ui| buttons(ui, out, &[("Reload…", Command::Reload)]));
}
