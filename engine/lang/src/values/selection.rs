//! Members, components and items of a value, as lists of its scalars.

use vortica_ir::{BinaryOp, Operand, Span, Ty};

use super::convert::settle;
use super::{Atom, Context, Shape, Type, Value};
use crate::diagnostic::{Checked, Diagnostic, suggestion};
use crate::syntax::ast::Name;

/// A part of a value.
#[derive(Clone)]
pub struct Selection {
    pub ty: Type,
    /// Which of the value's scalars it is. Computed indices give several alternatives, of which `selector` picks one.
    pub alternatives: Vec<Vec<usize>>,
    pub selector: Operand,
}

impl Selection {
    pub fn whole(ty: &Type) -> Selection {
        Selection { alternatives: vec![(0..ty.atoms()).collect()], ty: ty.clone(), selector: 0.into() }
    }

    /// Its scalars, unless a computed index chooses them.
    pub fn fixed(&self) -> Option<&[usize]> {
        if let [only] = &self.alternatives[..] { Some(only) } else { None }
    }

    /// The part of type `ty` that is made of these of its scalars.
    pub fn part(&self, ty: &Type, atoms: &[usize]) -> Selection {
        let alternatives = self.alternatives.iter().map(|all| atoms.iter().map(|&k| all[k]).collect()).collect();
        Selection { ty: ty.clone(), alternatives, selector: self.selector }
    }

    /// One of its items of type `ty`, at an index that is computed or outside.
    pub fn item(&self, cx: &mut impl Context, ty: &Type, index: Operand, span: Span) -> Checked<Selection> {
        let count = (self.ty.atoms() / ty.atoms()) as i32;
        let position = cx.out().convert(index, Ty::I32);
        let is_inside = cx.out().binary(BinaryOp::Below, position, count.into());
        if !cx.mode().is_unchecked {
            cx.check(is_inside, &format!("index {{}} is outside {}", self.ty), &[index], span);
        }
        // It must be in range also where nothing is checked, or a jump has skipped the check.
        let position = cx.out().select(is_inside, position, 0.into());
        let selector =
            if self.fixed().is_some() { position } else { cx.join_digits(self.selector, count as u32, position) };
        let alternatives: Vec<Vec<usize>> =
            self.alternatives.iter().flat_map(|all| all.chunks(ty.atoms()).map(<[usize]>::to_vec)).collect();
        cx.spend(alternatives.len(), span)?;
        Ok(Selection { ty: ty.clone(), alternatives, selector })
    }

    /// That part of a value whose scalars are all at hand.
    pub fn of(&self, cx: &mut impl Context, whole: &Value, span: Span) -> Checked<Value> {
        let atoms = self.alternatives.iter().flatten().map(|&k| whole.atoms[k].clone()).collect();
        if self.fixed().is_some() {
            return Ok(Value { ty: self.ty.clone(), atoms });
        }
        let mut all = Value { ty: Type::Array(self.ty.clone().into(), self.alternatives.len()), atoms };
        let mut ty = self.ty.clone();
        if all.has_choice() {
            (all, ty) = (settle(cx, all, span)?, cx.mode().settled(&ty));
        }
        let size = ty.atoms();
        let chosen = (0..size).map(|k| {
            let options = all.atoms.iter().skip(k).step_by(size);
            match all.atoms[k] {
                Atom::Typed(_) => Atom::Typed(cx.out().pick(self.selector, options.map(Atom::operand).collect())),
                _ => Atom::choice(self.selector, options.cloned().collect()),
            }
        });
        Ok(Value { atoms: chosen.collect(), ty })
    }
}

/// The type and the scalars of the item or member at that position.
pub fn part_at(whole: &[Type], position: usize) -> (Type, Vec<usize>) {
    let first: usize = whole[..position].iter().map(Type::atoms).sum();
    (whole[position].clone(), (first..first + whole[position].atoms()).collect())
}

/// The type of a vector's components, a matrix's rows or an array's items, and how many there are.
pub fn items(ty: &Type) -> Option<(Type, usize)> {
    match *ty {
        Type::Number(Shape::Vector(size), scalar) => Some((Type::Number(Shape::Single, scalar), size)),
        Type::Number(Shape::Matrix(rows, columns), scalar) => {
            Some((Type::Number(Shape::Vector(columns), scalar), rows))
        }
        Type::Array(ref element, length) => Some(((**element).clone(), length)),
        _ => None,
    }
}

/// The type and the scalars of what a name after a dot selects.
pub fn member(ty: &Type, member: &Name) -> Result<(Type, Vec<usize>), Box<Diagnostic>> {
    let name = member.text.as_str();
    let hint = match *ty {
        Type::Struct(ref structure) => {
            let names = || structure.members.iter().map(|(name, _)| name.as_str());
            if let Some(position) = names().position(|other| other == name) {
                return Ok(part_at(&ty.parts(), position));
            }
            suggestion(name, names()).or_else(|| Some(format!("it has {}", names().collect::<Vec<_>>().join(", "))))
        }
        Type::Number(shape, scalar) if scalar.is_complex && matches!(name, "re" | "im") => {
            let atoms = (0..shape.components()).map(|k| 2 * k + usize::from(name == "im"));
            return Ok((Type::Number(shape, scalar.kind.into()), atoms.collect()));
        }
        Type::Number(Shape::Vector(size), scalar) => {
            let is_colour = name.starts_with(['r', 'g', 'b', 'a']) && matches!(size, 3 | 4);
            let letters = &(if is_colour { "rgba" } else { "xyzw" })[..size.min(4)];
            let components: Option<Vec<usize>> = name.chars().map(|letter| letters.find(letter)).collect();
            if let Some(components) = components.filter(|components| components.len() <= 4) {
                let shape = if components.len() == 1 { Shape::Single } else { Shape::Vector(components.len()) };
                let atoms = components.iter().flat_map(|k| k * scalar.atoms()..(k + 1) * scalar.atoms());
                return Ok((Type::Number(shape, scalar), atoms.collect()));
            }
            Some(format!("its parts are named by the letters `{letters}`"))
        }
        Type::Number(Shape::Matrix(..), _) => Some("index it, as in `m[row, column]`".into()),
        _ => None,
    };
    Err(Box::new(Diagnostic { hint, ..Diagnostic::new(member.span, format!("{ty} has no member `{name}`")) }))
}
