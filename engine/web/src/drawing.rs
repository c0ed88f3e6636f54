//! Describes a scene's picture: the renderer's score, and what the player needs to place the view and the lettering.
//! A setting is given by its position.

use serde_json::{Map, Value, json};
use vortica_ir::{Attribute, Bounds, CameraKey, Layer, LayerShape, Module, Panel, Plot, Setting, Span};
use vortica_render::score::{Command, Named, QUAD_INDICES, QUADS_PER_INSTANCE, Texture};
use vortica_render::{Limits, RenderError, can_have_bar, colormap_row, colormap_texels, letters_of, open_score};
use vortica_runtime::Scene;

use crate::memory::Blob;
use crate::program::{USUAL_BUFFER_BYTES, WebProgram};

/// WebGPU's defaults, and as many pixels as a 4K screen has.
const LIMITS: Limits = Limits { texture_side: 8192, binding_bytes: USUAL_BUFFER_BYTES as u32, target_pixels: 1 << 23 };

fn positions(settings: &[Setting]) -> Vec<usize> {
    settings.iter().map(|setting| setting.0).collect()
}

fn bounds(bounds: Option<Bounds>) -> Value {
    json!(bounds.map(|axes| axes.map(|ends| positions(&ends))))
}

/// The parameter whose name is all that is written there.
fn param_at(scene: &Scene, Span { file, start, end }: Span) -> Option<usize> {
    let text = scene.sources().files.get(file as usize)?.text.get(start as usize..end as usize)?;
    scene.params().iter().position(|param| param.name == text && param.default.len() == 1)
}

fn layer(scene: &Scene, layer: &Layer) -> Value {
    let shape = match &layer.shape {
        LayerShape::Image { .. } => json!({ "kind": "image" }),
        LayerShape::Contours { .. } => json!({ "kind": "contours" }),
        LayerShape::Surface { .. } => json!({ "kind": "surface" }),
        LayerShape::Slice { axis, at, written, .. } => {
            json!({ "kind": "slice", "axis": axis.0, "at": at.0, "param": param_at(scene, *written) })
        }
        LayerShape::Text { at, size, .. } => json!({ "kind": "text", "isPlaced": at.is_some(), "size": size.0 }),
        LayerShape::Axes { titles, size } => json!({ "kind": "axes", "titles": titles, "size": size.0 }),
        LayerShape::Chart { plot, size, .. } => json!({ "kind": "chart", "plot": plot, "size": size.0 }),
        _ => json!({ "kind": "other" }),
    };
    let color = if let Attribute::Fixed(channels) = &layer.color { channels.get(..3).map(positions) } else { None };
    let bar = can_have_bar(layer).then(|| {
        json!({ "isWanted": layer.has_colorbar.0, "title": layer.colorbar_title, "colormap": colormap_row(layer.colormap) })
    });
    json!({
        "shape": shape,
        "visible": layer.visible.0,
        "opacity": layer.opacity.0,
        "color": color,
        "bounds": bounds(layer.shape.bounds()),
        "bar": bar,
        "letters": letters_of(layer),
    })
}

fn panel(scene: &Scene, module: &Module, panel: &Panel) -> Value {
    let key = |key: &CameraKey| {
        let [position, target] = [key.position, key.target].map(|point| point.map(|axes| positions(&axes)));
        json!({ "frame": key.frame, "position": position, "target": target, "fov": key.fov.map(|fov| fov.0) })
    };
    json!({
        "title": panel.title,
        "place": bounds(panel.place),
        "view": bounds(panel.view),
        "depth": panel.depth.map(|ends| positions(&ends)),
        "is3d": panel.is_3d(),
        "gridAspect": panel.first_grid_shape(module).map_or(1.0, |it| f64::from(it[0]) / f64::from(it[1])),
        "camera": panel.camera.iter().map(key).collect::<Vec<_>>(),
        "layers": panel.layers.iter().map(|it| layer(scene, it)).collect::<Vec<_>>(),
    })
}

fn plot(module: &Module, plot: &Plot) -> Value {
    let series = plot.series.iter();
    let series =
        series.map(|(name, id)| json!({ "name": name, "field": id.0, "isRow": !module[*id].shape.is_empty() }));
    json!({
        "name": plot.name,
        "series": series.collect::<Vec<_>>(),
        "hasAbscissa": plot.has_abscissa,
        "isLogarithmic": plot.is_logarithmic,
    })
}

pub fn describe(scene: &Scene, program: &WebProgram, blob: &mut Blob) -> Result<Value, RenderError> {
    let (module, drawing) = (&program.module, &program.module.drawing);
    let score = open_score(module, |id| &program.layout[id].addressing, LIMITS)?;
    let shaders = score.commands.iter().flat_map(|(_, command)| match command {
        Command::Dispatch { shader, .. } => vec![*shader],
        Command::Paint { calls, .. } => calls.iter().map(|call| call.step.shader).collect(),
        Command::Clear { .. } | Command::Copy { .. } => Vec::new(),
    });
    Ok(json!({
        "shaders": shaders.map(|Named(it)| (format!("{it:?}"), it.wgsl().into())).collect::<Map<_, _>>(),
        "score": score,
        "colormaps": blob.add(&colormap_texels()),
        "quads": { "indices": QUAD_INDICES, "anInstance": QUADS_PER_INSTANCE },
        "atlasColumns": Texture::ATLAS_COLUMNS,
        "mostPixels": LIMITS.target_pixels,
        "background": drawing.background.map(|channels| positions(&channels)),
        "isPale": drawing.is_pale.map(|flag| flag.0),
        "panels": drawing.panels.iter().map(|it| panel(scene, module, it)).collect::<Vec<_>>(),
        "plots": drawing.plots.iter().map(|it| plot(module, it)).collect::<Vec<_>>(),
    }))
}
