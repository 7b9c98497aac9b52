//! Event, condition and action rules, as events.

use super::json::{Options, Part};
use super::ports::Converted;
use super::{Result, plain};
use crate::map::FindingKind::{Differs, ToDo};
use crate::map::{Action, Event, Group, Map, NodePath, On, Operation, OperationFilter, OutputRecord, Owner};

pub fn add_all(map: &mut Map, root: &Part<'_>, ports: &[Converted<'_>]) -> Result<()> {
    add_own(map, root, None)?;
    for port in ports {
        add_own(map, &port.part, Some(&port.path))?;
        for link in port.part.get("control_links").items()? {
            let at = find(map, &link.get("src_path"), &port.path)?;
            for target in link.get("trg_paths").items()? {
                let to = target.get("trg_path");
                let to = if to.is_blank() { String::new() } else { map.address(&find(map, &to, &port.path)?) };
                add_rules(map, target.get("rules").items()?, Some(&at), &to)?;
            }
            add_own(map, &link, Some(&at))?;
        }
    }
    Ok(())
}

/// The node at an address, which may also start beneath `port`.
pub fn find(map: &Map, address: &Part<'_>, port: &NodePath) -> Result<NodePath> {
    let text = address.required_text()?;
    let beneath = || map.find(&format!("{}/{}", map.address(port), text.trim_start_matches('/')));
    let missing = || address.fault(format!("no delimited or fixed-width source or target of the map has {text}"));
    map.find(&text).or_else(beneath).ok_or_else(missing)
}

/// The rules of the map or of a port. They are known by their form, whatever their list is called.
fn add_own(map: &mut Map, owner: &Part<'_>, at: Option<&NodePath>) -> Result<()> {
    let is_list_of_rules =
        |part: &Part<'_>| !part.is_object() && part.children().first().is_some_and(|rule| rule.has("map_event"));
    for member in owner.children() {
        let lists = if member.is_object() { member.children() } else { vec![member.clone()] };
        for list in lists.into_iter().filter(is_list_of_rules) {
            member.clone().entered();
            add_rules(map, list.entered().items()?, at, "")?;
        }
    }
    Ok(())
}

fn add_rules(map: &mut Map, mut rules: Vec<Part<'_>>, at: Option<&NodePath>, to: &str) -> Result<()> {
    // These two become their neighbours, and must still run before and after them.
    rules.sort_by_key(|rule| match plain(rule.get("map_event").peek("name")).as_str() {
        "transformationprepare" => -1,
        "transformationcleanup" => 1,
        _ => 0,
    });
    for rule in rules {
        let (trigger, mut note) = (rule.get("map_event"), String::new());
        let name = trigger.get("name").required_text()?;
        let Some(on) = moment(&name, &trigger.get("parameters").options()?, &mut note)? else {
            if let Some(note) = map.note_mut(&at.cloned().map_or(Owner::Map, Owner::Node)) {
                rule.report(ToDo, note, &format!("there is no event `{name}` here, so its rule was not converted"));
            }
            continue;
        };
        let at = at.map(|at| map.address(at)).unwrap_or_default();
        let mut event = Event::new(at, to, on, actions(&rule.get("if_actions"), &mut note)?);
        event.otherwise = actions(&rule.get("else_actions"), &mut note)?;
        event.condition = rule.get("condition").text()?.trim().into();
        rule.note_unread(&mut note);
        map.events.push(Event { note, ..event });
    }
    Ok(())
}

fn moment(name: &str, parameters: &Options<'_>, note: &mut String) -> Result<Option<On>> {
    let text = |names: &[&str]| parameters.take(names).text();
    let mut merged = |on: On| {
        Differs.add_to(note, &format!("this was {name}, which is no moment of its own here"));
        on
    };
    Ok(Some(match plain(name).as_str() {
        "transformationstarted" => On::TransformationStarted,
        "transformationended" => On::TransformationEnded,
        "transformationstopped" | "transformationaborted" => On::TransformationStopped,
        "transformationprepare" => merged(On::TransformationStarted),
        "transformationcleanup" => merged(On::TransformationEnded),
        "sourcestarted" => On::SourceStarted,
        "sourceended" => On::SourceEnded,
        "recordstarted" => On::RecordStarted,
        "recordended" => On::RecordEnded,
        "subtreestarted" => On::SubTreeStarted,
        "subtreeended" => On::SubTreeEnded,
        "groupstarted" => On::GroupStarted(group(parameters)?),
        "groupended" => On::GroupEnded(group(parameters)?),
        "ondatachange" => {
            let suppression = plain(&text(&["triggersuppression", "suppression"])?);
            On::OnDataChange {
                expression: text(&[
                    "expression",
                    "monitorexpression",
                    "datachangemonitor",
                    "datachangemonitorexpression",
                ])?,
                suppress_first: suppression.contains("first") && !suppression.contains("not"),
                fire_at_end: suppression.contains("end") && !suppression.contains("not"),
            }
        }
        "recordrejected" => On::RecordRejected { reason: parameters.take(&["reason", "reasoncode"]).number()? },
        "errorfound" => {
            Differs.add_to(note, "an error takes back what its record wrote, and rejects the record");
            On::ErrorFound
        }
        "userdefinedeventdetected" => On::UserDefinedEventDetected { name: text(EVENT_NAME)? },
        "recordoperationstarted" => On::RecordOperationStarted(writes(parameters)?),
        "recordoperationended" => On::RecordOperationEnded(writes(parameters)?),
        _ => return Ok(None),
    }))
}

const EVENT_NAME: &[&str] = &["name", "eventname", "userdefinedeventname", "usereventname"];
const TARGET_RECORD: &[&str] =
    &["record", "recordaddress", "recordname", "targetrecord", "targetrecordaddress", "targetrecordname"];

/// DataConnect only watches for a change of key, so each run of one key is a group.
fn group(parameters: &Options<'_>) -> Result<Group> {
    let kind = plain(&parameters.take(&["groupbytype", "grouptype"]).text()?);
    let keys = ["groupbykey", "groupkey", "groupby", "groupbyvalue", "key", "fieldlist", "fields", "expression"];
    let key = parameters.take(&keys).text()?;
    if kind == "expression" || kind.is_empty() && key.contains('(') {
        return Ok(Group { expression: key, runs: true, ..Group::default() });
    }
    let names = key.split([',', ';']).map(|name| name.trim().trim_matches('"')).filter(|name| !name.is_empty());
    let fields = names.map(|name| if name.starts_with('/') { name.rsplit('/').next().unwrap_or(name) } else { name });
    Ok(Group { fields: fields.map(String::from).collect(), runs: true, ..Group::default() })
}

fn operation(parameters: &Options<'_>) -> Result<Option<Operation>> {
    let part = parameters.take(&["operation"]);
    let name = plain(&part.text()?);
    let found = Operation::ALL.into_iter().find(|operation| plain(&format!("{operation:?}")) == name);
    if found.is_none() && !name.is_empty() {
        return Err(part.fault("it should be insert, update, delete or upsert"));
    }
    Ok(found)
}

fn writes(parameters: &Options<'_>) -> Result<OperationFilter> {
    Ok(OperationFilter { record: parameters.take(TARGET_RECORD).text()?, operation: operation(parameters)? })
}

fn actions(list: &Part<'_>, note: &mut String) -> Result<Vec<Action>> {
    let mut actions = Vec::new();
    for part in list.items()? {
        let name = part.get("name").required_text()?;
        match action(&name, &part.get("parameters").options()?)? {
            Some(action) => actions.push(action),
            None => part.report(ToDo, note, &format!("the action `{name}` was not converted")),
        }
    }
    Ok(actions)
}

fn action(name: &str, parameters: &Options<'_>) -> Result<Option<Action>> {
    let text = |names: &[&str]| parameters.take(names).text();
    let flag = |name: &str| parameters.take(&[name]).flag();
    let code = || text(&["reasoncode", "reason", "returncode", "code"]);
    Ok(Some(match plain(name).as_str() {
        "outputrecord" => Action::OutputRecord(OutputRecord {
            record: text(TARGET_RECORD)?,
            preserve: flag("preserve")?,
            count: Some(text(&["countexpression", "recordcount", "count"])?)
                .filter(|count| count.trim() != "1")
                .unwrap_or_default(),
            operation: operation(parameters)?.unwrap_or_default(),
        }),
        "aggregate" => Action::Aggregate,
        "clearrecord" => Action::ClearRecord { record: text(TARGET_RECORD)?, cascade: flag("cascade")? },
        "outputrecordset" => Action::OutputRecordSet {
            source: text(&["source", "sourcename"])?.trim_start_matches('/').into(),
            preserve: flag("preserve")?,
            max: text(&["maxrecordcountexpression", "maxcountexpression", "countexpression", "maxrecordcount"])?,
        },
        "executeexpression" => Action::ExecuteExpression { expression: text(&["expression"])? },
        "raiseuserdefinedevent" => Action::RaiseUserDefinedEvent {
            name: text(EVENT_NAME)?,
            parameter: as_script(&text(&["parameter", "parameterstring", "eventparameter", "eventparameterstring"])?),
        },
        "break" => Action::Break,
        "discard" => Action::Discard,
        "reject" => Action::Reject { code: code()? },
        "terminate" => Action::Terminate,
        "stop" | "abort" => Action::Stop { code: code()? },
        _ => return Ok(None),
    }))
}

/// A parameter string may be plain text or an expression.
fn as_script(text: &str) -> String {
    if text.is_empty() || text.contains(['"', '(']) { text.into() } else { format!("\"{text}\"") }
}
