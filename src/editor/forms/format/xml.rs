use egui::{ScrollArea, Ui};
use indexmap::IndexMap;

use super::{decimal_mark, encoding};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{Button, TextInput, check_box, form_row};
use crate::map::{Side, Xml};

/// A longer list scrolls, and half a row shows that it does.
const SHOWN_ROWS: f32 = 3.5;

pub fn settings(ui: &mut Ui, settings: &mut Xml, side: Side) {
    encoding(ui, &mut settings.encoding, if side == Side::Source { "As the file declares" } else { "UTF-8" });
    decimal_mark(ui, &mut settings.decimal, side);
    if side == Side::Target {
        form_row(ui, "", |ui| check_box(ui, "Leave out empty text", &mut settings.omit_empty))
            .on_hover_text("Writes no element or attribute for empty text, as for Null.");
        form_row(ui, "", |ui| check_box(ui, "Keep the written order", &mut settings.keep_order))
            .on_hover_text("Child records come out as they were written, and not in the order of the schema.");
    }
    namespaces(ui, &mut settings.namespaces);
}

fn namespaces(ui: &mut Ui, namespaces: &mut IndexMap<String, String>) {
    let add = Button::new("Add").icon(icons::ICON_ADD).name("Add a namespace");
    let is_added = form_row(ui, "Namespaces", |ui| add.clicked(ui));
    if is_added {
        let mut prefixes = std::iter::once(String::new()).chain((1..).map(|number| format!("ns{number}")));
        let free = prefixes.find(|prefix| !namespaces.contains_key(prefix));
        namespaces.insert(free.unwrap_or_default(), String::new());
    }
    let height = SHOWN_ROWS * (size::CONTROL + ui.spacing().item_spacing.y);
    let list = ScrollArea::vertical().id_salt("namespaces").max_height(height).min_scrolled_height(height);
    let deleted = list.show(ui, |ui| {
        let mut deleted = None;
        for index in 0..namespaces.len() {
            if ui.horizontal(|ui| namespace_row(ui, namespaces, index)).inner {
                deleted = Some(index);
            }
        }
        if is_added {
            ui.scroll_to_cursor(None);
        }
        deleted
    });
    if let Some(index) = deleted.inner {
        namespaces.shift_remove_index(index);
    }
}

/// Returns whether it is to be deleted.
fn namespace_row(ui: &mut Ui, namespaces: &mut IndexMap<String, String>, index: usize) -> bool {
    let Some((prefix, _)) = namespaces.get_index(index) else { return false };
    let [prefix_name, namespace_name, delete_name] =
        ["Prefix", "Namespace", "Delete namespace"].map(|name| format!("{name} {}", index + 1));
    ui.spacing_mut().item_spacing.x = size::GAP_SMALL;
    let input = TextInput::new(&prefix_name).hint("default").mono().width(size::COLUMN_NARROW + size::GAP);
    if let Some(text) = input.show_deferred(ui, prefix) {
        // A prefix that another row has is refused, and this row keeps its own.
        let _ = namespaces.replace_index(index, text.trim().trim_start_matches("xmlns:").into());
    }
    let width = ui.available_width() - size::CONTROL - size::GAP_SMALL;
    let input = TextInput::new(&namespace_name).hint("urn:… or http://…").mono().width(width);
    let (id, namespace) = (input.id(ui), &mut namespaces[index]);
    if let Some(text) = input.show_deferred(ui, namespace) {
        *namespace = text.trim().into();
    }
    // Namespaces are long, and differ at the end.
    if let Some(response) = ui.ctx().read_response(id).filter(|_| !namespace.is_empty()) {
        response.on_hover_text(namespace.as_str());
    }
    Button::icon_only(icons::ICON_DELETE, &delete_name).clicked(ui)
}
