//! What a tree's row does: selecting, folding, dragging, and typing in place.

use std::sync::Arc;

use egui::{
    Align, Align2, DragAndDrop, Frame, Key, Layout, Popup, Rect, Response, Sense, StrokeKind, TextEdit, Ui, vec2,
};

use super::annotate::EMPTY_TEXT;
use super::carried;
use super::drop::{self, Cue, Dragged, Landing};
use super::outline::name_of;
use super::paint::Parts;
use super::{Editing, Trees, markers, offers};
use crate::edit::Edit;
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Pane, Selection, Workspace};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{ExpressionInput, GridRow, Mark, inside, select, tall_menu};
use crate::map::{Node, Side};

impl Trees {
    pub(super) fn row(&mut self, row: &mut GridRow<'_>, side: Side, work: &Workspace, out: &mut Outbox) {
        let tree = &self.trees[side as usize];
        let (entry, map) = (&tree.outline.rows[row.index], work.map());
        let (node, is_branch) = (entry.node.clone(), entry.is_open.is_some());
        let is_marked = node.node().is_some_and(|path| self.marked.contains(path));
        let mark = match node == work.selection || is_marked {
            true => Mark::Selected,
            false if tree.lit.contains(&row.index) => Mark::Related,
            false => Mark::None,
        };
        let view = if self.shelf.is_drawing { " in the second view" } else { "" };
        let response = row.interact(&format!("{}{view}", name_of(map, &node)), mark);
        // The second view is too narrow for a target's expressions.
        let layout = if self.shelf.is_drawing { Side::Source } else { side };
        let mut parts = Parts::of(tree.columns.rest_of(row.rect), layout, entry.depth, tree.outline.name_width);
        if side == Side::Source && node.node().is_some() {
            parts.expression = tree.columns.value_room(row.rect);
        }
        if let Some(part) = &entry.part {
            offers::paint(row.ui, &parts, (&node, part), &response, work);
        }
        self.paint(row, side, &parts, &response, work, out);

        let x = response.interact_pointer_pos().map_or(row.rect.center().x, |pointer| pointer.x);
        let target_field = node.node().filter(|path| side == Side::Target && map.field(path).is_some());
        if node.node().is_some_and(|path| self.cells(row, path, &response, work, out)) {
            // The cell has done what the click asks for.
        } else if response.clicked() && is_branch && parts.icon.x_range().expand(size::GAP_SMALL).contains(x) {
            self.fold(&node, work);
        } else if response.clicked() {
            let is_plain = self.click(row.ui, row.index, side, work, out);
            match (target_field, node.node()) {
                (Some(path), _) if is_plain && parts.expression.x_range().contains(x) => {
                    self.edit_value(path.clone(), work, out)
                }
                (_, Some(path)) if is_plain && response.double_clicked() => {
                    self.editing = Some(Editing::name(path.clone()))
                }
                _ if matches!(node, Selection::Marker(..) | Selection::NodeScript(..)) && response.double_clicked() => {
                    out.command(Command::Change)
                }
                (_, None) if parts.expression.x_range().contains(x) => self.type_into(&node, work, out),
                (_, None) if is_branch && response.double_clicked() => self.fold(&node, work),
                _ => {}
            }
        } else if response.secondary_clicked() && !is_marked {
            self.marked.clear();
            out.select(node.clone());
        }
        if node.path().is_some() {
            let has_keys = node == work.selection && work.pane == Pane::Trees && !self.shelf.is_drawing;
            let is_asked =
                has_keys && row.ui.input_mut(|input| input.consume_key(egui::Modifiers::SHIFT, egui::Key::F10));
            let by_keys =
                Popup::menu(&response).id(response.id.with("by keys")).open_memory(is_asked.then_some(true.into()));
            for menu in [Popup::context_menu(&response), by_keys] {
                menu.show(|ui| tall_menu(ui, |ui| self.context_menu(ui, work, out)));
            }
        }
        self.drag(row, &node, &response, work);
        node.path().into_iter().for_each(|path| carried::take(row.ui, row.rect, path, work, out));
        crate::editor::databases::take_drop(row, &response, side, node.path(), work, out);
        if !self.shelf.is_drawing
            && self.editing.as_ref().is_some_and(|editing| Some(&editing.path) == node.node())
            && node == work.selection
        {
            self.type_in_place(row.ui, &parts, work, out);
        }
    }

    /// Returns whether it was a plain click, with no Ctrl or Shift to select several rows.
    fn click(&mut self, ui: &Ui, index: usize, side: Side, work: &Workspace, out: &mut Outbox) -> bool {
        let (outline, modifiers) = (&self.trees[side as usize].outline, ui.input(|input| input.modifiers));
        let node = outline.rows[index].node.clone();
        let is_item = |path: &&crate::map::NodePath| !path.is_port() && path.side == side;
        let both = node.node().filter(is_item).zip(work.selection.node().filter(is_item));
        match (both, outline.row_of(&work.selection)) {
            (Some((path, _)), Some(anchor)) if modifiers.shift => {
                let span = outline.rows[index.min(anchor)..=index.max(anchor)].iter().filter_map(|row| row.node.node());
                self.marked = span.filter(|other| other.parent() == path.parent()).cloned().collect();
                self.marked.extend(work.selection.node().cloned());
            }
            (Some((path, selected)), _) if modifiers.command => {
                self.marked.insert(selected.clone());
                if path == selected || !self.marked.remove(path) {
                    self.marked.insert(path.clone());
                }
            }
            _ => {
                self.marked.clear();
                out.select(node);
                return true;
            }
        }
        false
    }

    fn drag(&mut self, row: &GridRow<'_>, node: &Selection, response: &Response, work: &Workspace) {
        let can_drag = || matches!(node, Selection::Marker(..)) || work.end(node).is_some();
        if response.drag_started_by(egui::PointerButton::Primary) && can_drag() {
            let is_marked = node.node().is_some_and(|path| self.marked.contains(path));
            let paths = if is_marked { self.chosen(work) } else { node.node().into_iter().cloned().collect() };
            self.held = (paths.len() <= 1).then(|| node.clone());
            DragAndDrop::set_payload(row.ui.ctx(), Dragged(paths));
        }
        let Some((dragged, pointer)) = response.dnd_hover_payload::<Dragged>().zip(row.ui.ctx().pointer_latest_pos())
        else {
            return;
        };
        let height = (pointer.y - row.rect.top()) / row.rect.height();
        let Some((landing, cue)) = self.landing_on(&dragged, node, height, work) else { return };
        self.landing = Some(landing);
        drop::paint_cue(row.ui, row.rect, cue);
    }

    fn landing_on(&self, dragged: &Dragged, onto: &Selection, height: f32, work: &Workspace) -> Option<(Landing, Cue)> {
        if let Some(held @ Selection::Marker(..)) = &self.held {
            return markers::landing(held, onto, work.map()).map(|landing| (landing, Cue::Onto));
        }
        match dragged.0.is_empty() || matches!(onto, Selection::Part(..)) {
            true => offers::landing(self.held.as_ref()?, onto, work),
            false => drop::landing(work.map(), &dragged.0, onto, height),
        }
    }

    /// A link can be drawn from socket to socket, as well as from row to row.
    pub(super) fn drag_sockets(&mut self, ui: &Ui, work: &Workspace) {
        for socket in std::mem::take(&mut self.sockets) {
            let rect = Rect::from_center_size(socket.center, vec2(size::GAP + size::GAP_SMALL, size::ROW));
            let response = ui.interact(rect, ui.make_persistent_id(&socket.node), Sense::DRAG);
            response.dnd_set_drag_payload(Dragged(socket.node.node().into_iter().cloned().collect()));
            if response.drag_started() {
                self.held = Some(socket.node.clone());
            }
            let from_across = |dragged: &Arc<Dragged>| dragged.0.iter().all(|path| path.side != socket.node.side());
            if let Some(dragged) = response.dnd_hover_payload::<Dragged>().filter(from_across) {
                let landing = self.landing_on(&dragged, &socket.node, 1.0, work);
                self.landing = landing.map(|(landing, _)| landing);
            }
        }
    }

    fn type_in_place(&mut self, ui: &mut Ui, parts: &Parts, work: &Workspace, out: &mut Outbox) {
        let Some(place) = self.editing.as_ref().map(|editing| self.value_place(&editing.path)) else { return };
        let is_constant = self.editing.as_ref().is_some_and(|editing| self.has_constant(&editing.path));
        let Some(editing) = &mut self.editing else { return };
        let (id, Editing { path, is_name, is_added, texts }) = (editing.id(), editing);
        let (map, is_new) = (work.map(), texts.is_none());
        let saved = if *is_name { map.node(path).map(Node::name) } else { map.text(&place) }.unwrap_or_default();
        let (text, before) = texts.get_or_insert_with(|| (saved.into(), saved.into()));
        let rect = match is_name {
            true => {
                Rect::from_min_size(parts.name_of(map.field(path).is_some()).min, vec2(size::COLUMN_WIDE, size::ROW))
            }
            false => parts.expression,
        };
        let colors = colors(ui);
        let well = rect.expand2(vec2(size::GAP_SMALL, -size::HAIRLINE));
        ui.painter().rect(well, size::RADIUS_SMALL, colors.sunken, (size::HAIRLINE, colors.accent), StrokeKind::Inside);
        let response = inside(ui, "in place", rect, Layout::left_to_right(Align::Center), |ui| {
            if *is_name || is_constant {
                let name = if *is_name { "New name" } else { "Constant in place" };
                let input =
                    TextEdit::singleline(text).id(id).font(font::body()).frame(Frame::NONE).align(Align2::LEFT_CENTER);
                ui.add(input.desired_width(rect.width()).min_size(rect.size())).accessible_name(name)
            } else {
                ExpressionInput::new("Expression in place", &work.checked, &place)
                    .id(id)
                    .bare()
                    .with_problem_tip()
                    .show(ui, text)
            }
        });
        if is_new {
            let end = text.len() - usize::from(!*is_name && !is_constant && text == EMPTY_TEXT);
            return select(ui, id, text, if *is_name { 0 } else { end }..end);
        }
        let is_over = !response.has_focus();
        let is_cancelled = is_over && ui.input(|input| input.key_pressed(Key::Escape));
        if *is_name {
            if is_over && !is_cancelled && text != before {
                out.edit(Edit::rename(path, text.clone()));
            }
        } else if is_cancelled && *is_added {
            out.command(Command::Undo);
        } else if response.changed() || is_cancelled {
            let text = if is_cancelled { before } else { text }.clone();
            out.typed(Edit::group("Edit expression", vec![Edit::SetText { place, text }]), id);
        }
        if is_over {
            out.end_typing();
            self.editing = None;
        }
    }
}
