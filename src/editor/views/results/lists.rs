//! The Rejects, Problems and Log tabs.

use egui::Ui;

use crate::editor::files::paths;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{Column, Grid, count, empty_state, paint_icon, severity_color};
use crate::engine::Severity;

pub fn rejects(ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
    let rejections = work.output().map_or(&[][..], |output| &output.report.rejections);
    if rejections.is_empty() {
        empty_state(
            ui,
            "No rejects in the sample",
            "Records that a Reject action or an error turns away are listed here.",
            None,
        );
        return;
    }
    let columns = [
        Column::fixed("File", size::COLUMN),
        Column::fixed("Line", size::COLUMN_NARROW).right(),
        Column::fixed("Code", size::COLUMN_NARROW).right(),
        Column::growing("Reason", size::COLUMN_WIDE, 3.0),
        Column::growing("Record", size::COLUMN, 2.0),
    ];
    Grid::new("rejects", &columns, rejections.len()).compact().tab_stop().show(ui, |row| {
        let (reject, colors) = (&rejections[row.index], colors(row.ui));
        let response = row.interact(&format!("Line {}: {}", reject.line, reject.reason), false);
        row.text(0, &paths::file_name(reject.file.as_ref()), font::body(), colors.muted);
        row.text(1, &count(reject.line), font::mono(), colors.text);
        row.text(2, &reject.code.to_string(), font::mono(), colors.red);
        row.text(3, &reject.reason, font::body(), colors.text);
        row.text(4, reject.text.trim_end(), font::mono(), colors.muted);
        if response.on_hover_text_at_pointer(&reject.reason).clicked() {
            let port = work.map().find(&reject.record).map_or(0, |record| record.port);
            let sample = work.preview.as_ref().and_then(|preview| preview.sources.get(port));
            let found = sample.and_then(|sample| sample.rows.iter().position(|row| row.line == reject.line));
            found.into_iter().for_each(|index| out.show_row(port, index));
            reject.place.clone().into_iter().for_each(|place| out.go_to(place));
        }
    });
}

pub fn problems(ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
    let problems = &work.checked.problems;
    if problems.is_empty() {
        empty_state(ui, "No problems", "The map is ready to run.", None);
        return;
    }
    let columns = [
        Column::fixed("", size::COLUMN_TINY),
        Column::growing("Problem", size::COLUMN_WIDE, 3.0),
        Column::growing("Place", size::COLUMN, 1.0),
    ];
    Grid::new("problems", &columns, problems.len()).compact().tab_stop().show(ui, |row| {
        let (problem, colors) = (&problems[row.index], colors(row.ui));
        let place = work.map().describe(&problem.place);
        let name = format!("{place}: {}", problem.message);
        let response = row.interact(&name, false);
        let icon = if problem.severity == Severity::Error { icons::ICON_ERROR } else { icons::ICON_WARNING };
        paint_icon(row.ui, row.cell(0).center(), icon, severity_color(row.ui, problem.severity));
        row.text(1, &problem.message, font::body(), colors.text);
        row.text(2, &place, font::body(), colors.muted);
        if response.on_hover_text_at_pointer(name).clicked() {
            out.go_to(problem.place.clone());
        }
    });
}

pub fn log(ui: &mut Ui, work: &Workspace) {
    let log = work.output().map_or(&[][..], |output| &output.report.log);
    if log.is_empty() {
        empty_state(ui, "The log is empty", "Call LogMessage in an expression or an action to write here.", None);
        return;
    }
    let columns = [Column::fixed("Level", size::COLUMN), Column::growing("Message", size::COLUMN_WIDE, 1.0)];
    Grid::new("log", &columns, log.len()).compact().tab_stop().show(ui, |row| {
        let (line, colors) = (&log[row.index], colors(row.ui));
        row.interact(&line.text, false).on_hover_text_at_pointer(&line.text);
        row.text(0, &line.level, font::body(), colors.muted);
        row.text(1, &line.text, font::mono(), colors.text);
    });
}
