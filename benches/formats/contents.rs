//! What the rows hold: usual values, and those that a format finds hard.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::support::{FIELDS, write_rows};

pub struct Content {
    pub name: &'static str,
    /// Each field's name, type and width.
    pub fields: Vec<(String, &'static str, usize)>,
    /// What its texts are made of. With none, the rows are the usual ones.
    words: &'static [&'static str],
    pub encoding: &'static str,
    /// Three rows in ten have a word for their last number. They come in runs, since EDI rejects whole messages.
    pub has_rejects: bool,
}

impl Content {
    pub fn usual() -> Self {
        let fields = FIELDS.map(|(name, kind, width)| (name.into(), kind, width)).into();
        Self { name: "", fields, words: &[], encoding: "", has_rejects: false }
    }

    pub fn unusual() -> Vec<Self> {
        let of = |name, words| Self { name, words, ..Self::usual() };
        let (plain, western, japanese) =
            (&["bolt", "valve", "pipe"], &["Müller", "café", "señor"], &["東京", "部品", "注文"]);
        let with_id = |more: Vec<_>| [vec![("id".to_owned(), "Integer", 10)], more].concat();
        let column =
            |number: usize| (format!("column{number}"), ["Integer", "Text", "Decimal", "Date"][number % 4], 10);
        vec![
            Self { fields: with_id((1..500).map(column).collect()), ..of("500 columns", plain) },
            Self { fields: with_id(vec![("body".into(), "Text", 5000)]), ..of("Long text", plain) },
            of("Not ASCII", japanese),
            of("Escapes", &["a&b", "<x", "c\\d", "O'Neil", "1+1", "x:y"]),
            Self { encoding: "windows-1252", ..of("Windows-1252", western) },
            Self { encoding: "utf-16le", ..of("UTF-16", western) },
            Self { encoding: "shift_jis", ..of("Shift JIS", japanese) },
            Self { has_rejects: true, ..of("30% rejects", plain) },
        ]
    }

    /// Writes a CSV file, and returns how many of its rows are sound.
    pub fn write(&self, path: &Path, rows: u64) -> u64 {
        if self.words.is_empty() {
            write_rows(path, rows);
            return rows;
        }
        let is_bad = |row: u64| self.has_rejects && row % 1000 >= 700;
        let mut out = BufWriter::new(File::create(path).unwrap());
        writeln!(out, "{}", self.fields.iter().map(|field| field.0.as_str()).collect::<Vec<_>>().join(",")).unwrap();
        for row in 0..rows {
            let cell = |(column, (_, kind, width)): (u64, &(String, &str, usize))| {
                let bits = (row * 1009 + column).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
                let word = |at: usize| self.words[(bits >> (at % 32)) as usize % self.words.len()];
                match *kind {
                    _ if column == 0 => row.to_string(),
                    "Text" => (0..width / 7).map(word).collect::<Vec<_>>().join(" "),
                    "Date" => format!("2026-{:02}-{:02}", bits % 12 + 1, bits / 12 % 28 + 1),
                    "Decimal" if is_bad(row) => "n/a".into(),
                    "Decimal" => format!("{}.{:02}", bits % 1000, bits / 1000 % 100),
                    _ => (bits % 1000).to_string(),
                }
            };
            writeln!(out, "{}", (0..).zip(&self.fields).map(cell).collect::<Vec<_>>().join(",")).unwrap();
        }
        out.flush().unwrap();
        (0..rows).filter(|row| !is_bad(*row)).count() as u64
    }
}
