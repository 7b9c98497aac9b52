//! The commands and menus that annotate a node, or reshape its tree with a block.

use egui::{Context, Ui};

use super::{Editing, Trees};
use crate::edit::{
    Annotation, Ask, Edit, Planned, Refusal, Shaping, annotate, quoted, remove_annotation, sampled_values,
};
use crate::editor::commands::Command;
use crate::editor::state::{Dialog, Outbox, Selection, Workspace};
use crate::editor::widgets::menu_item;
use crate::editor::wizards::dictionary::DictionaryEditor;
use crate::editor::wizards::script::ScriptEditor;
use crate::map::{EditKey, Field, Map, Node, NodePath, Place, Record, Side, TreeEdit};

/// The expression that a target's constant starts as.
pub const EMPTY_TEXT: &str = "\"\"";

/// Makes the edit and selects its node, which it returns, or says why it cannot be made.
pub fn carry_out(planned: Result<Planned, Refusal>, out: &mut Outbox) -> Option<NodePath> {
    let Planned { edit, node } = planned.map_err(|refusal| out.tell(refusal.0)).ok()?;
    out.edit(edit);
    out.select(Selection::Node(node.clone()));
    Some(node)
}

pub fn is_mandatory(map: &Map, path: &NodePath) -> bool {
    matches!(
        map.node(path),
        Some(Node::Field(Field { required: true, .. }) | Node::Record(Record { required: true, .. }))
    )
}

pub fn set_mandatory(paths: &[NodePath], required: bool, work: &Workspace, out: &mut Outbox) {
    let map = work.map();
    let set = |path: &NodePath| match map.node(path)? {
        Node::Field(own) => Some(Edit::SetField { path: path.clone(), field: Field { required, ..own.clone() } }),
        Node::Record(own) => Some(Edit::SetRecord { path: path.clone(), record: Record { required, ..own.clone() } }),
        Node::Port(_) => None,
    };
    out.edit(Edit::group(
        if required { "Make mandatory" } else { "Make optional" },
        paths.iter().filter_map(set).collect(),
    ));
}

/// A target's field has the lookup in its expression.
pub fn look_up(path: &NodePath, dictionary: &str, work: &Workspace, out: &mut Outbox) {
    match work.map().field(path).filter(|_| path.side == Side::Target) {
        Some(field) => {
            let text = format!("Lookup({}, {})", quoted(dictionary), field.value.trim());
            out.edit(Edit::group("Dictionary", vec![Edit::SetText { place: Place::value_of(path), text }]));
        }
        None => {
            let edit = TreeEdit::Dictionary { at: String::new(), dictionary: dictionary.into() };
            carry_out(annotate(work.map(), path, Ask::Edit(edit)), out);
        }
    }
}

/// The editor of a new dictionary, in which the field at `path` is then looked up.
pub fn new_dictionary(path: NodePath, work: &Workspace) -> impl Dialog + use<> {
    let (mut editor, index) = (Some(DictionaryEditor::new(work.map(), None)), work.map().dictionaries.len());
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        // The map holds the dictionary only in the frame after its editor has closed.
        if editor.is_some() {
            editor.take_if(|editor| !editor.show(ctx, work, out));
            if editor.is_none() {
                ctx.request_repaint();
            }
            return true;
        }
        work.map().dictionaries.get(index).into_iter().for_each(|new| look_up(&path, &new.name, work, out));
        false
    }
}

impl Trees {
    /// `None` for a command that is not one of these.
    pub(super) fn can_annotate(&self, command: Command, work: &Workspace) -> Option<bool> {
        use Command::*;
        let (map, path) = (work.map(), work.selection.node().filter(|path| !path.is_port()));
        let is_field = path.is_some_and(|path| map.field(path).is_some());
        let is_source = path.is_some_and(|path| path.side == Side::Source);
        let is_in_block = path.is_some_and(|path| map.block_at(path).is_some());
        let value = path.and_then(|path| self.annotations.get(path, Annotation::Value));
        Some(match command {
            SecondView | ShowSchemas | ShowFieldText => true,
            Mandatory => path.is_some(),
            Constant | Expression | CopyField | Parser => is_field,
            SortRecord | CloneItem => is_source,
            Duplicate if is_in_block => true,
            Clear if is_in_block => value.is_some(),
            EditScript if is_in_block => value.is_some_and(|value| matches!(value.edit, TreeEdit::Expression { .. })),
            _ => return None,
        })
    }

    pub(super) fn annotate(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        use Command::*;
        if matches!(command, SecondView | ShowSchemas | ShowFieldText) {
            return self.shelf.toggle(command, work.selection.side());
        }
        let Some(path) = work.selection.node() else { return };
        let (map, is_target) = (work.map(), path.side == Side::Target);
        let ask = match command {
            Mandatory => return set_mandatory(&self.chosen(work), !is_mandatory(map, path), work, out),
            Parser => return self.asked_tab = Some(Annotation::Parser),
            Clear => return out.edit_or_tell(remove_annotation(map, path, Annotation::Value)),
            EditScript => return out.open(ScriptEditor::new(self.value_place(path), work)),
            Expression if is_target => return self.edit_value(path.clone(), work, out),
            CopyField if is_target => return out.command(PickSource),
            Constant if is_target => {
                let edit = Edit::SetText { place: Place::value_of(path), text: EMPTY_TEXT.into() };
                return self.start_constant(Edit::group("Constant", vec![edit]), path.clone(), out);
            }
            Constant if !self.has_constant(path) => {
                let planned = annotate(map, path, Ask::Constant).map_err(|refusal| out.tell(refusal.0));
                let Ok(Planned { edit, node }) = planned else { return };
                self.trees[Side::Source as usize].filter = Default::default();
                self.asked_tab = Some(Annotation::Value);
                self.start_constant(edit, node.clone(), out);
                return out.select(Selection::Node(node));
            }
            Constant => Ask::Constant,
            Expression => Ask::Expression,
            CopyField => Ask::Copy,
            SortRecord => Ask::Sort,
            _ => Ask::Clone,
        };
        let Some(node) = carry_out(annotate(map, path, ask), out) else { return };
        self.trees[Side::Source as usize].filter = Default::default();
        let has_lines = map.field(path).is_some_and(|field| field.value.contains('\n'));
        (self.asked_tab, self.editing) = match command {
            Constant | Expression if !has_lines => (Some(Annotation::Value), Some(Editing::value(node))),
            Constant | Expression | CopyField => (Some(Annotation::Value), None),
            SortRecord => (Some(Annotation::Sort), None),
            _ => (Some(Annotation::Clone), Some(Editing::name(node))),
        };
    }

    pub(super) fn has_constant(&self, path: &NodePath) -> bool {
        self.annotations
            .get(path, Annotation::Value)
            .is_some_and(|value| matches!(value.edit, TreeEdit::Constant { .. }))
    }

    /// The empty constant and what is typed into it are one step, so that neither Escape nor Undo leaves it empty.
    fn start_constant(&mut self, edit: Edit, path: NodePath, out: &mut Outbox) {
        let editing = Editing { is_added: true, ..Editing::value(path) };
        out.typed(edit, editing.id());
        self.editing = Some(editing);
    }

    /// Where the text that gives a field its value lies.
    pub(super) fn value_place(&self, path: &NodePath) -> Place {
        let applied = self.annotations.get(path, Annotation::Value);
        applied.map_or_else(|| Place::value_of(path), |applied| applied.place(EditKey::Value))
    }

    /// The context menu's entries for annotations and blocks.
    pub(super) fn annotation_menu(&self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        use Command::*;
        let (map, chosen) = (work.map(), self.chosen(work));
        let Some(path) = work.selection.node().filter(|path| !path.is_port()) else { return };
        let (field, is_source) = (map.field(path), path.side == Side::Source);
        let mut entry = |ui: &mut Ui, command: Command, text: &str, ticked: bool| {
            if self.can(command, work) && menu_item(ui, text, "", ticked).clicked() {
                out.command(command);
            }
        };
        entry(ui, Mandatory, Mandatory.text(), is_mandatory(map, path));
        entry(ui, Constant, Constant.text(), false);
        // A target's field has these two at the top of its menu.
        [Expression, CopyField].into_iter().filter(|_| is_source).for_each(|own| entry(ui, own, own.text(), false));
        entry(ui, Parser, Parser.text(), false);
        entry(ui, SortRecord, if field.is_some() { "Sort by this field" } else { SortRecord.text() }, false);
        entry(ui, CloneItem, CloneItem.text(), false);
        if field.is_some_and(|field| is_source || !field.value.trim().is_empty() && !field.value.contains('\n')) {
            ui.menu_button("Look up in dictionary", |ui| self.dictionary_menu(ui, path, work, out));
        }
        let shapings: Vec<_> = Shaping::ALL.into_iter().filter(|shaping| shaping.fits(map, &chosen)).collect();
        if !shapings.is_empty() {
            ui.menu_button("Reshape", |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for shaping in shapings {
                    if menu_item(ui, shaping.text(), &format!("{shaping:?}"), false).clicked() {
                        let values = sampled_values(work.preview.as_deref(), &chosen[0]);
                        carry_out(shaping.plan(map, &chosen, values), out);
                    }
                }
            });
        }
    }

    fn dictionary_menu(&self, ui: &mut Ui, path: &NodePath, work: &Workspace, out: &mut Outbox) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let applied = self.annotations.get(path, Annotation::Dictionary);
        let current = applied.and_then(|applied| applied.edit.text(EditKey::Dictionary));
        for dictionary in &work.map().dictionaries {
            if menu_item(ui, &dictionary.name, "", current == Some(&dictionary.name)).clicked() {
                look_up(path, &dictionary.name, work, out);
            }
        }
        if menu_item(ui, "New dictionary…", "", false).clicked() {
            out.open(new_dictionary(path.clone(), work));
        }
        if current.is_some() && menu_item(ui, "No dictionary", "", false).clicked() {
            out.edit_or_tell(remove_annotation(work.map(), path, Annotation::Dictionary));
        }
    }
}
