//! Row-major indices, and their spelling in a scene.

use std::fmt::Display;

pub const AXES: [&str; 4] = ["i", "j", "k", "l"];

pub fn volume(shape: &[usize]) -> usize {
    shape.iter().product()
}

pub fn flat(shape: &[usize], index: &[usize]) -> usize {
    shape.iter().zip(index).fold(0, |flat, (size, at)| flat * size + at)
}

pub fn unflat(shape: &[usize], flat: usize) -> Vec<usize> {
    (0..shape.len()).map(|axis| flat / volume(&shape[axis + 1..]) % shape[axis]).collect()
}

pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> + '_ {
    (0..volume(shape)).map(|flat| unflat(shape, flat))
}

/// The flat positions in each line along an axis. With no axis, all are one line.
pub fn lines(shape: &[usize], axis: Option<usize>) -> Vec<Vec<usize>> {
    let Some(axis) = axis else { return vec![(0..volume(shape)).collect()] };
    let (length, stride) = (shape[axis], volume(&shape[axis + 1..]));
    let line = |n: usize| (0..length).map(|k| (n / stride * length + k) * stride + n % stride).collect();
    (0..volume(shape) / length).map(line).collect()
}

pub fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Empty for rank 0, which has no brackets.
pub fn brackets<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let inside = commas(items);
    if inside.is_empty() { inside } else { format!("[{inside}]") }
}

/// Names for the axes of a rank, as `i, j`.
pub fn names(rank: usize) -> String {
    commas(&AXES[..rank])
}

/// A loop head that visits a whole shape, active or not.
pub fn head(shape: &[usize]) -> String {
    format!("{} in {}", names(shape.len()), commas(shape.iter().map(|size| format!("0..{size}"))))
}
