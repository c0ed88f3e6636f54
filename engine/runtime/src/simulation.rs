//! A running scene.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use vortica_ir::device::Stop;
use vortica_ir::{Const, Controls, EntryKind, Field, FieldId, Input, Inputs, Inst, Module, SiteKind, Span, Stroke};
use vortica_lang::printable;

use crate::clock::Clock;
use crate::contents::Contents;
use crate::error::unknown;
use crate::host::Timing;
use crate::reload::Start;
use crate::snapshot::state::FieldKey;
use crate::storage::Storage;
use crate::{Error, Program, Sources, Test, View};

/// A program with its fields, parameters and frame count.
pub struct Simulation {
    pub(crate) program: Program,
    pub(crate) clock: Clock,
    /// None before the first launch.
    pub(crate) storage: Option<Storage>,
    /// What stopped the run. Nothing more runs until a reset or a reload.
    pub(crate) fault: Option<Error>,
    /// What `on start` still owes, if it was cut short.
    pub(crate) unfinished_start: Start,
    pub(crate) is_cancelled: Arc<AtomicBool>,
    /// By launch, while frames are being timed.
    pub(crate) timings: Option<Vec<Timing>>,
    pub(crate) view: View,
    pub(crate) pinned: Vec<String>,
    /// What a start draws.
    pub(crate) setup: Vec<Stroke>,
    /// Their contents, while `on start` runs.
    pub(crate) unplaced: Vec<(FieldKey, Contents)>,
    output: Vec<Printed>,
}

/// What one `print` wrote.
#[derive(Clone)]
pub struct Printed {
    pub text: String,
    /// Of the `print`, in the text that ran then. None for a note that lines were dropped.
    pub span: Option<Span>,
    pub sources: Arc<Sources>,
}

/// Stops a simulation's current work from another thread.
#[derive(Clone)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// The running call returns [`Error::Cancelled`] soon, with its frame half done. Without one, nothing happens.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Simulation {
    /// Takes no memory for fields.
    pub fn new(program: Program) -> Simulation {
        Simulation {
            clock: Clock::new(Inputs::new(program.scene.module(), program.seed)),
            setup: program.scene.setup_strokes(),
            program,
            storage: None,
            fault: None,
            unfinished_start: Start::Afresh,
            is_cancelled: Arc::default(),
            timings: None,
            view: View::default(),
            pinned: Vec::new(),
            unplaced: Vec::new(),
            output: Vec::new(),
        }
    }

    /// Starts, or starts again: zeroed fields, frame 0, `on start` and the set-up. Parameters keep their values.
    pub fn start(&mut self) -> Result<(), Error> {
        self.collect_output();
        self.unplaced = self.read_pinned();
        self.storage = None;
        self.storage = Some(self.program.materialize(&self.is_cancelled)?);
        self.clock.reset();
        self.run_start(Start::Afresh)
    }

    pub(crate) fn run_start(&mut self, reason: Start) -> Result<(), Error> {
        (self.fault, self.unfinished_start) = (None, reason);
        self.load_held_files()?;
        self.run(Module::START)?;
        self.draw_setup_from(0)?;
        self.finish()?;
        self.put_back_pinned()?;
        self.unfinished_start = Start::Needless;
        Ok(())
    }

    pub(crate) fn load_held_files(&mut self) -> Result<(), Error> {
        self.program.scene.clone().held_loads().try_for_each(|(name, path)| self.load(name, path))
    }

    /// Fills the fields that [`crate::Options::loads`] names. A start does this by itself.
    pub fn load_given_files(&mut self) -> Result<(), Error> {
        self.program.scene.clone().loads().iter().try_for_each(|(name, path)| self.load(name, path))
    }

    /// Runs one frame. A GPU is not waited for, so its fault may come from a later call, or from [`Self::finish`].
    pub fn step(&mut self) -> Result<(), Error> {
        self.run(Module::FRAME)
    }

    /// Waits until the device is done.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.unless_faulted(|this| this.storage.as_mut().map_or(Ok(()), Storage::finish))
    }

    /// Runs the `on button` with that label.
    pub fn press(&mut self, label: &str) -> Result<(), Error> {
        let (entries, buttons) = (&self.program.scene.module().entries, self.program.scene.buttons());
        let entry = entries.iter().position(|entry| entry.kind == EntryKind::Button && entry.name == label);
        self.run(entry.ok_or_else(|| unknown("button", label, buttons.iter().map(|button| button.label.as_str())))?)
    }

    /// Runs `on change` now if it is due, and not before the next frame.
    pub fn apply_changes(&mut self) -> Result<(), Error> {
        self.unless_faulted(Simulation::aim_camera)?;
        self.clock.take_change(self.program.scene.module(), Module::FRAME).map_or(Ok(()), |change| self.run(change))
    }

    /// Runs a test on fresh fields, after `on start`. The program must be prepared for that test.
    pub fn run_test(&mut self, test: &Test) -> Result<(), Error> {
        if self.program.test != Some(test.entry) {
            return Err(Error::Request(format!("this program was not prepared for the test `{}`", test.name)));
        }
        let inputs = self.clock.inputs.clone();
        let outcome = self.start().and_then(|()| self.run(test.entry)).and_then(|()| self.finish());
        (self.clock.inputs.params, self.clock.inputs.controls) = (inputs.params, inputs.controls);
        outcome
    }

    /// Whether the scene has called `stop()` since this was last asked. It waits for the device only if the scene can.
    pub fn take_stop(&mut self) -> Result<bool, Error> {
        let flag = self.program.scene.module().stop_flag.filter(|&flag| self.program.is_placed(flag));
        let Some(flag) = flag else { return Ok(false) };
        let bytes = self.elements(flag)?;
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(false);
        }
        self.replace(flag, Contents::Dense(vec![0; bytes.len()])).map(|()| true)
    }

    pub(crate) fn run(&mut self, entry: usize) -> Result<(), Error> {
        self.storage.as_ref().ok_or(Error::NotMaterialized)?;
        self.is_cancelled.store(false, Ordering::Relaxed);
        self.unless_faulted(|this| {
            this.aim_camera()?;
            let storage = this.storage.as_mut().expect("just tested");
            let outcome =
                storage.run(&this.program, entry, &mut this.clock, &this.is_cancelled, this.timings.as_deref_mut());
            if outcome.as_ref().is_err_and(|stop| this.may_have_torn_a_tensor(entry, stop)) {
                this.collect_output();
                (this.storage, this.unfinished_start) = (None, Start::Afresh);
            }
            outcome
        })
    }

    /// Generated code trusts a tensor's arrays, so nothing may go on from ones that were cut off while being rebuilt.
    fn may_have_torn_a_tensor(&self, entry: usize, stop: &Stop) -> bool {
        let module = self.program.scene.module();
        let is_tensors = |id: FieldId| module.fields.iter().filter_map(Field::tensor).any(|tensor| tensor.values == id);
        let rebuilds = |entry: usize| {
            let mut is_rebuild = |inst: &Inst| matches!(inst, &Inst::Reserve { field, .. } if is_tensors(field));
            module.entries[entry].function.body.insts.iter().any(|inst| module.reaches(inst, &mut is_rebuild))
        };
        let is_sudden = match stop {
            Stop::Fault { site, .. } => self.program.module()[*site].kind == SiteKind::TearsTensor,
            _ => true,
        };
        is_sudden && (rebuilds(entry) || (entry == Module::FRAME && rebuilds(Module::CHANGE)))
    }

    fn unless_faulted(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Result<(), Error> {
        self.fault.clone().map_or(Ok(()), Err)?;
        work(self).map_err(|stop| {
            let error = self.explain(stop);
            self.fault = Some(error.clone()).filter(|error| !matches!(error, Error::Cancelled));
            error
        })
    }

    pub(crate) fn explain(&self, stop: Stop) -> Error {
        self.program.explain(stop, self.frame())
    }

    /// How many frames have been run.
    pub fn frame(&self) -> i32 {
        self.clock.inputs.frame
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn canceller(&self) -> Canceller {
        Canceller(self.is_cancelled.clone())
    }

    /// In the order of the scene's parameters.
    pub fn param_values(&self) -> &[Vec<Const>] {
        &self.clock.inputs.params[..self.program.scene.params().len()]
    }

    /// Takes a number for each component, and converts it to the parameter's type.
    pub fn set_param(&mut self, name: &str, value: &[Const]) -> Result<(), Error> {
        let params = self.program.scene.params();
        let position = params.iter().position(|param| param.name == name);
        let param =
            position.ok_or_else(|| unknown("parameter", name, params.iter().map(|param| param.name.as_str())))?;
        let default = &params[param].default;
        if value.len() != default.len() {
            return Err(Error::Request(format!("`{name}` has {} components, not {}", default.len(), value.len())));
        }
        for (component, &new) in (0..).zip(value) {
            self.clock.set(Input::Param { param: param as u32, component }, params[param].converted(new));
        }
        Ok(())
    }

    /// The mouse and keys, for the frames from now on.
    pub fn set_controls(&mut self, controls: Controls) {
        self.clock.inputs.set_controls(controls);
    }

    /// Lets go of the mouse's buttons and the keys, and leaves the mouse where it is.
    pub fn release_controls(&mut self) {
        self.set_controls(Controls { mouse_pos: self.clock.inputs.controls.mouse_pos, ..Controls::default() });
    }

    /// How the scene is seen, for the frames from now on.
    pub fn set_view(&mut self, view: View) {
        self.view = view;
    }

    /// The lines printed since the last call.
    pub fn take_output(&mut self) -> Vec<String> {
        self.take_printed().into_iter().map(|printed| printed.text).collect()
    }

    /// The same, with where each came from.
    pub fn take_printed(&mut self) -> Vec<Printed> {
        self.collect_output();
        std::mem::take(&mut self.output)
    }

    /// Turns what was printed into text, while the program that it came from is still in place.
    pub(crate) fn collect_output(&mut self) {
        let scene = &self.program.scene;
        for prints in self.storage.iter_mut().flat_map(Storage::take_prints) {
            let lines = prints
                .lines
                .iter()
                .map(|&(site, ref values)| (scene.module()[site].format(values), Some(scene.module()[site].span)));
            let dropped = (prints.dropped > 0)
                .then(|| (format!("({} more lines were dropped in this frame)", prints.dropped), None));
            self.output.extend(lines.chain(dropped).map(|(text, span)| Printed {
                text: printable(&text),
                span,
                sources: scene.shared_sources(),
            }));
        }
    }
}
