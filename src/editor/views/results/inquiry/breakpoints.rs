//! The breakpoints of the open map, and the dialog that sets them. They are not saved with it.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use egui::{Context, ScrollArea, Ui};

use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{Button, Step, TextInput, Wizard, dropdown, hint};
use crate::engine::Breakpoint;
use crate::map::{Event, Key, Map, Owner};

#[derive(Default)]
pub struct Breakpoints {
    list: Rc<RefCell<Vec<Breakpoint>>>,
    /// The revision of the map that they are numbered for, and its events.
    known: Option<(u64, Vec<Event>)>,
}

impl Breakpoints {
    pub fn all(&self) -> Ref<'_, Vec<Breakpoint>> {
        self.list.borrow()
    }

    pub fn has_event(&self, event: usize) -> bool {
        self.all().iter().any(|own| own.event == Some(event))
    }

    pub fn toggle(&self, event: usize) {
        match self.has_event(event) {
            true => self.list.borrow_mut().retain(|own| own.event != Some(event)),
            false => self.list.borrow_mut().push(Breakpoint { event: Some(event), condition: String::new() }),
        }
    }

    /// Keeps each with its event, when events are moved, added or deleted.
    pub fn follow(&mut self, work: &Workspace) {
        let (revision, events) = (work.document.revision(), &work.map().events);
        if self.all().is_empty() {
            self.known = None;
        } else if self.known.as_ref().is_none_or(|(known, _)| *known != revision)
            && let Some((_, old)) = self.known.replace((revision, events.clone()))
        {
            self.list.borrow_mut().retain_mut(|own| {
                let Some(index) = own.event.filter(|index| old.get(*index) != events.get(*index)) else { return true };
                let moved = events.iter().position(|event| Some(event) == old.get(index));
                own.event = moved.or((old.len() == events.len()).then_some(index));
                own.event.is_some()
            });
        }
    }
}

/// Returns whether it stays.
fn row(ui: &mut Ui, number: usize, breakpoint: &mut Breakpoint, map: &Map) -> bool {
    let events = (0..map.events.len()).map(|event| (Some(event), map.describe(&Owner::Event(event).at(Key::Whole))));
    let choices = std::iter::once((None, "Wherever the condition holds".to_owned())).chain(events);
    dropdown(ui, &format!("Event of breakpoint {number}"), ui.available_width() / 2.0, &mut breakpoint.event, choices);
    let (name, width) =
        (format!("Condition of breakpoint {number}"), ui.available_width() - size::CONTROL - size::PAD_LARGE);
    let example = if breakpoint.event.is_some() { "Each time it fires" } else { "qty > 100" };
    TextInput::new(&name).mono().hint(example).width(width).show(ui, &mut breakpoint.condition);
    !Button::icon_only(icons::ICON_DELETE, &format!("Delete breakpoint {number}")).clicked(ui)
}

pub fn dialog(breakpoints: &Breakpoints) -> impl Dialog + use<> {
    let (list, mut draft) = (Rc::clone(&breakpoints.list), breakpoints.all().clone());
    draft.extend(draft.is_empty().then(Breakpoint::default));
    let mut checked = (Vec::new(), Ok(()));
    move |ctx: &Context, work: &Workspace, _: &mut Outbox| {
        let step = Wizard::single("Breakpoints", egui::vec2(size::DIALOG.x, 0.0), "Set").show(ctx, |ui| {
            hint(ui, "The trace stops when the event fires and the condition is true. With no event, the condition is tested at each record that it reads.");
            ScrollArea::vertical().max_height(size::LIST_HEIGHT).show(ui, |ui| {
                let mut number = 0;
                draft.retain_mut(|breakpoint| {
                    number += 1;
                    ui.horizontal(|ui| row(ui, number, breakpoint, work.map())).inner
                });
            });
            draft.extend(Button::new("Add breakpoint").icon(icons::ICON_ADD).clicked(ui).then(Breakpoint::default));
            if checked.0 != draft {
                checked = (draft.clone(), Breakpoint::check(&draft, &work.checked));
            }
            checked.1.clone()
        });
        if step == Step::Finish {
            draft.retain(|own| own.event.is_some() || !own.condition.trim().is_empty());
            list.replace(std::mem::take(&mut draft));
        }
        step == Step::Stay
    }
}
