//! Finds a range in the data without leaving the device.

use std::ops::Range;

use vortica_shaders::Shader;

use super::easel::{Easel, Inputs};
use super::uniforms::{RANGE, SUBJECT_RANGE, Word};
use crate::score::{Binding, Buffer, Encoding, Found, Num};

const RANGE_BYTES: u32 = 8;

/// 64 for each of 64 invocations: enough to make their atomics rare, and far below lavapipe's limit on loops.
const ELEMENTS_PER_WORKGROUP: u32 = 64 * 64;
const MAX_WORKGROUPS: u32 = 65_535;

/// As `Layer.range` in `layer.wgsl`. The key of a number's negative is the complement of its own.
pub fn keys_of([low, high]: [Num; 2]) -> [Word; 2] {
    [-low, high].map(|end| Word(Encoding::Key, end))
}

pub fn find_colors(easel: &mut Easel, inputs: &Inputs, layer: u32) -> Found {
    find(easel, inputs, ("find_colors", layer), inputs.uniform.color_shape, RANGE)
}

pub fn find_subject(easel: &mut Easel, inputs: &Inputs, entry: &'static str, layer: u32) -> Found {
    find(easel, inputs, (entry, layer), inputs.uniform.shape, SUBJECT_RANGE)
}

/// The range follows the data from picture to picture, in a buffer that is an `Extremes` of `range.wgsl`.
fn find(easel: &mut Easel, inputs: &Inputs, task: (&'static str, u32), shape: [u32; 3], bytes: Range<u32>) -> Found {
    let workgroups = shape.iter().product::<u32>().div_ceil(ELEMENTS_PER_WORKGROUP).min(MAX_WORKGROUPS);
    let (entry, layer) = task;
    let buffer = Buffer::Lasting { purpose: (entry, layer.into()), bytes: (2 * RANGE_BYTES).into() };
    easel.clear(&buffer, RANGE_BYTES);
    for (entry, workgroups) in [(entry, workgroups), ("settle", 1)] {
        easel.dispatch(inputs, (Shader::Range, entry), [&[Binding::Writes(buffer.clone())], &[]], [workgroups, 1, 1]);
    }
    Found { buffer, bytes }
}
