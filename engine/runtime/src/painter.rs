//! Draws a simulation. On the GPU back end the renderer reads the simulation's own buffers; on the others, the
//! drawn fields are uploaded first.

use std::collections::HashMap;

use vortica_gpu::Gpu;
use vortica_ir::Module;
use vortica_ir::interp::{self, World};
use vortica_ir::{Const, FieldId, Input, Inputs};
use vortica_render::{FieldData, Picture, Renderer, Target, ViewMap, drawn_fields};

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

    /// RGBA rows, the top one first.
    pub fn pixels(&self, canvas: &Canvas) -> Result<Vec<u8>, Error> {
        let pixels = canvas.0.read_rgba(self.gpu.device(), self.gpu.queue())?;
        Ok(self.gpu.check().map(|()| pixels)?)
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

impl Simulation {
    /// Draws the scene's layers, without waiting. On the GPU back end, `painter` must be of the engine's adapter.
    pub fn draw(&mut self, painter: &mut Painter, canvas: &Canvas) -> Result<ViewMap, Error> {
        if !self.program.module().entries[Module::DRAW].function.body.insts.is_empty() && self.fault.is_none() {
            self.run(Module::DRAW)?;
        }
        let homes = self.storage.as_ref().ok_or(Error::NotMaterialized)?.homes.clone();
        let (scene, layout) = (self.program.scene.clone(), self.program.layout.clone());
        let module = scene.module();
        let settings = interp::run(&module.drawing.settings, &mut Settings(&self.clock.inputs))
            .map_err(|stop| self.explain(stop))?;
        let drawn = drawn_fields(&module.drawing);
        let buffers = drawn.iter().enumerate().map(|(position, &field)| self.buffer_of(field, position, painter));
        let buffers: Vec<(wgpu::Buffer, u64)> = buffers.collect::<Result<_, _>>()?;
        let fields = drawn.iter().zip(&buffers).map(|(&field, (buffer, offset))| {
            (field, FieldData { buffer, offset: *offset, addressing: &layout[homes[field.index()]].addressing })
        });
        let fields: HashMap<FieldId, FieldData> = fields.collect();
        Ok(painter.renderer.draw(&Picture { module, settings: &settings, fields: &fields }, &canvas.0)?)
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
