//! A formula as a tree of terms, and how each sum is put as deep inside it as it can go.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use vortica_ir::{FieldId, Span};

use crate::diagnostic::Checked;
use crate::syntax::ast::Operator;
use crate::values::convert::{any_value, type_given};
use crate::values::matrices::transposed;
use crate::values::operators::binary;
use crate::values::{BOOL, Context, FieldType, Shape, Type, Value};

/// A `formula` declaration.
pub struct Equation {
    pub name: Rc<str>,
    pub result: Rc<FieldType>,
    /// Whether it is written with `+=`.
    pub adds: bool,
    pub formula: Formula,
    /// Of the left side.
    pub target: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Assemble,
    Compute,
    Both,
}

/// Each sum has indices of its own, even where two are written with one name.
pub type Index = usize;

#[derive(Clone)]
pub struct Leaf {
    /// Numbers the places where the formula names a field.
    pub id: usize,
    pub field: Rc<FieldType>,
    /// Of each axis.
    pub indices: Vec<Index>,
    /// A tensor with the same entries in another order, whose values are positions in the field.
    pub transposed: Option<FieldId>,
    /// Whether each element is transposed, if it is a matrix.
    pub is_flipped: bool,
}

impl Leaf {
    /// What an element gives in its place.
    pub fn value(&self, cx: &mut impl Context, element: Value, span: Span) -> Checked<Value> {
        let is_block = matches!(element.ty, Type::Number(Shape::Matrix(..), _));
        if self.is_flipped && is_block { transposed(cx, &element, span) } else { Ok(element) }
    }
}

#[derive(Clone)]
pub enum Term {
    Access(Leaf),
    /// What has no index, by its place among the formula's scalars, until [`Term::with_scalars`] puts those in.
    Argument(usize),
    Scalar(Value),
    Negated(Rc<Term>),
    Binary(Operator, Rc<Term>, Rc<Term>),
    Sum(Vec<Index>, Rc<Term>),
}

#[derive(Clone)]
pub struct Formula {
    /// Of each index.
    pub sizes: Vec<u32>,
    /// Of each axis of the result.
    pub free: Vec<Index>,
    pub term: Term,
    pub leaves: usize,
    pub span: Span,
}

impl Formula {
    pub fn leaf(&mut self, field: Rc<FieldType>, indices: Vec<Index>) -> Leaf {
        self.leaves += 1;
        Leaf { id: self.leaves - 1, field, indices, transposed: None, is_flipped: false }
    }

    /// The product of some fields, summed over index 0. Each lists the index of each of its axes, and the others count
    /// from 1.
    pub fn contraction(factors: &[(&Rc<FieldType>, &[Index])], span: Span) -> Formula {
        let mut sizes: Vec<(Index, u32)> =
            factors.iter().flat_map(|(field, indices)| indices.iter().copied().zip(field.shape.clone())).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let (free, sizes) = ((1..sizes.len()).collect(), sizes.into_iter().map(|(_, size)| size).collect());
        let mut formula = Formula { sizes, free, term: Term::Argument(0), leaves: 0, span };
        let leaves = factors
            .iter()
            .map(|&(field, indices)| Term::Access(formula.leaf(field.clone(), indices[..field.shape.len()].into())));
        let product = leaves.reduce(|a, b| Term::product(a, b, &[])).expect("a factor");
        Formula { term: Term::Sum(vec![0], product.into()), ..formula }
    }

    /// Sums over each index that the result lacks. The sum that leaves the fewest indices goes innermost, as
    /// `A[j, i] * (A[j, k] * x[k])` is far less work.
    pub fn place_sums(&mut self) {
        let mut summed: Vec<Index> = (self.free.len()..self.sizes.len()).collect();
        summed.sort_by_key(|&index| self.term.neighbours(index));
        for index in summed {
            self.term = self.term.summed(index, &mut self.sizes);
        }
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
    /// A block multiplies a vector or another block as a matrix does. `scalars` has the type of each argument.
    pub fn product(a: Term, b: Term, scalars: &[&Type]) -> Term {
        let op = if a.rank(scalars) * b.rank(scalars) >= 2 { Operator::MatMul } else { Operator::Mul };
        Term::Binary(op, a.into(), b.into())
    }

    /// Of its values: 1 for vectors, and 2 for matrices.
    fn rank(&self, scalars: &[&Type]) -> usize {
        let of = |ty: &Type| ty.number().map_or(0, |(shape, _)| shape.sizes().len());
        let parts = self.parts().map(|part| part.rank(scalars));
        match self {
            Term::Access(leaf) => of(&leaf.field.element),
            &Term::Argument(position) => of(scalars[position]),
            Term::Binary(Operator::MatMul, ..) => parts.sum::<usize>().saturating_sub(2),
            _ => parts.max().unwrap_or(0),
        }
    }
    pub fn parts(&self) -> impl Iterator<Item = &Term> {
        match self {
            Term::Access(_) | Term::Argument(_) | Term::Scalar(_) => [None, None],
            Term::Negated(inner) | Term::Sum(_, inner) => [Some(&**inner), None],
            Term::Binary(_, a, b) => [Some(&**a), Some(&**b)],
        }
        .into_iter()
        .flatten()
    }

    pub fn try_map_parts<E>(&self, mut change: impl FnMut(&Term) -> Result<Term, E>) -> Result<Term, E> {
        Ok(match self {
            Term::Access(_) | Term::Argument(_) | Term::Scalar(_) => self.clone(),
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

    pub fn with_scalars(&self, scalars: &[Value]) -> Term {
        if let &Term::Argument(position) = self {
            Term::Scalar(scalars[position].clone())
        } else {
            self.map_parts(|part| part.with_scalars(scalars))
        }
    }

    pub fn ty(&self, cx: &mut impl Context, span: Span) -> Checked<Type> {
        type_given(cx, |cx| self.sample(cx, span))
    }

    fn sample(&self, cx: &mut impl Context, span: Span) -> Checked<Value> {
        match self {
            Term::Access(Leaf { field, .. })
                if field.element.number().is_none_or(|(_, scalar)| scalar.kind == BOOL) =>
            {
                cx.error(
                    span,
                    format!("a formula takes fields of numbers, and {} is {}", field.title(), field.describe()),
                )
            }
            Term::Access(leaf) => {
                let element = any_value(cx, &leaf.field.element);
                leaf.value(cx, element, span)
            }
            Term::Argument(_) => unreachable!("the scalars have been put in"),
            Term::Scalar(value) => Ok(value.clone()),
            Term::Negated(inner) | Term::Sum(_, inner) => inner.sample(cx, span),
            Term::Binary(op, a, b) => {
                let (a, b) = (a.sample(cx, span)?, b.sample(cx, span)?);
                binary(cx, *op, a, b, span)
            }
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

    pub fn has(&self, index: Index) -> bool {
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
            // These factors keep their order.
            Term::Binary(Operator::MatMul, a, b) if a.has(index) && b.has(index) => self.with_own_sum(index, sizes),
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
