//! Reductions, scans, sorts, shifts, transposes and products agree with naive loops.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::arrays::{commas, flat, indices, lines, unflat, volume};
use crate::choices::{pick, small_numbers};
use crate::operands::{LENGTHS, Test, length, shape};
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::{Scene, width};

const EQUAL: &str = "all(got == want)";

#[test]
fn reductions_agree_with_a_loop() {
    scenes_pass(Seeds { cpu: LENGTHS, interp: 6, gpu: 1 }, reductions);
}

#[test]
fn reduce_keeps_the_order_of_its_operands() {
    scenes_pass(Seeds { cpu: LENGTHS, interp: 6, gpu: 1 }, ordered_reductions);
}

#[test]
fn scans_agree_with_a_loop() {
    scenes_pass(Seeds { cpu: LENGTHS, interp: 6, gpu: 2 }, scans);
}

#[test]
fn sorts_agree_with_a_stable_sort() {
    scenes_pass(Seeds { cpu: LENGTHS, interp: 4, gpu: 1 }, sorts);
}

#[test]
fn shifts_move_every_element() {
    scenes_pass(Seeds { cpu: 12, interp: 4, gpu: 1 }, shifts);
}

#[test]
fn products_and_transposes_agree_with_loops() {
    scenes_pass(Seeds { cpu: 30, interp: 4, gpu: 2 }, products);
}

/// What one call of a computation covers.
struct Extent {
    /// Its named arguments, each after a comma.
    options: String,
    axis: Option<usize>,
    lines: Vec<Vec<usize>>,
    /// The shape that is left when each line becomes one element.
    rest: Vec<usize>,
}

/// The whole field, each axis, and for rank 1 the first `count` elements.
fn extents(test: &mut Test, shape: &[usize], least_count: usize) -> Vec<Extent> {
    let mut all = vec![Extent { options: String::new(), axis: None, lines: lines(shape, None), rest: Vec::new() }];
    all.extend((0..shape.len()).map(|axis| Extent {
        options: format!(", axis: {axis}"),
        axis: Some(axis),
        lines: lines(shape, Some(axis)),
        rest: [&shape[..axis], &shape[axis + 1..]].concat(),
    }));
    if let [length] = *shape {
        let (count, options) = count(test, length, least_count);
        all.push(Extent { options, axis: None, lines: vec![(0..count).collect()], rest: Vec::new() });
    }
    all
}

/// A count and its argument, which is a constant or only known when the scene runs.
fn count(test: &mut Test, length: usize, least: usize) -> (usize, String) {
    let any = test.rng.random_range(0..=length);
    let count = pick(test.rng, &[0, 1, any, any, any, length - 1, length]).max(least);
    let stored = test.scene.data("count", "i32", &[1], &[count as f64]);
    (count, if test.rng.random() { format!(", count: {count}") } else { format!(", count: {stored}[0]") })
}

fn reductions(round: &mut Round) -> Scene {
    let shape = shape(round);
    let mut test = Test::new(round);
    let element = pick(test.rng, &["i32", "u32", "f32", "f64"]);
    // With one sign throughout, an idle lane's zero would be an extreme.
    let bias = pick(test.rng, if element == "u32" { &[20.0, 30.0] } else { &[-30.0, 0.0, 30.0] });
    let mut values: Vec<f64> = small_numbers(test.rng, volume(&shape), 9).iter().map(|x| x + bias).collect();
    // Rare extremes, at the ends too, tie with few others.
    for extreme in [bias - 12.0, bias + 12.0].repeat(2) {
        let any = test.rng.random_range(0..values.len());
        values[pick(test.rng, &[0, any, any, volume(&shape) - 1])] = extreme;
    }
    let a = test.input(element, &shape, &values);
    for Extent { options, axis, lines, rest } in extents(&mut test, &shape, 1) {
        let lines: Vec<Vec<f64>> = lines.iter().map(|line| line.iter().map(|&at| values[at]).collect()).collect();
        let each = |fold: &dyn Fn(&[f64]) -> f64| lines.iter().map(|line| fold(line)).collect::<Vec<f64>>();
        let least = |line: &[f64]| line.iter().copied().fold(f64::INFINITY, f64::min);
        let greatest = |line: &[f64]| line.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let (low, high) = (bias - 9.0, bias + 9.0);
        let means = each(&|line| line.iter().sum::<f64>() / line.len() as f64);
        let (real, near) = if element == "f64" { ("f64", "1e-14") } else { ("f32", "1e-6") };
        test.expect(&format!("mean({a}{options})"), real, &rest, &means, &format!("near(got, want, {near})"));
        for (call, element, want) in [
            (format!("sum({a}{options})"), element, each(&|line| line.iter().sum())),
            (format!("min({a}{options})"), element, each(&least)),
            (format!("max({a}{options})"), element, each(&greatest)),
            (format!("i32(any({a} > {high}{options}))"), "i32", each(&|line| (greatest(line) > high).into())),
            (format!("i32(all({a} >= {low}{options}))"), "i32", each(&|line| (least(line) >= low).into())),
        ] {
            test.expect(&call, element, &rest, &want, EQUAL);
        }
        for (name, extreme) in [("argmin", &least as &dyn Fn(&[f64]) -> f64), ("argmax", &greatest)] {
            let first = |line: &[f64], extreme: f64| line.iter().position(|&x| x == extreme).unwrap() as f64;
            let (call, want) = (format!("{name}({a}{options})"), each(&|line| first(line, extreme(line))));
            if axis.is_none() && shape.len() > 1 {
                let index = commas(unflat(&shape, want[0] as usize));
                test.lines.push(format!("assert all({call} == ivec{}({index}))", shape.len()));
            } else {
                test.expect(&call, "i32", &rest, &want, EQUAL);
            }
        }
    }
    test.finish()
}

fn ordered_reductions(round: &mut Round) -> Scene {
    let shape = shape(round);
    let mut test = Test::new(round);
    // Composes maps x -> a.x * x + a.y. None is constant modulo the prime, so every one of them shows in the result.
    test.scene.line("fn then(a: ivec2, b: ivec2) -> ivec2 { ivec2(a.x * b.x, a.y * b.x + b.y) % 10007 }");
    let maps: Vec<f64> = (0..2 * volume(&shape)).map(|_| test.rng.random_range(1..10007).into()).collect();
    let then =
        |[x, y]: [f64; 2], &at: &usize| [x * maps[2 * at], y * maps[2 * at] + maps[2 * at + 1]].map(|n| n % 10007.0);
    let a = test.input("ivec2", &shape, &maps);
    for Extent { options, lines, rest, .. } in extents(&mut test, &shape, 0) {
        let want: Vec<f64> = lines.iter().flat_map(|line| line.iter().fold([1.0, 0.0], then)).collect();
        test.expect(&format!("reduce({a}, then, ivec2(1, 0){options})"), "ivec2", &rest, &want, EQUAL);
    }
    test.finish()
}

fn scans(round: &mut Round) -> Scene {
    let shape = shape(round);
    let mut test = Test::new(round);
    let element = pick(test.rng, &["i32", "u32", "f32", "f64", "ivec2", "vec3", "complex"]);
    let (width, bias) = (width(element), if element == "u32" { 5.0 } else { 1.0 });
    let values: Vec<f64> = small_numbers(test.rng, volume(&shape) * width, 5).iter().map(|x| x + bias).collect();
    let a = test.input(element, &shape, &values);
    for mut extent in extents(&mut test, &shape, 0) {
        if extent.options.is_empty() {
            extent.lines = lines(&shape, Some(shape.len() - 1));
        }
        let (is_exclusive, mut want) = (test.rng.random(), vec![0.0; values.len()]);
        for (line, component) in extent.lines.iter().flat_map(|line| (0..width).map(move |k| (line, k))) {
            let mut total = 0.0;
            for at in line.iter().map(|at| at * width + component) {
                total += values[at];
                want[at] = if is_exclusive { total - values[at] } else { total };
            }
        }
        let options = extent.options + if is_exclusive { ", exclusive: true" } else { "" };
        let out = test.transformed(element, &shape, &a, |a| format!("scan({a}{options})"));
        // Nothing is promised past a count.
        let check = if shape.len() == 1 { format!("I >= {} or {EQUAL}", extent.lines[0].len()) } else { EQUAL.into() };
        test.expect(&out, element, &shape, &want, &check);
    }
    test.finish()
}

fn sorts(round: &mut Round) -> Scene {
    let length = length(round);
    let mut test = Test::new(round);
    let (element, spread) = (pick(test.rng, &["i32", "u32", "f32", "f64"]), test.rng.random_range(0..3));
    let mut keys: Vec<f64> = (0..length).map(|_| key(test.rng, element, spread)).collect();
    let rising = |a: &f64, b: &f64| a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    if test.rng.random_bool(0.15) {
        keys.sort_by(|a, b| rising(b, a));
    }
    let a = test.input(element, &[length], &keys);
    for (count, options) in [(length, String::new()), count(&mut test, length, 0)] {
        let mut order: Vec<usize> = (0..length).collect();
        order[..count].sort_by(|&a, &b| rising(&keys[a], &keys[b]));
        let (positions, sorted): (Vec<f64>, Vec<f64>) = order.iter().map(|&at| (at as f64, keys[at])).unzip();
        let check = format!("I >= {count} or got == want");
        test.expect(&format!("argsort({a}{options})"), "i32", &[length], &positions, &check);
        let out = test.transformed(element, &[length], &a, |a| format!("sort({a}{options})"));
        let or_nan = if element.starts_with('f') { " or is_nan(got) and is_nan(want)" } else { "" };
        test.expect(&out, element, &[length], &sorted, &(check + or_nan));
    }
    test.finish()
}

/// By `spread`, keys tie often, or differ only in their low bits, or have any bits.
fn key(rng: &mut SmallRng, element: &str, spread: u32) -> f64 {
    let small = rng.random_range(-3..=3);
    let bits = [small, rng.random_range(-3000..3000), rng.random::<i32>()][spread as usize];
    let real = match (element, spread) {
        ("i32", _) => return bits.into(),
        ("u32", _) => return bits.cast_unsigned().into(),
        _ if rng.random_bool(0.05) => {
            return pick(rng, &[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0]);
        }
        (_, 0) => return small.into(),
        ("f32", 1) => (1.5 + bits.abs() as f32 * f32::EPSILON).into(),
        ("f32", _) => f32::from_bits(rng.random_range(1 << 23..255 << 23)).into(),
        (_, 1) => 1.5 + f64::from(bits.abs()) * f64::EPSILON,
        // Subnormal numbers may be flushed, so there are none.
        _ => f64::from_bits(rng.random_range(1 << 52..2047 << 52)),
    };
    if rng.random() { real } else { -real }
}

fn shifts(round: &mut Round) -> Scene {
    let shape = shape(round);
    let mut test = Test::new(round);
    let element = pick(test.rng, &["i32", "f64", "complex", "vec3"]);
    let values = small_numbers(test.rng, volume(&shape) * width(element), 1000);
    let (a, elements) = (test.input(element, &shape, &values), values.chunks(width(element)).collect::<Vec<_>>());
    for axis in (0..shape.len()).map(Some).chain([None]) {
        let options = axis.map(|axis| format!(", axis: {axis}")).unwrap_or_default();
        for (name, rounding) in [("fftshift", 1), ("ifftshift", 0)] {
            let source = |mut index: Vec<usize>| {
                for k in (0..shape.len()).filter(|&k| axis.is_none_or(|axis| axis == k)) {
                    index[k] = (index[k] + (shape[k] + rounding) / 2) % shape[k];
                }
                elements[flat(&shape, &index)]
            };
            let want: Vec<f64> = indices(&shape).flat_map(source).copied().collect();
            let out = test.transformed(element, &shape, &a, |a| format!("{name}({a}{options})"));
            test.expect(&out, element, &shape, &want, EQUAL);
        }
    }
    test.finish()
}

fn products(round: &mut Round) -> Scene {
    let most_terms = 6 * round.most_elements;
    let mut test = Test::new(round);
    let sizes = [1, 2, 3, 7, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257];
    let [rows, inner] = [(); 2].map(|()| pick(test.rng, &sizes));
    let fitting: Vec<usize> =
        sizes.into_iter().filter(|&columns| columns <= 3 || rows * inner * columns < most_terms).collect();
    let (columns, element) = (pick(test.rng, &fitting), pick(test.rng, &["i32", "f32", "f64", "complex"]));
    let width = width(element);
    let left = small_numbers(test.rng, rows * inner * width, 9);
    let a = test.input(element, &[rows, inner], &left);

    let turned: Vec<f64> =
        lines(&[rows, inner], Some(0)).concat().iter().flat_map(|at| &left[at * width..][..width]).copied().collect();
    test.expect(&format!("transpose({a})"), element, &[inner, rows], &turned, EQUAL);
    for shape in [vec![inner, columns], vec![inner]] {
        // Real, so that each component of the left side is multiplied on its own.
        let (right, columns) = (small_numbers(test.rng, volume(&shape), 9), volume(&shape[1..]));
        let b = test.input(if width == 1 { element } else { "f32" }, &shape, &right);
        let term = |at: &[usize], k: usize| left[(at[0] * inner + k) * width + at[2]] * right[k * columns + at[1]];
        let want: Vec<f64> =
            indices(&[rows, columns, width]).map(|at| (0..inner).map(|k| term(&at, k)).sum()).collect();
        let result = [&[rows], &shape[1..]].concat();
        let value = if rows == inner && width == 1 {
            test.transformed(element, &result, &b, |b| format!("{a} @ {b}"))
        } else {
            format!("{a} @ {b}")
        };
        test.expect(&value, element, &result, &want, EQUAL);
    }
    test.finish()
}
