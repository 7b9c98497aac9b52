//! The part of a wizard's page that connects to a database, and turns its tables or a query into records.

use egui::Ui;

use super::{ConnectionForm, Logins, Surroundings, tables};
use crate::editor::job::Lookup;
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{TextInput, check_box, hint, matches_search, notice, segmented};
use crate::formats::database::{self, Address, Catalogue, Statement, TableName};
use crate::map::{Database, Item, Record, Side};

/// A longer list has a filter, and shows only this many at once.
const SHORT_LIST: usize = 10;
const MOST_LISTED: usize = 200;

#[derive(Clone, PartialEq)]
enum Wanted {
    /// With whether to nest them.
    Tables(Vec<TableName>, Side, bool),
    Query(Statement),
}

pub struct TablePicker {
    form: ConnectionForm,
    chosen: Vec<TableName>,
    filter: String,
    nests: bool,
    uses_query: bool,
    query: String,
    records: Lookup<Result<(Address, Wanted), String>, Vec<Item>>,
}

impl Default for TablePicker {
    fn default() -> Self {
        let (chosen, filter, query) = Default::default();
        Self {
            form: ConnectionForm::eager(),
            chosen,
            filter,
            nests: false,
            uses_query: false,
            query,
            records: Lookup::default(),
        }
    }
}

/// Each table goes under the first other one that it refers to, unless that would close a circle.
fn nested(
    catalogue: &mut Catalogue,
    address: &Address,
    names: &[TableName],
    mut records: Vec<Record>,
) -> Result<Vec<Record>, database::Error> {
    let mut parents: Vec<Option<usize>> = vec![None; names.len()];
    for (own, name) in names.iter().enumerate() {
        for other in 0..names.len() {
            let is_beneath = std::iter::successors(Some(other), |at| parents[*at]).any(|above| above == own);
            if !is_beneath
                && parents[own].is_none()
                && let Some(pairs) = tables::link(catalogue, name, &records[other])?
            {
                records[own] = tables::child(address, name, records[own].clone(), &pairs, "", Side::Source);
                parents[own] = Some(other);
            }
        }
    }
    fn under(parent: Option<usize>, parents: &[Option<usize>], records: &[Record]) -> Vec<Record> {
        let with_children = |own: usize| {
            let mut record = records[own].clone();
            record.items.extend(under(Some(own), parents, records).into_iter().map(Item::Record));
            record
        };
        (0..records.len()).filter(|own| parents[*own] == parent).map(with_children).collect()
    }
    Ok(under(None, &parents, &records))
}

fn records(wanted: Result<(Address, Wanted), String>) -> Result<Vec<Item>, String> {
    let (address, wanted) = wanted?;
    let records = tables::read(&address, |catalogue| match &wanted {
        Wanted::Query(query) => Ok(vec![Record::new("Row", catalogue.fields_of(query)?)]),
        Wanted::Tables(names, side, nests) => {
            let records = names.iter().map(|name| catalogue.record_of(name, *side)).collect::<Result<_, _>>()?;
            if *nests { nested(catalogue, &address, names, records) } else { Ok(records) }
        }
    });
    Ok(records?.into_iter().map(Item::Record).collect())
}

impl TablePicker {
    pub fn connection(&mut self, ui: &mut Ui, settings: &mut Database, logins: &mut Logins, around: Surroundings<'_>) {
        self.form.show(ui, settings, logins, around);
    }

    pub fn address(&self) -> Option<&Address> {
        self.form.connected().map(|(address, _)| address)
    }

    /// The records of what is chosen, or what keeps them from being known.
    pub fn records(&self) -> Result<Vec<Item>, String> {
        let mut records = self.records.answer().ok_or_else(String::new)?.cloned().map_err(String::clone)?;
        if let (true, [Item::Record(record)]) = (self.uses_query, records.as_mut_slice()) {
            record.query = self.query.trim().into();
        }
        Ok(records)
    }

    /// Returns whether the records have changed.
    pub fn choose(&mut self, ui: &mut Ui, logins: &Logins, around: Surroundings<'_>) -> bool {
        let wanted = match self.form.connected().map(|(address, known)| (address.clone(), known.to_vec())) {
            None => {
                hint(ui, "The tables show here once Test has connected.");
                Err("Connect to the database.".into())
            }
            Some((address, known)) => {
                if around.side == Side::Source {
                    segmented(ui, &mut self.uses_query, &[(false, "Tables"), (true, "Query")]);
                    ui.add_space(size::GAP_SMALL);
                }
                let wanted = if self.uses_query {
                    self.query(ui, &address, logins, around)
                } else {
                    self.tables(ui, &known, around.side)
                };
                wanted.map(|wanted| (address, wanted))
            }
        };
        let is_asked = wanted.is_ok();
        let is_new = self.records.ask(ui.ctx(), wanted, records);
        if let Some(Err(error)) = self.records.answer().filter(|_| is_asked) {
            notice(ui, error, colors(ui).red);
        }
        is_new
    }

    fn query(
        &mut self,
        ui: &mut Ui,
        address: &Address,
        logins: &Logins,
        around: Surroundings<'_>,
    ) -> Result<Wanted, String> {
        TextInput::new("SQL query").hint("SELECT …").mono().lines(6).show(ui, &mut self.query);
        hint(ui, "It runs as you type, and can only read. $(NAME) binds a parameter.");
        if self.query.trim().is_empty() {
            return Err("Write a query.".into());
        }
        tables::statement(&self.query, address, around.map, &around.setup(logins)).map(Wanted::Query)
    }

    fn tables(&mut self, ui: &mut Ui, known: &[TableName], side: Side) -> Result<Wanted, String> {
        self.chosen.retain(|table| known.contains(table));
        if let ([only], true) = (known, self.chosen.is_empty()) {
            self.chosen.push(only.clone());
        }
        if known.len() > SHORT_LIST {
            TextInput::new("Filter tables").hint("Filter").show(ui, &mut self.filter);
        }
        let fits = |table: &&TableName| known.len() <= SHORT_LIST || matches_search(&table.to_string(), &self.filter);
        let listed: Vec<&TableName> = known.iter().filter(fits).collect();
        for table in listed.iter().copied().take(MOST_LISTED) {
            let mut is_chosen = self.chosen.contains(table);
            if check_box(ui, &table.to_string(), &mut is_chosen).changed() {
                self.chosen.retain(|other| other != table);
                self.chosen.extend(is_chosen.then(|| table.clone()));
            }
        }
        if listed.len() > MOST_LISTED {
            hint(ui, "The filter finds the others.");
        }
        if side == Side::Source && self.chosen.len() > 1 {
            ui.add_space(size::GAP);
            check_box(ui, "Nest each under the table that it refers to", &mut self.nests);
        }
        if self.chosen.is_empty() {
            return Err("Choose a table.".into());
        }
        Ok(Wanted::Tables(self.chosen.clone(), side, self.nests && side == Side::Source))
    }
}
