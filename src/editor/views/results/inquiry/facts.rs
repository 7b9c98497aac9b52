//! Values as a tree: each opens into the rule that made it and the values that the rule took.

use egui::text::LayoutJob;
use egui::{Align, Color32, CursorIcon, Id, Label, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};
use foldhash::HashMap;

use crate::editor::files::paths;
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{append, count, highlighted, paint_icon, paint_job, paint_text, strip, styled};
use crate::engine::{Explanation, Fact, Spot, Trace};
use crate::map::{Key, Owner, Place};
use crate::value::Value;

/// How many inputs show at first, and how many more with each click.
const FIRST_SHOWN: usize = 8;
const MORE_SHOWN: usize = 100;
/// A longer rule is cut, since all of it is laid out at once.
const LONGEST_RULE: usize = 600;

/// What is open, and how many inputs it lists. It goes by names, so that it lasts from one answer to the next.
#[derive(Default)]
pub struct Folds {
    open: HashMap<Id, bool>,
    shown: HashMap<Id, usize>,
}

/// What the user has clicked.
pub enum Link {
    Place(Place),
    Record(usize, u64),
    Step(u64),
}

pub struct Branch {
    pub fact: Fact,
    /// Once it has been opened.
    causes: Option<Box<Causes>>,
}

pub struct Causes {
    pub explanation: Explanation,
    pub inputs: Vec<Branch>,
}

impl Branch {
    pub fn all(facts: Vec<Fact>) -> Vec<Self> {
        facts.into_iter().map(|fact| Self { fact, causes: None }).collect()
    }
}

impl Causes {
    pub fn of(trace: &Trace, fact: &Fact) -> Self {
        let mut explanation = trace.explain(fact);
        Self { inputs: Branch::all(std::mem::take(&mut explanation.inputs)), explanation }
    }
}

/// `orders.csv, line 3`
pub fn spot_text(spot: &Spot) -> String {
    format!("{}, {}", paths::file_name((*spot.file).as_ref()), line_text(spot))
}

pub fn line_text(spot: &Spot) -> String {
    match (spot.line, spot.row) {
        (Some(line), _) => format!("line {}", count(line)),
        (None, row) => format!("record {}", count(row.map_or(0, |(_, ordinal)| ordinal) + 1)),
    }
}

pub fn value_color(ui: &Ui, value: &Value) -> Color32 {
    match value {
        Value::Null => colors(ui).faint,
        Value::Text(_) => colors(ui).string,
        _ => colors(ui).accent,
    }
}

/// `qty = 10`
pub fn fact_job(ui: &Ui, fact: &Fact) -> LayoutJob {
    let (mut job, colors) = (LayoutJob::default(), colors(ui));
    append(&mut job, &fact.name.replace(char::is_control, " "), font::mono(), colors.text);
    if let Some(value) = &fact.value {
        append(&mut job, " = ", font::mono(), colors.muted);
        append(
            &mut job,
            &value.quoted(),
            font::mono(),
            if fact.error.is_some() { colors.red } else { value_color(ui, value) },
        );
    }
    if let Some(error) = &fact.error {
        append(&mut job, &format!("  {error}"), font::small(), colors.red);
    }
    job
}

/// Text that wraps, and leads somewhere.
pub fn link(ui: &mut Ui, job: LayoutJob) -> Response {
    ui.add(Label::new(job).wrap().selectable(false).sense(Sense::CLICK)).on_hover_cursor(CursorIcon::PointingHand)
}

pub struct Tree<'a> {
    pub trace: &'a Trace,
    pub folds: &'a mut Folds,
    pub clicked: Option<Link>,
}

impl Tree<'_> {
    pub fn rule(&mut self, ui: &mut Ui, explanation: &Explanation) {
        let (rule, cut_off) = explanation.rule.split_at(explanation.rule.floor_char_boundary(LONGEST_RULE));
        let mut job = highlighted(ui, rule);
        append(&mut job, if cut_off.is_empty() { "" } else { " …" }, font::mono(), colors(ui).faint);
        if let Some(place) = explanation.place.clone().filter(|_| link(ui, job).clicked()) {
            self.clicked = Some(Link::Place(place));
        }
    }

    pub fn notes(ui: &mut Ui, explanation: &Explanation) {
        for note in &explanation.notes {
            ui.add(Label::new(styled(note, font::small(), colors(ui).muted)).wrap());
        }
    }

    /// Inputs that have no causes, and were all read from one record, need no more than a line.
    pub fn inline(&mut self, ui: &mut Ui, branches: &[Branch]) -> bool {
        let is_plain = |own: &Branch| !own.fact.has_causes() && own.fact.spot == branches[0].fact.spot;
        if branches.len() > FIRST_SHOWN || !branches.iter().all(is_plain) {
            return false;
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = size::PAD;
            for Branch { fact, .. } in branches {
                let label = Label::new(fact_job(ui, fact)).truncate().selectable(false).sense(Sense::CLICK);
                if ui.fonts_mut(|fonts| fonts.layout_job(fact_job(ui, fact))).size().x
                    > ui.available_size_before_wrap().x
                    && ui.cursor().left() > ui.max_rect().left()
                {
                    ui.end_row();
                }
                if ui.add(label).on_hover_cursor(CursorIcon::PointingHand).clicked() {
                    self.clicked = fact.node.clone().map(|node| Link::Place(Owner::Node(node).at(Key::Whole)));
                }
            }
        });
        true
    }

    pub fn list(&mut self, ui: &mut Ui, id: Id, branches: &mut [Branch], starts_open: bool) {
        let shown = self.folds.shown.get(&id).copied().unwrap_or(FIRST_SHOWN);
        // One more row would take no more room than the row that offers it.
        let shown = if branches.len() == shown + 1 { shown + 1 } else { shown };
        for (index, branch) in branches.iter_mut().take(shown).enumerate() {
            self.branch(ui, id.with((index, &branch.fact.name)), branch, starts_open);
        }
        if let Some(rest @ 1..) = branches.len().checked_sub(shown) {
            let text = styled(format!("Show more ({} left)", count(rest as u64)), font::small(), colors(ui).accent);
            if ui
                .add(Label::new(text).selectable(false).sense(Sense::click()))
                .on_hover_cursor(CursorIcon::PointingHand)
                .clicked()
            {
                self.folds.shown.insert(id, shown + MORE_SHOWN);
            }
        }
    }

    fn branch(&mut self, ui: &mut Ui, id: Id, Branch { fact, causes }: &mut Branch, starts_open: bool) {
        let (colors, rect, job) = (colors(ui), strip(ui, size::CODE_LINE), fact_job(ui, fact));
        let is_open = fact.has_causes() && self.folds.open.get(&id).copied().unwrap_or(starts_open);
        let response = ui.interact(rect, id, Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::TreeItem, true, is_open, &job.text));
        if response.hovered() || response.has_focus() {
            ui.painter().rect_filled(
                rect,
                size::RADIUS_SMALL,
                if response.has_focus() { colors.selected } else { colors.band },
            );
        }
        let mut room = rect.with_min_x(rect.left() + size::ICON);
        if fact.has_causes() {
            let icon = if is_open { icons::ICON_KEYBOARD_ARROW_DOWN } else { icons::ICON_CHEVRON_RIGHT };
            paint_icon(ui, rect.left_center() + vec2(size::ICON / 2.0 - size::UNDERLINE, 0.0), icon, colors.muted);
        }
        if let Some(spot) = &fact.spot {
            let names_file = !fact.has_causes() && self.trace.map().declared_sources().len() > 1;
            let text = if names_file { spot_text(spot) } else { line_text(spot) };
            let at = paint_text(ui, room.with_min_x(room.center().x), Align::Max, &text, font::small(), colors.faint);
            room.max.x = at.left() - size::GAP;
            let response = ui.interact(at, id.with("spot"), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
            response.widget_info(|| WidgetInfo::labeled(Role::Link, true, spot_text(spot)));
            if response.on_hover_text(spot_text(spot)).clicked() {
                self.clicked = spot.row.map(|(source, row)| Link::Record(source, row));
            }
        }
        let response = match paint_job(ui, room, Align::Min, job.clone()).width() >= room.width() - size::PAD {
            true => response.on_hover_text(job),
            false => response,
        };
        if response.clicked() && fact.has_causes() {
            self.folds.open.insert(id, !is_open);
        } else if response.clicked() {
            self.clicked = fact.node.clone().map(|node| Link::Place(Owner::Node(node).at(Key::Whole)));
        }
        if !is_open {
            return;
        }
        let Causes { explanation, inputs } = &mut **causes.get_or_insert_with(|| Causes::of(self.trace, fact).into());
        let top = ui.cursor().top();
        let below =
            Rect::from_min_max(egui::pos2(rect.left() + size::ICON, top), egui::pos2(rect.right(), f32::INFINITY));
        ui.scope_builder(egui::UiBuilder::new().max_rect(below).layout(egui::Layout::top_down(Align::Min)), |ui| {
            if !explanation.rule.is_empty() {
                self.rule(ui, explanation);
            }
            Self::notes(ui, explanation);
            self.list(ui, id, inputs, false);
        });
        let guide = rect.left() + size::ICON / 2.0 - size::UNDERLINE;
        ui.painter().vline(guide, top..=ui.cursor().top() - size::GAP_SMALL, (size::HAIRLINE, colors.border));
    }
}
