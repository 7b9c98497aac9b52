//! Every key of a block, in the order and with the sentences of the catalogue.

mod controls;
mod edits;

use std::cell::Cell;

use egui::Ui;

use self::controls::{heading, list, ticks};
use crate::edit::{is_readable, sampled_values, unique_name};
use crate::editor::state::Workspace;
use crate::editor::theme::size;
use crate::editor::widgets::{Button, TextInput, check_box, dropdown, form_row, hint, key_title};
use crate::editor::wizards::events::choices::{address_dropdown, walked_records};
use crate::map::{
    BlockKey, BlockParameter, JoinKind, Key, Map, Node, NodePath, Op, Parameter, ParameterKind, Place, Way,
};
use crate::script::spell_name;

/// Changes a copy of the op of the block `index` of the workspace's map.
pub struct BlockForm<'a> {
    work: &'a Workspace,
    index: usize,
    /// The expression that the script editor was asked for.
    to_build: Cell<Option<Place>>,
}

impl<'a> BlockForm<'a> {
    /// Returns the place that the user wants in the script editor.
    pub fn show(ui: &mut Ui, work: &'a Workspace, index: usize, op: &mut Op) -> Option<Place> {
        let form = Self { work, index, to_build: Cell::default() };
        ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
        for parameter in op.kind().entry().parameters {
            ui.push_id(parameter.name, |ui| form.parameter(ui, parameter, op));
        }
        form.to_build.take()
    }

    fn map(&self) -> &'a Map {
        self.work.map()
    }

    fn parameter(&self, ui: &mut Ui, parameter: &Parameter, op: &mut Op) {
        let title = title_of(parameter.name, op);
        match parameter.kind {
            ParameterKind::Flag => {
                let Some(flag) = op.flag_mut(parameter.name) else { return };
                ui.add_space(size::GAP_SMALL);
                check_box(ui, &title, flag);
                hint(ui, parameter.summary);
            }
            ParameterKind::Expression(Key::Block(key)) => {
                heading(ui, &title, parameter.summary);
                op.text_mut(key).into_iter().for_each(|text| self.expression(ui, &title, key, "", text));
            }
            ParameterKind::Text(Key::Block(key)) => {
                let Some(text) = op.text_mut(key) else { return };
                form_row(ui, &title, |ui| controls::name(ui, &title, "None", text)).on_hover_text(parameter.summary);
            }
            ParameterKind::Block(kind) => self.of_kind(ui, kind, &title, parameter.summary, op),
            _ => {}
        }
    }

    fn may_read(&self, path: &NodePath) -> bool {
        let own = self.map().block_outputs(self.index).next();
        own.is_none_or(|own| is_readable(self.map(), &path.root(), &own))
    }

    fn record(&self, ui: &mut Ui, name: &str, address: &mut String) {
        let records: Vec<_> = walked_records(self.map()).into_iter().filter(|path| self.may_read(path)).collect();
        address_dropdown(ui, name, self.map(), address, &records, None);
    }

    fn of_kind(&self, ui: &mut Ui, kind: BlockParameter, title: &str, summary: &str, op: &mut Op) {
        use BlockParameter::*;
        let map = self.map();
        let input = op.inputs().next().and_then(|address| map.find(address));
        let members = |with_records: bool| {
            let items = input.iter().filter_map(|path| map.node(path)).flat_map(Node::items);
            items.filter(|item| with_records || item.as_field().is_some()).map(|item| item.name().into()).collect()
        };
        match kind {
            Record(_) | Port | JoinKind => {}
            SortKeys => heading(ui, title, "Null is smallest, and text goes by code point."),
            Ways => heading(ui, title, "Each is an output. One with no condition takes every record that gets to it."),
            _ => heading(ui, title, summary),
        }
        match (kind, op) {
            (Record(number), op) => {
                let Some(address) = op.text_mut(BlockKey::Input(number)) else { return };
                form_row(ui, title, |ui| self.record(ui, title, address));
            }
            (Port, Op::MapInPlace { input, .. } | Op::MapCopy { input, .. }) => {
                let ports: Vec<_> = map.all_ports().map(|(path, _)| path).filter(|path| self.may_read(path)).collect();
                form_row(ui, title, |ui| address_dropdown(ui, title, map, input, &ports, None));
            }
            (Records, Op::SplitTree { records, .. } | Op::MergeWay { records }) => {
                let new = records.last().cloned().unwrap_or_default();
                list(ui, "record", records, new, |ui, name, _, address| self.record(ui, name, address));
            }
            (KeyFields, Op::Normalize { key, .. }) => ticks(ui, title, key, || members(false)),
            (Members, Op::Normalize { key, fields, .. }) => ticks(ui, title, fields, || {
                let members: Vec<String> = members(true);
                members.into_iter().filter(|name| !key.contains(name)).collect()
            }),
            (Members, Op::Unpivot(unpivot)) => ticks(ui, title, &mut unpivot.columns, || members(false)),
            (Paths, Op::MapCopy { take, .. }) => ticks(ui, title, take, || {
                let nodes = input.iter().flat_map(|port| map.descendants(port)).skip(1);
                nodes.map(|(path, _)| map.path_in_port(&path)).collect()
            }),
            (Names, Op::Pivot { record, name, columns, .. }) => self.columns(ui, record, name, columns),
            (SortKeys, Op::Sort { by, .. }) => self.sort_keys(ui, by, BlockKey::SortKey),
            (Ways, Op::SplitWay { ways, .. }) => {
                let name = unique_name("way", |name| map.find_port(name).is_some());
                list(ui, "way", ways, Way { name, ..Way::default() }, |ui, name, number, way| {
                    controls::name(ui, name, "", &mut way.name);
                    let name = format!("Condition of way {}", number + 1);
                    controls::tagged(ui, "If", |ui| {
                        self.expression(ui, &name, BlockKey::If(number), "Always", &mut way.condition)
                    });
                });
            }
            (KeyPairs, Op::MergeJoin(join) | Op::LoopJoin(join)) => {
                list(ui, "key pair", &mut join.on, Default::default(), |ui, _, pair, (left, right)| {
                    for (side, key, text) in
                        [("Left", BlockKey::Left(pair), left), ("Right", BlockKey::Right(pair), right)]
                    {
                        let name = format!("{side} key {}", pair + 1);
                        controls::tagged(ui, side, |ui| self.expression(ui, &name, key, "A field", text));
                    }
                });
            }
            (JoinKind, op) => join_kind(ui, title, op),
            (Edits, op) => op.edits_mut().into_iter().for_each(|edits| self.edits(ui, edits)),
            _ => {}
        }
    }

    fn columns(&self, ui: &mut Ui, record: &str, name: &str, columns: &mut Vec<String>) {
        let listed = columns.join("\n");
        if let Some(text) = TextInput::new("Columns").hint("One name a line").mono().lines(3).show_deferred(ui, &listed)
        {
            *columns = text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect();
        }
        let nodes = self.map().find(record).into_iter().flat_map(|record| self.map().descendants(&record));
        let field = nodes.skip(1).find(|(_, node)| spell_name(node.name()) == name.trim()).map(|(path, _)| path);
        let button = Button::new("Take the names in the sample").enabled(field.is_some()).show(ui);
        if let Some(field) = field.filter(|_| button.clicked()) {
            *columns = sampled_values(self.work.preview.as_deref(), &field);
        }
    }
}

/// The map file's keys are terse.
fn title_of(key: &str, op: &Op) -> String {
    match (key, op) {
        ("name", Op::Pivot { .. }) => "Column's name",
        ("name", _) => "Name field",
        ("value", Op::Unpivot(_)) => "Value field",
        ("if", _) => "Condition",
        ("by", _) => "Sort by",
        ("on", _) => "Keys",
        ("kind", _) => "Keep",
        ("into", _) => "New record",
        ("rest", _) => "Rest goes to",
        ("fields", _) => "Parent's fields",
        ("runs", _) => "Keys may come back",
        ("keep", _) => "Keep in the rest",
        ("all", _) => "All ways that fit",
        ("nulls", _) => "Nulls too",
        _ => return key_title(key),
    }
    .into()
}

/// Only a MergeJoin can keep unmatched right records, so asking for those makes it one.
fn join_kind(ui: &mut Ui, title: &str, op: &mut Op) {
    let mut is_merge = matches!(op, Op::MergeJoin(_));
    let (Op::MergeJoin(join) | Op::LoopJoin(join)) = op else { return };
    let kinds = JoinKind::ALL.into_iter().zip([
        "Inner: only matches",
        "Left: every left record",
        "Right: every right record",
        "Full: every record of both",
    ]);
    if form_row(ui, title, |ui| dropdown(ui, "Kind of join", f32::INFINITY, &mut join.kind, kinds)) {
        is_merge |= join.kind.keeps_right();
    }
    let methods = [(false, "LoopJoin: any order"), (true, "MergeJoin: both sorted")];
    let methods = methods.into_iter().filter(|(merges, _)| *merges || !is_merge || !join.kind.keeps_right());
    let methods: Vec<_> = methods.collect();
    form_row(ui, "Method", |ui| dropdown(ui, "Method", f32::INFINITY, &mut is_merge, methods));
    let join = std::mem::take(join);
    *op = if is_merge { Op::MergeJoin(join) } else { Op::LoopJoin(join) };
}
