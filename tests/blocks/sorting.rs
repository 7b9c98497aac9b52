use std::cmp::Reverse;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::properties::for_all;
use crate::{Folder, checked, source};

#[test]
fn a_sort_orders_as_the_values_compare_and_keeps_ties_in_order() {
    let blocks = r#"(name: "s", op: Sort(record: "/in/R", by: [Desc("text"),
        Asc("IIf(n Mod 3 = 0, CDbl(amount), amount)")]))"#;
    let map = checked(&source("in", "R", "n:Integer, text, amount:Decimal"), blocks, "/s/R", "n");
    let units = prop_oneof![-120..120_i64, -1_000_000_000..1_000_000_000_i64];
    for_all(vec(("(a{15})?[aé€]{0,2}", option::of((units, 0..4_u32))), 0..80), |rows| {
        let amount = |(units, scale)| fieldloom::value::Decimal::new(units, scale);
        let mut rows: Vec<_> = rows.into_iter().map(|(text, number)| (text, number.map(amount))).enumerate().collect();
        let shown = |(n, (text, amount)): &(usize, (String, Option<_>))| {
            format!("{n};{text};{}\n", amount.as_ref().map(ToString::to_string).unwrap_or_default())
        };
        let file = format!("n;text;amount\n{}", rows.iter().map(shown).collect::<String>()).replace(';', ",");
        rows.sort_by_key(|(_, (text, amount))| (Reverse(text.clone()), *amount));
        let sorted: String = rows.iter().map(|(n, _)| format!("{n}\n")).collect();
        assert_eq!(Folder::with(&[("in.csv", &file)]).output(&map), sorted);
    });
}

/// Each record is made 100 kB wide, so that 130 MB are sorted.
#[test]
fn a_sort_that_spills_gives_the_same_order() {
    let blocks = r#"(name: "wide", op: MapInPlace(input: "/in", edits: [
        AddField(at: "R", name: "filler"), Expression(at: "R/filler", value: "Space(100000) & n"),
        Sort(at: "R", by: [Asc("\"a key that is longer than its prefix \" & key")])]))"#;
    let map = checked(&source("in", "R", "n:Integer, key"), blocks, "/wide/R", "Mid(filler,100001)");
    let mut rows: Vec<(u32, String)> = (0..1300).map(|n| (n, (n * 7919 % 211).to_string())).collect();
    let file: String = rows.iter().map(|(n, key)| format!("{n},{key}\n")).collect();
    rows.sort_by_key(|(_, key)| key.clone());
    let sorted: String = rows.iter().map(|(n, _)| format!("{n}\n")).collect();
    assert_eq!(Folder::with(&[("in.csv", &format!("n,key\n{file}"))]).output(&map), sorted);
}
