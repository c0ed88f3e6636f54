//! The slices of a launch as a ring, since an index may wrap around, and its cuts into bands of equal height.

use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Ring {
    pub slices: u64,
    pub bands: usize,
}

impl Ring {
    pub fn band(self, band: usize) -> Range<u64> {
        let cut = |band: usize| self.slices * band as u64 / self.bands as u64;
        cut(band)..cut(band + 1)
    }

    /// The last slices of the band before this one.
    pub fn before(self, band: usize, slices: u64) -> Range<u64> {
        let end = self.band(band.checked_sub(1).unwrap_or(self.bands - 1)).end;
        end - slices..end
    }
}
