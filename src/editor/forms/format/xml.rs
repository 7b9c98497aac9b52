use egui::Ui;
use indexmap::IndexMap;

use super::{decimal_mark, encoding};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{Button, TextInput, check_box, form_row, hint, section};
use crate::map::{Side, Xml};

pub fn settings(ui: &mut Ui, settings: &mut Xml, side: Side) {
    encoding(ui, &mut settings.encoding, if side == Side::Source { "As the file declares" } else { "UTF-8" });
    decimal_mark(ui, &mut settings.decimal, side);
    if side == Side::Target {
        form_row(ui, "", |ui| check_box(ui, "Leave out empty text", &mut settings.omit_empty))
            .on_hover_text("Writes no element or attribute for empty text, as for Null.");
        form_row(ui, "", |ui| check_box(ui, "Keep the written order", &mut settings.keep_order))
            .on_hover_text("Child records come out as they were written, and not in the order of the schema.");
    }
    namespaces(ui, &mut settings.namespaces, side);
}

fn namespaces(ui: &mut Ui, namespaces: &mut IndexMap<String, String>, side: Side) {
    if section(ui, "Namespaces", |ui| Button::icon_only(icons::ICON_ADD, "Add a namespace").clicked(ui)) {
        let mut prefixes = std::iter::once(String::new()).chain((1..).map(|number| format!("ns{number}")));
        let free = prefixes.find(|prefix| !namespaces.contains_key(prefix));
        namespaces.insert(free.unwrap_or_default(), String::new());
    }
    if namespaces.is_empty() {
        hint(ui, if side == Side::Source { "None, so names match in any namespace." } else { "None." });
    }
    let mut deleted = None;
    for (index, number) in (0..namespaces.len()).zip(1..) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = size::GAP_SMALL;
            let Some((prefix, _)) = namespaces.get_index(index) else { return };
            let name = format!("Prefix {number}");
            let input = TextInput::new(&name).hint("default").mono().width(size::COLUMN_NARROW + size::GAP);
            if let Some(text) = input.show_deferred(ui, prefix) {
                // A prefix that another row has is refused, and this row keeps its own.
                let _ = namespaces.replace_index(index, text.trim().trim_start_matches("xmlns:").into());
            }
            let (name, width) = (format!("Namespace {number}"), ui.available_width() - size::CONTROL - size::GAP_SMALL);
            if let Some(text) = TextInput::new(&name)
                .hint("urn:… or http://…")
                .mono()
                .width(width)
                .show_deferred(ui, &namespaces[index])
            {
                namespaces[index] = text.trim().into();
            }
            if Button::icon_only(icons::ICON_DELETE, &format!("Delete namespace {number}")).clicked(ui) {
                deleted = Some(index);
            }
        });
    }
    if let Some(index) = deleted {
        namespaces.shift_remove_index(index);
    }
}
