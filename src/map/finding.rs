//! What an import has to say of a part of the map. Each finding is a line of that part's note, so it moves with the
//! part, and is settled by deleting the line.

use super::{Item, Map, Node, Owner};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingKind {
    /// The output would be wrong without it, so the map does not run.
    ToDo,
    /// A parameter with no value. Giving it one is enough for a run.
    Needed,
    /// What it did is unknown, so every check warns of it.
    LeftOut,
    Differs,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: FindingKind,
    pub owner: Owner,
    pub text: String,
}

impl FindingKind {
    const ALL: [Self; 4] = [Self::ToDo, Self::Needed, Self::LeftOut, Self::Differs];

    pub fn label(self) -> &'static str {
        match self {
            Self::ToDo => "To do",
            Self::Needed => "Needed",
            Self::LeftOut => "Left out",
            Self::Differs => "Differs",
        }
    }

    /// What its line starts with.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::ToDo => "Import, to do: ",
            Self::Needed => "Import, needed: ",
            Self::LeftOut => "Import, left out: ",
            Self::Differs => "Import, differs: ",
        }
    }

    pub fn add_to(self, note: &mut String, text: &str) {
        if !note.is_empty() {
            note.push('\n');
        }
        note.push_str(self.prefix());
        note.extend(text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }));
    }
}

impl Map {
    /// The gravest first.
    pub fn findings(&self) -> Vec<Finding> {
        let nodes = self.all_ports().filter(|(_, port)| port.block().is_none());
        let nodes = nodes.flat_map(|(port, _)| self.descendants(&port)).map(|(path, node)| {
            let note = match node {
                Node::Port(port) => &port.note,
                Node::Record(record) => &record.note,
                Node::Field(field) => &field.note,
            };
            (Owner::Node(path), note)
        });
        let events = self.events.iter().enumerate().map(|(index, event)| (Owner::Event(index), &event.note));
        let mut findings = Vec::new();
        for (owner, note) in [(Owner::Map, &self.note)].into_iter().chain(nodes).chain(events) {
            for line in note.lines() {
                findings.extend(FindingKind::ALL.into_iter().find_map(|kind| {
                    Some(Finding { kind, text: line.strip_prefix(kind.prefix())?.into(), owner: owner.clone() })
                }));
            }
        }
        findings.sort_by_key(|finding| finding.kind);
        findings
    }

    /// The note that takes findings on `owner`: its own, its event's, or the map's.
    pub fn note_mut(&mut self, owner: &Owner) -> Option<&mut String> {
        Some(match owner {
            Owner::Node(path) if path.is_port() => &mut self.port_mut(path)?.note,
            Owner::Node(path) => match self.item_mut(path)? {
                Item::Record(record) => &mut record.note,
                Item::Field(field) => &mut field.note,
            },
            Owner::Event(event) | Owner::Action { event, .. } => &mut self.events.get_mut(*event)?.note,
            Owner::Map | Owner::Block(_) | Owner::Dictionary(_) => &mut self.note,
        })
    }

    /// Takes a finding's line out of its note.
    pub fn settle(&mut self, finding: &Finding) {
        if let Some(note) = self.note_mut(&finding.owner) {
            let is_other = |line: &&str| line.strip_prefix(finding.kind.prefix()) != Some(&finding.text);
            *note = note.lines().filter(is_other).collect::<Vec<_>>().join("\n");
        }
    }
}
