//! What views read.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Pane, Selection};
use crate::edit::{Document, End, Outlines};
use crate::editor::databases::Logins;
use crate::editor::files::paths;
use crate::editor::job::discard;
use crate::editor::map_tests::Verdicts;
use crate::engine::{Checked, Failure, Outcome, Preview, PreviewOutput, Setup, check};
use crate::map::{Map, NodePath, Side};

const SAMPLE_SIZE: usize = 1000;
/// A map with a record of more fields than this starts with a tenth of the sample.
const WIDE_RECORD: usize = 1000;

/// A preview that takes long enough to notice.
#[derive(Clone, Copy)]
pub struct Waiting {
    /// Of the file that it is reading, if any.
    pub share_read: Option<f32>,
}

/// Where an event's `at` and `to` lead.
#[derive(Clone)]
pub struct Ends {
    pub at: Option<NodePath>,
    pub to: Option<NodePath>,
}

/// The open map, and all that is known of it.
pub struct Workspace {
    pub document: Document,
    /// It has the places of the document's map, and may be a few typed keys behind it.
    pub checked: Arc<Checked>,
    /// The revision of the document that `checked` is of.
    pub checked_revision: u64,
    /// One for each event.
    pub event_ends: Vec<Ends>,
    /// `None` until the map is saved.
    pub file: Option<PathBuf>,
    /// The newest source samples, with the last output that a map without errors gave.
    pub preview: Option<Arc<Preview>>,
    /// Grows with each new preview.
    pub preview_serial: u64,
    /// Why the engine gave no preview at all.
    pub preview_error: Option<String>,
    /// The output is that of an earlier map, so its indices may no longer fit.
    pub is_stale: bool,
    pub waiting: Option<Waiting>,
    /// The source, and the index into its sample's rows, that live values are shown for.
    pub current_row: (usize, usize),
    /// How many records of each source the preview reads.
    pub sample_size: usize,
    pub outlines: Outlines,
    /// Grows whenever `outlines` changes.
    pub outlines_serial: u64,
    /// Why a port's schema is not among them.
    pub schema_errors: foldhash::HashMap<NodePath, String>,
    pub logins: Logins,
    pub tests: Verdicts,
    pub selection: Selection,
    pub pane: Pane,
}

impl Default for Workspace {
    fn default() -> Self {
        Self::new(Document::default(), None)
    }
}

fn event_ends(map: &Map) -> Vec<Ends> {
    map.events.iter().map(|event| Ends { at: map.find(&event.at), to: map.find(&event.to) }).collect()
}

impl Workspace {
    pub fn new(document: Document, file: Option<PathBuf>) -> Self {
        let map = document.map();
        let is_wide = |path: &NodePath| map.record(path).is_some_and(|record| record.items.len() > WIDE_RECORD);
        let has_wide_record = Side::BOTH.into_iter().any(|side| map.records(side).iter().any(is_wide));
        Self {
            checked: Arc::new(check(map)),
            checked_revision: document.revision(),
            event_ends: event_ends(map),
            document,
            file,
            preview: None,
            preview_serial: 0,
            preview_error: None,
            is_stale: false,
            waiting: None,
            current_row: (0, 0),
            sample_size: if has_wide_record { SAMPLE_SIZE / 10 } else { SAMPLE_SIZE },
            outlines: Outlines::default(),
            outlines_serial: 0,
            schema_errors: Default::default(),
            logins: Logins::default(),
            tests: Verdicts::default(),
            selection: Selection::Map,
            pane: Pane::Trees,
        }
    }

    /// Follows a change of the document.
    pub(in crate::editor) fn recheck(&mut self) {
        self.set_checked(self.document.revision(), Arc::new(check(self.map())));
        self.mend_selection();
    }

    pub(in crate::editor) fn set_checked(&mut self, revision: u64, checked: Arc<Checked>) {
        discard(std::mem::replace(&mut self.checked, checked));
        (self.checked_revision, self.event_ends) = (revision, event_ends(self.map()));
    }

    pub(in crate::editor) fn awaits_check(&self) -> bool {
        self.checked_revision != self.document.revision()
    }

    /// Moves a selection that leads nowhere to the node before it, or above it.
    pub(in crate::editor) fn mend_selection(&mut self) {
        while let Some(path) = self.selection.path().filter(|path| self.map().node(path).is_none()) {
            self.selection = match (path.parent(), path.items.last()) {
                (Some(parent), Some(index @ 1..)) => Selection::Node(parent.child(index - 1)),
                (None, _) if path.port > 0 => Selection::Node(NodePath::port(path.side, path.port - 1)),
                (parent, _) => parent.map_or(Selection::Map, Selection::Node),
            };
        }
    }

    /// The node that a row stands for, or its place in a schema.
    pub fn end(&self, selection: &Selection) -> Option<End> {
        let Selection::Part(record, steps) = selection else { return selection.node().cloned().map(End::Node) };
        let from = self.outlines.route(self.map(), &End::Node(record.clone()))?;
        Some(End::Offer(record.root(), self.outlines.get(record)?.follow(&from, steps)?))
    }

    /// The selection, if it is a field or record of a schema that the map lacks.
    pub fn selected_offer(&self) -> Option<End> {
        let offer = self.end(&self.selection)?;
        let End::Offer(port, route) = &offer else { return None };
        let outline = self.outlines.get(port)?;
        let member = outline.member(&outline.item_route(route.clone()))?;
        ((member.is_record || member.leaf().is_some()) && self.outlines.locate(self.map(), &offer).is_none())
            .then_some(offer)
    }

    pub fn name(&self) -> String {
        match (&self.map().name, self.file.as_ref().and_then(|file| file.file_stem())) {
            (name, _) if !name.is_empty() => name.clone(),
            (_, stem) => stem.map_or("Untitled".into(), |stem| stem.to_string_lossy().into()),
        }
    }

    /// The folder that the map's files are relative to.
    pub fn folder(&self) -> PathBuf {
        paths::absolute(self.setup().folder())
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.document.is_modified() && (self.file.is_some() || *self.map() != Map::default())
    }

    /// The current row moved `by` rows, if the sample has that one.
    pub fn stepped_row(&self, by: isize) -> Option<(usize, usize)> {
        let (source, row) = self.current_row;
        let rows = self.preview.as_ref()?.sources.get(source)?.rows.len();
        row.checked_add_signed(by).filter(|row| *row < rows).map(|row| (source, row))
    }

    pub fn map(&self) -> &Map {
        self.document.map()
    }

    pub fn setup(&self) -> Setup {
        self.logins.fill(Setup { map_file: self.file.clone(), ..Setup::default() })
    }

    pub fn output(&self) -> Option<&PreviewOutput> {
        self.preview.as_ref()?.output.as_ref()
    }

    /// Whether the output is not that of the map as it is now.
    pub fn is_outdated(&self) -> bool {
        self.is_stale || self.waiting.is_some()
    }

    /// What a run of the map as it is now would fail on.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.output().filter(|_| !self.is_outdated())?.report.outcome {
            Outcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// `message` with the sources' files named without their folders, which would push the cause out of view.
    pub fn with_short_paths(&self, message: &str) -> String {
        let files = self.map().sources.iter().map(|source| self.setup().folder().join(&source.file));
        let files = files.filter(|file| file.file_name().is_some());
        files.fold(message.into(), |message, file| message.replace(&*file.to_string_lossy(), &paths::file_name(&file)))
    }
}
