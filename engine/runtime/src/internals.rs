//! What `vortica-services` and `vortica-web` reach inside a scene, a program and a simulation. It is no part of the promised API.
//!
//! Invariant: nothing here writes a field's memory unchecked, since generated code trusts it.

use std::sync::Arc;
use std::time::Duration;

use vortica_cpu::{Cpu, Processor};
use vortica_gpu::{Gpu, GpuCompiler, GpuDevice};
use vortica_ir::layout::{Layout, Placement};
use vortica_ir::plan::{Plan, Target};
use vortica_ir::{Const, Field, FieldId, Module, Role};
use vortica_lang::DeclaredNames;
use vortica_view::Picture;

pub use crate::contents::{Contents, Entries, scalars_of};
pub use crate::data::measure;
use crate::engine::{Backends, Code};
pub use crate::error::{cannot_write, unknown};
use crate::gpu::GpuBackend;
pub use crate::host::Timing;
pub use crate::host_calls::{Answer, Arguments, Conduct};
pub use crate::room::{check_fits, dense_bytes, free_bytes};
use crate::storage::Memory;
pub use crate::take::Event;
use crate::take::Log;
use crate::{Array, Engine, EngineOptions, Error, Orbit, Program, Scene, Simulation, Snapshot, Take};

/// An engine on an adapter that is open already. If a window shares it, submissions are kept very short.
pub fn engine_on(gpu: &Gpu, has_window: bool, options: EngineOptions) -> Engine {
    let gpu = GpuBackend { compiler: Ok(GpuCompiler::new(gpu.clone())).into(), has_window };
    Engine::of(Backends { options, gpu, ..Backends::default() })
}

/// An engine whose CPU back end makes that code, whatever `VORTICA_CPU` says. None if this machine cannot run it.
pub fn engine_for(processor: Processor, options: EngineOptions) -> Option<Engine> {
    let cpu = Ok(Cpu::new(processor, options.threads)).into();
    processor.runs_here().then(|| Engine::of(Backends { options, cpu, ..Backends::default() }))
}

/// A program for the CPU with code from another engine, which spares running the passes again.
pub fn recompiled(program: &Program, engine: &Engine) -> Result<Program, Error> {
    assert!(matches!(program.code, Code::Cpu(_)), "only a plan for the CPU suits it");
    let mut program = program.clone();
    program.code = Code::Cpu(engine.cpu()?.compile(&program.plan).map_err(Error::Device)?);
    Ok(program)
}

/// The engine's adapter, which also draws for the other back ends.
pub fn gpu_of(engine: &Engine) -> Result<&Gpu, Error> {
    engine.gpu_compiler().map(GpuCompiler::gpu)
}

pub fn cpu_of(engine: &Engine) -> Result<&Cpu, Error> {
    engine.cpu()
}

/// Before any pass.
pub fn module_of(scene: &Scene) -> &Module {
    scene.module()
}

pub fn names_of(scene: &Scene) -> &DeclaredNames {
    scene.names()
}

/// The field that a name such as `grains.x` lies in, and an array with no numbers yet.
pub fn describe(scene: &Scene, name: &str) -> Result<(FieldId, Array), Error> {
    Array::describe(scene.module(), name)
}

/// Of one of the calls that the scene was compiled with.
pub fn conduct_of(scene: &Scene, call: usize) -> &Conduct {
    scene.conduct(call)
}

/// Goes on with a program of the same text and other calls. The scene sees no change.
pub fn change_calls(simulation: &mut Simulation, program: Program) -> Result<(), Error> {
    simulation.change_calls(program)
}

/// Runs one of the calls that its scene was compiled with.
pub fn call(simulation: &mut Simulation, position: usize, arguments: Arguments) -> Result<Answer, Error> {
    simulation.call(position, arguments)
}

/// The same code for other random numbers.
pub fn with_seed(program: &Program, seed: u64) -> Program {
    let mut program = program.clone();
    program.seed = seed;
    program
}

/// With the code of all entry points but the tests, and of `extra`.
pub fn optimised(scene: &Scene, target: Target, extra: Option<usize>) -> Module {
    scene.optimised(target, extra)
}

/// What a program was compiled from. On the interpreter, the plan is empty.
pub struct Compiled<'a> {
    pub module: &'a Module,
    pub layout: &'a Layout,
    pub plan: &'a Plan,
}

pub fn compiled(program: &Program) -> Compiled<'_> {
    Compiled { module: program.module(), layout: &program.layout, plan: &program.plan }
}

/// A simulation with no code, whose memory is laid out for a device that is elsewhere. It can be filled or restored.
pub fn laid_out(scene: &Scene, optimised: Module, layout: Layout, seed: u64) -> Result<Simulation, Error> {
    let engine = Engine::new(EngineOptions { seed, threads: Some(1), ..EngineOptions::default() });
    let code = Code::Cpu(engine.cpu()?.compile(&Plan::default()).map_err(Error::Device)?);
    Ok(Simulation::new(engine.program(scene, None, Some(optimised), layout, Arc::default(), code)))
}

/// Gives the fields what they hold before `on start`.
pub fn fill(simulation: &mut Simulation) -> Result<(), Error> {
    simulation.storage = Some(simulation.program.materialize(&simulation.is_cancelled)?);
    simulation.load_held_files()
}

/// Of a simulation that is [`laid_out`], once it has been filled or restored.
pub fn buffer(simulation: &mut Simulation, index: usize) -> &[u8] {
    let Some(Memory::Cpu(device)) = simulation.storage.as_mut().map(|it| &mut it.memory) else { panic!("it has none") };
    device.buffer(index)
}

/// What a run goes on from, besides its fields, its parameters and its frame.
pub struct ClockState {
    pub seed: u64,
    pub runs_begun: u32,
    pub has_changed: bool,
    pub orbit: Orbit,
}

pub fn clock(Simulation { clock, view, .. }: &Simulation) -> ClockState {
    ClockState {
        seed: clock.inputs.seed,
        runs_begun: clock.runs_begun,
        has_changed: clock.has_changed,
        orbit: view.orbit,
    }
}

/// Whether the fields have their memory.
pub fn is_materialized(simulation: &Simulation) -> bool {
    simulation.storage.is_some()
}

/// None on other back ends, and before the start.
pub fn gpu_device(simulation: &Simulation) -> Option<&GpuDevice> {
    if let Memory::Gpu(device) = &simulation.storage.as_ref()?.memory { Some(device) } else { None }
}

pub fn gpu_device_mut(simulation: &mut Simulation) -> Option<&mut GpuDevice> {
    if let Memory::Gpu(device) = &mut simulation.storage.as_mut()?.memory { Some(device) } else { None }
}

/// Where a field lies now, after any swaps.
pub fn placement(simulation: &Simulation, id: FieldId) -> Result<&Placement, Error> {
    let storage = simulation.storage.as_ref().ok_or(Error::NotMaterialized)?;
    Ok(&simulation.program.layout[storage.homes[id.index()]])
}

pub fn contents(simulation: &mut Simulation, id: FieldId) -> Result<Contents, Error> {
    simulation.contents(id)
}

/// In C order, with zeros for what a sparse field does not store.
pub fn elements(simulation: &mut Simulation, id: FieldId) -> Result<Vec<u8>, Error> {
    simulation.elements(id)
}

/// The same, into zeroed memory of the caller's that is just as large.
pub fn elements_into(simulation: &mut Simulation, id: FieldId, elements: &mut [u8]) -> Result<(), Error> {
    let field = &simulation.program.module()[id];
    assert_eq!(elements.len() as u64, dense_bytes(field), "it is as large as the field");
    if field.tensor().is_none() && field.sparse_path().is_none() {
        return simulation.with_fields(|fields| fields.read_first_into(id, elements));
    }
    simulation.elements(id).map(|all| elements.copy_from_slice(&all))
}

/// Of a field that the scene declares.
pub fn replace(simulation: &mut Simulation, id: FieldId, contents: Contents) -> Result<(), Error> {
    assert_eq!(simulation.program.module()[id].role, Role::Declared);
    simulation.replace_checked(id, contents)
}

/// Of a field that is in no pool and is no tensor.
pub fn element(simulation: &mut Simulation, id: FieldId, index: &[u32]) -> Result<Vec<u8>, Error> {
    simulation.with_fields(|fields| fields.read_element(id, index))
}

/// Shows `reader` a field's bytes as its [`placement`] arranges them.
pub fn read_placed(simulation: &mut Simulation, id: FieldId, reader: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
    simulation.with_fields(|fields| fields.read_placed(id, reader))
}

/// Fills the hidden fields that plots show.
pub fn compute_plots(simulation: &mut Simulation) -> Result<(), Error> {
    simulation.run(Module::PLOT)
}

/// Fills the hidden fields that layers show in a picture of that size, and gives the [`settings`].
pub fn compute_picture(simulation: &mut Simulation, size: [u32; 2]) -> Result<Vec<Const>, Error> {
    simulation.compute_picture(size)
}

/// The numbers in `draw`, `view` and `background`.
pub fn settings(simulation: &Simulation) -> Result<Vec<Const>, Error> {
    simulation.settings().map_err(|stop| simulation.explain(stop))
}

pub fn picture<'a>(simulation: &'a Simulation, settings: &'a [Const]) -> Picture<'a> {
    simulation.picture(settings)
}

/// Runs frames with a wait after each launch, and gives the timing of each launch of the plan.
pub fn time_launches(simulation: &mut Simulation, frames: u32) -> Result<Vec<Timing>, Error> {
    simulation.finish()?;
    simulation.timings = Some(vec![Timing::default(); simulation.program.plan.launches.len()]);
    let outcome = (0..frames).try_for_each(|_| simulation.step());
    let timings = simulation.timings.take().expect("just set");
    outcome.map(|()| timings)
}

/// Times one copy within the device's memory. The interpreter has no device.
pub fn time_copy(simulation: &mut Simulation, bytes: u64) -> Result<Option<Duration>, Error> {
    let device = simulation.storage.as_mut().ok_or(Error::NotMaterialized)?.memory.device().ok();
    device.map(|device| device.time_copy(bytes)).transpose().map_err(|stop| simulation.explain(stop))
}

/// What a snapshot holds for a field of the scene.
pub fn stored<'a>(snapshot: &'a Snapshot, field: &Field) -> Option<&'a Contents> {
    snapshot.contents_of(field)
}

/// What its checkpoint would hold.
pub fn snapshot_bytes(snapshot: &Snapshot) -> Vec<u8> {
    let mut bytes = Vec::new();
    snapshot.write(&mut bytes).expect("memory takes any bytes");
    bytes
}

pub fn snapshot_from(bytes: &[u8]) -> Result<Snapshot, Error> {
    Snapshot::read(bytes, bytes.len() as u64).map_err(|why| Error::Data(format!("cannot read the snapshot: {why}")))
}

/// A take of these events. It begins from `start`, or else as `beginning` does.
pub fn take_of(beginning: Take, start: Option<Arc<Snapshot>>, events: Vec<Event>, last_frame: i32) -> Take {
    Take::new(start, Log { last_frame, events, ..beginning.log })
}
