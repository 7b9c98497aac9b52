//! What egui leaves out for those who work by keyboard: arrows within a menu, and a focus that stays in view.

use egui::accesskit::{Action, ActionRequest, TreeId};
use egui::{Context, Event, FocusDirection, Id, Key, LayerId, Modifiers, Order, Popup, Rect, WidgetRect};

use super::theme::size;

#[derive(Default)]
pub struct Keyboard {
    /// The control that was last brought into view.
    revealed: Option<Id>,
}

impl Keyboard {
    /// Call it before anything is drawn.
    pub fn begin_frame(&mut self, ctx: &Context) {
        step_through_menu(ctx);
        let focused = ctx.memory(|memory| memory.focused());
        if std::mem::replace(&mut self.revealed, focused) != focused && !ctx.input(|input| input.pointer.any_down()) {
            focused.into_iter().for_each(|id| reveal(ctx, id));
        }
    }
}

/// Gives the focus to the first control that shows within `pane`.
pub fn focus_first_in(ctx: &Context, pane: Rect) {
    let is_inside = |control: &WidgetRect| pane.contains_rect(control.rect) && control.interact_rect.is_positive();
    if let Some(first) = controls(ctx, LayerId::background()).into_iter().find(is_inside) {
        ctx.memory_mut(|memory| memory.request_focus(first.id));
    }
}

/// Those that could take the focus in the last frame, in the order of Tab.
fn controls(ctx: &Context, layer: LayerId) -> Vec<WidgetRect> {
    let takes_focus = |widget: &&WidgetRect| widget.enabled && widget.sense.is_focusable();
    ctx.viewport(|viewport| viewport.prev_pass.widgets.get_layer(layer).filter(takes_focus).copied().collect())
}

fn reveal(ctx: &Context, id: Id) {
    let widget = ctx.viewport(|viewport| viewport.prev_pass.widgets.get(id).copied());
    let is_cut =
        |widget: WidgetRect| widget.interact_rect.height() < widget.rect.height().min(size::ROW) - size::HAIRLINE;
    if widget.is_some_and(is_cut) {
        let (action, target_node) = (Action::ScrollIntoView, id.accesskit_id());
        let request = ActionRequest { action, target_node, target_tree: TreeId::ROOT, data: None };
        ctx.input_mut(|input| input.events.push(Event::AccessKitActionRequest(request)));
        ctx.request_repaint();
    }
}

/// egui's arrows go to the nearest control, even one that the menu covers.
fn step_through_menu(ctx: &Context) {
    if !Popup::is_any_open(ctx) || ctx.text_edit_focused() {
        return;
    }
    let menu = ctx.memory(|memory| {
        let is_shown = |layer: &LayerId| layer.order == Order::Foreground && memory.areas().visible_last_frame(layer);
        memory.layer_ids().filter(is_shown).last().filter(|layer| Some(*layer) != memory.top_modal_layer())
    });
    let mut entries = menu.map(|menu| controls(ctx, menu)).unwrap_or_default();
    entries.retain(|entry| entry.rect.height() <= size::CONTROL + size::GAP_SMALL);
    let Some(last) = entries.len().checked_sub(1) else { return };
    let at = entries.iter().position(|entry| ctx.memory(|memory| memory.has_focus(entry.id)));
    let (up, down) = at.map_or((last, 0), |at| (at.checked_sub(1).unwrap_or(last), (at + 1) % entries.len()));
    let stay = at.unwrap_or(0);
    let steps = [
        (Key::ArrowUp, up),
        (Key::ArrowDown, down),
        (Key::Home, 0),
        (Key::End, last),
        (Key::ArrowLeft, stay),
        (Key::ArrowRight, stay),
    ];
    for (key, index) in steps {
        if ctx.input_mut(|input| input.consume_key(Modifiers::NONE, key)) {
            ctx.memory_mut(|memory| {
                memory.move_focus(FocusDirection::None);
                memory.request_focus(entries[index].id);
            });
        }
    }
}
