//! Making a trigger by picking its other end from a list.

use egui::Context;

use super::palette::{Entry, Picker};
use crate::edit::{Edit, Marker, Trigger, TriggerKind};
use crate::editor::state::{Dialog, Outbox, Selection, Workspace};
use crate::map::{Node, NodePath, Side};

pub fn add_trigger(trigger: Trigger, work: &Workspace, out: &mut Outbox) {
    let map = work.map();
    if let Some(old) = trigger.superseded(map).filter(|old| map.events[*old].on != trigger.marker.on()) {
        let (event, marker) = (map.events[old].on.kind().entry().name, trigger.marker.title(map, &trigger.source));
        out.tell(format!("The {event} event that wrote this record has moved to {marker}."));
    }
    let marker = Selection::Marker(trigger.source.clone(), trigger.marker);
    out.edit(Edit::AddTrigger(trigger));
    out.select(marker);
}

/// `record` is either end. With no `kind`, the trigger is what a drag would make.
pub fn pick_trigger(
    record: NodePath,
    marker: Marker,
    kind: Option<TriggerKind>,
    work: &Workspace,
) -> impl Dialog + use<> {
    let map = work.map();
    let other = if record.side == Side::Source { Side::Target } else { Side::Source };
    let name = |path: &NodePath| map.node(path).map_or("", Node::name);
    let entry = |(path, own): (NodePath, Marker)| {
        let (text, mut value) = match other {
            Side::Target => (name(&path).into(), Trigger::between(map, record.clone(), marker, path.clone())),
            Side::Source => {
                let text = format!("{} of {}", own.title(map, &path), name(&path));
                (text, Trigger::between(map, path.clone(), own, record.clone()))
            }
        };
        value.kind = kind.unwrap_or(value.kind);
        let closes = value.kind == TriggerKind::Close;
        let fits = !closes || map.record(&value.target)?.children().next().is_some();
        let (group, note) = (map.address(&path.parent()?), if closes { "closes" } else { "writes" }.into());
        fits.then_some(Entry { value, text, group, note })
    };
    let nodes = (0..map.ports(other).len()).flat_map(|port| map.descendants(&NodePath::port(other, port)));
    let ends = nodes.flat_map(|(path, _)| Marker::all_of(map, &path).iter().map(move |own| (path.clone(), *own)));
    let verb = if kind == Some(TriggerKind::Close) { "close" } else { "write" };
    let title = match other {
        Side::Target => format!("Record to {verb} at {} of {}", marker.title(map, &record), name(&record)),
        Side::Source => format!("When to {verb} {}", name(&record)),
    };
    let mut picker = Picker::new(title, ends.filter_map(entry).collect());
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        picker.show_then(ctx, |trigger| add_trigger(trigger, work, out))
    }
}
