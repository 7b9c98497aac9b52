//! A tree's header: what it holds, its filter, and the button that adds to it.

use egui::{Popup, Ui};

use super::Tree;
use super::outline::Showing;
use super::shelf::Shelf;
use crate::editor::commands::Command;
use crate::editor::files::paths;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{Button, TextInput, menu_item, pane_header};
use crate::map::Side;

/// The file of the selected port, or of the first.
fn note(side: Side, work: &Workspace) -> String {
    let index = work.selection.path().filter(|path| path.side == side).map_or(0, |path| path.port);
    let Some(port) = work.map().ports(side).get(index) else { return String::new() };
    match work.setup().database(work.map(), port) {
        Some(address) => address.map(|address| paths::file_name(address.to_string().as_ref())).unwrap_or_default(),
        None => paths::file_name(port.file.as_ref()),
    }
}

/// Returns whether to fold all records, or to unfold them, if either was asked for.
pub fn show(
    ui: &mut Ui,
    side: Side,
    tree: &mut Tree,
    shelf: &mut Shelf,
    work: &Workspace,
    out: &mut Outbox,
) -> Option<bool> {
    let (title, add) =
        if side == Side::Source { ("Sources", Command::AddSource) } else { ("Targets", Command::AddTarget) };
    let is_alone = tree.filter.port.is_some();
    let title = if is_alone { "Tree" } else { title };
    let beside_buttons = ui.available_width() - size::SIDE_LIST - size::GAP;
    let width = size::INPUT_SMALL
        .min(ui.available_width() * size::VALUE_SHARE)
        .min(beside_buttons.max(size::GUTTER + size::GAP))
        .round();
    pane_header(ui, title, &note(side, work), |ui| {
        ui.spacing_mut().item_spacing.x = size::UNDERLINE;
        if !is_alone && Button::icon_only(icons::ICON_ADD, &format!("Add a {}", side.noun())).clicked(ui) {
            out.command(add);
        }
        if side == Side::Source {
            shelf.button(ui);
        }
        tree.columns.menu(ui, side);
        let folds = !tree.outline.has_folded_record;
        let (icon, verb) = if folds { (icons::ICON_UNFOLD_LESS, "Fold") } else { (icons::ICON_UNFOLD_MORE, "Unfold") };
        let is_asked = Button::icon_only(icon, &format!("{verb} all {} records", side.noun())).clicked(ui);
        let name = format!("Which {} fields to show", side.noun());
        let button = Button::icon_only(icons::ICON_FILTER_LIST, &name).lit(tree.filter.showing != Showing::All);
        Popup::menu(&button.show(ui)).show(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (showing, text) in Showing::ALL {
                if menu_item(ui, text, "", showing == tree.filter.showing).clicked() {
                    tree.filter.showing = showing;
                }
            }
        });
        ui.add_space(size::GAP_SMALL);
        let name = format!("Filter {}s", side.noun());
        let input = TextInput::new(&name).hint("Filter").width(width).show(ui, &mut tree.filter.text);
        if std::mem::take(&mut tree.wants_filter_focus) {
            input.request_focus();
        }
        ui.add_space(size::GAP);
        is_asked.then_some(folds)
    })
}
