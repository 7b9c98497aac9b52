//! What a folder holds, to pick a file from while its path is typed. It needs no file dialog of the system.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf, is_separator};

use egui::{Align, Context, Key, Modifiers, Ui};

use super::PathInput;

use crate::editor::files::paths;
use crate::editor::job::Lookup;
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{Grid, boxed, hint, paint_icon, paint_text};

/// More than anyone would scroll through. Typing narrows the list.
const MOST_ENTRIES: usize = 2000;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    is_file: bool,
    lower_case: String,
    name: String,
}

struct Listing {
    folder: PathBuf,
    entries: Vec<Entry>,
}

#[derive(Default)]
pub struct FolderList {
    /// By the path, and whether its last part is whole.
    listing: Lookup<(PathBuf, bool), Listing>,
}

/// A folder's entries, or those beside a half-typed name that hold it. Nothing for a file.
fn list((path, is_whole): (PathBuf, bool)) -> Result<Listing, String> {
    let (folder, typed) = match path.parent() {
        _ if path.is_file() => return Err(String::new()),
        Some(parent) if !is_whole && !path.is_dir() => (parent.into(), paths::file_name(&path).to_lowercase()),
        _ => (path, String::new()),
    };
    let entry = |found: std::fs::DirEntry| {
        let name = found.file_name().into_string().ok()?;
        let lower_case = name.to_lowercase();
        let is_wanted = lower_case.contains(&typed) && name.starts_with('.') == typed.starts_with('.');
        is_wanted.then(|| Entry { is_file: !found.path().is_dir(), lower_case, name })
    };
    let found = std::fs::read_dir(&folder).map_err(|error| error.to_string())?;
    let mut entries: Vec<_> = found.flatten().filter_map(entry).take(MOST_ENTRIES).collect();
    entries.sort();
    if typed.is_empty() && folder.parent().is_some() {
        entries.insert(0, Entry { is_file: false, lower_case: String::new(), name: "..".into() });
    }
    Ok(Listing { folder, entries })
}

impl FolderList {
    /// Whether there is something to pick from for the typed `text`.
    pub fn has_choices(&mut self, ctx: &Context, text: &str, folder: &Path) -> bool {
        self.listing.ask(ctx, (paths::typed(text, folder), text.ends_with(is_separator)), list);
        matches!(self.listing.answer(), Some(Ok(listing)) if !listing.entries.is_empty())
    }

    /// Fills the rest of `ui`. A click puts a path into `input`, and so does Enter there if only one entry fits.
    /// Returns whether it is a file's.
    pub fn show(&self, ui: &mut Ui, input: &mut PathInput, is_entered: bool) -> bool {
        let Some(Ok(Listing { folder, entries })) = self.listing.answer() else { return false };
        let mut picked = entries.first().filter(|_| is_entered && entries.len() == 1);
        let steps_in =
            ui.ctx().text_edit_focused() && ui.input_mut(|keys| keys.consume_key(Modifiers::NONE, Key::ArrowDown));
        hint(ui, &format!("In {}", folder.display()));
        boxed(ui, ui.available_height(), |ui| {
            Grid::new(&folder.to_string_lossy(), &[], entries.len()).compact().takes_focus(steps_in).show(ui, |row| {
                let (entry, colors, cell) = (&entries[row.index], colors(row.ui), row.cell(0));
                let (noun, icon, color) = match entry.is_file {
                    true => ("File", icons::ICON_DESCRIPTION, colors.link),
                    false => ("Folder", icons::ICON_FOLDER, colors.accent),
                };
                // The second click of a double click would land on an entry of the folder that the first one opened.
                let response = row.interact(&format!("{noun} {}", entry.name), false);
                if response.clicked() && !response.double_clicked() {
                    picked = Some(entry);
                }
                paint_icon(row.ui, cell.left_center() + egui::vec2(size::GAP, 0.0), icon, color);
                let name = cell.with_min_x(cell.left() + size::PAD_LARGE);
                paint_text(row.ui, name, Align::Min, &entry.name, font::body(), colors.text);
            });
        });
        let Some(entry) = picked else { return false };
        input.text = paths::absolute(&folder.join(&entry.name)).to_string_lossy().into();
        if !entry.is_file {
            if !input.text.ends_with(is_separator) {
                input.text += MAIN_SEPARATOR_STR;
            }
            input.focus();
        }
        entry.is_file
    }
}
