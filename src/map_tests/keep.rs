//! Makes a new test.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;

use super::store::{self, Inputs, as_file_name, at};
use super::{MapTest, output::Output};
use crate::engine::{Captured, Checked, Control, Setup, StandIn, Subject, capture};
use crate::map::{Key, Map};
use crate::value::DateTime;

/// The values that the output depends on and that are not the map's own. What a URL uses may be a password, and is
/// never among them.
pub fn parameters_to_keep(checked: &Checked, setup: &Setup) -> BTreeMap<String, String> {
    let (map, mut wanted, mut secret) = (checked.map(), HashSet::new(), HashSet::new());
    for used in &checked.uses {
        match (&used.subject, used.place.key) {
            (Subject::Parameter(name), Key::Url) => _ = secret.insert(name),
            (_, Key::File | Key::Rejects | Key::Query) => {}
            (Subject::Parameter(name), _) => _ = wanted.insert(name),
            _ => {}
        }
    }
    let given = |name: &String| Some((name.clone(), setup.parameter(map, name).ok()?));
    let is_foreign = |(name, value): &(String, String)| map.parameters.get(name) != Some(value);
    wanted.difference(&secret).filter_map(|name| given(name)).filter(is_foreign).collect()
}

/// Keeps about the first `records` of each source, and what `map` makes of them. If that fails, nothing is left.
pub fn keep(map: &Map, setup: &Setup, name: &str, records: usize, control: &Control) -> Result<(), String> {
    let map_file = setup.map_file.as_deref().ok_or("save the map first: its tests are kept beside it")?;
    store::check_name(name, &store::names(map_file)?)?;
    let (tests, checked) = (store::folder_of(map_file), crate::engine::check(map));
    store::prepare(&tests)?;
    let kept = store::staging(&tests).and_then(|staged| {
        let folder = staged.path().join(name);
        std::fs::create_dir(&folder).map_err(at(&folder))?;
        let sources = keep_sources(&checked, setup, &folder, records, control)?;
        let inputs = Inputs { now: DateTime::now(), parameters: parameters_to_keep(&checked, setup), sources };
        MapTest { folder: folder.clone(), inputs, expected: Output::default() }.accept(map, map_file, control)?;
        std::fs::rename(folder, tests.join(name)).map_err(at(&tests.join(name)))
    });
    store::tidy(&tests);
    kept
}

fn keep_sources(
    checked: &Checked,
    setup: &Setup,
    folder: &Path,
    records: usize,
    control: &Control,
) -> Result<IndexMap<String, StandIn>, String> {
    let (mut sources, mut taken) = (IndexMap::new(), HashSet::new());
    for (index, port) in checked.map().declared_sources().iter().enumerate() {
        // A file keeps its name, which script can read. One whose name is taken goes into a numbered folder.
        let mut write = |(name, bytes): (String, Vec<u8>)| {
            let name = as_file_name(&name);
            let numbered = (2..).map(|number| format!("sources/{number}/{name}"));
            let mut paths = [format!("sources/{name}")].into_iter().chain(numbered);
            let path = paths.find(|path| taken.insert(path.to_lowercase())).unwrap_or_default();
            store::write(&folder.join(&path), &bytes).map(|()| path.into())
        };
        let stand_in = match capture(checked, setup, index, records, control)? {
            Captured::Files(files) => StandIn::Files(files.into_iter().map(&mut write).collect::<Result<_, _>>()?),
            Captured::Records(records) => StandIn::Records(records.into()),
        };
        sources.insert(port.name.clone(), stand_in);
    }
    Ok(sources)
}
