//! Paints the background, the visible layers and then their colour bars, in one submission.
//!
//! Layers go in source order, except that all 3D ones go where the first does: solids share one stage, and volumes follow.

use bytemuck::Zeroable;
use vortica_ir::{Layer, LayerShape};
use vortica_shaders::Shader;
use wgpu::{BindingResource, BufferUsages};

use crate::image::{Grid, ImagePainter};
use crate::label::Labeller;
use crate::pipelines::{Group, Output, Pipelines, Step, bind_group};
use crate::range::{self, RangeFinder};
use crate::shapes::{self, Geometry, ShapePainter};
use crate::source::{self, Fields, Sources, Variant};
use crate::stage::Stage;
use crate::target::{begin_pass, paint_over};
use crate::text::{self, Atlas};
use crate::uniforms::LayerUniform;
use crate::view::{PixelRect, Viewport};
use crate::{Camera, Picture, RenderError, Target, ViewMap, colormap, voxels};

/// Draws any scene to any target of one device.
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    colormaps: wgpu::TextureView,
    /// Bound in place of a field for a fixed source.
    no_field: wgpu::Buffer,
    images: ImagePainter,
    shapes: ShapePainter,
    stage: Option<Stage>,
    /// One for each layer.
    slots: Vec<Slot>,
}

/// What a layer keeps between pictures.
struct Slot {
    uniforms: wgpu::Buffer,
    colors: RangeFinder,
    lengths: RangeFinder,
    /// The frame that it last showed.
    frame: Option<i32>,
    /// Of an image, a volume or an isosurface.
    texture: Option<wgpu::TextureView>,
    atlas: Option<Atlas>,
}

/// A layer's fields and settings, ready for its shaders.
pub struct Bound {
    pub uniform: LayerUniform,
    pub variant: Variant,
    group: wgpu::BindGroup,
}

impl Bound {
    pub fn bind(
        &self,
        pipelines: &mut Pipelines,
        pass: &mut wgpu::RenderPass,
        step: Step,
        group: Option<&wgpu::BindGroup>,
    ) {
        pass.set_pipeline(pipelines.render(step, self.variant));
        pass.set_bind_group(0, &self.group, &[]);
        pass.set_bind_group(1, group, &[]);
    }
}

/// A layer that is being encoded.
pub struct LayerPass<'a> {
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub pipelines: &'a mut Pipelines,
    pub bound: &'a Bound,
}

impl LayerPass<'_> {
    pub fn dispatch(
        &mut self,
        shader: Shader,
        entry: &'static str,
        (group, resource): (Group, BindingResource),
        [x, y, z]: [u32; 3],
    ) {
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.bound.group, &[]);
        pass.set_bind_group(1, &self.pipelines.bind(group, &[resource]), &[]);
        pass.set_pipeline(self.pipelines.compute(shader, entry, group, self.bound.variant));
        pass.dispatch_workgroups(x, y, z);
    }
}

/// One draw call.
struct Call {
    step: Step,
    group: Option<wgpu::BindGroup>,
    geometry: Geometry,
}

enum Paint {
    Image(Grid),
    Call(Call),
}

/// A layer whose ranges and textures are encoded, and which is yet to be painted.
struct Prepared {
    slot: usize,
    bound: Bound,
    is_3d: bool,
    paint: Paint,
    colorbar: Option<Call>,
}

impl Prepared {
    fn staged_call(&self) -> Option<&Call> {
        match &self.paint {
            Paint::Call(call @ Call { step: Step { output: Output::Stage { .. }, .. }, .. }) => Some(call),
            _ => None,
        }
    }
}

/// What all layers of one picture share.
struct Canvas<'a> {
    picture: &'a Picture<'a>,
    fields: &'a Fields<'a>,
    target: &'a Target,
    viewport: Viewport,
    area: PixelRect,
    camera: Camera,
    labeller: Labeller,
    encoder: wgpu::CommandEncoder,
}

impl Renderer {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Renderer {
        Renderer {
            device: device.clone(),
            queue: queue.clone(),
            pipelines: Pipelines::new(device),
            colormaps: colormap::upload(device, queue),
            no_field: buffer(device, "no field", size_of::<u32>(), BufferUsages::STORAGE),
            images: ImagePainter::new(device),
            shapes: ShapePainter::new(device),
            stage: None,
            slots: Vec::new(),
        }
    }

    /// Encodes and submits; does not wait. On an error the target keeps its last picture.
    ///
    /// `fields` has each of [`vortica_ir::Drawing::drawn_fields`].
    pub fn draw(&mut self, picture: &Picture, fields: &Fields, target: &Target) -> Result<ViewMap, RenderError> {
        let viewport = Viewport::fit(picture, target.size())?;
        let (map, mut encoder) = (viewport.map(), self.device.create_command_encoder(&Default::default()));
        let [r, g, b] = picture.background();
        begin_pass(&mut encoder, target.view(), wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }));
        if let Some(area) = viewport.clip(viewport.corners) {
            let camera = Camera::new(picture, viewport.target_size.x / viewport.target_size.y);
            let mut canvas =
                Canvas { picture, fields, target, viewport, area, camera, labeller: Labeller::default(), encoder };
            let prepared = self.prepare_all(&mut canvas)?;
            self.paint_all(&mut canvas, prepared);
            encoder = canvas.encoder;
        }
        self.queue.submit([encoder.finish()]);
        Ok(map)
    }

    fn prepare_all(&mut self, canvas: &mut Canvas) -> Result<Vec<Prepared>, RenderError> {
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

    fn paint_all(&mut self, canvas: &mut Canvas, mut layers: Vec<Prepared>) {
        let first_3d = layers.iter().find(|layer| layer.is_3d).map_or(0, |layer| layer.slot);
        // What hides nothing goes after the solids that may lie behind it.
        let is_solid = |call: &Call| call.step.output == Output::Stage { writes_depth: true };
        layers.sort_by_key(|layer| {
            (if layer.is_3d { first_3d } else { layer.slot }, !layer.staged_call().is_some_and(is_solid))
        });
        for group in layers.chunk_by(|a, b| a.is_3d && b.is_3d) {
            if group[0].is_3d || group[0].staged_call().is_some() {
                self.paint_stage(canvas, group);
            }
            for Prepared { slot, bound, paint, .. } in group.iter().filter(|layer| layer.staged_call().is_none()) {
                match paint {
                    Paint::Call(call) => self.paint_over(canvas, bound, call),
                    Paint::Image(grid) => {
                        let mut pass =
                            LayerPass { encoder: &mut canvas.encoder, pipelines: &mut self.pipelines, bound };
                        self.images.encode(&mut pass, grid, &mut self.slots[*slot].texture, canvas.target);
                    }
                }
            }
        }
        for Prepared { bound, colorbar, .. } in &layers {
            colorbar.iter().for_each(|call| self.paint_over(canvas, bound, call));
        }
    }

    fn paint_over(&mut self, canvas: &mut Canvas, bound: &Bound, call: &Call) {
        let mut pass = paint_over(&mut canvas.encoder, canvas.target.light_view(), canvas.area);
        bound.bind(&mut self.pipelines, &mut pass, call.step, call.group.as_ref());
        self.shapes.draw(&mut pass, call.geometry);
    }

    fn paint_stage(&mut self, canvas: &mut Canvas, layers: &[Prepared]) {
        let stage = self.stage.as_ref().expect("these layers need one");
        let mut pass = stage.begin(&mut canvas.encoder);
        for (layer, call) in layers.iter().filter_map(|layer| Some((layer, layer.staged_call()?))) {
            layer.bound.bind(&mut self.pipelines, &mut pass, call.step, call.group.as_ref());
            self.shapes.draw(&mut pass, call.geometry);
        }
        drop(pass);
        let mut pass =
            LayerPass { encoder: &mut canvas.encoder, pipelines: &mut self.pipelines, bound: &layers[0].bound };
        stage.lay_over(&mut pass, &self.images.bilinear, canvas.target, canvas.area);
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
        camera: camera.uniform(),
        ..LayerUniform::zeroed()
    }
}

pub fn buffer(device: &wgpu::Device, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: bytes as u64,
        usage,
        mapped_at_creation: false,
    })
}
