//! Formulas: index notation becomes loops that suit the operands' formats.
//!
//! `terms` reads the notation and places the sums. `nests` chooses the order of the loops, and cuts the expression
//! where a sum has to go outside a result's index. `iteration` writes those loops. `assembly` finds a sparse result's
//! pattern, and this file computes the values.

mod assembly;
mod iteration;
mod nests;
mod terms;

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use vortica_ir::{Access, Emit, Field, FieldId, Inst, Operand, ReduceOp, Role, Span, Ty};

use self::iteration::Walk;
use self::nests::Nest;
use self::terms::{Formula, Index, Term};
use super::edges::EdgeRule;
use super::elements::Element;
use super::fields::FieldInfo;
use super::place::{Place, Root};
use super::scope::Frame;
use super::{Checked, Lowerer};
use crate::ast::{FormulaDecl, Operator};
use crate::types::Type;
use crate::value::Value;

/// A sum that one index is left of is stored up to this size, and not computed again for each use.
const MAX_STORED_SUM: u32 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Assemble,
    Compute,
    Both,
}

impl<'a> Lowerer<'a> {
    pub(super) fn call_formula(&mut self, decl: &'a FormulaDecl, phase: Phase, span: Span) -> Checked<Value> {
        let name = decl.name.text.as_str();
        self.called.insert(decl.name.span);
        self.note_text(decl.name.span.to(decl.value.span));
        self.needs_serial_kernel(&format!("a call of the formula `{name}`"), span)?;
        self.when_live(span, |this| {
            this.body.frames.push(Frame { name, call: span, first_local: this.body.locals.len(), ..Frame::default() });
            let lowered = this.formula(decl).and_then(|(formula, result)| {
                this.evaluate_formula(decl, formula, &result, phase, span)?;
                if this.is_dense(result.id) { Ok(()) } else { this.scan_for_nan(result.id, decl.target.span) }
            });
            this.body.frames.pop();
            lowered.map(|()| Value::nothing())
        })
    }

    fn evaluate_formula(
        &mut self,
        decl: &FormulaDecl,
        mut formula: Formula,
        result: &Rc<FieldInfo>,
        phase: Phase,
        call: Span,
    ) -> Checked<()> {
        let (span, op) = (formula.span, decl.adds.then_some(Operator::Add));
        let (term, free) = (formula.term.clone(), formula.free.clone());
        if !self.module[result.id].tensor().is_some_and(|tensor| tensor.is_sparse()) {
            if phase == Phase::Assemble {
                return Ok(());
            }
            let value = self.dense_value(&mut formula, term, &free)?;
            let root = if free.is_empty() {
                Root::Element(Element::at(result.clone(), &[]))
            } else {
                Root::Field(result.clone())
            };
            let target = Place::whole(root, result.element.clone(), decl.target.span);
            return if free.is_empty() {
                self.assign_place(target, op, value, span)
            } else {
                self.assign_fields(vec![(target, value)], op, span)
            };
        }

        if self.is_held(result.id) {
            return Ok(());
        }
        let tensor = self.tensor(result.id);
        let stored: Vec<Index> = tensor.levels.iter().map(|level| free[level.axis]).collect();
        let mut nests = self.nests(&formula, term, &stored, true)?;
        if phase == Phase::Compute {
            self.check_stamps(&formula, result, &decl.name.text, call);
            let count = self.position_count(&tensor, stored.len());
            self.zero_values(result.id, count, span);
        }
        for nest in &mut nests {
            self.use_transposed(&formula, nest, &[], phase != Phase::Compute)?;
        }
        if phase == Phase::Compute {
            return self.add_values(&mut formula, nests, result);
        }
        self.needs_no_visit(Some(result.id), call)?;
        self.assemble(&formula, &nests, result, &stored, phase == Phase::Both)?;
        let (stamps, wanted) = self.stamps(&formula, result, &decl.name.text);
        (0..).zip(wanted).for_each(|(k, (_, version))| self.set(stamps, &[k.into()], version));
        Ok(())
    }

    /// Adds each nest to a sparse result whose pattern has been assembled.
    fn add_values(&mut self, formula: &mut Formula, nests: Vec<Nest>, result: &FieldInfo) -> Checked<()> {
        let values = self.tensor(result.id).values;
        for mut nest in nests {
            self.store_sums(formula, &mut nest)?;
            // The outer loop is over the result's first level, so no two iterations meet.
            self.in_nest(formula, &nest, &mut |this, walk, value| {
                let (position, is_stored) = this.locate_entry(result.id, &walk.coordinates(&formula.free));
                this.when(is_stored, |this| this.add_to_element(values, &[position], value, formula.span));
            });
        }
        Ok(())
    }

    fn add_to_element(&mut self, field: FieldId, index: &[Operand], value: Value, span: Span) {
        let ty = self.field(field).element.clone();
        let old = Value::from_operands(ty.clone(), self.load_element(field, index));
        let new = self.arithmetic(Operator::Add, old, value, &ty, span);
        self.store_element(field, index, &new.operands().collect::<Vec<_>>());
    }

    /// The field that records what a pattern was assembled from, and what it should hold now: a hash of the formula,
    /// and the version of the result and of each sparse operand.
    fn stamps(
        &mut self,
        formula: &Formula,
        result: &Rc<FieldInfo>,
        name: &str,
    ) -> (FieldId, Vec<(Option<String>, Operand)>) {
        let mut tensors = vec![result.clone()];
        formula
            .term
            .each_leaf(&mut |leaf| tensors.extend(self.module[leaf.field.id].tensor().map(|_| leaf.field.clone())));
        let mut wanted = vec![(None, (FxBuildHasher.hash_one(formula.outline()) as i32 | 1).into())];
        wanted.extend(
            tensors.iter().map(|field| (Some(field.name.clone()), self.get(self.tensor(field.id).version, &[]))),
        );
        let name = format!("{name}.stamps");
        let known = self.module.field_ids().find(|&id| self.module[id].name == name);
        (
            known.unwrap_or_else(|| {
                self.hidden(Field::of_scalars(name, Ty::I32, vec![wanted.len() as u32], Role::Hidden))
            }),
            wanted,
        )
    }

    fn check_stamps(&mut self, formula: &Formula, result: &Rc<FieldInfo>, name: &str, call: Span) {
        let (stamps, wanted) = self.stamps(formula, result, name);
        for (k, (tensor, version)) in (0..).zip(wanted) {
            let problem = tensor.map_or(format!("`{name}` was never assembled"), |tensor| {
                format!("the pattern of `{tensor}` has changed since `{name}` was assembled")
            });
            let stamp = self.get(stamps, &[k.into()]);
            let is_current = self.equal(stamp, version);
            self.check_text(is_current, &format!("{problem}; call `{name}.assemble()` first"), call);
        }
    }

    /// A term as a field value over some indices, or as a number over none.
    fn dense_value(&mut self, formula: &mut Formula, term: Term, free: &[Index]) -> Checked<Value> {
        let (span, ty) = (formula.span, self.type_of_term(&term, formula.span)?);
        let shape: Vec<u32> = free.iter().map(|&index| formula.sizes[index]).collect();
        let mut nests = self.nests(formula, term, free, false)?;
        for nest in &mut nests {
            let known = if nest.loops.len() == free.len() { free } else { &[] };
            self.store_sums(formula, nest)?;
            self.use_transposed(formula, nest, known, true)?;
        }
        // The part with no sum outside is a map. The others add to what it gives.
        let (maps, scatters): (Vec<Nest>, _) = nests.into_iter().partition(|nest| nest.loops.len() == free.len());
        let element = |this: &mut Self, index: &[Operand]| {
            let Some(nest) = maps.first() else { return Value::zero(ty.clone()) };
            let mut walk = Walk::new(formula);
            free.iter().zip(index).for_each(|(&free, &at)| walk.bind(free, at));
            let value = this.term_value(&nest.ordered_term(), &mut walk).1;
            this.converted(value, &ty, span)
        };
        let edges = vec![EdgeRule::None; shape.len()];
        if scatters.is_empty() {
            return if free.is_empty() {
                Ok(element(self, &[]))
            } else {
                self.map(&shape, &edges, span, |this, index| Ok(element(this, index)))
            };
        }
        let (sums, site) = (self.temporary(ty.clone(), &shape, &edges, Role::Scratch, span)?, self.launch_site(span));
        let begin = |this: &mut Self, index: &[Operand]| {
            let value: Vec<Operand> = element(this, index).operands().collect();
            this.store_element(sums.id, index, &value);
        };
        if free.is_empty() {
            begin(self, &[])
        } else {
            self.for_all(&self.module[sums.id].counts(), site, begin)
        }
        for nest in &scatters {
            self.in_nest(formula, nest, &mut |this, walk, value| {
                for (component, value) in (0..).zip(this.converted(value, &ty, span).operands()) {
                    let access = Access { field: sums.id, index: walk.coordinates(free).into(), component };
                    this.body.out.push(Inst::Atomic { op: ReduceOp::Add, access, value, old: None });
                }
            });
        }
        if free.is_empty() { self.element_at(&sums, &[], span) } else { Ok(Value::field(sums.id)) }
    }

    /// Computes beforehand the sums that would be the same in many passes of the loops.
    fn store_sums(&mut self, formula: &mut Formula, nest: &mut Nest) -> Checked<()> {
        let loops = nest.loops.clone();
        nest.term = nest.term.clone().replace_sums(&mut |sum| {
            let free = sum.free_indices();
            if free == loops || free.len() > 1 || free.iter().any(|&index| formula.sizes[index] > MAX_STORED_SUM) {
                return Ok(None);
            }
            let value = self.dense_value(formula, sum.clone(), &free)?;
            Ok(Some(match self.as_field(&value) {
                Some(field) => Term::Access(formula.leaf(field, free)),
                None => Term::Scalar(value),
            }))
        })?;
        Ok(())
    }

    /// The product of some fields, summed over index 0. Each lists the index of each of its axes, and the others count
    /// from 1.
    pub(super) fn contraction(&mut self, factors: &[(&Rc<FieldInfo>, &[Index])], span: Span) -> Checked<Value> {
        let mut sizes: Vec<(Index, u32)> =
            factors.iter().flat_map(|(field, indices)| indices.iter().copied().zip(field.shape.clone())).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let (free, sizes): (Vec<Index>, _) =
            ((1..sizes.len()).collect(), sizes.into_iter().map(|(_, size)| size).collect());
        let mut formula = Formula { sizes, free: free.clone(), term: Term::Scalar(Value::int(0)), leaves: 0, span };
        let leaves = factors
            .iter()
            .map(|&(field, indices)| Term::Access(formula.leaf(field.clone(), indices[..field.shape.len()].into())));
        let product = leaves.reduce(|a, b| Term::Binary(Operator::Mul, a.into(), b.into())).expect("a factor");
        self.when_live(span, |this| this.dense_value(&mut formula, Term::Sum(vec![0], product.into()), &free))
    }

    /// The types were checked, so these two fail only when the scene is too large, which has been reported.
    fn converted(&mut self, value: Value, ty: &Type, span: Span) -> Value {
        self.assigned(value, ty, span).unwrap_or_else(|_| Value::zero(ty.clone()))
    }

    fn arithmetic(&mut self, op: Operator, a: Value, b: Value, ty: &Type, span: Span) -> Value {
        self.binary(op, a, b, span).map_or_else(|_| Value::zero(ty.clone()), |value| self.converted(value, ty, span))
    }
}
