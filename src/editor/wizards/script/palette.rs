//! What can go into an expression: the fields with their values, and the functions with their examples.

use std::cell::OnceCell;

use egui::text::LayoutJob;
use egui::{Align, Label, ScrollArea, Ui};

use super::Sample;
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{
    Button, Grid, GridRow, TextInput, append, boxed, empty_state, highlighted, hint, matches_search, paint_text,
    segmented, signature, type_badge,
};
use crate::editor::wizards::events::choices::node_label;
use crate::engine::Checked;
use crate::map::{NodePath, Place, Side};
use crate::script::{self, Category, Function};

const DETAILS: f32 = 148.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Tab {
    #[default]
    Fields,
    Functions,
}

/// Text to put in the place of the selection. With `around`, the selection goes between the two.
pub struct Insertion {
    pub before: String,
    pub around: Option<&'static str>,
}

enum Row<T> {
    Heading(String),
    Entry(T),
}

#[derive(Default)]
pub struct Palette {
    tab: Tab,
    search: String,
    function: Option<&'static Function>,
    /// The fields that `search` finds, once they have been listed.
    found: OnceCell<Vec<Row<NodePath>>>,
}

impl Palette {
    /// For a script that reads no record.
    pub fn of_functions() -> Self {
        Self { tab: Tab::Functions, ..Self::default() }
    }

    pub fn show(&mut self, ui: &mut Ui, checked: &Checked, place: &Place, sample: &Sample<'_>) -> Option<Insertion> {
        ui.horizontal(|ui| {
            segmented(ui, &mut self.tab, &[(Tab::Fields, "Fields"), (Tab::Functions, "Functions")]);
            let typed =
                TextInput::new("Search fields and functions").hint("Search").show(ui, &mut self.search).changed();
            if typed {
                self.found.take();
            }
            // A search that only the other tab can answer goes there.
            if typed && self.fields(checked).is_empty() != self.functions().is_empty() {
                self.tab = if self.functions().is_empty() { Tab::Fields } else { Tab::Functions };
            }
        });
        match self.tab {
            Tab::Fields => self
                .show_fields(ui, checked, sample)
                .map(|field| Insertion { before: checked.name_for(place, &field), around: None }),
            Tab::Functions => self.show_functions(ui).map(|function| match function.signature().contains('(') {
                true => Insertion { before: format!("{}(", function.name), around: Some(")") },
                false => Insertion { before: function.name.into(), around: None },
            }),
        }
    }

    fn fields(&self, checked: &Checked) -> &[Row<NodePath>] {
        self.found.get_or_init(|| self.find_fields(checked))
    }

    fn find_fields(&self, checked: &Checked) -> Vec<Row<NodePath>> {
        let (map, mut rows) = (checked.map(), Vec::new());
        for path in Side::BOTH.into_iter().flat_map(|side| map.records(side)) {
            let items = map.record(&path).into_iter().flat_map(|record| record.items.iter().enumerate());
            let fields =
                items.filter(|(_, item)| item.as_field().is_some() && matches_search(item.name(), &self.search));
            add_section(
                &mut rows,
                format!("{} · {}", path.side.noun(), node_label(map, &path)),
                fields.map(|(index, _)| path.child(index)),
            );
        }
        rows
    }

    fn functions(&self) -> Vec<Row<&'static Function>> {
        let mut rows = Vec::new();
        let by_name = |function: &Function| matches_search(function.name, &self.search);
        if !self.search.trim().is_empty() {
            let described = |function: &&Function| !by_name(function) && matches_search(function.summary, &self.search);
            add_section(&mut rows, "By name".into(), script::functions().filter(|function| by_name(function)));
            add_section(&mut rows, "By description".into(), script::functions().filter(described));
            return rows;
        }
        for category in Category::ALL {
            add_section(
                &mut rows,
                category.title().into(),
                script::functions().filter(|function| function.category == category),
            );
        }
        rows
    }

    fn show_fields(&self, ui: &mut Ui, checked: &Checked, sample: &Sample<'_>) -> Option<NodePath> {
        let (rows, mut chosen) = (self.fields(checked), None);
        list(ui, "Fields", ui.available_height(), rows, |row, path| {
            let name = checked.map().node(path).map_or("", |node| node.name());
            let response = row.interact(&format!("Insert {name}"), false);
            if response.clicked() && !response.double_clicked() {
                chosen = Some(path.clone());
            }
            let (colors, cell) = (colors(row.ui), row.cell(0));
            let rest =
                cell.with_min_x(type_badge(row.ui, cell.left_center(), checked.type_of(path)).right() + size::GAP);
            let name = paint_text(row.ui, rest, Align::Min, name, font::body(), colors.text);
            let value = sample.value_of(path).map(ToString::to_string).unwrap_or_default();
            paint_text(
                row.ui,
                rest.with_min_x(name.right() + size::PAD),
                Align::Max,
                &value,
                font::mono(),
                colors.muted,
            );
        });
        chosen
    }

    fn show_functions(&mut self, ui: &mut Ui) -> Option<&'static Function> {
        let (rows, mut chosen) = (self.functions(), None);
        let listed =
            || rows.iter().filter_map(|row| if let Row::Entry(function) = row { Some(*function) } else { None });
        let shown = listed()
            .find(|function| self.function.is_some_and(|shown| shown.name == function.name))
            .or(listed().next());
        let details = DETAILS.min(ui.available_height() / 2.0);
        list(ui, "Functions", ui.available_height() - details, &rows, |row, function| {
            let is_shown = shown.is_some_and(|shown| shown.name == function.name);
            let response = row.interact(&format!("Function {}", function.name), is_shown);
            if response.clicked() {
                self.function = Some(function);
                chosen = Some(*function).filter(|_| is_shown && response.double_clicked());
            }
            row.job(0, signature(row.ui, function, None));
        });
        let function = shown?;
        ui.horizontal(|ui| {
            ui.with_layout(egui::Layout::right_to_left(Align::Center), |ui| {
                if Button::new("Insert").clicked(ui) {
                    chosen = Some(function);
                }
                ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(signature(ui, function, None)).truncate())
                });
            });
        });
        ScrollArea::vertical().id_salt("details").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
            hint(ui, function.summary);
            for (expression, value) in function.examples {
                let mut job: LayoutJob = highlighted(ui, expression);
                append(&mut job, "  →  ", font::small(), colors(ui).faint);
                append(&mut job, if value.is_empty() { "(empty)" } else { value }, font::mono(), colors(ui).muted);
                ui.add(Label::new(job).wrap().selectable(true));
            }
        });
        chosen
    }
}

fn add_section<T>(rows: &mut Vec<Row<T>>, heading: String, entries: impl Iterator<Item = T>) {
    let mut entries = entries.map(Row::Entry).peekable();
    rows.extend(entries.peek().map(|_| Row::Heading(heading)));
    rows.extend(entries);
}

fn list<T>(ui: &mut Ui, name: &str, height: f32, rows: &[Row<T>], mut entry: impl FnMut(&GridRow<'_>, &T)) {
    boxed(ui, height, |ui| {
        if rows.is_empty() {
            empty_state(ui, "Nothing matches", "Search for a part of a name.", None);
            return;
        }
        Grid::new(name, &[], rows.len()).compact().show(ui, |row| match &rows[row.index] {
            Row::Heading(heading) => drop(row.text(0, heading, font::column(), colors(row.ui).faint)),
            Row::Entry(value) => entry(row, value),
        });
    });
}
