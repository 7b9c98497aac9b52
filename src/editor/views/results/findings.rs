//! The Findings tab: what an import has to say of the map.

use egui::Ui;

use crate::edit::Edit;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{Button, Column, Grid, empty_state};
use crate::map::{FindingKind, Key};

pub fn show(ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
    let findings = &work.checked.findings;
    if findings.is_empty() {
        empty_state(
            ui,
            "No findings",
            "What File > Import could not convert, or what differs here, is listed in this tab.",
            None,
        );
        return;
    }
    let columns = [
        Column::fixed("Kind", size::COLUMN_NARROW + size::PAD_LARGE),
        Column::growing("Finding", size::COLUMN_WIDE, 3.0),
        Column::growing("Place", size::COLUMN, 1.0),
        Column::fixed("Settle", size::COLUMN_NARROW),
    ];
    Grid::new("findings", &columns, findings.len()).tab_stop().show(ui, |row| {
        let (finding, colors) = (&findings[row.index], colors(row.ui));
        let place = finding.owner.at(Key::Whole);
        let described = work.map().describe(&place);
        let name = format!("{described}: {}", finding.text);
        let response = row.interact(&name, false);
        let color = match finding.kind {
            FindingKind::ToDo | FindingKind::Needed => colors.red,
            FindingKind::LeftOut => colors.amber,
            FindingKind::Differs => colors.muted,
        };
        row.text(0, finding.kind.label(), font::body(), color);
        row.text(1, &finding.text, font::body(), colors.text);
        row.text(2, &described, font::body(), colors.muted);
        let settle = format!("Settle finding {}", row.index + 1);
        if row.controls(3, |ui| Button::icon_only(icons::ICON_CHECK, &settle).clicked(ui)) {
            out.edit(Edit::Settle(finding.clone()));
        }
        if response.on_hover_text_at_pointer(name).clicked() {
            out.go_to(place);
        }
    });
}
