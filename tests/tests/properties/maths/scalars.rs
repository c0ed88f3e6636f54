//! Functions of real numbers.

use std::f64::consts::FRAC_PI_2;

use super::numbers::{Numbers, Width, exactly, scaled};
use super::{Comparison, agrees_with_rust};

const SAMPLES: usize = 2000;

type Function = (&'static str, fn(f64) -> f64);

fn compare(comparison: &mut Comparison, functions: &[Function], argument: fn(&mut Numbers) -> f64) {
    for (name, function) in functions {
        comparison.test(name, &format!("{name}(x[0])"), SAMPLES, |numbers| {
            let x = argument(numbers);
            Some((vec![x], vec![numbers.close(function(x))]))
        });
    }
}

/// Many are next to a multiple of a right angle, where nearly all digits cancel.
fn angle(numbers: &mut Numbers) -> f64 {
    let nearest_of_all =
        if numbers.width == Width::F32 { scaled(16367173.0, 72) } else { scaled(6381956970095103.0, 797) };
    match numbers.whole(0, 99) {
        0 => nearest_of_all,
        1..40 => {
            let bits = numbers.whole(1, 26);
            numbers.width.rounded(f64::from(numbers.whole(-1 << bits, 1 << bits)) * FRAC_PI_2)
        }
        _ => numbers.any(),
    }
}

#[test]
fn angles() {
    agrees_with_rust(|comparison| {
        compare(comparison, &[("sin", f64::sin), ("cos", f64::cos), ("tan", f64::tan)], angle);
        compare(comparison, &[("asin", f64::asin), ("acos", f64::acos), ("atan", f64::atan)], |numbers| numbers.any());
        comparison.test("atan2", "atan2(x[0], x[1])", SAMPLES, |numbers| {
            let x = if numbers.one_in(2) { numbers.vector(2) } else { vec![numbers.any(), numbers.any()] };
            // The library ignores the sign of a zero.
            let angle = numbers.close((x[0] + 0.0).atan2(x[1] + 0.0));
            Some((x, vec![angle]))
        });
    });
}

#[test]
fn exponentials_and_logarithms() {
    // Rust's inverse hyperbolic functions overflow early, and lose digits near 1.
    let functions: &[Function] = &[
        ("exp", f64::exp),
        ("exp2", f64::exp2),
        ("expm1", f64::exp_m1),
        ("log", f64::ln),
        ("log2", f64::log2),
        ("log10", f64::log10),
        ("log1p", f64::ln_1p),
        ("sinh", f64::sinh),
        ("cosh", f64::cosh),
        ("tanh", f64::tanh),
        ("asinh", |x| if x.abs() > 1e100 { (x.abs().ln() + 2f64.ln()).copysign(x) } else { x.asinh() }),
        ("acosh", |x| if x > 1e100 { x.ln() + 2f64.ln() } else { ((x - 1.0).sqrt() * (x + 1.0).sqrt()).asinh() }),
        ("atanh", |x| 0.5 * (x.ln_1p() - (-x).ln_1p())),
    ];
    agrees_with_rust(|comparison| {
        compare(comparison, functions, |numbers| numbers.any());
        let Width { greatest, greatest_exponent, .. } = comparison.numbers.width;
        for (name, most, power) in [
            ("log2", greatest_exponent, (|k| scaled(1.0, k)) as fn(i32) -> f64),
            ("log10", greatest.log10() as i32, |k| format!("1e{k}").parse().unwrap()),
        ] {
            let mut exponents = 1 - most..=most;
            comparison.test(
                &format!("{name} of every power"),
                &format!("{name}(x[0])"),
                2 * most as usize,
                |numbers| exponents.next().map(|k| (vec![numbers.width.rounded(power(k))], vec![exactly(k.into())])),
            );
        }
    });
}

#[test]
fn error_functions_and_cube_roots() {
    agrees_with_rust(|comparison| {
        compare(comparison, &[("erf", libm::erf), ("erfc", libm::erfc)], |numbers| match numbers.whole(0, 7) {
            // Where the series ends.
            0 => numbers.around(0.5),
            1 | 2 => numbers.within(4.0),
            // To just past where `erfc` vanishes.
            3 | 4 => numbers.within(if numbers.width == Width::F32 { 11.0 } else { 28.0 }),
            _ => numbers.any(),
        });
        compare(comparison, &[("cbrt", f64::cbrt)], |numbers| numbers.any());
        comparison.test("cbrt of a cube", "cbrt(x[0])", SAMPLES, |numbers| {
            let digits = 1 - numbers.width.epsilon.log2() as i32;
            let (largest, doublings) = (1 << (digits / 3), (numbers.width.greatest_exponent - digits) / 3);
            let root = scaled(numbers.whole(-largest, largest).into(), numbers.whole(-doublings, doublings));
            Some((vec![root * root * root], vec![exactly(root)]))
        });
    });
}

#[test]
fn powers() {
    agrees_with_rust(|comparison| {
        comparison.test("**", "x[0] ** x[1]", 4 * SAMPLES, |numbers| {
            let base = numbers.any();
            let doublings = numbers.within(1.05 * f64::from(numbers.width.greatest_exponent));
            let exponent = match numbers.whole(0, 5) {
                0 => numbers.any(),
                1 | 2 => numbers.width.rounded((doublings / base.abs().log2()).round()),
                _ => numbers.width.rounded(doublings / base.abs().log2()),
            };
            // A small whole power is a run of products, each of which is rounded.
            let power = base.powf(exponent);
            let mut wanted = numbers.close(power);
            wanted.slack *= if exponent.abs() <= 32.0 && exponent.fract() == 0.0 { 2.0 } else { 1.0 };
            Some((vec![base, exponent], vec![wanted]))
        });
    });
}

#[test]
fn floored_division() {
    agrees_with_rust(|comparison| {
        comparison.test("// and %", "x[0] // x[1], x[0] % x[1]", 4 * SAMPLES, |numbers| {
            let width = numbers.width;
            let b = if numbers.one_in(3) { f64::from(numbers.whole(1, 1000)) } else { numbers.finite() };
            let bits = numbers.whole(0, 26) + if width == Width::F64 { numbers.whole(0, 29) } else { 0 };
            let multiple = width.rounded(b * numbers.within(scaled(1.0, bits)).round());
            let a = match numbers.whole(0, 3) {
                0 => multiple,
                1 => width.before(multiple),
                2 => numbers.within(multiple),
                _ => numbers.finite(),
            };
            let is_overshot = a % b != 0.0 && (a < 0.0) != (b < 0.0);
            let rest = width.rounded(if is_overshot { a % b + b } else { a % b });
            let estimate = (a / b).round();
            let quotient = if estimate.abs() < 2.0 / width.epsilon {
                let excess = (-estimate).mul_add(b, a);
                exactly(estimate - f64::from(excess != 0.0 && (excess < 0.0) != (b < 0.0)))
            } else {
                numbers.close(estimate)
            };
            let results = vec![quotient, exactly(if rest == b { width.before(b) } else { rest })];
            a.is_finite().then(|| (vec![a, b], results))
        });
        comparison.test("fract", "fract(x[0]), x[0] % 1", SAMPLES, |numbers| {
            let x = numbers.any();
            let rest = numbers.width.rounded(x - x.floor());
            Some((vec![x], vec![exactly(if rest == 1.0 { numbers.width.before(1.0) } else { rest }); 2]))
        });
    });
}

#[test]
fn blends_and_steps() {
    agrees_with_rust(|comparison| {
        comparison.test("sign and step", "sign(x[0]), step(x[1], x[0])", SAMPLES, |numbers| {
            let (x, edge) = (numbers.any(), numbers.any());
            let step = x.partial_cmp(&edge).map_or(f64::NAN, |order| order.is_ge().into());
            Some((vec![x, edge], vec![exactly(if x == 0.0 { 0.0 } else { x.signum() }), exactly(step)]))
        });
        comparison.test("mix", "mix(x[0], x[1], x[2]), mix(x[0], x[0], 1e9 * x[2])", SAMPLES, |numbers| {
            let (ends, t) =
                (numbers.vector(2), if numbers.one_in(4) { numbers.whole(0, 1).into() } else { numbers.within(2.0) });
            let (a, b) = (ends[0], ends[1]);
            let [first, second] = [a * (1.0 - t), b * t];
            // Half of either end can be subnormal, and is then missing from a term that counts up to four times.
            let size = (first.abs() + second.abs()).max(8.0 * numbers.width.least_normal() / numbers.width.tolerance);
            let mixed =
                if t == 0.0 || t == 1.0 { exactly(first + second) } else { numbers.beside(first + second, size) };
            (size <= numbers.width.greatest).then(|| (vec![a, b, t], vec![mixed, exactly(a)]))
        });
        comparison.test("smoothstep", "smoothstep(x[0], x[1], x[2])", SAMPLES, |numbers| {
            let exponent = numbers.exponent(0).max(30 - numbers.width.greatest_exponent);
            let x: Vec<f64> = (0..3).map(|_| f64::from(numbers.whole(-15, 15)) / 8.0).collect();
            let t =
                if x[0] == x[1] { f64::from(x[2] >= x[0]) } else { ((x[2] - x[0]) / (x[1] - x[0])).clamp(0.0, 1.0) };
            Some((x.iter().map(|&x| scaled(x, exponent)).collect(), vec![numbers.close(t * t * (3.0 - 2.0 * t))]))
        });
    });
}
