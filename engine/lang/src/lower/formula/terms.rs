//! Reads a formula's text into terms, checks it, and puts each sum as deep inside as it can go.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use vortica_ir::{FieldId, Span};

use crate::Diagnostic;
use crate::ast::{Expr, ExprKind, FormulaDecl, Operator, Prefix};
use crate::lower::fields::FieldInfo;
use crate::lower::globals::Global;
use crate::lower::{Checked, Lowerer};
use crate::types::{BOOL, Type};
use crate::value::Value;

/// Each sum has indices of its own, even where two are written with one name.
pub(super) type Index = usize;

#[derive(Clone)]
pub(super) struct Leaf {
    /// Numbers the places where the formula names a field.
    pub id: usize,
    pub field: Rc<FieldInfo>,
    /// Of each axis.
    pub indices: Vec<Index>,
    /// A tensor with the same entries in another order, whose values are positions in the field.
    pub transposed: Option<FieldId>,
}

#[derive(Clone)]
pub(super) enum Term {
    Access(Leaf),
    /// What has no index.
    Scalar(Value),
    Negated(Rc<Term>),
    Binary(Operator, Rc<Term>, Rc<Term>),
    Sum(Vec<Index>, Rc<Term>),
}

#[derive(Clone)]
pub(super) struct Formula {
    /// Of each index.
    pub sizes: Vec<u32>,
    /// Of each axis of the result.
    pub free: Vec<Index>,
    pub term: Term,
    pub leaves: usize,
    pub span: Span,
}

impl Formula {
    pub fn leaf(&mut self, field: Rc<FieldInfo>, indices: Vec<Index>) -> Leaf {
        self.leaves += 1;
        Leaf { id: self.leaves - 1, field, indices, transposed: None }
    }

    /// All that a result's pattern depends on, as text.
    pub fn outline(&self) -> String {
        fn outline(term: &Term) -> String {
            match term {
                Term::Access(leaf) => format!("{}{:?}", leaf.field.name, leaf.indices),
                Term::Binary(op, a, b) => format!("({} {} {})", outline(a), op.spelling(), outline(b)),
                other => other.parts().map(outline).collect(),
            }
        }
        format!("{:?} {}", self.free, outline(&self.term))
    }
}

impl Term {
    pub fn parts(&self) -> impl Iterator<Item = &Term> {
        match self {
            Term::Access(_) | Term::Scalar(_) => [None, None],
            Term::Negated(inner) | Term::Sum(_, inner) => [Some(&**inner), None],
            Term::Binary(_, a, b) => [Some(&**a), Some(&**b)],
        }
        .into_iter()
        .flatten()
    }

    pub fn try_map_parts<E>(&self, mut change: impl FnMut(&Term) -> Result<Term, E>) -> Result<Term, E> {
        Ok(match self {
            Term::Access(_) | Term::Scalar(_) => self.clone(),
            Term::Negated(inner) => Term::Negated(change(inner)?.into()),
            Term::Sum(indices, inner) => Term::Sum(indices.clone(), change(inner)?.into()),
            Term::Binary(op, a, b) => Term::Binary(*op, change(a)?.into(), change(b)?.into()),
        })
    }

    pub fn map_parts(&self, mut change: impl FnMut(&Term) -> Term) -> Term {
        let Ok(term) = self.try_map_parts(|part| Ok::<_, std::convert::Infallible>(change(part)));
        term
    }

    pub fn map_leaves(&self, change: &mut impl FnMut(&Leaf) -> Leaf) -> Term {
        if let Term::Access(leaf) = self {
            Term::Access(change(leaf))
        } else {
            self.map_parts(|part| part.map_leaves(change))
        }
    }

    /// Offers each sum to `replace`, the outer ones first.
    pub fn replace_sums(self, replace: &mut impl FnMut(&Term) -> Checked<Option<Term>>) -> Checked<Term> {
        match matches!(self, Term::Sum(..)).then(|| replace(&self)).transpose()?.flatten() {
            Some(replacement) => Ok(replacement),
            None => self.try_map_parts(|part| part.clone().replace_sums(replace)),
        }
    }

    pub fn each_leaf<'t>(&'t self, visit: &mut impl FnMut(&'t Leaf)) {
        if let Term::Access(leaf) = self { visit(leaf) } else { self.parts().for_each(|part| part.each_leaf(visit)) }
    }

    pub fn leaves(&self) -> Vec<&Leaf> {
        let mut leaves = Vec::new();
        self.each_leaf(&mut |leaf| leaves.push(leaf));
        leaves
    }

    /// Those that are not summed inside it.
    pub fn free_indices(&self) -> Vec<Index> {
        let mut free = match self {
            Term::Access(leaf) => leaf.indices.clone(),
            _ => self.parts().flat_map(Term::free_indices).collect(),
        };
        free.retain(|index| !matches!(self, Term::Sum(summed, _) if summed.contains(index)));
        free.sort_unstable();
        free.dedup();
        free
    }

    fn has(&self, index: Index) -> bool {
        self.free_indices().contains(&index)
    }

    /// Sums an index at the product whose factors share it, else separately over each term that has it.
    fn summed(&self, index: Index, sizes: &mut Vec<u32>) -> Term {
        match self {
            _ if !self.has(index) => self.clone(),
            Term::Binary(Operator::Mul, a, b) if a.has(index) && b.has(index) => {
                let product = |a: Term, b: Term| Term::Binary(Operator::Mul, a.into(), b.into());
                let (inside, outside): (Vec<Term>, _) =
                    self.factors().into_iter().partition(|factor| factor.has(index));
                let sum = inside.into_iter().reduce(product).expect("two have it").with_own_sum(index, sizes);
                outside.into_iter().chain([sum]).reduce(product).expect("the sum is one")
            }
            Term::Access(_) => self.with_own_sum(index, sizes),
            _ => match self.map_parts(|part| part.summed(index, sizes)) {
                Term::Sum(ref outer, ref inner) if let Term::Sum(more, term) = &**inner => {
                    Term::Sum([&outer[..], more].concat(), term.clone())
                }
                term => term,
            },
        }
    }

    fn factors(&self) -> Vec<Term> {
        if let Term::Binary(Operator::Mul, a, b) = self {
            [a.factors(), b.factors()].concat()
        } else {
            vec![self.clone()]
        }
    }

    /// How many indices share an operand with this one.
    fn neighbours(&self, index: Index) -> usize {
        let sharing = self.leaves().into_iter().filter(|leaf| leaf.indices.contains(&index));
        sharing.flat_map(|leaf| &leaf.indices).collect::<FxHashSet<_>>().len()
    }

    fn with_own_sum(&self, index: Index, sizes: &mut Vec<u32>) -> Term {
        let own = sizes.len();
        sizes.push(sizes[index]);
        let rename = &mut |leaf: &Leaf| Leaf {
            indices: leaf.indices.iter().map(|&old| if old == index { own } else { old }).collect(),
            ..leaf.clone()
        };
        Term::Sum(vec![own], self.map_leaves(rename).into())
    }
}

/// A formula being read, with the name of each index and where it was first seen.
struct Reading<'a> {
    formula: Formula,
    names: Vec<(&'a str, Span)>,
}

impl<'a> Lowerer<'a> {
    /// Also gives the result.
    pub(super) fn formula(&mut self, decl: &'a FormulaDecl) -> Checked<(Formula, Rc<FieldInfo>)> {
        let formula = Formula {
            sizes: Vec::new(),
            free: Vec::new(),
            term: Term::Scalar(Value::int(0)),
            leaves: 0,
            span: decl.value.span,
        };
        let mut reading = Reading { formula, names: Vec::new() };
        let result = self.leaf(&decl.target, &mut reading)?;
        let (field, free) = (result.field, result.indices);
        if free.len() != reading.names.len() {
            return self.error(decl.target.span, "the indices on the left of a formula must be distinct");
        }
        let mut term = self.term(&decl.value, &mut reading)?;
        let Reading { mut formula, names } = reading;
        if let Some(&lacking) = free.iter().find(|&&index| !term.has(index)) {
            return self.error(names[lacking].1, format!("the right side lacks the index `{}`", names[lacking].0));
        }
        // An index hides a constant, but one that stands alone was more likely meant as that constant.
        for (index, &(name, span)) in names.iter().enumerate().skip(free.len()) {
            let uses = term.leaves().iter().flat_map(|leaf| &leaf.indices).filter(|&&own| own == index).count();
            if uses == 1
                && matches!(self.global(name, span), Some(Global::Const { .. }))
                && self.resolve(name, span)?.integer().is_some()
            {
                return self.error_with_hint(
                    span,
                    format!("`{name}` is a constant, and an index in a formula is a name that is summed over"),
                    "give the index another name",
                );
            }
        }
        if self.module[field.id].tensor().is_some_and(|tensor| tensor.is_sparse()) {
            if term.leaves().iter().any(|leaf| leaf.field.id == field.id) {
                let message = format!("the sparse result `{}` cannot be an operand too", field.name);
                return self.error_with_hint(
                    decl.value.span,
                    message,
                    "compute into a second tensor, and `swap` the two",
                );
            } else if decl.adds {
                return self
                    .error(decl.target.span, format!("`+=` needs a dense result, and `{}` is sparse", field.name));
            }
        }
        let ty = self.type_of_term(&term, formula.span)?;
        let value = self.any_value(&ty);
        self.type_given(|this| this.assigned(value, &field.element, formula.span))?;
        // The sum that leaves the fewest indices goes innermost, as `A[j, i] * (A[j, k] * x[k])` is far less work.
        let mut summed: Vec<Index> = (free.len()..names.len()).collect();
        summed.sort_by_key(|&index| term.neighbours(index));
        for index in summed {
            term = term.summed(index, &mut formula.sizes);
        }
        Ok((Formula { free, term, ..formula }, field))
    }

    /// Whether it holds a field with a name for an index. A constant's or parameter's name counts too, as an index
    /// hides it.
    fn has_index(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Index(base, indices) => {
                matches!(&base.kind, ExprKind::Name(name)
                    if matches!(self.global(name, base.span), Some(Global::Field { .. } | Global::Invalid) | None))
                    && indices.iter().any(|index| matches!(index.kind, ExprKind::Name(_)))
                    || indices.iter().any(|index| self.has_unknown_name(index))
            }
            ExprKind::Binary(_, a, b) => self.has_index(a) || self.has_index(b),
            ExprKind::Prefix(_, inner) | ExprKind::Member(inner, _) => self.has_index(inner),
            ExprKind::Call(_, args) => args.iter().any(|arg| self.has_index(&arg.value)),
            _ => false,
        }
    }

    fn has_unknown_name(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Name(name) => self.global(name, expr.span).is_none(),
            ExprKind::Binary(_, a, b) => self.has_unknown_name(a) || self.has_unknown_name(b),
            _ => false,
        }
    }

    fn term(&mut self, expr: &'a Expr, reading: &mut Reading<'a>) -> Checked<Term> {
        self.descend(expr.span, |this| match &expr.kind {
            _ if !this.has_index(expr) => this.data(expr).map(Term::Scalar),
            ExprKind::Index(..) => this.leaf(expr, reading).map(Term::Access),
            ExprKind::Prefix(Prefix::Plus, inner) => this.term(inner, reading),
            ExprKind::Prefix(Prefix::Minus, inner) => Ok(Term::Negated(this.term(inner, reading)?.into())),
            ExprKind::Binary(Operator::Div, _, divisor) if this.has_index(divisor) => this.error_with_hint(
                divisor.span,
                "a formula can divide only by something with no index",
                "keep the reciprocals in a field, and multiply",
            ),
            &ExprKind::Binary(op @ (Operator::Add | Operator::Sub | Operator::Mul | Operator::Div), ref a, ref b) => {
                let (a, b) = (this.term(a, reading), this.term(b, reading));
                Ok(Term::Binary(op, a?.into(), b?.into()))
            }
            _ => this.error_with_hint(
                expr.span,
                "a formula combines indexed fields with `+`, `-`, `*` and `/` only",
                "compute the rest into a field first",
            ),
        })
    }

    fn leaf(&mut self, expr: &'a Expr, reading: &mut Reading<'a>) -> Checked<Leaf> {
        let (base, written) =
            if let ExprKind::Index(base, indices) = &expr.kind { (&**base, &indices[..]) } else { (expr, &[][..]) };
        let value = if matches!(base.kind, ExprKind::Name(_)) { self.field_or_value(base)? } else { Value::nothing() };
        let Some(field) = self.as_field(&value) else {
            return self.error(base.span, "expected a field with names for its indices, as `y[i]`");
        };
        if written.len() != field.shape.len() {
            return self.error(
                expr.span,
                format!("`{}` has rank {}, but its index has rank {}", field.name, field.shape.len(), written.len()),
            );
        }
        let indices = self.each(written.iter().zip(&field.shape), |this, (index, &size)| {
            let ExprKind::Name(name) = &index.kind else {
                return this.error(index.span, "an index in a formula is a plain name, as `i`");
            };
            let Some(known) = reading.names.iter().position(|known| known.0 == name) else {
                reading.names.push((name, index.span));
                reading.formula.sizes.push(size);
                return Ok(reading.names.len() - 1);
            };
            let (earlier, first) = (reading.formula.sizes[known], reading.names[known].1);
            if earlier != size {
                let message =
                    format!("the sizes differ: `{name}` counts to {size} in `{}`, and to {earlier} before", field.name);
                return Err(this.report(Diagnostic::new(index.span, message).note(first, format!("{earlier} here"))));
            }
            Ok(known)
        })?;
        Ok(reading.formula.leaf(field, indices))
    }

    pub(super) fn type_of_term(&mut self, term: &Term, span: Span) -> Checked<Type> {
        self.type_given(|this| this.sample_of(term, span))
    }

    fn sample_of(&mut self, term: &Term, span: Span) -> Checked<Value> {
        match term {
            Term::Access(Leaf { field, .. })
                if field.element.number().is_none_or(|(_, scalar)| scalar.kind == BOOL) =>
            {
                self.error(
                    span,
                    format!("a formula takes fields of numbers, and {} is {}", field.title(), field.describe()),
                )
            }
            Term::Access(leaf) => Ok(self.any_value(&leaf.field.element)),
            Term::Scalar(value) => Ok(value.clone()),
            Term::Negated(inner) | Term::Sum(_, inner) => self.sample_of(inner, span),
            Term::Binary(op, a, b) => {
                let (a, b) = (self.sample_of(a, span)?, self.sample_of(b, span)?);
                self.binary(*op, a, b, span)
            }
        }
    }
}
