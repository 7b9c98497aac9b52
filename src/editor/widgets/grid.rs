//! The one widget behind every tree, list and table. It lays out only the rows and columns in view.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{
    Align, Color32, FocusDirection, FontId, Id, Key, Layout, Modifiers, Order, Rangef, Rect, Response, Role,
    ScrollArea, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2,
};

use super::{inside, paint_job, paint_text, strip};
use crate::editor::theme::{colors, font, size};

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    /// The least width.
    pub width: f32,
    /// Its share of the room that is left over.
    pub grow: f32,
    pub align: Align,
    /// Its title is shown as a warning.
    pub is_marked: bool,
}

impl Column {
    pub fn fixed(title: impl Into<String>, width: f32) -> Self {
        Self { title: title.into(), width, grow: 0.0, align: Align::Min, is_marked: false }
    }

    pub fn growing(title: impl Into<String>, width: f32, grow: f32) -> Self {
        Self { grow, ..Self::fixed(title, width) }
    }

    pub fn right(self) -> Self {
        Self { align: Align::Max, ..self }
    }
}

/// How a row stands out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    None,
    Selected,
    Related,
}

impl From<bool> for Mark {
    fn from(selected: bool) -> Self {
        if selected { Self::Selected } else { Self::None }
    }
}

/// Fills the rest of its `Ui`. It has a header if a column has a title.
pub struct Grid<'a> {
    name: &'a str,
    columns: &'a [Column],
    rows: usize,
    row_height: f32,
    reveal: Option<usize>,
    rows_ahead: usize,
    reveal_column: Option<usize>,
    is_tab_stop: bool,
    takes_focus: bool,
}

pub struct GridOutput {
    /// Where the rows are seen.
    pub viewport: Rect,
    /// Where the first row starts, which may be above the viewport.
    pub top: f32,
}

impl<'a> Grid<'a> {
    /// With no columns, each row is one cell.
    pub fn new(name: &'a str, columns: &'a [Column], rows: usize) -> Self {
        Self {
            name,
            columns,
            rows,
            row_height: size::GRID_ROW,
            reveal: None,
            rows_ahead: 0,
            reveal_column: None,
            is_tab_stop: false,
            takes_focus: false,
        }
    }

    pub fn compact(self) -> Self {
        Self { row_height: size::ROW, ..self }
    }

    pub fn row_height(self, row_height: f32) -> Self {
        Self { row_height, ..self }
    }

    /// For rows that hold inputs.
    pub fn roomy(self) -> Self {
        Self { row_height: size::CONTROL + size::GAP, ..self }
    }

    /// Scrolls this row into view, with the one above it.
    pub fn reveal(self, row: Option<usize>) -> Self {
        Self { reveal: row, ..self }
    }

    /// A row that is scrolled into view brings this many below it along.
    pub fn looking_ahead(self, rows_ahead: usize) -> Self {
        Self { rows_ahead, ..self }
    }

    pub fn reveal_column(self, column: Option<usize>) -> Self {
        Self { reveal_column: column, ..self }
    }

    /// Tab stops at one row, the arrows move on, and Enter clicks. Every grid in a dialog is like that.
    pub fn tab_stop(self) -> Self {
        Self { is_tab_stop: true, ..self }
    }

    pub fn takes_focus(self, takes_focus: bool) -> Self {
        Self { takes_focus, ..self }
    }

    /// The row that Tab stops at, after this frame's keys, and whether they have moved the focus to it.
    fn cursor(&self, ui: &Ui, id: Id, shown: Range<usize>) -> Option<(usize, bool)> {
        let last = self.rows.checked_sub(1).filter(|_| self.is_tab_stop || ui.layer_id().order == Order::Foreground)?;
        let before: usize = ui.data(|data| data.get_temp(id)).unwrap_or(0);
        let has_focus = ui.memory(|memory| memory.has_focus(id.with(before)));
        let page = shown.len().saturating_sub(1).cast_signed();
        let steps = [
            (Key::ArrowUp, -1),
            (Key::ArrowDown, 1),
            (Key::PageUp, -page),
            (Key::PageDown, page),
            (Key::Home, isize::MIN),
            (Key::End, isize::MAX),
        ];
        let step = steps
            .into_iter()
            .find(|(key, _)| has_focus && ui.input_mut(|input| input.consume_key(Modifiers::NONE, *key)));
        let row = match step {
            Some((_, by)) => before.saturating_add_signed(by),
            None if has_focus || shown.contains(&before) => before,
            None => shown.start,
        }
        .min(last);
        ui.data_mut(|data| data.insert_temp(id, row));
        let is_moved = step.is_some() || self.takes_focus || has_focus && row != before;
        if is_moved {
            ui.memory_mut(|memory| {
                memory.move_focus(FocusDirection::None);
                memory.request_focus(id.with(row));
            });
        }
        Some((row, is_moved))
    }

    /// The left edge of each column and the right edge of the last.
    fn edges(&self, width: f32) -> Vec<f32> {
        let margin = size::PAD - size::GAP;
        let spare = (width - 2.0 * margin - self.columns.iter().map(|column| column.width).sum::<f32>()).max(0.0);
        let shares = self.columns.iter().map(|column| column.grow).sum::<f32>().max(f32::EPSILON);
        let ends = self.columns.iter().scan(margin, |edge, column| {
            *edge += column.width + (spare * column.grow / shares).floor();
            Some(*edge)
        });
        std::iter::once(margin).chain(ends).collect()
    }

    pub fn show(self, ui: &mut Ui, mut draw: impl FnMut(&mut GridRow<'_>)) -> GridOutput {
        let header = self.columns.iter().any(|column| !column.title.is_empty()).then(|| strip(ui, size::ROW));
        let edges = self.edges(ui.available_width());
        let width = edges.last().map_or(0.0, |edge| edge + size::GAP).max(ui.available_width());
        let id = ui.make_persistent_id(self.name);
        let area = ScrollArea::both().id_salt(self.name).auto_shrink(false).animated(false).min_scrolled_height(0.0);
        let output = area.show_viewport(ui, |ui, view| {
            let origin = ui.max_rect().min;
            ui.set_min_size(vec2(width, self.rows as f32 * self.row_height + size::GAP_SMALL));
            let rect_of = |row: usize| {
                Rect::from_min_size(origin + vec2(0.0, row as f32 * self.row_height), vec2(width, self.row_height))
            };
            let shown = (view.top() / self.row_height) as usize
                ..((view.bottom() / self.row_height).ceil() as usize).min(self.rows);
            let (cursor, is_moved) = self.cursor(ui, id, shown.clone()).unzip();
            let reveal = self.reveal.or(cursor.filter(|_| is_moved == Some(true)));
            if reveal.or(self.reveal_column).is_some() {
                let center = ui.clip_rect().center();
                let x = self
                    .reveal_column
                    .map_or(center.x..=center.x, |at| origin.x + edges[at]..=origin.x + edges[at + 1]);
                let y = reveal.map_or(center.y..=center.y, |row| {
                    rect_of(row.saturating_sub(1)).top()..=rect_of(row + self.rows_ahead).bottom()
                });
                ui.scroll_to_rect(Rect::from_x_y_ranges(x, y), None);
            }
            scroll_while_dragging(ui);
            let first = edges.partition_point(|edge| *edge <= view.left()).saturating_sub(1);
            let visible = first..edges.partition_point(|edge| *edge < view.right()).min(self.columns.len());
            // A row that is not drawn would lose the focus.
            for index in cursor.filter(|row| !shown.contains(row)).into_iter().chain(shown) {
                let (rect, id, visible) = (rect_of(index), id.with(index), visible.clone());
                let is_cursor = cursor == Some(index);
                draw(&mut GridRow { ui, index, rect, id, is_cursor, visible, columns: self.columns, edges: &edges });
            }
            (origin, visible)
        });
        let (origin, visible) = output.inner;
        if let Some(header) = header {
            inside(ui, "titles", header, Layout::default(), |ui| {
                ui.shrink_clip_rect(header);
                ui.painter().rect_filled(header, 0, colors(ui).band);
                let rect = Rect::from_min_size(pos2(origin.x, header.top()), vec2(width, header.height()));
                let row =
                    GridRow { ui, index: 0, rect, id, is_cursor: false, visible, columns: self.columns, edges: &edges };
                for column in row.visible_columns() {
                    let (own, colors) = (&self.columns[column], colors(row.ui));
                    row.text(
                        column,
                        &own.title,
                        font::column(),
                        if own.is_marked { colors.amber } else { colors.muted },
                    );
                }
            });
        }
        GridOutput { viewport: output.inner_rect, top: origin.y }
    }
}

/// Rows that are held near the top or bottom edge scroll the grid.
fn scroll_while_dragging(ui: &Ui) {
    let view = ui.clip_rect();
    let pointer = ui.ctx().pointer_latest_pos().filter(|_| egui::DragAndDrop::has_any_payload(ui.ctx()));
    let Some(pointer) = pointer.filter(|at| view.expand2(vec2(0.0, size::PANE_HEADER)).contains(*at)) else { return };
    let beyond = pointer.y - view.y_range().shrink(size::GAP.min(view.height() / 2.0)).clamp(pointer.y);
    if beyond != 0.0 {
        ui.scroll_with_delta(vec2(0.0, -beyond / 2.0));
        ui.ctx().request_repaint();
    }
}

pub struct GridRow<'a> {
    pub ui: &'a mut Ui,
    pub index: usize,
    pub rect: Rect,
    pub id: Id,
    is_cursor: bool,
    visible: Range<usize>,
    columns: &'a [Column],
    edges: &'a [f32],
}

impl GridRow<'_> {
    /// Names the row, paints its highlight, and senses clicks and drags. Call it before painting cells.
    pub fn interact(&self, name: &str, mark: impl Into<Mark>) -> Response {
        let (mark, colors) = (mark.into(), colors(self.ui));
        let sense = if self.is_cursor { Sense::click_and_drag() } else { Sense::CLICK | Sense::DRAG };
        let response = self.ui.interact(self.rect, self.id, sense);
        if response.has_focus() {
            let ring = (size::HAIRLINE, colors.accent);
            self.ui.painter().rect_stroke(self.highlight(), size::RADIUS_SMALL, ring, StrokeKind::Outside);
        }
        response.widget_info(|| WidgetInfo::selected(Role::Row, self.ui.is_enabled(), mark == Mark::Selected, name));
        let fill = match mark {
            Mark::Selected => colors.selected,
            Mark::Related => colors.related,
            Mark::None if response.contains_pointer() => colors.band,
            Mark::None => return response,
        };
        self.ui.painter().rect_filled(self.highlight(), size::RADIUS_SMALL, fill);
        response
    }

    pub fn highlight(&self) -> Rect {
        self.rect.shrink2(vec2(size::ROW_INSET, size::HAIRLINE))
    }

    /// Frames the part of the row that is being asked about.
    pub fn frame(&self, rect: Rect) {
        let colors = colors(self.ui);
        let stroke = (size::HAIRLINE, colors.accent);
        self.ui.painter().rect(rect, size::RADIUS_SMALL, colors.selected, stroke, StrokeKind::Inside);
    }

    pub fn visible_columns(&self) -> Range<usize> {
        self.visible.clone()
    }

    /// The room for a cell's content.
    pub fn cell(&self, column: usize) -> Rect {
        let span = match self.edges.get(column..column + 2) {
            Some([left, right]) => Rangef::new(self.rect.left() + left, self.rect.left() + right).shrink(size::GAP),
            _ => self.rect.x_range().shrink(size::PAD),
        };
        // Text that starts at the left would run on from a number that ends at the right.
        let follows_number = column > 0 && [column - 1, column].map(|at| self.align(at)) == [Align::Max, Align::Min];
        let indent = if follows_number { size::PAD - size::GAP_SMALL } else { 0.0 };
        Rect::from_x_y_ranges(span.min + indent..=span.max, self.rect.y_range())
    }

    fn align(&self, column: usize) -> Align {
        self.columns.get(column).map_or(Align::Min, |column| column.align)
    }

    pub fn text(&self, column: usize, text: &str, font: FontId, color: Color32) -> Rect {
        paint_text(self.ui, self.cell(column), self.align(column), text, font, color)
    }

    pub fn job(&self, column: usize, job: LayoutJob) -> Rect {
        paint_job(self.ui, self.cell(column), self.align(column), job)
    }

    /// Puts controls in a cell.
    pub fn controls<R>(&mut self, column: usize, content: impl FnOnce(&mut Ui) -> R) -> R {
        let (rect, name) = (self.cell(column), format!("cell {} {column}", self.index));
        inside(self.ui, &name, rect, Layout::left_to_right(Align::Center), content)
    }
}
