//! Events and actions in a line of text, as the grids and the wizards' lists show them.

use egui::text::LayoutJob;
use egui::{Color32, Rect, Ui, pos2};

use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{append, append_script, paint_icon, severity_color};
use crate::editor::wizards::events::choices::address_label;
use crate::engine::{Problem, Severity};
use crate::map::{Action, ActionKind, Key, Map, On, Operation, Parameter, ParameterKind};

/// `GroupStarted · order_id`.
pub fn event_job(ui: &Ui, map: &Map, on: &On) -> LayoutJob {
    let mut line = Line { ui, map, job: LayoutJob::default(), color: colors(ui).text };
    append(&mut line.job, on.kind().entry().name, font::body(), line.color);
    match on {
        On::GroupStarted(group) | On::GroupEnded(group) => line.words(&group.fields.join(", ")),
        On::RecordRejected { reason: Some(code) } => line.words(&format!("code {code}")),
        On::RecordOperationStarted(filter) | On::RecordOperationEnded(filter) => {
            filter.operation.into_iter().for_each(|operation| line.words(&format!("{operation:?}")));
        }
        _ => {}
    }
    let mut flags = on.clone();
    line.parameters(
        on.kind().entry().parameters,
        |key| on.text(key),
        |name| flags.flag_mut(name).is_some_and(|flag| *flag),
    );
    line.job
}

/// `OutputRecord, Reject · code 7`.
pub fn actions_job(ui: &Ui, map: &Map, actions: &[Action]) -> LayoutJob {
    let mut line = Line { ui, map, job: LayoutJob::default(), color: colors(ui).text };
    for action in actions {
        if !line.job.is_empty() {
            append(&mut line.job, ",  ", font::body(), colors(ui).faint);
        }
        line.color = action_color(ui, action.kind());
        append(&mut line.job, action.kind().entry().name, font::body(), line.color);
        if let Action::OutputRecord(output) = action
            && output.operation != Operation::Insert
        {
            line.words(&format!("{:?}", output.operation));
        }
        let mut flags = action.clone();
        line.parameters(
            action.kind().entry().parameters,
            |key| action.text(key),
            |name| flags.flag_mut(name).is_some_and(|flag| *flag),
        );
    }
    line.job
}

fn action_color(ui: &Ui, kind: ActionKind) -> Color32 {
    let colors = colors(ui);
    match kind {
        ActionKind::OutputRecord | ActionKind::OutputRecordSet | ActionKind::Aggregate | ActionKind::CloseRecord => {
            colors.green
        }
        ActionKind::Reject | ActionKind::Discard | ActionKind::Stop => colors.red,
        ActionKind::Break | ActionKind::Terminate | ActionKind::ClearRecord | ActionKind::ClearRecordSet => {
            colors.amber
        }
        ActionKind::ExecuteExpression | ActionKind::ExecuteCommand | ActionKind::RaiseUserDefinedEvent => colors.violet,
    }
}

struct Line<'a> {
    ui: &'a Ui,
    map: &'a Map,
    job: LayoutJob,
    color: Color32,
}

impl Line<'_> {
    fn words(&mut self, words: &str) {
        if !words.is_empty() {
            append(&mut self.job, &format!(" · {}", words.replace(char::is_control, " ")), font::body(), self.color);
        }
    }

    /// Appends the texts and flags that are set.
    fn parameters<'t>(
        &mut self,
        parameters: &[Parameter],
        text: impl Fn(Key) -> Option<&'t String>,
        mut flag: impl FnMut(&str) -> bool,
    ) {
        let text = |key| text(key).map_or("", |text| text.trim());
        for parameter in parameters {
            match parameter.kind {
                ParameterKind::Expression(Key::Expression) if !text(Key::Expression).is_empty() => {
                    append(&mut self.job, " · ", font::body(), self.color);
                    append_script(self.ui, &mut self.job, text(Key::Expression));
                }
                ParameterKind::Expression(key) if !text(key).is_empty() => {
                    self.words(&format!("{} {}", parameter.name, text(key)))
                }
                ParameterKind::Text(key) => self.words(text(key)),
                ParameterKind::Flag if flag(parameter.name) => self.words(&parameter.name.replace('_', " ")),
                ParameterKind::TargetRecord => self.words(&address_label(self.map, text(Key::Record))),
                ParameterKind::WalkablePort => self.words(text(Key::Source)),
                ParameterKind::MemoryTarget | ParameterKind::CommandTarget => self.words(text(Key::Target)),
                _ => {}
            }
        }
    }
}

/// Marks the right end of `cell` with the worst of `problems`, and returns the room that is left.
pub fn problem_mark<'a>(ui: &Ui, cell: Rect, problems: impl Iterator<Item = &'a Problem>) -> Rect {
    let Some(severity) = problems.map(|problem| problem.severity).min() else { return cell };
    let icon = if severity == Severity::Error { icons::ICON_ERROR } else { icons::ICON_WARNING };
    paint_icon(ui, pos2(cell.right() - size::ICON / 2.0, cell.center().y), icon, severity_color(ui, severity));
    cell.with_max_x(cell.right() - size::ICON - size::GAP_SMALL)
}
