//! The library that every scene can call, the modules that scenes use by name, the gallery's meshes and the program's icon.
//!
//! The library is written in the scene language, with the few forms of its own that `docs/contributing.md` lists. Scenes cannot
//! see names that start with `_`.

use include_dir::{Dir, include_dir};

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
    "regions.vort",
    "tangents.vort",
    "adjoints.vort",
    "solver_adjoints.vort",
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

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/modules");

/// The text of a module such as `mpm`, or of a part of one, such as `bodies/joints`.
pub fn module(name: &str) -> Option<&'static str> {
    MODULES.get_file(format!("{name}.vort"))?.contents_utf8()
}

/// Without their parts.
pub fn module_names() -> impl Iterator<Item = &'static str> {
    module_names_in(&MODULES)
}

pub fn module_part_names() -> impl Iterator<Item = &'static str> {
    MODULES.dirs().flat_map(module_names_in)
}

fn module_names_in(folder: &'static Dir) -> impl Iterator<Item = &'static str> {
    folder.files().filter_map(|file| file.path().to_str()?.strip_suffix(".vort"))
}

macro_rules! meshes {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../meshes/", $name, ".gz")))),*]
    };
}

/// The names of the gallery's meshes, each with its file as gzip packs it.
pub const MESHES: &[(&str, &[u8])] = meshes!["bracket.msh", "car.stl", "teapot.stl", "violin.msh"];

/// A PNG file.
pub const ICON: &[u8] = include_bytes!("../desktop/vortica.png");
