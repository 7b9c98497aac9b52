//! What version 1 saved still opens whole: a map, its test and its counters.

use std::fs;
use std::path::Path;

use fieldloom::map::Map;
use libtest_mimic::Trial;

use crate::program::expect_exit;
use crate::{ROOT, Verdict, copy_folder, trial};

pub fn trials() -> Vec<Trial> {
    vec![trial("versions/1".into(), version_1)]
}

fn version_1(folder: &Path) -> Verdict {
    copy_folder(&Path::new(ROOT).join("tests/cases/fixtures/version_1"), folder)?;
    let text = fs::read_to_string(folder.join("map.ron"))?;
    let saved = Map::from_ron(&text)?.to_ron_over(&text)?;
    // A later layout may differ, but may lose nothing.
    let mut words = text.split(|letter: char| !letter.is_alphanumeric());
    if let Some(word) = words.find(|word| !word.is_empty() && saved.matches(word).count() < text.matches(word).count())
    {
        return Err(format!("saving loses `{word}`").into());
    }
    expect_exit(0, folder, "test map.ron", "")?;
    expect_exit(0, folder, "run map.ron", "")?;
    let output = fs::read_to_string(folder.join("out.xml"))?;
    if output.contains(r#"batch="42""#) { Ok(()) } else { Err(format!("the counter did not go on:\n{output}").into()) }
}
