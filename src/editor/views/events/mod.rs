//! The pane below the trees, which follows the selected node: a grid of events, or the map's parameters,
//! dictionaries or script.

pub mod cells;
mod commands;
mod dictionaries;
mod grid;
mod parameters;
mod policies;
mod rows;
mod scope;
mod script;
mod tools;

use egui::Ui;

use self::dictionaries::DictionaryList;
use self::grid::EventGrid;
use self::parameters::ParameterList;
use self::policies::PolicyList;
use self::scope::Scope;
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::wizards::script::ScriptEditor;
use crate::map::{Key, Owner, Place};

#[derive(Default)]
pub struct EventsPane {
    /// What was drawn last, which commands work on.
    shown: Selection,
    events: EventGrid,
    parameters: ParameterList,
    policies: PolicyList,
    dictionaries: DictionaryList,
}

impl EventsPane {
    /// `scope` is the selection or, in the Simple View, a port's All Events.
    pub fn show(&mut self, ui: &mut Ui, scope: &Selection, work: &Workspace, out: &mut Outbox) {
        self.shown.clone_from(scope);
        match scope {
            Selection::Parameters => self.parameters.show(ui, work, out),
            Selection::Dictionaries => self.dictionaries.show(ui, work, out),
            Selection::Policies => self.policies.show(ui, work, out),
            Selection::NodeScript(path, key) if *key != Key::Linked => {
                script::show(ui, &super::trees::script_title(*key), &Owner::Node(path.clone()).at(*key), work, out)
            }
            Selection::Script => script::show(ui, "Map Script", &Owner::Map.at(Key::Script), work, out),
            _ => self.events.show(ui, &Scope::of(scope, work.map()), work, out),
        }
    }

    pub fn can(&self, command: Command, work: &Workspace) -> bool {
        match &self.shown {
            Selection::Parameters if command.follows_pane() => self.parameters.can(command, work.map()),
            Selection::Dictionaries if command.follows_pane() => self.dictionaries.can(command, work.map()),
            Selection::Policies if command.follows_pane() => self.policies.can(command, work.map()),
            Selection::NodeScript(_, key) if command.follows_pane() && *key != Key::Linked => false,
            Selection::Script if command.follows_pane() => command == Command::Change,
            shown => self.events.can(command, &Scope::of(shown, work.map()), work),
        }
    }

    pub fn perform(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        match &self.shown {
            Selection::Parameters if command.follows_pane() => self.parameters.perform(command, work, out),
            Selection::Dictionaries if command.follows_pane() => self.dictionaries.perform(command, work, out),
            Selection::Policies if command.follows_pane() => self.policies.perform(command, work, out),
            Selection::Script if command.follows_pane() => {
                out.open(ScriptEditor::new(Owner::Map.at(Key::Script), work))
            }
            shown => self.events.perform(command, &Scope::of(shown, work.map()), work, out),
        }
    }

    /// Selects the row that holds `place`. The selection already shows it.
    pub fn reveal(&mut self, place: &Place, _work: &Workspace) {
        match (&place.owner, place.owner.event()) {
            (_, Some(event)) => self.events.rows.select(vec![event]),
            _ if let Key::Policy(index) = place.key => self.policies.rows.select(vec![index]),
            (Owner::Dictionary(index), _) => self.dictionaries.rows.select(vec![*index]),
            _ => {}
        }
    }
}
