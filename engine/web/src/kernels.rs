//! Describes the kernels, and how each launch binds and dispatches one.

use std::collections::HashMap;

use serde_json::{Value, json};
use vortica_ir::device::MAX_PRINTS;
use vortica_ir::plan::Source;
use vortica_wgsl::interface::{BLIND_GROUPS, MAX_ITERATIONS, MAX_PARTIALS, SOFTWARE_BLIND_GROUPS};
use vortica_wgsl::{Interface, shader, status};

use crate::memory::Blob;
use crate::program::WebProgram;

fn kernel(interface: &Interface) -> Value {
    let count = |source: &Source| match *source {
        Source::Const(count) => json!(count.as_i64()),
        Source::Arg(argument) => json!([argument]),
        Source::Slot(_) => Value::Null,
    };
    json!({
        "wgsl": shader(interface).lines().flat_map(|line| [line.trim_start(), "\n"]).collect::<String>(),
        "bindings": interface.bindings.iter().map(|binding| binding.field).collect::<Vec<_>>(),
        "uniformBytes": interface.uniform_bytes(),
        "counts": interface.kernel.counts.iter().map(count).collect::<Vec<_>>(),
        "iterationsAGroup": interface.iterations_a_group,
        "mostGroups": if interface.has_shares() { MAX_PARTIALS } else { u32::MAX },
        "mostGroupsADispatch": interface.max_groups_a_dispatch(),
        "reduces": !interface.kernel.reductions.is_empty(),
    })
}

pub fn describe(program: &WebProgram, blob: &mut Blob) -> Value {
    let (WebProgram { plan, scratch, .. }, mut kernels, mut known) = (program, Vec::new(), HashMap::new());
    let launches = plan.launches.iter().zip(&program.interfaces).map(|(launch, interface)| {
        let position = known.entry(interface).or_insert_with(|| {
            kernels.push(kernel(interface));
            kernels.len() - 1
        });
        json!({
            "kernel": position,
            "entry": launch.entry,
            "name": launch.name,
            "fields": launch.fields.iter().map(|field| field.0).collect::<Vec<_>>(),
            "sites": launch.sites.iter().map(|site| site.0).collect::<Vec<_>>(),
            "spill": if interface.spill.is_empty() { Vec::new() } else { scratch.spill_words(launch.id).into() },
        })
    });
    let (launches, line_stride) = (launches.collect::<Vec<_>>(), status::line_stride(plan));
    json!({
        "kernels": kernels,
        "launches": launches,
        "limits": program.limits(),
        "mostIterations": MAX_ITERATIONS,
        "blindGroups": { "hardware": BLIND_GROUPS, "software": SOFTWARE_BLIND_GROUPS },
        "scratch": {
            "bytes": scratch.bytes,
            "firstPartial": scratch.first_partial,
            "firstTable": scratch.starts[0],
            "tables": blob.add(bytemuck::cast_slice(&scratch.tables)),
        },
        "status": {
            "bytes": status::bytes(line_stride),
            "lineStride": line_stride,
            "mostLines": MAX_PRINTS,
            "claimed": status::CLAIMED,
            "launch": status::LAUNCH,
            "site": status::SITE,
            "values": status::VALUES,
            "printCount": status::PRINT_COUNT,
            "lines": status::LINES,
            "tooManyIterations": status::TOO_MANY_ITERATIONS,
        },
    })
}
