//! EDIFACT and X12: reading, writing, inference and definitions.

use fieldloom::formats::{self, infer, recognize, schemas};
use fieldloom::map::{Item, Port, Side};
use fieldloom::value::{Date, Decimal, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{assert_ends_with_words, batches, file, layout, port, problems, read, write};

/// Each field is its path, then any further keys.
fn segment(keys: &str, fields: &[&str], children: &[String]) -> String {
    let field = |(number, field): (usize, &&str)| {
        let (path, keys) = field.split_once(',').unwrap_or((field, ""));
        format!("Field(name: \"f{number}\", path: {path:?}, {keys}),")
    };
    let (name, keys) = keys.split_once(',').unwrap_or((keys, ""));
    let fields: String = fields.iter().enumerate().map(field).collect();
    format!("Record(name: {name:?}, items: [{fields}{}], {keys}),", children.concat())
}

fn with(format: &str, record: String) -> Port {
    port(&format!("format: {format}, records: [{record}]"))
}

fn orders(format: &str) -> Port {
    let line = segment("LIN", &["1"], &[segment("QTY", &["1.2, type: Decimal"], &[]), segment("FTX", &["1"], &[])]);
    with(format, segment("UNH", &["1"], &[segment("FTX", &["1", "2[2].2"], &[]), line, segment("UNS", &["1"], &[])]))
}

const UNB: &str = "UNB+UNOA:4+A+B+20260131:0900+7'";
const ISA: &str =
    "ISA*00*          *00*          *ZZ*US             *ZZ*THEM           *260131*0900*U*00401*000000007*0*P*>~";

fn interchange(body: &str) -> String {
    format!("{UNB}UNH+1+ORDERS'{body}UNT+{}+1'UNZ+1+7'", body.matches('\'').count() + 2)
}

#[test]
fn separators_and_line_breaks_change_nothing() {
    let plain = interchange("FTX+a?+b+x*y:z'LIN+1'QTY+21:2.5'FTX+c'UNS+S'");
    let wrapped: Vec<_> = plain.as_bytes().chunks(7).map(String::from_utf8_lossy).collect();
    let own = plain.replace('+', "|").replace("?|", "+").replace('\'', "~").replace("2.5", "2,5");
    for text in [
        plain.clone(),
        format!("\u{FEFF}\r\n{}\x1A", plain.replace('\'', "'\r\n  ")),
        format!("{UNB}{}", wrapped.join("\r\n").split_once("7'").map_or_else(|| unreachable!(), |(_, rest)| rest)),
        format!("UNA:|,!*~{own}"),
        format!("UNA:+.?*\r\n{}", plain.replace('\'', "\r\n")),
    ] {
        assert_eq!(read(&orders("Edifact()"), &text), ["1", "a+b|z", "1", "2.5", "c", "S"], "{text}");
    }
    let old = interchange("FTX+2*3'").replace("UNOA:4", "UNOA:3");
    assert_eq!(read(&orders("Edifact()"), [old.as_str(), &plain].concat())[..4], ["1", "2*3|∅", "1", "a+b|z"]);
}

#[test]
fn a_defect_names_its_segment_and_its_cause() {
    let (port, good) = (orders("Edifact()"), interchange("LIN+1'"));
    for (text, words) in [
        (good.replace("UNZ+1+7'", ""), &["before the UNZ", "\"7\""][..]),
        (good.replace("UNZ+1", "UNZ+2"), &["segment 5", "UNZ counts \"2\"", "has 1"]),
        (good.replace("UNZ+1+7", "UNZ+1+8"), &["\"8\"", "UNB has \"7\""]),
        (good.replace("UNT+3+1'", ""), &["UNZ comes before the UNT"]),
        (good[..good.find("LIN").unwrap() + 4].into(), &["cut off", "LIN+"]),
        (good.replace("LIN", "lin"), &["\"lin+1'\"", "tag"]),
        (format!("UNA:+,? '{}", interchange("LIN+1'QTY+21:1.250'")), &["\"1.250\"", "two readings", "segment 4"]),
        (interchange("FTX+ü'").replace("UNOA", "UNOC"), &["UTF-8", "`encoding`"]),
        (ISA.into(), &["X12 file"]),
    ] {
        assert_ends_with_words(&port, text, words);
    }
    assert!(
        read(&port, good.replace("UNT+3", "UNT+4"))[0].contains("UNT counts \"4\" segments, and the message has 3")
    );
    assert!(
        read(&port, interchange("UNS+S'LIN+1'"))[0].contains("segment 4 on line 1: \"LIN+1'\" has no place after UNS")
    );
    assert_eq!(read(&orders("Edifact(check_counts: false)"), good.replace("UNT+3+1'UNZ+1+7'", "UNT+9+2'")), ["1", "1"]);
}

#[test]
fn messages_stay_whole_and_counted_across_batches() {
    let message = |number: usize| format!("UNH+{number}'LIN+1'QTY+21:5'LIN+2'UNT+5+{number}'\n");
    let text = format!("{UNB}{}UNZ+9000+7'", (0..9000).map(message).collect::<String>());
    let (batches, error) = batches(&orders("Edifact()"), text, None);
    assert_eq!(error, None);
    assert!(batches.len() > 1 && batches.iter().all(|batch| batch.faults.is_empty() && batch.nodes.len() % 4 == 0));
    assert_eq!(batches.iter().map(|batch| batch.nodes.len()).sum::<usize>(), 36_000);
}

fn x12(body: &[String]) -> Port {
    let group = segment("GS", &["1"], &[segment("ST", &["1"], body)]);
    with("X12(line_end: NoBreak)", segment("ISA", &["6", "8", "9, type: Date", "10", "13"], &[group]))
}

fn x12_headers() -> Vec<(usize, Vec<Value>)> {
    let isa =
        vec!["US".into(), "THEM".into(), Value::Date(Date::constant(2026, 1, 31)), "900".into(), Value::Integer(7)];
    vec![(0, isa), (1, vec!["PO".into()]), (2, vec!["850".into()])]
}

#[test]
fn writing_pads_the_isa_numbers_the_envelopes_and_cannot_escape() {
    let port = x12(&[segment("REF", &["1", "4.2", "5"], &[])]);
    let body = [(3, vec![Value::Null, "x".into(), Value::Null]), (2, vec!["850".into()])];
    let written = String::from_utf8(write(&port, None, &[x12_headers(), body.into()].concat())).unwrap();
    let rest = "GS*PO*****1~ST*850*0001~REF****>x~SE*3*0001~ST*850*0002~SE*2*0002~GE*2*1~IEA*1*000000007~";
    assert_eq!((written, ISA.len()), ([ISA, rest].concat(), 106));
    let admit = formats::admission(&port.format, &layout(&port)).unwrap();
    assert!(admit(3, 0, &"a*b".into()).unwrap_err().message().contains("separator '*'"));
}

#[test]
fn trailers_and_names_for_paths_are_problems() {
    let port = with("Edifact()", segment("UNH", &["name"], &[segment("UNT", &[], &[]), segment("Party", &[], &[])]));
    let problems: Vec<_> = problems(&port, Side::Source).into_iter().map(|(_, message)| message).collect();
    assert!(matches!(&problems[..], [a, b, c] if a.contains("`name`") && b.contains("never") && c.contains("`tag`")));
}

fn tree(items: &[Item]) -> String {
    let record = |record: &fieldloom::map::Record| match tree(&record.items) {
        children if children.is_empty() => record.name.clone(),
        children => format!("{}({children})", record.name),
    };
    items.iter().filter_map(Item::as_record).map(record).collect::<Vec<_>>().join(" ")
}

/// The structure of messages that hold these tags, by which they must then be read.
fn inferred(bodies: &[&str]) -> String {
    let body = |tags: &&str| interchange(&tags.split(' ').map(|tag| format!("{tag}+1'")).collect::<String>());
    let text: String = bodies.iter().map(body).collect();
    let sample = file(&text);
    let found = infer(sample.path(), &recognize(sample.path())).unwrap();
    let port = Port { format: found.format, records: found.records, ..Port::default() };
    assert!(read(&port, &text).iter().all(|row| !row.contains('!') && !row.contains("error")), "{text}");
    tree(&port.records[0].as_record().unwrap().items)
}

#[test]
fn groups_are_known_or_shown_by_coming_again() {
    assert_eq!(
        inferred(&["BGM DTM NAD RFF NAD LIN QTY DTM UNS MOA", "BGM FTX LIN MOA", "BGM DTM FTX LIN"]),
        "UNH(BGM DTM FTX NAD(RFF) LIN(QTY DTM MOA) UNS MOA)"
    );
    assert_eq!(inferred(&["BGM SEQ GIS XYZ SEQ GIS CNT"]), "UNH(BGM SEQ(GIS XYZ) CNT)");
}

const STAEDI: &str = r#"<schema xmlns="http://xlate.io/EDISchema/v4"><transaction><sequence>
    <loop code="1" maxOccurs="9"><sequence><segment type="N1"/><segment type="TDS"/></sequence></loop>
    <segment type="TDS" minOccurs="1"/></sequence></transaction>
    <elementType name="N101" base="string" maxLength="2" title="Role"/><elementType name="Total" base="numeric" scale="2"/>
    <segmentType name="N1"><sequence><element type="N101" minOccurs="1"/></sequence></segmentType>
    <segmentType name="TDS"><sequence><element type="Total" minOccurs="1"/></sequence></segmentType></schema>"#;

const BIZTALK: &str = r#"<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="http://schemas.microsoft.com/BizTalk/EDI/EDIFACT/2006">
    <element name="EFACT_D96A_ORDERS"><complexType><sequence><element ref="LINLoop1" maxOccurs="9"/></sequence></complexType></element>
    <element name="LINLoop1"><complexType><sequence><element name="LIN"/><element name="QTY_2"><complexType><sequence>
        <element name="C186"><complexType><sequence><element name="C18601" minOccurs="0"/>
            <element name="C18602" type="EDIFACT_N"><annotation><appinfo><fieldInfo notes="Ordered amount_6060"/></appinfo></annotation></element>
    </sequence></complexType></element></sequence></complexType></element></sequence></complexType></element></schema>"#;

fn imported(definition: &str, side: Side) -> Port {
    schemas::open(file(definition).path(), side, "").unwrap().start(Port::default(), String::new())
}

/// The source that a definition and a file make, and what it reads from that file.
fn read_by(definition: &str, text: &str) -> (Port, Vec<String>) {
    let (outline, sample) = (schemas::open(file(definition).path(), Side::Source, "").unwrap(), file(text));
    let mut port = imported(definition, Side::Source);
    let sample = Port { records: infer(sample.path(), &port.format).unwrap().records, ..port.clone() };
    let held = outline.held_by(&sample, &port);
    outline.grow(&mut port, held);
    let rows = read(&port, text);
    (port, rows)
}

#[test]
fn a_definition_gives_a_source_every_group_and_a_target_what_it_needs() {
    let text = format!("{ISA}GS*IN*****1~ST*810*1~TDS*2500~SE*3*1~GE*1*1~IEA*1*7~");
    let (source, rows) = read_by(STAEDI, &text);
    assert_eq!((tree(&source.records).as_str(), rows[3].as_str()), ("ISA(GS(ST(N1Loop(TDS) TDS)))", "25.00"));
    assert_eq!(tree(&imported(STAEDI, Side::Target).records), "ISA(GS(ST(TDS)))");
    assert_eq!(read_by(BIZTALK, &interchange("LIN'QTY+21:4'")).1.last().unwrap(), "21|4");
    let saved = format!("{:?}", imported(BIZTALK, Side::Target));
    assert!(
        ["Ordered_amount", "Ordered amount (6060)", "Counter(", "96A"].iter().all(|word| saved.contains(word)),
        "{saved}"
    );
    let endless = BIZTALK.replace(r#"<element name="LIN"/>"#, r#"<element ref="LINLoop1"/>"#);
    assert!(schemas::open(file(endless).path(), Side::Source, "").unwrap_err().to_string().contains("deep"));
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_reads_back(
        format in prop::sample::select(vec!["Edifact()", r#"Edifact(separators: "=*,!^~", line_end: NoBreak)"#, "X12"]),
        charset in prop::sample::select(vec!["UNOC", "UNOY"]),
        rows in prop::collection::vec((
            prop::option::of("[a-zé +:'?*!~^=>]{1,8}"),
            prop::option::of("[a-z?]{1,30}"),
            prop::option::of((any::<i32>(), 0u32..5)),
            prop::option::of((1900i16..2100, 1i8..=12, 1i8..=28)),
        ), 0..12),
    ) {
        let is_x12 = format == "X12";
        let body = [segment("ZZZ", &["1.2", if is_x12 { "3" } else { "1[3].2" }, "4, type: Decimal", "2.3, type: Date"], &[])];
        let edifact = with(if is_x12 { "Edifact()" } else { format }, segment("UNB", &["1.1", "1.2", "5"], &[segment("UNH", &[], &body)]));
        let (port, mut records) = match is_x12 {
            true => (x12(&body), x12_headers()),
            false => (edifact, vec![(0, vec![charset.into(), "4".into(), "a+b".into()]), (1, vec![])]),
        };
        let headers = records.len();
        records.extend(rows.into_iter().map(|(text, other, number, day)| (headers, vec![
            text.map_or(Value::Null, |text| if is_x12 { text.replace(['*', '~', '>'], "x") } else { text }.as_str().into()),
            other.map_or(Value::Null, |text| text.as_str().into()),
            number.map_or(Value::Null, |(units, places)| Value::Decimal(Decimal::new(units.into(), places))),
            day.map_or(Value::Null, |(year, month, day)| Value::Date(Date::constant(year, month, day))),
        ])));
        let (batches, error) = batches(&port, write(&port, None, &records), None);
        prop_assert_eq!((error, batches[0].faults.len(), batches[0].nodes.len()), (None, 0, records.len()));
        for (node, (_, values)) in records.iter().enumerate().skip(headers) {
            prop_assert_eq!(batches[0].values_of(node, 4), values);
        }
    }

    #[test]
    fn any_sample_is_read_by_the_structure_inferred_from_it(
        tags in prop::collection::vec(prop::sample::select(vec!["BGM", "DTM", "NAD", "RFF", "LIN", "QTY", "MOA", "TAX", "UNS", "AAA", "BBB"]), 1..40),
    ) {
        inferred(&tags.chunks(14).map(|tags| tags.join(" ")).collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>());
    }
}
