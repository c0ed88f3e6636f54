//! Which slices of each field an iteration touches. A *slice* is all that has one index along the first axis.

use vortica_ir::passes::Interval;
use vortica_ir::plan::Kernel;
use vortica_ir::{BinaryOp, Expr, Operand, Reg};

/// How many operations lie between the first axis's index and an access's.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub reads: Option<Reach>,
    pub writes: Option<Reach>,
    /// How many times as large the field is as the part that one launch reaches.
    pub layers: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// So far from the iteration's own slice, around a ring of that many slices if there is one.
    Near {
        offsets: Interval,
        ring: Option<u32>,
        /// The digit that counts slices. Those before it are the same in all iterations, as a checkpoint's slot is.
        digit: usize,
    },
    Anywhere,
}

impl Reach {
    pub fn union(self, other: Reach) -> Reach {
        match (self, other) {
            (Reach::Near { offsets: a, ring, digit }, Reach::Near { offsets: b, ring: other, digit: other_digit })
                if ring.or(other) == other.or(ring) && digit == other_digit =>
            {
                Reach::Near {
                    offsets: Interval::new(a.low.min(b.low), a.high.max(b.high)),
                    ring: ring.or(other),
                    digit,
                }
            }
            _ => Reach::Anywhere,
        }
    }

    /// How far apart two iterations can be that touch one slice.
    pub fn distance(self, other: Reach) -> Option<u64> {
        let (Reach::Near { offsets: a, digit, .. }, Reach::Near { offsets: b, digit: other, .. }) = (self, other)
        else {
            return None;
        };
        (digit == other).then(|| a.high.abs_diff(b.low).max(a.low.abs_diff(b.high)))
    }
}

/// Of each field, if the counts are constants and a slice holds whole rows of lanes.
pub fn of(kernel: &Kernel, lane_axis: usize) -> Option<Vec<Footprint>> {
    let slices = kernel.constant_counts().into_iter().collect::<Option<Vec<i64>>>()?[0];
    if lane_axis == 0 {
        return None;
    }
    let definitions = kernel.function.body.definitions(kernel.function.types.len());
    let inputs = kernel.counts.len()..kernel.function.params as usize;
    let mut footprints = vec![Footprint { layers: u64::MAX, ..Footprint::default() }; kernel.fields.len()];
    kernel.function.body.walk(&mut |inst| {
        let Some(access) = inst.access() else { return };
        let is_fixed = |index: &&Operand| index.reg().is_none_or(|reg| inputs.contains(&reg.index()));
        let (footprint, digit) =
            (&mut footprints[access.field.index()], access.index.iter().take_while(is_fixed).count());
        let reach = access.index.get(digit).and_then(|&index| near(index, digit, &definitions, slices, MAX_DEPTH));
        let layers = kernel.fields[access.field.index()].digits[..digit].iter().map(|it| u64::from(it.count)).product();
        let (reach, layers) = reach.map_or((Reach::Anywhere, 1), |reach| (reach, layers));
        footprint.layers = footprint.layers.min(layers);
        let known = if inst.written().is_some() { &mut footprint.writes } else { &mut footprint.reads };
        *known = Some(known.map_or(reach, |known| known.union(reach)));
    });
    Some(footprints)
}

fn near(index: Operand, digit: usize, definitions: &[Option<&Expr>], slices: i64, depth: u32) -> Option<Reach> {
    let own = Reach::Near { offsets: Interval::new(0, 0), ring: None, digit };
    if index == Operand::Reg(Reg(0)) {
        return Some(own);
    }
    let &Expr::Binary(op, inner, constant) = definitions[index.reg()?.index()]? else { return None };
    let (reach, constant) = (near(inner, digit, definitions, slices, depth.checked_sub(1)?)?, constant.integer()?);
    let Reach::Near { offsets, ring: None, .. } = reach else { return None };
    match op {
        // Such a sum cannot wrap around.
        BinaryOp::Add if constant.abs() <= 1 << 20 => Some(Reach::Near {
            offsets: Interval::new(offsets.low + constant, offsets.high + constant),
            ring: None,
            digit,
        }),
        BinaryOp::FloorMod if constant >= slices => Some(Reach::Near { offsets, ring: Some(constant as u32), digit }),
        // A clamp to a range that holds the iteration's own slice moves an index toward that.
        BinaryOp::Max if constant <= 0 => Some(reach.union(own)),
        BinaryOp::Min if constant >= slices - 1 => Some(reach.union(own)),
        _ => None,
    }
}
