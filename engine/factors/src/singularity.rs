//! Tells a singular matrix from an ill-conditioned one, though rounding leaves neither with a pivot of zero.
//!
//! The least singular values of a balanced matrix come from a few solves. A structure that nothing holds has some that
//! rounding explains, and then a gap. A long thin one has small values too, but they rise steadily.

use faer::{Mat, MatMut};

use crate::scrambled;

/// More than the six ways in which a free body moves.
const EXAMINED_VALUES: usize = 8;
/// The second mode of a cantilever has 39 times the value of the first.
const GAP: f64 = 200.0;

/// Takes right-hand sides, and whether the matrix is to be transposed.
type Solver<'a> = &'a dyn Fn(MatMut<f64>, bool);

/// `epsilon` is that of the type in which the matrix was stored.
pub(crate) fn is_singular(size: usize, epsilon: f64, solve: Solver) -> bool {
    let rounding = 4.0 * epsilon;
    match least_values(size, 1, solve)[0] {
        least if least.is_nan() || least < f64::EPSILON / 4.0 => true,
        least if least > rounding => false,
        _ => {
            let values = least_values(size, EXAMINED_VALUES.min(size), solve);
            values.windows(2).any(|pair| pair[0] <= rounding && pair[1] >= GAP * pair[0])
        }
    }
}

/// Estimates from above, rising.
fn least_values(size: usize, count: usize, solve: Solver) -> Vec<f64> {
    let mut vectors = scrambled(size, count);
    solve(vectors.as_mut(), true);
    orthonormalise(&mut vectors);
    solve(vectors.as_mut(), false);
    let mut values: Vec<f64> = orthonormalise(&mut vectors).into_iter().map(f64::recip).collect();
    values.sort_by(f64::total_cmp);
    values
}

/// Gives the length of what each column adds to those before it.
fn orthonormalise(vectors: &mut Mat<f64>) -> Vec<f64> {
    let lengths = (0..vectors.ncols()).map(|k| {
        let (earlier, later) = vectors.as_mut().split_at_col_mut(k);
        let (earlier, mut own) = (earlier.as_ref(), later.subcols_mut(0, 1));
        // The second pass removes the rounding of the first.
        for _ in 0..2 {
            own -= earlier * (earlier.transpose() * own.as_ref());
        }
        let length = own.norm_l2();
        own /= length;
        length
    });
    lengths.collect()
}
