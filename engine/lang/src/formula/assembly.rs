//! Finds the pattern of a sparse result.
//!
//! In general the indices of all terms are listed and packed, which suits a GPU. On the CPU, a matrix with dense rows
//! takes a workspace instead: each worker marks a row's columns in a tree of bits, adds up their values beside
//! it, and reads them back in order.

use vortica_ir::{Const, Emit, FieldId, Input, Operand, Piece, ReduceOp, Role, SiteKind, Ty};

use super::iteration::{Walk, in_row, rows};
use super::nests::Nest;
use super::{add_to_element, add_values};
use crate::diagnostic::Checked;
use crate::emit::Code;
use crate::emit::packing::{build_tensor, count_change};
use crate::typed::terms::{Formula, Index};
use crate::values::library_calls::call_library;
use crate::values::{F64, FieldType, I32, Origin, Type, U32, Value, inputs};

const MAX_WORKSPACE_COLUMNS: u32 = 1 << 22;
const MAX_WORKSPACE_BYTES: u64 = 8 << 20;
const MIN_WORKERS: u64 = 8;
const MAX_WORKERS: u64 = 128;
/// A little under the longest axis, as the count that is compared with it is rounded.
const MAX_ENTRIES: f64 = 1.99e9;

/// A bit for each column, above that a bit for each word that is not zero, and so on up to one word.
struct Workspace {
    words: FieldId,
    /// Where each level starts in a worker's words, the columns' first.
    levels: Vec<i32>,
}

type Emitter<'e> = &'e dyn Fn(&mut Code, [Operand; 2], Operand);

/// `stored` has the index of each level of the result. Without `computes`, its values are zero.
pub fn assemble(
    code: &mut Code,
    formula: &Formula,
    nests: &[Nest],
    result: &FieldType,
    stored: &[Index],
    computes: bool,
) -> Checked<()> {
    let levels = code.unit.tensor(result.id()).levels;
    let has_rows =
        matches!(levels[..], [rows, columns] if rows.arrays.is_none() && columns.size <= MAX_WORKSPACE_COLUMNS);
    let is_gpu = inputs::scalar(code, Ty::Bool, Input::IsGpu);
    let mut own = formula.clone();
    let mut by_packing = |code: &mut Code| {
        assemble_by_packing(code, &own, nests, result.id(), stored)?;
        if computes { add_values(code, &mut own, nests.into(), result) } else { Ok(()) }.map(|()| Value::nothing())
    };
    let by_rows =
        |code: &mut Code| assemble_by_rows(code, formula, nests, result, stored, computes).map(|()| Value::nothing());
    if has_rows { code.branch(is_gpu, formula.span, by_packing, by_rows) } else { by_packing(code) }.map(drop)
}

/// Sums counts over a `forall`, with a fault if the total is too great for an index.
fn count_all(
    code: &mut Code,
    formula: &Formula,
    iterations: Operand,
    count: impl FnOnce(&mut Code, Operand) -> Operand,
) -> Operand {
    let site = code.launch_site(formula.span);
    let mut leaves = formula.term.leaves().into_iter();
    let real = if leaves.any(|leaf| leaf.field.element.kinds().contains(&F64)) { Ty::F64 } else { Ty::F32 };
    let totals = code.reduce_all(&[iterations], site, ReduceOp::Add, |code, at| {
        let count = count(code, at[0]);
        vec![count, code.out.convert(count, real)]
    });
    let fits = code.less(totals[1], Const::number(real, MAX_ENTRIES));
    let pieces = vec![Piece::Text("this formula's result has more than 2,000,000,000 entries".into())];
    let site = code.site(formula.span, pieces, SiteKind::TearsTensor);
    code.check_at(fits, site, &[]);
    totals[0]
}

/// Adds up to the greatest `i32`, and no further.
fn add_counts(code: &mut Code, count: Operand, more: Operand) -> Operand {
    let room = code.sub(i32::MAX, more);
    let count = code.least(count, room);
    code.add(count, more)
}

fn assemble_by_packing(
    code: &mut Code,
    formula: &Formula,
    nests: &[Nest],
    result: FieldId,
    stored: &[Index],
) -> Checked<()> {
    let (span, site) = (formula.span, code.launch_site(formula.span));
    let rows: Vec<_> = nests.iter().map(|nest| rows(code, formula, nest)).collect();
    let iterations = rows.iter().fold(0.into(), |most, (count, _)| code.greatest(most, *count));
    let in_all =
        |code: &mut Code, iteration: Operand, init: Operand, step: &dyn Fn(&mut Code, &Walk, Operand) -> Operand| {
            rows.iter().fold(init, |state, (count, row)| {
                let is_own = code.less(iteration, *count);
                code.or_else(is_own, &[state], |code| {
                    row(code, iteration, &[state], &mut |code, walk, _, state| vec![step(code, walk, state[0])])
                })[0]
            })
        };
    let starts = code.growing(I32.into(), iterations, span)?;
    let total = count_all(code, formula, iterations, |code, iteration| {
        let count = in_all(code, iteration, 0.into(), &|code, _, count| add_counts(code, count, 1.into()));
        code.set(starts, &[iteration], count);
        count
    });
    call_library(code, "_pack_starts", vec![code.field(starts), Value::typed(Ty::I32, iterations)], span)?;
    let indices = code.growing(Type::vector(stored.len(), I32), total, span)?;
    code.for_all(&[iterations], site, |code, iteration| {
        let start = code.get(starts, iteration);
        in_all(code, iteration[0], start, &|code, walk, at| {
            code.store_element(indices, &[at], &walk.coordinates(stored));
            code.add(at, 1)
        });
    });
    build_tensor(code, result, indices, None, total, span)
}

fn assemble_by_rows(
    code: &mut Code,
    formula: &Formula,
    nests: &[Nest],
    result: &FieldType,
    stored: &[Index],
    computes: bool,
) -> Checked<()> {
    let tensor = code.unit.tensor(result.id());
    let arrays = tensor.levels[1].arrays.expect("the result is sparse");
    let (span, site, [rows, columns]) =
        (formula.span, code.launch_site(formula.span), [0, 1].map(|level| formula.sizes[stored[level]]));
    let widths = std::iter::successors(Some(columns.div_ceil(32)), |&words| (words > 1).then(|| words.div_ceil(32)));
    let (mut levels, mut length) = (Vec::new(), 0);
    for width in widths {
        levels.push(length as i32);
        length += width;
    }
    // A cache line apart, so that workers share none.
    let length = length.next_multiple_of(16) + 16;
    let sums_bytes = if computes { u64::from(columns) * result.element.element().bytes() } else { 0 };
    let share = rows
        .div_ceil((MAX_WORKSPACE_BYTES / (4 * u64::from(length) + sums_bytes)).clamp(MIN_WORKERS, MAX_WORKERS) as u32);
    let workers = rows.div_ceil(share);
    let mut scratch = |element: Type, width: u32| {
        code.temporary(FieldType::plain(element, &[workers, width], Origin::Local), Role::Scratch, span)
            .map(|field| field.id())
    };
    let words = scratch(U32.into(), length)?;
    let (workspace, sums) =
        (Workspace { words, levels }, computes.then(|| scratch(result.element.clone(), columns)).transpose()?);
    for field in [words].into_iter().chain(sums) {
        code.for_all(&code.unit.module[field].counts(), site, |code, at| {
            code.store_element(field, at, &code.zero_element(field))
        });
    }

    let each_row = |code: &mut Code,
                    worker: Operand,
                    sums: Option<FieldId>,
                    read: &dyn Fn(&mut Code, Operand, Operand) -> Operand| {
        let first = code.mul(worker, share as i32);
        let end = code.add(first, share as i32);
        let end = code.least(end, rows as i32);
        code.over_range([first, end], &[0.into()], |code, row, state| {
            for nest in nests {
                let mut walk = Walk::new(formula);
                walk.bind(stored[0], row);
                in_row(code, nest, walk, &[], &mut |code, walk, value, _| {
                    let column = walk.coordinates(stored)[1];
                    sums.into_iter()
                        .for_each(|sums| add_to_element(code, sums, &[worker, column], value.clone(), span));
                    mark(code, &workspace, worker, column)
                });
            }
            vec![read(code, row, state[0])]
        })[0]
    };
    let (top, workers) = (workspace.levels.len() - 1, (workers as i32).into());
    let total = count_all(code, formula, workers, |code, worker| {
        each_row(code, worker, None, &|code, row, total| {
            let count = drain(code, &workspace, [worker, 0.into()], top, 0.into(), None);
            code.set(arrays.pos, &[row], count);
            add_counts(code, total, count)
        })
    });
    call_library(code, "_pack_starts", vec![code.field(arrays.pos), Value::int(rows.into())], span)?;
    code.set(arrays.pos, &[(rows as i32).into()], total);
    code.reserve(arrays.idx, total);
    code.reserve(tensor.values, total);
    let emit = |code: &mut Code, [worker, column]: [Operand; 2], at: Operand| {
        let zero = code.zero_element(tensor.values);
        let value = sums.map_or(zero.clone(), |sums| code.load_element(sums, &[worker, column]));
        sums.into_iter().for_each(|sums| code.store_element(sums, &[worker, column], &zero));
        code.set(arrays.idx, &[at], column);
        code.store_element(tensor.values, &[at], &value);
    };
    code.for_all(&[workers], site, |code, worker| {
        each_row(code, worker[0], sums, &|code, row, _| {
            let start = code.get(arrays.pos, &[row]);
            drain(code, &workspace, [worker[0], 0.into()], top, start, Some(&emit))
        });
    });
    count_change(code, result.id());
    Ok(())
}

fn mark(code: &mut Code, workspace: &Workspace, worker: Operand, mut position: Operand) -> Vec<Operand> {
    for &start in &workspace.levels {
        let bit = code.bit(position);
        position = code.shr(position, 5);
        let word = [worker, code.add(position, start)];
        let bits = code.get(workspace.words, &word);
        let bits = code.or(bits, bit);
        code.set(workspace.words, &word, bits);
    }
    Vec::new()
}

/// Clears a word and those under it, and adds the number of their columns to `at`. `emit` gets the worker and each
/// column in order, with its number.
fn drain(
    code: &mut Code,
    workspace: &Workspace,
    [worker, position]: [Operand; 2],
    level: usize,
    at: Operand,
    emit: Option<Emitter>,
) -> Operand {
    let word = [worker, code.add(position, workspace.levels[level])];
    let bits = code.get(workspace.words, &word);
    code.set(workspace.words, &word, 0u32);
    if level == 0 && emit.is_none() {
        let count = code.count_ones(bits);
        return code.add(at, count);
    }
    let each_bit = |code: &mut Code, _, state: &[Operand]| {
        let (bit, rest) = code.take_lowest_bit(state[1]);
        let below = code.join_digits(position, 32, bit);
        let Some(emit) = emit.filter(|_| level == 0) else {
            return vec![drain(code, workspace, [worker, below], level - 1, state[0], emit), rest];
        };
        emit(code, [worker, below], state[0]);
        vec![code.add(state[0], 1), rest]
    };
    code.repeat(None, &[at, bits], |code, state| code.unequal(state[1], 0u32), each_bit)[0]
}
