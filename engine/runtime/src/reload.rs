//! Puts a new program in a running simulation, and keeps all state that still has a meaning.

use std::fmt;

use vortica_ir::{Const, Control, Field, FieldId, Inputs, Module, Param, print};

use crate::storage::Storage;
use crate::{Error, Program, Simulation};

/// Why `on start` must run, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Start {
    Needless,
    /// The other fields are put back afterwards.
    ForNewFields,
    Afresh,
}

/// What a reload did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reload {
    Kept {
        fields: usize,
    },
    /// `on start` ran for fields that are new or have a new type.
    Filled {
        new: Vec<String>,
        kept: usize,
    },
    /// It, or something that it calls, changed.
    RanStart,
    /// This field's shape changed.
    Restarted(String),
    /// The simulation had not started before.
    Started,
}

impl fmt::Display for Reload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |fields: usize| format!("{fields} field{}", if fields == 1 { "" } else { "s" });
        match self {
            Reload::Kept { fields } => write!(f, "kept {}", count(*fields)),
            Reload::Filled { new, kept } => write!(f, "started {} and kept {}", new.join(", "), count(*kept)),
            Reload::RanStart => f.write_str("ran the new `on start`"),
            Reload::Restarted(field) => write!(f, "restarted, as `{field}` has a new shape"),
            Reload::Started => f.write_str("started"),
        }
    }
}

fn is_same(a: &Field, b: &Field) -> bool {
    a.name == b.name && a.element == b.element && a.shape == b.shape
}

/// The code of `on start`, with all its calls inlined.
fn start_code(module: &Module) -> String {
    print::function(module, &module.entries[Module::START].function)
}

impl Simulation {
    /// Runs `program` from now on. If its `on start` faults, it is in place all the same.
    pub fn reload(&mut self, program: Program) -> Result<Reload, Error> {
        // A fault of the old program that is still on its way no longer matters.
        self.finish().ok();
        self.collect_output();
        let old = self.program.clone();
        let (before, after) = (old.scene.module(), program.scene.module());
        let earlier = |id: FieldId| before.field_named(&after[id].name);
        let kept: Vec<(FieldId, FieldId)> = after
            .field_ids()
            .filter_map(|id| Some((earlier(id).filter(|&old| is_same(&before[old], &after[id]))?, id)))
            .collect();
        let new: Vec<FieldId> = after.field_ids().filter(|&id| kept.iter().all(|&(_, kept)| kept != id)).collect();
        let reshaped = new.iter().find(|&&id| earlier(id).is_some_and(|old| before[old].shape != after[id].shape));

        let reason = if reshaped.is_some() || start_code(before) != start_code(after) {
            Start::Afresh
        } else if new.is_empty() {
            Start::Needless
        } else {
            Start::ForNewFields
        };
        let reason = reason.max(self.unfinished_start);
        let report = match (reason, reshaped) {
            _ if self.storage.is_none() => Reload::Started,
            (_, Some(&id)) => Reload::Restarted(after[id].name.clone()),
            (Start::Afresh, _) => Reload::RanStart,
            (Start::ForNewFields, _) => {
                Reload::Filled { new: new.iter().map(|&id| after[id].name.clone()).collect(), kept: kept.len() }
            }
            (Start::Needless, _) => Reload::Kept { fields: kept.len() },
        };

        let is_in_place =
            reason == Start::Needless && old.layout == program.layout && kept.iter().all(|(old, new)| old == new);
        let is_adopted = is_in_place && self.storage.as_mut().map_or(Ok(false), |storage| storage.adopt(&program))?;
        // The old fields go only once the new ones have their memory.
        let fresh = (!is_adopted).then(|| Storage::materialize(&program, &self.is_cancelled)).transpose()?;
        let previous = fresh.and_then(|fresh| self.storage.replace(fresh)).filter(|_| reason != Start::Afresh);
        self.clock.inputs =
            Inputs { params: kept_params(before, after, &self.clock.inputs), seed: program.seed, ..self.clock.inputs };
        (self.program, self.fault) = (program, None);
        if reshaped.is_some() {
            self.clock.reset();
        }
        let started = if reason == Start::Needless { Ok(()) } else { self.run_start(reason) };
        if let (Some(mut previous), Some(storage)) = (previous, &mut self.storage) {
            let copy = |&(from, to): &(FieldId, FieldId)| storage.write(&self.program, to, &previous.read(&old, from)?);
            kept.iter().try_for_each(copy).map_err(|stop| self.explain(stop))?;
        }
        started.map(|()| report)
    }
}

/// A parameter keeps its value unless its default changed, or the choices that it indexes.
fn kept_params(before: &Module, after: &Module, inputs: &Inputs) -> Vec<Vec<Const>> {
    let value = |param: &Param| {
        let same = before.params.iter().position(|old| {
            let has_same_choices = !matches!(param.control, Control::Choice(_)) || old.control == param.control;
            old.name == param.name && old.default == param.default && has_same_choices
        });
        same.map_or(&param.default, |position| &inputs.params[position]).clone()
    };
    after.params.iter().map(value).collect()
}
