//! Paints the background, then each visible layer in source order, in one submission.

use bytemuck::Zeroable;
use vortica_ir::{Layer, LayerShape};

use crate::image::{Grid, ImagePainter};
use crate::particles::{Discs, ParticlePainter};
use crate::pipelines::{Pipelines, bind_group};
use crate::range::{self, RangeFinder};
use crate::source::{Sources, Variant};
use crate::target::begin_pass;
use crate::uniforms::LayerUniform;
use crate::view::Viewport;
use crate::{Picture, RenderError, Target, ViewMap, colormap};

const DEFAULT_BACKGROUND: [u8; 3] = [0x10, 0x10, 0x18];

/// Draws any scene to any target of one device.
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    colormaps: wgpu::TextureView,
    /// Bound in place of a field for a fixed source.
    no_field: wgpu::Buffer,
    ranges: RangeFinder,
    images: ImagePainter,
    particles: ParticlePainter,
    /// One for each layer.
    slots: Vec<Slot>,
}

/// What a layer keeps between pictures.
struct Slot {
    uniforms: wgpu::Buffer,
    grid: Option<wgpu::TextureView>,
}

/// A layer that is bound and ready to be encoded.
pub struct LayerPass<'a> {
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub pipelines: &'a mut Pipelines,
    pub group: wgpu::BindGroup,
    pub variant: Variant,
    pub shape: [u32; 2],
    pub opacity: f32,
}

enum Placed {
    Grid(Grid),
    Discs(Discs),
}

impl Renderer {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Renderer {
        let pipelines = Pipelines::new(device);
        Renderer {
            device: device.clone(),
            queue: queue.clone(),
            colormaps: colormap::upload(device, queue),
            no_field: buffer(device, "no field", size_of::<u32>(), wgpu::BufferUsages::STORAGE),
            ranges: RangeFinder::new(device, &pipelines),
            images: ImagePainter::new(device),
            particles: ParticlePainter::new(device),
            slots: Vec::new(),
            pipelines,
        }
    }

    /// Encodes and submits; does not wait. On an error the target keeps its last picture.
    pub fn draw(&mut self, picture: &Picture, target: &Target) -> Result<ViewMap, RenderError> {
        let viewport = Viewport::fit(picture, target.size())?;
        let layers = &picture.module.drawing.layers;
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        self.slots.resize_with(layers.len(), || Slot {
            uniforms: buffer(&self.device, "layer", size_of::<LayerUniform>(), usage),
            grid: None,
        });

        let mut encoder = self.device.create_command_encoder(&Default::default());
        begin_pass(&mut encoder, target.view(), wgpu::LoadOp::Clear(background(picture)));
        for (index, layer) in layers.iter().enumerate() {
            if picture.flag(layer.visible) && picture.fraction(layer.opacity) > 0.0 {
                self.encode_layer(&mut encoder, picture, index, &viewport, target)?;
            }
        }
        self.queue.submit([encoder.finish()]);
        Ok(viewport.map())
    }

    fn encode_layer(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        picture: &Picture,
        index: usize,
        viewport: &Viewport,
        target: &Target,
    ) -> Result<(), RenderError> {
        let layer = &picture.module.drawing.layers[index];
        let sources = Sources::new(picture, layer)?;
        let mut uniform = LayerUniform {
            range: range::given(picture, layer),
            shape: sources.shape,
            opacity: picture.fraction(layer.opacity) as f32,
            colormap: colormap::row(layer.colormap),
            sources: sources.all.each_ref().map(|source| source.uniform),
            ..LayerUniform::zeroed()
        };
        let Some(placed) = self.place(picture, layer, viewport, &mut uniform) else { return Ok(()) };

        let slot = &mut self.slots[index];
        self.queue.write_buffer(&slot.uniforms, 0, bytemuck::bytes_of(&uniform));
        let fields = sources.all.iter().map(|source| source.buffer.unwrap_or(&self.no_field).as_entire_binding());
        let others = [slot.uniforms.as_entire_binding(), wgpu::BindingResource::TextureView(&self.colormaps)];
        let mut pass = LayerPass {
            encoder,
            group: bind_group(&self.device, &self.pipelines.layer_layout, fields.chain(others)),
            pipelines: &mut self.pipelines,
            variant: sources.variant,
            shape: sources.shape,
            opacity: uniform.opacity,
        };
        if range::follows_data(picture, layer, sources.variant.coloring) {
            self.ranges.encode(&mut pass, &slot.uniforms);
        }
        match placed {
            Placed::Grid(grid) => self.images.encode(&mut pass, &grid, &mut slot.grid, target),
            Placed::Discs(discs) => self.particles.encode(&mut pass, &discs, target),
        }
        Ok(())
    }

    fn place(
        &self,
        picture: &Picture,
        layer: &Layer,
        viewport: &Viewport,
        uniform: &mut LayerUniform,
    ) -> Option<Placed> {
        match layer.shape {
            LayerShape::Image { smooth, bounds } => {
                let corners = bounds.map_or(viewport.corners, |bounds| picture.corners(bounds));
                self.images.place(viewport, corners, picture.flag(smooth), uniform).map(Placed::Grid)
            }
            LayerShape::Particles { additive, .. } => {
                ParticlePainter::place(viewport, additive, uniform).map(Placed::Discs)
            }
        }
    }
}

fn background(picture: &Picture) -> wgpu::Color {
    let [r, g, b] = match picture.module.drawing.background {
        Some(channels) => channels.map(|channel| picture.fraction(channel)),
        None => DEFAULT_BACKGROUND.map(|channel| f64::from(channel) / 255.0),
    };
    wgpu::Color { r, g, b, a: 1.0 }
}

fn buffer(device: &wgpu::Device, label: &str, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: bytes as u64,
        usage,
        mapped_at_creation: false,
    })
}
