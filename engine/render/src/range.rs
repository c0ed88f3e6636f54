//! The ends of a layer's colormap: as given, or found in the data without leaving the device.

use std::mem::offset_of;

use vortica_ir::Layer;
use vortica_shaders::Shader;

use crate::Picture;
use crate::pass::LayerPass;
use crate::pipelines::Group;
use crate::resources::buffer;
use crate::source::Coloring;
use crate::uniforms::LayerUniform;

/// How much of an automatic range's slack is left after a frame.
const MEMORY: f32 = 0.96;
const RANGE_BYTES: u64 = size_of::<[u32; 2]>() as u64;
/// 64 for each of 64 invocations: enough to make their atomics rare, and far below lavapipe's limit on loops.
const ELEMENTS_PER_WORKGROUP: u32 = 64 * 64;
const MAX_WORKGROUPS: u32 = 65_535;

/// [`LayerUniform::range`] for the layer's own range, or else for 0..1.
pub fn given(picture: &Picture, layer: &Layer) -> [u32; 2] {
    let ordered = |end: f64| {
        let end = end as f32;
        if end.is_sign_negative() { !end.to_bits() } else { end.to_bits() | 1 << 31 }
    };
    let [low, high] = layer.range.map_or([0.0, 1.0], |ends| ends.map(|end| picture.number(end)));
    [!ordered(low), ordered(high)]
}

/// One value for the whole layer has no range of its own, and is shown against 0..1.
pub fn follows_data(picture: &Picture, layer: &Layer) -> bool {
    layer.range.is_none()
        && matches!(Coloring::of(layer), Coloring::Scalar | Coloring::Complex)
        && picture.shape(&layer.color) != [1; 3]
}

/// [`LayerUniform::range_memory`]. A picture of the same frame or an earlier one starts afresh.
pub fn memory(last_frame: Option<i32>, frame: i32) -> f32 {
    last_frame.filter(|&last| last < frame).map_or(0.0, |last| MEMORY.powi(frame.saturating_sub(last)))
}

/// One range that follows the data from picture to picture.
pub struct RangeFinder {
    /// `Extremes` in `range.wgsl`.
    extremes: wgpu::Buffer,
}

impl RangeFinder {
    pub fn new(device: &wgpu::Device) -> RangeFinder {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
        RangeFinder { extremes: buffer(device, "extremes", 2 * RANGE_BYTES as usize, usage) }
    }

    pub fn find_colors(&self, layer: &mut LayerPass, uniforms: &wgpu::Buffer) {
        self.find(layer, "find_colors", layer.bound.uniform.color_shape, uniforms, offset_of!(LayerUniform, range));
    }

    pub fn find_lengths(&self, layer: &mut LayerPass, uniforms: &wgpu::Buffer) {
        self.find(layer, "find_lengths", layer.bound.uniform.shape, uniforms, offset_of!(LayerUniform, lengths));
    }

    /// Overwrites the range at `offset` in the layer's `uniforms`.
    fn find(
        &self,
        layer: &mut LayerPass,
        entry: &'static str,
        shape: [u32; 3],
        uniforms: &wgpu::Buffer,
        offset: usize,
    ) {
        let workgroups = shape.iter().product::<u32>().div_ceil(ELEMENTS_PER_WORKGROUP).min(MAX_WORKGROUPS);
        layer.encoder.clear_buffer(&self.extremes, 0, Some(RANGE_BYTES));
        for (entry, workgroups) in [(entry, workgroups), ("settle", 1)] {
            layer.dispatch(
                Shader::Range,
                entry,
                (Group::Extremes, self.extremes.as_entire_binding()),
                [workgroups, 1, 1],
            );
        }
        layer.encoder.copy_buffer_to_buffer(&self.extremes, RANGE_BYTES, uniforms, offset as u64, RANGE_BYTES);
    }
}
