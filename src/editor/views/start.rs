//! What shows while no map is open.

use std::path::{Path, PathBuf};

use egui::epaint::CubicBezierShape;
use egui::text::LayoutJob;
use egui::{Align, Color32, Rect, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2};

use crate::editor::NAME;
use crate::editor::commands::Command;
use crate::editor::files::paths;
use crate::editor::state::{Destination, Outbox};
use crate::editor::theme::{Icon, colors, font, icons, size};
use crate::editor::widgets::{caption, hint, paint_icon, paint_text, strip, styled};
use crate::samples;

const ACTIONS: [(Command, Icon, &str, &str); 3] = [
    (Command::NewMap, icons::ICON_AUTO_AWESOME, "New map", "Start from a data file, or drop one on this window."),
    (Command::Open, icons::ICON_FOLDER_OPEN, "Open", "Open a saved map."),
    (Command::NewEmptyMap, icons::ICON_ADD, "Empty map", "Add sources and targets one at a time."),
];

pub fn show(ui: &mut Ui, recent: &[PathBuf], out: &mut Outbox) {
    let room = ui.max_rect();
    ui.painter().rect_filled(room, 0, colors(ui).sunken);
    let side = ((room.width() - size::START_WIDTH) / 2.0).max(size::PAD_LARGE).round();
    let top = ((room.height() - size::DIALOG_LARGE.y) / 3.0).max(0.0).round() + size::PAD_LARGE;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let page = ui.max_rect().shrink2(vec2(side, 0.0)).with_min_y(ui.max_rect().top() + top);
        ui.scope_builder(egui::UiBuilder::new().max_rect(page), |ui| {
            heading(ui);
            let actions = ACTIONS.map(|(_, icon, title, text)| (Some(icon), title.into(), text.into()));
            if let Some(index) = cards(ui, "", &actions, size::CARD.y + size::PAD - size::UNDERLINE) {
                out.command(ACTIONS[index].0);
            }
            let folder = |file: &PathBuf| file.parent().unwrap_or(file).to_string_lossy().into_owned();
            let files: Vec<_> = recent.iter().map(|file| (None, recent_title(file), folder(file))).collect();
            if let Some(index) = cards(ui, "Recent maps", &files, size::CARD.y) {
                out.leave(Destination::File(recent[index].clone()));
            }
            let gallery: Vec<_> =
                samples::ALL.iter().map(|sample| (None, sample.title.into(), sample.summary.into())).collect();
            if let Some(index) = cards(ui, "Samples", &gallery, size::CARD.y) {
                out.leave(Destination::Sample(&samples::ALL[index]));
            }
            hint(ui, "A sample opens as a copy of your own, which you can change, run and save.");
            ui.add_space(size::PAD_LARGE);
        });
    });
}

/// Maps that are all called `map.ron` are told apart by their folders.
fn recent_title(file: &Path) -> String {
    paths::file_name(file.parent().filter(|_| file.ends_with("map.ron")).unwrap_or(file))
}

fn heading(ui: &mut Ui) {
    let colors = colors(ui);
    ui.horizontal(|ui| {
        let (_, tile) = ui.allocate_space(Vec2::splat(size::LOGO));
        ui.painter().rect(
            tile,
            size::RADIUS_LARGE,
            colors.surface,
            (size::HAIRLINE, colors.border),
            StrokeKind::Inside,
        );
        let loom = tile.shrink2(vec2(size::GAP + size::GAP_SMALL, size::PAD));
        let threads = [
            (loom.left_top(), loom.right_bottom(), colors.amber),
            (loom.left_bottom(), loom.right_top(), colors.accent),
        ];
        for (from, to, color) in threads {
            let bend = vec2(loom.width() * 0.6, 0.0);
            let stroke = Stroke::new(size::LINK_LIT, color);
            let points = [from, from + bend, to - bend, to];
            ui.painter().add(CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, stroke));
            [from, to]
                .into_iter()
                .for_each(|end| _ = ui.painter().circle_filled(end, size::DOT - size::HAIRLINE, color));
        }
        ui.add_space(size::GAP);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(styled(NAME, font::title(), colors.text));
            ui.label(styled(
                "Turn one data layout into another, with the result always on screen.",
                font::body(),
                colors.muted,
            ));
        });
    });
    ui.add_space(size::PAD_LARGE);
}

/// Rows of cards, each an icon, a title and a text. Returns the one that was clicked.
fn cards(ui: &mut Ui, section: &str, cards: &[(Option<Icon>, String, String)], height: f32) -> Option<usize> {
    if cards.is_empty() {
        return None;
    }
    if !section.is_empty() {
        ui.add_space(size::PAD);
        caption(ui, section);
    }
    let (colors, gap) = (colors(ui), size::GAP + size::GAP_SMALL);
    let fitting = ((ui.available_width() / size::CARD.x) as usize).max(1);
    let per_row = if section.is_empty() { cards.len() } else { fitting };
    let width = (ui.available_width() + gap) / per_row as f32;
    let area = strip(ui, cards.len().div_ceil(per_row) as f32 * (height + gap));
    let mut clicked = None;
    for (index, (icon, title, text)) in cards.iter().enumerate() {
        let corner = area.min + vec2((index % per_row) as f32 * width, (index / per_row) as f32 * (height + gap));
        let rect = Rect::from_min_size(corner.round(), vec2(width - gap, height).round());
        let response = ui.interact(rect, ui.make_persistent_id((section, index)), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, title));
        let border = if response.hovered() || response.has_focus() { colors.accent } else { colors.border };
        ui.painter().rect(rect, size::RADIUS_LARGE, colors.surface, (size::HAIRLINE, border), StrokeKind::Inside);
        let mut inner = rect.shrink2(vec2(size::PAD, size::GAP + size::UNDERLINE));
        if let Some(icon) = icon {
            let center = inner.left_center() + vec2(size::PAD, 0.0);
            ui.painter().circle_filled(center, size::PAD + size::UNDERLINE, crate::editor::theme::tint(colors.accent));
            paint_icon(ui, center, *icon, colors.accent);
            inner = inner.with_min_x(center.x + 2.0 * size::PAD).with_min_y(inner.top() + size::ROW_INSET);
        }
        let (head, body) = inner.split_top_bottom_at_y(inner.top() + size::ROW);
        paint_text(ui, head, Align::Min, title, font::strong(), colors.text);
        let mut job = LayoutJob::simple(text.clone(), font::small(), colors.muted, body.width());
        job.wrap.max_rows = ((body.height() / ui.fonts_mut(|fonts| fonts.row_height(&font::small()))) as usize).max(1);
        ui.painter().galley(body.min, ui.painter().layout_job(job), colors.muted);
        clicked = clicked.or(response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked().then_some(index));
    }
    clicked
}
