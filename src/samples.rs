//! The maps of `sample_maps/`, built into the program for the editor's gallery.

use std::path::Path;
use std::{fs, io};

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Its folder.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// Each file's name and content. The map is `map.ron`, and its test `map.tests/sample`.
    pub files: &'static [(&'static str, &'static [u8])],
}

impl Sample {
    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        self.files.iter().try_for_each(|(name, bytes)| {
            let file = folder.join(name);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            fs::write(file, bytes)
        })
    }
}

macro_rules! built_in {
    ($sample:literal, $file:expr) => {
        ($file, include_bytes!(concat!("../sample_maps/", $sample, "/", $file)))
    };
}

/// The files are its sources, and what its test expects.
macro_rules! sample {
    ($name:literal, $title:literal, $summary:literal, [$($file:literal),+] => [$($expected:literal),+]) => {
        Sample {
            name: $name,
            title: $title,
            summary: $summary,
            files: &[
                built_in!($name, "map.ron"),
                built_in!($name, "map.tests/sample/test.ron"),
                $(built_in!($name, $file),)+
                $(built_in!($name, concat!("map.tests/sample/expected/", $expected)),)+
            ],
        }
    };
}

pub const ALL: &[Sample] = &[
    sample!("orders_to_xml", "Orders to XML", "Nesting: order lines become a tree.",
        ["orders.csv"] => ["out.xml"]),
    sample!("json_to_tables", "Nested JSON to two tables", "Flattening: orders and their lines.",
        ["orders.json"] => ["lines.csv", "orders.csv"]),
    sample!("import_template", "Workbook to a template", "Excel: a price list to import.",
        ["price_list.xlsx"] => ["template.csv"]),
    sample!("order_totals", "Order totals", "Control breaks: a sum for each order.",
        ["order_lines.csv"] => ["totals.csv"]),
    sample!("checked_invoices", "Checked invoices", "Rejects: set bad rows aside, with reasons.",
        ["invoices.csv"] => ["accepted.csv", "reasons.csv"]),
    sample!("country_lookup", "Country lookup", "A dictionary from a second file.",
        ["contacts.csv", "countries.csv"] => ["clean.csv"]),
    sample!("payment_batches", "Payment batches", "Headers that total their details.",
        ["payments.csv"] => ["bank.csv"]),
    sample!("sepa_payments", "SEPA payments", "A pain.001 file with counts and sums.",
        ["payments.csv"] => ["bank.xml"]),
    sample!("payroll_nacha", "Payroll to NACHA", "Fixed width, with batch and file controls.",
        ["payroll.csv"] => ["bank.ach"]),
    sample!("orders_to_tables", "ORDERS to tables", "EDIFACT into SQLite, by write triggers.",
        ["orders.edi"] => ["shop.sql"]),
    sample!("tables_to_orders", "Tables to ORDERS", "SQLite to EDIFACT, with a close trigger.",
        ["shop.db"] => ["edi.edi"]),
    sample!("tables_to_856", "Tables to 856", "X12 ship notices with numbered HL levels.",
        ["warehouse.db"] => ["asn.edi"]),
    sample!("x12_850_to_csv", "850 to CSV", "X12: a row for each line of an order.",
        ["orders.edi"] => ["lines.csv"]),
    sample!("invoices_by_datasets", "Invoices by datasets", "The target pulls: LinkedData and scripts.",
        ["lines.csv"] => ["out.jsonl"]),
    sample!("parcel_labels", "Parcel labels", "Unrolling: one row becomes several.",
        ["shipments.csv"] => ["labels.csv"]),
    sample!("sales_by_quarter", "Sales by quarter", "Transposing: rows become columns.",
        ["sales.csv"] => ["quarterly.csv"]),
    sample!("pivot_readings", "Pivot readings", "Blocks: sort, normalize and pivot.",
        ["readings.csv"] => ["table.csv"]),
    sample!("joined_orders", "Joined orders", "A join: orders with their customers.",
        ["orders.csv", "customers.csv"] => ["report.csv"]),
    sample!("split_and_merge", "Split and merge", "Blocks: two ways, each with its own rule.",
        ["parcels.csv"] => ["fees.csv"]),
    sample!("stock_alerts", "Stock alerts", "A user-defined event, raised twice.",
        ["stock.csv"] => ["alerts.csv"]),
];
