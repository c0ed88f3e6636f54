//! A square sparse matrix, and how to bring its rows and columns to one size.

use faer::sparse::{SparseColMat, Triplet, ops};

use crate::Failure;

/// Each pass halves the exponents that are left, so this covers the range of `f64`.
const MAX_BALANCING_PASSES: usize = 12;

#[derive(Clone)]
pub struct Matrix(pub(crate) SparseColMat<usize, f64>);

/// The factors of each row and of each column. They are powers of two, so they round nothing.
pub(crate) struct Balance {
    pub rows: Vec<f64>,
    pub columns: Vec<f64>,
}

impl Matrix {
    /// From the row, the column and the value of each entry, in any order.
    pub fn new(size: usize, entries: impl Iterator<Item = (usize, usize, f64)>) -> Result<Matrix, Failure> {
        let triplets: Vec<_> = entries.map(|(row, column, value)| Triplet::new(row, column, value)).collect();
        if !triplets.iter().all(|triplet| triplet.val.is_finite()) {
            return Err(Failure::NotFinite);
        }
        SparseColMat::try_new_from_triplets(size, size, &triplets).map(Matrix).map_err(|_| Failure::OutOfMemory)
    }

    pub fn size(&self) -> usize {
        self.0.nrows()
    }

    pub(crate) fn has_pattern_of(&self, other: &Matrix) -> bool {
        self.0.col_ptr() == other.0.col_ptr() && self.0.row_idx() == other.0.row_idx()
    }

    /// It stores the entries that either does.
    pub(crate) fn combined(&self, other: &Matrix, combine: &dyn Fn(f64, f64) -> f64) -> Result<Matrix, Failure> {
        let entry = |a: Option<&f64>, b: Option<&f64>| combine(*a.unwrap_or(&0.0), *b.unwrap_or(&0.0));
        Ok(Matrix(ops::binary_op(self.0.as_ref(), other.0.as_ref(), entry)?))
    }

    /// The mean of it and its transpose, unless they differ by more than `tolerance` somewhere.
    pub(crate) fn symmetric_part(&self, tolerance: f64) -> Result<Option<Matrix>, Failure> {
        let transposed = Matrix(self.0.as_ref().transpose().to_col_major()?);
        let mean = |a: f64, b: f64| if (a - b).abs() <= tolerance { a.midpoint(b) } else { f64::NAN };
        Ok(Some(self.combined(&transposed, &mean)?).filter(|part| !part.0.val().iter().any(|value| value.is_nan())))
    }

    pub(crate) fn largest(&self) -> f64 {
        self.0.val().iter().fold(0.0, |largest, value| value.abs().max(largest))
    }

    /// The largest size in each row, and in each column.
    pub(crate) fn extents(&self) -> [Vec<f64>; 2] {
        let (mut rows, mut columns) = (vec![0.0; self.size()], vec![0.0; self.size()]);
        for Triplet { row, col, val } in self.0.triplet_iter() {
            (rows[row], columns[col]) = (val.abs().max(rows[row]), val.abs().max(columns[col]));
        }
        [rows, columns]
    }

    pub(crate) fn scale(&mut self, rows: &[f64], columns: &[f64]) {
        let (pattern, values) = self.0.parts_mut();
        for (column, factor) in columns.iter().enumerate() {
            pattern.col_range(column).for_each(|at| values[at] = values[at] * rows[pattern.row_idx()[at]] * factor);
        }
    }

    /// Gives each row a largest entry near 1 and then each column, or the other way round. That undoes any units of
    /// the equations, or else of the unknowns.
    pub(crate) fn balance_in_turn(&mut self, is_by_rows_first: bool) -> Balance {
        let mut factors = [0, 1].map(|_| vec![1.0; self.size()]);
        for axis in if is_by_rows_first { [0, 1] } else { [1, 0] } {
            let factor = |&extent: &f64| if extent.is_normal() { (-extent.log2().round()).exp2() } else { 1.0 };
            let mut step = [0, 1].map(|_| vec![1.0; self.size()]);
            step[axis] = self.extents()[axis].iter().map(factor).collect();
            self.scale(&step[0], &step[1]);
            factors[axis] = std::mem::take(&mut step[axis]);
        }
        let [rows, columns] = factors;
        Balance { rows, columns }
    }

    /// Scales it until each row and column has a largest entry near 1 (Ruiz, 2001). A symmetric matrix stays so, even
    /// one that is symmetric only to its rounding.
    pub(crate) fn balance(&mut self) -> Balance {
        let mut total = Balance { rows: vec![1.0; self.size()], columns: vec![1.0; self.size()] };
        let factor = |extent: f64| if extent > 0.0 { (-(extent.log2() / 2.0).trunc()).exp2() } else { 1.0 };
        for _ in 0..MAX_BALANCING_PASSES {
            let [rows, mut columns] = self.extents();
            let alike = columns.iter_mut().zip(&rows).filter(|(column, row)| (**column / **row - 1.0).abs() < 1e-3);
            alike.for_each(|(column, &row)| *column = row);
            let [rows, columns]: [Vec<f64>; 2] = [rows, columns].map(|all| all.into_iter().map(factor).collect());
            if rows.iter().chain(&columns).all(|&factor| factor == 1.0) {
                break;
            }
            self.scale(&rows, &columns);
            let totals = total.rows.iter_mut().chain(&mut total.columns);
            totals.zip(rows.iter().chain(&columns)).for_each(|(total, factor)| *total *= factor);
        }
        total
    }
}
