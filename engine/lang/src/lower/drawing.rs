//! `draw`, `view` and `background`.

use super::scope::Body;
use vortica_ir::{Attribute, Bounds, Colormap, FieldPart, Layer, LayerShape, Operand, Setting, Span, Ty};
use vortica_ir::{Emit, EntryKind, Module};

use super::place::{Place, Root};
use super::scope::Purpose;
use super::{Checked, Lowerer};
use crate::Diagnostic;
use crate::ast::{Arg, DeclKind, Expr, ExprKind, Name};
use crate::diagnostic::suggestion;
use crate::types::{F64, Shape, Type};

const COMMON_OPTIONS: [&str; 3] = ["colormap", "range", "opacity"];
const LATER_LAYERS: [&str; 9] =
    ["arrows", "lines", "mesh", "surface", "volume", "isosurface", "circle", "segment", "text"];
const PARTICLE_COLOR: [f32; 3] = [0.55, 0.78, 1.0];
const PARTICLE_RADIUS: f32 = 0.004;

/// Lowers the drawing declarations, and gathers the values that the settings function yields.
struct Painter<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    outputs: Vec<Operand>,
    /// The entry point that computes field expressions, while it is not the one being lowered.
    other_body: Body<'a>,
}

impl Lowerer<'_> {
    pub(super) fn drawing(&mut self) {
        let ((outputs, pictures), code) = self.in_own_body(Purpose::Drawing, "draw", |lowerer| {
            let other_body = Body::new(Purpose::Entry(EntryKind::Draw), "draw");
            let mut painter = Painter { lowerer, outputs: Vec::new(), other_body };
            painter.declarations();
            (painter.outputs, painter.other_body.out)
        });
        self.module.drawing.settings = code.finish(0, outputs);
        self.module.entries[Module::DRAW].function = pictures.finish(0, Vec::new());
    }
}

fn option<'a>(args: &'a [Arg], name: &str) -> Option<&'a Expr> {
    args.iter().find(|arg| arg.name.as_ref().is_some_and(|given| given.text == name)).map(|arg| &arg.value)
}

impl<'a> Painter<'_, 'a> {
    fn declarations(&mut self) {
        let (mut view, mut background) = (None, None);
        for declaration in &self.lowerer.scene.declarations {
            let (word, first) = match &declaration.kind {
                DeclKind::Draw { layer, args, condition } => {
                    self.other_body.out.open();
                    let layer = self.layer(layer, args, condition.as_ref());
                    let pictures = self.other_body.out.close(Vec::new()).insts;
                    if layer.is_ok() && !pictures.is_empty() {
                        self.in_other_body(|lowerer| {
                            let is_visible = condition.as_ref().and_then(|condition| lowerer.condition(condition).ok());
                            lowerer
                                .when(is_visible.unwrap_or(Operand::TRUE), |lowerer| lowerer.body.out.extend(pictures));
                        });
                    }
                    self.lowerer.module.drawing.layers.extend(layer);
                    continue;
                }
                DeclKind::View(ranges) => {
                    self.lowerer.module.drawing.view = self.bounds(ranges, declaration.span).ok();
                    ("view", view.replace(declaration.span))
                }
                DeclKind::Background(color) => {
                    self.lowerer.module.drawing.background = self.background(color).ok();
                    ("background", background.replace(declaration.span))
                }
                _ => continue,
            };
            if let Some(first) = first {
                self.lowerer.report(
                    Diagnostic::new(declaration.span, format!("`{word}` is declared twice")).note(first, "first here"),
                );
            }
        }
    }

    fn in_other_body<T>(&mut self, lower: impl FnOnce(&mut Lowerer<'a>) -> T) -> T {
        std::mem::swap(&mut self.lowerer.body, &mut self.other_body);
        let result = lower(self.lowerer);
        std::mem::swap(&mut self.lowerer.body, &mut self.other_body);
        result
    }

    /// A field that the renderer can read, a part of one, or else a value of the settings function.
    fn place(&mut self, expr: &'a Expr) -> Checked<Place> {
        self.in_other_body(|lowerer| lowerer.picture(expr))?.map_or_else(|| self.lowerer.place(expr), Ok)
    }

    fn output(&mut self, value: impl Into<Operand>) -> Setting {
        self.outputs.push(value.into());
        Setting(self.outputs.len() - 1)
    }

    fn real(&mut self, expr: &'a Expr) -> Checked<Setting> {
        let value = self.lowerer.expr(expr)?;
        self.lowerer.operand_as(&value, Ty::F64, expr.span).map(|operand| self.output(operand))
    }

    fn flag(&mut self, expr: Option<&'a Expr>, default: bool) -> Checked<Setting> {
        expr.map_or(Ok(default.into()), |expr| self.lowerer.condition(expr)).map(|truth: Operand| self.output(truth))
    }

    fn range(&mut self, expr: &'a Expr) -> Checked<[Setting; 2]> {
        match &expr.kind {
            ExprKind::Range(range) if range.step.is_none() => Ok([self.real(&range.start)?, self.real(&range.end)?]),
            _ => self.lowerer.error(expr.span, "expected a range, as `0..1`"),
        }
    }

    fn bounds(&mut self, ranges: &'a [Expr], span: Span) -> Checked<Bounds> {
        match ranges {
            [x, y] => Ok([self.range(x)?, self.range(y)?]),
            [_, _, _] => self.lowerer.error(span, "3D views are not supported yet"),
            _ => self.lowerer.error(span, "expected a range for x and one for y, as `0..2, 0..1`"),
        }
    }

    fn background(&mut self, expr: &'a Expr) -> Checked<[Setting; 3]> {
        match self.attribute(expr, None, &[3])? {
            Attribute::Fixed(color) => Ok([color[0], color[1], color[2]]),
            Attribute::Field(_) => self.lowerer.error(expr.span, "the background is one colour, not a field"),
        }
    }

    fn check_options(&mut self, layer: &Name, args: &'a [Arg], own: &[&str]) -> Checked<&'a Expr> {
        let Some((Arg { name: None, value: subject }, options)) = args.split_first() else {
            return self.lowerer.error(layer.span, format!("`{}` takes a field first", layer.text));
        };
        let known = [own, &COMMON_OPTIONS].concat();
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
        checked.map(|_| subject)
    }

    fn layer(&mut self, layer: &Name, args: &'a [Arg], condition: Option<&'a Expr>) -> Checked<Layer> {
        let (shape, color) = match layer.text.as_str() {
            "image" => self.image(layer, args),
            "particles" => self.particles(layer, args),
            name if LATER_LAYERS.contains(&name) => {
                self.lowerer.error(layer.span, format!("the `{name}` layer is not supported yet"))
            }
            name => self.lowerer.error_with_hint(
                layer.span,
                format!("no layer is called `{name}`"),
                "there are `image` and `particles`",
            ),
        }?;
        let colormap =
            option(args, "colormap").map(|name| self.named(name, "colormap", &Colormap::NAMED)).transpose()?;
        let opacity = option(args, "opacity").map(|opacity| self.real(opacity)).transpose()?;
        Ok(Layer {
            shape,
            visible: self.flag(condition, true)?,
            color,
            colormap: colormap.unwrap_or_default(),
            range: option(args, "range").map(|range| self.range(range)).transpose()?,
            opacity: opacity.unwrap_or_else(|| self.output(1f32)),
        })
    }

    fn named<T: Copy>(&mut self, expr: &'a Expr, what: &str, known: &[(&str, T)]) -> Checked<T> {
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

    /// The field, or member of one, that a layer shows, with its shape.
    fn subject(
        &mut self,
        expr: &'a Expr,
        rank: usize,
        sizes: &[usize],
        wanted: &str,
    ) -> Checked<(FieldPart, Vec<u32>)> {
        let place = self.place(expr)?;
        let given = match (&place.root, field_part(&place)) {
            (Root::Field(field), Some(part)) if field.shape.len() == rank && has_size(&place.ty, sizes) => {
                return Ok((part, field.shape.clone()));
            }
            (Root::Field(field), _) => format!("{}{:?}", place.ty, field.shape),
            _ => place.ty.to_string(),
        };
        self.lowerer.error(expr.span, format!("expected {wanted}, but this is {given}"))
    }

    fn image(&mut self, layer: &Name, args: &'a [Arg]) -> Checked<(LayerShape, Attribute)> {
        let subject = self.check_options(layer, args, &["smooth", "box"])?;
        let (part, _) = self.subject(subject, 2, &[1, 3, 4], "a field of rank 2 that holds scalars, vec3 or vec4")?;
        let bounds = option(args, "box").map(|bounds| match &bounds.kind {
            ExprKind::Tuple(ranges) => self.bounds(ranges, bounds.span),
            _ => self.bounds(&[], bounds.span),
        });
        Ok((
            LayerShape::Image { bounds: bounds.transpose()?, smooth: self.flag(option(args, "smooth"), true)? },
            Attribute::Field(part),
        ))
    }

    fn particles(&mut self, layer: &Name, args: &'a [Arg]) -> Checked<(LayerShape, Attribute)> {
        let subject = self.check_options(layer, args, &["radius", "color", "count", "blend"])?;
        let (positions, shape) =
            self.subject(subject, 1, &[2], "a field of rank 1 that holds vec2 (3D is not supported yet; draw `x.xy`)")?;
        let mut attribute = |name: &str, shape: Option<&[u32]>, sizes: &[usize]| {
            option(args, name).map(|expr| self.attribute(expr, shape, sizes)).transpose()
        };
        let (radius, color, count) = (
            attribute("radius", Some(&shape), &[1]),
            attribute("color", Some(&shape), &[1, 3, 4]),
            attribute("count", None, &[1]),
        );
        let count = match count? {
            None if self.lowerer.is_list(positions.field) => {
                field_part(&self.in_other_body(|lowerer| lowerer.drawn_length(positions.field, subject.span))?)
                    .map(Attribute::Field)
            }
            count => count,
        };
        let additive = option(args, "blend")
            .map_or(Ok(false), |blend| self.named(blend, "blend", &[("normal", false), ("add", true)]))?;
        let radius = radius?.unwrap_or_else(|| Attribute::Fixed(vec![self.output(PARTICLE_RADIUS)]));
        let color =
            color?.unwrap_or_else(|| Attribute::Fixed(PARTICLE_COLOR.map(|channel| self.output(channel)).into()));
        Ok((LayerShape::Particles { positions, radius, count, additive }, color))
    }

    /// A value with one of `sizes` components: from a field of that shape or of rank 0, or else from parameters.
    fn attribute(&mut self, expr: &'a Expr, shape: Option<&[u32]>, sizes: &[usize]) -> Checked<Attribute> {
        let place = self.place(expr)?;
        if let (Type::Text(text), true) = (&place.ty, sizes.contains(&3)) {
            let Some(channels) = parse_color(text) else {
                return self.lowerer.error(expr.span, format!(r##""{text}" is not a colour such as "#ff8800""##));
            };
            return Ok(Attribute::Fixed(channels.map(|channel| self.output(channel)).into()));
        }
        if !has_size(&place.ty, sizes) {
            let wanted = if sizes.contains(&3) { r##"a colour, as "#ff8800" or a vec3"## } else { "one number" };
            return self.lowerer.error(expr.span, format!("expected {wanted}, but this is {}", place.ty));
        }
        match (&place.root, field_part(&place)) {
            (Root::Field(field), _) if Some(&field.shape[..]) != shape => self.lowerer.error(
                expr.span,
                format!("`{}` is {}, which does not match what is drawn", field.name, field.describe()),
            ),
            (_, Some(part)) => Ok(Attribute::Field(part)),
            (_, None) => {
                let value = self.lowerer.read(place)?;
                let value = self.lowerer.with_kind(&value, F64, true, expr.span)?;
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

fn parse_color(text: &str) -> Option<[f32; 3]> {
    let digits = text
        .strip_prefix('#')
        .filter(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue].map(|channel| f32::from(channel) / 255.0))
}
