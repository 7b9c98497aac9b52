//! The selected rows of a grid, by mouse and by keyboard. Rows are known by their index in the map.

use egui::{Key, Modifiers, Popup, Response, Ui};

use crate::editor::state::{Pane, Workspace};

#[derive(Default)]
pub struct Rows {
    selected: Vec<usize>,
    /// Where a range with Shift starts.
    anchor: Option<usize>,
    /// Where the arrow keys go on from.
    cursor: Option<usize>,
    wants_view: bool,
}

impl Rows {
    /// Selects these, and brings the first into view.
    pub fn select(&mut self, selected: Vec<usize>) {
        let first = selected.first().copied();
        *self = Self { selected, anchor: first, cursor: first, wants_view: true };
    }

    pub fn contains(&self, index: usize) -> bool {
        self.selected.contains(&index)
    }

    /// The selected among those `shown`, in order.
    pub fn among(&self, shown: &[usize]) -> Vec<usize> {
        shown.iter().copied().filter(|index| self.contains(*index)).collect()
    }

    /// The one selected row of a list of `len`.
    pub fn single(&self, len: usize) -> Option<usize> {
        self.cursor.filter(|index| *index < len && self.contains(*index))
    }

    /// The position among `shown` to scroll to, once.
    pub fn take_reveal(&mut self, shown: &[usize]) -> Option<usize> {
        shown.iter().position(|index| Some(*index) == self.cursor).filter(|_| std::mem::take(&mut self.wants_view))
    }

    /// A click selects; with Ctrl it adds or removes; with Shift it reaches from the last one.
    pub fn point(&mut self, response: &Response, shown: &[usize], index: usize) {
        if response.clicked() {
            self.choose(shown, index, response.ctx.input(|input| input.modifiers));
        } else if (response.secondary_clicked() || response.drag_started()) && !self.contains(index) {
            self.choose(shown, index, Modifiers::NONE);
        }
    }

    fn choose(&mut self, shown: &[usize], index: usize, modifiers: Modifiers) {
        self.cursor = Some(index);
        if let Some(anchor) = self.anchor.filter(|anchor| modifiers.shift && shown.contains(anchor)) {
            let range = anchor.min(index)..=anchor.max(index);
            self.selected = shown.iter().copied().filter(|index| range.contains(index)).collect();
            return;
        }
        self.anchor = Some(index);
        match (modifiers.command, self.contains(index)) {
            (true, true) => self.selected.retain(|selected| *selected != index),
            (true, false) => self.selected.push(index),
            (false, _) => self.selected = vec![index],
        }
    }

    /// The arrows, Home and End, with Shift for a range, and Ctrl+A.
    pub fn take_keys(&mut self, ui: &Ui, work: &Workspace, shown: &[usize]) {
        let is_free = ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
        let Some(last) = shown.len().checked_sub(1) else { return };
        if work.pane != Pane::Grid || !is_free || Popup::is_any_open(ui.ctx()) {
            return;
        }
        if ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::A)) {
            self.selected = shown.to_vec();
        }
        let row = shown.iter().position(|index| Some(*index) == self.cursor);
        let (up, down) = row.map_or((last, 0), |row| (row.saturating_sub(1), last.min(row + 1)));
        for (key, row) in [(Key::ArrowUp, up), (Key::ArrowDown, down), (Key::Home, 0), (Key::End, last)] {
            for modifiers in [Modifiers::SHIFT, Modifiers::NONE] {
                if ui.input_mut(|input| !input.modifiers.alt && input.consume_key(modifiers, key)) {
                    self.choose(shown, shown[row], modifiers);
                    self.wants_view = true;
                }
            }
        }
    }
}
