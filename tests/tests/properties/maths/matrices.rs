//! Small matrices. Rust works on one with entries near 1, and the library on the same in other units.

use super::numbers::{Numbers, scaled};
use super::{Comparison, Wanted, agrees_with_rust, listed};

const SAMPLES: usize = 200;

type Matrix = Vec<Vec<f64>>;

fn matrix(size: usize, entry: impl Fn(usize, usize) -> f64) -> Matrix {
    (0..size).map(|r| (0..size).map(|c| entry(r, c)).collect()).collect()
}

fn identity(size: usize) -> Matrix {
    matrix(size, |r, c| f64::from(r == c))
}

/// `a @ diag(values) @ transpose(b)`.
fn composed(a: &Matrix, values: &[f64], b: &Matrix) -> Matrix {
    matrix(a.len(), |r, c| (0..a.len()).map(|k| a[r][k] * values[k] * b[c][k]).sum())
}

fn det_and_inverse(m: &Matrix) -> (f64, Matrix) {
    let size = m.len();
    let mut rows: Matrix = m.iter().zip(identity(size)).map(|(row, unit)| [row.clone(), unit].concat()).collect();
    let mut det = 1.0;
    for k in 0..size {
        let best = (k..size).max_by(|&a, &b| rows[a][k].abs().total_cmp(&rows[b][k].abs())).unwrap();
        rows.swap(k, best);
        det *= if best == k { rows[k][k] } else { -rows[k][k] };
        let pivot: Vec<f64> = rows[k].iter().map(|x| x / rows[k][k]).collect();
        for row in &mut rows {
            *row = row.iter().zip(&pivot).map(|(x, above)| x - row[k] * above).collect();
        }
        rows[k] = pivot;
    }
    (det, matrix(size, |r, c| rows[r][size + c]))
}

/// A matrix with entries near 1, and the powers of two by which its rows and its columns are multiplied.
struct System {
    plain: Matrix,
    rows: Vec<i32>,
    columns: Vec<i32>,
    det: f64,
    inverse: Matrix,
    /// The greatest sum of sizes in a row of the inverse, by which errors grow.
    condition: f64,
}

impl System {
    fn random(numbers: &mut Numbers, size: usize) -> Option<System> {
        let mut plain: Matrix = (0..size).map(|_| numbers.several(size)).collect();
        match numbers.whole(0, 3) {
            0 => (0..size).for_each(|k| plain[k][k] = 0.0),
            1 => plain[1] = plain[0].clone().iter().map(|x| numbers.width.rounded(x + numbers.within(0.01))).collect(),
            _ => {}
        }
        let most = numbers.width.greatest_exponent - 8;
        let shared = numbers.whole(-most, most) / if numbers.one_in(2) { size as i32 } else { 1 };
        let [rows, columns] = [shared, 0].map(|shared| {
            let spread = [0, 10, most / 2][numbers.whole(0, 2) as usize];
            (0..size).map(|_| shared + numbers.whole(-spread, spread)).collect::<Vec<i32>>()
        });
        let fits = rows.iter().all(|row| columns.iter().all(|column| (row + column).abs() < most - 10));
        let (det, inverse) = det_and_inverse(&plain);
        let condition = inverse.iter().map(|row| row.iter().map(|x| x.abs()).sum()).fold(1.0, f64::max);
        (fits && condition < 1e4).then_some(System { plain, rows, columns, det, inverse, condition })
    }

    fn entries(&self, numbers: &Numbers) -> Vec<f64> {
        let entry =
            |r: usize, c: usize| numbers.width.rounded(scaled(self.plain[r][c], self.rows[r] + self.columns[c]));
        matrix(self.plain.len(), entry).concat()
    }

    /// `value * 2^exponent`, if that fits, where the results beside `value` are as large as `size`.
    fn wanted(&self, numbers: &Numbers, value: f64, size: f64, exponent: i32) -> Option<Wanted> {
        let size = scaled(size * self.condition, exponent);
        (size < numbers.width.greatest).then(|| numbers.beside(scaled(value, exponent), size))
    }
}

/// The rows of a matrix, as results.
fn rows_of(name: &str, size: usize) -> String {
    (0..size).map(|r| format!("{name}[{r}]")).collect::<Vec<_>>().join(", ")
}

fn declared(size: usize) -> String {
    format!("let m = mat<{size}, {size}, T>({})", listed(0, size * size))
}

fn eliminations(comparison: &mut Comparison, size: usize) {
    let m = declared(size);
    comparison.test(&format!("det of {size}"), &format!("{m}; det(m)"), SAMPLES, |numbers| {
        let system = System::random(numbers, size)?;
        let exponent = system.rows.iter().chain(&system.columns).sum::<i32>().clamp(-3000, 3000);
        Some((system.entries(numbers), vec![system.wanted(numbers, system.det, system.det.abs(), exponent)?]))
    });
    let body = format!("{m}; let w = inverse(m); {}", rows_of("w", size));
    comparison.test(&format!("inverse of {size}"), &body, SAMPLES, |numbers| {
        let system = System::random(numbers, size)?;
        let wanted = (0..size * size).map(|k| (k / size, k % size)).map(|(r, c)| {
            system.wanted(numbers, system.inverse[r][c], system.condition, -system.columns[r] - system.rows[c])
        });
        Some((system.entries(numbers), wanted.collect::<Option<_>>()?))
    });
    let body = format!("{m}; solve(m, vec<{size}, T>({}))", listed(size * size, size));
    comparison.test(&format!("solve of {size}"), &body, SAMPLES, |numbers| {
        let (system, right, unit) = (System::random(numbers, size)?, numbers.several(size), numbers.exponent(0));
        let given: Vec<f64> = (0..size).map(|r| scaled(right[r], system.rows[r] + unit)).collect();
        let fits = given.iter().all(|x| (numbers.width.least_normal()..numbers.width.greatest).contains(&x.abs()));
        let wanted = (0..size).map(|r| {
            let value = system.inverse[r].iter().zip(&right).map(|(a, b)| a * b).sum();
            system.wanted(numbers, value, system.condition, unit - system.columns[r]).filter(|_| fits)
        });
        Some(([system.entries(numbers), given].concat(), wanted.collect::<Option<_>>()?))
    });
}

#[test]
fn determinants_and_inverses() {
    agrees_with_rust(|comparison| [2, 3, 4, 5].into_iter().for_each(|size| eliminations(comparison, size)));
}

fn rotation(numbers: &mut Numbers, size: usize) -> Matrix {
    let mut turned = identity(size);
    for k in 0..numbers.whole(0, 5) as usize {
        let ((sine, cosine), p, q) = (numbers.within(3.2).sin_cos(), k % size, (k + 1) % size);
        for row in &mut turned {
            (row[p], row[q]) = (cosine * row[p] - sine * row[q], sine * row[p] + cosine * row[q]);
        }
    }
    turned
}

/// Falling from 1, by any amount or none. The last can be negative.
fn spectrum(numbers: &mut Numbers, size: usize) -> Vec<f64> {
    let mut values = vec![1.0];
    while values.len() < size {
        let share = match numbers.whole(0, 5) {
            0 => 0.0,
            1 => numbers.around(1.0).min(1.0),
            2 => scaled(1.0, numbers.whole(-70, 0)),
            _ => numbers.within(1.0).abs(),
        };
        values.push(values[values.len() - 1] * share);
    }
    values[size - 1] *= if numbers.one_in(2) { -1.0 } else { 1.0 };
    values
}

fn decompositions(comparison: &mut Comparison, size: usize) {
    // Each gives its values, the matrix put together again, and the identity from each rotation.
    let bodies = [
        ("svd", "let u, s, v = svd(m); let back = u @ diag(s) @ transpose(v)", "abs(s)"),
        ("polar", "let u, s = polar(m); let v, back = u, u @ transpose(s)", "trace(s)"),
        ("eigh", "let s, u = eigh(m); let v, back = u, u @ diag(s) @ transpose(u)", "s"),
    ];
    for (name, steps, values) in bodies {
        let results = ["back", "p", "q"].map(|name| rows_of(name, size)).join(", ");
        let squares = "let p, q = u @ transpose(u) * det(u), v @ transpose(v) * det(v)";
        let body = format!("{}; {steps}; {squares}; {values}, {results}", declared(size));
        comparison.test(&format!("{name} of {size}"), &body, 5 * SAMPLES, |numbers| {
            let (u, mut values, exponent) = (rotation(numbers, size), spectrum(numbers, size), numbers.exponent(2));
            let v = if name == "eigh" { u.clone() } else { rotation(numbers, size) };
            let unit = scaled(1.0, exponent);
            let m: Vec<f64> =
                composed(&u, &values, &v).concat().iter().map(|x| numbers.width.rounded(x * unit)).collect();
            match name {
                "svd" => values[size - 1] = values[size - 1].abs(),
                "polar" => values = vec![values.iter().sum()],
                _ => values.sort_by(f64::total_cmp),
            }
            let mut wanted: Vec<Wanted> =
                values.iter().map(|x| x * unit).chain(m.clone()).map(|x| numbers.beside(x, 4.0 * unit)).collect();
            wanted.extend(identity(size).concat().repeat(2).iter().map(|&x| numbers.beside(x, 4.0)));
            (exponent > 30 - numbers.width.greatest_exponent).then_some((m, wanted))
        });
    }
}

#[test]
fn decompositions_at_any_scale() {
    agrees_with_rust(|comparison| [2, 3].into_iter().for_each(|size| decompositions(comparison, size)));
}
