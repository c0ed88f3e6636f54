//! Stores. Idle lanes write nothing, unless it is what they read and no other thread can write there.

use vortica_ir::lanes::Pattern;
use vortica_ir::{Component, Expr, Inst, Operand, Small, Ty, UnaryOp};

use super::Emitter;
use super::addresses::Address;
use super::code::Parts;
use super::loads::MAX_SHUFFLED_STRIDE;
use super::runs::Run;
use crate::vector::{self, Value};

pub(super) fn value_of(inst: &Inst) -> Operand {
    match *inst.plain() {
        Inst::Store(_, value) | Inst::Atomic { value, .. } => value,
        _ => unreachable!("a store or an update"),
    }
}

impl Emitter<'_, '_> {
    pub(super) fn store(&mut self, run: &Run) {
        let (first, address) = (run[0].1, self.address(run[0].1));
        let component @ Component { small, .. } = self.component(first.access().expect("a store"));
        let values: Vec<Operand> = run.iter().map(|(_, inst)| self.unrounded(value_of(inst), small)).collect();
        if self.lanes.is_uniform(values[0]) && self.lanes.pattern(first) == Some(Pattern::Broadcast) {
            let value = self.extract(values[0], None);
            return self.write(&address, &[value], small, None);
        }
        let store_lanes = |this: &mut Self| {
            this.each_running_lane(None, |this, lane| {
                let mut own = address.of_lane(this.code, lane);
                for &value in &values {
                    let scalar = this.extract(value, lane);
                    this.write(&own, &[scalar], small, None);
                    own.displacement += 4;
                }
                None
            });
        };
        if address.stride() == Some(component.bytes() as i64) {
            let vectors = self.parts(values[0]);
            return self.store_stream(first, &address, &vectors, store_lanes);
        }
        if small.is_some() || !address.has_pieces() {
            return store_lanes(self);
        }
        self.whole_or_by_lanes(|this| this.scatter(&address, &values, false), store_lanes);
    }

    /// Storing an `f16` rounds it anyway.
    fn unrounded(&self, value: Operand, small: Option<Small>) -> Operand {
        match value.reg().and_then(|reg| self.definitions[reg.index()]) {
            Some(&Expr::Unary(UnaryOp::RoundToHalf, exact)) if small == Some(Small::F16) => exact,
            _ => value,
        }
    }

    /// Neighbouring scalars from the first lane's address on.
    pub(super) fn write(
        &mut self,
        address: &Address,
        parts: &[Value],
        mut small: Option<Small>,
        mask: Option<&[Value]>,
    ) {
        let mut parts = self.code.storable(parts);
        if small == Some(Small::F16) && !self.code.b.features.has_halves {
            (parts, small) = (self.code.encode_halves(&parts), Some(Small::U16));
        }
        let kind = self.code.b.kind(parts[0]);
        let bytes = kind.lanes(self.code.width()) as u64 * small.map_or(kind.lane_bytes(), Small::bytes);
        let masks = mask.map(|mask| self.code.masks_for(mask, kind.ty()));
        for (k, &value) in parts.iter().enumerate() {
            let (pointer, mask) = (address.pointer(k as i64 * bytes as i64), masks.as_ref().map(|masks| masks[k]));
            self.code.b.push(vector::Inst::Store { pointer, value, small, mask });
        }
    }

    /// Of an instruction whose lanes are neighbours. `by_lanes` must do the same for one lane at a time.
    pub(super) fn store_stream(
        &mut self,
        inst: &Inst,
        address: &Address,
        vectors: &[Value],
        by_lanes: impl FnOnce(&mut Self),
    ) {
        let access = inst.access().expect("a write");
        let (component, least) = (self.component(access), self.code.b.features.masked_store_bytes);
        let Component { ty, small, .. } = component;
        let can_blend = self.is_interior
            && inst.selected().is_none()
            && self.frame.strategy.blends[access.field.index()]
            && access.index.iter().filter(|&&index| !self.lanes.is_uniform(index)).count() == 1;
        match self.mask.clone() {
            // A processor that masks only whole words does so slowly.
            Some(mask) if can_blend && least != Some(1) => {
                let old = self.read_stream(address, ty, small);
                let blended = self.code.blend(&mask, vectors, &old);
                self.write(address, &blended, small, None);
            }
            Some(mask) if least.is_some_and(|least| component.bytes() >= least) => {
                self.write(address, vectors, small, Some(&mask))
            }
            _ => self.whole_or_by_lanes(|this| this.write(address, vectors, small, None), by_lanes),
        }
    }

    /// Takes `whole` if all lanes are running.
    pub(super) fn whole_or_by_lanes(&mut self, whole: impl FnOnce(&mut Self), by_lanes: impl FnOnce(&mut Self)) {
        let Some(mask) = self.mask.clone() else { return whole(self) };
        let are_all_running = self.code.all(&mask);
        self.code.b.open();
        whole(self);
        let then = self.code.b.close(Vec::new());
        self.code.b.open();
        by_lanes(self);
        let otherwise = self.code.b.close(Vec::new());
        self.code.b.branch(are_all_running, then, otherwise);
    }

    /// Stores or adds the values to neighbouring words at the address of every lane.
    pub(super) fn scatter(&mut self, address: &Address, values: &[Operand], adds: bool) {
        let mut column = |&value: &Operand| {
            let vectors = self.parts(value);
            self.code.storable(&vectors)
        };
        let columns: Vec<Parts> = values.iter().map(&mut column).collect();
        let (ty, width) = (self.code.ty(&columns[0]), self.code.width());
        if !adds && ty != Ty::F64 && self.store_shuffled(address, &columns) {
            return;
        }
        for group in 0..self.groups {
            let vectors: Parts = columns.iter().map(|column| column[group]).collect();
            // Each with the words of a piece, its first lane, and how many words further it lies.
            let mut parts: Vec<(Value, usize, usize, usize)> = Vec::new();
            match vectors[..] {
                _ if ty == Ty::F64 => parts.extend((0..2).map(|k| (columns[0][2 * group + k], 2, k * width / 2, 0))),
                [only] => parts.push((only, 1, 0, 0)),
                [a, b, c, d] => {
                    parts.extend((0..).zip(self.code.transpose([a, b, c, d])).map(|(k, rows)| (rows, 4, k, 0)))
                }
                _ => {
                    parts.extend(
                        (0..)
                            .zip(self.code.interleave(ty, vectors[0], vectors[1]))
                            .map(|(k, pairs)| (pairs, 2, k * width / 2, 0)),
                    );
                    parts.extend(vectors.get(2).map(|&third| (third, 1, 0, 2)));
                }
            }
            for (vector, words, first_lane, further) in parts {
                let (mut pieces, value) =
                    (address.pieces(width, group, words, first_lane), self.code.b.cast(vector, ty));
                pieces.pointer = pieces.pointer.plus(4 * further);
                self.code.b.push(vector::Inst::Scatter { pieces, value, adds });
            }
        }
    }

    /// Stores whole vectors if the lanes lie close together, and masks the words between them. Says whether it could.
    fn store_shuffled(&mut self, address: &Address, columns: &[Parts]) -> bool {
        let is_short =
            |stride: &i64| stride % 4 == 0 && (4 * columns.len() as i64..=MAX_SHUFFLED_STRIDE).contains(stride);
        let Some(stride) = address.stride().filter(is_short).map(|bytes| bytes as usize / 4) else { return false };
        let (width, has_gaps) = (self.code.width(), stride > columns.len());
        if has_gaps && self.code.b.features.masked_store_bytes != Some(1) {
            return false;
        }
        for k in 0..self.groups * stride {
            let (sources, first): (Parts, _) =
                (columns.iter().map(|column| column[k / stride]).collect(), k % stride * width);
            let position =
                |word: usize| ((first + word) % stride).min(sources.len() - 1) * width + (first + word) / stride;
            let value = self.code.pick_words(Ty::U32, &sources, position);
            let mask =
                has_gaps.then(|| self.code.b.words(Ty::Bool, |word| ((first + word) % stride < sources.len()).into()));
            self.code.b.push(vector::Inst::Store {
                pointer: address.pointer((4 * k * width) as i64),
                value,
                small: None,
                mask,
            });
        }
        true
    }
}
