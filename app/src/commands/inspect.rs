//! `check`, `layout` and `emit`, which need no adapter and take no memory for fields.

use crate::status::Status;
use std::path::{Path, PathBuf};

use vortica_runtime::{Engine, Options};
use vortica_services::{Stage, listing};

use super::{compile, report, say, wrong_call};
use crate::cli::{Common, Emit, StageName};
use crate::scene_source::SceneSource;

pub fn check(scenes: &[PathBuf], common: &Common) -> Status {
    let errors = scenes.iter().filter_map(|scene| compile(scene, common).err());
    errors.fold(Status::Success, |_, error| report(&error))
}

pub fn layout(scene: &Path, json: bool, common: &Common) -> anyhow::Result<()> {
    let scene = compile(scene, common)?;
    Ok(say(if json { scene.layout_json() } else { scene.layout_text() }.trim_end())?)
}

pub fn emit(emit: Emit, common: &Common) -> anyhow::Result<()> {
    let stage = match (emit.stage, emit.json, emit.target) {
        (StageName::Plan, true, None) => Stage::PlanJson,
        (_, true, _) => return Err(wrong_call("`--json` goes with `--stage plan` alone")),
        (StageName::Asm, _, target) => Stage::Asm(target),
        (.., Some(_)) => return Err(wrong_call("`--target` goes with `--stage asm`")),
        (StageName::Meaning, ..) => Stage::Meaning,
        (StageName::Ir, ..) => Stage::Ir,
        (StageName::Wgsl, ..) => Stage::Wgsl,
        (StageName::Vector, ..) => Stage::Vector,
        (StageName::Clif, ..) => Stage::Clif,
        (StageName::Plan, ..) => Stage::Plan,
    };
    let scene =
        SceneSource::find(&emit.scene)?.compile(&Options { listed: emit.kernel.clone(), ..common.options() })?;
    let listing = listing(&Engine::new(common.engine_options()), &scene, &stage, emit.kernel.as_deref())?;
    Ok(say(listing.trim_end())?)
}
