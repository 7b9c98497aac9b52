//! The top bar with its menus, the status bar, and passing messages.

use std::time::Duration;

use egui::containers::menu::MenuButton;
use egui::{
    Align, Align2, Area, Color32, Frame, Id, Label, Layout, MenuBar, Order, Popup, ProgressBar, Role, Sense,
    StrokeKind, ThemePreference, Ui, Vec2, WidgetInfo, vec2,
};

use super::{Status, ViewMode};
use crate::editor::commands::{Command, Menu};
use crate::editor::files::paths;
use crate::editor::state::{Outbox, Waiting, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::widgets::{Button, count, counted, inside, menu_item, paint_text, segmented, styled, tall_menu};
use crate::engine::Severity;

const SAMPLE_SIZES: [usize; 4] = [100, 1_000, 10_000, 100_000];
const TOAST_SECONDS: f64 = 5.0;

pub fn top_bar(
    ui: &mut Ui,
    status: &Status,
    mode: ViewMode,
    show_events: &mut bool,
    work: &Workspace,
    out: &mut Outbox,
) {
    let bar = ui.max_rect().shrink2(vec2(size::GAP, (size::TOP_BAR - size::CONTROL) / 2.0));
    let mut menus_end = bar.left();
    inside(ui, "menus", bar, Layout::left_to_right(Align::Center), |ui| {
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.spacing_mut().button_padding.x = size::GAP + size::HAIRLINE;
            for menu in Menu::ALL {
                let (button, _) = MenuButton::new(styled(menu.title(), font::body(), colors(ui).muted))
                    .ui(ui, |ui| tall_menu(ui, |ui| menu_entries(ui, menu, status, mode, work, out)));
                if button.hovered() && Popup::is_any_open(ui.ctx()) {
                    Popup::open_id(ui.ctx(), Popup::default_response_id(&button));
                }
                menus_end = button.rect.right();
            }
        });
    });
    let tools = bar.with_min_x(menus_end).with_max_x(bar.right() - size::GAP);
    let name_end = inside(ui, "tools", tools, Layout::right_to_left(Align::Center), |ui| {
        if status.is_open {
            for (command, button) in
                [(Command::Run, Button::new("Run").primary()), (Command::AutoMap, Button::new("Auto-map"))]
            {
                if button.enabled(status.available.contains(&command)).clicked(ui) {
                    out.command(command);
                }
            }
        }
        search_box(ui, out);
        if status.is_open {
            let switches = if mode == ViewMode::Simple {
                size::SETTINGS + size::COLUMN_NARROW - size::PAD_LARGE
            } else {
                size::INPUT + size::COLUMN_NARROW - size::PANE_HEADER
            };
            ui.add_space((ui.cursor().right() - bar.center().x - switches / 2.0).max(size::GAP));
            if mode == ViewMode::Simple {
                segmented(ui, show_events, &[(false, "Fields"), (true, "Events")]);
                ui.add_space(size::GAP);
            }
            let views =
                [(Command::SimpleView, "Simple"), (Command::AdvancedView, "Advanced"), (Command::BlocksView, "Blocks")];
            let (mut chosen, _) = views[mode as usize];
            if segmented(ui, &mut chosen, &views) {
                out.command(chosen);
            }
        }
        ui.cursor().right()
    });
    if status.is_open {
        let room = bar.with_min_x(menus_end + size::PAD_LARGE).with_max_x(name_end - size::PAD_LARGE);
        let name =
            work.file.as_deref().filter(|_| work.map().name.is_empty()).map_or_else(|| work.name(), paths::file_name);
        let name = paint_text(ui, room, Align::Min, &name, font::strong(), colors(ui).text);
        if work.has_unsaved_work() {
            let center = name.right_center() + vec2(size::GAP + size::DOT, 0.0);
            ui.painter().circle_filled(center, size::DOT - size::HAIRLINE, colors(ui).amber);
        }
    }
}

fn menu_entries(ui: &mut Ui, menu: Menu, status: &Status, mode: ViewMode, work: &Workspace, out: &mut Outbox) {
    ui.set_min_width(size::MENU);
    ui.spacing_mut().item_spacing.y = 0.0;
    let theme = ui.options(|options| options.theme_preference);
    for (index, group) in menu.groups().enumerate() {
        if index > 0 {
            ui.separator();
        }
        for &command in group {
            let (step, ticked) = match command {
                Command::Undo => (work.document.undo_label(), false),
                Command::Redo => (work.document.redo_label(), false),
                Command::SimpleView => (None, mode == ViewMode::Simple),
                Command::AdvancedView => (None, mode == ViewMode::Advanced),
                Command::BlocksView => (None, mode == ViewMode::Blocks),
                Command::DarkTheme => (None, theme == ThemePreference::Dark),
                Command::LightTheme => (None, theme == ThemePreference::Light),
                Command::SystemTheme => (None, theme == ThemePreference::System),
                _ => (None, false),
            };
            let text = step.map_or(command.text().into(), |step| format!("{}: {step}", command.text()));
            let item = |ui: &mut Ui| menu_item(ui, &text, &command.shortcut_text(ui.ctx()), ticked);
            if ui.add_enabled(status.available.contains(&command), item).clicked() {
                out.command(command);
            }
        }
    }
}

fn search_box(ui: &mut Ui, out: &mut Outbox) {
    if ui.ctx().content_rect().width() < size::WINDOW_MIN.x + size::COLUMN_WIDE {
        if Button::icon_only(icons::ICON_SEARCH, "Search commands").clicked(ui) {
            out.command(Command::Palette);
        }
        return;
    }
    let colors = colors(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(size::COLUMN_WIDE, size::CONTROL), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, "Search commands"));
    let border = if response.hovered() || response.has_focus() { colors.link } else { colors.border };
    ui.painter().rect(rect, size::RADIUS, colors.sunken, (size::HAIRLINE, border), StrokeKind::Inside);
    let inner = rect.shrink2(vec2(size::GAP + size::UNDERLINE, 0.0));
    paint_text(ui, inner, Align::Min, "Search commands", font::body(), colors.faint);
    paint_text(ui, inner, Align::Max, &Command::Palette.shortcut_text(ui.ctx()), font::small(), colors.faint);
    if response.clicked() {
        out.command(Command::Palette);
    }
}

fn preview_state(ui: &Ui, work: &Workspace) -> (Color32, String) {
    let colors = colors(ui);
    let errors = work.checked.problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let errors = counted(errors as u64, "error");
    match (work.output(), &work.preview_error) {
        _ if work.waiting.is_some() => (colors.accent, "Working out the preview…".into()),
        (_, Some(error)) => (colors.red, error.clone()),
        (Some(_), _) if work.is_stale => (colors.amber, format!("Preview is stale · the map has {errors}")),
        (None, _) if work.is_stale => (colors.amber, format!("No preview yet · the map has {errors}")),
        (None, _) => (colors.faint, "Reading the sources…".into()),
        (Some(output), _) => match work.failure() {
            Some(failure) => (colors.red, format!("A run would fail · {}", work.with_short_paths(&failure.message))),
            _ if output.is_partial => {
                let sample = counted(work.sample_size as u64, "source record");
                (
                    colors.green,
                    format!("Preview is current · first {sample}, so totals may be partial · nothing was written"),
                )
            }
            _ => (colors.green, "Preview is current · all source records · nothing was written".into()),
        },
    }
}

pub fn status_bar(ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
    let (colors, bar) = (colors(ui), ui.max_rect());
    ui.painter().rect_filled(bar, 0, colors.sunken);
    ui.painter().hline(bar.x_range(), bar.top(), (size::HAIRLINE, colors.border));
    inside(ui, "status", bar.shrink2(vec2(size::PAD, 0.0)), Layout::right_to_left(Align::Center), |ui| {
        if let Some(report) = work.output().map(|output| &output.report) {
            let numbers = [report.total(|source| source.read), report.written(), report.rejected(), report.errors];
            let [read, written, rejected, errors] = numbers.map(count);
            let text = format!("read {read} · output {written} · rejected {rejected} · errors {errors}");
            ui.label(styled(text, font::small(), colors.muted));
        }
        let text = styled(format!("Sample: {}", count(work.sample_size as u64)), font::small(), colors.muted);
        let button = egui::Button::new(text).frame_when_inactive(false).stroke(egui::Stroke::NONE);
        Popup::menu(&ui.add(button).accessible_name("Sample size")).show(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for records in SAMPLE_SIZES {
                let text = format!("First {}", counted(records as u64, "record"));
                if menu_item(ui, &text, "", records == work.sample_size).clicked() {
                    out.set_sample_size(records);
                }
            }
        });
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let (color, text) = preview_state(ui, work);
            let (_, dot) = ui.allocate_space(Vec2::splat(2.0 * size::DOT));
            ui.painter().circle_filled(dot.center(), size::DOT, color);
            ui.add(Label::new(styled(text, font::small(), colors.muted)).truncate());
            work.waiting.into_iter().for_each(|waiting| progress(ui, waiting, out));
        });
    });
}

fn progress(ui: &mut Ui, waiting: Waiting, out: &mut Outbox) {
    if let Some(share) = waiting.share_read {
        ui.visuals_mut().extreme_bg_color = colors(ui).border;
        let bar = ProgressBar::new(share).desired_width(size::COLUMN).desired_height(size::GAP_SMALL);
        ui.add(bar.fill(colors(ui).accent)).accessible_name("Progress of the preview");
        ui.label(styled(format!("{:.0}% of the file read", share * 100.0), font::small(), colors(ui).muted));
    }
    if Button::new("Stop").name(Command::StopPreview.text()).quiet().clicked(ui) {
        out.command(Command::StopPreview);
    }
}

/// A message that shows for a few seconds.
#[derive(Default)]
pub struct Toast {
    text: String,
    since: Option<f64>,
}

impl Toast {
    pub fn say(&mut self, text: String) {
        *self = Self { text, since: None };
    }

    pub fn show(&mut self, ui: &Ui) {
        if self.text.is_empty() {
            return;
        }
        let now = ui.input(|input| input.time);
        let left = *self.since.get_or_insert(now) + TOAST_SECONDS - now;
        if left <= 0.0 {
            return self.text.clear();
        }
        ui.ctx().request_repaint_after(Duration::from_secs_f64(left));
        let area = Area::new(Id::unique("toast")).order(Order::Tooltip).interactable(false);
        area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -size::STATUS_BAR - size::PAD)).show(ui.ctx(), |ui| {
            let frame = Frame::popup(ui.style()).fill(colors(ui).raised).inner_margin(vec2(size::PAD, size::GAP));
            ui.set_max_width(size::DIALOG.x);
            frame.stroke((size::HAIRLINE, colors(ui).amber)).show(ui, |ui| ui.add(Label::new(&self.text).wrap()));
        });
    }
}
