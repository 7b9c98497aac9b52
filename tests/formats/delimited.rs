//! Rows, cells, headers and encodings.

use fieldloom::limits::MAX_ROW_BYTES;
use fieldloom::map::Port;

use crate::support::{assert_ends_with_words, batches, read, table, utf16};

fn two_columns() -> Port {
    table("", &["a", "b"])
}

#[test]
fn one_table_reads_the_same_however_it_was_saved() {
    for content in [
        "a,b\nx,1\ny,2\n",
        "a,b\r\nx,1\r\ny,2",
        "a,b\rx,1\ry,2\r",
        "\u{FEFF}\"a\",\"b\"\n\"x\",\"1\"\n\"\",\"\"\n\"y\",\"2\"",
        "sep=;\r\na;b\r\nx;1\r\ny;2\r\n\u{1A}",
        "sep=^\na^b\nx^1\ny^2\n",
        "Report, first \"draft\n\n;;\n B ;other;A;\n1;?;x;\n;;;\n  \n2;?;y\n",
        "a\tb\nx\t1\t\t\ny\t2\n",
        "b, a\n1, x\n2, \"y\"\n",
        "b|a\n1|x\n2|y\n",
        "a, \"b\"\n\"x\" , \"1\"\ny,2\n",
    ] {
        assert_eq!(read(&two_columns(), content), ["x|1", "y|2"], "{content:?}");
    }
}

#[test]
fn quotes_hold_delimiters_quotes_and_line_ends() {
    let content = "a,b\n\"x,y\",\"say \"\"hi\"\"\"\n\"1\r\n2\",\"\"\"\"\n3/4\" pipe,5\"\"\n\"\", z \n";
    assert_eq!(read(&two_columns(), content), ["x,y|say \"hi\"", "1\r\n2|\"", "3/4\" pipe|5\"\"", "∅| z "]);
}

#[test]
fn delimiter_and_quote_can_be_set() {
    let port = table(r"delimiter: '¦', quote: '\''", &["a", "b"]);
    assert_eq!(read(&port, "a¦b\n'x¦y'¦æ\"\n¦'it''s'\n"), ["x¦y|æ\"", "∅|it's"]);
}

#[test]
fn lines_count_titles_blank_rows_and_line_ends_in_cells() {
    for end in ["\n", "\r\n", "\r"] {
        let content = "Title\n\na,b\n\"1\n\n2\",x\n\n,\nlast,y".replace('\n', end);
        let (batches, _) = batches(&two_columns(), &content, None);
        assert_eq!(batches[0].nodes.iter().map(|node| node.line).collect::<Vec<_>>(), [4, 9]);
        assert_eq!(batches[0].raw(1), "last,y");
    }
}

#[test]
fn a_misshapen_row_is_a_fault_and_reading_goes_on() {
    let rows = read(&two_columns(), "a,b\nx\nx,1,extra\n\"Big\" Joe,2\nz,3\n");
    assert_eq!(rows[0], "x|∅ ! the row has 1 cell, and the header has 2");
    assert!(rows[1].contains("\"extra\" has no column"), "{rows:?}");
    assert!(rows[2].starts_with("\"Big\" Joe|2 ! cell 1 has text after its closing quote"), "{rows:?}");
    assert_eq!(rows[3..], ["z|3"]);
}

#[test]
fn a_lost_quote_cannot_swallow_rows_in_a_column_that_is_not_read() {
    assert_ends_with_words(&table("", &["a"]), "a,b\n1,\"x\n2,\"y\"\n", &["closing quote"]);
}

#[test]
fn a_trailing_delimiter_does_not_hide_a_shifted_row() {
    assert_ends_with_words(&two_columns(), "a,b,\nSmith, John,5,\n", &["has no column"]);
}

#[test]
fn an_open_quote_ends_the_file_after_the_rows_before_it() {
    let rows = read(&two_columns(), "a,b\nx,1\n\"y\ny\",\"2\nz,3\n");
    assert_eq!(rows, ["x|1", "error: line 4: a quote opens here and never closes"]);
    assert_ends_with_words(&two_columns(), "\"a,b\nx,1\n", &["line 1", "quote"]);
}

#[test]
fn a_row_past_the_limit_is_refused() {
    let content = format!("a,b\nx,1\ny,{}", "z".repeat(MAX_ROW_BYTES));
    assert_ends_with_words(&table("delimiter: ','", &["a", "b"]), content, &["line 3", "64 MiB"]);
}

#[test]
fn a_missing_column_lists_those_found() {
    let rows = read(&table("", &["name", "price"]), "Prices\nname;cost\nLi;1\n");
    assert_eq!(rows, [r#"error: line 2: the header lacks the column "price"; it has "name", "cost""#]);
}

#[test]
fn a_file_needs_its_header_and_nothing_more() {
    for content in ["", "\u{FEFF}", "\n\n"] {
        assert_eq!(read(&two_columns(), content), ["error: the file is empty: it has no header row"]);
    }
    assert_eq!(read(&two_columns(), "a,b"), [""; 0]);
}

#[test]
fn like_named_columns_go_by_number() {
    let content = "Total,Item#2,total,\n1,2,3,4\n";
    let fields = ["x, path: \"Total#2\"", "y, path: \"Total#1\"", "Item#2", "z, path: \"#1\""];
    assert_eq!(read(&table("", &fields), content), ["3|1|2|4"]);
    assert_ends_with_words(&table("", &["Total"]), content, &["error", "2 columns", "Total#2"]);
}

#[test]
fn a_table_of_one_column_keeps_its_nulls_and_its_decimal_commas() {
    assert_eq!(read(&table("", &["a"]), "a\nx\n\n\"\"\ny\n"), ["x", "∅", "y"]);
    assert_eq!(read(&table("", &["a, type: Decimal"]), "a\n12,5\n3\n"), ["12.5", "3"]);
}

#[test]
fn text_is_decoded_by_its_mark_or_the_setting() {
    assert_eq!(read(&two_columns(), utf16("\u{FEFF}a\tb\nü\t😀\n")), ["ü|😀"]);
    assert_eq!(read(&table("encoding: \"cp1252\"", &["a"]), b"a\n\xFC\x80\n"), ["ü€"]);
    assert_eq!(read(&table("encoding: \"utf-16le\"", &["a"]), utf16("a\nü\n")), ["ü"]);
    assert_ends_with_words(&two_columns(), utf16("a,b\nx,1\n"), &["error", "`encoding`"]);
    assert_ends_with_words(&table("encoding: \"klingon\"", &["a"]), "a\n", &["error", "klingon"]);
}

#[test]
fn bad_bytes_give_their_line_after_the_rows_before_them() {
    let content = [b"a,b\r\n".as_slice(), &b"some text,1\r\n".repeat(30_000), b"\"x\nM\xFCller\",2\r\n"].concat();
    assert_eq!(read(&two_columns(), &content).len(), 30_001);
    assert_ends_with_words(&two_columns(), &content, &["error: line 30003", "`encoding`"]);
    assert_ends_with_words(&two_columns(), b"a,\xE9,b\n1,2,3\n", &["error: line 1", "`encoding`"]);
}

#[test]
fn with_no_header_the_delimiter_is_the_one_that_fits_the_fields() {
    let port = table("header: false", &["a", "b, type: Decimal"]);
    assert_eq!(read(&port, "x,1,ignored\ny,2\n"), ["x|1", "y|2"]);
    assert_eq!(read(&port, "x;1,5\ny;2\n"), ["x|1.5", "y|2"]);
    assert_eq!(read(&port, "Li, Wu\t1\n"), ["Li, Wu|1"]);
    assert_ends_with_words(&port, "x,1\ny\n", &["1 cell", "needs 2"]);
    assert_ends_with_words(&port, "x;1,5\ny;2,5\n", &["error", "`delimiter`"]);
    assert_ends_with_words(&table("header: false", &["a, type: Decimal"]), "1,5\n2,5\n", &["error", "`delimiter`"]);
}
