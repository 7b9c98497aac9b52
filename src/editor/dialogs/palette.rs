//! Lists to pick from by typing: the command palette, and the source field for a target field.

use egui::{Align2, Context, Frame, Id, Key, Modal, Modifiers, Theme, vec2};

use crate::edit::End;
use crate::editor::commands::Command;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{self, colors, font, size};
use crate::editor::views::map_field;
use crate::editor::widgets::{Column, Grid, TextInput, empty_state, inside, strip};
use crate::map::{BlockKind, Node, NodePath, Side};

pub(super) struct Entry<T> {
    pub value: T,
    pub text: String,
    pub group: String,
    pub note: String,
}

pub(super) struct Picker<T> {
    name: String,
    entries: Vec<Entry<T>>,
    query: String,
    /// Indices into `entries`, the best match first.
    matches: Vec<usize>,
    chosen: usize,
}

enum Picked<T> {
    NotYet,
    Value(T),
    Nothing,
}

impl<T: Clone> Picker<T> {
    pub fn new(name: String, entries: Vec<Entry<T>>) -> Self {
        Self { name, matches: (0..entries.len()).collect(), entries, query: String::new(), chosen: 0 }
    }

    fn search(&mut self) {
        let query = self.query.trim().to_lowercase();
        let rank = |(index, entry): (usize, &Entry<T>)| {
            let (text, group) = (entry.text.to_lowercase(), entry.group.to_lowercase());
            let fits = query.split_whitespace().all(|word| text.contains(word) || group.contains(word));
            fits.then(|| (text != query, text.find(&query).unwrap_or(usize::MAX), index))
        };
        let mut ranked: Vec<_> = self.entries.iter().enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        (self.matches, self.chosen) = (ranked.into_iter().map(|(_, _, index)| index).collect(), 0);
    }

    fn show(&mut self, ctx: &Context) -> Picked<T> {
        let pressed = |key| ctx.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let before = self.chosen;
        let by = isize::from(pressed(Key::ArrowDown)) - isize::from(pressed(Key::ArrowUp));
        self.chosen = self.chosen.saturating_add_signed(by).min(self.matches.len().saturating_sub(1));
        let mut is_picked = pressed(Key::Enter);

        let id = Id::unique("picker");
        let modal = Modal::new(id)
            .area(Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, 2.0 * size::TOP_BAR)))
            .backdrop_color(theme::colors_of(ctx.theme() == Theme::Dark).backdrop)
            .frame(Frame::window(&ctx.global_style()).inner_margin(size::GAP));
        let shown = modal.show(ctx, |ui| {
            ui.set_width(size::DIALOG_PATH.x);
            let input = TextInput::new(&self.name).hint(&self.name).show(ui, &mut self.query);
            if !input.has_focus() {
                input.request_focus();
            }
            if input.changed() {
                self.search();
            }
            let rect = strip(ui, size::LIST_HEIGHT);
            inside(ui, "matches", rect, Default::default(), |ui| {
                if self.matches.is_empty() {
                    empty_state(ui, "Nothing matches", "Try fewer letters.", None);
                    return;
                }
                let columns = match self.entries.iter().any(|entry| !entry.note.is_empty()) {
                    true => [
                        Column::growing("", size::COLUMN_WIDE, 1.0),
                        Column::growing("", size::COLUMN, 0.5),
                        Column::fixed("", size::COLUMN).right(),
                    ],
                    false => [
                        Column::fixed("", size::COLUMN),
                        Column::growing("", size::COLUMN, 1.0),
                        Column::fixed("", 0.0),
                    ],
                };
                let reveal = (self.chosen != before || input.changed()).then_some(self.chosen);
                Grid::new("matches", &columns, self.matches.len()).reveal(reveal).show(ui, |row| {
                    let (entry, colors) = (&self.entries[self.matches[row.index]], colors(row.ui));
                    if row.interact(&entry.text, row.index == self.chosen).clicked() {
                        (self.chosen, is_picked) = (row.index, true);
                    }
                    row.text(0, &entry.text, font::body(), colors.text);
                    row.text(1, &entry.group, font::small(), colors.faint);
                    row.text(2, &entry.note, font::small(), colors.muted);
                });
            });
        });
        match self.matches.get(self.chosen) {
            Some(index) if is_picked => Picked::Value(self.entries[*index].value.clone()),
            _ if shown.should_close() => Picked::Nothing,
            _ => Picked::NotYet,
        }
    }

    /// Returns whether it stays open.
    pub fn show_then(&mut self, ctx: &Context, then: impl FnOnce(T)) -> bool {
        match self.show(ctx) {
            Picked::NotYet => return true,
            Picked::Value(value) => then(value),
            Picked::Nothing => {}
        }
        false
    }
}

pub struct Palette(Picker<Command>);

impl Palette {
    pub fn new(ctx: &Context, available: &[Command]) -> Self {
        let offered = Command::all().filter(|(_, command)| available.contains(command) && *command != Command::Palette);
        let entries = offered.map(|(menu, value)| Entry {
            value,
            text: value.text().into(),
            group: menu.title(),
            note: value.shortcut_text(ctx),
        });
        Self(Picker::new("Type a command".into(), entries.collect()))
    }
}

impl Dialog for Palette {
    fn show(&mut self, ctx: &Context, _: &Workspace, out: &mut Outbox) -> bool {
        self.0.show_then(ctx, |command| out.command(command))
    }
}

pub fn pick_block(then: impl Fn(BlockKind, &Workspace, &mut Outbox)) -> impl Dialog {
    let entry = |kind: &BlockKind| Entry {
        value: *kind,
        text: kind.entry().name.into(),
        group: kind.entry().summary.into(),
        note: String::new(),
    };
    let mut picker = Picker::new("Kind of block".into(), BlockKind::ALL.iter().map(entry).collect());
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| picker.show_then(ctx, |kind| then(kind, work, out))
}

fn entry_for((value, text): (End, String), work: &Workspace) -> Entry<End> {
    let address = work.outlines.describe(work.map(), &value);
    let group = address.trim_end_matches("/.").rsplit_once('/').unwrap_or_default().0;
    // Of a long path, the end says most.
    let start = group.rmatch_indices('/').nth(1).filter(|(start, _)| *start > 0);
    let group = start.map_or(group.into(), |(start, _)| format!("…{}", &group[start..]));
    let note = match &value {
        End::Node(path) => work.map().field(path).and_then(|field| field.kind).map(|kind| kind.to_string()),
        End::Offer(..) => Some("in the schema".into()),
    };
    Entry { value, text, group, note: note.unwrap_or_default() }
}

/// Mapping by keyboard.
pub fn pick_source(target: End, work: &Workspace) -> impl Dialog + use<> {
    let map = work.map();
    let ports = || (0..map.sources.len()).map(|port| NodePath::port(Side::Source, port));
    let nodes = ports().flat_map(|port| map.descendants(&port)).filter(|(_, node)| matches!(node, Node::Field(_)));
    let offers = ports().flat_map(|port| work.outlines.offers(map, &End::Node(port), true));
    let fields = nodes.map(|(path, node)| (End::Node(path), node.name().into())).chain(offers);
    let name = format!("Source field for {}", work.outlines.name(map, &target));
    let mut picker = Picker::new(name, fields.map(|field| entry_for(field, work)).collect());
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        picker.show_then(ctx, |source| map_field(source, target.clone(), work, out))
    }
}

/// What an item that needs repair is to stand for now.
pub fn pick_replacement(broken: NodePath, work: &Workspace) -> impl Dialog + use<> {
    let found = work.outlines.replacements(work.map(), &broken);
    let name = format!("New place of {}", work.map().node(&broken).map_or("", Node::name));
    let mut picker = Picker::new(name, found.into_iter().map(|other| entry_for(other, work)).collect());
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        picker.show_then(ctx, |other| out.edit_or_tell(work.outlines.point_at(work.map(), &broken, &other)))
    }
}
