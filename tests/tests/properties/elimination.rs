//! Dense linear algebra, as the reference for the solvers.

pub type Matrix = Vec<Vec<f64>>;

pub fn matrix(size: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Matrix {
    (0..size).map(|row| (0..size).map(|column| entry(row, column)).collect()).collect()
}

pub fn product(matrix: &Matrix, vector: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum()).collect()
}

pub fn norm(numbers: &[f64]) -> f64 {
    numbers.iter().map(|x| x * x).sum::<f64>().sqrt()
}

/// By Gauss-Jordan elimination with partial pivoting.
pub fn inverse(original: &Matrix) -> Matrix {
    let size = original.len();
    let identity = matrix(size, |row, column| f64::from(row == column));
    let mut rows: Matrix = original.iter().zip(&identity).map(|(left, right)| [&left[..], right].concat()).collect();
    for column in 0..size {
        let best = (column..size).max_by(|&a, &b| rows[a][column].abs().total_cmp(&rows[b][column].abs())).unwrap();
        rows.swap(column, best);
        assert_ne!(rows[column][column], 0.0, "the matrix is singular");
        let pivot: Vec<f64> = rows[column].iter().map(|x| x / rows[column][column]).collect();
        for row in &mut rows {
            let factor = row[column];
            row.iter_mut().zip(&pivot).for_each(|(x, from_pivot)| *x -= factor * from_pivot);
        }
        rows[column] = pivot;
    }
    rows.iter().map(|row| row[size..].to_vec()).collect()
}
