//! What a tree's row looks like.

use egui::text::LayoutJob;
use egui::{Align, Popup, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::Trees;
use super::commands::{aggregate_menu, type_menu};
use super::lane::Socket;
use super::outline::title_of;
use super::{markers, scripts};
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{self, colors, font, icons, size};
use crate::editor::widgets::{
    GridRow, append, append_script, counted, paint_icon, paint_job, paint_text, severity_color, type_badge,
};
use crate::engine::{Severity, SourceSample};
use crate::map::{Field, Node, NodePath, Owner, Place, Side};
use crate::value::Type;

/// Where the parts of a row lie.
pub struct Parts {
    /// A chevron or another icon. A field's badge starts here too.
    pub icon: Rect,
    /// From the icon to the right edge.
    line: Rect,
    name: Rect,
    sigma: Rect,
    pub expression: Rect,
    value: Rect,
}

impl Parts {
    pub fn of(row: Rect, side: Side, depth: usize, name_width: f32) -> Self {
        let right = row.right() - if side == Side::Source { size::PAD + size::GAP_SMALL } else { size::PAD };
        let left = row.left() + size::PAD - size::GAP_SMALL + depth as f32 * size::INDENT;
        let span = |from: f32, to: f32| Rect::from_x_y_ranges(from..=to.max(from), row.y_range());
        let name_left = left + size::GAP_SMALL + size::BADGE.x + size::GAP;
        let share = size::NAME_SHARE.clamp((name_width + size::COLUMN_NARROW + size::PAD) / row.width());
        let (name_right, value_left) = match side {
            Side::Source => (right, right),
            Side::Target => {
                (row.left() + (row.width() * share).round(), right - (row.width() * size::VALUE_SHARE).round())
            }
        };
        Self {
            icon: span(left, left + size::ICON),
            line: span(left + size::ICON + size::GAP_SMALL, right),
            name: span(name_left, name_right),
            sigma: span(name_right, name_right + size::STEP),
            expression: span(name_right + size::STEP + size::GAP_SMALL, value_left - size::GAP),
            value: span(value_left, right),
        }
    }

    pub fn name_of(&self, is_field: bool) -> Rect {
        if is_field { self.name } else { self.line }
    }
}

/// A small control inside a row.
fn control(row: &GridRow<'_>, rect: Rect, name: String) -> Response {
    let response = row.ui.interact(rect, row.id.with(&name), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
    response.on_hover_cursor(egui::CursorIcon::PointingHand)
}

fn after(rect: Rect, painted: Rect) -> Rect {
    rect.with_min_x(painted.right() + size::GAP)
}

/// A mark after `end`, which says what is wrong when the pointer is on the row.
fn problem_mark(ui: &Ui, end: Rect, response: &Response, (severity, message): (Severity, &str)) {
    let icon = if severity == Severity::Error { icons::ICON_ERROR } else { icons::ICON_WARNING };
    paint_icon(ui, end.right_center() + vec2(size::GAP + size::GAP_SMALL, 0.0), icon, severity_color(ui, severity));
    response.clone().on_hover_text_at_pointer(message);
}

fn event_count(ui: &Ui, room: Rect, number: usize) -> Rect {
    paint_icon(ui, room.left_center() + vec2(size::GAP, 0.0), icons::ICON_BOLT, colors(ui).amber);
    let rest = room.with_min_x(room.left() + size::ICON + size::UNDERLINE);
    paint_text(ui, rest, Align::Min, &number.to_string(), font::small(), colors(ui).faint)
}

/// How much a source holds. A large estimate keeps only the digits that mean something.
fn size_of(sample: &SourceSample) -> String {
    let noun = if sample.layout.records.len() == 1 { "row" } else { "record" };
    match sample.total_records {
        total if sample.is_complete => counted(total, noun),
        0 if !sample.rows.is_empty() => format!("over {}", counted(sample.rows.len() as u64, noun)),
        total @ 10_000.. => {
            let unit = 10_u64.pow(total.ilog10() - 1);
            format!("about {}", counted((total + unit / 2) / unit * unit, noun))
        }
        total => format!("about {}", counted(total, noun)),
    }
}

/// A line down from each nested record or part that holds the row.
fn guides(ui: &Ui, parts: &Parts, holders: usize) {
    for level in 1..holders {
        let x = (parts.icon.center().x - level as f32 * size::INDENT).floor() + size::HAIRLINE / 2.0;
        ui.painter().vline(x, parts.icon.y_range(), (size::HAIRLINE, colors(ui).border));
    }
}

impl Trees {
    pub(super) fn paint(
        &mut self,
        row: &GridRow<'_>,
        side: Side,
        parts: &Parts,
        response: &Response,
        work: &Workspace,
        out: &mut Outbox,
    ) {
        let (ui, colors, map) = (&*row.ui, colors(row.ui), work.map());
        let tree = &self.trees[side as usize];
        let entry = &tree.outline.rows[row.index];
        if let Some(is_open) = entry.is_open {
            let chevron = if is_open { icons::ICON_KEYBOARD_ARROW_DOWN } else { icons::ICON_KEYBOARD_ARROW_RIGHT };
            paint_icon(ui, parts.icon.center(), chevron, colors.muted);
        }
        let titled = |title: &str, note: &str| {
            let title = paint_text(ui, parts.line, Align::Min, title, font::strong(), colors.text);
            paint_text(ui, after(parts.line, title), Align::Min, note, font::small(), colors.faint)
        };
        let problem_at =
            |node: &Selection| self.facts.problems.get(node).map(|(severity, message)| (*severity, message.as_str()));
        let mut problem = problem_at(&entry.node);
        let path = entry.node.node();
        let is_here = |place: &Place| matches!(&place.owner, Owner::Node(at) if Some(at) == path);
        let failure = work.failure().filter(|failure| failure.place.as_ref().is_some_and(is_here));
        problem = failure.map(|failure| (Severity::Error, failure.message.as_str())).or(problem);
        guides(ui, parts, entry.depth.saturating_sub(tree.outline.top_depth));
        if entry.part.is_some() {
            return;
        }
        let end = match path.and_then(|path| Some((path, map.node(path)?))) {
            Some((path, Node::Port(port))) => {
                let sample = work
                    .preview
                    .as_ref()
                    .filter(|_| side == Side::Source)
                    .and_then(|preview| preview.sources.get(path.port));
                problem =
                    problem.or(sample.and_then(|sample| sample.error.as_deref()).map(|error| (Severity::Error, error)));
                problem = problem.or(work.schema_errors.get(path).map(|error| (Severity::Warning, error.as_str())));
                let end = titled(&port.name, port.format.label());
                if let Some(sample) = sample.filter(|sample| sample.error.is_none()) {
                    let room = parts.line.with_min_x(end.right() + size::PAD_LARGE);
                    paint_text(ui, room, Align::Max, &size_of(sample), font::small(), colors.faint);
                }
                end
            }
            Some((path, Node::Record(record))) => {
                let end = titled(&record.name, if record.repeats { "repeats" } else { "once" });
                let events = Selection::RecordEvents(path.clone());
                match self.facts.event_counts.get(&events).filter(|_| tree.outline.row_of(&events).is_none()) {
                    Some(number) => {
                        problem = problem.or(problem_at(&events));
                        event_count(ui, after(parts.line, end), *number)
                    }
                    None => end,
                }
            }
            Some((path, Node::Field(field))) => {
                let shown = self.live.value(work, path);
                let mut name_room = parts.name;
                if let Some(shown) = &shown {
                    let room =
                        if side == Side::Source { parts.name.with_min_x(parts.name.center().x) } else { parts.value };
                    let (text, color) = match shown {
                        _ if shown.fault.is_some() => (&*shown.text, colors.red),
                        _ if shown.is_null => ("null", theme::faded(colors.muted)),
                        _ if work.is_outdated() && side == Side::Target => (&*shown.text, theme::faded(colors.muted)),
                        _ => (&*shown.text, colors.muted),
                    };
                    let value = paint_text(ui, room, Align::Max, text, font::mono(), color);
                    name_room.max.x = name_room.right().min(value.left() - size::GAP);
                    problem = problem.or(shown.fault.map(|fault| (Severity::Error, fault)));
                }
                name_room.max.x -= if problem.is_some() { size::STEP } else { 0.0 };
                self.field_controls(row, parts, path, field, work, out);
                paint_text(ui, name_room, Align::Min, &field.name, font::body(), colors.text)
            }
            None if let Selection::Marker(record, marker) = &entry.node => {
                let room = parts.line.with_min_x(parts.icon.left());
                markers::paint(ui, room, (record, *marker), map, self.facts.triggers.get(&entry.node))
            }
            None if matches!(entry.node, Selection::Scripts(_) | Selection::NodeScript(..)) => {
                scripts::paint(ui, [parts.icon, parts.line, parts.expression], &entry.node, map)
            }
            None if entry.node == Selection::Map => titled("Map", &work.name()),
            None => self.group(ui, parts, &entry.node, work),
        };
        problem.into_iter().for_each(|problem| problem_mark(ui, end, response, problem));

        if path.map_or(!matches!(entry.node, Selection::Marker(..)), NodePath::is_port) {
            return;
        }
        let field = path.and_then(|path| map.field(path));
        let is_filled = path.is_some_and(|path| self.facts.linked.contains(path))
            || self.facts.triggers.contains_key(&entry.node)
            || field.is_some_and(|field| !field.value.is_empty() || field.aggregate.is_some());
        let color = match field {
            None if is_filled => colors.amber,
            Some(_) if tree.lit.contains(&row.index) => colors.accent,
            _ if is_filled => colors.muted,
            _ => colors.link,
        };
        let x = if side == Side::Source { row.rect.right() } else { row.rect.left() };
        self.sockets.push(Socket { node: entry.node.clone(), center: pos2(x, row.rect.center().y), color, is_filled });
    }

    fn group(&self, ui: &Ui, parts: &Parts, node: &Selection, work: &Workspace) -> Rect {
        let (colors, map) = (colors(ui), work.map());
        let (icon, number, lit) = match node {
            Selection::AllRecords(_) => {
                return paint_text(ui, parts.line, Align::Min, title_of(node), font::body(), colors.muted);
            }
            Selection::Parameters => (icons::ICON_TUNE, map.parameters.len(), colors.accent),
            Selection::Dictionaries => (icons::ICON_BOOK_2, map.dictionaries.len(), colors.accent),
            Selection::Policies => (icons::ICON_RULE, map.policies.len(), colors.accent),
            Selection::Script => (icons::ICON_CODE, map.script.lines().count(), colors.violet),
            _ => (icons::ICON_BOLT, self.facts.event_counts.get(node).copied().unwrap_or(0), colors.amber),
        };
        paint_icon(ui, parts.icon.center(), icon, if number > 0 { lit } else { colors.link });
        let title = paint_text(ui, parts.line, Align::Min, title_of(node), font::body(), colors.muted);
        paint_text(ui, after(parts.line, title), Align::Min, &number.to_string(), font::small(), colors.faint)
    }

    /// The type badge and, in a target, the Σ menu and the expression.
    fn field_controls(
        &self,
        row: &GridRow<'_>,
        parts: &Parts,
        path: &NodePath,
        field: &Field,
        work: &Workspace,
        out: &mut Outbox,
    ) {
        let (ui, colors, address) = (&*row.ui, colors(row.ui), work.map().address(path));
        let kind = work.checked.type_of(path).or((path.side == Side::Source).then_some(Type::Text));
        let badge = type_badge(ui, parts.icon.left_center() + vec2(size::GAP_SMALL, 0.0), kind);
        let tip = kind.map_or("The type of its value".into(), |kind| kind.to_string());
        let button = control(row, badge, format!("Type of {address}")).on_hover_text(tip);
        Popup::menu(&button).show(|ui| type_menu(ui, std::slice::from_ref(path), field.kind, work, out));
        if path.side == Side::Source {
            return;
        }

        let button = control(row, parts.sigma, format!("Aggregate of {address}")).on_hover_text("Aggregate");
        let menu = Popup::menu(&button).show(|ui| aggregate_menu(ui, path, field, out));
        let is_near = menu.is_some() || ui.rect_contains_pointer(row.rect) || work.selection.node() == Some(path);
        if field.aggregate.is_some() || is_near {
            let color = if field.aggregate.is_some() || button.hovered() { colors.amber } else { colors.faint };
            paint_text(ui, parts.sigma, Align::Center, "Σ", font::body(), color);
        }
        let mut job = LayoutJob::default();
        if let Some(kind) = field.aggregate {
            append(
                &mut job,
                &format!("{kind}{}  ", if field.distinct { " distinct" } else { "" }),
                font::mono(),
                colors.amber,
            );
        } else if field.value.is_empty() {
            let (advice, color) = match field.required {
                _ if field.has_script() || self.facts.linked.contains(path) => ("set by a script", colors.faint),
                true => ("required: drop a field or type", colors.red),
                false => ("drop a field or type an expression", colors.link),
            };
            append(&mut job, advice, font::mono(), color);
        }
        append_script(ui, &mut job, &field.value);
        paint_job(ui, parts.expression, Align::Min, job);
        if ui.rect_contains_pointer(parts.expression) && !egui::DragAndDrop::has_any_payload(ui.ctx()) {
            ui.ctx().set_cursor_icon(egui::CursorIcon::Text);
        }
    }
}
