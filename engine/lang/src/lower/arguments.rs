//! The arguments of a call: by position or by name, and by value or by reference.

use vortica_ir::Span;

use super::place::Root;
use super::{Checked, Lowerer};
use crate::ast::{Arg, Expr, ExprKind};
use crate::diagnostic::suggestion;
use crate::value::Value;

impl<'a> Lowerer<'a> {
    /// Evaluates the arguments as they are written, and returns them with their spans in the order of `names`. Where
    /// `is_by_reference`, a field is passed on as it is. The others are operands, as of an operator.
    pub(super) fn arranged(
        &mut self,
        callee: &str,
        names: &[&str],
        args: &'a [Arg],
        span: Span,
        is_by_reference: impl Fn(usize) -> bool,
    ) -> Checked<Vec<(Value, Span)>> {
        let signature = || format!("it is `{callee}({})`", names.join(", "));
        if args.len() != names.len() {
            let plural = if names.len() == 1 { "" } else { "s" };
            let message = format!("`{callee}` takes {} argument{plural}, but is given {}", names.len(), args.len());
            return self.error_with_hint(span, message, signature());
        }
        if let Some(late) = args.iter().skip_while(|arg| arg.name.is_none()).find(|arg| arg.name.is_none()) {
            return self.error(late.value.span, "an argument after a named one needs its name too");
        }
        let mut is_given = vec![false; names.len()];
        let positions = self.each(args.iter().enumerate(), |this, (k, arg)| {
            let position = match &arg.name {
                None => k,
                Some(name) => names.iter().position(|known| *known == name.text).map_or_else(
                    || {
                        let hint = suggestion(&name.text, names.iter().copied()).unwrap_or_else(signature);
                        this.error_with_hint(name.span, format!("`{callee}` has nothing called `{}`", name.text), hint)
                    },
                    Ok,
                )?,
            };
            if std::mem::replace(&mut is_given[position], true) {
                return this.error(arg.value.span, format!("`{}` is given twice", names[position]));
            }
            Ok(position)
        })?;
        let exprs: Vec<&Expr> = args.iter().map(|arg| &arg.value).collect();
        let values = self.operands(&exprs, |k| is_by_reference(positions[k]))?;
        let mut placed: Vec<_> = positions.into_iter().zip(values).zip(exprs).collect();
        placed.sort_by_key(|&((position, _), _)| position);
        Ok(placed.into_iter().map(|((_, value), expr)| (value, self.scene_span(expr.span))).collect())
    }

    pub(super) fn positional(&mut self, callee: &str, args: &'a [Arg]) -> Checked<Vec<Value>> {
        self.forbid_names(callee, args)?;
        self.operands(&args.iter().map(|arg| &arg.value).collect::<Vec<_>>(), |_| false)
    }

    pub(super) fn forbid_names(&mut self, callee: &str, args: &[Arg]) -> Checked<()> {
        match args.iter().find_map(|arg| arg.name.as_ref()) {
            Some(name) => self.error(name.span, format!("`{callee}` has no argument called `{}`", name.text)),
            None => Ok(()),
        }
    }

    /// A reference, if the expression names a field, also one of rank 0.
    pub(super) fn field_or_value(&mut self, expr: &'a Expr) -> Checked<Value> {
        let place = self.place(expr)?;
        match (&place.root, &expr.kind) {
            (Root::Element(element), ExprKind::Name(_)) => Ok(Value::field(element.field.id)),
            _ => self.read(place),
        }
    }
}
