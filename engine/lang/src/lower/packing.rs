//! Changing a tensor's pattern: `insert`, `pack` and `swap`. The library does the sorting.

use std::rc::Rc;

use vortica_ir::{Emit, Field, FieldId, Indexes, Inst, Operand, ReduceOp, Role, Span, Storage, Ty};

use super::edges::EdgeRule;
use super::elements::Element;
use super::fields::FieldInfo;
use super::globals::Global;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::Expr;
use crate::types::{I32, Type};
use crate::value::Value;

/// Of a queue with no `capacity`: so many entries for each index of the longest axis, within these bounds.
const ENTRIES_AN_INDEX: u64 = 8;
const DEFAULT_CAPACITIES: [u64; 2] = [1 << 20, 1 << 27];

/// Entries that wait for `pack`. Their indices are in the order of the tensor's levels.
#[derive(Clone, Copy)]
pub(super) struct Queue {
    indices: FieldId,
    values: FieldId,
    pub count: FieldId,
}

impl<'a> Lowerer<'a> {
    fn queue(&mut self, field: &FieldInfo, user: &str, span: Span) -> Checked<Queue> {
        self.needs_field(field, span)?;
        let (Some(Global::Field { decl, .. }), Some(_)) =
            (self.global(&field.name, field.span), self.module[field.id].tensor())
        else {
            let hint = "give it a format, such as `csr`";
            return self.error_with_hint(
                span,
                format!("`{user}` takes a sparse tensor, and {} is none", field.title()),
                hint,
            );
        };
        if let Some(&queue) = self.queues.get(&field.id) {
            return Ok(queue);
        }
        let longest = u64::from(*field.shape.iter().max().expect("a tensor has an axis"));
        let default = (ENTRIES_AN_INDEX * longest).clamp(DEFAULT_CAPACITIES[0], DEFAULT_CAPACITIES[1]) as u32;
        let capacity = decl.capacity.as_ref().map_or(Ok(default), |capacity| self.queue_capacity(capacity))?;
        let mut part = |what: &str, element: Type, shape: Vec<u32>| {
            self.add_field(format!("{}.{what}", field.name), element, shape, Role::Hidden, field.span).id
        };
        let queue = Queue {
            indices: part("queued_indices", Type::vector(field.shape.len(), I32), vec![capacity]),
            values: part("queued_values", field.element.clone(), vec![capacity]),
            count: part("queued", I32.into(), Vec::new()),
        };
        let sizes = self.tensor(field.id).levels.iter().map(|level| level.size).collect();
        self.module.fields[queue.indices.index()].indexes = Some(Indexes::Below(sizes));
        self.module.fields[queue.count.index()].indexes = Some(Indexes::Below(vec![i32::MAX as u32]));
        self.queues.insert(field.id, queue);
        Ok(queue)
    }

    pub(super) fn queue_capacity(&mut self, capacity: &'a Expr) -> Checked<u32> {
        self.in_own_body(super::scope::Purpose::Constant, "", |this| {
            this.size(capacity, "a capacity", Field::MAX_AXIS.into())
        })
        .0
        .map(|size| size as u32)
    }

    pub(super) fn insert(&mut self, args: &[&'a Expr], span: Span) -> Checked<Value> {
        let (place, value) = (self.place(args[0]), self.expr(args[1]));
        let Place { root: Root::Element(Element { field, write_index, writable, .. }), ty, .. } = place? else {
            return self.error(args[0].span, "`insert` takes an entry of a tensor first, as `A[i, j]`");
        };
        let queue = self.queue(&field, "insert", args[0].span)?;
        if ty != field.element {
            return self.error(args[0].span, "`insert` takes a whole entry, not a part of one");
        }
        let value: Vec<Operand> = self.assigned(value?, &ty, args[1].span)?.operands().collect();
        let index: Vec<Operand> = self.tensor(field.id).levels.iter().map(|level| write_index[level.axis]).collect();
        let capacity = self.module[queue.values].shape[0];
        let writable = self.and(writable, !self.is_held(field.id));
        self.only_if(writable, |this| {
            let slot = this.atomic(ReduceOp::Add, queue.count, &[], 1);
            let has_room = this.below(slot, capacity as i32);
            this.check_text(
                has_room,
                &format!(
                    "the queue of `{}` is full, with {capacity} entries; give it a greater `capacity`",
                    field.name
                ),
                span,
            );
            this.store_element(queue.indices, &[slot], &index);
            this.store_element(queue.values, &[slot], &value);
            Vec::new()
        });
        Ok(Value::nothing())
    }

    pub(super) fn pack(&mut self, expr: &'a Expr, span: Span) -> Checked<Value> {
        self.needs_serial_kernel("`pack`", span)?;
        let field = self.whole_field("pack", expr)?;
        let queue = self.queue(&field, "pack", expr.span)?;
        self.needs_no_visit(Some(field.id), span)?;
        if self.is_held(field.id) {
            return Ok(Value::nothing());
        }
        self.when_live(span, |this| {
            // After a fault it may count more than the queue holds.
            let (count, capacity) = (this.get(queue.count, &[]), this.module[queue.values].shape[0]);
            let count = this.least(count, capacity as i32);
            this.set(queue.count, &[], 0);
            this.build_tensor(field.id, queue.indices, Some(queue.values), count, span).map(|()| Value::nothing())
        })
    }

    /// Replaces a tensor with `count` entries. Their indices are in the order of its levels. Without values, it holds
    /// zeros.
    pub(super) fn build_tensor(
        &mut self,
        field: FieldId,
        indices: FieldId,
        values: Option<FieldId>,
        count: Operand,
        span: Span,
    ) -> Checked<()> {
        let (tensor, count) = (self.tensor(field), Value::typed(Ty::I32, count));
        let sizes = Value::from_operands(
            Type::vector(tensor.levels.len(), I32),
            tensor.levels.iter().map(|level| (level.size as i32).into()),
        );
        let sorted = self.call_library("_pack_sort", vec![Value::field(indices), count.clone(), sizes], span)?;
        let mut positions = Value::typed(Ty::I32, 1);
        for (depth, level) in (0..).zip(&tensor.levels) {
            let common = [sorted.clone(), count.clone(), Value::int(depth), positions];
            let (name, own) = match level.arrays {
                Some(arrays) => ("_pack_sparse", vec![Value::field(arrays.pos), Value::field(arrays.idx)]),
                None => ("_pack_dense", vec![Value::int(level.size.into())]),
            };
            positions = self.call_library(name, [&common[..], &own].concat(), span)?;
        }
        self.reserve(tensor.values, positions.operand());
        self.zero_values(field, positions.operand(), span);
        self.count_change(field);
        let add = |values| {
            self.call_library(
                "_pack_values",
                vec![sorted, count, Value::field(values), Value::field(tensor.values)],
                span,
            )
        };
        values.map(add).transpose().map(drop)
    }

    /// Leaves a tensor with no entry. Its queue stays as it is.
    pub(super) fn clear_tensor(&mut self, field: FieldId, span: Span) -> Checked<()> {
        self.needs_serial_kernel("`clear` of a tensor", span)?;
        self.needs_no_visit(Some(field), span)?;
        let (tensor, site) = (self.tensor(field), self.launch_site(span));
        self.only_if((!self.is_held(field)).into(), |this| {
            let mut positions = 1;
            for level in &tensor.levels {
                let Some(arrays) = level.arrays else {
                    positions *= level.size as i32;
                    continue;
                };
                let ends = Operand::from(std::mem::take(&mut positions) + 1);
                this.reserve(arrays.pos, ends);
                this.for_all(&[ends], site, |this, at| this.set(arrays.pos, at, 0));
            }
            this.reserve(tensor.values, positions.into());
            this.zero_values(field, positions.into(), span);
            this.count_change(field);
            Vec::new()
        });
        Ok(())
    }

    /// Makes what was assembled from a tensor stale.
    pub(super) fn count_change(&mut self, field: FieldId) {
        let tensor = self.tensor(field);
        let version = self.get(tensor.version, &[]);
        let next = self.add(version, 1);
        self.set(tensor.version, &[], next);
    }

    pub(super) fn zero_values(&mut self, field: FieldId, count: Operand, span: Span) {
        let (values, site) = (self.tensor(field).values, self.launch_site(span));
        self.for_all(&[count], site, |this, at| this.store_element(values, at, &this.zero_element(values)));
    }

    pub(super) fn swap_tensors(&mut self, [a, b]: [&Rc<FieldInfo>; 2], span: Span) -> Checked<Value> {
        let [Some(first), Some(second)] = [a, b].map(|field| self.module[field.id].tensor().cloned()) else {
            return self.error(span, "a tensor can be swapped only with one of the same format");
        };
        if first.format() != second.format() {
            return self.error(span, format!("`swap` needs one format, but `{}` and `{}` differ", a.name, b.name));
        }
        self.each([a, b], |this, field| this.needs_no_visit(Some(field.id), span))?;
        let site = self.launch_site(span);
        self.only_if(Operand::TRUE, |this| {
            // Growing arrays cannot be swapped by copying, so this makes the host decide whether it happens.
            this.reserve(first.values, 0.into());
            first
                .arrays()
                .into_iter()
                .zip(second.arrays())
                .for_each(|(a, b)| this.body.out.push(Inst::Swap(a, b, site)));
            let versions = [first.version, second.version].map(|version| this.get(version, &[]));
            let latest = this.greatest(versions[0], versions[1]);
            let next = this.add(latest, 1);
            [first.version, second.version].into_iter().for_each(|version| this.set(version, &[], next));
            Vec::new()
        });
        Ok(Value::nothing())
    }

    /// A temporary with room for `count` elements.
    pub(super) fn growing(&mut self, element: Type, count: Operand, span: Span) -> Checked<FieldId> {
        let id = self.temporary(element, &[Field::MAX_AXIS], &[EdgeRule::None], Role::Scratch, span)?.id;
        self.module.fields[id.index()].storage = Storage::Growing;
        self.reserve(id, count);
        Ok(id)
    }
}
