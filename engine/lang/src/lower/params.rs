//! Parameters: their types, defaults and controls.

use vortica_ir::{Const, Control, Expr as IrExpr, Input, Span, Ty};

use super::globals::Global;
use super::{Checked, Lowerer};
use crate::ast::{Expr, ExprKind, ParamDecl, Range};
use crate::types::{F64, I32, Kind, Shape, Type};
use crate::value::Value;

impl<'a> Lowerer<'a> {
    /// Fills in the module's entry, and returns the default.
    pub(super) fn resolve_param(&mut self, decl: &'a ParamDecl, index: u32) -> Checked<Value> {
        let control = match (&decl.domain, &decl.value.kind) {
            (Some(domain), _) => self.control(domain, decl.logarithmic)?,
            (None, ExprKind::Text(_)) => Control::Color,
            (None, _) => Control::Free,
        };
        let choices = if let Control::Choice(names) = &control { &names[..] } else { &[] };
        let ty = match &decl.ty {
            Some(ty) => self.resolve_type(ty)?,
            None if !choices.is_empty() => I32.into(),
            None if control == Control::Color => Type::vector(3, self.real_kind()),
            None => match self.constant(&decl.value, None)?.ty {
                ty if ty.kind().is_some_and(|kind| kind.is_integer() || kind == Kind::Real) => self.real_kind().into(),
                ty => self.settled(&ty),
            },
        };
        let is_supported = matches!(ty, Type::Number(Shape::Single | Shape::Vector(_), scalar) if !scalar.is_complex);
        if !is_supported || (!choices.is_empty() && !ty.kind().is_some_and(Kind::is_integer)) {
            return self.error(
                decl.value.span,
                format!("a parameter is a number, a bool, a vector, a colour or a choice, not {ty}"),
            );
        }
        let default = match self.override_of(&decl.name.text, decl.name.span) {
            // A shell takes the quotes away.
            Some(setting) if control == Control::Color && setting.text.starts_with('#') => {
                self.color(&setting.text, setting.span).and_then(|color| self.assigned(color, &ty, setting.span))?
            }
            Some(setting) => match choices.iter().position(|choice| *choice == setting.text) {
                Some(position) => self.assigned(Value::int(position as i64), &ty, setting.span)?,
                None if let Ok(Expr { kind: ExprKind::Name(name), .. }) = &setting.value
                    && !choices.is_empty()
                    && self.global(name, setting.span).is_none() =>
                {
                    return self.no_such_choice(&setting.text, choices, setting.span);
                }
                None => self.override_value(setting).and_then(|value| self.param_value(value, &ty, choices))?,
            },
            None => self.param_value(&decl.value, &ty, choices)?,
        };
        let is_widthless = decl.ty.is_none() && ty.kinds()[0] == self.real_kind();
        let param = &mut self.module.params[index as usize];
        param.is_widthless = is_widthless;
        param.default = default.operands().map(|operand| operand.constant().expect("a constant")).collect();
        param.control = control;
        Ok(default)
    }

    fn param_value(&mut self, expr: &'a Expr, ty: &Type, choices: &[String]) -> Checked<Value> {
        let mut value = self.constant(expr, None)?;
        if !choices.is_empty() {
            let (written, position) = match &value.ty {
                Type::Text(name) => (name.to_string(), choices.iter().position(|choice| **choice == **name)),
                _ => {
                    let number = self.assigned(value, ty, expr.span)?.integer().expect("an integer constant");
                    (number.to_string(), usize::try_from(number).ok().filter(|&position| position < choices.len()))
                }
            };
            let Some(position) = position else { return self.no_such_choice(&written, choices, expr.span) };
            value = Value::int(position as i64);
        } else if let Type::Text(text) = &value.ty {
            value = self.color(text, expr.span)?;
        }
        self.assigned(value, ty, expr.span)
    }

    /// An sRGB `vec3`.
    pub(super) fn color(&mut self, text: &str, span: Span) -> Checked<Value> {
        let is_hexadecimal = |digits: &&str| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let Some(Ok(rgb)) = text.strip_prefix('#').filter(is_hexadecimal).map(|digits| u32::from_str_radix(digits, 16))
        else {
            return self.error(span, format!(r##""{text}" is not a colour such as "#ff8800""##));
        };
        let [_, channels @ ..] = rgb.to_be_bytes();
        Ok(Value::from_components(
            Shape::Vector(3),
            channels.map(|channel| Value::real(f64::from(channel) / 255.0)).into(),
        ))
    }

    /// The index of a choice, if `param` names a parameter with choices and `choice` is a string.
    pub(super) fn named_choice(&mut self, param: &'a Expr, choice: &Expr) -> Option<Checked<Value>> {
        let (ExprKind::Name(name), ExprKind::Text(written)) = (&param.kind, &choice.kind) else { return None };
        let Global::Param { index, .. } = self.global(name, param.span).filter(|_| self.body.find(name).is_none())?
        else {
            return None;
        };
        self.resolve(name, param.span).ok()?;
        let Control::Choice(choices) = self.module.params[index as usize].control.clone() else { return None };
        Some(match choices.iter().position(|known| known == written) {
            Some(position) => Ok(Value::int(position as i64)),
            None => self.no_such_choice(written, &choices, choice.span),
        })
    }

    fn no_such_choice<T>(&mut self, written: &str, choices: &[String], span: Span) -> Checked<T> {
        let hint = format!("the choices, counted from 0, are {}", choices.join(", "));
        self.error_with_hint(span, format!("`{written}` is not one of the choices"), hint)
    }

    fn control(&mut self, domain: &'a Expr, logarithmic: bool) -> Checked<Control> {
        match &domain.kind {
            ExprKind::Range(range) if range.step.is_none() => self.slider(range, logarithmic, domain.span),
            ExprKind::Array(items) if !items.is_empty() && !logarithmic => {
                self.each(items, |this, item| this.text(item, "a choice")).map(Control::Choice)
            }
            _ => self.error(domain.span, r#"expected a range, as `0..1`, or choices, as `["speed", "curl"]`"#),
        }
    }

    fn slider(&mut self, range: &'a Range, logarithmic: bool, span: Span) -> Checked<Control> {
        let ends = self.each([&range.start, &range.end], |this, end| this.constant(end, Some(&F64.into())))?;
        let [low, high] = [0, 1].map(|k| ends[k].operand().constant().map_or(f64::NAN, Const::as_f64));
        if !(low < high && low.is_finite() && high.is_finite()) {
            return self.error(span, format!("a slider's range must rise and be finite, but this is {low}..{high}"));
        }
        if logarithmic && low <= 0.0 {
            return self.error(span, "a logarithmic slider must start above 0");
        }
        Ok(Control::Range { low, high, logarithmic })
    }

    pub(super) fn read_param(&mut self, name: &'a str, param: u32, span: Span) -> Checked<Value> {
        self.needs_inputs(&format!("the parameter `{name}`"), span)?;
        let ty = self.resolve(name, span)?.ty;
        let scalar = |(component, kind): (u32, Kind)| {
            let value = self.body.out.define(kind.settled(), IrExpr::Input(Input::Param { param, component }));
            if kind != Kind::Open {
                return value;
            }
            let narrowed = self.body.out.define(Ty::F32, IrExpr::Input(Input::NarrowedParam { param, component }));
            self.open_real([narrowed, value])
        };
        Ok(Value::from_operands(ty.clone(), (0..).zip(ty.kinds()).map(scalar)))
    }

    pub(super) fn read_inputs(&mut self, ty: Type, inputs: impl IntoIterator<Item = (Ty, Input)>) -> Value {
        Value::from_operands(ty, inputs.into_iter().map(|(ty, input)| self.body.out.define(ty, IrExpr::Input(input))))
    }
}
