//! Which segments of a sample's messages lie in the groups of which others.

use foldhash::{HashMap, HashSet};

use crate::formats::edi::vocabulary;
use crate::map::Standard;

/// Each round of learning finds one group.
const MOST_LEARNED: usize = 40;
/// Deeper than any standard's message.
const MAX_DEPTH: usize = 12;

pub struct Groups<'a> {
    members: HashMap<&'a str, HashSet<&'a str>>,
    /// The tags whose place is known. Any other stays in the outermost group that is open.
    known: HashSet<&'a str>,
}

impl<'a> Groups<'a> {
    /// The usual groups, and those that show themselves by coming again.
    pub fn of(standard: Standard, messages: &[Vec<&'a str>]) -> Self {
        let members: HashMap<&str, HashSet<&str>> =
            vocabulary::groups(standard).map(|(first, members)| (first, members.collect())).collect();
        let known = members.iter().flat_map(|(first, members)| members.iter().chain([first])).copied().collect();
        let mut groups = Self { members, known };
        for _ in 0..MOST_LEARNED {
            let Some((first, members)) = messages.iter().find_map(|message| groups.recurrence(message)) else { break };
            groups.known.extend(members.iter().chain([&first]));
            groups.members.entry(first).or_default().extend(members);
        }
        groups
    }

    /// For each segment, the index of the one that starts its group.
    pub fn parents(&self, message: &[&'a str]) -> Vec<Option<usize>> {
        let mut open: Vec<usize> = Vec::new();
        let parent = |(index, tag): (usize, &&str)| {
            let holds = |group: &usize| self.members[message[*group]].contains(tag);
            let depth = match open.iter().rposition(holds) {
                _ if vocabulary::is_outside_groups(tag) => 0,
                Some(depth) => depth + 1,
                None if self.known.contains(tag) => 0,
                // Only the group of a line or level is wide enough to be the likely home of a stranger.
                None => open.first().map_or(0, |group| usize::from(self.members[message[*group]].len() > 10)),
            };
            open.truncate(depth);
            let parent = open.last().copied();
            let is_lone = parent.is_some_and(|parent| vocabulary::is_lone_in(message[parent], tag));
            if self.members.contains_key(tag) && !is_lone && open.len() < MAX_DEPTH {
                open.push(index);
            }
            parent
        };
        message.iter().enumerate().map(parent).collect()
    }

    /// A tag that comes again among its siblings with others between, and those others.
    fn recurrence(&self, message: &[&'a str]) -> Option<(&'a str, Vec<&'a str>)> {
        let mut families = std::collections::BTreeMap::<Option<usize>, Vec<&str>>::new();
        self.parents(message)
            .into_iter()
            .zip(message)
            .for_each(|(parent, tag)| families.entry(parent).or_default().push(tag));
        families.into_values().find_map(|mut siblings| {
            siblings.dedup();
            siblings.split(|tag| vocabulary::is_outside_groups(tag)).find_map(|section| {
                let mut seen = HashSet::default();
                section.iter().filter(|tag| seen.insert(**tag)).find_map(|first| self.group_of(first, section))
            })
        })
    }

    fn group_of(&self, first: &'a str, siblings: &[&'a str]) -> Option<(&'a str, Vec<&'a str>)> {
        let rounds: Vec<&[&str]> = siblings.split(|tag| *tag == first).skip(1).collect();
        let (_, closed) = rounds.split_last()?;
        // A common segment, such as a date, often has two places that are no group.
        let is_stranger = !self.known.contains(first);
        let is_sure =
            closed.len() > 1 || (closed.len() == 1 && (is_stranger || rounds[0].first() == rounds[1].first()));
        let is_new = |tag: &&str| self.members.get(first).is_none_or(|members| !members.contains(tag));
        let holds_first = |tag: &&str| self.members.get(tag).is_some_and(|members| members.contains(first));
        let members: Vec<&str> = closed.concat().into_iter().filter(is_new).collect();
        (is_sure && !members.is_empty() && !members.iter().any(holds_first)).then_some((first, members))
    }
}
