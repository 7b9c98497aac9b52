//! Add Record Events, Add Source Event, Add Target Event, Add Map Event, Add Event(s) and Edit Event. They differ
//! only in the pages that come before the form.

use egui::{Context, Key, Modifiers, Ui};

use super::Outcome;
use super::checklist::{Checklist, monitor_page};
use super::choices::{address_dropdown, walked_records};
use super::draft::{Draft, event_kinds, set_target};
use super::field_list::FieldList;
use super::form::Form;
use super::parameters::Helper;
use super::record_list::record_row;
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{EscapeGuard, Grid, Step, Wizard, boxed, form_row, hint, section};
use crate::editor::wizards::script::{Sample, ScriptEditor};
use crate::map::{Event, EventKind, Level, Map, NodePath, Side};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Page {
    Target,
    Checklist,
    Monitor,
    Form,
}

/// A window in front of the wizard.
enum Overlay {
    Script(Box<ScriptEditor>),
    FieldList(FieldList),
}

pub struct EventWizard {
    title: &'static str,
    first_page: Page,
    page: usize,
    /// The map as it was, without the draft's events.
    base: Map,
    draft: Draft,
    /// Where new events stand, and their target record.
    at: String,
    to: String,
    /// `to` when the first page was last left.
    last_to: String,
    checklist: Checklist,
    form: Form,
    overlay: Option<Overlay>,
    /// The events as the form first showed them.
    untouched: Option<Vec<Event>>,
    guard: EscapeGuard,
}

impl EventWizard {
    fn new(title: &'static str, first_page: Page, map: &Map, draft: Draft, at: String) -> Self {
        let (base, to, checklist, form) = (map.clone(), String::new(), Checklist::default(), Form::default());
        Self {
            title,
            first_page,
            page: 0,
            base,
            draft,
            at,
            to,
            last_to: String::new(),
            checklist,
            form,
            overlay: None,
            untouched: None,
            guard: EscapeGuard::default(),
        }
    }

    /// Adds events at `at`, which is none for the map. `to` is the target record to start with.
    pub fn adding(map: &Map, level: Level, at: Option<&NodePath>, to: Option<&NodePath>) -> Self {
        let (title, first_page, kind) = match level {
            Level::Record => ("Add Record Events", Page::Target, EventKind::RecordStarted),
            Level::Source => ("Add Source Event", Page::Form, EventKind::SourceStarted),
            Level::Target => ("Add Target Event", Page::Form, EventKind::RecordOperationStarted),
            Level::Map => ("Add Map Event", Page::Form, EventKind::TransformationStarted),
        };
        let at = at.map(|path| map.address(path)).unwrap_or_default();
        let mut wizard = Self::new(title, first_page, map, Draft::adding(map), at);
        let first = map.records(Side::Target).into_iter().next().filter(|_| level == Level::Record);
        wizard.to = to.or(first.as_ref()).map(|path| map.address(path)).unwrap_or_default();
        wizard.last_to.clone_from(&wizard.to);
        wizard.draft.add(&wizard.at, &wizard.to, kind);
        wizard
    }

    /// Add Event(s), starting at a source record or a source.
    pub fn adding_several(map: &Map, at: &NodePath) -> Self {
        Self::new("Add Event(s)", Page::Checklist, map, Draft::adding(map), map.address(at))
    }

    pub fn editing(map: &Map, event: usize) -> Option<Self> {
        Some(Self::new("Edit Event", Page::Form, map, Draft::editing(map, event)?, String::new()))
    }

    fn pages(&self) -> Vec<(Page, &'static str)> {
        let monitors = || self.checklist.chosen(&self.base, &self.at).contains(&EventKind::OnDataChange);
        match self.first_page {
            Page::Target => vec![(Page::Target, "Target record"), (Page::Form, "Events and actions")],
            Page::Checklist if monitors() => {
                vec![(Page::Checklist, "Events"), (Page::Monitor, "Data change"), (Page::Form, "Actions")]
            }
            Page::Checklist => vec![(Page::Checklist, "Events"), (Page::Form, "Actions")],
            Page::Monitor | Page::Form => vec![(Page::Form, "Events and actions")],
        }
    }

    pub fn show(&mut self, ctx: &Context, sample: &Sample<'_>) -> Outcome {
        self.draft.recheck();
        let (pages, names): (Vec<_>, Vec<_>) = self.pages().into_iter().unzip();
        let (mut helper, mut skips_on) = (None, false);
        let step = Wizard::new(self.title, size::DIALOG_LARGE, &names, self.page).show(ctx, |ui| {
            match pages[self.page] {
                Page::Target => skips_on = self.target_page(ui),
                Page::Checklist => return self.checklist.show(ui, &self.base, &mut self.at, &mut self.to),
                Page::Monitor => helper = monitor_page(ui, &mut self.draft),
                Page::Form => {
                    self.untouched.get_or_insert_with(|| self.draft.events().to_vec());
                    helper = self.form.show(ui, &mut self.draft, &self.at, &self.to);
                    return self.draft.readiness();
                }
            }
            Ok(())
        });
        if step == Step::Next || skips_on {
            self.leave(pages[self.page]);
            self.page += 1;
        } else if step == Step::Back {
            self.page -= 1;
        }
        self.show_overlay(ctx, sample, helper);
        let step =
            self.guard.pass(ctx, step, self.untouched.as_ref().is_some_and(|events| events != self.draft.events()));
        Outcome::of(step, || (self.draft.edit(), self.draft.range().collect()))
    }

    /// Brings the draft in line with a first page, keeping what was entered before going back to it.
    fn leave(&mut self, page: Page) {
        if page == Page::Monitor {
            return;
        }
        let (at, to) = (&self.at, &self.to);
        let kinds =
            if page == Page::Checklist { self.checklist.chosen(&self.base, at) } else { event_kinds(&self.base, at) };
        let started_with = std::mem::replace(&mut self.last_to, to.clone());
        self.draft.change_list(|list| {
            list.retain(|(event, _)| kinds.contains(&event.on.kind()));
            for (event, _) in list {
                event.at.clone_from(at);
                if event.to == started_with {
                    set_target(event, to.clone());
                }
            }
        });
        for kind in kinds.into_iter().filter(|_| page == Page::Checklist) {
            if self.draft.events().iter().all(|event| event.on.kind() != kind) {
                self.draft.add(at, to, kind);
            }
        }
        self.form = Form::default();
    }

    /// Returns whether a double click or Enter asks for the next page.
    fn target_page(&mut self, ui: &mut Ui) -> bool {
        let map = &self.base;
        ui.scope(|ui| {
            ui.set_max_width(size::DIALOG_SMALL.x);
            form_row(ui, "Source record", |ui| {
                address_dropdown(ui, "Source record", map, &mut self.at, &walked_records(map), None)
            })
        });
        section(ui, "Target record", |_| ());
        hint(ui, "The record that the events' actions write, aggregate or close.");
        let records = map.records(Side::Target);
        let mut chosen = records.iter().position(|path| map.address(path) == self.to).unwrap_or(records.len());
        let is_idle = ui.memory(|memory| memory.focused().is_none()) && !egui::Popup::is_any_open(ui.ctx());
        let pressed = |key| is_idle && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let (before, mut skips_on) = (chosen, pressed(Key::Enter));
        chosen = (chosen + usize::from(pressed(Key::ArrowDown)))
            .saturating_sub(pressed(Key::ArrowUp).into())
            .min(records.len());
        boxed(ui, ui.available_height(), |ui| {
            Grid::new("Target records", &[], records.len() + 1).reveal((chosen != before).then_some(chosen)).show(
                ui,
                |row| {
                    let response = match records.get(row.index) {
                        Some(path) => record_row(row, map, path, row.index == chosen, None),
                        None => {
                            let response = row.interact("No target record", row.index == chosen);
                            row.text(
                                0,
                                "None: the events only test, reject or run script",
                                font::body(),
                                colors(row.ui).muted,
                            );
                            response
                        }
                    };
                    if response.clicked() {
                        (skips_on, chosen) = (response.double_clicked() && chosen == row.index, row.index);
                    }
                },
            );
        });
        self.to = records.get(chosen).map(|path| map.address(path)).unwrap_or_default();
        skips_on
    }

    fn show_overlay(&mut self, ctx: &Context, sample: &Sample<'_>, asked: Option<Helper>) {
        let map = &mut self.draft.map;
        match asked {
            Some(Helper::Script(place)) => {
                self.overlay = Some(Overlay::Script(Box::new(ScriptEditor::of_draft(map, place, sample))));
            }
            Some(Helper::FieldList(event)) => self.overlay = FieldList::new(map, event).map(Overlay::FieldList),
            None => {}
        }
        self.overlay.take_if(|overlay| match overlay {
            Overlay::FieldList(list) => !list.show(ctx, map),
            Overlay::Script(editor) => !editor.show_for_draft(ctx, sample, map),
        });
    }
}
