//! Checking and previewing a map from elsewhere changes nothing and tells nobody.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use super::{Test, command, write_copying_map};
use crate::program::expect_exit;
use crate::{Verdict, files_under};

pub const TESTS: &[Test] =
    &[("preview_of_wal_files", preview_of_wal_files), ("preview_asks_to_connect", asks_to_connect), ("device", device)];

fn write_map_from(folder: &Path, source: &str) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv""#)?;
    let map = fs::read_to_string(folder.join("map.ron"))?.replace(r#"file: "in.csv""#, source);
    Ok(fs::write(folder.join("map.ron"), map)?)
}

fn preview_of_wal_files(folder: &Path) -> Verdict {
    let made = rusqlite::Connection::open(folder.join("closed?.db"))?;
    made.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE S(n); INSERT INTO S VALUES ('kept')")?;
    for (name, endings) in [("log.db", &["", "-wal"][..]), ("all.db", &["", "-wal", "-shm"])] {
        for ending in endings {
            fs::copy(folder.join(format!("closed?.db{ending}")), folder.join(format!("{name}{ending}")))?;
        }
    }
    drop(made);
    let contents = || files_under(folder).into_iter().map(|name| (fs::read(folder.join(&name)).ok(), name));
    for name in ["closed?.db", "log.db", "all.db"] {
        write_map_from(folder, &format!(r#"format: Database(url: "sqlite:{name}")"#))?;
        let before: Vec<_> = contents().collect();
        assert_eq!(expect_exit(0, folder, "preview map.ron", "")?.stdout, "n\nkept\n");
        assert!(contents().eq(before), "{name}: {:?}", files_under(folder));
    }
    Ok(())
}

fn asks_to_connect(folder: &Path) -> Verdict {
    let server = TcpListener::bind("127.0.0.1:0")?;
    server.set_nonblocking(true)?;
    let url = format!("postgres://me:$(A_SECRET)@{}/shop?connect_timeout=1", server.local_addr()?);
    write_map_from(folder, &format!(r#"format: Database(url: "{url}")"#))?;
    let said = |call: &str| -> Verdict<String> {
        Ok(String::from_utf8(command(folder, call).env("A_SECRET", "hidden").output()?.stderr)?)
    };
    let refusal = said("check map.ron")? + &said("preview map.ron")?;
    assert!(refusal.contains("send it A_SECRET from your environment; add --connect"), "{refusal}");
    assert!(!refusal.contains("hidden") && server.accept().is_err());
    said("preview map.ron --connect")?;
    assert!(server.accept().is_ok());
    Ok(())
}

fn device(folder: &Path) -> Verdict {
    write_map_from(folder, r#"file: "/dev/null""#)?;
    assert!(expect_exit(1, folder, "preview map.ron", "")?.stderr.contains("does not read a device"));
    Ok(())
}
