//! The files that the commands on a page of the manual take for granted.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;

use crate::{ROOT, Verdict, files_under};

const ORDERS: &str = "order_id,sku,qty\n17,A,2\n17,B,4\n18,A,1\n";
const JUNE: &str = "order_id,sku,qty\n19,A,3\n19,B,1\n";

pub fn prepare(page: &str, folder: &Path) -> Verdict {
    copy("sample_maps", &folder.join("sample_maps"))?;
    match page {
        "docs/command-line.md" => {
            fs::write(folder.join("orders.csv"), ORDERS)?;
            fs::write(folder.join("june.csv"), JUNE)?;
            let mut packed = GzEncoder::new(File::create(folder.join("orders.csv.gz"))?, Default::default());
            packed.write_all(ORDERS.as_bytes())?;
            packed.finish()?;
        }
        "docs/dataconnect.md" => {
            let mut package = zip::ZipWriter::new(File::create(folder.join("project.djar"))?);
            for file in copy("tests/dataconnect", folder)? {
                package.start_file(&file, SimpleFileOptions::default())?;
                package.write_all(&fs::read(folder.join(file))?)?;
            }
            package.finish()?;
        }
        _ => {}
    }
    Ok(())
}

/// Returns the names of the files.
fn copy(from: &str, to: &Path) -> Verdict<Vec<String>> {
    let from = Path::new(ROOT).join(from);
    let files = files_under(&from);
    for file in &files {
        fs::create_dir_all(to.join(file).parent().ok_or("no folder")?)?;
        fs::copy(from.join(file), to.join(file))?;
    }
    Ok(files)
}
