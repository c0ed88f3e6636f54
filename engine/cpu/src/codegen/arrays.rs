//! Local arrays, in memory that belongs to the thread.
//!
//! An array that all lanes share is a row of scalars. Any other has a row of lanes for each item, so an index that
//! the lanes share reads whole vectors. It has one more such row, which idle lanes use, so that no access branches.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use vortica_ir::locals::{Locals, runs};
use vortica_ir::{Function, Operand, Reg, Ty};

use super::addresses::Pointer;
use super::vectors::{Lane, Vectors, vector_type};
use super::{Emitter, Frame};
use crate::abi::Report;
use crate::strategy::GROUP;

const VECTOR_BYTES: usize = 16;
/// A loop that fills an array stores this many vectors in a pass.
const VECTORS_A_PASS: usize = 8;

pub(super) struct LocalMemory {
    locals: Locals,
    /// The address of each room.
    rooms: Vec<ir::Value>,
}

impl Frame<'_, '_> {
    pub(super) fn local_memory(&mut self, function: &Function, lanes: usize) -> LocalMemory {
        let (locals, mut rooms, mut end) = (Locals::of(function), Vec::new(), 0);
        for room in &locals.rooms {
            let flags = MemFlagsData::trusted().with_readonly().with_can_move();
            let start = self.b.ins().load(types::I64, flags, self.report, offset_of!(Report, locals) as i32);
            rooms.push(self.b.ins().iadd_imm_s(start, end as i64));
            end += ((room.length as usize + 1) * lanes * room.ty.bytes() as usize).next_multiple_of(VECTOR_BYTES);
        }
        self.local_bytes = self.local_bytes.max(end);
        LocalMemory { locals, rooms }
    }
}

/// Where an array lies.
#[derive(Clone, Copy)]
struct Rows {
    start: ir::Value,
    ty: Ty,
    length: u32,
    is_shared: bool,
    /// Of one row.
    bytes: usize,
}

impl Emitter<'_, '_, '_> {
    fn rows_of(&self, array: Operand) -> Rows {
        let home = self.local_memory.locals.home(array.reg().expect("verified to name an array"));
        let (room, is_shared) = (self.local_memory.locals.rooms[home], self.lanes.is_uniform(array));
        let bytes = room.ty.bytes() as usize * if is_shared { 1 } else { self.lane_count() };
        Rows { start: self.local_memory.rooms[home], ty: room.ty, length: room.length, is_shared, bytes }
    }

    /// Idle lanes are filled too, since an array is used only where it is declared.
    pub(super) fn fill_array(&mut self, array: Reg, items: &[Operand]) {
        let rows = self.rows_of(array.into());
        for (positions, item) in runs(items) {
            let (mut at, end) = (positions.start * rows.bytes, positions.end * rows.bytes);
            let row = if rows.is_shared { [self.extract(item, 0)][..].into() } else { self.stored_vectors(item) };
            let mut vectors: Vectors = row.clone();
            if rows.is_shared {
                vectors[0] = self.ins().splat(vector_type(rows.ty), row[0]);
            }
            let passes = (end - at) / (VECTORS_A_PASS * VECTOR_BYTES);
            if passes > 1 {
                at = self.fill_in_passes(rows.start, at, passes, &vectors);
            }
            for &vector in vectors.iter().cycle().take((end - at) / VECTOR_BYTES) {
                self.write(vector, (rows.start, at as i32));
                at += VECTOR_BYTES;
            }
            (at..end).step_by(rows.bytes).for_each(|at| self.write(row[0], (rows.start, at as i32)));
        }
    }

    /// Repeats the vectors from `at` on, and gives where they end.
    fn fill_in_passes(&mut self, start: ir::Value, at: usize, passes: usize, vectors: &[ir::Value]) -> usize {
        let step = VECTORS_A_PASS * VECTOR_BYTES;
        let [first, end] = [at, at + passes * step].map(|offset| self.ins().iadd_imm_s(start, offset as i64));
        let (top, pointer) = self.frame.begin_loop(&[first]);
        for (offset, &vector) in (0..step).step_by(VECTOR_BYTES).zip(vectors.iter().cycle()) {
            self.write(vector, (pointer[0], offset as i32));
        }
        let next = self.ins().iadd_imm_s(pointer[0], step as i64);
        let has_more = self.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.frame.repeat_if(has_more, top, &[next]);
        at + passes * step
    }

    /// At an index that all lanes share.
    fn row_at(&mut self, rows: Rows, index: Operand) -> ir::Value {
        let index = self.scalar(index);
        self.advance(rows.start, index, rows.bytes as i64)
    }

    /// Each lane's own item.
    fn lane_pointers(&mut self, rows: Rows, index: Operand) -> Vec<Pointer> {
        let (mut indices, unit) = (self.vectors(index), rows.ty.bytes() as usize);
        if let Some(mask) = self.mask.clone() {
            let spare = self.vectors((rows.length as i32).into());
            indices = self.blend(&mask, &indices, &spare);
        }
        let shift = i64::from((rows.bytes / unit).ilog2());
        let firsts: Vectors = indices.into_iter().map(|index| self.ins().ishl_imm_u(index, shift)).collect();
        let pointer = |lane: usize| {
            let first = self.lane_of(&firsts, lane);
            (self.advance(rows.start, first, unit as i64), if rows.is_shared { 0 } else { (lane * unit) as i32 })
        };
        (0..firsts.len() * GROUP).map(pointer).collect()
    }

    fn read_row(&mut self, rows: Rows, row: ir::Value) -> Vectors {
        (0..rows.bytes).step_by(VECTOR_BYTES).map(|at| self.read(vector_type(rows.ty), (row, at as i32))).collect()
    }

    pub(super) fn read_item(&mut self, reg: Reg, array: Operand, index: Operand) {
        let rows = self.rows_of(array);
        let scalar = vector_type(rows.ty).lane_type();
        let vectors = if self.lanes.is_uniform(index) {
            let row = self.row_at(rows, index);
            if rows.is_shared {
                let value = self.read(scalar, (row, 0));
                let value = if rows.ty == Ty::Bool { self.ins().icmp_imm_u(IntCC::NotEqual, value, 0) } else { value };
                return self.set(reg, Lane::Uniform(value));
            }
            self.read_row(rows, row)
        } else {
            let pointers = self.lane_pointers(rows, index);
            self.assemble(rows.ty, |this, lane| this.read(scalar, pointers[lane]))
        };
        let vectors =
            vectors.into_iter().map(|vector| if rows.ty == Ty::Bool { self.ins().ineg(vector) } else { vector });
        let vectors = vectors.collect();
        self.set(reg, Lane::Varying(vectors));
    }

    pub(super) fn set_item(&mut self, array: Operand, index: Operand, value: Operand) {
        let rows = self.rows_of(array);
        if !self.lanes.is_uniform(index) {
            for (lane, pointer) in self.lane_pointers(rows, index).into_iter().enumerate() {
                let value = self.extract(value, lane);
                self.write(value, pointer);
            }
            return;
        }
        let row = self.row_at(rows, index);
        if rows.is_shared {
            let value = self.extract(value, 0);
            return self.write(value, (row, 0));
        }
        let mut vectors = self.stored_vectors(value);
        if let Some(mask) = self.mask.clone() {
            let old = self.read_row(rows, row);
            vectors = self.blend(&mask, &vectors, &old);
        }
        (0..).step_by(VECTOR_BYTES).zip(vectors).for_each(|(at, vector)| self.write(vector, (row, at)));
    }
}
