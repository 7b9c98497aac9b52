//! The rows that are no item of the map: shared path prefixes, and what a schema offers.

use egui::{Align, Context, Response, Ui, vec2};

use super::drop::{Cue, Landing};
use super::outline::Part;
use super::paint::Parts;
use super::{Editing, Trees};
use crate::edit::{End, Mapping};
use crate::editor::dialogs::PickQualifier;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{self, colors, font, size};
use crate::editor::widgets::{Answer, Question, paint_text, type_badge};
use crate::formats::schemas::{Member, steps_of};
use crate::map::{NodePath, Side};

/// What `selection` stands for as a field, if it is one or has a value of its own.
pub fn field_end(selection: &Selection, work: &Workspace) -> Option<End> {
    let (port, route) = match work.end(selection)? {
        End::Node(path) => return work.map().field(&path).is_some().then_some(End::Node(path)),
        End::Offer(port, route) => (port, route),
    };
    let outline = work.outlines.get(&port)?;
    let route = outline.value_route(route);
    outline.member(&route)?.leaf()?;
    let offer = End::Offer(port, route);
    Some(work.outlines.locate(work.map(), &offer).map_or(offer, End::Node))
}

/// A drop with a schema's item at either end.
pub fn landing(dragged: &Selection, onto: &Selection, work: &Workspace) -> Option<(Landing, Cue)> {
    let [source, target] = match (dragged.side(), onto.side()) {
        (Side::Source, Side::Target) => [dragged, onto],
        (Side::Target, Side::Source) => [onto, dragged],
        _ => return None,
    };
    let holder = |selection: &Selection| {
        work.end(selection).filter(|end| match end {
            End::Node(path) => work.map().record(path).is_some(),
            End::Offer(port, route) => work.outlines.get(port).is_some_and(|own| !own.members(route).is_empty()),
        })
    };
    let fields = field_end(source, work).zip(field_end(target, work));
    let landing = match fields {
        Some((source, target)) => Landing::Field { source, target },
        None => Landing::Beneath { source: holder(source)?, target: holder(target)? },
    };
    Some((landing, Cue::Onto))
}

/// Two branches of a choice are fine in a map, but not in one record, and only the user knows which it is to have.
fn tell_of_rival(offer: &End, work: &Workspace, out: &mut Outbox) {
    if let Some(rival) = work.outlines.rival(work.map(), offer) {
        let name = work.outlines.name(work.map(), offer);
        out.tell(format!("The schema allows {name} or {rival}, not both. Let one of them be Null in each record."));
    }
}

pub fn delete(paths: Vec<NodePath>, work: &Workspace, out: &mut Outbox) {
    let result = work.outlines.delete(work.map(), paths);
    if let Ok((_, Some(lacking))) = &result {
        out.tell(format!("The schema requires {lacking}, so the output is not valid without it."));
    }
    out.edit_or_tell(result.map(|(edit, _)| edit));
}

/// The items of the map at or beneath a selected part.
pub fn items_in_part(work: &Workspace) -> Vec<NodePath> {
    let (Selection::Part(record, steps), map) = (&work.selection, work.map()) else { return Vec::new() };
    let Some((port, node)) = map.port(record).zip(map.node(record)) else { return Vec::new() };
    let inside = node.items().iter().enumerate().filter(|(_, item)| steps_of(&port.format, item).starts_with(steps));
    inside.map(|(index, _)| record.child(index)).collect()
}

/// Asks first where the target has a value.
pub fn map_field(source: End, target: End, work: &Workspace, out: &mut Outbox) {
    let map = work.map();
    let name = work.outlines.name(map, &source);
    tell_of_rival(&target, work, out);
    let filled = if let End::Node(path) = &target { map.field(path) } else { None };
    let filled = filled.filter(|field| !field.value.trim().is_empty());
    let connect = move |how, work: &Workspace, out: &mut Outbox| match work.outlines.map_fields(
        work.map(),
        &[(source.clone(), target.clone())],
        how,
    ) {
        Ok(_) if PickQualifier::ask(&source, &target, how, work, out) => {}
        Ok((edit, targets)) => {
            out.edit(edit);
            targets.into_iter().for_each(|target| out.select(Selection::Node(target)));
        }
        Err(refusal) => out.tell(refusal.0),
    };
    let Some(field) = filled else { return connect(Mapping::Replace, work, out) };
    let title = format!("{} has a value", field.name);
    let text = format!("Replace {} with {name}, or append {name} to it?", crate::value::quoted(&field.value));
    out.open(move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let answer =
            Question { title: &title, text: &text, choices: &["Replace", "Append"], decline: "Cancel" }.show(ctx);
        if let Some(Answer::Chose(choice)) = answer {
            connect(if choice == 0 { Mapping::Replace } else { Mapping::Append }, work, out);
        }
        answer.is_none()
    });
}

impl Trees {
    /// Adds a schema's item to the map. With `types`, its expression is then ready to be typed, in the same undo step.
    pub(super) fn add_offer(&mut self, offer: &End, types: bool, work: &Workspace, out: &mut Outbox) {
        let (edit, path) = match work.outlines.add(work.map(), offer) {
            Ok(added) => added,
            Err(refusal) => return out.tell(refusal.0),
        };
        tell_of_rival(offer, work, out);
        if types {
            let editing = Editing { is_added: true, ..Editing::value(path.clone()) };
            out.typed(edit, editing.id());
            self.editing = Some(editing);
        } else {
            out.edit(edit);
        }
        out.select(Selection::Node(path));
    }

    pub(super) fn type_into(&mut self, selection: &Selection, work: &Workspace, out: &mut Outbox) {
        match field_end(selection, work).filter(|_| selection.side() == Side::Target) {
            Some(End::Node(path)) => {
                out.select(Selection::Node(path.clone()));
                self.edit_value(path, work, out);
            }
            Some(offer) => self.add_offer(&offer, true, work, out),
            None => {}
        }
    }
}

pub fn paint(ui: &mut Ui, parts: &Parts, (node, part): (&Selection, &Part), response: &Response, work: &Workspace) {
    let (colors, outline) = (colors(ui), node.path().and_then(|path| work.outlines.get(path)));
    let placed = outline.zip(part.route.as_deref());
    let member = placed.and_then(|(outline, route)| outline.member(route));
    // An element that is only a value shows as that value.
    let only = placed.and_then(|(outline, route)| match outline.members(route) {
        [only] if only.is_own_value() && part.is_offered => Some(only),
        _ => None,
    });
    let leaf = only.or(member).and_then(Member::leaf);
    if let Some(leaf) = leaf {
        let opacity = ui.opacity();
        ui.multiply_opacity(ui.visuals().disabled_alpha);
        type_badge(ui, parts.icon.left_center() + vec2(size::GAP_SMALL, 0.0), leaf.kind);
        ui.set_opacity(opacity);
    }
    let room = parts.name_of(leaf.is_some()).with_max_x(response.rect.right() - size::PAD);
    let color = if part.is_offered { colors.faint } else { colors.muted };
    let title = paint_text(ui, room, Align::Min, &part.title, font::body(), color);
    let marks = [
        (member.is_some_and(|member| member.repeats), "repeats"),
        (placed.is_some_and(|(outline, route)| outline.is_alternative(route)), "choice"),
    ];
    let marks: Vec<_> = marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect();
    let after = room.with_min_x(title.right() + size::GAP);
    let end = paint_text(ui, after, Align::Min, &marks.join(", "), font::small(), theme::faded(colors.muted));
    let has_value =
        placed.is_some_and(|(outline, route)| outline.members(route).first().is_some_and(Member::is_own_value));
    if response.hovered() && node.side() == Side::Target && part.is_offered && (leaf.is_some() || has_value) {
        let room = parts.expression.with_min_x(parts.expression.left().max(end.right() + size::GAP));
        paint_text(ui, room, Align::Min, "drop a field or type to add it", font::mono(), colors.link);
    }
    if let Some(description) = member.map(Member::description).filter(|text| !text.is_empty()) {
        response.clone().on_hover_text_at_pointer(description);
    }
}
