//! When each command applies, and what it does.

use egui::ThemePreference;

use super::Editor;
use crate::editor::commands::{Command, Menu};
use crate::editor::databases::{ask_to_connect, needs};
use crate::editor::dialogs::{self, Palette, RunDialog};
use crate::editor::state::{Destination, Pane, Selection};
use crate::editor::views::{Look, Tab, ViewMode};
use crate::editor::wizards::{AutoMap, MapWizard};
use crate::map::Side;

impl Editor {
    pub(super) fn available_commands(&self) -> Vec<Command> {
        Command::all().map(|(_, command)| command).filter(|command| self.can(*command)).collect()
    }

    fn is_for_grid(&self, command: Command) -> bool {
        command.follows_pane() && self.work.pane == Pane::Grid && self.preferences.mode != ViewMode::Blocks
            || Menu::Events.holds(command)
    }

    fn is_for_flow(&self, command: Command) -> bool {
        matches!(command, Command::AddBlock | Command::AddBranch)
            || self.preferences.mode == ViewMode::Blocks && self.views.blocks.takes(command, &self.work)
    }

    fn can(&self, command: Command) -> bool {
        use Command::*;
        let (work, map) = (&self.work, self.work.map());
        match command {
            NewMap | NewEmptyMap | Open | Quit | DarkTheme | LightTheme | SystemTheme | Palette | Shortcuts | About => {
                true
            }
            Import => true,
            _ if !self.is_open => false,
            ShowFindings => !work.checked.findings.is_empty(),
            _ if command.is_for_trace() => self.views.results.can(command, work),
            _ if self.is_for_flow(command) => self.views.blocks.can(command, work),
            _ if self.is_for_grid(command) => self.views.events.can(command, work),
            Undo => work.document.undo_label().is_some(),
            Redo => work.document.redo_label().is_some(),
            PreviousRecord => work.stepped_row(-1).is_some(),
            NextRecord => work.stepped_row(1).is_some(),
            StopPreview => work.waiting.is_some(),
            SwitchFieldsAndEvents => self.preferences.mode == ViewMode::Simple,
            KeepAsTest => !map.targets.is_empty(),
            ExportSpecification | ShowTests | ShowProfiles => true,
            SwitchPane | GoToDetails => true,
            AutoMap => !map.sources.is_empty() && !map.targets.is_empty(),
            Save | SaveAs | Close | SimpleView | AdvancedView | BlocksView | ShowPreview | ShowPreviewText
            | ShowSourceData | ShowRejects | ShowProblems | ShowLog | AddSource | AddTarget | ShowDatabases
            | ShowParameters | ShowPolicies | ShowDictionaries | ShowScript | Run => true,
            _ => self.views.trees.can(command, work),
        }
    }

    pub(super) fn perform(&mut self, command: Command) {
        if !self.can(command) {
            return;
        }
        match command {
            _ if command.is_for_trace() => self.views.results.perform(command, &self.work, &mut self.out),
            _ if self.is_for_flow(command) => {
                self.preferences.mode = ViewMode::Blocks;
                self.views.blocks.perform(command, &self.work, &mut self.out);
            }
            _ if self.is_for_grid(command) => {
                self.leave_blocks_view();
                self.views.events.perform(command, &self.work, &mut self.out);
            }
            Command::NewMap => self.leave(Destination::Wizard),
            Command::NewEmptyMap => self.leave(Destination::New(Box::default())),
            Command::Open => self.out.open(dialogs::open(&self.work)),
            Command::Import => self.out.open(dialogs::import(&self.work)),
            Command::Save => self.save_map(self.work.file.clone(), None),
            Command::SaveAs => self.save_map(None, None),
            Command::Close => self.leave(Destination::Start),
            Command::Quit => self.leave(Destination::Quit),
            Command::Undo | Command::Redo => self.change(|work| {
                let _ = if command == Command::Undo { work.document.undo() } else { work.document.redo() };
                Ok(())
            }),
            Command::SimpleView => {
                (self.preferences.mode, self.views.show_events_in_simple_view) = (ViewMode::Simple, false);
            }
            Command::SwitchFieldsAndEvents => self.views.show_events_in_simple_view ^= true,
            Command::SwitchPane => {
                self.work.pane = if self.work.pane == Pane::Trees { Pane::Grid } else { Pane::Trees };
                self.views.show_events_in_simple_view = self.work.pane == Pane::Grid;
            }
            Command::GoToDetails => self.views.focus_details(&self.ctx),
            Command::AdvancedView => self.preferences.mode = ViewMode::Advanced,
            Command::BlocksView => (self.preferences.mode, self.work.pane) = (ViewMode::Blocks, Pane::Grid),
            Command::ShowPreview => self.views.results.show_preview(Look::Records),
            Command::ShowPreviewText => self.views.results.show_preview(Look::Text),
            Command::ShowProfiles => self.views.results.show_preview(Look::Profile),
            Command::ShowTests => {
                self.views.results.tab = Tab::Tests;
                self.work.tests.expire();
            }
            Command::KeepAsTest if self.work.file.is_none() => {
                self.toast.say("Save the map first: its tests are kept beside it.".into());
                self.save_map(None, None);
            }
            Command::KeepAsTest if self.work.checked.has_errors() => {
                self.views.results.tab = Tab::Problems;
                self.toast.say("No test can be kept until the map's errors are mended.".into());
            }
            Command::KeepAsTest => self.out.open(dialogs::keep_as_test(&self.work)),
            Command::ExportSpecification => self.out.open(dialogs::export_specification(&self.work)),
            Command::StopPreview => {
                self.previews.stop(&mut self.work);
                self.tests.stop();
            }
            Command::ShowSourceData => self.views.results.tab = Tab::Source,
            Command::ShowRejects => self.views.results.tab = Tab::Rejects,
            Command::ShowProblems => self.views.results.tab = Tab::Problems,
            Command::ShowFindings => self.views.results.tab = Tab::Findings,
            Command::ShowLog => self.views.results.tab = Tab::Log,
            Command::PreviousRecord | Command::NextRecord => {
                let by = if command == Command::NextRecord { 1 } else { -1 };
                self.work.current_row = self.work.stepped_row(by).unwrap_or(self.work.current_row);
            }
            Command::DarkTheme => self.ctx.set_theme(ThemePreference::Dark),
            Command::LightTheme => self.ctx.set_theme(ThemePreference::Light),
            Command::SystemTheme => self.ctx.set_theme(ThemePreference::System),
            Command::AddSource => self.out.open(MapWizard::add(Side::Source, &self.work)),
            Command::AddTarget => self.out.open(MapWizard::add(Side::Target, &self.work)),
            Command::ShowDatabases => self.views.databases.is_open = true,
            Command::AutoMap => self.out.open(AutoMap::new(&self.work)),
            Command::ShowPolicies => self.show_node(Selection::Policies),
            Command::ShowParameters => self.show_node(Selection::Parameters),
            Command::ShowDictionaries => self.show_node(Selection::Dictionaries),
            Command::ShowScript => self.show_node(Selection::Script),
            Command::Run if self.work.checked.has_errors() => {
                self.views.results.tab = Tab::Problems;
                self.toast.say("The map cannot run until its errors are mended.".into());
            }
            Command::Run => match needs(&self.work, &Side::BOTH) {
                needs if needs.is_empty() => self.out.open(RunDialog::start(&self.ctx, &self.work)),
                needs => self.out.open(ask_to_connect(needs, Some(Command::Run))),
            },
            Command::Palette => self.out.open(Palette::new(&self.ctx, &self.available_commands())),
            Command::Shortcuts => self.out.open(dialogs::shortcuts),
            Command::About => self.out.open(dialogs::about()),
            _ => self.views.trees.perform(command, &self.work, &mut self.out),
        }
    }

    /// For what only the other views can show.
    pub(super) fn leave_blocks_view(&mut self) {
        if self.preferences.mode == ViewMode::Blocks {
            self.preferences.mode = ViewMode::Advanced;
        }
    }

    fn show_node(&mut self, selection: Selection) {
        self.leave_blocks_view();
        (self.work.selection, self.work.pane) = (selection, Pane::Grid);
        self.views.show_events_in_simple_view = true;
    }
}
