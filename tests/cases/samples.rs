//! The gallery: each sample is sound, is laid out as saving would, and writes its `expected` files.

use std::fs;
use std::path::Path;

use fieldloom::map::Map;
use fieldloom::samples::{ALL, Sample};
use libtest_mimic::Trial;

use crate::case::query;
use crate::program::expect_exit;
use crate::{ROOT, Verdict, files_under, same, trial};

pub fn trials() -> Vec<Trial> {
    let each = ALL.iter().map(|sample| trial(format!("samples/{}", sample.name), |folder| check(sample, folder)));
    each.chain([Trial::test("samples/all_are_in_the_gallery", all_are_in_the_gallery)]).collect()
}

fn check(sample: &Sample, folder: &Path) -> Verdict {
    for (name, content) in sample.files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().ok_or("no name")?)?;
        fs::write(path, content)?;
    }
    let text = fs::read_to_string(folder.join("map.ron"))?;
    same("the map as saved", &Map::from_ron(&text)?.to_ron()?, &text)?;
    same("the list of problems", &expect_exit(0, folder, "check map.ron", "")?.stderr, "")?;
    expect_exit(0, folder, "run map.ron", "")?;

    let expected = Path::new(ROOT).join("sample_maps").join(sample.name).join("expected");
    let names = files_under(&expected);
    if names.is_empty() {
        return Err("it has no expected files".into());
    }
    let read = |folder: &Path, name| fs::read(folder.join(name)).map(|bytes| bytes.escape_ascii().to_string());
    for name in &names {
        // `shop.db/orders.rows` holds the rows of that table.
        if let Some((database, table)) = name.strip_suffix(".rows").and_then(|name| name.split_once('/')) {
            let rows = query(&folder.join(database), &format!("SELECT * FROM {table}"))?;
            same(name, &rows, &fs::read_to_string(expected.join(name))?)?;
            continue;
        }
        same(name, &read(folder, name)?.replace("\\n", "\n"), &read(&expected, name)?.replace("\\n", "\n"))?;
    }
    Ok(())
}

fn all_are_in_the_gallery() -> Verdict {
    let mut folders = files_under(&Path::new(ROOT).join("sample_maps"));
    folders.retain(|file| file.ends_with("/map.ron"));
    let mut listed: Vec<_> = ALL.iter().map(|sample| format!("{}/map.ron", sample.name)).collect();
    listed.sort();
    same("the gallery", &listed.join("\n"), &folders.join("\n"))
}
