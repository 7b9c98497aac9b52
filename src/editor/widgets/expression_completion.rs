//! The list of completions under an expression input. egui's own replaces only the word before the cursor, which is
//! not enough for `[Unit Price]`.

use std::ops::Range;
use std::sync::Arc;

use egui::{Align, Color32, Event, Id, Key, Modifiers, Popup, PopupKind, Rect, RectAlign, Ui, vec2};

use super::expression::select;
use super::{Grid, badge, paint_text};
use crate::editor::theme::{colors, font, size};
use crate::map::Map;
use crate::script::{Completion, CompletionKind, Completions, call_at};

const ROWS_SHOWN: usize = 8;

#[derive(Clone)]
struct List {
    items: Arc<[Completion]>,
    replace: Range<usize>,
    cursor: usize,
    chosen: usize,
    /// The row under the pointer, which a press accepts.
    hovered: Option<usize>,
}

/// The map's dictionaries or parameters, where the cursor is in the quoted name that a call of one starts with.
pub(super) fn quoted_names(map: &Map, text: &str, cursor: usize) -> Option<Completions> {
    let start = text[..cursor].rfind('"').filter(|quote| text[..*quote].trim_end().ends_with('('))?;
    let (names, detail): (Vec<&String>, _) = match call_at(text, start)?.0.name {
        "Lookup" => (map.dictionaries.iter().map(|dictionary| &dictionary.name).collect(), "Dictionary"),
        "MacroValue" => (map.parameters.keys().collect(), "Parameter"),
        _ => return None,
    };
    let typed = text[start + 1..cursor].to_lowercase();
    let item = |name: &String| Completion {
        label: name.clone(),
        insert: format!("\"{}\"", name.replace('"', "\"\"")),
        detail: detail.into(),
        kind: CompletionKind::Variable,
    };
    let items = names.into_iter().filter(|name| name.to_lowercase().contains(&typed)).map(item).collect();
    Some(Completions { replace: start..cursor + usize::from(text[cursor..].starts_with('"')), items })
}

pub(super) struct Completer {
    input: Id,
    list: Option<List>,
    is_asked_for: bool,
    has_moved: bool,
}

impl Completer {
    pub fn begin(ui: &Ui, input: Id) -> Self {
        let list = ui.data(|data| data.get_temp::<List>(input));
        let has_focus = ui.memory(|memory| memory.has_focus(input));
        let is_asked_for = has_focus && ui.input_mut(|input| input.consume_key(Modifiers::CTRL, Key::Space));
        Self { input, list, is_asked_for, has_moved: false }
    }

    pub fn is_open(&self) -> bool {
        self.list.is_some()
    }

    /// Takes the list's keys before the input sees them. Returns whether a completion went into `text`.
    pub fn accept(&mut self, ui: &Ui, text: &mut String) -> bool {
        // Keys that arrive with more typing belong to a list that is not made yet.
        let is_typing = ui.input(|input| input.events.iter().any(|event| matches!(event, Event::Text(_))));
        let Some(list) = self.list.as_mut().filter(|_| !is_typing) else { return false };
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        for (key, step) in [(Key::ArrowDown, 1), (Key::ArrowUp, list.items.len() - 1)] {
            if pressed(key) {
                (list.chosen, self.has_moved) = ((list.chosen + step) % list.items.len(), true);
            }
        }
        let clicked = list.hovered.filter(|_| ui.input(|input| input.pointer.primary_released()));
        let keyed = (pressed(Key::Tab) || pressed(Key::Enter)).then_some(list.chosen);
        let item = clicked.or(keyed).and_then(|index| list.items.get(index));
        let item = item.filter(|_| text.get(list.replace.clone()).is_some());
        let accepted = item.is_some();
        if let Some(item) = item {
            text.replace_range(list.replace.clone(), &item.insert);
            let end = list.replace.start + item.insert.len();
            select(ui, self.input, text, end..end);
        }
        if accepted || pressed(Key::Escape) {
            self.list = None;
        }
        accepted
    }

    /// Typing a name opens the list, as Ctrl+Space does. Finishing the name or moving the cursor closes it.
    pub fn update(
        &mut self,
        text: &str,
        cursor: Option<usize>,
        typed: bool,
        complete: impl FnOnce(usize) -> Completions,
    ) {
        if !typed && !self.is_asked_for {
            self.list.take_if(|list| Some(list.cursor) != cursor && (cursor.is_some() || list.hovered.is_none()));
            return;
        }
        self.has_moved = true;
        self.list = cursor.and_then(|cursor| {
            let Completions { replace, items } = complete(cursor);
            let word = text.get(replace.clone())?;
            let is_typed_out = items.iter().any(|item| match item.kind {
                CompletionKind::Keyword | CompletionKind::Variable => item.insert.eq_ignore_ascii_case(word),
                _ => item.insert == word,
            });
            let is_begun = replace.start < cursor || text[..cursor].ends_with('.');
            let is_wanted = !items.is_empty() && (self.is_asked_for || is_begun && !is_typed_out);
            is_wanted.then(|| List { items: items.into(), replace, cursor, chosen: 0, hovered: None })
        });
    }

    /// Draws the list at the byte that `anchor` places.
    pub fn end(self, ui: &Ui, anchor: impl Fn(usize) -> Rect) {
        let Some(mut list) = self.list else { return ui.data_mut(|data| data.remove::<List>(self.input)) };
        list.hovered = None;
        Popup::new(self.input.with("completions"), ui.ctx().clone(), anchor(list.replace.start), ui.layer_id())
            .kind(PopupKind::Tooltip)
            .align(RectAlign::BOTTOM_START)
            .gap(size::GAP_SMALL)
            .frame(egui::Frame::popup(ui.style()).inner_margin(vec2(0.0, size::GAP_SMALL)))
            .show(|ui| {
                let height = list.items.len().min(ROWS_SHOWN) as f32 * size::ROW + size::GAP_SMALL;
                ui.set_width(ui.spacing().tooltip_width);
                ui.set_height(height);
                let grid = Grid::new("Completions", &[], list.items.len()).compact();
                grid.reveal(self.has_moved.then_some(list.chosen)).show(ui, |row| {
                    let item = &list.items[row.index];
                    if row.interact(&format!("Complete {}", item.label), row.index == list.chosen).contains_pointer() {
                        list.hovered = Some(row.index);
                    }
                    let (colors, cell, (sign, color)) = (colors(row.ui), row.cell(0), sign_of(row.ui, item.kind));
                    let rest = cell.with_min_x(badge(row.ui, cell.left_center(), sign, color).right() + size::GAP);
                    let name = paint_text(row.ui, rest, Align::Min, &item.label, font::mono(), colors.text);
                    let rest = rest.with_min_x(name.right() + size::PAD);
                    paint_text(row.ui, rest, Align::Max, &item.detail, font::small(), colors.faint);
                });
            });
        ui.data_mut(|data| data.insert_temp(self.input, list));
    }
}

fn sign_of(ui: &Ui, kind: CompletionKind) -> (&'static str, Color32) {
    let colors = colors(ui);
    match kind {
        CompletionKind::Field => ("fld", colors.string),
        CompletionKind::Record => ("rec", colors.amber),
        CompletionKind::Port => ("port", colors.amber),
        CompletionKind::Variable => ("var", colors.accent),
        CompletionKind::Function => ("fn", colors.violet),
        CompletionKind::Property => ("prop", colors.violet),
        CompletionKind::Keyword => ("key", colors.muted),
    }
}
