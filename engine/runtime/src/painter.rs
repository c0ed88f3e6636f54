//! Draws a simulation. On the GPU back end the renderer reads the simulation's own buffers; on the others, the
//! drawn fields are uploaded first.

use std::collections::HashMap;

use vortica_gpu::Gpu;
use vortica_ir::device::Stop;
use vortica_ir::interp::{self, World};
use vortica_ir::{Const, FieldId, Input, Inputs, Module};
use vortica_render::{Camera, FieldData, Picture, Readback, Renderer, SoftwareRenderer, Target, ViewMap};

use crate::storage::Memory;
use crate::{Error, Simulation};

pub struct Painter {
    gpu: Gpu,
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
        Ok(self.readback.into_rgba()?)
    }
}

/// Draws 2D scenes at one size, without an adapter.
pub struct SoftwarePainter {
    renderer: SoftwareRenderer,
    size: [u32; 2],
}

impl SoftwarePainter {
    pub fn new(size: [u32; 2]) -> Result<SoftwarePainter, Error> {
        Ok(SoftwarePainter { renderer: SoftwareRenderer::new(size)?, size })
    }
}

impl Painter {
    pub fn new(gpu: &Gpu) -> Painter {
        Painter { gpu: gpu.clone(), renderer: Renderer::new(gpu.device(), gpu.queue()), uploads: Vec::new() }
    }

    pub fn canvas(&self, width: u32, height: u32) -> Result<Canvas, Error> {
        Ok(Canvas(Target::new(self.gpu.device(), width, height)?))
    }

    /// Waits until all that was drawn is done.
    pub fn wait(&self) -> Result<(), Error> {
        Ok(self.gpu.wait(None)?)
    }

    /// Starts to read the canvas as it is now. It can be drawn on again at once.
    pub fn read(&self, canvas: &Canvas) -> Pixels {
        Pixels { readback: canvas.0.read(self.gpu.device(), self.gpu.queue()), gpu: self.gpu.clone() }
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
        self.gpu.queue().write_buffer(&self.uploads[position], 0, bytes);
        Ok(self.uploads[position].clone())
    }
}

struct Settings<'a>(&'a Inputs);

impl World for Settings<'_> {
    fn input(&self, input: Input) -> Const {
        self.0.read(input)
    }
}

#[doc(hidden)]
impl Simulation {
    /// Draws the scene's layers, without waiting. On the GPU back end, `painter` must be of the engine's adapter.
    pub fn draw(&mut self, painter: &mut Painter, canvas: &Canvas) -> Result<ViewMap, Error> {
        let settings = self.compute_picture(canvas.size())?;
        let homes = self.storage.as_ref().ok_or(Error::NotMaterialized)?.homes.clone();
        let (drawn, layout) = (self.program.scene.module().drawing.drawn_fields(), self.program.layout.clone());
        let buffers = drawn.iter().enumerate().map(|(position, &field)| self.buffer_of(field, position, painter));
        let buffers: Vec<(wgpu::Buffer, u64)> = buffers.collect::<Result<_, _>>()?;
        let fields = drawn.iter().zip(&buffers).map(|(&field, (buffer, offset))| {
            (field, FieldData { buffer, offset: *offset, addressing: &layout[homes[field.index()]].addressing })
        });
        let fields: HashMap<FieldId, FieldData> = fields.collect();
        Ok(painter.renderer.draw(&self.picture(&settings), &fields, &canvas.0)?)
    }

    /// RGBA rows, the top one first.
    pub fn draw_in_software(&mut self, painter: &mut SoftwarePainter) -> Result<Vec<u8>, Error> {
        let settings = self.compute_picture(painter.size)?;
        let drawn = self.program.scene.module().drawing.drawn_fields();
        let fields = drawn.into_iter().map(|field| Ok((field, self.elements(field)?))).collect::<Result<_, Error>>()?;
        Ok(painter.renderer.draw(&self.picture(&settings), &fields)?)
    }

    /// Fills the hidden fields that layers show, and gives the settings.
    fn compute_picture(&mut self, size: [u32; 2]) -> Result<Vec<Const>, Error> {
        // Frames keep their own aspect, so that a take runs alike at any size.
        let aspect = std::mem::replace(&mut self.view.aspect, f64::from(size[0]) / f64::from(size[1]));
        let has_code = !self.program.module().entries[Module::DRAW].function.body.insts.is_empty();
        let aimed = if has_code && self.fault.is_none() {
            self.run(Module::DRAW)
        } else {
            self.aim_camera().map_err(|stop| self.explain(stop))
        };
        self.view.aspect = aspect;
        aimed.and_then(|()| self.settings().map_err(|stop| self.explain(stop)))
    }

    pub(crate) fn settings(&self) -> Result<Vec<Const>, Stop> {
        interp::run(&self.program.scene.module().drawing.settings, &mut Settings(&self.clock.inputs))
    }

    pub(crate) fn picture<'a>(&'a self, settings: &'a [Const]) -> Picture<'a> {
        Picture { module: self.program.scene.module(), settings, frame: self.frame(), orbit: self.view.orbit }
    }

    /// Brings what `camera` gives a scene up to date.
    pub(crate) fn aim_camera(&mut self) -> Result<(), Stop> {
        let settings = if self.program.scene.is_3d() { self.settings()? } else { Vec::new() };
        self.clock.inputs.camera = Camera::new(&self.picture(&settings), self.view.aspect).inputs();
        Ok(())
    }

    /// A buffer that holds the field as its layout says, and where in it the field starts.
    fn buffer_of(&mut self, id: FieldId, position: usize, painter: &mut Painter) -> Result<(wgpu::Buffer, u64), Error> {
        let storage = self.storage.as_mut().ok_or(Error::NotMaterialized)?;
        let (field, placement) = (&self.program.scene.module()[id], &self.program.layout[storage.homes[id.index()]]);
        if let Memory::Gpu(device) = &storage.memory {
            return Ok((device.buffer(placement.buffer).clone(), placement.offset));
        }
        let mut uploaded = Err(Error::NotMaterialized);
        let mut upload = |bytes: &[u8]| uploaded = painter.upload(position, &field.name, bytes);
        match storage.memory.device() {
            Ok(device) => {
                device.read(placement.buffer, placement.range(), &mut upload).map_err(|stop| self.explain(stop))?
            }
            Err(_) => {
                let contents = storage
                    .fields(&self.program)
                    .read(id)
                    .map_err(|stop| self.program.explain(stop, self.clock.inputs.frame))?;
                let mut placed = vec![0; placement.addressing.extent() as usize];
                placement.addressing.pack(field, &contents.into_dense(field), &mut placed);
                upload(&placed);
            }
        }
        Ok((uploaded?, 0))
    }
}
