//! Create Field List: a group's key, built from the fields of its record and that record's ancestors.

use egui::{Align, Context, Ui};

use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{
    Grid, GridRow, Step, TextInput, Wizard, boxed, empty_state, list_order_tools, matches_search, paint_text, section,
    side_by_side, type_badge,
};
use crate::map::{Map, NodePath, On};
use crate::value::Type;

struct Offer {
    name: String,
    record: String,
    kind: Type,
}

pub struct FieldList {
    event: usize,
    offers: Vec<Offer>,
    key: Vec<String>,
    row: usize,
    search: String,
}

impl FieldList {
    pub fn new(map: &Map, event: usize) -> Option<Self> {
        let entry = map.events.get(event)?;
        let (On::GroupStarted(group) | On::GroupEnded(group)) = &entry.on else { return None };
        let (mut offers, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for record in std::iter::successors(map.find(&entry.at), NodePath::parent).filter_map(|path| map.record(&path))
        {
            offers.extend(record.fields().filter(|field| seen.insert(&field.name)).map(|field| Offer {
                name: field.name.clone(),
                record: record.name.clone(),
                kind: field.kind.unwrap_or(Type::Text),
            }));
        }
        Some(Self { event, offers, key: group.fields.clone(), row: 0, search: String::new() })
    }

    /// OK puts the key into `map`. Returns whether the window stays open.
    pub fn show(&mut self, ctx: &Context, map: &mut Map) -> bool {
        let step = Wizard::single("Create Field List", size::DIALOG, "OK").show(ctx, |ui| {
            side_by_side(
                ui,
                0.5,
                |ui, side| if side == Align::Min { self.source_fields(ui) } else { self.key_fields(ui) },
            );
            Ok(())
        });
        if step == Step::Finish
            && let Some(On::GroupStarted(group) | On::GroupEnded(group)) =
                map.events.get_mut(self.event).map(|event| &mut event.on)
        {
            group.fields.clone_from(&self.key);
        }
        step == Step::Stay
    }

    fn source_fields(&mut self, ui: &mut Ui) {
        section(ui, "Source Fields", |ui| {
            TextInput::new("Filter fields").hint("Filter").width(size::INPUT_SMALL).show(ui, &mut self.search)
        });
        let is_shown = |offer: &&Offer| !self.key.contains(&offer.name) && matches_search(&offer.name, &self.search);
        let shown: Vec<_> = self.offers.iter().filter(is_shown).collect();
        boxed(ui, ui.available_height(), |ui| {
            Grid::new("Source Fields", &[], shown.len()).show(ui, |row| {
                let offer = shown[row.index];
                let response = row.interact(&format!("Add {}", offer.name), false);
                paint_field(row, &offer.name, Some(offer), response.hovered().then_some("Add →"));
                // The second click of a double click would take the field that has moved under the pointer.
                if response.clicked() && !response.double_clicked() {
                    self.row = self.key.len();
                    self.key.push(offer.name.clone());
                }
            });
        });
    }

    fn key_fields(&mut self, ui: &mut Ui) {
        section(ui, "Field List", |ui| {
            if let Some(change) = list_order_tools(ui, "field", self.row, self.key.len()) {
                change.apply(&mut self.key, &mut self.row);
            }
        });
        boxed(ui, ui.available_height(), |ui| {
            if self.key.is_empty() {
                empty_state(ui, "No fields yet", "Click the fields whose values make a group.", None);
                return;
            }
            Grid::new("Field List", &[], self.key.len()).show(ui, |row| {
                let name = &self.key[row.index];
                if row.interact(&format!("Key {name}"), row.index == self.row).clicked() {
                    self.row = row.index;
                }
                paint_field(row, name, self.offers.iter().find(|offer| offer.name == *name), None);
            });
        });
    }
}

fn paint_field(row: &GridRow<'_>, name: &str, offer: Option<&Offer>, invitation: Option<&str>) {
    let (colors, cell) = (colors(row.ui), row.cell(0));
    let rest =
        cell.with_min_x(type_badge(row.ui, cell.left_center(), offer.map(|offer| offer.kind)).right() + size::GAP);
    let name = paint_text(row.ui, rest, Align::Min, name, font::body(), colors.text);
    let (note, color) = match (invitation, offer) {
        (Some(invitation), _) => (invitation, colors.accent),
        (None, Some(offer)) => (offer.record.as_str(), colors.faint),
        (None, None) => ("no such field", colors.red),
    };
    paint_text(row.ui, rest.with_min_x(name.right() + size::GAP), Align::Max, note, font::small(), color);
}
