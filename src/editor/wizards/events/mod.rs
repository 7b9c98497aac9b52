//! The wizards that add, edit and duplicate events.

mod actions;
mod checklist;
pub mod choices;
mod draft;
mod duplicate;
mod field_list;
mod form;
mod parameters;
mod record_list;
mod wizard;

pub use duplicate::DuplicateEvent;
pub use wizard::EventWizard;

use crate::edit::Edit;
use crate::editor::widgets::Step;

pub enum Outcome {
    Open,
    Cancelled,
    /// The edit, and the events that it adds or changes.
    Finished(Box<Edit>, Vec<usize>),
}

impl Outcome {
    fn of(step: Step, finish: impl FnOnce() -> (Edit, Vec<usize>)) -> Self {
        match step {
            Step::Stay | Step::Back | Step::Next => Self::Open,
            Step::Cancel => Self::Cancelled,
            Step::Finish => {
                let (edit, events) = finish();
                Self::Finished(Box::new(edit), events)
            }
        }
    }
}
