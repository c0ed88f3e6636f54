//! Loads: a broadcast, whole vectors, or a gather that fetches neighbouring components of an element at once.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use vortica_ir::{Inst, Ty};

use super::addresses::{Address, Pointer};
use super::vectors::{Lane, Vectors, vector_type};
use super::{Emitter, unchecked};
use crate::strategy::GROUP;

impl Emitter<'_, '_, '_> {
    pub(super) fn read(&mut self, ty: ir::Type, (base, offset): Pointer) -> ir::Value {
        self.ins().load(ty, unchecked(), base, offset)
    }

    pub(super) fn read_lane(&mut self, ty: ir::Type, address: &Address, lane: usize) -> ir::Value {
        let (base, offset) = self.pointer(address, lane);
        self.ins().load(ty, address.flags, base, offset)
    }

    /// Loads of neighbouring words of one element.
    pub(super) fn load(&mut self, run: &[Inst]) {
        let address = self.address(&run[0]);
        let first = run[0].results()[0];
        let ty = self.types[first.index()];
        if self.lanes.is_uniform(first.into()) {
            let value = self.read_lane(vector_type(ty).lane_type(), &address, 0);
            let value = if ty == Ty::Bool { self.ins().icmp_imm_u(IntCC::NotEqual, value, 0) } else { value };
            return self.set(first, Lane::Uniform(value));
        }
        let columns = match run.len() {
            1 if address.stride() == Some(ty.bytes() as i64) => vec![self.read_stream(ty, &address)],
            1 => vec![self.assemble(ty, |this, lane| this.read_lane(vector_type(ty).lane_type(), &address, lane))],
            words => {
                let groups: Vec<_> =
                    (0..self.groups).map(|group| self.read_rows(&address, group * GROUP, words)).collect();
                (0..words).map(|word| groups.iter().map(|columns| columns[word]).collect()).collect()
            }
        };
        for (inst, column) in run.iter().zip(columns) {
            let reg = inst.results()[0];
            let ty = self.types[reg.index()];
            let convert = |vector: ir::Value| {
                let vector = self.cast(vector, vector_type(ty));
                if ty == Ty::Bool { self.ins().ineg(vector) } else { vector }
            };
            let vectors = column.into_iter().map(convert).collect();
            self.set(reg, Lane::Varying(vectors));
        }
    }

    pub(super) fn read_stream(&mut self, ty: Ty, address: &Address) -> Vectors {
        let width = vector_type(ty).lane_count() as usize;
        (0..self.vector_count(ty)).map(|vector| self.read_lane(vector_type(ty), address, vector * width)).collect()
    }

    /// A vector for each of the first `words` words at the addresses of four lanes.
    fn read_rows(&mut self, address: &Address, first_lane: usize, words: usize) -> Vec<ir::Value> {
        if words > 2 {
            let rows = std::array::from_fn(|lane| self.read_lane(types::I32X4, address, first_lane + lane));
            return self.transpose(rows).into();
        }
        let [low, high] = [first_lane, first_lane + 2].map(|lane| {
            if address.stride() == Some(8) {
                return self.read_lane(types::F64X2, address, lane);
            }
            let pair = self.read_lane(types::F64, address, lane);
            let vector = self.ins().scalar_to_vector(types::F64X2, pair);
            let pair = self.read_lane(types::F64, address, lane + 1);
            self.ins().insertlane(vector, pair, 1)
        });
        (0..2).map(|half| self.narrow(&[low, high], half)[0]).collect()
    }
}
