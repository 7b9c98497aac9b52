//! What dropping rows on a row means.

use egui::{Align2, Context, Id, LayerId, Order, Pos2, Rect, StrokeKind, Ui, vec2};

use super::choose;
use super::offers::map_field;
use crate::edit::{Document, Edit, End, Mapping, Marker, Spot, Trigger, TriggerKind, copy_items, unique_name};
use crate::editor::dialogs::{add_trigger, ask_how_to_link, pick_trigger};
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, font, size};
use crate::map::{Action, Event, Field, Item, Map, Node, NodePath, On, Record, Side};

/// The rows being dragged, all of one tree, in document order.
pub struct Dragged(pub Vec<NodePath>);

pub enum Landing {
    MovePort(usize),
    /// Within the sources, or within the targets.
    Within(Spot),
    Field {
        source: End,
        target: End,
    },
    /// Records, or parts of records.
    Beneath {
        source: End,
        target: End,
    },
    /// Copies of the dragged rows go into a target's record or port, mapped.
    Copy {
        parent: NodePath,
        index: usize,
    },
    Trigger(Trigger),
    /// The record that it writes is yet to be chosen.
    ExplicitTrigger(NodePath, Marker),
}

/// How a row shows that it would take the drop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    Above,
    Below,
    Onto,
}

pub fn paint_cue(ui: &Ui, row: Rect, cue: Cue) {
    let (painter, accent, rect) = (ui.painter(), colors(ui).accent, row.shrink2(vec2(size::ROW_INSET, size::HAIRLINE)));
    match cue {
        Cue::Onto => painter.rect_stroke(rect, size::RADIUS_SMALL, (size::LINK, accent), StrokeKind::Inside),
        Cue::Above => painter.hline(rect.x_range(), row.top(), (size::UNDERLINE, accent)),
        Cue::Below => painter.hline(rect.x_range(), row.bottom(), (size::UNDERLINE, accent)),
    };
}

/// Says beside the pointer what is being dragged.
pub fn paint_label(ui: &Ui, pointer: Pos2, text: String) {
    let (painter, colors) =
        (ui.ctx().layer_painter(LayerId::new(Order::Tooltip, Id::unique("dragged rows"))), colors(ui));
    let galley = painter.layout_no_wrap(text, font::button(), colors.on_accent);
    let label = Align2::LEFT_TOP.anchor_size(pointer + vec2(size::PAD_LARGE, size::PAD), galley.size());
    painter.rect_filled(label.expand2(vec2(size::GAP, size::GAP_SMALL)), size::RADIUS, colors.accent);
    painter.galley(label.min, galley, colors.on_accent);
}

/// `height` is where in the row the pointer is, from 0 at its top to 1.
pub fn landing(map: &Map, dragged: &[NodePath], onto: &Selection, height: f32) -> Option<(Landing, Cue)> {
    let (first, path) = (dragged.first()?, onto.path()?);
    let (held, node) = (map.node(first)?, map.node(path)?);
    let is_below = height > 0.5;
    let beside = if is_below { Cue::Below } else { Cue::Above };
    let index_beside = || path.items.last().unwrap_or(&path.port) + usize::from(is_below);
    let end = node.items().len();
    if first.side == path.side {
        // Among a source's own fields there is nothing to take a value or to join with.
        let is_on_value = path.side == Side::Source
            && (0.3..0.7).contains(&height)
            && (first.port != path.port || map.block_at(path).is_some());
        let (parent, index, cue) = match (held, node) {
            _ if dragged.iter().any(|held| held.contains(path)) => return None,
            (Node::Port(_), Node::Port(_)) if onto.node().is_some() => (None, index_beside(), beside),
            (Node::Port(_), _) | (Node::Field(_), Node::Port(_)) => return None,
            (Node::Field(_), Node::Field(_)) if is_on_value => {
                let spot = Spot { parent: path.parent()?, index: index_beside(), field: Some(path.clone()) };
                return Some((Landing::Within(spot), Cue::Onto));
            }
            (_, Node::Field(_)) => (path.parent(), index_beside(), beside),
            (Node::Record(_), Node::Record(_)) if onto.node().is_some() && height < 0.3 => {
                (path.parent(), index_beside(), Cue::Above)
            }
            _ => (Some(path.clone()), end, Cue::Onto),
        };
        let within = |parent| Landing::Within(Spot { parent, index, field: None });
        return Some((parent.map_or(Landing::MovePort(index), within), cue));
    }
    let (source, target) =
        if first.side == Side::Source { (first.clone(), path.clone()) } else { (path.clone(), first.clone()) };
    let (source, target) = (End::Node(source), End::Node(target));
    let landing = match (held, node) {
        (Node::Field(_), Node::Field(_)) if dragged.len() == 1 => Landing::Field { source, target },
        (Node::Record(_), Node::Record(_)) if end > 0 || path.side == Side::Source => {
            Landing::Beneath { source, target }
        }
        _ if path.side == Side::Source => return None,
        (Node::Field(_), Node::Field(_)) => {
            return Some((Landing::Copy { parent: path.parent()?, index: index_beside() }, beside));
        }
        (Node::Field(_), Node::Port(_)) if end > 0 => {
            let parent = path.child(end - 1);
            Landing::Copy { index: map.node(&parent)?.items().len(), parent }
        }
        (Node::Port(_), _) | (_, Node::Field(_)) => return None,
        _ => Landing::Copy { parent: path.clone(), index: end },
    };
    Some((landing, Cue::Onto))
}

impl Landing {
    pub fn advice(&self, ctx: &Context, map: &Map, dragged: &[NodePath]) -> String {
        let advice = match self {
            Self::MovePort(_) => "Move here",
            Self::Within(spot) => return choose::advice(ctx, map, dragged, spot),
            Self::Field { .. } => "Map to this field",
            Self::Beneath { source: End::Node(_), target: End::Node(_) } => "Map like names, and write this record",
            Self::Beneath { .. } => "Map like names",
            Self::Trigger(trigger) if trigger.kind == TriggerKind::Close => "Close this group then",
            Self::Trigger(_) => "Write this record then",
            Self::ExplicitTrigger(..) => "Choose what to write then",
            Self::Copy { .. } => "Add to the target",
        };
        advice.into()
    }

    pub fn perform(self, ctx: &Context, dragged: &[NodePath], work: &Workspace, out: &mut Outbox) {
        match self {
            Self::MovePort(index) => move_nodes(dragged, None, index, work, out),
            Self::Within(spot) => choose::land(ctx, dragged, spot, work, out),
            Self::Field { source, target } => map_field(source, target, work, out),
            Self::Beneath { source: End::Node(source), target: End::Node(target) } => {
                let ends = [&source, &target].map(|path| End::Node(path.clone()));
                match work.outlines.map_beneath(work.map(), &ends[0], &ends[1]) {
                    Ok(mapping) => out.open(ask_how_to_link(mapping, &source, &target, work)),
                    Err(refusal) => out.tell(refusal.0),
                }
            }
            Self::Beneath { source, target } => {
                out.edit_or_tell(work.outlines.map_beneath(work.map(), &source, &target));
                if let End::Node(target) = target {
                    out.select(Selection::Node(target));
                }
            }
            Self::Trigger(trigger) => add_trigger(trigger, work, out),
            Self::ExplicitTrigger(record, marker) => {
                out.open(pick_trigger(record, marker, Some(TriggerKind::Explicit), work))
            }
            Self::Copy { parent, index } => copy_into(dragged, parent, index, work, out),
        }
    }
}

pub fn move_nodes(paths: &[NodePath], parent: Option<NodePath>, index: usize, work: &Workspace, out: &mut Outbox) {
    let (Some(first), map) = (paths.first(), work.map()) else { return };
    let name = map.node(first).map_or("", Node::name);
    let address = format!("{}/{name}", parent.as_ref().map(|parent| map.address(parent)).unwrap_or_default());
    let edit = match parent {
        Some(parent) => Edit::MoveItems { paths: paths.into(), parent, index },
        None => Edit::MovePort { path: first.clone(), index },
    };
    let moved = after(map, edit.clone()).find(&address);
    out.edit(edit);
    moved.into_iter().for_each(|path| out.select(Selection::Node(path)));
}

/// The map as `edit` would leave it.
pub fn after(map: &Map, edit: Edit) -> Map {
    let mut trial = Document::unsaved(map.clone());
    let _ = trial.apply(edit);
    trial.map().clone()
}

fn copy_into(sources: &[NodePath], parent: NodePath, index: usize, work: &Workspace, out: &mut Outbox) {
    let map = work.map();
    let Some(first) = sources.first() else { return };
    let item_at = |path: &NodePath| map.node(&path.parent()?)?.items().get(*path.items.last()?).cloned();
    let (mut sources, mut parent, mut edits) = (sources.to_vec(), parent, Vec::new());
    let mut links = Vec::new();
    if let (Some(record), false) = (map.record(first), parent.is_port()) {
        // An empty record takes the dragged one's content.
        links.push((first.clone(), parent.clone()));
        sources = (0..record.items.len()).map(|index| first.child(index)).collect();
    } else if map.field(first).is_some() && parent.is_port() {
        let items = vec![Item::Record(Record::new(super::NEW_RECORD, Vec::new()))];
        edits.push(Edit::InsertItems { parent: parent.clone(), index, items });
        parent = parent.child(index);
        links.extend(first.parent().map(|record| (record, parent.clone())));
    }
    let Some((from, to)) = map.port(first).zip(map.port(&parent)) else { return };
    let items = copy_items(&sources.iter().filter_map(item_at).collect::<Vec<_>>(), &from.format, &to.format);
    edits.push(Edit::InsertItems { parent: parent.clone(), index, items });
    let mut pairs = Vec::new();
    for (offset, source) in sources.iter().enumerate() {
        for (path, node) in map.descendants(source) {
            let copy = path.items[source.items.len()..]
                .iter()
                .fold(parent.child(index + offset), |copy, step| copy.child(*step));
            if matches!(node, Node::Field(_)) { &mut pairs } else { &mut links }.push((path, copy));
        }
    }
    if !links.is_empty() {
        let grown = after(map, Edit::group("", edits.clone()));
        let write = |(at, to): &(NodePath, NodePath)| {
            Event::new(grown.address(at), grown.address(to), On::RecordStarted, vec![Action::output()])
        };
        edits.push(Edit::InsertEvents { index: map.events.len(), events: links.iter().map(write).collect() });
    }
    edits.push(Edit::MapFields { pairs, how: Mapping::Replace });
    let edit = Edit::group("Add mapped fields", edits);
    if map.record(first).is_some() && map.record(&parent).is_some_and(|record| record.items.is_empty()) {
        return out.open(ask_how_to_link(edit, first, &parent, work));
    }
    out.edit(edit);
    out.select(Selection::Node(parent.child(index)));
}

/// Names on lines of their own, or on one line as a header row has them.
pub fn listed_fields(text: &str) -> Vec<Item> {
    let separators: &[char] = if text.trim().contains('\n') { &['\n'] } else { &[',', ';', '\t'] };
    let mut names = indexmap::IndexSet::<String>::new();
    for name in text.split(separators).map(|name| name.trim().trim_matches(['"', ','])).filter(|name| !name.is_empty())
    {
        names.insert(unique_name(name, |name| names.contains(name)));
    }
    names.into_iter().map(|name| Item::Field(Field::new(name))).collect()
}
