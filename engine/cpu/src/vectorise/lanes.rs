//! How a value lies across the lanes, and doing something for one lane at a time.

use vortica_ir::{BinaryOp, Operand, Reg, Ty, UnaryOp};

use super::Emitter;
use super::code::{Code, Parts, vectors_a_group};
use crate::vector::{Kind, Op, Value};

#[derive(Clone)]
pub(super) enum Lane {
    Uniform(Value),
    /// The first lane's value, and the step to the next.
    Linear(Value, i32),
    Varying(Parts),
}

/// One lane, whose position in its group is known only while the code runs.
#[derive(Clone, Copy)]
pub(super) struct OneLane {
    pub group: usize,
    pub position: Value,
}

impl OneLane {
    /// Its scalar of a value that is no `bool`.
    pub fn of(self, code: &mut Code, parts: &[Value]) -> Value {
        if code.ty(parts) != Ty::F64 {
            return code.b.lane(parts[self.group], self.position);
        }
        let (b, halves) = (&mut code.b, [parts[2 * self.group], parts[2 * self.group + 1]]);
        let lanes = b.features.width as i64 / 2;
        let (within, is_low) =
            (b.binary_with(BinaryOp::And, self.position, lanes - 1), b.binary_with(BinaryOp::Lt, self.position, lanes));
        let [low, high] = halves.map(|vector| b.lane(vector, within));
        b.select(is_low, low, high)
    }

    /// The vectors of its group, with `scalar` in this lane.
    pub fn insert(self, code: &mut Code, scalar: Value, group: &[Value]) -> Parts {
        let (positions, own) = (code.b.words(Ty::I32, |lane| lane as u32), code.b.splat(self.position));
        let (is_own, scalars) = (code.b.binary(BinaryOp::Eq, positions, own), code.spread(scalar, 1));
        code.blend(&[is_own], &scalars, group)
    }
}

impl Emitter<'_, '_> {
    pub(super) fn ty(&self, operand: Operand) -> Ty {
        operand.ty(self.types)
    }

    pub(super) fn lane_count(&self) -> usize {
        (self.groups * self.code.width()).max(1)
    }

    pub(super) fn set(&mut self, reg: Reg, value: Lane) {
        self.values[reg.index()] = Some(value);
    }

    /// From a scalar or from vectors.
    pub(super) fn set_parts(&mut self, reg: Reg, parts: Parts) {
        let value = if self.code.groups(&parts) == 0 { Lane::Uniform(parts[0]) } else { Lane::Varying(parts) };
        self.set(reg, value);
    }

    pub(super) fn get(&mut self, operand: Operand) -> Lane {
        match operand {
            Operand::Const(value) => Lane::Uniform(self.code.b.scalar(value)),
            Operand::Reg(reg) => self.values[reg.index()].clone().expect("defined before it is used"),
        }
    }

    /// The first lane of a value that is uniform or linear.
    pub(super) fn scalar(&mut self, operand: Operand) -> Value {
        self.parts_in(operand, 0)[0]
    }

    /// The value's vectors, or in scalar code the value itself.
    pub(super) fn parts(&mut self, operand: Operand) -> Parts {
        self.parts_in(operand, self.groups)
    }

    /// With no groups, it is the first lane's scalar.
    pub(super) fn parts_in(&mut self, operand: Operand, groups: usize) -> Parts {
        match self.get(operand) {
            Lane::Linear(first, step) if groups > 0 => self.code.ramp(first, step, groups),
            Lane::Uniform(scalar) | Lane::Linear(scalar, _) => self.code.spread(scalar, groups),
            Lane::Varying(vectors) => vectors,
        }
    }

    /// One lane's scalar, with a `bool` as 0 or 1. Without a lane, the value is uniform.
    pub(super) fn extract(&mut self, operand: Operand, lane: Option<OneLane>) -> Value {
        match (self.get(operand), lane) {
            (Lane::Varying(vectors), Some(lane)) => {
                let vectors = self.code.storable(&vectors);
                lane.of(self.code, &vectors)
            }
            (Lane::Linear(first, step), Some(OneLane { group, position })) => {
                let b = &mut self.code.b;
                let lane = b.binary_with(BinaryOp::Add, position, (group * b.features.width) as i64);
                let steps = b.binary_with(BinaryOp::Mul, lane, step.into());
                let steps = b.cast(steps, b.kind(first).ty());
                b.binary(BinaryOp::Add, first, steps)
            }
            (Lane::Uniform(scalar), _) => self.code.storable(&[scalar])[0],
            _ => unreachable!("classed as uniform"),
        }
    }

    /// The running lanes among those of `mask`.
    pub(super) fn running_in(&mut self, mask: Parts) -> Parts {
        self.mask.as_ref().map_or(mask.clone(), |running| self.code.zip(BinaryOp::And, running, &mask))
    }

    pub(super) fn invert(&mut self, mask: &[Value]) -> Parts {
        self.code.map(UnaryOp::Not, mask)
    }

    /// A loop over the lanes of one group that are in `mask`. `emit` takes the variables, and gives their next values.
    pub(super) fn each_lane_of(
        &mut self,
        group: usize,
        mask: Option<Value>,
        inits: &[Value],
        emit: impl FnOnce(&mut Self, OneLane, &[Value]) -> Parts,
    ) -> Parts {
        let b = &mut self.code.b;
        let bits = match mask {
            Some(mask) => b.pure(Kind::Scalar(Ty::U32), Op::Bits(mask)),
            None => b.scalar(u32::MAX >> (32 - b.features.width)),
        };
        let params = b.open_loop(&[&[bits], inits].concat());
        let (left, variables) = (params[0], &params[1..]);
        let has_more = b.binary_with(BinaryOp::Ne, left, 0);
        b.leave_unless(has_more, variables);
        let position = b.pure(Kind::Scalar(Ty::I32), Op::LowestBit(left));
        let next = emit(self, OneLane { group, position }, variables);
        let lowered = self.code.b.binary_with(BinaryOp::Add, left, -1);
        let later = self.code.b.binary(BinaryOp::And, left, lowered);
        self.code.b.close_loop([&[later], &next[..]].concat()).into()
    }

    /// Runs `emit` for each running lane, or once in scalar code. With a type, it gathers the scalars that `emit` gives.
    pub(super) fn each_running_lane(
        &mut self,
        result: Option<Ty>,
        mut emit: impl FnMut(&mut Self, Option<OneLane>) -> Option<Value>,
    ) -> Parts {
        if self.groups == 0 {
            return emit(self, None).into_iter().collect();
        }
        let zero = |ty: Ty| Parts::from_elem(self.code.b.pure(Kind::Vector(ty), Op::Const(0)), vectors_a_group(ty));
        let (zeros, mask, groups) = (result.map(zero).unwrap_or_default(), self.mask.clone(), self.groups);
        let group = |group: usize| {
            self.each_lane_of(group, mask.as_ref().map(|mask| mask[group]), &zeros, |this, lane, so_far| {
                let scalar = emit(this, Some(lane)).filter(|_| result.is_some());
                scalar.map(|scalar| lane.insert(this.code, scalar, so_far)).unwrap_or_default()
            })
        };
        (0..groups).flat_map(group).collect()
    }
}
