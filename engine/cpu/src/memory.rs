//! Zeroed buffers with room to read past either end, and merging a private copy into its field.

use std::io;
use std::ops::{Add, Range};

use memmap2::MmapMut;
use vortica_ir::Ty;

use crate::abi::GUARD_BYTES;

pub struct Buffer {
    map: MmapMut,
}

impl Buffer {
    /// The system gives pages when they are first touched.
    pub fn new(bytes: usize) -> io::Result<Buffer> {
        let map = MmapMut::map_anon(bytes + 2 * GUARD_BYTES)?;
        // Large pages take far fewer faults to fill, and fewer TLB entries to stream through. It is only advice.
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Ok(Buffer { map })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let end = self.map.len() - GUARD_BYTES;
        &mut self.map[GUARD_BYTES..end]
    }

    /// Of the first byte.
    pub fn address(&mut self) -> u64 {
        (self.map.as_mut_ptr().expose_provenance() + GUARD_BYTES) as u64
    }
}

/// The part of a field that a launch scattered into, and a thread's private copy of it.
#[derive(Clone, Copy)]
pub struct Merge<'a> {
    field: u64,
    copy: u64,
    bytes: usize,
    ty: Ty,
    memory: std::marker::PhantomData<&'a mut ()>,
}

impl<'a> Merge<'a> {
    pub fn new(field: &'a mut [u8], copy: &'a mut [u8], ty: Ty) -> Merge<'a> {
        let [field_address, copy_address] =
            [field.as_mut_ptr(), copy.as_mut_ptr()].map(|start| start.expose_provenance() as u64);
        assert!(
            field.len() <= copy.len() && (field_address | copy_address) % ty.bytes() == 0,
            "the copy matches its field"
        );
        Merge { field: field_address, copy: copy_address, bytes: field.len(), ty, memory: std::marker::PhantomData }
    }

    /// Adds the copy to the field and zeroes it, on all threads.
    pub fn run(self, pool: &crate::pool::Pool) {
        const CHUNK_BYTES: usize = 32 << 10;
        let chunk = |index: usize| {
            let bytes = index * CHUNK_BYTES..self.bytes.min((index + 1) * CHUNK_BYTES);
            // SAFETY: both ranges are borrowed mutably for `'a` and aligned for `ty`, and the pool gives each chunk
            // to one thread. All bit patterns are valid numbers.
            unsafe {
                match self.ty {
                    Ty::F32 => self.add::<f32>(bytes),
                    Ty::F64 => self.add::<f64>(bytes),
                    _ => self.add::<std::num::Wrapping<u32>>(bytes),
                }
            }
        };
        if self.bytes <= CHUNK_BYTES { chunk(0) } else { pool.run(self.bytes.div_ceil(CHUNK_BYTES), &chunk) }
    }

    /// # Safety
    /// No other thread may touch these bytes of either range, and `T` must be the merge's type.
    unsafe fn add<T: bytemuck::Pod + Add<Output = T> + PartialEq>(&self, bytes: Range<usize>) {
        /// Scalars that are tested for zero at once.
        const BLOCK: usize = 64;
        let [field, copy] = [self.field, self.copy].map(|start| {
            let first = std::ptr::with_exposed_provenance_mut::<T>(start as usize + bytes.start);
            // SAFETY: as the caller promises.
            unsafe { std::slice::from_raw_parts_mut(first, bytes.len() / size_of::<T>()) }
        });
        for (field, copy) in field.chunks_mut(BLOCK).zip(copy.chunks_mut(BLOCK)) {
            if bytemuck::cast_slice::<T, u32>(copy).iter().fold(0, |any, word| any | word) != 0 {
                // Where nothing was added, the bytes may be another field's, and of another type.
                field
                    .iter_mut()
                    .zip(&*copy)
                    .for_each(|(sum, &part)| *sum = if part == T::zeroed() { *sum } else { *sum + part });
                copy.fill(T::zeroed());
            }
        }
    }
}
