//! The commands, keys and menus that work on the trees' selection.

use egui::{Context, Event, Key, Modifiers, Ui};

use super::annotate::carry_out;
use super::outline::{Outline, name_of};
use super::{Editing, NEW_FIELD, NEW_RECORD, Tree, Trees, drop, markers, offers, scripts};
use crate::edit::{Edit, Spot, insert_at};
use crate::editor::commands::Command;
use crate::editor::dialogs::{pick_replacement, pick_source};
use crate::editor::forms;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::widgets::{Answer, Question, counted, menu_item};
use crate::editor::wizards::ReloadDialog;
use crate::editor::wizards::script::ScriptEditor;
use crate::map::{AggregateKind, Field, Item, Node, NodePath, Place, Record, Side};
use crate::value::Type;

impl Trees {
    /// The selected node and those marked with it, in document order.
    pub(super) fn chosen(&self, work: &Workspace) -> Vec<NodePath> {
        let selected = work.selection.node();
        match selected.is_some_and(|path| self.marked.contains(path)) {
            true => self.marked.iter().cloned().collect(),
            false => selected.into_iter().cloned().collect(),
        }
    }

    pub fn can(&self, command: Command, work: &Workspace) -> bool {
        let (map, path) = (work.map(), work.selection.node());
        let is_target = path.is_some_and(|path| path.side == Side::Target);
        let takes_value =
            || work.selection.side() == Side::Target && offers::field_end(&work.selection, work).is_some();
        match command {
            _ if let Some(can) = self.can_annotate(command, work) => can,
            _ if let Some(can) = markers::can(command, work).or_else(|| scripts::can(command, work)) => can,
            Command::Delete if !offers::items_in_part(work).is_empty() => true,
            Command::Change | Command::PickSource if takes_value() => true,
            Command::Reload => work
                .selection
                .path()
                .and_then(|path| map.port(path))
                .is_some_and(|port| port.format.capabilities().has_file),
            Command::Repair | Command::Keep => {
                path.and_then(|path| map.node(path)).is_some_and(|node| !node.repair().is_empty())
            }
            Command::Filter | Command::FoldAll | Command::UnfoldAll => true,
            Command::Add | Command::AddRecord => work.selection.path().is_some(),
            Command::Change | Command::Rename | Command::Delete => path.is_some(),
            Command::Duplicate => path.is_some_and(|path| !path.is_port()),
            Command::MoveUp => path.is_some_and(|path| position(path) > 0),
            Command::MoveDown => path.is_some_and(|path| {
                let siblings = path.parent().and_then(|parent| map.node(&parent)).map(|parent| parent.items().len());
                position(path) + 1 < siblings.unwrap_or(map.ports(path.side).len())
            }),
            Command::PickSource | Command::EditScript => is_target && path.and_then(|path| map.field(path)).is_some(),
            Command::Clear => is_target,
            _ => false,
        }
    }

    pub fn perform(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        let map = work.map();
        if self.can_annotate(command, work).is_some() {
            return self.annotate(command, work, out);
        }
        if markers::can(command, work).is_some() {
            return markers::perform(command, work, out);
        }
        if scripts::can(command, work).is_some() {
            return self.perform_on_script(command, work, out);
        }
        if command == Command::Filter {
            self.trees[work.selection.side() as usize].wants_filter_focus = true;
        }
        if matches!(command, Command::FoldAll | Command::UnfoldAll) {
            return self.fold_all(work.selection.side(), command == Command::FoldAll, work, out);
        }
        let Some(path) = work.selection.path().cloned() else { return };
        if let Some(offer) = work.selected_offer().filter(|_| command == Command::Add) {
            return self.add_offer(&offer, false, work, out);
        }
        match command {
            Command::Change if work.selection.node().is_none() => self.type_into(&work.selection, work, out),
            Command::Reload => out.open(ReloadDialog::new(path.root(), work)),
            Command::Repair => out.open(pick_replacement(path, work)),
            Command::Keep => {
                let keep = |path: NodePath| match map.node(&path)? {
                    Node::Field(own) => {
                        Some(Edit::SetField { path, field: Field { repair: String::new(), ..own.clone() } })
                    }
                    Node::Record(own) => {
                        Some(Edit::SetRecord { path, record: Record { repair: String::new(), ..own.clone() } })
                    }
                    Node::Port(_) => None,
                };
                out.edit(Edit::group("Keep", self.chosen(work).into_iter().filter_map(keep).collect()));
            }
            Command::Add if !path.is_port() => self.add(Item::Field(Field::new(NEW_FIELD)), &path, work, out),
            Command::Add | Command::AddRecord => {
                self.add(Item::Record(Record::new(NEW_RECORD, Vec::new())), &path, work, out)
            }
            Command::Change if path.side == Side::Target && self.can(Command::EditScript, work) => {
                self.edit_value(path, work, out)
            }
            Command::Change | Command::Rename => self.editing = Some(Editing::name(path)),
            Command::Duplicate => {
                let Some(parent) = path.parent() else { return };
                let index = position(&path) + 1;
                let items =
                    map.node(&parent).and_then(|parent| parent.items().get(index - 1)).into_iter().cloned().collect();
                out.edit(Edit::InsertItems { parent: parent.clone(), index, items });
                out.select(Selection::Node(parent.child(index)));
            }
            Command::Delete if work.selection.node().is_none() => delete(offers::items_in_part(work), work, out),
            Command::Delete => delete(self.chosen(work), work, out),
            Command::MoveUp | Command::MoveDown => {
                let index = if command == Command::MoveUp { position(&path) - 1 } else { position(&path) + 2 };
                drop::move_nodes(std::slice::from_ref(&path), path.parent(), index, work, out);
            }
            Command::PickSource => offers::field_end(&work.selection, work)
                .into_iter()
                .for_each(|target| out.open(pick_source(target, work))),
            Command::EditScript => out.open(ScriptEditor::new(Place::value_of(&path), work)),
            Command::Clear => out.edit(Edit::ClearFields(self.chosen(work))),
            _ => {}
        }
    }

    /// Its name is then ready to be typed.
    fn add(&mut self, item: Item, at: &NodePath, work: &Workspace, out: &mut Outbox) {
        let (parent, index) = place_to_add(at, work);
        let Some(added) = carry_out(insert_at(work.map(), &Spot { parent, index, field: None }, vec![item]), out)
        else {
            return;
        };
        self.trees[added.side as usize].filter = Default::default();
        self.editing = Some(Editing::name(added));
    }

    /// Script of several lines needs the script editor.
    pub(super) fn edit_value(&mut self, path: NodePath, work: &Workspace, out: &mut Outbox) {
        if work.map().field(&path).is_some_and(|field| field.value.contains('\n')) {
            out.open(ScriptEditor::new(Place::value_of(&path), work));
        } else {
            self.editing = Some(Editing::value(path));
        }
    }

    pub(super) fn fold(&mut self, node: &Selection, work: &Workspace) {
        let name = name_of(work.map(), node);
        let outline = &self.trees[node.side() as usize].outline;
        let is_open = outline.row_of(node).is_some_and(|row| outline.rows[row].is_open == Some(true));
        let (from, to) =
            if is_open { (&mut self.unfolded, &mut self.folded) } else { (&mut self.folded, &mut self.unfolded) };
        from.remove(&name);
        to.insert(name);
        self.built = None;
    }

    /// Folding leaves the ports and their top-level records in view.
    pub(super) fn fold_all(&mut self, side: Side, folds: bool, work: &Workspace, out: &mut Outbox) {
        let map = work.map();
        for port in (0..map.ports(side).len()).map(|port| NodePath::port(side, port)) {
            self.folded.remove(&name_of(map, &Selection::AllRecords(port.clone())));
            self.folded.remove(&map.address(&port));
            let is_part = |name: &String| name.contains(&format!(" in {}/", map.address(&port)));
            if folds { &mut self.unfolded } else { &mut self.folded }.retain(|name| !is_part(name));
            for (path, _) in map.descendants(&port).iter().filter(|(_, node)| matches!(node, Node::Record(_))) {
                _ = if folds { self.folded.insert(map.address(path)) } else { self.folded.remove(&map.address(path)) };
            }
        }
        self.built = None;
        if let Some(path) = work.selection.path().filter(|path| folds && path.side == side && !path.is_port()) {
            out.select(Selection::Node(path.root().child(path.items[0])));
        }
    }

    pub(super) fn arrow_keys(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) {
        let pressed = |modifiers, key| ctx.input_mut(|input| input.consume_key(modifiers, key));
        let side = work.selection.side();
        let current = self.trees[side as usize].outline.row_of(&work.selection);
        for (key, to) in [(Key::ArrowLeft, Side::Source), (Key::ArrowRight, Side::Target)] {
            if pressed(Modifiers::ALT, key) {
                let Tree { outline: Outline { rows, .. }, lit, .. } = &self.trees[to as usize];
                let linked = lit.iter().min().copied().filter(|_| to != side);
                rows.get(linked.or(current).unwrap_or(0))
                    .or(rows.last())
                    .into_iter()
                    .for_each(|row| out.select(row.node.clone()));
            }
        }
        const PAGE: isize = 10;
        let steps = [
            (Key::ArrowUp, -1),
            (Key::ArrowDown, 1),
            (Key::PageUp, -PAGE),
            (Key::PageDown, PAGE),
            (Key::Home, isize::MIN),
            (Key::End, isize::MAX),
        ];
        let rows = &self.trees[side as usize].outline.rows;
        if let Some((_, by)) = steps.into_iter().find(|(key, _)| pressed(Modifiers::NONE, *key)) {
            let next = current.map_or(0, |row| row.saturating_add_signed(by));
            let Some(next) = rows.get(next).or(rows.last()).map(|row| row.node.clone()) else { return };
            match work.selection.node().zip(next.node()).filter(|_| ctx.input(|input| input.modifiers.shift)) {
                Some((from, to)) if self.marked.contains(to) && from != to => _ = self.marked.remove(from),
                Some((from, to)) if from.parent() == to.parent() => self.marked.extend([from.clone(), to.clone()]),
                _ => self.marked.clear(),
            }
            return out.select(next);
        }
        let is_open = current.and_then(|row| rows[row].is_open);
        match (pressed(Modifiers::NONE, Key::ArrowLeft), pressed(Modifiers::NONE, Key::ArrowRight), is_open) {
            (true, _, Some(true)) | (_, true, Some(false)) => self.fold(&work.selection, work),
            (true, ..) => {
                let above = current.and_then(|row| rows[..row].iter().rfind(|above| above.depth < rows[row].depth));
                above.into_iter().for_each(|above| out.select(above.node.clone()));
            }
            _ => {}
        }
    }

    pub(super) fn context_menu(&self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        use Command::*;
        ui.spacing_mut().item_spacing.y = 0.0;
        let Some(path) = work.selection.path() else { return };
        let add = match work.selected_offer() {
            Some(_) => "Add to the map",
            None if path.is_port() => "Add record",
            None => "Add field",
        };
        let field = work.map().field(path);
        let is_marker = matches!(work.selection, Selection::Marker(..));
        let groups: [&[(Command, &str)]; 7] = [
            &[(Repair, ""), (Keep, "")],
            &[(Change, "Edit expression"), (EditScript, ""), (PickSource, ""), (Clear, "")],
            &[(Add, add), (AddRecord, "Add child record"), (Rename, ""), (Duplicate, "")],
            &[(PickLink, ""), (ShowScripts, "")],
            &[(AddWriteTrigger, ""), (AddExplicitTrigger, ""), (AddCloseTrigger, "")],
            &[(MoveUp, ""), (MoveDown, ""), (Delete, "")],
            &[(Reload, "")],
        ];
        let fits = |command: Command| match command {
            _ if matches!(work.selection, Selection::NodeScript(..)) => {
                matches!(command, EditScript | Clear) && self.can(command, work)
            }
            AddWriteTrigger | AddExplicitTrigger | AddCloseTrigger => field.is_none() && self.can(command, work),
            _ if is_marker => command == Clear && self.can(command, work),
            Change => self.can(PickSource, work),
            Reload => path.is_port(),
            AddRecord => !path.is_port(),
            _ => self.can(command, work),
        };
        let mut is_first = true;
        for group in groups.into_iter().filter(|group| group.iter().any(|(command, _)| fits(*command))) {
            if !std::mem::take(&mut is_first) {
                ui.separator();
            }
            for &(command, text) in group.iter().filter(|(command, _)| fits(*command)) {
                let text = if text.is_empty() { command.text() } else { text };
                if menu_item(ui, text, &command.shortcut_text(ui.ctx()), false).clicked() {
                    out.command(command);
                }
            }
        }
        if work.selection.node().is_some_and(|path| !path.is_port()) {
            ui.separator();
        }
        if let Some(field) = field {
            ui.menu_button("Data type", |ui| type_menu(ui, &self.chosen(work), field.kind, work, out));
            if path.side == Side::Target {
                ui.menu_button("Aggregate", |ui| aggregate_menu(ui, path, field, out));
            }
        }
        self.annotation_menu(ui, work, out);
    }
}

/// After a selected field, or at the end of a selected record or port.
fn place_to_add(at: &NodePath, work: &Workspace) -> (NodePath, usize) {
    match (work.map().node(at), at.parent()) {
        (Some(Node::Field(_)), Some(parent)) => (parent, position(at) + 1),
        (node, _) => (at.clone(), node.map_or(0, |node| node.items().len())),
    }
}

/// Text that is pasted on a record or a field becomes a list of fields.
pub(super) fn paste_fields(ctx: &Context, work: &Workspace, out: &mut Outbox) {
    let listed = |event: &Event| if let Event::Paste(text) = event { Some(drop::listed_fields(text)) } else { None };
    let items = ctx.input(|input| input.events.iter().find_map(listed));
    if let Some((items, at)) = items.zip(work.selection.node().filter(|path| !path.is_port())) {
        let (parent, index) = place_to_add(at, work);
        out.edit(Edit::InsertItems { parent, index, items });
    }
}

fn position(path: &NodePath) -> usize {
    *path.items.last().unwrap_or(&path.port)
}

/// Fields go at once, since that is easily seen and undone. A record or port takes its events with it, so it asks.
fn delete(paths: Vec<NodePath>, work: &Workspace, out: &mut Outbox) {
    let map = work.map();
    let Some(holder) = paths.iter().find(|path| map.field(path).is_none()) else {
        return offers::delete(paths, work, out);
    };
    let title = format!("Delete {}?", map.node(holder).map_or("", Node::name));
    let events = map.events.len() - drop::after(map, Edit::Delete(paths.clone())).events.len();
    let fields = paths.iter().flat_map(|path| map.descendants(path)).filter(|(_, node)| matches!(node, Node::Field(_)));
    let text =
        format!("{} and {} go with it.", counted(fields.count() as u64, "field"), counted(events as u64, "event"));
    out.open(move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let answer = Question::yes_no(&title, &text).show(ctx);
        if answer == Some(Answer::Chose(0)) {
            offers::delete(paths.clone(), work, out);
        }
        answer.is_none()
    });
}

pub fn type_menu(ui: &mut Ui, paths: &[NodePath], current: Option<Type>, work: &Workspace, out: &mut Outbox) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let side = paths.first().map_or(Side::Source, |path| path.side);
    for (kind, text) in forms::type_choices(side, current) {
        if menu_item(ui, &text, "", kind == current).clicked() {
            let retype = |path: &NodePath| {
                let mut field = work.map().field(path)?.clone();
                forms::retype(&mut field, kind);
                Some(Edit::SetField { path: path.clone(), field })
            };
            out.edit(Edit::group("Change type", paths.iter().filter_map(retype).collect()));
        }
    }
}

pub fn aggregate_menu(ui: &mut Ui, path: &NodePath, field: &Field, out: &mut Outbox) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut set = |aggregate: Option<AggregateKind>, distinct: bool| {
        let field = Field { aggregate, distinct: distinct && aggregate.is_some(), ..field.clone() };
        out.edit(Edit::group("Set aggregate", vec![Edit::SetField { path: path.clone(), field }]));
    };
    for (kind, text) in forms::aggregate_choices() {
        if menu_item(ui, &text, "", kind == field.aggregate).clicked() {
            set(kind, field.distinct);
        }
    }
    ui.separator();
    if ui.add_enabled(field.aggregate.is_some(), |ui: &mut Ui| menu_item(ui, "Distinct", "", field.distinct)).clicked()
    {
        set(field.aggregate, !field.distinct);
    }
}
