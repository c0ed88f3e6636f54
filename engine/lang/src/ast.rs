//! The syntax tree. Half-typed text still gives one, with `Invalid` where a statement or declaration was not
//! understood.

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
    Function(FunctionDecl),
    Formula(FormulaDecl),
    Entry {
        kind: EntryKind,
        label: String,
        body: Block,
    },
    Use(Name),
    Draw {
        layer: Name,
        args: Vec<Arg>,
        condition: Option<Expr>,
    },
    Plot {
        name: Name,
        series: Vec<Expr>,
        against: Option<Expr>,
    },
    Camera(Vec<Arg>),
    View(Vec<Expr>),
    Background(Expr),
    /// With the names that it was seen to declare, so that their uses are not errors too.
    Invalid(Vec<Name>),
}

#[derive(Debug)]
pub struct ParamDecl {
    pub name: Name,
    pub ty: Option<TypeExpr>,
    pub value: Expr,
    /// A range, or an array of choices.
    pub domain: Option<Expr>,
    pub logarithmic: bool,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Whether its own name is called in its body.
    pub calls_itself: bool,
    pub params: Vec<(Name, Option<TypeExpr>)>,
    pub returns: Option<TypeExpr>,
    pub body: Block,
}

#[derive(Debug)]
pub struct TypeExpr {
    pub kind: TypeKind,
    pub span: Span,
}

impl TypeExpr {
    /// Whether the word `f32` stands for its components, which `vec<9>` and `complex` leave unsaid.
    pub fn names_f32(&self) -> bool {
        match &self.kind {
            TypeKind::Named(name) => name == "f32",
            TypeKind::Generic { element, .. } => element.as_ref().is_some_and(|element| element.names_f32()),
            TypeKind::Tuple(_) | TypeKind::Array(..) => false,
        }
    }
}

#[derive(Debug)]
pub enum TypeKind {
    Named(String),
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

#[derive(Debug)]
pub enum StmtKind {
    Let { is_mutable: bool, names: Vec<(Name, Option<TypeExpr>)>, value: Expr },
    Assign { target: Expr, op: Option<Operator>, value: Expr },
    Expr(Expr),
    For { is_parallel: bool, head: Head, body: Block },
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
    Call(Name, Vec<Arg>),
    /// A call of a type with arguments in angle brackets.
    Construct(TypeExpr, Vec<Arg>),
    Index(Box<Expr>, Vec<Expr>),
    Member(Box<Expr>, Name),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Comprehension(Box<Expr>, Box<Head>),
    /// `f.assemble()` or `f.compute()`.
    Method(Name, Name),
    If {
        cond: Box<Expr>,
        then: Block,
        otherwise: Option<Block>,
    },
    Range(Box<Range>),
}

#[derive(Debug)]
pub struct Range {
    pub start: Expr,
    pub end: Expr,
    pub includes_end: bool,
    pub step: Option<Expr>,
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
        Operator::SPELLINGS.iter().find(|(spelling, _)| *spelling == text).map(|&(_, op)| op)
    }

    pub fn spelling(self) -> &'static str {
        Operator::SPELLINGS.iter().find(|&&(_, op)| op == self).expect("every operator is listed").0
    }

    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}
