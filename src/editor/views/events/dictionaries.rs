//! The map's dictionaries, as a grid.

use egui::{Align, Ui};

use super::cells::problem_mark;
use super::rows::Rows;
use super::tools::{command_buttons, fits_list, moved_entry, uses_text};
use crate::edit::Edit;
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{
    Button, Column, Grid, GridRow, counted, empty_state, paint_text, pane_header, script_line,
};
use crate::editor::wizards::dictionary::{DictionaryEditor, fallback_text};
use crate::editor::wizards::events::choices::address_label;
use crate::engine::Subject;
use crate::map::{Map, Owner};

#[derive(Default)]
pub struct DictionaryList {
    pub rows: Rows,
}

impl DictionaryList {
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let map = work.map();
        let shown: Vec<_> = (0..map.dictionaries.len()).collect();
        self.rows.take_keys(ui, work, &shown);
        let mut asked = pane_header(ui, "Dictionaries", "script reads one with Lookup(\"name\", key)", |ui| {
            let commands = [Command::Change, Command::Duplicate, Command::MoveUp, Command::MoveDown, Command::Delete];
            let clicked = command_buttons(ui, "dictionary", &commands, |command| self.can(command, map));
            clicked.or(Button::new("Add dictionary").icon(icons::ICON_ADD).clicked(ui).then_some(Command::Add))
        });
        if shown.is_empty() {
            let advice = "A dictionary turns keys into values, from a source's records or from a list.";
            empty_state(ui, "No dictionaries yet: choose Add dictionary", advice, None);
        } else {
            let titles = ["Name", "Reads", "Key", "Value", "Missing key", "Empty key"];
            let mut columns = titles.map(|title| Column::growing(title, size::COLUMN, 1.0)).to_vec();
            columns.push(Column::fixed("Used", size::COLUMN).right());
            Grid::new("Dictionaries", &columns, shown.len()).reveal(self.rows.take_reveal(&shown)).show(ui, |row| {
                let name = format!("Dictionary {}", map.dictionaries[row.index].name);
                let response = row.interact(&name, self.rows.contains(row.index));
                self.rows.point(&response, &shown, row.index);
                asked = asked.or(response.double_clicked().then_some(Command::Change));
                paint_row(row, work);
            });
        }
        asked.into_iter().for_each(|command| self.perform(command, work, out));
    }

    pub fn can(&self, command: Command, map: &Map) -> bool {
        fits_list(command, self.rows.single(map.dictionaries.len()), map.dictionaries.len())
    }

    pub fn perform(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        let dictionaries = &work.map().dictionaries;
        match (command, self.rows.single(dictionaries.len())) {
            (Command::Add, _) => {
                out.open(DictionaryEditor::new(work.map(), None));
                self.rows.select(vec![dictionaries.len()]);
            }
            (Command::Change | Command::Rename, Some(row)) => out.open(DictionaryEditor::new(work.map(), Some(row))),
            (Command::Duplicate, Some(row)) => {
                out.edit(Edit::InsertDictionary { index: row + 1, dictionary: dictionaries[row].clone() });
                self.rows.select(vec![row + 1]);
            }
            (Command::Delete, _) => {
                let selected = (0..dictionaries.len()).rev().filter(|index| self.rows.contains(*index));
                out.edit(Edit::group("Delete dictionary", selected.map(Edit::DeleteDictionary).collect()));
                self.rows.select(Vec::new());
            }
            (_, row) => {
                if let Some((from, index, to)) = moved_entry(command, row, dictionaries.len()) {
                    out.edit(Edit::MoveDictionary { from, index });
                    self.rows.select(vec![to]);
                }
            }
        }
    }
}

fn paint_row(row: &GridRow<'_>, work: &Workspace) {
    let (ui, map, colors) = (&*row.ui, work.map(), colors(row.ui));
    let dictionary = &map.dictionaries[row.index];
    let problems = work.checked.problems.iter().filter(|problem| problem.place.owner == Owner::Dictionary(row.index));
    paint_text(ui, problem_mark(ui, row.cell(0), problems), Align::Min, &dictionary.name, font::body(), colors.text);
    let reads = match dictionary.record.as_str() {
        "" => counted(dictionary.pairs.len() as u64, "listed pair"),
        address => address_label(map, address),
    };
    row.text(1, &reads, font::body(), colors.text);
    row.job(2, script_line(ui, &dictionary.key));
    row.job(3, script_line(ui, &dictionary.value));
    row.text(4, &fallback_text(&dictionary.missing), font::body(), colors.muted);
    row.text(5, &fallback_text(&dictionary.empty), font::body(), colors.muted);
    row.text(6, &uses_text(work, &Subject::Dictionary(row.index)), font::body(), colors.muted);
}
