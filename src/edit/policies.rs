//! Changing and deleting parser policies.

use super::Refusal;
use super::apply::remove;
use crate::map::{Map, Policy, TreeEdit};

pub(super) fn set(map: &mut Map, index: usize, mut policy: Policy) -> Result<(), Refusal> {
    policy.name = policy.name.trim().into();
    if policy.name.is_empty() {
        return Err(Refusal("A name cannot be empty.".into()));
    }
    let is_new_name = map.policies.get(index).is_none_or(|old| old.name != policy.name);
    if is_new_name && map.policies.iter().any(|other| other.name == policy.name) {
        return Err(Refusal(format!("A parser policy is already named {}.", policy.name)));
    }
    map.policies.iter_mut().for_each(|other| other.is_default &= !policy.is_default);
    let Some(old) = map.policies.get_mut(index) else {
        map.policies.push(policy);
        return Ok(());
    };
    let (name, old) = (policy.name.clone(), std::mem::replace(old, policy));
    if !old.name.is_empty() {
        map.each_naming(&old.name, |field| field.policy.clone_from(&name));
        for edit in map.blocks.iter_mut().filter_map(|block| block.op.edits_mut()).flatten() {
            if let TreeEdit::Type(parser) = edit
                && parser.policy == old.name
            {
                parser.policy.clone_from(&name);
            }
        }
    }
    Ok(())
}

/// Its fields go on naming it, which is a problem of each. Read without it, they could give other values unnoticed.
pub(super) fn delete(map: &mut Map, index: usize) -> Result<(), Refusal> {
    remove(&mut map.policies, index).map(drop)
}
