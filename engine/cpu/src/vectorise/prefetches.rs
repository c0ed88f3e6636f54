//! Asks for the memory of streams before it is needed. A processor guesses streams by itself, but looks too little
//! ahead to keep the memory busy while it computes.

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{Access, Block, Expr, FieldId, Inst, Loop, Operand, Reg};

use super::Emitter;
use super::addresses::{Address, Bases};
use super::runs::Run;
use crate::vector::{self, Region};

const LINE_BYTES: i64 = 64;
/// Fields that together are smaller may well be in the last cache, and then asking only costs time.
const LEAST_TOTAL_BYTES: u64 = 24 << 20;
const LEAST_FIELD_BYTES: u64 = 1 << 20;
/// What has been asked for must wait in the first cache, so the streams share this much.
const BYTES_AHEAD: i64 = 16 << 10;
const MAX_DISTANCE: i64 = 4 << 10;
/// More keep the memory busy by themselves.
const MAX_STREAMS: usize = 24;
/// Of the array that says where a tensor's rows start.
const LEAST_STARTS_BYTES: u64 = 1 << 20;
const ROW_DISTANCE: i64 = 2 << 10;

/// The accesses that reach each stream's memory first, and how far ahead of them to ask.
#[derive(Default)]
pub(super) struct Prefetches<'a> {
    leaders: Vec<&'a Inst>,
    distance: i64,
}

/// A field, the line that the component lies in, and the indices.
type Stream = (FieldId, i64, Bases);

impl<'a> Emitter<'_, 'a> {
    pub(super) fn plan_prefetches(&self, body: &'a Block) -> Prefetches<'a> {
        let mut streams = FxHashMap::default();
        // A loop over a sparse field or a tensor's entries has no constant count, and may use little of its room.
        if self.code.b.features.has_prefetch && self.frame.kernel.constant_counts().iter().all(Option::is_some) {
            self.find_streams(body, &mut streams);
        }
        let bytes = |field: FieldId| self.frame.kernel.fields[field.index()].extent();
        streams.retain(|&(field, ..), _| bytes(field) >= LEAST_FIELD_BYTES);
        let fields: FxHashSet<FieldId> = streams.keys().map(|&(field, ..)| field).collect();
        if streams.len() > MAX_STREAMS || fields.into_iter().map(bytes).sum::<u64>() < LEAST_TOTAL_BYTES {
            return Prefetches::default();
        }
        let distance = MAX_DISTANCE.min(BYTES_AHEAD / streams.len() as i64);
        Prefetches { leaders: streams.into_values().map(|(_, inst)| inst).collect(), distance }
    }

    /// Keeps the furthest access of each. What a loop reads is left out, as its next pass reads elsewhere.
    fn find_streams(&self, block: &'a Block, streams: &mut FxHashMap<Stream, (i64, &'a Inst)>) {
        for inst in &block.insts {
            if let Inst::If(branch) = inst {
                [&branch.then, &branch.otherwise].into_iter().for_each(|side| self.find_streams(side, streams));
            }
            let is_stream = |access: &&Access| matches!(self.even_stride(access), Some(1..=LINE_BYTES));
            if let Some(access) = inst.access().filter(is_stream) {
                let (bases, displacement) = self.split_indices(access);
                let stream = (access.field, self.component(access).offset as i64 / LINE_BYTES, bases);
                let furthest = streams.entry(stream).or_insert((displacement, inst));
                if displacement > furthest.0 {
                    *furthest = (displacement, inst);
                }
            }
        }
    }

    pub(super) fn prefetch_stream(&mut self, run: &Run) {
        if run.iter().any(|&(_, inst)| self.prefetches.leaders.iter().any(|&leader| std::ptr::eq(leader, inst))) {
            let address = self.address(run[0].1);
            let bytes = address.lane_stride * (self.groups * self.code.width()) as i64;
            let distance = self.distance_for(run[0].1.access().expect("a stream is accessed"));
            for line in (0..bytes).step_by(LINE_BYTES as usize) {
                self.code.b.push(vector::Inst::Prefetch(address.pointer(distance + line)));
            }
        }
    }

    /// Bands leap over their seams, so where they are short, only the same place in a later band is sure to come later.
    fn distance_for(&self, access: &Access) -> i64 {
        let (least, is_slice) = (self.prefetches.distance, |index| self.split_offset(index).0 == Some(Reg(0).into()));
        let slice_bytes = self.terms(access).into_iter().find(|&(index, _)| is_slice(index)).map(|(_, stride)| stride);
        let band_bytes = self.frame.strategy.bands.zip(slice_bytes).map(|(bands, bytes)| bands.height() * bytes as u64);
        let whole_bands = band_bytes.and_then(|bytes| (least as u64).checked_next_multiple_of(bytes));
        whole_bands.filter(|&bytes| bytes <= MAX_DISTANCE as u64).map_or(least, |bytes| bytes as i64)
    }

    /// For a loop over a row of a tensor, whose `position` runs from `start` and on into the next iteration's row.
    pub(super) fn prefetch_rows(&mut self, repeat: &Loop, position: Reg, start: Operand) {
        let own = self.frame.strategy.lane_axis.map(|axis| Operand::from(Reg(axis as u32)));
        let Some(Expr::Load(starts)) = start.reg().and_then(|reg| self.definitions[reg.index()]) else { return };
        let is_large = self.addressing(starts).extent() >= LEAST_STARTS_BYTES;
        if !(self.code.b.features.has_prefetch && is_large && starts.index.last().copied() == own) {
            return;
        }
        let first = self.scalar(start);
        for access in repeat.body.insts.iter().filter_map(Inst::access) {
            if let [(index, stride)] = self.terms(access)[..]
                && index == position.into()
            {
                let mut address = Address::at(self.frame.fields[access.field.index()], Region::Field(access.field.0));
                address.advance(&mut self.code.b, first, stride);
                let ahead = self.component(access).offset as i64 + ROW_DISTANCE;
                self.code.b.push(vector::Inst::Prefetch(address.pointer(ahead)));
            }
        }
    }
}
