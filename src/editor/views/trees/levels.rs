//! A record's rows: its items under the path prefixes that they share, among what its schema offers besides.

use std::borrow::Cow;

use foldhash::HashSet;

use super::outline::{Builder, Outline, Part, Showing, name_of};
use super::scripts;
use crate::edit::REACH;
use crate::editor::state::Selection;
use crate::editor::theme::size;
use crate::formats::schemas::{self, Member, Route, local_name, steps_of};
use crate::map::{Field, Item, NodePath, Port};

/// The filter shows at most this many of a schema's other items.
const MOST_FOUND: usize = 200;

/// A record's item, with its index and its steps.
type Entry<'a> = (usize, &'a Item, Vec<String>);

pub struct Levels<'a> {
    builder: &'a Builder<'a>,
    port: &'a Port,
    schema: Option<&'a schemas::Outline>,
    wanted: String,
    /// What the filter's text finds in the schema, and what holds those.
    found: HashSet<Route>,
    holders: HashSet<Route>,
}

/// A place beneath a record.
#[derive(Clone, Copy)]
struct Level<'a> {
    record: &'a NodePath,
    /// The names in its address.
    above: &'a [&'a str],
    steps: &'a [String],
    route: Option<&'a [usize]>,
    depth: usize,
    /// The filter's text has found it or a part above it, or there is no text.
    is_found: bool,
}

/// Each word is in some step, and the last word is in the last: `cdtr iban` finds `CdtrAcct/Id/IBAN`. With slashes,
/// the steps before the last must be just those.
fn is_found<'a>(wanted: &str, steps: impl DoubleEndedIterator<Item = &'a str> + Clone) -> bool {
    // From the last step, which settles it for most of a large tree.
    let mut steps = steps.rev().filter(|step| *step != ".").map(lower_case);
    if let Some((above, last)) = wanted.trim_start_matches('/').rsplit_once('/') {
        fn local(step: &str) -> &str {
            step.rsplit(':').next().unwrap_or(step)
        }
        let begins =
            |step: Cow<'_, str>| local(&step).trim_start_matches('@').starts_with(last.trim_start_matches('@'));
        return steps.next().is_some_and(begins)
            && above.rsplit('/').all(|word| steps.next().is_some_and(|step| local(&step) == local(word)));
    }
    let mut words = wanted.rsplit([' ', '/', '_']).filter(|word| !word.is_empty());
    words.next().zip(steps.clone().next()).is_some_and(|(word, step)| step.contains(word))
        && words.all(|word| steps.clone().any(|step| step.contains(word)))
}

fn lower_case(text: &str) -> Cow<'_, str> {
    let is_lower = text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_lower { text.into() } else { text.to_lowercase().into() }
}

impl<'a> Levels<'a> {
    pub fn new(builder: &'a Builder<'a>, path: &NodePath, port: &'a Port) -> Self {
        let (schema, wanted) = (builder.outlines.get(path), builder.filter.text.trim().to_lowercase());
        let (mut found, mut holders) = (HashSet::default(), HashSet::default());
        if let Some(schema) = schema.filter(|_| !wanted.is_empty()) {
            let routes = schema.nearest(&[], REACH).into_iter().map(|(route, _)| route);
            let matches = |route: &Route| is_found(&wanted, schema.along(route).iter().map(|own| own.title()));
            for route in routes.filter(matches).take(MOST_FOUND) {
                holders.extend((1..route.len()).map(|length| route[..length].to_vec()));
                found.insert(route);
            }
        }
        Self { builder, port, schema, wanted, found, holders }
    }

    /// The rows of the port or record at `record`, whose route is `route`.
    pub fn record(
        &self,
        outline: &mut Outline,
        record: &NodePath,
        items: &[Item],
        route: Option<&[usize]>,
        depth: usize,
    ) {
        let steps =
            |item: &Item| if record.is_port() { vec![String::new()] } else { steps_of(&self.port.format, item) };
        let entries: Vec<Entry<'_>> =
            items.iter().enumerate().map(|(index, item)| (index, item, steps(item))).collect();
        let address = self.builder.map.address(record);
        let above: Vec<&str> = address.split('/').collect();
        let level = Level { record, above: &above, steps: &[], route, depth, is_found: self.wanted.is_empty() };
        if record.is_port() {
            for entry in &entries {
                let route = self.schema.and_then(|schema| schema.route_of(&[], entry.1));
                self.item(outline, level, entry, route.as_deref());
            }
        } else {
            self.level(outline, level, &entries);
        }
    }

    fn members(&self, route: Option<&[usize]>) -> &'a [Member] {
        self.schema.zip(route).map_or(&[], |(schema, route)| schema.members(route))
    }

    /// `entries` all lie at or beneath `level`.
    fn level(&self, outline: &mut Outline, level: Level<'_>, entries: &[Entry<'_>]) {
        let at = level.steps.len();
        let runs = entries.chunk_by(|a, b| a.2.get(at).is_some() && a.2.get(at) == b.2.get(at));
        let route_of = |run: &[Entry<'_>]| {
            let (schema, route) = self.schema.zip(level.route)?;
            schema.follow(route, &[run[0].2.get(at).cloned().unwrap_or(".".into())])
        };
        let runs: Vec<_> = runs.map(|run| (run, route_of(run))).collect();
        let present: HashSet<usize> = runs.iter().filter_map(|(_, route)| route.as_ref()?.last().copied()).collect();
        let mut offers = (0..self.members(level.route).len()).filter(|number| !present.contains(number)).peekable();
        for (run, route) in runs {
            let number = route.as_ref().and_then(|route| route.last());
            while let Some(offer) = offers.next_if(|offer| number.is_some_and(|number| offer < number)) {
                self.offer(outline, level, offer);
            }
            self.run(outline, level, run, route.as_deref());
        }
        offers.for_each(|offer| self.offer(outline, level, offer));
    }

    /// Neighbours that share their next step, which leads to `route`.
    fn run(&self, outline: &mut Outline, level: Level<'_>, run: &[Entry<'_>], route: Option<&[usize]>) {
        let (at, first, members) = (level.steps.len(), &run[0], self.members(route));
        // With no schema there is nothing to find between two steps, so they share a row.
        let shares = |step: &usize| run.iter().all(|entry| entry.2.get(*step) == first.2.get(*step));
        let end = if route.is_some() { at + 1 } else { (at..first.2.len()).take_while(shares).count() + at };
        let steps = &first.2[..end.min(first.2.len())];
        let is_found = level.is_found || is_found(&self.wanted, steps.iter().map(String::as_str));
        let inner = Level { steps, route, depth: level.depth + 1, is_found, ..level };
        let ends_here = run.iter().all(|entry| entry.2.len() <= end);
        let has_text = members.first().is_some_and(Member::is_own_value);
        if ends_here && (members.is_empty() || has_text || first.1.as_record().is_some()) {
            run.iter().for_each(|entry| self.item(outline, Level { is_found, ..level }, entry, route));
            // An element's text stands for the element, and what else it could have stays out of the way.
            if first.1.as_field().is_some() && members.len() > 1 && self.is_offered(inner, route.unwrap_or_default()) {
                let part = Part { title: "attributes".into(), route: route.map(Route::from), is_offered: true };
                let deeper = Level { depth: inner.depth + 1, ..inner };
                self.part(outline, inner, part, |outline| {
                    (1..members.len()).for_each(|one| self.offer(outline, deeper, one))
                });
            }
            return;
        }
        let title = steps[at..].iter().map(|step| self.title(step)).collect::<Vec<_>>().join(" / ");
        // The field that writes an empty element is no place for a value, so the element's row stands for it.
        let is_empty = |field: &Field| {
            let member = self.schema.zip(route).and_then(|(schema, route)| Some((schema, schema.member(route)?)));
            !field.value.is_empty()
                && field.repair.is_empty()
                && member.is_some_and(|(schema, member)| schema.field(member).value == field.value)
        };
        let (title, run) = match run {
            [(_, Item::Field(field), _)] if ends_here && is_empty(field) => (format!("{title} (empty)"), &[][..]),
            _ => (title, run),
        };
        let part = Part { title, route: route.map(Route::from), is_offered: false };
        let is_open =
            self.part(outline, Level { depth: level.depth, ..inner }, part, |own| self.level(own, inner, run));
        if !is_open {
            let row = outline.rows.len() - 1;
            outline.hidden.extend(run.iter().map(|(index, ..)| (level.record.child(*index), row)));
        }
    }

    fn title(&self, step: &str) -> String {
        match step {
            "." => "its value".into(),
            _ if step.starts_with('@') => step.into(),
            _ => local_name(&self.port.format, step).into(),
        }
    }

    fn is_offered(&self, level: Level<'_>, route: &[usize]) -> bool {
        matches!(self.builder.filter.showing, Showing::All | Showing::Unmapped)
            && (level.is_found || self.found.contains(route) || self.holders.contains(route))
    }

    fn offer(&self, outline: &mut Outline, level: Level<'_>, number: usize) {
        let (route, member) =
            ([level.route.unwrap_or_default(), &[number]].concat(), &self.members(level.route)[number]);
        if !self.is_offered(level, &route) {
            return;
        }
        let steps = [level.steps, std::slice::from_ref(&member.step)].concat();
        let part = Part { title: self.title(member.title()), route: Some(route.clone()), is_offered: true };
        let members = self.members(Some(&route)).len();
        if members == 0 || members == 1 && self.members(Some(&route))[0].is_own_value() {
            outline.leaf(Selection::Part(level.record.clone(), steps), level.depth);
            return outline.describe_last(part);
        }
        let is_found = level.is_found || self.found.contains(&route);
        let inner = Level { steps: &steps, route: Some(&route), depth: level.depth + 1, is_found, ..level };
        let own = Level { depth: level.depth, ..inner };
        self.part(outline, own, part, |outline| (0..members).for_each(|number| self.offer(outline, inner, number)));
    }

    /// A row that holds others. Returns whether it is unfolded.
    fn part(&self, outline: &mut Outline, level: Level<'_>, part: Part, content: impl FnOnce(&mut Outline)) -> bool {
        let (node, builder, start) =
            (Selection::Part(level.record.clone(), level.steps.into()), self.builder, outline.rows.len());
        let (name, is_offered) = (name_of(builder.map, &node), part.is_offered);
        let is_open = match is_offered {
            true => level.route.is_some_and(|route| self.holders.contains(route)) || builder.unfolded.contains(&name),
            false => builder.filter.is_active() || !builder.folded.contains(&name),
        };
        outline.leaf(node, level.depth);
        outline.rows[start].is_open = Some(is_open);
        outline.describe_last(part);
        if is_open {
            content(outline);
        }
        match (is_open && outline.rows.len() == start + 1, is_offered) {
            (true, true) => outline.rows[start].is_open = None,
            (true, false) => _ = outline.rows.pop(),
            (false, _) => {}
        }
        is_open
    }

    fn item(&self, outline: &mut Outline, level: Level<'_>, entry: &Entry<'_>, route: Option<&[usize]>) {
        let ((index, item, steps), builder, Level { record: parent, depth, .. }) = (entry, self.builder, level);
        let path = parent.child(*index);
        let is_named = !self.wanted.is_empty()
            && (level.is_found
                || lower_case(item.name()).contains(&self.wanted)
                || is_found(&self.wanted, level.above.iter().copied().chain(steps.iter().map(String::as_str))));
        match item {
            Item::Field(field) if builder.passes(&path, field) && (is_named || self.wanted.is_empty()) => {
                let width = depth as f32 * size::INDENT + field.name.chars().count() as f32 * size::CHARACTER;
                outline.name_width = outline.name_width.max(width);
                outline.leaf(Selection::Node(path.clone()), depth);
                scripts::add_rows(builder, outline, &path, depth + 1);
            }
            Item::Field(_) => {}
            Item::Record(record) => {
                let start = outline.rows.len();
                if builder.branch(outline, Selection::Node(path.clone()), depth) {
                    // A nested record counts its events in its own row, which keeps a deep tree short.
                    if builder.shows_events() && parent.is_port() {
                        outline.leaf(Selection::RecordEvents(path.clone()), depth + 1);
                    }
                    scripts::add_rows(builder, outline, &path, depth + 1);
                    self.record(outline, &path, &record.items, route, depth + 1);
                } else {
                    outline.has_folded_record = true;
                }
                let is_faulty = builder.filter.showing == Showing::Faulty && !record.repair.is_empty();
                if builder.filter.is_active() && outline.rows.len() == start + 1 && !is_named && !is_faulty {
                    outline.rows.pop();
                }
            }
        }
    }
}
