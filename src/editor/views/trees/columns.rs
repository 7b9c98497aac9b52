//! A tree's annotation columns: which are shown, and what their cells say and do.

use egui::text::LayoutJob;
use egui::{Align, Popup, Rangef, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};

use super::Trees;
use super::annotate::{is_mandatory, set_mandatory};
use crate::edit::{Annotation, Annotations, quoted};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{
    Button, GridRow, append_script, menu_item, paint_check, paint_icon, paint_job, paint_text, strip,
};
use crate::map::{Field, Item, Map, NodePath, Side, SortKey, TreeEdit};

/// The width that a source's row and a target's keep for themselves, before columns get any.
const KEPT: [f32; 2] = [size::COLUMN_WIDE + size::COLUMN_TINY, size::PANE_MIN.x + size::COLUMN_NARROW];
/// The share of a tree's width that its columns may take in any case.
const LEAST_SHARE: f32 = 0.2;

#[derive(Default)]
pub struct Columns {
    used: Vec<Annotation>,
    /// What the user has switched, which holds whether the column is used or not.
    switched: [Option<bool>; Annotation::ALL.len()],
    /// Where each one lies in this frame.
    spans: Vec<(Annotation, Rangef)>,
}

fn offered(side: Side) -> &'static [Annotation] {
    match side {
        Side::Source => &Annotation::ALL,
        Side::Target => &[Annotation::Mandatory, Annotation::Parser],
    }
}

fn width(column: Annotation) -> f32 {
    match column {
        Annotation::Mandatory | Annotation::Dictionary => size::BUTTON_MIN + size::GAP,
        Annotation::Parser | Annotation::Sort => size::COLUMN - size::PAD,
        Annotation::Value | Annotation::Clone => size::COLUMN + size::PAD_LARGE,
    }
}

fn parser_text(field: &Field) -> Option<String> {
    let said = [
        (!field.format.is_empty()).then(|| field.format.clone()),
        field.scale.map(|places| format!("{places} places")),
        (!field.on_empty.is_null()).then(|| "if empty".into()),
        (!field.on_error.is_error()).then(|| "if bad".into()),
    ];
    Some(said.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

/// What a cell says, if its node has the annotation.
fn text(map: &Map, annotations: &Annotations, path: &NodePath, column: Annotation) -> Option<String> {
    let edit = annotations.get(path, column).map(|applied| &applied.edit);
    let last = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    Some(match (column, edit) {
        (Annotation::Mandatory, _) => is_mandatory(map, path).then(|| "Mandatory".into())?,
        (Annotation::Parser, Some(TreeEdit::Type(own))) => {
            parser_text(map.field(path)?).unwrap_or(own.kind.to_string())
        }
        (Annotation::Parser, _) => parser_text(map.field(path)?)?,
        (_, Some(TreeEdit::Constant { value, .. })) => quoted(value),
        (_, Some(TreeEdit::Expression { value, .. })) => value.clone(),
        (_, Some(TreeEdit::Copy { from, .. })) => format!("copy of {}", last(from)),
        (_, Some(TreeEdit::Dictionary { dictionary, .. })) => dictionary.clone(),
        (_, Some(TreeEdit::Sort { by, .. })) => {
            let key =
                |key: &SortKey| format!("{}{}", key.text(), if let SortKey::Desc(_) = key { " desc" } else { "" });
            by.iter().map(key).collect::<Vec<_>>().join(", ")
        }
        (_, Some(TreeEdit::Clone { at, condition, moves, first, .. })) => {
            let (first, how) = (if *first { "first " } else { "" }, if *moves { "from" } else { "of" });
            format!("{first}{how} {}{}{condition}", last(at), if condition.is_empty() { "" } else { " if " })
        }
        _ => return None,
    })
}

impl Columns {
    pub fn follow(&mut self, map: &Map, annotations: &Annotations, side: Side) {
        fn any_item(items: &[Item], test: fn(&Item) -> bool) -> bool {
            items.iter().any(|item| test(item) || item.as_record().is_some_and(|record| any_item(&record.items, test)))
        }
        let any = |test| map.ports(side).iter().any(|port| any_item(&port.records, test));
        let is_used = |column: &Annotation| match column {
            Annotation::Mandatory => any(|item| match item {
                Item::Field(field) => field.required,
                Item::Record(record) => record.required,
            }),
            _ if side == Side::Source && annotations.has(*column) => true,
            Annotation::Parser => any(|item| item.as_field().and_then(parser_text).is_some()),
            _ => false,
        };
        self.used = offered(side).iter().copied().filter(is_used).collect();
    }

    fn is_shown(&self, column: Annotation) -> bool {
        self.switched[column as usize].unwrap_or(self.used.contains(&column))
    }

    fn shown(&self) -> impl Iterator<Item = Annotation> + '_ {
        Annotation::ALL.into_iter().filter(|column| self.is_shown(*column))
    }

    /// How much wider the tree should be for its columns.
    pub fn extra_width(&self) -> f32 {
        (self.shown().map(width).sum::<f32>() - size::BUTTON_MIN).max(0.0)
    }

    /// The share of `room` by which the sources widen for their columns, as far as the lane and the targets can spare it.
    pub fn growth(&self, room: Rect, share: f32) -> f32 {
        let spare = room.width() * (1.0 - share) - size::LANE.min - KEPT[Side::Target as usize] - size::COLUMN;
        self.extra_width().min(spare).max(0.0) / room.width()
    }

    pub fn menu(&mut self, ui: &mut Ui, side: Side) {
        let name = format!("Columns of the {}s", side.noun());
        Popup::menu(&Button::icon_only(icons::ICON_VIEW_COLUMN, &name).show(ui)).show(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for &column in offered(side) {
                if menu_item(ui, column.title(), "", self.is_shown(column)).clicked() {
                    self.switched[column as usize] = Some(!self.is_shown(column));
                }
            }
            ui.separator();
            if menu_item(ui, "Those in use", "", self.switched.iter().all(Option::is_none)).clicked() {
                self.switched = Default::default();
            }
        });
    }

    /// Lays the columns out at the right of the tree, under a row of titles.
    pub fn titles(&mut self, ui: &mut Ui, side: Side) {
        let wanted: f32 = self.shown().map(width).sum();
        if wanted == 0.0 {
            return self.spans.clear();
        }
        let (bar, colors) = (strip(ui, size::ROW), colors(ui));
        let room = (bar.width() - KEPT[side as usize]).max(bar.width() * LEAST_SHARE).min(wanted);
        // Mandatory is only as wide as its title, so the others give way first.
        let fixed =
            Some(width(Annotation::Mandatory)).filter(|own| self.is_shown(Annotation::Mandatory) && room > 4.0 * own);
        let scale = (room - fixed.unwrap_or(0.0)) / (wanted - fixed.unwrap_or(0.0));
        let mut left = (bar.right() - size::GAP - room).round();
        let span = |column| {
            let from = left;
            left += fixed.filter(|_| column == Annotation::Mandatory).unwrap_or(width(column) * scale).round();
            (column, Rangef::new(from, left - size::GAP))
        };
        self.spans = self.shown().map(span).collect();
        ui.painter().rect_filled(bar, 0, colors.band);
        paint_text(ui, bar.shrink2(vec2(size::PAD, 0.0)), Align::Min, "Name", font::column(), colors.muted);
        for (column, span) in &self.spans {
            let rect = Rect::from_x_y_ranges(*span, bar.y_range());
            paint_text(ui, rect, Align::Min, column.title(), font::column(), colors.muted);
        }
    }

    /// The part of a row that the columns leave.
    pub fn rest_of(&self, row: Rect) -> Rect {
        self.spans.first().map_or(row, |(_, span)| row.with_max_x(span.min))
    }

    /// Where the value of a block's field is typed.
    pub fn value_room(&self, row: Rect) -> Rect {
        let right = row.right() - size::PAD;
        row.with_min_x(self.rest_of(row).right().min(right - size::COLUMN_WIDE)).with_max_x(right)
    }
}

impl Trees {
    /// Paints a row's cells. Returns whether one of them took the row's click.
    pub(super) fn cells(
        &mut self,
        row: &GridRow<'_>,
        path: &NodePath,
        response: &Response,
        work: &Workspace,
        out: &mut Outbox,
    ) -> bool {
        let (ui, map, colors) = (&*row.ui, work.map(), colors(row.ui));
        let (is_field, mut clicked) = (map.field(path).is_some(), None);
        for &(column, span) in self.trees[path.side as usize].columns.spans.iter().filter(|_| !path.is_port()) {
            let rect = Rect::from_x_y_ranges(span, row.rect.y_range());
            // A click that only means to select the row must not tick the box.
            let rect = if column == Annotation::Mandatory { rect.with_max_x(rect.left() + size::STEP) } else { rect };
            let text = text(map, &self.annotations, path, column);
            // The row senses for its cells, so that it is dragged and right-clicked there as anywhere.
            let cell = ui.interact(rect, row.id.with(column), Sense::hover());
            cell.widget_info(|| WidgetInfo {
                current_text_value: text.clone(),
                ..WidgetInfo::labeled(Role::Cell, true, format!("{} of {}", column.title(), map.address(path)))
            });
            let edit = self.annotations.get(path, column).map(|applied| &applied.edit);
            match (&text, edit) {
                (Some(_), _) if column == Annotation::Mandatory => {
                    paint_icon(ui, rect.left_center() + vec2(size::GAP, 0.0), icons::ICON_CHECK, colors.accent)
                }
                (None, _) if column == Annotation::Mandatory && response.contains_pointer() => {
                    paint_check(ui, rect.left_center(), false, cell.contains_pointer())
                }
                (Some(text), Some(TreeEdit::Constant { .. } | TreeEdit::Expression { .. })) => {
                    let mut job = LayoutJob::default();
                    append_script(ui, &mut job, text);
                    paint_job(ui, rect, Align::Min, job);
                }
                (Some(text), _) => _ = paint_text(ui, rect, Align::Min, text, font::small(), colors.muted),
                (None, _) => {}
            }
            if response.clicked() && response.interact_pointer_pos().is_some_and(|pointer| rect.contains(pointer)) {
                clicked = Some((column, edit.cloned()));
            }
            if let Some(text) = text.filter(|_| column != Annotation::Mandatory) {
                cell.on_hover_text(text);
            }
        }
        let Some((column, edit)) = clicked.filter(|_| ui.input(|input| input.modifiers.is_none())) else {
            return false;
        };
        self.marked.clear();
        out.select(Selection::Node(path.clone()));
        match (column, edit) {
            (Annotation::Mandatory, _) if !response.double_clicked() => {
                set_mandatory(std::slice::from_ref(path), !is_mandatory(map, path), work, out)
            }
            (Annotation::Mandatory, _) => {}
            (_, edit) if !response.double_clicked() && !response.triple_clicked() => {
                self.asked_tab = edit.map(|_| column)
            }
            (_, Some(TreeEdit::Constant { .. })) => out.command(Command::Constant),
            (Annotation::Value, None | Some(TreeEdit::Expression { .. })) => out.command(Command::Expression),
            (Annotation::Sort, None) => out.command(Command::SortRecord),
            (_, edit) if edit.is_some() || is_field && column != Annotation::Clone => self.asked_tab = Some(column),
            _ => {}
        }
        true
    }
}
