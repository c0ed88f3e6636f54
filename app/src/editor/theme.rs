//! The editor's colours, type and spacing. They are quiet, so that the simulation is the brightest thing in view.

use egui::style::{HandleShape, ScrollStyle};
use egui::{Color32, CornerRadius, FontDefinitions, FontFamily, FontId, Frame, Margin, Stroke, TextStyle, Theme, vec2};

pub const BACKDROP: Color32 = Color32::from_rgb(0x0d, 0x0f, 0x13);
pub const WELL: Color32 = Color32::from_rgb(0x14, 0x17, 0x1d);
pub const PANEL: Color32 = Color32::from_rgb(0x1a, 0x1e, 0x26);
pub const LINE: Color32 = Color32::from_rgb(0x2a, 0x30, 0x3b);
pub const STRONG: Color32 = Color32::from_rgb(0xee, 0xf1, 0xf6);
pub const TEXT: Color32 = Color32::from_rgb(0xcd, 0xd3, 0xde);
pub const MUTED: Color32 = Color32::from_rgb(0x93, 0x9d, 0xae);
pub const FAINT: Color32 = Color32::from_rgb(0x5c, 0x66, 0x77);
pub const ACCENT: Color32 = Color32::from_rgb(0x62, 0xb6, 0xe8);
pub const WARNING: Color32 = Color32::from_rgb(0xe8, 0xbc, 0x6e);
pub const ERROR: Color32 = Color32::from_rgb(0xf2, 0x7d, 0x82);

pub const CODE_FONT: FontId = FontId::monospace(12.0);

pub fn install(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    // Hack has the mathematical signs that scenes put in their docs.
    fonts.families.entry(FontFamily::Proportional).or_default().push("Hack".into());
    context.set_fonts(fonts);
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        style.text_styles.extend([
            (TextStyle::Heading, FontId::proportional(19.0)),
            (TextStyle::Body, FontId::proportional(13.5)),
            (TextStyle::Button, FontId::proportional(13.5)),
            (TextStyle::Small, FontId::proportional(11.5)),
            (TextStyle::Monospace, CODE_FONT),
        ]);
        style.drag_value_text_style = TextStyle::Monospace;
        style.interaction.selectable_labels = false;
        style.interaction.resize_grab_radius_side = GRAB_RADIUS;
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.interact_size.y = 22.0;
        style.spacing.slider_rail_height = 4.0;
        style.spacing.tooltip_width = 340.0;
        style.spacing.scroll = ScrollStyle::thin();
        colour(&mut style.visuals);
    });
}

/// How far the handle that resizes a panel reaches into its neighbour.
pub const GRAB_RADIUS: f32 = 3.0;

fn colour(visuals: &mut egui::Visuals) {
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, WELL);
    (visuals.warn_fg_color, visuals.error_fg_color, visuals.weak_text_color) = (WARNING, ERROR, Some(MUTED));
    visuals.window_stroke = Stroke::new(1.0, Color32::from_rgb(0x37, 0x3f, 0x4d));
    visuals.selection.bg_fill = Color32::from_rgb(0x2b, 0x5a, 0x7d);
    visuals.selection.stroke = Stroke::new(1.0, STRONG);
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = HandleShape::Circle;
    visuals.text_cursor.stroke = Stroke::new(2.0, ACCENT);
    // A blinking cursor would keep an idle editor painting.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    let (rest, hover) = (Color32::from_rgb(0x2a, 0x31, 0x3d), Color32::from_rgb(0x37, 0x41, 0x51));
    for (widget, fill, outline, text) in [
        (&mut widgets.noninteractive, PANEL, Stroke::new(1.0, LINE), TEXT),
        (&mut widgets.inactive, rest, Stroke::NONE, TEXT),
        (&mut widgets.hovered, hover, Stroke::new(1.0, FAINT), STRONG),
        (&mut widgets.active, hover, Stroke::new(1.0, ACCENT), STRONG),
        (&mut widgets.open, hover, Stroke::NONE, STRONG),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, outline);
        (widget.fg_stroke.color, widget.corner_radius, widget.expansion) = (text, CornerRadius::same(4), 0.0);
    }
}

/// For a panel of one row.
pub fn bar() -> Frame {
    Frame::NONE.fill(PANEL).inner_margin(Margin::symmetric(10, 4))
}

pub fn pane() -> Frame {
    Frame::NONE.fill(PANEL).inner_margin(Margin::symmetric(14, 8))
}

/// For a panel that text is typed into.
pub fn well() -> Frame {
    Frame::NONE.fill(WELL)
}
