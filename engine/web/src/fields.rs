//! Describes where the fields lie, and how to read those that a page can be asked for.

use std::ops::Range;

use serde_json::{Map, Value, json};
use vortica_ir::{Element, FieldId, Module, Ty};

use crate::program::WebProgram;

/// Adds the element under that name, or else each of its members.
fn add_parts(parts: &mut Map<String, Value>, field: FieldId, name: String, element: &Element, own: Range<usize>) {
    let Element::Record(members) = element else {
        parts.insert(name, json!({ "field": field.0, "components": [own.start, own.end] }));
        return;
    };
    for (member, (inner, range)) in members.iter().filter_map(|(name, _)| Some((name, element.member(name)?))) {
        add_parts(parts, field, format!("{name}.{member}"), inner, own.start + range.start..own.start + range.end);
    }
}

/// It and the fields that say where its elements are.
fn with_tables(module: &Module, id: FieldId) -> Vec<FieldId> {
    let nodes = module[id].path().into_iter().flat_map(|path| &path.levels).map(|level| &module[level.node]);
    let arrays = module[id].tensor().into_iter().flat_map(|tensor| tensor.arrays());
    nodes.filter_map(|node| Some(node.pool()?.slots)).chain(arrays).chain([id]).collect()
}

fn reading(WebProgram { module, layout, .. }: &WebProgram, id: FieldId) -> Value {
    let (field, addressing) = (&module[id], &layout[id].addressing);
    let components = if field.tensor().is_some() { &field.components } else { &addressing.components };
    let components = components.iter().map(|it| {
        let kind = it.small.filter(|_| it.ty != Ty::Bool).map_or(it.ty.to_string(), |small| small.to_string());
        json!({ "type": kind, "offset": it.offset, "bytes": it.bytes() })
    });
    let digits = addressing.digits.iter();
    let digits =
        digits.map(|it| json!({ "axis": it.axis, "divisor": it.divisor, "count": it.count, "stride": it.stride }));
    let pooled = field.path().and_then(|path| Some((path, module.pool_level(path)?)));
    let levels = pooled.into_iter().flat_map(|(path, last)| path.levels[..=last].iter().map(move |it| (path, it)));
    let levels = levels.map(|(path, level)| {
        let (node, digits) = (&module[level.node], path.digits[level.digits.clone()].iter());
        let digits: Vec<_> =
            digits.map(|it| json!({ "axis": it.axis, "divisor": it.divisor, "count": it.count })).collect();
        json!({ "span": node.span, "slots": node.pool().map(|pool| pool.slots.0), "digits": digits })
    });
    let tensor = field.tensor().map(|tensor| {
        let levels = tensor.levels.iter().map(
            |level| json!({ "axis": level.axis, "arrays": level.arrays.map(|arrays| [arrays.pos.0, arrays.idx.0]) }),
        );
        json!({ "values": tensor.values.0, "levels": levels.collect::<Vec<_>>() })
    });
    json!({
        "shape": field.shape,
        "extent": addressing.extent(),
        "components": components.collect::<Vec<_>>(),
        "digits": digits.collect::<Vec<_>>(),
        "levels": levels.collect::<Vec<_>>(),
        "tensor": tensor,
    })
}

pub fn describe(program: &WebProgram) -> Value {
    let (WebProgram { module, layout, .. }, mut parts) = (program, Map::new());
    for id in module.declared_fields() {
        add_parts(&mut parts, id, module[id].name.clone(), &module[id].element, 0..module[id].components.len());
    }
    let plotted = module.drawing.plots.iter().flat_map(|plot| &plot.series).map(|&(_, id)| id);
    let stop_flag = module.stop_flag.filter(|&flag| !layout[flag].addressing.components.is_empty());
    let readable = module.declared_fields().chain(plotted).chain(stop_flag).flat_map(|id| with_tables(module, id));
    let place = |id: FieldId| {
        let grows = module[id].storage == vortica_ir::Storage::Growing;
        let element_bytes = grows.then(|| module[id].element.bytes());
        json!({ "buffer": layout[id].buffer, "offset": layout[id].offset, "growsBy": element_bytes })
    };
    json!({
        "places": module.field_ids().map(place).collect::<Vec<_>>(),
        "readings": readable.map(|id| (id.0.to_string(), reading(program, id))).collect::<Map<_, _>>(),
        "parts": parts.into_iter().collect::<Vec<_>>(),
        "stopFlag": stop_flag.map(|flag| flag.0),
    })
}
