//! The rows of a target record's LinkedData, and of a record's or field's scripts.

use egui::text::LayoutJob;
use egui::{Align, Rect, Ui};

use super::Trees;
use super::outline::{Builder, Outline, Row, name_of};
use crate::edit::{Edit, is_filled};
use crate::editor::commands::Command;
use crate::editor::dialogs::pick_link;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{append_script, paint_icon, paint_job, paint_text};
use crate::editor::wizards::script::ScriptEditor;
use crate::map::{Hook, Key, Map, NodePath, Owner, Side};

const OF_FIELD: [Key; 3] = [Key::Hook(Hook::BeforeMap), Key::Value, Key::Hook(Hook::AfterMap)];

pub fn title(key: Key) -> String {
    match key {
        Key::Hook(hook) => format!("{hook:?}"),
        Key::Linked => "LinkedData".into(),
        _ => "OnMap".into(),
    }
}

fn text<'a>(map: &'a Map, path: &NodePath, key: Key) -> &'a str {
    map.text(&Owner::Node(path.clone()).at(key)).unwrap_or_default().trim()
}

fn count(map: &Map, path: &NodePath) -> usize {
    let node = map.node(path);
    let written = |hook| node?.script(hook).filter(|text| !text.trim().is_empty());
    Hook::OF_RECORD.into_iter().filter_map(written).count()
}

/// Follows the row of a target's record or field. Scripts are listed where there are some, or were asked for, and
/// stand folded under the other records of a target that datasets fill.
pub fn add_rows(builder: &Builder<'_>, outline: &mut Outline, path: &NodePath, depth: usize) {
    if path.side == Side::Source || !builder.shows_events() {
        return;
    }
    let (map, node) = (builder.map, Selection::Scripts(path.clone()));
    let is_record = map.record(path).is_some();
    if is_record && !text(map, path, Key::Linked).is_empty() {
        outline.leaf(Selection::NodeScript(path.clone(), Key::Linked), depth);
    }
    let is_in = |names: &foldhash::HashSet<String>| !names.is_empty() && names.contains(&name_of(map, &node));
    let is_listed = count(map, path) > 0 || is_in(builder.unfolded);
    if !(is_listed || is_record && builder.facts.filled.contains(&path.port)) {
        return;
    }
    let is_open = is_listed && !is_in(builder.folded);
    outline.rows.push(Row { is_open: Some(is_open), ..Row::leaf(node, depth) });
    let keys = if is_record { Hook::OF_RECORD.map(Key::Hook).to_vec() } else { OF_FIELD.to_vec() };
    for key in keys.into_iter().filter(|_| is_open) {
        outline.leaf(Selection::NodeScript(path.clone(), key), depth + 1);
    }
}

/// The targets that datasets fill.
pub fn filled_targets(map: &Map) -> Vec<usize> {
    (0..map.targets.len()).filter(|port| is_filled(map, &NodePath::port(Side::Target, *port))).collect()
}

/// Returns where its title ends.
pub fn paint(ui: &Ui, [icon, line, expression]: [Rect; 3], node: &Selection, map: &Map) -> Rect {
    let colors = colors(ui);
    let Selection::NodeScript(path, key) = node else {
        let title = paint_text(ui, line, Align::Min, "Scripts", font::body(), colors.muted);
        let number = node.path().map_or(0, |path| count(map, path)).to_string();
        return paint_text(
            ui,
            line.with_min_x(title.right() + size::GAP),
            Align::Min,
            &number,
            font::small(),
            colors.faint,
        );
    };
    let text = text(map, path, *key);
    let (sign, lit) =
        if *key == Key::Linked { (icons::ICON_LINK, colors.amber) } else { (icons::ICON_CODE, colors.violet) };
    paint_icon(ui, icon.center(), sign, if text.is_empty() { colors.link } else { lit });
    let end = paint_text(ui, line, Align::Min, &title(*key), font::body(), colors.muted);
    let room = line.with_min_x(expression.left().max(end.right() + size::STEP + size::GAP));
    if *key == Key::Linked {
        paint_text(ui, room, Align::Min, text, font::mono(), colors.amber);
    } else {
        let code = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('\''));
        let mut job = LayoutJob::default();
        append_script(ui, &mut job, &code.collect::<Vec<_>>().join(" : "));
        paint_job(ui, room, Align::Min, job);
    }
    end
}

/// `None` for a command that is not about scripts or LinkedData.
pub fn can(command: Command, work: &Workspace) -> Option<bool> {
    let (map, path) = (work.map(), work.selection.path().filter(|path| path.side == Side::Target && !path.is_port()));
    match (command, &work.selection) {
        (Command::ShowScripts, _) => Some(path.is_some()),
        (Command::PickLink, _) => Some(path.is_some_and(|path| map.record(path).is_some())),
        (Command::Change, Selection::NodeScript(..)) => Some(true),
        (Command::EditScript, Selection::NodeScript(_, key)) => Some(*key != Key::Linked),
        (Command::Clear | Command::Delete, Selection::NodeScript(path, key)) => Some(!text(map, path, *key).is_empty()),
        _ => None,
    }
}

impl Trees {
    pub(super) fn perform_on_script(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        let (map, Some(path)) = (work.map(), work.selection.path().cloned()) else { return };
        let key = if let Selection::NodeScript(_, key) = work.selection { key } else { Key::Linked };
        let place = Owner::Node(path.clone()).at(key);
        match command {
            Command::ShowScripts => {
                self.unfolded.insert(name_of(map, &Selection::Scripts(path.clone())));
                self.built = None;
                out.command(Command::AdvancedView);
                out.select(Selection::NodeScript(path, Key::Hook(Hook::BeforeMap)));
            }
            Command::Clear | Command::Delete => {
                // Its row stays, also when it was the last script.
                self.unfolded.extend((key != Key::Linked).then(|| name_of(map, &Selection::Scripts(path.clone()))));
                out.edit(Edit::group("Clear", vec![Edit::SetText { place, text: String::new() }]));
                if key == Key::Linked {
                    out.select(Selection::Node(path));
                }
            }
            _ if command == Command::PickLink || key == Key::Linked => out.open(pick_link(path, work)),
            _ => out.open(ScriptEditor::new(place, work)),
        }
    }
}
