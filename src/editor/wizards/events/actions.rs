//! The True Actions and False Actions tabs of an event.

use egui::{Align, Layout, Ui};

use super::choices::{Kind, kind_dropdown, kind_menu};
use super::draft::{Draft, action_kinds, first_action};
use super::parameters::{self, Helper, Holder};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::views::events::cells::{actions_job, problem_mark};
use crate::editor::widgets::{
    Button, Grid, boxed, explained_row, hint, inside, list_tools, paint_job, section, split_button, strip, tab,
};
use crate::map::{Action, ActionKind, Branch, Entry, Key, Owner, Port};

const LIST_ROWS: f32 = 3.0;

const DO_NOTHING: Entry = Entry { name: "Do nothing", summary: "Leaves things as they are.", parameters: &[] };

/// A kind of action, with its target's name where it is one port's own. With none, "Do nothing".
type Choice = Option<(ActionKind, Option<String>)>;

impl Kind for Choice {
    fn group(&self) -> Option<&str> {
        self.as_ref()?.1.as_deref()
    }
}

/// The action that only a target of this format has.
fn own_action(port: &Port) -> Option<ActionKind> {
    let in_memory = port.format.is_memory().then_some(ActionKind::ClearRecordSet);
    in_memory.or(port.format.capabilities().commands.then_some(ActionKind::ExecuteCommand))
}

fn create((kind, port): (ActionKind, Option<String>)) -> Action {
    let mut action = kind.create();
    action.text_mut(Key::Target).into_iter().zip(port).for_each(|(target, port)| *target = port);
    action
}

pub struct ActionLists {
    branch: Branch,
    row: usize,
}

impl Default for ActionLists {
    fn default() -> Self {
        Self { branch: Branch::Then, row: 0 }
    }
}

impl ActionLists {
    /// `number` is the event's in the draft.
    pub fn show(&mut self, ui: &mut Ui, draft: &mut Draft, number: usize) -> Option<Helper> {
        let bar = strip(ui, size::CONTROL + size::GAP_SMALL);
        ui.add_space(size::GAP_SMALL);
        inside(ui, "tabs", bar, Layout::left_to_right(Align::Center), |ui| self.tabs(ui, draft, number));
        let before = self.row;
        inside(ui, "tools", bar, Layout::right_to_left(Align::Center), |ui| self.tools(ui, draft, number));
        draft.recheck();
        let reveal = (self.row != before).then_some(self.row);
        boxed(ui, LIST_ROWS * size::GRID_ROW + size::GAP, |ui| self.list(ui, draft, number, reveal));
        ui.push_id((self.branch, self.row), |ui| self.settings(ui, draft, number)).inner
    }

    fn does_nothing(&self, draft: &Draft, number: usize) -> bool {
        self.branch == Branch::Else && draft.does_nothing[number]
    }

    fn choices(&self, draft: &Draft, number: usize) -> Vec<(Choice, Entry)> {
        let event = &draft.events()[number];
        let nothing = (self.branch == Branch::Else && event.otherwise.len() <= 1).then_some((None, DO_NOTHING));
        let own: Vec<_> =
            draft.map.targets.iter().filter_map(|port| Some((own_action(port)?, Some(port.name.clone())))).collect();
        let common =
            action_kinds(&draft.map, event).into_iter().filter(|kind| own.iter().all(|(other, _)| other != kind));
        let all = common.map(|kind| (kind, None)).chain(own.clone());
        nothing.into_iter().chain(all.map(|(kind, port)| (Some((kind, port)), kind.entry()))).collect()
    }

    fn tabs(&mut self, ui: &mut Ui, draft: &Draft, number: usize) {
        for (branch, title) in [(Branch::Then, "True Actions"), (Branch::Else, "False Actions")] {
            let count = draft.events()[number].actions(branch).len().to_string();
            let note = match branch == Branch::Else && draft.lacks_false_action(number) {
                true => ("needed", colors(ui).amber),
                false => (count.as_str(), colors(ui).faint),
            };
            if tab(ui, title, Some(note), self.branch == branch).clicked() {
                (self.branch, self.row) = (branch, 0);
            }
        }
    }

    fn tools(&mut self, ui: &mut Ui, draft: &mut Draft, number: usize) {
        let mut choices = self.choices(draft, number);
        let event = &mut draft.events_mut()[number];
        let (first, actions) = (first_action(&event.to).kind(), event.actions_mut(self.branch));
        if let Some(change) = list_tools(ui, "action", self.row, actions.len()) {
            change.apply(actions, &mut self.row);
        }
        choices.retain(|(choice, _)| choice.is_some() || actions.is_empty());
        let (add, arrow) =
            split_button(ui, Button::new("Add").icon(icons::ICON_ADD).name("Add action"), "Kinds of action");
        if let Some(choice) = kind_menu(&arrow, None, &choices).or(add.clicked().then_some(Some((first, None)))) {
            self.row = actions.len();
            self.put(draft, number, choice);
        }
    }

    /// Makes the chosen row, which may be the one after the last, an action of this kind.
    fn put(&self, draft: &mut Draft, number: usize, choice: Choice) {
        let actions = draft.events_mut()[number].actions_mut(self.branch);
        let row = self.row.min(actions.len());
        actions.splice(row..actions.len().min(row + 1), choice.clone().map(create));
        if self.branch == Branch::Else {
            draft.does_nothing[number] = choice.is_none();
        }
    }

    fn list(&mut self, ui: &mut Ui, draft: &mut Draft, number: usize, reveal: Option<usize>) {
        let (event, branch) = (&draft.events()[number], self.branch);
        let actions = event.actions(branch);
        if self.does_nothing(draft, number) {
            Grid::new("Actions", &[], 1).show(ui, |row| {
                row.interact(&format!("Action 1: {}", DO_NOTHING.name), true);
                row.text(0, DO_NOTHING.name, font::body(), colors(row.ui).muted);
            });
        } else if actions.is_empty() {
            self.empty(ui, draft, number);
        } else {
            Grid::new("Actions", &[], actions.len()).reveal(reveal).show(ui, |row| {
                let (index, action) = (row.index, &actions[row.index]);
                if row
                    .interact(&format!("Action {}: {}", index + 1, action.kind().entry().name), index == self.row)
                    .clicked()
                {
                    self.row = index;
                }
                let owner = Owner::Action { event: draft.range().start + number, branch, index };
                let cell = problem_mark(
                    row.ui,
                    row.cell(0),
                    draft.problems(number).filter(|problem| problem.place.owner == owner),
                );
                paint_job(row.ui, cell, Align::Min, actions_job(row.ui, &draft.map, &actions[index..=index]));
            });
        }
    }

    /// Says why the list is empty, and where a false action is needed offers the usual ones.
    fn empty(&self, ui: &mut Ui, draft: &mut Draft, number: usize) {
        let is_needed = self.branch == Branch::Else && draft.lacks_false_action(number);
        let room = ui.available_rect_before_wrap().shrink(size::PAD - size::GAP_SMALL);
        inside(ui, "empty", room, Layout::top_down(Align::Min), |ui| {
            hint(
                ui,
                match self.branch {
                    Branch::Then => "No actions yet. Add what should happen when this event fires.",
                    Branch::Else if is_needed => "What should happen when the condition is false?",
                    Branch::Else => "False actions run when the condition is false. This event has no condition.",
                },
            );
            let usual = |choice: &Choice| matches!(choice, None | Some((ActionKind::Reject | ActionKind::Discard, _)));
            let offers = self.choices(draft, number).into_iter().filter(|(choice, _)| is_needed && usual(choice));
            ui.horizontal(|ui| {
                for (choice, entry) in offers {
                    if Button::new(entry.name).show(ui).on_hover_text(entry.summary).clicked() {
                        self.put(draft, number, choice);
                    }
                }
            });
        });
    }

    fn settings(&self, ui: &mut Ui, draft: &mut Draft, number: usize) -> Option<Helper> {
        let kind = draft.events()[number].actions(self.branch).get(self.row);
        let kind = kind.map(|action| (action.kind(), action.text(Key::Target).cloned()));
        let entry =
            kind.as_ref().map(|(kind, _)| kind.entry()).or(self.does_nothing(draft, number).then_some(DO_NOTHING))?;
        let choices = self.choices(draft, number);
        if let Some(choice) =
            explained_row(ui, "Action", entry.summary, |ui| kind_dropdown(ui, "Action", (kind, entry), &choices))
        {
            self.put(draft, number, choice);
            draft.recheck();
        }
        let event = draft.range().start + number;
        let action = draft.map.events[event].actions_mut(self.branch).get_mut(self.row)?;
        if !action.kind().entry().parameters.is_empty() {
            section(ui, "Action Parameters", |_| ());
        }
        let owner = Owner::Action { event, branch: self.branch, index: self.row };
        parameters::show(ui, &draft.checked, &owner, Holder::Action(action))
    }
}
