//! The language's types, and how they widen.

use std::fmt;
use std::rc::Rc;

use vortica_ir::{Element, Small, Span, Ty};

use super::{Callee, FieldType};

/// The type of one real scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An integer constant with no width yet.
    Int,
    /// A real constant with no width yet.
    Real,
    /// A real with no width yet that is no constant, or that a name holds. Its operand is an `f64`.
    Open,
    Typed(Ty),
}

pub const BOOL: Kind = Kind::Typed(Ty::Bool);
pub const I32: Kind = Kind::Typed(Ty::I32);
pub const U32: Kind = Kind::Typed(Ty::U32);
pub const F32: Kind = Kind::Typed(Ty::F32);
pub const F64: Kind = Kind::Typed(Ty::F64);

impl Kind {
    pub fn is_integer(self) -> bool {
        matches!(self, Kind::Int | I32 | U32)
    }

    pub fn is_real(self) -> bool {
        matches!(self, Kind::Real | Kind::Open | F32 | F64)
    }

    /// Whether it is that of constants, which are computed in 64 bits while compiling.
    pub fn is_widthless(self) -> bool {
        matches!(self, Kind::Int | Kind::Real)
    }

    /// The type of its operand, once it has one.
    pub fn settled(self) -> Ty {
        match self {
            Kind::Int => Ty::I32,
            Kind::Real => Ty::F32,
            Kind::Open => Ty::F64,
            Kind::Typed(ty) => ty,
        }
    }

    /// The narrowest kind that is no integer and holds it.
    pub fn real(self) -> Kind {
        self.join(Kind::Real).unwrap_or(self)
    }

    /// The kind that both widen to.
    pub fn join(self, other: Kind) -> Option<Kind> {
        match (self, other) {
            _ if self == other => Some(self),
            (BOOL, _) | (_, BOOL) | (I32, U32) | (U32, I32) => None,
            (Kind::Int, wider) | (wider, Kind::Int) => Some(wider),
            (F64, _) | (_, F64) => Some(F64),
            (F32, _) | (_, F32) => Some(F32),
            _ => Some(Kind::Open),
        }
    }
}

/// The type of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub kind: Kind,
    pub is_complex: bool,
}

impl Scalar {
    pub fn join(self, other: Scalar) -> Option<Scalar> {
        Some(Scalar { kind: self.kind.join(other.kind)?, is_complex: self.is_complex || other.is_complex })
    }

    pub fn atoms(self) -> usize {
        1 + usize::from(self.is_complex)
    }
}

impl From<Kind> for Scalar {
    fn from(kind: Kind) -> Scalar {
        Scalar { kind, is_complex: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Single,
    Vector(usize),
    Matrix(usize, usize),
}

impl Shape {
    pub const MAX_COMPONENTS: usize = 256;

    pub fn components(self) -> usize {
        match self {
            Shape::Single => 1,
            Shape::Vector(size) => size,
            Shape::Matrix(rows, columns) => rows * columns,
        }
    }

    pub fn sizes(self) -> Vec<usize> {
        match self {
            Shape::Single => Vec::new(),
            Shape::Vector(size) => vec![size],
            Shape::Matrix(rows, columns) => vec![rows, columns],
        }
    }

    /// The shape of an operation by component, with single values spread.
    pub fn join(self, other: Shape) -> Option<Shape> {
        match (self, other) {
            (Shape::Single, shape) | (shape, Shape::Single) => Some(shape),
            _ => (self == other).then_some(self),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Nothing,
    Number(Shape, Scalar),
    Struct(Rc<Struct>),
    Tuple(Rc<[Type]>),
    Array(Rc<Type>, usize),
    Text(Rc<str>),
    /// A field passed by reference.
    Field(Rc<FieldType>),
    /// In the declaration of a bundle: a member that takes any field.
    AnyField,
    /// A function as a value. Its scalars are those that a closure has taken.
    Function(Rc<Callee>),
}

/// One that holds a field is a *bundle*. Its members' types are those of the fields that it was given.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: String,
    /// Of its name, where the scene declares it.
    pub span: Span,
    pub members: Vec<(String, Type)>,
    /// How a field stores each scalar. It is empty if none is small.
    pub smalls: Vec<Option<Small>>,
    /// In all members.
    atoms: usize,
    is_open: bool,
    is_data: bool,
}

impl Struct {
    pub fn new(name: &str, span: Span, members: Vec<(String, Type)>) -> Struct {
        let types = || members.iter().map(|(_, ty)| ty);
        let (is_open, is_data) = (types().any(Type::is_open), types().all(Type::is_data));
        Struct {
            name: name.into(),
            span,
            smalls: Vec::new(),
            is_open,
            is_data,
            atoms: types().map(Type::atoms).sum(),
            members,
        }
    }

    pub fn stored_as(self, smalls: Vec<Option<Small>>) -> Struct {
        if smalls.iter().any(Option::is_some) { Struct { smalls, ..self } } else { self }
    }

    /// The same with other types for its members.
    pub fn with_members(&self, types: impl IntoIterator<Item = Type>) -> Type {
        let members = self.members.iter().map(|(name, _)| name.clone()).zip(types);
        Type::Struct(Rc::new(Struct::new(&self.name, self.span, members.collect()).stored_as(self.smalls.clone())))
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        Type::Number(Shape::Single, kind.into())
    }
}

impl Type {
    /// The most real scalars in one value.
    pub const MAX_ATOMS: usize = 1 << 16;

    pub fn vector(size: usize, kind: Kind) -> Type {
        Type::Number(Shape::Vector(size), kind.into())
    }

    /// One of the language's own type names.
    pub fn named(name: &str) -> Option<Type> {
        let single =
            [Ty::Bool, Ty::I32, Ty::U32, Ty::F32, Ty::F64].into_iter().zip(["bool", "i32", "u32", "f32", "f64"]);
        if let Some((ty, _)) = single.into_iter().find(|&(_, spelling)| spelling == name) {
            return Some(Kind::Typed(ty).into());
        }
        if name == "complex" {
            return Some(Type::Number(Shape::Single, Scalar { kind: F32, is_complex: true }));
        }
        if name == "TreeNode" {
            return Some(Type::tree_node());
        }
        let (stem, size) = (name.strip_suffix(['2', '3', '4'])?, usize::from(name.as_bytes().last()? - b'0'));
        match stem {
            "vec" => Some(Type::vector(size, F32)),
            "ivec" => Some(Type::vector(size, I32)),
            "dvec" => Some(Type::vector(size, F64)),
            "mat" => Some(Type::Number(Shape::Matrix(size, size), F32.into())),
            "dmat" => Some(Type::Number(Shape::Matrix(size, size), F64.into())),
            _ => None,
        }
    }

    /// `assets/lib/trees.vort` says what its members hold.
    pub fn tree_node() -> Type {
        let members = [
            ("corners", Type::Number(Shape::Matrix(4, 3), F32.into())),
            ("children", Type::vector(2, I32)),
            ("centre", Type::vector(3, F32)),
            ("reach", F32.into()),
            ("normal", Type::vector(3, F32)),
        ];
        Type::Struct(Rc::new(Struct::new(
            "TreeNode",
            Span::default(),
            members.map(|(name, ty)| (name.into(), ty)).into(),
        )))
    }

    pub fn number(&self) -> Option<(Shape, Scalar)> {
        match *self {
            Type::Number(shape, scalar) => Some((shape, scalar)),
            _ => None,
        }
    }

    pub fn as_field(&self) -> Option<&Rc<FieldType>> {
        if let Type::Field(field) = self { Some(field) } else { None }
    }

    /// For a message, with the shape if it is a field.
    pub fn describe(&self) -> String {
        self.as_field().map_or_else(|| self.to_string(), |field| field.describe())
    }

    /// Those of a tuple's or array's items, a struct's members, or what a closure has taken.
    pub fn parts(&self) -> Vec<Type> {
        match self {
            Type::Tuple(parts) => parts.to_vec(),
            Type::Array(element, length) => vec![(**element).clone(); *length],
            Type::Struct(structure) => structure.members.iter().map(|(_, ty)| ty.clone()).collect(),
            Type::Function(callee) => callee.captures.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether it is or holds a field that passes the test.
    pub fn has_field(&self, test: &impl Fn(&FieldType) -> bool) -> bool {
        match self {
            Type::Field(field) => test(field),
            _ => !self.is_data() && self.parts().iter().any(|part| part.has_field(test)),
        }
    }

    /// The same with each field replaced.
    pub fn map_fields(&self, change: &impl Fn(&FieldType) -> FieldType) -> Type {
        let parts = || self.parts().into_iter().map(|part| part.map_fields(change));
        match self {
            _ if self.is_data() => self.clone(),
            Type::Field(field) => Type::Field(change(field).into()),
            Type::Tuple(_) => Type::Tuple(parts().collect()),
            Type::Struct(structure) => structure.with_members(parts()),
            Type::Function(callee) => {
                Type::Function(Callee { captures: parts().collect(), ..(**callee).clone() }.into())
            }
            _ => self.clone(),
        }
    }

    /// The kind, if this is one real scalar.
    pub fn kind(&self) -> Option<Kind> {
        self.number()
            .filter(|(shape, scalar)| *shape == Shape::Single && !scalar.is_complex)
            .map(|(_, scalar)| scalar.kind)
    }

    /// Whether it is made of numbers only, and so can be stored or chosen while the scene runs.
    pub fn is_data(&self) -> bool {
        match self {
            Type::Number(..) => true,
            Type::Struct(structure) => structure.is_data,
            Type::Tuple(parts) => parts.iter().all(Type::is_data),
            Type::Array(element, _) => element.is_data(),
            Type::Nothing | Type::Text(_) | Type::Field(_) | Type::AnyField | Type::Function(_) => false,
        }
    }

    /// How many real scalars a value has.
    pub fn atoms(&self) -> usize {
        match self {
            Type::Number(shape, scalar) => shape.components() * scalar.atoms(),
            Type::Struct(structure) => structure.atoms,
            Type::Tuple(parts) => parts.iter().map(Type::atoms).sum(),
            Type::Array(element, length) => element.atoms() * length,
            Type::Function(callee) => callee.captures.iter().map(Type::atoms).sum(),
            Type::Nothing | Type::Text(_) | Type::Field(_) | Type::AnyField => 0,
        }
    }

    /// The kind of each of them.
    pub fn kinds(&self) -> Vec<Kind> {
        match self {
            Type::Number(_, scalar) => vec![scalar.kind; self.atoms()],
            Type::Struct(structure) => structure.members.iter().flat_map(|(_, ty)| ty.kinds()).collect(),
            Type::Tuple(parts) => parts.iter().flat_map(Type::kinds).collect(),
            Type::Array(element, length) => element.kinds().repeat(*length),
            Type::Function(callee) => callee.captures.iter().flat_map(Type::kinds).collect(),
            Type::Nothing | Type::Text(_) | Type::Field(_) | Type::AnyField => Vec::new(),
        }
    }

    /// The same with another kind for each number, but for those that a closure has taken.
    pub fn map_kinds(&self, change: &impl Fn(Kind) -> Kind) -> Type {
        match self {
            &Type::Number(shape, scalar) => Type::Number(shape, Scalar { kind: change(scalar.kind), ..scalar }),
            Type::Tuple(parts) => Type::Tuple(parts.iter().map(|part| part.map_kinds(change)).collect()),
            Type::Array(element, length) => Type::Array(element.map_kinds(change).into(), *length),
            // The members of any other have the types that they name.
            Type::Struct(structure) if structure.is_open => {
                structure.with_members(structure.members.iter().map(|(_, ty)| ty.map_kinds(change)))
            }
            _ => self.clone(),
        }
    }

    /// Whether it holds an open real.
    pub fn is_open(&self) -> bool {
        match self {
            Type::Number(_, scalar) => scalar.kind == Kind::Open,
            Type::Tuple(parts) => parts.iter().any(Type::is_open),
            Type::Array(element, _) => element.is_open(),
            Type::Struct(structure) => structure.is_open,
            Type::Function(callee) => callee.captures.iter().any(Type::is_open),
            _ => false,
        }
    }

    /// The same with a width for its open reals.
    pub fn closed(&self, width: Ty) -> Type {
        self.map_kinds(&|kind| if kind == Kind::Open { Kind::Typed(width) } else { kind })
    }

    /// The type that values of both widen to.
    pub fn join(&self, other: &Type) -> Option<Type> {
        match (self, other) {
            (&Type::Number(a, left), &Type::Number(b, right)) => Some(Type::Number(a.join(b)?, left.join(right)?)),
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                a.iter().zip(b.iter()).map(|(a, b)| a.join(b)).collect::<Option<_>>().map(Type::Tuple)
            }
            (Type::Array(a, length), Type::Array(b, other)) if length == other => {
                Some(Type::Array(a.join(b)?.into(), *length))
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    /// As the element of a field. The type must be data.
    pub fn element(&self) -> Element {
        let numbered = |parts: Vec<Element>| Element::Record((0..).map(|k: u32| k.to_string()).zip(parts).collect());
        match self {
            Type::Number(shape, scalar) => {
                let shape = match *shape {
                    Shape::Single => Vec::new(),
                    Shape::Vector(size) => vec![size as u32],
                    Shape::Matrix(rows, columns) => vec![rows as u32, columns as u32],
                };
                Element::Numbers { ty: scalar.kind.settled(), small: None, complex: scalar.is_complex, shape }
            }
            Type::Struct(structure) => {
                Element::Record(structure.members.iter().map(|(name, ty)| (name.clone(), ty.element())).collect())
            }
            Type::Tuple(parts) => numbered(parts.iter().map(Type::element).collect()),
            Type::Array(element, length) => match element.element() {
                Element::Numbers { ty, small, complex, shape } => {
                    Element::Numbers { ty, small, complex, shape: [vec![*length as u32], shape].concat() }
                }
                record => numbered(vec![record; *length]),
            },
            _ => unreachable!("a field holds data"),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_complex, self.kind) {
            (true, F64) => f.write_str("complex<f64>"),
            (true, _) => f.write_str("complex"),
            (false, Kind::Open) => f.write_str("f32"),
            (false, kind) => write!(f, "{}", kind.settled()),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Nothing => f.write_str("nothing"),
            Type::Number(shape, scalar) => match (*shape, scalar.to_string().as_str()) {
                (Shape::Single, name) => f.write_str(name),
                (Shape::Vector(size @ 2..=4), "f32") => write!(f, "vec{size}"),
                (Shape::Vector(size @ 2..=4), "i32") => write!(f, "ivec{size}"),
                (Shape::Vector(size @ 2..=4), "f64") => write!(f, "dvec{size}"),
                (Shape::Vector(size), "f32") => write!(f, "vec<{size}>"),
                (Shape::Vector(size), name) => write!(f, "vec<{size}, {name}>"),
                (Shape::Matrix(rows @ 2..=4, columns), "f32") if rows == columns => write!(f, "mat{rows}"),
                (Shape::Matrix(rows @ 2..=4, columns), "f64") if rows == columns => write!(f, "dmat{rows}"),
                (Shape::Matrix(rows, columns), "f32") => write!(f, "mat<{rows}, {columns}>"),
                (Shape::Matrix(rows, columns), name) => write!(f, "mat<{rows}, {columns}, {name}>"),
            },
            Type::Struct(structure) => f.write_str(&structure.name),
            Type::Tuple(parts) => write!(f, "({})", parts.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Text(_) => f.write_str("a string"),
            Type::Field(_) | Type::AnyField => f.write_str("a whole field"),
            Type::Function(callee) if callee.is_closure() => f.write_str("a closure"),
            Type::Function(callee) => write!(f, "the function `{}`", callee.name()),
        }
    }
}
