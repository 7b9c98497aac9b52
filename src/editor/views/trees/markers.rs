//! The end markers of records, and the triggers that are made from them.

use egui::{Align, Rect, Ui};

use super::drop::Landing;
use super::facts::Facts;
use super::outline::{Outline, Row};
use crate::edit::{Edit, Marker, Trigger, TriggerKind, triggers_at};
use crate::editor::commands::Command;
use crate::editor::dialogs::pick_trigger;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::paint_text;
use crate::map::{Format, Map, NodePath, Side};

/// A record whose rows are being passed, with the markers that are still to come.
struct Open {
    path: NodePath,
    depth: usize,
    due: &'static [Marker],
}

impl Open {
    fn emit(&mut self, count: usize, rows: &mut Vec<Row>) {
        let (now, later) = self.due.split_at(count);
        let row = |marker: &Marker| Row::leaf(Selection::Marker(self.path.clone(), *marker), self.depth + 1);
        rows.extend(now.iter().map(row));
        self.due = later;
    }
}

/// A document's innermost elements are many and seldom triggered, so they have an END only while a trigger ends there.
fn shown(map: &Map, facts: &Facts, path: &NodePath) -> &'static [Marker] {
    let is_document = map
        .port(path)
        .is_some_and(|port| matches!(port.format, Format::Xml(_) | Format::Json(_) | Format::JsonLines(_)));
    let is_innermost =
        path.items.len() > 1 && map.record(path).is_some_and(|record| record.children().next().is_none());
    let is_triggered = facts.triggers.contains_key(&Selection::Marker(path.clone(), Marker::Group));
    if path.side == Side::Target && is_document && is_innermost && !is_triggered {
        &[]
    } else {
        Marker::all_of(map, path)
    }
}

/// Gives each unfolded record its markers, where a walk meets them: its own end before its first child record.
pub fn add_rows(outline: &mut Outline, map: &Map, facts: &Facts) {
    let (mut rows, mut open, mut moved) = (Vec::new(), Vec::<Open>::new(), Vec::new());
    for row in std::mem::take(&mut outline.rows) {
        while let Some(mut ended) = open.pop_if(|record| record.depth >= row.depth) {
            ended.emit(ended.due.len(), &mut rows);
        }
        if let Some(path) = row.node.node().filter(|path| map.record(path).is_some()) {
            if let Some(parent) = open.last_mut().filter(|parent| parent.depth + 1 == row.depth && parent.due.len() > 1)
            {
                parent.emit(1, &mut rows);
            }
            let due = if row.is_open == Some(true) { shown(map, facts, path) } else { &[] };
            open.push(Open { path: path.clone(), depth: row.depth, due });
        }
        moved.push(rows.len());
        rows.push(row);
    }
    open.into_iter().rev().for_each(|mut ended| ended.emit(ended.due.len(), &mut rows));
    outline.hidden.values_mut().for_each(|row| *row = moved[*row]);
    outline.rows = rows;
}

/// Returns where its text ends.
pub fn paint(
    ui: &Ui,
    room: Rect,
    (record, marker): (&NodePath, Marker),
    map: &Map,
    triggers: Option<&Vec<String>>,
) -> Rect {
    let (colors, title) = (colors(ui), marker.title(map, record));
    let color = if triggers.is_some() { colors.amber } else { colors.faint };
    let title =
        paint_text(ui, room.with_min_x(room.left() + size::GAP_SMALL), Align::Min, title, font::caption(), color);
    // A group's first row may be far above its end.
    let group = map.record(record).filter(|own| marker == Marker::Group && own.children().next().is_some());
    let notes = group.map(|group| group.name.clone()).into_iter().chain(triggers.map(|triggers| triggers.join(", ")));
    let note = notes.collect::<Vec<_>>().join(" · ");
    paint_text(ui, room.with_min_x(title.right() + size::GAP), Align::Min, &note, font::small(), colors.faint)
}

/// The record that a row is, ends or lies in, with the marker that stands for the row.
fn end_of(selection: &Selection, map: &Map) -> Option<(NodePath, Marker)> {
    if let Selection::Marker(record, marker) = selection {
        return Some((record.clone(), *marker));
    }
    let record =
        std::iter::successors(selection.path().cloned(), NodePath::parent).find(|path| map.record(path).is_some())?;
    Some((record.clone(), Marker::last_of(map, &record)))
}

/// A marker dropped on a row of the other tree.
pub fn landing(held: &Selection, onto: &Selection, map: &Map) -> Option<Landing> {
    let [source, target] = if held.side() == Side::Source { [held, onto] } else { [onto, held] };
    let (source, marker) = end_of(source, map).filter(|_| held.side() != onto.side())?;
    Some(Landing::Trigger(Trigger::between(map, source, marker, end_of(target, map)?.0)))
}

/// A source's marker dropped on no record.
pub fn landing_nowhere(held: &Selection) -> Option<Landing> {
    let Selection::Marker(record, marker) = held else { return None };
    (record.side == Side::Source).then(|| Landing::ExplicitTrigger(record.clone(), *marker))
}

/// `None` for a command that is not about triggers.
pub fn can(command: Command, work: &Workspace) -> Option<bool> {
    let map = work.map();
    let has_ends = || end_of(&work.selection, map).is_some() && !map.sources.is_empty() && !map.targets.is_empty();
    match (command, &work.selection) {
        (Command::AddWriteTrigger | Command::AddExplicitTrigger | Command::AddCloseTrigger, _)
        | (Command::Change | Command::Add, Selection::Marker(..)) => Some(has_ends()),
        (Command::Clear | Command::Delete, Selection::Marker(record, marker)) => {
            Some(!triggers_at(map, record, *marker).is_empty())
        }
        _ => None,
    }
}

pub fn perform(command: Command, work: &Workspace, out: &mut Outbox) {
    let Some((record, marker)) = end_of(&work.selection, work.map()) else { return };
    let kind = match command {
        Command::Clear | Command::Delete => {
            let triggers = triggers_at(work.map(), &record, marker);
            return out.edit(Edit::group("Remove triggers", vec![Edit::DeleteEvents(triggers)]));
        }
        Command::AddExplicitTrigger => Some(TriggerKind::Explicit),
        Command::AddCloseTrigger => Some(TriggerKind::Close),
        _ => None,
    };
    out.open(pick_trigger(record, marker, kind, work));
}
