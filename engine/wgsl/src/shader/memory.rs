//! Loads, stores and atomic updates, through the view that the launch has of each field.

use vortica_ir::layout::Spacing;
use vortica_ir::{Inst, Operand, ReduceOp, Reg, Ty};

use super::expressions::{binary, from_words};
use super::{Writer, emit};
use crate::interface::View;

/// One scalar in a buffer.
struct Cell {
    /// As `view0[...]`.
    place: String,
    view: View,
    ty: Ty,
}

impl Writer<'_> {
    fn cell(&mut self, inst: &Inst) -> Cell {
        let access = inst.access().expect("an access");
        let (field, addressing) = (access.field.index(), &self.interface.kernel.fields[access.field.index()]);
        let component = addressing.components[access.component as usize];
        let unit = component.ty.bytes();
        let (mut terms, mut constant) = (String::new(), (component.offset / unit) as u32);
        if let Some(selected) = inst.selected() {
            let Spacing { offset, stride, table } = addressing.spacing(&selected.components);
            let steps = match table {
                Some(table) => self.look_up(selected.selector, &table),
                None => self.operand(selected.selector),
            };
            (terms, constant) = (format!("u32({steps}) * {}u + ", stride / unit), (offset / unit) as u32);
        }
        for (&index, digit) in access.index.iter().zip(&addressing.digits) {
            match (index.integer(), (digit.stride / unit) as u32) {
                (Some(index), stride) => constant = constant.wrapping_add(stride.wrapping_mul(index as u32)),
                (None, 1) => terms += &format!("u32({}) + ", self.operand(index)),
                (None, stride) => terms += &format!("u32({}) * {stride}u + ", self.operand(index)),
            }
        }
        let offset = if self.may_have_failed {
            format!("select(0u, {terms}{constant}u, ok)")
        } else {
            format!("{terms}{constant}u")
        };
        if self.interface.kernel.in_team[field] {
            let view = if unit == 8 { View::Doubles } else { View::Words };
            return Cell { place: format!("team{field}[{offset}]"), view, ty: component.ty };
        }
        let binding =
            self.interface.field_bindings[field][usize::from(unit == 8)].expect("each accessed scalar has a view");
        let base = if unit == 8 { format!("(base{field} >> 1u)") } else { format!("base{field}") };
        Cell {
            place: format!("view{binding}[{base} + {offset}]"),
            view: self.interface.bindings[binding].view,
            ty: component.ty,
        }
    }

    pub(super) fn load(&mut self, inst: &Inst) -> String {
        let Cell { place, view, ty } = self.cell(inst);
        match view {
            View::Words => from_words(ty, [place, String::new()]),
            View::AtomicWords => from_words(ty, [format!("atomicLoad(&{place})"), String::new()]),
            View::AtomicFloats => format!("atomicLoad(&{place})"),
            View::Doubles => place,
            View::AtomicDoubles => format!("bitcast<f64>(atomicLoad(&{place}))"),
        }
    }

    pub(super) fn store(&mut self, inst: &Inst, value: Operand) {
        let (Cell { place, view, .. }, [word, _]) = (self.cell(inst), self.words_of(value));
        match view {
            View::Words => emit!(self, "{place} = {word};"),
            View::AtomicWords => emit!(self, "atomicStore(&{place}, {word});"),
            View::AtomicFloats => emit!(self, "atomicStore(&{place}, {});", self.operand(value)),
            View::Doubles => emit!(self, "{place} = {};", self.operand(value)),
            View::AtomicDoubles => {
                emit!(self, "{{ let wide = {}; atomicStore(&{place}, bitcast<u64>(wide)); }}", self.operand(value))
            }
        }
    }

    pub(super) fn update(&mut self, op: ReduceOp, inst: &Inst, value: Operand, old: Option<Reg>) {
        let (cell, [word, _]) = (self.cell(inst), self.words_of(value));
        let function = format!("atomic{op:?}(&{}", cell.place);
        let before = match (cell.view, cell.ty, op) {
            (.., ReduceOp::First | ReduceOp::Mul) => return self.update_by_exchange(op, &cell, value, old),
            (View::AtomicFloats, ..) => format!("{function}, {})", self.operand(value)),
            (_, Ty::U32 | Ty::Bool, _) | (_, Ty::I32, ReduceOp::Add | ReduceOp::And | ReduceOp::Or | ReduceOp::Xor) => {
                format!("{function}, {word})")
            }
            _ => return self.update_by_exchange(op, &cell, value, old),
        };
        match old {
            Some(old) => emit!(self, "v{} = bitcast<{}>({before});", old.0, cell.ty),
            None => emit!(self, "{before};"),
        }
    }

    fn update_by_exchange(&mut self, op: ReduceOp, cell: &Cell, value: Operand, old: Option<Reg>) {
        let (ty, bits) = (cell.ty, if cell.ty == Ty::F64 { "u64" } else { "u32" });
        self.has_loops = true;
        self.line("{");
        emit!(self, "var expected = atomicLoad(&{});", cell.place);
        self.line("loop {");
        emit!(
            self,
            "let wanted = bitcast<{bits}>({});",
            binary(op.binary(), ty, &format!("bitcast<{ty}>(expected)"), &self.operand(value))
        );
        self.line("if (wanted == expected) { break; }");
        emit!(self, "let found = atomicCompareExchangeWeak(&{}, expected, wanted);", cell.place);
        self.line("if (found.exchanged) { break; }");
        self.line("expected = found.old_value;");
        self.line("}");
        old.into_iter().for_each(|old| emit!(self, "v{} = bitcast<{ty}>(expected);", old.0));
        self.line("}");
    }
}
