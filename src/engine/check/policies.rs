//! Checks parser policies. Their settings are in the fields already.

use super::Checker;
use super::ports::mask_fits;
use crate::map::{Field, Key, Map, Owner, Side};
use crate::script::did_you_mean;
use crate::value::spelling::DecimalMark;

impl Checker {
    pub(super) fn policies(&mut self, map: &Map) {
        for (index, policy) in map.policies.iter().enumerate() {
            let (before, name) = (&map.policies[..index], &policy.name);
            let faults = [
                (name.is_empty(), "a name is needed"),
                (before.iter().any(|other| other.name == *name), "another policy has this name"),
                (policy.is_default && before.iter().any(|other| other.is_default), "only one can be the default"),
                (policy.decimal.is_some_and(|mark| DecimalMark::from_char(mark).is_none()), "`decimal` is '.' or ','"),
            ];
            let masks =
                policy.masks().into_iter().filter(|(.., mask)| !mask.is_empty()).filter_map(|(key, kind, mask)| {
                    let field = Field { kind: Some(kind), format: mask.clone(), ..Field::default() };
                    mask_fits(&field, Side::Source).err().map(|cause| format!("`{key}`: {cause}"))
                });
            let faults = faults.into_iter().filter(|(holds, _)| *holds).map(|(_, fault)| fault.to_owned());
            faults.chain(masks).for_each(|fault| self.error(Owner::Map.at(Key::Policy(index)), fault));
        }
    }

    pub(super) fn named_policy(&mut self, owner: &Owner, name: &str) {
        let names = || self.plan.map.policies.iter().map(|policy| &policy.name);
        if !name.is_empty() && names().all(|known| known != name) {
            let message = format!("there is no parser policy `{name}`{}", did_you_mean(name, names()));
            self.error(owner.at(Key::Whole), message);
        }
    }
}
