//! The quick fix for input that is out of order.

use egui::Ui;

use crate::edit::sort_for;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::icons;
use crate::editor::widgets::Button;
use crate::engine::Failure;

/// Shows nothing for another failure. Returns whether it was clicked.
pub fn sort_fix(ui: &mut Ui, failure: &Failure, work: &Workspace, out: &mut Outbox) -> bool {
    let is_clicked = failure.is_out_of_order() && Button::new("Insert a Sort block").icon(icons::ICON_SORT).clicked(ui);
    if is_clicked {
        match sort_for(work.map(), failure) {
            Some(edit) => out.edit(edit),
            None => out.tell(
                "The input is already sorted by these keys. An inner group's key must include the outer group's.",
            ),
        }
    }
    is_clicked
}
