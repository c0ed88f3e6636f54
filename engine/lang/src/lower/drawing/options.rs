//! Reads a layer's arguments as settings, colours and fields.

use vortica_ir::{Attribute, Bounds, FieldPart, Operand, Setting, Ty};

use super::Painter;
use crate::ast::{Arg, Expr, ExprKind, Name};
use crate::diagnostic::suggestion;
use crate::lower::Checked;
use crate::lower::place::{Place, Root};
use crate::types::{F32, F64, Shape, Type};

/// The field, or member of one, that a layer shows.
pub(super) struct Subject {
    pub data: Attribute,
    pub shape: Vec<u32>,
}

/// What a subject must be.
pub(super) struct Wanted {
    pub rank: usize,
    pub sizes: &'static [usize],
    pub is_index: bool,
    pub described: &'static str,
}

pub(super) fn option<'a>(args: &'a [Arg], name: &str) -> Option<&'a Expr> {
    args.iter().find(|arg| arg.name.as_ref().is_some_and(|given| given.text == name)).map(|arg| &arg.value)
}

impl<'a> Painter<'_, 'a> {
    /// A field that the renderer can read, a part of one, or else a value of the settings function.
    fn place(&mut self, expr: &'a Expr) -> Checked<Place> {
        self.in_other_body(|lowerer| lowerer.picture(expr))?.map_or_else(|| self.lowerer.place(expr), Ok)
    }

    pub(super) fn output(&mut self, value: impl Into<Operand>) -> Setting {
        self.outputs.push(value.into());
        Setting(self.outputs.len() - 1)
    }

    pub(super) fn real(&mut self, expr: &'a Expr) -> Checked<Setting> {
        let value = self.lowerer.expr(expr)?;
        self.lowerer.operand_as(&value, Ty::F64, expr.span).map(|operand| self.output(operand))
    }

    pub(super) fn flag(&mut self, expr: Option<&'a Expr>, default: bool) -> Checked<Setting> {
        expr.map_or(Ok(default.into()), |expr| self.lowerer.condition(expr)).map(|truth: Operand| self.output(truth))
    }

    pub(super) fn range(&mut self, expr: &'a Expr) -> Checked<[Setting; 2]> {
        match &expr.kind {
            ExprKind::Range(range) if range.step.is_none() => Ok([self.real(&range.start)?, self.real(&range.end)?]),
            _ => self.lowerer.error(expr.span, "expected a range, as `0..1`"),
        }
    }

    pub(super) fn given_real(&mut self, args: &'a [Arg], name: &str) -> Checked<Option<Setting>> {
        option(args, name).map(|expr| self.real(expr)).transpose()
    }

    pub(super) fn real_or(&mut self, args: &'a [Arg], name: &str, default: f32) -> Checked<Setting> {
        Ok(self.given_real(args, name)?.unwrap_or_else(|| self.output(default)))
    }

    pub(super) fn given_point<const N: usize>(&mut self, args: &'a [Arg], name: &str) -> Checked<Option<[Setting; N]>> {
        let Some(expr) = option(args, name) else { return Ok(None) };
        let value = self.lowerer.expr(expr)?;
        let value = self.lowerer.passed(value, &Type::vector(N, F64), expr.span)?;
        Ok(Some(std::array::from_fn(|axis| self.output(value.atoms[axis].operand()))))
    }

    pub(super) fn given_box(&mut self, args: &'a [Arg]) -> Checked<Option<Bounds>> {
        let Some(expr) = option(args, "box") else { return Ok(None) };
        match &expr.kind {
            ExprKind::Tuple(ranges) if ranges.len() == 2 => {
                Ok(Some([self.range(&ranges[0])?, self.range(&ranges[1])?]))
            }
            _ => self.lowerer.error(expr.span, "expected a range for x and one for y, as `(0..2, 0..1)`"),
        }
    }

    /// Gives the leading arguments, which have no names, and checks the names of the others.
    pub(super) fn check_options(
        &mut self,
        layer: &Name,
        args: &'a [Arg],
        most_unnamed: usize,
        known: &[&str],
    ) -> Checked<&'a [Arg]> {
        let (unnamed, options) =
            args.split_at(args.iter().take(most_unnamed).take_while(|arg| arg.name.is_none()).count());
        let listed = || format!("the options are {}", known.join(", "));
        let checked = self.lowerer.each(options, |lowerer, arg| match &arg.name {
            None => lowerer.error_with_hint(arg.value.span, "an option needs its name", listed()),
            Some(name) if !known.contains(&name.text.as_str()) => {
                let hint = suggestion(&name.text, known.iter().copied()).unwrap_or_else(listed);
                lowerer.error_with_hint(name.span, format!("`{}` has no option `{}`", layer.text, name.text), hint)
            }
            Some(name) if option(args, &name.text).is_some_and(|first| first.span != arg.value.span) => {
                lowerer.error(name.span, format!("`{}` is given twice", name.text))
            }
            Some(_) => Ok(()),
        });
        checked.map(|_| unnamed)
    }

    pub(super) fn named<T: Copy>(&mut self, expr: &'a Expr, what: &str, known: &[(&str, T)]) -> Checked<T> {
        let written = self.lowerer.text(expr, &format!("a {what}"))?;
        let names: Vec<&str> = known.iter().map(|&(name, _)| name).collect();
        match known.iter().find(|(name, _)| name.eq_ignore_ascii_case(&written)) {
            Some(&(_, value)) => Ok(value),
            None => self.lowerer.error_with_hint(
                expr.span,
                format!("no {what} is called `{written}`"),
                format!("there are {}", names.join(", ")),
            ),
        }
    }

    pub(super) fn subject(&mut self, expr: &'a Expr, wanted: &Wanted) -> Checked<Subject> {
        let place = self.place(expr)?;
        let is_integer = place.ty.number().is_some_and(|(_, scalar)| scalar.kind.is_integer());
        let fits = has_size(&place.ty, wanted.sizes) && (is_integer || !wanted.is_index);
        let given = match (&place.root, field_part(&place)) {
            (Root::Field(field), Some(part)) if field.shape.len() == wanted.rank && fits => {
                return Ok(Subject { data: Attribute::Field(part), shape: field.shape.clone() });
            }
            (Root::Field(field), _) => format!("{}{:?}", place.ty, field.shape),
            _ => place.ty.to_string(),
        };
        let Wanted { rank, described, .. } = wanted;
        self.lowerer
            .error(expr.span, format!("expected a field of rank {rank} that holds {described}, but this is {given}"))
    }

    pub(super) fn number(&mut self, expr: &'a Expr, shape: Option<&[u32]>) -> Checked<Attribute> {
        let place = self.place(expr)?;
        self.attribute(place, shape, &[1], "one number")
    }

    pub(super) fn point(&mut self, expr: &'a Expr) -> Checked<Attribute> {
        let place = self.place(expr)?;
        self.attribute(place, None, &[2, 3], "a vec2 or a vec3")
    }

    pub(super) fn color(&mut self, expr: &'a Expr, shape: Option<&[u32]>, sizes: &[usize]) -> Checked<Attribute> {
        let place = self.place(expr)?;
        let Type::Text(text) = &place.ty else {
            return self.attribute(place, shape, sizes, r##"a colour, as "#ff8800" or a vec3"##);
        };
        let channels = self.lowerer.color(text, expr.span)?;
        let channels = self.lowerer.with_kind(&channels, F32, true, expr.span)?;
        Ok(Attribute::Fixed(channels.operands().map(|channel| self.output(channel)).collect()))
    }

    pub(super) fn fixed(&mut self, values: &[f32]) -> Attribute {
        Attribute::Fixed(values.iter().map(|&value| self.output(value)).collect())
    }

    /// A value with one of `sizes` components: from a field of that shape or of rank 0, or else from parameters.
    fn attribute(&mut self, place: Place, shape: Option<&[u32]>, sizes: &[usize], wanted: &str) -> Checked<Attribute> {
        let span = place.span;
        if !has_size(&place.ty, sizes) {
            return self.lowerer.error(span, format!("expected {wanted}, but this is {}", place.ty));
        }
        match (&place.root, field_part(&place)) {
            (Root::Field(field), _) if Some(&field.shape[..]) != shape => self
                .lowerer
                .error(span, format!("`{}` is {}, which does not match what is drawn", field.name, field.describe())),
            (_, Some(part)) => Ok(Attribute::Field(part)),
            (_, None) => {
                let value = self.lowerer.read(place)?;
                let value = self.lowerer.with_kind(&value, F64, true, span)?;
                Ok(Attribute::Fixed(value.operands().map(|operand| self.output(operand)).collect()))
            }
        }
    }
}

fn has_size(ty: &Type, sizes: &[usize]) -> bool {
    match ty.number() {
        Some((Shape::Single, scalar)) if scalar.is_complex => sizes.contains(&4),
        Some((shape @ (Shape::Single | Shape::Vector(_)), scalar)) => {
            !scalar.is_complex && sizes.contains(&shape.components())
        }
        _ => false,
    }
}

/// The place as scalars of every element of a field, if it is that.
pub(super) fn field_part(place: &Place) -> Option<FieldPart> {
    let field = match &place.root {
        Root::Field(field) => field,
        Root::Element(element) if element.field.shape.is_empty() => &element.field,
        _ => return None,
    };
    let [components] = &place.alternatives[..] else { return None };
    let complex = place.ty.number()?.1.is_complex;
    Some(FieldPart { field: field.id, components: components.iter().map(|&k| k as u32).collect(), complex })
}
