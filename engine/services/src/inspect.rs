//! Looking into the fields of a running scene.

use vortica_ir::layout::Region;
use vortica_ir::{Element, Field};
use vortica_runtime::internals::{self, Contents, module_of, unknown};
use vortica_runtime::{Error, Program, Scene, Simulation};

#[derive(Clone, Debug, PartialEq)]
pub struct FieldInfo {
    pub name: String,
    /// As `vec2[64, 64]`.
    pub description: String,
    pub shape: Vec<u32>,
    /// None for a sparse field or a tensor, which take what they store.
    pub bytes: Option<u64>,
    /// What can be saved: the field, or each member of its structs.
    pub parts: Vec<String>,
    /// A name for each scalar of an element.
    pub scalars: Vec<String>,
}

/// Over all stored scalars that are finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub not_finite: u64,
    pub stored_elements: u64,
}

/// A rectangle of a field's first two axes.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// Its first element, with an index for every axis.
    pub origin: Vec<u32>,
    /// Cells along each axis.
    pub size: [u32; 2],
    /// The elements along a cell's side. A cell shows its first one, or any that a sparse field stores.
    pub step: u32,
    /// Which scalar of the element.
    pub scalar: usize,
    /// Whether a sparse field's further axes are all laid over each other.
    pub is_projected: bool,
}

impl Window {
    /// All of the first slice, in at most `side` cells each way.
    pub fn whole(shape: &[u32], side: u32) -> Window {
        let extent = [0, 1].map(|axis| shape.get(axis).copied().unwrap_or(1));
        let step = extent[0].max(extent[1]).div_ceil(side);
        Window {
            origin: vec![0; shape.len()],
            size: extent.map(|size| size.div_ceil(step)),
            step,
            scalar: 0,
            is_projected: false,
        }
    }
}

fn members(element: &Element, path: String, visit: &mut impl FnMut(String, &Element)) {
    match element {
        Element::Numbers { .. } => visit(path, element),
        Element::Record(inner) => {
            inner.iter().for_each(|(name, inner)| members(inner, format!("{path}.{name}"), visit))
        }
    }
}

pub(crate) fn is_dense(field: &Field) -> bool {
    field.tensor().is_none() && field.sparse_path().is_none()
}

pub fn describe_fields(scene: &Scene) -> Vec<FieldInfo> {
    let describe = |field: &Field| {
        let (mut parts, mut scalars) = (Vec::new(), Vec::new());
        members(&field.element, field.name.clone(), &mut |path, element| {
            let count = element.components().len();
            scalars.extend((0..count).map(|k| match element {
                _ if count == 1 => path.clone(),
                Element::Numbers { complex: true, .. } if count == 2 => format!("{path}.{}", ["re", "im"][k]),
                Element::Numbers { complex: false, shape, .. } if shape.len() == 1 && count <= 4 => {
                    format!("{path}.{}", ["x", "y", "z", "w"][k])
                }
                _ => format!("{path}, scalar {k}"),
            }));
            parts.push(path);
        });
        let (name, shape, bytes) = (field.name.clone(), field.shape.clone(), is_dense(field).then(|| field.bytes()));
        FieldInfo { name, description: field.describe(), shape, bytes, parts, scalars }
    };
    let module = module_of(scene);
    module.declared_fields().map(|id| describe(&module[id])).collect()
}

/// What lies in each of the program's buffers.
pub fn memory_map(program: &Program) -> Vec<Region> {
    let compiled = internals::compiled(program);
    compiled.layout.regions(compiled.module)
}

fn read_named<'a>(simulation: &'a mut Simulation, name: &str) -> Result<(Contents, &'a Field), Error> {
    let scene = simulation.program().scene();
    let id = module_of(scene).field_named(name).ok_or_else(|| unknown("field", name, scene.field_names()))?;
    Ok((internals::contents(simulation, id)?, &module_of(simulation.program().scene())[id]))
}

pub fn statistics(simulation: &mut Simulation, name: &str) -> Result<Statistics, Error> {
    let (contents, field) = read_named(simulation, name)?;
    let (mut min, mut max, mut total, mut count, mut not_finite) = (f64::NAN, f64::NAN, 0.0, 0.0, 0);
    contents.scalars(field).for_each(|number| match number.is_finite() {
        true => (min, max, total, count) = (min.min(number), max.max(number), total + number, count + 1.0),
        false => not_finite += 1,
    });
    let stored_elements = contents.parts()[1].len() as u64 / field.element.bytes();
    Ok(Statistics { min, max, mean: total / count, not_finite, stored_elements })
}

/// A projection of the part of a sparse field that stores anything, in at most `side` cells each way.
pub fn window_on_stored(simulation: &mut Simulation, name: &str, side: u32) -> Result<Window, Error> {
    let (contents, field) = read_named(simulation, name)?;
    let (mut origin, mut extent) = (vec![0; field.shape.len()], field.shape.clone());
    if let Contents::Sparse(entries) = &contents {
        for axis in (0..field.shape.len().min(2)).filter(|&axis| field.shape[axis] > 4 * side) {
            let along = || entries.iter(field).map(|(index, _)| index[axis]);
            // Rounded, so that it does not shake.
            origin[axis] = along().min().unwrap_or(0) / side * side;
            extent[axis] = (along().max().unwrap_or(0) + 1).next_multiple_of(side) - origin[axis];
        }
    }
    Ok(Window { origin, is_projected: true, ..Window::whole(&extent, side) })
}

/// The window's cells, with the second axis running fastest. None is outside the field, or not stored.
pub fn read_window(simulation: &mut Simulation, name: &str, window: &Window) -> Result<Vec<Option<f64>>, Error> {
    let (contents, field) = read_named(simulation, name)?;
    let component = field.components.get(window.scalar).filter(|_| window.origin.len() == field.shape.len());
    let component = component.ok_or_else(|| Error::Request(format!("the window does not suit `{name}`")))?;
    let number = |element: &[u8]| component.read(element).as_f64();
    let ([width, height], step) = (window.size.map(|side| side as usize), window.step.max(1));
    let mut cells = vec![None; width * height];
    match &contents {
        Contents::Dense(elements) => {
            for (k, cell) in cells.iter_mut().enumerate() {
                let offsets = [k / height, k % height].map(|cells| cells as u64 * u64::from(step));
                let mut index =
                    window.origin.iter().zip(offsets.into_iter().chain(std::iter::repeat(0))).zip(&field.shape);
                let flat = index.try_fold(0, |outer, ((&origin, offset), &size)| {
                    let at = u64::from(origin) + offset;
                    (at < size.into()).then_some(outer * u64::from(size) + at)
                });
                let flat = flat.filter(|_| offsets.iter().skip(field.shape.len()).all(|&offset| offset == 0));
                *cell = flat.map(|flat| number(&elements[(flat * field.element.bytes()) as usize..]));
            }
        }
        Contents::Sparse(entries) => {
            let is_in_slice =
                |index: &[u32]| window.is_projected || index.iter().skip(2).eq(window.origin.iter().skip(2));
            for (index, element) in entries.iter(field).filter(|(index, _)| is_in_slice(index)) {
                let along = |axis: usize| {
                    index.get(axis).map_or(Some(0), |at| Some((at.checked_sub(window.origin[axis])? / step) as usize))
                };
                if let Some((i, j)) = along(0).zip(along(1)).filter(|&(i, j)| i < width && j < height) {
                    cells[i * height + j] = Some(number(element));
                }
            }
        }
    }
    Ok(cells)
}
