//! The Map Wizard. Its port pages also add a source or a target to an open map.

mod database;
mod fields;
mod file_text;
mod join;
mod new_map;
mod source;
mod target;

use std::path::Path;

use egui::{Align, Context, Layout, Ui};

use self::new_map::NewMap;
use self::source::SourcePage;
use self::target::TargetPage;
use crate::edit::{Document, Edit};
use crate::editor::preview::PreviewWorker;
use crate::editor::state::{Dialog, Outbox, Selection, Workspace};
use crate::editor::theme::size;
use crate::editor::views::{RecordTable, TextView};
use crate::editor::widgets::{EscapeGuard, Step, Wizard, inside};
use crate::map::{Map, Node, NodePath, Side};

/// Enough to fill a page.
const SAMPLE_SIZE: usize = 200;

/// A map that exists only in the wizard, with its own preview.
#[derive(Default)]
struct Draft {
    work: Workspace,
    previews: PreviewWorker,
    table: RecordTable,
    text: TextView,
}

impl Draft {
    fn set(&mut self, ctx: &Context, map: Map) {
        self.work.document = Document::unsaved(map);
        self.work.sample_size = SAMPLE_SIZE;
        self.work.recheck();
        self.previews.request(ctx, &self.work);
    }

    fn deliver(&mut self, ctx: &Context) {
        self.previews.deliver(ctx, &mut self.work);
    }
}

/// A page's column of settings (`Align::Min`), then the rest of it.
fn two_columns(ui: &mut Ui, mut column: impl FnMut(&mut Ui, Align)) {
    let room = ui.available_rect_before_wrap();
    let left = room.with_max_x(room.left() + size::SETTINGS);
    for (name, rect, which) in
        [("settings", left, Align::Min), ("data", room.with_min_x(left.right() + size::PAD_LARGE), Align::Max)]
    {
        inside(ui, name, rect, Layout::top_down(Align::Min), |ui| {
            // A scroll bar lies beside the inputs, and not over them.
            ui.spacing_mut().scroll.floating_allocated_width = if which == Align::Min { size::GAP } else { 0.0 };
            column(ui, which);
        });
    }
}

enum Pages {
    NewMap(Box<NewMap>),
    AddSource(Box<SourcePage>),
    AddTarget(Box<TargetPage>),
}

pub struct MapWizard {
    pages: Pages,
    guard: EscapeGuard,
}

impl MapWizard {
    pub fn new_map(file: Option<&Path>) -> Self {
        Self { pages: Pages::NewMap(Box::new(NewMap::new(file))), guard: EscapeGuard::default() }
    }

    pub fn add(side: Side, work: &Workspace) -> Self {
        let pages = match side {
            Side::Source => {
                let mut page = Box::new(SourcePage::new(None, work.folder()));
                page.database.join(work.map(), &work.logins);
                Pages::AddSource(page)
            }
            Side::Target => {
                let mut page = Box::new(TargetPage::new(work.map().clone(), work.file.clone()));
                page.draft.work.logins = work.logins.clone();
                Pages::AddTarget(page)
            }
        };
        Self { pages, guard: EscapeGuard::default() }
    }
}

fn select_new_port(side: Side, work: &Workspace, out: &mut Outbox) {
    let declared = work.map().ports(side).iter().filter(|port| port.block().is_none());
    out.select(Selection::Node(NodePath::port(side, declared.count())));
}

impl Dialog for MapWizard {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        let (asked, has_changes) = match &mut self.pages {
            Pages::NewMap(pages) => (pages.show(ctx), pages.has_changes()),
            Pages::AddSource(page) => {
                (Wizard::single("Add a source", size::DIALOG_LARGE, "Add").show(ctx, |ui| page.show(ui)), false)
            }
            Pages::AddTarget(page) => {
                (Wizard::single("Add a target", size::DIALOG_LARGE, "Add").show(ctx, |ui| page.show(ui)), false)
            }
        };
        let asked = self.guard.pass(ctx, asked, has_changes);
        match (asked, &mut self.pages) {
            (_, Pages::NewMap(pages)) => pages.take(ctx, asked, out),
            (Step::Finish, Pages::AddSource(page)) => {
                let port = page.port(work.file.as_deref());
                out.edit(Edit::InsertPort { side: Side::Source, index: work.map().sources.len(), port });
                out.log_in(page.database.logins().clone());
                select_new_port(Side::Source, work, out);
            }
            (Step::Finish, Pages::AddTarget(page)) => {
                out.edit(page.edit());
                out.log_in(page.draft.work.logins.clone());
                select_new_port(Side::Target, work, out);
            }
            _ => {}
        }
        !matches!(asked, Step::Finish | Step::Cancel)
    }
}

/// The fields of a draft's last port, each with its name, after its record's where the port has several.
fn fields_of(map: &Map, side: Side) -> Vec<(NodePath, String)> {
    let nodes = map.descendants(&NodePath::port(side, map.ports(side).len().saturating_sub(1)));
    let is_nested = nodes.iter().filter(|(_, node)| matches!(node, Node::Record(_))).nth(1).is_some();
    let named = |(path, node): (NodePath, Node<'_>)| {
        let record = path.parent().filter(|_| is_nested).and_then(|parent| map.node(&parent));
        let name = record.map_or(node.name().into(), |record| format!("{} · {}", record.name(), node.name()));
        (path, name)
    };
    nodes.into_iter().filter(|(_, node)| matches!(node, Node::Field(_))).map(named).collect()
}
