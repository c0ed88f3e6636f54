//! Carries out [`Solve`]: takes matrices out of their fields, and keeps their factors while they stay the same.

use std::collections::HashMap;

use vortica_factors::{Factors, Failure, Matrix, Modes, Resources, lowest_modes};
use vortica_ir::device::Stop;
use vortica_ir::{Const, Element, Field, FieldId, Solve, SolveReport, SolveTask, Ty};

use crate::contents::{Contents, Entries, scalars_of};
use crate::room::check_fits;
use crate::storage::Fields;

/// By the matrix's field, each with the entries that it is of. Comparing those holds through rewinds and reloads too.
#[derive(Default)]
pub(crate) struct KeptFactors(HashMap<FieldId, (Entries, Factors)>);

pub(crate) fn solve(fields: &mut Fields, solve: &Solve, kept: &mut KeptFactors, threads: usize) -> Result<(), Stop> {
    let (module, resources) = (fields.module, Resources { threads, has_room_for_bytes: &|it| check_fits(it).is_ok() });
    let matrices = solve.matrices.iter().map(|&id| Ok((&module[id], fields.read(id)?.into_entries(&module[id]))));
    let mut matrices: Vec<(&Field, Entries)> = matrices.collect::<Result<_, Stop>>()?;
    let block = block_size(matrices[0].0);
    let outcome = match solve.task {
        SolveTask::Direct | SolveTask::Transposed => {
            let (unknown, (field, entries)) = (&module[solve.results[0]], matrices.remove(0));
            let sides: Vec<f64> = fields.read(solve.results[0])?.scalars(unknown).collect();
            let factors = kept.factors(solve.matrices[0], field, entries, resources);
            let solve =
                |factors: &Factors, sides: &mut [f64]| factors.solve(sides, solve.task == SolveTask::Transposed);
            factors.map(|factors| vec![solved(|sides| solve(factors, sides), &sides, unknown.components.len(), block)])
        }
        SolveTask::Modes => {
            let count = module[solve.results[0]].element_count() as usize;
            let [stiffness, mass] = [0, 1].map(|k| matrix(matrices[k].0, &matrices[k].1, block));
            let modes = stiffness.and_then(|stiffness| lowest_modes(&stiffness, &mass?, count, resources));
            modes.map(|Modes { values, shapes }| vec![values, shapes])
        }
    };
    let (report, number) =
        outcome.as_ref().map_or_else(|&failure| report(failure, block), |_| (SolveReport::Solved, 0));
    let report = vec![f64::from(report as i32), number as f64];
    let results = solve.results.iter().zip(outcome.unwrap_or_default()).chain(solve.results.last().zip(Some(report)));
    for (&id, numbers) in results {
        let scalar = module[id].components[0];
        let mut elements = vec![0; module[id].bytes() as usize];
        let places = elements.chunks_mut(scalar.bytes() as usize);
        places.zip(numbers).for_each(|(place, number)| scalar.write(Const::number(scalar.ty, number), place));
        fields.write(id, Contents::Dense(elements))?;
    }
    Ok(())
}

impl KeptFactors {
    fn factors(
        &mut self,
        id: FieldId,
        field: &Field,
        entries: Entries,
        resources: Resources,
    ) -> Result<&Factors, Failure> {
        let factors = match self.0.remove(&id) {
            Some((known, factors)) if known.indices == entries.indices && known.elements == entries.elements => factors,
            earlier => {
                let epsilon = if field.components[0].ty == Ty::F32 { f32::EPSILON.into() } else { f64::EPSILON };
                Factors::new(matrix(field, &entries, block_size(field))?, epsilon, earlier.map(|it| it.1), resources)?
            }
        };
        Ok(&self.0.entry(id).or_insert((entries, factors)).1)
    }
}

/// How many real unknowns one index of the matrix stands for.
fn block_size(field: &Field) -> usize {
    match &field.element {
        Element::Numbers { complex: true, .. } => 2,
        _ => field.components.len().isqrt(),
    }
}

/// A scalar stands for that multiple of the identity, and a field of rank 1 for a diagonal.
fn matrix(field: &Field, entries: &Entries, block: usize) -> Result<Matrix, Failure> {
    let scalars = entries.iter(field).flat_map(|(index, element)| {
        let (row, column) = (index[0] as usize * block, index[index.len() - 1] as usize * block);
        let parts: Vec<f64> = scalars_of(field, element).collect();
        (0..block * block).filter_map(move |at| {
            let value = match parts[..] {
                [scalar] => Some(scalar).filter(|_| at % (block + 1) == 0)?,
                [re, im] => [re, -im, im, re][at],
                _ => parts[at],
            };
            Some((row + at / block, column + at % block, value))
        })
    });
    Matrix::new(field.shape[0] as usize * block, scalars)
}

/// An element with more scalars than a block has rows holds several right-hand sides.
fn solved(solve: impl FnOnce(&mut [f64]), given: &[f64], scalars: usize, block: usize) -> Vec<f64> {
    let size = given.len() / scalars * block;
    let place = |at: usize| at % scalars / block * size + at / scalars * block + at % block;
    let mut sides = vec![0.0; given.len()];
    given.iter().enumerate().for_each(|(at, &number)| sides[place(at)] = number);
    solve(&mut sides);
    (0..given.len()).map(|at| sides[place(at)]).collect()
}

fn report(failure: Failure, block: usize) -> (SolveReport, usize) {
    match failure {
        Failure::NotFinite => (SolveReport::NotFinite, 0),
        Failure::EmptyRow(row) => (SolveReport::EmptyRow, row / block),
        Failure::Singular => (SolveReport::Singular, 0),
        Failure::NotSymmetric => (SolveReport::NotSymmetric, 0),
        Failure::NegativeMass => (SolveReport::NegativeMass, 0),
        Failure::TooFewModes(count) => (SolveReport::TooFewModes, count),
        Failure::NoConvergence => (SolveReport::NoConvergence, 0),
        Failure::OutOfMemory => (SolveReport::OutOfMemory, 0),
    }
}
