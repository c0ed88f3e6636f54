//! What surrounds the layers: `background`, `light`, `panel`, `view` and `camera`.

use vortica_ir::{BinaryOp, CameraKey, Light, Setting, Span};

use super::Painter;
use super::options::option;
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::Name;
use crate::typed::{Argument, Directive, DirectiveKind};

pub const LIGHT_OPTIONS: [&str; 7] = ["direction", "color", "strength", "sky", "ambient", "softness", "shadows"];
pub const CAMERA_OPTIONS: [&str; 4] = ["position", "target", "fov", "frame"];
pub const PANEL_OPTIONS: [&str; 1] = ["box"];
/// Green carries most of a colour's brightness.
const LEAST_PALE_GREEN: f64 = 0.6;

/// The first of them. Any other is a mistake.
fn only<'d>(painter: &mut Painter, word: &str, declared: &[&'d Directive]) -> Option<&'d Directive> {
    for again in declared.iter().skip(1) {
        let mistake = Diagnostic::new(again.span, format!("`{word}` is declared twice"));
        painter.report(mistake.note(declared[0].span, "first here"));
    }
    declared.first().copied()
}

fn word(text: &str, span: Span) -> Name {
    Name { text: text.into(), span }
}

pub(super) fn backdrop(painter: &mut Painter, directives: &[Directive]) {
    let all = |is_wanted: fn(&DirectiveKind) -> bool| directives.iter().filter(|it| is_wanted(&it.kind)).collect();
    let [backgrounds, lights]: [Vec<_>; 2] =
        [all(|kind| matches!(kind, DirectiveKind::Background)), all(|kind| matches!(kind, DirectiveKind::Light))];
    let background =
        only(painter, "background", &backgrounds).and_then(|it| painter.one_color(&it.args[0], "the background").ok());
    let light = only(painter, "light", &lights).and_then(|it| light(painter, it).ok()).unwrap_or_default();
    let is_pale = background.or(light.sky).map(|[_, green, _]| {
        let (green, out) = (painter.outputs[green.0], &mut painter.settings);
        let is_pale = out.binary(BinaryOp::Lt, out.number_like(green, LEAST_PALE_GREEN), green);
        painter.output(is_pale)
    });
    let drawing = &mut painter.pictures.unit.module.drawing;
    (drawing.background, drawing.light, drawing.is_pale) = (background, light, is_pale);
}

fn light(painter: &mut Painter, Directive { args, span, .. }: &Directive) -> Checked<Light> {
    painter.check_options(&word("light", *span), args, 0, &LIGHT_OPTIONS)?;
    let mut color = |name: &str| option(args, name).map(|arg| painter.one_color(arg, "a light")).transpose();
    Ok(Light {
        color: color("color")?,
        sky: color("sky")?,
        direction: painter.given_point(args, "direction")?,
        strength: painter.given_real(args, "strength")?,
        ambient: painter.given_real(args, "ambient")?,
        softness: painter.given_real(args, "softness")?,
        has_shadows: option(args, "shadows").map(|arg| painter.flag(Some(arg), true)).transpose()?,
    })
}

/// All of the panel but its layers.
pub(super) fn panel(painter: &mut Painter) {
    let group = painter.group.clone();
    if let Some(heading) = group.panel {
        painter.panel.end = heading.span;
        title_and_place(painter, heading).ok();
    }
    if let Some(declared) = only(painter, "view", &group.views) {
        view(painter, &declared.args, declared.span).ok();
    }
    let mut keys: Vec<CameraKey> = group.cameras.iter().filter_map(|it| camera(painter, it).ok()).collect();
    keys.sort_by_key(|key| key.frame);
    for [first, again] in keys.array_windows().filter(|[a, b]| a.frame == b.frame) {
        let mistake = Diagnostic::new(again.span, "`camera` is declared twice").note(first.span, "first here");
        painter.report(mistake.hint("for a moving camera, give each its own `frame:`"));
    }
    painter.panel.camera = keys;
}

fn title_and_place(painter: &mut Painter, Directive { args, span, .. }: &Directive) -> Checked<()> {
    let title = painter.check_options(&word("panel", *span), args, 1, &PANEL_OPTIONS)?.first();
    painter.panel.title = title.map(|title| painter.string(title, "title")).transpose()?.unwrap_or_default();
    painter.given_box(args).map(|place| painter.panel.place = place)
}

fn view(painter: &mut Painter, ranges: &[Argument], span: Span) -> Checked<()> {
    if !matches!(ranges.len(), 2 | 3) {
        return painter.error(span, "expected a range for x and one for y, as `0..2, 0..1`, and in 3D one for z");
    }
    let ends: Vec<[Setting; 2]> = painter.each(ranges, Painter::range)?;
    (painter.panel.view, painter.panel.depth) = (Some([ends[0], ends[1]]), ends.get(2).copied());
    Ok(())
}

fn camera(painter: &mut Painter, &Directive { ref args, span, .. }: &Directive) -> Checked<CameraKey> {
    painter.check_options(&word("camera", span), args, 0, &CAMERA_OPTIONS)?;
    Ok(CameraKey {
        frame: painter.given_constant(args, "frame", 0..=i32::MAX.into())?.unwrap_or(0) as i32,
        position: painter.given_point(args, "position")?,
        target: painter.given_point(args, "target")?,
        fov: painter.given_real(args, "fov")?,
        span,
    })
}
