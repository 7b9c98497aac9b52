//! The page that every event wizard ends on: the events on the left, the chosen one's condition and actions on the
//! right.

use egui::{Align, ScrollArea, Ui};

use super::actions::ActionLists;
use super::choices::{address_dropdown, address_label, kind_dropdown, kind_menu, walked_records};
use super::draft::{Draft, event_kinds, set_target};
use super::parameters::{self, Helper, Holder};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::views::events::cells::{event_job, problem_mark};
use crate::editor::widgets::{
    Button, ExpressionInput, Grid, TextInput, boxed, explained_row, form_row, list_tools, notice, paint_job,
    paint_text, section, severity_color, side_by_side,
};
use crate::map::{EventKind, Key, Level, Map, NodePath, Owner, Side};

const LIST_ROWS: f32 = 4.0;

#[derive(Default)]
pub struct Form {
    /// The chosen event's number in the draft.
    pub row: usize,
    actions: ActionLists,
}

impl Form {
    /// A new event gets `at` and `to`.
    pub fn show(&mut self, ui: &mut Ui, draft: &mut Draft, at: &str, to: &str) -> Option<Helper> {
        let (mut helper, before) = (None, self.row);
        side_by_side(ui, 0.5, |ui, side| {
            if side == Align::Min && draft.is_new {
                self.list(ui, draft, at, to);
                draft.recheck();
            }
            if self.row != before {
                self.actions = ActionLists::default();
            }
            if self.row >= draft.events().len() {
                return;
            }
            let asked = ui.push_id(self.row, |ui| match side {
                Align::Min => ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.settings(ui, draft)).inner,
                _ => self.behaviour(ui, draft),
            });
            helper = asked.inner.or(helper.take());
        });
        helper
    }

    fn list(&mut self, ui: &mut Ui, draft: &mut Draft, at: &str, to: &str) {
        let mut reveal = None;
        section(ui, "Events", |ui| {
            if let Some(change) = list_tools(ui, "event", self.row, draft.events().len()) {
                draft.change_list(|list| change.apply(list, &mut self.row));
                reveal = Some(self.row);
            }
            let add = Button::new("Add").icon(icons::ICON_ADD).name("Add to events").show(ui);
            if let Some(kind) = kind_menu(&add, None, &entries(&draft.map, at)) {
                draft.add(at, to, kind);
                self.row = draft.events().len() - 1;
                reveal = Some(self.row);
            }
        });
        boxed(ui, LIST_ROWS * size::GRID_ROW + size::GAP, |ui| {
            Grid::new("Events", &[], draft.events().len()).reveal(reveal).show(ui, |row| {
                let event = &draft.events()[row.index];
                let name = format!("Draft {}: {}", row.index + 1, event.on.kind().entry().name);
                if row.interact(&name, row.index == self.row).clicked() {
                    self.row = row.index;
                }
                let cell = problem_mark(row.ui, row.cell(0), draft.problems(row.index));
                let target = address_label(&draft.map, &event.to);
                let room = cell.with_min_x(cell.center().x);
                let target = paint_text(row.ui, room, Align::Max, &target, font::small(), colors(row.ui).muted);
                paint_job(
                    row.ui,
                    cell.with_max_x(target.left() - size::GAP),
                    Align::Min,
                    event_job(row.ui, &draft.map, &event.on),
                );
            });
        });
    }

    fn settings(&self, ui: &mut Ui, draft: &mut Draft) -> Option<Helper> {
        let index = draft.range().start + self.row;
        let (mut event, map) = (draft.map.events[index].clone(), &draft.map);
        let kind = event.on.kind();
        if !draft.is_new {
            section(ui, "Event", |_| ());
        }
        let chosen = explained_row(ui, "Event", kind.entry().summary, |ui| {
            kind_dropdown(ui, "Event", (kind, kind.entry()), &entries(map, &event.at))
        });
        if let Some(kind) = chosen {
            event.on = draft.new_on(&event.at, kind);
        }
        if let Some((label, places)) =
            places(map, &event.at, kind).filter(|(_, places)| places.len() > 1 || !draft.is_new)
        {
            form_row(ui, label, |ui| address_dropdown(ui, label, map, &mut event.at, &places, None));
        }
        let (mut to, targets) = (event.to.clone(), map.records(Side::Target));
        if form_row(ui, "Target record", |ui| {
            address_dropdown(ui, "Target record", map, &mut to, &targets, Some("None"))
        }) {
            match draft.is_new {
                true => set_target(&mut event, to),
                false => event.to = to,
            }
        }
        form_row(ui, "Note", |ui| TextInput::new("Note").hint("What this event is for").show(ui, &mut event.note));
        if !event.on.kind().entry().parameters.is_empty() {
            section(ui, "Event Parameters", |_| ());
        }
        let helper = parameters::show(ui, &draft.checked, &Owner::Event(index), Holder::On(&mut event.on));
        draft.map.events[index] = event;
        helper
    }

    fn behaviour(&mut self, ui: &mut Ui, draft: &mut Draft) -> Option<Helper> {
        let index = draft.range().start + self.row;
        let place = Owner::Event(index).at(Key::If);
        let build = section(ui, "Condition Expression", |ui| {
            Button::new("Build Expression…").icon(icons::ICON_FUNCTION).clicked(ui)
        });
        let condition = &mut draft.map.events[index].condition;
        ExpressionInput::new("Condition", &draft.checked, &place)
            .hint("none: the true actions always run")
            .show(ui, condition);
        let asked = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let asked = self.actions.show(ui, draft, self.row);
            for problem in draft.problems(self.row) {
                notice(ui, &problem.message, severity_color(ui, problem.severity));
            }
            asked
        });
        asked.inner.or(build.then_some(Helper::Script(place)))
    }
}

fn entries(map: &Map, at: &str) -> Vec<(EventKind, crate::map::Entry)> {
    event_kinds(map, at).into_iter().map(|kind| (kind, kind.entry())).collect()
}

/// What an event that stands at `at` may stand at instead, and what to call that. `None` for a map event.
fn places(map: &Map, at: &str, kind: EventKind) -> Option<(&'static str, Vec<NodePath>)> {
    let ports = || map.all_ports().map(|(path, _)| path).collect();
    let (label, mut paths): (_, Vec<_>) = match map.find(at) {
        _ if at.is_empty() => return None,
        _ if kind.levels() == [Level::Target] => ("Target", ports()),
        Some(path) if path.is_port() => ("Source", ports()),
        _ => ("Source record", walked_records(map)),
    };
    paths.retain(|path| kind.refusal(map, Some(path)).is_none());
    Some((label, paths))
}
