//! Reads a layer's arguments as settings, colours and fields.

use std::ops::RangeInclusive;
use std::rc::Rc;

use vortica_ir::{Attribute, Bounds, Drawing, Emit, Operand, Setting, Span, Symbol};

use super::Painter;
use super::pictures::{field_part, given, picture, value};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report, suggestion};
use crate::emit::location::{Location, Root};
use crate::lower::locate;
use crate::syntax::ast::Name;
use crate::typed::{Argument, Form};
use crate::values::convert::{color, one_bool, passed, with_kind};
use crate::values::{F32, F64, FieldType, Shape, Type, Value, WHOLE_FIELD_HINT};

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

impl Wanted {
    pub(super) const fn numbers(rank: usize, sizes: &'static [usize], described: &'static str) -> Wanted {
        Wanted { rank, sizes, is_index: false, described }
    }
}

pub(super) const POSITIONS: Wanted = Wanted::numbers(1, &[2, 3], "vec2 or vec3");

pub(super) fn option<'a>(args: &'a [Argument], name: &str) -> Option<&'a Argument> {
    args.iter().find(|arg| arg.is_called(name))
}

impl Painter<'_, '_, '_> {
    /// A value of the settings function.
    pub(super) fn setting(&mut self, arg: &Argument) -> Checked<Value> {
        let given = given(self, arg)?;
        if let Some(requirement) = &given.needs_fields {
            let message = format!("this setting of the picture cannot use {}", requirement.what);
            return self.error_with_hint(requirement.span, message, "give an expression of parameters and constants");
        } else if let Some(field) = given.place.field() {
            return self.error_with_hint(arg.span, format!("{} is a whole field", field.title()), WHOLE_FIELD_HINT);
        }
        self.in_settings(|code, scope| locate(code, scope, &given.place)?.read(code))
    }

    /// A field that the renderer can read, a part of one, or else a value of the settings function.
    pub(super) fn place(&mut self, arg: &Argument) -> Checked<Location> {
        match picture(self.pictures, self.scope, arg)? {
            Some(location) => Ok(location),
            None => self.setting(arg).map(|value| Location::of_value(value, arg.span)),
        }
    }

    pub(super) fn output(&mut self, value: impl Into<Operand>) -> Setting {
        self.outputs.push(value.into());
        Setting(self.outputs.len() - 1)
    }

    pub(super) fn outputs_of(&mut self, arg: &Argument, ty: &Type) -> Checked<Vec<Setting>> {
        let value = self.setting(arg)?;
        let value = self.in_settings(|code, _| passed(code, value, ty, arg.span))?;
        Ok(value.operands().map(|operand| self.output(operand)).collect())
    }

    fn real(&mut self, arg: &Argument) -> Checked<Setting> {
        Ok(self.outputs_of(arg, &F64.into())?[0])
    }

    pub(super) fn flag(&mut self, arg: Option<&Argument>, default: bool) -> Checked<Setting> {
        let Some(arg) = arg else { return Ok(self.output(default)) };
        let value = self.setting(arg)?;
        one_bool(self, &value.ty, arg.span).map(|()| self.output(value.operand()))
    }

    pub(super) fn range(&mut self, arg: &Argument) -> Checked<[Setting; 2]> {
        match arg.form.as_ref().map_err(|&failed| failed)? {
            Form::Range(ends) => Ok([self.real(&ends[0])?, self.real(&ends[1])?]),
            _ => self.error(arg.span, "expected a range, as `0..1`"),
        }
    }

    pub(super) fn given_real(&mut self, args: &[Argument], name: &str) -> Checked<Option<Setting>> {
        option(args, name).map(|arg| self.real(arg)).transpose()
    }

    pub(super) fn real_or(&mut self, args: &[Argument], name: &str, default: f32) -> Checked<Setting> {
        Ok(self.given_real(args, name)?.unwrap_or_else(|| self.output(default)))
    }

    /// A whole number that is known when compiling.
    pub(super) fn given_constant(
        &mut self,
        args: &[Argument],
        name: &str,
        allowed: RangeInclusive<i64>,
    ) -> Checked<Option<i64>> {
        let Some(arg) = option(args, name) else { return Ok(None) };
        let value = self.setting(arg)?;
        let known = value.ty.kind().filter(|kind| kind.is_integer()).and_then(|_| value.integer());
        known.filter(|known| allowed.contains(known)).map(Some).ok_or_else(|| {
            let (least, most) = allowed.into_inner();
            self.report(Diagnostic::new(
                arg.span,
                format!("`{name}` must be a constant integer from {least} to {most}"),
            ))
        })
    }

    pub(super) fn string(&mut self, arg: &Argument, what: &str) -> Checked<String> {
        match given(self, arg)?.place.ty() {
            Type::Text(text) if text.chars().count() > Symbol::MAX_IN_A_LINE => {
                self.error(arg.span, format!("a {what} holds at most {} letters", Symbol::MAX_IN_A_LINE))
            }
            Type::Text(text) => Ok(text.to_string()),
            other => self.error(arg.span, format!("a {what} must be a string, but this is {other}")),
        }
    }

    pub(super) fn one_color(&mut self, arg: &Argument, what: &str) -> Checked<[Setting; 3]> {
        match self.color(arg, None, &[3])? {
            Attribute::Fixed(color) => Ok([color[0], color[1], color[2]]),
            Attribute::Field(_) => self.error(arg.span, format!("{what} is one colour, not a field")),
        }
    }

    pub(super) fn color_or(
        &mut self,
        args: &[Argument],
        shape: Option<&[u32]>,
        default: [f32; 3],
    ) -> Checked<Attribute> {
        match option(args, "color") {
            Some(color) => self.color(color, shape, &[1, 3, 4]),
            None => Ok(self.fixed(&default)),
        }
    }

    /// One colour, or a grid of that rank and of any size.
    pub(super) fn grid_color(&mut self, arg: &Argument, rank: usize) -> Checked<Attribute> {
        let place = self.place(arg)?;
        let shape = place.field().map(|field| field.shape.clone()).filter(|shape| shape.len() == rank);
        self.color_at(place, shape.as_deref(), &[1, 3, 4])
    }

    /// A colour that shows against the backdrop.
    pub(super) fn ink(&mut self) -> Attribute {
        let is_pale = self.pictures.module().drawing.is_pale.map_or(false.into(), |setting| self.outputs[setting.0]);
        let [light, dark] = Drawing::INKS;
        let channels = [0, 1, 2].map(|k| self.settings.select(is_pale, dark[k].into(), light[k].into()));
        Attribute::Fixed(channels.map(|channel| self.output(channel)).into())
    }

    pub(super) fn given_point<const N: usize>(
        &mut self,
        args: &[Argument],
        name: &str,
    ) -> Checked<Option<[Setting; N]>> {
        let point = option(args, name).map(|arg| self.outputs_of(arg, &Type::vector(N, F64))).transpose()?;
        Ok(point.map(|point| std::array::from_fn(|axis| point[axis])))
    }

    pub(super) fn given_box(&mut self, args: &[Argument]) -> Checked<Option<Bounds>> {
        let Some(arg) = option(args, "box") else { return Ok(None) };
        match arg.form.as_ref().map_err(|&failed| failed)? {
            Form::Tuple(ranges) if ranges.len() == 2 => Ok(Some([self.range(&ranges[0])?, self.range(&ranges[1])?])),
            _ => self.error(arg.span, "expected a range for x and one for y, as `(0..2, 0..1)`"),
        }
    }

    /// Gives the leading arguments, which have no names, and checks the names of the others.
    pub(super) fn check_options<'a>(
        &mut self,
        layer: &Name,
        args: &'a [Argument],
        most_unnamed: usize,
        known: &[&str],
    ) -> Checked<&'a [Argument]> {
        let (unnamed, options) =
            args.split_at(args.iter().take(most_unnamed).take_while(|arg| arg.name.is_none()).count());
        let listed = || format!("the options are {}", known.join(", "));
        let checked = self.each(options, |painter, arg| match &arg.name {
            None => painter.error_with_hint(arg.span, "an option needs its name", listed()),
            Some(name) if !known.contains(&name.text.as_str()) => {
                let hint = suggestion(&name.text, known.iter().copied()).unwrap_or_else(listed);
                painter.error_with_hint(name.span, format!("`{}` has no option `{}`", layer.text, name.text), hint)
            }
            Some(name) if option(args, &name.text).is_some_and(|first| first.span != arg.span) => {
                painter.error(name.span, format!("`{}` is given twice", name.text))
            }
            Some(_) => Ok(()),
        });
        checked.map(|_| unnamed)
    }

    pub(super) fn named<T: Copy>(&mut self, arg: &Argument, what: &str, known: &[(&str, T)]) -> Checked<T> {
        let written = self.string(arg, what)?;
        let Some(&(_, value)) = known.iter().find(|(name, _)| name.eq_ignore_ascii_case(&written)) else {
            let names: Vec<&str> = known.iter().map(|&(name, _)| name).collect();
            return self.error_with_hint(
                arg.span,
                format!("no {what} is called `{written}`"),
                format!("there are {}", names.join(", ")),
            );
        };
        Ok(value)
    }

    pub(super) fn subject(&mut self, arg: &Argument, wanted: &Wanted) -> Checked<Subject> {
        self.place(arg).and_then(|place| self.subject_at(&place, arg.span, wanted))
    }

    /// Checks a field of which only something that is computed is drawn. It is not copied, nor made smaller.
    pub(super) fn input(&mut self, arg: &Argument, wanted: &Wanted) -> Checked<Rc<FieldType>> {
        let value = value(self.pictures, self.scope, "draw", arg)?;
        self.subject_at(&Location::of_value(value.clone(), arg.span), arg.span, wanted)?;
        Ok(value.as_field().expect("a subject is one").clone())
    }

    fn subject_at(&mut self, place: &Location, span: Span, wanted: &Wanted) -> Checked<Subject> {
        let is_integer = place.ty().number().is_some_and(|(_, scalar)| scalar.kind.is_integer());
        let fits = has_size(place.ty(), wanted.sizes) && (is_integer || !wanted.is_index);
        let given = match (&place.root, field_part(place)) {
            (Root::Field(field), Some(part)) if field.shape.len() == wanted.rank && fits => {
                return Ok(Subject { data: Attribute::Field(part), shape: field.shape.clone() });
            }
            (Root::Field(field), _) => format!("{}{:?}", place.ty(), field.shape),
            _ => place.ty().to_string(),
        };
        let Wanted { rank, described, .. } = wanted;
        self.error(span, format!("expected a field of rank {rank} that holds {described}, but this is {given}"))
    }

    pub(super) fn number(&mut self, arg: &Argument, shape: Option<&[u32]>) -> Checked<Attribute> {
        self.place(arg).and_then(|place| self.attribute(place, shape, &[1], "one number"))
    }

    pub(super) fn point(&mut self, arg: &Argument) -> Checked<Attribute> {
        self.place(arg).and_then(|place| self.attribute(place, None, &[2, 3], "a vec2 or a vec3"))
    }

    pub(super) fn color(&mut self, arg: &Argument, shape: Option<&[u32]>, sizes: &[usize]) -> Checked<Attribute> {
        self.place(arg).and_then(|place| self.color_at(place, shape, sizes))
    }

    fn color_at(&mut self, place: Location, shape: Option<&[u32]>, sizes: &[usize]) -> Checked<Attribute> {
        let (Type::Text(text), span) = (place.ty(), place.span) else {
            return self.attribute(place, shape, sizes, r##"a colour, as "#ff8800" or a vec3"##);
        };
        let channels =
            self.in_settings(|code, _| color(code, text, span).and_then(|it| with_kind(code, &it, F32, true, span)))?;
        Ok(Attribute::Fixed(channels.operands().map(|channel| self.output(channel)).collect()))
    }

    pub(super) fn fixed(&mut self, values: &[f32]) -> Attribute {
        Attribute::Fixed(values.iter().map(|&value| self.output(value)).collect())
    }

    /// A value with one of `sizes` components: from a field of that shape or of rank 0, or else from parameters.
    fn attribute(
        &mut self,
        place: Location,
        shape: Option<&[u32]>,
        sizes: &[usize],
        wanted: &str,
    ) -> Checked<Attribute> {
        let span = place.span;
        if !has_size(place.ty(), sizes) {
            return self.error(span, format!("expected {wanted}, but this is {}", place.ty()));
        }
        match (&place.root, field_part(&place)) {
            (Root::Field(field), _) if Some(&field.shape[..]) != shape => self
                .error(span, format!("{} is {}, which does not match what is drawn", field.title(), field.describe())),
            (_, Some(part)) => Ok(Attribute::Field(part)),
            (_, None) => {
                let value =
                    self.in_settings(|code, _| place.read(code).and_then(|it| with_kind(code, &it, F64, true, span)))?;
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
