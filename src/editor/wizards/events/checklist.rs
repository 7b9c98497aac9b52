//! The first pages of Add Event(s): several events at once from a check list, then what OnDataChange monitors.

use egui::{Align, Ui};

use super::choices::{address_dropdown, walked_records};
use super::draft::{Draft, event_kinds};
use super::parameters::{self, Helper, Holder};
use super::record_list::{check_row, toggle};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{
    Grid, TextInput, boxed, empty_state, form_row, hint, matches_search, notice, paint_text, section, segmented,
    severity_color, side_by_side,
};
use crate::map::{EventKind, Map, NodePath, Owner, Side};

#[derive(Default)]
pub struct Checklist {
    search: String,
    ticked: Vec<EventKind>,
}

impl Checklist {
    /// The ticked kinds that can be added at `at`, in the list's order.
    pub fn chosen(&self, map: &Map, at: &str) -> Vec<EventKind> {
        event_kinds(map, at)
            .into_iter()
            .filter(|kind| self.ticked.contains(kind) && !is_present(map, at, *kind))
            .collect()
    }

    pub fn show(&mut self, ui: &mut Ui, map: &Map, at: &mut String, to: &mut String) -> Result<(), String> {
        side_by_side(
            ui,
            0.36,
            |ui, side| if side == Align::Min { owner(ui, map, at, to) } else { self.list(ui, map, at) },
        );
        if self.chosen(map, at).is_empty() { Err("Tick one or more events.".into()) } else { Ok(()) }
    }

    fn list(&mut self, ui: &mut Ui, map: &Map, at: &str) {
        section(ui, "Events", |ui| {
            TextInput::new("Search events").hint("Search").width(size::INPUT).show(ui, &mut self.search)
        });
        let mut kinds = event_kinds(map, at);
        kinds.retain(|kind| matches_search(&format!("{} {}", kind.entry().name, kind.entry().summary), &self.search));
        boxed(ui, ui.available_height(), |ui| {
            if kinds.is_empty() {
                empty_state(ui, "No event matches", "Search for a word of its name or its description.", None);
            }
            Grid::new("Events", &[], kinds.len()).show(ui, |row| {
                let (kind, colors, cell) = (kinds[row.index], colors(row.ui), row.cell(0));
                let (entry, is_present) = (kind.entry(), is_present(map, at, kind));
                if check_row(row, entry.name, is_present || self.ticked.contains(&kind), !is_present).clicked() {
                    toggle(&mut self.ticked, kind);
                }
                let cell = cell.with_min_x(cell.left() + size::CHECK + size::GAP);
                let (name, rest) = cell.split_left_right_at_x(cell.left() + size::COLUMN_WIDE - size::PAD);
                let (sentence, inks) = match is_present {
                    true => ("Already added.", [colors.faint; 2]),
                    false => (entry.summary, [colors.text, colors.muted]),
                };
                paint_text(row.ui, name, Align::Min, entry.name, font::body(), inks[0]);
                paint_text(row.ui, rest, Align::Min, sentence, font::small(), inks[1]);
            });
        });
    }
}

fn is_present(map: &Map, at: &str, kind: EventKind) -> bool {
    map.events.iter().any(|event| event.at == at && event.on.kind() == kind)
}

/// Chooses where the events stand, and their target record.
fn owner(ui: &mut Ui, map: &Map, at: &mut String, to: &mut String) {
    section(ui, "Add to", |_| ());
    if let Some(path) = map.find(at) {
        let walked = walked_records(map);
        let mut is_source = path.is_port();
        if segmented(ui, &mut is_source, &[(false, "Record Events"), (true, "Source Events")]) {
            let first = walked.iter().find(|record| !is_source && path.contains(record));
            *at = map.address(first.unwrap_or(&path.root()));
        }
        let mut ports: Vec<_> = walked.iter().map(NodePath::root).collect();
        ports.dedup();
        let (label, paths) = if is_source { ("Source", ports) } else { ("Source record", walked) };
        form_row(ui, label, |ui| address_dropdown(ui, label, map, at, &paths, None));
    }
    let targets = map.records(Side::Target);
    form_row(ui, "Target record", |ui| address_dropdown(ui, "Target record", map, to, &targets, Some("None")));
    hint(ui, "With a target record, each event starts by writing it. The last page sets each event's own.");
}

/// The page for the draft's OnDataChange event.
pub fn monitor_page(ui: &mut Ui, draft: &mut Draft) -> Option<Helper> {
    let row = draft.events().iter().position(|event| event.on.kind() == EventKind::OnDataChange)?;
    let index = draft.range().start + row;
    ui.set_max_width(size::DIALOG.x);
    section(ui, "Data Change Monitor Expression and Trigger Suppression", |_| ());
    hint(ui, EventKind::OnDataChange.entry().summary);
    let helper =
        parameters::show(ui, &draft.checked, &Owner::Event(index), Holder::On(&mut draft.map.events[index].on));
    for problem in draft.problems(row) {
        notice(ui, &problem.message, severity_color(ui, problem.severity));
    }
    helper
}
