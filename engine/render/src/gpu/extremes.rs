//! Finds a range in the data without leaving the device.

use std::mem::offset_of;

use glam::{DVec2, UVec3};
use vortica_shaders::Shader;

use super::bindings::Binding;
use super::easel::{Easel, Found, Inputs};
use super::resources::buffer;
use super::uniforms::LayerUniform;

const RANGE_BYTES: usize = size_of::<[u32; 2]>();

/// 64 for each of 64 invocations: enough to make their atomics rare, and far below lavapipe's limit on loops.
const ELEMENTS_PER_WORKGROUP: u32 = 64 * 64;
const MAX_WORKGROUPS: u32 = 65_535;

/// As `Layer.range` in `layer.wgsl`.
pub fn keys_of(ends: DVec2) -> [u32; 2] {
    let ordered = |end: f32| if end.is_sign_negative() { !end.to_bits() } else { end.to_bits() | 1 << 31 };
    [!ordered(ends.x as f32), ordered(ends.y as f32)]
}

/// One range that follows the data from picture to picture, as `Extremes` in `range.wgsl`.
pub struct Extremes(wgpu::Buffer);

impl Extremes {
    pub fn new(device: &wgpu::Device) -> Extremes {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
        Extremes(buffer(device, "extremes", 2 * RANGE_BYTES, usage))
    }

    pub fn find_colors(&self, easel: &mut Easel, inputs: &Inputs) -> Found {
        self.find(easel, inputs, "find_colors", inputs.uniform.color_shape, offset_of!(LayerUniform, range))
    }

    pub fn find_subject(&self, easel: &mut Easel, inputs: &Inputs, entry: &'static str) -> Found {
        self.find(easel, inputs, entry, inputs.uniform.shape, offset_of!(LayerUniform, subject_range))
    }

    fn find(&self, easel: &mut Easel, inputs: &Inputs, entry: &'static str, shape: [u32; 3], offset: usize) -> Found {
        let workgroups = shape.iter().product::<u32>().div_ceil(ELEMENTS_PER_WORKGROUP).min(MAX_WORKGROUPS);
        easel.encoder.clear_buffer(&self.0, 0, Some(RANGE_BYTES as u64));
        let groups = [easel.bind(&[Binding::Writes(&self.0)])];
        for (entry, workgroups) in [(entry, workgroups), ("settle", 1)] {
            easel.dispatch(inputs, (Shader::Range, entry), &groups, UVec3::new(workgroups, 1, 1));
        }
        Found { buffer: self.0.clone(), in_uniform: offset..offset + RANGE_BYTES }
    }
}
