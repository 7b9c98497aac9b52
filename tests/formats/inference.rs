//! Schemas and settings from samples.

use fieldloom::formats::{Inferred, infer};
use fieldloom::map::{Delimited, Format, Item, Port, Side};

use crate::support::{file, problems, read};

fn inferred(content: &str) -> Inferred {
    infer(file(content).path(), &Format::default()).unwrap()
}

fn settings(content: &str) -> Delimited {
    let Format::Delimited(settings) = inferred(content).format else { panic!("not delimited") };
    settings
}

fn outline(items: &[Item]) -> String {
    let shown = |item: &Item| match item {
        Item::Record(record) => format!("{}({})", record.name, outline(&record.items)),
        Item::Field(field) => {
            let kind = field.kind.map(|kind| kind.to_string()).unwrap_or_default();
            [field.name.as_str(), &kind, &field.format].join(" ").trim().to_owned()
        }
    };
    items.iter().map(shown).collect::<Vec<_>>().join(", ")
}

/// Asserts the schema, and what the file reads as with it.
#[track_caller]
fn assert_infers(content: &str, schema: &str, rows: &[&str]) {
    let Inferred { format, records, .. } = inferred(content);
    assert_eq!(outline(&records), schema);
    let port = Port { format, records, ..Port::default() };
    assert_eq!(problems(&port, Side::Source), []);
    assert_eq!(read(&port, content), rows);
}

fn column(cells: &[&str]) -> String {
    cells.iter().fold("name,v\n".to_owned(), |file, cell| format!("{file}x,\"{cell}\"\n"))
}

#[test]
fn what_a_type_would_change_stays_text() {
    for cells in [
        ["90210", "00501"],
        ["+4420", "+4421"],
        ["1", "12345678901234567890"],
        ["1e3", "2E5"],
        ["1", "one"],
        ["0.12345678901234567890123456789012", "1"],
        ["123 456 789", "(171)"],
        ["192.168.100.200", "10.100.100.100"],
        ["1.5", "1,5"],
        ["$5", "$6.50"],
        ["yes", "no"],
        ["12:30", "01:15"],
        ["1-2-3456", "20-2-3456"],
        ["31/01/2026", "01/31/2026"],
        ["2026-01-31", "2026-01-31T10:00:00"],
        ["03/04/2026", "04/04/2026"],
    ] {
        assert_infers(&column(&cells), "Row(name, v)", &[&format!("x|{}", cells[0]), &format!("x|{}", cells[1])]);
    }
}

#[test]
fn types_and_masks_come_from_every_cell() {
    for (cells, kind, values) in [
        (["-7", "9007199254740993"], "Integer", ["-7", "9007199254740993"]),
        (["2", "1.50"], "Decimal", ["2", "1.50"]),
        (["1,234", "(1,234.50)"], "Decimal", ["1234", "-1234.50"]),
        (["TRUE", "false"], "Boolean", ["true", "false"]),
        (["2026-01-31", ""], "Date", ["2026-01-31", "∅"]),
        (["03.02.2026", "31.01.2026"], "Date dd.mm.yyyy", ["2026-02-03", "2026-01-31"]),
        (["2/3/2026", "12/31/2026"], "Date m/d/yyyy", ["2026-02-03", "2026-12-31"]),
        (["31 Jan 2026", "01 May 2026"], "Date dd mmm yyyy", ["2026-01-31", "2026-05-01"]),
        (["2026-01-31T10:00:00Z", ""], "DateTime", ["2026-01-31T10:00:00Z", "∅"]),
        (["1/31/2026 1:05 PM", ""], "DateTime m/dd/yyyy h:nn AM/PM", ["2026-01-31T13:05:00", "∅"]),
    ] {
        let rows = values.map(|value| format!("x|{value}"));
        assert_infers(&column(&cells), &format!("Row(name, v {kind})"), &[&rows[0], &rows[1]]);
    }
    let late = [vec!["1"; 5000], vec!["007"]].concat();
    assert_eq!(outline(&inferred(&column(&late)).records), "Row(name, v)");
}

#[test]
fn each_answer_to_a_question_reads_the_file_its_way() {
    for (content, readings) in [
        ("a,b\nx,03/04/2026\n", vec!["x|2026-04-03", "x|2026-03-04"]),
        ("a;b\nx;1.234\n", vec!["x|1.234", "x|1234"]),
        ("a,b\nx,31-Jan-26\n", vec!["x|2026-01-31"]),
        ("a,b\nx,£5.20\n", vec!["x|5.20"]),
    ] {
        let Inferred { format, records, questions } = inferred(content);
        assert_eq!((outline(&records).as_str(), &questions[0].field), ("Row(a, b)", &vec![0, 1]));
        let answered = questions[0].answers.iter().flat_map(|answer| {
            let mut record = records[0].as_record().unwrap().clone();
            record.items[1] = Item::Field(answer.field.clone());
            let format = answer.format.clone().unwrap_or(format.clone());
            read(&Port { format, records: vec![Item::Record(record)], ..Port::default() }, content)
        });
        assert_eq!(answered.collect::<Vec<_>>(), readings);
    }
}

#[test]
fn the_header_is_found_below_titles() {
    for content in [
        "Prices, January\n\nname;qty;price\nLi;1;1.234,50\nWu;2;2,25\n",
        "Prices,,\nPrinted,2026-01-31,\nname,qty,price\nLi,1,1234.50\n,,\nWu,2,2.25\n",
        "sep=|\nname|qty|price|\nLi|1|1234.50|\nWu|2|2.25|\n",
    ] {
        assert_infers(content, "Row(name, qty Integer, price Decimal)", &["Li|1|1234.50", "Wu|2|2.25"]);
    }
    assert_eq!(settings("a;b\nx;2,25\n").decimal, Some(','));
}

#[test]
fn a_title_as_wide_as_the_header_is_not_taken_for_it() {
    for title in [
        "Prices,,\n",
        "Prices,Prices,Prices\n",
        "Price list,Spring,Draft\n",
        "Report:,Prices,Draft\nPrinted:,2026-01-31,\n,,\n",
        "Printed,2026-01-31,Ann\n",
        "Stock,7,North\n\n",
    ] {
        let content = format!("{title}name,qty,price\nLi,1,1234.50\nWu,2,2.25\nXu,3,1\nYu,4,1\n");
        assert_eq!(outline(&inferred(&content).records), "Row(name, qty Integer, price Decimal)", "{title}");
    }
    assert_infers("Our customers, by name\nname,city\nLi,Oslo\n", "Row(name, city)", &["Li|Oslo"]);
    assert_infers("Stock,North\nname,qty\nLi,1\n", "Row(name, qty Integer)", &["Li|1"]);
    assert_infers("Totals\n\namount\n1\n2\n", "Row(amount Integer)", &["1", "2"]);
    // The first record is no header, whatever it lacks.
    assert_infers("name,qty\nLi,pending\nWu,2\nXu,3\n", "Row(name, qty)", &["Li|pending", "Wu|2", "Xu|3"]);
    assert_infers("name,city\n\nLi,Oslo\nWu,Rome\n", "Row(name, city)", &["Li|Oslo", "Wu|Rome"]);
    assert_infers("a,b,c\nLi,open,open\nWu,2,2\nXu,3,3\n", "Row(a, b, c)", &["Li|open|open", "Wu|2|2", "Xu|3|3"]);
}

#[test]
fn a_first_row_of_data_is_not_taken_for_a_header() {
    assert_infers("Li;1,5\nWu;2,5\n", "Row(field1, field2 Decimal)", &["Li|1.5", "Wu|2.5"]);
    assert_infers("name,2025\nLi,7\n", "Row(name, 2025 Integer)", &["Li|7"]);
    assert_infers("a,b\nx,y\n", "Row(a, b)", &["x|y"]);
    let given = Format::Delimited(Delimited { header: false, ..Delimited::default() });
    assert_eq!(outline(&infer(file("a,b\nx,y\n").path(), &given).unwrap().records), "Row(field1, field2)");
}

#[test]
fn one_column_is_not_split() {
    assert_infers("name\nSmith, John\nLi, Wu\n", "Row(name)", &["Smith, John", "Li, Wu"]);
    assert_infers("amount\n12,5\n7,25\n", "Row(amount Decimal)", &["12.5", "7.25"]);
    assert_infers("note\nx\ny;z\nw\n", "Row(note)", &["x", "y;z", "w"]);
}

#[test]
fn every_column_gets_a_name_of_its_own() {
    assert_infers(",Total,total,km/h,\nw,x,y,z,\n", "Row(field1, Total, total_2, km_h)", &["w|x|y|z"]);
}

#[test]
fn a_word_is_null_only_where_it_can_be_nothing_else() {
    assert_infers("a,n\nx,1\ny,NULL\n", "Row(a, n Integer)", &["x|1", "y|∅"]);
    assert_eq!(settings("surname,n\nNULL,1\nLi,2\n").null, "");
    assert_eq!(settings("a,n\n,1\ny,NULL\n").null, "");
}

#[test]
fn record_types_are_told_by_their_first_cell_and_nested() {
    assert_infers(
        "H,1\nD,a,2\nD,b,3,gift\nT,2\nH,2\nD,c,4\nT,1\nZ,x\n",
        "H(tag, field2 Integer, D(tag, field2, field3 Integer, field4), T(tag, field2 Integer)), Z(tag, field2)",
        &["H|1", "D|a|2|", "D|b|3|gift", "T|2", "H|2", "D|c|4|", "T|1", "Z|x"],
    );
    assert_eq!(outline(&inferred("ID,A,B\nUS,1,2\nUS,3,4\nDE,5\n").records), "Row(ID, A Integer, B Integer)");
}

#[test]
fn a_sample_that_cannot_be_read_says_why() {
    for (content, cause) in [(&b"\n"[..], "no rows"), (b"a\nM\xFCller\n", "`encoding`"), (b"a,b\n1,\"x\n", "quote")] {
        let error = infer(file(content).path(), &Format::default()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
