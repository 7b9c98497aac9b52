//! A source's or a target's records as a table. A record shares its line with the first of each kind of child.

use std::collections::BTreeSet;
use std::ops::Range;

use egui::{Align, Ui, vec2};

use crate::editor::state::Workspace;
use crate::editor::theme::{self, colors, font, size};
use crate::editor::widgets::{Column, Grid, GridRow, Mark, count, empty_state, notice, padded};
use crate::engine::{SourceSample, TargetSample};
use crate::formats::Layout;
use crate::map::{NodePath, Operation, Side};
use crate::value::{Type, Value};

/// How many rows decide a column's width, and how many characters it may have.
const MEASURED_ROWS: usize = 30;
const WIDEST: usize = 40;
/// A very wide table measures fewer rows, to stay within this many cells.
const MEASURED_CELLS: usize = 10_000;

#[derive(Clone, Copy)]
enum Sample<'a> {
    Source(usize, &'a SourceSample),
    Target(&'a TargetSample),
}

impl<'a> Sample<'a> {
    fn of(work: &'a Workspace, port: &NodePath) -> Option<Self> {
        match port.side {
            Side::Source => Some(Self::Source(port.port, work.preview.as_ref()?.sources.get(port.port)?)),
            Side::Target => work.output()?.targets.get(port.port).map(Self::Target),
        }
    }

    fn layout(self) -> &'a Layout {
        match self {
            Self::Source(_, sample) => &sample.layout,
            Self::Target(sample) => &sample.layout,
        }
    }

    fn row(self, index: usize) -> Option<(usize, &'a [Value])> {
        match self {
            Self::Source(_, sample) => sample.rows.get(index).map(|row| (row.record, &*row.values)),
            Self::Target(sample) => sample.rows.get(index).map(|row| (row.record, &*row.values)),
        }
    }

    fn text(self, record: usize, field: usize, value: &Value) -> String {
        match self {
            Self::Source(..) => value.to_string(),
            Self::Target(sample) => sample.layout.records[record].fields[field].shown(value),
        }
    }

    fn fault(self, index: usize, field: usize) -> Option<&'a str> {
        let Self::Source(_, sample) = self else { return None };
        sample.rows[index].faults.iter().find(|(at, _)| at.is_none_or(|at| at == field)).map(|(_, text)| &**text)
    }

    /// What a write does, unless it inserts.
    fn operation(self, index: usize) -> Option<Operation> {
        let Self::Target(sample) = self else { return None };
        Some(sample.rows.get(index)?.operation).filter(|operation| *operation != Operation::Insert)
    }

    fn source_row(self, index: usize) -> Option<(usize, usize)> {
        match self {
            Self::Source(port, _) => Some((port, index)),
            Self::Target(sample) => sample.rows[index].origin.row.map(|(port, row)| (port as usize, row as usize)),
        }
    }
}

pub struct Click {
    pub source_row: Option<(usize, usize)>,
    pub field: Option<NodePath>,
    /// The row of the sample, and the field in it.
    pub cell: (usize, usize),
}

#[derive(Default)]
pub struct RecordTable {
    /// The cells to mark as turned Null.
    pub(super) nulls: std::sync::Arc<crate::engine::SpreadNulls>,
    built_for: Option<(u64, NodePath)>,
    columns: Vec<Column>,
    /// The record and field of each column after the first.
    cells: Vec<(usize, usize)>,
    /// The rows on each line.
    lines: Vec<Range<usize>>,
    /// The row and the field that are being explained.
    pub asked: Option<(usize, usize)>,
    followed_cell: Option<(usize, usize)>,
    followed_row: (usize, usize),
    followed_field: Option<(usize, Option<usize>)>,
}

impl RecordTable {
    fn build(&mut self, sample: Sample<'_>) {
        let layout = sample.layout();
        let rows = || (0..).map_while(|index| sample.row(index));
        self.lines.clear();
        let mut on_line = BTreeSet::new();
        for (index, (record, _)) in rows().enumerate() {
            let own = &layout.records[record];
            match self.lines.last_mut() {
                Some(line) if own.parent.is_some() && on_line.range(record..own.end).next().is_none() => line.end += 1,
                _ => {
                    self.lines.push(index..index + 1);
                    on_line.clear();
                }
            }
            on_line.insert(record);
        }
        let has_operations = self.lines.iter().any(|line| sample.operation(line.start).is_some());
        let digits = count(self.lines.len() as u64).len().max(2) + if has_operations { " Update".len() } else { 0 };
        self.columns = vec![Column::fixed("#", digits as f32 * size::CHARACTER + size::PAD_LARGE)];
        self.cells.clear();
        let mut measured = vec![Vec::new(); layout.records.len()];
        let fields: usize = layout.records.iter().map(|record| record.fields.len()).sum();
        let most = (MEASURED_CELLS / fields.max(1)).clamp(1, MEASURED_ROWS);
        for (record, values) in rows() {
            if measured[record].len() < most {
                measured[record].push(values);
            }
        }
        // A schema may have hundreds of records that nothing fills.
        let filled = layout.records.iter().zip(&measured).enumerate().filter(|(_, (_, rows))| !rows.is_empty());
        for (number, (record, measured)) in filled {
            for (index, field) in record.fields.iter().enumerate() {
                let values = || measured.iter().filter_map(|values| values.get(index));
                let is_headed = layout.records.len() > 1 && index == 0;
                let title = if is_headed { format!("{} · {}", record.name, field.name) } else { field.name.clone() };
                let widths = values().map(|value| sample.text(number, index, value).chars().count());
                let letters = widths.fold(title.chars().count(), usize::max).min(WIDEST);
                let mut column = Column::fixed(title, (letters as f32 * size::CHARACTER).ceil() + 2.0 * size::PAD);
                if values().find_map(Value::kind).is_some_and(Type::is_number) {
                    column.align = Align::Max;
                }
                self.columns.push(column);
                self.cells.push((number, index));
            }
        }
        // Spare room widens the columns, but only so far that a row still reads as one.
        self.columns.iter_mut().skip(1).for_each(|column| column.grow = 1.0);
        self.columns.push(Column::growing("", 0.0, 10_usize.saturating_sub(self.cells.len()) as f32));
    }

    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, port: &NodePath) -> Option<Click> {
        let Some(sample) = Sample::of(work, port) else {
            empty_state(ui, "Reading…", "The records show here in a moment.", None);
            return None;
        };
        let key = Some((work.preview_serial, port.clone()));
        if self.built_for != key {
            self.built_for = key;
            self.build(sample);
        }
        if let Sample::Source(_, SourceSample { error: Some(error), .. }) = sample {
            padded(ui, |ui| notice(ui, error, colors(ui).red));
        } else if self.lines.is_empty() {
            empty_state(ui, "No records", "Check the file and its settings.", None);
        }
        if self.lines.is_empty() {
            return None;
        }
        let is_current = |line: &Range<usize>| line.clone().any(|row| sample.source_row(row) == Some(work.current_row));
        let has_stepped = std::mem::replace(&mut self.followed_row, work.current_row) != work.current_row;
        let reveal = if has_stepped { self.lines.iter().position(is_current) } else { None };
        let is_newly_asked = std::mem::replace(&mut self.followed_cell, self.asked) != self.asked;
        let asked_line = self.asked.map(|(row, _)| self.lines.partition_point(|line| line.end <= row));
        let reveal = asked_line.filter(|_| is_newly_asked || has_stepped).or(reveal);
        let selected = work
            .selection
            .node()
            .filter(|path| port.contains(path))
            .and_then(|path| sample.layout().locate(&path.items));
        let has_moved = std::mem::replace(&mut self.followed_field, selected) != selected;
        let column = selected.filter(|_| has_moved).and_then(|(record, field)| {
            self.cells.iter().position(|cell| *cell == (record, field.unwrap_or(0))).map(|cell| cell + 1)
        });
        for (column, cell) in self.columns.iter_mut().skip(1).zip(&self.cells) {
            column.is_marked = self.nulls.contains_key(cell);
        }
        let mut click = None;
        let grid = Grid::new(port.side.noun(), &self.columns, self.lines.len()).compact();
        grid.reveal(reveal).reveal_column(column).show(ui, |row| {
            let line = &self.lines[row.index];
            let mark = if is_current(line) { Mark::Related } else { Mark::None };
            let response = row.interact(&format!("{} line {}", port.side.noun(), row.index + 1), mark);
            let operation = sample.operation(line.start).map(|operation| format!(" {operation:?}")).unwrap_or_default();
            row.text(0, &(count(row.index as u64 + 1) + &operation), font::mono(), colors(row.ui).link);
            if response.clicked() {
                click =
                    Some(Click { source_row: sample.source_row(line.end - 1), field: None, cell: (line.end - 1, 0) });
            }
            for column in row.visible_columns() {
                let Some(&(record, field)) = column.checked_sub(1).and_then(|cell| self.cells.get(cell)) else {
                    continue;
                };
                let Some(index) = line.clone().find(|index| sample.row(*index).is_some_and(|(of, _)| of == record))
                else {
                    continue;
                };
                let is_selected = mark == Mark::Related && selected == Some((record, Some(field)));
                let is_chosen = self.asked.map_or(is_selected, |asked| asked == (index, field));
                let is_stale = work.is_outdated() && port.side == Side::Target;
                let rect = cell(row, column, sample, (index, field), is_chosen, is_stale);
                if let Some(nulls) = self.nulls.get(&(record, field)).filter(|nulls| nulls.rows.contains_key(&index)) {
                    row.text(column, "Null", font::mono(), colors(row.ui).amber);
                    if row.ui.rect_contains_pointer(rect) {
                        response.clone().on_hover_text_at_pointer(nulls.cause(Some(index)));
                    }
                }
                if let Some(fault) = sample.fault(index, field).filter(|_| row.ui.rect_contains_pointer(rect)) {
                    response.clone().on_hover_text_at_pointer(fault);
                }
                if response.clicked() && response.interact_pointer_pos().is_some_and(|at| rect.x_range().contains(at.x))
                {
                    let record = &sample.layout().records[record];
                    let path = NodePath { items: record.items.clone(), ..*port }.child(record.fields[field].item);
                    click =
                        Some(Click { source_row: sample.source_row(index), field: Some(path), cell: (index, field) });
                }
            }
        });
        click
    }
}

/// Paints one value, and returns the room of its cell.
fn cell(
    row: &GridRow<'_>,
    column: usize,
    sample: Sample<'_>,
    (index, field): (usize, usize),
    is_chosen: bool,
    is_stale: bool,
) -> egui::Rect {
    let (colors, rect) = (colors(row.ui), row.cell(column).expand2(vec2(size::GAP, -size::HAIRLINE)));
    if is_chosen {
        row.frame(rect);
    }
    if let Some((record, Some(value))) = sample.row(index).map(|(record, values)| (record, values.get(field))) {
        let color = if sample.fault(index, field).is_some() { colors.red } else { colors.text };
        row.text(
            column,
            &sample.text(record, field, value),
            font::mono(),
            if is_stale { theme::faded(color) } else { color },
        );
    }
    rect
}
