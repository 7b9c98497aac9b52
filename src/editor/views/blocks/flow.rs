//! The flow: a card for each source, block and target, with its record counts and its problems.

use egui::{Align, Key, Modifiers, Popup, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2};

use super::chart::{Card, Chart, Stage};
use super::{Blocks, add, troubles};

use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Pane, Selection, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::views::trees::curve;
use crate::editor::widgets::{
    Button, count, counted, empty_state, key_title, menu_item, paint_icon, paint_text, pane_header, severity_color,
};
use crate::editor::wizards::events::choices::{self, kind_menu};
use crate::engine::Severity;
use crate::map::{BlockKind, NodePath, Side};

impl choices::Kind for BlockKind {}

/// How many records a port has, as far as the preview tells.
fn records(work: &Workspace, port: &NodePath) -> String {
    let text = match port.side {
        Side::Source => work.preview.as_ref().and_then(|preview| preview.sources.get(port.port)).map(|sample| {
            match (sample.is_complete, sample.total_records) {
                _ if sample.error.is_some() && sample.rows.is_empty() => "no records".into(),
                _ if sample.error.is_some() => format!("{} before an error", count(sample.rows.len() as u64)),
                (true, _) => counted(sample.rows.len() as u64, "record"),
                (false, total) if total > sample.rows.len() as u64 => format!("≈ {}", counted(total, "record")),
                (false, _) => format!("{} so far", count(sample.rows.len() as u64)),
            }
        }),
        Side::Target => work.output().filter(|_| !work.is_stale).and_then(|output| {
            let written = output.report.targets.get(port.port)?.written;
            Some(if output.is_partial {
                format!("{} in the preview", count(written))
            } else {
                counted(written, "record")
            })
        }),
    };
    text.unwrap_or_else(|| "no preview".into())
}

impl Blocks {
    pub(super) fn flow(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        if self.charted.replace(work.checked_revision) != Some(work.checked_revision) {
            self.chart = Chart::of(&work.checked);
        }
        pane_header(ui, "Blocks", "", |ui| self.tools(ui, work, out));
        let room = ui.available_rect_before_wrap();
        ui.painter().rect_filled(room, 0, colors(ui).sunken);
        if self.chart.cards.is_empty() {
            let advice = "Blocks filter, sort, join and reshape the records of a source.";
            if empty_state(ui, "No source yet", advice, Some(Command::AddSource.text())) {
                out.command(Command::AddSource);
            }
            return;
        }
        let stage = self.selected(work);
        let selected = stage.as_ref().and_then(|stage| self.chart.card_of(stage));
        let reveals = std::mem::replace(&mut self.revealed, stage.clone()) != stage;
        let mut chosen = self.arrow_keys(ui, selected, work);
        ScrollArea::both().auto_shrink(false).animated(false).min_scrolled_height(0.0).show(ui, |ui| {
            let origin = ui.allocate_space(self.chart.size).1.min.to_vec2();
            for wire in &self.chart.wires {
                let stroke = match selected.is_some_and(|card| wire.ends.contains(&card)) {
                    true => Stroke::new(size::LINK_LIT, colors(ui).accent),
                    false => Stroke::new(size::LINK, colors(ui).link),
                };
                wire.points
                    .windows(2)
                    .for_each(|pair| curve(ui.painter(), pair[0] + origin, pair[1] + origin, stroke, false));
            }
            for (index, own) in self.chart.cards.iter().enumerate() {
                chosen = self.card(ui, own, origin, selected == Some(index), work, out).or(chosen.take());
            }
            for wire in &self.chart.wires {
                for end in [wire.points.first(), wire.points.last()].into_iter().flatten() {
                    ui.painter().circle_filled(*end + origin, size::DOT - size::HAIRLINE, colors(ui).muted);
                }
            }
            if let Some(card) = selected.filter(|_| reveals) {
                ui.scroll_to_rect(self.chart.cards[card].rect.translate(origin).expand(size::PAD), None);
            }
        });
        if let Some((stage, port)) = chosen {
            self.portless = Some(stage).filter(|_| port.is_none());
            out.select(port.map_or(Selection::Map, Selection::Node));
        }
    }

    fn arrow_keys(&self, ui: &Ui, selected: Option<usize>, work: &Workspace) -> Option<(Stage, Option<NodePath>)> {
        let is_free = ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
        if work.pane != Pane::Grid || !is_free || Popup::is_any_open(ui.ctx()) {
            return None;
        }
        let keys = [
            (Key::ArrowLeft, Vec2::LEFT),
            (Key::ArrowRight, Vec2::RIGHT),
            (Key::ArrowUp, Vec2::UP),
            (Key::ArrowDown, Vec2::DOWN),
        ];
        let (_, direction) =
            keys.into_iter().find(|(key, _)| ui.input_mut(|input| input.consume_key(Modifiers::NONE, *key)))?;
        let card = self.chart.neighbour(selected?, direction)?;
        Some((card.stage.clone(), card.outputs.first().cloned()))
    }

    fn tools(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let gap = std::mem::take(&mut ui.spacing_mut().item_spacing.x);
        let is_block = matches!(self.selected(work), Some(Stage::Block(_)));
        for (icon, name, command) in [
            (icons::ICON_DELETE, "Delete this block", Command::Delete),
            (icons::ICON_ARROW_DOWNWARD, "Move this block down", Command::MoveDown),
            (icons::ICON_ARROW_UPWARD, "Move this block up", Command::MoveUp),
        ] {
            if Button::icon_only(icon, name).enabled(is_block && self.can(command, work)).clicked(ui) {
                self.perform(command, work, out);
            }
        }
        ui.spacing_mut().item_spacing.x = gap;
        ui.add_space(gap);
        let kinds: Vec<_> = BlockKind::ALL.iter().map(|kind| (*kind, kind.entry())).collect();
        for (command, text, tip) in [
            (Command::AddBranch, "Add branch", "A block that reads the selected port, beside what reads it now."),
            (Command::AddBlock, "Add block", "A block after the selected port. What read the port reads the block."),
        ] {
            let button =
                Button::new(text).icon(icons::ICON_ADD).enabled(self.can(command, work)).show(ui).on_hover_text(tip);
            if let Some(kind) = kind_menu(&button, None, &kinds) {
                add(kind, command == Command::AddBlock, work, out);
            }
        }
        for (text, command) in [("Add target", Command::AddTarget), ("Add source", Command::AddSource)] {
            if Button::new(text).quiet().clicked(ui) {
                out.command(command);
            }
        }
    }

    /// Returns its stage and output if it was clicked.
    fn card(
        &self,
        ui: &Ui,
        card: &Card,
        origin: Vec2,
        is_selected: bool,
        work: &Workspace,
        out: &mut Outbox,
    ) -> Option<(Stage, Option<NodePath>)> {
        let (map, colors, rect) = (work.map(), colors(ui), card.rect.translate(origin));
        let (noun, name, kind, ink) = match &card.stage {
            Stage::Block(block) => {
                ("block", &map.blocks[*block].name, map.blocks[*block].op.kind().entry().name.to_owned(), colors.violet)
            }
            Stage::Port(path) => {
                let (port, noun) = (map.port(path)?, path.side.noun());
                (noun, &port.name, format!("{} · {}", key_title(noun), port.format.label()), colors.muted)
            }
        };
        let response = ui.interact(rect, ui.make_persistent_id(&card.stage), Sense::CLICK);
        response
            .widget_info(|| WidgetInfo::selected(Role::Row, true, is_selected, format!("{} {name}", key_title(noun))));
        let troubles = troubles(work, &card.stage);
        let worst = troubles.iter().map(|(severity, _)| *severity).min();
        let border = match worst {
            _ if is_selected => colors.accent,
            Some(severity) => severity_color(ui, severity),
            None if response.contains_pointer() => colors.link,
            None => colors.border,
        };
        let fill = if is_selected { colors.selected } else { colors.surface };
        ui.painter().rect(rect, size::RADIUS, fill, (size::HAIRLINE, border), StrokeKind::Inside);
        let inset = vec2(size::GAP + size::GAP_SMALL, 0.0);
        let head = card.head().translate(origin).shrink2(inset).with_min_y(rect.top() + size::ROW_INSET);
        let (mut title, subtitle) = head.split_top_bottom_at_fraction(0.5);
        if let Some(severity) = worst {
            title.max.x -= size::ICON;
            let icon = if severity == Severity::Error { icons::ICON_ERROR } else { icons::ICON_WARNING };
            paint_icon(ui, title.right_center() + vec2(size::GAP, 0.0), icon, severity_color(ui, severity));
            response.clone().on_hover_text(troubles.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join("\n"));
        }
        paint_text(ui, title, Align::Min, name, font::strong(), colors.text);
        paint_text(ui, subtitle, Align::Min, &kind, font::small(), ink);

        let mut output = card.outputs.first();
        for (index, port) in card.outputs.iter().enumerate() {
            let (row, own, records) = (card.row(index).translate(origin), &map.port(port)?.name, records(work, port));
            let counter = ui.interact(row, response.id.with(index), Sense::hover());
            counter.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{own}: {records}")));
            let (text, is_named) = (row.shrink2(inset), card.outputs.len() > 1 || own != name);
            let align = if is_named { Align::Max } else { Align::Min };
            let figure = paint_text(ui, text, align, &records, font::small(), colors.muted);
            if is_named {
                let is_shown = work.selection.path().is_some_and(|path| port.contains(path));
                let ink = if is_shown { colors.accent } else { colors.text };
                paint_text(ui, text.with_max_x(figure.left() - size::GAP_SMALL), Align::Min, own, font::button(), ink);
            }
            if response.interact_pointer_pos().is_some_and(|pointer| row.contains(pointer)) {
                output = Some(port);
            }
        }
        if response.double_clicked() {
            out.command(Command::Rename);
        }
        response.context_menu(|ui| {
            use Command::*;
            ui.spacing_mut().item_spacing.y = 0.0;
            for command in [AddBlock, AddBranch, Rename, Duplicate, MoveUp, MoveDown, Delete] {
                let is_own = !command.follows_pane() || self.takes(command, work);
                let is_offered = if is_own { self.can(command, work) } else { matches!(command, Rename | Delete) };
                if is_offered && menu_item(ui, command.text(), &command.shortcut_text(ui.ctx()), false).clicked() {
                    out.command(command);
                }
            }
        });
        (response.clicked() || response.secondary_clicked()).then(|| (card.stage.clone(), output.cloned()))
    }
}
