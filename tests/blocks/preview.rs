use std::fs;

use fieldloom::engine::{Cell, Control, Goal, Previewer, Verdict, trace_whole};
use fieldloom::map_tests;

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

#[test]
fn what_a_run_leaves_out_after_a_reject_is_left_out_everywhere() {
    let folder = Folder::with(&[("a.csv", "id,k\n1,x\n2,y\n3,x\n"), ("b.csv", "k,n\nx,1\ny,2\ny,two\ny,3\n")]);
    let sources =
        source("a", "A", "id, k").replacen("format:", r#"rejects: "bad.csv", format:"#, 1) + &source("b", "B", "k, n");
    let join = r#"(name: "j", op: LoopJoin(left: "/a/A", right: "/b/B", on: [("k", "k")], flat: true))"#;
    let sorted = r#"(name: "j", op: LoopJoin(left: "/a/A", right: "/b/B", on: [("k", "k")], flat: true)),
        (name: "s", op: Sort(record: "/j/A", by: [Asc("n")]))"#;
    for (blocks, at) in [(join, "/j/A"), (sorted, "/s/A")] {
        let (map, setup, control) = (checked(&sources, blocks, at, "id, n * 2"), folder.setup(), Control::default());
        let (written, mut previewer) = (folder.output(&map), Previewer::default());
        assert_eq!(written, "1,2\n3,2\n");
        // The second preview finds the join's right side ready.
        for _ in 0..2 {
            let output = previewer.preview(&map, &setup, 100, &control).output.unwrap();
            assert_eq!((&output.targets[0].text, output.report.sources[0].rejected), (&written, 1));
        }

        let goal = (Goal::Step(0), [].as_slice());
        let sampled = previewer.trace(&map, &setup, 100, goal, &control).unwrap();
        assert_eq!(sampled.fate(0, 1).unwrap().verdict, Verdict::Rejected);
        assert!(sampled.fate(1, 1).unwrap().reason.contains("left out"));
        for trace in [sampled, trace_whole(&map, &setup, goal, &control).unwrap()] {
            let ids = (0..).map_while(|row| trace.cell(Cell { target: 0, row, field: 0 })?.value);
            assert_eq!(ids.map(|id| id.to_string()).collect::<Vec<_>>(), ["1", "3"]);
        }

        map_tests::keep(map.map(), &setup, "all", 100, &control).unwrap();
        assert_eq!(fs::read_to_string(folder.0.path().join("map.tests/all/expected/out.csv")).unwrap(), written);
        map_tests::delete(&folder.0.path().join("map.ron"), "all").unwrap();
    }
}
