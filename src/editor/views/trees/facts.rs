//! What the trees show of a map beside its schema, worked out once for each revision.

use foldhash::{HashMap, HashSet};

use crate::edit::Marker;
use crate::editor::state::{Ends, Selection, Workspace};
use crate::engine::{Severity, Subject};
use crate::map::{Action, Branch, Hook, Key, Map, Node, NodePath, Owner, Side};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub source: NodePath,
    pub target: NodePath,
    /// An event joins two records; the other links come from expressions.
    pub is_event: bool,
    /// A trigger starts at this marker, and ends at its target's END.
    pub marker: Option<Marker>,
}

#[derive(Default)]
pub struct Facts {
    pub links: Vec<Link>,
    /// Source fields that something reads, target fields that their record's scripts name, and the ends of links.
    pub linked: HashSet<NodePath>,
    /// The worst problem at each node.
    pub problems: HashMap<Selection, (Severity, String)>,
    pub event_counts: HashMap<Selection, usize>,
    /// The targets that datasets fill.
    pub filled: Vec<usize>,
    /// What the triggers at each marker do, in words.
    pub triggers: HashMap<Selection, Vec<String>>,
}

impl Facts {
    fn note_trigger(&mut self, map: &Map, Link { source, target, .. }: &Link, marker: Marker, closes: bool) {
        let [from, to] = [source, target].map(|path| map.node(path).map_or("", Node::name));
        let [does, done] = if closes { ["closes", "closed"] } else { ["writes", "written"] };
        let notes = [
            (Selection::Marker(source.clone(), marker), format!("{does} {to}")),
            (
                Selection::Marker(target.clone(), Marker::Group),
                format!("{done} at {} of {from}", marker.title(map, source)),
            ),
        ];
        for (end, note) in notes {
            let known = self.triggers.entry(end).or_default();
            known.extend((!known.contains(&note)).then_some(note));
        }
    }

    pub fn of(work: &Workspace) -> Self {
        let mut facts = Self::default();
        facts.note_expressions(work);
        facts.note_datasets(work.map());
        let grids_of_events = facts.note_events(work);
        let mut seen = HashSet::default();
        facts.links.retain(|link| seen.insert(link.clone()));
        facts.note_problems(work, &grids_of_events);
        facts
    }

    fn note_expressions(&mut self, work: &Workspace) {
        let map = work.map();
        for found in &work.checked.uses {
            let Subject::Node(source) = &found.subject else { continue };
            let is_after = matches!(found.place.key, Key::Hook(Hook::AfterMap | Hook::AfterDetailMap));
            if is_after && source.parent().is_some_and(|record| found.place.owner == Owner::Node(record)) {
                self.linked.insert(source.clone());
            }
            if source.side == Side::Target || map.field(source).is_none() {
                continue;
            }
            self.linked.insert(source.clone());
            if let (Owner::Node(target), Key::Value | Key::Hook(_)) = (&found.place.owner, found.place.key)
                && map.field(target).is_some()
            {
                self.links.push(Link { source: source.clone(), target: target.clone(), is_event: false, marker: None });
            }
        }
    }

    fn note_datasets(&mut self, map: &Map) {
        self.filled = super::scripts::filled_targets(map);
        for target in map.records(Side::Target).into_iter().filter(|record| self.filled.contains(&record.port)) {
            let source = map.record(&target).and_then(|record| map.find(&record.linked));
            let Some(source) = source.filter(|source| source.side == Side::Source) else { continue };
            self.linked.extend([source.clone(), target.clone()]);
            self.links.push(Link { source, target, is_event: true, marker: None });
        }
    }

    /// Returns the grids that list each event.
    fn note_events(&mut self, work: &Workspace) -> Vec<HashSet<Selection>> {
        let (map, mut grids_of_events) = (work.map(), Vec::new());
        for (event, Ends { at, to }) in map.events.iter().zip(work.event_ends.iter().cloned()) {
            let written =
                Branch::BOTH.into_iter().flat_map(|branch| event.actions(branch)).filter_map(|action| match action {
                    Action::OutputRecord(output) => map.find(&output.record),
                    _ => None,
                });
            for target in to.clone().into_iter().chain(written).filter(|target| target.side == Side::Target) {
                let Some(source) = at.clone().filter(|at| at.side == Side::Source) else { break };
                let closes = event.then.contains(&Action::CloseRecord);
                let writes = || event.then.iter().any(|action| matches!(action, Action::OutputRecord(_)));
                let marker = Marker::of(&event.on).filter(|_| !source.is_port() && (closes || writes()));
                let link = Link { source, target, is_event: true, marker };
                match marker {
                    Some(marker) => self.note_trigger(map, &link, marker, closes),
                    None => self.linked.extend([link.source.clone(), link.target.clone()]),
                }
                self.links.push(link);
            }
            let mut grids: HashSet<Selection> =
                event.at.is_empty().then_some(Selection::MapEvents).into_iter().collect();
            for end in at.into_iter().chain(to) {
                grids.insert(Selection::AllEvents(end.root()));
                grids.insert(if end.is_port() { Selection::PortEvents(end) } else { Selection::RecordEvents(end) });
            }
            grids.iter().for_each(|grid| *self.event_counts.entry(grid.clone()).or_default() += 1);
            grids_of_events.push(grids);
        }
        grids_of_events
    }

    fn note_problems(&mut self, work: &Workspace, grids_of_events: &[HashSet<Selection>]) {
        let map = work.map();
        for problem in &work.checked.problems {
            let nodes = match &problem.place.owner {
                Owner::Map if problem.place.key == Key::Script => vec![Selection::Script],
                Owner::Map if matches!(problem.place.key, Key::Policy(_)) => vec![Selection::Policies],
                Owner::Node(path) if matches!(problem.place.key, Key::Hook(_) | Key::Linked) => {
                    vec![Selection::Node(path.clone()), Selection::NodeScript(path.clone(), problem.place.key)]
                }
                Owner::Map => vec![Selection::Map],
                Owner::Node(path) => vec![Selection::Node(path.clone())],
                Owner::Block(block) => map.block_outputs(*block).map(Selection::Node).collect(),
                Owner::Dictionary(_) => vec![Selection::Dictionaries],
                Owner::Event(event) | Owner::Action { event, .. } => {
                    grids_of_events.get(*event).into_iter().flatten().cloned().collect()
                }
            };
            for node in nodes {
                self.problems.entry(node).or_insert_with(|| (problem.severity, problem.message.clone()));
            }
        }
    }
}
