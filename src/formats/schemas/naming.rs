//! Short names for the items of a schema, which script can write without brackets.

use super::outline::{Member, Outline};
use super::steps::local_name;
use crate::script::spell_name;

impl Outline {
    /// The name that the item at `route` gets, unless that is taken.
    pub fn name_of(&self, route: &[usize]) -> String {
        let members = self.along(route);
        let owner = members[..members.len().saturating_sub(1)].iter().rposition(|member| member.is_record);
        self.name(owner.map(|owner| members[owner]), &members[owner.map_or(0, |owner| owner + 1)..], |_| false)
    }

    /// A name for the last of `members`, which lead to it from its record, `owner`.
    ///
    /// A part that the schema uses in several places is named after its place too: `Dbtr_Nm` and `Cdtr_Nm`. So a name
    /// seldom depends on which items came first.
    pub(super) fn name(&self, owner: Option<&Member>, members: &[&Member], is_taken: impl Fn(&str) -> bool) -> String {
        let mut members: Vec<&Member> = members.iter().copied().filter(|member| !member.is_own_value()).collect();
        members.extend(owner.filter(|_| members.is_empty()));
        let words: Vec<String> = members
            .iter()
            .map(|member| {
                word(if member.name.is_empty() { local_name(&self.format, &member.step) } else { &member.name })
            })
            .collect();
        let last = words.len().saturating_sub(1);
        let is_shared = |member: &&Member| self.shape_of(member).is_some_and(|shape| shape.uses > 1);
        let place = members[..last].iter().position(is_shared);
        let from = |start: usize| {
            let parts = place.filter(|place| *place < start).into_iter().chain(start..words.len());
            parts.map(|part| words[part].as_str()).collect::<Vec<_>>().join("_")
        };
        // For a keyword, or a name that starts with a digit.
        let name = from(last);
        let mended = if name.starts_with(char::is_alphabetic) { name + "_" } else { format!("item_{name}") };
        let numbered = (2..).map(|number| format!("{}_{number}", mended.trim_end_matches('_')));
        let own = (0..=last).rev().map(from).filter(|name| spell_name(name) == *name);
        let if_needed = (spell_name(&from(last)) != from(last)).then(|| mended.clone());
        own.chain(if_needed).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
    }
}

fn word(step: &str) -> String {
    step.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}
