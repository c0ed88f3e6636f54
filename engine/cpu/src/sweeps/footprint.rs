//! Which slices of each field an iteration touches. A *slice* is all that has one index along the first axis.

use vortica_ir::passes::Interval;
use vortica_ir::plan::Kernel;
use vortica_ir::{BinaryOp, Expr, Inst, Operand, Reg};

/// How many operations lie between the first axis's index and an access's.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub reads: Option<Reach>,
    pub writes: Option<Reach>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// So far from the iteration's own slice, around a ring of that many slices if there is one.
    Near {
        offsets: Interval,
        ring: Option<u32>,
    },
    Anywhere,
}

impl Reach {
    pub fn union(self, other: Reach) -> Reach {
        match (self, other) {
            (Reach::Near { offsets: a, ring }, Reach::Near { offsets: b, ring: other })
                if ring.or(other) == other.or(ring) =>
            {
                Reach::Near { offsets: Interval::new(a.low.min(b.low), a.high.max(b.high)), ring: ring.or(other) }
            }
            _ => Reach::Anywhere,
        }
    }

    /// How far apart two iterations can be that touch one slice.
    pub fn distance(self, other: Reach) -> Option<u64> {
        let (Reach::Near { offsets: a, .. }, Reach::Near { offsets: b, .. }) = (self, other) else { return None };
        Some(a.high.abs_diff(b.low).max(a.low.abs_diff(b.high)))
    }
}

/// Of each field, if the kernel does nothing but a stencil's plain loads and stores.
pub fn of(kernel: &Kernel, lane_axis: usize) -> Option<Vec<Footprint>> {
    let slices = kernel.constant_counts().into_iter().collect::<Option<Vec<i64>>>()?[0];
    let is_other = &mut |inst: &Inst| {
        use Inst::*;
        matches!(inst.plain(), Atomic { .. } | Reduce(..) | Check { .. } | Print { .. } | Loop(_) | Forall(_))
    };
    if lane_axis == 0 || kernel.function.body.any(is_other) {
        return None;
    }
    let definitions = kernel.function.body.definitions(kernel.function.types.len());
    let mut footprints = vec![Footprint::default(); kernel.fields.len()];
    kernel.function.body.walk(&mut |inst| {
        let Some(access) = inst.access() else { return };
        let (footprint, first) = (&mut footprints[access.field.index()], access.index.first());
        let reach = first.and_then(|&index| near(index, &definitions, slices, MAX_DEPTH)).unwrap_or(Reach::Anywhere);
        let known = if inst.written().is_some() { &mut footprint.writes } else { &mut footprint.reads };
        *known = Some(known.map_or(reach, |known| known.union(reach)));
    });
    Some(footprints)
}

fn near(index: Operand, definitions: &[Option<&Expr>], slices: i64, depth: u32) -> Option<Reach> {
    let own = Reach::Near { offsets: Interval::new(0, 0), ring: None };
    if index == Operand::Reg(Reg(0)) {
        return Some(own);
    }
    let &Expr::Binary(op, inner, constant) = definitions[index.reg()?.index()]? else { return None };
    let (reach, constant) = (near(inner, definitions, slices, depth.checked_sub(1)?)?, constant.integer()?);
    let Reach::Near { offsets, ring: None } = reach else { return None };
    match op {
        // Such a sum cannot wrap around.
        BinaryOp::Add if constant.abs() <= 1 << 20 => {
            Some(Reach::Near { offsets: Interval::new(offsets.low + constant, offsets.high + constant), ring: None })
        }
        BinaryOp::FloorMod if constant >= slices => Some(Reach::Near { offsets, ring: Some(constant as u32) }),
        // A clamp to a range that holds the iteration's own slice moves an index toward that.
        BinaryOp::Max if constant <= 0 => Some(reach.union(own)),
        BinaryOp::Min if constant >= slices - 1 => Some(reach.union(own)),
        _ => None,
    }
}
