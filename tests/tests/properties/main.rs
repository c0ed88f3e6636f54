//! Random scenes must agree with naive Rust: sparse layouts, whole-field computations, formulas and the maths library.
//!
//! `VORTICA_PROPERTY_ROUNDS` multiplies the number of seeds, `VORTICA_PROPERTY_SEED` is the first one, and
//! `VORTICA_PROPERTY_BACKENDS` picks back ends, as `cpu,interp`. A failure prints its seed and scene, and keeps the
//! scene's folder with its data.

mod arrays;
mod choices;
mod computations;
mod elimination;
mod formulas;
mod fourier;
mod fusion;
mod gates;
mod maths;
mod neighbours;
mod operands;
mod placement;
mod poisson;
mod runner;
mod same_results;
mod scene;
mod solvers;
mod sparse_cells;
mod trees;
mod widths;
