//! Calls of types.

use vortica_ir::Span;

use super::{Checked, Lowerer};
use crate::ast::Arg;
use crate::types::{F32, F64, Kind, Scalar, Shape, Type};
use crate::value::Value;

impl<'a> Lowerer<'a> {
    /// Unless it `names_f32`, a vector, matrix or complex number of reals has a width only if an argument has.
    pub(super) fn construct(&mut self, ty: &Type, names_f32: bool, args: &'a [Arg], span: Span) -> Checked<Value> {
        match ty {
            &Type::Number(shape, scalar) => {
                let name = ty.to_string();
                let values = self.positional(&name, args)?;
                self.lift(values, &name, span, |this, values| {
                    let has = |kind: Kind| values.iter().any(|value| value.ty.kinds().contains(&kind));
                    let is_fixed = scalar.kind != F32 || names_f32 || (has(F32) && !has(F64));
                    let kind = if is_fixed { scalar.kind } else { this.real_kind() };
                    this.construct_number(shape, Scalar { kind, ..scalar }, &values, &name, span)
                })
            }
            Type::Struct(structure) => {
                let names: Vec<&str> = structure.members.iter().map(|(name, _)| name.as_str()).collect();
                let members = self.arranged(&structure.name, &names, args, span, |_| false)?;
                let (values, spans): (Vec<Value>, Vec<Span>) = members.into_iter().unzip();
                self.lift(values, &structure.name, span, |this, values| {
                    let members = values.into_iter().zip(&structure.members).zip(spans);
                    let members =
                        this.each(members, |this, ((value, (_, ty)), span)| this.assigned(value, ty, span))?;
                    Ok(Value::from_parts(ty.clone(), members))
                })
            }
            _ => unreachable!("only numbers and structs have names"),
        }
    }

    fn construct_number(
        &mut self,
        shape: Shape,
        scalar: Scalar,
        values: &[Value],
        name: &str,
        span: Span,
    ) -> Checked<Value> {
        let mut components = Vec::new();
        for value in values {
            let (given_shape, given) = self.number(value, name, span)?;
            if given.is_complex && !scalar.is_complex {
                return self.error_with_hint(
                    span,
                    format!("`{name}` cannot take {}", value.ty),
                    "take its `.re`, `.im` or `abs`",
                );
            }
            if matches!(given_shape, Shape::Matrix(..)) && matches!(shape, Shape::Matrix(..)) && given_shape != shape {
                return self.error(span, format!("the sizes differ: `{name}` is given {}", value.ty));
            }
            components.extend(value.components());
        }
        let is_real = |value: &Value| value.ty.kind().is_some();
        match &components[..] {
            [only] => self.cast_number(only, shape, scalar, true, span),
            [re, im] if shape == Shape::Single && scalar.is_complex && is_real(re) && is_real(im) => {
                Ok(Value::complex(
                    self.with_kind(re, scalar.kind, true, span)?,
                    self.with_kind(im, scalar.kind, true, span)?,
                ))
            }
            _ if components.len() == shape.components() => {
                let cast = self.each(&components, |this, component| {
                    this.cast_number(component, Shape::Single, scalar, true, span)
                })?;
                Ok(Value::from_components(shape, cast))
            }
            _ => {
                let given: Vec<String> = values.iter().map(|value| value.ty.to_string()).collect();
                let wanted = match shape {
                    Shape::Single if scalar.is_complex => "one number, or two real ones".into(),
                    Shape::Single => "one number".into(),
                    _ => format!("{} components, or one to fill it", shape.components()),
                };
                self.error(span, format!("`{name}` takes {wanted}, but is given ({})", given.join(", ")))
            }
        }
    }
}
