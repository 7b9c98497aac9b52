//! Delimited targets, and rejects files.

use fieldloom::formats::{admission, rejects_writer, written_text};
use fieldloom::map::Port;
use fieldloom::value::{Decimal, Value};
use proptest::collection::vec;
use proptest::sample::select;

use crate::support::{batches, for_all, layout, port, read, table, utf16, write};

fn rows<const N: usize>(rows: &[[&str; N]]) -> Vec<(usize, Vec<Value>)> {
    let value = |cell: &&str| if *cell == "∅" { Value::Null } else { Value::from(*cell) };
    rows.iter().map(|row| (0, row.iter().map(value).collect())).collect()
}

fn text(port: &Port, existing: Option<&str>, records: &[(usize, Vec<Value>)]) -> String {
    String::from_utf8(write(port, existing.map(str::as_bytes), records)).unwrap()
}

#[test]
fn quoting_is_minimal() {
    let records = rows(&[[" x;", "=1"], ["a,b", "3/4\""], ["1\n2", "∅"]]);
    assert_eq!(text(&table("", &["a", "b"]), None, &records), "a,b\n x;,=1\n\"a,b\",\"3/4\"\"\"\n\"1\n2\",\n");
    assert_eq!(text(&table("", &["a"]), None, &rows(&[["∅"], [" "]])), "a\n\"\"\n\" \"\n");
    assert_eq!(text(&table("", &["a", "b, path: \"a#2\""]), None, &[]), "a,a\n");
}

#[test]
fn settings_shape_numbers_nulls_and_line_ends() {
    let port = table("decimal: ',', null: \"NULL\", line_end: CrLf", &["a", "b, format: \"#,##0.0\"", "c"]);
    let number = Value::Decimal(Decimal::new(123_450, 2));
    let records = [(0, vec![number.clone(), number, Value::Null])];
    assert_eq!(text(&port, None, &records), "a,b,c\r\n\"1234,50\",\"1.234,5\",NULL\r\n");
}

#[test]
fn for_a_spreadsheet_text_stays_text_and_numbers_stay_numbers() {
    let records = [(0, vec![" =A1".into(), Value::Integer(-5)])];
    assert_eq!(text(&table("for_spreadsheet: true", &["@a", "b"]), None, &records), "\u{FEFF}'@a,b\n' =A1,-5\n");
}

#[test]
fn several_records_have_tags_and_no_header() {
    let port = port(
        r#"format: Delimited(), records: [Record(name: "H", tag: "H", items: [Field(name: "t"), Field(name: "id"),
            Record(name: "D", items: [Field(name: "n")])])]"#,
    );
    assert_eq!(text(&port, None, &[(0, vec![Value::Null, "7".into()]), (1, vec!["x".into()])]), "H,7\nx\n");
}

#[test]
fn append_follows_what_the_file_holds() {
    let (port, records) = (table("", &["a", "b"]), rows(&[["x", "ü"]]));
    assert_eq!(text(&port, Some(""), &records), "a,b\nx,ü\n");
    assert_eq!(text(&port, Some("\u{FEFF}"), &records), "\u{FEFF}a,b\nx,ü\n");
    assert_eq!(text(&port, Some("a,b\n1,2"), &records), "a,b\n1,2\nx,ü\n");
    assert_eq!(text(&port, Some("B;c;A\n"), &records), "B;c;A\nü;;x\n");
    assert_eq!(write(&port, Some(&utf16("\u{FEFF}a,b\n1,2")), &records), utf16("\u{FEFF}a,b\n1,2\nx,ü\n"));
}

#[test]
fn an_encoding_takes_only_its_own_characters() {
    let port = table("encoding: \"windows-1252\"", &["a"]);
    let bytes = write(&port, None, &rows(&[["ü€"]]));
    assert_eq!((bytes.as_slice(), written_text(&port.format, &bytes).as_str()), (&b"a\n\xFC\x80\n"[..], "a\nü€\n"));
    for (encoding, fits, does_not) in [("windows-1252", "€", "Ł"), ("iso-8859-1", "ü", "€"), ("ascii", "u", "ü")]
    {
        let port = table(&format!("encoding: {encoding:?}"), &["a"]);
        let admit = admission(&port.format, &layout(&port)).unwrap();
        assert!(admit(0, 0, &fits.into()).is_ok());
        assert!(admit(0, 0, &does_not.into()).unwrap_err().message().contains(does_not));
    }
    assert_eq!(write(&table("encoding: \"utf-16\"", &["a"]), None, &rows(&[["Ł"]])), utf16("\u{FEFF}a\nŁ\n"));
}

/// The rejects file that takes every record of `files`.
fn rejects(port: &Port, files: &[&[u8]]) -> Vec<u8> {
    let (mut writer, mut out) = (rejects_writer(&port.format, &layout(port)).unwrap(), Vec::new());
    for batch in files.iter().flat_map(|file| batches(port, file, None).0) {
        (0..batch.nodes.len()).for_each(|node| writer.keep(&batch, node, &mut out).unwrap());
    }
    writer.finish("a,b", &mut out).unwrap();
    out
}

#[test]
fn rejects_stand_as_they_did_in_the_source() {
    let port = table("", &["a", "b"]);
    assert_eq!(rejects(&port, &[b"Title\r\nB;a;c\r\n\"1\";x;\r\n2"]), b"B;a;c\r\n\"1\";x;\r\n2\r\n");
    let wide = utf16("\u{FEFF}sep=^\na^b\nü^1\n");
    assert_eq!(rejects(&port, &[&wide]), wide);
    assert_eq!(rejects(&port, &[]), b"a,b\n");
}

#[test]
fn rejects_of_unlike_files_read_back_the_same() {
    let port = table("", &["a", "b"]);
    let rows = read(&port, rejects(&port, &[b"a,b\nx,1\n", b"c;B;A\n?;2,5;y\n?;short\n", b"a,b\nz,3"]));
    assert_eq!(rows, ["x|1", "y|2,5", "?;short|∅ ! the row has 1 cell, and the header has 2", "z|3"]);
    let port = table("header: false", &["a", "b"]);
    assert_eq!(read(&port, rejects(&port, &[b"x,1\n", b"y\t2\n"])), ["x|1", "y|2"]);
}

#[test]
fn what_is_written_reads_back_the_same() {
    let cells = vec("[ab1 ,;|§\t\r\n\"'=é😀\u{1A}]{0,5}", 0..60);
    let delimiters = select(&[",", ";", "\\t", "|", "§", " "][..]);
    let settings = select(&["", "header: false", "line_end: CrLf", "quote: '\\''", "encoding: \"utf-16le\""][..]);
    for_all((cells, 1..4_usize, delimiters, settings), |(cells, width, delimiter, settings)| {
        let port = table(&format!("delimiter: '{delimiter}', {settings}"), &["x", "y", "z"][..width]);
        // A row of several empty cells is an empty row, which reading passes over.
        let kept = || cells.chunks_exact(width).filter(|row| width == 1 || row.iter().any(|cell| !cell.is_empty()));
        let records: Vec<_> = kept().map(|row| (0, row.iter().map(|cell| cell.as_str().into()).collect())).collect();
        let shown = |cell: &String| if cell.is_empty() { "∅".into() } else { cell.clone() };
        let wanted: Vec<_> = kept().map(|row| row.iter().map(shown).collect::<Vec<_>>().join("|")).collect();
        assert_eq!(read(&port, write(&port, None, &records)), wanted);
    });
}
