//! Random choices that the generators share.

use rand::Rng;
use rand::rngs::SmallRng;

pub fn pick<T: Clone>(rng: &mut SmallRng, options: &[T]) -> T {
    options[rng.random_range(0..options.len())].clone()
}

pub fn shuffled<T>(rng: &mut SmallRng, mut items: Vec<T>) -> Vec<T> {
    for last in (1..items.len()).rev() {
        items.swap(last, rng.random_range(0..=last));
    }
    items
}

/// Whole numbers, so that sums are exact in every type and order.
pub fn small_numbers(rng: &mut SmallRng, count: usize, greatest: i32) -> Vec<f64> {
    (0..count).map(|_| rng.random_range(-greatest..=greatest).into()).collect()
}
