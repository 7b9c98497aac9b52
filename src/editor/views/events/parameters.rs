//! The map's parameters, edited in their grid.

use egui::Ui;

use super::rows::Rows;
use super::tools::{command_buttons, fits_list, moved_entry, uses_text};
use crate::edit::{Edit, unique_name};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{Button, Column, Grid, GridRow, TextInput, empty_state, pane_header, script_line, select};
use crate::engine::Subject;
use crate::map::Map;

#[derive(Default)]
pub struct ParameterList {
    rows: Rows,
    /// The selected row's name, or else its value, takes the focus when it is next drawn.
    focus: Option<Input>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Name,
    Value,
}

impl ParameterList {
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let map = work.map();
        let shown: Vec<_> = (0..map.parameters.len()).collect();
        self.rows.take_keys(ui, work, &shown);
        let asked = pane_header(ui, "Parameters", "a run takes another value with --set NAME=VALUE", |ui| {
            let commands = [Command::MoveUp, Command::MoveDown, Command::Delete];
            let clicked = command_buttons(ui, "parameter", &commands, |command| self.can(command, map));
            clicked.or(Button::new("Add parameter").icon(icons::ICON_ADD).clicked(ui).then_some(Command::Add))
        });
        if shown.is_empty() {
            empty_state(
                ui,
                "No parameters yet: choose Add parameter",
                "A parameter is a value that can differ from run to run.",
                None,
            );
        } else {
            let columns = [
                Column::fixed("Name", size::COLUMN_WIDE),
                Column::growing("Value", size::COLUMN_WIDE, 1.0),
                Column::growing("In a file name", size::COLUMN, 0.3),
                Column::growing("In script", size::COLUMN_WIDE, 0.3),
                Column::fixed("Used", size::COLUMN).right(),
            ];
            let grid = Grid::new("Parameters", &columns, shown.len()).roomy().reveal(self.rows.take_reveal(&shown));
            grid.show(ui, |row| self.row(row, &shown, work, out));
        }
        asked.into_iter().for_each(|command| self.perform(command, work, out));
    }

    fn row(&mut self, row: &mut GridRow<'_>, shown: &[usize], work: &Workspace, out: &mut Outbox) {
        let index = row.index;
        let Some((name, value)) = work.map().parameters.get_index(index) else { return };
        let response = row.interact(&format!("Parameter {name}"), self.rows.contains(index));
        self.rows.point(&response, shown, index);
        let subject = Subject::Parameter(name.clone());
        row.controls(0, |ui| {
            let label = format!("Name of parameter {}", index + 1);
            let input = self.focused(ui, TextInput::new(&label).mono(), Input::Name, index, name);
            if let Some(name) = input.show_deferred(ui, name) {
                out.edit(Edit::Rename { subject: subject.clone(), name });
            }
        });
        row.controls(1, |ui| {
            let (label, mut text) = (format!("Value of parameter {}", index + 1), value.clone());
            let response =
                self.focused(ui, TextInput::new(&label).mono(), Input::Value, index, value).show(ui, &mut text);
            if response.changed() {
                out.typed(Edit::SetParameter { name: name.clone(), value: text }, &label);
            } else if response.lost_focus() {
                out.end_typing();
            }
        });
        row.text(2, &format!("$({name})"), font::mono(), colors(row.ui).muted);
        row.job(3, script_line(row.ui, &format!("MacroValue(\"{name}\")")));
        row.text(4, &uses_text(work, &subject), font::body(), colors(row.ui).muted);
    }

    /// Gives the input the focus if it is due, and selects its row while it has it.
    fn focused<'a>(&mut self, ui: &Ui, input: TextInput<'a>, which: Input, index: usize, text: &str) -> TextInput<'a> {
        if self.rows.contains(index) {
            if self.focus.take_if(|focus| *focus == which).is_some() {
                select(ui, input.id(ui), text, 0..text.len());
            }
        } else if self.focus.is_none() && ui.memory(|memory| memory.has_focus(input.id(ui))) {
            self.rows.select(vec![index]);
        }
        input
    }

    pub fn can(&self, command: Command, map: &Map) -> bool {
        fits_list(command, self.rows.single(map.parameters.len()), map.parameters.len())
    }

    pub fn perform(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        let parameters = &work.map().parameters;
        let row = self.rows.single(parameters.len());
        match command {
            Command::Add | Command::Duplicate => {
                let copied = row.filter(|_| command == Command::Duplicate).and_then(|row| parameters.get_index(row));
                let (name, value) = copied.map_or(("NAME", ""), |(name, value)| (name, value));
                out.edit(Edit::SetParameter {
                    name: unique_name(name, |name| parameters.contains_key(name)),
                    value: value.into(),
                });
                self.rows.select(vec![parameters.len()]);
                self.focus = Some(Input::Name);
            }
            Command::Rename => self.focus = Some(Input::Name),
            Command::Change => self.focus = Some(Input::Value),
            Command::Delete => {
                let names = parameters.keys().enumerate().filter(|(index, _)| self.rows.contains(*index));
                out.edit(Edit::group(
                    "Delete parameter",
                    names.map(|(_, name)| Edit::DeleteParameter(name.clone())).collect(),
                ));
                self.rows.select(Vec::new());
            }
            _ => {
                if let Some((from, index, to)) = moved_entry(command, row, parameters.len()) {
                    out.edit(Edit::MoveParameter { from, index });
                    self.rows.select(vec![to]);
                }
            }
        }
    }
}
