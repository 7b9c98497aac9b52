//! The Help menu's dialogs.

use egui::Context;

use crate::editor::COMMAND_KEY;
use crate::editor::commands::Command;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{Button, Column, DialogFrame, Grid};

const IN_TREES: [(&str, &str); 4] = [
    ("Select the row above or below", "Up, Down"),
    ("Fold or unfold", "Left, Right"),
    ("Go to the other tree, along a link", "Alt+Left, Alt+Right"),
    ("Select several fields", "Ctrl+click, Shift+click"),
];

pub fn shortcuts(ctx: &Context, _: &Workspace, _: &mut Outbox) -> bool {
    let bound = Command::all().filter(|(_, command)| command.shortcut().is_some());
    let mut rows: Vec<_> =
        bound.map(|(menu, command)| (menu.title(), command.text(), command.shortcut_text(ctx))).collect();
    rows.extend(IN_TREES.map(|(text, keys)| ("Trees".into(), text, keys.replace("Ctrl", COMMAND_KEY))));
    let columns = [
        Column::fixed("Where", size::COLUMN),
        Column::growing("Command", size::COLUMN_WIDE, 1.0),
        Column::fixed("Keys", size::COLUMN_WIDE),
    ];
    let mut closed = false;
    let escaped = DialogFrame::new("Keyboard shortcuts", size::DIALOG).show(
        ctx,
        &mut closed,
        |ui, _| {
            Grid::new("shortcuts", &columns, rows.len()).compact().show(ui, |row| {
                let ((menu, text, keys), colors) = (&rows[row.index], colors(row.ui));
                row.interact(&format!("{text}: {keys}"), false);
                row.text(0, menu, font::body(), colors.muted);
                row.text(1, text.trim_end_matches('…'), font::body(), colors.text);
                row.text(2, keys, font::mono(), colors.muted);
            });
        },
        |ui, closed| *closed = Button::new("Close").primary().clicked(ui),
    );
    !closed && !escaped
}

pub fn about() -> impl Dialog {
    let text = format!(
        "Version {}. {}.\n\nLicensed under {}. Inter and JetBrains Mono are under the SIL Open Font License 1.1, and \
         Material Symbols under Apache-2.0.",
        env!("CARGO_PKG_VERSION"),
        env!("CARGO_PKG_DESCRIPTION"),
        env!("CARGO_PKG_LICENSE"),
    );
    super::message("Fieldloom", text)
}
