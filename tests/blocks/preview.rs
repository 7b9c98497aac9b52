use std::fs;

use fieldloom::engine::{Control, Previewer};

use crate::{Folder, checked, source};

fn numbers(header: &str, rows: impl Iterator<Item = u32>) -> String {
    format!("{header}\n") + &rows.map(|n| format!("{n},v{n}\n")).collect::<String>()
}

#[test]
fn a_right_side_is_read_whole_and_kept_until_its_file_changes() {
    let folder = Folder::with(&[("a.csv", &numbers("k,a", (0..50).rev())), ("b.csv", &numbers("k,b", 0..50))]);
    let sources = source("a", "A", "k:Integer, a") + &source("b", "B", "k:Integer, b");
    let blocks = r#"(name: "kept", op: Filter(record: "/b/B", if: "k <> 48")),
        (name: "j", op: LoopJoin(left: "/a/A", right: "/kept/B", on: [("k", "k")], flat: true))"#;
    let mut previewer = Previewer::default();
    let mut text = |values: &str| {
        let preview =
            previewer.preview(&checked(&sources, blocks, "/j/A", values), &folder.setup(), 3, &Control::default());
        assert_eq!((preview.sources[2].rows.len(), preview.sources[3].rows.len()), (3, 2));
        preview.output.unwrap().targets[0].text.clone()
    };
    assert_eq!(text("b"), "v49\nv47\n");

    // With its size and time as they were, the file is taken to be the same.
    let (file, other) = (folder.0.path().join("b.csv"), numbers("k,b", 0..50).replace('v', "w"));
    let time = file.metadata().unwrap().modified().unwrap();
    fs::write(&file, &other).unwrap();
    fs::File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
    assert_eq!(text("UCase(b)"), "V49\nV47\n");
    fs::write(&file, other + "99,x\n").unwrap();
    assert_eq!(text("b"), "w49\nw47\n");
}

#[test]
fn a_partial_sort_says_so() {
    let folder = Folder::with(&[("in.csv", &numbers("k,a", 0..50))]);
    let map = checked(
        &source("in", "R", "k:Integer, a"),
        r#"(name: "s", op: Sort(record: "/in/R", by: [Desc("k")]))"#,
        "/s/R",
        "k",
    );
    for (records, first, is_partial) in [(3, "2", true), (100, "49", false)] {
        let early = Previewer::default().sources(&map, &folder.setup(), records, &Control::default());
        let preview = Previewer::default().preview(&map, &folder.setup(), records, &Control::default());
        for sample in [&early[1], &preview.sources[1]] {
            assert_eq!((sample.rows[0].values[0].to_string().as_str(), sample.total_records), (first, 50));
            assert_eq!((sample.note.is_some(), sample.is_complete), (is_partial, !is_partial));
        }
        assert_eq!(preview.output.unwrap().is_partial, is_partial);
    }
}
