//! The join page: how the records of two sources are matched, and what that gives.

use egui::{Align, Context, ScrollArea, Ui};

use super::{Draft, two_columns};
use crate::edit::{Edit, guess_join, sort_for};
use crate::editor::forms::BlockForm;
use crate::editor::theme::{colors, icons};
use crate::editor::views::after;
use crate::editor::widgets::{Button, boxed, counted, empty_state, hint, notice, section};
use crate::editor::wizards::script::{Sample, ScriptEditor};
use crate::engine::Failure;
use crate::map::{Block, Key, Map, NodePath, Op, Owner, Side};

#[derive(Default)]
pub struct JoinPage {
    /// The two sources that the draft was started with.
    sources: Map,
    /// The join is its last block.
    pub draft: Draft,
    script: Option<ScriptEditor>,
}

impl JoinPage {
    pub fn set_sources(&mut self, ctx: &Context, sources: Map) {
        if sources != self.sources {
            let [left, right] = [0, 1].map(|port| NodePath::port(Side::Source, port));
            let block = Block::new("joined", Op::LoopJoin(guess_join(&sources, &left, &right)));
            self.draft.set(ctx, after(&sources, Edit::InsertBlock { index: 0, block, takes_over: false }));
            self.sources = sources;
        }
    }

    fn map(&self) -> &Map {
        self.draft.work.map()
    }

    pub fn show(&mut self, ui: &mut Ui) -> Result<(), String> {
        self.draft.deliver(ui.ctx());
        let index = self.map().blocks.len().saturating_sub(1);
        let mut block = self.map().blocks.get(index).cloned().ok_or("Choose two sources.")?;
        let mut edit = None;
        two_columns(ui, |ui, column| {
            if column == Align::Max {
                return edit = self.data(ui, index);
            }
            section(ui, "Join", |_| ());
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                if let Some(place) = BlockForm::show(ui, &self.draft.work, index, &mut block.op) {
                    self.script = Some(ScriptEditor::new(place, &self.draft.work));
                }
            });
        });
        if let Some(edit) = edit.or((block != self.map().blocks[index]).then_some(Edit::SetBlock { index, block })) {
            self.draft.set(ui.ctx(), after(self.map(), edit));
        }
        match self.draft.work.checked.obstacle() {
            Some(problem) => Err(format!("{}: {}", self.map().describe(&problem.place), problem.message)),
            None => Ok(()),
        }
    }

    /// Draws the script editor, if a key is open in it, in front of the wizard.
    pub fn show_script(&mut self, ctx: &Context) {
        let Some(script) = &mut self.script else { return };
        let mut map = self.draft.work.map().clone();
        if !script.show_for_draft(ctx, &Sample::of(&self.draft.work), &mut map) {
            self.script = None;
            self.draft.set(ctx, map);
        }
    }

    fn data(&mut self, ui: &mut Ui, index: usize) -> Option<Edit> {
        let Draft { work, table, .. } = &mut self.draft;
        let port = work.map().block_outputs(index).next()?;
        let sample = work.preview.as_ref().and_then(|preview| preview.sources.get(port.port));
        let rows = sample.map_or(0, |sample| sample.rows.len());
        let left =
            work.map().block_inputs(index).first().and_then(|left| work.preview.as_ref()?.sources.get(left.port));
        let read = counted(left.map_or(0, |left| left.rows.len()) as u64, "left record");
        let counts = format!("{} from the sample's {read}", counted(rows as u64, "record"));
        section(ui, "The joined records", |ui| hint(ui, &counts));
        let place = Some(Owner::Block(index).at(Key::Whole));
        let failure = sample.and_then(|sample| sample.error.clone()).map(|message| Failure { message, place });
        if let Some(failure) = failure.filter(Failure::is_out_of_order) {
            notice(ui, &work.with_short_paths(&failure.message), colors(ui).red);
            return Button::new("Sort both sides")
                .icon(icons::ICON_SORT)
                .clicked(ui)
                .then(|| sort_for(work.map(), &failure))?;
        }
        boxed(ui, ui.available_height(), |ui| match sample {
            _ if work.checked.has_errors() => _ = empty_state(ui, "No join yet", "Pick a key on each side.", None),
            Some(sample) if rows == 0 && sample.error.is_none() => {
                empty_state(ui, "Nothing matches", "No record of the sample has a partner by these keys.", None);
            }
            _ => _ = table.show(ui, work, &port),
        });
        None
    }
}
