//! Carries the comments of a hand-edited map file over to the text that saving gives.
//!
//! Saved text has a line for each item. A comment goes to the line of the item that it stood before, beside or inside,
//! and then follows that line through the edits.

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

use super::outline::{Comment, Outline, Token};

/// One item of saved text. It spans several lines of the file where a string does.
struct Line<'a> {
    text: &'a str,
    above: Vec<String>,
    beside: Option<&'a str>,
}

impl<'a> Line<'a> {
    fn indent(&self) -> &'a str {
        &self.text[..self.text.len() - self.text.trim_start().len()]
    }

    /// Up to the item's name, and never as far as a value that may be secret.
    fn head(&self) -> &'a str {
        self.text.split([',', '{', '\n']).next().unwrap_or_default().trim_end_matches([')', ' '])
    }

    fn has_comments(&self) -> bool {
        self.beside.is_some() || !self.above.is_empty()
    }
}

/// The lines of saved text, and an empty one for what follows them.
fn lines<'a>(text: &'a str, outline: &Outline<'_>) -> Vec<Line<'a>> {
    let firsts = outline.tokens.iter().filter(|token| token.starts_line);
    let start_of = |token: &Token| text[..token.start].rfind('\n').map_or(0, |at| at + 1);
    let starts: Vec<usize> = firsts.map(start_of).chain([text.len(); 2]).collect();
    starts
        .windows(2)
        .map(|span| Line { text: text[span[0]..span[1]].trim_end(), above: vec![], beside: None })
        .collect()
}

/// `edited` with the comments of `written`. `saved` is the map of `written` as saving lays it out.
pub(super) fn carried_over(written: &str, saved: &str, edited: &str) -> String {
    let (own, outline) = (Outline::of(written), Outline::of(saved));
    let mut old = lines(saved, &outline);
    let firsts = outline.tokens.iter().filter(|token| token.starts_line).enumerate();
    let places: HashMap<_, _> = firsts.map(|(line, token)| ((token.path.as_str(), token.closes()), line)).collect();
    let line_of = |token: &Token| {
        let closing = places.get(&(token.path.as_str(), true)).filter(|_| token.closes());
        let mut outwards = std::iter::successors(Some(token.path.as_str()), |path| Some(path.rsplit_once('/')?.0));
        closing.or_else(|| outwards.find_map(|path| places.get(&(path, false)))).copied().unwrap_or_default()
    };
    for &Comment { text, tokens_before, is_beside } in &own.comments {
        let (before, after) = own.tokens.split_at(tokens_before);
        let ends_item = |token: &&Token| !matches!(token.sign, ',' | ')') || token.path.is_empty();
        let anchor = if is_beside { before.iter().rfind(ends_item) } else { after.first() };
        let last = old.len() - 1;
        let line = &mut old[anchor.map_or(last, line_of)];
        match line.beside {
            None if is_beside => line.beside = Some(text),
            _ => line.above.push(text.into()),
        }
    }
    let mut new = lines(edited, &Outline::of(edited));
    follow(old, &mut new);

    let end = if own.has_crlf { "\r\n" } else { "\n" };
    let mut out = String::new();
    for line in &new {
        let inset = if line.text.trim_start().starts_with([']', ')']) { super::file::INDENT } else { "" };
        line.above.iter().for_each(|comment| out.extend([line.indent(), inset, comment, end]));
        match line.beside {
            Some(comment) => out.extend([line.text, " ", comment, end]),
            None if !line.text.is_empty() => out.extend([line.text, end]),
            None => {}
        }
    }
    out
}

/// Moves comments to the lines that theirs have become. Those of a removed item stay where it stood, under a note.
fn follow<'a>(old: Vec<Line<'a>>, new: &mut [Line<'a>]) {
    let changes = similar::capture_diff_slices_by_key(Algorithm::Myers, &old, new, |line| line.text);
    let changes: Vec<_> = changes.iter().map(|change| change.as_tag_tuple()).collect();
    let (mut heirs, mut free, mut lost) = (vec![None; old.len()], Vec::new(), Vec::new());
    let mut stood_at = vec![0; old.len()];
    for (tag, from, to) in &changes {
        from.clone().for_each(|line| stood_at[line] = to.start.min(new.len() - 1));
        if *tag == DiffTag::Equal {
            from.clone().zip(to.clone()).for_each(|(line, heir)| heirs[line] = Some(heir));
        } else {
            lost.extend(
                from.clone().map(|line| (line, (from.len() == to.len()).then(|| to.start + line - from.start))),
            );
            free.extend(to.clone());
        }
    }
    // Moved, then changed under the same name, then renamed in its place.
    for round in 0..3 {
        for &(line, in_place) in &lost {
            let (own, is_due) = (&old[line], heirs[line].is_none());
            let fits = |heir: usize| match round {
                0 => own.text.trim_start() == new[heir].text.trim_start(),
                1 => own.head() == new[heir].head(),
                _ => in_place == Some(heir) && own.indent() == new[heir].indent(),
            };
            let fitting = free.iter().enumerate().filter(|(_, heir)| is_due && fits(**heir));
            if let Some((index, _)) = fitting.min_by_key(|(_, heir)| heir.abs_diff(stood_at[line])) {
                heirs[line] = Some(free.remove(index));
            }
        }
    }
    for (index, line) in old.into_iter().enumerate().filter(|(_, line)| line.has_comments()) {
        let heir = &mut new[heirs[index].unwrap_or(stood_at[index])];
        if heirs[index].is_some() {
            heir.beside = line.beside;
            heir.above.extend(line.above);
        } else {
            heir.above.push(format!("// The next comment stood at `{}`, which is gone:", line.head().trim_start()));
            heir.above.extend(line.above.into_iter().chain(line.beside.map(String::from)));
        }
    }
}
