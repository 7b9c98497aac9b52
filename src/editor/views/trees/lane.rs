//! The lane between the trees: the record stepper, and the links.

use egui::epaint::CubicBezierShape;
use egui::{Align, Color32, Layout, Painter, Pos2, Rect, Shape, Stroke, Ui, pos2, vec2};
use foldhash::HashSet;

use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{self, colors, font, icons, size};
use crate::editor::widgets::{Button, GridOutput, count, inside, styled};

/// How far a curve may stray from the true one, in points.
const TOLERANCE: f32 = 0.15;

/// A link between two rows.
#[derive(Clone, Copy)]
pub struct Line {
    pub rows: [usize; 2],
    pub is_event: bool,
    pub is_lit: bool,
}

/// Where a link may end.
pub struct Socket {
    pub node: Selection,
    pub center: Pos2,
    pub color: Color32,
    pub is_filled: bool,
}

pub fn stepper(ui: &mut Ui, rect: Rect, work: &Workspace, out: &mut Outbox) {
    let (source, row) = work.current_row;
    let rows =
        work.preview.as_ref().and_then(|preview| preview.sources.get(source)).map_or(0, |sample| sample.rows.len());
    if rows == 0 {
        return;
    }
    let rect = rect.shrink2(vec2(size::GAP_SMALL, 0.0));
    let ends = [
        (Layout::left_to_right(Align::Center), icons::ICON_CHEVRON_LEFT, Command::PreviousRecord, -1),
        (Layout::right_to_left(Align::Center), icons::ICON_CHEVRON_RIGHT, Command::NextRecord, 1),
    ];
    for (layout, icon, command, by) in ends {
        let button = Button::icon_only(icon, command.text()).enabled(work.stepped_row(by).is_some());
        if inside(ui, command.text(), rect, layout, |ui| button.clicked(ui)) {
            out.command(command);
        }
    }
    let text =
        styled(format!("Record {} of {}", count(row as u64 + 1), count(rows as u64)), font::small(), colors(ui).muted);
    let middle = rect.shrink2(vec2(size::CONTROL, 0.0));
    inside(ui, "position", middle, Layout::centered_and_justified(egui::Direction::TopDown), |ui| {
        ui.add(egui::Label::new(text).truncate());
    });
}

pub fn curve(painter: &Painter, from: Pos2, to: Pos2, stroke: Stroke, is_dashed: bool) {
    let bend = vec2((to.x - from.x) / 2.0, 0.0);
    let curve =
        CubicBezierShape::from_points_stroke([from, from + bend, to - bend, to], false, Color32::TRANSPARENT, stroke);
    let points = if from.y == to.y { vec![from, to] } else { curve.flatten(Some(TOLERANCE)) };
    match is_dashed {
        true => painter.extend(Shape::dashed_line(&points, stroke, size::DASH, size::DASH)),
        false => _ = painter.add(Shape::line(points, stroke)),
    }
}

/// `lines` end with the lit ones. Only those with an end in view are drawn.
pub fn links(ui: &Ui, lane: Rect, trees: &[GridOutput; 2], lines: &[Line], sockets: &[Socket]) {
    let colors = colors(ui);
    let view = trees[0].viewport.union(trees[1].viewport).y_range();
    let painter = ui.painter().with_clip_rect(Rect::from_x_y_ranges(lane.x_range().expand(size::GAP), view));
    let mut drawn = HashSet::default();
    for line in lines {
        let ends = [0, 1].map(|side| trees[side].top + (line.rows[side] as f32 + 0.5) * size::ROW);
        let in_view = [0, 1].map(|side| trees[side].viewport.y_range().contains(ends[side]));
        if in_view == [false; 2] {
            continue;
        }
        let [from, to] = ends.map(|y| view.expand(size::ROW).clamp(y));
        if !drawn.insert((from.to_bits(), to.to_bits(), line.is_event, line.is_lit)) {
            continue;
        }
        let color = match (line.is_event, line.is_lit) {
            (true, true) => colors.amber,
            (true, false) => colors.amber.lerp_to_gamma(colors.sunken, 0.3),
            (false, true) => colors.accent,
            (false, false) => colors.link,
        };
        let color = if in_view == [true; 2] { color } else { theme::faded(color) };
        let stroke = Stroke::new(if line.is_lit { size::LINK_LIT } else { size::LINK }, color);
        curve(&painter, pos2(lane.left(), from), pos2(lane.right(), to), stroke, line.is_event);
    }
    for socket in sockets {
        let fill = if socket.is_filled { socket.color } else { colors.surface };
        painter.circle(socket.center, size::DOT - size::HAIRLINE, fill, (size::LINK, socket.color));
    }
}
