//! Every colour, size and font of the editor, named once.

use std::sync::Arc;

use egui::style::{ScrollStyle, WidgetVisuals};
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, Margin, Shadow, Stroke, Style, TextStyle,
    Theme, Ui, vec2,
};

pub use egui_material_icons::{MaterialIcon as Icon, icons};

pub struct Colors {
    /// Panes and dialogs.
    pub surface: Color32,
    /// What lies behind them: the link lane, inputs, the status bar.
    pub sunken: Color32,
    /// A grid's header, and a row under the pointer.
    pub band: Color32,
    /// Buttons.
    pub raised: Color32,
    pub raised_hover: Color32,
    /// The chosen segment of a switch.
    pub thumb: Color32,
    pub border: Color32,
    pub selected: Color32,
    /// A row that is linked to the selected one.
    pub related: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    /// Events, aggregates, dates and warnings.
    pub amber: Color32,
    /// Actions that write, and success.
    pub green: Color32,
    /// Errors and rejects.
    pub red: Color32,
    /// Functions and keywords.
    pub violet: Color32,
    /// Text literals and the Text type.
    pub string: Color32,
    pub link: Color32,
    pub backdrop: Color32,
    pub shadow: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Colors = Colors {
    surface: rgb(0x1B1E25),
    sunken: rgb(0x14161B),
    band: rgb(0x1F232B),
    raised: rgb(0x262A35),
    raised_hover: rgb(0x303643),
    thumb: rgb(0x282D38),
    border: rgb(0x2B303B),
    selected: rgb(0x283448),
    related: rgb(0x212936),
    text: rgb(0xE3E6EC),
    muted: rgb(0x98A0AF),
    faint: rgb(0x737D90),
    accent: rgb(0x6EA8FE),
    on_accent: rgb(0x0E1420),
    amber: rgb(0xF2B65A),
    green: rgb(0x5FD39A),
    red: rgb(0xF47F7F),
    violet: rgb(0xC79BF2),
    string: rgb(0x8BD49C),
    link: rgb(0x667083),
    backdrop: Color32::from_black_alpha(140),
    shadow: Color32::from_black_alpha(110),
};

const LIGHT: Colors = Colors {
    surface: rgb(0xFFFFFF),
    sunken: rgb(0xF1F3F7),
    band: rgb(0xF6F7FA),
    raised: rgb(0xEBEEF3),
    raised_hover: rgb(0xDFE3EB),
    thumb: rgb(0xFFFFFF),
    border: rgb(0xDCE0E8),
    selected: rgb(0xDCE8FD),
    related: rgb(0xEEF4FE),
    text: rgb(0x1B2130),
    muted: rgb(0x535D70),
    faint: rgb(0x778195),
    accent: rgb(0x2166D9),
    on_accent: rgb(0xFFFFFF),
    amber: rgb(0xAD6800),
    green: rgb(0x12804B),
    red: rgb(0xC93535),
    violet: rgb(0x8144C7),
    string: rgb(0x247A3B),
    link: rgb(0x9AA3B4),
    backdrop: Color32::from_black_alpha(70),
    shadow: Color32::from_black_alpha(40),
};

pub fn colors(ui: &Ui) -> &'static Colors {
    colors_of(ui.visuals().dark_mode)
}

pub fn colors_of(dark: bool) -> &'static Colors {
    if dark { &DARK } else { &LIGHT }
}

/// The wash of a colour that lies behind text of that colour.
pub fn tint(color: Color32) -> Color32 {
    color.gamma_multiply(0.15)
}

/// A colour for what is out of view or out of date.
pub fn faded(color: Color32) -> Color32 {
    color.gamma_multiply(0.4)
}

/// Where panes meet, each as a share of the room that it divides.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Splits {
    pub sources: f32,
    pub trees: f32,
    pub results: f32,
    pub simple_results: f32,
    pub details: f32,
}

impl Default for Splits {
    fn default() -> Self {
        Self { sources: 0.31, trees: 0.69, results: 0.715, simple_results: 0.58, details: 0.715 }
    }
}

pub mod size {
    use egui::{Vec2, vec2};

    pub const WINDOW: Vec2 = vec2(1440.0, 900.0);
    /// It fits a screen of 1920×1080 at 200%.
    pub const WINDOW_MIN: Vec2 = vec2(960.0, 500.0);

    pub const HAIRLINE: f32 = 1.0;
    pub const UNDERLINE: f32 = 2.0;
    pub const RADIUS: u8 = 6;
    pub const RADIUS_SMALL: u8 = 4;
    pub const RADIUS_LARGE: u8 = 10;

    pub const GAP_SMALL: f32 = 4.0;
    pub const GAP: f32 = 8.0;
    /// Between a pane's edge and its content.
    pub const PAD: f32 = 16.0;
    pub const PAD_LARGE: f32 = 24.0;
    /// Between a pane's edge and a row's highlight.
    pub const ROW_INSET: f32 = 6.0;

    pub const CONTROL: f32 = 26.0;
    pub const ICON: f32 = 16.0;
    pub const CHECK: f32 = 16.0;
    pub const DOT: f32 = 4.0;
    pub const BADGE: Vec2 = vec2(28.0, 16.0);
    pub const STEP: f32 = 20.0;
    pub const BUTTON_MIN: f32 = 72.0;

    pub const TOP_BAR: f32 = 44.0;
    pub const STATUS_BAR: f32 = 26.0;
    pub const PANE_HEADER: f32 = 40.0;
    pub const ROW: f32 = 24.0;
    pub const GRID_ROW: f32 = 27.0;
    pub const INDENT: f32 = 16.0;

    pub const CODE_LINE: f32 = 18.0;
    /// The room for line numbers.
    pub const GUTTER: f32 = 40.0;
    /// The width of a character of data, and about that of a letter of a name.
    pub const CHARACTER: f32 = 7.25;
    /// The usual width of a letter of running text.
    pub const LETTER: f32 = 6.75;
    pub const LINK: f32 = 1.25;
    pub const LINK_LIT: f32 = 2.0;
    pub const DASH: f32 = 4.5;
    /// The lane that links cross takes this share of the window, within these widths.
    pub const LANE_SHARE: f32 = 0.15;
    pub const LANE: egui::Rangef = egui::Rangef { min: 168.0, max: 280.0 };
    /// The shares of a target's row that its name and its value may take.
    pub const NAME_SHARE: egui::Rangef = egui::Rangef { min: 0.3, max: 0.45 };
    pub const VALUE_SHARE: f32 = 0.2;
    /// Where the Blocks view is first divided: the flow's width and height, and the tree's share of that width.
    pub const FLOW_SPLITS: [f32; 3] = [0.71, 0.46, 0.34];
    /// The share of the window that the Trace tab leaves above it at first.
    pub const TRACE_SPLIT: f32 = 0.58;
    /// A card of the flow, without its rows of outputs.
    pub const FLOW_CARD: Vec2 = vec2(176.0, 44.0);
    pub const FLOW_GAP: f32 = 48.0;
    pub const PANE_MIN: Vec2 = vec2(280.0, 96.0);
    pub const TAB_BAR: f32 = 36.0;
    /// A wizard's column of settings.
    pub const SETTINGS: f32 = 350.0;
    pub const SIDE_LIST: f32 = 240.0;
    /// The most of a wizard's page that the ruler or the settings take from the list below them.
    pub const UPPER_SHARE: f32 = 0.6;
    pub const START_WIDTH: f32 = 1080.0;
    pub const CARD: Vec2 = vec2(240.0, 62.0);
    pub const LOGO: f32 = 52.0;

    /// A form's labels.
    pub const LABEL: f32 = 116.0;
    pub const INPUT_SMALL: f32 = 128.0;
    pub const INPUT: f32 = 220.0;
    pub const MENU: f32 = 220.0;
    pub const LIST_HEIGHT: f32 = 320.0;

    pub const COLUMN_TINY: f32 = 32.0;
    pub const COLUMN_NARROW: f32 = 64.0;
    pub const COLUMN: f32 = 120.0;
    pub const COLUMN_WIDE: f32 = 200.0;

    /// A height of 0 follows the content.
    pub const DIALOG_SMALL: Vec2 = vec2(460.0, 0.0);
    pub const DIALOG_PATH: Vec2 = vec2(600.0, 0.0);
    pub const DIALOG: Vec2 = vec2(720.0, 520.0);
    pub const DIALOG_LARGE: Vec2 = vec2(1080.0, 700.0);
}

pub mod font {
    use std::sync::LazyLock;

    use egui::{FontFamily, FontId};

    pub(super) static MEDIUM: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name("medium".into()));
    pub(super) static BOLD: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name("bold".into()));
    static ICONS: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name(egui_material_icons::FONT_FAMILY.into()));

    pub fn body() -> FontId {
        FontId::proportional(13.0)
    }

    pub fn small() -> FontId {
        FontId::proportional(11.5)
    }

    pub fn button() -> FontId {
        FontId::new(12.5, MEDIUM.clone())
    }

    pub fn strong() -> FontId {
        FontId::new(13.0, BOLD.clone())
    }

    /// A pane's title, in capitals.
    pub fn caption() -> FontId {
        FontId::new(11.0, BOLD.clone())
    }

    pub fn column() -> FontId {
        FontId::new(11.5, MEDIUM.clone())
    }

    pub fn badge() -> FontId {
        FontId::new(9.5, BOLD.clone())
    }

    pub fn heading() -> FontId {
        FontId::new(16.0, BOLD.clone())
    }

    pub fn figure() -> FontId {
        FontId::new(22.0, BOLD.clone())
    }

    pub fn title() -> FontId {
        FontId::new(28.0, BOLD.clone())
    }

    pub fn mono() -> FontId {
        FontId::monospace(12.0)
    }

    pub fn icon() -> FontId {
        FontId::new(super::size::ICON, ICONS.clone())
    }
}

/// Takes effect from the next frame.
pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    for theme in [Theme::Dark, Theme::Light] {
        ctx.style_mut_of(theme, |style| apply(style, colors_of(theme == Theme::Dark)));
    }
}

fn fonts() -> FontDefinitions {
    let faces: [(FontFamily, &str, &'static [u8]); 4] = [
        (FontFamily::Proportional, "Inter", include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        (font::MEDIUM.clone(), "Inter Medium", include_bytes!("../../assets/fonts/Inter-Medium.otf")),
        (font::BOLD.clone(), "Inter SemiBold", include_bytes!("../../assets/fonts/Inter-SemiBold.otf")),
        (FontFamily::Monospace, "JetBrains Mono", include_bytes!("../../assets/fonts/JetBrainsMono-Regular.ttf")),
    ];
    let mut fonts = FontDefinitions::default();
    let mut fallbacks = vec!["Inter".to_owned()];
    fallbacks.extend(fonts.families.get(&FontFamily::Proportional).into_iter().flatten().cloned());
    for (family, name, bytes) in faces {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes)));
        let others = fallbacks.iter().filter(|other| *other != name).cloned();
        fonts.families.insert(family, std::iter::once(name.into()).chain(others).collect());
    }
    // Inter has glyphs of its own at the icons' code points, so the icons are a family apart.
    let mut icons = egui_material_icons::font_insert();
    icons.data.tweak.y_offset_factor = 0.0;
    fonts.families.insert(font::icon().family, std::iter::once(icons.name.clone()).chain(fallbacks).collect());
    fonts.font_data.insert(icons.name, Arc::new(icons.data));
    fonts
}

fn apply(style: &mut Style, colors: &Colors) {
    style.text_styles = [
        (TextStyle::Body, font::body()),
        (TextStyle::Button, font::body()),
        (TextStyle::Small, font::small()),
        (TextStyle::Heading, font::heading()),
        (TextStyle::Monospace, font::mono()),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.animation_time = 0.08;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(size::GAP, size::GAP);
    spacing.button_padding = vec2(12.0, 4.0);
    spacing.interact_size = vec2(size::CONTROL, size::CONTROL);
    spacing.menu_margin = Margin::same(6);
    spacing.combo_height = size::LIST_HEIGHT;
    spacing.tooltip_width = 420.0;
    spacing.scroll = ScrollStyle { bar_width: 8.0, floating_width: 4.0, ..ScrollStyle::floating() };
    spacing.scroll.dormant_handle_opacity = 0.25;
    spacing.scroll.active_handle_opacity = 0.35;
    spacing.scroll.active_background_opacity = 0.0;
    spacing.scroll.fade.strength = 0.0;

    let border = Stroke::new(size::HAIRLINE, colors.border);
    let widget = |fill, bg_stroke| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke,
        corner_radius: CornerRadius::same(size::RADIUS),
        fg_stroke: Stroke::new(size::HAIRLINE, colors.text),
        expansion: 0.0,
    };
    let visuals = &mut style.visuals;
    visuals.widgets.noninteractive = widget(colors.surface, border);
    visuals.widgets.inactive = widget(colors.raised, border);
    visuals.widgets.hovered = widget(colors.raised_hover, Stroke::new(size::HAIRLINE, colors.link));
    visuals.widgets.active = widget(colors.raised_hover, Stroke::new(size::HAIRLINE, colors.accent));
    visuals.widgets.open = widget(colors.raised_hover, border);
    visuals.selection.bg_fill = colors.accent.gamma_multiply(0.3);
    visuals.selection.stroke = Stroke::new(size::HAIRLINE, colors.accent);
    visuals.text_cursor.stroke = Stroke::new(1.5, colors.accent);
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    visuals.weak_text_color = Some(colors.faint);
    visuals.hyperlink_color = colors.accent;
    visuals.faint_bg_color = colors.band;
    visuals.extreme_bg_color = colors.sunken;
    visuals.code_bg_color = colors.sunken;
    visuals.warn_fg_color = colors.amber;
    visuals.error_fg_color = colors.red;
    visuals.panel_fill = colors.surface;
    visuals.window_fill = colors.surface;
    visuals.window_stroke = border;
    visuals.window_corner_radius = CornerRadius::same(size::RADIUS_LARGE);
    visuals.menu_corner_radius = CornerRadius::same(size::RADIUS + 2);
    visuals.window_shadow = Shadow { offset: [0, 12], blur: 40, spread: 0, color: colors.shadow };
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 16, spread: 0, color: colors.shadow };
}
