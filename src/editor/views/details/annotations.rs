//! The tabs of the Details pane, one for each annotation of the selected record or field.

use egui::{Align, Layout, Popup, ScrollArea, Ui, vec2};

use super::{Details, Form};
use crate::edit::{Annotation, Applied, Ask, Edit, Planned, annotate, input_fields, remove_annotation};
use crate::editor::commands::Command;
use crate::editor::forms;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, icons, size};
use crate::editor::views::trees::{after, carry_out, is_mandatory, look_up, new_dictionary, set_mandatory};
use crate::editor::widgets::{
    Button, ExpressionInput, check_box, form_row, hint, inside, menu_item, notice, padded, severity_color, strip, tab,
};
use crate::editor::wizards::dictionary::DictionaryEditor;
use crate::editor::wizards::events::choices::{address_dropdown, text_dropdown};
use crate::map::{BlockKey, EditKey, Field, Key, Map, Node, NodePath, Owner, Parser, SortKey, TreeEdit};
use crate::value::Type;

/// What is worked out once for a node and a revision.
struct Known {
    of: (u64, NodePath),
    applied: Vec<(Annotation, Applied)>,
    /// The node's record in the block's input.
    origin: Option<NodePath>,
    /// The paths of the records that its clone can go to.
    places: Vec<String>,
}

#[derive(Default)]
pub struct Tabs {
    /// With none, the node's general settings.
    chosen: Option<Annotation>,
    /// The node that the tab was asked for, which shows it even without the annotation.
    asked_at: Option<NodePath>,
    known: Option<Known>,
}

impl Known {
    fn of(map: &Map, revision: u64, path: &NodePath) -> Self {
        let part = map.block_at(path).zip(map.part_at(path));
        let find = |annotation| {
            let (block, part) = part.as_ref().filter(|_| annotation != Annotation::Mandatory)?;
            Some((annotation, Applied::of(map, *block, part, annotation)?))
        };
        let applied: Vec<_> = Annotation::ALL.into_iter().filter_map(find).collect();
        let mut places = Vec::new();
        if let Some((_, clone)) = applied.iter().find(|(annotation, _)| *annotation == Annotation::Clone) {
            let before = clone.map_before(map);
            let takes = |node: &Node<'_>| match node {
                Node::Port(_) => map.record(path).is_some(),
                _ => matches!(node, Node::Record(_)),
            };
            let holders = before.descendants(&path.root()).into_iter().filter(|(_, node)| takes(node));
            places = holders.map(|(path, _)| before.path_in_port(&path)).collect();
        }
        Self { of: (revision, path.clone()), applied, origin: part.and_then(|(_, part)| part.origin), places }
    }

    fn get(&self, annotation: Annotation) -> Option<&Applied> {
        self.applied.iter().find(|(own, _)| *own == annotation).map(|(_, applied)| applied)
    }
}

/// Keystrokes in one input are one undo step.
fn send(ui: &Ui, edit: Edit, out: &mut Outbox) {
    match ui.memory(|memory| memory.focused()).filter(|_| ui.ctx().text_edit_focused()) {
        Some(input) => out.typed(edit, input),
        None => out.edit(edit),
    }
}

impl Details {
    pub fn ask_for(&mut self, annotation: Annotation, work: &Workspace) {
        (self.tabs.chosen, self.tabs.asked_at) = (Some(annotation), work.selection.node().cloned());
    }

    /// Returns false, and draws nothing, for a node that needs no tabs.
    pub(super) fn annotation_tabs(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) -> bool {
        let (map, revision, tabs) = (work.map(), work.document.revision(), &mut self.tabs);
        tabs.asked_at.take_if(|asked| work.selection.node() != Some(asked));
        let Some(path) = work.selection.node().filter(|path| !path.is_port()) else { return false };
        let asked = tabs.chosen.filter(|_| tabs.asked_at.is_some() && map.field(path).is_some());
        let asked = asked.filter(|asked| matches!(asked, Annotation::Parser | Annotation::Dictionary));
        if map.block_at(path).is_none() && asked.is_none() {
            return false;
        }
        let known = tabs.known.take().filter(|known| known.of.0 == revision && known.of.1 == *path);
        let known = known.unwrap_or_else(|| Known::of(map, revision, path));
        let is_shown = |own: &Annotation| known.get(*own).is_some() || asked == Some(*own);
        let chosen = tabs.chosen.filter(is_shown);
        let bar = strip(ui, size::TAB_BAR);
        ui.painter().hline(bar.x_range(), bar.bottom(), (size::HAIRLINE, colors(ui).border));
        inside(ui, "tabs", bar.shrink2(vec2(size::PAD, 0.0)), Layout::left_to_right(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for own in std::iter::once(None).chain(Annotation::ALL.into_iter().filter(is_shown).map(Some)) {
                if tab(ui, own.map_or("General", Annotation::title), None, own == chosen).clicked() {
                    tabs.chosen = own;
                }
            }
        });
        let owner = map.block_at(path).map_or(Owner::Node(path.clone()), Owner::Block);
        ScrollArea::vertical().id_salt((path, chosen)).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            ui.push_id((path, chosen), |ui| {
                padded(ui, |ui| {
                    ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
                    let mut form = Form { ui, work, out, owner: &owner, connection: &mut self.connection };
                    match chosen {
                        Some(annotation) => form.annotation(path, annotation, &known),
                        None => form.general(path),
                    }
                })
            });
        });
        self.tabs.known = Some(known);
        true
    }
}

impl Form<'_> {
    fn general(&mut self, path: &NodePath) {
        let (work, map) = (self.work, self.work.map());
        let old = map.node(path).map_or("", Node::name);
        let (mut name, mut required) = (old.to_owned(), is_mandatory(map, path));
        self.settled_text("Name", "", &mut name);
        if name != old {
            self.out.edit(Edit::rename(path, name));
        }
        if let Some(field) = map.field(path) {
            let mut kind = field.kind.or(work.checked.type_of(path));
            if self.choice("Type", &mut kind, Type::ALL.map(|kind| (Some(kind), kind.to_string()))) {
                let mut field = field.clone();
                forms::retype(&mut field, kind);
                self.out.edit(Edit::SetField { path: path.clone(), field });
            }
        }
        if form_row(self.ui, "", |ui| check_box(ui, "Mandatory", &mut required)).changed() {
            set_mandatory(std::slice::from_ref(path), required, work, self.out);
        }
        hint(self.ui, "Right-click its row for more. Each annotation gets a tab here.");
    }

    fn annotation(&mut self, path: &NodePath, annotation: Annotation, known: &Known) {
        let (work, map, applied) = (self.work, self.work.map(), known.get(annotation));
        let old = match (applied, map.field(path)) {
            (Some(applied), _) => applied.edit.clone(),
            (None, Some(field)) if annotation == Annotation::Parser => {
                let kind = field.kind.or(work.checked.type_of(path)).unwrap_or(Type::Text);
                TreeEdit::Type(Parser { kind, ..Parser::of(field) })
            }
            (None, _) => TreeEdit::Dictionary { at: String::new(), dictionary: String::new() },
        };
        let (number, mut edit) = (applied.map(|applied| applied.number), old.clone());
        let key = |key| Key::from(BlockKey::Edit(number.unwrap_or(0), key));
        if annotation == Annotation::Value {
            self.value_kind(&edit);
        }
        match &mut edit {
            TreeEdit::Constant { value, .. } => self.text("Constant", "Any text", value),
            TreeEdit::Expression { value, .. } => self.script("Expression", key(EditKey::Value), value),
            TreeEdit::Copy { from, .. } => {
                let fields: Vec<_> = input_fields(map, path).collect();
                form_row(self.ui, "Copy of", |ui| address_dropdown(ui, "Copy of", map, from, &fields, None));
            }
            TreeEdit::Type(parser) => {
                forms::parser_settings(self.ui, map, map.block_at(path).is_none().then_some(path.side), parser)
            }
            TreeEdit::Dictionary { dictionary, .. } => self.dictionary(path, dictionary),
            TreeEdit::Sort { by, .. } => {
                self.sort_keys(by, known.origin.as_ref(), |index| key(EditKey::SortKey(index)))
            }
            TreeEdit::Clone { at, to, condition, moves, first, .. } => {
                if map.record(path).is_some() {
                    self.script("Select if", key(EditKey::If), condition);
                    self.flag("Move the selected records", moves);
                    self.flag("Only the first that fits", first);
                }
                self.clone_places(at, to, &known.places);
            }
            _ => {}
        }
        let is_here = |key| matches!(key, Key::Block(BlockKey::Edit(own, _)) if Some(own) == number);
        for problem in work.checked.problems.iter().filter(|problem| problem.place.owner == *self.owner) {
            if is_here(problem.place.key) || map.block_at(path).is_none() {
                notice(self.ui, &problem.message, severity_color(self.ui, problem.severity));
            }
        }
        let remove = format!("Remove the {}", annotation.title().to_lowercase());
        if applied.is_some() && Button::new(&remove).icon(icons::ICON_DELETE).quiet().clicked(self.ui) {
            self.out.edit_or_tell(remove_annotation(map, path, annotation));
        } else if edit != old {
            self.change(path, applied, edit);
        }
    }

    fn change(&mut self, path: &NodePath, applied: Option<&Applied>, edit: TreeEdit) {
        let map = self.work.map();
        match (edit, applied, map.field(path).filter(|_| map.block_at(path).is_none())) {
            (TreeEdit::Type(Parser { kind, format, policy, scale, on_empty, on_error, .. }), _, Some(old)) => {
                let shown = old.kind.or(self.work.checked.type_of(path)).unwrap_or(Type::Text);
                let kind = if kind == shown { old.kind } else { Some(kind) };
                let field = Field { kind, format, policy, scale, on_empty, on_error, ..old.clone() };
                send(self.ui, Edit::SetField { path: path.clone(), field }, self.out);
            }
            (edit @ TreeEdit::Clone { .. }, Some(applied), _) => {
                let edit = Edit::group("Edit clone", vec![applied.replace(map, edit)]);
                // Other places put rows before this one, or take it away.
                let after = after(map, edit.clone());
                let is_clone = |path: &NodePath| {
                    Applied::at(&after, path, Annotation::Clone).is_some_and(|own| own.number == applied.number)
                };
                let others = || after.descendants(&path.root()).into_iter().map(|(path, _)| path).find(is_clone);
                send(self.ui, edit, self.out);
                after
                    .find(&map.address(path))
                    .or_else(others)
                    .into_iter()
                    .for_each(|path| self.out.select(Selection::Node(path)));
            }
            (TreeEdit::Dictionary { dictionary, .. }, ..) => look_up(path, &dictionary, self.work, self.out),
            (edit, ..) => match annotate(map, path, Ask::Edit(edit)) {
                Ok(Planned { edit, node }) if node == *path => send(self.ui, edit, self.out),
                other => _ = carry_out(other, self.out),
            },
        }
    }

    fn value_kind(&mut self, edit: &TreeEdit) {
        let mut kind = match edit {
            TreeEdit::Constant { .. } => Command::Constant,
            TreeEdit::Expression { .. } => Command::Expression,
            _ => Command::CopyField,
        };
        let kinds =
            [(Command::Constant, "A constant"), (Command::Expression, "An expression"), (Command::CopyField, "A copy")];
        if self.choice("Comes from", &mut kind, kinds) {
            self.out.command(kind);
        }
    }

    fn dictionary(&mut self, path: &NodePath, name: &mut String) {
        let (work, all) = (self.work, &self.work.map().dictionaries);
        let names = all.iter().map(|own| (own.name.clone(), own.name.clone())).collect();
        form_row(self.ui, "Look up in", |ui| text_dropdown(ui, "Look up in", name, names));
        let index = all.iter().position(|own| own.name == *name);
        form_row(self.ui, "", |ui| {
            if Button::new("Edit…").name("Edit the dictionary…").enabled(index.is_some()).clicked(ui) {
                self.out.open(DictionaryEditor::new(work.map(), index));
            }
            if Button::new("New…").name("New dictionary…").clicked(ui) {
                self.out.open(new_dictionary(path.clone(), work));
            }
        });
    }

    fn sort_keys(&mut self, by: &mut Vec<SortKey>, record: Option<&NodePath>, key: impl Fn(usize) -> Key) {
        let (checked, map, count) = (&self.work.checked, self.work.map(), by.len());
        let mut removed = None;
        for (index, own) in by.iter_mut().enumerate() {
            let (place, number) = (self.owner.at(key(index)), index + 1);
            self.ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = size::GAP_SMALL;
                let width = ui.available_width() - 2.0 * (size::CONTROL + size::GAP_SMALL);
                ExpressionInput::new(&format!("Sort key {number}"), checked, &place)
                    .width(width)
                    .show(ui, own.text_mut());
                let (icon, name, other): (_, _, fn(String) -> SortKey) = match own {
                    SortKey::Asc(_) => (icons::ICON_ARROW_UPWARD, format!("Key {number} ascends"), SortKey::Desc),
                    SortKey::Desc(_) => (icons::ICON_ARROW_DOWNWARD, format!("Key {number} descends"), SortKey::Asc),
                };
                if Button::new("").icon(icon).name(&name).clicked(ui) {
                    *own = other(own.text().clone());
                }
                if Button::icon_only(icons::ICON_DELETE, &format!("Delete key {number}")).enabled(count > 1).clicked(ui)
                {
                    removed = Some(index);
                }
            });
        }
        let button = Button::new("Add a key").icon(icons::ICON_ADD).show(self.ui);
        Popup::menu(&button).show(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ScrollArea::vertical().max_height(size::LIST_HEIGHT).show(ui, |ui| {
                let nodes = record.map(|record| map.descendants(record)).unwrap_or_default();
                for (field, node) in nodes.iter().filter(|(path, _)| path.parent().as_ref() == record) {
                    if matches!(node, Node::Field(_)) && menu_item(ui, node.name(), "", false).clicked() {
                        by.push(SortKey::Asc(checked.name_for(&self.owner.at(key(0)), field)));
                    }
                }
            });
        });
        removed.into_iter().for_each(|index| drop(by.remove(index)));
    }

    /// A clone with no places listed stands beside its original.
    fn clone_places(&mut self, at: &str, to: &mut Vec<String>, places: &[String]) {
        let is_above = |place: &&String| {
            at.strip_prefix(place.as_str()).is_some_and(|rest| place.is_empty() || rest.starts_with('/'))
        };
        let beside = places.iter().filter(is_above).max_by_key(|place| place.len());
        let mut listed = if to.is_empty() { Vec::from_iter(beside.cloned()) } else { to.clone() };
        for (index, place) in places.iter().enumerate() {
            let (mut is_in, title) = (listed.contains(place), if place.is_empty() { "The top" } else { place });
            if form_row(self.ui, if index == 0 { "Goes into" } else { "" }, |ui| check_box(ui, title, &mut is_in))
                .changed()
            {
                listed.retain(|other| other != place);
                listed.extend(is_in.then(|| place.clone()));
                if !listed.is_empty() {
                    to.clone_from(&listed);
                }
            }
        }
    }
}
