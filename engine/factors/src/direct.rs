//! The factors of one matrix: Cholesky's if it has them, and else LU.

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::LuError;
use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
use faer::{Mat, MatMut};

use crate::cholesky::{Cholesky, Ordering};
use crate::matrix::Balance;
use crate::singularity::is_singular;
use crate::{Failure, Matrix, Resources};

/// In units of rounding: sums that are taken in two orders leave a symmetric matrix this far from it.
const ASYMMETRY: f64 = 64.0;
/// In the same units: a residual below this is not worth solving for.
const NEGLIGIBLE_RESIDUAL: f64 = 64.0;
const MAX_REFINEMENTS: usize = 3;

pub struct Factors {
    /// Balanced.
    matrix: Matrix,
    balance: Balance,
    epsilon: f64,
    orderings: Orderings,
    method: Method,
}

/// What depends on the pattern alone.
#[derive(Default)]
struct Orderings {
    cholesky: Option<Ordering>,
    lu: Option<SymbolicLu<usize>>,
}

enum Method {
    Cholesky(Cholesky),
    Lu(Box<Lu<usize, f64>>),
}

impl Orderings {
    fn factor(&mut self, matrix: &Matrix, symmetric: Option<Matrix>, resources: Resources) -> Result<Method, Failure> {
        if let Some(symmetric) = symmetric {
            let ordering = self.cholesky.take().map_or_else(|| Ordering::of(&symmetric), Ok)?;
            if let Some(factors) = self.cholesky.insert(ordering).factor(&symmetric, resources)? {
                return Ok(Method::Cholesky(factors));
            }
        }
        let ordering = self.lu.take().map_or_else(|| SymbolicLu::try_new(matrix.0.symbolic()), Ok)?;
        match Lu::try_new_with_symbolic(self.lu.insert(ordering).clone(), matrix.0.as_ref()) {
            Ok(factors) => Ok(Method::Lu(factors.into())),
            Err(LuError::SymbolicSingular { .. }) => Err(Failure::Singular),
            Err(LuError::Generic(error)) => Err(error.into()),
        }
    }
}

impl Method {
    fn solve(&self, sides: MatMut<f64>, is_transposed: bool) {
        match self {
            Method::Cholesky(factors) => factors.solve(sides),
            Method::Lu(factors) if is_transposed => factors.solve_transpose_in_place(sides),
            Method::Lu(factors) => factors.solve_in_place(sides),
        }
    }
}

impl Factors {
    /// `epsilon` is that of the type in which the matrix was stored. `earlier` lends its ordering, if the pattern is
    /// the same.
    pub fn new(
        matrix: Matrix,
        epsilon: f64,
        earlier: Option<Factors>,
        resources: Resources,
    ) -> Result<Factors, Failure> {
        resources.share_threads();
        let earlier = earlier.filter(|earlier| earlier.matrix.has_pattern_of(&matrix));
        let mut orderings = earlier.map(|earlier| earlier.orderings).unwrap_or_default();
        if let Some(row) = matrix.extents()[0].iter().position(|&extent| extent == 0.0) {
            return Err(Failure::EmptyRow(row));
        }
        let mut regular = |matrix: Matrix, balance: Balance, symmetric: Option<Matrix>| {
            let method = orderings.factor(&matrix, symmetric, resources)?;
            if is_singular(matrix.size(), epsilon, &|sides, is_transposed| method.solve(sides, is_transposed)) {
                return Err(Failure::Singular);
            }
            Ok(Factors { matrix, balance, epsilon, orderings: std::mem::take(&mut orderings), method })
        };
        let mut balanced = matrix.clone();
        let balance = balanced.balance();
        if let Some(symmetric) = balanced.symmetric_part(ASYMMETRY * epsilon)? {
            drop(matrix);
            return regular(balanced, balance, Some(symmetric));
        }
        drop(balanced);
        let mut in_turn = |is_by_rows_first: bool| {
            let mut balanced = matrix.clone();
            let balance = balanced.balance_in_turn(is_by_rows_first);
            regular(balanced, balance, None)
        };
        in_turn(true).or_else(|failure| if failure == Failure::Singular { in_turn(false) } else { Err(failure) })
    }

    /// Replaces each right-hand side with its solution, by the matrix or its transpose. They lie one after the other.
    pub fn solve(&self, sides: &mut [f64], is_transposed: bool) {
        let (size, Balance { rows, columns }) = (self.matrix.size(), &self.balance);
        let (of_sides, of_unknowns) = if is_transposed { (columns, rows) } else { (rows, columns) };
        let wanted = Mat::from_fn(size, sides.len() / size, |i, j| sides[j * size + i] * of_sides[i]);
        let mut solution = wanted.clone();
        self.method.solve(solution.as_mut(), is_transposed);
        // Sparse pivoting may let entries grow, and solving for the residual wins those digits back.
        for _ in 0..MAX_REFINEMENTS {
            let product =
                if is_transposed { self.matrix.0.transpose() * &solution } else { &self.matrix.0 * &solution };
            let mut residual = &wanted - product;
            if residual.norm_max() <= NEGLIGIBLE_RESIDUAL * self.epsilon * solution.norm_max() {
                break;
            }
            self.method.solve(residual.as_mut(), is_transposed);
            solution += residual;
        }
        for (at, number) in sides.iter_mut().enumerate() {
            *number = solution[(at % size, at / size)] * of_unknowns[at % size];
        }
    }
}
