//! Gives each visible layer the inputs that all kinds share, and finds its ranges.

use vortica_ir::{Layer, LayerShape, Levels};

use super::easel::{Easel, Inputs};
use super::extremes::{find_colors, find_subject, keys_of};
use super::variant::Trait;
use super::{Canvas, source, text};
use crate::label::Label;
use crate::range::{self, Coloring};
use crate::score::{Call, Num};
use crate::sight::Given;
use crate::{Figure, RenderError, colormap};

/// What a player works out for a layer.
#[derive(Default)]
pub struct LayerState {
    /// As [`range::memory`].
    pub memory: f32,
    pub label: Option<Label>,
    pub chart: Option<Figure>,
}

pub struct Prepared<'a> {
    pub layer: &'a Layer,
    /// Its position among those of all panels.
    pub index: u32,
    pub is_shown: Num,
    pub inputs: Inputs,
    pub text: Option<Call>,
    pub colorbar: Option<Call>,
    pub chart: Option<&'a Figure>,
}

pub(super) fn prepare<'a>(
    easel: &mut Easel,
    canvas: &Canvas,
    (index, layer): (u32, &'a Layer),
    state: Given<&'a LayerState>,
) -> Result<Prepared<'a>, RenderError> {
    let (is_shown, mut inputs) = (canvas.sight.shows(layer), shared_inputs(canvas, layer));
    source::connect(&mut inputs, canvas, layer)?;
    inputs.uniform.range_memory = state.number("memory", |it| f64::from(it.memory));
    let colors = range::follows_data(canvas.sight.module, layer).then(|| find_colors(easel, &inputs, index));
    let subject = match layer.shape {
        LayerShape::Arrows { scale: None, .. } => {
            Some(find_subject(easel, &inputs.with(Trait::IsLogarithmic, false), "find_lengths", index))
        }
        LayerShape::Contours { levels: Levels::Count(_), .. } if layer.range.is_none() => {
            Some(find_subject(easel, &inputs, "find_levels", index))
        }
        _ => None,
    };
    inputs.found.extend(colors.into_iter().chain(subject));
    let label = text::call(canvas, &inputs, (index, layer), state.member("label", |it| it.label.as_ref()));
    let (text, colorbar) = if matches!(layer.shape, LayerShape::Text { .. }) { (label, None) } else { (None, label) };
    let chart = state.known().and_then(|it| it.chart.as_ref());
    Ok(Prepared { layer, index, is_shown, inputs, text, colorbar, chart })
}

fn shared_inputs(&Canvas { sight, inputs, .. }: &Canvas, layer: &Layer) -> Inputs {
    let (mut inputs, [_, subject, detail, _]) = (inputs.clone(), layer.attributes());
    let Inputs { uniform, variant, .. } = &mut inputs;
    (uniform.shape, uniform.color_shape) = (sight.shape(subject.unwrap_or(&layer.color)), sight.shape(&layer.color));
    uniform.elements = range::indices(layer).map_or(uniform.shape, |indices| sight.shape(indices))[0];
    [uniform.range, uniform.subject_range] = [keys_of(range::given(layer, |end| sight.number(end))); 2];
    [uniform.low, uniform.high] = sight.box_in_space(layer);
    (uniform.opacity, uniform.colormap) = (sight.fraction(layer.opacity), colormap::row(layer.colormap));
    if let Some(finish) = layer.finish {
        [uniform.roughness, uniform.metal] = [finish.roughness, finish.metal].map(|it| sight.fraction(it));
        variant.set(Trait::IsLit, sight.flag(finish.is_lit));
    }
    variant.coloring = Coloring::of(layer);
    variant.set(Trait::Is3d, layer.shape.is_3d());
    variant.set(Trait::HasIndices, range::indices(layer).is_some());
    variant.set(
        Trait::HasPositions,
        detail.is_some() && matches!(layer.shape, LayerShape::Arrows { .. } | LayerShape::Text { .. }),
    );
    variant.set(Trait::IsColoredByElement, layer.is_colored_by_element);
    variant.set(Trait::IsLogarithmic, sight.flag(layer.is_logarithmic));
    inputs
}
