//! What the trees show of a map beside its schema, worked out once for each revision.

use foldhash::{HashMap, HashSet};

use crate::editor::state::{Selection, Workspace};
use crate::engine::{Severity, Subject};
use crate::map::{Action, Branch, Key, NodePath, Owner, Side};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub source: NodePath,
    pub target: NodePath,
    /// An event joins two records; the other links come from expressions.
    pub is_event: bool,
}

#[derive(Default)]
pub struct Facts {
    pub links: Vec<Link>,
    /// Source fields that something reads, and the ends of event links.
    pub linked: HashSet<NodePath>,
    /// The worst problem at each node.
    pub problems: HashMap<Selection, (Severity, String)>,
    pub event_counts: HashMap<Selection, usize>,
}

impl Facts {
    pub fn of(work: &Workspace) -> Self {
        let (map, mut facts) = (work.map(), Self::default());
        for found in &work.checked.uses {
            let Subject::Node(source) = &found.subject else { continue };
            if source.side == Side::Target || map.field(source).is_none() {
                continue;
            }
            facts.linked.insert(source.clone());
            if let (Owner::Node(target), Key::Value) = (&found.place.owner, found.place.key) {
                facts.links.push(Link { source: source.clone(), target: target.clone(), is_event: false });
            }
        }
        let mut grids_of_events = Vec::new();
        for event in &map.events {
            let (at, to) = (map.find(&event.at), map.find(&event.to));
            let written =
                Branch::BOTH.into_iter().flat_map(|branch| event.actions(branch)).filter_map(|action| match action {
                    Action::OutputRecord(output) => map.find(&output.record),
                    _ => None,
                });
            for target in to.clone().into_iter().chain(written).filter(|target| target.side == Side::Target) {
                let Some(source) = at.clone().filter(|at| at.side == Side::Source) else { break };
                facts.linked.extend([source.clone(), target.clone()]);
                facts.links.push(Link { source, target, is_event: true });
            }
            let mut grids: HashSet<Selection> =
                event.at.is_empty().then_some(Selection::MapEvents).into_iter().collect();
            for end in at.into_iter().chain(to) {
                grids.insert(Selection::AllEvents(end.root()));
                grids.insert(if end.is_port() { Selection::PortEvents(end) } else { Selection::RecordEvents(end) });
            }
            grids.iter().for_each(|grid| *facts.event_counts.entry(grid.clone()).or_default() += 1);
            grids_of_events.push(grids);
        }
        let mut seen = HashSet::default();
        facts.links.retain(|link| seen.insert(link.clone()));

        for problem in &work.checked.problems {
            let nodes = match &problem.place.owner {
                Owner::Map if problem.place.key == Key::Script => vec![Selection::Script],
                Owner::Map => vec![Selection::Map],
                Owner::Node(path) => vec![Selection::Node(path.clone())],
                Owner::Block(block) => map.block_outputs(*block).map(Selection::Node).collect(),
                Owner::Dictionary(_) => vec![Selection::Dictionaries],
                Owner::Event(event) | Owner::Action { event, .. } => {
                    grids_of_events.get(*event).into_iter().flatten().cloned().collect()
                }
            };
            for node in nodes {
                facts.problems.entry(node).or_insert_with(|| (problem.severity, problem.message.clone()));
            }
        }
        facts
    }
}
