use fieldloom::formats::{Batch, admission, infer, open_reader, rejects_writer};
use fieldloom::map::{Format, Item, Port, Side};
use fieldloom::value::{Type, Value};
use proptest::prelude::*;

use crate::support::{
    self, assert_ends_with_words, batches, file, layout, port, problems, read, records, utf16, write,
};

fn rows(format: &str, items: &str) -> Port {
    port(&format!("format: {format}, records: [Record(name: \"R\", items: [{items}])]"))
}

fn inferred(format: Format, content: &str) -> Port {
    let found = infer(file(content).path(), &format).unwrap();
    Port { format: found.format, records: found.records, ..Port::default() }
}

/// The file after it has been inferred, read and written.
fn copied(content: &str) -> String {
    let port = inferred(Format::Json(fieldloom::map::Json { compact: true, ..Default::default() }), content);
    assert_eq!(problems(&port, Side::Target), []);
    String::from_utf8(write(&port, None, &records(&port, content))).unwrap().replace('\n', "")
}

const ORDERS: &str = r#"Field(name: "id", type: Integer),
    Record(name: "Line", path: "data/lines", items: [Field(name: "sku"), Field(name: "qty", type: Integer)]),
    Field(name: "note", path: "data/note")"#;

#[test]
fn values_keep_their_digits_and_null_differs_from_empty() {
    let port = rows("Json()", r#"Field(name: "a"), Field(name: "n", type: Decimal), Field(name: "r", raw: true)"#);
    let content =
        r#"[{"a": 1.50e3, "n": 0.10, "r": [1, "x"]}, {"n": "1.5", "a": "", "r": "x"}, {"a": "\ud83d\ude00\n"}]"#;
    assert_eq!(read(&port, content), ["1.50e3|0.10|[1, \"x\"]", "|1.5|\"x\"", "😀\n|∅|∅"]);
    assert_eq!(read(&port, utf16("\u{FEFF}[{\"a\": \"é\"}]")), ["é|∅|∅"]);
    assert_eq!(read(&port, "\u{FEFF}[]"), [""; 0]);
}

#[test]
fn a_malformed_file_gives_line_column_and_cause() {
    let port = rows("Json()", r#"Field(name: "a")"#);
    let deep = format!("[{{\"b\": {}", "[".repeat(100_000));
    for (content, words) in [
        ("[\n  {\"a\": 1,}]", &["line 2, column 11", "no comma"][..]),
        ("[{\"é\": 007}]", &["line 1, column 8", "cannot begin with 0"]),
        ("[{'a': 1}]", &["column 3", "double quotes"]),
        ("[{\"a\": NaN}]", &["\"NaN\""]),
        ("[{\"a\": \"C:\\x\"}]", &["backslash"]),
        ("[{\"a\": 1},\r\n{\"a\": \"x", &["line 2, column 9", "cut off"]),
        ("[] []", &["JsonLines"]),
        ("{\"a\": 1}", &["repeats: false"]),
        (" ", &["empty"]),
        (&deep, &["512 deep"]),
    ] {
        assert_ends_with_words(&port, content, &[&["error"], words].concat());
    }
    assert_ends_with_words(&port, b"[\n{\"a\": \"\xE9\"}]", &["line 2", "`encoding`"]);
    let long = format!("[{}?", "{\"a\":\"é\"},".repeat(50_000));
    assert_ends_with_words(&port, long, &["line 1, column 500002"]);
}

#[test]
fn a_bad_value_is_a_fault_of_its_record() {
    let port = rows("JsonLines()", r#"Field(name: "a"), Field(name: "c", path: "b/c", type: Integer)"#);
    for (line, words) in [
        (r#"{"a": 1, "a": 2}"#, &["\"a\" occurs twice", "column 10"][..]),
        (r#"{"a": "\ud83d"}"#, &["surrogate"]),
        (r#"{"a": {"x": 1}}"#, &["is an object", "`raw`"]),
        (r#"{"b": "x"}"#, &["\"b\" is a string"]),
        (r#"{"b": {"c": 1.5}}"#, &["whole number", "column 13"]),
        (r#"{"a": 1"#, &["the line ends"]),
        (r#"{"a": tru}"#, &["\"tru\""]),
        ("[1]", &["the record is an array"]),
    ] {
        let found = read(&port, format!("{line}\n\n{{\"a\": \"next\"}}"));
        assert!(found[1..] == ["next|∅"] && words.iter().all(|word| found[0].contains(word)), "{found:?}");
    }
}

#[test]
fn later_strings_settle_a_column() {
    let port = rows("Json()", r#"Field(name: "d", type: Date)"#);
    assert_eq!(read(&port, r#"[{"d": "03/04/2026"}, {"d": "13/04/2026"}]"#), ["2026-04-03", "2026-04-13"]);
    assert_ends_with_words(&port, r#"[{"d": "03/04/2026"}]"#, &["error: line 1, column 8", "`format`"]);
}

#[test]
fn fields_follow_more_children_than_a_batch_holds() {
    let (port, count) = (rows("Json()", ORDERS), Batch::MAX_TREE_NODES + 10);
    let lines = vec![r#"{"qty":1}"#; count].join(",");
    let order = |id: u32| format!(r#"{{"data": {{"lines": [{lines}], "x": [[]], "note": "n{id}"}}, "id": {id}}}"#);
    let found = read(&port, format!("[{},\n{}, {{\"id\": 3}}]", order(1), order(2)));
    assert_eq!(found.len(), 2 * count + 3);
    assert_eq!([0, 1, count + 1, 2 * count + 2].map(|at| found[at].as_str()), ["1|n1", "∅|1", "2|n2", "3|∅"]);
}

#[test]
fn a_document_is_not_read_through_for_fields_at_its_ends() {
    let port = port(&format!("format: Json(), records: [Record(name: \"D\", repeats: false, items: [{ORDERS}])]"));
    let lines = r#"{"sku": "a"},"#.repeat(40_000);
    let data = format!(r#""data": {{"note": "n", "lines": [{lines} a pass would fail here {lines} {{"id": 2}}]}}"#);
    for content in [format!(r#"{{"id": 1, {data}}}"#), format!(r#"{{{data}, "id": 1, "x": "\",\"id\":3}}\\"}} "#)] {
        let (file, mut batch) = (file(content), Batch::default());
        assert!(open_reader(&port.format, &layout(&port), file.path(), None).unwrap().read(&mut batch).unwrap());
        assert_eq!(batch.values_of(0, 2), [Value::Integer(1), "n".into()]);
    }
}

#[test]
fn rejects_keep_what_stood_around_a_record() {
    let order = r#"{"x":[1],"data":{"lines":[{"qty":1},{"qty":"bad","y":2}],"note":"n"},"id":1}"#;
    let kept = r#"{"x":[1],"id":1,"data":{"note":"n","lines":[{"qty":"bad","y":2}]}}"#;
    for (format, content, wanted) in [
        ("Json()", format!("[{order}, {{\"id\": 2}}]"), format!("[{kept},{{\"id\": 2}}]")),
        ("JsonLines()", format!("{order}\n{{\"id\": 2}}"), format!("{kept}{{\"id\": 2}}")),
    ] {
        let (port, mut out) = (rows(format, ORDERS), Vec::new());
        let (batch, mut writer) =
            (batches(&port, content, None).0.remove(0), rejects_writer(&port.format, &layout(&port)).unwrap());
        [0, 2, 3].into_iter().for_each(|node| writer.keep(&batch, node, &mut out).unwrap());
        writer.finish("", &mut out).unwrap();
        assert_eq!(String::from_utf8_lossy(&out).replace('\n', ""), wanted);
        assert_eq!(read(&port, out).len(), 3);
    }
}

#[test]
fn a_document_is_indented_and_leaves_out_unwritten_single_records() {
    let port = rows(
        "Json()",
        r##"Record(name: "one", repeats: false, items: [Field(name: "x", format: "0.00")]),
        Record(name: "many", items: [Field(name: "v", path: ".", format: "#,##0")]), Field(name: "z")"##,
    );
    let records =
        [(0, vec![Value::Null]), (0, vec!["\"".into()]), (1, vec![Value::Integer(7)]), (2, vec![Value::Integer(5)])];
    let wanted = r#"[
  {
    "many": [],
    "z": null
  },
  {
    "one": {
      "x": 7.00
    },
    "many": [
      "5"
    ],
    "z": "\""
  }
]
"#;
    assert_eq!(String::from_utf8(write(&port, None, &records)).unwrap(), wanted);
}

#[test]
fn raw_text_must_be_json_and_stays_on_its_line() {
    let port = rows("JsonLines()", r#"Field(name: "r", raw: true)"#);
    let admit = admission(&port.format, &layout(&port)).unwrap();
    assert!(admit(0, 0, &r#"1, "admin": true"#.into()).unwrap_err().message().contains("not JSON"));
    assert_eq!(write(&port, Some(b"{}"), &[(0, vec!["[\n  \" a\"\n]".into()])]), b"{}\n{\"r\":[\" a\"]}\n");
}

#[test]
fn a_target_cannot_write_a_key_twice() {
    let port = rows("Json()", r#"Field(name: "a"), Field(name: "b", path: "a/b")"#);
    assert!(problems(&port, Side::Target)[0].1.contains("written twice"));
    assert_eq!(problems(&port, Side::Source), []);
}

#[test]
fn what_is_inferred_comes_back_unchanged() {
    for content in [
        r#"{"":1,".":2,"a/b":3,"~1":4,"A":5,"a":{"b":6},"a_b":7,"1st":8}"#,
        r#"[{"v":1,"w":1e3,"x":-0,"y":123456789012345678901234567890123},{"v":"1","w":2.50,"x":0,"y":1}]"#,
        r#"[{"d":"2026-01-31","t":"2026-01-31T10:00:00.000Z","s":"\ud800"},{"d":"","t":"2026-01-31T10:00:00Z","s":""}]"#,
        r#"[{"o":{"p":1},"e":{},"l":[[1],[2]],"m":[1,null],"n":[{"a":1},null]},{"e":{},"l":[],"m":[],"n":[]}]"#,
        r#"[1,"a",[true]]"#,
        r#"{"a":1}{"a":2}"#,
        "12.50",
    ] {
        assert_eq!(copied(content), content);
    }
}

#[test]
fn inference_reads_to_the_end_and_takes_no_field_from_a_map() {
    let line = |id: u32| format!(r#"{{"n": 1, "pad": "{:3000}", "by id": {{"u{id}": 1}}}}"#, "");
    let content = (0..1000).map(line).collect::<Vec<_>>().join("\n") + "\n{\"n\": 1.5, \"late\": true}";
    let port = inferred(Format::JsonLines(Default::default()), &content);
    let fields = port.records.iter().filter_map(Item::as_record).flat_map(|record| record.fields());
    assert_eq!(
        fields.map(|field| (field.name.as_str(), field.kind, field.raw)).collect::<Vec<_>>(),
        [("n", Some(Type::Decimal), false), ("pad", None, false), ("late", Some(Type::Boolean), false)]
    );
}

#[test]
fn the_members_of_a_map_are_records() {
    let members =
        |count: u32| (0..count).map(|id| format!(r#""u{id}":{{"n":{id},"key":"k"}}"#)).collect::<Vec<_>>().join(",");
    for content in [format!("{{{}}}", members(6000)), format!(r#"[{{"*":1,"users":{{{}}}}}]"#, members(40))] {
        assert_eq!(copied(&content), content);
        assert_eq!(read(&inferred(Format::Json(Default::default()), &content), &content)[40], "u39|39|k");
    }
    let items = r#"Record(name: "M", path: "*", items: [Field(name: "k", path: "*"), Field(name: "v", path: ".")])"#;
    let (port, content) = (rows("JsonLines()", items), "{\"a\": 1, \"b\" : 2}\n[]");
    assert_ends_with_words(&port, content, &["is an array"]);
    let (mut writer, mut out) = (rejects_writer(&port.format, &layout(&port)).unwrap(), Vec::new());
    let batch = batches(&port, content, None).0.remove(0);
    [0, 2, 3].into_iter().for_each(|node| writer.keep(&batch, node, &mut out).unwrap());
    writer.finish("", &mut out).unwrap();
    assert_eq!(out, b"{\"b\" : 2}\n[]\n");
}

#[test]
fn random_trees_read_back_as_written() {
    let items = r#"Record(name: "Head", path: "a/head", repeats: false, items: [Field(name: "t")]),
        Field(name: "t", path: "a/t"), Record(name: "Tag", path: "a/tags", items: [Field(name: "t", path: ".")]),
        Record(name: "Line", items: [Record(name: "Part", items: [Field(name: "t")]), Field(name: "n", type: Decimal)]),
        Field(name: "n", type: Integer)"#;
    let text = || prop::option::of("(?s).{0,40}").prop_map(|text| text.map_or(Value::Null, Value::from));
    let texts =
        |record: usize, most| prop::collection::vec(text().prop_map(move |text| (record, vec![text])), 0..=most);
    let line = (any::<i64>(), 0..20_u32, texts(4, 2)).prop_map(|(units, scale, parts)| {
        [vec![(3, vec![Value::Decimal(fieldloom::value::number::scaled(units, scale))])], parts].concat()
    });
    let tree = (text(), any::<i64>(), texts(1, 1), texts(2, 3), prop::collection::vec(line, 0..3)).prop_map(
        |(text, id, head, tags, lines)| [vec![(0, vec![text, id.into()])], head, tags, lines.concat()].concat(),
    );
    support::for_all(prop::collection::vec(tree, 0..4), |trees| {
        for format in ["Json()", "Json(compact: true, encoding: \"utf-16\")", "JsonLines()"] {
            let (port, trees) = (rows(format, items), trees.concat());
            let written = write(&port, None, &trees);
            assert_eq!(records(&port, &written), trees);
            if format == "Json()" {
                serde_json::from_slice::<serde_json::Value>(&written).unwrap();
            }
        }
    });
}

#[test]
fn omit_null_leaves_out_keys_and_the_objects_that_they_leave_empty() {
    let optional = |path: &str| format!("Field(name: {path:?}, omit_null: true)");
    let [a, b, c, d] = ["a", "o/b", "o/c", "d"].map(optional);
    let items = format!(r#"{a}, {b}, {c}, Record(name: "s", repeats: false, items: [{a}]), {d}"#);
    for format in ["Json()", "Json(compact: true)", "JsonLines()"] {
        for set in 0..64 {
            let value = |bit: i32| if set >> bit & 1 == 1 { Value::from("x") } else { Value::Null };
            let mut records = vec![(0, (0..4).map(value).collect::<Vec<_>>())];
            records.extend((set >> 5 == 1).then(|| (1, vec![value(4)])));
            let text = write(&rows(format, &items), None, &records);
            let json: serde_json::Value = serde_json::from_slice(&text).unwrap();
            let has = |pointer| json.get(0).unwrap_or(&json).pointer(pointer).is_some();
            let found = ["/a", "/o/b", "/o/c", "/d", "/s"].map(has);
            assert_eq!(found, [0, 1, 2, 3, 5].map(|bit| set >> bit & 1 == 1), "{json}");
            assert_eq!((has("/o"), has("/s/a")), (set & 6 != 0, set >> 4 == 3), "{json}");
        }
    }
}
