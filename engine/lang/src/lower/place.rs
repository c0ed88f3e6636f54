//! Places: a variable, element or value, with the members and components chosen from it.

use std::rc::Rc;

use vortica_ir::{BinaryOp, Operand, Span, Ty};

use super::elements::Element;
use super::fields::FieldInfo;
use super::forall::Shared;
use super::{Checked, Lowerer};
use crate::Diagnostic;
use crate::ast::{Expr, ExprKind, Name};
use crate::diagnostic::suggestion;
use crate::types::{Shape, Type};
use crate::value::{Atom, Value};

#[derive(Clone)]
pub(super) struct Place {
    pub root: Root,
    pub ty: Type,
    /// Which of the root's atoms it is. Computed indices give several alternatives, of which `selector` picks one.
    pub alternatives: Vec<Vec<usize>>,
    pub selector: Operand,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum Root {
    Value(Value),
    Local(usize),
    /// Every element of a field with at least one axis.
    Field(Rc<FieldInfo>),
    Element(Element),
    /// A list, or a row of a tensor: an element without its last index.
    Line(Element),
}

impl Place {
    pub fn whole(root: Root, ty: Type, span: Span) -> Place {
        Place { root, alternatives: vec![(0..ty.atoms()).collect()], ty, selector: 0.into(), span }
    }

    /// Whether it is only some members or components of the root's elements, or those in another order.
    pub fn is_part_of(&self, element: &Type) -> bool {
        !self.alternatives[0].iter().copied().eq(0..element.atoms())
    }

    /// The part of type `ty` that is made of these of its atoms.
    fn part(self, ty: Type, atoms: &[usize]) -> Place {
        let alternatives = self.alternatives.iter().map(|all| atoms.iter().map(|&k| all[k]).collect()).collect();
        Place { ty, alternatives, ..self }
    }

    fn run(self, ty: Type, first: usize) -> Place {
        let atoms: Vec<usize> = (first..first + ty.atoms()).collect();
        self.part(ty, &atoms)
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn place(&mut self, expr: &'a Expr) -> Checked<Place> {
        if matches!(expr.kind, ExprKind::Name(_)) {
            self.probe_scope(expr.span);
        }
        let place = self.descend(expr.span, |this| match &expr.kind {
            ExprKind::Name(name) => match this.body.find(name) {
                Some(local) => {
                    let ty = this.body.locals[local].value.as_ref().map_err(|&failed| failed)?.ty.clone();
                    Ok(this.place_of(Root::Local(local), ty, expr.span))
                }
                None => this.outer_name(name, expr.span).map(|value| this.place_of_value(value, expr.span)),
            },
            ExprKind::Member(base, member) => this.place(base).and_then(|base| this.member(base, member)),
            ExprKind::Index(base, indices) => {
                let (base, values) = (this.place(base), this.each(indices, Self::data_or_field));
                let (base, values, spans) = (base?, values?, indices.iter().map(|index| index.span));
                if values.iter().all(|value| value.ty.is_data()) {
                    return this.indexed(base, values.into_iter().zip(spans).collect(), expr.span);
                }
                let gathered = this.lift(values, "[ ]", expr.span, |this, values| {
                    this.indexed(base, values.into_iter().zip(spans).collect(), expr.span)
                        .and_then(|place| this.read(place))
                })?;
                Ok(this.place_of_value(gathered, expr.span))
            }
            _ => this.evaluate(expr).map(|value| this.place_of_value(value, expr.span)),
        })?;
        Ok(Place { span: expr.span, ..place })
    }

    pub(super) fn place_of_value(&mut self, value: Value, span: Span) -> Place {
        let ty = value.ty.clone();
        self.place_of(Root::Value(value), ty, span)
    }

    fn place_of(&mut self, root: Root, ty: Type, span: Span) -> Place {
        let Type::Field(field) = ty else { return Place::whole(root, ty, span) };
        let field = self.field(field);
        let element = field.element.clone();
        Place::whole(
            if field.shape.is_empty() { Root::Element(Element::at(field, &[])) } else { Root::Field(field) },
            element,
            span,
        )
    }

    fn member(&mut self, base: Place, member: &Name) -> Checked<Place> {
        let name = member.text.as_str();
        self.probe_members(&base.ty, member.span);
        let hint = match base.ty.clone() {
            Type::Struct(structure) => {
                let names = || structure.members.iter().map(|(name, _)| name.as_str());
                if let Some(position) = names().position(|other| other == name) {
                    let first = structure.members[..position].iter().map(|(_, ty)| ty.atoms()).sum();
                    return Ok(base.run(structure.members[position].1.clone(), first));
                }
                suggestion(name, names()).or_else(|| Some(format!("it has {}", names().collect::<Vec<_>>().join(", "))))
            }
            Type::Number(shape, scalar) if scalar.is_complex && matches!(name, "re" | "im") => {
                let atoms: Vec<usize> = (0..shape.components()).map(|k| 2 * k + usize::from(name == "im")).collect();
                return Ok(base.part(Type::Number(shape, scalar.kind.into()), &atoms));
            }
            Type::Number(Shape::Vector(size), scalar) => {
                let is_colour = name.starts_with(['r', 'g', 'b', 'a']) && matches!(size, 3 | 4);
                let letters = &(if is_colour { "rgba" } else { "xyzw" })[..size.min(4)];
                let components: Option<Vec<usize>> = name.chars().map(|letter| letters.find(letter)).collect();
                if let Some(components) = components.filter(|components| components.len() <= 4) {
                    let shape = if components.len() == 1 { Shape::Single } else { Shape::Vector(components.len()) };
                    let atoms: Vec<usize> =
                        components.iter().flat_map(|k| k * scalar.atoms()..(k + 1) * scalar.atoms()).collect();
                    return Ok(base.part(Type::Number(shape, scalar), &atoms));
                }
                Some(format!("its parts are named by the letters `{letters}`"))
            }
            Type::Number(Shape::Matrix(..), _) => Some("index it, as in `m[row, column]`".into()),
            _ => None,
        };
        Err(self
            .report(Diagnostic { hint, ..Diagnostic::new(member.span, format!("{} has no member `{name}`", base.ty)) }))
    }

    fn indexed(&mut self, base: Place, indices: Vec<(Value, Span)>, span: Span) -> Checked<Place> {
        let mut scalars = Vec::new();
        for (index, index_span) in indices {
            match index.ty.number() {
                Some((Shape::Single | Shape::Vector(_), scalar)) if scalar.kind.is_integer() => {
                    let index = self.settle(index, index_span)?;
                    scalars.extend(index.operands());
                }
                _ => return self.not_integer(&index.ty, "an index", index_span),
            }
        }
        match (&base.root, &base.ty, scalars.len()) {
            (Root::Field(field), _, count) if count == field.shape.len() => {
                Ok(Place { root: Root::Element(self.element(field.clone(), &scalars, &field.edges, span)?), ..base })
            }
            (Root::Field(field), _, count)
                if count + 1 == field.shape.len()
                    && (self.is_list(field.id) || self.module[field.id].tensor().is_some()) =>
            {
                Ok(Place { root: Root::Line(self.element(field.clone(), &scalars, &field.edges, span)?), ..base })
            }
            (Root::Line(line), ..) => {
                self.error(span, format!("`{}` takes all its indices in one pair of brackets", line.field.name))
            }
            (Root::Field(field), _, count) => {
                let message =
                    format!("`{}` has rank {}, but its index has rank {count}", field.name, field.shape.len());
                self.error_with_hint(
                    span,
                    message,
                    format!("it is {}, and needs an index for each axis", field.describe()),
                )
            }
            (Root::Element(element), Type::Number(Shape::Single, _), _) if element.field.shape.is_empty() => {
                self.error(span, format!("`{}` has rank 0, so it is used without brackets", element.field.name))
            }
            (_, Type::Number(Shape::Matrix(..), _), 2) | (.., 1) => {
                scalars.into_iter().try_fold(base, |base, index| self.item(base, index, span))
            }
            (_, ty, count) => self.error(span, format!("{ty} cannot take {count} indices")),
        }
    }

    /// A component of a vector, a row of a matrix, or an item of an array or tuple.
    fn item(&mut self, base: Place, index: Operand, span: Span) -> Checked<Place> {
        let (ty, count) = match &base.ty {
            &Type::Number(Shape::Vector(size), scalar) => (Type::Number(Shape::Single, scalar), size),
            &Type::Number(Shape::Matrix(rows, columns), scalar) => (Type::Number(Shape::Vector(columns), scalar), rows),
            Type::Array(element, length) => ((**element).clone(), *length),
            Type::Tuple(parts) => {
                let Some(position) = index.integer().map(|k| k as usize).filter(|&k| k < parts.len()) else {
                    return self.error(span, format!("a tuple's index must be a constant below {}", parts.len()));
                };
                let (ty, first) = (parts[position].clone(), parts[..position].iter().map(Type::atoms).sum());
                return Ok(base.run(ty, first));
            }
            other => return self.error(span, format!("{other} cannot be indexed")),
        };
        if let Some(position) = index.integer().map(|k| k as usize).filter(|&k| k < count) {
            let first = position * ty.atoms();
            return Ok(base.run(ty, first));
        }
        let out = &mut self.body.out;
        let position = out.convert(index, Ty::I32);
        let is_inside = out.binary(BinaryOp::Below, position, (count as i32).into());
        let first = out.binary(BinaryOp::Mul, base.selector, (count as i32).into());
        let selector = if base.alternatives.len() == 1 { position } else { out.binary(BinaryOp::Add, first, position) };
        if !self.in_core() {
            self.check_template(is_inside, &format!("index {{}} is outside {}", base.ty), &[index], span);
        }
        let alternatives: Vec<Vec<usize>> =
            base.alternatives.iter().flat_map(|all| all.chunks(ty.atoms()).map(<[usize]>::to_vec)).collect();
        self.spend(alternatives.len(), span)?;
        Ok(Place { ty, alternatives, selector, ..base })
    }

    /// The value there. For a whole field, that is a reference to it.
    pub(super) fn read(&mut self, place: Place) -> Checked<Value> {
        let needed = place.alternatives.concat();
        let atoms: Vec<Atom> = match &place.root {
            Root::Value(value) => needed.iter().map(|&k| value.atoms[k].clone()).collect(),
            &Root::Local(local) => {
                self.note_shared_use(Shared::Local(local), false, place.span);
                let value = self.body.variable(local);
                needed.iter().map(|&k| value.atoms[k].clone()).collect()
            }
            Root::Element(element) => self.load(element, &needed, place.span)?.into_iter().map(Atom::Typed).collect(),
            Root::Field(field) if needed.iter().copied().eq(0..field.element.atoms()) && place.ty == field.element => {
                return Ok(Value::field(field.id));
            }
            Root::Field(field) => {
                let (field, span) = (field.clone(), place.span);
                self.needs_whole_fields(&format!("a part of the whole field {}", field.title()), span)?;
                return self.map(&field.shape, &field.edges, span, |this, index| {
                    this.read(Place { root: Root::Element(Element::at(field.clone(), index)), ..place })
                });
            }
            Root::Line(Element { field, .. }) => {
                let message = format!(
                    "`{}` has rank {}, but its index has rank {}",
                    field.name,
                    field.shape.len(),
                    field.shape.len() - 1
                );
                return self.error_with_hint(
                    place.span,
                    message,
                    "without its last index, it is for a loop's head, or for `len`, `append` and `clear` of a list",
                );
            }
        };
        if place.alternatives.len() == 1 {
            return Ok(Value { ty: place.ty, atoms: atoms.into() });
        }
        let mut all = Value { ty: Type::Array(place.ty.clone().into(), place.alternatives.len()), atoms: atoms.into() };
        let mut ty = place.ty;
        if all.atoms.iter().any(|atom| matches!(atom, Atom::Choice(_))) {
            (all, ty) = (self.settle(all, place.span)?, self.settled(&ty));
        }
        let size = ty.atoms();
        let chosen = (0..size).map(|k| {
            let options = all.atoms.iter().skip(k).step_by(size);
            match all.atoms[k] {
                Atom::Typed(_) => Atom::Typed(self.body.out.pick(place.selector, options.map(Atom::operand).collect())),
                _ => Atom::choice(place.selector, options.cloned().collect()),
            }
        });
        Ok(Value { atoms: chosen.collect(), ty })
    }
}
