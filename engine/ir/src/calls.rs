//! Calls, which keep what a scene asked for until [`crate::passes::expand`] puts each definition in their place.

use crate::{FieldId, Function, Operand, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CalleeId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: CalleeId,
    pub args: Vec<Operand>,
    pub results: Vec<Reg>,
    /// Whether it only gives its results: it may read fields, but it changes nothing and cannot fault.
    pub is_pure: bool,
}

/// A function for one set of argument types, fields and constants.
#[derive(Clone, Debug)]
pub struct Callee {
    pub name: String,
    pub purpose: Purpose,
    /// What it was written to take. The scalars among these are the first parameters of the definition.
    pub arguments: Vec<Argument>,
    pub definition: Function,
    /// Of an operation on scalars that is called for a derivative. It takes the arguments, the results and a tangent for
    /// each argument, and gives the tangents of the results.
    pub tangent: Option<CalleeId>,
}

impl Callee {
    /// One that the scene did not call by name.
    pub fn new(name: &str, purpose: Purpose, definition: Function) -> Callee {
        Callee { name: name.into(), purpose, arguments: Vec::new(), definition, tangent: None }
    }

    /// Whether a derivative must see the call, and not the definition.
    pub fn steers_derivatives(&self) -> bool {
        match self.purpose {
            Purpose::Scene | Purpose::Library => false,
            Purpose::Operation(operation) => {
                matches!(operation, Operation::StopGradient | Operation::MissingDerivative) || self.tangent.is_some()
            }
            Purpose::Begin | Purpose::End(_) | Purpose::Held | Purpose::Rule(_) => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The scene declares it.
    Scene,
    /// Its definition says all that there is to know of it.
    Library,
    /// Its definition is only one way to compute it.
    Operation(Operation),
    /// The marks around a [`crate::derivative::Section`], the second with its number. Lowering leaves none.
    Begin,
    End(u32),
    /// What it does has no derivative.
    Held,
    /// It does nothing but tell a derivative.
    Rule(crate::derivative::Rule),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The next parameter.
    Scalar,
    /// A constant that the definition has built in.
    Constant(String),
    Field(FieldId),
}

macro_rules! operations {
    ($($name:ident: $spelling:literal),* $(,)?) => {
        /// What the library computes by an approximation or an algorithm, so that a pass must not reason from its steps.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Operation {
            $($name),*
        }

        impl Operation {
            pub const ALL: &[Operation] = &[$(Operation::$name),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Operation::$name => $spelling),*
                }
            }
        }
    };
}

operations! {
    Exp: "exp", Exp2: "exp2", Expm1: "expm1", Log: "log", Log2: "log2", Log10: "log10", Log1p: "log1p",
    RealPower: "real_power", WholePower: "whole_power", Cbrt: "cbrt", Hypot: "hypot", Erf: "erf", Erfc: "erfc",
    StopGradient: "stop_real_gradient", WithoutDerivative: "without_derivative", MissingDerivative: "missing_derivative",
    SineAndCosine: "sine_and_cosine", Sin: "sin", Cos: "cos", Tan: "tan", Asin: "asin", Acos: "acos", Atan: "atan", Atan2: "atan2",
    Sinh: "sinh", Cosh: "cosh", Tanh: "tanh", Asinh: "asinh", Acosh: "acosh", Atanh: "atanh",
    FlooredQuotient: "floored_quotient", FlooredRemainder: "floored_remainder",
    ComplexExp: "complex_exp", ComplexLog: "complex_log", ComplexSqrt: "complex_sqrt", ComplexAbs: "complex_abs",
    ComplexQuotient: "complex_quotient",
    Length: "length", Normalize: "normalize", Det: "det", Inverse: "inverse", Solve: "solve",
    Svd: "svd", Polar: "polar", Eigh: "eigh",
    Sum: "sum", Mean: "mean", Min: "min", Max: "max", Any: "any", All: "all", Argmin: "argmin", Argmax: "argmax",
    Reduce: "reduce", Scan: "scan", Sort: "sort", Argsort: "argsort",
    Fft: "fft", Ifft: "ifft", Rfft: "rfft", Irfft: "irfft",
    Fftshift: "fftshift", Ifftshift: "ifftshift", Transpose: "transpose", Matmul: "matmul",
    SolveCg: "solve_cg", SolveBicgstab: "solve_bicgstab", SolveGmres: "solve_gmres", SolveIteratively: "solve_iteratively",
    SolveDirect: "solve_direct", SolveModes: "solve_modes", SolvePoisson: "solve_poisson",
}
