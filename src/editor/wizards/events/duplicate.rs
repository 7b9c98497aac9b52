//! Duplicate Event: copies the selected events to other target records.

use egui::Context;

use super::Outcome;
use super::record_list::{record_row, toggle};
use crate::edit::{Duplication, duplicate_events};
use crate::editor::theme::size;
use crate::editor::widgets::{Grid, Wizard, boxed, counted, empty_state, hint, section, segmented};
use crate::map::{Map, NodePath, Side};

pub struct DuplicateEvent {
    events: Vec<usize>,
    chosen: Vec<NodePath>,
    overrides: bool,
}

impl DuplicateEvent {
    pub fn new(events: Vec<usize>) -> Self {
        Self { events, chosen: Vec::new(), overrides: false }
    }

    pub fn show(&mut self, ctx: &Context, map: &Map) -> Outcome {
        let step = Wizard::single("Duplicate Event", size::DIALOG, "Finish").show(ctx, |ui| {
            section(ui, &format!("Copy {} to", counted(self.events.len() as u64, "event")), |_| ());
            let records = map.records(Side::Target);
            boxed(ui, ui.available_height() - 2.0 * (size::CONTROL + size::GAP), |ui| {
                if records.is_empty() {
                    empty_state(ui, "The map has no target records", "Add a target, then copy events to it.", None);
                }
                Grid::new("Target records", &[], records.len()).show(ui, |row| {
                    let path = &records[row.index];
                    if record_row(row, map, path, false, Some(self.chosen.contains(path))).clicked() {
                        toggle(&mut self.chosen, path.clone());
                        self.chosen.sort();
                    }
                });
            });
            segmented(ui, &mut self.overrides, &[(false, "Insert Only"), (true, "Insert and Override")]);
            hint(ui, &self.consequence(map));
            if self.chosen.is_empty() { Err("Tick one or more target records.".into()) } else { Ok(()) }
        });
        Outcome::of(step, || duplicate_events(map, &self.events, self.how()))
    }

    fn how(&self) -> Duplication<'_> {
        if self.overrides {
            Duplication::InsertAndOverride(&self.chosen)
        } else {
            Duplication::InsertOnly(&self.chosen)
        }
    }

    fn consequence(&self, map: &Map) -> String {
        let rule = match self.overrides {
            true => "A copy replaces the same event of the same source and target record, where there is one.",
            false => "The copies are added after the other events.",
        };
        let (_, copies) = duplicate_events(map, &self.events, self.how());
        let replaced = copies.iter().filter(|index| **index < map.events.len()).count();
        match copies.len() {
            0 => rule.into(),
            copies => format!("{rule} This adds {} and replaces {replaced}.", copies - replaced),
        }
    }
}
