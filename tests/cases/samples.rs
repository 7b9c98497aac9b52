//! The gallery: each sample is sound, is laid out as saving would, and passes its map test, whose bytes a run writes too.

use std::fs;
use std::path::Path;

use fieldloom::map::Map;
use fieldloom::samples::{ALL, Sample};
use libtest_mimic::Trial;

use crate::program::expect_exit;
use crate::{ROOT, Verdict, files_under, same, trial};

pub fn trials() -> Vec<Trial> {
    let each = ALL.iter().map(|sample| trial(format!("samples/{}", sample.name), |folder| check(sample, folder)));
    each.chain([Trial::test("samples/all_are_in_the_gallery", all_are_in_the_gallery)]).collect()
}

fn check(sample: &Sample, folder: &Path) -> Verdict {
    sample.write_to(folder)?;
    let text = fs::read_to_string(folder.join("map.ron"))?;
    same("the map as saved", &Map::from_ron(&text)?.to_ron()?, &text)?;
    same("the list of problems", &expect_exit(0, folder, "check map.ron", "")?.stderr, "")?;
    let tests = folder.join("map.tests");
    expect_exit(0, folder, "test map.ron", "")?;

    expect_exit(0, folder, "run map.ron", "")?;
    let read = |file: &Path| fs::read(file).map(|bytes| bytes.escape_ascii().to_string().replace("\\n", "\n"));
    for target in Map::from_ron(&text)?.targets.iter().filter(|target| target.format.capabilities().has_file) {
        let kept = Path::new(&target.name).with_extension(Path::new(&target.file).extension().ok_or("no extension")?);
        same(&target.file, &read(&folder.join(&target.file))?, &read(&tests.join("sample/expected").join(kept))?)?;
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
