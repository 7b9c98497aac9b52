use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::{Folder, checked, source};

pub fn for_all<S: Strategy>(strategy: S, check: impl Fn(S::Value)) {
    let config = Config { cases: 40, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let passes = |value| {
        check(value);
        Ok(())
    };
    runner.run(&strategy, passes).unwrap();
}

fn shown(key: Option<u8>) -> String {
    key.map(|key| key.to_string()).unwrap_or_default()
}

#[test]
fn normalize_then_split_tree_returns_the_input() {
    let blocks = r#"(name: "tree", op: Normalize(record: "/in/R", parent: "P", key: ["id"], fields: ["name"], runs: true)),
        (name: "flat", op: SplitTree(records: ["/tree/P/R"]))"#;
    let map = checked(&source("in", "R", "n:Integer, id, name, text"), blocks, "/flat/R", "n, id, name, text");
    for_all(vec((option::of(0..4_u8), "[a-zé]{0,30}"), 0..60), |rows| {
        let row = |(n, (id, text)): (usize, &(Option<u8>, String))| format!("{n},{0},of {0}.,{text}\n", shown(*id));
        let rows: String = rows.iter().enumerate().map(row).collect();
        assert_eq!(Folder::with(&[("in.csv", &format!("n,id,name,text\n{rows}"))]).output(&map), rows);
    });
}

#[test]
fn pivot_then_unpivot_returns_the_input() {
    let blocks = r#"(name: "tree", op: Normalize(record: "/in/R", parent: "P", key: ["id"])),
        (name: "wide", op: Pivot(record: "/tree/P/R", name: "name", value: "value", columns: ["a", "b", "c", "d"])),
        (name: "long", op: Unpivot(record: "/wide/P", columns: ["a", "b", "c", "d"]))"#;
    let map = checked(&source("in", "R", "id, name, value:Integer"), blocks, "/long/P/Entry", "id, name, value");
    for_all(vec(btree_map("[a-d]", any::<i64>(), 0..5), 0..20), |things| {
        let rows = |(id, thing): (usize, &BTreeMap<String, i64>)| -> String {
            thing.iter().map(|(name, value)| format!("{id},{name},{value}\n")).collect()
        };
        let rows: String = things.iter().enumerate().map(rows).collect();
        assert_eq!(Folder::with(&[("in.csv", &format!("id,name,value\n{rows}"))]).output(&map), rows);
    });
}

#[test]
fn the_two_joins_agree_with_each_other_and_with_nested_loops() {
    let sources = source("a", "A", "n:Integer, k:Integer") + &source("b", "B", "m:Integer, k:Decimal");
    let map = |op: &str, kind: &str, flat: bool| {
        let blocks = format!(
            r#"(name: "l", op: Sort(record: "/a/A", by: [Asc("k")])), (name: "r", op: Sort(record: "/b/B", by: [Asc("k")])),
            (name: "j", op: {op}(left: "/l/A", right: "/r/B", on: [("k", "k")], kind: {kind}, flat: {flat}))"#
        );
        checked(
            &sources,
            &blocks,
            "/j/A",
            if flat { r#"n & "/" & m"# } else { r#"n & "/" & Count(B) & "/" & Sum(B.m)"# },
        )
    };
    let keys = || vec(option::weighted(0.8, 8..14_u8), 0..12);
    for_all((keys(), keys()), |(left, right)| {
        let file = |keys: &[Option<u8>]| -> String {
            keys.iter().enumerate().map(|(n, k)| format!("{n},{}\n", shown(*k))).collect()
        };
        let folder =
            Folder::with(&[("a.csv", &format!("n,k\n{}", file(&left))), ("b.csv", &format!("m,k\n{}", file(&right)))]);
        for (kind, flat) in [("Inner", true), ("Inner", false), ("Left", true), ("Left", false)] {
            assert_eq!(folder.output(&map("MergeJoin", kind, flat)), folder.output(&map("LoopJoin", kind, flat)));
        }
        let mut pairs = Vec::new();
        for (n, key) in left.iter().enumerate() {
            let matches = right.iter().enumerate().filter(|(_, other)| key.is_some() && *other == key);
            pairs.extend(matches.clone().map(|(m, _)| format!("{n}/{m}")));
            pairs.extend((matches.count() == 0).then(|| format!("{n}/")));
        }
        let lone = right.iter().enumerate().filter(|(_, key)| key.is_none() || !left.contains(key));
        pairs.extend(lone.map(|(m, _)| format!("/{m}")));
        let mut full: Vec<String> = folder.output(&map("MergeJoin", "Full", true)).lines().map(String::from).collect();
        pairs.sort();
        full.sort();
        assert_eq!(full, pairs);
    });
}
