//! The Databases list: the tables of the map's databases, to be dragged into the trees.

use egui::{Align, Align2, Context, DragAndDrop, Id, LayerId, Order, Popup, Response, StrokeKind, Ui, vec2};

use super::{Need, ask_to_connect, tables};
use crate::edit::{Edit, port_name};
use crate::editor::commands::Command;
use crate::editor::files::paths;
use crate::editor::job::Lookup;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{
    Button, Grid, GridRow, TextInput, dropdown, empty_state, hint, matches_search, menu_item, notice, padded,
    paint_icon, paint_text, pane_header,
};
use crate::formats::database::{Address, Catalogue, TableName};
use crate::map::{Format, Item, Map, NodePath, Port, Side};
use crate::script::spell_name;

#[derive(Clone)]
struct Table {
    format: Format,
    address: Address,
    name: TableName,
}

#[derive(Default)]
pub struct DatabaseList {
    pub is_open: bool,
    shown: usize,
    filter: String,
    tables: Lookup<(Address, Side, u64), Vec<TableName>>,
}

/// One port for each database.
fn databases(map: &Map) -> Vec<(Side, &Port)> {
    let mut found: Vec<(Side, &Port)> = Vec::new();
    for (path, port) in map.all_ports().filter(|(_, port)| port.format.database().is_some()) {
        found.extend(found.iter().all(|(_, other)| other.format != port.format).then_some((path.side, port)));
    }
    found
}

impl DatabaseList {
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        ui.painter().vline(
            ui.max_rect().right() - size::HAIRLINE,
            ui.max_rect().y_range(),
            (size::HAIRLINE, colors(ui).border),
        );
        pane_header(ui, "Databases", "", |ui| {
            ui.spacing_mut().item_spacing.x = size::UNDERLINE;
            self.is_open = !Button::icon_only(icons::ICON_CLOSE, "Close the Databases list").clicked(ui);
            if Button::icon_only(icons::ICON_REFRESH, "Read the databases again").clicked(ui) {
                out.read_databases_again();
            }
        });
        let ports = databases(work.map());
        self.shown = self.shown.min(ports.len().saturating_sub(1));
        let Some(&(side, port)) = ports.get(self.shown) else {
            if empty_state(ui, "No database yet", "The tables of the map's databases show here.", Some("Add a source…"))
            {
                out.command(Command::AddSource);
            }
            return;
        };
        let address = padded(ui, |ui| {
            let names = ports.iter().map(|(_, port)| &port.name).enumerate();
            dropdown(ui, "The database shown", f32::INFINITY, &mut self.shown, names);
            self.connect(ui, side, port, work, out)
        });
        let Some((address, Ok(known))) = address.zip(self.tables.answer()) else { return };
        let listed: Vec<&TableName> =
            known.iter().filter(|table| matches_search(&table.to_string(), &self.filter)).collect();
        Grid::new("Tables", &[], listed.len()).show(ui, |row| {
            let table =
                Table { format: port.format.clone(), address: address.clone(), name: listed[row.index].clone() };
            table.row(row, work, out);
        });
        if let Some((table, pointer)) = DragAndDrop::payload::<Table>(ui.ctx()).zip(ui.ctx().pointer_latest_pos()) {
            let painter = ui.ctx().layer_painter(LayerId::new(Order::Tooltip, Id::unique("dragged table")));
            let label = painter.layout_no_wrap(table.name.to_string(), font::body(), colors(ui).on_accent);
            let rect = Align2::LEFT_TOP.anchor_size(pointer + vec2(size::PAD, size::PAD), label.size());
            painter.rect_filled(rect.expand(size::GAP_SMALL), size::RADIUS_SMALL, colors(ui).accent);
            painter.galley(rect.min, label, colors(ui).on_accent);
        }
    }

    fn connect(&mut self, ui: &mut Ui, side: Side, port: &Port, work: &Workspace, out: &mut Outbox) -> Option<Address> {
        if let Some(need) = Need::of(work.map(), port, &work.setup()) {
            hint(ui, "Not connected yet.");
            if Button::new("Connect…").name("Connect to list the tables").clicked(ui) {
                out.open(ask_to_connect(vec![need], None));
            }
            return None;
        }
        let address =
            match work.setup().database(work.map(), port)?.map_err(|flaw| notice(ui, &flaw, colors(ui).red)).ok()? {
                Address::Sqlite(file) => Address::Sqlite(paths::absolute(&file)),
                server => server,
            };
        self.tables
            .ask(ui.ctx(), (address.clone(), side, work.logins.age), |(address, side, _)| tables::list(&address, side));
        match self.tables.answer() {
            None => _ = hint(ui, "Connecting…"),
            Some(Err(error)) => notice(ui, error, colors(ui).red),
            Some(Ok(known)) if known.is_empty() => _ = hint(ui, "No tables yet. A run creates those that it writes."),
            Some(Ok(_)) => {
                TextInput::new("Filter the database's tables").hint("Filter").show(ui, &mut self.filter);
                hint(ui, "Drag a table onto a port, or onto the record that it belongs under.");
            }
        }
        Some(address)
    }
}

impl Table {
    fn row(self, row: &mut GridRow<'_>, work: &Workspace, out: &mut Outbox) {
        let (label, colors) = (self.name.to_string(), colors(row.ui));
        let response = row.interact(&format!("Table {label}"), false);
        let cell = row.cell(0);
        paint_icon(row.ui, cell.left_center() + vec2(size::ICON / 2.0, 0.0), icons::ICON_TABLE, colors.muted);
        paint_text(
            row.ui,
            cell.with_min_x(cell.left() + size::ICON + size::GAP),
            Align::Min,
            &label,
            font::body(),
            colors.text,
        );
        response.dnd_set_drag_payload(self.clone());
        Popup::menu(&response).show(|ui| {
            for side in Side::BOTH {
                if menu_item(ui, &format!("Add to the {}s", side.noun()), "", false).clicked() {
                    self.clone().add(ui.ctx(), side, None, work, out);
                }
            }
        });
    }

    /// Under the record at `onto`, or in a port of the same database, which is added if there is none.
    fn add(self, ctx: &Context, side: Side, onto: Option<&NodePath>, work: &Workspace, out: &mut Outbox) {
        let (map, Self { format, address, name }) = (work.map(), self);
        let is_same = |path: &NodePath| map.port(path).is_some_and(|port| port.format == format);
        let onto = onto.and_then(|path| if map.field(path).is_some() { path.parent() } else { Some(path.clone()) });
        let mut ports = (0..map.ports(side).len()).map(|port| NodePath::port(side, port));
        let holder = onto.filter(is_same).or_else(|| ports.find(is_same));
        let index =
            holder.as_ref().and_then(|path| map.node(path)).map_or(map.ports(side).len(), |node| node.items().len());
        let parent = holder.as_ref().and_then(|path| {
            let spelled: Vec<String> = map.address(path).split('/').skip(1).map(spell_name).collect();
            Some((map.record(path)?.clone(), spelled.join(".")))
        });
        let own = address.clone();
        let make = move |catalogue: &mut Catalogue| {
            let mut record = catalogue.record_of(&name, side)?;
            if let Some((parent, spelled)) = parent
                && let Some(pairs) = tables::link(catalogue, &name, &parent)?
            {
                record = tables::child(&own, &name, record, &pairs, &spelled, side);
            }
            // The record may get a number to tell it from another, and must still mean this table.
            record.path = name.to_string();
            let items = vec![Item::Record(record)];
            Ok(match holder {
                Some(parent) => (Edit::InsertItems { parent: parent.clone(), index, items }, parent.child(index)),
                None => {
                    let port =
                        Port { name: port_name(own.to_string().as_ref()), format, records: items, ..Port::default() };
                    (Edit::InsertPort { side, index, port }, NodePath::port(side, index))
                }
            })
        };
        out.open(tables::edit_from(ctx, address, make));
    }
}

/// Lets a tree's row take a table that is dropped on it.
pub fn take_drop(
    row: &GridRow<'_>,
    response: &Response,
    side: Side,
    path: Option<&NodePath>,
    work: &Workspace,
    out: &mut Outbox,
) {
    if response.dnd_hover_payload::<Table>().is_none() {
        return;
    }
    row.ui.painter().rect_stroke(
        row.highlight(),
        size::RADIUS_SMALL,
        (size::LINK, colors(row.ui).accent),
        StrokeKind::Inside,
    );
    if let Some(table) = response.dnd_release_payload::<Table>() {
        Table::clone(&table).add(row.ui.ctx(), side, path, work, out);
    }
}
