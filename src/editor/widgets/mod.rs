//! The controls that views and wizards are made of. Each has an accessible name.

mod buttons;
mod dialog;
mod grid;
mod inputs;
mod panes;
mod text;

pub use buttons::{Button, menu_item, segmented, tab};
pub use dialog::{Answer, DialogFrame, Question, Step, Wizard};
pub use grid::{Column, Grid, GridOutput, GridRow, Mark};
pub use inputs::{TextInput, check_box, dropdown, form_row, input_frame};
pub use panes::{caption, empty_state, inside, notice, padded, pane_header, strip};
pub use text::{badge, count, counted, hint, paint_icon, paint_job, paint_text, styled, type_badge};
