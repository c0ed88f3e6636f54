//! The lowest eigenpairs of `K v = λ M v`, by a block Lanczos method with thick restarts.
//!
//! It works with `(K - σ M)⁻¹ M`, whose greatest eigenvalues `1 / (λ - σ)` belong to the lowest modes once the shift
//! `σ` lies below them all. A block finds every copy of a repeated value, as a symmetric part has.

use faer::{Mat, MatRef, Side, concat};

use crate::cholesky::{Cholesky, Ordering};
use crate::{Failure, Matrix, Resources, scrambled};

/// Of a matrix's largest entry. It allows for one that was computed in `f32`.
const ASYMMETRY: f64 = 1e-5;
/// Of a residual. A value's error is its square.
const TOLERANCE: f64 = 1e-8;
/// Of a unit vector, what must be left beside the basis for it to be a new direction.
const LEAST_NOVELTY: f64 = 1e-7;
/// Modes beyond those asked for, which speed up the last.
const SPARE_MODES: usize = 3;
const MAX_PASSES: usize = 1000;
/// The shifts that are tried, in units of the median stiffness over mass. The first is below zero, so that a free
/// body has factors.
const FIRST_SHIFT: f64 = -1e-10;
const LAST_SHIFT: f64 = -1e20;

pub struct Modes {
    /// Rising.
    pub values: Vec<f64>,
    /// One after the other, each with `vᵀ M v = 1`.
    pub shapes: Vec<f64>,
}

/// Both matrices are symmetric, and `mass` has no negative eigenvalue. An unknown with no mass has no mode.
pub fn lowest_modes(stiffness: &Matrix, mass: &Matrix, count: usize, resources: Resources) -> Result<Modes, Failure> {
    resources.share_threads();
    let ((stiffness, stiffness_unit), (mass, mass_unit)) = (normalised(stiffness)?, normalised(mass)?);
    if mass.0.triplet_iter().any(|entry| entry.row == entry.col && *entry.val < 0.0) {
        return Err(Failure::NegativeMass);
    }
    let factors = shifted_factors(&stiffness, &mass, resources)?;
    let (size, block) = (mass.size(), (count + SPARE_MODES).min(mass.size()));
    let greatest_basis = 4 * block + 20;
    resources.require_numbers(6 * size * greatest_basis.min(size))?;
    let shapes = Basis::new(&mass, &factors).converge(count, block, greatest_basis)?;

    let (forces, momenta) = (&stiffness.0 * &shapes, &mass.0 * &shapes);
    let weight = |product: &Mat<f64>, k: usize| shapes.col(k).transpose() * product.col(k);
    let mut order: Vec<(f64, usize)> = (0..count).map(|k| (weight(&forces, k) / weight(&momenta, k), k)).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let shape = |&(_, k): &(f64, usize)| {
        let (own, peak) = (shapes.col_as_slice(k), shapes.col(k).norm_max());
        // The peak itself may have a twin of the other sign, and rounding would choose between them.
        let sign = own.iter().find(|part| part.abs() > 0.37 * peak).map_or(1.0, |part| part.signum());
        let scale = sign / (weight(&momenta, k) * mass_unit).sqrt();
        own.iter().map(move |part| part * scale)
    };
    let values = order.iter().map(|(value, _)| value * (stiffness_unit / mass_unit)).collect();
    Ok(Modes { values, shapes: order.iter().flat_map(shape).collect() })
}

/// Exactly symmetric and with entries up to about 1, and the factor that was taken out.
fn normalised(matrix: &Matrix) -> Result<(Matrix, f64), Failure> {
    let largest = matrix.largest();
    let unit = if largest > 0.0 { largest.log2().round().exp2() } else { 1.0 };
    let mut symmetric = matrix.symmetric_part(ASYMMETRY * unit)?.ok_or(Failure::NotSymmetric)?;
    symmetric.0.val_mut().iter_mut().for_each(|value| *value /= unit);
    Ok((symmetric, unit))
}

/// Those of `K - σ M` exist just when `σ` is below every eigenvalue.
fn shifted_factors(stiffness: &Matrix, mass: &Matrix, resources: Resources) -> Result<Cholesky, Failure> {
    let shifted = |shift: f64| stiffness.combined(mass, &|k, m| k - shift * m);
    let unshifted = shifted(0.0)?;
    let ordering = Ordering::of(&unshifted)?;
    let ([stiffnesses, _], [masses, _]) = (stiffness.extents(), mass.extents());
    // A penalty on held unknowns must not set the scale, so it is the median's.
    let mut ratios = Vec::new();
    for (row, (own_stiffness, own_mass)) in stiffnesses.into_iter().zip(masses).enumerate() {
        if own_stiffness == 0.0 && own_mass == 0.0 {
            return Err(Failure::EmptyRow(row));
        }
        ratios.extend(Some(own_stiffness / own_mass).filter(|ratio| ratio.is_normal()));
    }
    ratios.sort_by(f64::total_cmp);
    let (scale, mut shift) = (ratios.get(ratios.len() / 2).copied().unwrap_or(1.0), FIRST_SHIFT);
    while shift > LAST_SHIFT {
        if let Some(factors) = ordering.factor(&shifted(shift * scale)?, resources)? {
            return Ok(factors);
        }
        shift *= if shift > -1e-3 { 30.0 } else { 3.0 };
    }
    Err(Failure::Singular)
}

/// Directions that are orthonormal under the mass matrix.
struct Basis<'a> {
    mass: &'a Matrix,
    factors: &'a Cholesky,
    vectors: Mat<f64>,
    /// The mass matrix times each.
    momenta: Mat<f64>,
    /// The operator times each.
    images: Mat<f64>,
}

impl<'a> Basis<'a> {
    fn new(mass: &'a Matrix, factors: &'a Cholesky) -> Basis<'a> {
        let none = || Mat::zeros(mass.size(), 0);
        Basis { mass, factors, vectors: none(), momenta: none(), images: none() }
    }

    fn solved(&self, mut sides: Mat<f64>) -> Mat<f64> {
        self.factors.solve(sides.as_mut());
        sides
    }

    /// The shapes of the lowest modes, at any scale.
    fn converge(mut self, count: usize, block: usize, greatest: usize) -> Result<Mat<f64>, Failure> {
        self.extend(scrambled(self.mass.size(), block))?;
        if self.vectors.ncols() < count {
            return Err(Failure::TooFewModes(self.vectors.ncols()));
        }
        for _ in 0..MAX_PASSES {
            let projected = self.momenta.transpose() * &self.images;
            let symmetric = (&projected + projected.transpose()) * 0.5;
            let eigen = symmetric.self_adjoint_eigen(Side::Lower).map_err(|_| Failure::NoConvergence)?;
            let (values, mixes) = (eigen.S().column_vector().reverse_rows(), eigen.U().reverse_cols());
            let wanted = mixes.subcols(0, block.min(mixes.ncols()));
            // The rounding of a solve lies mostly along the lowest modes, so only what leaves the basis counts.
            let images = &self.images * wanted;
            let residuals = self.beside(&images - &self.vectors * (&projected * wanted));
            let is_open = |&k: &usize| {
                let square = residuals.col(k).transpose() * (&self.mass.0 * residuals.subcols(k, 1)).col(0);
                square.abs().sqrt() > TOLERANCE * values[k] + 100.0 * f64::EPSILON * values[0]
            };
            let open: Vec<usize> = (0..wanted.ncols()).filter(is_open).collect();
            let best = &self.vectors * wanted.subcols(0, count);
            if self.vectors.ncols() + open.len() > greatest {
                self.restart(mixes.subcols(0, 2 * block));
            }
            let unsettled = Mat::from_fn(residuals.nrows(), open.len(), |i, k| residuals[(i, open[k])]);
            if open.first().is_none_or(|&first| first >= count) || self.extend(unsettled)? == 0 {
                // One more step settles the unknowns with no mass, and those that a penalty holds.
                return Ok(purified(images, &best, self.mass));
            }
        }
        Err(Failure::NoConvergence)
    }

    fn restart(&mut self, mixes: MatRef<f64>) {
        [&mut self.vectors, &mut self.momenta, &mut self.images].into_iter().for_each(|all| *all = &*all * mixes);
    }

    fn beside(&self, vectors: Mat<f64>) -> Mat<f64> {
        &vectors - &self.vectors * (self.momenta.transpose() * &vectors)
    }

    /// Gives how many new directions the candidates held.
    fn extend(&mut self, mut candidates: Mat<f64>) -> Result<usize, Failure> {
        // The second pass removes the rounding of the first.
        for _ in 0..2 {
            candidates = self.orthonormal(candidates)?;
        }
        let momenta = &self.mass.0 * &candidates;
        self.images = concat![[self.images, self.solved(momenta.clone())]];
        self.momenta = concat![[self.momenta, momenta]];
        self.vectors = concat![[self.vectors, candidates]];
        Ok(candidates.ncols())
    }

    /// What the candidates span beside the basis, from the eigenvectors of their Gram matrix.
    fn orthonormal(&self, mut candidates: Mat<f64>) -> Result<Mat<f64>, Failure> {
        if candidates.ncols() == 0 {
            return Ok(candidates);
        }
        let momenta = &self.mass.0 * &candidates;
        for (mut own, momentum) in candidates.col_iter_mut().zip(momenta.col_iter()) {
            let square: f64 = own.as_ref().transpose() * momentum;
            own *= if square == 0.0 { 0.0 } else { square.abs().sqrt().recip() };
        }
        let rest = self.beside(candidates);
        let gram = rest.transpose() * (&self.mass.0 * &rest);
        let eigen = gram.self_adjoint_eigen(Side::Lower).map_err(|_| Failure::NoConvergence)?;
        let squares = eigen.S().column_vector();
        if squares[0] < -ASYMMETRY {
            return Err(Failure::NegativeMass);
        }
        let first = squares.iter().take_while(|&&square| square <= LEAST_NOVELTY.powi(2)).count();
        let mix = |i: usize, k: usize| eigen.U()[(i, first + k)] / squares[first + k].sqrt();
        Ok(&rest * Mat::from_fn(gram.nrows(), gram.nrows() - first, mix))
    }
}

/// Each image without what it holds of the lower modes, which the operator magnifies.
fn purified(images: Mat<f64>, modes: &Mat<f64>, mass: &Matrix) -> Mat<f64> {
    let images = images.subcols(0, modes.ncols());
    let shares = (&mass.0 * modes).transpose() * images;
    let lower = |i: usize, k: usize| if i < k { shares[(i, k)] / shares[(i, i)] } else { 0.0 };
    images - images * Mat::from_fn(shares.nrows(), shares.ncols(), lower)
}
