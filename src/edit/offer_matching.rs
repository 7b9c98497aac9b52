//! Auto-map between what the map has and what its schemas offer.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::draft::Draft;
use super::offers::{End, Outlines, REACH};
use super::triggers::close_groups;
use super::{Edit, Likeness, Mapping, Matching, Refusal, map_record, propose};
use crate::engine::{Subject, check};
use crate::formats::schemas::{Route, local_name};
use crate::map::{Event, Field, Format, Item, Map, Node, NodePath, On, Record, Side};

impl Outlines {
    /// A record or a part of one dropped on another: maps like names beneath them and, between two records, adds the
    /// event that writes the one for each of the other.
    pub fn map_beneath(&self, map: &Map, source: &End, target: &End) -> Result<Edit, Refusal> {
        let mut draft = Draft::of(map);
        let is_record = |end: &End| match end {
            End::Node(_) => true,
            End::Offer(port, route) => {
                self.get(port).and_then(|own| own.member(route)).is_some_and(|own| own.is_record)
            }
        };
        let (mut source, mut target) = (source.clone(), target.clone());
        if is_record(&source) && is_record(&target) {
            let paths = self.take(&mut draft, &[&source, &target])?;
            draft.apply(map_record(&draft.map, &paths[0], &paths[1]))?;
            (source, target) = (End::Node(paths[0].clone()), End::Node(paths[1].clone()));
        }
        let pairs: Vec<_> = self.propose(&draft.map, &[source], &[target]).into_iter().map(|(pair, _)| pair).collect();
        if pairs.is_empty() && draft.edits.is_empty() {
            return Err(Refusal("No fields there have like names.".into()));
        }
        draft.apply(self.map_fields(&draft.map, &pairs, Mapping::Replace)?.0)?;
        close_groups(&mut draft, map.events.len())?;
        Ok(draft.finish("Map record"))
    }

    /// Follows the first events and values of a new target: maps by name to and from what the schemas offer, and fits
    /// the events to what was mapped.
    pub fn first_mapping(&self, map: &Map, source: &NodePath, target: &NodePath) -> Result<Edit, Refusal> {
        let mut draft = Draft::of(map);
        let found = self.propose(map, &[End::Node(source.clone())], &[End::Node(target.clone())]);
        let pairs: Vec<_> = found.into_iter().map(|(pair, _)| pair).collect();
        draft.apply(self.map_fields(map, &pairs, Mapping::Replace)?.0)?;
        let (Some(outline), map) = (self.get(target), &draft.map) else { return Ok(draft.finish("Auto-map")) };
        let is_mapped = |(_, node): &(NodePath, Node<'_>)| matches!(node, Node::Field(own) if !own.value.is_empty());
        let is_needless = |to: NodePath| {
            let is_optional = to.items.len() > 1 && map.record(&to).is_some_and(|record| !record.required);
            target.contains(&to) && is_optional && !map.descendants(&to).iter().any(is_mapped)
        };
        let needless = (0..map.events.len()).filter(|index| map.find(&map.events[*index].to).is_some_and(is_needless));
        let mut edits = vec![Edit::DeleteEvents(needless.collect())];
        // A JSON Schema often describes one item of the array that is meant.
        let (top, address) = (target.child(0), map.address(&target.child(0)));
        let is_for_each = |event: &Event| {
            let at = map.find(&event.at).and_then(|at| map.record(&at));
            event.to == address && event.on == On::RecordStarted && at.is_some_and(|at| at.repeats)
        };
        if matches!(outline.format, Format::Json(_)) && map.events.iter().any(is_for_each) {
            let record = map.record(&top).map(|record| Record { repeats: true, ..record.clone() });
            edits.extend(record.map(|record| Edit::SetRecord { path: top, record }));
        }
        // An XML document has one root, which the records that were just added fill.
        if matches!(outline.format, Format::Xml(_))
            && map.record(&target.child(0)).is_some_and(|top| top.children().next().is_some())
        {
            let for_each = map.events.iter().enumerate().filter(|(_, event)| is_for_each(event));
            let once = for_each.map(|(index, event)| Edit::SetEvent {
                index,
                event: Event { on: On::SourceStarted, ..event.clone() },
            });
            edits.splice(0..0, once);
        }
        draft.apply(Edit::group("", edits))?;
        Ok(draft.finish("Auto-map"))
    }

    /// Pairs of like names beneath `from` and `to`, of which one end is in the map and the other is an offer.
    ///
    /// A source field goes to one offer at most, and only if the map does not use it yet. No choice that the map has
    /// made is changed.
    pub fn propose(&self, map: &Map, from: &[End], to: &[End]) -> Vec<((End, End), Likeness)> {
        let (mut widened, mut stand_ins) = (map.clone(), HashMap::<NodePath, End>::new());
        for scope in from.iter().chain(to) {
            self.widen(map, scope, &mut widened, &mut stand_ins);
        }
        if stand_ins.is_empty() {
            return Vec::new();
        }
        let used = check(map).uses.into_iter();
        let mut settled: HashSet<End> = used
            .filter_map(|used| if let Subject::Node(path) = used.subject { Some(End::Node(path)) } else { None })
            .collect();
        let mut taken = HashMap::new();
        let lies_in = |scopes: &[End], end: &End| {
            let holds = |scope: &End| match (scope, end) {
                (End::Node(scope), End::Node(path)) => scope.contains(path),
                (End::Offer(_, above), End::Node(_)) => {
                    scope.port() == end.port() && self.route(map, end).is_some_and(|route| route.starts_with(above))
                }
                (_, End::Offer(..)) => true,
            };
            scopes.iter().any(holds)
        };
        // Fields out of scope, and offers on the other side, must not win a name from those that count.
        let mut found = Vec::new();
        for side in [Side::Target, Side::Source] {
            let mut narrowed = widened.clone();
            let fields = widened.all_ports().flat_map(|(port, _)| widened.descendants(&port));
            let end_of = |path: &NodePath| stand_ins.get(path).cloned().unwrap_or(End::Node(path.clone()));
            for (path, _) in fields.filter(|(_, node)| matches!(node, Node::Field(_))) {
                let (end, scopes) = (end_of(&path), if path.side == Side::Source { from } else { to });
                let is_used = side == Side::Target && settled.contains(&end);
                let counts = matches!(end, End::Offer(..)) == (path.side == side) && lies_in(scopes, &end) && !is_used;
                if let (false, Some(Item::Field(field))) = (counts, narrowed.item_mut(&path)) {
                    (field.name, field.value) = (String::new(), "Null".into());
                }
            }
            let mut proposals = propose(&narrowed, None, None, Matching::Name);
            proposals.retain(|proposal| narrowed.field(&proposal.source).is_some_and(|field| !field.name.is_empty()));
            proposals.sort_by_key(|proposal| proposal.likeness);
            for proposal in proposals {
                let (source, target) = (end_of(&proposal.source), end_of(&proposal.target));
                if let (End::Offer(port, route), Some(outline)) = (&target, self.get(&proposal.target)) {
                    let taken = taken.entry(port.clone()).or_insert_with(|| self.used_routes(map, port));
                    let is_barred = taken.iter().any(|other| other == route || outline.are_rivals(other, route));
                    if is_barred || !settled.insert(source.clone()) {
                        continue;
                    }
                    taken.push(route.clone());
                }
                found.push(((source, target), proposal.likeness));
            }
        }
        found
    }

    /// Gives `widened` a record of fields that stand in for the offers beneath `scope`, under their short names and
    /// their names in the schema. A name that several fields share stands for none, unless just one of them lies
    /// directly in the scope or in a record of the map.
    fn widen(&self, map: &Map, scope: &End, widened: &mut Map, stand_ins: &mut HashMap<NodePath, End>) {
        let port = scope.port();
        let (Some(outline), Some(from)) = (self.get(&port), self.route(map, scope)) else { return };
        let used: HashSet<Route> = self.used_routes(map, &port).into_iter().collect();
        let mut bearers = IndexMap::<String, Vec<(Route, bool)>>::new();
        for (route, member) in outline.nearest(&from, REACH).into_iter().filter(|(_, member)| member.leaf().is_some()) {
            let named = &route[..route.len() - usize::from(member.is_own_value())];
            let holder = &named[..named.len().saturating_sub(1)];
            let is_direct =
                holder == from || used.contains(holder) && outline.member(holder).is_some_and(|own| own.is_record);
            let own = outline.member(named).map(|member| local_name(&outline.format, &member.step).to_owned());
            for name in own.into_iter().chain([outline.name_of(&route)]).collect::<BTreeSet<_>>() {
                bearers.entry(name).or_default().push((route.clone(), is_direct));
            }
        }
        let Some(records) = widened.items_mut(&port) else { return };
        let (holder, mut fields) = (port.child(records.len()), Vec::new());
        for (name, mut routes) in bearers {
            if routes.len() > 1 {
                routes.retain(|(_, is_direct)| *is_direct);
            }
            if let [(route, _)] = routes.as_slice()
                && !used.contains(route)
            {
                stand_ins.insert(holder.child(fields.len()), End::Offer(port.clone(), route.clone()));
                fields.push(Item::Field(Field::new(name)));
            }
        }
        records.push(Item::Record(Record::new("", fields)));
    }
}
