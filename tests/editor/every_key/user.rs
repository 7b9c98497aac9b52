//! A user who tries every control of a form, and notes what each changes in the map.

use std::collections::BTreeSet;

use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::NodeT;
use fieldloom::editor::state::Selection;
use fieldloom::map::Map;

use super::census::Census;
use crate::support::Window;

/// Wherever it is typed, it makes a name, a number, a mask or an expression another one.
const TYPED: &str = "7";

pub type Control = (Role, String);

/// The clicks that open a dialog, and those that put its changes into the map. A pane has neither.
#[derive(Clone, Copy, Default)]
pub struct Way<'a> {
    pub open: &'a [&'a str],
    pub close: &'a [&'a str],
}

#[derive(Default)]
pub struct Findings {
    pub possible: BTreeSet<String>,
    /// In the order in which it happened, so with repeats.
    pub changed: Vec<String>,
}

impl Findings {
    /// Whether `name` is a variant of an enum whose variants have not all been chosen.
    fn has_unseen_sibling(&self, name: &str) -> bool {
        let family = |name: &str| {
            name.split_once("::").filter(|(_, variant)| !variant.contains('.')).map(|(family, _)| family.to_owned())
        };
        family(name).is_some()
            && self.possible.iter().any(|other| family(other) == family(name) && !self.changed.contains(other))
    }
}

pub struct User {
    pub window: Window,
    /// The map when it was last looked at.
    seen: (Map, Census),
    pub findings: Findings,
    /// The controls that are not to be tried.
    pub known: Vec<Control>,
}

impl User {
    pub fn new(mut window: Window, mut findings: Findings) -> Self {
        // Fewer rows are drawn sooner.
        window.harness.set_size(egui::vec2(960.0, 740.0));
        window.settle();
        let census = Census::of(window.map());
        findings.possible.extend(census.possible.iter().cloned());
        let seen = (window.map().clone(), census);
        let mut user = Self { window, seen, findings, known: Vec::new() };
        user.known = user.controls();
        user.known.retain(|(role, name)| {
            *role == Role::RadioButton || name.starts_with("Filter ") || name.starts_with("Add a ")
        });
        user.known.extend(["The source shown", "The target shown"].map(|name| (Role::ComboBox, name.into())));
        user
    }

    fn named(&self, fits: impl Fn(Role, &str) -> bool) -> Vec<Control> {
        let nodes = self.window.harness.root().children_recursive().map(|node| node.accesskit_node());
        let named = nodes.filter(|node| !node.is_disabled()).filter_map(|node| Some((node.role(), node.label()?)));
        named.filter(|(role, name)| fits(*role, name)).collect()
    }

    pub fn controls(&self) -> Vec<Control> {
        self.named(|role, name| match role {
            Role::TextInput | Role::MultilineTextInput | Role::CheckBox | Role::ComboBox | Role::RadioButton => true,
            role => role == Role::Button && name.starts_with("Add a "),
        })
    }

    /// Draws what an action has brought about. No key waits for the preview, and so this does not.
    fn look(&mut self) {
        self.window.harness.run_steps(2);
        if *self.window.map() != self.seen.0 {
            let census = Census::of(self.window.map());
            self.findings.changed.extend(census.changes_since(&self.seen.1).cloned());
            self.findings.possible.extend(census.possible.iter().cloned());
            self.seen = (self.window.map().clone(), census);
        } else {
            // A list or a dialog may have opened, and its first frame only measures it.
            self.window.harness.step();
        }
    }

    pub fn click(&mut self, names: &[&str]) {
        for name in names {
            self.window.pause();
            self.window.node(name).click_accesskit();
            self.look();
        }
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.window.harness.key_press_modifiers(modifiers, key);
        self.look();
    }

    pub fn type_into(&mut self, name: &str, text: &str) {
        self.window.node(name).focus();
        self.window.harness.step();
        self.window.harness.event(Event::Text(text.into()));
        self.window.harness.step();
        self.window.harness.ctx.memory_mut(|memory| memory.stop_text_input());
        self.look();
    }

    pub fn select(&mut self, selection: Selection) {
        self.window.harness.state_mut().select(selection);
        self.look();
    }

    pub fn select_node(&mut self, address: &str) {
        self.select(Selection::Node(self.window.path(address)));
    }

    /// Does `work`, and then undoes it. What Undo changes does not count.
    pub fn for_a_while(&mut self, work: impl FnOnce(&mut Self)) {
        let (map, selection) = (self.window.map().clone(), self.window.work().selection.clone());
        work(self);
        while *self.window.map() != map {
            assert!(self.window.work().document.undo_label().is_some(), "Undo does not bring the map back");
            let undo = Event::Key {
                key: Key::Z,
                physical_key: None,
                pressed: true,
                repeat: false,
                modifiers: Modifiers::COMMAND,
            };
            self.window.harness.ctx.memory_mut(|memory| memory.stop_text_input());
            self.window.harness.event(undo);
            self.window.harness.state_mut().select(selection.clone());
            self.window.harness.step();
        }
        if self.seen.0 != map {
            self.seen = (map.clone(), Census::of(&map));
            self.select(selection);
        }
    }

    /// Tries each control that is not `known`, and each that one of those brings up.
    pub fn try_all(&mut self, way: Way<'_>) {
        self.click(way.open);
        let (known, mut new) = (self.known.len(), self.controls());
        self.click(way.close);
        new.retain(|control| !self.known.contains(control));
        self.known.extend(new.iter().cloned());
        for (role, name) in &new {
            match role {
                Role::ComboBox => self.try_entries(name, way),
                Role::TextInput | Role::MultilineTextInput => self.try_one(way, |user| user.type_into(name, TYPED)),
                _ => self.try_one(way, |user| user.click(&[name])),
            }
        }
        self.known.truncate(known);
    }

    pub fn try_one(&mut self, way: Way<'_>, action: impl FnOnce(&mut Self)) {
        self.for_a_while(|user| {
            user.click(way.open);
            action(user);
            user.click(way.close);
            if way.open.is_empty() {
                user.try_all(way);
            }
        });
    }

    /// Goes through a list until it has changed something and has no unseen variant left to offer.
    fn try_entries(&mut self, list: &str, way: Way<'_>) {
        let (before, mut count) = (self.findings.changed.len(), 1);
        for index in 0.. {
            let changed = &self.findings.changed[before..];
            if index >= count
                || !changed.is_empty() && !changed.iter().any(|name| self.findings.has_unseen_sibling(name))
            {
                return;
            }
            self.try_one(way, |user| {
                let is_entry = |role, _: &str| matches!(role, Role::MenuItem | Role::CheckBox);
                let around = user.named(is_entry);
                user.click(&[list]);
                let mut entries = user.named(is_entry);
                entries.retain(|entry| !around.contains(entry));
                count = entries.len();
                entries.get(index).into_iter().for_each(|(_, entry)| user.click(&[entry]));
                if egui::Popup::is_any_open(&user.window.harness.ctx) {
                    user.press(Modifiers::NONE, Key::Escape);
                }
            });
        }
    }

    /// Runs `work` without trying the controls of these names.
    pub fn leaving_alone(&mut self, controls: impl IntoIterator<Item = Control>, work: impl FnOnce(&mut Self)) {
        let known = self.known.len();
        self.known.extend(controls);
        work(self);
        self.known.truncate(known);
    }
}
