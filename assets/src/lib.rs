//! The library that every scene can call, embedded as text.
//!
//! It is the scene language with a few additions. A parameter marked `number` widens together with the others so
//! marked, and `real` makes integers real too. A `let` keeps a constant widthless, an `if` on a constant checks only
//! the side that it takes, and a `for` over constants is unrolled at once. `_complex_f` is `f` for complex arguments.
//! Scenes cannot see names that start with `_`.
//!
//! For whole-field computations, where `_f` is `f`: a function may call itself, a `let` never copies a field, an index
//! is not checked, and a `forall` inside another is a loop of a team. `engine/lang/src/lower/intrinsics.rs` has the rest.

pub struct LibraryFile {
    pub name: &'static str,
    pub text: &'static str,
    /// Whether its functions are written for scalars, and apply to each component of vectors and matrices.
    pub is_by_component: bool,
}

macro_rules! library_file {
    ($name:literal, by_component: $is_by_component:literal) => {
        LibraryFile { name: $name, text: include_str!(concat!("../lib/", $name)), is_by_component: $is_by_component }
    };
}

pub const LIBRARY: [LibraryFile; 14] = [
    library_file!("scalar.vort", by_component: true),
    library_file!("exponential.vort", by_component: true),
    library_file!("trigonometry.vort", by_component: true),
    library_file!("complex.vort", by_component: true),
    library_file!("linear.vort", by_component: false),
    library_file!("decompositions.vort", by_component: false),
    library_file!("random.vort", by_component: false),
    library_file!("reductions.vort", by_component: false),
    library_file!("scan.vort", by_component: false),
    library_file!("sort.vort", by_component: false),
    library_file!("fft.vort", by_component: false),
    library_file!("products.vort", by_component: false),
    library_file!("sparse.vort", by_component: false),
    library_file!("solvers.vort", by_component: false),
];
