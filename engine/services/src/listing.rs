//! Generated code as text. It needs no adapter, and takes no memory for fields.

use std::ops::RangeInclusive;

use serde_json::json;
use vortica_cpu::Listing;
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Launch, Plan, Target};
use vortica_ir::{CalleeId, Entry, EntryKind, FieldId, Module, Purpose, Storage, passes, print};
use vortica_runtime::internals::{cpu_of, module_of, optimised, unknown};
use vortica_runtime::{Backend, Engine, Error, Scene};
use vortica_wgsl::{Abilities, shader_sources};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The IR before expansion, with its calls and edge rules.
    Meaning,
    Ir,
    Plan,
    PlanJson,
    Wgsl,
    /// For an adapter with no optional feature.
    PortableWgsl,
    /// The CPU back end's vector IR.
    Vector,
    Clif,
    /// For this machine, or for a target such as `aarch64-unknown-linux-gnu`.
    Asm(Option<String>),
}

/// The code of all launches, or of those written in one kernel or entry point, such as `on frame`.
pub fn listing(engine: &Engine, scene: &Scene, stage: &Stage, kernel: Option<&str>) -> Result<String, Error> {
    if *stage == Stage::Meaning {
        return meaning(module_of(scene), kernel);
    }
    let target = match (stage, engine.backend()) {
        (Stage::Wgsl | Stage::PortableWgsl, _)
        | (Stage::Ir | Stage::Plan | Stage::PlanJson, Backend::Auto | Backend::Gpu) => Target::Gpu,
        _ => Target::Cpu,
    };
    let is_listed = |entry: &Entry| entry.kind == EntryKind::Listed && Some(entry.name.as_str()) == kernel;
    let own_entry = module_of(scene).entries.iter().position(is_listed);
    // A kernel with arguments has code only where it is called, which may be in a test.
    let module = &if kernel.is_some() && own_entry.is_none() {
        passes::optimise(module_of(scene), target, |_| true)
    } else {
        optimised(scene, target, own_entry)
    };
    let layout = Layout::new(module, Layout::DEFAULT_BUFFER_BYTES);
    let plan = Plan::new(module, &layout, target);
    let launches = match own_entry {
        Some(entry) => plan.launches.iter().filter(|launch| launch.entry == entry).collect(),
        None => chosen(&plan, kernel)?,
    };
    let each = |comment: &str, code: &dyn Fn(&Launch) -> Result<String, Error>| {
        let listed = launches.iter().map(|launch| {
            let line = scene.sources().locate(launch.span).line;
            Ok(format!(
                "{comment} launch {} of {:?}, line {line}: {}\n{}\n",
                launch.id,
                launch.name,
                launch.domain(),
                code(launch)?
            ))
        });
        listed.collect::<Result<String, Error>>()
    };
    let cpu = |listing: Listing| {
        each(";", &|launch| cpu_of(engine)?.listing(&launch.kernel, listing).map_err(Error::Request))
    };
    let entries = |code: &dyn Fn(usize) -> String| {
        let listed = module.entries.iter().enumerate().filter(|(_, entry)| {
            entry.kind != EntryKind::Test
                && !(matches!(entry.kind, EntryKind::Draw | EntryKind::Change) && entry.function.body.insts.is_empty())
                && kernel.is_none()
        });
        listed.map(|(index, entry)| format!("entry {:?} {{\n{}}}\n\n", entry.name, code(index))).collect::<String>()
    };
    match stage {
        Stage::Meaning => unreachable!("it needs no plan"),
        Stage::Ir if kernel.is_none() => Ok(entries(&|entry| print::function(module, &module.entries[entry].function))),
        Stage::Ir => each("#", &|launch| Ok(launch.code(module))),
        Stage::Plan => {
            let hosts = entries(&|entry| print::function(module, &plan.entries[entry]));
            let temporaries = temporaries(module, &launches);
            let lines = temporaries
                .iter()
                .map(|&(field, _)| format!("temporary {} {}\n", module[field].name, module[field].describe()));
            let total = (!temporaries.is_empty())
                .then(|| format!("temporaries take at most {} bytes at once\n", temporary_bytes(module, &launches)));
            let signatures = each("#", &|launch| Ok(format!("{}: {}\n", launch.name, launch.signature(module))))?;
            Ok(hosts + &signatures + &lines.chain(total).collect::<String>())
        }
        Stage::PlanJson => {
            let listed: Vec<_> = launches
                .iter()
                .map(|launch| json!({"name": launch.name, "signature": launch.signature(module)}))
                .collect();

            Ok(format!("{:#}\n", json!({"launches": listed, "temporary_bytes": temporary_bytes(module, &launches)})))
        }
        Stage::Wgsl | Stage::PortableWgsl => {
            let portable = Abilities {
                has_f64: false,
                has_wide_atomics: false,
                has_float_atomics: false,
                has_subgroups: false,
                ..Abilities::DESKTOP
            };
            let sources =
                shader_sources(&plan, &layout, if *stage == Stage::Wgsl { Abilities::DESKTOP } else { portable })
                    .map_err(|lack| Error::Unsupported(lack.to_string()))?;
            each("//", &|launch| Ok(sources[launch.id].clone()))
        }
        Stage::Vector => cpu(Listing::Vector),
        Stage::Clif => cpu(Listing::Clif),
        Stage::Asm(target) => cpu(Listing::Assembly(target.as_deref())),
    }
}

/// The entry points, or the one called `kernel`, and then the scene's functions that they call.
fn meaning(module: &Module, kernel: Option<&str>) -> Result<String, Error> {
    let name = |entry: &'_ Entry| entry.name.strip_prefix("on ").unwrap_or(&entry.name).to_owned();
    let is_listed = |entry: &&Entry| match kernel {
        Some(kernel) => entry.name == kernel || name(entry) == kernel,
        None => !entry.function.body.insts.is_empty(),
    };
    let entries: Vec<&Entry> = module.entries.iter().filter(is_listed).collect();
    let printed =
        |entry: &&Entry| format!("entry {:?} {{\n{}}}\n\n", entry.name, print::function(module, &entry.function));
    let text = match kernel {
        Some(kernel) if entries.is_empty() => {
            let own = module.callees.iter().filter(|callee| callee.purpose == Purpose::Scene);
            let instances = (0..).map(CalleeId).zip(&module.callees).filter(|(_, callee)| callee.name == kernel);
            let text: String = instances.map(|(id, _)| print::callee(module, id)).collect();
            let names: std::collections::BTreeSet<&str> = own.map(|callee| callee.name.as_str()).collect();
            return if text.is_empty() {
                Err(unknown("function that is called", kernel, names.into_iter()))
            } else {
                Ok(text)
            };
        }
        _ => entries.iter().map(printed).collect::<String>(),
    };
    Ok(text + &print::callees(module, entries.iter().map(|entry| &entry.function)))
}

/// Each with the positions of the first and the last launch that uses it.
fn temporaries(module: &Module, launches: &[&Launch]) -> Vec<(FieldId, RangeInclusive<usize>)> {
    let life = |field: FieldId| {
        let uses = |launch: &&Launch| launch.fields.contains(&field);
        Some((field, launches.iter().position(uses)?..=launches.iter().rposition(uses)?))
    };
    module.field_ids().filter(|&field| module[field].is_temporary()).filter_map(life).collect()
}

/// The most that they hold at once. Those that grow with a tensor are not counted.
fn temporary_bytes(module: &Module, launches: &[&Launch]) -> u64 {
    let mut fixed = temporaries(module, launches);
    fixed.retain(|&(field, _)| module[field].storage != Storage::Growing);
    let live_at = |position: usize| {
        fixed.iter().filter(|(_, life)| life.contains(&position)).map(|&(field, _)| module[field].bytes()).sum()
    };
    (0..launches.len()).map(live_at).max().unwrap_or(0)
}

/// A kernel is inlined at each call; calls that gave the same launches are listed once.
fn chosen<'a>(plan: &'a Plan, kernel: Option<&str>) -> Result<Vec<&'a Launch>, Error> {
    let Some(kernel) = kernel else { return Ok(plan.launches.iter().collect()) };
    let mut launches: Vec<&Launch> = Vec::new();
    for launch in
        plan.launches.iter().filter(|launch| launch.owner == kernel || launch.owner.strip_prefix("on ") == Some(kernel))
    {
        if !launches
            .iter()
            .any(|seen| seen.span == launch.span && seen.kernel == launch.kernel && seen.fields == launch.fields)
        {
            launches.push(launch);
        }
    }
    let names: std::collections::BTreeSet<&str> = plan.launches.iter().map(|launch| launch.owner.as_str()).collect();
    if launches.is_empty() {
        Err(unknown("kernel with a launch of its own", kernel, names.into_iter()))
    } else {
        Ok(launches)
    }
}
