//! What the pane's grids share: their buttons, and the commands of a plain list.

use egui::Ui;

use crate::editor::commands::Command;
use crate::editor::state::Workspace;
use crate::editor::theme::{icons, size};
use crate::editor::widgets::Button;
use crate::engine::Subject;

/// Buttons for `commands`, in a row that is laid out from the right. Returns the one that was clicked.
pub fn command_buttons(
    ui: &mut Ui,
    noun: &str,
    commands: &[Command],
    can: impl Fn(Command) -> bool,
) -> Option<Command> {
    let (is_narrow, mut clicked) = (ui.max_rect().width() < size::WINDOW_MIN.x - size::COLUMN, None);
    if is_narrow {
        ui.spacing_mut().item_spacing.x = size::GAP_SMALL;
    }
    for command in commands.iter().rev().copied() {
        let (text, icon, name) = match command {
            Command::Change => ("Edit", icons::ICON_EDIT, format!("Edit {noun}")),
            Command::MoveUp => ("Up", icons::ICON_ARROW_UPWARD, format!("Move {noun} up")),
            Command::MoveDown => ("Down", icons::ICON_ARROW_DOWNWARD, format!("Move {noun} down")),
            Command::Delete => ("Delete", icons::ICON_DELETE, format!("Delete {noun}")),
            _ => ("Duplicate", icons::ICON_CONTENT_COPY, format!("Duplicate {noun}")),
        };
        let button = if is_narrow { Button::new("").icon(icon) } else { Button::new(text) };
        let mut response = button.name(&name).enabled(can(command)).show(ui);
        if !is_narrow {
            response = response.on_hover_text(format!("{name}   {}", command.shortcut_text(ui.ctx())).trim_end());
        }
        clicked = clicked.or(response.clicked().then_some(command));
    }
    clicked
}

/// For Move up or Move down of `row` in a list of `len`: the row, the edit's `index`, and where the row ends up.
pub fn moved_entry(command: Command, row: Option<usize>, len: usize) -> Option<(usize, usize, usize)> {
    let row = row?;
    match command {
        Command::MoveUp => row.checked_sub(1).map(|above| (row, above, above)),
        _ => (row + 1 < len).then_some((row, row + 2, row + 1)),
    }
}

/// `3 times`, or `nowhere`.
pub fn uses_text(work: &Workspace, subject: &Subject) -> String {
    match work.checked.uses.iter().filter(|used| used.subject == *subject).count() {
        0 => "nowhere".into(),
        1 => "once".into(),
        times => format!("{times} times"),
    }
}

/// Whether a command can run in a list of `len` whose selected row is `row`.
pub fn fits_list(command: Command, row: Option<usize>, len: usize) -> bool {
    match command {
        Command::Add => true,
        Command::MoveUp | Command::MoveDown => moved_entry(command, row, len).is_some(),
        _ => row.is_some(),
    }
}
