//! The `database` cases on PostgreSQL and MariaDB, which `.ci/databases` starts and names in the environment.
//!
//! A case runs on all three databases, unless its name begins with `sqlite_`, `postgres_`, `mysql_` or `server_`. On
//! a server, `shop.db` stands for a new database, and the case may use `@LOGIN@` (the URL up to the password),
//! `@PASSWORD@`, `@PLACE@` (the URL after the `@`) and `@AUTHORITY@`.

use mysql::prelude::Queryable;
use postgres::SimpleQueryMessage;

use crate::Verdict;

pub const SERVERS: [(&str, &str); 2] = [("postgres", "FIELDLOOM_POSTGRES"), ("mysql", "FIELDLOOM_MYSQL")];

/// Whether the case with this name is for the database `kind`.
pub fn is_for(name: &str, kind: &str) -> bool {
    match name.strip_prefix("database/").map(|own| own.split('_').next().unwrap_or_default()) {
        Some("server") => kind != "sqlite",
        Some(only @ ("sqlite" | "postgres" | "mysql")) => only == kind,
        Some(_) => true,
        None => kind == "sqlite",
    }
}

/// A database of one test's own.
pub struct Scratch {
    server: String,
    name: String,
    url: String,
}

fn rows(url: &str, sql: &str) -> Verdict<String> {
    let line = |cells: Vec<Option<String>>| {
        cells.into_iter().map(|cell| cell.unwrap_or("NULL".into())).collect::<Vec<_>>().join("|") + "\n"
    };
    let mut text = String::new();
    if url.starts_with("postgres") {
        let sql = sql.replace("PRIMARY KEY AUTOINCREMENT", "PRIMARY KEY GENERATED ALWAYS AS IDENTITY");
        let results = postgres::Client::connect(url, postgres::NoTls)?.simple_query(&sql);
        for message in results.map_err(|error| format!("{error:?}"))? {
            if let SimpleQueryMessage::Row(row) = message {
                text += &line((0..row.len()).map(|index| row.get(index).map(str::to_owned)).collect());
            }
        }
        return Ok(text);
    }
    let sql = sql.replace("AUTOINCREMENT", "AUTO_INCREMENT").replace("TEXT PRIMARY KEY", "VARCHAR(100) PRIMARY KEY");
    let mut connection = mysql::Conn::new(format!("{url}?prefer_socket=false").as_str())?;
    let mut results = connection.query_iter(sql)?;
    while let Some(set) = results.iter() {
        for row in set {
            text += &line(row?.unwrap().into_iter().map(mysql::from_value).collect());
        }
    }
    Ok(text)
}

impl Scratch {
    pub fn on(server: &str) -> Verdict<Self> {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        rows(server, &format!("CREATE DATABASE {name}"))?;
        let url = format!("{}/{name}", server.rsplit_once('/').ok_or("the URL names no database")?.0);
        Ok(Self { server: server.into(), name, url })
    }

    pub fn rows(&self, sql: &str) -> Verdict<String> {
        rows(&self.url, sql)
    }

    /// The URL before the password, the password as the URL spells it, and the URL after the `@`.
    fn parts(&self) -> (&str, &str, &str) {
        let (credentials, place) = self.url.rsplit_once('@').unwrap_or_default();
        let (login, password) = credentials.rsplit_once(':').unwrap_or_default();
        (login, password, place)
    }

    pub fn adapt(&self, case: &str) -> String {
        let (login, password, place) = self.parts();
        let password = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
        let authority = std::env::var("FIELDLOOM_AUTHORITY").unwrap_or_default();
        let case = case.replace("sqlite:shop.db", &self.url).replace("@LOGIN@", login).replace("@PLACE@", place);
        case.replace("@PASSWORD@", &password).replace("@AUTHORITY@", &authority)
    }

    pub fn check_for_password(&self, text: &str) -> Verdict {
        let start = self.parts().1.split('%').next().unwrap_or_default();
        if !start.is_empty() && text.contains(start) {
            Err(format!("the password is in\n{text}").into())
        } else {
            Ok(())
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        drop(rows(&self.server, &format!("DROP DATABASE {}", self.name)));
    }
}
