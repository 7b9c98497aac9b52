//! Binds the functions that ask about the run to the dictionary, record or port that they name.

use super::names;
use super::scope::Scope;
use crate::engine::plan::{Plan, Site, Subject};
use crate::engine::{self, Spelling, setup};
use crate::map::Side;
use crate::script::{Expr, Property, RunCall, RunFunction, Segment, did_you_mean};

/// Which sides the port that a property takes may be on.
fn sides(property: Property) -> &'static [Side] {
    match property {
        Property::RecordCount => &Side::BOTH,
        Property::TargetRecordAddress
        | Property::TotalRecordsWritten
        | Property::LastErrorCode
        | Property::LastErrorMessage => &[Side::Target],
        _ => &[Side::Source],
    }
}

/// What a property's argument names, and how many of its bytes are the port's name.
pub(in crate::engine) fn port_subject(plan: &Plan, property: Property, name: &str) -> Result<(Subject, usize), String> {
    if name == "*" {
        return Ok((Subject::AllPorts, 0));
    }
    let suffixed = |suffix: &str, side: Side| Some((plan.schema.port_named(name.strip_suffix(suffix)?)?, Some(side)));
    let found = plan.schema.port_named(name).map(|port| (port, None));
    let found = found.or_else(|| suffixed("_s", Side::Source)).or_else(|| suffixed("_t", Side::Target));
    let (port, chosen) = found.ok_or_else(|| names::unknown_port(plan, name))?;
    let (info, wanted) = (&plan.schema.ports[port], sides(property));
    let side = chosen.unwrap_or(if wanted.contains(&info.path.side) { info.path.side } else { wanted[0] });
    if !wanted.contains(&side) || (side != info.path.side && !info.is_memory) {
        return Err(format!("`{}` is not a {}", info.name, side.noun()));
    }
    Ok((if side == Side::Source { Subject::Source(port) } else { Subject::Target(port) }, info.name.len()))
}

pub(in crate::engine) fn dictionary_named(plan: &Plan, name: &str) -> Result<usize, String> {
    let names = || plan.map.dictionaries.iter().map(|dictionary| &dictionary.name);
    names()
        .position(|known| known == name)
        .ok_or_else(|| format!("there is no dictionary `{name}`{}", did_you_mean(name, names())))
}

impl Scope<'_> {
    pub(super) fn bind_call(
        &mut self,
        RunCall { function, mut arguments, name, span }: RunCall,
    ) -> Result<Expr, String> {
        let plan = &self.checker.plan;
        let whole = |name: &Segment| name.span.clone();
        let mut uses = Vec::new();
        let subject = match (function, &name) {
            (RunFunction::Lookup, Some(name)) => {
                let dictionary = dictionary_named(plan, &name.name)?;
                uses.push((whole(name), engine::Subject::Dictionary(dictionary)));
                Subject::Dictionary(dictionary)
            }
            (RunFunction::MacroValue | RunFunction::IsMacroDefined, Some(name)) => {
                uses.push((whole(name), engine::Subject::Parameter(name.name.clone())));
                Subject::Unnamed
            }
            (RunFunction::MacroExpand, Some(text)) => {
                let in_script = |offset: usize| text.span.start + offset + text.name[..offset].matches('"').count();
                uses.extend(setup::parameters_in(&text.name).map(|found| {
                    (in_script(found.start)..in_script(found.end), engine::Subject::Parameter(text.name[found].into()))
                }));
                Subject::Unnamed
            }
            (RunFunction::Property(property), Some(name)) => {
                let (subject, length) = port_subject(plan, property, &name.name)?;
                if let Subject::Source(port) | Subject::Target(port) = subject {
                    let suffix = name.name.len() - length;
                    uses.push((
                        name.span.start..name.span.end - suffix,
                        engine::Subject::Node(plan.schema.ports[port].path.clone()),
                    ));
                }
                subject
            }
            (RunFunction::Position | RunFunction::RawRecord, _) if !arguments.is_empty() => match &arguments[0] {
                Expr::Site(site, _) if let Site::Record { record, is_output: false } = plan.sites[*site] => {
                    Subject::Record(record)
                }
                _ => return Err("the argument must be the name of a source record".into()),
            },
            (RunFunction::RawRecord | RunFunction::FileName, _) => {
                self.setting.record.map_or(Subject::Unnamed, Subject::Record)
            }
            (RunFunction::EndDataset | RunFunction::ProcessMasterRecord, _) => {
                self.check_steering(function).map(|()| Subject::Unnamed)?
            }
            (RunFunction::Serial, _) => Subject::FirstSite(
                *self.checker.serials.entry((self.place.clone(), span.start)).or_insert(plan.sites.len()),
            ),
            _ => Subject::Unnamed,
        };
        if !matches!(subject, Subject::Unnamed | Subject::FirstSite(_)) && !arguments.is_empty() {
            arguments.remove(0);
        }
        for (name, subject) in uses {
            self.checker.note_use(self.place, name, span.clone(), Spelling::Quoted, subject);
        }
        Ok(self.checker.add_site(Site::Call { function, subject }, arguments))
    }
}
