//! Adds or edits a dictionary: where its pairs come from, and what it answers for a missing or an empty key.

use std::mem::{discriminant, take};

use egui::{Align, Context, Event, ScrollArea, Ui};

use super::events::choices::{address_dropdown, walked_records};
use super::script::{Sample, ScriptEditor};
use crate::edit::{Edit, unique_name};
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{
    Button, Column, EscapeGuard, Grid, Step, TextInput, Wizard, boxed, dropdown, empty_state, explained_row, form_row,
    notice, script_row, section, segmented, severity_color, side_by_side,
};
use crate::engine::{Checked, check};
use crate::map::{Dictionary, Fallback, Key, Map, Owner};

pub struct DictionaryEditor {
    /// The map with the draft in it, under its old name so that its uses still find it.
    map: Map,
    checked: Checked,
    index: usize,
    is_new: bool,
    name: String,
    is_listed: bool,
    /// What was entered for the other kind of dictionary, kept in case the user switches back.
    other: Dictionary,
    /// The pair whose key takes the focus next.
    added: Option<usize>,
    script: Option<ScriptEditor>,
    untouched: Dictionary,
    guard: EscapeGuard,
}

pub fn fallback_text(fallback: &Fallback) -> String {
    match fallback {
        Fallback::Error => "An error".into(),
        Fallback::Null => "Null".into(),
        Fallback::Keep => "The key itself".into(),
        Fallback::Value(text) => format!("“{text}”"),
    }
}

/// Takes the first two fields of a dictionary's record as its key and its value.
fn suggest_pair(map: &mut Map, index: usize) {
    let Some(record) = map.find(&map.dictionaries[index].record) else { return };
    let checked = check(map);
    let items = (0..checked.map().node(&record).map_or(0, |node| node.items().len())).map(|item| record.child(item));
    let fields = items.filter(|item| checked.map().field(item).is_some());
    for (key, field) in [Key::LookupKey, Key::Value].into_iter().zip(fields) {
        let place = Owner::Dictionary(index).at(key);
        map.text_mut(&place).into_iter().for_each(|text| *text = checked.name_for(&place, &field));
    }
}

impl DictionaryEditor {
    /// With no index, it adds one.
    pub fn new(map: &Map, index: Option<usize>) -> Self {
        let mut map = map.clone();
        let index = index.filter(|index| *index < map.dictionaries.len());
        // What a map looks things up in is mostly the source that was added last.
        let record = walked_records(&map).last().map(|path| map.address(path)).unwrap_or_default();
        let mut other = Dictionary { record, ..Dictionary::default() };
        if index.is_none() {
            let name = unique_name("codes", |name| map.dictionaries.iter().any(|old| old.name == name));
            let record = if map.sources.len() > 1 { take(&mut other.record) } else { String::new() };
            map.dictionaries.push(Dictionary { name, record, ..Dictionary::default() });
        }
        let (is_new, index) = (index.is_none(), index.unwrap_or(map.dictionaries.len() - 1));
        if is_new {
            suggest_pair(&mut map, index);
        }
        let (name, is_listed) = (map.dictionaries[index].name.clone(), map.dictionaries[index].record.is_empty());
        if !is_listed {
            other.record.clear();
        }
        let (untouched, guard) = (map.dictionaries[index].clone(), EscapeGuard::default());
        Self {
            checked: check(&map),
            untouched,
            guard,
            map,
            index,
            is_new,
            name,
            is_listed,
            other,
            added: None,
            script: None,
        }
    }

    fn readiness(&self) -> Result<(), String> {
        let name = self.name.trim();
        match self.map.dictionaries.iter().enumerate().any(|(index, other)| index != self.index && other.name == name) {
            _ if name.is_empty() => Err("Give the dictionary a name.".into()),
            true => Err(format!("A dictionary is already named {name}.")),
            false => Ok(()),
        }
    }

    fn settings(&mut self, ui: &mut Ui) {
        let dictionary = &mut self.map.dictionaries[self.index];
        section(ui, "Dictionary", |_| ());
        let usage = format!("Script reads it with Lookup(\"{}\", key).", self.name.trim());
        explained_row(ui, "Name", &usage, |ui| TextInput::new("Dictionary name").show(ui, &mut self.name));
        explained_row(ui, "Missing key", "The answer for a key that is not in it.", |ui| {
            fallback(ui, "Missing key", &mut dictionary.missing)
        });
        explained_row(ui, "Empty key", "The answer for a key that is Null or empty.", |ui| {
            fallback(ui, "Empty key", &mut dictionary.empty)
        });
        form_row(ui, "Note", |ui| TextInput::new("Note").show(ui, &mut dictionary.note));
        for problem in
            self.checked.problems.iter().filter(|problem| problem.place.owner == Owner::Dictionary(self.index))
        {
            let part = match problem.place.key {
                Key::LookupKey => "Key: ",
                Key::Value => "Value: ",
                _ => "",
            };
            notice(ui, &format!("{part}{}", problem.message), severity_color(ui, problem.severity));
        }
    }

    fn contents(&mut self, ui: &mut Ui, work: &Workspace) {
        let dictionary = &mut self.map.dictionaries[self.index];
        if section(ui, "Pairs", |ui| {
            segmented(ui, &mut self.is_listed, &[(false, "From records"), (true, "Listed here")])
        }) {
            let other = &mut self.other;
            for (ours, theirs) in [
                (&mut dictionary.record, &mut other.record),
                (&mut dictionary.key, &mut other.key),
                (&mut dictionary.value, &mut other.value),
            ] {
                std::mem::swap(ours, theirs);
            }
            std::mem::swap(&mut dictionary.pairs, &mut other.pairs);
        }
        if self.is_listed {
            return pairs(ui, &mut dictionary.pairs, &mut self.added);
        }
        let map = self.checked.map();
        let records = walked_records(map);
        if form_row(ui, "Record", |ui| address_dropdown(ui, "Record", map, &mut dictionary.record, &records, None))
            && self.is_new
        {
            suggest_pair(&mut self.map, self.index);
        }
        for (label, key, sentence) in
            [("Key", Key::LookupKey, "Keys compare as text."), ("Value", Key::Value, "What Lookup returns.")]
        {
            let place = Owner::Dictionary(self.index).at(key);
            let Some(text) = self.map.text_mut(&place) else { continue };
            if explained_row(ui, label, sentence, |ui| script_row(ui, label, &self.checked, &place, text)) {
                self.script = Some(ScriptEditor::of_draft(&self.map, place, &Sample::of(work)));
            }
        }
    }
}

impl Dialog for DictionaryEditor {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        if self.map.dictionaries != self.checked.map().dictionaries {
            self.checked = check(&self.map);
        }
        let title = if self.is_new { "Add Dictionary" } else { "Edit Dictionary" };
        let step = Wizard::single(title, egui::vec2(size::DIALOG_LARGE.x, size::DIALOG.y), "Finish").show(ctx, |ui| {
            side_by_side(ui, 0.5, |ui, side| match side {
                Align::Min => ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.settings(ui)).inner,
                _ => self.contents(ui, work),
            });
            self.readiness()
        });
        self.script.take_if(|script| !script.show_for_draft(ctx, &Sample::of(work), &mut self.map));
        let step = self.guard.pass(ctx, step, self.map.dictionaries[self.index] != self.untouched);
        if step == Step::Finish {
            let (index, mut dictionary) = (self.index, take(&mut self.map.dictionaries[self.index]));
            dictionary.name = self.name.trim().into();
            dictionary.pairs.retain(|(key, value)| !(key.is_empty() && value.is_empty()));
            out.edit(if self.is_new {
                Edit::InsertDictionary { index, dictionary }
            } else {
                Edit::SetDictionary { index, dictionary }
            });
        }
        step == Step::Stay
    }
}

fn fallback(ui: &mut Ui, name: &str, fallback: &mut Fallback) {
    let choices = [Fallback::Error, Fallback::Null, Fallback::Keep, Fallback::Value(String::new())];
    let label = |choice: &Fallback| {
        if matches!(choice, Fallback::Value(_)) { "This value".into() } else { fallback_text(choice) }
    };
    ui.horizontal_top(|ui| {
        let mut kind = discriminant(fallback);
        if dropdown(
            ui,
            name,
            size::INPUT_SMALL + size::PAD,
            &mut kind,
            choices.iter().map(|choice| (discriminant(choice), label(choice))),
        ) {
            choices.into_iter().filter(|choice| discriminant(choice) == kind).for_each(|choice| *fallback = choice);
        }
        if let Fallback::Value(text) = fallback {
            TextInput::new(&format!("{name} value")).mono().show(ui, text);
        }
    });
}

fn pairs(ui: &mut Ui, pairs: &mut Vec<(String, String)>, added: &mut Option<usize>) {
    if let Some(rows) = pasted_rows(ui) {
        pairs.retain(|(key, value)| !(key.is_empty() && value.is_empty()));
        pairs.extend(rows);
    }
    let (focus, mut removed) = (added.take(), None);
    boxed(ui, ui.available_height() - size::CONTROL - size::GAP, |ui| {
        if pairs.is_empty() {
            empty_state(ui, "No pairs yet", "Add them one by one, or paste two columns from a spreadsheet.", None);
            return;
        }
        let columns = [
            Column::growing("Key", size::COLUMN, 1.0),
            Column::growing("Value", size::COLUMN, 1.5),
            Column::fixed("", size::CONTROL + size::PAD),
        ];
        let last = pairs.len() - 1;
        Grid::new("Pairs", &columns, pairs.len()).roomy().reveal(focus).show(ui, |row| {
            let (index, (key, value)) = (row.index, &mut pairs[row.index]);
            let response = row.controls(0, |ui| TextInput::new(&format!("Key {}", index + 1)).mono().show(ui, key));
            if focus == Some(index) {
                response.request_focus();
            }
            let response = row.controls(1, |ui| TextInput::new(&format!("Value {}", index + 1)).mono().show(ui, value));
            if index == last && response.lost_focus() && row.ui.input(|input| input.key_pressed(egui::Key::Enter)) {
                *added = Some(index + 1);
            }
            if row.controls(2, |ui| {
                Button::icon_only(icons::ICON_CLOSE, &format!("Remove pair {}", index + 1)).clicked(ui)
            }) {
                removed = Some(index);
            }
        });
        // A row that was out of view is drawn, and can take the focus, only after scrolling.
        if focus.is_some() && ui.memory(|memory| memory.focused().is_none()) {
            *added = focus;
        }
    });
    removed.into_iter().for_each(|index| drop(pairs.remove(index)));
    if Button::new("Add pair").icon(icons::ICON_ADD).clicked(ui) {
        *added = Some(pairs.len());
    }
    if *added == Some(pairs.len()) {
        pairs.push(Default::default());
        ui.memory_mut(|memory| memory.stop_text_input());
    }
}

/// Takes pasted text that has two columns, as a spreadsheet copies them.
fn pasted_rows(ui: &Ui) -> Option<Vec<(String, String)>> {
    let is_table = |event: &Event| matches!(event, Event::Paste(text) if text.contains('\t'));
    let Event::Paste(text) = ui.input_mut(|input| input.events.extract_if(.., |event| is_table(event)).next())? else {
        return None;
    };
    let pair = |line: &str| {
        let mut cells = line.split('\t').map(String::from);
        (cells.next().unwrap_or_default(), cells.next().unwrap_or_default())
    };
    Some(text.lines().map(pair).collect())
}
