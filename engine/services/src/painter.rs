//! Draws a simulation. On the GPU back end the renderer reads the simulation's own buffers; on the others, the
//! drawn fields are uploaded first.

use std::collections::HashMap;

use vortica_gpu::Gpu;
use vortica_ir::{FieldId, LayerShape};
use vortica_render::{FieldData, Look, Readback, RenderError, Renderer, SoftwareRenderer, Target, ViewMap};
use vortica_runtime::internals::{self, module_of};
use vortica_runtime::{Error, Scene, Simulation};

use crate::Charts;

pub struct Painter {
    gpu: Gpu,
    look: Look,
    renderer: Renderer,
    /// One for each drawn field, in the order of `drawn_fields`.
    uploads: Vec<wgpu::Buffer>,
}

/// A picture on the GPU.
#[derive(Clone)]
pub struct Canvas(Target);

impl Canvas {
    pub fn size(&self) -> [u32; 2] {
        self.0.size()
    }

    /// `Rgba8Unorm`, holding sRGB values.
    pub fn view(&self) -> &wgpu::TextureView {
        self.0.view()
    }
}

/// A picture on its way from the GPU.
pub struct Pixels {
    readback: Readback,
    gpu: Gpu,
}

impl Pixels {
    /// RGBA rows, the top one first.
    pub fn wait(self) -> Result<Vec<u8>, Error> {
        self.gpu.wait(Some(self.readback.submission()))?;
        self.readback.into_rgba().map_err(failed)
    }
}

/// Draws 2D scenes at one size, without an adapter.
pub struct SoftwarePainter {
    renderer: SoftwareRenderer,
    size: [u32; 2],
}

impl SoftwarePainter {
    pub fn new(size: [u32; 2], look: Look) -> Result<SoftwarePainter, Error> {
        Ok(SoftwarePainter { renderer: SoftwareRenderer::new(size, look).map_err(failed)?, size })
    }

    /// RGBA rows, the top one first.
    pub fn draw(&mut self, simulation: &mut Simulation, charts: &Charts) -> Result<Vec<u8>, Error> {
        let settings = internals::compute_picture(simulation, self.size)?;
        let fields = drawn_fields(simulation).into_iter().map(|id| Ok((id, internals::elements(simulation, id)?)));
        let fields = fields.collect::<Result<_, Error>>()?;
        self.renderer.draw(&internals::picture(simulation, &settings), &fields, &charts.0).map_err(failed)
    }
}

impl Painter {
    pub fn new(gpu: &Gpu, look: Look) -> Painter {
        Painter {
            gpu: gpu.clone(),
            look,
            renderer: Renderer::new(gpu.device(), gpu.queue(), look),
            uploads: Vec::new(),
        }
    }

    pub fn canvas(&self, width: u32, height: u32) -> Result<Canvas, Error> {
        self.look.check_size([width, height], self.gpu.device().limits().max_texture_dimension_2d).map_err(failed)?;
        Ok(Canvas(Target::new(self.gpu.device(), width, height).map_err(failed)?))
    }

    /// Draws the scene's layers, without waiting. On the GPU back end, the painter must be of the engine's adapter.
    pub fn draw(&mut self, simulation: &mut Simulation, charts: &Charts, canvas: &Canvas) -> Result<ViewMap, Error> {
        let (settings, drawn) = (internals::compute_picture(simulation, canvas.size())?, drawn_fields(simulation));
        if !internals::is_materialized(simulation) {
            return Err(Error::NotMaterialized);
        }
        let buffers = drawn.iter().enumerate().map(|(position, &id)| self.buffer_of(simulation, id, position));
        let buffers: Vec<(wgpu::Buffer, u64)> = buffers.collect::<Result<_, _>>()?;
        let fields = drawn.iter().zip(&buffers).map(|(&id, &(ref buffer, offset))| {
            Ok((id, FieldData { buffer, offset, addressing: &internals::placement(simulation, id)?.addressing }))
        });
        let fields: HashMap<FieldId, FieldData> = fields.collect::<Result<_, Error>>()?;
        self.renderer.draw(&internals::picture(simulation, &settings), &fields, &charts.0, &canvas.0).map_err(failed)
    }

    /// Waits until all that was drawn is done.
    pub fn wait(&self) -> Result<(), Error> {
        Ok(self.gpu.wait(None)?)
    }

    /// Starts to read the canvas as it is now. It can be drawn on again at once.
    pub fn read(&self, canvas: &Canvas) -> Pixels {
        Pixels { readback: canvas.0.read(self.gpu.device(), self.gpu.queue()), gpu: self.gpu.clone() }
    }

    /// A buffer that holds the field as its layout says, and where in it the field starts.
    fn buffer_of(
        &mut self,
        simulation: &mut Simulation,
        id: FieldId,
        position: usize,
    ) -> Result<(wgpu::Buffer, u64), Error> {
        let (buffer, offset) = internals::placement(simulation, id).map(|place| (place.buffer, place.offset))?;
        if let Some(device) = internals::gpu_device_mut(simulation) {
            return Ok((device.buffer(buffer).clone(), offset));
        }
        let (scene, mut uploaded) = (simulation.program().scene().clone(), Err(Error::NotMaterialized));
        let name = &module_of(&scene)[id].name;
        internals::read_placed(simulation, id, &mut |bytes| uploaded = self.upload(position, name, bytes))?;
        Ok((uploaded?, 0))
    }

    fn upload(&mut self, position: usize, name: &str, bytes: &[u8]) -> Result<wgpu::Buffer, Error> {
        let (size, most) = (bytes.len() as u64, self.gpu.max_buffer_bytes());
        if size > most {
            return Err(Error::Device(format!(
                "`{name}` takes {size} bytes, and this adapter can draw from at most {most}"
            )));
        }
        if self.uploads.get(position).is_none_or(|buffer| buffer.size() < size) {
            self.uploads.truncate(position);
            self.uploads.push(self.gpu.buffer(size, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST)?);
        }
        // An upload takes whole words.
        let (words, rest) = bytes.split_at(bytes.len() / 4 * 4);
        self.gpu.queue().write_buffer(&self.uploads[position], 0, words);
        if !rest.is_empty() {
            self.gpu.queue().write_buffer(&self.uploads[position], words.len() as u64, &[rest, &[0; 3]].concat()[..4]);
        }
        Ok(self.uploads[position].clone())
    }
}

/// How many layers are 2D, and how many 3D.
pub fn layer_counts(scene: &Scene) -> [usize; 2] {
    [false, true].map(|is_3d| module_of(scene).drawing.layers().filter(|layer| layer.shape.is_3d() == is_3d).count())
}

/// Whether its pictures need what it has plotted.
pub fn draws_charts(scene: &Scene) -> bool {
    module_of(scene).drawing.layers().any(|layer| matches!(layer.shape, LayerShape::Chart { .. }))
}

fn drawn_fields(simulation: &Simulation) -> Vec<FieldId> {
    module_of(simulation.program().scene()).drawing.drawn_fields()
}

fn failed(error: RenderError) -> Error {
    Error::Device(error.to_string())
}
