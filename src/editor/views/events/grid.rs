//! The grids All Events, Events, Source Events, Target Events and Map Events.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use egui::{Align, CursorIcon, Popup, Response, Ui, vec2};

use super::cells::{actions_job, event_job, problem_mark};
use super::commands::ADD_COMMANDS;
use super::rows::Rows;
use super::scope::Scope;
use super::tools::command_buttons;
use crate::edit::drag_events;
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{self, colors, font, icons, size};
use crate::editor::widgets::{
    Button, Column, Grid, GridOutput, GridRow, count, empty_state, menu_item, paint_icon, paint_job, paint_text,
    pane_header, script_line, severity_color, split_button, styled,
};
use crate::editor::wizards::events::choices::address_label;
use crate::engine::Problem;
use crate::map::{Event, Key, Level, Map, Owner};

/// How many rows decide the width of the columns of records.
const MEASURED_ROWS: usize = 50;
const CREEP_PAUSE: Duration = Duration::from_millis(120);

const ROW_COMMANDS: [(Command, &str); 6] = [
    (Command::Change, "Edit Event…"),
    (Command::Duplicate, "Copy in place"),
    (Command::DuplicateEvent, "Duplicate to other targets…"),
    (Command::MoveUp, "Move up"),
    (Command::MoveDown, "Move down"),
    (Command::Delete, "Delete…"),
];

#[derive(Default)]
pub struct EventGrid {
    pub rows: Rows,
    /// The events that a dialog has just added or changed.
    pub finished: Rc<Cell<Option<Vec<usize>>>>,
    is_dragging: bool,
    /// The row to scroll to while rows are dragged past the grid's edge.
    creep: Option<usize>,
}

impl EventGrid {
    pub fn show(&mut self, ui: &mut Ui, scope: &Scope, work: &Workspace, out: &mut Outbox) {
        let (map, shown) = (work.map(), scope.events(work));
        if let Some(events) = self.finished.take() {
            if let Some(first) = events.first().filter(|_| events.iter().all(|event| !shown.contains(event))) {
                out.go_to(Owner::Event(*first).at(Key::Whole));
            }
            self.rows.select(events);
        }
        self.rows.take_keys(ui, work, &shown);
        let note = format!("{} · events of the same moment fire from top to bottom", scope.owner(map));
        let mut asked = pane_header(ui, scope.title(), &note, |ui| self.tools(ui, scope, work));
        if shown.is_empty() {
            let advice = match scope.usual_level(map) {
                Level::Record => "An event says when a target record is written, totalled or closed.",
                Level::Source => "These fire at the source's start and end, or for records of every type.",
                Level::Target => "These fire just before and just after each write.",
                Level::Map => "These fire when a run starts, ends or meets an error.",
            };
            empty_state(ui, "No events here yet: choose Add event", advice, None);
        } else {
            let columns = columns(map, &shown);
            let output = Grid::new(scope.title(), &columns, shown.len())
                .reveal(self.rows.take_reveal(&shown).or(self.creep.take()))
                .show(ui, |row| {
                    asked = self.row(row, &shown, scope, work).or(asked);
                });
            self.drop_dragged(ui, &output, &shown, map, out);
        }
        if let Some(command) = asked.filter(|command| self.can(*command, scope, work)) {
            self.perform(command, scope, work, out);
        }
    }

    fn tools(&self, ui: &mut Ui, scope: &Scope, work: &Workspace) -> Option<Command> {
        let commands = [Command::Change, Command::DuplicateEvent, Command::MoveUp, Command::MoveDown, Command::Delete];
        let clicked = command_buttons(ui, "event", &commands, |command| self.can(command, scope, work));
        let add = Button::new("Add event").icon(icons::ICON_ADD).enabled(self.can(Command::Add, scope, work));
        let (add, arrow) = split_button(ui, add, "Kinds of event");
        let chosen = self.menu(Popup::menu(&arrow), ADD_COMMANDS.map(|command| (command, command.text())), scope, work);
        clicked.or(chosen).or(add.clicked().then_some(Command::Add))
    }

    fn menu<const N: usize>(
        &self,
        popup: Popup<'_>,
        entries: [(Command, &str); N],
        scope: &Scope,
        work: &Workspace,
    ) -> Option<Command> {
        let mut chosen = None;
        popup.show(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (command, text) in entries {
                let entry = |ui: &mut Ui| menu_item(ui, text, &command.shortcut_text(ui.ctx()), false);
                if ui.add_enabled_ui(self.can(command, scope, work), entry).inner.clicked() {
                    chosen = Some(command);
                }
            }
        });
        chosen
    }

    fn row(&mut self, row: &mut GridRow<'_>, shown: &[usize], scope: &Scope, work: &Workspace) -> Option<Command> {
        let (map, index) = (work.map(), shown[row.index]);
        let name = format!("Event {}: {}", index + 1, map.events[index].on.kind().entry().name);
        let response = row.interact(&name, self.rows.contains(index));
        let was_selected = self.rows.contains(index);
        self.rows.point(&response, shown, index);
        self.is_dragging |= response.drag_started_by(egui::PointerButton::Primary);
        let problems: Vec<_> =
            work.checked.problems.iter().filter(|problem| problem.place.owner.event() == Some(index)).collect();
        paint_row(row, work, index, &problems);
        explain(&response, &map.events[index].note, &problems);
        let chosen = self.menu(Popup::context_menu(&response), ROW_COMMANDS, scope, work);
        chosen.or((response.double_clicked() && was_selected).then_some(Command::Change))
    }

    /// Shows where dragged rows would go, and moves them there when they are let go.
    fn drop_dragged(&mut self, ui: &Ui, grid: &GridOutput, shown: &[usize], map: &Map, out: &mut Outbox) {
        let (pointer, is_down, is_released) = ui.input(|input| {
            self.is_dragging &= !input.key_pressed(egui::Key::Escape);
            (input.pointer.interact_pos(), input.pointer.primary_down(), input.pointer.primary_released())
        });
        let near = grid.viewport.expand2(vec2(0.0, size::PANE_HEADER));
        let pointer = pointer.filter(|pointer| self.is_dragging && near.contains(*pointer));
        self.is_dragging &= is_down;
        let Some(pointer) = pointer else { return };
        let y = grid.viewport.y_range().clamp(pointer.y);
        let gap = (((y - grid.top) / size::GRID_ROW).round() as usize).min(shown.len());
        let index = shown.get(gap).copied().or(shown.last().map(|last| last + 1)).unwrap_or_default();
        let selected = self.rows.among(shown);
        // A drop beside itself must not carry a row past events that this grid hides.
        let stays = shown
            .iter()
            .enumerate()
            .is_sorted_by_key(|(row, event)| if selected.contains(event) { 1 } else { 2 * u8::from(row >= gap) });
        if is_released {
            return self.reorder(drag_events(map, &selected, index).filter(|_| !stays), &selected, out);
        }
        ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        let line = grid.viewport.y_range().clamp(grid.top + gap as f32 * size::GRID_ROW);
        ui.painter().hline(grid.viewport.x_range().shrink(size::ROW_INSET), line, (size::UNDERLINE, colors(ui).accent));
        if y != pointer.y {
            self.creep = Some(if pointer.y < y { gap.saturating_sub(1) } else { gap.min(shown.len() - 1) });
            ui.request_repaint_after(CREEP_PAUSE);
        }
    }
}

fn record_name<'a>(map: &'a Map, address: &'a str) -> &'a str {
    map.find(address).and_then(|path| map.node(&path)).map_or(address, |node| node.name())
}

/// `… / Order / Item`: the end of a long label tells records apart, so its start gives way.
fn ending(label: &str, letters: usize) -> String {
    let mut endings = label.match_indices(" / ").map(|(at, _)| format!("…{}", &label[at..]));
    let fits = |text: &String| text.chars().count() <= letters;
    let whole = Some(label.to_owned()).filter(fits);
    whole.or_else(|| endings.clone().find(fits)).or_else(|| endings.by_ref().last()).unwrap_or(label.into())
}

fn columns(map: &Map, shown: &[usize]) -> [Column; 8] {
    let fitting = |length: &dyn Fn(&Event) -> usize| {
        let letters = shown.iter().take(MEASURED_ROWS).map(|index| length(&map.events[*index])).max().unwrap_or(0);
        (letters as f32 * size::CHARACTER + size::PAD).clamp(size::COLUMN_NARROW, size::COLUMN_WIDE)
    };
    let record = fitting(&|event| record_name(map, &event.at).chars().count());
    let target = fitting(&|event| event.to.chars().count()).max(size::COLUMN_NARROW + size::COLUMN_TINY);
    [
        Column::fixed("", size::ICON + size::GAP_SMALL),
        Column::growing("Record", record, 0.3),
        Column::growing("Event", size::COLUMN, 2.0),
        Column::growing("Target record", target, 1.0),
        Column::growing("Condition", size::COLUMN_NARROW + size::PAD, 2.0),
        Column::growing("True actions", size::COLUMN_NARROW + size::COLUMN_TINY, 2.4),
        Column::growing("False actions", size::COLUMN_NARROW + size::COLUMN_TINY, 1.6),
        Column::fixed("Fired", size::COLUMN_NARROW).right(),
    ]
}

fn paint_row(row: &GridRow<'_>, work: &Workspace, index: usize, problems: &[&Problem]) {
    let (ui, map, colors) = (&*row.ui, work.map(), colors(row.ui));
    let event = &map.events[index];
    paint_icon(ui, row.cell(0).center(), icons::ICON_DRAG_INDICATOR, colors.faint);
    let is_faulty = |key| problems.iter().any(|problem| problem.place == Owner::Event(index).at(key));
    let at = record_name(map, &event.at);
    row.text(
        1,
        if at.is_empty() { "Map" } else { at },
        font::body(),
        if is_faulty(Key::At) { colors.red } else { colors.muted },
    );

    let cell = problem_mark(ui, row.cell(2), problems.iter().copied());
    let name = paint_job(ui, cell, Align::Min, event_job(ui, map, &event.on));
    let rest = cell.with_min_x(name.right() + size::GAP);
    if rest.width() > size::COLUMN_TINY {
        paint_text(ui, rest, Align::Min, &event.note, font::small(), colors.faint);
    }
    row.text(
        3,
        &ending(&address_label(map, &event.to), (row.cell(3).width() / size::LETTER) as usize),
        font::body(),
        if is_faulty(Key::To) { colors.red } else { colors.text },
    );
    row.job(4, script_line(ui, &event.condition));
    row.job(5, actions_job(ui, map, &event.then));
    if event.otherwise.is_empty() && !event.condition.trim().is_empty() {
        row.text(6, "Do nothing", font::body(), colors.faint);
    }
    row.job(6, actions_job(ui, map, &event.otherwise));

    // A stale preview's counts may be those of other events.
    let output = work.output().filter(|output| output.fired.len() == map.events.len());
    if let Some(fired) = output.and_then(|output| output.fired.get(index)) {
        row.text(
            7,
            &count(*fired),
            font::body(),
            if work.is_outdated() { theme::faded(colors.muted) } else { colors.muted },
        );
    }
}

fn explain(response: &Response, note: &str, problems: &[&Problem]) {
    if note.is_empty() && problems.is_empty() {
        return;
    }
    response.clone().on_hover_ui_at_pointer(|ui| {
        ui.set_max_width(ui.spacing().tooltip_width);
        if !note.is_empty() {
            ui.label(note);
        }
        for problem in problems {
            ui.label(styled(&problem.message, font::small(), severity_color(ui, problem.severity)));
        }
    });
}
