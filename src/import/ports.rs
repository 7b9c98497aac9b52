//! A source or target: its schema from the map, and its connection from a data set.

use super::connector::{self, Trimming};
use super::json::Part;
use super::settings::Settings;
use super::{Package, Result, plain, schema, secrets};
use crate::map::{FindingKind, Item, Map, NodePath, Port, Side};

/// A port, with what the later steps need to know of its original.
pub struct Converted<'a> {
    pub path: NodePath,
    pub part: Part<'a>,
    pub trimming: Trimming,
    /// Target: text is cut to its field's width.
    pub cuts: bool,
}

pub fn add<'a>(
    map: &mut Map,
    side: Side,
    part: Part<'a>,
    settings: &Settings<'_>,
    package: &mut Package,
) -> Result<Converted<'a>> {
    let name = part.get("name").required_text()?;
    if map.find_port(&name).is_some() {
        return Err(part.fault("another source or target has this name"));
    }
    let note = secrets::without_passwords(&part.get("description").text()?);
    let mut port = Port { name, note, ..Port::default() };

    let configured = settings.datasets.get(port.name.as_str()).cloned().map(Part::entered);
    let mut reference = part.get("dataset_rref").text()?;
    let mut dataset = None;
    let properties = part.get("properties").options()?;
    let mut on_mismatch = properties.take(&["schemamismatch"]).text()?;
    if let Some(configured) = &configured {
        configured.get("name");
        for (text, key) in [(&mut reference, "dataset_rref"), (&mut on_mismatch, "schemaMismatchOption")] {
            if configured.has(key) {
                *text = configured.get(key).text()?;
            }
        }
        dataset = Some(configured.get("dataset")).filter(|dataset| !dataset.is_blank());
    }
    let file = if dataset.is_none() { package.read_referenced(&reference, "dataset")? } else { None };
    let Some(dataset) = dataset.or_else(|| file.as_ref().map(|file| file.root().get("dataset"))) else {
        let lacking = if reference.is_empty() {
            "the map's .rtc file".into()
        } else {
            format!("{reference} or the map's .rtc file")
        };
        return Err(
            part.fault(format!("no data set gives its connector and file; it should be in {lacking}, beside the map"))
        );
    };
    if !matches!(plain(&on_mismatch).as_str(), "" | "error") {
        let text = "a file that does not fit the fields is an error here, whatever the schema mismatch option was";
        FindingKind::Differs.add_to(&mut port.note, text);
    }
    let multimode = properties.take(&["multimodetarget"]);
    if multimode.flag()? {
        multimode.report(
            FindingKind::ToDo,
            &mut port.note,
            "a multimode target was not converted; a file only takes new records",
        );
    }

    port.records = records(&part, &dataset, package, &mut port.note)?;
    let trimming = connector::connect(&mut port, side, &dataset, settings.truncates)?;
    note_selection(&dataset, &mut port.note)?;
    configured
        .into_iter()
        .chain(file.as_ref().map(|file| file.root()))
        .for_each(|part| part.note_unread(&mut port.note));

    let cuts = side == Side::Target && settings.truncates && port.format.has_padding();
    let path = NodePath::port(side, map.ports(side).len());
    map.ports_mut(side).push(port);
    Ok(Converted { path, part, trimming, cuts })
}

/// A schema may stand in the map, in a file of its own and in the data set. The links are made for the first.
fn records(part: &Part<'_>, dataset: &Part<'_>, package: &mut Package, note: &mut String) -> Result<Vec<Item>> {
    let info = dataset.get("schema_info");
    let references = [part.get("schema_rref").text()?, info.get("schema_rref").text()?];
    let reference = references.iter().find(|reference| !reference.is_empty()).map_or("", String::as_str);
    let file = package.read_referenced(reference, "schema")?;
    let copies =
        [Some(part.get("schema")), file.as_ref().map(|file| file.root().get("schema")), Some(info.get("schema"))];
    let mut copies = copies.into_iter().flatten().filter(|copy| !copy.is_blank());
    let Some(first) = copies.next() else {
        let lacking =
            if reference.is_empty() { String::new() } else { format!(", and {reference} is not beside the map") };
        return Err(part.fault(format!("it has no schema{lacking}")));
    };
    let records = schema::records(&first, note)?;
    for copy in copies {
        if !schema::records(&copy, &mut String::new()).is_ok_and(|other| schema::is_same_layout(&records, &other)) {
            copy.report(
                FindingKind::Differs,
                note,
                "the map's own schema was taken, and not this one, which differs from it",
            );
        }
        copy.pass_over();
    }
    file.iter().for_each(|file| file.root().note_unread(note));
    Ok(records)
}

/// Filters and samples, which leave records out.
fn note_selection(dataset: &Part<'_>, note: &mut String) -> Result<()> {
    let is_all = |part: Part<'_>| Ok(matches!(plain(&part.text()?).as_str(), "" | "all"));
    let (filter, sample) = (dataset.get("filter_info"), dataset.get("sample_info"));
    if filter.has("filters") || !is_all(filter.get("filter_record_limit"))? {
        filter.report(FindingKind::ToDo, note, "the filter was not converted; add a Filter block or a condition");
    }
    if !is_all(sample.get("type"))? {
        sample.report(FindingKind::ToDo, note, "only a sample of the records was taken; add a condition on Position");
    }
    ["start", "end"].iter().for_each(|key| sample.get(key).pass_over());
    Ok(())
}
