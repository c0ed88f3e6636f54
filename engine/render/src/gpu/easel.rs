//! Encodes the passes of a picture, and holds what they all use.

use std::ops::Range;

use glam::UVec3;
use vortica_ir::Colormap;
use vortica_shaders::Shader;
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, LoadOp, StoreOp, TextureView};

use super::bindings::{Binding, Group, Layouts};
use super::pipelines::{Blend, Output, Pipelines, Setting, Step};
use super::resources::{LIGHT_FORMAT, Pool, Sheet, buffer, texture_descriptor};
use super::uniforms::LayerUniform;
use super::variant::{QUADS_PER_INSTANCE, Trait, Variant};
use crate::colormap;
use crate::view::PixelRect;

const QUAD_INDICES: [u16; 6] = [0, 1, 2, 2, 1, 3];

/// What a layer's shaders are given as group 0.
#[derive(Clone)]
pub struct Inputs {
    pub uniform: LayerUniform,
    pub variant: Variant,
    /// Of each source that is a field.
    pub fields: [Option<wgpu::Buffer>; 4],
    /// The parts of the uniform that the device has worked out.
    pub found: Vec<Found>,
}

#[derive(Clone)]
pub struct Found {
    /// It holds the bytes at its end.
    pub buffer: wgpu::Buffer,
    pub in_uniform: Range<usize>,
}

impl Inputs {
    pub fn with(&self, which: Trait, holds: bool) -> Inputs {
        let mut changed = self.clone();
        changed.variant.set(which, holds);
        changed
    }
}

#[derive(Clone, Copy)]
pub enum Geometry {
    Quads(u32),
    Triangles(u32),
}

/// One draw call.
#[derive(Clone)]
pub struct Call {
    pub step: Step,
    pub geometry: Geometry,
    variant: Variant,
    groups: [Option<Group>; 3],
    /// Without it, that of the pass.
    pub area: Option<PixelRect>,
}

impl Call {
    /// Group 1 is the step's own, and group 2 the sun's.
    pub fn binding(mut self, index: usize, group: impl Into<Option<Group>>) -> Call {
        self.groups[index] = group.into();
        self
    }
}

fn setting(variant: Variant, groups: &[Option<Group>; 3]) -> Setting {
    Setting { variant, layouts: groups.each_ref().map(|group| Some(group.as_ref()?.layout.clone())) }
}

/// What a pass paints on.
#[derive(Clone, Copy)]
pub struct Onto<'a> {
    pub colors: &'a [&'a TextureView],
    /// Whether the one colour is a view of [`LIGHT_FORMAT`] of a texture that has another.
    pub is_light: bool,
    pub depths: Option<&'a TextureView>,
    pub resolved: Option<&'a TextureView>,
    /// A pass that clears, and that replaces colours, clears the depths too.
    pub clear: Option<wgpu::Color>,
    pub blend: Blend,
    pub area: Option<PixelRect>,
}

impl<'a> Onto<'a> {
    /// They start clear.
    pub fn fresh(colors: &'a [&'a TextureView], blend: Blend) -> Onto<'a> {
        let clear = Some(wgpu::Color::TRANSPARENT);
        Onto { colors, is_light: false, depths: None, resolved: None, clear, blend, area: None }
    }
}

pub struct Easel {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub encoder: wgpu::CommandEncoder,
    pub pool: Pool,
    pub nearest: wgpu::Sampler,
    pub bilinear: wgpu::Sampler,
    pub comparison: wgpu::Sampler,
    layouts: Layouts,
    pipelines: Pipelines,
    colormaps: TextureView,
    quads: wgpu::Buffer,
    /// How many the picture under way has made. All are written before any of its passes runs.
    uploads: usize,
}

impl Easel {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Easel {
        let sampler = |filter, compare| {
            let descriptor =
                wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, compare, ..Default::default() };
            device.create_sampler(&descriptor)
        };
        let indices: Vec<u16> = (0..QUADS_PER_INSTANCE).flat_map(|quad| QUAD_INDICES.map(|k| 4 * quad + k)).collect();
        // `create_buffer_init` would panic on a lost device.
        let quads = buffer(device, "quads", size_of_val(&*indices), BufferUsages::INDEX | BufferUsages::COPY_DST);
        queue.write_buffer(&quads, 0, bytemuck::cast_slice(&indices));
        let size = [colormap::LEVELS, Colormap::NAMED.len() as u32];
        let descriptor = texture_descriptor("colormaps", size, wgpu::TextureUsages::COPY_DST);
        let colormaps = device.create_texture_with_data(queue, &descriptor, Default::default(), &colormap::texels());
        Easel {
            device: device.clone(),
            queue: queue.clone(),
            encoder: device.create_command_encoder(&Default::default()),
            pool: Pool::new(device),
            nearest: sampler(wgpu::FilterMode::Nearest, None),
            bilinear: sampler(wgpu::FilterMode::Linear, None),
            comparison: sampler(wgpu::FilterMode::Linear, Some(wgpu::CompareFunction::GreaterEqual)),
            layouts: Layouts::default(),
            pipelines: Pipelines::new(device),
            colormaps: colormaps.create_view(&Default::default()),
            quads,
            uploads: 0,
        }
    }

    /// Gives what has been encoded, and is ready for the next picture.
    pub fn take_commands(&mut self) -> wgpu::CommandEncoder {
        self.pool.drop_unused();
        self.uploads = 0;
        std::mem::replace(&mut self.encoder, self.device.create_command_encoder(&Default::default()))
    }

    pub fn upload(&mut self, bytes: &[u8]) -> wgpu::Buffer {
        self.uploads += 1;
        let buffer = self.pool.buffer(("upload", self.uploads), bytes.len() as u32);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    pub fn bind(&mut self, bindings: &[Binding]) -> Group {
        self.layouts.bind(&self.device, bindings)
    }

    fn bind_inputs(&mut self, inputs: &Inputs) -> Group {
        let (uniform, no_field) =
            (self.upload(bytemuck::bytes_of(&inputs.uniform)), self.pool.buffer(("no field", 0), 4));
        for Found { buffer, in_uniform } in &inputs.found {
            let (offset, bytes) = (in_uniform.start as u64, in_uniform.len() as u64);
            self.encoder.copy_buffer_to_buffer(buffer, buffer.size() - bytes, &uniform, offset, bytes);
        }
        let [a, b, c, d] = inputs.fields.each_ref().map(|field| Binding::Reads(field.as_ref().unwrap_or(&no_field)));
        self.layouts.bind(&self.device, &[a, b, c, d, Binding::Uniform(&uniform), Binding::Texture(&self.colormaps)])
    }

    /// With `own` as its group 1.
    pub fn call(&mut self, inputs: &Inputs, step: Step, geometry: Geometry, own: &[Binding]) -> Call {
        let groups = [Some(self.bind_inputs(inputs)), (!own.is_empty()).then(|| self.bind(own)), None];
        Call { step, geometry, variant: inputs.variant, groups, area: None }
    }

    /// A call that runs a fragment shader for every pixel.
    pub fn cover(&mut self, inputs: &Inputs, shader: Shader, fragment: &'static str, own: &[Binding]) -> Call {
        self.call(inputs, Step::covering(shader, fragment), Geometry::Triangles(1), own)
    }

    pub fn dispatch(
        &mut self,
        inputs: &Inputs,
        (shader, entry): (Shader, &'static str),
        groups: &[Group],
        count: UVec3,
    ) {
        let groups = [Some(self.bind_inputs(inputs)), groups.first().cloned(), groups.get(1).cloned()];
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(self.pipelines.compute(shader, entry, setting(inputs.variant, &groups)));
        (0..).zip(&groups).for_each(|(k, group)| pass.set_bind_group(k, group.as_ref().map(|it| &it.group), &[]));
        pass.dispatch_workgroups(count.x, count.y, count.z);
    }

    /// Replaces all of a texture.
    pub fn fill(&mut self, texture: &TextureView, call: Call) {
        self.paint(Onto { clear: None, ..Onto::fresh(&[texture], Blend::Replace) }, &[call]);
    }

    /// Paints light on a sheet, within `area`.
    pub fn paint_on(&mut self, sheet: &Sheet, blend: Blend, area: Option<PixelRect>, calls: &[Call]) {
        self.paint(Onto { is_light: true, clear: None, area, ..Onto::fresh(&[&sheet.light], blend) }, calls);
    }

    /// A copy, for a pass that reads what it paints over.
    pub fn copy_of(&mut self, sheet: &Sheet) -> Sheet {
        let copy = self.pool.sheet("copy", sheet.size());
        let [from, to] = [sheet, &copy].map(|sheet| sheet.encoded.texture());
        self.encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
        copy
    }

    pub fn paint(&mut self, onto: Onto, calls: &[Call]) {
        let format = |view: &&TextureView| if onto.is_light { LIGHT_FORMAT } else { view.texture().format() };
        let first = onto.colors.first().copied().or(onto.depths).expect("it paints on something").texture();
        let output = Output {
            formats: onto.colors.iter().map(format).collect(),
            samples: first.sample_count(),
            has_depth: onto.depths.is_some(),
            blend: onto.blend,
        };
        let whole = PixelRect { origin: [0; 2].into(), size: [first.width(), first.height()].into() };
        let mut pass = begin(&mut self.encoder, onto);
        pass.set_index_buffer(self.quads.slice(..), wgpu::IndexFormat::Uint16);
        for Call { step, geometry, variant, groups, area } in calls {
            let Some(area) = area.unwrap_or(whole).shared_with(onto.area.unwrap_or(whole)) else { continue };
            pass.set_scissor_rect(area.origin.x, area.origin.y, area.size.x, area.size.y);
            pass.set_pipeline(self.pipelines.render(*step, setting(*variant, groups), output.clone()));
            (0..).zip(groups).for_each(|(k, group)| pass.set_bind_group(k, group.as_ref().map(|it| &it.group), &[]));
            match (*geometry, u32::from(QUADS_PER_INSTANCE)) {
                (Geometry::Triangles(count), _) => pass.draw(0..3 * count, 0..1),
                (Geometry::Quads(count), quads) => {
                    pass.draw_indexed(0..count.min(quads) * QUAD_INDICES.len() as u32, 0, 0..count.div_ceil(quads))
                }
            }
        }
    }
}

fn begin<'e>(encoder: &'e mut wgpu::CommandEncoder, onto: Onto) -> wgpu::RenderPass<'e> {
    let store = if onto.resolved.is_some() { StoreOp::Discard } else { StoreOp::Store };
    let ops = wgpu::Operations { load: onto.clear.map_or(LoadOp::Load, LoadOp::Clear), store };
    let color =
        |&view| Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: onto.resolved, ops });
    let load = if onto.clear.is_some() && onto.blend == Blend::Replace { LoadOp::Clear(0.0) } else { LoadOp::Load };
    let depth_ops = Some(wgpu::Operations { load, store: StoreOp::Store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &onto.colors.iter().map(color).collect::<Vec<_>>(),
        depth_stencil_attachment: onto.depths.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
