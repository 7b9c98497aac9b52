//! The Schemas list: the ports of this map and of the maps beside it, and the schema files there.

use std::path::{Path, PathBuf};

use egui::{Align, Ui, vec2};
use foldhash::HashSet;

use super::carried::{self, Carried};
use crate::editor::files::paths;
use crate::editor::job::Lookup;
use crate::editor::state::Workspace;
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{Grid, empty_state, paint_icon, paint_text, type_badge};
use crate::formats::schemas;
use crate::map::{Item, Map, Port, Side};

/// A folder of data may hold any number of files, and of any size.
const MOST_FILES: usize = 200;
const LARGEST_FILE: u64 = 8 << 20;
/// Of one schema, the shallowest first. A target that names the schema offers the rest.
const MOST_ITEMS: usize = 2000;

/// A port, and the file that it is from.
type Found = (Port, String);

#[derive(Default)]
pub struct SchemaList {
    beside: Lookup<PathBuf, Vec<Found>>,
    unfolded: HashSet<String>,
}

struct Row<'a> {
    /// Its accessible name, by which its fold is kept too.
    address: String,
    depth: usize,
    port: &'a Port,
    file: &'a str,
    item: Option<&'a Item>,
}

fn ports_in(file: &Path) -> Vec<Port> {
    if file.extension().is_some_and(|extension| extension == "ron") {
        return Map::load(file).map(|map| [map.sources, map.targets].concat()).unwrap_or_default();
    }
    let outline = schemas::is_schema(file).then(|| schemas::open(file, Side::Source, "").ok()).flatten();
    let name = file.file_stem().unwrap_or_default().to_string_lossy().into();
    Vec::from_iter(outline.map(|outline| {
        let mut port = outline.start(Port { name, ..Port::default() }, String::new());
        let items =
            outline.nearest(&[], MOST_ITEMS).into_iter().filter(|(_, own)| own.is_record || own.leaf().is_some());
        outline.grow(&mut port, items.map(|(route, _)| route));
        port
    }))
}

fn ports_beside(map_file: PathBuf) -> Result<Vec<Found>, String> {
    let entries = std::fs::read_dir(map_file.parent().unwrap_or(&map_file)).map_err(|error| error.to_string())?;
    let is_wanted = |file: &PathBuf| {
        let kinds = ["ron", "xsd", "json"];
        *file != map_file
            && file.extension().is_some_and(|own| kinds.iter().any(|kind| own.eq_ignore_ascii_case(kind)))
            && file.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE)
    };
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_wanted).collect();
    files.sort();
    let found =
        |file: &PathBuf| ports_in(file).into_iter().map(|port| (port, paths::file_name(file))).collect::<Vec<_>>();
    Ok(files.iter().take(MOST_FILES).flat_map(found).collect())
}

impl<'a> Row<'a> {
    fn items(&self) -> &'a [Item] {
        self.item.map_or(&self.port.records, |item| item.as_record().map_or(&[], |record| &record.items))
    }

    fn name(&self) -> &'a str {
        self.item.map_or(&self.port.name, Item::name)
    }

    fn list(self, unfolded: &HashSet<String>, rows: &mut Vec<Self>) {
        let items = if unfolded.contains(&self.address) { self.items() } else { &[] };
        let (address, Self { depth, port, file, .. }) = (self.address.clone(), &self);
        let (depth, port, file) = (depth + 1, *port, *file);
        rows.push(self);
        for item in items {
            Self { address: format!("{address}/{}", item.name()), depth, port, file, item: Some(item) }
                .list(unfolded, rows);
        }
    }
}

impl SchemaList {
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace) {
        if let Some(file) = &work.file {
            self.beside.ask(ui.ctx(), paths::absolute(file), ports_beside);
        }
        let own = work.map().all_ports().map(|(_, port)| (port, "this map"));
        let beside = self.beside.answer().and_then(Result::ok).into_iter().flatten();
        let mut rows = Vec::new();
        for (port, file) in own.chain(beside.map(|(port, file)| (port, file.as_str()))) {
            let address = format!("Schema in {file}: {}", port.name);
            Row { address, depth: 0, port, file, item: None }.list(&self.unfolded, &mut rows);
        }
        if rows.is_empty() {
            empty_state(ui, "No schemas", "Save this map beside other maps or schema files.", None);
            return;
        }
        ui.add_space(size::GAP_SMALL);
        Grid::new("schemas", &[], rows.len()).compact().show(ui, |row| {
            let (own, colors) = (&rows[row.index], colors(row.ui));
            let (response, cell) = (row.interact(&own.address, false), row.cell(0));
            let room = cell.with_min_x(cell.left() - size::GAP_SMALL + own.depth as f32 * size::INDENT);
            if let Some(field) = own.item.and_then(Item::as_field) {
                let badge = type_badge(row.ui, room.left_center(), field.kind);
                paint_text(
                    row.ui,
                    room.with_min_x(badge.right() + size::GAP),
                    Align::Min,
                    own.name(),
                    font::body(),
                    colors.text,
                );
            } else {
                let is_open = self.unfolded.contains(&own.address);
                let chevron = if is_open { icons::ICON_KEYBOARD_ARROW_DOWN } else { icons::ICON_KEYBOARD_ARROW_RIGHT };
                paint_icon(row.ui, room.left_center() + vec2(size::GAP, 0.0), chevron, colors.muted);
                let room = room.with_min_x(room.left() + size::STEP);
                let name = paint_text(row.ui, room, Align::Min, own.name(), font::strong(), colors.text);
                let note = if own.item.is_none() { own.file } else { "" };
                paint_text(
                    row.ui,
                    room.with_min_x(name.right() + size::GAP),
                    Align::Min,
                    note,
                    font::small(),
                    colors.faint,
                );
                if response.clicked() && !self.unfolded.remove(&own.address) {
                    self.unfolded.insert(own.address.clone());
                }
            }
            carried::offer(&response, || Carried {
                name: own.name().into(),
                items: own.item.map_or_else(|| own.port.records.clone(), |item| vec![item.clone()]),
                format: own.port.format.clone(),
            });
        });
    }
}
