//! Reads the schema files that the map's ports name, off the window's thread.

use std::path::PathBuf;
use std::sync::Arc;

use egui::Context;
use foldhash::HashMap;

use super::job::Lookup;
use super::state::Workspace;
use crate::edit::Outlines;
use crate::formats::schemas::{self, Outline};
use crate::map::Side;

/// A schema file, the side that it is read for, and its root.
pub type Wanted = (PathBuf, Side, String);

pub fn read((file, side, root): Wanted) -> Result<Arc<Outline>, String> {
    schemas::open(&file, side, &root).map(Arc::new).map_err(|error| error.to_string())
}

#[derive(Default)]
pub struct SchemaReader {
    lookups: HashMap<Wanted, Lookup<Wanted, Arc<Outline>>>,
}

impl SchemaReader {
    /// Brings `work` up to date with the ports as they are now, and with what has been read.
    pub fn deliver(&mut self, ctx: &Context, work: &mut Workspace) {
        let (mut outlines, mut errors, mut kept) = (Outlines::default(), HashMap::default(), HashMap::default());
        for (path, port) in work.map().all_ports() {
            let Some(schema) = &port.schema else { continue };
            let wanted = (work.folder().join(&schema.file), path.side, schema.root.clone());
            let lookup: &mut Lookup<_, _> =
                kept.entry(wanted.clone()).or_insert_with(|| self.lookups.remove(&wanted).unwrap_or_default());
            lookup.ask(ctx, wanted, read);
            match lookup.answer() {
                Some(Ok(outline)) if port.format.is_laid_out_like(&outline.format) => {
                    outlines.0.insert(path, Arc::clone(outline));
                }
                Some(Ok(outline)) => {
                    _ = errors.insert(path, format!("The schema describes {}.", outline.format.label()))
                }
                Some(Err(error)) => _ = errors.insert(path, format!("The schema cannot be read. {error}")),
                None => {}
            }
        }
        self.lookups = kept;
        let is_same = |(path, old): (_, &Arc<_>)| outlines.0.get(path).is_some_and(|new| Arc::ptr_eq(old, new));
        if outlines.0.len() != work.outlines.0.len() || !work.outlines.0.iter().all(is_same) {
            work.outlines_serial += 1;
        }
        (work.outlines, work.schema_errors) = (outlines, errors);
    }
}
