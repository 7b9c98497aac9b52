use fieldloom::formats::{Batch, admission, codec, infer, open_reader};
use fieldloom::map::{Field, Format, Item, Port, Record, Side};
use fieldloom::value::Value;
use proptest::prelude::*;

use crate::support::{assert_ends_with_words, batches, file, layout, port, problems, read, utf16, write};

/// A field is its path, then any further keys. What begins with `Record` stands as it is.
fn items(items: &[&str]) -> String {
    let item = |(number, item): (usize, &&str)| match item.split_once(',').unwrap_or((item, "")) {
        _ if item.starts_with("Record") => item.to_string(),
        (path, keys) => format!("Field(name: \"f{number}\", path: {path:?}, {keys})"),
    };
    items.iter().enumerate().map(item).collect::<Vec<_>>().join(", ")
}

fn record(path: &str, members: &[&str]) -> String {
    format!("Record(name: {:?}, path: {path:?}, items: [{}])", path.replace(['/', ':'], "_"), items(members))
}

/// A port whose root is `r`.
fn xml(settings: &str, members: &[&str]) -> Port {
    port(&format!(
        "format: Xml({settings}), records: [Record(name: \"r\", repeats: false, items: [{}])]",
        items(members)
    ))
}

/// Without the declaration and the indentation. `∅` is Null.
fn written(port: &Port, records: &[(usize, &[&str])]) -> String {
    let value = |text: &&str| if *text == "∅" { Value::Null } else { (*text).into() };
    let records: Vec<_> = records.iter().map(|(record, texts)| (*record, texts.iter().map(value).collect())).collect();
    String::from_utf8(write(port, None, &records)).unwrap().lines().skip(1).map(str::trim_start).collect()
}

#[test]
fn text_is_decoded_and_normalised() {
    let port = xml("", &["a", "@b"]);
    let cases = [
        ("<r b='x&#10;y\r\n\tz'><a>1\r\n2\r3&#13;</a></r>", "1\n2\n3\r|x\ny  z"),
        ("<r b='&quot;>'><a>&lt;&#xE9;<![CDATA[<&\r\n]]><!-- c --><?pi?>!</a ></r >", "<é<&\n!|\">"),
        ("<r b=''><a/></r>", "|"),
        ("<r><a> </a></r>", " |∅"),
        ("<r><a>\n <x/>\n </a></r>", "∅|∅"),
        ("<r xml:space='preserve'><a> <x/> </a></r>", "  |∅"),
        ("<r><a>1<x>2</x>3</a></r>", "13|∅"),
        ("<r xmlns:i='http://www.w3.org/2001/XMLSchema-instance'><a i:nil='true'></a></r>", "∅|∅"),
        (
            "<!DOCTYPE r SYSTEM 'r.dtd' [<!-- ]> --><!ENTITY e 'x&f;'><!ENTITY f '&#233;>'>]><r b='&e;'><a>&e;</a></r>",
            "xé>|xé>",
        ),
    ];
    cases.into_iter().for_each(|(content, wanted)| assert_eq!(read(&port, content), [wanted], "{content}"));
}

#[test]
fn the_encoding_is_that_of_the_mark_the_setting_or_the_declaration() {
    let (port, declared) = (xml("", &["."]), |name: &str| format!("<?xml version='1.0' encoding='{name}'?>"));
    let latin = |name: &str| [declared(name).as_bytes(), b"<r>\xE9</r>"].concat();
    let text = declared("utf-16") + "<r>é</r>";
    for content in [latin("ISO-8859-1"), utf16(&text), utf16(&format!("\u{FEFF}{text}")), text.clone().into()] {
        assert_eq!(read(&port, content), ["é"]);
    }
    assert_ends_with_words(&port, latin("UTF-8"), &["line 1", "UTF-8", "`encoding`"]);
    assert_eq!(read(&xml("encoding: \"latin1\"", &["."]), latin("UTF-8")), ["é"]);
    let bytes = write(&xml("encoding: \"latin1\"", &["."]), None, &[(0, vec!["é€".into()])]);
    assert_eq!(bytes, b"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<r>\xE9&#8364;</r>\n");
}

#[test]
fn names_match_by_namespace() {
    let content = "<r xmlns='urn:d' xmlns:z='urn:a' z:k='1' k='2'><z:x>3</z:x><x>4</x><y xmlns=''>5</y></r>";
    let paths = ["@a:k", "@k", "a:x", "x", "y"];
    assert_eq!(read(&xml("namespaces: {\"a\": \"urn:a\"}", &paths), content), ["1|2|3|4|5"]);
    assert_eq!(read(&xml("namespaces: {\"a\": \"urn:a\", \"\": \"urn:d\"}", &paths), content), ["1|2|3|4|∅"]);
    assert_ends_with_words(&xml("namespaces: {\"\": \"urn:e\"}", &["x"]), content, &["root", "urn:d", "urn:e"]);
}

#[test]
fn a_malformed_file_is_refused_with_its_line_and_column() {
    let deep = format!("<r>{}", "<a>".repeat(300));
    let laughs: String = (1..12).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10))).collect();
    let laughs = format!("<!DOCTYPE r [<!ENTITY e0 '{}'>{laughs}]><r>&e11;</r>", "ha".repeat(500));
    let cases = [
        ("<r>\n é<a></b></r>", "line 2, column 6: </b> stands where <a> of line 2"),
        ("<r>\r\n<a>x", "line 2, column 5: the file is cut off: <a>"),
        ("<r><a b='1", "line 1, column 4: the file is cut off"),
        ("<r><u>A & B</u></r>", "column 9: this & begins no reference"),
        ("<r>1 < 2</r>", "&lt;"),
        ("<r>&nbsp;</r>", "&nbsp; is not declared"),
        ("<r>&#0;</r>", "U+0000"),
        ("<r>\u{B}</r>", "U+000B"),
        ("<r a=1/>", "in quotes"),
        ("<r a='1' a='2'/>", "twice"),
        ("<r><p:a/></r>", "prefix p is not declared"),
        ("<r/><r/>", "second root"),
        ("<r/>x", "after the end"),
        ("a,b\n", "not XML"),
        ("", "no element"),
        ("<s/>", "the root element is s, and the map expects r"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'other.txt'>]><r>&e;</r>", "never loaded"),
        ("<!DOCTYPE r [<!ENTITY e '&e;'>]><r>&e;</r>", "holds itself"),
        (&laughs, "entities expand"),
        (&deep, "nested over 256 deep"),
    ];
    cases.into_iter().for_each(|(content, words)| assert_ends_with_words(&xml("", &["a"]), content, &["error", words]));
}

#[test]
fn a_bad_value_or_a_second_element_is_a_fault_of_its_record() {
    let port = xml("", &[&record("o", &[&record("l", &["."]), "n, type: Integer", "m, required: true"])]);
    let lines = read(&port, "<r><o><l>a</l><n>x</n><m/></o><o><n>1</n><n>2</n></o></r>");
    assert!(lines[1].starts_with("x| ! ") && lines[2] == "a", "{lines:?}");
    assert!(lines[3].contains("n occurs twice") && lines[3].contains("required"), "{lines:?}");
}

#[test]
fn fields_may_follow_more_children_than_a_batch_holds() {
    let port = xml("", &[&record("g", &[&record("i", &["."]), "end", "none"]), "last"]);
    let group =
        |name: &str| format!("<g>{}<end>{name}</end></g>\n", format!("<i>{}</i>\n", "é".repeat(500)).repeat(5000));
    let (found, error) = batches(&port, format!("<r>{}{}<last>z</last></r>", group("a"), group("b")), None);
    assert_eq!(error, None);
    assert!(found.iter().all(|batch| batch.nodes.len() < 5000));
    let parents = found.iter().flat_map(|batch| {
        let nodes = batch.nodes.iter().enumerate().filter(|(_, node)| node.record < 2);
        nodes.map(|(index, node)| (node.line, batch.value(index, 0).to_string()))
    });
    assert_eq!(parents.collect::<Vec<_>>(), [(1, "z".into()), (1, "a".into()), (5002, "b".into())]);
    assert_eq!(found.iter().map(|batch| batch.nodes.len()).sum::<usize>(), 10_003);
}

#[test]
fn nothing_is_read_ahead_for_fields_whose_place_has_been_passed() {
    let port = xml("", &["head/id", "head/note", &record("i", &["."]), "@absent"]);
    let cut_off = file(format!("<r><head><id>h</id></head>{}", "<i>1</i>".repeat(100_000)));
    let (mut reader, mut batch) =
        (open_reader(&port.format, &layout(&port), cut_off.path(), None).unwrap(), Batch::default());
    assert!(reader.read(&mut batch).unwrap());
    assert_eq!((batch.value(0, 0).to_string().as_str(), batch.raw(1)), ("h", "<i>1</i>"));
}

#[test]
fn reading_ahead_for_a_late_field_is_watched_and_can_be_stopped() {
    let rows = 600_000;
    let json = r#"format: Json(), records: [Record(name: "R", repeats: false, items: [
        Record(name: "i", items: [Field(name: "a")]), Field(name: "late"), Record(name: "j", items: [Field(name: "a")])])]"#;
    let objects = vec![r#"{"a":1}"#; rows].join(",");
    for (port, content) in [
        (xml("", &[&record("i", &["."]), "late"]), format!("<r>{}<late/></r>", "<i>1</i>".repeat(rows))),
        (port(json), format!(r#"{{"i":[{objects}],"late":1,"j":[{objects}]}}"#)),
    ] {
        let file = file(content);
        let mut reader = open_reader(&port.format, &layout(&port), file.path(), None).unwrap();
        reader.watch_reading_ahead(std::sync::Arc::new(|bytes_read| bytes_read < 1 << 20));
        let mut reads = std::iter::repeat_with(|| reader.read(&mut Batch::default())).take(2);
        assert_eq!(reads.find_map(Result::err).unwrap().to_string(), "reading was cancelled");
    }
}

#[test]
fn a_field_in_a_second_wrapper_is_never_lost_in_silence() {
    let (items, children) = ("<i/>".repeat(50_000), record("i", &[]));
    let content = format!("<r><w><a>1</a></w>{items}<w><b>2</b></w></r>");
    assert_eq!(read(&xml("", &["w/a", &children, "w/b"]), &content)[0], "1|2");
    assert_ends_with_words(&xml("", &["w/a", "w/b", &children]), &content, &["error", "w/b", "list the field after"]);
}

#[test]
fn a_token_may_lie_across_two_pieces_of_the_file() {
    let port = xml("", &[&record("i", &["@a", "t"])]);
    let item = "<i xmlns:p='u' a='é&amp;'>\r\n<!--c--><p:t>x<![CDATA[y]]></p:t><e/></i>";
    for shift in 0..item.len() {
        let content = format!("<r><!--{}-->{item}{item}</r>", " ".repeat((128 << 10) - 10 - shift));
        assert_eq!(read(&port, content)[1..], ["é&|xy", "é&|xy"], "{shift}");
    }
}

#[test]
fn neighbours_share_elements_and_empty_wrappers_are_left_out() {
    let port = xml("", &["A/B/@c", "A/x", "A/B", "A/Is/@n", &record("A/Is/I", &["."]), "A/y", "L", "L", "A/@z", "@id"]);
    let full: [(usize, &[&str]); 3] = [(0, &["1", "2", "3", "4", "5", "6", "7", "8", "9"]), (1, &["a"]), (1, &["∅"])];
    assert_eq!(
        written(&port, &full),
        r#"<r id="9"><A z="8"><x>2</x><B c="1">3</B><Is n="4"><I>a</I><I/></Is><y>5</y></A><L>6</L><L>7</L></r>"#
    );
    assert_eq!(written(&port, &[(0, &["∅"; 9])]), "<r/>");
    assert_eq!(written(&port, &[(0, &["∅"; 9]), (1, &["a"])]), "<r><A><Is><I>a</I></Is></A></r>");
    assert_eq!(written(&xml("", &["A/x", "@y"]), &[(0, &["", ""])]), r#"<r y=""><A><x/></A></r>"#);
    assert_eq!(written(&xml("omit_empty: true", &["A/x", "@y"]), &[(0, &["", ""])]), "<r/>");
}

#[test]
fn a_document_has_one_root() {
    let listed = port(&format!("format: Xml(namespaces: {{\"\": \"u\"}}), records: [{}]", record("Is/I", &["."])));
    assert_eq!(written(&listed, &[]), r#"<Is xmlns="u"/>"#);
    assert_eq!(written(&listed, &[(0, &["a"]), (0, &["b"])]), r#"<Is xmlns="u"><I>a</I><I>b</I></Is>"#);
    let two = port(&format!("format: Xml(), records: [{}, {}]", record("a", &[]), record("b", &[])));
    assert!(problems(&two, Side::Target)[0].1.contains("one root"));
}

#[test]
fn paths_that_cannot_work_are_problems() {
    let cases: [(&[&str], Side, &str); 5] = [
        (&["unit price"], Side::Target, "not a name"),
        (&["p:a"], Side::Source, "prefix p"),
        (&["@a", "@a"], Side::Target, "earlier field"),
        (&[&record("a", &[]), "a/b"], Side::Source, "another record"),
        (&[&record("@a", &[])], Side::Target, "a record is an element"),
    ];
    for (members, side, words) in cases {
        let found = problems(&xml("", members), side);
        assert!(found.len() == 1 && found[0].1.contains(words), "{found:?}");
    }
}

#[test]
fn what_xml_cannot_hold_is_refused() {
    let port = xml("", &["a", "b, raw: true"]);
    let admit = admission(&port.format, &layout(&port)).unwrap();
    let fits = |field: usize, text: &str| admit(0, field, &text.into()).is_ok();
    assert!(fits(0, "<a>\t\u{FFFD}😀") && fits(1, "x <b c='1'>y</b> &amp;"));
    assert!(!["\0", "a\u{1B}", "\u{FFFF}"].iter().any(|text| fits(0, text)));
    assert!(
        !["<b>", "</b><b>", "</raw><raw>", "</raw><!--", "a & b", "<p:b/>", "]]>"].iter().any(|text| fits(1, text))
    );
}

#[test]
fn a_table_gets_a_root_and_names_that_xml_allows() {
    let fields = ["unit price", "unit_price", "1st", "a/b", "@id"].map(|name| Item::Field(Field::new(name)));
    let mut port = Port { records: vec![Item::Record(Record::new("Row", fields.into()))], ..xml("", &[]) };
    codec(&port.format).unwrap().adapt(&mut port.records);
    assert_eq!(
        written(&port, &[(0, &[]), (1, &["1", "2", "3", "4", "5"])]),
        r#"<Rows><Row id="5"><unit_price_2>1</unit_price_2><unit_price>2</unit_price><_1st>3</_1st><a_b>4</a_b></Row></Rows>"#
    );
}

#[test]
fn inference_finds_what_comes_late_and_keeps_what_a_type_would_change() {
    let usual = "<o id='1'><n>1</n><d>2026-01-31</d><zip>10</zip><c><x-y>a</x-y></c><tag>t</tag></o>".repeat(3000);
    let last = "<o id='2' late='true'><n>1.50</n><new/><d/><zip>007</zip><tag>t</tag><tag>u</tag></o>";
    let found = infer(file(format!("<r>{usual}{last}</r>")).path(), &Format::Xml(Default::default())).unwrap();
    let wanted = r#"format: Xml(), records: [Record(name: "r", repeats: false, items: [Record(name: "o", items: [
        Field(name: "id", path: "@id", type: Integer), Field(name: "late", path: "@late", type: Boolean),
        Field(name: "n", type: Decimal), Field(name: "new"), Field(name: "d", type: Date), Field(name: "zip"),
        Field(name: "c_x_y", path: "c/x-y"), Record(name: "tag", items: [Field(name: "text", path: ".")]),
    ])])]"#;
    assert_eq!(found.records, port(wanted).records);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn what_is_written_reads_back_the_same(
        rows in prop::collection::vec((1..4_usize, [text(), text(), text()], any::<Option<i64>>()), 0..12),
        encoding in prop::sample::select(&["", "utf-16", "us-ascii"][..]),
    ) {
        let leaf = |path: &str| record(path, &["@a", "p:b/c", "p:b/@p:d", "n, type: Integer"]);
        let order = record("o", &["w/t", &leaf("w/l"), "w/@a", &leaf("w/m"), "u", "@n, type: Integer"]);
        let port = xml(&format!("namespaces: {{\"\": \"urn:d\", \"p\": \"urn:p\"}}, keep_order: true, encoding: {encoding:?}"), &[&order]);
        let mut records = vec![(0, Vec::new())];
        for (record, texts, number) in rows.into_iter().skip_while(|row| row.0 != 1) {
            records.push((record, texts.into_iter().chain([number.map_or(Value::Null, Value::Integer)]).collect()));
        }
        let bytes = write(&port, None, &records);
        if encoding != "utf-16" {
            roxmltree::Document::parse(std::str::from_utf8(&bytes).unwrap()).unwrap();
        }
        assert_eq!(crate::support::records(&port, bytes), records);
    }

    #[test]
    fn a_damaged_file_never_passes_where_another_parser_refuses_it(at in 0..90_usize, length in 0..4_usize, new in "[<>&;\"'/=: ax\\]]{0,2}") {
        let mut content = r#"<r xmlns:p="u" b='1'><p:a c="x&amp;">t&#65;</p:a><e/><![CDATA[z]]><a>plain text here</a>  </r>"#.to_owned();
        content.replace_range(at..at + length, &new);
        let error = batches(&xml("", &["@b", "e"]), &content, None).1;
        assert!(error.is_some() || roxmltree::Document::parse(&content).is_ok() || !content.contains("<![CDATA[z]]>"), "{content}");
    }
}

fn text() -> impl Strategy<Value = Value> {
    prop::option::of("[ab <>&\"'\\]\t\r\né😀\u{85}]{0,20}").prop_map(|text| text.map_or(Value::Null, Value::from))
}
