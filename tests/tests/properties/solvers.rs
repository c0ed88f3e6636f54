//! The iterative solvers agree with elimination at every scale, or say that they failed.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::choices::{pick, shuffled};
use crate::elimination::{Matrix, inverse, matrix, norm, product};
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::Scene;

const MAX_STEPS: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Definite,
    Transport,
    Indefinite,
    Skew,
    Permutation,
    Dense,
}

#[test]
fn solvers_agree_with_elimination() {
    scenes_pass(Seeds { cpu: 8, interp: 2, gpu: 2 }, regular_systems);
}

#[test]
fn a_system_with_no_solution_is_never_called_solved() {
    scenes_pass(Seeds { cpu: 6, interp: 1, gpu: 1 }, inconsistent_system);
}

/// The type and its epsilon. Seeds take turns, so that a few of them cover both.
pub fn real_type(round: &Round) -> (&'static str, f64) {
    if round.seed.is_multiple_of(2) { ("f32", f32::EPSILON.into()) } else { ("f64", f64::EPSILON) }
}

/// The sizes of an operator and of a right side, from 1e-20 to 1e20, such that the answer fits the type.
pub fn scales(rng: &mut SmallRng, real: &str) -> (f64, f64) {
    let mut power = || if rng.random() { pick(rng, &[-20, 20]) } else { rng.random_range(-20..=20) };
    let fits = |(operator, side): &(i32, i32)| real == "f64" || (side - operator).abs() <= 25;
    let (operator, side) = std::iter::repeat_with(|| (power(), power())).find(fits).unwrap();
    (10f64.powi(operator), 10f64.powi(side))
}

fn regular_systems(round: &mut Round) -> Scene {
    use Kind::*;
    let ((real, epsilon), rng) = (real_type(round), &mut round.rng);
    // A skew matrix of odd size is singular.
    let size = 2 * rng.random_range(1..=if round.most_elements < 10_000 { 6 } else { 20 });
    let kinds = [Definite, Definite, Transport, Indefinite, Skew, Permutation, Dense];
    let (mut entries, mut sides, mut starts, mut answers, mut limits) = (vec![], vec![], vec![], vec![], vec![]);
    for kind in kinds {
        let (gain, load) = scales(rng, real);
        let (matrix, side) = (regular_matrix(rng, kind, size), right_side(rng, size));
        let inverse = inverse(&matrix);
        let answer = product(&inverse, &side);
        // The last is under the floor of rounding.
        let tol = pick(rng, &[1e-3, 100.0 * epsilon, epsilon * epsilon]);
        let residual = tol * norm(&side) + 4.0 * epsilon * norm(&matrix.concat()) * norm(&answer);
        let (unit, start) = (load / gain, pick(rng, &[0.0, 1.0, 1e4]));
        entries.extend(matrix.concat().iter().map(|x| x * gain));
        sides.extend(side.iter().map(|x| x * load));
        starts.extend((0..size).map(|_| rng.random_range(-1.0..1.0) * start * unit));
        answers.extend(answer.iter().map(|x| x * unit));
        limits.extend([tol, norm(&inverse.concat()) * residual * unit]);
    }
    let mut scene = Scene::default();
    let count = kinds.len();
    let entries = scene.data("entries", real, &[count, size, size], &entries);
    let [sides, starts, answers] = [("sides", sides), ("starts", starts), ("answers", answers)]
        .map(|(stem, numbers)| scene.data(stem, real, &[count, size], &numbers));
    let limits = scene.data("limits", real, &[count, 2], &limits);
    let operator = declare_system(&mut scene, rng, real, size);
    let pose = format!("x, b = [{starts}[k, i] for i in x], [{sides}[k, i] for i in b]");
    scene.block("kernel pose(k: i32)", &[format!("set_matrix([{entries}[k, i, j] for i, j in dense])"), pose]);
    scene
        .line(format!("kernel is_right(k: i32) {{ all([abs(x[i] - {answers}[k, i]) <= {limits}[k, 1] for i in x]) }}"));
    let definite = kinds.iter().filter(|&&kind| kind == Definite).count();
    // Conjugate gradients may fail on the other matrices, if they say so.
    for (solver, sure) in [("solve_cg", definite), ("solve_bicgstab", count)] {
        scene.line(format!("test \"{solver}\" {{"));
        scene.line(format!("    var k = 0\n    while k < {count} {{\n        pose(k)"));
        scene.line(format!("        let steps = {solver}({operator}, x, b, {limits}[k, 0], {MAX_STEPS})"));
        scene.line(format!("        let is_solved = steps < {MAX_STEPS}\n        print(k, steps)"));
        scene.line(format!("        assert is_solved or k >= {sure}\n        assert is_right(k) or not is_solved"));
        scene.line("        k += 1\n    }\n}");
    }
    scene
}

/// A ring of springs, whose loads do not balance.
fn inconsistent_system(round: &mut Round) -> Scene {
    let ((real, _), rng) = (real_type(round), &mut round.rng);
    let size = rng.random_range(3..=if round.most_elements < 10_000 { 8 } else { 40 });
    let (gain, load) = scales(rng, real);
    let mut ring = matrix(size, |_, _| 0.0);
    for (a, b) in (0..size).map(|a| (a, (a + 1) % size)) {
        let spring = rng.random_range(0.5..2.0) * gain;
        for (row, column, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
            ring[row][column] += sign * spring;
        }
    }
    let side = right_side(rng, size);
    let excess = pick(rng, &[1.0, 0.1, 0.01]) - side.iter().sum::<f64>() / size as f64;
    let side: Vec<f64> = side.iter().map(|x| (x + excess) * load).collect();
    let mut scene = Scene::default();
    let ring = scene.data("ring", real, &[size, size], &ring.concat());
    let side = scene.data("side", real, &[size], &side);
    let operator = declare_system(&mut scene, rng, real, size);
    for solver in ["solve_cg", "solve_bicgstab"] {
        let call = format!("{solver}({operator}, x, {side}, 1e-4, 300)  # fault: converge");
        scene.block(&format!("test \"{solver}\""), &[format!("set_matrix({ring})"), call]);
    }
    scene
}

/// Declares `x`, `b` and `set_matrix`, and names the operator in one of the forms that a solver takes.
fn declare_system(scene: &mut Scene, rng: &mut SmallRng, real: &str, size: usize) -> &'static str {
    scene.line(format!("field x, b: {real}[{size}]\nfield dense: {real}[{size}, {size}]"));
    let operator = pick(rng, &["dense", "sparse", "times"]);
    let mut setting = vec!["dense = entries".to_string()];
    if operator == "sparse" {
        scene.line(format!("field sparse: {real}[{size}, {size}] csr capacity {}", size * size));
        setting.push("forall i, j in dense { if dense[i, j] != 0 { insert(sparse[i, j], dense[i, j]) } }".into());
        setting.push("pack(sparse)".into());
    }
    scene.line("kernel times(p) { dense @ p }");
    scene.block("kernel set_matrix(entries)", &setting);
    operator
}

/// A single load is what makes BiCGSTAB break down most often.
fn right_side(rng: &mut SmallRng, size: usize) -> Vec<f64> {
    let (form, place) = (rng.random_range(0..3), rng.random_range(0..size));
    (0..size).map(|k| [1.0, f64::from(k == place), rng.random_range(-1.0..1.0)][form]).collect()
}

/// One that `f32` can solve to a few digits.
fn regular_matrix(rng: &mut SmallRng, kind: Kind, size: usize) -> Matrix {
    let is_tame = |matrix: &Matrix| norm(&matrix.concat()) * norm(&inverse(matrix).concat()) < 3000.0;
    std::iter::repeat_with(|| any_matrix(rng, kind, size)).find(is_tame).unwrap()
}

fn any_matrix(rng: &mut SmallRng, kind: Kind, size: usize) -> Matrix {
    let noise = matrix(size, |_, _| rng.random_range(-1.0..1.0));
    let order = shuffled(rng, (0..size).collect());
    let (shift, wind) = (rng.random_range(0.0..0.2), rng.random_range(0.2..3.0));
    matrix(size, |row, column| match (kind, column as isize - row as isize) {
        (Kind::Definite, 0) => 2.0 + shift * noise[row][row].abs(),
        (Kind::Definite, -1 | 1) => -1.0,
        (Kind::Transport, 0) => 2.0,
        (Kind::Transport, side @ (-1 | 1)) => side as f64 * wind - 1.0,
        (Kind::Indefinite, _) => noise[row][column] + noise[column][row],
        (Kind::Skew, _) => noise[row][column] - noise[column][row],
        (Kind::Permutation, _) if order[row] == column => noise[row][column].signum(),
        (Kind::Dense, _) => noise[row][column],
        _ => 0.0,
    })
}
