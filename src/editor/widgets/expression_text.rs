//! Script as coloured text.

use egui::text::LayoutJob;
use egui::{Align, Color32, FontId, TextFormat, Ui};

use crate::editor::theme::{colors, font};
use crate::engine::Severity;
use crate::script::{self, Function, Highlight};

/// No row is wide enough for more.
const LONGEST_LINE: usize = 300;

pub fn append(job: &mut LayoutJob, text: &str, font: FontId, color: Color32) {
    job.append(text, 0.0, TextFormat { valign: Align::Center, ..TextFormat::simple(font, color) });
}

pub fn severity_color(ui: &Ui, severity: Severity) -> Color32 {
    match severity {
        Severity::Error => colors(ui).red,
        Severity::Warning => colors(ui).amber,
    }
}

/// Calls `piece` with each stretch of `text` and its colour.
fn pieces<'a>(ui: &Ui, text: &'a str, mut piece: impl FnMut(&'a str, Color32)) {
    let (colors, mut end) = (colors(ui), 0);
    for (span, highlight) in script::highlight(text) {
        let color = match highlight {
            Highlight::Keyword | Highlight::Function => colors.violet,
            Highlight::Number => colors.accent,
            Highlight::Text => colors.string,
            Highlight::Date => colors.amber,
            Highlight::Comment => colors.faint,
            Highlight::Name | Highlight::Operator => continue,
        };
        if let Some((plain, marked)) = text.get(end..span.start).zip(text.get(span.clone())) {
            piece(plain, colors.text);
            piece(marked, color);
            end = span.end;
        }
    }
    piece(&text[end..], colors.text);
}

pub fn highlighted(ui: &Ui, text: &str) -> LayoutJob {
    let mut job = LayoutJob::default();
    pieces(ui, text, |piece, color| append(&mut job, piece, font::mono(), color));
    job
}

/// Appends script as one line, for a row or a cell.
pub fn append_script(ui: &Ui, job: &mut LayoutJob, text: &str) {
    let end = text.char_indices().nth(LONGEST_LINE).map_or(text.len(), |(byte, _)| byte);
    let mut after_break = false;
    pieces(ui, text[..end].trim(), |piece, color| {
        let mut line = String::new();
        for letter in piece.chars() {
            if !(after_break && letter.is_whitespace()) {
                after_break = matches!(letter, '\n' | '\r');
                line.push(if letter.is_control() { ' ' } else { letter });
            }
        }
        append(job, &line, font::mono(), color);
    });
}

/// Script as one line, for a row or a cell.
pub fn script_line(ui: &Ui, text: &str) -> LayoutJob {
    let mut job = LayoutJob::default();
    append_script(ui, &mut job, text);
    job
}

/// A function's signature, with the parameter that takes `argument` lit.
pub fn signature(ui: &Ui, function: &Function, argument: Option<usize>) -> LayoutJob {
    let (colors, text, mut job) = (colors(ui), function.signature(), LayoutJob::default());
    let (name, parameters) = text.split_at(text.find('(').unwrap_or(text.len()));
    append(&mut job, name, font::mono(), colors.violet);
    let last = parameters.matches(',').count();
    for (index, part) in parameters.split_inclusive(',').enumerate() {
        let is_lit = argument.is_some_and(|argument| argument.min(last) == index);
        for piece in part.split_inclusive(['(']).flat_map(|piece| {
            let (word, mark) = piece.split_at(piece.trim_end_matches(['(', ',', ')']).len());
            [(word, is_lit), (mark, false)]
        }) {
            append(&mut job, piece.0, font::mono(), if piece.1 { colors.accent } else { colors.muted });
        }
    }
    job
}
