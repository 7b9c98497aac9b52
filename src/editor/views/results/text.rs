//! A target's output as the text that its file would hold.

use std::ops::Range;

use egui::Ui;
use egui::text::LayoutJob;

use crate::editor::state::Workspace;
use crate::editor::theme::{self, colors, font, size};
use crate::editor::widgets::{Column, Grid, count};

/// A longer line is cut, since all of it is laid out at once.
const LONGEST_LINE: usize = 2000;

#[derive(Default)]
pub struct TextView {
    built_for: Option<(u64, usize)>,
    lines: Vec<Range<usize>>,
    widest: usize,
}

impl TextView {
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, target: usize) {
        let Some(sample) = work.output().and_then(|output| output.targets.get(target)) else { return };
        let (text, key) = (&sample.text, Some((work.preview_serial, target)));
        if std::mem::replace(&mut self.built_for, key) != key {
            let line = |start: &mut usize, line: &str| {
                let from = std::mem::replace(start, *start + line.len());
                Some(from..from + line.trim_end_matches(['\r', '\n']).len())
            };
            self.lines = text.split_inclusive('\n').scan(0, line).collect();
            self.widest = self.lines.iter().map(Range::len).max().unwrap_or(0).min(LONGEST_LINE);
        }
        let columns = [
            Column::fixed("", size::COLUMN_NARROW - size::GAP).right(),
            Column::growing("", self.widest as f32 * size::CHARACTER + size::PAD_LARGE, 1.0),
        ];
        ui.add_space(size::GAP_SMALL);
        Grid::new("text", &columns, self.lines.len()).compact().show(ui, |row| {
            let shown = |letter| if letter == '\t' { '→' } else { letter };
            let line: String = text[self.lines[row.index].clone()].chars().take(LONGEST_LINE + 1).map(shown).collect();
            let colors = colors(row.ui);
            row.interact(&line, false);
            row.text(0, &count(row.index as u64 + 1), font::mono(), colors.link);
            let color = if work.is_stale { theme::faded(colors.text) } else { colors.text };
            row.job(1, LayoutJob::simple_singleline(line, font::mono(), color));
        });
    }
}
