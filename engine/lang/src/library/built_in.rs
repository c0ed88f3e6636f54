//! The functions that cannot be written in the scene language. Only the library can call those that start with `_`.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use vortica_ir::{ReduceOp, Role, Site, SolveTask, UnaryOp};

use crate::syntax::ast::Operator;

pub struct BuiltIn {
    pub name: &'static str,
    pub arity: RangeInclusive<usize>,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// Works on the values of its arguments alone.
    Primitive(Primitive),
    Measure(Measure),
    Storage(StorageAction),
    Outside(Outside),
    Derivative(Differentiation),
    /// The one whose arguments may have names.
    Stroke,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Differentiation {
    Gradient,
    ValueAndGradient,
    /// Takes a direction after its one variable.
    Along,
    Jacobian,
}

#[derive(Clone, Copy)]
pub enum Primitive {
    /// One operation on each component.
    Unary(UnaryOp),
    /// Combines the components of one argument, or several arguments by component.
    Fold(Operator),
    Where,
    Pow,
    Rows,
    Columns,
    Transpose,
    StopGradient,
    Intrinsic(Intrinsic),
}

/// To write whole-field computations, the library sees a field of any rank as *lines* along one axis. A line is named
/// by `column`, its last index if that is not the axis, and `rest`, which counts through all other indices.
#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// The second value, converted to the scalar type of the first.
    Like,
    /// Unlike `complex`, it keeps the width of its parts.
    Complex,
    IsF32,
    IsI32,
    IsInteger,
    IsComplex,
    /// 0 for a single value, 1 for a vector, 2 for a matrix.
    Rank,
    Bytes,
    /// The same number, but no compiler or driver fuses or reassociates across it.
    Kept,
    /// The distance from 1 to the next number of that width.
    Epsilon,
    /// The word that holds the sign and the exponent, and for an `f64` the other one.
    Words,
    /// Takes a value of the wanted type, then the two words.
    FromWords,
    /// An integer in pieces that can be summed apart. This and the next take the greatest number of terms second.
    Limbs,
    /// The total, from the sums of the pieces. It is a fault if that does not fit.
    Total,

    /// False of an option that the call leaves out.
    IsGiven,
    IsFunction,
    IsKernel,
    /// How many arguments a function needs.
    Arity,
    IsField,
    IsTuple,
    IsTensor,
    /// Whether it is a field of `TreeNode`s, of rank 1.
    IsTree,
    /// Whether it is a field that an expression gave.
    IsValue,
    /// An element of the field, all zero.
    Zero,
    /// The size of each axis, always as a vector.
    Sizes,
    /// Whether a field is periodic along an axis.
    Wraps,
    /// Of a field's sizes and an axis: how many rests, elements in a line, and columns.
    Lines,
    /// Takes sizes, an axis, `rest`, the index along the axis, and `column`.
    Index,
    /// A vector of integers with one component replaced, or left out if none is given.
    With,
}

/// What the checker answers by itself.
#[derive(Clone, Copy)]
pub enum Measure {
    Identity,
    Shape,
    Len,
    /// A mistake with that reason, if the condition is a constant and false.
    Require,
    IsResultUsed,
}

/// What takes or makes fields, or places in them.
#[derive(Clone, Copy)]
pub enum StorageAction {
    Sample,
    Swap,
    Atomic(ReduceOp),
    IsActive,
    ActiveCount,
    Deactivate,
    Clear,
    Append,
    Insert,
    Pack,
    ZerosLike,
    /// Takes a value of the element's type, and sizes. Only scratch may have one size that is no constant.
    New(Role),
    Reserve,
    /// Takes a declared field, a word, a value of the element's type, and sizes. It gives a hidden field that belongs to
    /// the declared one, and lasts as long.
    Companion,
    /// Takes the fields of a [`vortica_ir::Solve`]: its matrices, and then its results.
    Solve(SolveTask),
    /// This and the next two are tables of complex numbers like their first argument. See [`vortica_ir::Initial`].
    Roots,
    Chirp,
    ChirpSpectrum,
}

/// What deals with the world outside the fields.
#[derive(Clone, Copy)]
pub enum Outside {
    RandomBits,
    RandomReal,
    Seed,
    IsGpu,
    /// All that is known of the stroke.
    Brush,
    /// The field that holds a polygon's corners.
    BrushCorners,
    Key,
    KeyPressed,
    Press,
    Advance,
    Stop,
    Print,
    /// A fault unless the condition holds. Each `{}` in the text shows one of the integers after it.
    Check,
}

pub const MANY: usize = usize::MAX;

const fn primitive(name: &'static str, arity: RangeInclusive<usize>, primitive: Primitive) -> BuiltIn {
    BuiltIn { name, arity, action: Action::Primitive(primitive) }
}

const fn intrinsic(name: &'static str, arity: RangeInclusive<usize>, intrinsic: Intrinsic) -> BuiltIn {
    primitive(name, arity, Primitive::Intrinsic(intrinsic))
}

const fn measure(name: &'static str, arity: RangeInclusive<usize>, measure: Measure) -> BuiltIn {
    BuiltIn { name, arity, action: Action::Measure(measure) }
}

const fn storage(name: &'static str, arity: RangeInclusive<usize>, action: StorageAction) -> BuiltIn {
    BuiltIn { name, arity, action: Action::Storage(action) }
}

const fn outside(name: &'static str, arity: RangeInclusive<usize>, action: Outside) -> BuiltIn {
    BuiltIn { name, arity, action: Action::Outside(action) }
}

const fn derivative(name: &'static str, arity: RangeInclusive<usize>, form: Differentiation) -> BuiltIn {
    BuiltIn { name, arity, action: Action::Derivative(form) }
}

pub static BUILT_INS: &[BuiltIn] = &[
    primitive("abs", 1..=1, Primitive::Unary(UnaryOp::Abs)),
    primitive("floor", 1..=1, Primitive::Unary(UnaryOp::Floor)),
    primitive("ceil", 1..=1, Primitive::Unary(UnaryOp::Ceil)),
    primitive("round", 1..=1, Primitive::Unary(UnaryOp::Round)),
    primitive("trunc", 1..=1, Primitive::Unary(UnaryOp::Trunc)),
    primitive("sqrt", 1..=1, Primitive::Unary(UnaryOp::Sqrt)),
    primitive("rsqrt", 1..=1, Primitive::Unary(UnaryOp::Rsqrt)),
    primitive("min", 1..=MANY, Primitive::Fold(Operator::Min)),
    primitive("max", 1..=MANY, Primitive::Fold(Operator::Max)),
    primitive("sum", 1..=1, Primitive::Fold(Operator::Add)),
    primitive("any", 1..=1, Primitive::Fold(Operator::Or)),
    primitive("all", 1..=1, Primitive::Fold(Operator::And)),
    primitive("where", 3..=3, Primitive::Where),
    primitive("pow", 2..=2, Primitive::Pow),
    primitive("rows", 1..=MANY, Primitive::Rows),
    primitive("columns", 1..=MANY, Primitive::Columns),
    primitive("transpose", 1..=1, Primitive::Transpose),
    primitive("stop_gradient", 1..=1, Primitive::StopGradient),
    derivative("grad", 2..=MANY, Differentiation::Gradient),
    derivative("value_and_grad", 2..=MANY, Differentiation::ValueAndGradient),
    derivative("jvp", 3..=3, Differentiation::Along),
    derivative("jacobian", 2..=2, Differentiation::Jacobian),
    measure("identity", 1..=1, Measure::Identity),
    measure("shape", 1..=1, Measure::Shape),
    measure("len", 1..=1, Measure::Len),
    measure("_require", 2..=2, Measure::Require),
    measure("_is_result_used", 0..=0, Measure::IsResultUsed),
    storage("sample", 2..=2, StorageAction::Sample),
    storage("swap", 2..=2, StorageAction::Swap),
    storage("atomic_add", 2..=2, StorageAction::Atomic(ReduceOp::Add)),
    storage("atomic_min", 2..=2, StorageAction::Atomic(ReduceOp::Min)),
    storage("atomic_max", 2..=2, StorageAction::Atomic(ReduceOp::Max)),
    storage("is_active", 1..=1, StorageAction::IsActive),
    storage("active_count", 1..=1, StorageAction::ActiveCount),
    storage("nnz", 1..=1, StorageAction::ActiveCount),
    storage("deactivate", 1..=1, StorageAction::Deactivate),
    storage("clear", 1..=1, StorageAction::Clear),
    storage("append", 2..=2, StorageAction::Append),
    storage("insert", 2..=2, StorageAction::Insert),
    storage("pack", 1..=1, StorageAction::Pack),
    storage("zeros_like", 1..=2, StorageAction::ZerosLike),
    storage("_value", 1..=MANY, StorageAction::New(Role::Value)),
    storage("_scratch", 1..=MANY, StorageAction::New(Role::Scratch)),
    storage("_team", 1..=MANY, StorageAction::New(Role::Team)),
    storage("_companion", 3..=MANY, StorageAction::Companion),
    storage("_reserve", 2..=2, StorageAction::Reserve),
    storage("_solve_on_host", 3..=3, StorageAction::Solve(SolveTask::Direct)),
    storage("_solve_transposed_on_host", 3..=3, StorageAction::Solve(SolveTask::Transposed)),
    storage("_modes_on_host", 5..=5, StorageAction::Solve(SolveTask::Modes)),
    storage("_roots", 3..=3, StorageAction::Roots),
    storage("_chirp", 2..=2, StorageAction::Chirp),
    storage("_chirp_spectrum", 3..=3, StorageAction::ChirpSpectrum),
    outside("random_u32", 0..=0, Outside::RandomBits),
    outside("key", 1..=1, Outside::Key),
    outside("key_pressed", 1..=1, Outside::KeyPressed),
    outside("press", 1..=1, Outside::Press),
    outside("advance", 1..=1, Outside::Advance),
    BuiltIn { name: "stroke", arity: 3..=5, action: Action::Stroke },
    outside("_brush", 0..=0, Outside::Brush),
    outside("_brush_corners", 0..=0, Outside::BrushCorners),
    outside("stop", 0..=0, Outside::Stop),
    outside("print", 0..=MANY, Outside::Print),
    outside("_random_real", 0..=0, Outside::RandomReal),
    outside("_seed", 0..=0, Outside::Seed),
    outside("_is_gpu", 0..=0, Outside::IsGpu),
    outside("_check", 2..=2 + Site::MAX_FAULT_VALUES, Outside::Check),
    intrinsic("_like", 2..=2, Intrinsic::Like),
    intrinsic("_complex", 2..=2, Intrinsic::Complex),
    intrinsic("_is_f32", 1..=1, Intrinsic::IsF32),
    intrinsic("_is_i32", 1..=1, Intrinsic::IsI32),
    intrinsic("_is_integer", 1..=1, Intrinsic::IsInteger),
    intrinsic("_is_complex", 1..=1, Intrinsic::IsComplex),
    intrinsic("_rank", 1..=1, Intrinsic::Rank),
    intrinsic("_bytes", 1..=1, Intrinsic::Bytes),
    intrinsic("_kept", 1..=1, Intrinsic::Kept),
    intrinsic("_epsilon", 1..=1, Intrinsic::Epsilon),
    intrinsic("_words", 1..=1, Intrinsic::Words),
    intrinsic("_from_words", 3..=3, Intrinsic::FromWords),
    intrinsic("_limbs", 2..=2, Intrinsic::Limbs),
    intrinsic("_total", 2..=2, Intrinsic::Total),
    intrinsic("_is_given", 1..=1, Intrinsic::IsGiven),
    intrinsic("_is_function", 1..=1, Intrinsic::IsFunction),
    intrinsic("_is_kernel", 1..=1, Intrinsic::IsKernel),
    intrinsic("_arity", 1..=1, Intrinsic::Arity),
    intrinsic("_is_field", 1..=1, Intrinsic::IsField),
    intrinsic("_is_tuple", 1..=1, Intrinsic::IsTuple),
    intrinsic("_is_tensor", 1..=1, Intrinsic::IsTensor),
    intrinsic("_is_tree", 1..=1, Intrinsic::IsTree),
    intrinsic("_is_value", 1..=1, Intrinsic::IsValue),
    intrinsic("_zero", 1..=1, Intrinsic::Zero),
    intrinsic("_sizes", 1..=1, Intrinsic::Sizes),
    intrinsic("_wraps", 2..=2, Intrinsic::Wraps),
    intrinsic("_lines", 2..=2, Intrinsic::Lines),
    intrinsic("_index", 5..=5, Intrinsic::Index),
    intrinsic("_with", 2..=3, Intrinsic::With),
];

impl BuiltIn {
    pub fn find(name: &str) -> Option<&'static BuiltIn> {
        static BY_NAME: LazyLock<FxHashMap<&str, &BuiltIn>> =
            LazyLock::new(|| BUILT_INS.iter().map(|it| (it.name, it)).collect());
        BY_NAME.get(name).copied()
    }
}
