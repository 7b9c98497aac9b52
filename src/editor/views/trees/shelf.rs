//! The pane beside the trees that things are dragged from: a second view of a tree, schemas, or text.

use std::mem::swap;

use egui::{Align, Layout, Rect, ScrollArea, Ui, vec2};
use foldhash::HashSet;

use super::carried::{self, Carried};
use super::outline::{Builder, Filter};
use super::schema_list::SchemaList;
use super::{Tree, Trees, listed_fields};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::views::{ViewMode, pane};
use crate::editor::widgets::{
    Button, Grid, TextInput, counted, empty_state, inside, padded, paint_icon, paint_text, segmented, strip, tab,
};
use crate::map::{Format, Side};

const TABS: [(Command, &str); 3] =
    [(Command::SecondView, "Second view"), (Command::ShowSchemas, "Schemas"), (Command::ShowFieldText, "Names")];

#[derive(Default)]
pub struct Shelf {
    /// The command of the tab that is open.
    open: Option<Command>,
    shows_targets: bool,
    second: Tree,
    folded: HashSet<String>,
    unfolded: HashSet<String>,
    built: Option<([u64; 2], Side, Filter)>,
    /// The rows being drawn are the second view's.
    pub is_drawing: bool,
    schemas: SchemaList,
    text: String,
}

impl Shelf {
    pub fn toggle(&mut self, command: Command, side: Side) {
        self.open = Some(command).filter(|_| self.open != Some(command));
        (self.shows_targets, self.schemas) = (side == Side::Target, SchemaList::default());
    }

    pub fn button(&mut self, ui: &mut Ui) {
        let button = Button::icon_only(icons::ICON_VERTICAL_SPLIT, "Second view, schemas and text");
        if button.lit(self.open.is_some()).clicked(ui) {
            self.toggle(self.open.unwrap_or(Command::SecondView), Side::Source);
        }
    }

    fn tabs(&mut self, ui: &mut Ui) {
        let bar = strip(ui, size::PANE_HEADER);
        ui.painter().hline(bar.x_range(), bar.bottom(), (size::HAIRLINE, colors(ui).border));
        inside(ui, "tabs", bar.shrink2(vec2(size::PAD, 0.0)), Layout::left_to_right(Align::Center), |ui| {
            for (command, title) in TABS {
                if tab(ui, title, None, self.open == Some(command)).clicked() {
                    self.open = Some(command);
                }
            }
        });
    }

    fn text(&mut self, ui: &mut Ui) {
        let items = listed_fields(&self.text);
        let handle = strip(ui, size::PANE_HEADER).shrink2(vec2(0.0, size::GAP));
        pane(ui, "handle", handle.expand2(vec2(0.0, size::GAP_SMALL)), |ui| {
            ui.add_space(size::GAP_SMALL);
            let (colors, count) = (colors(ui), counted(items.len() as u64, "field"));
            if items.is_empty() {
                let advice = "Type or paste the names of fields.";
                paint_text(ui, handle.shrink2(vec2(size::PAD, 0.0)), Align::Min, advice, font::small(), colors.faint);
                return;
            }
            Grid::new("handle", &[], 1).compact().show(ui, |row| {
                let (response, cell) = (row.interact("The listed fields", true), row.cell(0));
                paint_icon(
                    row.ui,
                    cell.left_center() + vec2(size::GAP, 0.0),
                    icons::ICON_DRAG_INDICATOR,
                    colors.accent,
                );
                let (rest, text) =
                    (cell.with_min_x(cell.left() + size::PAD_LARGE), format!("Drag {count} onto a tree"));
                paint_text(row.ui, rest, Align::Min, &text, font::body(), colors.text);
                carried::offer(&response, || Carried {
                    name: count.clone(),
                    items: items.clone(),
                    format: Format::Memory,
                });
            });
        });
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let input = TextInput::new("Field names").hint("One on each line, or a header row").mono().lines(6);
            padded(ui, |ui| input.show(ui, &mut self.text));
        });
    }
}

impl Trees {
    /// How much wider a tree on its own should be, for its columns and for the shelf.
    pub fn extra_width(&self, side: Side) -> f32 {
        self.trees[side as usize].columns.extra_width() + self.shelf.open.map_or(0.0, |_| size::PANE_MIN.x)
    }

    /// Returns the room that it leaves for the trees.
    pub(super) fn show_shelf(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) -> Rect {
        let room = ui.max_rect();
        let Some(open) = self.shelf.open else { return room };
        let (own, rest) = room.split_left_right_at_x(room.left() + size::PANE_MIN.x.min(room.width() / 2.5));
        pane(ui, "shelf", own, |ui| {
            self.shelf.tabs(ui);
            match open {
                Command::SecondView => self.second_view(ui, work, out),
                Command::ShowSchemas => self.shelf.schemas.show(ui, work),
                _ => self.shelf.text(ui),
            }
        });
        ui.painter().vline(own.right() - size::HAIRLINE, own.y_range(), (size::HAIRLINE, colors(ui).border));
        rest
    }

    /// The same rows as the tree's, with folds, a filter and a scroll position of their own.
    fn second_view(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let shelf = &mut self.shelf;
        let tools = strip(ui, size::TAB_BAR).shrink2(vec2(size::GAP, 0.0));
        inside(ui, "tools", tools, Layout::left_to_right(Align::Center), |ui| {
            segmented(ui, &mut shelf.shows_targets, &[(false, "Sources"), (true, "Targets")]);
            TextInput::new("Filter the second view").hint("Filter").show(ui, &mut shelf.second.filter.text);
        });
        let side = if shelf.shows_targets { Side::Target } else { Side::Source };
        let key = Some(([work.checked_revision, work.outlines_serial], side, shelf.second.filter.clone()));
        if shelf.built != key {
            let Shelf { second, folded, unfolded, .. } = &*shelf;
            let (map, facts, filter, outlines) = (work.map(), &self.facts, &second.filter, &work.outlines);
            let outline =
                Builder { map, facts, mode: ViewMode::Simple, filter, folded, unfolded, outlines }.build(side);
            (shelf.second.outline, shelf.built) = (outline, key);
        }
        let rows = shelf.second.outline.rows.len();
        if rows == 0 {
            empty_state(ui, "Nothing to show", &format!("Add a {} first.", side.noun()), None);
            return;
        }
        // Links end at the first view, and text is typed there.
        let (sockets, editing) = (self.sockets.len(), self.editing.take());
        self.swap_views(side);
        Grid::new("second view", &[], rows).compact().show(ui, |row| self.row(row, side, work, out));
        self.swap_views(side);
        self.sockets.truncate(sockets);
        self.editing = self.editing.take().or(editing);
        if self.built.is_none() {
            self.shelf.built = None;
        }
    }

    fn swap_views(&mut self, side: Side) {
        swap(&mut self.trees[side as usize], &mut self.shelf.second);
        swap(&mut self.folded, &mut self.shelf.folded);
        swap(&mut self.unfolded, &mut self.shelf.unfolded);
        self.shelf.is_drawing ^= true;
    }
}
