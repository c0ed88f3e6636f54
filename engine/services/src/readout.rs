//! What lies under a point of the picture.

use vortica_ir::{Attribute, FieldPart, Layer, LayerShape, Role};
use vortica_render::cell_at;
use vortica_runtime::internals::{self, module_of, scalars_of};
use vortica_runtime::{Error, Simulation};

use crate::inspect::is_dense;

/// The most fields that are read at one point.
const MAX_READOUTS: usize = 5;

/// What lies under a point of the picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Readout {
    /// As `heat[3, 4]`.
    pub place: String,
    pub values: Vec<f64>,
}

/// The particle and the cell of an image at a point of a 2D view. A particle counts within `reach` of it.
pub fn readouts(simulation: &mut Simulation, point: [f32; 2], reach: f32) -> Result<Vec<Readout>, Error> {
    let (scene, settings) = (simulation.program().scene().clone(), internals::settings(simulation)?);
    let (module, picture) = (module_of(&scene), internals::picture(simulation, &settings));
    let layers: Vec<(Layer, _)> = picture.shown_layers().map(|it| (it.clone(), cell_at(&picture, it, point))).collect();
    let mut readouts = Vec::new();
    for (layer, cell) in layers {
        let (part, index) = match (&layer.shape, &layer.color, cell) {
            (_, Attribute::Field(part), Some(cell)) => (part, cell.to_vec()),
            (LayerShape::Particles { positions: Attribute::Field(part), .. }, ..) if part.components.len() == 2 => {
                let Some(nearest) = nearest_particle(simulation, part, point, reach)? else { continue };
                (part, vec![nearest])
            }
            _ => continue,
        };
        // A picture that is computed has no name, so the fields of its shape are shown with it.
        let drawn = &module[part.field];
        let alike = module
            .declared_fields()
            .filter(|&id| drawn.role != Role::Declared && module[id].shape == drawn.shape && is_dense(&module[id]));
        for id in [part.field].into_iter().chain(alike).take(MAX_READOUTS) {
            let name = if module[id].role == Role::Declared { &module[id].name } else { "(picture)" };
            let values = scalars_of(&module[id], &internals::element(simulation, id, &index)?).collect();
            readouts.push(Readout { place: format!("{name}{index:?}"), values });
        }
        break;
    }
    Ok(readouts)
}

/// Whether a field that a visible layer shows holds a NaN. It reads all of those fields.
pub fn is_nan_drawn(simulation: &mut Simulation) -> Result<bool, Error> {
    let (scene, settings) = (simulation.program().scene().clone(), internals::settings(simulation)?);
    // A NaN parts streamlines.
    let is_parted = |layer: &Layer, k: usize| k == 1 && matches!(layer.shape, LayerShape::Streamlines { .. });
    let attributes =
        |layer: &Layer| [0, 1, 2, 3].map(|k| layer.attributes()[k].filter(|_| !is_parted(layer, k))?.field());
    let panels = internals::picture(simulation, &settings).panels(1.0);
    let mut fields: Vec<_> =
        panels.iter().flat_map(|(panel, _)| panel.shown_layers()).flat_map(attributes).flatten().collect();
    fields.sort();
    fields.dedup();
    for id in fields {
        if internals::contents(simulation, id)?.scalars(&module_of(&scene)[id]).any(f64::is_nan) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn nearest_particle(
    simulation: &mut Simulation,
    part: &FieldPart,
    point: [f32; 2],
    reach: f32,
) -> Result<Option<u32>, Error> {
    let elements = internals::elements(simulation, part.field)?;
    let field = &module_of(simulation.program().scene())[part.field];
    let distance = |element: &[u8]| {
        let [x, y] = [0, 1].map(|axis| {
            let component = field.components[part.components[axis] as usize];
            component.read(element).as_f64() - f64::from(point[axis])
        });
        x * x + y * y
    };
    let distances = (0..).zip(elements.chunks(field.element.bytes() as usize).map(distance));
    let near = distances.filter(|&(_, square)| square <= f64::from(reach * reach));
    Ok(near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index))
}
