//! A line for each column of a sample: its Nulls, distinct values, range and histogram.

use std::sync::Arc;

use egui::{Align, Context, Rect, Ui, pos2};

use crate::editor::job::Job;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{self, colors, font, icons, size};
use crate::editor::widgets::{Button, Column, Grid, GridRow, count, counted, empty_state, paint_text};
use crate::engine::{Checked, Histogram, Preview, Profile, SpreadNulls, profiles, spread_nulls};
use crate::formats::Layout;
use crate::map::{NodePath, Side};
use crate::value::Value;

/// How many columns the switch's tooltip names.
const TOLD_COLUMNS: usize = 8;

/// What is known of one port's columns.
struct Survey {
    port: NodePath,
    layout: Arc<Layout>,
    /// Only if they were wanted.
    profiles: Option<Vec<Profile>>,
    nulls: Arc<SpreadNulls>,
}

impl Survey {
    fn of(preview: &Preview, checked: Option<&Checked>, port: NodePath, wants_profiles: bool) -> Option<Self> {
        let (layout, rows): (_, Vec<(usize, &[Value])>) = match port.side {
            Side::Source => {
                let sample = preview.sources.get(port.port)?;
                (&sample.layout, sample.rows.iter().map(|row| (row.record, &*row.values)).collect())
            }
            Side::Target => {
                let sample = preview.output.as_ref()?.targets.get(port.port)?;
                (&sample.layout, sample.rows.iter().map(|row| (row.record, &*row.values)).collect())
            }
        };
        let nulls = checked.filter(|_| port.side == Side::Target).map(|own| spread_nulls(own, preview, port.port));
        let profiles = wants_profiles.then(|| profiles(layout, rows.into_iter()));
        Some(Self { port, layout: Arc::clone(layout), profiles, nulls: nulls.unwrap_or_default().into() })
    }

    fn name(&self, (record, field): (usize, usize)) -> String {
        let own = &self.layout.records[record];
        if self.layout.records.len() > 1 {
            format!("{} · {}", own.name, own.fields[field].name)
        } else {
            own.fields[field].name.clone()
        }
    }
}

/// It shows the last survey until the next is ready.
#[derive(Default)]
pub struct Profiles {
    asked: Option<(u64, NodePath, bool)>,
    job: Option<Job<Option<Survey>>>,
    survey: Option<Survey>,
    /// The column to scroll to.
    revealed: Option<(usize, usize)>,
}

impl Profiles {
    /// Has the newest preview of `port` surveyed in the background.
    pub fn follow(&mut self, ctx: &Context, work: &Workspace, port: &NodePath, wants_profiles: bool) {
        if let Some(survey) = Job::take(&mut self.job) {
            self.survey = survey.ok().flatten();
        }
        self.survey.take_if(|survey| survey.port != *port);
        let wanted = Some((work.preview_serial, port.clone(), wants_profiles));
        if let Some(preview) = work.preview.as_ref().filter(|_| self.job.is_none() && self.asked != wanted) {
            let (preview, port) = (Arc::clone(preview), port.clone());
            let checked = (!work.is_outdated()).then(|| Arc::clone(&work.checked));
            self.asked = wanted;
            self.job =
                Some(Job::spawn(ctx, move || Ok(Survey::of(&preview, checked.as_deref(), port, wants_profiles))));
        }
    }

    pub fn nulls(&self) -> Arc<SpreadNulls> {
        self.survey.as_ref().map(|survey| Arc::clone(&survey.nulls)).unwrap_or_default()
    }

    /// The switch to the profiles. It has a dot while arithmetic turns a column Null.
    pub fn switch(&mut self, ui: &mut Ui, is_on: bool) -> bool {
        let columns = self.survey.iter().flat_map(|survey| survey.nulls.iter().map(move |column| (survey, column)));
        let name = match columns.clone().count() {
            0 => "Column profiles".into(),
            marked => format!("Column profiles: {} turned Null", counted(marked as u64, "column")),
        };
        let response = Button::icon_only(icons::ICON_BAR_CHART, &name).lit(is_on).show(ui);
        let Some((_, (first, _))) = columns.clone().next() else { return response.clicked() };
        ui.painter().circle_filled(response.rect.shrink(size::DOT).right_top(), size::DOT, colors(ui).amber);
        if response.clicked() {
            self.revealed = Some(*first);
        }
        let told = response.on_hover_ui(|ui| {
            for (survey, (column, nulls)) in columns.take(TOLD_COLUMNS) {
                let records = counted(nulls.rows.len() as u64, "record");
                ui.label(format!("{} is Null in {records}: {}.", survey.name(*column), nulls.cause(None)));
            }
        });
        told.clicked()
    }

    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let Some((survey, profiles)) = self.survey.as_ref().and_then(|own| Some((own, own.profiles.as_ref()?))) else {
            empty_state(ui, "Reading…", "The profiles show here in a moment.", None);
            return;
        };
        if profiles.is_empty() {
            empty_state(ui, "No records", "Columns have a profile once the sample has records.", None);
            return;
        }
        let has_causes = !survey.nulls.is_empty();
        let columns = [
            Column::growing("Field", size::COLUMN, 1.5),
            Column::fixed("Records", size::COLUMN_NARROW + size::GAP).right(),
            Column::fixed("Null", size::COLUMN_NARROW).right(),
            Column::fixed("Distinct", size::COLUMN_NARROW + size::GAP).right(),
            Column::growing("Least", size::COLUMN_NARROW, 1.5),
            Column::growing("Greatest", size::COLUMN_NARROW, 1.5),
            Column::fixed("Histogram", size::COLUMN),
            Column::growing(if has_causes { "Turned Null" } else { "" }, 0.0, if has_causes { 2.5 } else { 1.0 }),
        ];
        let reveal = self.revealed.take().and_then(|own| profiles.iter().position(|it| (it.record, it.field) == own));
        Grid::new("profiles", &columns, profiles.len()).compact().reveal(reveal).tab_stop().show(ui, |row| {
            let profile = &profiles[row.index];
            let record = &survey.layout.records[profile.record];
            let path = NodePath { items: record.items.clone(), ..survey.port }.child(record.fields[profile.field].item);
            let is_stale = work.is_outdated() && survey.port.side == Side::Target;
            if line(row, survey, profile, work.selection.node() == Some(&path), is_stale) {
                out.select(Selection::Node(path));
            }
        });
    }
}

/// Never 0% while there is one, and never 100% while there is another.
fn share(part: usize, whole: usize) -> String {
    match 100.0 * part as f64 / whole as f64 {
        percent if part > 0 && percent < 1.0 => "<1%".into(),
        percent if part < whole && percent > 99.0 => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// Returns whether it was clicked.
fn line(row: &GridRow<'_>, survey: &Survey, profile: &Profile, is_selected: bool, is_stale: bool) -> bool {
    let (colors, column) = (colors(row.ui), (profile.record, profile.field));
    let field = &survey.layout.records[profile.record].fields[profile.field];
    let shown = |value: &Value| if survey.port.side == Side::Target { field.shown(value) } else { value.to_string() };
    let [least, greatest] = profile.range.as_ref().map(|ends| ends.each_ref().map(shown)).unwrap_or_default();
    let (name, nulls, distinct) =
        (survey.name(column), share(profile.nulls, profile.records), count(profile.distinct as u64));
    let cause = survey.nulls.get(&column).map(|own| own.cause(None));
    let range = profile.range.as_ref().map(|_| format!(", from {least} to {greatest}")).unwrap_or_default();
    let because = cause.as_ref().map(|cause| format!("; {cause}")).unwrap_or_default();
    let response = row.interact(&format!("{name}: {nulls} Null, {distinct} distinct{range}{because}"), is_selected);

    let ink = |color| if is_stale { theme::faded(color) } else { color };
    let lead = ink(if cause.is_some() { colors.amber } else { colors.text });
    row.text(0, &name, font::body(), lead);
    row.text(1, &count(profile.records as u64), font::mono(), ink(colors.muted));
    row.text(2, &nulls, font::mono(), if profile.nulls == 0 { ink(colors.faint) } else { lead });
    for (column, text) in [(3, &distinct), (4, &least), (5, &greatest)] {
        row.text(column, text, font::mono(), ink(colors.text));
    }
    paint_text(row.ui, row.cell(7), Align::Min, cause.as_deref().unwrap_or_default(), font::body(), lead);
    let (bars, color) = match &profile.histogram {
        Histogram::Spread(counts) => (counts.clone(), colors.accent),
        Histogram::Frequent(values) => (values.iter().map(|(_, count)| *count).collect(), colors.string),
    };
    paint_bars(row, row.cell(6), &bars, ink(color));
    if row.ui.rect_contains_pointer(row.cell(6)) && !bars.is_empty() {
        let lines: Vec<String> = match &profile.histogram {
            Histogram::Spread(counts) => {
                let counts: Vec<_> = counts.iter().map(|own| count(*own as u64)).collect();
                vec![format!("In equal steps from {least} to {greatest}:"), counts.join(" · ")]
            }
            Histogram::Frequent(values) => {
                values.iter().map(|(value, own)| format!("{} × {}", count(*own as u64), value.quoted())).collect()
            }
        };
        response.clone().on_hover_text_at_pointer(lines.join("\n"));
    }
    response.clicked()
}

fn paint_bars(row: &GridRow<'_>, cell: Rect, counts: &[usize], color: egui::Color32) {
    let room = cell.shrink2(egui::vec2(0.0, size::GAP_SMALL));
    let (width, most) = (room.width() / Histogram::MOST_BARS as f32, counts.iter().max().map_or(1, |most| *most));
    for (index, count) in counts.iter().enumerate() {
        let (left, height) = (room.left() + index as f32 * width, room.height() * *count as f32 / most as f32);
        let (height, color) =
            if *count == 0 { (size::HAIRLINE, theme::faded(color)) } else { (height.max(size::UNDERLINE), color) };
        let bar =
            Rect::from_min_max(pos2(left, room.bottom() - height), pos2(left + width - size::HAIRLINE, room.bottom()));
        row.ui.painter().rect_filled(bar, 0, color);
    }
}
