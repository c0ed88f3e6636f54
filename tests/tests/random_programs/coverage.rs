//! The programs of an ordinary run must hold each form of the language that the generator sets out to write.

use crate::constants::ILL_TYPED;
use crate::{GPU_SHARE, PROGRAMS, program};

/// A form occurs where one line holds all of its pieces, in this order.
const FORMS: &[(&str, &[&str])] = &[
    ("a call into a module", &["other.fun"]),
    ("a function's default", &["fn fun", "x: f32 = "]),
    ("a kernel's default", &["kernel stage", "x: f32 = "]),
    ("named arguments of a function", &["fun", "(x: ", ", n: "]),
    ("a named argument of a kernel", &["stage", "(", ", x: "]),
    ("a closure that is passed", &["iterate(fn("]),
    ("a closure that takes a field", &["iterate(fn(", "{ field"]),
    ("a closure that is named", &["let kept_fun"]),
    ("a kernel closure", &["= kernel(n"]),
    ("a library function as an argument", &["join_with(m"]),
    ("a local constant", &["const LOCAL"]),
    ("an untaken side with no type", &["(if len(", ILL_TYPED[0]]),
    ("an untaken block with no type", &["if LOCAL", "let _"]),
    ("a parallel vector range", &["forall I", "..", "shape("]),
    ("a serial vector range", &["for I", "..ivec2("]),
    ("a short array of copies", &["var short", "; "]),
    ("a long array of copies", &["var long", "; "]),
    ("a long vector", &["var long", "= vec<"]),
    ("a computed write to a long array", &["  long", "%", "] "]),
    ("a computed read of a long array", &["var item", "= long", "%"]),
    ("a local field", &["field scratch"]),
    ("zeros like a field", &["zeros_like("]),
    ("zeros of another shape", &["zeros_like(", "shape("]),
    ("a slice that is read", &["let cut", ".."]),
    ("a slice that is assigned", &["# copies a slice"]),
    ("a slice with a step", &[" by ", "# copies a slice"]),
    ("a slice with a single index", &["let single"]),
    ("a bundle that is named", &["= Bundle("]),
    ("a bundle that is passed", &["run_with(", "Bundle("]),
    ("solve", &["solve(matrix"]),
    ("a direct solve", &["solve_direct("]),
    ("a query of a mesh", &["mesh_ray("]),
    ("inverse", &["inverse(matrix"]),
    ("det", &["det(matrix"]),
    ("erf and erfc", &["erf(", "erfc("]),
    ("log1p and expm1", &["log1p(expm1("]),
    ("hypot", &["hypot("]),
    ("cbrt", &["cbrt("]),
    ("a field of f16", &["field narrow: ", "f16"]),
    ("a field of bytes", &["field narrow: ", "8"]),
    ("a small scalar that iterations share", &["atomic_m", "(narrow["]),
    ("a loop of stencil steps", &["for step in"]),
    ("a stroke", &["stroke(", "erase: "]),
];

fn holds(line: &str, pieces: &[&str]) -> bool {
    pieces.iter().try_fold(line, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

#[test]
fn each_form_occurs_on_each_back_end() {
    for (backend, step) in [("CPU", 1), ("GPU", GPU_SHARE as usize)] {
        let text: String = (0..PROGRAMS).step_by(step).map(|seed| program(seed).scene).collect();
        let missing = FORMS.iter().filter(|(_, pieces)| !text.lines().any(|line| holds(line, pieces)));
        let missing: Vec<&str> = missing.map(|&(form, _)| form).collect();
        assert!(missing.is_empty(), "no program for the {backend} has {missing:?}");
    }
}
