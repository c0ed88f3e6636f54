//! Reads a formula's index notation into terms.

use std::rc::Rc;

use vortica_ir::Span;

use super::assignments::note_change;
use super::body::Body;
use super::expressions::{by_reference, data};
use super::globals;
use super::whole::on_fields;
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report};
use crate::names::{Global, GlobalKind, Meaning, Names};
use crate::syntax::ast::{self, ExprKind as Written, FormulaDecl, Operator, Prefix};
use crate::typed::terms::{Equation, Formula, Leaf, Phase, Term};
use crate::typed::{Expr, FieldOperation, Need};
use crate::values::convert::{any_value, assigned};
use crate::values::{FieldType, Shape, Type, Value};

struct Reading<'w> {
    formula: Formula,
    /// Each index, where it was first seen.
    indices: Vec<(&'w str, Span)>,
    scalars: Vec<Expr>,
}

pub(super) fn call(body: &mut Body, global: &Global, decl: &FormulaDecl, phase: Phase, span: Span) -> Checked<Expr> {
    body.checker.instances.borrow_mut().checked.insert(decl.name.span);
    body.require(Need::Kernel, span, || format!("a call of the formula `{}`", decl.name.text))?;
    let formula =
        Formula { sizes: Vec::new(), free: Vec::new(), term: Term::Argument(0), leaves: 0, span: decl.value.span };
    let mut reading = Reading { formula, indices: Vec::new(), scalars: Vec::new() };
    let Leaf { field: result, indices: free, .. } = reading.leaf(body, &decl.target)?;
    if free.len() != reading.indices.len() {
        return body.error(decl.target.span, "the indices on the left of a formula must be distinct");
    }
    let term = reading.term(body, &decl.value)?;
    reading.formula = Formula { free, term, ..reading.formula };
    reading.check_indices(body)?;
    reading.check_result(body, decl, &result)?;
    reading.formula.place_sums();
    note_change(body, &result, span)?;
    let name = global.full_name.as_str().into();
    let equation = Equation { name, result, adds: decl.adds, formula: reading.formula, target: decl.target.span };
    Ok(on_fields(FieldOperation::Equation(Rc::new(equation), phase), reading.scalars, Value::nothing(), span))
}

impl<'w> Reading<'w> {
    fn check_indices(&self, body: &mut Body) -> Checked<()> {
        let Formula { free, term, .. } = &self.formula;
        if let Some((name, span)) = free.iter().find(|&&index| !term.has(index)).map(|&index| self.indices[index]) {
            return body.error(span, format!("the right side lacks the index `{name}`"));
        }
        // An index hides a constant, but one that stands alone was more likely meant as that constant.
        for (index, &(name, span)) in self.indices.iter().enumerate().skip(free.len()) {
            let uses = term.leaves().iter().flat_map(|leaf| &leaf.indices).filter(|&&own| own == index).count();
            if let Some(global @ Global { kind: GlobalKind::Const { .. }, .. }) =
                body.checker.names.global(span).filter(|_| uses == 1)
                && globals::resolve(body.checker, global, span)?.integer().is_some()
            {
                let message =
                    format!("`{name}` is a constant, and an index in a formula is a name that is summed over");
                return body.error_with_hint(span, message, "give the index another name");
            }
        }
        Ok(())
    }

    fn check_result(&self, body: &mut Body, decl: &FormulaDecl, result: &FieldType) -> Checked<()> {
        let Formula { term, span, .. } = &self.formula;
        if result.is_sparse_tensor() && term.leaves().iter().any(|leaf| leaf.field.id == result.id) {
            let message = format!("the sparse result `{}` cannot be an operand too", result.name);
            return body.error_with_hint(*span, message, "compute into a second tensor, and `swap` the two");
        } else if result.is_sparse_tensor() && decl.adds {
            return body.error(decl.target.span, format!("`+=` needs a dense result, and `{}` is sparse", result.name));
        }
        body.sketching(&self.scalars.iter().map(|scalar| &scalar.sketch).collect::<Vec<_>>(), |body, scalars| {
            let ty = term.with_scalars(&scalars).ty(body, *span)?;
            let value = any_value(body, &ty);
            assigned(body, value, &result.element, *span).map(drop)
        })
    }

    fn term(&mut self, body: &mut Body, written: &'w ast::Expr) -> Checked<Term> {
        let (checker, names) = (body.checker, body.checker.names);
        checker.descend(written.span, || match &written.kind {
            _ if !has_index(names, written) => {
                self.scalars.push(data(body, written)?);
                Ok(Term::Argument(self.scalars.len() - 1))
            }
            Written::Index(..) => self.leaf(body, written).map(Term::Access),
            Written::Prefix(Prefix::Plus, inner) => self.term(body, inner),
            Written::Prefix(Prefix::Minus, inner) => Ok(Term::Negated(self.term(body, inner)?.into())),
            Written::Binary(Operator::Div, _, divisor) if has_index(names, divisor) => {
                let hint = "keep the reciprocals in a field, and multiply";
                body.error_with_hint(divisor.span, "a formula can divide only by something with no index", hint)
            }
            Written::Binary(Operator::Mul, a, b) => {
                let (a, b) = (self.term(body, a), self.term(body, b));
                Ok(Term::product(a?, b?, &self.scalars.iter().map(Expr::ty).collect::<Vec<_>>()))
            }
            &Written::Binary(op @ (Operator::Add | Operator::Sub | Operator::MatMul | Operator::Div), ref a, ref b) => {
                let (a, b) = (self.term(body, a), self.term(body, b));
                Ok(Term::Binary(op, a?.into(), b?.into()))
            }
            Written::Call(callee, args)
                if let [ast::Arg { name: None, value: block @ ast::Expr { kind: Written::Index(..), .. } }] =
                    &args[..]
                    && callee.last_name() == Some("transpose")
                    && names.meaning(callee.span) == Some(Meaning::BuiltIn) =>
            {
                let leaf = self.leaf(body, block)?;
                if !matches!(leaf.field.element, Type::Number(Shape::Matrix(..), _)) {
                    let hint = "to transpose the whole field, exchange its indices";
                    return body.error_with_hint(written.span, "in a formula, `transpose` takes one block", hint);
                }
                Ok(Term::Access(Leaf { is_flipped: true, ..leaf }))
            }
            _ => {
                let message = "a formula combines indexed fields with `+`, `-`, `*`, `@` and `/` only";
                body.error_with_hint(written.span, message, "compute the rest into a field first")
            }
        })
    }

    fn leaf(&mut self, body: &mut Body, written: &'w ast::Expr) -> Checked<Leaf> {
        let (base, indices) = if let Written::Index(base, indices) = &written.kind {
            (&**base, &indices[..])
        } else {
            (written, &[][..])
        };
        let value = body.checker.names.meaning(base.span).map(|_| by_reference(body, base)).transpose()?;
        let Some(field) = value.as_ref().and_then(Expr::as_field) else {
            return body.error(base.span, "expected a field with names for its indices, as `y[i]`");
        };
        if indices.len() != field.shape.len() {
            let message =
                format!("`{}` has rank {}, but its index has rank {}", field.name, field.shape.len(), indices.len());
            return body.error(written.span, message);
        }
        let indices = body.each(indices.iter().zip(&field.shape), |body, (index, &size)| {
            let Written::Name(name) = &index.kind else {
                return body.error(index.span, "an index in a formula is a plain name, as `i`");
            };
            let Some(known) = self.indices.iter().position(|known| known.0 == name) else {
                self.indices.push((name, index.span));
                self.formula.sizes.push(size);
                return Ok(self.indices.len() - 1);
            };
            let (earlier, first) = (self.formula.sizes[known], self.indices[known].1);
            if earlier != size {
                let message =
                    format!("the sizes differ: `{name}` counts to {size} in `{}`, and to {earlier} before", field.name);
                return Err(body.report(Diagnostic::new(index.span, message).note(first, format!("{earlier} here"))));
            }
            Ok(known)
        })?;
        Ok(self.formula.leaf(field.clone(), indices))
    }
}

/// Whether it holds a field with a name for an index. A constant's or parameter's name counts too, as an index hides it.
fn has_index(names: &Names, written: &ast::Expr) -> bool {
    crate::with_stack(|| match &written.kind {
        Written::Index(base, indices) => {
            let is_field = |global: &Global| matches!(global.kind, GlobalKind::Field { .. } | GlobalKind::Invalid);
            let may_be_field = names.meaning(base.span).is_some() && names.global(base.span).is_none_or(is_field);
            (may_be_field && indices.iter().any(|index| matches!(index.kind, Written::Name(_))))
                || indices.iter().any(|index| has_undeclared_name(names, index))
        }
        Written::Binary(_, a, b) => has_index(names, a) || has_index(names, b),
        Written::Prefix(_, inner) | Written::Member(inner, _) => has_index(names, inner),
        Written::Call(_, args) => args.iter().any(|arg| has_index(names, &arg.value)),
        _ => false,
    })
}

fn has_undeclared_name(names: &Names, written: &ast::Expr) -> bool {
    match &written.kind {
        Written::Name(_) => !matches!(names.meaning(written.span), Some(Meaning::Global(_))),
        Written::Binary(_, a, b) => has_undeclared_name(names, a) || has_undeclared_name(names, b),
        _ => false,
    }
}
