//! A layer's numbers.

use std::collections::HashMap;

use glam::{DVec2, DVec4, UVec2, UVec3};
use vortica_ir::{Attribute, FieldId};

use crate::{Picture, RenderError, Scale};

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

    /// In the form that can be averaged: a scalar, a complex number, or sRGB times alpha.
    pub fn value(&self, element: usize) -> DVec4 {
        let number = |component| self.get(element, component).clamp(f32::MIN.into(), f32::MAX.into());
        let channel = |component| self.get(element, component).clamp(0.0, 1.0);
        match self.components {
            1 => DVec4::new(number(0), 0.0, 0.0, 0.0),
            2 => DVec4::new(number(0), number(1), 0.0, 0.0),
            count => DVec4::new(channel(0), channel(1), channel(2), 1.0) * if count == 4 { channel(3) } else { 1.0 },
        }
    }

    fn cell(&self, index: UVec2) -> DVec4 {
        self.value(index.x as usize * self.shape[1] as usize + index.y as usize)
    }

    pub fn block_mean(&self, first: UVec2, size: UVec2) -> DVec4 {
        let cells = (0..size.x).flat_map(|i| (0..size.y).map(move |j| self.cell(first + UVec2::new(i, j))));
        cells.sum::<DVec4>() / size.as_dvec2().element_product()
    }

    /// `share` runs from 0 to 1 across the grid.
    pub fn between_cells(&self, share: DVec2) -> DVec4 {
        let last = UVec3::from(self.shape).truncate() - 1;
        let place = (share * (last + 1).as_dvec2() - 0.5).max(DVec2::ZERO).min(last.as_dvec2());
        let (first, next, weight) = (place.as_uvec2(), place.ceil().as_uvec2(), place.fract());
        let row = |y: u32| self.cell(first.with_y(y)).lerp(self.cell(next.with_y(y)), weight.x);
        row(first.y).lerp(row(next.y), weight.y)
    }

    /// Of the finite numbers, or from zero to the longest finite vector. A logarithmic one holds only what is above zero.
    pub fn extremes(&self, count: usize, is_logarithmic: bool) -> Scale {
        let is_planar = self.components == 2;
        let sizes =
            (0..self.elements().min(count)).map(|k| if is_planar { self.point(k).length() } else { self.get(k, 0) });
        let none = if is_planar && !is_logarithmic { [0.0; 2] } else { [f64::MAX, f64::MIN] };
        let counted = sizes.filter(|&size| size.is_finite() && (!is_logarithmic || size > 1e-37));
        Scale { ends: counted.fold(none, |[low, high], size| [low.min(size), high.max(size)]), is_logarithmic }
    }
}
