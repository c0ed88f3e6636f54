//! A field's numbers outside the simulation.

use std::ops::Range;

use vortica_ir::{Component, Const, Element, Field, FieldId, Module, Small, Ty};

use crate::Error;
use crate::error::unknown;

/// Numbers of one type in C order, whatever the field's layout.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// The field's shape, then its element's.
    pub shape: Vec<u64>,
    pub ty: Ty,
    /// Then each number is two scalars.
    pub is_complex: bool,
    pub(crate) small: Option<Small>,
    bytes: Vec<u8>,
    /// Which scalars of the field's element it holds.
    pub(crate) components: Range<usize>,
}

impl Array {
    /// An array with no numbers yet, for a name such as `grains.x`.
    pub(crate) fn describe(module: &Module, name: &str) -> Result<(FieldId, Array), Error> {
        // The field's own name has dots too, if a module declares it.
        let mut ends = name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]).rev();
        let names = module.declared_fields().map(|id| module[id].name.as_str());
        let id = ends.find_map(|end| module.field_named(&name[..end])).ok_or_else(|| unknown("field", name, names))?;
        let rest = &name[module[id].name.len()..];
        Ok((id, Array::of_member(&module[id], rest.strip_prefix('.').filter(|it| !it.is_empty()).unwrap_or(rest))?))
    }

    /// `path` has dots between nested members, and is empty for the whole field.
    pub(crate) fn of_member(field: &Field, path: &str) -> Result<Array, Error> {
        let name = [field.name.as_str(), path].join(if path.is_empty() { "" } else { "." });
        let path = path.split('.').filter(|_| !path.is_empty());
        let (mut element, mut components) = (&field.element, 0..field.components.len());
        let members = |element: &Element| match element {
            Element::Record(members) => members.iter().map(|(name, _)| name.clone()).collect(),
            Element::Numbers { .. } => Vec::new(),
        };
        for member in path {
            let (inner, own) = element.member(member).ok_or_else(|| {
                Error::Request(format!(
                    "`{}` has no member `{member}`; its elements are {}",
                    field.name, field.type_name
                ))
            })?;
            (element, components) = (inner, components.start + own.start..components.start + own.end);
        }
        let Element::Numbers { ty, small, complex, shape } = element else {
            return Err(Error::Request(format!(
                "`{name}` holds structs; name one member, as `{name}.{}`",
                members(element)[0]
            )));
        };
        let shape = field.shape.iter().chain(shape).map(|&size| size.into()).collect();
        Ok(Array { shape, ty: *ty, small: *small, is_complex: *complex, bytes: Vec::new(), components })
    }

    pub(crate) fn scalars_an_element(&self) -> usize {
        self.components.len()
    }

    /// Any one of its scalars, on its own.
    pub(crate) fn scalar(&self) -> Component {
        Component { ty: self.ty, small: self.small, offset: 0 }
    }

    /// Of its part in each element.
    fn byte_range(&self, field: &Field) -> Range<usize> {
        let start = field.components[self.components.start].offset as usize;
        start..start + self.components.len() * self.scalar().bytes() as usize
    }

    pub(crate) fn filled(mut self, field: &Field, elements: &[u8]) -> Array {
        let own = self.byte_range(field);
        self.bytes.reserve_exact(elements.len() / field.element.bytes() as usize * own.len());
        elements.chunks(field.element.bytes() as usize).for_each(|element| self.bytes.extend(&element[own.clone()]));
        self
    }

    pub(crate) fn store(&self, numbers: &[f64], field: &Field, elements: &mut [u8]) -> Result<(), Error> {
        let (own, wanted) =
            (self.byte_range(field), elements.len() / field.element.bytes() as usize * self.components.len());
        if numbers.len() != wanted {
            return Err(Error::Request(format!("`{}` takes {wanted} numbers, not {}", field.name, numbers.len())));
        }
        let parts = elements.chunks_mut(field.element.bytes() as usize).map(|element| &mut element[own.clone()]);
        let (scalar, values) = (self.scalar(), numbers.iter().map(|&number| Const::number(self.ty, number)));
        if let Some(value) = values.clone().find(|&value| !scalar.can_hold(value)) {
            return Err(Error::Request(format!(
                "{value} does not fit in `{}`, which holds {}",
                field.name, field.type_name
            )));
        }
        let places = parts.flat_map(|part| part.chunks_mut(scalar.bytes() as usize));
        places.zip(values).for_each(|(place, value)| scalar.write(value, place));
        Ok(())
    }

    /// Copies its part of each element.
    pub(crate) fn overlay(&self, field: &Field, source: &[u8], elements: &mut [u8]) {
        let (own, size) = (self.byte_range(field), field.element.bytes() as usize);
        elements
            .chunks_mut(size)
            .zip(source.chunks(size))
            .for_each(|(to, from)| to[own.clone()].copy_from_slice(&from[own.clone()]));
    }

    pub(crate) fn is_whole_element(&self, field: &Field) -> bool {
        self.components.len() == field.components.len()
    }

    pub fn scalars(&self) -> impl Iterator<Item = Const> {
        self.bytes.chunks(self.scalar().bytes() as usize).map(|bytes| self.scalar().read(bytes))
    }

    /// Every scalar, exactly.
    pub fn to_f64(&self) -> Vec<f64> {
        self.scalars().map(Const::as_f64).collect()
    }
}
