//! Data links and expressions, as the values of target fields.

use indexmap::IndexMap;

use super::events::find;
use super::json::Part;
use super::ports::Converted;
use super::{Result, plain, scripts};
use crate::engine::check;
use crate::map::{AggregateKind, Field, FindingKind, Item, Map, NodePath, Place, Side};
use crate::script::ezscript;
use crate::value::Type;

/// The fields that are linked to each target field.
pub type Links = IndexMap<NodePath, Vec<NodePath>>;

fn field_mut<'a>(map: &'a mut Map, path: &NodePath) -> Option<&'a mut Field> {
    match map.item_mut(path)? {
        Item::Field(field) => Some(field),
        Item::Record(_) => None,
    }
}

fn target_field<'a>(map: &'a mut Map, rule: &Part<'_>, port: &NodePath) -> Result<(NodePath, &'a mut Field)> {
    let address = rule.get("trg_path");
    let path = find(map, &address, port)?;
    let field = field_mut(map, &path).filter(|_| path.side == Side::Target);
    Ok((path, field.ok_or_else(|| address.fault("it should name a field of a target"))?))
}

/// Gives fields their expressions, and returns the links.
pub fn read(map: &mut Map, ports: &[Converted<'_>]) -> Result<Links> {
    let mut links = Links::default();
    for port in ports {
        let rules = port.part.get("map_rules");
        for rule in rules.get("expressions").items()? {
            expression(target_field(map, &rule, &port.path)?.1, &rule)?;
        }
        for rule in rules.get("data_links").items()? {
            let source = find(map, &rule.get("src_path"), &port.path)?;
            if map.field(&source).is_none() {
                return Err(rule.get("src_path").fault("it should name a field"));
            }
            let (target, field) = target_field(map, &rule, &port.path)?;
            rule.get("ui_generated").pass_over();
            rule.note_unread(&mut field.note);
            let sources = links.entry(target).or_default();
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
    }
    Ok(links)
}

fn expression(field: &mut Field, rule: &Part<'_>) -> Result<()> {
    if !field.value.is_empty() {
        return Err(rule.fault("its field already has an expression"));
    }
    field.value = rule.get("expression").text()?.trim().into();
    let is_distinct = rule.get("aggregate_distinct").flag()?;
    if rule.get("aggregating").flag()? {
        let named = rule.get_any(&["aggregate_function", "aggregate_type", "aggregate"]).text()?;
        let (function, value) = match ezscript::only_call(&field.value) {
            Some((function, argument)) if named.is_empty() || aggregate(&function).is_some() => (function, argument),
            _ => (named, field.value.as_str()),
        };
        match aggregate(&function) {
            Some(kind) => (field.value, field.aggregate, field.distinct) = (value.into(), Some(kind), is_distinct),
            None => rule.report(FindingKind::ToDo, &mut field.note, "this field aggregates; choose its function"),
        }
    }
    rule.note_unread(&mut field.note);
    Ok(())
}

fn aggregate(name: &str) -> Option<AggregateKind> {
    let name = plain(name);
    let name = match name.trim_start_matches("agg") {
        "average" => "avg",
        "minimum" => "min",
        "maximum" => "max",
        name => name,
    };
    AggregateKind::ALL.into_iter().find(|kind| kind.to_string().eq_ignore_ascii_case(name))
}

/// Gives the fields that have no expression their link, and has values trimmed and cut as their connector did.
pub fn finish(map: &mut Map, links: &Links, ports: &[Converted<'_>]) {
    let checked = check(map);
    for (target, sources) in links {
        let name = |source| scripts::trimmed(map, ports, source, checked.name_for(&Place::value_of(target), source));
        let names: Vec<String> = sources.iter().map(name).collect();
        // Beside an expression, links only draw what it reads.
        let Some(field) = field_mut(map, target).filter(|field| field.value.is_empty()) else { continue };
        field.value = names.join(" & ");
        if names.len() > 1 {
            FindingKind::ToDo
                .add_to(&mut field.note, "several fields were linked to this one with no expression; they are joined");
        }
    }
    for port in ports.iter().filter(|port| port.path.side == Side::Target) {
        let paths: Vec<NodePath> = map.descendants(&port.path).into_iter().map(|(path, _)| path).collect();
        for path in &paths {
            match field_mut(map, path).filter(|field| !field.value.is_empty()) {
                Some(field) if field.kind == Some(Type::Text) => fit(field, port),
                Some(field)
                    if field.format.is_empty() && field.scale.is_none() && field.kind != Some(Type::Integer) =>
                {
                    let text = "with no mask or scale, values are written as 12.50, 2026-01-31 or true, whatever DataConnect's default was";
                    FindingKind::Differs.add_to(&mut field.note, text);
                }
                _ => {}
            }
        }
    }
}

fn fit(field: &mut Field, port: &Converted<'_>) {
    let fitted = |value: &str| {
        let trimmed = port.trimming.function().map_or(value.into(), |function| format!("{function}({value})"));
        field.width.filter(|_| port.cuts).map_or(trimmed.clone(), |width| format!("Left({trimmed}, {width})"))
    };
    if field.aggregate.is_none() && ezscript::is_one_expression(&field.value) {
        field.value = fitted(&field.value);
    } else if fitted("Value") != "Value" {
        field.after_map = format!("Value = {}", fitted("Value"));
    }
}
