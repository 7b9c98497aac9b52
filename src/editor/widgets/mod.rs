//! The controls that views and wizards are made of. Each has an accessible name.

mod buttons;
mod dialog;
mod expression;
mod expression_completion;
mod expression_text;
mod forms;
mod grid;
mod inputs;
mod panes;
mod text;

pub use crate::words::{count, counted};
pub use buttons::{Button, menu_item, segmented, tab, tall_menu};
pub use dialog::{Answer, DialogFrame, Question, Step, Wizard};
pub use expression::{ExpressionInput, select, selection};
pub use expression_text::{append, append_script, highlighted, script_line, severity_color, signature};
pub use forms::{
    EscapeGuard, boxed, explained_row, key_title, list_order_tools, list_tools, matches_search, script_row, section,
    side_by_side, split_button,
};
pub use grid::{Column, Grid, GridOutput, GridRow, Mark};
pub use inputs::{TextInput, check_box, dropdown, dropdown_head, form_row, input_frame, paint_check};
pub use panes::{caption, empty_state, inside, notice, padded, pane_header, pane_header_of_height, strip};
pub use text::{badge, hint, paint_icon, paint_job, paint_text, styled, type_badge};
