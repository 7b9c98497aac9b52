//! The port and records that hold a scrolled tree's top row, in a line that stays in view.

use egui::{Align, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::outline::Outline;
use crate::editor::state::Selection;
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{GridOutput, paint_icon, paint_text};
use crate::map::{Map, Node, NodePath};

/// Covers the top of `grid`, and takes that room from its viewport. Returns the ancestor that was clicked.
pub fn show(ui: &Ui, grid: &mut GridOutput, outline: &Outline, map: &Map) -> Option<NodePath> {
    let scrolled = Some(grid.viewport.top() - grid.top).filter(|scrolled| *scrolled >= size::HAIRLINE)?;
    let top = &outline.rows.get((scrolled / size::ROW).round() as usize + 1)?.node;
    let nearest = if let Selection::Node(path) = top { path.parent() } else { top.path().cloned() };
    let mut trail: Vec<NodePath> = std::iter::successors(Some(nearest?), NodePath::parent).collect();

    let (colors, bar) = (colors(ui), grid.viewport.with_max_y(grid.viewport.top() + size::ROW));
    grid.viewport.min.y = bar.bottom();
    ui.interact(bar, ui.make_persistent_id("trail"), Sense::CLICK | Sense::DRAG).accessible_name("Ancestors");
    ui.painter().rect_filled(bar, 0, colors.band);
    ui.painter().hline(bar.x_range(), bar.bottom(), (size::HAIRLINE, colors.border));

    let name = |path: &NodePath| map.node(path).map_or("", Node::name);
    let width = |path: &NodePath| {
        ui.painter().layout_no_wrap(name(path).into(), font::column(), colors.text).size().x.ceil() + size::STEP
    };
    let mut room = bar.shrink2(vec2(size::PAD, 0.0));
    // The nearest ancestors say most, so the outer ones give way.
    let ends = trail.iter().scan(size::STEP, |end, path| Some(*end + width(path)).inspect(|next| *end = *next));
    let fitting = ends.take_while(|end| *end <= room.width()).count().max(1);
    if fitting < trail.len() {
        trail.truncate(fitting);
        paint_text(ui, room, Align::Min, "…", font::column(), colors.faint);
        room.min.x += size::STEP;
    }
    let mut clicked = None;
    for (index, path) in trail.iter().enumerate().rev() {
        let rect = Rect::from_min_size(room.min, vec2(width(path), size::ROW)).intersect(room);
        let response = ui.interact(rect, ui.make_persistent_id(("trail", index)), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Link, true, format!("Go to {}", map.address(path))));
        let color = if response.hovered() { colors.accent } else { colors.muted };
        paint_text(ui, rect, Align::Min, name(path), font::column(), color);
        if index > 0 {
            paint_icon(ui, rect.right_center() - vec2(size::STEP / 2.0, 0.0), icons::ICON_CHEVRON_RIGHT, colors.link);
        }
        clicked = clicked.or(response.clicked().then(|| path.clone()));
        room.min.x = rect.right();
    }
    clicked
}
