//! Times maps that lean on script and on totals, at two sizes.
//!
//! `ROWS` (2000000) sets the larger size, and `FIELDLOOM` names another build to time.

mod support;

use support::{MB, Measure, setting, write_rows};

const FUNCTION: &str = r#"
Function Freight(qty, price, customer)
    Dim amount = qty * price
    Dim rate = 0.05
    Select Case qty
        Case 1 To 5
            rate = 0.10
        Case Is > 30
            rate = 0.02
    End Select
    If Left(customer, 1) = "M" Or InStr(customer, "'") > 0 Then
        rate = rate + 0.01
    ElseIf amount > 1000 Then
        rate = rate - 0.01
    End If
    Dim parcels = 0
    For packed = 1 To qty Step 12
        parcels = parcels + 1
    Next
    Return Round(amount * rate + parcels * 0.40, 2)
End Function"#;

const ITEM: &str =
    r#"Record(name: "Item", items: [Field(name: "id", value: "id"), Field(name: "amount", value: "qty * price")])"#;
const TOTALS: &str =
    r#"Field(name: "count", value: "Count(out.Item)"), Field(name: "sum", value: "Sum(out.Item.amount)")"#;

fn map(records: &str, to: &str, first_event: &str) -> String {
    format!(
        r#"Map(version: 1, script: {FUNCTION:?},
            sources: [(name: "in", file: "rows.csv", records: [Record(name: "Row", items: [
                Field(name: "id", type: Integer), Field(name: "customer"),
                Field(name: "qty", type: Integer), Field(name: "price", type: Decimal)])])],
            targets: [(name: "out", file: "out.csv", records: [{records}])],
            events: [{first_event} (at: "/in/Row", to: {to:?}, on: RecordStarted, then: [OutputRecord()])])"#
    )
}

fn main() {
    let freight = r#"Record(name: "R", items: [Field(name: "freight", value: "Freight(qty, price, customer)")])"#;
    let each_ten =
        r#"(at: "/in/Row", to: "/out/Head", on: GroupStarted(expression: "id \\ 10"), then: [OutputRecord()]),"#;
    let read_total = r#"Field(name: "sum", value: "Sum(Row.qty * Row.price)")"#;
    let head = |keys: &str, fields: &str| format!(r#"Record(name: "Head", {keys} items: [{fields}, {ITEM}])"#);
    let maps = [
        ("A function of 20 lines", map(freight, "/out/R", "")),
        ("One header, totals of what is written", map(&head("repeats: false,", TOTALS), "/out/Head/Item", "")),
        ("One header, a total of what is read", map(&head("repeats: false,", read_total), "/out/Head/Item", "")),
        ("A header with totals for each ten rows", map(&head("", TOTALS), "/out/Head/Item", each_ten)),
    ];
    let rows = setting("ROWS", 2e6) as u64;
    let folders = [rows / 10, rows].map(|rows| {
        let folder = tempfile::tempdir().unwrap();
        write_rows(&folder.path().join("rows.csv"), rows);
        folder
    });
    println!("The ratio is the time per row at {rows} rows over that at a tenth as many.\n");
    println!("| Map | Seconds | Ratio | Peak MB |\n|---|--:|--:|--:|");
    for (name, map) in maps {
        let [small, large] = folders.each_ref().map(|folder| Measure::of(folder.path(), &map));
        let (ratio, peak) = (large.seconds / small.seconds / 10.0, large.peak_bytes.unwrap_or(f64::NAN) / MB);
        println!("| {name} | {:.2} | {ratio:.2} | {peak:.0} |", large.seconds);
    }
}
