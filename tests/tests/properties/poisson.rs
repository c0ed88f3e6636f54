//! `solve_poisson` agrees with elimination at every scale, and on every mixture of edges.

use rand::Rng;

use crate::arrays::{brackets, commas, flat, indices, volume};
use crate::choices::pick;
use crate::elimination::{Matrix, inverse, matrix, product};
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::Scene;
use crate::solvers::{real_type, scales};

#[test]
fn multigrid_agrees_with_elimination() {
    scenes_pass(Seeds { cpu: 12, interp: 4, gpu: 2 }, scene);
}

fn scene(round: &mut Round) -> Scene {
    let ((real, epsilon), rng) = (real_type(round), &mut round.rng);
    let (rank, longest) = pick(rng, &[(2, 13), (2, 13), (3, 5)]);
    let shape: Vec<usize> = (0..rank).map(|_| rng.random_range(1..=longest)).collect();
    let edges: Vec<&str> = (0..rank).map(|_| pick(rng, &["wrap", "wrap", "clamp", "zero"])).collect();
    let (count, fixed_share) = (volume(&shape), pick(rng, &[0.0, 0.02, 0.3]));
    let is_fixed: Vec<bool> = (0..count).map(|_| rng.random_bool(fixed_share)).collect();
    let mut draw = |low: f64, high: f64| (0..count).map(|_| rng.random_range(low..high)).collect::<Vec<f64>>();
    let (conductivity, source, start) = (draw(0.1, 1.0), draw(-1.0, 1.0), draw(-1.0, 1.0));
    let answer = solution(operator(&shape, &edges, &conductivity), &source, &start, &is_fixed);

    let (gain, load) = scales(rng, real);
    let bound = 300.0 * epsilon * answer.iter().fold(1.0, |most, x| x.abs().max(most)) * load / gain;
    let mut scene = Scene::default();
    let mut data = |stem, numbers: &[f64], scale: f64| {
        scene.data(stem, real, &shape, &numbers.iter().map(|x| x * scale).collect::<Vec<_>>())
    };
    let (conductivity, source) = (data("conductivity", &conductivity, gain), data("source", &source, load));
    let (start, answer) = (data("start", &start, load / gain), data("answer", &answer, load / gain));
    let fixed = data("fixed", &is_fixed.iter().map(|&is| f64::from(is)).collect::<Vec<_>>(), 1.0);
    scene.line(format!("field x: {real}{} {}", brackets(&shape), commas(&edges)));
    let solve = format!("solve_poisson(x, {source}, {conductivity}, {fixed} > 0, 60)");
    let check = format!("assert all(abs(x - {answer}) <= {bound:e})");
    scene.block("test \"solved\"", &[format!("x = {start}"), solve, check]);
    scene
}

/// Each cell is linked to the next along each axis, through half of each in series.
fn operator(shape: &[usize], edges: &[&str], conductivity: &[f64]) -> Matrix {
    let mut operator = matrix(volume(shape), |_, _| 0.0);
    for (a, index) in indices(shape).enumerate() {
        for axis in (0..shape.len()).filter(|&axis| edges[axis] == "wrap" || index[axis] + 1 < shape[axis]) {
            let mut next = index.clone();
            next[axis] = (index[axis] + 1) % shape[axis];
            let b = flat(shape, &next);
            let link = 2.0 / (1.0 / conductivity[a] + 1.0 / conductivity[b]);
            for (row, column, sign) in [(a, a, -1.0), (b, b, -1.0), (a, b, 1.0), (b, a, 1.0)] {
                operator[row][column] += sign * link;
            }
        }
    }
    operator
}

fn solution(mut operator: Matrix, source: &[f64], start: &[f64], is_fixed: &[bool]) -> Vec<f64> {
    let count = source.len();
    let mean = |numbers: &[f64]| numbers.iter().sum::<f64>() / count as f64;
    let mut side = source.to_vec();
    if !is_fixed.contains(&true) {
        // One equation follows from the others, and makes way for the mean.
        side.iter_mut().for_each(|x| *x -= mean(source));
        (operator[0], side[0]) = (vec![1.0 / count as f64; count], mean(start));
    }
    for cell in (0..count).filter(|&cell| is_fixed[cell]) {
        (operator[cell], side[cell]) = ((0..count).map(|other| f64::from(other == cell)).collect(), start[cell]);
    }
    product(&inverse(&operator), &side)
}
