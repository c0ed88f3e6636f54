//! The layers that a vertex shader lays out in 2D and in 3D alike: arrows, lines of all kinds, and meshes.

use vortica_ir::{LayerShape, Setting};
use vortica_shaders::Shader;

use super::easel::Inputs;
use super::layers::Prepared;
use super::uniforms::whole;
use super::variant::Trait;
use crate::score::{Binding, Call, Geometry, Num, Step};
use crate::sight::Sight;
use crate::spacing::Arrows;

/// The share of its distance from the eye by which a line in space is pulled forward.
const LINE_RISE: f64 = 0.002;

/// A layer with all but the fragment shader, which depends on what it is painted on.
#[derive(Clone)]
pub struct Shape {
    pub inputs: Inputs,
    pub shader: Shader,
    pub vertex: &'static str,
    pub geometry: Geometry,
    pub own: Vec<Binding>,
}

impl Shape {
    pub fn new(inputs: Inputs, shader: Shader, vertex: &'static str, geometry: Geometry) -> Shape {
        Shape { inputs, shader, vertex, geometry, own: Vec::new() }
    }

    pub fn call(&self, fragment: &'static str) -> Call {
        self.inputs.call(Step::new(self.shader, self.vertex, fragment), self.geometry, &self.own)
    }
}

pub(super) fn shape(sight: &Sight, Prepared { layer, inputs, .. }: &Prepared) -> Shape {
    let (mut inputs, elements) = (inputs.clone(), Num::from(inputs.uniform.elements));
    let Inputs { uniform, variant, .. } = &mut inputs;
    let mut lines = |width: Setting, vertex, count: Num| {
        (uniform.measure, uniform.gap) = (sight.number(width) * sight.pixel, LINE_RISE.into());
        (Shader::Lines, vertex, Geometry::Quads(count))
    };
    variant.set(Trait::IsSegment, matches!(layer.shape, LayerShape::Segment { .. }));
    variant.set(Trait::IsPath, matches!(layer.shape, LayerShape::Streamlines { .. } | LayerShape::Trails { .. }));
    let (shader, vertex, geometry) = match layer.shape {
        LayerShape::Lines { width, .. } | LayerShape::Segment { width, .. } => lines(width, "place_stroke", elements),
        LayerShape::Streamlines { width, .. } => lines(width, "place_streamline", elements),
        LayerShape::Trails { width, ref past } => {
            let slots = sight.shape(past)[1];
            let trails = lines(width, "place_trail", elements * (slots - 1));
            uniform.number = whole(sight.frame - (sight.frame / slots).floor() * slots);
            trails
        }
        LayerShape::Arrows { scale, .. } => {
            let Arrows { every, counts, gap } = Arrows::of(sight, layer);
            (uniform.number, uniform.gap) = (whole(every), gap);
            uniform.measure = scale.map_or(Num::ZERO, |scale| sight.number(scale));
            let is_hidden = uniform.measure.abs().is_below(f64::from(f32::MIN_POSITIVE)) & scale.is_some();
            (Shader::Arrows, "place_arrow", Geometry::Quads(is_hidden.choose(0, counts.product())))
        }
        LayerShape::Mesh { wireframe, .. } => {
            variant.set(Trait::IsWireframe, sight.flag(wireframe));
            (Shader::Triangles, "place_triangle", Geometry::Triangles(elements))
        }
        _ => unreachable!("the other layers differ between 2D and 3D"),
    };
    Shape::new(inputs, shader, vertex, geometry)
}
