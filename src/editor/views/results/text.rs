//! The text of a source's file, or the text that a target's file would hold.

use std::ops::Range;

use egui::text::{CCursor, LayoutJob};
use egui::{Rect, Ui, vec2};

use super::syntax::{Ink, Scanner};
use crate::editor::state::Workspace;
use crate::editor::theme::{self, colors, font, size};
use crate::editor::widgets::{Column, Grid, append, count};
use crate::map::Format;

/// A longer line is cut, since all of it is laid out at once.
const LONGEST_LINE: usize = 2000;

#[derive(Default)]
pub struct TextView {
    built_for: Option<((u64, usize), Scanner)>,
    lines: Vec<Range<usize>>,
    widest: usize,
    /// The scanner at the start of each line, as far down as the view has been.
    scanners: Vec<Scanner>,
    /// The bytes of the cell that is being explained, and whether they have yet to be brought into view.
    marked: Option<Range<usize>>,
    reveals: bool,
    /// The byte that was clicked, and the bytes of its line.
    pub clicked: Option<(usize, Range<usize>)>,
}

impl TextView {
    pub fn mark(&mut self, bytes: Option<Range<usize>>) {
        self.reveals |= self.marked != bytes;
        self.marked = bytes;
    }

    pub fn show_target(&mut self, ui: &mut Ui, work: &Workspace, target: usize) {
        let sample = work.output().and_then(|output| output.targets.get(target));
        if let Some((sample, port)) = sample.zip(work.map().targets.get(target)) {
            self.show(ui, (work.preview_serial, target), &sample.text, &port.format, work.is_outdated());
        }
    }

    /// `version` changes whenever `text` does.
    pub fn show(&mut self, ui: &mut Ui, version: (u64, usize), text: &str, format: &Format, is_faded: bool) {
        let key = (version, Scanner::of(format));
        if self.built_for.replace(key) != Some(key) {
            let line = |start: &mut usize, line: &str| {
                let from = std::mem::replace(start, *start + line.len());
                Some(from..from + line.trim_end_matches(['\r', '\n']).len())
            };
            self.lines = text.split_inclusive('\n').scan(0, line).collect();
            if let (Scanner::Edi { .. }, [only]) = (key.1, self.lines.as_slice()) {
                self.lines = segments(&text[only.clone()], key.1);
            }
            self.widest = self.lines.iter().map(Range::len).max().unwrap_or(0).min(LONGEST_LINE);
            self.scanners = vec![key.1];
        }
        let gutter = count(self.lines.len() as u64).len().max(2) as f32 * size::CHARACTER;
        let columns = [
            Column::fixed("", gutter.ceil() + size::PAD + size::UNDERLINE).right(),
            Column::growing("", self.widest as f32 * size::CHARACTER + size::PANE_HEADER, 1.0),
        ];
        // A tab that separates cells must be seen; one that indents need not.
        let tab = if matches!(format, Format::Delimited(_)) { "→" } else { "  " };
        ui.add_space(size::GAP_SMALL);
        let (marked, reveals) = (self.marked.clone(), std::mem::take(&mut self.reveals));
        let marked_line = marked
            .as_ref()
            .and_then(|marked| self.lines.partition_point(|line| line.start <= marked.start).checked_sub(1));
        let grid = Grid::new("text", &columns, self.lines.len()).row_height(size::CODE_LINE);
        grid.reveal(marked_line.filter(|_| reveals)).show(ui, |row| {
            let (line, colors) = (&text[self.lines[row.index].clone()], colors(row.ui));
            let (line, cut_off) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
            let response = row.interact(line, false);
            row.text(0, &count(row.index as u64 + 1), font::mono(), colors.link);
            let mut job = LayoutJob::default();
            self.scanner_at(text, row.index).line(line, |piece, ink| {
                let color = if is_faded { theme::faded(ink.color(colors)) } else { ink.color(colors) };
                append(&mut job, &piece.replace('\t', tab).replace(char::is_control, " "), font::mono(), color);
            });
            if !cut_off.is_empty() {
                append(&mut job, "…", font::mono(), colors.faint);
            }
            let (bytes, left) = (&self.lines[row.index], row.cell(1).left());
            let galley = || row.ui.painter().layout_job(job.clone());
            // How many characters are shown for those of the line up to a byte.
            let shown = |end: usize| line[..line.floor_char_boundary(end)].replace('\t', tab).chars().count();
            if let Some(at) = response.interact_pointer_pos().filter(|_| response.clicked()) {
                let before = galley().cursor_from_pos(vec2(at.x - left - size::CHARACTER / 2.0, 0.0)).index.0;
                let mut starts = line.char_indices().map(|(byte, _)| byte);
                self.clicked =
                    Some((bytes.start + starts.rfind(|byte| shown(*byte) <= before).unwrap_or(0), bytes.clone()));
            }
            if let Some(marked) =
                marked.as_ref().filter(|own| marked_line == Some(row.index) || own.contains(&bytes.start))
            {
                let x = |byte: usize| {
                    left + galley().pos_from_cursor(CCursor::new(shown(byte.saturating_sub(bytes.start)))).left()
                };
                let rect = Rect::from_x_y_ranges(
                    x(marked.start) - size::UNDERLINE..=x(marked.end) + size::UNDERLINE,
                    row.rect.y_range(),
                );
                row.frame(rect);
            }
            row.job(1, job);
        });
    }

    fn scanner_at(&mut self, text: &str, line: usize) -> Scanner {
        for before in self.scanners.len() - 1..line {
            let mut scanner = self.scanners[before];
            scanner.line(&text[self.lines[before].clone()], |_, _| ());
            self.scanners.push(scanner);
        }
        self.scanners[line]
    }
}

/// An interchange that is all on one line is shown a segment to a row.
fn segments(line: &str, mut scanner: Scanner) -> Vec<Range<usize>> {
    let (mut rows, mut end) = (Vec::<Range<usize>>::new(), 0);
    scanner.line(line, |piece, ink| {
        end += piece.len();
        match rows.last_mut().filter(|_| ink != Ink::Name) {
            Some(row) => row.end = end,
            None => rows.push(end - piece.len()..end),
        }
    });
    rows
}
