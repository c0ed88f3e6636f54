//! Where the lanes of an access lie in memory.
//!
//! Running lanes are inside the field, by the IR's invariant. Idle lanes hold any index, so a gather points them at
//! index 0, and lanes at a short stride are left where they fall, which is within the buffer's guard bytes.

use smallvec::SmallVec;
use vortica_ir::lanes::Class;
use vortica_ir::layout::{Addressing, Spacing};
use vortica_ir::{Access, BinaryOp, Component, Expr, Inst, Operand, Selected};

use super::Emitter;
use super::code::{Code, Parts};
use super::lanes::OneLane;
use crate::abi::{GUARD_BYTES, MAX_LANES};
use crate::vector::{Builder, Kind, Op, Pieces, Pointer, Region, Value};

/// An offset or step of an index up to this cannot make it wrap around, given `Field::MAX_AXIS`.
const SMALL: i64 = 1 << 20;
/// With idle lanes. It leaves half of the guard for what is read beside a lane's address.
const MAX_MASKED_STRIDE: i64 = (GUARD_BYTES / 2 / MAX_LANES) as i64;
/// With these, all the constants of an address add up within 32 bits.
const MAX_STRIDE: i64 = (1 << 29) / MAX_LANES as i64;
const MAX_DISPLACEMENT: i64 = 1 << 30;

/// What the indices of an access are, but for constants.
pub(super) type Bases = SmallVec<[Option<Operand>; 3]>;

/// Lane `k` is at `base + index + displacement + k * lane_stride`, plus each of its `offsets` times that one's scale.
#[derive(Clone)]
pub(super) struct Address {
    pub base: Value,
    /// With its scale. An address with offsets has none.
    pub index: Option<(Value, u8)>,
    pub displacement: i64,
    pub lane_stride: i64,
    pub offsets: Vec<(Parts, i64)>,
    pub region: Region,
}

impl Address {
    pub fn at(base: Value, region: Region) -> Address {
        Address { base, index: None, displacement: 0, lane_stride: 0, offsets: Vec::new(), region }
    }

    /// The distance in bytes between lanes, if it is even.
    pub fn stride(&self) -> Option<i64> {
        self.offsets.is_empty().then_some(self.lane_stride)
    }

    /// Whether the vector IR can gather and scatter there.
    pub fn has_pieces(&self) -> bool {
        matches!(self.offsets[..], [] | [(_, 1 | 2 | 4 | 8)])
    }

    /// Adds an `i32` that all lanes share, times `stride`. The last one that is added may cost no instruction.
    pub fn advance(&mut self, b: &mut Builder, index: Value, stride: i64) {
        self.absorb_index(b);
        match stride {
            1 | 2 | 4 | 8 => self.index = Some((b.pure(Kind::Address, Op::Extend(index)), stride as u8)),
            _ => self.base = b.advance(self.base, index, stride),
        }
    }

    pub fn absorb_index(&mut self, b: &mut Builder) {
        if let Some((index, scale)) = self.index.take() {
            let bytes = b.binary_with(BinaryOp::Mul, index, scale.into());
            self.base = b.binary(BinaryOp::Add, self.base, bytes);
        }
    }

    /// That many bytes past the first lane, leaving aside the offsets.
    pub fn pointer(&self, bytes: i64) -> Pointer {
        Pointer {
            base: self.base,
            index: self.index,
            displacement: (self.displacement + bytes) as i32,
            region: self.region,
        }
    }

    pub fn pieces(&self, width: usize, group: usize, words: usize, first_lane: usize) -> Pieces {
        let mut pointer = self.pointer((group * width) as i64 * self.lane_stride);
        if let [(offsets, scale)] = &self.offsets[..] {
            pointer.index = Some((offsets[group], *scale as u8));
        }
        Pieces { pointer, lane_stride: self.lane_stride as i32, words: words as u8, first_lane: first_lane as u8 }
    }

    /// Without a lane, all have one address.
    pub fn of_lane(&self, code: &mut Code, lane: Option<OneLane>) -> Address {
        let mut own = Address { lane_stride: 0, offsets: Vec::new(), ..*self };
        let Some(lane) = lane else { return own };
        if self.lane_stride != 0 {
            own.displacement += (lane.group * code.width()) as i64 * self.lane_stride;
            own.advance(&mut code.b, lane.position, self.lane_stride);
        }
        for (offsets, scale) in &self.offsets {
            let offset = lane.of(code, offsets);
            own.advance(&mut code.b, offset, *scale);
        }
        own
    }
}

impl<'a> Emitter<'_, 'a> {
    pub(super) fn addressing(&self, access: &Access) -> &'a Addressing {
        &self.frame.kernel.fields[access.field.index()]
    }

    pub(super) fn component(&self, access: &Access) -> Component {
        self.addressing(access).components[access.component as usize]
    }

    /// Each index with its stride.
    pub(super) fn terms(&self, access: &Access) -> SmallVec<[(Operand, i64); 4]> {
        access
            .index
            .iter()
            .zip(&self.addressing(access).digits)
            .map(|(&index, digit)| (index, digit.stride as i64))
            .collect()
    }

    /// An index as a value and a small constant, which can go in the displacement.
    pub(super) fn split_offset(&self, index: Operand) -> (Option<Operand>, i64) {
        let definition = index.reg().and_then(|reg| self.definitions[reg.index()]);
        match (index.integer(), definition) {
            (Some(constant), _) => (None, constant),
            (_, Some(&Expr::Binary(BinaryOp::Add, base, offset))) => match offset.integer() {
                Some(offset) if offset.abs() <= SMALL => (Some(base), offset),
                _ => (Some(index), 0),
            },
            _ => (Some(index), 0),
        }
    }

    /// Also gives the bytes that the constants and the component add.
    pub(super) fn split_indices(&self, access: &Access) -> (Bases, i64) {
        let (mut bases, mut displacement) = (Bases::new(), self.component(access).offset as i64);
        for (index, stride) in self.terms(access) {
            let (base, constant) = self.split_offset(index);
            bases.push(base);
            displacement = displacement.wrapping_add(constant.wrapping_mul(stride));
        }
        (bases, displacement)
    }

    /// The distance in bytes between lanes, if it is even and no lane can stray too far.
    pub(super) fn even_stride(&self, access: &Access) -> Option<i64> {
        let stride = self.terms(access).iter().try_fold(0i64, |sum, &(index, stride)| match self.lanes.class(index) {
            Class::Uniform => Some(sum),
            Class::Linear(step) if i64::from(step).abs() <= SMALL => sum.checked_add(stride.checked_mul(step.into())?),
            _ => None,
        });
        stride.filter(|stride| stride.abs() <= if self.mask.is_none() { MAX_STRIDE } else { MAX_MASKED_STRIDE })
    }

    pub(super) fn address(&mut self, inst: &Inst) -> Address {
        let access = inst.access().expect("an access");
        let (addressing, lane_stride) = (self.addressing(access), self.even_stride(access));
        let mut address = Address::at(self.frame.fields[access.field.index()], Region::Field(access.field.0));
        (address.displacement, address.lane_stride) = (self.component(access).offset as i64, lane_stride.unwrap_or(0));
        let (mut shared, mut reach) = (SmallVec::<[(Value, i64); 4]>::new(), addressing.extent());
        for (index, stride) in self.terms(access) {
            let is_scalar = lane_stride.is_some() || self.lanes.is_uniform(index);
            let (mut value, mut constant) = self.split_offset(index);
            // Idle lanes go to index 0 plus the constant.
            if !is_scalar && self.mask.is_some() && constant.saturating_mul(stride).abs() > MAX_MASKED_STRIDE {
                (value, constant) = (Some(index), 0);
            }
            address.displacement = address.displacement.wrapping_add(constant.wrapping_mul(stride));
            match value {
                Some(value) if is_scalar => shared.push((self.scalar(value), stride)),
                Some(value) => {
                    reach = reach.saturating_add(constant.unsigned_abs().saturating_mul(stride as u64));
                    address.offsets.push((self.parts(value), stride));
                }
                None => {}
            }
        }
        if let Some(selected) = inst.selected() {
            self.select_component(&mut address, &mut shared, selected, addressing);
        }
        let b = &mut self.code.b;
        if !(-MAX_DISPLACEMENT..=MAX_DISPLACEMENT).contains(&address.displacement) {
            address.base = b.binary_with(BinaryOp::Add, address.base, std::mem::take(&mut address.displacement));
        }
        // What changes least is added first, and so outside the loops.
        shared.sort_by_key(|&(value, _)| b.depth(value));
        shared.into_iter().for_each(|(value, stride)| address.advance(b, value, stride));
        if !address.offsets.is_empty() {
            address.absorb_index(b);
            self.join_offsets(&mut address, reach);
        }
        address
    }

    /// Moves an address from the first of the components to the one that is meant.
    fn select_component(
        &mut self,
        address: &mut Address,
        shared: &mut SmallVec<[(Value, i64); 4]>,
        selected: &Selected,
        addressing: &Addressing,
    ) {
        let Spacing { offset, stride, table } = addressing.spacing(&selected.components);
        let first = addressing.components[selected.components[0] as usize].offset;
        address.displacement = address.displacement.wrapping_sub((first - offset) as i64);
        let groups = if self.lanes.is_uniform(selected.selector) { 0 } else { self.groups };
        let steps = match table {
            Some(table) => self.pick(selected.selector, &table, groups),
            None => self.parts_in(selected.selector, groups),
        };
        if groups == 0 { shared.push((steps[0], stride as i64)) } else { address.offsets.push((steps, stride as i64)) }
    }

    /// Sums the scaled offsets in all lanes at once, if no sum within `reach` bytes can overflow.
    fn join_offsets(&mut self, address: &mut Address, reach: u64) {
        let unit = 1 << address.offsets.iter().fold(8, |bits, (_, stride)| bits | stride).trailing_zeros();
        if address.has_pieces() || reach / unit as u64 >= 1 << 30 {
            return;
        }
        let mut sum: Option<Parts> = None;
        for (offsets, stride) in &address.offsets {
            let scaled = match stride / unit {
                factor if factor.count_ones() == 1 => self.code.zip_with(BinaryOp::Shl, offsets, factor.ilog2().into()),
                factor => self.code.zip_with(BinaryOp::Mul, offsets, factor as f64),
            };
            sum = Some(sum.map_or(scaled.clone(), |sum| self.code.zip(BinaryOp::Add, &sum, &scaled)));
        }
        address.offsets = vec![(sum.expect("it has offsets"), unit)];
    }
}
