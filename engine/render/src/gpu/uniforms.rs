//! The structs of `layer.wgsl`, byte for byte. That file says what each member means.

use bytemuck::{Pod, Zeroable};
use vortica_ir::Levels;
use vortica_view::Camera;

pub const MAX_DIGITS: usize = 32;
pub const MAX_CODES: usize = 128;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DigitUniform {
    pub axis: u32,
    pub divisor: u32,
    pub count: u32,
    pub stride: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SourceUniform {
    pub offsets: [u32; 4],
    pub types: [u32; 4],
    pub strides: [u32; 3],
    pub digit_count: u32,
    pub digits: [DigitUniform; MAX_DIGITS],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CameraUniform {
    pub basis: [[f32; 4]; 3],
    pub eye: [f32; 3],
    pub near: f32,
    pub lens: [f32; 4],
}

impl From<&Camera> for CameraUniform {
    fn from(camera: &Camera) -> CameraUniform {
        CameraUniform {
            basis: [camera.right, camera.up, camera.forward].map(|axis| axis.as_vec3().extend(0.0).into()),
            eye: camera.eye.as_vec3().into(),
            near: camera.near as f32,
            lens: camera.lens.as_vec2().extend(0.0).extend(0.0).into(),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LightingUniform {
    pub sun: CameraUniform,
    pub color: [f32; 3],
    pub softness: f32,
    pub sky: [f32; 3],
    pub texel: f32,
    pub ambient: [f32; 3],
    pub radius: f32,
    pub centre: [f32; 3],
    pub shadowing: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LabelUniform {
    pub origin: [f32; 2],
    pub cell: [f32; 2],
    pub alignment: f32,
    pub length: u32,
    pub bar_length: f32,
    pub most_steps: f32,
    pub ink: [f32; 4],
    pub codes: [u32; MAX_CODES],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LayerUniform {
    pub range: [u32; 2],
    pub subject_range: [u32; 2],
    pub shape: [u32; 3],
    pub elements: u32,
    pub color_shape: [u32; 3],
    pub range_memory: f32,
    pub scale: [f32; 2],
    pub shift: [f32; 2],
    pub texel_scale: [f32; 2],
    pub texel_shift: [f32; 2],
    pub first_cell: [u32; 2],
    pub cells_per_texel: [u32; 2],
    pub target_size: [f32; 2],
    pub opacity: f32,
    pub colormap: u32,
    pub low: [f32; 3],
    pub measure: f32,
    pub high: [f32; 3],
    pub number: u32,
    pub pixel: f32,
    pub gap: f32,
    pub roughness: f32,
    pub metal: f32,
    pub tint: [f32; 4],
    pub camera: CameraUniform,
    pub lighting: LightingUniform,
    pub label: LabelUniform,
    pub levels: [f32; Levels::MAX_GIVEN],
    pub sources: [SourceUniform; 4],
}
