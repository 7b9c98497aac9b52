//! How a source record feeds a target record: by an event, or as its LinkedData.

use egui::Context;

use super::palette::{Entry, Picker};
use crate::edit::{Edit, by_events, by_links};
use crate::editor::state::{Dialog, Outbox, Selection, Workspace};
use crate::editor::widgets::{Answer, Question};
use crate::map::{Map, Node, NodePath, Side};

fn name(map: &Map, path: &NodePath) -> String {
    map.node(path).map_or("", Node::name).into()
}

/// `mapping` maps one record onto the other, with events.
pub fn ask_how_to_link(mapping: Edit, source: &NodePath, target: &NodePath, work: &Workspace) -> impl Dialog + use<> {
    let map = work.map();
    let (from, to) = (name(map, source), name(map, target));
    let title = format!("Write {to} for each {from}");
    let text = format!(
        "With an event, each {from} is pushed to the target as it is read. With LinkedData, {to} pulls them, and has \
         scripts around each. Fields of like names are mapped either way."
    );
    let (source, target) = (map.address(source), map.address(target));
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let question = Question { title: &title, text: &text, choices: &["Event", "LinkedData"], decline: "Cancel" };
        let answer = question.show(ctx);
        if let Some(Answer::Chose(choice)) = answer {
            let (map, mapping) = (work.map(), mapping.clone());
            out.edit_or_tell(if choice == 0 {
                by_events(map, mapping)
            } else {
                by_links(map, mapping, &source, &target)
            });
            map.find(&target).into_iter().for_each(|target| out.select(Selection::Node(target)));
        }
        answer.is_none()
    }
}

/// LinkedData by keyboard.
pub fn pick_link(target: NodePath, work: &Workspace) -> impl Dialog + use<> {
    let map = work.map();
    let nodes = (0..map.sources.len()).flat_map(|port| map.descendants(&NodePath::port(Side::Source, port)));
    let entries = nodes.filter(|(_, node)| matches!(node, Node::Record(_))).map(|(value, node)| {
        let group = value.parent().map(|parent| map.address(&parent)).unwrap_or_default();
        Entry { text: node.name().into(), group, note: String::new(), value }
    });
    let mut picker = Picker::new(format!("LinkedData of {}", name(map, &target)), entries.collect());
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        picker.show_then(ctx, |source| {
            let (map, nothing) = (work.map(), Edit::group("", Vec::new()));
            out.edit_or_tell(by_links(map, nothing, &map.address(&source), &map.address(&target)));
        })
    }
}
