//! A drop within one side of the map, and the menu that asks what is meant where that is not plain.

use egui::containers::menu::menu_style;
use egui::{Align, Context, Id, LayerId, Layout, Popup, PopupKind};

use super::annotate::carry_out;
use crate::edit::{Rearrangement, Spot, rearrange, rearrangements};
use crate::editor::COMMAND_KEY;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::widgets::menu_item;
use crate::map::{Map, NodePath, Side};

/// One way if the drop is plain, or else those to choose from. Ctrl asks for a copy.
fn ways(ctx: &Context, map: &Map, dragged: &[NodePath], spot: &Spot) -> Vec<Rearrangement> {
    let ways = rearrangements(map, dragged, spot);
    let is_reorder = spot.field.is_none() && dragged.iter().all(|path| path.parent().as_ref() == Some(&spot.parent));
    match ways.iter().find(|way| way.leaves_original()) {
        Some(copy) if ctx.input(|input| input.modifiers.command) => vec![*copy],
        _ if is_reorder || spot.parent.side == Side::Target => vec![Rearrangement::Move],
        _ => ways,
    }
}

pub fn advice(ctx: &Context, map: &Map, dragged: &[NodePath], spot: &Spot) -> String {
    match ways(ctx, map, dragged, spot)[..] {
        [Rearrangement::Move] => format!("Move here; with {COMMAND_KEY}, copy"),
        [only] => only.text(),
        _ => "Drop to choose".into(),
    }
}

pub fn land(ctx: &Context, dragged: &[NodePath], spot: Spot, work: &Workspace, out: &mut Outbox) {
    let ways = ways(ctx, work.map(), dragged, &spot);
    if let [only] = ways[..] {
        carry_out(rearrange(work.map(), dragged, &spot, only), out);
        return;
    }
    let (dragged, pointer) = (dragged.to_vec(), ctx.pointer_latest_pos().unwrap_or_default());
    out.open(move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let mut is_open = true;
        let menu = Popup::new(Id::unique("drop menu"), ctx.clone(), pointer, LayerId::background());
        let menu = menu.kind(PopupKind::Menu).layout(Layout::top_down_justified(Align::Min)).style(menu_style);
        menu.open_bool(&mut is_open).show(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for way in &ways {
                if menu_item(ui, &way.text(), "", false).clicked() {
                    carry_out(rearrange(work.map(), &dragged, &spot, *way), out);
                }
            }
            ui.separator();
            menu_item(ui, "Cancel", "", false);
        });
        is_open
    });
}
