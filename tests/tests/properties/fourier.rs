//! `fft`, `ifft`, `rfft` and `irfft` agree with the sums that define them.

use std::f64::consts::TAU;

use rand::Rng;

use crate::arrays::{commas, flat, indices, unflat, volume};
use crate::choices::{pick, small_numbers};
use crate::operands::{Test, length, shape_with};
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::{Scene, width};

/// The defining sums are quadratic, so a large transform is checked in about as many bins as this many terms allow.
const TERMS: usize = 1 << 20;

#[test]
fn transforms_around_block_sizes_agree_with_the_definition() {
    scenes_pass(Seeds { cpu: 12, interp: 2, gpu: 1 }, |round| scene(length(round), round));
}

#[test]
fn transforms_of_mixed_radix_agree_with_the_definition() {
    scenes_pass(Seeds { cpu: 8, interp: 2, gpu: 1 }, |round| {
        let factors = (0..round.rng.random_range(1..=4)).map(|_| pick(&mut round.rng, &[2, 3, 4, 5, 7, 8, 11, 13, 17]));
        let fitting = |length, factor| if length * factor <= round.most_elements { length * factor } else { length };
        scene(factors.fold(1, fitting), round)
    });
}

#[test]
fn real_transforms_agree_with_the_definition() {
    scenes_pass(Seeds { cpu: 16, interp: 4, gpu: 2 }, |round| {
        // So few elements that every bin can be summed.
        round.most_elements = 1100;
        real_scene(shape_with(length(round), round), round)
    });
}

fn real_scene(shape: Vec<usize>, round: &mut Round) -> Scene {
    let mut test = Test::new(round);
    let (real, complex, tolerance) = pick(test.rng, &[("f32", "complex", 1e-5), ("f64", "complex<f64>", 1e-13)]);
    let numbers: Vec<f64> = small_numbers(test.rng, volume(&shape), 64).iter().map(|x| x / 64.0).collect();
    let values: Vec<[f64; 2]> = numbers.iter().map(|&x| [x, 0.0]).collect();
    let a = test.input(real, &shape, &numbers);
    for axis in (0..shape.len()).map(Some).chain([None]) {
        let options = axis.map(|axis| format!(", axis: {axis}")).unwrap_or_default();
        let (halved, mut half) = (axis.unwrap_or(shape.len() - 1), shape.clone());
        half[halved] = shape[halved] / 2 + 1;
        let want: Vec<f64> = indices(&half).flat_map(|at| bin(&values, &shape, axis, &at, -1.0)).collect();
        let check = format!("abs(got - want) <= {:e}", tolerance * (values.len() as f64).sqrt());
        test.expect(&format!("rfft({a}{options})"), complex, &half, &want, &check);
        let spectrum = test.input(complex, &half, &want);
        let check = format!("abs(got - want) <= {tolerance:e}");
        test.expect(&format!("irfft({spectrum}, {}{options})", shape[halved]), real, &shape, &numbers, &check);
    }
    test.finish()
}

fn scene(length: usize, round: &mut Round) -> Scene {
    let shape = shape_with(length, round);
    let mut test = Test::new(round);
    let (real, complex, tolerance) = pick(test.rng, &[("f32", "complex", 1e-5), ("f64", "complex<f64>", 1e-13)]);
    let element = pick(test.rng, &[real, complex, complex]);
    let numbers: Vec<f64> =
        small_numbers(test.rng, volume(&shape) * width(element), 64).iter().map(|x| x / 64.0).collect();
    let values: Vec<[f64; 2]> =
        numbers.chunks(width(element)).map(|z| [z[0], z.get(1).copied().unwrap_or(0.0)]).collect();
    let a = test.input(element, &shape, &numbers);
    let original = values.concat();

    for axis in (0..shape.len()).filter(|_| shape.len() > 1).map(Some).chain([None]) {
        let options = axis.map(|axis| format!(", axis: {axis}")).unwrap_or_default();
        let (name, inverse, sign) = pick(test.rng, &[("fft", "ifft", -1.0), ("ifft", "fft", 1.0)]);
        let call = |a: &str| format!("{name}({a}{options})");
        let out = test.transformed(complex, &shape, &a, call);
        let terms = axis.map_or(values.len(), |axis| shape[axis]);
        let scale = if name == "ifft" { 1.0 / terms as f64 } else { 1.0 };
        let bins: Vec<Vec<usize>> = match (TERMS / terms).min(4096) {
            count if count >= values.len() => indices(&shape).collect(),
            count => (0..count).map(|_| unflat(&shape, test.rng.random_range(0..values.len()))).collect(),
        };
        let want: Vec<f64> =
            bins.iter().flat_map(|at| bin(&values, &shape, axis, at, sign).map(|x| x * scale)).collect();
        let table: Vec<f64> = bins.iter().flatten().map(|&at| at as f64).collect();
        let table = test.scene.data("bins", "i32", &[bins.len(), shape.len()], &table);
        let at = commas((0..shape.len()).map(|axis| format!("{table}[n, {axis}]")));
        // Errors follow the size of a typical bin, not that of each one.
        let check = format!("abs(got - want) <= {:e}", tolerance * scale * (terms as f64).sqrt());
        test.expect(&format!("[{out}[{at}] for n in 0..{}]", bins.len()), complex, &[bins.len()], &want, &check);
        if bins.len() < values.len() {
            // One wrong bin among the others would spoil the way back.
            let check = format!("abs(got - want) <= {tolerance:e}");
            test.expect(&format!("{inverse}({out}{options})"), complex, &shape, &original, &check);
        }
    }
    test.finish()
}

fn bin(values: &[[f64; 2]], shape: &[usize], axis: Option<usize>, bin: &[usize], sign: f64) -> [f64; 2] {
    let strides: Vec<usize> = (0..shape.len()).map(|k| volume(&shape[k + 1..])).collect();
    let (axes, first, step, terms) = match axis {
        Some(k) => (k..k + 1, flat(shape, bin) - bin[k] * strides[k], strides[k], shape[k]),
        None => (0..shape.len(), 0, 1, values.len()),
    };
    (0..terms).map(|n| first + n * step).fold([0.0; 2], |[re, im], at| {
        // Whole turns are dropped in integers, which keeps the angle accurate.
        let turns: f64 = axes.clone().map(|k| (at / strides[k] * bin[k] % shape[k]) as f64 / shape[k] as f64).sum();
        let ((sin, cos), [x, y]) = ((sign * TAU * turns).sin_cos(), values[at]);
        [re + x * cos - y * sin, im + x * sin + y * cos]
    })
}
