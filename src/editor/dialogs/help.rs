//! The Help menu's dialogs.

use egui::Context;

use crate::editor::COMMAND_KEY;
use crate::editor::commands::Command;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{Button, Column, DialogFrame, Grid};

/// The keys that are no command's.
const OTHER_KEYS: [(&str, &str, &str); 9] = [
    ("Trees", "Select the row above or below", "Up, Down"),
    ("Trees", "Fold or unfold", "Left, Right"),
    ("Trees", "Go to the other tree, along a link", "Alt+Left, Alt+Right"),
    ("Trees", "Select several fields", "Shift+Up, Shift+Down"),
    ("Trees", "Open the context menu", "Shift+F10"),
    ("Dialogs", "Next, Finish or OK", "Ctrl+Enter"),
    ("Anywhere", "Go to the next or previous control", "Tab, Shift+Tab"),
    ("Anywhere", "Leave a control, a menu or a dialog", "Escape"),
    ("Anywhere", "Zoom in, out and back", "Ctrl++, Ctrl+-, Ctrl+0"),
];

pub fn shortcuts(ctx: &Context, _: &Workspace, _: &mut Outbox) -> bool {
    let bound = Command::all().filter(|(_, command)| command.shortcut().is_some());
    let mut rows: Vec<_> =
        bound.map(|(menu, command)| (menu.title(), command.text(), command.shortcut_text(ctx))).collect();
    rows.extend(OTHER_KEYS.map(|(place, text, keys)| (place.into(), text, keys.replace("Ctrl", COMMAND_KEY))));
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
