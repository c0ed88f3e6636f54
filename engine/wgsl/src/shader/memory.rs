//! Loads, stores and atomic updates, through the view that the launch has of each field.

use vortica_ir::layout::Spacing;
use vortica_ir::{Component, Inst, Operand, ReduceOp, Reg, Ty};

use super::expressions::{binary, from_words};
use super::small::SmallCell;
use super::{Writer, emit};
use crate::interface::View;
use crate::vectors::Group;

/// One scalar in a buffer.
struct Cell {
    /// As `view0[...]`.
    place: String,
    view: View,
    ty: Ty,
    small: Option<SmallCell>,
}

impl Writer<'_> {
    /// How far the scalar lies past its field's first byte, in units of that many bytes.
    pub(super) fn offset(&mut self, inst: &Inst, unit: u64) -> String {
        let access = inst.access().expect("an access");
        let addressing = &self.interface.kernel.fields[access.field.index()];
        let (mut terms, mut constant) =
            (String::new(), (addressing.components[access.component as usize].offset / unit) as u32);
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
        if self.may_have_failed { format!("select(0u, {terms}{constant}u, ok)") } else { format!("{terms}{constant}u") }
    }

    fn cell(&mut self, inst: &Inst) -> Cell {
        let access = inst.access().expect("an access");
        let field = access.field.index();
        let component @ Component { ty, .. } =
            self.interface.kernel.fields[field].components[access.component as usize];
        if self.interface.kernel.in_team[field] {
            let view = if ty == Ty::F64 { View::Doubles } else { View::Words };
            return Cell { place: format!("team{field}[{}]", self.offset(inst, ty.bytes())), view, ty, small: None };
        }
        let binding =
            self.interface.field_bindings[field][usize::from(ty == Ty::F64)].expect("each accessed scalar has a view");
        let view = self.interface.bindings[binding].view;
        if let View::Vectors(size) = view {
            let word = format!("((base{field} >> 2u) + {})", self.offset(inst, 4));
            return Cell {
                place: format!("view{binding}[{word} / {size}u][{word} % {size}u]"),
                view: View::Words,
                ty,
                small: None,
            };
        }
        if component.small.is_none() {
            let place =
                format!("view{binding}[(base{field} >> {}u) + {}]", ty.bytes().ilog2(), self.offset(inst, ty.bytes()));
            return Cell { place, view, ty, small: None };
        }
        let byte = format!("(base{field} + {})", self.offset(inst, 1));
        let place = format!("view{binding}[{byte} >> 2u]");
        Cell {
            place: place.clone(),
            view,
            ty,
            small: Some(SmallCell { place, shift: format!("(({byte} & 3u) << 3u)"), component }),
        }
    }

    /// The access at `position`, which shares a vector with the rest of its group. The first load reads the vector, and
    /// the last store writes it.
    pub(super) fn access_vector(&mut self, insts: &[Inst], group: &Group, position: usize) {
        let (inst, first) = (&insts[position], &insts[group[0].0]);
        let field = inst.access().expect("an access").field;
        let (binding, size) = self.interface.field_bindings[field.index()][0]
            .zip(self.interface.vector_size(field))
            .expect("it is bound as vectors");
        let mut place = || format!("view{binding}[((base{} >> 2u) + {}) / {size}u]", field.0, self.offset(inst, 4));
        if let (Inst::Let(reg, _), Inst::Let(name, _)) = (inst, first) {
            if position == group[0].0 {
                let place = place();
                emit!(self, "let words{} = {place};", name.0);
            }
            let word = group.iter().find(|it| it.0 == position).expect("it is in its group").1;
            emit!(
                self,
                "let v{} = {};",
                reg.0,
                from_words(self.ty((*reg).into()), [format!("words{}[{word}]", name.0), String::new()])
            );
        } else if position == group[group.len() - 1].0 {
            let (place, mut words) = (place(), vec![String::new(); group.len()]);
            for &(position, word) in group {
                let Inst::Store(_, value) = insts[position] else { unreachable!("a group is of one kind") };
                [words[word as usize], _] = self.words_of(value);
            }
            emit!(self, "{place} = vec{size}<u32>({});", words.join(", "));
        }
    }

    pub(super) fn load(&mut self, inst: &Inst) -> String {
        let Cell { place, view, ty, small } = self.cell(inst);
        let word = match view {
            View::Words | View::Vectors(_) => place,
            View::AtomicWords => format!("atomicLoad(&{place})"),
            View::AtomicFloats => return format!("atomicLoad(&{place})"),
            View::Doubles => return place,
            View::AtomicDoubles => return format!("bitcast<f64>(atomicLoad(&{place}))"),
        };
        small.map_or_else(|| from_words(ty, [word.clone(), String::new()]), |small| small.decode(&word))
    }

    pub(super) fn store(&mut self, inst: &Inst, value: Operand) {
        let (Cell { place, view, small, .. }, [word, _]) = (self.cell(inst), self.words_of(value));
        match view {
            _ if let Some(small) = small => self.store_small(&small, value),
            View::Words | View::Vectors(_) => emit!(self, "{place} = {word};"),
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
            _ if let Some(small) = &cell.small => return self.update_small(op, small, value, old),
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

    /// Each kind is a function, since a compiler may take minutes over hundreds of loops in one.
    fn update_by_exchange(&mut self, op: ReduceOp, cell: &Cell, value: Operand, old: Option<Reg>) {
        let (view, index) = cell.place.strip_suffix(']').and_then(|it| it.split_once('[')).expect("it is in a view");
        let (ty, name) = (cell.ty, format!("{op:?}_{}_in_{view}", cell.ty));
        let (before, bits) = (format!("bitcast<{ty}>(expected)"), if ty == Ty::F64 { "u64" } else { "u32" });
        let wanted = format!("bitcast<{bits}>({})", binary(op.binary(), ty, &before, "value"));
        let body = exchange_loop(&format!("{view}[index]"), &wanted).join("\n    ");
        self.functions
            .insert(format!("fn {name}(index: u32, value: {ty}) -> {ty} {{\n    {body}\n    return {before};\n}}\n"));
        let target = old.map(|old| format!("v{} = ", old.0)).unwrap_or_default();
        emit!(self, "{target}{name}({index}, {});", self.term(op.binary(), value));
        self.has_loops = true;
    }

    /// Replaces the bits at `place`, which `wanted` and what `old` is given know as `expected`.
    pub(super) fn exchange(&mut self, place: &str, wanted: &str, old: Option<(Reg, String)>) {
        self.has_loops = true;
        self.line("{");
        exchange_loop(place, wanted).iter().for_each(|line| self.line(line));
        old.into_iter().for_each(|(old, value)| emit!(self, "v{} = {value};", old.0));
        self.line("}");
    }
}

/// Afterwards `expected` holds the bits that were replaced.
fn exchange_loop(place: &str, wanted: &str) -> [String; 8] {
    [
        format!("var expected = atomicLoad(&{place});"),
        "loop {".into(),
        format!("let wanted = {wanted};"),
        "if (wanted == expected) { break; }".into(),
        format!("let found = atomicCompareExchangeWeak(&{place}, expected, wanted);"),
        "if (found.exchanged) { break; }".into(),
        "expected = found.old_value;".into(),
        "}".into(),
    ]
}
