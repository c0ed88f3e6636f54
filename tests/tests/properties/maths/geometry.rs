//! Lengths and signed distances.

use super::numbers::scaled;
use super::{Comparison, agrees_with_rust, listed};

const SAMPLES: usize = 1000;

fn length(v: &[f64]) -> f64 {
    v.iter().fold(0.0, |total, &x| total.hypot(x))
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn to_segment(p: &[f64], a: &[f64], b: &[f64]) -> f64 {
    let (offset, along) = (difference(p, a), difference(b, a));
    let share = (dot(&offset, &along) / dot(&along, &along)).clamp(0.0, 1.0);
    length(&difference(&offset, &along.iter().map(|x| x * share).collect::<Vec<_>>()))
}

fn to_corner(excess: [f64; 2]) -> f64 {
    length(&excess.map(|x| x.max(0.0))) + excess[0].max(excess[1]).min(0.0)
}

fn to_triangle(x: &[f64]) -> Option<f64> {
    let sides = [(2, 4), (4, 6), (6, 2)].map(|(a, b)| (&x[a..a + 2], &x[b..b + 2]));
    let is_left = sides.map(|(a, b)| (b[0] - a[0]) * (x[1] - a[1]) > (b[1] - a[1]) * (x[0] - a[0]));
    let nearest = sides.iter().map(|(a, b)| to_segment(&x[..2], a, b)).fold(f64::INFINITY, f64::min);
    Some(if is_left == [is_left[0]; 3] { -nearest } else { nearest })
}

/// From the origin along the x axis. A ray that grazes the sphere has no sharp answer.
fn to_sphere(x: &[f64]) -> Option<f64> {
    let chord_squared = x[3] * x[3] - x[1] * x[1] - x[2] * x[2];
    let reaches = [x[0] - chord_squared.sqrt(), x[0] + chord_squared.sqrt()];
    reaches.into_iter().find(|&reach| reach > 0.0).filter(|_| chord_squared > 0.1 && reaches[0].abs() > 1e-3)
}

/// `distance` takes numbers from -1 to 1, and the library takes them in any unit.
fn in_any_unit(comparison: &mut Comparison, body: &str, count: usize, distance: fn(&[f64]) -> Option<f64>) {
    comparison.test(&body[..body.find('(').unwrap()], body, SAMPLES, |numbers| {
        let exponent = numbers.exponent(0).max(30 - numbers.width.greatest_exponent) + 1;
        let x = numbers.several(count);
        let wanted = numbers.beside(scaled(distance(&x)?, exponent), scaled(0.99, exponent));
        let x: Vec<f64> = x.iter().map(|&x| numbers.width.rounded(scaled(x, exponent))).collect();
        (wanted.value.abs() < numbers.width.greatest).then(|| (x, vec![wanted]))
    });
}

#[test]
fn lengths() {
    agrees_with_rust(|comparison| {
        for size in [2, 3, 7] {
            comparison.test(&format!("length of {size}"), "length(x), distance(0 * x, x)", SAMPLES, |numbers| {
                let v = numbers.vector(size);
                Some((v.clone(), vec![numbers.close(length(&v)); 2]))
            });
            comparison.test(&format!("normalize of {size}"), "normalize(x)", SAMPLES, |numbers| {
                let v = numbers.vector(size);
                let largest = v.iter().fold(0.0, |largest, x| x.abs().max(largest));
                let small: Vec<f64> = v.iter().map(|x| if largest == 0.0 { 0.0 } else { x / largest }).collect();
                Some((v, small.iter().map(|x| numbers.beside(x / length(&small).max(1.0), 1.0)).collect()))
            });
        }
    });
}

#[test]
fn signed_distances() {
    let [a, b, c, d] = [0, 2, 4, 6].map(|first| format!("vec<2, T>({})", listed(first, 2)));
    agrees_with_rust(|comparison| {
        let mut compare = |body: &str, count, distance| in_any_unit(comparison, body, count, distance);
        compare("sd_sphere(x.xyz, abs(x.w))", 4, |x| Some(length(&x[..3]) - x[3].abs()));
        compare("sd_box(x.xy, abs(x.zw))", 4, |x| Some(to_corner([0, 1].map(|k| x[k].abs() - x[k + 2].abs()))));
        compare(&format!("sd_segment({a}, {b}, {c})"), 6, |x| Some(to_segment(&x[..2], &x[2..4], &x[4..])));
        compare(&format!("sd_polygon({a}, [{b}, {c}, {d}])"), 8, to_triangle);
        compare("sd_torus(x.xyz, abs(x[3]), abs(x[4]))", 5, |x| {
            Some((x[0].hypot(x[2]) - x[3].abs()).hypot(x[1]) - x[4].abs())
        });
        compare("smooth_min(x[0], x[1], abs(x[2]))", 3, |x| {
            Some(x[0].min(x[1]) - (x[2].abs() - (x[0] - x[1]).abs()).max(0.0).powi(2) / (4.0 * x[2].abs()))
        });
        compare("ray_sphere(vec<3, T>(0), vec<3, T>(1, 0, 0), x.xyz, abs(x.w))", 4, to_sphere);
    });
}
