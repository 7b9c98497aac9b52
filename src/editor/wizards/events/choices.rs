//! The lists that the wizards choose from: records, and kinds of events and actions with their sentences.

use egui::{Align, Popup, Rect, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{dropdown, dropdown_head, hint, paint_text, strip};
use crate::map::{Entry, Map, Node, NodePath, Side};

/// The records that a run can walk: the sources', and those of Memory targets.
pub fn walked_records(map: &Map) -> Vec<NodePath> {
    let in_memory = |path: &NodePath| map.port(path).is_some_and(|port| port.format.is_memory());
    map.records(Side::Source).into_iter().chain(map.records(Side::Target).into_iter().filter(in_memory)).collect()
}

/// `Order / Item`, after its port's name where the side has several, or where a target's record is named as a source's.
pub fn node_label(map: &Map, path: &NodePath) -> String {
    let lineage = std::iter::successors(Some(path.clone()), NodePath::parent);
    let name = map.node(path).map(Node::name);
    let is_in_source = || map.sources.iter().flat_map(|port| &port.records).any(|record| Some(record.name()) == name);
    let is_ambiguous = map.ports(path.side).len() > 1 || path.side == Side::Target && is_in_source();
    let shown = lineage.filter(|step| !step.is_port() || path.is_port() || is_ambiguous);
    let mut names: Vec<_> = shown.filter_map(|step| map.node(&step)).map(Node::name).collect();
    names.reverse();
    names.join(" / ")
}

/// An address that leads nowhere is shown as it is written.
pub fn address_label(map: &Map, address: &str) -> String {
    map.find(address).map_or_else(|| address.into(), |path| node_label(map, &path))
}

/// Chooses the address of one of `paths`. `none` names the empty address, where that is allowed.
pub fn address_dropdown(
    ui: &mut Ui,
    name: &str,
    map: &Map,
    address: &mut String,
    paths: &[NodePath],
    none: Option<&str>,
) -> bool {
    let known = paths.iter().map(|path| (map.address(path), node_label(map, path)));
    text_dropdown(ui, name, address, none.map(|none| (String::new(), none.into())).into_iter().chain(known).collect())
}

/// Chooses a text. One that is not among the choices stays until another is chosen.
pub fn text_dropdown(ui: &mut Ui, name: &str, text: &mut String, mut choices: Vec<(String, String)>) -> bool {
    if !text.is_empty() && choices.iter().all(|(choice, _)| choice != text) {
        choices.push((text.clone(), text.clone()));
    }
    dropdown(ui, name, f32::INFINITY, text, choices)
}

/// What a menu of kinds offers.
pub trait Kind: Clone + PartialEq {
    /// The name that it is listed under.
    fn group(&self) -> Option<&str> {
        None
    }
}

impl Kind for crate::map::EventKind {}

/// A menu under `button` with a name and a sentence for each choice.
pub fn kind_menu<K: Kind>(button: &Response, current: Option<K>, kinds: &[(K, Entry)]) -> Option<K> {
    let mut chosen = None;
    Popup::menu(button).show(|ui| {
        ui.set_width(size::DIALOG.x - size::COLUMN_NARROW);
        ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
        ScrollArea::vertical().min_scrolled_height(size::LIST_HEIGHT + size::COLUMN_NARROW).show(ui, |ui| {
            for group in kinds.chunk_by(|a, b| a.0.group() == b.0.group()) {
                if let Some(name) = group[0].0.group() {
                    ui.separator();
                    hint(ui, name);
                }
                for (kind, entry) in group {
                    if ui
                        .push_id(kind.group(), |ui| kind_row(ui, entry, current.as_ref() == Some(kind)))
                        .inner
                        .clicked()
                    {
                        chosen = Some(kind.clone());
                        ui.close();
                    }
                }
            }
        });
    });
    chosen
}

fn kind_row(ui: &mut Ui, entry: &Entry, is_current: bool) -> Response {
    let (colors, rect) = (colors(ui), strip(ui, size::CONTROL));
    let response = ui.interact(rect, ui.make_persistent_id(entry.name), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::MenuItem, true, entry.name));
    if is_current || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, size::RADIUS_SMALL, if is_current { colors.selected } else { colors.raised });
    }
    paint_entry(ui, rect.shrink2(vec2(size::GAP, 0.0)), entry);
    response
}

fn paint_entry(ui: &Ui, rect: Rect, entry: &Entry) {
    let (name, sentence) = rect.split_left_right_at_x(rect.left() + size::COLUMN_WIDE - size::PAD);
    paint_text(ui, name, Align::Min, entry.name, font::body(), colors(ui).text);
    paint_text(ui, sentence, Align::Min, entry.summary, font::small(), colors(ui).muted);
}

/// A drop-down list of kinds. Returns the choice, if it is another than `current`.
pub fn kind_dropdown<K: Kind>(ui: &mut Ui, name: &str, current: (K, Entry), kinds: &[(K, Entry)]) -> Option<K> {
    let head = dropdown_head(ui, name, f32::INFINITY, current.1.name);
    kind_menu(&head, Some(current.0.clone()), kinds).filter(|kind| *kind != current.0)
}
