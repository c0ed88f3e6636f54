//! Which passes of a loop have checkpoints.
//!
//! Write a pass's number in a base that is a power of two. To take back pass `i`, there are checkpoints before the
//! passes whose numbers begin with the digits of `i`, go on with one that is no greater, and end in zeros. They form a
//! stack, in which one's slot is the sum of its digits. Each digit then costs one more run of the loop.

use crate::derivative::work::Work;
use crate::{Emit, Operand, Ty};

/// What fits in a processor's caches.
const CACHED_BYTES: f64 = (8 << 20) as f64;
/// With fewer checkpoints in a row than this, a cache does not make up for running the loop so often.
const LEAST_CACHED_BITS: u32 = 3;
/// For all the checkpoints of one loop, and for those of one field, which must fit in a buffer of a GPU.
const MAX_BYTES: f64 = (256 << 20) as f64;
const MAX_FIELD_BYTES: f64 = (120 << 20) as f64;
/// A pass with this many instructions for each byte of its state costs more to repeat than to fetch from far memory.
const INSTRUCTIONS_A_BYTE: f64 = 8.0;
/// In local arrays: of one thread, and of the host.
const MAX_LOCAL_SCALARS: [f64; 2] = [1024.0, 65536.0];
/// A loop of unknown length has at least this many slots, and so may have 2^21 passes. One that keeps no field has more.
const MIN_SLOTS: [u32; 2] = [21, 31];
const MAX_SLOTS: [u32; 2] = [256, 64];

/// The size of one checkpoint.
#[derive(Default)]
pub(super) struct Size {
    pub bytes: f64,
    /// Of the largest field.
    pub field_bytes: f64,
    /// Of variables and local arrays.
    pub scalars: f64,
    /// Of one pass.
    pub instructions: f64,
}

impl Size {
    fn most_slots(&self, is_on_host: bool) -> f64 {
        let local = MAX_LOCAL_SCALARS[usize::from(is_on_host)] / self.scalars;
        (MAX_BYTES / self.bytes).min(MAX_FIELD_BYTES / self.field_bytes).min(local)
    }

    fn is_costly_to_repeat(&self) -> bool {
        self.instructions >= INSTRUCTIONS_A_BYTE * self.bytes
    }

    /// Whether each pass should have a checkpoint.
    pub fn suits_all(&self, passes: i64, is_on_host: bool) -> bool {
        let is_worth_it = passes as f64 * self.bytes <= CACHED_BYTES || self.is_costly_to_repeat();
        passes <= 2 || (is_worth_it && passes as f64 <= self.most_slots(is_on_host))
    }

    /// How many slots a loop gets, and the bits of a digit if its count is known.
    pub fn slots(&self, passes: Option<i64>, is_on_host: bool) -> (u32, Option<u32>) {
        let (most, is_local) = (self.most_slots(is_on_host), usize::from(self.bytes == 0.0));
        let Some(passes) = passes else { return ((most as u32).clamp(MIN_SLOTS[is_local], MAX_SLOTS[is_local]), None) };
        let width = (passes - 1).ilog2() + 1;
        let slots = |bits: u32| {
            let lower = width.div_ceil(bits) - 1;
            ((passes - 1) >> (lower * bits)) as u32 + lower * ((1 << bits) - 1) + 1
        };
        let mut choices =
            (2..=width).map(|digits| width.div_ceil(digits)).filter(|&bits| f64::from(slots(bits)) <= most);
        let widest = choices.clone().next().unwrap_or(1);
        let is_cached = |&bits: &u32| bits >= LEAST_CACHED_BITS && f64::from(1 << bits) * self.bytes <= CACHED_BYTES;
        let bits = choices.find(is_cached).filter(|_| !self.is_costly_to_repeat()).unwrap_or(widest);
        (slots(bits), Some(bits))
    }
}

/// The widest digit with which so many slots serve so many passes. It is a fault if none does.
pub(super) fn bits(work: &mut Work, slots: u32, passes: Operand) -> Operand {
    let served = |bits: u32| {
        let (whole, rest) = ((slots - 1) / ((1 << bits) - 1), (slots - 1) % ((1 << bits) - 1));
        (f64::from(rest + 1) * 2f64.powi((whole * bits) as i32)) as i32
    };
    if served(1) < i32::MAX {
        let is_served = work.less(passes, served(1) + 1);
        let message = format!(
            "a loop of over {} passes with so large a state needs a constant count to be differentiated",
            served(1)
        );
        work.fault_unless(is_served, &message);
    }
    (2..=slots.ilog2()).fold(1.into(), |narrower, bits| {
        let is_too_long = work.less(served(bits), passes);
        work.out.select(is_too_long, narrower, (bits as i32).into())
    })
}

/// The power of the base that has `ones` binary digits after its first, or the next below that.
fn power(work: &mut Work, ones: Operand, bits: Operand) -> Operand {
    let ones = work.out.convert(ones, Ty::U32);
    let exponent = work.count_ones(ones);
    let excess = work.remainder(exponent, bits);
    let exponent = work.sub(exponent, excess);
    work.shl(1, exponent)
}

/// The pass of the checkpoint after the one before pass `from`, on the way to pass `to`. It is negative if there is none.
pub(super) fn next(work: &mut Work, from: Operand, to: Operand, bits: Operand) -> Operand {
    let distance = work.sub(to, from);
    let half = work.shr(distance, 1);
    let ones = [1, 2, 4, 8, 16].into_iter().fold(half, |ones, shift| {
        let lower = work.shr(ones, shift);
        work.or(ones, lower)
    });
    let (stride, is_further) = (power(work, ones, bits), work.less(0, distance));
    let next = work.add(from, stride);
    work.out.select(is_further, next, (-1).into())
}

/// The pass of the checkpoint below the one before `pass`.
pub(super) fn previous(work: &mut Work, pass: Operand, bits: Operand) -> Operand {
    let (lower, inverse) = (work.sub(pass, 1), work.not(pass));
    let trailing = work.and(lower, inverse);
    let stride = power(work, trailing, bits);
    work.sub(pass, stride)
}
