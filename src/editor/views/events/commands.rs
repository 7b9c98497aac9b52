//! What the commands do to a grid of events.

use egui::Context;

use super::grid::EventGrid;
use super::scope::{Scope, has_place_for};
use crate::edit::{Direction, Duplication, Edit, Reordering, duplicate_events, step_events};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Pane, Workspace};
use crate::editor::widgets::{Answer, Question};
use crate::editor::wizards::events::choices::address_label;
use crate::editor::wizards::events::{DuplicateEvent, EventWizard, Outcome};
use crate::editor::wizards::script::Sample;
use crate::map::{Level, Map};

pub const ADD_COMMANDS: [Command; 5] = [
    Command::AddRecordEvents,
    Command::AddSourceEvent,
    Command::AddTargetEvent,
    Command::AddMapEvent,
    Command::AddEvents,
];

/// The level of the events that a command adds.
fn level_of(command: Command, scope: &Scope, map: &Map) -> Option<Level> {
    match command {
        Command::Add => Some(scope.usual_level(map)),
        Command::AddEvents if scope.usual_level(map) == Level::Source => Some(Level::Source),
        Command::AddRecordEvents | Command::AddEvents => Some(Level::Record),
        Command::AddSourceEvent => Some(Level::Source),
        Command::AddTargetEvent => Some(Level::Target),
        Command::AddMapEvent => Some(Level::Map),
        _ => None,
    }
}

impl EventGrid {
    fn step(&self, command: Command, shown: &[usize], map: &Map) -> Option<Reordering> {
        let direction = if command == Command::MoveUp { Direction::Up } else { Direction::Down };
        step_events(map, shown, &self.rows.among(shown), direction)
    }

    pub fn can(&self, command: Command, scope: &Scope, work: &Workspace) -> bool {
        let map = work.map();
        if let Some(level) = level_of(command, scope, map) {
            return has_place_for(map, level);
        }
        let shown = scope.events(work);
        let selected = self.rows.among(&shown).len();
        match command {
            Command::Change => selected == 1,
            Command::Duplicate | Command::DuplicateEvent | Command::Delete => selected > 0,
            Command::MoveUp | Command::MoveDown => self.step(command, &shown, map).is_some(),
            _ => false,
        }
    }

    pub fn perform(&mut self, command: Command, scope: &Scope, work: &Workspace, out: &mut Outbox) {
        let (map, shown) = (work.map(), scope.events(work));
        let selected = self.rows.among(&shown);
        out.focus(Pane::Grid);
        if let Some(level) = level_of(command, scope, map) {
            let wizard = match (command, scope.at(map, level)) {
                (Command::AddEvents, Some(at)) => EventWizard::adding_several(map, &at),
                (_, at) => EventWizard::adding(
                    map,
                    level,
                    at.as_ref(),
                    scope.to(map).filter(|_| level == Level::Record).as_ref(),
                ),
            };
            return self.open_wizard(wizard, out);
        }
        match (command, selected.as_slice()) {
            (Command::Change, [event]) => {
                EventWizard::editing(map, *event).into_iter().for_each(|wizard| self.open_wizard(wizard, out))
            }
            (Command::DuplicateEvent, _) => {
                let mut dialog = DuplicateEvent::new(selected);
                self.open(out, move |ctx, work| dialog.show(ctx, work.map()));
            }
            (Command::Duplicate, _) => {
                let (edit, copies) = duplicate_events(map, &selected, Duplication::InPlace);
                out.edit(edit);
                self.rows.select(copies);
            }
            (Command::Delete, _) => self.ask_to_delete(selected, &shown, map, out),
            (Command::MoveUp | Command::MoveDown, _) => self.reorder(self.step(command, &shown, map), &selected, out),
            _ => {}
        }
    }

    pub fn reorder(&mut self, reordering: Option<Reordering>, selected: &[usize], out: &mut Outbox) {
        if let Some(reordering) = reordering {
            self.rows.select(reordering.moved(selected));
            out.edit(Edit::MoveEvents(reordering));
        }
    }

    fn ask_to_delete(&self, selected: Vec<usize>, shown: &[usize], map: &Map, out: &mut Outbox) {
        let (title, what) = match selected.as_slice() {
            [index] => {
                let event = &map.events[*index];
                let ends =
                    [("of", &event.at), ("to", &event.to)].into_iter().filter(|(_, address)| !address.is_empty());
                let ends: String =
                    ends.map(|(word, address)| format!(" {word} {}", address_label(map, address))).collect();
                (
                    "Delete this event?".into(),
                    format!("{}{ends} will be deleted, with its actions.", event.on.kind().entry().name),
                )
            }
            several => {
                (format!("Delete {} events?", several.len()), "They will be deleted, with their actions.".into())
            }
        };
        // The row that takes their place is selected next.
        let kept = || shown.iter().filter(|index| !selected.contains(index));
        let next = kept().find(|index| Some(*index) > selected.first()).or(kept().next_back());
        let next: Vec<_> = next.map(|next| next - selected.partition_point(|index| index < next)).into_iter().collect();
        self.open(out, move |ctx, _| match Question::yes_no(&title, &what).show(ctx) {
            None => Outcome::Open,
            Some(Answer::Declined) => Outcome::Cancelled,
            Some(Answer::Chose(_)) => Outcome::Finished(Edit::DeleteEvents(selected.clone()).into(), next.clone()),
        });
    }

    fn open_wizard(&self, mut wizard: EventWizard, out: &mut Outbox) {
        self.open(out, move |ctx, work| wizard.show(ctx, &Sample::of(work)));
    }

    /// Opens a dialog whose events are selected when it finishes.
    fn open(&self, out: &mut Outbox, mut dialog: impl FnMut(&Context, &Workspace) -> Outcome + 'static) {
        let finished = self.finished.clone();
        out.open(move |ctx: &Context, work: &Workspace, out: &mut Outbox| match dialog(ctx, work) {
            Outcome::Open => true,
            Outcome::Cancelled => false,
            Outcome::Finished(edit, events) => {
                out.edit(*edit);
                finished.set(Some(events));
                false
            }
        });
    }
}
