//! The map's parser policies, edited in their grid.

use egui::Ui;

use super::rows::Rows;
use super::tools::command_buttons;
use crate::edit::{Edit, unique_name};
use crate::editor::commands::Command;
use crate::editor::forms::fallback_choices;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{
    Button, Column, Grid, GridRow, TextInput, check_box, dropdown, empty_state, notice, pane_header, severity_color,
};
use crate::map::{Fallback, Key, Map, Policy};

#[derive(Default)]
pub struct PolicyList {
    pub rows: Rows,
}

impl PolicyList {
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let map = work.map();
        let shown: Vec<_> = (0..map.policies.len()).collect();
        self.rows.take_keys(ui, work, &shown);
        let asked = pane_header(ui, "Parser Policies", "a source field names one in its Details", |ui| {
            let commands = [Command::Duplicate, Command::Delete];
            let clicked = command_buttons(ui, "policy", &commands, |command| self.can(command, map));
            clicked.or(Button::new("Add policy").icon(icons::ICON_ADD).clicked(ui).then_some(Command::Add))
        });
        if let Some(problem) = work.checked.problems.iter().find(|problem| matches!(problem.place.key, Key::Policy(_)))
        {
            let message = format!("{}: {}", map.describe(&problem.place), problem.message);
            notice(ui, &message, severity_color(ui, problem.severity));
        }
        if shown.is_empty() {
            let advice = "A policy says once how numbers and dates are spelled, and what empty and bad values become.";
            empty_state(ui, "No parser policies yet: choose Add policy", advice, None);
        } else {
            let titles = ["Name", "", "Decimal mark", "Number mask", "Date mask", "Time mask", "DateTime mask"];
            let mut columns =
                titles.map(|title| Column::growing(title, size::COLUMN_NARROW + size::COLUMN_TINY, 0.5)).to_vec();
            columns.extend(
                ["If empty", "If it is bad"].map(|title| Column::growing(title, size::COLUMN - size::GAP, 1.0)),
            );
            let grid =
                Grid::new("Parser policies", &columns, shown.len()).roomy().reveal(self.rows.take_reveal(&shown));
            grid.show(ui, |row| self.row(row, &shown, &map.policies[row.index], out));
        }
        asked.into_iter().for_each(|command| self.perform(command, work, out));
    }

    fn row(&mut self, row: &mut GridRow<'_>, shown: &[usize], saved: &Policy, out: &mut Outbox) {
        let (index, mut policy) = (row.index, saved.clone());
        let response = row.interact(&format!("Policy {}", saved.name), self.rows.contains(index));
        self.rows.point(&response, shown, index);
        let label = |what: &str| format!("{what} of policy {}", index + 1);
        let settled = |ui: &mut Ui, what: &str, hint: &str, text: &mut String| {
            if let Some(new) = TextInput::new(&label(what)).mono().hint(hint).show_deferred(ui, text) {
                *text = new;
            }
        };
        row.controls(0, |ui| settled(ui, "Name", "", &mut policy.name));
        row.controls(1, |ui| _ = check_box(ui, "Default", &mut policy.is_default));
        row.controls(2, |ui| {
            let marks = [(None, "As read"), (Some('.'), "Point"), (Some(','), "Comma")];
            dropdown(ui, &label("Decimal mark"), f32::INFINITY, &mut policy.decimal, marks);
        });
        let masks = [
            ("Number mask", &mut policy.number),
            ("Date mask", &mut policy.date),
            ("Time mask", &mut policy.time),
            ("DateTime mask", &mut policy.date_time),
        ];
        for ((what, mask), column) in masks.into_iter().zip(3..) {
            row.controls(column, |ui| settled(ui, what, "None", mask));
        }
        for ((what, fallback), column) in
            [("If empty", &mut policy.on_empty), ("If it is bad", &mut policy.on_error)].into_iter().zip(7..)
        {
            row.controls(column, |ui| {
                let width = if let Fallback::Value(_) = fallback { ui.available_width() / 2.0 } else { f32::INFINITY };
                let choices = fallback_choices(fallback);
                dropdown(ui, &label(what), width, fallback, choices);
                if let Fallback::Value(text) = fallback {
                    settled(ui, &format!("{what}: the value"), "", text);
                }
            });
        }
        if policy != *saved {
            self.rows.select(vec![index]);
            out.edit(Edit::SetPolicy { index, policy });
        }
    }

    pub fn can(&self, command: Command, map: &Map) -> bool {
        command == Command::Add
            || matches!(command, Command::Duplicate | Command::Delete) && self.rows.single(map.policies.len()).is_some()
    }

    pub fn perform(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        let policies = &work.map().policies;
        if command == Command::Delete {
            let selected = (0..policies.len()).rev().filter(|index| self.rows.contains(*index));
            out.edit(Edit::group("Delete parser policy", selected.map(Edit::DeletePolicy).collect()));
            return self.rows.select(Vec::new());
        }
        let copied = self.rows.single(policies.len()).filter(|_| command == Command::Duplicate);
        let like = copied.map_or(Policy { name: "policy".into(), ..Policy::default() }, |row| policies[row].clone());
        let name = unique_name(&like.name, |name| policies.iter().any(|other| other.name == name));
        out.edit(Edit::SetPolicy { index: policies.len(), policy: Policy { name, is_default: false, ..like } });
        self.rows.select(vec![policies.len()]);
    }
}
