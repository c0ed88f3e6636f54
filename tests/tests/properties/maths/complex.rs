//! Functions of complex numbers. The error of each part counts against the size of the whole.

use super::numbers::{Numbers, scaled};
use super::{Wanted, agrees_with_rust};

const SAMPLES: usize = 2000;
const Z: &str = "let z = x[0] + 1j * x[1]";

/// The parts of a number that is not zero, brought near 1 by an even power of two, and its exponent.
fn near_one(z: &[f64]) -> Option<(f64, f64, i32)> {
    let exponent = Some(z[0].abs().max(z[1].abs())).filter(|&size| size > 0.0)?.log2() as i32 & !1;
    Some((scaled(z[0], -exponent), scaled(z[1], -exponent), exponent))
}

/// `parts * 2^exponent`, if that fits.
fn wanted(numbers: &Numbers, parts: [f64; 2], exponent: i32) -> Option<Vec<Wanted>> {
    let size = scaled(parts[0].abs().max(parts[1].abs()), exponent);
    (size < numbers.width.greatest).then(|| parts.map(|part| numbers.beside(scaled(part, exponent), size)).into())
}

#[test]
fn complex_functions() {
    agrees_with_rust(|comparison| {
        comparison.test("abs", &format!("{Z}; abs(z), hypot(x[0], x[1])"), SAMPLES, |numbers| {
            let z = numbers.vector(2);
            Some((z.clone(), vec![numbers.close(z[0].hypot(z[1])); 2]))
        });
        comparison.test("/", &format!("{Z}; let w = z / (x[2] + 1j * x[3]); w.re, w.im"), SAMPLES, |numbers| {
            let x = [numbers.vector(2), numbers.vector(2)].concat();
            let ((a, b, above), (c, d, below)) = (near_one(&x[..2])?, near_one(&x[2..])?);
            let parts = [a * c + b * d, b * c - a * d].map(|part| part / (c * c + d * d));
            Some((x, wanted(numbers, parts, above - below)?))
        });
        comparison.test("sqrt", &format!("{Z}; sqrt(z).re, sqrt(z).im"), SAMPLES, |numbers| {
            let z = numbers.vector(2);
            let (re, im, exponent) = near_one(&z)?;
            let (size, angle) = (re.hypot(im).sqrt(), im.atan2(re) / 2.0);
            Some((z, wanted(numbers, [size * angle.cos(), size * angle.sin()], exponent / 2)?))
        });
        comparison.test("log", &format!("{Z}; log(z).re, log(z).im"), SAMPLES, |numbers| {
            if numbers.one_in(4) {
                let re = numbers.around(1.0).max(0.5);
                let im = numbers.within(re - 1.0);
                let parts = [0.5 * ((re - 1.0) * (re + 1.0) + im * im).ln_1p(), im.atan2(re)];
                return Some((vec![re, im], wanted(numbers, parts, 0)?));
            }
            let z = numbers.vector(2);
            let (re, im, exponent) = near_one(&z)?;
            let parts = [re.hypot(im).ln() + f64::from(exponent) * 2f64.ln(), im.atan2(re)];
            Some((z, wanted(numbers, parts, 0).filter(|_| parts[0].hypot(parts[1]) > 0.5)?))
        });
        comparison.test("exp", &format!("{Z}; exp(z).re, exp(z).im"), SAMPLES, |numbers| {
            let most = numbers.width.greatest.ln();
            let re = if numbers.one_in(4) { numbers.around(most) } else { numbers.within(most) };
            let im = numbers.finite();
            let root = (re / 2.0).exp();
            Some((vec![re, im], wanted(numbers, [root * im.cos() * root, root * im.sin() * root], 0)?))
        });
    });
}
