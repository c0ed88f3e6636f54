//! Binds each visible layer, and encodes the ranges and textures that painting it needs.

use bytemuck::Zeroable;
use vortica_ir::{Layer, LayerShape};
use wgpu::{BindingResource, BufferUsages};

use super::{Call, Canvas, Paint, Prepared, Renderer, Slot};
use crate::pass::{Bound, LayerPass};
use crate::pipelines::{Group, bind_group};
use crate::range::{self, RangeFinder};
use crate::resources::buffer;
use crate::shapes::{self, Geometry};
use crate::source::{self, Sources};
use crate::stage::Stage;
use crate::text::{self, Atlas};
use crate::uniforms::LayerUniform;
use crate::{RenderError, colormap, voxels};

impl Renderer {
    pub(super) fn prepare_all(&mut self, canvas: &mut Canvas) -> Result<Vec<Prepared>, RenderError> {
        let (picture, size) = (canvas.picture, canvas.target.size());
        let layers = &picture.module.drawing.layers;
        self.slots.resize_with(layers.len(), || Slot {
            uniforms: buffer(
                &self.device,
                "layer",
                size_of::<LayerUniform>(),
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            ),
            colors: RangeFinder::new(&self.device),
            lengths: RangeFinder::new(&self.device),
            frame: None,
            texture: None,
            atlas: None,
        });
        let needs_stage =
            layers.iter().any(|layer| layer.shape.is_3d() || matches!(layer.shape, LayerShape::Mesh { .. }));
        let kept = self.stage.take().filter(|stage| stage.size() == size);
        self.stage = needs_stage.then(|| kept.unwrap_or_else(|| Stage::new(&self.device, size)));
        let shown = layers.iter().enumerate().filter(|(_, layer)| picture.shows(layer));
        shown.filter_map(|(slot, layer)| self.prepare(canvas, slot, layer).transpose()).collect()
    }

    /// Gives nothing if none of the layer is in view.
    fn prepare(&mut self, canvas: &mut Canvas, index: usize, layer: &Layer) -> Result<Option<Prepared>, RenderError> {
        let (picture, slot) = (canvas.picture, &mut self.slots[index]);
        let sources = Sources::new(picture, canvas.fields, layer)?;
        let mut uniform = common_uniform(canvas, layer);
        uniform.sources = sources.all.each_ref().map(|source| source.uniform);
        uniform.range_memory = range::memory(slot.frame.replace(picture.frame), picture.frame);

        let sampler = BindingResource::Sampler(&self.images.bilinear);
        let mut label = canvas.labeller.label(picture, layer, &canvas.viewport).map(|label| {
            let atlas = Atlas::of(&self.device, &self.queue, &label, &mut slot.atlas);
            let group =
                self.pipelines.bind(Group::Texture, &[BindingResource::TextureView(&atlas.texture), sampler.clone()]);
            let geometry;
            (uniform.label, geometry) = atlas.encode(&label);
            Call { step: text::COLORBAR, group: Some(group), geometry }
        });
        let call = |(step, geometry)| Some(Paint::Call(Call { step, group: None, geometry }));
        let paint = match layer.shape {
            LayerShape::Image { smooth, bounds } => {
                let corners = canvas.viewport.box_of(picture, bounds);
                self.images.place(&canvas.viewport, corners, picture.flag(smooth), &mut uniform).map(Paint::Image)
            }
            LayerShape::Text { .. } => label.take().map(|call| Paint::Call(Call { step: text::TEXT, ..call })),
            LayerShape::Volume { density } => {
                uniform.measure = picture.number(density).max(0.0) as f32;
                call((voxels::VOLUME, Geometry::Triangles(1)))
            }
            LayerShape::Isosurface { level, .. } => {
                uniform.measure = picture.number(level) as f32;
                call((voxels::isosurface(shapes::staged(&uniform)), Geometry::Triangles(1)))
            }
            _ => call(shapes::place(picture, layer, &mut uniform)),
        };
        let Some(mut paint) = paint else { return Ok(None) };

        self.queue.write_buffer(&slot.uniforms, 0, bytemuck::bytes_of(&uniform));
        let fields = sources.all.iter().map(|source| source.buffer.unwrap_or(&self.no_field).as_entire_binding());
        let others = [slot.uniforms.as_entire_binding(), BindingResource::TextureView(&self.colormaps)];
        let group = bind_group(&self.device, &self.pipelines.layer_layout, fields.chain(others));
        let bound = Bound { uniform, variant: sources.variant, group };
        let mut pass = LayerPass { encoder: &mut canvas.encoder, pipelines: &mut self.pipelines, bound: &bound };
        if range::follows_data(picture, layer) {
            slot.colors.find_colors(&mut pass, &slot.uniforms);
        }
        match (&layer.shape, &mut paint, &self.stage) {
            (LayerShape::Arrows { scale: None, .. }, ..) => slot.lengths.find_lengths(&mut pass, &slot.uniforms),
            (LayerShape::Volume { .. }, Paint::Call(call), Some(stage)) => {
                let texture = voxels::resolve(&self.device, &mut pass, "resolve_volume", &mut slot.texture);
                let [texture, depths] = [&texture, &stage.depths].map(BindingResource::TextureView);
                call.group = Some(self.pipelines.bind(Group::VoxelsAndDepths, &[texture, sampler, depths]));
            }
            (LayerShape::Isosurface { .. }, Paint::Call(call), _) => {
                let texture = voxels::resolve(&self.device, &mut pass, "resolve_isosurface", &mut slot.texture);
                call.group =
                    Some(self.pipelines.bind(Group::Voxels, &[BindingResource::TextureView(&texture), sampler]));
            }
            _ => {}
        }
        Ok(Some(Prepared { slot: index, bound, is_3d: layer.shape.is_3d(), paint, colorbar: label }))
    }
}

fn common_uniform(Canvas { picture, viewport, camera, .. }: &Canvas, layer: &Layer) -> LayerUniform {
    let shape = picture.shape(layer.attributes()[1].unwrap_or(&layer.color));
    let [low, high] = match layer.shape {
        LayerShape::Arrows { bounds, .. } => viewport.box_of(picture, bounds).map(|corner| corner.extend(0.0)),
        _ => picture.space(),
    };
    LayerUniform {
        range: range::given(picture, layer),
        shape,
        elements: source::indices(layer).map_or(shape, |indices| picture.shape(indices))[0],
        color_shape: picture.shape(&layer.color),
        scale: viewport.scale.as_vec2().into(),
        shift: viewport.shift.as_vec2().into(),
        target_size: viewport.target_size.as_vec2().into(),
        opacity: picture.fraction(layer.opacity) as f32,
        colormap: colormap::row(layer.colormap),
        low: low.as_vec3().into(),
        high: high.as_vec3().into(),
        camera: camera.into(),
        ..LayerUniform::zeroed()
    }
}
