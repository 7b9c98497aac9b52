//! The panes of the window, and where each lies.

mod bars;
mod blocks;
mod details;
pub mod events;
mod results;
mod schema_details;
mod split;
mod start;
mod trees;

use std::path::PathBuf;

use egui::{Align, CentralPanel, Context, Frame, Layout, Rect, Ui, vec2};
use serde::{Deserialize, Serialize};

pub(super) use self::bars::Toast;
pub(super) use self::results::{Look, RecordTable, Tab, TextView};
pub(super) use self::trees::{after, listed_fields, map_field};
use self::{details::Details, events::EventsPane, results::Results, trees::Trees};
use super::commands::Command;
use super::databases::DatabaseList;
use super::keyboard;
use super::preview::PreviewWorker;
use super::state::{Outbox, Pane, Selection, Workspace};
use super::theme::{Splits, colors, size};
use super::widgets::{inside, strip, tab};
use crate::map::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ViewMode {
    Simple,
    Advanced,
    Blocks,
}

/// What is kept from one launch to the next.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Preferences {
    pub mode: ViewMode,
    pub recent: Vec<PathBuf>,
    splits: Splits,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { mode: ViewMode::Advanced, recent: Vec::new(), splits: Splits::default() }
    }
}

/// What the app knows and the bars show.
pub(super) struct Status {
    pub is_open: bool,
    pub available: Vec<Command>,
}

#[derive(Default)]
pub(super) struct Views {
    pub trees: Trees,
    pub blocks: blocks::Blocks,
    pub events: EventsPane,
    pub results: Results,
    /// Where the user has put the top of the Trace tab, which needs more room than the others.
    trace_split: Option<f32>,
    pub databases: DatabaseList,
    pub show_events_in_simple_view: bool,
    details: Details,
    /// Where the Details pane was drawn last.
    details_room: Option<Rect>,
}

/// Draws one pane, clipped to `rect`.
fn pane(ui: &mut Ui, name: &str, rect: Rect, content: impl FnOnce(&mut Ui)) {
    inside(ui, name, rect, Layout::top_down(Align::Min), |ui| {
        ui.shrink_clip_rect(rect);
        content(ui);
    });
}

fn is_pressed(ui: &Ui, rect: Rect) -> bool {
    ui.input(|input| input.pointer.any_pressed()) && ui.rect_contains_pointer(rect)
}

impl Views {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        status: &Status,
        preferences: &mut Preferences,
        work: &Workspace,
        out: &mut Outbox,
    ) {
        CentralPanel::default().frame(Frame::new().fill(colors(ui).surface)).show(ui, |ui| {
            let window = ui.max_rect();
            let (top, rest) = window.split_top_bottom_at_y(window.top() + size::TOP_BAR);
            let (middle, bottom) = rest.split_top_bottom_at_y(window.bottom() - size::STATUS_BAR);
            let show_events = &mut self.show_events_in_simple_view;
            pane(ui, "top bar", top, |ui| bars::top_bar(ui, status, preferences.mode, show_events, work, out));
            if status.is_open {
                self.trees.asked_tab.take().into_iter().for_each(|tab| self.details.ask_for(tab, work));
                let usual = (self.results.tab == Tab::Trace).then_some(preferences.splits.results);
                if let Some(usual) = usual {
                    preferences.splits.results = self.trace_split.unwrap_or(usual.min(size::TRACE_SPLIT));
                }
                self.map_panes(ui, middle, preferences, work, out);
                if let Some(usual) = usual {
                    self.trace_split = Some(std::mem::replace(&mut preferences.splits.results, usual));
                }
                pane(ui, "status bar", bottom, |ui| bars::status_bar(ui, work, out));
            } else {
                pane(ui, "start", rest, |ui| start::show(ui, &preferences.recent, out));
            }
            ui.painter().hline(top.x_range(), top.bottom(), (size::HAIRLINE, colors(ui).border));
        });
    }

    fn map_panes(
        &mut self,
        ui: &mut Ui,
        room: Rect,
        preferences: &mut Preferences,
        work: &Workspace,
        out: &mut Outbox,
    ) {
        let (mode, splits) = (preferences.mode, &mut preferences.splits);
        let above_results = if mode == ViewMode::Simple { &mut splits.simple_results } else { &mut splits.results };
        let (mut upper, lower) = split::rows(room, *above_results);
        if self.databases.is_open {
            let list = upper.with_max_x(upper.left() + size::SIDE_LIST);
            upper.min.x = list.right();
            pane(ui, "databases", list, |ui| self.databases.show(ui, work, out));
        }
        let (results, mut details) = split::columns(lower, splits.details);
        let (trees, grid) = match mode {
            ViewMode::Blocks => return self.block_panes(ui, room, work, out),
            ViewMode::Advanced => {
                // A form needs height more than the grid needs width.
                let (trees, grid) = split::rows(upper, splits.trees);
                details.min.y = grid.top();
                (Some(trees), Some(grid.with_max_x(details.left())))
            }
            ViewMode::Simple if self.show_events_in_simple_view => (None, Some(upper)),
            ViewMode::Simple => (Some(upper), None),
        };
        for (rect, owner, other) in [(trees, Pane::Trees, grid), (grid, Pane::Grid, trees)] {
            if rect.is_some_and(|rect| is_pressed(ui, rect) || other.is_none()) && work.pane != owner {
                out.focus(owner);
            }
        }
        if let Some(rect) = trees {
            pane(ui, "trees", rect, |ui| self.trees.show(ui, mode, &mut splits.sources, work, out));
        }
        if let Some(rect) = grid {
            pane(ui, "grid", rect, |ui| {
                let scope = if trees.is_some() { work.selection.clone() } else { scope_tabs(ui, work, out) };
                self.events.show(ui, &scope, work, out);
            });
        }
        self.details_room = Some(details);
        pane(ui, "results", results, |ui| self.results.show(ui, work, out));
        pane(ui, "details", details, |ui| self.details_pane(ui, work, out));
        if let Some((trees, _)) = trees.zip(grid) {
            split::row_handle(ui, "Resize the trees", upper, trees.bottom(), &mut splits.trees);
        }
        let divided = if details.top() < lower.top() { room.with_max_x(details.left()) } else { room };
        split::row_handle(ui, "Resize the preview", divided, upper.bottom(), above_results);
        split::column_handle(
            ui,
            "Resize the details",
            lower.with_min_y(details.top()),
            details.left(),
            &mut splits.details,
        );
        if let Some((_, grid)) = trees.zip(grid).filter(|_| work.pane == Pane::Grid) {
            ui.painter().hline(grid.x_range(), grid.top(), (size::HAIRLINE, colors(ui).accent));
        }
    }

    pub fn focus_details(&self, ctx: &Context) {
        self.details_room.into_iter().for_each(|room| keyboard::focus_first_in(ctx, room));
    }

    /// Once a frame, before it is drawn.
    pub fn tend(&mut self, ctx: &Context, previews: &PreviewWorker, work: &Workspace, out: &mut Outbox) {
        self.results.inquiry.tend(ctx, self.results.tab == Tab::Trace, previews, work, out);
        self.trees.light(self.results.inquiry.path(), work);
    }

    /// The selection already holds `place`.
    pub fn reveal(&mut self, place: &Place, work: &Workspace) {
        self.show_events_in_simple_view = work.pane == Pane::Grid;
        self.trees.reveal(place, work);
        self.events.reveal(place, work);
    }
}

/// The Simple View has no tree to choose a grid from, so it has tabs.
fn scope_tabs(ui: &mut Ui, work: &Workspace, out: &mut Outbox) -> Selection {
    let scope = match &work.selection {
        Selection::Map => Selection::MapEvents,
        other => other.path().map_or(other.clone(), |path| Selection::AllEvents(path.root())),
    };
    let ports = work.map().all_ports().map(|(path, port)| (Selection::AllEvents(path), port.name.as_str()));
    let rect = strip(ui, size::TAB_BAR);
    ui.painter().hline(rect.x_range(), rect.bottom(), (size::HAIRLINE, colors(ui).border));
    inside(ui, "scopes", rect.shrink2(vec2(size::PAD, 0.0)), Layout::left_to_right(Align::Center), |ui| {
        for (choice, name) in ports.chain(trees::MAP_PARTS) {
            if tab(ui, name, None, choice == scope).clicked() {
                out.select(choice);
            }
        }
    });
    scope
}
