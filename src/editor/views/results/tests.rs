//! The Tests tab: each kept test, and how the output now differs from the chosen one's.

use egui::{Align, Color32, Layout, Ui};

use crate::editor::commands::Command;
use crate::editor::dialogs;
use crate::editor::map_tests::TestAction;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{self, Icon, colors, font, icons, size};
use crate::editor::widgets::{
    Button, Column, Grid, count, empty_state, inside, notice, padded, paint_icon, paint_text,
};
use crate::map::{Map, Node, NodePath};
use crate::map_tests::{Difference, Differences, Verdict};

#[derive(Default)]
pub struct TestsView {
    chosen: Option<String>,
}

fn sign(ui: &Ui, verdict: &Verdict) -> (Icon, Color32) {
    match verdict {
        Verdict::Passed => (icons::ICON_CHECK, colors(ui).green),
        Verdict::Differs(_) | Verdict::Failed(_) => (icons::ICON_ERROR, colors(ui).red),
        Verdict::NotRun(_) => (icons::ICON_WARNING, colors(ui).amber),
    }
}

/// What stands beside the tab's name: how many tests fail, or else were not run, or else pass.
pub fn tab_note(ui: &Ui, work: &Workspace) -> Option<(String, Color32)> {
    let verdicts = || work.tests.tests.iter().map(|(_, verdict)| verdict);
    let failing = verdicts().filter(|verdict| matches!(verdict, Verdict::Differs(_) | Verdict::Failed(_))).count();
    let not_run = verdicts().filter(|verdict| matches!(verdict, Verdict::NotRun(_))).count();
    let colors = colors(ui);
    let notes = [
        (failing, "failed", colors.red),
        (not_run, "not run", colors.amber),
        (verdicts().count(), "passed", colors.green),
    ];
    let (number, word, color) = notes.into_iter().find(|(number, ..)| *number > 0)?;
    Some((format!("{} {word}", count(number as u64)), color))
}

impl TestsView {
    /// Until one is chosen, the first that does not pass.
    fn shown<'a>(&self, work: &'a Workspace) -> Option<&'a (String, Verdict)> {
        let tests = || work.tests.tests.iter();
        let chosen = tests().find(|(name, _)| Some(name) == self.chosen.as_ref());
        chosen.or_else(|| tests().find(|(_, verdict)| !matches!(verdict, Verdict::Passed))).or(tests().next())
    }

    /// Laid out from the right.
    pub fn tools(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let Some((name, verdict)) = self.shown(work) else { return };
        if Button::icon_only(icons::ICON_DELETE, "Delete the test").clicked(ui) {
            out.open(dialogs::delete_test(name.clone()));
        }
        if Button::icon_only(icons::ICON_EDIT, "Rename the test").clicked(ui) {
            out.open(dialogs::rename_test(work, name.clone()));
        }
        if Button::icon_only(icons::ICON_ADD, "Keep as test").clicked(ui) {
            out.command(Command::KeepAsTest);
        }
        // Only what the user has seen may be accepted.
        let accept = Button::new("Accept the change").enabled(!work.tests.is_outdated);
        if matches!(verdict, Verdict::Differs(_)) && accept.clicked(ui) {
            out.change_tests(TestAction::Accept(name.clone()));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let Some((shown, verdict)) = self.shown(work) else {
            let advice = "Keep the preview as a test, and any edit that changes its output shows here.";
            if let Some(error) = &work.tests.error {
                empty_state(ui, "The tests cannot be read", error, None);
            } else if empty_state(ui, "No tests yet", advice, Some("Keep as test…")) {
                out.command(Command::KeepAsTest);
            }
            return;
        };
        let room = ui.available_rect_before_wrap();
        let (list, rest) = room.split_left_right_at_x(room.left() + size::SIDE_LIST.min(room.width() / 3.0));
        ui.advance_cursor_after_rect(room);
        ui.painter().vline(list.right(), list.y_range(), (size::HAIRLINE, colors(ui).border));
        inside(ui, "tests", list, Layout::default(), |ui| {
            let columns = [Column::fixed("", size::COLUMN_TINY), Column::growing("Test", size::COLUMN_NARROW, 1.0)];
            Grid::new("tests", &columns, work.tests.tests.len()).compact().tab_stop().show(ui, |row| {
                let (name, verdict) = &work.tests.tests[row.index];
                let (response, (icon, color)) =
                    (row.interact(&format!("{name}: {}", verdict.summary()), name == shown), sign(row.ui, verdict));
                paint_icon(row.ui, row.cell(0).center(), icon, color);
                let mut room = row.cell(1);
                if let Verdict::Differs(differences) = verdict {
                    let number =
                        paint_text(row.ui, room, Align::Max, &count(differences.count as u64), font::small(), color);
                    room.max.x = number.left() - size::GAP;
                }
                paint_text(row.ui, room, Align::Min, name, font::body(), colors(row.ui).text);
                if response.clicked() {
                    self.chosen = Some(name.clone());
                }
            });
        });
        inside(ui, "verdict", rest, Layout::default(), |ui| match verdict {
            Verdict::Passed => {
                _ = empty_state(ui, "The output is as it was kept", "The test runs again after each edit.", None)
            }
            Verdict::Differs(found) => differences(ui, found, work, out),
            Verdict::Failed(cause) => padded(ui, |ui| notice(ui, &format!("The run fails. {cause}"), colors(ui).red)),
            Verdict::NotRun(cause) => padded(ui, |ui| notice(ui, &format!("Not run: {cause}"), colors(ui).amber)),
        });
    }
}

fn differences(ui: &mut Ui, found: &Differences, work: &Workspace, out: &mut Outbox) {
    let columns = [
        Column::growing("Target", size::COLUMN_NARROW, 1.0),
        Column::growing("Record", size::COLUMN, 1.0),
        Column::growing("Field", size::COLUMN_NARROW, 1.5),
        Column::growing("Kept", size::COLUMN, 3.0),
        Column::growing("Now", size::COLUMN, 3.0),
    ];
    let more = found.count - found.first.len();
    let ink = |color| if work.tests.is_outdated { theme::faded(color) } else { color };
    Grid::new("differences", &columns, found.first.len() + usize::from(more > 0)).compact().tab_stop().show(
        ui,
        |row| {
            let colors = colors(row.ui);
            let Some(own) = found.first.get(row.index) else {
                row.text(1, &format!("{} more", count(more as u64)), font::body(), colors.muted);
                return;
            };
            let response = row.interact(&own.to_string(), false);
            row.text(0, &own.target, font::body(), colors.muted);
            row.text(1, &own.record, font::body(), colors.text);
            row.text(2, &own.field, font::body(), colors.text);
            row.text(3, &own.kept, font::mono(), ink(colors.muted));
            row.text(4, &own.now, font::mono(), ink(colors.amber));
            if response.on_hover_text_at_pointer(own.to_string()).clicked() {
                field_of(work.map(), own).into_iter().for_each(|field| out.select(Selection::Node(field)));
            }
        },
    );
}

fn field_of(map: &Map, difference: &Difference) -> Option<NodePath> {
    let kind = difference.record.rsplit_once(' ').filter(|(_, number)| number.parse::<u64>().is_ok());
    let ending = format!("/{}/{}", kind.map_or(&*difference.record, |(kind, _)| kind), difference.field);
    let mut nodes = map.descendants(&map.find_port(&difference.target)?).into_iter();
    nodes
        .find(|(path, node)| {
            matches!(node, Node::Field(own) if own.name == difference.field) && map.address(path).ends_with(&ending)
        })
        .map(|(path, _)| path)
}
