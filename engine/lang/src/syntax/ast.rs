//! The syntax tree. Half-typed text still gives one, with `Invalid` where a statement or declaration was not
//! understood.

use std::sync::Arc;

use vortica_ir::{EntryKind, Span};

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Decl {
    pub kind: DeclKind,
    pub doc: String,
    pub span: Span,
}

#[derive(Debug)]
pub enum DeclKind {
    Const {
        name: Name,
        ty: Option<TypeExpr>,
        value: Expr,
    },
    Param(ParamDecl),
    Fields(FieldsDecl),
    Layout(LayoutNode),
    Struct {
        name: Name,
        members: Vec<(Name, TypeExpr)>,
    },
    Function(Arc<FunctionDecl>),
    Formula(FormulaDecl),
    Entry {
        kind: EntryKind,
        label: String,
        body: Block,
    },
    Use {
        path: Name,
        alias: Option<Name>,
    },
    Draw {
        call: LayerCall,
        condition: Option<Expr>,
    },
    /// A name for some built-in layers.
    Layer {
        name: Name,
        parts: Vec<LayerCall>,
    },
    Plot {
        name: Name,
        series: Vec<Expr>,
        against: Option<Expr>,
        /// Of the horizontal axis and the vertical one.
        is_logarithmic: [bool; 2],
    },
    Camera(Vec<Arg>),
    Light(Vec<Arg>),
    Panel(Vec<Arg>),
    View(Vec<Expr>),
    Background(Expr),
    Setup(Block),
    /// With the names that it was seen to declare, so that their uses are not errors too.
    Invalid(Vec<Name>),
}

#[derive(Debug)]
pub struct LayerCall {
    pub layer: Name,
    pub args: Vec<Arg>,
}

#[derive(Debug)]
pub struct ParamDecl {
    pub name: Name,
    pub ty: Option<TypeExpr>,
    pub value: Expr,
    /// A range, or an array of choices.
    pub domain: Option<Expr>,
    pub logarithmic: bool,
    pub is_handle: bool,
}

#[derive(Debug)]
pub struct FieldsDecl {
    pub names: Vec<Name>,
    pub element: TypeExpr,
    pub shape: Vec<Expr>,
    pub edges: Vec<(Edge, Span)>,
    pub format: Option<Format>,
    /// Of a tensor's queue.
    pub capacity: Option<Expr>,
    /// The path after `from`.
    pub source: Option<Name>,
}

#[derive(Debug)]
pub struct Format {
    pub levels: Levels,
    pub order: Option<(Vec<Expr>, Span)>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Levels {
    AllSparse,
    Listed { is_sparse: Vec<bool>, is_reversed: bool },
}

#[derive(Debug)]
pub struct FormulaDecl {
    pub name: Name,
    pub target: Expr,
    /// Whether it is written with `+=`.
    pub adds: bool,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeWord {
    Dense,
    Bitmasked,
    Pointer,
    Dynamic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    Fault,
    Wrap,
    Clamp,
    Zero,
}

#[derive(Debug)]
pub struct LayoutNode {
    pub word: NodeWord,
    pub capacity: Option<Expr>,
    pub axes: Vec<(Name, Expr)>,
    pub children: Vec<LayoutChild>,
    pub span: Span,
}

#[derive(Debug)]
pub enum LayoutChild {
    Fields(FieldsDecl),
    Node(LayoutNode),
}

#[derive(Debug)]
pub struct FunctionDecl {
    pub name: Name,
    pub is_kernel: bool,
    /// Then its name is only for messages and launches.
    pub is_closure: bool,
    /// `each`, in the library: it is written for scalars, and applies to each component of vectors and matrices.
    pub is_each: bool,
    /// `unchecked`, in the library: no index, sum or `while` is checked, a name for a field is never a copy of it, and a
    /// `forall` inside another is a loop of a team.
    pub is_unchecked: bool,
    pub params: Vec<Parameter>,
    pub returns: Option<TypeExpr>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub ty: Option<TypeExpr>,
    pub default: Option<Expr>,
    /// `const`, in the library: a constant with no width keeps none.
    pub is_const: bool,
}

#[derive(Debug)]
pub struct TypeExpr {
    pub kind: TypeKind,
    pub span: Span,
}

impl TypeExpr {
    /// The word, if that is all of it.
    pub fn word(&self) -> Option<&str> {
        if let TypeKind::Named(name) = &self.kind { Some(name) } else { None }
    }
    /// Whether the word `f32` stands for its components, which `vec<9>` and `complex` leave unsaid.
    pub fn names_f32(&self) -> bool {
        match &self.kind {
            TypeKind::Named(name) => name == "f32",
            TypeKind::Generic { element, .. } => element.as_ref().is_some_and(|element| element.names_f32()),
            TypeKind::Path(_) | TypeKind::Tuple(_) | TypeKind::Array(..) => false,
        }
    }
}

#[derive(Debug)]
pub enum TypeKind {
    Named(String),
    /// A module's struct, as `grid.Level`.
    Path(Box<Expr>),
    /// `vec<N, T>`, `mat<R, C, T>` or `complex<T>`.
    Generic {
        sizes: Vec<Expr>,
        element: Option<Box<TypeExpr>>,
    },
    Tuple(Vec<TypeExpr>),
    Array(Box<TypeExpr>, Box<Expr>),
}

#[derive(Debug)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    Let,
    Var,
    Const,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopWord {
    For,
    Forall,
    /// `for const`, in the library: the body is checked anew for each value of the index, which is a constant.
    ForConst,
}

#[derive(Debug)]
pub enum StmtKind {
    Fields(FieldsDecl),
    Let { binder: Binder, names: Vec<(Name, Option<TypeExpr>)>, value: Expr },
    Assign { target: Expr, op: Option<Operator>, value: Expr },
    Expr(Expr),
    For { word: LoopWord, head: Head, body: Block },
    While { cond: Expr, body: Block },
    Break,
    Continue,
    Return(Option<Expr>),
    Assert { cond: Expr, message: Option<Expr> },
    Invalid(Vec<Name>),
}

#[derive(Debug)]
pub struct Head {
    pub names: Vec<Name>,
    /// Ranges and fields.
    pub domains: Vec<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// The name that it is, or that stands after its last dot.
    pub fn last_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Member(_, Name { text: name, .. }) => Some(name),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    Int(i64),
    Real(f64),
    Imaginary(f64),
    Bool(bool),
    Text(String),
    Name(String),
    Prefix(Prefix, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `a < b <= c`.
    Comparisons(Box<Expr>, Vec<(Operator, Expr)>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Arg>),
    /// A call of a type with arguments in angle brackets.
    Construct(TypeExpr, Vec<Arg>),
    Index(Box<Expr>, Vec<Expr>),
    Member(Box<Expr>, Name),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Comprehension(Box<Expr>, Box<Head>),
    /// `[item; count]`.
    Repeat(Box<Expr>, Box<Expr>),
    Closure(Arc<FunctionDecl>),
    If {
        cond: Box<Expr>,
        then: Block,
        otherwise: Option<Block>,
    },
    Range(Box<Range>),
}

#[derive(Debug)]
pub struct Range {
    /// Only a slice can leave an end out.
    pub start: Option<Expr>,
    pub end: Option<Expr>,
    pub includes_end: bool,
    pub step: Option<Expr>,
}

impl Range {
    /// Both ends, if it has them and no step.
    pub fn ends(&self) -> Option<[&Expr; 2]> {
        Some([self.start.as_ref()?, self.end.as_ref()?]).filter(|_| self.step.is_none())
    }
}

#[derive(Debug)]
pub struct Arg {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Minus,
    Plus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    MatMul,
    Pow,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Written as calls.
    Min,
    Max,
}

impl Prefix {
    pub fn spelling(self) -> &'static str {
        ["-", "+", "~", "not"][self as usize]
    }
}

impl Operator {
    #[rustfmt::skip]
    const SPELLINGS: [(&str, Operator); 21] = {
        use Operator::*;
        [
            ("+", Add), ("-", Sub), ("*", Mul), ("/", Div), ("//", FloorDiv), ("%", Mod), ("@", MatMul), ("**", Pow),
            ("&", And), ("|", Or), ("^", Xor), ("<<", Shl), (">>", Shr),
            ("==", Eq), ("!=", Ne), ("<", Lt), ("<=", Le), (">", Gt), (">=", Ge), ("min", Min), ("max", Max),
        ]
    };

    pub fn spelled(text: &str) -> Option<Operator> {
        Operator::SPELLINGS.iter().find(|(spelling, _)| spelling.bytes().eq(text.bytes())).map(|&(_, op)| op)
    }

    pub fn spelling(self) -> &'static str {
        Operator::SPELLINGS.iter().find(|&&(_, op)| op == self).expect("every operator is listed").0
    }

    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}
