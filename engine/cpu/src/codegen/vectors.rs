//! How a value lies across the lanes, and moving between those forms.
//!
//! A group of four lanes is one vector, or two for `f64`. A `bool` is an `i8` as a scalar, and all ones or all zeros
//! in each 32-bit lane of a vector.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, Endianness, InstBuilder, MemFlagsData, types};
use smallvec::SmallVec;
use vortica_ir::{Const, Operand, Reg, Ty};

use super::{Emitter, Frame, scalar_type};
use crate::strategy::GROUP;

pub(super) type Vectors = SmallVec<[ir::Value; 4]>;

#[derive(Clone)]
pub(super) enum Lane {
    Uniform(ir::Value),
    /// The first lane's value, and the step to the next.
    Linear(ir::Value, i32),
    Varying(Vectors),
}

pub(super) fn vector_type(ty: Ty) -> ir::Type {
    match ty {
        Ty::F32 => types::F32X4,
        Ty::F64 => types::F64X2,
        _ => types::I32X4,
    }
}

impl Frame<'_, '_> {
    pub(super) fn constant(&mut self, value: Const) -> ir::Value {
        match value.ty {
            Ty::F32 => self.b.ins().f32const(f32::from_bits(value.bits as u32)),
            Ty::F64 => self.b.ins().f64const(f64::from_bits(value.bits)),
            ty => self.b.ins().iconst(scalar_type(ty), value.bits as i64),
        }
    }
}

impl Emitter<'_, '_, '_> {
    pub(super) fn ty(&self, operand: Operand) -> Ty {
        operand.ty(self.types)
    }

    pub(super) fn type_of(&self, value: ir::Value) -> ir::Type {
        self.frame.b.func.dfg.value_type(value)
    }

    pub(super) fn lane_count(&self) -> usize {
        (self.groups * GROUP).max(1)
    }

    pub(super) fn vector_count(&self, ty: Ty) -> usize {
        self.groups * ty.bytes() as usize / 4
    }

    pub(super) fn set(&mut self, reg: Reg, value: Lane) {
        self.values[reg.index()] = Some(value);
    }

    pub(super) fn get(&mut self, operand: Operand) -> Lane {
        match operand {
            Operand::Const(value) => Lane::Uniform(self.frame.constant(value)),
            Operand::Reg(reg) => self.values[reg.index()].clone().expect("defined before it is used"),
        }
    }

    /// The first lane of a value that is uniform or linear.
    pub(super) fn scalar(&mut self, operand: Operand) -> ir::Value {
        match self.get(operand) {
            Lane::Uniform(value) | Lane::Linear(value, _) => value,
            Lane::Varying(_) => unreachable!("classed as uniform or linear"),
        }
    }

    pub(super) fn vectors(&mut self, operand: Operand) -> Vectors {
        match operand {
            Operand::Const(value) => SmallVec::from_elem(self.splat_constant(value), self.vector_count(value.ty)),
            Operand::Reg(_) => {
                let value = self.get(operand);
                self.spread(self.ty(operand), &value)
            }
        }
    }

    pub(super) fn splat_constant(&mut self, value: Const) -> ir::Value {
        let (low, high) = (value.bits as u32, (value.bits >> 32) as u32);
        let words = match value.ty {
            Ty::Bool => [low.wrapping_neg(); 4],
            Ty::F64 => [low, high, low, high],
            _ => [low; 4],
        };
        self.vector_constant(vector_type(value.ty), words)
    }

    fn vector_constant(&mut self, ty: ir::Type, words: [u32; 4]) -> ir::Value {
        let constant = self.frame.b.func.dfg.constants.insert(words.map(u32::to_le_bytes).as_flattened().into());
        self.ins().vconst(ty, constant)
    }

    pub(super) fn spread(&mut self, ty: Ty, value: &Lane) -> Vectors {
        match *value {
            Lane::Varying(ref vectors) => vectors.clone(),
            Lane::Uniform(scalar) => {
                let scalar = if ty == Ty::Bool { self.ins().bmask(types::I32, scalar) } else { scalar };
                SmallVec::from_elem(self.ins().splat(vector_type(ty), scalar), self.vector_count(ty))
            }
            Lane::Linear(first, step) => {
                let (first, groups) = (self.ins().splat(types::I32X4, first), self.groups);
                let group = |group: usize| {
                    let steps = std::array::from_fn(|lane| step.wrapping_mul((group * GROUP + lane) as i32) as u32);
                    let steps = self.vector_constant(types::I32X4, steps);
                    self.ins().iadd(first, steps)
                };
                (0..groups).map(group).collect()
            }
        }
    }

    /// One lane's scalar. A `bool` comes as 0 or 1 in an `i32`, as memory holds it.
    pub(super) fn extract(&mut self, operand: Operand, lane: usize) -> ir::Value {
        let is_bool = self.ty(operand) == Ty::Bool;
        match self.get(operand) {
            Lane::Uniform(value) if is_bool => self.ins().uextend(types::I32, value),
            Lane::Uniform(value) => value,
            Lane::Linear(first, step) => self.ins().iadd_imm_s(first, i64::from(step.wrapping_mul(lane as i32))),
            Lane::Varying(vectors) => {
                let value = self.lane_of(&vectors, lane);
                if is_bool { self.ins().ineg(value) } else { value }
            }
        }
    }

    pub(super) fn lane_of(&mut self, vectors: &[ir::Value], lane: usize) -> ir::Value {
        let width = self.type_of(vectors[0]).lane_count() as usize;
        self.ins().extractlane(vectors[lane / width], (lane % width) as u8)
    }

    /// Vectors of the scalars that `scalar` gives for each lane.
    pub(super) fn assemble(&mut self, ty: Ty, mut scalar: impl FnMut(&mut Self, usize) -> ir::Value) -> Vectors {
        let (width, count) = (vector_type(ty).lane_count() as usize, self.vector_count(ty));
        let vector = |index: usize| {
            let first = scalar(self, index * width);
            (1..width).fold(self.ins().scalar_to_vector(vector_type(ty), first), |vector, lane| {
                let value = scalar(self, index * width + lane);
                self.ins().insertlane(vector, value, lane as u8)
            })
        };
        (0..count).map(vector).collect()
    }

    pub(super) fn zip(
        &mut self,
        a: &[ir::Value],
        b: &[ir::Value],
        mut op: impl FnMut(&mut Self, ir::Value, ir::Value) -> ir::Value,
    ) -> Vectors {
        a.iter().zip(b).map(|(&a, &b)| op(self, a, b)).collect()
    }

    pub(super) fn cast(&mut self, value: ir::Value, to: ir::Type) -> ir::Value {
        if self.type_of(value) == to {
            value
        } else {
            self.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
        }
    }

    /// Four of the eight 32-bit words of `a` and `b`, as a vector of type `ty`.
    pub(super) fn shuffle(&mut self, a: ir::Value, b: ir::Value, words: [u8; 4], ty: ir::Type) -> ir::Value {
        let bytes = words.map(|word| [0, 1, 2, 3].map(|byte| 4 * word + byte));
        let pattern = self.frame.b.func.dfg.immediates.push(bytes.as_flattened().into());
        let (a, b) = (self.cast(a, types::I8X16), self.cast(b, types::I8X16));
        let shuffled = self.ins().shuffle(a, b, pattern);
        self.cast(shuffled, ty)
    }

    /// Exchanges rows and columns of four vectors of 32-bit words.
    pub(super) fn transpose(&mut self, rows: [ir::Value; 4]) -> [ir::Value; 4] {
        let [low, high] = [[0, 4, 1, 5], [2, 6, 3, 7]]
            .map(|words| [0, 2].map(|k| self.shuffle(rows[k], rows[k + 1], words, types::I32X4)));
        [(low, [0, 1, 4, 5]), (low, [2, 3, 6, 7]), (high, [0, 1, 4, 5]), (high, [2, 3, 6, 7])]
            .map(|([a, b], words)| self.shuffle(a, b, words, types::I32X4))
    }

    /// One word of each 64-bit lane: the low one for `half` 0.
    pub(super) fn narrow(&mut self, wide: &[ir::Value], half: u8) -> Vectors {
        wide.chunks(2)
            .map(|pair| self.shuffle(pair[0], pair[1], [0, 2, 4, 6].map(|word| word + half), types::I32X4))
            .collect()
    }

    /// 64-bit lanes of the given low and high words.
    pub(super) fn widen(&mut self, low: &[ir::Value], high: &[ir::Value], ty: ir::Type) -> Vectors {
        let halves =
            low.iter().zip(high).flat_map(|(&low, &high)| [(low, high, [0, 4, 1, 5]), (low, high, [2, 6, 3, 7])]);
        halves.map(|(low, high, words)| self.shuffle(low, high, words, ty)).collect()
    }

    /// `a` in the lanes of `mask`, and `b` in the others.
    pub(super) fn blend(&mut self, mask: &[ir::Value], a: &[ir::Value], b: &[ir::Value]) -> Vectors {
        let ty = self.type_of(a[0]);
        let mask: Vectors = if a.len() > mask.len() { self.widen(mask, mask, ty) } else { mask.into() };
        let blend = |((&mask, &a), &b): ((&ir::Value, &ir::Value), &ir::Value)| {
            // Only x86 has a blend that is faster than selecting bits, and only for integer vectors.
            if !self.frame.isa.has_blendv_lowering(types::I32X4) {
                let mask = self.cast(mask, ty);
                return self.ins().bitselect(mask, a, b);
            }
            let [mask, a, b] = [mask, a, b].map(|vector| self.cast(vector, types::I32X4));
            let blended = self.ins().blendv(mask, a, b);
            self.cast(blended, ty)
        };
        mask.iter().zip(a).zip(b).map(blend).collect()
    }

    /// The running lanes among those of `mask`.
    pub(super) fn running_in(&mut self, mask: Vectors) -> Vectors {
        match self.mask.clone() {
            Some(running) => self.zip(&running, &mask, |this, a, b| this.ins().band(a, b)),
            None => mask,
        }
    }

    pub(super) fn invert(&mut self, mask: &[ir::Value]) -> Vectors {
        mask.iter().map(|&vector| self.ins().bnot(vector)).collect()
    }

    pub(super) fn any(&mut self, mask: &[ir::Value]) -> ir::Value {
        let either = mask[1..].iter().fold(mask[0], |a, &b| self.ins().bor(a, b));
        self.ins().vhigh_bits(types::I32, either)
    }

    pub(super) fn all(&mut self, mask: &[ir::Value]) -> ir::Value {
        let both = mask[1..].iter().fold(mask[0], |a, &b| self.ins().band(a, b));
        let bits = self.ins().vhigh_bits(types::I32, both);
        self.ins().icmp_imm_u(IntCC::Equal, bits, (1 << GROUP) - 1)
    }

    /// A bit for each lane of the mask.
    pub(super) fn bits(&mut self, mask: &[ir::Value]) -> ir::Value {
        let first = self.ins().vhigh_bits(types::I32, mask[0]);
        (1..mask.len()).fold(first, |bits, group| {
            let more = self.ins().vhigh_bits(types::I32, mask[group]);
            let more = self.ins().ishl_imm_u(more, (group * GROUP) as i64);
            self.ins().bor(bits, more)
        })
    }

    /// Runs `emit` for each running lane. It gives values of the types of `idle`, which stand in for idle lanes.
    pub(super) fn each_running_lane(
        &mut self,
        idle: &[ir::Value],
        mut emit: impl FnMut(&mut Self, usize) -> Vec<ir::Value>,
    ) -> Vec<Vec<ir::Value>> {
        let (bits, count) = (self.mask.clone().map(|mask| self.bits(&mask)), self.lane_count());
        let lane = |lane: usize| {
            let Some(bits) = bits else { return emit(self, lane) };
            let after = self.frame.block_like(idle);
            let is_running = self.ins().band_imm_u(bits, 1 << lane);
            self.frame.proceed_if(is_running, after, idle);
            let values = emit(self, lane);
            self.frame.jump(after, &values);
            self.frame.enter(after)
        };
        (0..count).map(lane).collect()
    }
}
