//! The input is a `.djar`, or else the files of one with a form feed between them, so that no checksum hides a change.

#![no_main]

use std::io::{Cursor, Write};

use fieldloom::import::{Package, import};
use fieldloom::map::Map;
use zip::write::{SimpleFileOptions, ZipWriter};

const FILES: [&str; 5] = ["orders.map", "orders.map.rtc", "totals.trg.dataset", "totals.trg.schema", "macrodef.json"];

fn packed(input: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in FILES.iter().zip(input.split(|byte| *byte == b'\x0C')) {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let content = if input.starts_with(b"PK") { input.to_vec() } else { packed(input) };
    let Ok(mut package) = Package::of_archive("all.djar", Cursor::new(content), "/nowhere".into()) else { return };
    if let Ok(map) = import(&mut package, None, None) {
        assert_eq!(Map::from_ron(&map.to_ron().unwrap()).unwrap(), map, "the saved map is another");
    }
});
