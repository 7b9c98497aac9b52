//! The Blocks view: the flow, and the settings, tree and data of what is selected in it.

mod chart;
mod flow;
mod settings;

use egui::{Id, Rect, Ui};

use self::chart::{Chart, Stage};
use super::{Tab, Views, after, is_pressed, pane, split};
use crate::edit::{Edit, add_block};
use crate::editor::commands::Command;
use crate::editor::dialogs::pick_block;
use crate::editor::state::{Outbox, Pane, Selection, Workspace};
use crate::editor::theme::size;
use crate::editor::widgets::{empty_state, key_title};
use crate::engine::{Failure, Severity};
use crate::map::{BlockKey, BlockKind, Key, Map, NodePath, Owner, Place, Side};

#[derive(Default)]
pub struct Blocks {
    chart: Chart,
    /// The revision that `chart` is of.
    charted: Option<u64>,
    /// A selected block that has no output to stand for it in the selection.
    portless: Option<Stage>,
    /// What was last scrolled into view, and whose data was last turned to.
    revealed: Option<Stage>,
    /// A command that a control answers when it is next drawn.
    asked: Option<Command>,
    typing_in: Option<Id>,
    /// Where the user has put the divisions.
    splits: Option<[f32; 3]>,
}

/// The stage that a place belongs to. An event belongs to the port that it is at.
fn stage_at(map: &Map, place: &Place) -> Option<Stage> {
    match &place.owner {
        Owner::Block(block) => Some(Stage::Block(*block)),
        Owner::Node(path) => Some(Stage::holding(map, path)),
        owner => Some(Stage::holding(map, &map.find(&map.events.get(owner.event()?)?.at)?)),
    }
}

/// A stage's problems, and the failure of the preview if it lies there.
fn troubles(work: &Workspace, stage: &Stage) -> Vec<(Severity, String)> {
    let is_here = |place: &Place| stage_at(work.map(), place).as_ref() == Some(stage);
    let worded = |place: &Place, message: &str| match (&place.owner, place.key) {
        (Owner::Block(_), Key::Whole) => message.to_owned(),
        (Owner::Block(_), Key::Block(BlockKey::Edit(edit, _))) => format!("Edit {}: {message}", edit + 1),
        (Owner::Block(_), key) => format!("{}: {message}", key_title(key.name())),
        _ => format!("{}: {message}", work.map().describe(place)),
    };
    let problems = work.checked.problems.iter().filter(|problem| is_here(&problem.place));
    let problems = problems.map(|problem| (problem.severity, worded(&problem.place, &problem.message)));
    let failure = failure_at(work, stage).map(|failure| (Severity::Error, work.with_short_paths(&failure.message)));
    problems.chain(failure).collect()
}

/// The preview's run gets only to the ports that the map uses; the others fail in their samples.
fn failure_at(work: &Workspace, stage: &Stage) -> Option<Failure> {
    let map = work.map();
    let is_here = |place: &Place| stage_at(map, place).as_ref() == Some(stage);
    if let Some(failure) = work.failure().filter(|failure| failure.place.as_ref().is_some_and(is_here)) {
        return Some(failure.clone());
    }
    let error = |port: &NodePath| {
        work.preview.as_ref()?.sources.get(port.port).filter(|_| port.side == Side::Source)?.error.clone()
    };
    match stage {
        Stage::Port(port) => Some(Failure { message: error(port)?, place: None }),
        // What is wrong with an input is shown there, and a block with problems says those.
        Stage::Block(_) if work.checked.obstacle().is_some() => None,
        Stage::Block(block) if map.block_inputs(*block).iter().any(|input| error(input).is_some()) => None,
        Stage::Block(block) => {
            let message = map.block_outputs(*block).find_map(|output| error(&output))?;
            Some(Failure { message, place: Some(Owner::Block(*block).at(Key::Whole)) })
        }
    }
}

/// Adds a block that reads what is selected.
fn add(kind: BlockKind, takes_over: bool, work: &Workspace, out: &mut Outbox) {
    let Some(at) = work.selection.path() else { return };
    match add_block(work.map(), kind, at, takes_over, work.preview.as_deref()) {
        Ok((edit, output)) => {
            out.edit(edit);
            out.select(Selection::Node(output));
        }
        Err(refusal) => out.tell(refusal.0),
    }
}

impl Blocks {
    fn selected(&self, work: &Workspace) -> Option<Stage> {
        let exists = |stage: &Stage| matches!(stage, Stage::Block(block) if *block < work.map().blocks.len());
        work.selection.path().map(|path| Stage::holding(work.map(), path)).or(self.portless.clone().filter(exists))
    }

    /// Whether a command is the flow's while the Blocks view shows. The tree has those for sources and targets.
    pub fn takes(&self, command: Command, work: &Workspace) -> bool {
        let is_own = command == Command::Add || matches!(self.selected(work), Some(Stage::Block(_)));
        command.follows_pane() && work.pane == Pane::Grid && is_own
    }

    pub fn can(&self, command: Command, work: &Workspace) -> bool {
        let map = work.map();
        match (command, self.selected(work)) {
            (Command::Add | Command::AddBlock | Command::AddBranch, _) => work.selection.path().is_some_and(|path| {
                path.side == Side::Source || map.port(path).is_some_and(|port| port.format.is_memory())
            }),
            (Command::MoveUp, Some(Stage::Block(block))) => block > 0,
            (Command::MoveDown, Some(Stage::Block(block))) => block + 1 < map.blocks.len(),
            (_, stage) => matches!(stage, Some(Stage::Block(_))),
        }
    }

    pub fn perform(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        let map = work.map();
        let (edit, lands_at) = match (command, self.selected(work)) {
            (Command::MoveUp, Some(Stage::Block(from))) => (Edit::MoveBlock { from, index: from - 1 }, from - 1),
            (Command::MoveDown, Some(Stage::Block(from))) => (Edit::MoveBlock { from, index: from + 2 }, from + 1),
            (Command::Duplicate, Some(Stage::Block(own))) => {
                (Edit::InsertBlock { index: own + 1, block: map.blocks[own].clone(), takes_over: false }, own + 1)
            }
            (Command::Delete, Some(Stage::Block(block))) => {
                let input = map.block_inputs(block).first().map(|port| map.address(port)).unwrap_or_default();
                out.edit(Edit::DeleteBlock(block));
                self.portless = None;
                return out
                    .select(after(map, Edit::DeleteBlock(block)).find(&input).map_or(Selection::Map, Selection::Node));
            }
            (Command::Add | Command::AddBlock | Command::AddBranch, _) => {
                let takes_over = command != Command::AddBranch;
                return out.open(pick_block(move |kind, work, out| add(kind, takes_over, work, out)));
            }
            (Command::Change, _) => return self.asked = Some(Command::Rename),
            _ => return self.asked = Some(command),
        };
        let output = after(map, edit.clone()).block_outputs(lands_at).next();
        out.edit(edit);
        self.portless = output.is_none().then_some(Stage::Block(lands_at));
        out.select(output.map_or(Selection::Map, Selection::Node));
    }
}

impl Views {
    pub(super) fn block_panes(&mut self, ui: &mut Ui, room: Rect, work: &Workspace, out: &mut Outbox) {
        let [mut width, mut height, mut tree_width] = self.blocks.splits.unwrap_or(size::FLOW_SPLITS);
        let (left, settings) = split::columns(room, width);
        let (flow, lower) = split::rows(left, height);
        let growth = self.trees.extra_width(work.selection.side()) / lower.width();
        let mut grown = tree_width + growth;
        let (tree, results) = split::columns(lower, grown);
        for (rect, owner) in [(flow, Pane::Grid), (tree, Pane::Trees)] {
            if is_pressed(ui, rect) && work.pane != owner {
                out.focus(owner);
            }
        }
        let (stage, port) = (self.blocks.selected(work), work.selection.path().map(NodePath::root));
        if let Some((first, _)) = work.map().all_ports().next().filter(|_| stage.is_none()) {
            out.select(Selection::Node(first));
        }
        if stage != self.blocks.revealed && matches!(self.results.tab, Tab::Preview | Tab::Source) {
            let is_target = port.as_ref().is_some_and(|port| port.side == Side::Target);
            self.results.tab = if is_target { Tab::Preview } else { Tab::Source };
        }
        pane(ui, "flow", flow, |ui| self.blocks.flow(ui, work, out));
        pane(ui, "output", tree, |ui| match &port {
            Some(port) => self.trees.show_port(ui, port, work, out),
            None => {
                _ = empty_state(ui, "No tree to show", "The records and fields of what is selected show here.", None)
            }
        });
        pane(ui, "results", results, |ui| self.results.show(ui, work, out));
        self.details_room = Some(settings);
        pane(ui, "details", settings, |ui| match stage {
            _ if self.results.inquiry.has_question() => self.results.inquiry.show(ui, work, out),
            Some(Stage::Block(block)) if work.selection.node().is_none_or(NodePath::is_port) => {
                self.blocks.settings(ui, block, work, out)
            }
            _ => self.details.show(ui, work, out),
        });
        split::column_handle(ui, "Resize the tree", lower, tree.right(), &mut grown);
        if grown != tree_width + growth {
            tree_width = grown - growth;
        }
        split::row_handle(ui, "Resize the flow", left, flow.bottom(), &mut height);
        split::column_handle(ui, "Resize the settings", room, left.right(), &mut width);
        self.blocks.splits = Some([width, height, tree_width]);
    }

    /// In the other views, a block's output has the block's settings as its details.
    pub(super) fn details_pane(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        match work.selection.path().filter(|path| path.is_port()).and_then(|port| work.map().block_at(port)) {
            _ if self.results.inquiry.has_question() => self.results.inquiry.show(ui, work, out),
            Some(block) => self.blocks.settings(ui, block, work, out),
            None => self.details.show(ui, work, out),
        }
    }
}
