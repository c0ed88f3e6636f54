//! A layer's numbers.

use std::collections::HashMap;

use glam::DVec2;
use vortica_ir::{Attribute, FieldId};

use crate::{Picture, RenderError};

/// One of a layer's attributes.
pub struct Values {
    pub shape: [u32; 3],
    pub components: usize,
    numbers: Vec<f64>,
}

impl Values {
    pub fn new(
        picture: &Picture,
        fields: &HashMap<FieldId, Vec<u8>>,
        attribute: Option<&Attribute>,
    ) -> Result<Values, RenderError> {
        let numbers = match attribute {
            // As a count, this is no limit.
            None => vec![f64::INFINITY],
            Some(Attribute::Fixed(settings)) => settings.iter().map(|&setting| picture.number(setting)).collect(),
            Some(Attribute::Field(part)) => {
                let field = &picture.module[part.field];
                let bytes =
                    fields.get(&part.field).ok_or_else(|| RenderError::MissingField { field: field.name.clone() })?;
                let numbers = bytes.chunks(field.element.bytes() as usize).flat_map(|element| {
                    let components = part.components.iter().map(|&k| field.components[k as usize]);
                    components.map(|component| component.read(element).as_f64())
                });
                numbers.collect()
            }
        };
        let shape = attribute.map_or([1; 3], |attribute| picture.shape(attribute));
        Ok(Values { shape, components: attribute.map_or(1, Attribute::components), numbers })
    }

    pub fn elements(&self) -> usize {
        self.numbers.len() / self.components
    }

    /// A single value stands for every element.
    pub fn get(&self, element: usize, component: usize) -> f64 {
        self.numbers[element.min(self.elements() - 1) * self.components + component]
    }

    pub fn point(&self, element: usize) -> DVec2 {
        DVec2::new(self.get(element, 0), self.get(element, 1))
    }

    /// Of the finite numbers, or from zero to the longest finite vector.
    pub fn extremes(&self, count: usize) -> DVec2 {
        let is_planar = self.components == 2;
        let sizes =
            (0..self.elements().min(count)).map(|k| if is_planar { self.point(k).length() } else { self.get(k, 0) });
        let none = if is_planar { DVec2::ZERO } else { DVec2::new(f64::MAX, f64::MIN) };
        sizes.filter(|size| size.is_finite()).fold(none, |ends, size| DVec2::new(ends.x.min(size), ends.y.max(size)))
    }
}
