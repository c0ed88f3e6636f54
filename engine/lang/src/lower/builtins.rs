//! The part of the library that cannot be written in the scene language.

use std::ops::RangeInclusive;

use vortica_ir::{Const, Input, Inst, Piece, ReduceOp, Span, Ty, UnaryOp};

use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::{Arg, Expr, ExprKind, NodeWord, Operator};
use crate::types::{BOOL, F32, F64, I32, Kind, Shape, Type};
use crate::value::{Atom, Value};

pub(super) struct Builtin {
    pub name: &'static str,
    arity: RangeInclusive<usize>,
    action: Action,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Works on the values of its arguments.
    Values(fn(&mut Lowerer, Vec<Value>, Span) -> Checked<Value>),
    /// Looks at its arguments as they are written.
    Written(for<'a> fn(&mut Lowerer<'a>, &[&'a Expr], Span) -> Checked<Value>),
    /// One operation on each component.
    Unary(UnaryOp),
    /// Combines the components of one argument, or several arguments by component.
    Fold(Operator),
    Atomic(ReduceOp),
}

pub(super) const MANY: usize = usize::MAX;

pub(super) const fn builtin(name: &'static str, arity: RangeInclusive<usize>, action: Action) -> Builtin {
    Builtin { name, arity, action }
}

pub(super) static BUILTINS: &[Builtin] = {
    use Action::*;
    &[
        builtin("abs", 1..=1, Unary(UnaryOp::Abs)),
        builtin("floor", 1..=1, Unary(UnaryOp::Floor)),
        builtin("ceil", 1..=1, Unary(UnaryOp::Ceil)),
        builtin("round", 1..=1, Unary(UnaryOp::Round)),
        builtin("trunc", 1..=1, Unary(UnaryOp::Trunc)),
        builtin("sqrt", 1..=1, Unary(UnaryOp::Sqrt)),
        builtin("rsqrt", 1..=1, Unary(UnaryOp::Rsqrt)),
        builtin("min", 1..=MANY, Fold(Operator::Min)),
        builtin("max", 1..=MANY, Fold(Operator::Max)),
        builtin("sum", 1..=1, Fold(Operator::Add)),
        builtin("any", 1..=1, Fold(Operator::Or)),
        builtin("all", 1..=1, Fold(Operator::And)),
        builtin("where", 3..=3, Values(|this, values, span| this.choose(&values, span))),
        builtin("identity", 1..=1, Written(|this, args, _| this.identity(args[0]))),
        builtin("rows", 1..=MANY, Values(|this, values, span| this.stack_rows(values, span))),
        builtin(
            "columns",
            1..=MANY,
            Values(|this, values, span| this.stack_rows(values, span).and_then(|m| this.transposed(&m, span))),
        ),
        builtin("transpose", 1..=1, Values(|this, values, span| this.transposed(&values[0], span))),
        builtin("shape", 1..=1, Written(|this, args, _| this.shape(args[0]))),
        builtin("len", 1..=1, Written(|this, args, _| this.length(args[0]))),
        builtin(
            "sample",
            2..=2,
            Written(|this, args, span| {
                let (grid, position) = (this.place(args[0]), this.expr(args[1]));
                let grid = grid?;
                this.lift(vec![position?], "sample", span, |this, position| this.sample(grid, &position[0], span))
            }),
        ),
        builtin("swap", 2..=2, Written(|this, args, span| this.swap(args, span))),
        builtin("atomic_add", 2..=2, Atomic(ReduceOp::Add)),
        builtin("atomic_min", 2..=2, Atomic(ReduceOp::Min)),
        builtin("atomic_max", 2..=2, Atomic(ReduceOp::Max)),
        builtin("is_active", 1..=1, Written(|this, args, _| this.is_active(args[0]))),
        builtin("active_count", 1..=1, Written(|this, args, span| this.active_count(args[0], span))),
        builtin("deactivate", 1..=1, Written(|this, args, _| this.deactivate(args[0]))),
        builtin("clear", 1..=1, Written(|this, args, span| this.clear(args[0], span))),
        builtin("append", 2..=2, Written(|this, args, span| this.append(args, span))),
        builtin("nnz", 1..=1, Written(|this, args, span| this.active_count(args[0], span))),
        builtin("insert", 2..=2, Written(|this, args, span| this.insert(args, span))),
        builtin("pack", 1..=1, Written(|this, args, span| this.pack(args[0], span))),
        builtin(
            "random_u32",
            0..=0,
            Values(|this, _, span| this.next_draw(span).and_then(|draw| this.call_library("_random_bits", draw, span))),
        ),
        builtin("key", 1..=1, Written(|this, args, span| this.key(args[0], Input::Key, span))),
        builtin("key_pressed", 1..=1, Written(|this, args, span| this.key(args[0], Input::KeyPressed, span))),
        builtin("press", 1..=1, Written(|this, args, span| this.press(args[0], span))),
        builtin("stop", 0..=0, Written(|this, _, span| this.stop(span))),
        builtin(
            "print",
            0..=MANY,
            Written(|this, args, span| {
                this.each(args, |this, arg| this.data_or_text(arg)).and_then(|values| this.print(&values, span))
            }),
        ),
        builtin("advance", 1..=1, Written(|this, args, span| this.advance(args[0], span))),
        builtin("camera.ray", 1..=1, Values(|this, values, span| this.camera_ray(values[0].clone(), span))),
    ]
};

pub(super) fn find(name: &str) -> Option<&'static Builtin> {
    BUILTINS.iter().chain(super::intrinsics::INTRINSICS).find(|builtin| builtin.name == name)
}

pub(super) fn sizes(shape: Shape) -> Vec<i64> {
    match shape {
        Shape::Single => Vec::new(),
        Shape::Vector(size) => vec![size as i64],
        Shape::Matrix(rows, columns) => vec![rows as i64, columns as i64],
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn call_builtin(
        &mut self,
        builtin: &Builtin,
        args: &'a [Arg],
        span: Span,
        is_used: bool,
    ) -> Checked<Value> {
        let name = builtin.name;
        self.check_arity(builtin, args, span)?;
        match builtin.action {
            Action::Written(action) => action(self, &args.iter().map(|arg| &arg.value).collect::<Vec<_>>(), span),
            Action::Values(_) | Action::Unary(_) | Action::Fold(_) => {
                self.positional(name, args).and_then(|values| self.apply_builtin(builtin, values, span))
            }
            Action::Atomic(op) => {
                let (place, value) = (self.assignable(&args[0].value), self.expr(&args[1].value));
                let change = self.change_for(place.as_ref().map_err(|&failed| failed)?, value?, args[1].value.span)?;
                if op != ReduceOp::Add && change.ty.number().is_some_and(|(_, scalar)| scalar.is_complex) {
                    return self.error(span, "complex numbers have no order");
                }
                self.update(&place?, op, &change, is_used)
            }
        }
    }

    /// One that works on the values of its arguments. Unless it is the library's own, it applies to each element of a
    /// field.
    pub(super) fn apply_builtin(&mut self, builtin: &Builtin, values: Vec<Value>, span: Span) -> Checked<Value> {
        let name = builtin.name;
        let apply = |this: &mut Self, mut values: Vec<Value>| match builtin.action {
            Action::Values(action) => action(this, values, span),
            Action::Unary(op) => this.unary_function(name, op, values.remove(0), span),
            Action::Fold(op) => this.fold_function(name, op, values, span),
            Action::Written(_) | Action::Atomic(_) => unreachable!("it looks at how its arguments are written"),
        };
        if name.starts_with('_') { apply(self, values) } else { self.lift(values, name, span, apply) }
    }

    pub(super) fn check_arity(&mut self, builtin: &Builtin, args: &[Arg], span: Span) -> Checked<()> {
        let (name, least) = (builtin.name, *builtin.arity.start());
        self.forbid_names(name, args)?;
        if builtin.arity.contains(&args.len()) {
            return Ok(());
        }
        let (bound, plural) =
            (if *builtin.arity.end() == MANY { "at least " } else { "" }, if least == 1 { "" } else { "s" });
        self.error(span, format!("`{name}` takes {bound}{least} argument{plural}, but is given {}", args.len()))
    }

    fn unary_function(&mut self, name: &str, op: UnaryOp, value: Value, span: Span) -> Checked<Value> {
        let scalar = self.number(&value, name, span)?.1;
        match (op, scalar.kind) {
            (UnaryOp::Abs | UnaryOp::Sqrt, _) if scalar.is_complex => self.call_library(name, vec![value], span),
            _ if scalar.is_complex || scalar.kind == BOOL => {
                self.error(span, format!("`{name}` cannot take {}", value.ty))
            }
            (UnaryOp::Sqrt | UnaryOp::Rsqrt, kind) => self
                .with_kind(&value, self.usable(kind.real()), false, span)
                .and_then(|real| self.map_atoms(&real, op, span)),
            (UnaryOp::Abs, Kind::Int | I32) | (_, Kind::Real | Kind::Open | F32 | F64) => {
                self.map_atoms(&value, op, span)
            }
            _ => Ok(value),
        }
    }

    fn fold_function(&mut self, name: &str, op: Operator, values: Vec<Value>, span: Span) -> Checked<Value> {
        let values = match &values[..] {
            [only] if matches!(only.ty, Type::Array(..)) => only.parts(),
            [only] => self.number(only, name, span).map(|_| only.components())?,
            _ => values,
        };
        let is_bool = self.number(&values[0], name, span)?.1.kind == BOOL;
        match (matches!(op, Operator::And | Operator::Or), is_bool) {
            (true, false) => self.error_with_hint(
                span,
                format!("`{name}` takes bools, not {}", values[0].ty),
                "compare it, as in `v != 0`",
            ),
            (false, true) => self.error_with_hint(
                span,
                format!("`{name}` takes numbers, not bools"),
                "convert them first, as in `ivec3(flags)`",
            ),
            _ if op == Operator::Add => self.sum_of_values(values, span),
            _ => self.fold_values(op, values, span),
        }
    }

    fn choose(&mut self, values: &[Value], span: Span) -> Checked<Value> {
        let [cond, a, b] = values else { unreachable!("the arity was checked") };
        let (shape, scalar) = self.number(cond, "where", span)?;
        let Some(ty) = self.join_types(&a.ty, &b.ty).filter(|ty| ty.is_data() && scalar.kind == BOOL) else {
            return self.error(
                span,
                format!("`where` takes a bool and two values of one type, not {}, {} and {}", cond.ty, a.ty, b.ty),
            );
        };
        if shape != Shape::Single {
            let values = [cond.clone(), self.assigned(a.clone(), &ty, span)?, self.assigned(b.clone(), &ty, span)?];
            return self.by_component(&values, "where", span, |this, components| this.choose(&components, span));
        }
        let is_choice = |value: &Value| value.atoms.iter().any(|atom| matches!(atom, Atom::Choice(_)));
        let ty = if is_choice(a) || is_choice(b) { self.settled(&ty) } else { ty };
        let (a, b) = (self.assigned(a.clone(), &ty, span)?, self.assigned(b.clone(), &ty, span)?);
        let out = &mut self.body.out;
        let atoms = a.atoms.into_iter().zip(b.atoms).map(|pair| match pair {
            (Atom::Typed(a), Atom::Typed(b)) => Atom::Typed(out.select(cond.operand(), a, b)),
            (a, b) => Atom::choice(out.select(cond.operand(), 0.into(), 1.into()), vec![a, b]),
        });
        Ok(Value { atoms: atoms.collect(), ty })
    }

    fn identity(&mut self, size: &'a Expr) -> Checked<Value> {
        let size = self.size(size, "the size of `identity`", Shape::MAX_COMPONENTS.isqrt() as i64)?;
        let kind = self.real_kind();
        let entries = (0..size * size).map(|k| Const::number(kind.settled(), f64::from(k % (size + 1) == 0)).into());
        Ok(Value::from_operands(Type::Number(Shape::Matrix(size, size), kind.into()), entries))
    }

    /// The sizes of a field's axes, or of a vector, matrix, array or tuple, and whether it is a field.
    fn measure(&mut self, place: Place, expr: &Expr) -> Checked<(Vec<i64>, bool)> {
        match (place.root, place.ty) {
            (Root::Field(field), _) => Ok((field.shape.iter().map(|&size| size.into()).collect(), true)),
            (Root::Element(element), _) if element.field.shape.is_empty() && matches!(expr.kind, ExprKind::Name(_)) => {
                Ok((Vec::new(), true))
            }
            (Root::Line(_), _) => self.error(place.span, "only a list's `len` can be taken without its last index"),
            (_, Type::Number(shape, _)) if shape != Shape::Single => Ok((sizes(shape), false)),
            (_, Type::Array(_, length)) => Ok((vec![length as i64], false)),
            (_, Type::Tuple(parts)) => Ok((vec![parts.len() as i64], false)),
            (_, other) => self.error(place.span, format!("{other} has no size to measure")),
        }
    }

    fn shape(&mut self, expr: &'a Expr) -> Checked<Value> {
        let (sizes, _) = self.place(expr).and_then(|place| self.measure(place, expr))?;
        let ty = match sizes.len() {
            0 => return self.error(expr.span, "a field of rank 0 has no shape"),
            1 => I32.into(),
            rank => Type::vector(rank, I32),
        };
        Ok(Value::from_operands(ty, sizes.into_iter().map(|size| (size as i32).into())))
    }

    fn length(&mut self, expr: &'a Expr) -> Checked<Value> {
        let place = self.place(expr)?;
        if let Root::Field(field) = &place.root
            && field.shape.len() == 1
            && self.is_declared_under(field, |word| word == NodeWord::Dynamic)
        {
            self.needs_field(field, expr.span)?;
        }
        if let Some(list) = self.as_list(&place) {
            return Ok(Value::typed(Ty::I32, self.list_length(&list, expr.span)?));
        }
        let (sizes, is_field) = self.measure(place, expr)?;
        let product = sizes.iter().try_fold(1, |product: i64, &size| product.checked_mul(size));
        if is_field { product } else { Some(sizes[0]) }
            .map_or_else(|| self.error(expr.span, "this length overflows 64 bits"), |length| Ok(Value::int(length)))
    }

    fn swap(&mut self, args: &[&'a Expr], span: Span) -> Checked<Value> {
        self.needs_serial_kernel("`swap`", span)?;
        let fields = self.each(args, |this, arg| match this.field_or_value(arg)?.ty {
            Type::Field(field) if this.is_field_value(&this.field(field)) => this.error_with_hint(
                arg.span,
                "`swap` changes its fields, and this is a field value",
                "copy it into a local field with `var`",
            ),
            Type::Field(field) => Ok(this.field(field)),
            other => this.error_with_hint(
                arg.span,
                format!("`swap` takes whole fields, but this is {other}"),
                "for values, write `a, b = b, a`",
            ),
        })?;
        let (a, b) = (&fields[0], &fields[1]);
        let is_alike = |ty: &Ty| a.element.closed(*ty) == b.element.closed(*ty);
        if a.shape != b.shape || ![Ty::F32, Ty::F64].iter().any(is_alike) {
            let message = format!(
                "`swap` needs one type and shape, but `{}` is {} and `{}` is {}",
                a.name,
                a.describe(),
                b.name,
                b.describe()
            );
            return self.error(span, message);
        }
        if self.is_held(a.id) || self.is_held(b.id) || a.element != b.element {
            return self.swap_by_assigning([a, b], span);
        } else if [a, b].iter().any(|field| self.module[field.id].tensor().is_some()) {
            return self.swap_tensors([a, b], span);
        } else if self.is_list(a.id) || self.module[a.id].sparse_path() != self.module[b.id].sparse_path() {
            return self.swap_sparse([a, b].map(|field| Value::field(field.id)), span);
        }
        let site = self.site(span, vec![Piece::Text("swap".into())]);
        self.when_reached(Inst::Swap(a.id, b.id, site));
        // What is written to a local field is not checked.
        let mut filled = [(a.id, b.id), (b.id, a.id)].into_iter().filter(|&(_, from)| self.module[from].is_temporary());
        filled.next().map_or(Ok(()), |(field, _)| self.scan_for_nan(field, span)).map(|()| Value::nothing())
    }
}
