//! Loads a CSV file into each database, beside the database's own loader, and reads a large table back.
//!
//!     .ci/databases cargo bench --bench databases [-- sqlite|postgres|mysql load|read]
//!
//! It needs `sqlite3`, `psql` and `mariadb`, and passes over a server that the environment does not name.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fieldloom::formats::database::{Address, Dialect};

const LOADED_ROWS: u64 = 1_000_000;
/// The table that is read has each loaded row this many times.
const COPIES: u64 = 10;
const ROUNDS: usize = 3;
const COLUMNS: &str =
    "id BIGINT, customer VARCHAR(40), sku VARCHAR(12), qty INTEGER, price DECIMAL(12, 2), placed DATE";
const FIELDS: [(&str, &str); 6] = [
    ("id", "Integer"),
    ("customer", "Text"),
    ("sku", "Text"),
    ("qty", "Integer"),
    ("price", "Decimal"),
    ("placed", "Date"),
];

struct Database<'a> {
    dialect: Dialect,
    url: String,
    folder: &'a Path,
}

fn write_data(file: &Path) -> std::io::Result<()> {
    let mut out = BufWriter::new(File::create(file)?);
    writeln!(out, "{}", FIELDS.map(|(name, _)| name).join(","))?;
    for id in 1..=LOADED_ROWS {
        let n = id.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 24;
        let (price, day) = (format!("{}.{:02}", n % 900, n % 97), format!("2026-{:02}-{:02}", 1 + n % 12, 1 + n % 28));
        writeln!(out, "{id},Customer {} Trading,SKU-{:05},{},{price},{day}", n % 50_000, n % 9973, 1 + n % 40)?;
    }
    out.flush()
}

/// The seconds that a command takes, and its most memory in MB where the system tells.
fn measure(command: &mut Command) -> (f64, u64) {
    let (started, mut peak) = (Instant::now(), 0);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("the program is installed");
    while child.try_wait().expect("it can be waited for").is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        peak = kilobytes.unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    let (seconds, output) = (started.elapsed().as_secs_f64(), child.wait_with_output().expect("it has ended"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (seconds, peak / 1024)
}

impl Database<'_> {
    /// Runs SQL in the database's own client, and gives the seconds.
    fn client(&self, sql: &str) -> f64 {
        let mut command = Command::new(["sqlite3", "psql", "mariadb"][self.dialect as usize]);
        match Address::parse(&self.url, self.folder).expect("the URL is sound") {
            Address::Sqlite(file) => command.arg(file),
            Address::Server(_) if self.dialect == Dialect::Postgres => command.args(["-X", &self.url, "-c"]),
            Address::Server(server) => {
                let password = &self.url[fieldloom::map::password_in(&self.url).unwrap_or_default()];
                command.env("MYSQL_PWD", &*percent_encoding::percent_decode_str(password).decode_utf8_lossy());
                command.args([
                    "--no-defaults",
                    "--local-infile",
                    "--ssl",
                    "-h",
                    &server.host,
                    "-P",
                    &server.port.to_string(),
                ]);
                command.args(["-u", &server.user, &server.database, "-e"])
            }
        };
        measure(command.arg(sql).current_dir(self.folder)).0
    }

    fn new_table(&self, rule: &str) {
        self.client(&format!("DROP TABLE IF EXISTS bench_orders; CREATE TABLE bench_orders ({COLUMNS}{rule})"));
    }

    fn own_load(&self) -> f64 {
        self.client(match self.dialect {
            Dialect::Sqlite => ".import --csv --skip 1 orders.csv bench_orders",
            Dialect::Postgres => r"\copy bench_orders FROM orders.csv CSV HEADER",
            Dialect::MySql => {
                "LOAD DATA LOCAL INFILE 'orders.csv' INTO TABLE bench_orders COLUMNS TERMINATED BY ',' IGNORE 1 LINES"
            }
        })
    }

    fn run(&self, source: &str, target: &str) -> (f64, u64) {
        let typed = FIELDS.map(|(name, kind)| format!("Field(name: {name:?}, type: {kind})")).join(", ");
        let valued = FIELDS.map(|(name, _)| format!("Field(name: {name:?}, value: {name:?})")).join(", ");
        let map = format!(
            r#"Map(version: 1,
                sources: [(name: "in", {source}, records: [Record(name: "bench_orders", items: [{typed}])])],
                targets: [(name: "out", {target}, records: [Record(name: "bench_orders", items: [{valued}])])],
                events: [(at: "/in/bench_orders", to: "/out/bench_orders", on: RecordStarted, then: [OutputRecord()])],
            )"#
        );
        fs::write(self.folder.join("map.ron"), map).expect("the folder can be written");
        let mut command = Command::new(env!("CARGO_BIN_EXE_fieldloom"));
        measure(command.args(["run", "map.ron"]).env("URL", &self.url).current_dir(self.folder))
    }

    fn load(&self) {
        let (plain, handled) = (r#"file: "orders.csv""#, r#"file: "orders.csv", rejects: "rejects.csv""#);
        let jobs = [
            ("its own loader", "", None),
            ("fieldloom", "", Some(plain)),
            ("with a handler", "", Some(handled)),
            ("1 row in 10,000 refused", ", CHECK (id % 10000 <> 77)", Some(handled)),
            ("1 row in 500 refused", ", CHECK (id % 500 <> 77)", Some(handled)),
        ];
        let mut best = jobs.map(|_| f64::MAX);
        for ((_, rule, source), index) in jobs.iter().zip(0..).cycle().take(ROUNDS * jobs.len()) {
            self.new_table(rule);
            best[index] =
                best[index].min(source.map_or_else(|| self.own_load(), |source| self.run(source, DATABASE).0));
        }
        for ((name, ..), seconds) in jobs.iter().zip(best) {
            println!("{:<9} load, {name:<24} {seconds:6.2} s {:5.2} ×", self.dialect.scheme(), seconds / best[0]);
        }
    }

    fn read(&self) {
        self.new_table("");
        (0..COPIES).for_each(|_| _ = self.own_load());
        let (seconds, megabytes) = self.run(DATABASE, r#"file: "out.csv""#);
        println!("{:<9} read, {} rows {seconds:16.2} s, {megabytes} MB", self.dialect.scheme(), COPIES * LOADED_ROWS);
    }
}

const DATABASE: &str = r#"format: Database(url: "$(URL)")"#;

fn main() -> std::io::Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let is_wanted = |word: &str, among: &[&str]| {
        words.iter().any(|own| own == word) || !words.iter().any(|own| among.contains(&&**own))
    };
    let folder = tempfile::tempdir()?;
    write_data(&folder.path().join("orders.csv"))?;
    let urls = [Ok("sqlite:bench.db".into()), std::env::var("FIELDLOOM_POSTGRES"), std::env::var("FIELDLOOM_MYSQL")];
    for (dialect, url) in Dialect::ALL.into_iter().zip(urls) {
        let Some(url) = url.ok().filter(|_| is_wanted(dialect.scheme(), &Dialect::ALL.map(Dialect::scheme))) else {
            println!("{:<9} skipped", dialect.scheme());
            continue;
        };
        let database = Database { dialect, url, folder: folder.path() };
        if is_wanted("load", &["load", "read"]) {
            database.load();
        }
        if is_wanted("read", &["load", "read"]) {
            database.read();
        }
        database.client("DROP TABLE bench_orders");
    }
    Ok(())
}
