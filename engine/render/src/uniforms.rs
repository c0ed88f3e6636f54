//! The structs of `layer.wgsl`, byte for byte. That file says what each member means.

use bytemuck::{Pod, Zeroable};

pub const MAX_DIGITS: usize = 32;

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
    pub strides: [u32; 2],
    pub digit_count: u32,
    padding: u32,
    pub digits: [DigitUniform; MAX_DIGITS],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LayerUniform {
    pub range: [u32; 2],
    pub shape: [u32; 2],
    pub scale: [f32; 2],
    pub shift: [f32; 2],
    pub first_cell: [u32; 2],
    pub cells_per_texel: [f32; 2],
    pub target_size: [f32; 2],
    pub opacity: f32,
    pub colormap: u32,
    pub sources: [SourceUniform; 4],
}
