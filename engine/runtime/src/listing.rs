//! Generated code as text. It needs no adapter, and takes no memory for fields.

use serde_json::json;
use vortica_cpu::Listing;
use vortica_gpu::{Abilities, shader_sources};
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Launch, Plan, Target};
use vortica_ir::{EntryKind, print};

use crate::error::unknown;
use crate::{Engine, Error, Scene};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    Ir,
    Plan,
    PlanJson,
    Wgsl,
    Clif,
    /// For this machine, or for a target such as `aarch64-unknown-linux-gnu`.
    Asm(Option<String>),
}

impl Engine {
    /// The code of all launches, or of those written in one kernel or entry point, such as `on frame`.
    pub fn listing(&self, scene: &Scene, stage: &Stage, kernel: Option<&str>) -> Result<String, Error> {
        let (module, layout) = (scene.module(), scene.layout(Layout::DEFAULT_BUFFER_BYTES));
        let target = if matches!(stage, Stage::Clif | Stage::Asm(_)) { Target::Cpu } else { Target::Gpu };
        let plan = scene.plan(&layout, target, |_| kernel.is_some());
        let launches = chosen(&plan, kernel)?;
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
            each(";", &|launch| self.cpu()?.listing(&launch.kernel, listing).map_err(Error::Request))
        };
        let entries = |code: &dyn Fn(usize) -> String| {
            let listed = module
                .entries
                .iter()
                .enumerate()
                .filter(|(_, entry)| entry.kind != EntryKind::Test && kernel.is_none());
            listed.map(|(index, entry)| format!("entry {:?} {{\n{}}}\n\n", entry.name, code(index))).collect::<String>()
        };
        match stage {
            Stage::Ir if kernel.is_none() => Ok(entries(&|entry| print::function(module, scene.optimised(entry)))),
            Stage::Ir => each("#", &|launch| Ok(launch.code(module))),
            Stage::Plan => {
                let hosts = entries(&|entry| print::function(module, plan.entries[entry].as_ref().expect("planned")));
                Ok(hosts + &each("#", &|launch| Ok(format!("{}: {}\n", launch.name, launch.signature(module))))?)
            }
            Stage::PlanJson => {
                let listed: Vec<_> = launches
                    .iter()
                    .map(|launch| json!({"name": launch.name, "signature": launch.signature(module)}))
                    .collect();
                // Nothing in the language needs a temporary field yet.
                Ok(format!("{:#}\n", json!({"launches": listed, "temporary_bytes": 0})))
            }
            Stage::Wgsl => {
                let sources = shader_sources(&plan, &layout, Abilities::DESKTOP)?;
                each("//", &|launch| Ok(sources[launch.id].clone()))
            }
            Stage::Clif => cpu(Listing::Clif),
            Stage::Asm(target) => cpu(Listing::Assembly(target.as_deref())),
        }
    }
}

/// A kernel is inlined at each call; calls that gave the same launches are listed once.
fn chosen<'a>(plan: &'a Plan, kernel: Option<&str>) -> Result<Vec<&'a Launch>, Error> {
    let Some(kernel) = kernel else { return Ok(plan.launches.iter().collect()) };
    let mut launches: Vec<&Launch> = Vec::new();
    for launch in
        plan.launches.iter().filter(|launch| launch.name == kernel || launch.name.strip_prefix("on ") == Some(kernel))
    {
        if !launches
            .iter()
            .any(|seen| seen.span == launch.span && seen.kernel == launch.kernel && seen.fields == launch.fields)
        {
            launches.push(launch);
        }
    }
    let names: std::collections::BTreeSet<&str> = plan.launches.iter().map(|launch| launch.name.as_str()).collect();
    if launches.is_empty() {
        Err(unknown("kernel with a launch of its own", kernel, names.into_iter()))
    } else {
        Ok(launches)
    }
}
