//! The source and target trees, and the links between them.

mod annotate;
mod carried;
mod choose;
mod columns;
mod commands;
mod drop;
mod facts;
mod header;
mod lane;
mod levels;
mod live;
mod markers;
mod offers;
mod outline;
mod paint;
mod row;
mod schema_list;
mod scripts;
mod shelf;
mod single;
mod trail;

use std::collections::BTreeSet;

use egui::{DragAndDrop, Id, LayerId, Order, Popup, Rect, Stroke, Ui, pos2};
use foldhash::HashSet;

pub use self::annotate::{carry_out, is_mandatory, look_up, new_dictionary, set_mandatory};
use self::drop::{Dragged, Landing};
pub use self::drop::{after, listed_fields};
use self::facts::Facts;
pub(super) use self::lane::curve;
use self::lane::{Line, Socket};
use self::live::Live;
pub use self::offers::map_field;
pub use self::outline::MAP_PARTS;
use self::outline::{Builder, Filter, Outline};
pub use self::scripts::title as script_title;
use super::{ViewMode, pane, split};
use crate::edit::Marker;
use crate::edit::{Annotation, Annotations};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Pane, Selection, Workspace};
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{Grid, GridOutput, counted, empty_state};
use crate::map::{Key, NodePath, Owner, Place, Side};

const NEW_FIELD: &str = "field";
const NEW_RECORD: &str = "Row";
/// How many of a value's inputs the source tree scrolls to.
const REVEALED_INPUTS: usize = 2;

#[derive(Default)]
struct Tree {
    filter: Filter,
    wants_filter_focus: bool,
    outline: Outline,
    /// The filter that `outline` was built with.
    applied: Filter,
    /// The rows at the ends of lit lines.
    lit: HashSet<usize>,
    /// A row of a newly lit path that is to come into view.
    due: Option<usize>,
    columns: columns::Columns,
}

/// A name or an expression that is being typed in its row.
struct Editing {
    path: NodePath,
    is_name: bool,
    /// The field, or its constant, was added for this typing.
    is_added: bool,
    /// The text so far and the text before, once the input has been drawn.
    texts: Option<(String, String)>,
}

impl Editing {
    fn name(path: NodePath) -> Self {
        Self { path, is_name: true, is_added: false, texts: None }
    }

    fn value(path: NodePath) -> Self {
        Self { path, is_name: false, is_added: false, texts: None }
    }

    fn id(&self) -> Id {
        Id::unique(("in place", &self.path, self.is_name))
    }
}

#[derive(Default)]
pub struct Trees {
    trees: [Tree; 2],
    folded: HashSet<String>,
    /// What a schema offers starts folded.
    unfolded: HashSet<String>,
    /// The row whose drag began last, unless it was one of several.
    held: Option<Selection>,
    /// Several selected nodes of one tree.
    marked: BTreeSet<NodePath>,
    editing: Option<Editing>,
    shelf: shelf::Shelf,
    /// The tab that the Details pane is to show next.
    pub asked_tab: Option<Annotation>,

    facts: Facts,
    annotations: Annotations,
    lines: Vec<Line>,
    /// What a value that is being explained has come through.
    path: Vec<NodePath>,
    live: Live,
    // What each of those was worked out for.
    facts_revision: Option<u64>,
    built: Option<([u64; 2], ViewMode)>,
    followed: Option<Selection>,
    live_key: Option<(u64, (usize, usize))>,

    // Gathered while a frame is drawn.
    sockets: Vec<Socket>,
    landing: Option<Landing>,
}

impl Trees {
    pub(super) fn show(&mut self, ui: &mut Ui, mode: ViewMode, share: &mut f32, work: &Workspace, out: &mut Outbox) {
        let reveal = self.update(mode, work);
        self.take_keys(ui, work, out);

        let room = self.show_shelf(ui, work, out);
        let growth = self.trees[Side::Source as usize].columns.growth(room, *share);
        let mut grown = *share + growth;
        let (sources, rest) = split::columns(room, grown);
        let lane_width = size::LANE.clamp(room.width() * size::LANE_SHARE).round();
        let lane_width = lane_width.min(rest.width() - size::PANE_MIN.x).max(0.0);
        let (lane, targets) = rest.split_left_right_at_x(rest.left() + lane_width);
        ui.painter().rect_filled(lane, 0, colors(ui).sunken);

        let grids = [(Side::Source, sources), (Side::Target, targets)].map(|(side, rect)| {
            let mut grid = GridOutput { viewport: rect, top: rect.top() };
            pane(ui, side.noun(), rect, |ui| grid = self.tree(ui, side, reveal, work, out));
            grid
        });
        lane::stepper(ui, lane.with_max_y(lane.top() + size::PANE_HEADER), work, out);
        ui.painter().vline(lane.right(), lane.y_range(), (size::HAIRLINE, colors(ui).border));
        split::column_handle(ui, "Resize the sources", room, lane.left(), &mut grown);
        if grown != *share + growth {
            *share = grown - growth;
        }
        lane::links(ui, lane, &grids, &self.lines, &self.sockets);
        self.drag_sockets(ui, work);
        self.finish_drag(ui, lane, &grids, work, out);
    }

    fn take_keys(&mut self, ui: &Ui, work: &Workspace, out: &mut Outbox) {
        let is_free = ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
        if work.pane == Pane::Trees && is_free && self.editing.is_none() && !Popup::is_any_open(ui.ctx()) {
            self.arrow_keys(ui.ctx(), work, out);
            commands::paste_fields(ui.ctx(), work, out);
        }
    }

    /// Brings the cached rows, lines and values up to date. Returns whether the selection has moved.
    fn update(&mut self, mode: ViewMode, work: &Workspace) -> bool {
        let (map, revision) = (work.map(), work.checked_revision);
        if self.facts_revision.replace(revision) != Some(revision) {
            self.facts = Facts::of(work);
            self.annotations = Annotations::of(map);
            for (tree, side) in self.trees.iter_mut().zip(Side::BOTH) {
                tree.columns.follow(map, &self.annotations, side);
            }
            self.marked.clear();
        }
        let has_left_blocks =
            mode != ViewMode::Blocks && self.built.as_ref().is_some_and(|built| built.1 == ViewMode::Blocks);
        let has_moved = has_left_blocks || self.followed.as_ref() != Some(&work.selection);
        if has_moved {
            self.followed = Some(work.selection.clone());
            for above in outline::holders(map, &work.selection) {
                if self.folded.remove(&outline::name_of(map, &above)) {
                    self.built = None;
                }
            }
        }
        let key = Some(([revision, work.outlines_serial], mode));
        let (is_outdated, mut is_rebuilt) = (std::mem::replace(&mut self.built, key) != key, false);
        for (tree, side) in self.trees.iter_mut().zip(Side::BOTH) {
            if is_outdated || tree.applied != tree.filter {
                let builder = Builder {
                    map,
                    facts: &self.facts,
                    mode,
                    filter: &tree.filter,
                    folded: &self.folded,
                    unfolded: &self.unfolded,
                    outlines: &work.outlines,
                };
                (tree.outline, tree.applied, is_rebuilt) = (builder.build(side), tree.filter.clone(), true);
            }
        }
        if is_rebuilt || has_moved {
            self.trace_lines(&work.selection);
        }
        let key = Some((work.preview_serial, work.current_row));
        if std::mem::replace(&mut self.live_key, key) != key {
            self.live = Live::of(work);
        }
        let is_shown = |path: &NodePath| self.trees[path.side as usize].outline.row_of(&work.selection).is_some();
        if self
            .editing
            .as_ref()
            .is_some_and(|editing| work.selection.node() != Some(&editing.path) || !is_shown(&editing.path))
        {
            self.editing = None;
        }
        has_moved || self.editing.as_ref().is_some_and(|editing| editing.texts.is_none())
    }

    /// Lights up the path of a value in place of the selection's links, or with no path those again.
    pub fn light(&mut self, path: &[NodePath], work: &Workspace) {
        let (map, selection) = (work.map(), &work.selection);
        if self.path != path {
            self.path = path.into();
            let (sources, is_free) =
                (&mut self.trees[Side::Source as usize], selection.node().is_none_or(|own| own.side == Side::Target));
            let fields = path.iter().filter(|own| is_free && own.side == Side::Source && map.field(own).is_some());
            sources.due = fields.take(REVEALED_INPUTS).filter_map(|own| sources.outline.anchor_of(own)).max();
            self.trace_lines(selection);
        }
    }

    fn trace_lines(&mut self, selection: &Selection) {
        let [sources, targets] = &self.trees;
        let line = |link: &facts::Link| {
            let anchor = |tree: &Tree, path: &NodePath, marker: Option<Marker>| {
                let end = marker.and_then(|marker| tree.outline.row_of(&Selection::Marker(path.clone(), marker)));
                end.or_else(|| tree.outline.anchor_of(path))
            };
            let at_target = link.marker.and(Some(Marker::Group));
            let rows = [anchor(sources, &link.source, link.marker)?, anchor(targets, &link.target, at_target)?];
            let is_lit = match selection {
                _ if !self.path.is_empty() => self.path.contains(&link.source) && self.path.contains(&link.target),
                Selection::Marker(path, marker) => {
                    *path == link.source && link.marker == Some(*marker)
                        || *path == link.target && link.marker.is_some()
                }
                _ => selection.node().is_some_and(|path| *path == link.source || *path == link.target),
            };
            Some(Line { rows, is_event: link.is_event, is_lit })
        };
        self.lines = self.facts.links.iter().filter_map(line).collect();
        self.lines.sort_by_key(|line| line.is_lit);
        for (side, tree) in self.trees.iter_mut().enumerate() {
            tree.lit = self.lines.iter().filter(|line| line.is_lit).map(|line| line.rows[side]).collect();
            let own = self.path.iter().filter(|path| path.side as usize == side);
            tree.lit.extend(own.filter_map(|path| tree.outline.anchor_of(path)));
        }
    }

    fn tree(&mut self, ui: &mut Ui, side: Side, reveal: bool, work: &Workspace, out: &mut Outbox) -> GridOutput {
        if let Some(folds) = header::show(ui, side, &mut self.trees[side as usize], &mut self.shelf, work, out) {
            self.fold_all(side, folds, work, out);
            ui.ctx().request_repaint();
        }
        if side == Side::Source {
            // Clear of the sockets on its edge.
            ui.spacing_mut().scroll.bar_outer_margin = size::GAP;
        }
        self.trees[side as usize].columns.titles(ui, side);
        let outline = &self.trees[side as usize].outline;
        let (rows, reveal) = (outline.rows.len(), outline.row_of(&work.selection).filter(|_| reveal));
        let last = outline.rows.iter().rev().find_map(|row| row.node.path().cloned());
        let grid = Grid::new("tree", &[], rows).compact().reveal(reveal.or(self.trees[side as usize].due.take()));
        let mut grid = grid.show(ui, |row| self.row(row, side, work, out));
        if let Some(ancestor) = trail::show(ui, &mut grid, &self.trees[side as usize].outline, work.map()) {
            out.select(Selection::Node(ancestor));
            self.followed = None;
        }
        self.sockets.retain(|socket| socket.node.side() != side || grid.viewport.y_range().contains(socket.center.y));
        let below = grid.viewport.with_min_y(grid.top + rows as f32 * size::ROW);
        let advise = |ui: &mut Ui, title: &str, advice: &str, button: Option<&str>| {
            let mut clicked = false;
            pane(ui, "advice", below, |ui| clicked = empty_state(ui, title, advice, button));
            clicked
        };
        let has_fields = rows > work.map().ports(side).len();
        match last {
            None => {
                let (title, advice, command) = match side {
                    Side::Source => ("No source yet", "Add the file that the map reads.", Command::AddSource),
                    Side::Target => ("No target yet", "Add the file that the map writes.", Command::AddTarget),
                };
                if advise(ui, title, advice, Some(command.text())) {
                    out.command(command);
                }
            }
            Some(_) if self.trees[side as usize].filter.is_active() && !has_fields => {
                if advise(ui, "No field matches", "The filter hides them all.", Some("Show all fields")) {
                    self.trees[side as usize].filter = Filter::default();
                }
            }
            Some(last) => {
                let record = if work.map().field(&last).is_some() { last.parent() } else { None };
                carried::take(ui, below, record.as_ref().unwrap_or(&last), work, out);
                self.empty_space(ui, below, &last, work)
            }
        }
        grid
    }

    /// The room beneath the last row takes fields for the last record, and records for its port.
    fn empty_space(&mut self, ui: &Ui, rect: Rect, last: &NodePath, work: &Workspace) {
        let Some(dragged) = DragAndDrop::payload::<Dragged>(ui.ctx()).filter(|_| ui.rect_contains_pointer(rect)) else {
            return;
        };
        let map = work.map();
        let holds_field = dragged.0.first().is_some_and(|path| map.field(path).is_some());
        let record = if map.field(last).is_some() { last.parent() } else { Some(last.clone()) };
        let onto = record.filter(|_| holds_field).unwrap_or(last.root());
        self.landing = drop::landing(map, &dragged.0, &Selection::Node(onto), 1.0).map(|(landing, _)| landing);
        if self.landing.is_some() {
            ui.painter().hline(
                rect.x_range().shrink(size::ROW_INSET),
                rect.top(),
                (size::UNDERLINE, colors(ui).accent),
            );
        }
    }

    fn finish_drag(&mut self, ui: &Ui, lane: Rect, grids: &[GridOutput; 2], work: &Workspace, out: &mut Outbox) {
        carried::paint_label(ui);
        let landing = self.landing.take();
        let Some((dragged, pointer)) = DragAndDrop::payload::<Dragged>(ui.ctx()).zip(ui.ctx().pointer_latest_pos())
        else {
            return;
        };
        let is_across = Rect::from_min_max(lane.min, grids[1].viewport.max).contains(pointer);
        let landing = landing.or_else(|| markers::landing_nowhere(self.held.as_ref().filter(|_| is_across)?));
        if ui.input(|input| input.pointer.any_released()) {
            DragAndDrop::clear_payload(ui.ctx());
            return landing.into_iter().for_each(|landing| landing.perform(ui.ctx(), &dragged.0, work, out));
        }
        let Some(first) = self.held.clone().or(dragged.0.first().cloned().map(Selection::Node)) else { return };
        let (colors, side) = (colors(ui), first.side() as usize);
        let outline = &self.trees[side].outline;
        let row = outline.row_of(&first).or_else(|| outline.anchor_of(first.node()?));
        let painter = ui.ctx().layer_painter(LayerId::new(Order::Tooltip, Id::unique("dragged rows")));
        if let Some(row) =
            row.filter(|_| !grids[side].viewport.contains(pointer) && pointer.x > grids[0].viewport.left())
        {
            let y = grids[side].viewport.y_range().clamp(grids[side].top + (row as f32 + 0.5) * size::ROW);
            let from = pos2([lane.left(), lane.right()][side], y);
            lane::curve(&painter, from, pointer, Stroke::new(size::LINK_LIT, colors.accent), false);
        }
        let name = match dragged.0.len() {
            _ if let Selection::Marker(path, marker) = &first => marker.title(work.map(), path).into(),
            0 | 1 => work.end(&first).map(|end| work.outlines.name(work.map(), &end)).unwrap_or_default(),
            many => counted(many as u64, "item"),
        };
        let text = landing
            .map_or(name.clone(), |landing| format!("{name} · {}", landing.advice(ui.ctx(), work.map(), &dragged.0)));
        drop::paint_label(ui, pointer, text);
    }

    pub(super) fn reveal(&mut self, place: &Place, work: &Workspace) {
        self.followed = None;
        let tree = &mut self.trees[work.selection.side() as usize];
        if tree.outline.row_of(&work.selection).is_none() {
            tree.filter = Filter::default();
        }
        if let (Owner::Node(path), Key::Value) = (&place.owner, place.key)
            && work.map().text(place).is_some_and(|text| !text.contains('\n'))
        {
            self.editing = Some(Editing::value(path.clone()));
        }
    }
}
