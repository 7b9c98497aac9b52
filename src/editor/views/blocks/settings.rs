//! The selected block's settings, with what is wrong with it beneath them.

use egui::{Id, Panel, ScrollArea, Ui};

use super::chart::Stage;
use super::{Blocks, failure_at, troubles};
use crate::edit::Edit;
use crate::editor::commands::Command;
use crate::editor::forms::{BlockForm, sort_fix};
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{
    TextInput, form_row, hint, notice, padded, pane_header_of_height, select, severity_color,
};
use crate::editor::wizards::script::ScriptEditor;

impl Blocks {
    pub(super) fn settings(&mut self, ui: &mut Ui, index: usize, work: &Workspace, out: &mut Outbox) {
        let Some(block) = work.map().blocks.get(index) else { return };
        let entry = block.op.kind().entry();
        pane_header_of_height(ui, size::TAB_BAR, "Block", entry.name, |_| ());
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), (size::HAIRLINE, colors(ui).border));
        remarks(ui, index, work, out);

        let mut edited = block.clone();
        ScrollArea::vertical().id_salt(index).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            ui.push_id(index, |ui| {
                padded(ui, |ui| {
                    hint(ui, entry.summary);
                    ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
                    form_row(ui, "Name", |ui| {
                        let input = TextInput::new("Block name");
                        if self.asked.take_if(|asked| *asked == Command::Rename).is_some() {
                            select(ui, input.id(ui), &block.name, 0..block.name.len());
                        }
                        input.show_deferred(ui, &block.name).into_iter().for_each(|name| edited.name = name);
                    });
                    if let Some(place) = BlockForm::show(ui, work, index, &mut edited.op) {
                        out.open(ScriptEditor::new(place, work));
                    }
                    ui.add_space(size::GAP);
                    form_row(ui, "Note", |ui| TextInput::new("Note").show(ui, &mut edited.note));
                });
            });
        });
        let input = ui.memory(|memory| memory.focused()).filter(|_| ui.ctx().text_edit_focused());
        if self.typing_in.is_some_and(|last| input != Some(last)) {
            out.end_typing();
        }
        let is_typed = std::mem::replace(&mut self.typing_in, input) == input;
        if edited == *block {
            return;
        }
        // The selected output may be the one that goes.
        if edited.port_keys().len() < block.port_keys().len() {
            work.map().block_outputs(index).take(1).for_each(|port| out.select(Selection::Node(port)));
        }
        let edit = Edit::SetBlock { index, block: edited };
        match input.filter(|_| is_typed) {
            Some(input) => out.typed(edit, input),
            None => out.edit(edit),
        }
    }
}

/// They lie at the bottom, so that the form stays where it is while they come and go.
fn remarks(ui: &mut Ui, index: usize, work: &Workspace, out: &mut Outbox) {
    let troubles = troubles(work, &Stage::Block(index));
    let sample = work.preview.as_ref().zip(work.map().block_outputs(index).next());
    let note = sample.and_then(|(preview, port)| preview.sources.get(port.port)?.note.as_ref());
    let most = ui.available_height() / 3.0;
    Panel::bottom(Id::unique("remarks on a block"))
        .resizable(false)
        .show_separator_line(false)
        .frame(egui::Frame::NONE)
        .show(ui, |ui| {
            if troubles.is_empty() && note.is_none() {
                return;
            }
            padded(ui, |ui| {
                ScrollArea::vertical().max_height(most).min_scrolled_height(most).show(ui, |ui| {
                    troubles.iter().for_each(|(severity, text)| notice(ui, text, severity_color(ui, *severity)));
                    note.into_iter().for_each(|note| _ = hint(ui, note));
                });
                if let Some(failure) = &failure_at(work, &Stage::Block(index)) {
                    sort_fix(ui, failure, work, out);
                }
            });
        });
}
