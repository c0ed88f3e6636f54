//! The arrays of a sparse tensor.

use vortica_ir::{Field, LevelArrays, Role, Span, Storage, Tensor, TensorLevel, Ty};

use crate::diagnostic::{Checked, Report};
use crate::emit::Unit;
use crate::values::{FieldType, I32, Origin, Type};

/// Makes a field a tensor, given the axis of each level and whether it is sparse. An array under dense levels only has
/// a fixed size, and the others grow.
pub fn make_tensor(unit: &mut Unit, field: &FieldType, format: &[(usize, bool)], span: Span) -> Checked<()> {
    let (name, declared) = (&field.name, unit.module[field.id()].span);
    let array = |unit: &mut Unit, what: String, element: Type, size: Option<u64>| {
        if size.is_some_and(|size| size > Field::MAX_AXIS.into()) {
            return unit
                .error(span, format!("the dense levels of `{name}` have more than {} positions", Field::MAX_AXIS));
        }
        let ty = FieldType::plain(element, &[size.map_or(Field::MAX_AXIS, |size| size as u32)], Origin::Local);
        let id = unit.add_field(format!("{name}.{what}"), ty, Role::Hidden, declared).id();
        unit.module.fields[id.index()].storage = if size.is_some() { Storage::Plain } else { Storage::Growing };
        Ok(id)
    };
    let (mut levels, mut positions) = (Vec::new(), Some(1u64));
    for (k, &(axis, is_sparse)) in format.iter().enumerate() {
        let (mut arrays, size) = (None, field.shape[axis]);
        if is_sparse {
            let pos = array(unit, format!("pos{k}"), I32.into(), positions.map(|count| count.saturating_add(1)))?;
            arrays = Some(LevelArrays { pos, idx: array(unit, format!("idx{k}"), I32.into(), None)? });
        }
        positions = positions.filter(|_| !is_sparse).map(|count| count.saturating_mul(size.into()));
        levels.push(TensorLevel { axis, size, arrays });
    }
    let values = array(unit, "values".into(), field.element.clone(), positions)?;
    let version =
        unit.module.add_field(Field::of_scalars(format!("{name}.version"), Ty::I32, Vec::new(), Role::Hidden));
    unit.module.fields[field.id().index()].storage = Storage::Tensor(Tensor { levels, values, version });
    Ok(())
}
