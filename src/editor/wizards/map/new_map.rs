//! The pages of a new map, and what each hands to the next.

use std::path::Path;

use egui::{Align, Context, Layout, Ui};

use super::fields;
use super::join::JoinPage;
use super::source::SourcePage;
use super::target::TargetPage;
use crate::edit::Edit;
use crate::editor::files::paths;
use crate::editor::state::{Destination, Outbox};
use crate::editor::theme::size;
use crate::editor::views::after;
use crate::editor::widgets::{Step, Wizard, check_box, inside};
use crate::map::{Map, Side};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Page {
    Source,
    SecondSource,
    Join,
    Target,
    Fields,
}

pub struct NewMap {
    step: usize,
    joins: bool,
    source: SourcePage,
    second: Option<SourcePage>,
    join: JoinPage,
    target: Option<TargetPage>,
}

impl NewMap {
    pub fn new(file: Option<&Path>) -> Self {
        let source = SourcePage::new(file, paths::absolute(Path::new("")));
        Self { step: 0, joins: false, source, second: None, join: JoinPage::default(), target: None }
    }

    fn pages(&self) -> (Vec<Page>, Vec<&'static str>) {
        use Page::*;
        let all = [
            (Source, "Source"),
            (SecondSource, "Second source"),
            (Join, "Join"),
            (Target, "Target"),
            (Fields, "Fields"),
        ];
        all.into_iter().filter(|(page, _)| self.joins || !matches!(page, SecondSource | Join)).unzip()
    }

    pub fn has_changes(&self) -> bool {
        self.second.is_some() || self.target.is_some()
    }

    pub fn show(&mut self, ctx: &Context) -> Step {
        let (pages, titles) = self.pages();
        let asked = Wizard::new("Map Wizard", size::DIALOG_LARGE, &titles, self.step).show(ctx, |ui| {
            match (pages[self.step], &mut self.second, &mut self.target) {
                (Page::SecondSource, Some(second), _) => second.show(ui),
                (Page::Join, ..) => self.join.show(ui),
                (Page::Target, _, Some(target)) => target.show(ui),
                (Page::Fields, _, Some(target)) => fields::show(ui, &mut target.draft),
                _ => self.first_page(ui),
            }
        });
        self.join.show_script(ctx);
        asked
    }

    fn first_page(&mut self, ui: &mut Ui) -> Result<(), String> {
        let (room, layout) = (ui.available_rect_before_wrap(), Layout::top_down(Align::Min));
        let (page, foot) = room.split_top_bottom_at_y(room.bottom() - size::ROW);
        let ready = inside(ui, "page", page.with_max_y(page.bottom() - size::GAP), layout, |ui| self.source.show(ui));
        inside(ui, "join", foot, layout, |ui| check_box(ui, "Join with a second source", &mut self.joins));
        ready
    }

    pub fn take(&mut self, ctx: &Context, asked: Step, out: &mut Outbox) {
        match (asked, &self.target) {
            (Step::Back, _) => self.step -= 1,
            (Step::Next, _) => {
                self.step += 1;
                self.prepare(ctx, self.pages().0[self.step]);
            }
            (Step::Finish, Some(target)) => {
                out.enter(Destination::New(Box::new(target.draft.work.map().clone())));
                out.log_in(target.draft.work.logins.clone());
            }
            _ => {}
        }
    }

    fn prepare(&mut self, ctx: &Context, page: Page) {
        let (mut sources, mut logins) = (Map::default(), self.source.database.logins().clone());
        let second = self.second.as_ref().filter(|_| self.joins && page != Page::SecondSource);
        for (index, source) in std::iter::once(&self.source).chain(second).enumerate() {
            sources = after(&sources, Edit::InsertPort { side: Side::Source, index, port: source.port(None) });
            logins.add(source.database.logins().clone());
        }
        match page {
            Page::SecondSource => {
                let beside = sources.sources.first().and_then(|first| Path::new(&first.file).parent());
                let folder = paths::absolute(beside.unwrap_or(Path::new("")));
                self.second.get_or_insert_with(|| SourcePage::new(None, folder)).database.join(&sources, &logins);
            }
            Page::Join => {
                self.join.draft.work.logins = logins;
                self.join.set_sources(ctx, sources);
            }
            Page::Target => {
                let base = if self.joins { self.join.draft.work.map().clone() } else { sources };
                let target = self.target.get_or_insert_with(|| TargetPage::new(base.clone(), None));
                target.set_base(base);
                target.draft.work.logins.add(logins);
            }
            Page::Source | Page::Fields => {}
        }
    }
}
