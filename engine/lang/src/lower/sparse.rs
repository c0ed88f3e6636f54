//! Sparse cells and lists: activating before a write, and the functions that ask about them or free them.

use std::rc::Rc;

use vortica_ir::{Access, Emit, FieldId, Inst, Operand, Span, Sparse, SparseOp, Ty};

use super::elements::Element;
use super::fields::FieldInfo;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::Expr;
use crate::value::Value;

impl<'a> Lowerer<'a> {
    /// Gives the result, if the operation has one.
    pub(super) fn sparse(&mut self, op: SparseOp, field: FieldId, index: &[Operand]) -> Operand {
        let result = op.result().map(|ty| self.body.out.reg(ty));
        self.body.out.push(Inst::Sparse(Box::new(Sparse { op, field, index: index.into(), result })));
        result.map_or(Operand::FALSE, Operand::Reg)
    }

    pub(super) fn is_list(&self, field: FieldId) -> bool {
        let last = self.module[field].path().and_then(|path| path.levels.last());
        last.is_some_and(|level| self.module[level.node].lengths().is_some())
    }

    /// Activates the cells above an element or list, with a fault if a pool is full.
    pub(super) fn activate(&mut self, field: &FieldInfo, index: &[Operand], span: Span) {
        let Some(path) = self.module[field.id].sparse_path().cloned() else { return };
        let failed = self.sparse(SparseOp::Activate, field.id, index);
        for (k, level) in (0..).zip(&path.levels) {
            let Some(pool) = self.module[level.node].pool() else { continue };
            let (element, capacity) = (field.template(index.len()), pool.capacity);
            let which =
                if path.levels.len() > 1 { format!(" (sparse node {} from the top)", k + 1) } else { String::new() };
            let template = format!(
                "the pool of `{}`{which} is full: {element} needs more than its capacity of {capacity} cells",
                field.name
            );
            let has_room = self.unequal(failed, k);
            self.check_template(has_room, &template, index, span);
        }
    }

    /// Zero for a list that an edge rule leaves out.
    pub(super) fn list_length(&mut self, list: &Element, span: Span) -> Checked<Operand> {
        self.needs_field(&list.field, span)?;
        Ok(self.only_if(list.readable, |this| vec![this.sparse(SparseOp::Length, list.field.id, &list.read_index)])[0])
    }

    /// The list that a place is. A field with no other axis is one.
    pub(super) fn as_list(&self, place: &Place) -> Option<Element> {
        match &place.root {
            Root::Line(list) => Some(list.clone()),
            Root::Field(field) if field.shape.len() == 1 => Some(Element::at(field.clone(), &[])),
            _ => None,
        }
        .filter(|list| self.is_list(list.field.id))
    }

    pub(super) fn append(&mut self, args: &[&'a Expr], span: Span) -> Checked<Value> {
        let (place, value) = (self.place(args[0]), self.expr(args[1]));
        let Some(list) = self.as_list(&place?) else {
            let hint = "a list is a field under a `dynamic` node, without its last index";
            return self.error_with_hint(args[0].span, "`append` takes a list first, as `members[i, j]`", hint);
        };
        let (field, index) = (&list.field, &list.write_index[..]);
        let value: Vec<Operand> = self.assigned(value?, &field.element, args[1].span)?.operands().collect();
        self.needs_field(field, span)?;
        let writable = self.and(list.writable, !self.is_held(field.id));
        let slot = self.only_if(writable, |this| {
            this.activate(field, index, span);
            let (slot, most) = (this.sparse(SparseOp::Extend, field.id, index), field.shape[index.len()]);
            let has_room = this.below(slot, most as i32);
            this.check_template(
                has_room,
                &format!("the list {} is full, with {most} items", field.template(index.len())),
                index,
                span,
            );
            let item = Element::at(field.clone(), &[index, &[slot]].concat());
            this.mark_touch(&item, 0.into(), span);
            this.store_element(field.id, &item.write_index, &value);
            vec![slot]
        });
        Ok(Value::typed(Ty::I32, slot[0]))
    }

    /// An element of any field, which may be past the end of its list.
    fn cell(&mut self, name: &str, expr: &'a Expr) -> Checked<Element> {
        let outer = self.body.asks_about.replace(expr.span);
        let place = self.place(expr);
        self.body.asks_about = outer;
        match place?.root {
            Root::Element(element) => self.needs_field(&element.field, expr.span).map(|()| element),
            _ => self.error(expr.span, format!("`{name}` takes an element of a field, as `f[i, j]`")),
        }
    }

    pub(super) fn is_active(&mut self, expr: &'a Expr) -> Checked<Value> {
        let Element { field, read_index, readable, .. } = self.cell("is_active", expr)?;
        let is_active = self.only_if(readable, |this| {
            vec![match this.module[field.id].tensor() {
                Some(_) => this.locate_entry(field.id, &read_index).1,
                None if this.is_dense(field.id) => Operand::TRUE,
                None => this.sparse(SparseOp::IsActive, field.id, &read_index),
            }]
        });
        Ok(Value::typed(Ty::Bool, is_active[0]))
    }

    pub(super) fn deactivate(&mut self, expr: &'a Expr) -> Checked<Value> {
        let Element { field, write_index, writable, .. } = self.cell("deactivate", expr)?;
        if self.is_list(field.id) {
            return self.error_with_hint(
                expr.span,
                "one item of a list cannot be freed",
                "`clear` empties a list, as in `clear(members[i, j])`",
            );
        } else if self.module[field.id].sparse_path().is_none() {
            let message =
                format!("`{}` is under no `bitmasked` or `pointer` node, so it has no cell to free", field.name);
            return self.error_with_hint(expr.span, message, "assign 0 to the element");
        }
        let is_held = self.holds_cells(field.id, expr.span)?;
        let writable = self.and(writable, !is_held);
        self.only_if(writable, |this| vec![this.sparse(SparseOp::Deactivate, field.id, &write_index)]);
        Ok(Value::nothing())
    }

    pub(super) fn whole_field(&mut self, name: &str, expr: &'a Expr) -> Checked<Rc<FieldInfo>> {
        match self.place(expr)? {
            Place { root: Root::Field(field), .. } => self.needs_field(&field, expr.span).map(|()| field),
            other => self.error(expr.span, format!("`{name}` takes a whole field, but this is {}", other.ty)),
        }
    }

    pub(super) fn active_count(&mut self, expr: &'a Expr, span: Span) -> Checked<Value> {
        let field = self.whole_field("active_count", expr)?;
        if self.module[field.id].sparse_path().is_none() {
            return Ok(self.stored_count(&field));
        }
        self.needs_whole_fields("`active_count`", span)?;
        self.call_library("_active_count", vec![Value::field(field.id)], span)
    }

    pub(super) fn clear(&mut self, expr: &'a Expr, span: Span) -> Checked<Value> {
        let place = self.assignable(expr)?;
        match (self.as_list(&place), &place.root) {
            (_, Root::Field(field) | Root::Line(Element { field, .. })) if place.is_part_of(&field.element) => {
                return self.error_with_hint(
                    expr.span,
                    "`clear` cannot take a part of each element",
                    "assign 0 to that part",
                );
            }
            (Some(list), root) if matches!(root, Root::Line(_)) || self.body.parallel.is_some() => {
                self.needs_field(&list.field, span)?;
                let writable = self.and(list.writable, !self.is_held(list.field.id));
                self.only_if(writable, |this| vec![this.sparse(SparseOp::Empty, list.field.id, &list.write_index)]);
            }
            (_, Root::Field(field)) if self.module[field.id].tensor().is_none() => self.clear_tree(field, span)?,
            (_, Root::Field(field)) => self.clear_tensor(field.id, span)?,
            _ => {
                return self.error_with_hint(
                    expr.span,
                    "`clear` takes a whole field or a list",
                    "`deactivate` frees one cell",
                );
            }
        }
        Ok(Value::nothing())
    }

    /// A dense field has no cells to free, so its tree is filled with zeros, and reads as a sparse one would.
    fn clear_tree(&mut self, field: &FieldInfo, span: Span) -> Checked<()> {
        self.needs_serial_kernel("`clear` of a whole field", span)?;
        let tree =
            self.module[field.id].path().map(|path| self.module.fields_in(path.tree).map(|(id, _)| id).collect());
        let (dense, sparse): (Vec<FieldId>, _) =
            tree.unwrap_or(vec![field.id]).into_iter().partition(|&id| self.is_dense(id));
        let site = self.launch_site(span);
        let is_held = sparse.first().map_or(Ok(false), |&id| self.holds_cells(id, span))?;
        self.only_if(Operand::TRUE, |this| {
            for &id in dense.iter().filter(|_| dense.contains(&field.id)) {
                this.for_all(&this.module[id].counts(), site, |this, index| {
                    for (component, zero) in (0..).zip(this.zero_element(id)) {
                        if !this.holds_component(id, component as usize) {
                            this.body.out.push(Inst::Store(Access { field: id, index: index.into(), component }, zero));
                        }
                    }
                });
            }
            sparse.first().filter(|_| !is_held).map(|&id| this.sparse(SparseOp::Clear, id, &[])).into_iter().collect()
        });
        Ok(())
    }

    /// Exchanges the elements of two fields of which one is sparse. Each ends up active wherever the other was.
    pub(super) fn swap_sparse(&mut self, fields: [Value; 2], span: Span) -> Checked<Value> {
        if fields.iter().filter_map(|value| self.as_field(value)).any(|field| self.is_list(field.id)) {
            return self.error(span, "lists cannot be swapped");
        }
        self.call_library("_swap", fields.into(), span)
    }
}
