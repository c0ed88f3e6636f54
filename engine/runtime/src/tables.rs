//! The constant tables of Fourier transforms, computed in 64 bits.

use std::f64::consts::TAU;

use rustfft::FftPlannerScalar;
use rustfft::num_complex::Complex64;
use vortica_ir::{Const, Field, Initial};

/// `exp(-2 pi i k / n)`.
fn root(k: u64, n: u64) -> Complex64 {
    Complex64::cis(-TAU * ((k % n) as f64 / n as f64))
}

fn chirp(k: u64, n: u64) -> Complex64 {
    root(k * k, 2 * n)
}

/// The elements of a field that is such a table.
pub(crate) fn elements(field: &Field, initial: &Initial) -> Vec<u8> {
    let (count, width) = (field.element_count(), u64::from(field.shape[field.shape.len() - 1]));
    let numbers: Vec<Complex64> = match *initial {
        Initial::Roots { period } => (0..count).map(|k| root(k / width * (k % width), period.into())).collect(),
        Initial::Chirp => (0..count).map(|k| chirp(k, count)).collect(),
        Initial::ChirpSpectrum { length } => {
            let point = |k: u64| {
                if k < length.into() { chirp(k, length.into()).conj() / count as f64 } else { Complex64::ZERO }
            };
            let mut points: Vec<Complex64> = (0..count).map(|k| point(k.min(count - k))).collect();
            FftPlannerScalar::new().plan_fft_forward(points.len()).process(&mut points);
            points
        }
        Initial::File(_) => unreachable!("a file is read, not computed"),
    };
    let (first, mut elements) = (field.components[0], vec![0; field.bytes() as usize]);
    let scalars = numbers.iter().flat_map(|number| [number.re, number.im]);
    elements
        .chunks_mut(first.bytes() as usize)
        .zip(scalars)
        .for_each(|(bytes, scalar)| first.write(Const::number(first.ty, scalar), bytes));
    elements
}
