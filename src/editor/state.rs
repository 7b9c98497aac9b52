//! What views read, and the requests by which they change it.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Id};

use super::commands::Command;
use crate::edit::{Document, Edit};
use crate::engine::{Preview, PreviewOutput, Setup};
use crate::map::{Map, NodePath, Place, Side};

/// A node of the trees. The grid below them and the Details pane follow it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Selection {
    #[default]
    Map,
    MapEvents,
    Parameters,
    Dictionaries,
    Script,
    /// A port, record or field.
    Node(NodePath),
    /// Of a port.
    AllEvents(NodePath),
    /// A port's Source Events or Target Events.
    PortEvents(NodePath),
    /// Of a port.
    AllRecords(NodePath),
    /// Of a record.
    RecordEvents(NodePath),
}

impl Selection {
    /// The port, record or field that it is or belongs to.
    pub fn path(&self) -> Option<&NodePath> {
        match self {
            Self::Map | Self::MapEvents | Self::Parameters | Self::Dictionaries | Self::Script => None,
            Self::Node(path)
            | Self::AllEvents(path)
            | Self::PortEvents(path)
            | Self::AllRecords(path)
            | Self::RecordEvents(path) => Some(path),
        }
    }

    pub fn node(&self) -> Option<&NodePath> {
        match self {
            Self::Node(path) => Some(path),
            _ => None,
        }
    }

    /// The tree that shows it.
    pub fn side(&self) -> Side {
        self.path().map_or(Side::Source, |path| path.side)
    }
}

/// The pane that was clicked last, which gets the keys and the commands that work on a selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Trees,
    Grid,
}

/// The open map, and all that is known of it.
#[derive(Default)]
pub struct Workspace {
    pub document: Document,
    /// `None` until the map is saved.
    pub file: Option<PathBuf>,
    /// The newest source samples, with the last output that a map without errors gave.
    pub preview: Option<Arc<Preview>>,
    /// The output is that of an earlier map, so its indices may no longer fit.
    pub is_stale: bool,
    /// The source, and the index into its sample's rows, that live values are shown for.
    pub current_row: (usize, usize),
    /// How many records of each source the preview reads.
    pub sample_size: usize,
    pub selection: Selection,
    pub pane: Pane,
}

impl Workspace {
    pub fn map(&self) -> &Map {
        self.document.map()
    }

    pub fn setup(&self) -> Setup {
        Setup { map_file: self.file.clone(), ..Setup::default() }
    }

    pub fn output(&self) -> Option<&PreviewOutput> {
        self.preview.as_ref()?.output.as_ref()
    }
}

/// A modal window. Dialogs stack: one may open another.
pub trait Dialog {
    /// Returns whether it stays open.
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool;
}

/// A closure keeps a small dialog's state in what it captures.
impl<F: FnMut(&Context, &Workspace, &mut Outbox) -> bool> Dialog for F {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        self(ctx, work, out)
    }
}

pub(super) enum Request {
    Edit(Edit),
    Typed(Edit, Id),
    EndTyping,
    Command(Command),
    Select(Selection),
    Focus(Pane),
    GoTo(Place),
    Open(Box<dyn Dialog>),
    Tell(String),
}

/// What the views ask for during a frame. The app does it, in order, when the frame is drawn.
#[derive(Default)]
pub struct Outbox(pub(super) Vec<Request>);

impl Outbox {
    /// One undo step. If the edit is refused, the user is told why.
    pub fn edit(&mut self, edit: Edit) {
        self.0.push(Request::Edit(edit));
    }

    /// Successive edits from one `input` are one undo step, until [`Self::end_typing`].
    pub fn typed(&mut self, edit: Edit, input: impl Hash + std::fmt::Debug) {
        self.0.push(Request::Typed(edit, Id::unique(input)));
    }

    pub fn end_typing(&mut self) {
        self.0.push(Request::EndTyping);
    }

    pub fn command(&mut self, command: Command) {
        self.0.push(Request::Command(command));
    }

    pub fn select(&mut self, selection: Selection) {
        self.0.push(Request::Select(selection));
    }

    pub fn focus(&mut self, pane: Pane) {
        self.0.push(Request::Focus(pane));
    }

    /// Selects whatever holds `place` and brings it into view.
    pub fn go_to(&mut self, place: Place) {
        self.0.push(Request::GoTo(place));
    }

    pub fn open(&mut self, dialog: impl Dialog + 'static) {
        self.0.push(Request::Open(Box::new(dialog)));
    }

    /// A passing message.
    pub fn tell(&mut self, message: impl Into<String>) {
        self.0.push(Request::Tell(message.into()));
    }
}
