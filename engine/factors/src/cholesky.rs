//! Faer's sparse Cholesky factors, in the steps that let us ask for their memory before it is taken.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{LltRef, SymbolicCholesky, factorize_symbolic_cholesky};
use faer::{Conj, MatMut, Side, get_global_parallelism};

use crate::{Failure, Matrix, Resources};

/// An order of the unknowns, and where the factors then have entries.
#[derive(Clone)]
pub(crate) struct Ordering(Arc<SymbolicCholesky<usize>>);

pub(crate) struct Cholesky {
    ordering: Ordering,
    values: Vec<f64>,
}

impl Ordering {
    pub fn of(matrix: &Matrix) -> Result<Ordering, Failure> {
        let symbolic =
            factorize_symbolic_cholesky(matrix.0.symbolic(), Side::Lower, Default::default(), Default::default());
        Ok(Ordering(Arc::new(symbolic?)))
    }

    /// None unless the matrix is positive definite.
    pub fn factor(&self, matrix: &Matrix, resources: Resources) -> Result<Option<Cholesky>, Failure> {
        let (symbolic, threads) = (&self.0, get_global_parallelism());
        let scratch = symbolic.factorize_numeric_llt_scratch::<f64>(threads, Default::default());
        resources.require_numbers(symbolic.len_val() + scratch.size_bytes() / 8)?;
        let (mut values, mut scratch) = (vec![0.0; symbolic.len_val()], MemBuffer::new(scratch));
        let outcome = symbolic.factorize_numeric_llt(
            &mut values,
            matrix.0.as_ref(),
            Side::Lower,
            Default::default(),
            threads,
            MemStack::new(&mut scratch),
            Default::default(),
        );
        Ok(outcome.is_ok().then(|| Cholesky { ordering: self.clone(), values }))
    }
}

impl Cholesky {
    pub fn solve(&self, sides: MatMut<f64>) {
        let (symbolic, threads) = (&*self.ordering.0, get_global_parallelism());
        let mut scratch = MemBuffer::new(symbolic.solve_in_place_scratch::<f64>(sides.ncols(), threads));
        LltRef::new(symbolic, &self.values).solve_in_place_with_conj(
            Conj::No,
            sides,
            threads,
            MemStack::new(&mut scratch),
        );
    }
}
