use std::io::{Cursor, Write};

use fieldloom::formats::{admission, infer, rejects_writer};
use fieldloom::map::{Format, Item, Port, Side};
use fieldloom::value::number::scaled;
use fieldloom::value::spelling::iso_temporal;
use fieldloom::value::{Date, Type, Value};
use proptest::prelude::*;
use rust_xlsxwriter::{Format as Style, Formula, Workbook, Worksheet};

use crate::support::{self, assert_ends_with_words, batches, file, layout, port, problems, read, records, write};

fn sheet(settings: &str, items: &str) -> Port {
    port(&format!("format: Excel({settings}), records: [Record(name: \"R\", items: [{items}])]"))
}

/// A workbook as another program writes it, with shared texts.
fn workbook(fill: impl FnOnce(&mut Worksheet) -> Result<(), rust_xlsxwriter::XlsxError>) -> Vec<u8> {
    let mut book = Workbook::new();
    fill(book.add_worksheet()).unwrap();
    book.add_worksheet();
    book.save_to_buffer().unwrap()
}

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(name, zip::write::SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Style 1 is a date, 2 a time and 3 a duration.
fn xlsx(properties: &str, rows: &str) -> Vec<u8> {
    let relation = |role: &str, part: &str| format!(r#"<Relationship Id="{role}" Type="x/{role}" Target="{part}"/>"#);
    let formats = [0, 14, 21, 46].map(|id| format!(r#"<xf numFmtId="{id}"/>"#)).concat();
    zipped(&[
        ("_rels/.rels", &format!("<R>{}</R>", relation("officeDocument", "xl/book.xml"))),
        (
            "xl/_rels/book.xml.rels",
            &format!("<R>{}{}</R>", relation("worksheet", "/a.xml"), relation("styles", "s.xml")),
        ),
        (
            "xl/book.xml",
            &format!(r#"<workbook><workbookPr {properties}/><sheet name="S" r:id="worksheet"/></workbook>"#),
        ),
        ("xl/s.xml", &format!("<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>")),
        ("a.xml", &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ])
}

#[test]
fn the_header_is_found_below_titles_in_any_order_and_case() {
    let content = workbook(|sheet| {
        sheet.write(0, 0, "Stock list")?.write_row(2, 1, [" QTY ", "Other", "Day", "Sku"])?;
        sheet.write(3, 1, 2)?.write(3, 3, "03/04/2026")?.write(3, 4, "a & b")?;
        sheet.write(5, 1, "1 200")?.write(5, 3, "13/04/2026")?.write(5, 4, 501).map(drop)
    });
    let port = sheet("", r#"Field(name: "sku"), Field(name: "qty", type: Integer), Field(name: "day", type: Date)"#);
    assert_eq!(read(&port, &content), ["a & b|2|2026-04-03", "501|1200|2026-04-13"]);
    let lacking = sheet("", r#"Field(name: "sku"), Field(name: "price")"#);
    assert_ends_with_words(&lacking, &content, &["\"Sheet1\", row 3", "lacks the column \"price\"", "\"Other\""]);
    let elsewhere = support::port(r#"format: Excel(), records: [Record(name: "R", path: "Orders")]"#);
    assert_ends_with_words(&elsewhere, &content, &["no sheet is called \"Orders\"", "\"Sheet1\", \"Sheet2\""]);
}

#[test]
fn numbers_and_dates_read_as_they_are_shown() {
    let port = sheet("header: false", r#"Field(name: "a")"#);
    for (properties, style, number, wanted) in [
        ("", 0, "0.30000000000000004", "0.3"),
        ("", 0, "1.5E-7", "0.00000015"),
        ("", 0, "1E+21", "1000000000000000000000"),
        ("", 0, "4111111111111111", "4111111111111111"),
        ("", 1, "59", "1900-02-28"),
        ("", 1, "61", "1900-03-01"),
        ("", 1, "46053.999999999", "2026-02-01"),
        ("", 1, "46053.5", "2026-01-31T12:00:00"),
        ("date1904=\"1\"", 1, "44591", "2026-01-31"),
        ("date1904=\"1\"", 1, "0", "1904-01-01"),
        ("date1904=\"1\"", 2, "0.75", "18:00:00"),
        ("", 3, "1.5", "36:00:00"),
    ] {
        assert_eq!(
            read(&port, xlsx(properties, &format!("<row><c s=\"{style}\"><v>{number}</v></c></row>"))),
            [wanted]
        );
    }
    assert_ends_with_words(&port, xlsx("", "<row><c s=\"1\"><v>60</v></c></row>"), &["no day 1900-02-29"]);
}

#[test]
fn errors_and_formulas_without_a_result_are_bad_values() {
    let error = xlsx("", r#"<row r="7"><c r="B7" t="e"><f>1/0</f><v>#SPILL!</v></c></row>"#);
    assert_ends_with_words(&sheet("", r#"Field(name: "a", path: "$B")"#), &error, &["! ", "#SPILL!", "S!B7"]);
    assert_eq!(read(&sheet("", r#"Field(name: "a", path: "$B", on_error: Null)"#), &error), ["∅"]);
    let unsaved = xlsx("", "<row><c><f>1+1</f><v/></c></row>");
    assert_ends_with_words(&sheet("header: false", r#"Field(name: "a")"#), unsaved, &["\"=1+1\" has no saved result"]);
}

#[test]
fn a_merged_range_fills_its_cells_only_when_asked() {
    let content = workbook(|sheet| {
        sheet.write_row(0, 0, ["a", "b"])?.merge_range(1, 0, 3, 0, "north", &Style::new())?;
        sheet.write(1, 1, 1)?.write(2, 1, 2)?.write(5, 1, 3).map(drop)
    });
    let fields = r#"Field(name: "a"), Field(name: "b")"#;
    assert_eq!(read(&sheet("", fields), &content), ["north|1", "∅|2", "∅|3"]);
    assert_eq!(read(&sheet("fill_merged: true", fields), &content), ["north|1", "north|2", "north|∅", "∅|3"]);
}

#[test]
fn an_open_document_has_repeats_merges_and_typed_cells() {
    let rows = r#"<table-row><table-cell number-rows-spanned="3"><p>a<s c="2"/>b</p><annotation><p>no</p></annotation>
        <p>c</p></table-cell><table-cell value-type="date" date-value="2026-01-31T00:00:00"><p>31.1.</p></table-cell>
        <table-cell value-type="time" time-value="PT10H05M00S"/></table-row>
        <table-row number-rows-repeated="2"><covered-table-cell/>
        <table-cell value-type="percentage" value="0.5" number-columns-repeated="2"><p>50%</p></table-cell></table-row>
        <table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16384"/></table-row>"#;
    let tables = format!(r#"<table name="Other"/><table name="R">{rows}</table>"#);
    let content = zipped(&[("content.xml", &format!("<d><body><spreadsheet>{tables}</spreadsheet></body></d>"))]);
    let port = sheet("header: false, fill_merged: true", r#"Field(name: "a"), Field(name: "b"), Field(name: "c")"#);
    assert_eq!(read(&port, content), ["a  b\nc|2026-01-31|10:05:00", "a  b\nc|0.5|0.5", "a  b\nc|0.5|0.5"]);
}

#[test]
fn a_damaged_or_swollen_file_is_refused() {
    let (port, sound) = (sheet("header: false", r#"Field(name: "a")"#), xlsx("", "<row><c><v>12345</v></c></row>"));
    assert_ends_with_words(&port, &sound[..sound.len() / 2], &["error", "cut off"]);
    assert_ends_with_words(&port, "a,b\n", &["not an xlsx", "Delimited"]);
    let patched = |marker: &[u8], offset: usize, byte: u8| {
        let mut content = sound.clone();
        content[sound.windows(marker.len()).position(|found| found == marker).unwrap() + offset] = byte;
        content
    };
    assert_ends_with_words(&port, patched(b"12345", 0, b'9'), &["checksum"]);
    // The last byte of the first part's unpacked size, in the central directory.
    assert_ends_with_words(&port, patched(b"PK\x01\x02", 27, 0x7F), &["unpacks to more"]);
}

#[test]
fn inference_takes_types_from_all_cells() {
    let content = workbook(|sheet| {
        sheet.write(0, 0, "Report")?.write_row(1, 0, ["id", "amount", "day", "zip"])?;
        for row in 2..400 {
            sheet.write(row, 0, row)?.write(row, 1, 1)?.write(row, 3, "00501")?;
            sheet.write_with_format(row, 2, 46053, &Style::new().set_num_format("d \"of\" mmm yy;@"))?;
        }
        sheet.write(400, 0, Formula::new("NA()").set_result("#N/A"))?.write(400, 1, 0.5)?.write(400, 5, true).map(drop)
    });
    let found = infer(file(&content).path(), &Format::Excel(Default::default())).unwrap();
    let fields = found.records.iter().filter_map(Item::as_record).flat_map(|record| record.fields());
    let kinds = [Some(Type::Integer), Some(Type::Decimal), Some(Type::Date), None, Some(Type::Boolean)];
    assert_eq!(fields.map(|field| field.kind).collect::<Vec<_>>(), kinds);
    let rows = read(&Port { format: found.format, records: found.records, ..Port::default() }, content);
    assert_eq!([&rows[0], &rows[398]], ["2|1|2026-01-31|00501|∅", "#N/A|0.5|∅|∅|true"]);
}

#[test]
fn what_a_typed_cell_would_change_is_written_as_text() {
    use calamine::{Data, Reader};
    let moment = |text| iso_temporal(text).unwrap();
    let values = [
        (Value::Integer(9_007_199_254_740_993), Data::String("9007199254740993".into())),
        (Value::Decimal(scaled(150, 2)), Data::Float(1.5)),
        (moment("1899-12-31"), Data::String("1899-12-31".into())),
        (moment("2026-01-31T10:00:00+01:00"), Data::String("2026-01-31T10:00:00+01:00".into())),
        ("=1+1".into(), Data::String("=1+1".into())),
        (" _x000D_\r".into(), Data::String(" _x000D_\r".into())),
        (true.into(), Data::Bool(true)),
    ];
    let port = sheet("header: false", r#"Field(name: "a")"#);
    let rows = values.clone().map(|(value, _)| (0, vec![value]));
    let written = write(&port, None, &rows);
    assert_eq!(written, write(&port, None, &rows));
    let cells = calamine::Xlsx::new(Cursor::new(written)).unwrap().worksheet_range("R").unwrap();
    assert_eq!(cells.cells().map(|(.., data)| data.clone()).collect::<Vec<_>>(), values.map(|(_, data)| data));
    let admit = admission(&port.format, &layout(&port)).unwrap();
    assert!(admit(0, 0, &"é".repeat(32_767).into()).is_ok() && admit(0, 0, &"😀".repeat(16_384).into()).is_err());
}

#[test]
fn a_target_needs_names_that_sheets_can_have() {
    let port = port(r#"format: Excel(), records: [Record(name: "a:b", items: [Field(name: "x")])]"#);
    assert!(problems(&port, Side::Target)[0].1.contains("31 characters"));
}

#[test]
fn rejects_are_a_workbook_that_the_same_port_reads() {
    let port = sheet("", r#"Field(name: "qty", type: Integer), Field(name: "sku")"#);
    let first = workbook(|sheet| sheet.write_row_matrix(0, 0, [["sku", "qty"], ["a", "1"], ["b", "x"]]).map(drop));
    let second = workbook(|sheet| sheet.write_row_matrix(0, 0, [["qty", "sku"], ["1", "c"], ["2", "d"]]).map(drop));
    let (mut writer, mut out) = (rejects_writer(&port.format, &layout(&port)).unwrap(), Vec::new());
    for content in [first, second] {
        writer.keep(&batches(&port, content, None).0[0], 1, &mut out).unwrap();
    }
    writer.finish("", &mut out).unwrap();
    assert_eq!(read(&port, out), ["x|b ! \"x\" is not an Integer (cell R!B2)", "2|d"]);
}

#[test]
fn random_sheets_read_back_as_written() {
    let port = port(
        r#"format: Excel(), records: [
        Record(name: "A", items: [Field(name: "n", type: Integer), Field(name: "t"), Field(name: "d", type: Decimal)]),
        Record(name: "B & C", items: [Field(name: "day", type: Date), Field(name: "at", type: DateTime)])]"#,
    );
    let text = prop::option::of("(?s)(.|_x00|0D_){1,20}").prop_map(|text| text.map_or(Value::Null, Value::from));
    let decimal = (any::<i64>(), 0..60_u32, 0..20_u32).prop_map(|(units, shift, scale)| scaled(units >> shift, scale));
    let first = (any::<i64>(), 0..60_u32, text, decimal)
        .prop_map(|(number, shift, text, decimal)| (0, vec![(number >> shift).into(), text, Value::Decimal(decimal)]));
    let second =
        (1800..=9999_i16, 1..=12_i8, 1..=28_i8, 0..24_i8, 0..60_i8, 0..1000_i32).prop_map(|(y, m, d, h, s, ms)| {
            let day = Date::new(y, m, d).unwrap();
            let moment = fieldloom::value::DateTime { local: day.at(h, s, s, ms * 1_000_000), offset: None };
            (1, vec![Value::Date(day), Value::DateTime(moment)])
        });
    support::for_all((prop::collection::vec(first, 0..20), prop::collection::vec(second, 0..20)), |(first, second)| {
        let rows = [first, second].concat();
        assert_eq!(records(&port, write(&port, None, &rows)), rows);
    });
}

#[test]
fn a_code_keeps_the_zeros_that_its_format_shows() {
    let content = workbook(|sheet| {
        let code = Style::new().set_num_format("00000");
        sheet.write(0, 0, "zip")?.write_with_format(1, 0, 501, &code)?.write_with_format(2, 0, 90210, &code).map(drop)
    });
    let found = infer(file(&content).path(), &Format::Excel(Default::default())).unwrap();
    let port = Port { format: found.format, records: found.records, ..Port::default() };
    assert_eq!(read(&port, &content), ["00501", "90210"]);
    assert_eq!(read(&sheet("", r#"Field(name: "zip", type: Integer)"#), &content), ["501", "90210"]);
}

#[test]
fn a_cell_reads_the_same_however_its_xml_is_spelled() {
    let cells = r#"<c r="A1"><v>1.5</v></c><c r="B1" s="1"/><c r="C1" s="1"><f>A1+1</f><v>46053</v></c>
        <c r="D1" t="inlineStr"><is><t xml:space="preserve"> a_b
é</t></is></c><c t="str"><f t="shared" si="0"/><v>x_x0041_</v></c><c r="F1" t="inlineStr"><is><t>a&amp;b</t></is></c>"#;
    let fields = ["a", "b", "c", "d", "e", "f"].map(|name| format!("Field(name: {name:?}),")).concat();
    for cells in [cells.replace("\n  ", "").replace(">      <", "><"), cells.replace('"', "'").replace("><c", "> <c")] {
        let rows = format!("<row>{cells}</row>").repeat(500);
        assert_eq!(read(&sheet("header: false", &fields), xlsx("", &rows)), ["1.5|∅|2026-01-31| a_b\né|xA|a&b"; 500]);
    }
}

#[test]
fn a_number_typed_as_text_counts_among_numbers_unless_it_is_a_code() {
    let content = workbook(|sheet| {
        sheet.write_row(0, 0, ["amount", "zip", "id"])?.write_row(1, 0, [5, 90210])?.write(1, 2, "7")?;
        sheet.write_row(2, 0, ["(1,234.50)", "00501", "8"]).map(drop)
    });
    let found = infer(file(&content).path(), &Format::Excel(Default::default())).unwrap();
    let port = Port { format: found.format, records: found.records, ..Port::default() };
    let kinds: Vec<_> = layout(&port).records[0].fields.iter().map(|field| field.kind).collect();
    assert_eq!(kinds, [Some(Type::Decimal), None, None]);
    assert_eq!(read(&port, &content), ["5|90210|7", "-1234.50|00501|8"]);
}

#[test]
fn a_sheet_that_lacks_even_its_header_fails() {
    assert_ends_with_words(&sheet("", r#"Field(name: "a")"#), xlsx("", ""), &["\"S\" is empty"]);
    assert_eq!(read(&sheet("header: false", r#"Field(name: "a")"#), xlsx("", "")), [""; 0]);
}
