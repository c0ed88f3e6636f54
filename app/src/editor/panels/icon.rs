//! Buttons with a drawn symbol, as egui's default fonts have no glyphs for these.

use std::f32::consts::TAU;

use egui::{Button, Color32, Rect, Response, Role, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2};

/// Not the theme's, which stands for errors.
const RECORDING_RED: Color32 = Color32::from_rgb(0xe5, 0x48, 0x4d);

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Play,
    Pause,
    Step,
    Reset,
    Record,
    Close,
    Up,
    Down,
    StepBack,
    Brush,
    Line,
    Disc,
    Box,
    Polygon,
    Eraser,
}

/// `label` is its tooltip, and its name for a screen reader.
pub fn button(ui: &mut Ui, icon: Icon, label: &str) -> Response {
    toggle(ui, icon, label, false)
}

pub fn toggle(ui: &mut Ui, icon: Icon, label: &str, is_on: bool) -> Response {
    let response = ui.add(Button::new("").selected(is_on).frame_when_inactive(is_on).min_size(vec2(26.0, 22.0)));
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    let colour = if icon == Icon::Record { RECORDING_RED } else { ui.style().interact(&response).text_color() };
    ui.painter().extend(icon.shapes(response.rect, colour));
    response.on_hover_text(label)
}

impl Icon {
    fn shapes(self, rect: Rect, colour: Color32) -> Vec<Shape> {
        let at = |offset: Vec2| rect.center() + offset;
        let triangle = |corners: [Vec2; 3]| Shape::convex_polygon(corners.map(at).into(), colour, Stroke::NONE);
        let bar = |x: f32| Shape::rect_filled(Rect::from_center_size(at(vec2(x, 0.0)), vec2(3.0, 12.0)), 0.5, colour);
        let line = |points: &[[f32; 2]]| {
            Shape::line(points.iter().map(|&point| at(point.into())).collect(), Stroke::new(1.5, colour))
        };
        let ring = |points: &[[f32; 2]]| {
            Shape::closed_line(points.iter().map(|&point| at(point.into())).collect(), Stroke::new(1.5, colour))
        };
        match self {
            Icon::StepBack => vec![triangle([vec2(6.0, -6.0), vec2(6.0, 6.0), vec2(-3.0, 0.0)]), bar(-4.5)],
            Icon::Brush => vec![line(&Vec::from_iter((-7..=7i8).map(f32::from).map(|x| [x, 4.0 * (0.5 * x).sin()])))],
            Icon::Line => vec![line(&[[-6.0, 5.5], [6.0, -5.5]])],
            Icon::Disc => vec![Shape::circle_stroke(rect.center(), 5.8, (1.5, colour))],
            Icon::Box => vec![ring(&[[-6.0, -5.0], [6.0, -5.0], [6.0, 5.0], [-6.0, 5.0]])],
            Icon::Polygon => vec![ring(&[[-6.5, -1.5], [0.5, -6.0], [6.5, -2.5], [3.5, 5.5], [-4.0, 5.0]])],
            Icon::Eraser => {
                let block = ring(&[[-6.5, 2.0], [2.0, -6.5], [7.0, -1.5], [0.0, 5.5], [-3.0, 5.5]]);
                vec![block, line(&[[-3.0, -1.5], [2.0, 3.5]]), line(&[[0.0, 5.5], [7.0, 5.5]])]
            }
            Icon::Record => vec![Shape::circle_filled(rect.center(), 5.5, colour)],
            Icon::Close => vec![line(&[[-4.0, -4.0], [4.0, 4.0]]), line(&[[-4.0, 4.0], [4.0, -4.0]])],
            Icon::Up => vec![line(&[[-4.5, 2.5], [0.0, -2.5], [4.5, 2.5]])],
            Icon::Down => vec![line(&[[-4.5, -2.5], [0.0, 2.5], [4.5, -2.5]])],
            Icon::Play => vec![triangle([vec2(-4.5, -6.5), vec2(6.5, 0.0), vec2(-4.5, 6.5)])],
            Icon::Pause => vec![bar(-3.5), bar(3.5)],
            Icon::Step => vec![triangle([vec2(-6.0, -6.0), vec2(3.0, 0.0), vec2(-6.0, 6.0)]), bar(4.5)],
            Icon::Reset => {
                let arc = (0..=20).map(|k| at(5.0 * Vec2::angled(TAU * (-0.27 + 0.04 * k as f32)) + vec2(0.0, 0.5)));
                let head = triangle([vec2(0.0, -8.0), vec2(0.0, -1.0), vec2(-4.5, -4.5)]);
                vec![Shape::line(arc.collect(), Stroke::new(1.6, colour)), head]
            }
        }
    }
}
