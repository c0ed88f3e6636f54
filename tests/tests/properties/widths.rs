//! Scenes that name `f64` and no `f32` hold no `f32` operation, and agree with Rust's `f64`.

use rand::Rng;
use rand::rngs::SmallRng;
use vortica_tests::vortica;

use crate::choices::pick;
use crate::runner::{Round, Seeds, holds, scenes_pass};
use crate::scene::Scene;

const SIZE: usize = 6;
const PRELUDE: &str = "const N = 6
const PAIR = vec2(0.3, 0.7)
param gain = 0.1
param wind = vec2(0.2, 0.9)
field whole: i32[N]
fn twice(x) { 2 * x }
fn folded(x) { if x > 0.4321 { return x - 0.1 }; x + 0.1 }
fn first(x, y) { var best = x; for _ in 0..2 { best = 0.5 * (best + y) }; best }
on start { whole = [3 * i + 1 for i in whole] }
";

/// An expression with no width of its own, and its value at each index `i`.
#[derive(Clone)]
struct Real {
    text: String,
    values: [f64; SIZE],
}

fn leaf(rng: &mut SmallRng) -> Real {
    let literal = f64::from(rng.random_range(1..100)) / 100.0;
    let (text, value): (String, &dyn Fn(f64) -> f64) = match rng.random_range(0..8) {
        0 => ("gain".into(), &|_| 0.1),
        1 => ("wind.y".into(), &|_| 0.9),
        2 => ("PAIR[i % 2]".into(), &|i| if i % 2.0 == 0.0 { 0.3 } else { 0.7 }),
        3 => ("(i / N)".into(), &|i| i / 6.0),
        4 => ("(whole[i] / 17)".into(), &|i| (3.0 * i + 1.0) / 17.0),
        5 => ("(time + 0.1)".into(), &|_| 0.1),
        6 => (format!("(i * {literal:?})"), &|i| i * literal),
        _ => (format!("{literal:?}"), &|_| literal),
    };
    Real { text, values: std::array::from_fn(|i| value(i as f64)) }
}

/// The forms are smooth, or break at a place that no value comes near by more than chance.
fn real(rng: &mut SmallRng, depth: u32, names: &[Real]) -> Real {
    if depth == 0 {
        return if !names.is_empty() && rng.random_bool(0.4) { pick(rng, names) } else { leaf(rng) };
    }
    type Form = (&'static str, fn(f64, f64) -> f64);
    let forms: [Form; 24] = [
        ("(A + B)", |a, b| a + b),
        ("(A - B)", |a, b| a - b),
        ("(A * B)", |a, b| a * b),
        ("(A / (1 + B ** 2))", |a, b| a / (1.0 + b * b)),
        ("sin(A)", |a, _| a.sin()),
        ("exp(-abs(A))", |a, _| (-a.abs()).exp()),
        ("log(2 + abs(A))", |a, _| (2.0 + a.abs()).ln()),
        ("(1 + abs(A)) ** tanh(B)", |a, b| (1.0 + a.abs()).powf(b.tanh())),
        ("atan2(A, 1 + abs(B))", |a, b| a.atan2(1.0 + b.abs())),
        ("max(A, B)", f64::max),
        ("mix(A, B, 0.3)", |a, b| 0.7 * a + 0.3 * b),
        ("clamp(A, 0.1, 0.9)", |a, _| a.clamp(0.1, 0.9)),
        ("length(vec2(A, B))", f64::hypot),
        ("(rotation(A) @ vec2(B, 0)).y", |a, b| a.sin() * b),
        ("det(mat2(A, 0.1, 0.2, B) + 50 * identity(2)) / 2500", |a, b| ((a + 50.0) * (b + 50.0) - 0.02) / 2500.0),
        ("(complex(A, B) * 0.1j).im", |a, _| 0.1 * a),
        ("exp(1j * A).re", |a, _| a.cos()),
        ("sd_sphere(vec2(A, 1), B)", |a, b| a.hypot(1.0) - b),
        ("smooth_min(A, A + 1, 0.1)", |a, _| a),
        ("twice(A)", |a, _| 2.0 * a),
        ("folded(A)", |a, _| if a > 0.4321 { a - 0.1 } else { a + 0.1 }),
        ("first(A, B)", |a, b| 0.25 * a + 0.75 * b),
        ("where(A < 0.4321, B, 0.1)", |a, b| if a < 0.4321 { b } else { 0.1 }),
        ("[0.1, B][i32(A + 0.01234 > 0)]", |a, b| if a + 0.01234 > 0.0 { b } else { 0.1 }),
    ];
    let (form, apply) = pick(rng, &forms);
    let [a, b] = [(); 2].map(|()| real(rng, depth - 1, names));
    let parts = form.chars().map(|letter| match letter {
        'A' => a.text.clone(),
        'B' => b.text.clone(),
        _ => letter.to_string(),
    });
    Real {
        text: format!("({})", parts.collect::<String>()),
        values: std::array::from_fn(|i| apply(a.values[i], b.values[i])),
    }
}

/// Statements that fill the field, and what it then holds.
fn filling(rng: &mut SmallRng, field: &str) -> (String, [f64; SIZE]) {
    let named = real(rng, 2, &[]);
    let is_whole = rng.random_bool(0.5);
    let result = real(rng, 2, &[Real { text: if is_whole { "x[i]" } else { "x" }.into(), ..named.clone() }]);
    let (word, x, y) = (pick(rng, &["let", "var"]), &named.text, &result.text);
    let total: f64 = result.values.iter().sum();
    match (is_whole, rng.random_range(0..3)) {
        (true, 0) => (format!("{word} x = [{x} for i in 0..N]; {field} = sum([{y} for i in x])"), [total; SIZE]),
        (true, _) => (format!("{word} x = [{x} for i in 0..N]; {field} = [{y} for i in x]"), result.values),
        (_, 0) => (format!("var t = 0.0; forall i in 0..N {{ {word} x = {x}; t += {y} }}; {field} = t"), [total; SIZE]),
        _ => (
            format!("{} i in {field} {{ {word} x = {x}; {field}[i] = {y} }}", pick(rng, &["for", "forall"])),
            result.values,
        ),
    }
}

fn scene(round: &mut Round) -> Scene {
    let mut scene = Scene::default();
    scene.line(PRELUDE);
    for _ in 0..3 {
        let field = scene.field("got", "f64", &[SIZE]);
        let (code, values) = filling(&mut round.rng, &field);
        scene.line(format!("kernel fill_{field}() {{ {code} }}"));
        let checks = values.iter().enumerate().map(|(i, value)| format!("assert near({field}[{i}], {value:?}, 1e-12)"));
        scene.block(
            &format!("test \"{field}\""),
            &[format!("fill_{field}()")].into_iter().chain(checks).collect::<Vec<_>>(),
        );
    }
    scene.line("on frame { fill_got1(); fill_got2(); fill_got3(); got1 += random_normal() + noise(time) }");
    scene
}

#[test]
fn f64_scenes_keep_their_digits() {
    scenes_pass(Seeds { cpu: 20, interp: 40, gpu: 2 }, scene);
}

#[test]
fn f64_scenes_hold_no_f32_operation() {
    holds(
        60,
        |round| (scene(round), ()),
        |folder, ()| {
            let ir = vortica(folder, &["emit", "scene.vort", "--stage", "ir"]);
            assert!(ir.status == Some(0) && ir.out.contains(": f64 = "), "{}", ir.err);
            assert_eq!(ir.out.lines().find(|line| line.contains("f32")), None);
        },
    );
}
