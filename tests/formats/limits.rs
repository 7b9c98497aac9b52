//! Files past a limit are refused with their place, and inference of a long file can be stopped.

use std::io::{Cursor, Write};

use fieldloom::formats::{Watch, infer, infer_watched, recognize};
use fieldloom::limits::*;
use fieldloom::map::{FileError, Format, Item, Map, Port, Record};

use crate::support::{assert_ends_with_words, file, port, read, table};

fn one_field(format: &str) -> Port {
    port(&format!(r#"format: {format}(), records: [Record(name: "r", repeats: false, items: [Field(name: "a")])]"#))
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    let json = |depth: usize| format!("{{\"a\": \"x\",\n\"b\": {}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert_eq!(read(&one_field("Json"), json(MAX_JSON_DEPTH)), ["x"]);
    assert_ends_with_words(&one_field("Json"), json(MAX_JSON_DEPTH + 1), &["line 2", "512 deep"]);
    let xml = |depth: usize| format!("<r><a>x</a>\n{}{}</r>", "<b>".repeat(depth - 1), "</b>".repeat(depth - 1));
    assert_eq!(read(&one_field("Xml"), xml(MAX_XML_DEPTH)), ["x"]);
    assert_ends_with_words(&one_field("Xml"), xml(MAX_XML_DEPTH + 1), &["line 2", "256 deep"]);
}

#[test]
fn a_comment_that_never_ends_is_refused_where_it_begins() {
    let text = format!("<r>\n <!--{}", "x".repeat(MAX_VALUE_BYTES + (1 << 20)));
    assert_ends_with_words(&one_field("Xml"), text, &["line 2, column 2", "64 MiB"]);
}

#[test]
fn a_header_of_endless_columns_is_refused() {
    let text = format!("a{}\n1\n", ",".repeat(MAX_HEADER_COLUMNS) + "b");
    assert_ends_with_words(&table("", &["a"]), text, &["line 1", "over 100000 cells"]);
}

#[test]
fn a_row_of_endless_cells_is_refused() {
    let text = format!("a,b\n1,2\n3{}\n4,5\n", ",".repeat(MAX_ROW_CELLS + 10_000));
    assert_ends_with_words(&table("", &["a"]), text, &["line 3", "over 1000000 cells"]);
}

#[test]
fn a_workbook_of_endless_nesting_is_refused() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("content.xml", zip::write::SimpleFileOptions::DEFAULT).unwrap();
    archive.write_all("<a>".repeat(MAX_XML_DEPTH + 1).as_bytes()).unwrap();
    let bytes = archive.finish().unwrap().into_inner();
    assert_ends_with_words(&one_field("Excel"), bytes, &["content.xml", "256 deep"]);
}

#[test]
fn a_map_is_saved_and_opened_up_to_its_limits() {
    let nested = |depth: usize| {
        let records = (0..depth).fold(Vec::new(), |items, _| vec![Item::Record(Record::new("R", items))]);
        Map { sources: vec![Port { name: "in".into(), records, ..Port::default() }], ..Map::default() }
    };
    let reopened = |depth: usize| Map::from_ron(&nested(depth).to_ron().unwrap());
    assert_eq!(reopened(MAX_RECORD_DEPTH).unwrap(), nested(MAX_RECORD_DEPTH));
    let error = reopened(4 * MAX_RECORD_DEPTH).unwrap_err().to_string();
    assert!(error.starts_with("line ") && error.contains("over 32 deep"), "{error}");
    let huge = file("");
    huge.as_file().set_len(MAX_MAP_BYTES + 1).unwrap();
    assert!(matches!(Map::load(huge.path()), Err(FileError::TooLarge)));
}

#[test]
fn inference_finds_what_comes_last_unless_it_is_stopped() {
    let text = "x".repeat(1000);
    let message = |more: &str| format!("UNH+1+ORDERS'BGM+220+{text}{more}'UNT+3+1'");
    for (format, start, usual, last) in [
        (
            Format::Json(Default::default()),
            "[",
            format!(r#"{{"a":{{"b":"{text}"}}}},"#),
            r#"{"a":{"b":"","c":1}}]"#.into(),
        ),
        (Format::JsonLines(Default::default()), "", format!("{{\"a\":\"{text}\"}}\n"), r#"{"c":1}"#.into()),
        (Format::Xml(Default::default()), "<r>", format!("<o><a>{text}</a></o>"), "<o><c>1</c></o></r>".into()),
        (Format::default(), "a,b\n", format!("{text},1\n"), "x,007\n".into()),
        (recognize("in.edi".as_ref()), "", message(""), message("+9")),
    ] {
        let (short, long) =
            (file([start, &usual, &usual, &last].concat()), file([start, &usual.repeat(4500), &last].concat()));
        let whole = infer(long.path(), &format).unwrap();
        assert_eq!(whole, infer(short.path(), &format).unwrap());
        let watch = Watch::default();
        watch.stop();
        assert_ne!(infer_watched(long.path(), &format, &watch).unwrap(), whole);
        assert!(watch.bytes_read() < long.as_file().metadata().unwrap().len());
    }
}
