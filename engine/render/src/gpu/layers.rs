//! Gives each visible layer the inputs that all kinds share, and finds its ranges.

use vortica_ir::{Layer, LayerShape, Levels};

use super::Canvas;
use super::easel::{Call, Easel, Inputs};
use super::extremes::{Extremes, keys_of};
use super::source::{self, Fields};
use super::text::Atlas;
use super::variant::Trait;
use crate::label::Labeller;
use crate::range::{self, Coloring};
use crate::{RenderError, colormap};

/// What a layer keeps between pictures.
pub struct Slot {
    colors: Extremes,
    subject: Extremes,
    /// The frame that it last showed.
    frame: Option<i32>,
    atlas: Option<Atlas>,
}

pub struct Prepared<'a> {
    pub layer: &'a Layer,
    pub inputs: Inputs,
    pub text: Option<Call>,
    pub colorbar: Option<Call>,
}

impl Slot {
    pub fn new(device: &wgpu::Device) -> Slot {
        Slot { colors: Extremes::new(device), subject: Extremes::new(device), frame: None, atlas: None }
    }

    pub(super) fn prepare<'a>(
        &mut self,
        easel: &mut Easel,
        canvas: &Canvas,
        fields: &Fields,
        labeller: &mut Labeller,
        layer: &'a Layer,
    ) -> Result<Prepared<'a>, RenderError> {
        let (picture, mut inputs) = (canvas.picture, shared_inputs(canvas, layer));
        source::connect(&mut inputs, picture, fields, layer)?;
        inputs.uniform.range_memory = range::memory(layer, self.frame.replace(picture.frame), picture.frame);
        let colors = range::follows_data(picture, layer).then(|| self.colors.find_colors(easel, &inputs));
        let subject = match layer.shape {
            LayerShape::Arrows { scale: None, .. } => {
                Some(self.subject.find_subject(easel, &inputs.with(Trait::IsLogarithmic, false), "find_lengths"))
            }
            LayerShape::Contours { levels: Levels::Count(_), .. } if layer.range.is_none() => {
                Some(self.subject.find_subject(easel, &inputs, "find_levels"))
            }
            _ => None,
        };
        inputs.found.extend(colors.into_iter().chain(subject));
        let is_text = matches!(layer.shape, LayerShape::Text { .. });
        let label = labeller.label(picture, layer, canvas.viewport).map(|label| {
            let mut call = Atlas::of(easel, &label, &mut self.atlas).call(easel, &inputs, &label, is_text);
            call.area = label.ticks.is_none().then_some(canvas.area);
            call
        });
        let (text, colorbar) = if is_text { (label, None) } else { (None, label) };
        Ok(Prepared { layer, inputs, text, colorbar })
    }
}

fn shared_inputs(&Canvas { picture, viewport, inputs, .. }: &Canvas, layer: &Layer) -> Inputs {
    let (mut inputs, [_, subject, detail, _]) = (inputs.clone(), layer.attributes());
    let Inputs { uniform, variant, .. } = &mut inputs;
    (uniform.shape, uniform.color_shape) =
        (picture.shape(subject.unwrap_or(&layer.color)), picture.shape(&layer.color));
    uniform.elements = range::indices(layer).map_or(uniform.shape, |indices| picture.shape(indices))[0];
    [uniform.range, uniform.subject_range] = [keys_of(range::given(picture, layer)); 2];
    [uniform.low, uniform.high] = viewport.box_in_space(picture, layer).map(|corner| corner.as_vec3().into());
    (uniform.opacity, uniform.colormap) = (picture.fraction(layer.opacity) as f32, colormap::row(layer.colormap));
    if let Some(finish) = layer.finish {
        [uniform.roughness, uniform.metal] = [finish.roughness, finish.metal].map(|it| picture.fraction(it) as f32);
        variant.set(Trait::IsLit, picture.flag(finish.is_lit));
    }
    variant.coloring = Coloring::of(layer);
    variant.set(Trait::Is3d, layer.shape.is_3d());
    variant.set(Trait::HasIndices, range::indices(layer).is_some());
    variant.set(
        Trait::HasPositions,
        detail.is_some() && matches!(layer.shape, LayerShape::Arrows { .. } | LayerShape::Text { .. }),
    );
    variant.set(Trait::IsColoredByElement, layer.is_colored_by_element);
    variant.set(Trait::IsLogarithmic, picture.flag(layer.is_logarithmic));
    inputs
}
