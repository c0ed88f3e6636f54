//! Runs the calls that a program outside the scene makes of it. Each is compiled into the scene, as an entry point.

use vortica_ir::effects::Reach;
use vortica_ir::{Const, Expr, Field, FieldId, HostCall, Input, Inst, Module, Outcome};

use crate::contents::Contents;
use crate::reload::Edit;
use crate::{Error, Program, Simulation};

/// The values of a call's arguments, in the order in which it declares them.
pub struct Arguments {
    pub numbers: Vec<Vec<Const>>,
    pub arrays: Vec<Contents>,
}

pub struct Answer {
    pub outcome: Outcome<(Field, Contents)>,
    /// What each of the arrays holds afterwards, if the call may have changed it.
    pub arrays: Vec<Option<Contents>>,
}

fn reaches(module: &Module, call: &HostCall, mut test: impl FnMut(&Inst) -> bool) -> bool {
    module.entries[call.entry].function.body.insts.iter().any(|inst| module.reaches(inst, &mut test))
}

/// What the runtime must know of a call's code.
#[derive(Clone)]
pub struct Conduct {
    /// For each of its arrays.
    pub changes: Vec<bool>,
    pub(crate) draws_random_numbers: bool,
}

impl Conduct {
    pub(crate) fn of(module: &Module, call: &HostCall) -> Conduct {
        let changes = |&array: &FieldId| {
            let stored = module[array].tensor().map_or(array, |tensor| tensor.values);
            let is_array =
                |reach: Reach| matches!(reach, Reach::Scalars(field, _) | Reach::Field(field) if field == stored);
            reaches(module, call, |inst| inst.call().is_none() && inst.writes().any(is_array))
        };
        Conduct {
            changes: call.arrays.iter().map(changes).collect(),
            draws_random_numbers: reaches(module, call, |inst| matches!(inst, Inst::Let(_, Expr::Input(Input::Run)))),
        }
    }
}

impl Simulation {
    /// Goes on with a program of the same text and other calls. No code runs, and the scene sees no change.
    pub(crate) fn change_calls(&mut self, program: Program) -> Result<(), Error> {
        self.finish()?;
        self.storage.as_ref().ok_or(Error::NotMaterialized)?;
        if let Some(file) = program.scene.data_changed_since(&self.program.scene) {
            return Err(Error::Data(format!("{} has changed; reload the scene first", file.display())));
        }
        self.replace_program(program, Edit::OfCalls).map(drop)
    }

    /// A fault ends the call, and not the run.
    pub(crate) fn call(&mut self, position: usize, arguments: Arguments) -> Result<Answer, Error> {
        let scene = self.program.scene.clone();
        let (module, conduct) = (scene.module(), scene.conduct(position));
        let call = &module.host_calls[position];
        self.finish()?;
        let params = &module.params[call.params.clone()];
        let sizes = params.iter().map(|param| param.default.len());
        if !sizes.eq(arguments.numbers.iter().map(Vec::len)) || arguments.arrays.len() != call.arrays.len() {
            return Err(Error::Request("these are not the arguments that the call declares".into()));
        }
        for ((value, param), numbers) in
            self.clock.inputs.params[call.params.clone()].iter_mut().zip(params).zip(arguments.numbers)
        {
            *value = numbers.into_iter().map(|number| param.converted(number)).collect();
        }
        call.arrays.iter().zip(arguments.arrays).try_for_each(|(&id, contents)| self.replace_checked(id, contents))?;

        let runs_begun = self.clock.runs_begun;
        let outcome = self.run(call.entry).and_then(|()| self.finish());
        // Looking at a run must not change the random numbers that follow.
        if !conduct.draws_random_numbers {
            self.clock.runs_begun = runs_begun;
        }
        if matches!(outcome, Err(Error::Fault(_))) && self.storage.is_some() {
            self.replace_program(self.program.clone(), Edit::OfCalls)?;
        }
        outcome?;

        let outcome = call.outcome.try_map(&mut |&id| Ok::<_, Error>((module[id].clone(), self.contents(id)?)))?;
        let changed = call.arrays.iter().zip(&conduct.changes);
        let arrays = changed.map(|(&id, changes)| changes.then(|| self.contents(id)).transpose());
        Ok(Answer { outcome, arrays: arrays.collect::<Result<_, _>>()? })
    }
}
