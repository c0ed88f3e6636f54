//! Where the lanes of an access lie in memory.
//!
//! Running lanes are inside the field, by the IR's invariant. Idle lanes hold any index, so a gather points them at
//! index 0, and lanes at a short stride are left where they fall, which is within the buffer's guard bytes.

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use vortica_ir::lanes::Class;
use vortica_ir::layout::{Addressing, Spacing};
use vortica_ir::{Access, BinaryOp, Component, Expr, Inst, Operand, Selected, Ty};

use super::vectors::Vectors;
use super::{Emitter, unchecked};
use crate::abi::{GUARD_BYTES, MAX_LANES};

/// An offset or step of an index up to this cannot make it wrap around, given `Field::MAX_AXIS`.
const SMALL: i64 = 1 << 20;
/// Leaves half of the guard for what is read past a lane's address.
const MAX_LANE_STRIDE: i64 = (GUARD_BYTES / 2 / MAX_LANES) as i64;

/// Lane `k` is at `base + displacement + k * lane_stride`, plus each of its `offsets` times that one's scale.
pub(super) struct Address {
    base: ir::Value,
    displacement: i64,
    lane_stride: i64,
    offsets: Vec<(Vectors, i64)>,
    /// For reading there.
    pub flags: MemFlagsData,
}

/// A register and a constant, as a load or store takes them.
pub(super) type Pointer = (ir::Value, i32);

impl Address {
    /// The distance in bytes between lanes, if it is even.
    pub fn stride(&self) -> Option<i64> {
        self.offsets.is_empty().then_some(self.lane_stride)
    }
}

impl Emitter<'_, '_, '_> {
    pub(super) fn component(&self, access: &Access) -> Component {
        self.frame.kernel.fields[access.field.index()].components[access.component as usize]
    }

    /// How many of the first instructions do the same to neighbouring words of one element, and so can share an
    /// access in each lane: 1, 2 or 4, and for loads also 3.
    pub(super) fn run_length(&self, insts: &[Inst]) -> usize {
        let Some(first) = insts[0].access().filter(|_| self.groups > 0 && insts[0].selected().is_none()) else {
            return 1;
        };
        let start = self.component(first);
        let continues = |&(k, inst): &(u64, &Inst)| {
            let Some(access) =
                inst.access().filter(|access| access.field == first.field && access.index == first.index)
            else {
                return false;
            };
            let component = self.component(access);
            let is_alike = match (&insts[0], inst) {
                (Inst::Let(..), Inst::Let(..)) | (Inst::Store(..), Inst::Store(..)) => true,
                (Inst::Atomic { op, .. }, Inst::Atomic { op: other, old: None, .. }) => {
                    op == other && component.ty == start.ty && self.has_field_alone(first)
                }
                _ => false,
            };
            is_alike && component.ty != Ty::F64 && component.offset == start.offset + 4 * k
        };
        match (0..4).zip(insts).take_while(continues).count() {
            _ if first.index.iter().all(|&index| self.lanes.is_uniform(index)) => 1,
            3 if insts[0].written().is_some() => 2,
            length => length.max(1),
        }
    }

    /// An index as a value and a small constant, which can go in the displacement.
    fn split_offset(&self, index: Operand) -> (Option<Operand>, i64) {
        match (index.integer(), index.reg().and_then(|reg| self.definitions[reg.index()])) {
            (Some(constant), _) => (None, constant),
            (_, Some(&Expr::Binary(BinaryOp::Add, base, offset)))
                if offset.integer().is_some_and(|offset| offset.abs() <= SMALL) =>
            {
                (Some(base), offset.integer().expect("just tested"))
            }
            _ => (Some(index), 0),
        }
    }

    /// Cranelift computes a value where it is first used, but leaves a load where it stands, so loads pile up in
    /// registers. One that may move goes to its use too. That is safe if the kernel does not write the field, and if
    /// the address follows the innermost loop's counter, as the load then cannot rise out of the loop and its checks.
    fn read_flags(&self, access: &Access) -> MemFlagsData {
        let follows_counter = |&index: &Operand| {
            let Some(Operand::Reg(base)) = self.split_offset(index).0 else { return false };
            let stepped = match self.definitions[base.index()] {
                Some(&Expr::Binary(BinaryOp::Mul, counter, step)) if matches!(step.integer(), Some(1..=SMALL)) => {
                    counter.reg()
                }
                _ => Some(base),
            };
            stepped.is_some() && stepped == self.counter
        };
        let may_move = !self.effects.writes_field(access.field) && access.index.iter().any(follows_counter);
        if may_move { unchecked().with_readonly().with_can_move() } else { unchecked() }
    }

    pub(super) fn address(&mut self, inst: &Inst) -> Address {
        let access = inst.access().expect("an access");
        let addressing = &self.frame.kernel.fields[access.field.index()];
        let terms = access.index.iter().zip(&addressing.digits).map(|(&index, digit)| (index, digit.stride as i64));
        let even_stride = terms.clone().try_fold(0i64, |sum, (index, stride)| match self.lanes.class(index) {
            Class::Uniform => Some(sum),
            Class::Linear(step) if i64::from(step).abs() <= SMALL => sum.checked_add(stride.checked_mul(step.into())?),
            _ => None,
        });
        let lane_stride = even_stride.filter(|stride| self.mask.is_none() || stride.abs() <= MAX_LANE_STRIDE);
        let mut address = Address {
            base: self.frame.fields[access.field.index()],
            displacement: self.component(access).offset as i64,
            lane_stride: lane_stride.unwrap_or(0),
            offsets: Vec::new(),
            flags: self.read_flags(access),
        };
        for (index, stride) in terms {
            let is_scalar = lane_stride.is_some() || self.lanes.is_uniform(index);
            let (value, constant) =
                if is_scalar || self.mask.is_none() { self.split_offset(index) } else { (Some(index), 0) };
            address.displacement = address.displacement.wrapping_add(constant.wrapping_mul(stride));
            match value {
                Some(value) if is_scalar => {
                    let value = self.scalar(value);
                    address.base = self.advance(address.base, value, stride);
                }
                Some(value) => address.offsets.push((self.vectors(value), stride)),
                None => {}
            }
        }
        if let Some(selected) = inst.selected() {
            self.select_component(&mut address, selected, addressing);
        }
        let slack = addressing.digits.iter().map(|digit| digit.stride).sum::<u64>();
        let reach = addressing.extent().saturating_add(slack.saturating_mul(self.largest_constant(access)));
        // An addressing mode scales one offset by up to 8 for free.
        if !matches!(address.offsets[..], [] | [(_, 4 | 8)]) && reach / 4 < 1 << 30 {
            address.offsets = vec![(self.word_offsets(&address.offsets), 4)];
        }
        if let Some(mask) = self.mask.clone() {
            for (offsets, _) in &mut address.offsets {
                *offsets = self.zip(offsets, &mask, |this, offset, mask| this.ins().band(offset, mask));
            }
        }
        address
    }

    /// Moves an address from the first of the components to the one that is meant.
    fn select_component(&mut self, address: &mut Address, selected: &Selected, addressing: &Addressing) {
        let Spacing { offset, stride, table } = addressing.spacing(&selected.components);
        let first = addressing.components[selected.components[0] as usize].offset;
        address.displacement = address.displacement.wrapping_sub((first - offset) as i64);
        let selector = selected.selector;
        if self.lanes.is_uniform(selector) {
            let steps = match table {
                Some(table) => self.pick_scalar(selector, &table),
                None => self.scalar(selector),
            };
            address.base = self.advance(address.base, steps, stride as i64);
        } else {
            let steps = match table {
                Some(table) => self.pick_vectors(selector, &table),
                None => self.vectors(selector),
            };
            address.offsets.push((steps, stride as i64));
        }
    }

    fn largest_constant(&self, access: &Access) -> u64 {
        access
            .index
            .iter()
            .filter(|index| index.reg().is_some())
            .map(|&index| self.split_offset(index).1.unsigned_abs())
            .max()
            .unwrap_or(0)
    }

    /// The sum of the scaled offsets, in words, computed in all lanes at once.
    fn word_offsets(&mut self, offsets: &[(Vectors, i64)]) -> Vectors {
        let scaled = offsets.iter().map(|(vectors, stride)| {
            let words = stride / 4;
            let factor = self.splat_constant((words as i32).into());
            let scale = |&vector: &ir::Value| match words.count_ones() {
                1 => self.ins().ishl_imm_u(vector, i64::from(words.ilog2())),
                _ => self.ins().imul(vector, factor),
            };
            vectors.iter().map(scale).collect::<Vectors>()
        });
        let scaled: Vec<Vectors> = scaled.collect();
        scaled.into_iter().reduce(|a, b| self.zip(&a, &b, |this, a, b| this.ins().iadd(a, b))).expect("at least one")
    }

    pub(super) fn advance(&mut self, base: ir::Value, index: ir::Value, stride: i64) -> ir::Value {
        let index = self.ins().sextend(types::I64, index);
        let bytes = self.ins().imul_imm_s(index, stride);
        self.ins().iadd(base, bytes)
    }

    pub(super) fn pointer(&mut self, address: &Address, lane: usize) -> Pointer {
        let base = address.offsets.iter().fold(address.base, |base, (offsets, scale)| {
            let offset = self.lane_of(offsets, lane);
            self.advance(base, offset, *scale)
        });
        let displacement = address.displacement.wrapping_add(address.lane_stride.wrapping_mul(lane as i64));
        match i32::try_from(displacement) {
            Ok(displacement) => (base, displacement),
            Err(_) => (self.ins().iadd_imm_s(base, displacement), 0),
        }
    }
}
