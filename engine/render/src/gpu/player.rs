//! Carries out a score whose numbers are all known. `painter.js` of the web player does the same for any score.

use vortica_ir::{Colormap, FieldId};
use wgpu::{BufferUsages, LoadOp, StoreOp, TextureView};

use super::bindings::{Bound, Group, Layouts};
use super::pipelines::{Output, Pipelines, Setting};
use super::pool::{self, Pool};
use super::{Fields, Slot, Target};
use crate::colormap;
use crate::score::{Area, Binding, Blend, Buffer, Call, Command, Format, Found, Geometry, Num, Onto, Program};
use crate::score::{QUAD_INDICES, QUADS_PER_INSTANCE, Score, Texture, TextureKind, Vector};

/// What a score names and the player does not own.
pub struct Props<'a> {
    pub fields: &'a Fields<'a>,
    pub(super) slots: &'a [Slot],
    pub target: &'a Target,
}

pub struct Player {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    encoder: wgpu::CommandEncoder,
    pool: Pool,
    /// The nearest texel's, the bilinear one, and that which compares depths.
    samplers: [wgpu::Sampler; 3],
    layouts: Layouts,
    pipelines: Pipelines,
    colormaps: TextureView,
    quads: wgpu::Buffer,
    /// How many the picture under way has made. All are written before any of its passes runs.
    uploads: u32,
}

impl Player {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Player {
        let sampler = |(filter, compare)| {
            let descriptor =
                wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, compare, ..Default::default() };
            device.create_sampler(&descriptor)
        };
        let (linear, comparison) = (wgpu::FilterMode::Linear, Some(wgpu::CompareFunction::GreaterEqual));
        let indices: Vec<u16> = (0..QUADS_PER_INSTANCE).flat_map(|quad| QUAD_INDICES.map(|k| 4 * quad + k)).collect();
        // `create_buffer_init` would panic on a lost device.
        let quads = pool::buffer(device, "quads", size_of_val(&*indices), BufferUsages::INDEX | BufferUsages::COPY_DST);
        queue.write_buffer(&quads, 0, bytemuck::cast_slice(&indices));
        let size = [colormap::LEVELS, Colormap::NAMED.len() as u32];
        Player {
            device: device.clone(),
            queue: queue.clone(),
            encoder: device.create_command_encoder(&Default::default()),
            pool: Pool::new(device),
            samplers: [(wgpu::FilterMode::Nearest, None), (linear, None), (linear, comparison)].map(sampler),
            layouts: Layouts::default(),
            pipelines: Pipelines::new(device),
            colormaps: pool::filled(device, queue, size, Format::Encoded, &colormap::texels()),
            quads,
            uploads: 0,
        }
    }

    pub fn play(&mut self, score: &Score, props: &Props) {
        for (_, command) in score.commands.iter().filter(|(when, _)| when.holds()) {
            match command {
                Command::Clear { buffer, bytes } => {
                    let buffer = self.buffer(buffer, props);
                    self.encoder.clear_buffer(&buffer, 0, Some(bytes.whole().into()));
                }
                Command::Copy { from, to } => {
                    let [from, to] = [from, to].map(|sheet| self.texture(sheet, props).texture().clone());
                    self.encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
                }
                Command::Dispatch { program, shader, entry, workgroups } => {
                    let ((setting, groups), [x, y, z]) = (self.bind(program, props), workgroups.whole());
                    let mut pass = self.encoder.begin_compute_pass(&Default::default());
                    pass.set_pipeline(self.pipelines.compute(shader.0, entry, setting));
                    (0..).zip(&groups).for_each(|(k, group)| pass.set_bind_group(k, group.as_ref(), &[]));
                    pass.dispatch_workgroups(x, y, z);
                }
                Command::Paint { onto, calls } => self.paint(onto, calls, props),
            }
        }
        self.pool.drop_unused();
        self.uploads = 0;
        let commands = std::mem::replace(&mut self.encoder, self.device.create_command_encoder(&Default::default()));
        props.target.submit(&self.queue, commands);
    }

    fn upload(&mut self, bytes: &[u8]) -> wgpu::Buffer {
        self.uploads += 1;
        let buffer = self.pool.buffer(("upload", self.uploads.into()), bytes.len() as u32, false);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    fn buffer(&mut self, buffer: &Buffer, props: &Props) -> wgpu::Buffer {
        match *buffer {
            Buffer::Pooled { purpose, bytes } => self.pool.buffer(purpose, bytes.whole(), false),
            Buffer::Lasting { purpose, bytes } => self.pool.buffer(purpose, bytes.whole(), true),
            Buffer::Field { field } => props.fields[&FieldId(field)].buffer.clone(),
            Buffer::Filled { ref bytes } => self.upload(bytes),
        }
    }

    fn texture(&mut self, texture: &Texture, props: &Props) -> TextureView {
        match texture.kind {
            TextureKind::Target => props.target.sheet.view(texture.format),
            TextureKind::Colormaps => self.colormaps.clone(),
            TextureKind::Atlas => {
                let atlas = props.slots[texture.purpose.1.whole() as usize].atlas.as_ref();
                atlas.expect("a label has one").texture.clone()
            }
            _ => self.pool.texture(texture),
        }
    }

    fn bound(&mut self, binding: &Binding, props: &Props) -> Bound {
        match binding {
            Binding::Texture(texture) => Bound::Texture(self.texture(texture, props)),
            Binding::Store(texture) => Bound::Store(self.texture(texture, props)),
            Binding::Sampler(is_bilinear) => Bound::Sampler(self.samplers[usize::from(is_bilinear.holds())].clone()),
            Binding::Comparison => Bound::Comparison(self.samplers[2].clone()),
            Binding::Reads(buffer) => Bound::Reads(self.buffer(buffer, props)),
            Binding::Writes(buffer) => Bound::Writes(self.buffer(buffer, props)),
            Binding::Uniform(uniform) => {
                let whole = self.upload(bytemuck::cast_slice(&uniform.words));
                for Found { buffer, bytes } in &uniform.found {
                    let (buffer, length) = (self.buffer(buffer, props), bytes.len() as u64);
                    self.encoder.copy_buffer_to_buffer(
                        &buffer,
                        buffer.size() - length,
                        &whole,
                        bytes.start.into(),
                        length,
                    );
                }
                Bound::Uniform(whole)
            }
        }
    }

    fn bind(&mut self, program: &Program, props: &Props) -> (Setting, [Option<wgpu::BindGroup>; 3]) {
        let groups = program.groups.each_ref().map(|bindings| {
            let bound: Vec<Bound> = bindings.iter().map(|binding| self.bound(binding, props)).collect();
            (!bound.is_empty()).then(|| self.layouts.bind(&self.device, &bound))
        });
        let constants = program.constants.iter().map(|&(name, value)| (name, value.whole())).collect();
        let layouts = groups.each_ref().map(|group| Some(group.as_ref()?.layout.clone()));
        (Setting { constants, layouts }, groups.map(|group| group.map(|Group { group, .. }| group)))
    }

    fn paint(&mut self, onto: &Onto, calls: &[Call], props: &Props) {
        let first = onto.colors.first().or(onto.depths.as_ref()).expect("it paints on something");
        let output = Output {
            formats: onto.colors.iter().map(|texture| texture.format).collect(),
            is_multisampled: first.kind == TextureKind::Multisampled,
            has_depth: onto.depths.is_some(),
            blend: onto.blend,
        };
        let room = onto.area.shared_with(Area { start: Vector::splat(0), end: first.size.resized(0) });
        let seen = calls.iter().filter_map(|call| Some((call, call.area.shared_with(room).known()?)));
        let bound: Vec<_> = seen.map(|(call, area)| (call, area, self.bind(&call.program, props))).collect();
        let colors: Vec<TextureView> = onto.colors.iter().map(|texture| self.texture(texture, props)).collect();
        let [depths, resolved] = [onto.depths, onto.resolved].map(|texture| Some(self.texture(&texture?, props)));
        let mut pass = begin(&mut self.encoder, onto, &colors, [depths.as_ref(), resolved.as_ref()]);
        pass.set_index_buffer(self.quads.slice(..), wgpu::IndexFormat::Uint16);
        for (call, area, (setting, groups)) in bound {
            pass.set_scissor_rect(area.origin.x, area.origin.y, area.size.x, area.size.y);
            pass.set_pipeline(self.pipelines.render(call.step, setting, output.clone()));
            (0..).zip(&groups).for_each(|(k, group)| pass.set_bind_group(k, group.as_ref(), &[]));
            match (call.geometry, u32::from(QUADS_PER_INSTANCE)) {
                (Geometry::Triangles(count), _) => pass.draw(0..3 * count.whole(), 0..1),
                (Geometry::Quads(count), quads) => {
                    let indices = count.whole().min(quads) * QUAD_INDICES.len() as u32;
                    pass.draw_indexed(0..indices, 0, 0..count.whole().div_ceil(quads))
                }
            }
        }
    }
}

fn begin<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    onto: &Onto,
    colors: &[TextureView],
    [depths, resolved]: [Option<&TextureView>; 2],
) -> wgpu::RenderPass<'e> {
    let clear = onto.clear.map(|color| color.0.map(Num::known)).map(|[r, g, b, a]| wgpu::Color { r, g, b, a });
    let store = if resolved.is_some() { StoreOp::Discard } else { StoreOp::Store };
    let ops = wgpu::Operations { load: clear.map_or(LoadOp::Load, LoadOp::Clear), store };
    let color = |view| Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: resolved, ops });
    let load = if clear.is_some() && onto.blend == Blend::Replace { LoadOp::Clear(0.0) } else { LoadOp::Load };
    let depth_ops = Some(wgpu::Operations { load, store: StoreOp::Store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors.iter().map(color).collect::<Vec<_>>(),
        depth_stencil_attachment: depths.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
