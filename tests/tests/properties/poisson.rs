//! `solve_poisson` agrees with elimination at every scale, on every mixture of edges, and among insulating cells.

use rand::Rng;

use crate::arrays::{brackets, commas, flat, indices, volume};
use crate::choices::pick;
use crate::elimination::{Matrix, inverse, matrix, product};
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::Scene;
use crate::solvers::{real_type, scales};

#[test]
fn multigrid_agrees_with_elimination() {
    scenes_pass(Seeds { cpu: 24, interp: 4, gpu: 2 }, scene);
}

fn scene(round: &mut Round) -> Scene {
    let ((real, epsilon), rng) = (real_type(round), &mut round.rng);
    // A long first axis is searched for regions in several parts.
    let longest: &[usize] = pick(rng, &[&[13, 13][..], &[13, 13], &[70, 4], &[5, 5, 5], &[40, 3, 3]]);
    let shape: Vec<usize> = longest.iter().map(|&longest| rng.random_range(1..=longest)).collect();
    let edges: Vec<&str> = shape.iter().map(|_| pick(rng, &["wrap", "wrap", "clamp", "zero"])).collect();
    let (count, fixed_share) = (volume(&shape), pick(rng, &[0.0, 0.02, 0.3]));
    let is_fixed: Vec<bool> = (0..count).map(|_| rng.random_bool(fixed_share)).collect();
    let wall_share = pick(rng, &[0.0, 0.2, 0.5]);
    let is_wall: Vec<bool> = (0..count).map(|_| rng.random_bool(wall_share)).collect();
    let mut draw = |low: f64, high: f64| (0..count).map(|_| rng.random_range(low..high)).collect::<Vec<f64>>();
    let (conductivity, source, start) = (draw(0.1, 1.0), draw(-1.0, 1.0), draw(-1.0, 1.0));
    let conductivity: Vec<f64> = conductivity.iter().zip(is_wall).map(|(k, is_wall)| k * f64::from(!is_wall)).collect();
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

/// An insulating cell is a region of its own.
fn regions(operator: &Matrix) -> Vec<Vec<usize>> {
    let (mut left, mut regions) = ((0..operator.len()).collect::<Vec<_>>(), Vec::new());
    while let Some(first) = left.pop() {
        let (mut region, mut pending) = (Vec::new(), vec![first]);
        while let Some(cell) = pending.pop() {
            pending.extend(left.extract_if(.., |other| operator[cell][*other] != 0.0));
            region.push(cell);
        }
        regions.push(region);
    }
    regions
}

fn solution(mut operator: Matrix, source: &[f64], start: &[f64], is_fixed: &[bool]) -> Vec<f64> {
    let count = source.len();
    let mut side = source.to_vec();
    for region in regions(&operator).into_iter().filter(|region| region.iter().all(|&cell| !is_fixed[cell])) {
        let mean = |numbers: &[f64]| region.iter().map(|&cell| numbers[cell]).sum::<f64>() / region.len() as f64;
        region.iter().for_each(|&cell| side[cell] -= mean(source));
        // One equation follows from the others, and makes way for the mean.
        let row = (0..count).map(|cell| f64::from(region.contains(&cell)) / region.len() as f64).collect();
        (operator[region[0]], side[region[0]]) = (row, mean(start));
    }
    for cell in (0..count).filter(|&cell| is_fixed[cell]) {
        (operator[cell], side[cell]) = ((0..count).map(|other| f64::from(other == cell)).collect(), start[cell]);
    }
    product(&inverse(&operator), &side)
}
