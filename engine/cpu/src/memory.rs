//! Zeroed buffers with room to read past either end.

use std::io;

use memmap2::MmapMut;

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
