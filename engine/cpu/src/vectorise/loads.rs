//! Loads: a broadcast, whole vectors, or a gather that fetches neighbouring words at once.

use vortica_ir::lanes::Class;
use vortica_ir::{BinaryOp, Component, Expr, Inst, Operand, Small, Ty};

use super::Emitter;
use super::addresses::Address;
use super::code::{Parts, vectors_a_group};
use super::runs::Run;
use crate::vector::{Kind, Op, Value};

/// Lanes up to this many bytes apart are picked out of whole vectors.
pub(super) const MAX_SHUFFLED_STRIDE: i64 = 16;
/// How many operations an edge rule puts on an index.
const MAX_EDGE_RULE_DEPTH: u32 = 4;

impl Emitter<'_, '_> {
    pub(super) fn load(&mut self, run: &Run) {
        let (first, address) = (run[0].1, self.address(run[0].1));
        let (reg, Component { ty, small, .. }) = (first.results()[0], self.component(first.access().expect("a load")));
        if run.len() > 1 {
            let words = run.iter().map(|&(word, _)| word + 1).max().expect("a run has a load");
            let columns = self.read_columns(&address, words);
            for &(word, inst) in run {
                let reg = inst.results()[0];
                let value = self.code.decode(&columns[word], self.ty(reg.into()), None);
                self.set_parts(reg, value);
            }
            return;
        }
        let value = match address.stride() {
            _ if self.lanes.is_uniform(reg.into()) => self.read_scalar(&address, ty, small),
            Some(stride) if stride == small.map_or(ty.bytes(), Small::bytes) as i64 => {
                self.read_stream(&address, ty, small)
            }
            None if self.is_nearly_stream(first, &address) => self.read_past_edge(&address, ty, small),
            _ => self.gather(&address, ty, small),
        };
        self.set_parts(reg, value);
    }

    /// Neighbouring scalars from the first lane's address on, in `count` values.
    fn read(&mut self, address: &Address, kind: fn(Ty) -> Kind, count: usize, ty: Ty, small: Option<Small>) -> Parts {
        let needs_decoding = small == Some(Small::F16) && !self.code.b.features.has_halves;
        let (kind, small) = match ty {
            _ if needs_decoding => (kind(Ty::I32), Some(Small::U16)),
            Ty::Bool => (kind(Ty::I32), small),
            _ => (kind(ty), small),
        };
        let bytes = kind.lanes(self.code.width()) as u64 * small.map_or(kind.lane_bytes(), Small::bytes);
        let load = |k: u64| self.code.b.access(kind, Op::Load(address.pointer((k * bytes) as i64), small));
        let loaded: Parts = (0..count as u64).map(load).collect();
        if needs_decoding { self.code.decode_halves(&loaded) } else { self.code.convert(&loaded, ty) }
    }

    pub(super) fn read_scalar(&mut self, address: &Address, ty: Ty, small: Option<Small>) -> Parts {
        self.read(address, Kind::Scalar, 1, ty, small)
    }

    pub(super) fn read_stream(&mut self, address: &Address, ty: Ty, small: Option<Small>) -> Parts {
        self.read(address, Kind::Vector, self.groups * vectors_a_group(ty), ty, small)
    }

    /// Whether the lanes are neighbours, but for those that an edge rule moves.
    fn is_nearly_stream(&self, load: &Inst, address: &Address) -> bool {
        let access = load.access().expect("a load");
        let (bytes, mut varying) = (self.component(access).bytes() as i64, self.terms(access));
        varying.retain(|&mut (index, _)| !self.lanes.is_uniform(index));
        load.selected().is_none()
            && matches!(address.offsets[..], [(_, scale)] if scale == bytes)
            && matches!(varying[..], [(index, stride)] if stride == bytes && self.follows_lanes(index, MAX_EDGE_RULE_DEPTH))
    }

    fn follows_lanes(&self, index: Operand, depth: u32) -> bool {
        use BinaryOp::*;
        let follows = |operand: Operand| depth > 0 && self.follows_lanes(operand, depth - 1);
        match (self.lanes.class(index), index.reg().and_then(|reg| self.definitions[reg.index()])) {
            (Class::Varying, Some(&Expr::Binary(Min | Max | Add, a, b))) => follows(a) && self.lanes.is_uniform(b),
            (Class::Varying, Some(&Expr::Binary(And, a, b))) => {
                follows(a) && b.integer().is_some_and(|mask| mask & 7 == 7)
            }
            (Class::Varying, Some(&Expr::Select(_, a, b))) => follows(a) && (follows(b) || self.lanes.is_uniform(b)),
            (class, _) => class == Class::Linear(1),
        }
    }

    /// Reads the stream around each group's middle lane, and then each running lane that lies elsewhere.
    fn read_past_edge(&mut self, address: &Address, ty: Ty, small: Option<Small>) -> Parts {
        let (safe, half, mut value) = (self.without_strays(address), self.code.width() as i32 / 2, Parts::new());
        let (offsets, scale) = &safe.offsets[0];
        for (group, &offsets) in offsets.iter().enumerate() {
            let b = &mut self.code.b;
            let middle = b.scalar(half);
            let middle = b.lane(offsets, middle);
            let (first, mut stream) =
                (b.binary_with(BinaryOp::Sub, middle, half.into()), Address { offsets: Vec::new(), ..safe });
            stream.advance(b, first, *scale);
            let (guess, expected) = (
                self.read(&stream, Kind::Vector, vectors_a_group(ty), stored_ty(ty), small),
                self.code.ramp(first, 1, 1),
            );
            let mut strays = self.code.b.binary(BinaryOp::Ne, offsets, expected[0]);
            if let Some(mask) = &self.mask {
                strays = self.code.b.binary(BinaryOp::And, mask[group], strays);
            }
            value.extend(self.each_lane_of(group, Some(strays), &guess, |this, lane, so_far| {
                let own = safe.of_lane(this.code, Some(lane));
                let scalar = this.read_scalar(&own, stored_ty(ty), small);
                lane.insert(this.code, scalar[0], so_far)
            }));
        }
        self.code.convert(&value, ty)
    }

    /// With the offsets of idle lanes at 0.
    fn without_strays(&mut self, address: &Address) -> Address {
        let mut address = address.clone();
        if let Some(mask) = &self.mask {
            for (offsets, _) in &mut address.offsets {
                let zeros = self.code.constant(0, offsets);
                *offsets = self.code.blend(mask, offsets, &zeros);
            }
        }
        address
    }

    pub(super) fn gather(&mut self, address: &Address, ty: Ty, small: Option<Small>) -> Parts {
        if ty != Ty::F64 {
            let words = self.read_columns(address, 1).swap_remove(0);
            return self.code.decode(&words, ty, small);
        }
        if !address.has_pieces() {
            return self.read_by_lanes(address, ty);
        }
        let (address, width, groups) = (self.without_strays(address), self.code.width(), self.groups);
        let half = |k: usize| match address.stride().filter(|&stride| is_shuffled(stride, 2 * MAX_SHUFFLED_STRIDE)) {
            Some(stride) => {
                let word = |word: usize| (k * width / 2 + word / 2) as i64 * stride + word as i64 % 2 * 4;
                self.read_shuffled(&address, ty, &[&word])[0]
            }
            None => {
                self.code.b.access(Kind::Vector(ty), Op::Gather(address.pieces(width, k / 2, 2, k % 2 * width / 2)))
            }
        };
        (0..2 * groups).map(half).collect()
    }

    /// For offsets too large to add up in vectors.
    fn read_by_lanes(&mut self, address: &Address, ty: Ty) -> Parts {
        self.each_running_lane(Some(ty), |this, lane| {
            let own = address.of_lane(this.code, lane);
            Some(this.read_scalar(&own, ty, None)[0])
        })
    }

    /// The vectors of each of the first `words` words at the lanes' addresses. It may read up to four.
    fn read_columns(&mut self, address: &Address, words: usize) -> Vec<Parts> {
        if !address.has_pieces() {
            let column = |word: i64| Address { displacement: address.displacement + 4 * word, ..address.clone() };
            return (0..words as i64).map(|word| self.read_by_lanes(&column(word), Ty::U32)).collect();
        }
        let (address, width, mut columns) =
            (self.without_strays(address), self.code.width(), vec![Parts::new(); words]);
        for group in 0..self.groups {
            let mut gather = |words: usize, first_lane: usize| {
                self.code.b.access(Kind::Vector(Ty::U32), Op::Gather(address.pieces(width, group, words, first_lane)))
            };
            let vectors: Parts =
                match (address.stride().filter(|&stride| is_shuffled(stride, MAX_SHUFFLED_STRIDE)), words) {
                    (Some(stride), _) => {
                        let column =
                            |word: usize| move |lane: usize| (group * width + lane) as i64 * stride + 4 * word as i64;
                        let columns: Vec<_> = (0..words).map(column).collect();
                        self.read_shuffled(&address, Ty::U32, &columns)
                    }
                    (None, 1) => [gather(1, 0)][..].into(),
                    (None, 2) => {
                        let (low, high) = (gather(2, 0), gather(2, width / 2));
                        (0..2).map(|parity| self.code.every_other(low, high, parity)).collect()
                    }
                    (None, _) => {
                        let rows = std::array::from_fn(|first_lane| gather(4, first_lane));
                        self.code.transpose(rows).into()
                    }
                };
            columns.iter_mut().zip(vectors).for_each(|(column, vector)| column.push(vector));
        }
        columns
    }

    /// Vectors picked out of whole ones. Each of `wanted` says how far past the address each word of a result lies.
    fn read_shuffled(&mut self, address: &Address, ty: Ty, wanted: &[impl Fn(usize) -> i64]) -> Parts {
        let width = self.code.width();
        let places = || wanted.iter().flat_map(|place| (0..width).map(place));
        let (first, last) = (places().min().expect("a word is wanted"), places().max().expect("a word is wanted"));
        let load = |start: i64| self.code.b.load(Kind::Vector(Ty::U32), address.pointer(start));
        let sources: Vec<Value> = (first..=last).step_by(4 * width).map(load).collect();
        wanted
            .iter()
            .map(|place| self.code.pick_words(ty, &sources, |word| (place(word) - first) as usize / 4))
            .collect()
    }
}

fn is_shuffled(stride: i64, most: i64) -> bool {
    stride % 4 == 0 && stride.abs() <= most
}

fn stored_ty(ty: Ty) -> Ty {
    if ty == Ty::Bool { Ty::I32 } else { ty }
}
