//! The library that every scene can call, embedded as text, and the program's icon.
//!
//! Scenes cannot see names that start with `_`. An `if` on a constant checks only the side that it takes.

pub struct LibraryFile {
    pub name: &'static str,
    pub text: &'static str,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The scene language as it is, with every index checked.
    Plain,
    /// With additions. A parameter marked `number` widens together with the others so marked, and `real` makes
    /// integers real too. A `let` keeps a constant widthless and never copies a field, and a `for` over constants is
    /// unrolled at once. `_complex_f` is `f` for complex arguments, and `_f` is the computation `f`. A function may
    /// call itself, **an index is not checked**, and a `forall` inside another is a loop of a team.
    /// `engine/lang/src/lower/intrinsics.rs` has the rest.
    Core,
    /// As `Core`, but written for scalars, and applied to each component of vectors and matrices.
    ByComponent,
    /// Only the docs of what the compiler itself provides.
    Signatures,
}

macro_rules! library {
    ($($name:literal: $dialect:ident,)*) => {
        &[$(LibraryFile { name: $name, text: include_str!(concat!("../lib/", $name)), dialect: Dialect::$dialect }),*]
    };
}

/// In the order of the reference page.
pub const LIBRARY: &[LibraryFile] = library![
    "built_in.vort": Signatures,
    "scalar.vort": ByComponent,
    "floats.vort": Core,
    "remainders.vort": Core,
    "exponential.vort": ByComponent,
    "trigonometry.vort": ByComponent,
    "quarter_turns.vort": Core,
    "hyperbolic.vort": ByComponent,
    "special.vort": ByComponent,
    "complex.vort": ByComponent,
    "linear.vort": Core,
    "balancing.vort": Core,
    "elimination.vort": Core,
    "decompositions.vort": Core,
    "random.vort": Core,
    "computations.vort": Signatures,
    "reductions.vort": Core,
    "scan.vort": Core,
    "sort.vort": Core,
    "fft.vort": Core,
    "products.vort": Core,
    "sparse.vort": Core,
    "solvers.vort": Core,
    "krylov.vort": Core,
    "norms.vort": Core,
    "differences.vort": Plain,
    "poisson.vort": Core,
    "neighbours.vort": Plain,
    "distances.vort": Plain,
    "colour.vort": Plain,
];

/// A PNG file.
pub const ICON: &[u8] = include_bytes!("../desktop/vortica.png");
