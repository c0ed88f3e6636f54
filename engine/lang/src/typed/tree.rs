//! Expressions, places and the instances of functions. A statement is an expression that gives nothing.

use std::rc::Rc;

use vortica_ir::{EntryKind, Initial, Input, ReduceOp, Role, Span, StrokeShape, Ty};

use super::terms::{Equation, Formula, Phase};
use super::{Effects, Requirement};
use crate::Diagnostic;
use crate::diagnostic::Checked;
use crate::library::{Differentiation, LibraryFunction};
use crate::syntax::ast::Operator;
use crate::values::inputs::Source;
use crate::values::selection::Selection;
use crate::values::{FieldType, Mode, Operation, Type, Value};

/// A function, checked for one set of argument types and constants. An entry point is one with no arguments.
pub struct Instance {
    pub name: Rc<str>,
    pub is_kernel: bool,
    pub mode: Mode,
    /// What the IR knows it as, if that is more than its definition.
    pub operation: Option<vortica_ir::Operation>,
    pub locals: Vec<Local>,
    /// The first this many locals take the arguments. A closure takes itself first, and a default is computed inside.
    pub params: usize,
    pub body: Expr,
    /// A sketch.
    pub result: Value,
    pub summary: Summary,
}

impl Instance {
    /// Whether a call needs no code.
    pub fn is_constant(&self) -> bool {
        self.result.is_known() && self.summary.effects.is_inert()
    }
}

/// What a caller must know of some code, with all that it calls.
#[derive(Clone, Default)]
pub struct Summary {
    pub effects: Effects,
    /// At most one for each need.
    pub requirements: Vec<Requirement>,
    /// The mistake that it is, anywhere but in an entry point of that kind. At most one for each kind.
    pub only_in: Vec<(EntryKind, Diagnostic)>,
    /// Of the longest chain of calls.
    pub height: usize,
    /// In expressions and scalars, with every call in its place.
    pub size: usize,
}

/// Gives the instances that only operations on values and lowering itself call.
pub trait LibraryInstances {
    /// `arguments` are sketches that have the types of the parameters.
    fn library_instance(
        &self,
        function: &'static LibraryFunction,
        arguments: Vec<Value>,
        width: Option<Ty>,
        call: Span,
    ) -> Checked<Rc<Instance>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalId(pub usize);

#[derive(Clone)]
pub struct Local {
    /// Empty for one that the checker has added.
    pub name: Rc<str>,
    pub binding: Binding,
    /// Failed if its definition was.
    pub sketch: Checked<Value>,
    /// Whether an index that is no constant picks a part of it anywhere.
    pub is_indexed: bool,
    /// Whether a derivative is taken by it.
    pub is_varied: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Let,
    Var,
    Const,
    /// A `field` in a body.
    Field,
    Parameter,
    /// A `fn`'s parameter with no type, which may index or pass on a field, but not use it as a value.
    Untyped,
    Index,
    /// What a closure has taken from around it.
    Capture,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: ExprKind,
    /// Its type, and those of its scalars that are known.
    pub sketch: Value,
    pub effects: Effects,
    pub span: Span,
}

impl Expr {
    pub fn new(kind: ExprKind, sketch: Value, span: Span) -> Expr {
        Expr { kind, sketch, effects: Effects::NONE, span }
    }

    pub fn constant(value: Value, span: Span) -> Expr {
        Expr::new(ExprKind::Constant, value, span)
    }

    pub fn statement(kind: ExprKind, span: Span) -> Expr {
        Expr::new(kind, Value::nothing(), span)
    }

    /// The same, after some statements.
    pub fn after(self, mut statements: Vec<Expr>) -> Expr {
        if statements.is_empty() {
            return self;
        }
        let (sketch, span) = (self.sketch.clone(), self.span);
        statements.push(self);
        let effects = statements.iter().fold(Effects::NONE, |all, statement| all | statement.effects);
        Expr { kind: ExprKind::Block(statements), sketch, effects, span }
    }

    pub fn ty(&self) -> &Type {
        &self.sketch.ty
    }

    pub fn as_field(&self) -> Option<&Rc<FieldType>> {
        self.sketch.as_field()
    }
}

#[derive(Clone)]
pub enum ExprKind {
    /// The sketch says all.
    Constant,
    /// An argument of a function that nothing calls, whose code is only looked at.
    Unknown,
    /// One that is never assigned. For a field, that is a reference to it.
    Local(LocalId),
    Read(Box<Place>),
    Input(Source),
    /// The run, the launch, the iteration and the count of draws, from which a random number is made.
    Draw,
    /// No operand is a field, unless the operation only gathers or inspects it.
    Apply(Operation, Vec<Expr>),
    Call(Rc<Instance>, Vec<Expr>),
    /// Its value is that of the last.
    Block(Vec<Expr>),
    /// The condition and the two sides.
    If(Box<[Expr; 3]>),
    Let(LocalId, Box<Expr>),
    /// Binds each part of a tuple, or each value that a closure has taken.
    Unpack(Vec<LocalId>, Box<Expr>),
    /// The value is computed before the place.
    Assign(Box<Place>, Option<Operator>, Box<Expr>),
    /// Whole fields of one shape, in one loop that reads all of an element's values before it writes.
    AssignFields(Vec<(Place, Expr)>, Option<Operator>),
    For(Box<Loop>),
    Forall(Box<Loop>),
    /// A field value of what the body gives at each index, or a tuple of them for a tuple.
    Comprehension(Box<Loop>),
    Each(Box<Each>),
    While {
        cond: Box<Expr>,
        body: Box<Expr>,
        /// Whether only a `return` ends it.
        is_endless: bool,
    },
    Break,
    Continue,
    Return(Box<Expr>),
    OnPlace(PlaceOperation, Box<Place>, Option<Box<Expr>>),
    OnFields(FieldOperation, Vec<Expr>),
    Command(Command, Vec<Expr>),
    Derivative(Box<Derivative>),
}

#[derive(Clone)]
pub struct Derivative {
    pub form: Differentiation,
    pub value: Expr,
    pub variables: Vec<Varied>,
    pub direction: Option<Expr>,
}

/// What a derivative is by.
#[derive(Clone)]
pub struct Varied {
    pub name: Rc<str>,
    pub span: Span,
    pub kind: VariedKind,
    /// The type of a gradient by it.
    pub derivative: Type,
}

#[derive(Clone)]
pub enum VariedKind {
    Local(LocalId),
    Param(u32),
    /// A reference.
    Field(Expr),
}

/// An expression of single values, applied to each element of the fields among its operands.
#[derive(Clone)]
pub struct Each {
    pub operands: Vec<EachOperand>,
    pub item: Expr,
}

#[derive(Clone)]
pub struct EachOperand {
    /// Stands for it in the item.
    pub local: LocalId,
    pub value: Expr,
    /// Of one that takes a random number: the field that takes one for each element, which is used in its place.
    pub spread: Option<Expr>,
    /// Whether the local is an element, and not the value itself.
    pub is_indexed: bool,
}

#[derive(Clone)]
pub struct Loop {
    pub domains: Vec<Domain>,
    /// One for each axis, or one vector for all, or none.
    pub indices: Vec<LocalId>,
    pub body: Expr,
    /// Of the head.
    pub span: Span,
}

/// One of the things that a loop's head lists.
#[derive(Clone)]
pub enum Domain {
    /// The start, the end and the step.
    Range {
        bounds: Box<[Expr; 3]>,
        includes_end: bool,
        span: Span,
    },
    /// A whole field, a list, or a row of a tensor.
    Stored(Place),
    Items(Expr),
    /// Only the shape and the edge rules count.
    Like(Rc<FieldType>),
}

/// A variable, element or value, with the members and components chosen from it.
#[derive(Clone)]
pub struct Place {
    pub kind: PlaceKind,
    pub view: View,
    /// Of the variable or value, or of each element of the field.
    pub selection: Selection,
    pub span: Span,
}

#[derive(Clone)]
pub enum PlaceKind {
    Variable(LocalId),
    /// If it is a field, the place is that field.
    Value(Box<Expr>),
    /// These of the scalars.
    Part(Box<Place>, Vec<usize>),
    /// A component, row or item at an index that is computed or outside.
    Item(Box<Place>, Box<Expr>),
    /// Integers and vectors of them, which together index a whole field, or all but its last axis.
    Element(Box<Place>, Vec<Expr>),
}

#[derive(Clone)]
pub enum View {
    Value,
    /// Every element of a field with at least one axis.
    Field(Rc<FieldType>),
    Element(Rc<FieldType>),
    /// A list, or a row of a tensor: an element without its last index.
    Line(Rc<FieldType>),
}

impl Place {
    pub fn ty(&self) -> &Type {
        &self.selection.ty
    }

    pub fn field(&self) -> Option<&Rc<FieldType>> {
        match &self.view {
            View::Value => None,
            View::Field(field) | View::Element(field) | View::Line(field) => Some(field),
        }
    }

    /// The variable or value that it starts from.
    pub fn root(&self) -> &Place {
        match &self.kind {
            PlaceKind::Variable(_) | PlaceKind::Value(_) => self,
            PlaceKind::Part(base, _) | PlaceKind::Item(base, _) | PlaceKind::Element(base, _) => base.root(),
        }
    }

    /// Whether it is only some members or components of a value or of each element.
    pub fn is_part(&self) -> bool {
        match &self.kind {
            PlaceKind::Variable(_) | PlaceKind::Value(_) => false,
            PlaceKind::Part(..) | PlaceKind::Item(..) => true,
            PlaceKind::Element(base, _) => base.is_part(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum PlaceOperation {
    /// Takes the position.
    Sample,
    /// Takes the change, and gives the old value if its own type is one.
    Update(ReduceOp),
    IsActive,
    Deactivate,
    Clear,
    ListLength,
    /// Takes the item.
    Append,
    /// Takes the entry's value.
    Insert,
}

#[derive(Clone)]
pub enum FieldOperation {
    /// The field that holds a polygon's corners.
    BrushCorners,
    /// A field value of what the field holds now.
    Snapshot,
    /// A local field of the expression's type that starts as a copy.
    Copy,
    /// A local field of the expression's type, all zero.
    Zeros,
    /// One of the expression's type that holds nothing yet. With an operand, it grows to that many elements.
    New(Role),
    Reserve,
    /// Takes the matrices, and then the results.
    Solve(vortica_ir::SolveTask),
    Table(Initial),
    /// The hidden field of the expression's type that has this name.
    Companion(String),
    /// The same field, with no edge rule.
    WithoutEdges,
    Swap,
    Pack,
    StoredCount,
    /// Takes the formula's scalars.
    Equation(Rc<Equation>, Phase),
    /// Takes a field for each of the formula's leaves.
    Contraction(Rc<Formula>),
}

#[derive(Clone)]
pub enum Command {
    /// Takes the condition, and an integer for each `{}`.
    Check(String),
    Print,
    Stop,
    Advance,
    /// Runs the entry point with that number.
    Press(usize),
    /// Runs that tool. Takes an array of points, the radius, and whether it erases.
    Stroke {
        entry: usize,
        shape: StrokeShape,
        axes: usize,
    },
    /// Takes a value with a scalar for each.
    Set(Vec<Input>),
}
