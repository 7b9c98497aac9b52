//! Database ports as a plan holds them, and where they are.

use std::path::Path;

use super::plan::{Plan, Script};
use super::schema::PortId;
use super::setup::parameters_in;
use super::staging::same_file;
use super::{Setup, TargetSample};
use crate::formats::database::{Address, Dialect, Statement, TableDesign, Template};
use crate::map::{Database, Item, Map, Mode, Place, Port};

/// What gives a hole in SQL its value.
#[derive(Debug)]
pub(super) enum Filling {
    Parameter(String),
    Script(Script),
    /// A field of the ancestor at this depth.
    Field {
        depth: usize,
        field: usize,
    },
}

#[derive(Debug)]
pub(super) struct Sql {
    pub template: Template,
    pub fillings: Vec<Filling>,
    pub place: Place,
    pub port: PortId,
}

#[derive(Debug)]
pub(super) struct TablePlan {
    pub design: TableDesign,
    /// Script reads a generated field, so each write needs its result at once.
    pub reads_generated: bool,
    /// A command may create, change or drop it, so it is not looked at before it is needed.
    pub is_reshaped: bool,
}

/// A command that a preview did not send.
#[derive(Debug)]
pub(super) struct ShownCommand {
    pub port: PortId,
    /// How many records its target had taken.
    pub written: u64,
    pub statement: Statement,
}

impl Setup {
    /// Where a port's database is, if it has one.
    pub fn database(&self, map: &Map, port: &Port) -> Option<Result<Address, String>> {
        let settings = port.format.database()?;
        let expand = |text: &str| self.expand(map, text);
        Some(match self.files.get(&port.name) {
            // `host=db password=..` is a server in another spelling, and must not become a file's name.
            Some(file) if Dialect::of_url(file).is_none() && !file.contains("://") && !file.contains('=') => {
                Ok(Address::Sqlite(file.into()))
            }
            Some(url) => Address::of(&Database::new(url), Path::new(""), expand),
            None => Address::of(settings, self.folder(), expand),
        })
    }

    /// The server of a port, if it is one that the user has not allowed.
    pub fn unallowed_server(&self, map: &Map, port: &Port) -> Option<String> {
        let Ok(Address::Server(server)) = self.database(map, port)? else { return None };
        Some(server.to_string()).filter(|name| self.allowed_servers.as_ref().is_some_and(|all| !all.contains(name)))
    }

    /// The variables of the environment whose values connecting to a port's server would send there.
    pub fn environment_sent(&self, map: &Map, port: &Port) -> Vec<String> {
        fn queries<'a>(items: &'a [Item], found: &mut Vec<&'a str>) {
            for record in items.iter().filter_map(Item::as_record) {
                found.push(&record.query);
                queries(&record.items, found);
            }
        }
        let Some(settings) = port.format.database() else { return Vec::new() };
        let mut texts = vec![self.files.get(&port.name).unwrap_or(&settings.url).as_str()];
        queries(&port.records, &mut texts);
        let named = texts.iter().flat_map(|text| parameters_in(text).map(|name| &text[name]));
        let mut names: Vec<&str> =
            named.filter(|name| !self.parameters.contains_key(*name) && !map.parameters.contains_key(*name)).collect();
        if let Some(Ok(Address::Server(server))) = self.database(map, port) {
            names.extend(server.password_variable);
        }
        names.retain(|name| std::env::var_os(name).is_some());
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(String::from).collect()
    }
}

pub(super) fn is_same_database(a: &Address, b: &Address) -> bool {
    match (a, b) {
        (Address::Sqlite(a), Address::Sqlite(b)) => same_file(a, b),
        _ => a.dialect() == b.dialect() && a.to_string() == b.to_string(),
    }
}

/// What a run would send to a database target, as far as a preview's rows go.
pub(super) fn statements(
    plan: &Plan,
    setup: &Setup,
    port: PortId,
    sample: &TargetSample,
    commands: &[ShownCommand],
) -> String {
    let (settings, records) = (plan.port(port), &plan.records[plan.schema.ports[port].records.clone()]);
    let dialect = setup.database(&plan.map, settings).and_then(Result::ok).map(|own| own.dialect()).unwrap_or_default();
    let emptied = records.iter().rev().filter_map(|record| record.table.as_ref());
    let emptied = emptied.filter(|_| settings.mode == Some(Mode::Replace));
    let mut text: String =
        emptied.map(|table| format!("DELETE FROM {};\n", dialect.quoted(&table.design.path))).collect();
    let mut commands = commands.iter().filter(|command| command.port == port).peekable();
    for index in 0..=sample.rows.len() {
        while let Some(command) = commands.next_if(|command| command.written <= index as u64) {
            text += &(command.statement.shown() + ";\n");
        }
        if let Some(row) = sample.rows.get(index)
            && let Some(table) = &records[row.record].table
        {
            text += &(table.design.shown(dialect, row.operation, &row.values) + "\n");
        }
    }
    text
}
