//! The library that every scene can call, embedded as text, the gallery's meshes and the program's icon.
//!
//! It is written in the scene language, with the few forms of its own that `docs/contributing.md` lists. Scenes cannot
//! see names that start with `_`.

pub struct LibraryFile {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! library {
    ($($name:literal,)*) => {
        &[$(LibraryFile { name: $name, text: include_str!(concat!("../lib/", $name)) }),*]
    };
}

/// In the order of the reference page.
pub const LIBRARY: &[LibraryFile] = library![
    "built_in.vort",
    "scalar.vort",
    "floats.vort",
    "remainders.vort",
    "exponential.vort",
    "trigonometry.vort",
    "quarter_turns.vort",
    "hyperbolic.vort",
    "special.vort",
    "complex.vort",
    "linear.vort",
    "balancing.vort",
    "elimination.vort",
    "decompositions.vort",
    "random.vort",
    "computations.vort",
    "reductions.vort",
    "scan.vort",
    "sort.vort",
    "fft.vort",
    "products.vort",
    "sparse.vort",
    "solvers.vort",
    "krylov.vort",
    "norms.vort",
    "factors.vort",
    "differences.vort",
    "poisson.vort",
    "tangents.vort",
    "adjoints.vort",
    "descent.vort",
    "neighbours.vort",
    "distances.vort",
    "trees.vort",
    "queries.vort",
    "surfaces.vort",
    "colour.vort",
    "tools.vort",
    "drawing.vort",
];

macro_rules! meshes {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../meshes/", $name, ".gz")))),*]
    };
}

/// The names of the gallery's meshes, each with its file as gzip packs it.
pub const MESHES: &[(&str, &[u8])] = meshes!["bracket.msh", "car.stl", "teapot.stl", "violin.msh"];

/// A PNG file.
pub const ICON: &[u8] = include_bytes!("../desktop/vortica.png");
