//! The controls that the forms of blocks and of their edits share.

use egui::{Align, Layout, Popup, PopupCloseBehavior, Response, ScrollArea, Ui, vec2};

use super::BlockForm;
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{
    Button, ExpressionInput, TextInput, caption, check_box, dropdown_head, hint, key_title, list_order_tools,
    menu_item, paint_text, segmented, select, selection,
};
use crate::map::{BlockKey, NodePath, Owner, SortKey};

pub fn heading(ui: &mut Ui, title: &str, sentence: &str) {
    ui.add_space(size::GAP);
    caption(ui, title);
    hint(ui, sentence);
}

/// A control after a word, where a form's label would take too much of its room.
pub fn tagged(ui: &mut Ui, tag: &str, control: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        let (_, rect) = ui.allocate_space(vec2(size::GUTTER, size::CONTROL));
        paint_text(ui, rect, Align::Min, tag, font::body(), colors(ui).muted);
        before_buttons(ui, 0.0, control);
    });
}

/// A text whose half-typed states mean nothing.
pub fn name(ui: &mut Ui, name: &str, hint: &str, text: &mut String) -> Response {
    let input = ui.scope(|ui| TextInput::new(name).hint(hint).show_deferred(ui, text));
    input.inner.into_iter().for_each(|new| *text = new);
    input.response
}

fn menu(popup: Popup<'_>, width: f32, entries: impl FnOnce(&mut Ui)) {
    popup.show(|ui| {
        ui.set_min_width(width - ui.spacing().menu_margin.sum().x);
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().max_height(size::LIST_HEIGHT).show(ui, entries);
    });
}

/// Chooses a text from a list that is only made while it is open. `none` names the empty text, if that is allowed.
pub fn pick(ui: &mut Ui, name: &str, none: Option<&str>, text: &mut String, choices: impl FnOnce() -> Vec<String>) {
    let head = dropdown_head(ui, name, f32::INFINITY, if text.is_empty() { none.unwrap_or("Choose…") } else { text });
    menu(Popup::menu(&head), head.rect.width(), |ui| {
        for choice in none.map(|_| String::new()).into_iter().chain(choices()) {
            if menu_item(ui, none.filter(|_| choice.is_empty()).unwrap_or(&choice), "", choice == *text).clicked() {
                *text = choice;
            }
        }
    });
}

/// Chooses several texts, in the order in which they are ticked.
pub fn ticks(ui: &mut Ui, name: &str, chosen: &mut Vec<String>, choices: impl FnOnce() -> Vec<String>) {
    let head =
        dropdown_head(ui, name, f32::INFINITY, &if chosen.is_empty() { "None".into() } else { chosen.join(", ") });
    menu(Popup::menu(&head).close_behavior(PopupCloseBehavior::CloseOnClickOutside), head.rect.width(), |ui| {
        let choices = choices();
        let strays: Vec<String> = chosen.iter().filter(|own| !choices.contains(own)).cloned().collect();
        for choice in choices.into_iter().chain(strays) {
            let mut is_ticked = chosen.contains(&choice);
            if check_box(ui, &choice, &mut is_ticked).changed() {
                chosen.retain(|own| *own != choice);
                chosen.extend(is_ticked.then_some(choice));
            }
        }
    });
}

/// Lays `content` out from the top, leaving room for `buttons` square buttons after it.
fn before_buttons(ui: &mut Ui, buttons: f32, content: impl FnOnce(&mut Ui)) {
    let width = (ui.available_width() - buttons * size::CONTROL - ui.spacing().item_spacing.x).max(0.0);
    ui.allocate_ui_with_layout(vec2(width, size::CONTROL), Layout::top_down(Align::Min), |ui| {
        ui.set_width(width);
        content(ui);
    });
}

/// One entry or more, each with its tools. `entry` gets a name such as `Sort key 2`, and the entry's index.
pub fn list<T: Clone>(
    ui: &mut Ui,
    noun: &str,
    entries: &mut Vec<T>,
    new: T,
    mut entry: impl FnMut(&mut Ui, &str, usize, &mut T),
) {
    let (len, mut asked) = (entries.len(), None);
    for (index, own) in entries.iter_mut().enumerate() {
        let name = format!("{noun} {}", index + 1);
        ui.push_id(index, |ui| {
            ui.horizontal_top(|ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                before_buttons(ui, if len > 1 { 3.0 } else { 0.0 }, |ui| entry(ui, &key_title(&name), index, own));
                if len > 1 {
                    let room = vec2(3.0 * size::CONTROL, size::CONTROL);
                    let tools = |ui: &mut Ui| list_order_tools(ui, &name, index, len);
                    let change = ui.allocate_ui_with_layout(room, Layout::right_to_left(Align::Min), tools).inner;
                    asked = change.map(|change| (change, index)).or(asked);
                }
            });
        });
        ui.add_space(size::UNDERLINE);
    }
    asked.into_iter().for_each(|(change, mut index)| change.apply(entries, &mut index));
    if Button::new(&format!("Add a {noun}")).icon(icons::ICON_ADD).quiet().clicked(ui) {
        entries.push(new);
    }
}

impl BlockForm<'_> {
    /// Highlighted script, with a list of the fields that it can read and the way to the script editor.
    pub(super) fn expression(&self, ui: &mut Ui, name: &str, key: BlockKey, hint: &str, text: &mut String) {
        let (place, id) = (Owner::Block(self.index).at(key.into()), ui.make_persistent_id(name));
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            before_buttons(ui, 2.0, |ui| {
                ExpressionInput::new(name, &self.work.checked, &place).id(id).hint(hint).show(ui, text);
            });
            let name = name.to_lowercase();
            let arrow =
                Button::icon_only(icons::ICON_KEYBOARD_ARROW_DOWN, &format!("Pick a field for {name}")).show(ui);
            menu(Popup::menu(&arrow), size::MENU, |ui| {
                let fields = self.fields_at(key);
                let names: Vec<_> = fields.iter().map(|field| self.work.checked.name_for(&place, field)).collect();
                let Some(picked) = names.iter().fold(None, |picked, name| {
                    menu_item(ui, name, "", name == text).clicked().then_some(name).or(picked)
                }) else {
                    return;
                };
                if names.contains(text) || text.trim().chars().all(char::is_alphanumeric) {
                    text.clone_from(picked);
                } else {
                    let range = selection(ui, id, text);
                    text.replace_range(range.clone(), picked);
                    select(ui, id, text, range.start + picked.len()..range.start + picked.len());
                }
            });
            if Button::icon_only(icons::ICON_FUNCTION, &format!("Build Expression for {name}…")).clicked(ui) {
                self.to_build.set(Some(place.clone()));
            }
        });
    }

    /// The fields of the record that an expression is evaluated for, and of those above it.
    fn fields_at(&self, key: BlockKey) -> Vec<NodePath> {
        let map = self.map();
        let within = map.derivation(self.index).scripts.into_iter().find(|(own, ..)| *own == key);
        let records = std::iter::successors(within.map(|(_, record, _)| record), NodePath::parent);
        let items = records.flat_map(|record| {
            (0..map.node(&record).map_or(0, |node| node.items().len())).map(move |index| record.child(index))
        });
        items.filter(|path| map.field(path).is_some()).collect()
    }

    pub(super) fn sort_keys(&self, ui: &mut Ui, by: &mut Vec<SortKey>, key: impl Fn(usize) -> BlockKey) {
        list(ui, "sort key", by, SortKey::Asc(String::new()), |ui, name, index, own| {
            self.expression(ui, name, key(index), "A field or an expression", own.text_mut());
            let mut descends = matches!(own, SortKey::Desc(_));
            if segmented(ui, &mut descends, &[(false, "Ascending"), (true, "Descending")]) {
                *own = if descends { SortKey::Desc } else { SortKey::Asc }(own.text().clone());
            }
        });
    }
}
