//! Variables. Most are held as the operands that they have now. A long one that is indexed by data lies in local arrays.

use std::rc::Rc;

use vortica_ir::{BinaryOp, Emit, Expr, Inst, Operand, Span};

use super::Code;
use crate::diagnostic::Checked;
use crate::values::selection::Selection;
use crate::values::width::in_own_registers;
use crate::values::{Atom, Context, Kind, Type, Value};

/// Up to this many scalars, choosing among registers is as quick as memory.
const MAX_CHOSEN_SCALARS: usize = 4;

pub struct Variable {
    pub name: Rc<str>,
    /// Nothing, while it is in memory.
    pub value: Value,
    memory: Option<Rc<Memory>>,
    /// Whether a derivative is taken by it.
    is_varied: bool,
    pub span: Span,
}

struct Memory {
    ty: Type,
    /// The array and the position of each scalar. Each kind has an array of its own.
    places: Vec<(Operand, i32)>,
}

impl Memory {
    fn holding(code: &mut Code, value: &Value) -> Memory {
        let (mut arrays, mut places): (Vec<(Kind, _, Vec<Operand>)>, _) = (Vec::new(), Vec::new());
        for (kind, scalar) in value.ty.kinds().into_iter().zip(value.operands()) {
            let position = arrays.iter().position(|array| array.0 == kind).unwrap_or_else(|| {
                arrays.push((kind, code.out.reg(kind.settled()), Vec::new()));
                arrays.len() - 1
            });
            let (_, reg, items) = &mut arrays[position];
            places.push((Operand::Reg(*reg), items.len() as i32));
            items.push(scalar);
        }
        arrays.into_iter().for_each(|(_, reg, items)| code.out.push(Inst::Array(reg, items)));
        Memory { ty: value.ty.clone(), places }
    }

    /// The array and the index of each scalar of a part.
    fn addresses(&self, code: &mut Code, part: &Selection) -> Vec<[Operand; 2]> {
        let address = |k: usize| {
            let positions: Vec<i32> = part.alternatives.iter().map(|atoms| self.places[atoms[k]].1).collect();
            let stride = positions.get(1).map_or(0, |second| second - positions[0]);
            let index = match positions.windows(2).all(|pair| pair[1] - pair[0] == stride) {
                true if stride == 0 => positions[0].into(),
                true => {
                    let offset = code.mul(part.selector, stride);
                    code.add(offset, positions[0])
                }
                false => code.out.pick(part.selector, positions.into_iter().map(Operand::from).collect()),
            };
            [self.places[part.alternatives[0][k]].0, index]
        };
        (0..part.ty.atoms()).map(address).collect()
    }

    fn load(&self, code: &mut Code, part: &Selection) -> Value {
        let addresses = self.addresses(code, part);
        let item = |[array, index]: [Operand; 2]| code.out.define(code.out.ty(array), Expr::Item(array, index));
        Value::from_operands(part.ty.clone(), addresses.into_iter().map(item))
    }

    fn store(&self, code: &mut Code, part: &Selection, value: &Value) {
        code.only_if(Operand::TRUE, |code| {
            for ([array, index], value) in self.addresses(code, part).into_iter().zip(value.operands()) {
                code.out.push(Inst::SetItem { array, index, value });
            }
            Vec::new()
        });
    }
}

/// Gives its number.
pub fn declare(code: &mut Code, name: &Rc<str>, value: Value, [is_indexed, is_varied]: [bool; 2], span: Span) -> usize {
    let memory = (is_indexed && !is_varied && value.atoms.len() > MAX_CHOSEN_SCALARS)
        .then(|| Rc::new(Memory::holding(code, &value)));
    let value = if memory.is_some() { Value::nothing() } else { value };
    code.variables.push(Variable { name: name.clone(), value, memory, is_varied, span });
    code.variables.len() - 1
}

pub fn read(code: &mut Code, variable: usize, part: &Selection, span: Span) -> Checked<Value> {
    match (code.variables[variable].memory.clone(), part.fixed()) {
        (Some(memory), _) => Ok(memory.load(code, part)),
        (None, Some(atoms)) => Ok(Value {
            ty: part.ty.clone(),
            atoms: atoms.iter().map(|&k| code.variables[variable].value.atoms[k].clone()).collect(),
        }),
        (None, None) => part.of(code, &code.variables[variable].value.clone(), span),
    }
}

pub fn write(code: &mut Code, variable: usize, part: &Selection, value: &Value) {
    if let Some(memory) = code.variables[variable].memory.clone() {
        return memory.store(code, part, value);
    }
    let value = &if code.variables[variable].is_varied { in_own_registers(code, value) } else { value.clone() };
    for (k, atoms) in (0..).zip(&part.alternatives) {
        let is_chosen = if part.fixed().is_some() { Operand::TRUE } else { code.equal(part.selector, k) };
        let happens = code.out.binary(BinaryOp::And, is_chosen, code.flow.live);
        for (&atom, new) in atoms.iter().zip(value.operands()) {
            let held = &mut code.variables[variable].value.atoms[atom];
            *held = Atom::Typed(code.out.select(happens, new, held.operand()));
        }
    }
}

/// Runs `write` with every variable in registers, as a `forall` can reach no array outside it.
pub fn in_registers<T>(code: &mut Code, span: Span, write: impl FnOnce(&mut Code) -> Checked<T>) -> Checked<T> {
    let mut moved = Vec::new();
    for variable in code.frame.first_variable..code.variables.len() {
        let Some(memory) = code.variables[variable].memory.take() else { continue };
        code.variables[variable].value = memory.load(code, &Selection::whole(&memory.ty));
        moved.push((variable, code.variables[variable].value.clone(), memory));
    }
    let result = code.spend(moved.iter().map(|(_, value, _)| value.atoms.len()).sum(), span).and_then(|()| write(code));
    for (variable, before, memory) in moved {
        let after = std::mem::replace(&mut code.variables[variable].value, Value::nothing());
        if after != before {
            memory.store(code, &Selection::whole(&memory.ty), &after);
        }
        code.variables[variable].memory = Some(memory);
    }
    result
}
