//! A value: its type, and its real scalars in a row.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};
use vortica_ir::{Builder, Const, Operand, Reg, Ty};

use super::width::Marks;

use super::{FieldType, Kind, Scalar, Shape, Type};

#[derive(Clone, Debug)]
pub enum Atom {
    Typed(Operand),
    Int(i64),
    Real(f64),
    /// One of several constants, which get their width only when the choice meets a type.
    Choice(Rc<Choice>),
    /// In a sketch: an open real that is known in both widths, the narrow one first.
    Pair([Const; 2]),
}

/// By bits, as for [`Const`].
impl PartialEq for Atom {
    fn eq(&self, other: &Atom) -> bool {
        match (self, other) {
            (Atom::Typed(a), Atom::Typed(b)) => a == b,
            (Atom::Int(a), Atom::Int(b)) => a == b,
            (Atom::Real(a), Atom::Real(b)) => a.to_bits() == b.to_bits(),
            (Atom::Choice(a), Atom::Choice(b)) => a == b,
            (Atom::Pair(a), Atom::Pair(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Atom {}

impl Hash for Atom {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.constant().map(f64::to_bits).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub index: Operand,
    /// `Int` or `Real`.
    pub options: Vec<Atom>,
}

impl Atom {
    /// The types of the registers that stand for what a sketch does not know.
    pub const UNKNOWNS: [Ty; 5] = [Ty::Bool, Ty::I32, Ty::U32, Ty::F32, Ty::F64];

    pub fn unknown(ty: Ty) -> Operand {
        Reg(ty as u32).into()
    }

    pub fn choice(index: Operand, options: Vec<Atom>) -> Atom {
        match index.integer() {
            Some(at) => options.get(at as usize).unwrap_or(&options[0]).clone(),
            None => Atom::Choice(Rc::new(Choice { index, options })),
        }
    }

    /// The value, if it is known now.
    pub fn constant(&self) -> Option<f64> {
        match *self {
            Atom::Typed(operand) => operand.constant().map(Const::as_f64),
            Atom::Int(value) => Some(value as f64),
            Atom::Real(value) => Some(value),
            Atom::Pair([_, wide]) => Some(wide.as_f64()),
            Atom::Choice(_) => None,
        }
    }

    pub fn integer(&self) -> Option<i64> {
        match *self {
            Atom::Typed(operand) => operand.integer(),
            Atom::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn operand(&self) -> Operand {
        match *self {
            Atom::Typed(operand) => operand,
            _ => unreachable!("the value was given a width"),
        }
    }
}

pub type Atoms = SmallVec<[Atom; 2]>;

/// A *sketch* is a value as the checker knows it: the scalars that are no constants are [`Atom::unknown`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    pub atoms: Atoms,
}

impl Value {
    pub fn field(field: &Rc<FieldType>) -> Value {
        Value::marker(Type::Field(field.clone()))
    }

    /// The sketch of a value of which only the type is known.
    pub fn unknown(ty: Type) -> Value {
        Value::from_operands(ty.clone(), ty.kinds().into_iter().map(|kind| Atom::unknown(kind.settled())))
    }

    /// What is known of it without running the code in `out`.
    pub fn sketch(&self, out: &Builder, marks: &Marks) -> Value {
        let atom = |atom: &Atom| match atom {
            &Atom::Typed(Operand::Reg(reg)) => match marks.pairs.get(&reg) {
                Some(&[Operand::Const(narrow), Operand::Const(wide)]) => Atom::Pair([narrow, wide]),
                _ => Atom::Typed(Atom::unknown(out.ty(reg.into()))),
            },
            Atom::Choice(choice) => Atom::choice(Atom::unknown(Ty::I32), choice.options.clone()),
            constant => constant.clone(),
        };
        Value { ty: self.ty.clone(), atoms: self.atoms.iter().map(atom).collect() }
    }

    pub fn truth(holds: bool) -> Value {
        Value::typed(Ty::Bool, holds)
    }

    pub fn tuple(parts: Vec<Value>) -> Value {
        Value::from_parts(Type::Tuple(parts.iter().map(|part| part.ty.clone()).collect()), parts)
    }

    pub fn as_field(&self) -> Option<&Rc<FieldType>> {
        self.ty.as_field()
    }

    /// Whether it needs no code: its scalars are constants, and its fields are those that the scene declares.
    pub fn is_known(&self) -> bool {
        self.atoms.iter().all(|atom| atom.constant().is_some()) && !self.ty.has_field(&|field| !field.is_declared())
    }

    pub fn has_choice(&self) -> bool {
        self.atoms.iter().any(|atom| matches!(atom, Atom::Choice(_)))
    }

    /// Its registers, as [`Value::map_registers`] meets them.
    pub fn registers(&self) -> Vec<Operand> {
        let mut registers = Vec::new();
        self.map_registers(|register| {
            registers.push(register);
            register
        });
        registers
    }

    pub fn nothing() -> Value {
        Value::marker(Type::Nothing)
    }

    /// A value that its type says all about.
    pub fn marker(ty: Type) -> Value {
        Value { ty, atoms: Atoms::new() }
    }

    pub fn single(kind: Kind, atom: Atom) -> Value {
        Value { ty: kind.into(), atoms: smallvec![atom] }
    }

    pub fn int(value: i64) -> Value {
        Value::single(Kind::Int, Atom::Int(value))
    }

    pub fn real(value: f64) -> Value {
        Value::single(Kind::Real, Atom::Real(value))
    }

    pub fn typed(ty: Ty, operand: impl Into<Operand>) -> Value {
        Value::single(Kind::Typed(ty), Atom::Typed(operand.into()))
    }

    pub fn from_operands(ty: Type, operands: impl IntoIterator<Item = Operand>) -> Value {
        Value { ty, atoms: operands.into_iter().map(Atom::Typed).collect() }
    }

    pub fn zero(ty: Type) -> Value {
        Value::from_operands(ty.clone(), ty.kinds().into_iter().map(|kind| Const::zero(kind.settled()).into()))
    }

    pub fn from_parts(ty: Type, parts: impl IntoIterator<Item = Value>) -> Value {
        Value { ty, atoms: parts.into_iter().flat_map(|part| part.atoms).collect() }
    }

    /// A vector or matrix of components that have one type.
    pub fn from_components(shape: Shape, components: Vec<Value>) -> Value {
        let (_, scalar) = components[0].ty.number().expect("a component is a number");
        Value::from_parts(Type::Number(shape, scalar), components)
    }

    /// A complex number of two real ones of one kind.
    pub fn complex(re: Value, im: Value) -> Value {
        let kind = re.ty.kind().expect("a real number");
        Value::from_parts(Type::Number(Shape::Single, Scalar { kind, is_complex: true }), [re, im])
    }

    /// Of a value whose atoms all have a width.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.atoms.iter().map(Atom::operand)
    }

    pub fn operand(&self) -> Operand {
        self.atoms[0].operand()
    }

    /// The value, if it is one integer that is known now.
    pub fn integer(&self) -> Option<i64> {
        self.ty.kind().and_then(|_| self.atoms[0].integer())
    }

    /// Its components as a field's sizes. They must be constants.
    pub fn sizes(&self) -> Vec<u32> {
        let size = |atom: &Atom| atom.integer().expect("a constant").try_into().unwrap_or(u32::MAX);
        self.atoms.iter().map(size).collect()
    }

    /// Component `k` of a number; a single value stands for every component.
    pub fn component(&self, k: usize) -> Value {
        let (shape, scalar) = self.ty.number().expect("a number");
        let first = if shape == Shape::Single { 0 } else { k * scalar.atoms() };
        Value { ty: Type::Number(Shape::Single, scalar), atoms: self.atoms[first..first + scalar.atoms()].into() }
    }

    pub fn components(&self) -> Vec<Value> {
        (0..self.ty.number().expect("a number").0.components()).map(|k| self.component(k)).collect()
    }

    /// The real part of a single number, and the imaginary one if it has any.
    pub fn re_im(&self) -> (Value, Option<Value>) {
        let kind = self.ty.number().expect("a number").1.kind;
        (Value::single(kind, self.atoms[0].clone()), self.atoms.get(1).map(|im| Value::single(kind, im.clone())))
    }

    /// The items of a tuple or array, the members of a struct, or what a closure has taken.
    pub fn parts(&self) -> Vec<Value> {
        let types = self.ty.parts();
        let mut atoms = self.atoms.iter().cloned();
        types.into_iter().map(|ty| Value { atoms: atoms.by_ref().take(ty.atoms()).collect(), ty }).collect()
    }

    /// The same value with each register replaced.
    pub fn map_registers(&self, mut replace: impl FnMut(Operand) -> Operand) -> Value {
        let atoms = self.atoms.iter().map(|atom| match atom {
            &Atom::Typed(operand @ Operand::Reg(_)) => Atom::Typed(replace(operand)),
            Atom::Choice(choice) => Atom::choice(replace(choice.index), choice.options.clone()),
            constant => constant.clone(),
        });
        Value { ty: self.ty.clone(), atoms: atoms.collect() }
    }
}
