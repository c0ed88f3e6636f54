//! The layers that a vertex shader lays out in 2D and in 3D alike: arrows, lines of all kinds, and meshes.

use vortica_ir::{LayerShape, Setting};
use vortica_shaders::Shader;

use super::Canvas;
use super::bindings::Group;
use super::easel::{Call, Easel, Geometry, Inputs};
use super::layers::Prepared;
use super::pipelines::Step;
use super::variant::Trait;
use crate::spacing::Arrows;

/// The share of its distance from the eye by which a line in space is pulled forward.
const LINE_RISE: f32 = 0.002;

/// A layer with all but the fragment shader, which depends on what it is painted on.
#[derive(Clone)]
pub struct Shape {
    pub inputs: Inputs,
    pub shader: Shader,
    pub vertex: &'static str,
    pub geometry: Geometry,
    pub own: Option<Group>,
}

impl Shape {
    pub fn new(inputs: Inputs, shader: Shader, vertex: &'static str, geometry: Geometry) -> Shape {
        Shape { inputs, shader, vertex, geometry, own: None }
    }

    pub fn call(&self, easel: &mut Easel, fragment: &'static str) -> Call {
        let step = Step::new(self.shader, self.vertex, fragment);
        easel.call(&self.inputs, step, self.geometry, &[]).binding(1, self.own.clone())
    }
}

pub(super) fn shape(&Canvas { picture, viewport, .. }: &Canvas, Prepared { layer, inputs, .. }: &Prepared) -> Shape {
    let (mut inputs, elements) = (inputs.clone(), inputs.uniform.elements);
    let Inputs { uniform, variant, .. } = &mut inputs;
    let mut lines = |width: Setting, vertex, count: u32| {
        (uniform.measure, uniform.gap) = ((picture.number(width) * viewport.pixel) as f32, LINE_RISE);
        (Shader::Lines, vertex, Geometry::Quads(count))
    };
    variant.set(Trait::IsSegment, matches!(layer.shape, LayerShape::Segment { .. }));
    variant.set(Trait::IsPath, matches!(layer.shape, LayerShape::Streamlines { .. } | LayerShape::Trails { .. }));
    let (shader, vertex, geometry) = match layer.shape {
        LayerShape::Lines { width, .. } | LayerShape::Segment { width, .. } => lines(width, "place_stroke", elements),
        LayerShape::Streamlines { width, .. } => lines(width, "place_streamline", elements),
        LayerShape::Trails { width, ref past } => {
            let slots = picture.shape(past)[1];
            let trails = lines(width, "place_trail", elements * (slots - 1));
            uniform.number = picture.frame.rem_euclid(slots as i32) as u32;
            trails
        }
        LayerShape::Arrows { scale, .. } => {
            let Arrows { every, counts, gap } = Arrows::of(picture, layer, viewport);
            (uniform.number, uniform.gap) = (every, gap as f32);
            uniform.measure = scale.map_or(0.0, |scale| picture.number(scale) as f32);
            let is_hidden = scale.is_some() && uniform.measure == 0.0;
            (Shader::Arrows, "place_arrow", Geometry::Quads(if is_hidden { 0 } else { counts.element_product() }))
        }
        LayerShape::Mesh { wireframe, .. } => {
            variant.set(Trait::IsWireframe, picture.flag(wireframe));
            (Shader::Triangles, "place_triangle", Geometry::Triangles(elements))
        }
        _ => unreachable!("the other layers differ between 2D and 3D"),
    };
    Shape::new(inputs, shader, vertex, geometry)
}
