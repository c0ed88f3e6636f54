//! A value during lowering: its type, and its real scalars in a row.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};
use vortica_ir::{Const, Operand, Ty};

use crate::types::{Kind, Scalar, Shape, Type};

#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    Typed(Operand),
    Int(i64),
    Real(f64),
    /// One of several constants, which get their width only when the choice meets a type.
    Choice(Rc<Choice>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub index: Operand,
    /// `Int` or `Real`.
    pub options: Vec<Atom>,
}

impl Atom {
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

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub ty: Type,
    pub atoms: Atoms,
}

impl Value {
    pub fn field(id: vortica_ir::FieldId) -> Value {
        Value::marker(Type::Field(id))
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

    /// The items of a tuple or array, or the members of a struct.
    pub fn parts(&self) -> Vec<Value> {
        let types = match &self.ty {
            Type::Tuple(parts) => parts.to_vec(),
            Type::Array(element, length) => vec![(**element).clone(); *length],
            Type::Struct(structure) => structure.members.iter().map(|(_, ty)| ty.clone()).collect(),
            _ => Vec::new(),
        };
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
