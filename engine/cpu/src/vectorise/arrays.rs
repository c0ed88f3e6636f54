//! Local arrays, in memory that belongs to the thread.
//!
//! An array that all lanes share is a row of scalars. Any other has a row of lanes for each item, so an index that
//! the lanes share reads whole vectors. It has one more such row, which idle lanes use, so that no access branches.

use vortica_ir::locals::{Locals, runs};
use vortica_ir::{BinaryOp, Function, Operand, Reg, Ty};

use super::Emitter;
use super::addresses::Address;
use crate::abi::CACHE_LINE;
use crate::vector::Region;

/// A loop that fills an array stores this many vectors in a pass.
const VECTORS_A_PASS: usize = 8;

pub(super) struct LocalMemory {
    locals: Locals,
    /// Where each room begins.
    starts: Vec<usize>,
    pub end: usize,
}

impl LocalMemory {
    pub fn new(function: &Function, lanes: usize, start: usize) -> LocalMemory {
        let (locals, mut starts, mut end) = (Locals::of(function), Vec::new(), start);
        for room in &locals.rooms {
            starts.push(end);
            end += ((room.length as usize + 1) * lanes * room.ty.bytes() as usize).next_multiple_of(CACHE_LINE);
        }
        LocalMemory { locals, starts, end }
    }
}

/// Where an array lies.
struct Rows {
    start: Address,
    ty: Ty,
    length: u32,
    is_shared: bool,
    /// Of one row.
    bytes: usize,
}

impl Emitter<'_, '_> {
    fn rows_of(&self, array: Operand) -> Rows {
        let home = self.local_memory.locals.home(array.reg().expect("verified to name an array"));
        let (room, is_shared) = (self.local_memory.locals.rooms[home], self.lanes.is_uniform(array));
        let bytes = room.ty.bytes() as usize * if is_shared { 1 } else { self.lane_count() };
        let displacement = self.local_memory.starts[home] as i64;
        let start = Address { displacement, ..Address::at(self.frame.locals, Region::Locals) };
        Rows { start, ty: room.ty, length: room.length, is_shared, bytes }
    }

    /// Idle lanes are filled too, since an array is used only where it is declared.
    pub(super) fn fill_array(&mut self, array: Reg, items: &[Operand]) {
        let (rows, vector_bytes) = (self.rows_of(array.into()), 4 * self.code.width());
        for (positions, item) in runs(items) {
            let row = self.parts_in(item, if rows.is_shared { 0 } else { self.groups });
            let vectors = if rows.is_shared { self.code.spread(row[0], 1) } else { row.clone() };
            let (mut at, mut left) = (rows.start.clone(), positions.len() * rows.bytes);
            at.displacement += (positions.start * rows.bytes) as i64;
            let pass: Vec<_> =
                vectors.iter().copied().cycle().take(VECTORS_A_PASS.next_multiple_of(vectors.len())).collect();
            if left >= 2 * pass.len() * vector_bytes {
                let (step, b) = (pass.len() * vector_bytes, &mut self.code.b);
                let end = b.binary_with(BinaryOp::Add, at.base, (left - left % step) as i64);
                let base = b.open_loop(&[at.base])[0];
                self.write(&Address { base, ..at.clone() }, &pass, None, None);
                let b = &mut self.code.b;
                let next = b.binary_with(BinaryOp::Add, base, step as i64);
                let has_more = b.binary(BinaryOp::Lt, next, end);
                b.leave_unless(has_more, &[]);
                b.close_loop(vec![next]);
                (at.displacement, left) = (at.displacement + (left - left % step) as i64, left % step);
            }
            for (parts, bytes) in [(&vectors, vectors.len() * vector_bytes), (&row, rows.bytes)] {
                while left >= bytes {
                    self.write(&at, parts, None, None);
                    (at.displacement, left) = (at.displacement + bytes as i64, left - bytes);
                }
            }
        }
    }

    /// Of each lane's own item.
    fn item_address(&mut self, rows: &Rows, index: Operand) -> Address {
        let (mut address, unit) = (rows.start.clone(), rows.ty.bytes() as i64);
        address.lane_stride = if rows.is_shared { 0 } else { unit };
        if self.lanes.is_uniform(index) {
            let index = self.scalar(index);
            address.advance(&mut self.code.b, index, rows.bytes as i64);
            return address;
        }
        let mut indices = self.parts(index);
        if let Some(mask) = &self.mask {
            let spare = self.code.constant(rows.length as i32, &indices);
            indices = self.code.blend(mask, &indices, &spare);
        }
        let firsts = self.code.zip_with(BinaryOp::Shl, &indices, (rows.bytes as i64 / unit).ilog2().into());
        address.offsets.push((firsts, unit));
        address
    }

    pub(super) fn read_item(&mut self, reg: Reg, array: Operand, index: Operand) {
        let rows = self.rows_of(array);
        let address = self.item_address(&rows, index);
        let mask = self.mask.take();
        let value = match address.stride() {
            Some(0) => self.read_scalar(&address, rows.ty, None),
            Some(_) => self.read_stream(&address, rows.ty, None),
            None => self.gather(&address, rows.ty, None),
        };
        self.mask = mask;
        self.set_parts(reg, value);
    }

    pub(super) fn set_item(&mut self, array: Operand, index: Operand, value: Operand) {
        let rows = self.rows_of(array);
        let address = self.item_address(&rows, index);
        if address.stride().is_none() {
            return self.scatter(&address, &[value], false);
        }
        let mut parts = self.parts_in(value, if rows.is_shared { 0 } else { self.groups });
        if let Some(mask) = self.mask.clone().filter(|_| !rows.is_shared) {
            let old = self.read_stream(&address, rows.ty, None);
            parts = self.code.blend(&mask, &parts, &old);
        }
        self.write(&address, &parts, None, None);
    }
}
