//! Moves the question through the output and the source records by keyboard.

use egui::{EventFilter, Id, Key, Modifiers, Rect, Role, Sense, Ui, WidgetInfo};

use super::{Inquiry, Question};
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::engine::{Cell, TargetRow};
use crate::map::{NodePath, Side};

/// Selects a cell's field, and shows the live values of the record that it was written for.
pub(super) fn follow(cell: Cell, work: &Workspace, out: &mut Outbox) {
    let Some(sample) = work.output().and_then(|output| output.targets.get(cell.target)) else { return };
    let Some(row) = sample.rows.get(cell.row) else { return };
    let record = &sample.layout.records[row.record];
    let path = NodePath { items: record.items.clone(), ..NodePath::port(Side::Target, cell.target) };
    record.fields.get(cell.field).into_iter().for_each(|field| out.select(Selection::Node(path.child(field.item))));
    row.origin.row.into_iter().for_each(|(source, row)| out.show_row(source as usize, row as usize));
}

/// With a node of a source selected, the current record. Else the selected field, as that record has written it.
pub(super) fn question_for_selection(work: &Workspace) -> Option<Question> {
    let (selected, (source, row)) = (work.selection.node(), work.current_row);
    if selected.is_some_and(|path| path.side == Side::Source) {
        return work.stepped_row(0).map(|_| Question::Record { source, row });
    }
    let target = selected.map_or(0, |path| path.port);
    let sample = work.output()?.targets.get(target)?;
    let (record, field) = selected.and_then(|path| sample.layout.locate(&path.items)).unzip();
    let fits = |own: &TargetRow| record.is_none_or(|record| record == own.record) && !own.values.is_empty();
    let written_at =
        |own: &TargetRow| own.origin.row.filter(|(port, _)| *port as usize == source).map(|(_, at)| at as usize);
    // A heading was written before the record, and a total after it.
    let is_heading = record.is_some_and(|record| !sample.layout.records[record].children.is_empty());
    let before = || sample.rows.iter().rposition(|own| fits(own) && written_at(own) <= Some(row));
    let after = || sample.rows.iter().position(|own| fits(own) && written_at(own) >= Some(row));
    let row = if is_heading { before().or_else(after) } else { after().or_else(before) }?;
    Some(Question::Cell(Cell { target, row, field: field.flatten().unwrap_or(0) }))
}

/// Makes a pane one stop of the keyboard focus, and takes the keys that it has.
pub(super) fn keys(ui: &Ui, name: &str, room: Rect, wants_focus: bool, keys: &[Key]) -> Option<Key> {
    let id = Id::unique("results keys");
    let response = ui.interact(room, id, Sense::FOCUSABLE);
    response.widget_info(|| WidgetInfo::labeled(Role::Table, true, name));
    let is_clicked = ui.input(|input| input.pointer.primary_clicked()) && ui.rect_contains_pointer(room);
    if wants_focus || is_clicked {
        response.request_focus();
    }
    if !response.has_focus() {
        return None;
    }
    let filter = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(id, filter));
    keys.iter().copied().find(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, *key)))
}

fn neighbour(rows: &[TargetRow], cell: Cell, key: Key) -> Option<Cell> {
    let own = rows.get(cell.row)?;
    let (mut before, mut after) = (rows[..cell.row].iter().enumerate(), rows.iter().enumerate().skip(cell.row + 1));
    let (row, field) = match key {
        Key::ArrowUp => (before.rfind(|(_, other)| other.record == own.record)?.0, cell.field),
        Key::ArrowDown => (after.find(|(_, other)| other.record == own.record)?.0, cell.field),
        Key::ArrowLeft if cell.field > 0 => (cell.row, cell.field - 1),
        Key::ArrowLeft => before.rev().find_map(|(row, other)| Some((row, other.values.len().checked_sub(1)?)))?,
        _ if cell.field + 1 < own.values.len() => (cell.row, cell.field + 1),
        _ => (after.find(|(_, other)| !other.values.is_empty())?.0, 0),
    };
    Some(Cell { row, field, ..cell })
}

impl Inquiry {
    /// For the records or the text of a port, which fill `room`.
    pub fn take_keys(&mut self, ui: &Ui, room: Rect, port: &NodePath, work: &Workspace, out: &mut Outbox) {
        let name = if port.side == Side::Source { "Source records" } else { "Output cells" };
        let arrows = [Key::ArrowUp, Key::ArrowDown, Key::ArrowLeft, Key::ArrowRight];
        let Some(key) = keys(ui, name, room, std::mem::take(&mut self.list.wants_focus), &arrows) else { return };
        if port.side == Side::Source {
            let by = isize::from(key == Key::ArrowDown) - isize::from(key == Key::ArrowUp);
            let row = if work.current_row.0 == port.port { work.stepped_row(by).map(|(_, row)| row) } else { Some(0) };
            if let Some(row) = row {
                out.show_row(port.port, row);
                self.ask(Question::Record { source: port.port, row });
            }
        } else if let Some(sample) = work.output().and_then(|output| output.targets.get(port.port)) {
            let first = || {
                Some(Cell {
                    target: port.port,
                    row: sample.rows.iter().position(|row| !row.values.is_empty())?,
                    field: 0,
                })
            };
            let next = self
                .cell()
                .filter(|cell| cell.target == port.port)
                .map_or_else(first, |cell| neighbour(&sample.rows, cell, key));
            next.into_iter().for_each(|cell| self.ask_why(cell, work, out));
        }
    }
}
