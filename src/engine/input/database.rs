//! Opens a database source.

use std::sync::Arc;

use super::{Opener, SourceFile};
use crate::engine::Failure;
use crate::engine::database::{Filling, Sql, is_same_database};
use crate::formats::database::{Address, Binding, Dialect, Query, Request, Source};

/// What a database source's rows depend on, beside its port.
#[derive(Clone, PartialEq)]
pub(in crate::engine) struct DatabaseInputs {
    address: Address,
    bindings: Vec<Binding>,
    is_allowed: bool,
    age: u64,
}

impl Opener<'_> {
    fn queries(self) -> Result<Vec<Option<Query>>, String> {
        let binding = |filling: &Filling| match *filling {
            Filling::Parameter(ref name) => Ok(Binding::Constant(self.setup.parameter(&self.plan.map, name)?.into())),
            Filling::Field { depth, field } => Ok(Binding::Field { depth, field }),
            Filling::Script(_) => Err("a query cannot hold script".to_owned()),
        };
        let query = |sql: &Sql| {
            Ok(Query {
                template: sql.template.clone(),
                bindings: sql.fillings.iter().map(binding).collect::<Result<_, String>>()?,
            })
        };
        let info = &self.plan.schema.ports[self.port];
        let each = |record: usize| match (
            &self.plan.records[record].query,
            self.plan.map.record(&self.plan.schema.records[record].path),
        ) {
            (None, Some(own)) if !own.query.trim().is_empty() => {
                Err(format!("the query of {} has a problem", own.name))
            }
            (sql, _) => sql.as_ref().map(query).transpose(),
        };
        info.records.clone().map(each).collect()
    }

    pub fn database_inputs(self) -> Option<DatabaseInputs> {
        let (map, port) = (&self.plan.map, self.plan.port(self.port));
        let address = self.setup.database(map, port)?.ok()?;
        let bindings = self.queries().ok()?.into_iter().flatten().flat_map(|query| query.bindings).collect();
        let is_allowed = self.setup.unallowed_server(map, port).is_none();
        Some(DatabaseInputs { address, bindings, is_allowed, age: self.setup.database_age })
    }

    /// Whether the run could wait for its own lock on this source, unless it reads all of it first.
    pub fn is_locked_by_run(self) -> bool {
        let (map, setup) = (&self.plan.map, self.setup);
        let Some(Ok(own)) = setup.database(map, self.plan.port(self.port)) else { return false };
        let is_written = |target| {
            setup.database(map, target).is_some_and(|other| other.is_ok_and(|other| is_same_database(&own, &other)))
        };
        (own.dialect() == Dialect::Sqlite || !self.plan.commands.is_empty()) && map.targets.iter().any(is_written)
    }

    /// `most_rows` is for a sample.
    pub(super) fn open_database(
        self,
        most_rows: Option<u64>,
        wanted: Option<(usize, Vec<crate::value::Value>)>,
    ) -> Option<Result<SourceFile, Failure>> {
        let (plan, port) = (self.plan, self.plan.port(self.port));
        if let Some(stand_in) = port.format.database().and(self.setup.stand_in(&port.name)) {
            let batch = stand_in.and_then(|stand_in| stand_in.batch(&plan.schema.ports[self.port].layout));
            return Some(batch.map(|batch| SourceFile::of_batch(&port.name, batch)).map_err(Failure::new));
        }
        let open = |address: Address| {
            if let Some(server) = self.setup.unallowed_server(&plan.map, port) {
                return Err(format!("not connected to {server} yet"));
            }
            let info = &plan.schema.ports[self.port];
            let scanned = plan.scans.iter().map(|scan| scan.record);
            let looked_up = plan.dictionaries.iter().filter_map(|dictionary| Some(dictionary.source.as_ref()?.0));
            let is_read_again = plan.ports[self.port].is_pulled
                || plan.block_order.iter().any(|block| plan.needed_by(*block).contains(&self.port))
                || scanned.chain(looked_up).any(|record| info.records.contains(&record))
                || self.is_locked_by_run();
            let (name, control) = (address.to_string(), self.control.clone());
            let request = Request {
                address,
                is_preview: !self.setup.is_run,
                layout: Arc::clone(&info.layout),
                queries: self.queries()?,
                most_rows,
                wanted,
            };
            let source = Source::new(request, is_read_again, Arc::new(move || control.is_cancelled()));
            Ok(SourceFile::of_database(name.into(), source))
        };
        let opened = self.setup.database(&plan.map, port)?.and_then(open);
        Some(opened.map_err(|cause| Failure::new(format!("source {}: {cause}", port.name))))
    }
}
