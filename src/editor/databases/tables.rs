//! Tables and queries as records.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use egui::Context;

use crate::edit::Edit;
use crate::editor::job::Job;
use crate::editor::state::{Dialog, Outbox, Selection, Workspace};
use crate::editor::widgets::Question;
use crate::engine::Setup;
use crate::formats::database::{self, Address, Catalogue, HoleKind, Statement, Syntax, TableName, Template};
use crate::map::{Field, Item, Map, NodePath, Record, Side};
use crate::script::spell_name;
use crate::value::Value;

/// How long a database may take before the window says that it is waiting.
const PATIENCE: Duration = Duration::from_millis(300);

pub fn read<T>(
    address: &Address,
    work: impl FnOnce(&mut Catalogue) -> Result<T, database::Error>,
) -> Result<T, String> {
    Catalogue::open(address, Arc::new(|| false)).and_then(|mut open| work(&mut open)).map_err(|error| error.to_string())
}

/// A SQLite file that a run would create has no tables yet.
pub fn list(address: &Address, side: Side) -> Result<Vec<TableName>, String> {
    match address {
        Address::Sqlite(file)
            if side == Side::Target && !file.exists() && file.parent().is_some_and(|own| own.is_dir()) =>
        {
            Ok(Vec::new())
        }
        _ => read(address, Catalogue::tables),
    }
}

fn outside_name<'a>(name: &'a str, path: &'a str) -> &'a str {
    if path.is_empty() { name } else { path }
}

fn field_for<'a>(record: &'a Record, column: &str) -> Option<&'a Field> {
    record.fields().find(|field| outside_name(&field.name, &field.path).eq_ignore_ascii_case(column))
}

/// The columns by which `table` refers to the table of `parent`, each with the field of `parent` that it matches.
pub fn link(
    catalogue: &mut Catalogue,
    table: &TableName,
    parent: &Record,
) -> Result<Option<Vec<(String, String)>>, database::Error> {
    let own = outside_name(&parent.name, &parent.path).rsplit('.').next().unwrap_or_default();
    let matched = |(_, pairs): (String, Vec<(String, String)>)| {
        pairs.into_iter().map(|(column, other)| Some((column, spell_name(&field_for(parent, &other)?.name)))).collect()
    };
    Ok(catalogue.references(table)?.into_iter().filter(|(other, _)| other.eq_ignore_ascii_case(own)).find_map(matched))
}

/// A table as a child of the record that script names `parent`. A source gets the query for its parent's rows, and a
/// target's foreign key gets its value.
pub fn child(
    address: &Address,
    table: &TableName,
    mut record: Record,
    pairs: &[(String, String)],
    parent: &str,
    side: Side,
) -> Record {
    if side == Side::Source {
        record.query = database::child_query(address.dialect(), table, &record, pairs);
        return record;
    }
    for item in &mut record.items {
        if let Item::Field(field) = item
            && let Some((_, other)) = pairs.iter().find(|(column, _)| *column == field.name)
        {
            (field.value, field.generated) = (format!("{parent}.{other}"), false);
        }
    }
    record
}

/// A query with the parameters' values, and Null for each field of a parent.
pub fn statement(query: &str, address: &Address, map: &Map, setup: &Setup) -> Result<Statement, String> {
    let template = Template::parse(query, Syntax::Query, address.dialect()).map_err(|(_, message)| message)?;
    let value = |hole: &database::Hole| match hole.kind {
        HoleKind::Parameter => setup.parameter(map, &query[hole.span.clone()]).map(Value::from),
        _ => Ok(Value::Null),
    };
    let values = template.holes.iter().map(value).collect::<Result<Vec<_>, _>>()?;
    template.fill(&values).map_err(|error| error.to_string())
}

/// An edit that needs a database's answer, and what to select afterwards.
pub type Outcome = (Edit, NodePath);

/// Makes an edit in the background. If that takes long, the user can give up.
pub fn edit_from(
    ctx: &Context,
    address: Address,
    make: impl FnOnce(&mut Catalogue) -> Result<Outcome, database::Error> + Send + 'static,
) -> impl Dialog + 'static {
    let (is_cancelled, started, mut revision) = (Arc::new(AtomicBool::new(false)), Instant::now(), None);
    let (flag, text) = (Arc::clone(&is_cancelled), format!("Waiting for {address}."));
    let mut job = Some(Job::spawn(ctx, move || {
        let open = Catalogue::open(&address, Arc::new(move || flag.load(Relaxed)));
        open.and_then(|mut catalogue| make(&mut catalogue)).map_err(|error| error.to_string())
    }));
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let has_changed = *revision.get_or_insert(work.document.revision()) != work.document.revision();
        match Job::take(&mut job) {
            Some(Ok(_)) if has_changed => out.tell("The map has changed meanwhile. Try again."),
            Some(Ok((edit, path))) => {
                out.edit(edit);
                out.select(Selection::Node(path));
            }
            Some(Err(error)) => out.tell(error),
            None if started.elapsed() < PATIENCE => ctx.request_repaint_after(PATIENCE),
            None => {
                let question =
                    Question { title: "Reading the database…", text: &text, choices: &[], decline: "Cancel" };
                is_cancelled.store(question.show(ctx).is_some(), Relaxed);
            }
        }
        job.is_some() && !is_cancelled.load(Relaxed)
    }
}

/// Gives a record a field for each column of its table or query that it lacks.
pub fn add_missing_fields(ctx: &Context, path: &NodePath, record: Record, work: &Workspace, out: &mut Outbox) {
    let (map, setup, path) = (work.map(), work.setup(), path.clone());
    let Some((port, present)) = map.port(&path).zip(map.record(&path).cloned()) else { return };
    if let Some(need) = super::Need::of(map, port, &setup) {
        return out.open(super::ask_to_connect(vec![need], None));
    }
    let asked = setup.database(map, port).map(|address| {
        let address = address?;
        let query = (!record.query.trim().is_empty()).then(|| statement(&record.query, &address, map, &setup));
        Ok::<_, String>((address, query.transpose()?))
    });
    let (address, query) = match asked {
        Some(Ok(asked)) => asked,
        Some(Err(error)) => return out.tell(error),
        None => return,
    };
    let make = move |catalogue: &mut Catalogue| {
        let mut items = match query {
            Some(query) => catalogue.fields_of(&query)?,
            None => {
                let table = catalogue.table(outside_name(&record.name, &record.path))?;
                catalogue.record_of(&table, path.side)?.items
            }
        };
        items.retain(|item| field_for(&present, item.name()).is_none());
        if items.is_empty() {
            return Err(database::Error::Refused("The record has a field for every column.".into()));
        }
        let index = present.items.iter().rposition(|item| item.as_field().is_some()).map_or(0, |last| last + 1);
        Ok((Edit::InsertItems { parent: path.clone(), index, items }, path))
    };
    out.open(edit_from(ctx, address, make));
}
