//! Writes into a scene's text what the user has set up in the picture: camera keys, and where slices lie.

use glam::DVec3;
use vortica_ir::{LayerShape, Span};
use vortica_runtime::Scene;
use vortica_runtime::internals::module_of;

use crate::Shot;

/// What moves a slice.
pub enum SliceControl {
    /// By its position among the scene's.
    Param(usize),
    /// A number in the text, which may be yet to be written.
    Number(Span),
}

/// For that layer of the first panel. None if its `at` is an expression, or is in another file.
pub fn slice_control(scene: &Scene, layer: usize) -> Option<SliceControl> {
    let LayerShape::Slice { written, .. } = module_of(scene).drawing.panels[0].layers.get(layer)?.shape else {
        return None;
    };
    let text = &scene.sources().files[written.file as usize].text[written.start as usize..written.end as usize];
    match scene.params().iter().position(|param| param.name == text && param.default.len() == 1) {
        Some(param) => Some(SliceControl::Param(param)),
        None => (written.file == 0 && (text.is_empty() || text.parse::<f64>().is_ok()))
            .then_some(SliceControl::Number(written)),
    }
}

/// `text` is the one that the span is of.
pub fn with_slice_at(text: &str, Span { start, end, .. }: Span, share: f32) -> String {
    let (name, share) = (if start == end { ", at: " } else { "" }, (share * 1000.0).round() / 1000.0);
    format!("{}{name}{share}{}", &text[..start as usize], &text[end as usize..])
}

/// The scene's own text, with the camera there at that frame. It replaces a key of the same frame, and else follows the
/// one before it. None if the first panel is not seen through a camera.
pub fn with_camera_key(scene: &Scene, Shot { eye, target, fov }: Shot, frame: i32) -> Option<String> {
    let (panel, text) =
        (module_of(scene).drawing.panels.first().filter(|it| it.is_3d())?, &scene.sources().files[0].text);
    let unit = 10f64.powi(3 - eye.distance(target).log10().floor() as i32);
    let point = |point: DVec3| {
        point.to_array().map(|number| (((number * unit).round() / unit + 0.0) as f32).to_string()).join(", ")
    };
    let (position, target, fov) = (point(eye), point(target), (fov * 10.0).round() / 10.0);
    let key = format!("camera(frame: {frame}, position: vec3({position}), target: vec3({target}), fov: {fov})");
    let own = || panel.camera.iter().filter(|key| key.span.file == 0);
    let line_end =
        |span: Span| text[span.end as usize..].find('\n').map_or(text.len(), |length| span.end as usize + length);
    let (range, key) = match (own().rfind(|other| other.frame <= frame), own().next()) {
        (Some(same), _) if same.frame == frame => (same.span.start as usize..same.span.end as usize, key),
        (Some(before), _) => (line_end(before.span)..line_end(before.span), format!("\n{key}")),
        (None, Some(after)) => (after.span.start as usize..after.span.start as usize, format!("{key}\n")),
        (None, None) if panel.end.file == 0 && panel.end.end > 0 => {
            (line_end(panel.end)..line_end(panel.end), format!("\n{key}"))
        }
        (None, None) => {
            let end = crate::split_drawing(text).0.trim_end().len();
            (end..end, format!("\n{key}"))
        }
    };
    Some(format!("{}{key}{}", &text[..range.start], &text[range.end..]))
}
