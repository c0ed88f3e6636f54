//! The ends of a layer's colormap: as given, or found in the data without leaving the device.

use std::mem::offset_of;

use vortica_ir::Layer;

use crate::Picture;
use crate::pipelines::{Pipelines, bind_group};
use crate::renderer::LayerPass;
use crate::source::Coloring;
use crate::uniforms::LayerUniform;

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
pub fn follows_data(picture: &Picture, layer: &Layer, coloring: Coloring) -> bool {
    layer.range.is_none()
        && matches!(coloring, Coloring::Scalar | Coloring::Complex)
        && picture.shape(&layer.color) != [1, 1]
}

pub struct RangeFinder {
    extremes: wgpu::Buffer,
    group: wgpu::BindGroup,
}

impl RangeFinder {
    pub fn new(device: &wgpu::Device, pipelines: &Pipelines) -> RangeFinder {
        let extremes = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("extremes"),
            size: RANGE_BYTES,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        RangeFinder { group: bind_group(device, &pipelines.extremes_layout, [extremes.as_entire_binding()]), extremes }
    }

    /// Overwrites the range in the layer's `uniforms`.
    pub fn encode(&self, layer: &mut LayerPass, uniforms: &wgpu::Buffer) {
        let workgroups = (layer.shape[0] * layer.shape[1]).div_ceil(ELEMENTS_PER_WORKGROUP).min(MAX_WORKGROUPS);
        layer.encoder.clear_buffer(&self.extremes, 0, None);
        let mut pass = layer.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(layer.pipelines.range(layer.variant));
        pass.set_bind_group(0, &layer.group, &[]);
        pass.set_bind_group(1, &self.group, &[]);
        pass.dispatch_workgroups(workgroups, 1, 1);
        drop(pass);
        let offset = offset_of!(LayerUniform, range) as u64;
        layer.encoder.copy_buffer_to_buffer(&self.extremes, 0, uniforms, offset, RANGE_BYTES);
    }
}
