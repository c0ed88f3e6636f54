//! Makes each submission prove that it ran, since wgpu counts an aborted Metal command buffer as done.
//!
//! wgpu splits one submission into command buffers for the uploads, the compute pass and the copies after it. The proof
//! needs all three: its serial number is uploaded with the arguments, the pass's last dispatch takes it into a ledger
//! if that holds the number before, and the ledger is copied behind whatever is read back. So one lost part spoils every
//! later receipt, and a submission that nobody reads from is proved by the next.

use wgpu::BufferUsages;

use crate::{Gpu, GpuError};

pub const RECEIPT_BYTES: u64 = 4;

const SIGN: &str = "
@group(0) @binding(0) var<uniform> serial: u32;
@group(0) @binding(1) var<storage, read_write> ledger: u32;

@compute @workgroup_size(1)
fn main() {
    if ledger + 1u == serial { ledger = serial; }
}
";

pub fn signing_pipeline(device: &wgpu::Device) -> wgpu::ComputePipeline {
    let (_, layout) = crate::compiler::layouts(device, 2);
    let source = wgpu::ShaderSource::Wgsl(SIGN.into());
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

pub struct Ledger {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    buffer: wgpu::Buffer,
    last_serial: u32,
}

/// A submission that is signed, and can still take copies.
pub struct Signed {
    pub encoder: wgpu::CommandEncoder,
    ledger: wgpu::Buffer,
    serial: u32,
}

/// A submission on its way, with the buffer that it fills for the host.
pub struct Delivery {
    staging: wgpu::Buffer,
    mapping: crate::adapter::Mapping,
    submission: wgpu::SubmissionIndex,
    serial: u32,
}

impl Ledger {
    pub fn new(gpu: &Gpu, uniforms: &wgpu::Buffer) -> Result<Ledger, GpuError> {
        let pipeline = gpu.signing_pipeline()?;
        let buffer = gpu.buffer(RECEIPT_BYTES, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?;
        let serial = wgpu::BufferBinding { buffer: uniforms, offset: 0, size: wgpu::BufferSize::new(16) };
        let entries = [
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::Buffer(serial) },
            wgpu::BindGroupEntry { binding: 1, resource: buffer.as_entire_binding() },
        ];
        let bind_group = gpu.guarded(|device| {
            let layout = &pipeline.get_bind_group_layout(0);
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
        })?;
        Ok(Ledger { pipeline, bind_group, buffer, last_serial: 0 })
    }

    pub fn next_serial(&self) -> u32 {
        self.last_serial.wrapping_add(1)
    }

    /// Ends the pass. [`Ledger::next_serial`] must be among the uniforms, at that offset in bytes.
    pub fn sign(&mut self, mut pass: wgpu::ComputePass, encoder: wgpu::CommandEncoder, offset: u32) -> Signed {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[offset]);
        pass.dispatch_workgroups(1, 1, 1);
        self.last_serial = self.next_serial();
        Signed { encoder, ledger: self.buffer.clone(), serial: self.last_serial }
    }
}

impl Signed {
    /// The receipt takes the last bytes of `staging`.
    pub fn submit(mut self, gpu: &Gpu, staging: wgpu::Buffer) -> Delivery {
        self.encoder.copy_buffer_to_buffer(&self.ledger, 0, &staging, staging.size() - RECEIPT_BYTES, RECEIPT_BYTES);
        let submission = gpu.queue().submit([self.encoder.finish()]);
        Delivery { mapping: crate::adapter::begin_mapping(&staging), staging, submission, serial: self.serial }
    }
}

impl Delivery {
    pub fn has_arrived(&self) -> bool {
        self.mapping.get().is_some()
    }

    /// Waits, and tells whether this submission and all before it ran.
    pub fn is_proved(&self, gpu: &Gpu) -> Result<bool, GpuError> {
        gpu.finish_mapping(&self.mapping, self.submission.clone())?;
        let view = self.staging.get_mapped_range(..).map_err(|error| gpu.fail(error))?;
        Ok(view.ends_with(&self.serial.to_ne_bytes()))
    }

    /// Waits, and shows `reader` the bytes if they are proved. Gives the buffer back.
    pub fn open(self, gpu: &Gpu, reader: impl FnOnce(&[u8])) -> Result<wgpu::Buffer, GpuError> {
        if !self.is_proved(gpu)? {
            return Err(gpu.fail("the driver dropped some of its work, as it does when the GPU hangs or has no memory"));
        }
        let view = self.staging.get_mapped_range(..).map_err(|error| gpu.fail(error))?;
        reader(&view[..view.len() - RECEIPT_BYTES as usize]);
        drop(view);
        self.staging.unmap();
        Ok(self.staging)
    }
}
