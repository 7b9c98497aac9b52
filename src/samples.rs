//! The maps of `sample_maps/`, built into the program for the editor's gallery.

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Its folder.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// Each file's name and content. The map is `map.ron`.
    pub files: &'static [(&'static str, &'static [u8])],
}

macro_rules! sample {
    ($name:literal, $title:literal, $summary:literal, [$($file:literal),+]) => {
        Sample {
            name: $name,
            title: $title,
            summary: $summary,
            files: &[
                ("map.ron", include_bytes!(concat!("../sample_maps/", $name, "/map.ron"))),
                $(($file, include_bytes!(concat!("../sample_maps/", $name, "/", $file)))),+
            ],
        }
    };
}

pub const ALL: &[Sample] = &[
    sample!("orders_to_xml", "Orders to XML", "Nesting: order lines become a tree.", ["orders.csv"]),
    sample!("json_to_tables", "Nested JSON to two tables", "Flattening: orders and their lines.", ["orders.json"]),
    sample!("import_template", "Workbook to a template", "Excel: a price list to import.", ["price_list.xlsx"]),
    sample!("order_totals", "Order totals", "Control breaks: a sum for each order.", ["order_lines.csv"]),
    sample!("checked_invoices", "Checked invoices", "Rejects: set bad rows aside, with reasons.", ["invoices.csv"]),
    sample!("country_lookup", "Country lookup", "A dictionary from a second file.", ["contacts.csv", "countries.csv"]),
    sample!("payment_batches", "Payment batches", "Headers that total their details.", ["payments.csv"]),
    sample!("sepa_payments", "SEPA payments", "A pain.001 file with counts and sums.", ["payments.csv"]),
    sample!("payroll_nacha", "Payroll to NACHA", "Fixed width, with batch and file controls.", ["payroll.csv"]),
    sample!("orders_to_tables", "ORDERS to tables", "EDIFACT into SQLite, by write triggers.", ["orders.edi"]),
    sample!("tables_to_orders", "Tables to ORDERS", "SQLite to EDIFACT, with a close trigger.", ["shop.db"]),
    sample!("tables_to_856", "Tables to 856", "X12 ship notices with numbered HL levels.", ["warehouse.db"]),
    sample!("x12_850_to_csv", "850 to CSV", "X12: a row for each line of an order.", ["orders.edi"]),
    sample!("invoices_by_datasets", "Invoices by datasets", "The target pulls: LinkedData and scripts.", ["lines.csv"]),
    sample!("parcel_labels", "Parcel labels", "Unrolling: one row becomes several.", ["shipments.csv"]),
    sample!("sales_by_quarter", "Sales by quarter", "Transposing: rows become columns.", ["sales.csv"]),
    sample!("pivot_readings", "Pivot readings", "Blocks: sort, normalize and pivot.", ["readings.csv"]),
    sample!("joined_orders", "Joined orders", "A join: orders with their customers.", ["orders.csv", "customers.csv"]),
    sample!("split_and_merge", "Split and merge", "Blocks: two ways, each with its own rule.", ["parcels.csv"]),
    sample!("stock_alerts", "Stock alerts", "A user-defined event, raised twice.", ["stock.csv"]),
];
