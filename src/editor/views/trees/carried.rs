//! Records and fields that are dragged onto a tree from outside the map.

use egui::{DragAndDrop, PointerButton, Rect, Response, Ui};

use super::NEW_RECORD;
use super::annotate::carry_out;
use super::drop::{self, Cue};
use crate::edit::{Spot, insert_at, layout_of};
use crate::editor::state::{Outbox, Workspace};
use crate::map::{Format, Item, Node, NodePath, Record};

pub struct Carried {
    pub name: String,
    pub items: Vec<Item>,
    /// Of the port or schema that they come from.
    pub format: Format,
}

pub fn offer(response: &Response, carried: impl FnOnce() -> Carried) {
    if response.drag_started_by(PointerButton::Primary) {
        DragAndDrop::set_payload(&response.ctx, carried());
    }
}

/// Lets `rect`, which stands for the node at `path`, take them.
pub fn take(ui: &Ui, rect: Rect, path: &NodePath, work: &Workspace, out: &mut Outbox) {
    let (map, ctx) = (work.map(), ui.ctx());
    let Some(carried) = DragAndDrop::payload::<Carried>(ctx).filter(|_| ui.rect_contains_pointer(rect)) else { return };
    let Some((node, port)) = map.node(path).zip(map.port(path)) else { return };
    let is_below = ctx.pointer_latest_pos().is_some_and(|pointer| pointer.y > rect.center().y);
    let (parent, index, cue) = match (node, path.parent().zip(path.items.last())) {
        (Node::Field(_), Some((parent, index))) if is_below => (parent, index + 1, Cue::Below),
        (Node::Field(_), Some((parent, index))) => (parent, *index, Cue::Above),
        _ => (path.clone(), node.items().len(), Cue::Onto),
    };
    drop::paint_cue(ui, rect, cue);
    if ui.input(|input| input.pointer.any_released()) {
        DragAndDrop::clear_payload(ctx);
        let mut items = layout_of(&carried.items, &carried.format, &port.format);
        if parent.is_port() && items.iter().any(|item| item.as_field().is_some()) {
            items = vec![Item::Record(Record::new(NEW_RECORD, items))];
        }
        carry_out(insert_at(map, &Spot { parent, index, field: None }, items), out);
    }
}

pub fn paint_label(ui: &Ui) {
    if let Some((carried, pointer)) = DragAndDrop::payload::<Carried>(ui.ctx()).zip(ui.ctx().pointer_latest_pos()) {
        drop::paint_label(ui, pointer, carried.name.clone());
    }
}
