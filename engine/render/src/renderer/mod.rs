//! Paints the background, the visible layers and then their colour bars, in one submission.
//!
//! Layers go in source order, except that all 3D ones go where the first does: solids share one stage, and volumes
//! follow.

mod prepare;

use vortica_view::Camera;
use wgpu::BufferUsages;

use crate::image::{Grid, ImagePainter};
use crate::label::Labeller;
use crate::pass::{Bound, LayerPass};
use crate::pipelines::{Output, Pipelines, Step};
use crate::range::RangeFinder;
use crate::resources::{begin_pass, buffer, paint_over};
use crate::shapes::{Geometry, ShapePainter};
use crate::source::Fields;
use crate::stage::Stage;
use crate::text::Atlas;
use crate::view::{PixelRect, Viewport};
use crate::{Picture, RenderError, Target, ViewMap, colormap};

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
            shapes: ShapePainter::new(device, queue),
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
        target.submit(&self.queue, encoder);
        Ok(map)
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
