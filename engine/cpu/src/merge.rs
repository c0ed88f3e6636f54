//! Adds a thread's private copy to the field that a launch scattered into.

use std::num::Wrapping;
use std::ops::Add;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use vortica_ir::Ty;

use crate::pool::Pool;

const CHUNK_BYTES: usize = 32 << 10;
/// Scalars that are tested for zero at once.
const BLOCK: usize = 64;

/// Leaves the copy zeroed.
pub fn merge(field: &mut [u8], copy: &mut [u8], ty: Ty, pool: &Pool) {
    let add = match ty {
        Ty::F32 => add::<f32>,
        Ty::F64 => add::<f64>,
        _ => add::<Wrapping<u32>>,
    };
    // An element may end with narrower scalars.
    let length = field.len() - field.len() % ty.bytes() as usize;
    let (field, copy) = (&mut field[..length], &mut copy[..length]);
    if field.len() <= CHUNK_BYTES {
        return add(field, copy);
    }
    pool.run_each(field.chunks_mut(CHUNK_BYTES).zip(copy.chunks_mut(CHUNK_BYTES)), |(field, copy)| add(field, copy));
}

fn add<T: Pod + Add<Output = T> + PartialEq>(field: &mut [u8], copy: &mut [u8]) {
    let [field, copy] = [field, copy].map(cast_slice_mut::<u8, T>);
    for (field, copy) in field.chunks_mut(BLOCK).zip(copy.chunks_mut(BLOCK)) {
        if cast_slice::<T, u32>(copy).iter().fold(0, |any, word| any | word) != 0 {
            // Where nothing was added, the bytes may be another field's, and of another type.
            field
                .iter_mut()
                .zip(&*copy)
                .for_each(|(sum, &part)| *sum = if part == T::zeroed() { *sum } else { *sum + part });
            copy.fill(T::zeroed());
        }
    }
}
