//! The editor's colours, type and spacing. They are quiet, so that the simulation is the most striking thing in view.

use egui::style::{HandleShape, ScrollStyle};
use egui::{
    Color32, CornerRadius, FontDefinitions, FontFamily, FontId, Frame, Margin, Stroke, TextStyle, Theme, Ui, vec2,
};

pub const CODE_FONT: FontId = FontId::monospace(12.0);
/// How far the handle that resizes a panel reaches into its neighbour.
pub const GRAB_RADIUS: f32 = 3.0;

#[derive(PartialEq)]
pub struct Ink {
    pub backdrop: Color32,
    pub well: Color32,
    pub panel: Color32,
    pub line: Color32,
    pub control: Color32,
    pub hovered: Color32,
    pub selection: Color32,
    pub strong: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub warning: Color32,
    pub error: Color32,
    pub keyword: Color32,
    pub call: Color32,
    pub type_name: Color32,
    pub number: Color32,
    pub string: Color32,
    pub comment: Color32,
    pub doc: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

#[rustfmt::skip]
const DARK: Ink = Ink {
    backdrop: rgb(0x0d0f13), well: rgb(0x14171d), panel: rgb(0x1a1e26), line: rgb(0x2a303b),
    control: rgb(0x2a313d), hovered: rgb(0x374151), selection: rgb(0x2b5a7d),
    strong: rgb(0xeef1f6), text: rgb(0xcdd3de), muted: rgb(0x939dae), faint: rgb(0x6a7587),
    accent: rgb(0x62b6e8), warning: rgb(0xe8bc6e), error: rgb(0xf27d82),
    keyword: rgb(0xc39bf0), call: rgb(0x7dbdf2), type_name: rgb(0x6ccfc4), number: rgb(0xedb07a),
    string: rgb(0xa5d08a), comment: rgb(0x727e91), doc: rgb(0x8aa398),
};

#[rustfmt::skip]
const LIGHT: Ink = Ink {
    backdrop: rgb(0xdfe2e8), well: rgb(0xffffff), panel: rgb(0xf3f4f7), line: rgb(0xd3d7df),
    control: rgb(0xdde1e8), hovered: rgb(0xcbd2dd), selection: rgb(0xa9d0f0),
    strong: rgb(0x0e1218), text: rgb(0x232a35), muted: rgb(0x4d5868), faint: rgb(0x7a8494),
    accent: rgb(0x1470b3), warning: rgb(0x9a6200), error: rgb(0xc22b36),
    keyword: rgb(0x7b35c4), call: rgb(0x135fae), type_name: rgb(0x06756c), number: rgb(0xa84d00),
    string: rgb(0x38751a), comment: rgb(0x6c7686), doc: rgb(0x3f6e59),
};

pub fn ink(ui: &Ui) -> &'static Ink {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

impl Ink {
    /// For things that only need telling apart.
    pub fn series(&self, position: usize) -> Color32 {
        [self.accent, self.warning, self.string, self.keyword, self.type_name, self.number][position % 6]
    }
}

pub fn install(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    // Hack has the mathematical signs that scenes put in their docs.
    fonts.families.entry(FontFamily::Proportional).or_default().push("Hack".into());
    context.set_fonts(fonts);
    for (theme, ink) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        context.style_mut_of(theme, |style| {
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
            style.spacing.tooltip_width = 380.0;
            style.spacing.scroll = ScrollStyle::thin();
            colour(&mut style.visuals, ink);
        });
    }
}

fn colour(visuals: &mut egui::Visuals, ink: &Ink) {
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (ink.panel, ink.panel, ink.well);
    (visuals.warn_fg_color, visuals.error_fg_color, visuals.weak_text_color) =
        (ink.warning, ink.error, Some(ink.muted));
    visuals.window_stroke = Stroke::new(1.0, ink.hovered);
    visuals.faint_bg_color = ink.well;
    visuals.selection.bg_fill = ink.selection;
    visuals.selection.stroke = Stroke::new(1.0, ink.strong);
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = HandleShape::Circle;
    visuals.text_cursor.stroke = Stroke::new(2.0, ink.accent);
    // A blinking cursor would keep an idle editor painting.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (widget, fill, outline, text) in [
        (&mut widgets.noninteractive, ink.panel, Stroke::new(1.0, ink.line), ink.text),
        (&mut widgets.inactive, ink.control, Stroke::NONE, ink.text),
        (&mut widgets.hovered, ink.hovered, Stroke::new(1.0, ink.faint), ink.strong),
        (&mut widgets.active, ink.hovered, Stroke::new(1.0, ink.accent), ink.strong),
        (&mut widgets.open, ink.hovered, Stroke::NONE, ink.strong),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, outline);
        (widget.fg_stroke.color, widget.corner_radius, widget.expansion) = (text, CornerRadius::same(4), 0.0);
    }
}

/// For a panel of one row.
pub fn bar(ui: &Ui) -> Frame {
    Frame::NONE.fill(ink(ui).panel).inner_margin(Margin::symmetric(10, 4))
}

pub fn pane(ui: &Ui) -> Frame {
    Frame::NONE.fill(ink(ui).panel).inner_margin(Margin::symmetric(14, 8))
}

/// For a panel that text is typed into.
pub fn well(ui: &Ui) -> Frame {
    Frame::NONE.fill(ink(ui).well)
}
