//! What is applied to a computation's input or output adds no launch and no temporary.

use std::path::Path;

use crate::arrays::brackets;
use crate::choices::pick;
use crate::operands::shape;
use crate::runner::{Round, holds, json};
use crate::scene::Scene;

/// Each fused statement, with the bare one that it may cost as much as.
const PAIRS: [(&str, &str); 6] = [
    ("total = sum(sin(a) * b + 1)", "total = sum(a)"),
    ("a -= sum(sin(a) * b + 1)", "a -= sum(a)"),
    ("w = 3 * conj(fft(z * a - b))", "w = fft(z)"),
    ("z = 3 * conj(fft(z * a - b))", "z = fft(z)"),
    ("b = sqrt(scan(a * a))", "b = scan(a)"),
    ("a = sqrt(scan(a * a))", "a = scan(a)"),
];

#[test]
fn fused_work_costs_no_launch_and_no_temporary() {
    holds(24, kernels, |folder, ()| {
        for backend in ["cpu", "gpu"] {
            let [fused, bare] = ["fused", "bare"].map(|kernel| cost(folder, kernel, backend));
            assert!(fused[0] <= bare[0] && fused[1] <= bare[1], "launches and bytes on {backend}: {fused:?}, {bare:?}");
        }
    });
}

fn kernels(round: &mut Round) -> (Scene, ()) {
    let ((fused, bare), mut scene) = (pick(&mut round.rng, &PAIRS), Scene::default());
    let shape = brackets(shape(round));
    let real = pick(&mut round.rng, &["f32", "f32", "f64"]);
    scene.line(format!("field total: {real}\nfield a, b: {real}{shape}\nfield z, w: complex<{real}>{shape}"));
    scene.line(format!("kernel fused() {{ {fused} }}\nkernel bare() {{ {bare} }}"));
    (scene, ())
}

/// Launches and temporary bytes.
fn cost(folder: &Path, kernel: &str, backend: &str) -> [u64; 2] {
    let plan = json(folder, &format!("emit scene.vort --kernel {kernel} --stage plan --json --backend {backend}"));
    [plan["launches"].as_array().unwrap().len() as u64, plan["temporary_bytes"].as_u64().unwrap()]
}
