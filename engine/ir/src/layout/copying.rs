//! Copies a field that is in no pool between its placed bytes and its elements in C order.

use super::Addressing;
use crate::Field;

/// So many elements stay in the cache while each of their scalars is copied in turn.
const BLOCK: usize = 256;

/// A number of bytes in the source, and one in the target.
type Pair = [usize; 2];

/// One digit, or several that lie in a row on both sides.
#[derive(Clone, Copy)]
struct Step {
    count: usize,
    strides: Pair,
}

impl Addressing {
    pub fn unpack(&self, field: &Field, placed: &[u8], elements: &mut [u8]) {
        self.copy(field, placed, elements, |placed, logical| [placed, logical]);
    }

    pub fn pack(&self, field: &Field, elements: &[u8], placed: &mut [u8]) {
        self.copy(field, elements, placed, |placed, logical| [logical, placed]);
    }

    fn copy(&self, field: &Field, from: &[u8], to: &mut [u8], route: impl Fn(u64, u64) -> [u64; 2]) {
        let route = |placed: u64, logical: u64| route(placed, logical).map(|bytes| bytes as usize);
        let element_bytes = field.element.bytes();
        let mut steps = vec![Step { count: 1, strides: [0; 2] }];
        for digit in self.digits.iter().filter(|digit| digit.count > 1) {
            let inner: u64 = field.shape[digit.axis + 1..].iter().map(|&size| u64::from(size)).product();
            let strides = route(digit.stride, u64::from(digit.divisor) * inner * element_bytes);
            let outer = steps.pop_if(|outer| outer.strides == strides.map(|it| it * digit.count as usize));
            steps.push(Step { count: outer.map_or(1, |outer| outer.count) * digit.count as usize, strides });
        }
        let row = steps.pop().expect("there is a first one");
        let scalars = self.components.iter().zip(&field.components);
        let scalars: Vec<_> =
            scalars.map(|(placed, logical)| (route(placed.offset, logical.offset), placed.bytes())).collect();
        let has_no_gap = scalars.iter().map(|&(_, bytes)| bytes).sum::<u64>() == element_bytes;
        let is_plain = has_no_gap && self.components == field.components && row.strides == [element_bytes as usize; 2];
        each_row(&steps, [0; 2], &mut |[source, target]| {
            if is_plain {
                let bytes = row.count * element_bytes as usize;
                return to[target..][..bytes].copy_from_slice(&from[source..][..bytes]);
            }
            for first in (0..row.count).step_by(BLOCK) {
                let block = Step { count: BLOCK.min(row.count - first), ..row };
                for &(offsets, bytes) in &scalars {
                    let from = &from[source + first * row.strides[0] + offsets[0]..];
                    let to = &mut to[target + first * row.strides[1] + offsets[1]..];
                    match bytes {
                        1 => copy_scalars::<1>(from, to, block),
                        2 => copy_scalars::<2>(from, to, block),
                        4 => copy_scalars::<4>(from, to, block),
                        _ => copy_scalars::<8>(from, to, block),
                    }
                }
            }
        });
    }
}

fn each_row(steps: &[Step], start: Pair, visit: &mut impl FnMut(Pair)) {
    let Some((step, inner)) = steps.split_first() else { return visit(start) };
    (0..step.count).for_each(|k| each_row(inner, [0, 1].map(|side| start[side] + k * step.strides[side]), visit));
}

fn copy_scalars<const BYTES: usize>(from: &[u8], to: &mut [u8], Step { count, strides }: Step) {
    // Whole chunks need no check of bounds. The last scalar may have none.
    let ([source_end, target_end], [source, target]) =
        (strides.map(|it| (count - 1) * it), strides.map(|it| it.max(BYTES)));
    let pairs = to[..target_end].chunks_exact_mut(target).zip(from[..source_end].chunks_exact(source));
    pairs.for_each(|(to, from)| to[..BYTES].copy_from_slice(&from[..BYTES]));
    to[target_end..][..BYTES].copy_from_slice(&from[source_end..][..BYTES]);
}
