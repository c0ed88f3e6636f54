//! Finds the pattern of a sparse result.
//!
//! In general the indices of all terms are listed and packed, which suits a GPU. On the CPU, a matrix with dense rows
//! takes a workspace instead: each worker marks a row's columns in a tree of bits, adds up their values beside
//! it, and reads them back in order.

use vortica_ir::{Const, Emit, FieldId, Input, Operand, ReduceOp, Role, Ty};

use super::iteration::Walk;
use super::nests::Nest;
use super::terms::{Formula, Index};
use crate::lower::edges::EdgeRule;
use crate::lower::fields::FieldInfo;
use crate::lower::{Checked, Lowerer};
use crate::types::{BOOL, F64, I32, Type, U32};
use crate::value::Value;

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

type Emitter<'e, L> = &'e dyn Fn(&mut L, [Operand; 2], Operand);

impl Lowerer<'_> {
    /// `stored` has the index of each level of the result. Without `computes`, its values are zero.
    pub(super) fn assemble(
        &mut self,
        formula: &Formula,
        nests: &[Nest],
        result: &FieldInfo,
        stored: &[Index],
        computes: bool,
    ) -> Checked<()> {
        let levels = self.tensor(result.id).levels;
        let has_rows =
            matches!(levels[..], [rows, columns] if rows.arrays.is_none() && columns.size <= MAX_WORKSPACE_COLUMNS);
        let is_gpu = self.read_inputs(BOOL.into(), [(Ty::Bool, Input::IsGpu)]).operand();
        let mut own = formula.clone();
        let mut by_packing = |this: &mut Self| {
            this.assemble_by_packing(&own, nests, result.id, stored)?;
            if computes { this.add_values(&mut own, nests.into(), result) } else { Ok(()) }.map(|()| Value::nothing())
        };
        let by_rows = |this: &mut Self| {
            this.assemble_by_rows(formula, nests, result, stored, computes).map(|()| Value::nothing())
        };
        if has_rows { self.branch(is_gpu, formula.span, by_packing, by_rows) } else { by_packing(self) }.map(drop)
    }

    /// Sums counts over a `forall`, with a fault if the total is too great for an index.
    fn count_all(
        &mut self,
        formula: &Formula,
        iterations: Operand,
        count: impl FnOnce(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let site = self.launch_site(formula.span);
        let mut leaves = formula.term.leaves().into_iter();
        let real = if leaves.any(|leaf| leaf.field.element.kinds().contains(&F64)) { Ty::F64 } else { Ty::F32 };
        let totals = self.reduce_all(&[iterations], site, ReduceOp::Add, |this, at| {
            let count = count(this, at[0]);
            vec![count, this.body.out.convert(count, real)]
        });
        let fits = self.less(totals[1], Const::number(real, MAX_ENTRIES));
        let pieces = self.pieces("this formula's result has more than 2,000,000,000 entries", &[]);
        let span = self.scene_span(formula.span);
        let site = self.intern(vortica_ir::Site { span, pieces, kind: vortica_ir::SiteKind::TearsTensor });
        self.when_reached(vortica_ir::Inst::Check { holds: fits, site, values: Vec::new() });
        totals[0]
    }

    /// Adds up to the greatest `i32`, and no further.
    fn add_counts(&mut self, count: Operand, more: Operand) -> Operand {
        let room = self.sub(i32::MAX, more);
        let count = self.least(count, room);
        self.add(count, more)
    }

    fn assemble_by_packing(
        &mut self,
        formula: &Formula,
        nests: &[Nest],
        result: FieldId,
        stored: &[Index],
    ) -> Checked<()> {
        let (span, site) = (formula.span, self.launch_site(formula.span));
        let rows: Vec<_> = nests.iter().map(|nest| self.rows(formula, nest)).collect();
        let iterations = rows.iter().fold(0.into(), |most, (count, _)| self.greatest(most, *count));
        let in_all = |this: &mut Self,
                      iteration: Operand,
                      init: Operand,
                      step: &dyn Fn(&mut Self, &Walk, Operand) -> Operand| {
            rows.iter().fold(init, |state, (count, row)| {
                let is_own = this.less(iteration, *count);
                this.or_else(is_own, &[state], |this| {
                    row(this, iteration, &[state], &mut |this, walk, _, state| vec![step(this, walk, state[0])])
                })[0]
            })
        };
        let starts = self.growing(I32.into(), iterations, span)?;
        let total = self.count_all(formula, iterations, |this, iteration| {
            let count = in_all(this, iteration, 0.into(), &|this, _, count| this.add_counts(count, 1.into()));
            this.set(starts, &[iteration], count);
            count
        });
        self.call_library("_pack_starts", vec![Value::field(starts), Value::typed(Ty::I32, iterations)], span)?;
        let indices = self.growing(Type::vector(stored.len(), I32), total, span)?;
        self.for_all(&[iterations], site, |this, iteration| {
            let start = this.get(starts, iteration);
            in_all(this, iteration[0], start, &|this, walk, at| {
                this.store_element(indices, &[at], &walk.coordinates(stored));
                this.add(at, 1)
            });
        });
        self.build_tensor(result, indices, None, total, span)
    }

    fn assemble_by_rows(
        &mut self,
        formula: &Formula,
        nests: &[Nest],
        result: &FieldInfo,
        stored: &[Index],
        computes: bool,
    ) -> Checked<()> {
        let tensor = self.tensor(result.id);
        let arrays = tensor.levels[1].arrays.expect("the result is sparse");
        let (span, site, [rows, columns]) =
            (formula.span, self.launch_site(formula.span), [0, 1].map(|level| formula.sizes[stored[level]]));
        let widths =
            std::iter::successors(Some(columns.div_ceil(32)), |&words| (words > 1).then(|| words.div_ceil(32)));
        let (mut levels, mut length) = (Vec::new(), 0);
        for width in widths {
            levels.push(length as i32);
            length += width;
        }
        // A cache line apart, so that workers share none.
        let length = length.next_multiple_of(16) + 16;
        let sums_bytes = if computes { u64::from(columns) * result.element.element().bytes() } else { 0 };
        let share = rows.div_ceil(
            (MAX_WORKSPACE_BYTES / (4 * u64::from(length) + sums_bytes)).clamp(MIN_WORKERS, MAX_WORKERS) as u32,
        );
        let workers = rows.div_ceil(share);
        let words = self.temporary(U32.into(), &[workers, length], &[EdgeRule::None; 2], Role::Scratch, span)?.id;
        let sums = computes
            .then(|| {
                self.temporary(result.element.clone(), &[workers, columns], &[EdgeRule::None; 2], Role::Scratch, span)
            })
            .transpose()?;
        let (workspace, sums) = (Workspace { words, levels }, sums.map(|field| field.id));
        for field in [words].into_iter().chain(sums) {
            self.for_all(&self.module[field].counts(), site, |this, at| {
                this.store_element(field, at, &this.zero_element(field))
            });
        }

        let each_row = |this: &mut Self,
                        worker: Operand,
                        sums: Option<FieldId>,
                        read: &dyn Fn(&mut Self, Operand, Operand) -> Operand| {
            let first = this.mul(worker, share as i32);
            let end = this.add(first, share as i32);
            let end = this.least(end, rows as i32);
            this.over_range([first, end], &[0.into()], |this, row, state| {
                for nest in nests {
                    let mut walk = Walk::new(formula);
                    walk.bind(stored[0], row);
                    this.in_row(nest, walk, &[], &mut |this, walk, value, _| {
                        let column = walk.coordinates(stored)[1];
                        sums.into_iter()
                            .for_each(|sums| this.add_to_element(sums, &[worker, column], value.clone(), span));
                        this.mark(&workspace, worker, column)
                    });
                }
                vec![read(this, row, state[0])]
            })[0]
        };
        let (top, workers) = (workspace.levels.len() - 1, (workers as i32).into());
        let total = self.count_all(formula, workers, |this, worker| {
            each_row(this, worker, None, &|this, row, total| {
                let count = this.drain(&workspace, [worker, 0.into()], top, 0.into(), None);
                this.set(arrays.pos, &[row], count);
                this.add_counts(total, count)
            })
        });
        self.call_library("_pack_starts", vec![Value::field(arrays.pos), Value::int(rows.into())], span)?;
        self.set(arrays.pos, &[(rows as i32).into()], total);
        self.reserve(arrays.idx, total);
        self.reserve(tensor.values, total);
        let emit = |this: &mut Self, [worker, column]: [Operand; 2], at: Operand| {
            let zero = this.zero_element(tensor.values);
            let value = sums.map_or(zero.clone(), |sums| this.load_element(sums, &[worker, column]));
            sums.into_iter().for_each(|sums| this.store_element(sums, &[worker, column], &zero));
            this.set(arrays.idx, &[at], column);
            this.store_element(tensor.values, &[at], &value);
        };
        self.for_all(&[workers], site, |this, worker| {
            each_row(this, worker[0], sums, &|this, row, _| {
                let start = this.get(arrays.pos, &[row]);
                this.drain(&workspace, [worker[0], 0.into()], top, start, Some(&emit))
            });
        });
        self.count_change(result.id);
        Ok(())
    }

    fn mark(&mut self, workspace: &Workspace, worker: Operand, mut position: Operand) -> Vec<Operand> {
        for &start in &workspace.levels {
            let bit = self.bit(position);
            position = self.shr(position, 5);
            let word = [worker, self.add(position, start)];
            let bits = self.get(workspace.words, &word);
            let bits = self.or(bits, bit);
            self.set(workspace.words, &word, bits);
        }
        Vec::new()
    }

    /// Clears a word and those under it, and adds the number of their columns to `at`. `emit` gets the worker and each
    /// column in order, with its number.
    fn drain(
        &mut self,
        workspace: &Workspace,
        [worker, position]: [Operand; 2],
        level: usize,
        at: Operand,
        emit: Option<Emitter<'_, Self>>,
    ) -> Operand {
        let word = [worker, self.add(position, workspace.levels[level])];
        let bits = self.get(workspace.words, &word);
        self.set(workspace.words, &word, 0u32);
        if level == 0 && emit.is_none() {
            let count = self.count_ones(bits);
            return self.add(at, count);
        }
        let each_bit = |this: &mut Self, _, state: &[Operand]| {
            let (bit, rest) = this.take_lowest_bit(state[1]);
            let below = this.join_digits(position, 32, bit);
            let Some(emit) = emit.filter(|_| level == 0) else {
                return vec![this.drain(workspace, [worker, below], level - 1, state[0], emit), rest];
            };
            emit(this, [worker, below], state[0]);
            vec![this.add(state[0], 1), rest]
        };
        self.repeat(None, &[at, bits], |this, state| this.unequal(state[1], 0u32), each_bit)[0]
    }
}
