//! A backward launch leaves out its gates where it can. Beside zeros, infinities and NaN it must still agree with the
//! derivative of one element inside a `forall`, which keeps them all.

use rand::Rng;

use crate::arrays::commas;
use crate::choices::pick;
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::Scene;

const COUNT: usize = 600;
const AGREES: &str = "not is_finite(kept[k]) or abs(by_x[i][k] - kept[k]) <= 1e-3 * (1 + abs(kept[k]))";

#[test]
fn a_zero_adjoint_stops_what_is_not_finite() {
    scenes_pass(Seeds { cpu: 24, interp: 8, gpu: 2 }, scene);
}

fn scene(round: &mut Round) -> Scene {
    let (rng, mut scene) = (&mut round.rng, Scene::default());
    let (mut names, mut lines) = (["p.x", "p.y", "p.z"].map(String::from).to_vec(), Vec::new());
    // Nothing is negative, so no value hangs on how a difference is rounded.
    for _ in 0..rng.random_range(8..20) {
        let [a, b, c] = [(); 3].map(|()| names[rng.random_range(0..names.len())].clone());
        let value = match rng.random_range(0..8) {
            0 => format!("sqrt({a})"),
            1 => format!("length(vec2({a}, {b}))"),
            2 => format!("{a} / length(vec3({a}, {b}, 0.7 * {c}))"),
            3 => format!("where(p.y > 0.6, {a}, {b})"),
            4 => format!("{a} / (p.z + {b})"),
            5 => format!("0.3 * {a} + {b} * {c}"),
            _ => format!("0.9 * {a} * {b}"),
        };
        names.push(scene.name("v"));
        lines.push(format!("let {} = {value}", names[names.len() - 1]));
    }
    lines.push(format!("vec3({})", commas(names[names.len() - 6..].chunks(2).map(|pair| pair.join(" + ")))));
    scene.block("fn outputs(p: vec3) -> vec3", &lines);

    let mut number = |odd: &[f64]| if rng.random_bool(0.25) { pick(rng, odd) } else { rng.random_range(0.5..1.0) };
    let points: Vec<f64> = (0..3 * COUNT).map(|_| number(&[0.0, 0.0, f64::INFINITY, f64::NAN])).collect();
    let weights: Vec<f64> = (0..3 * COUNT).map(|_| number(&[0.0]) * number(&[0.0]) * number(&[0.0])).collect();
    let (x, weight) = (scene.data("x", "vec3", &[COUNT], &points), scene.data("weight", "vec3", &[COUNT], &weights));
    scene.line(format!("field by_x: vec3[{COUNT}]\nfield terms: f32[{COUNT}]"));
    let weigh = format!("forall i in terms {{ terms[i] = dot({weight}[i], outputs({x}[i])) }}");
    scene.block("kernel total() -> f32", &[weigh, "sum(terms)".into()]);
    let compare = format!(
        "forall i in by_x {{
        let p = {x}[i]
        let kept = grad(dot({weight}[i], outputs(p)), p)
        for k in 0..3 {{ assert {AGREES} }}
    }}"
    );
    scene.block("test \"gates\"", &[format!("by_x = grad(total(), {x})"), compare]);
    scene
}
