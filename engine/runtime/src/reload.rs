//! Puts a new program in a running simulation, and keeps all state that still has a meaning.

use std::fmt;

use vortica_ir::{Const, Control, Field, FieldId, Inputs, Module, Param, passes, print};

use crate::contents::Contents;
use crate::snapshot::state::{FieldKey, carry_over, state_fields};
use crate::{Error, Program, Simulation};

/// Why `on start` must run, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Start {
    Needless,
    /// The other fields are put back afterwards.
    ForNewFields,
    Afresh,
}

/// How a new program may differ from the old one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edit {
    OfText,
    OfCalls,
}

/// What a reload did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reload {
    Kept {
        fields: usize,
    },
    /// `on start` ran for fields that are new or have a new type.
    Filled {
        new: Vec<String>,
        kept: usize,
    },
    /// It, or something that it calls, changed, or a stroke of the set-up changed or went.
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
    a.name == b.name && a.element == b.element && a.shape == b.shape && a.initial == b.initial
}

/// Whether memory that was laid out and filled for one program suits the other.
fn have_same_memory(old: &Program, new: &Program) -> bool {
    let (before, after) = (old.module(), new.module());
    let is_alike = |(a, b): (&Field, &Field)| is_same(a, b) && a.role == b.role && a.storage == b.storage;
    old.layout == new.layout
        && before.nodes == after.nodes
        && before.fields.len() == after.fields.len()
        && before.fields.iter().zip(&after.fields).all(is_alike)
}

/// A new layout changes only the code of `on start`, and a new name for a variable only its text.
fn has_new_start(before: &Module, after: &Module) -> bool {
    let code = |module: &Module| {
        let expanded = passes::expand(module, &module.entries[Module::START].function);
        print::function(module, &expanded)
    };
    before.start_text != after.start_text && code(before) != code(after)
}

impl Simulation {
    /// Runs `program` from now on. If its `on start` faults, it is in place all the same.
    pub fn reload(&mut self, program: Program) -> Result<Reload, Error> {
        self.replace_program(program, Edit::OfText)
    }

    pub(crate) fn replace_program(&mut self, mut program: Program, edit: Edit) -> Result<Reload, Error> {
        // A fault of the old program that is still on its way no longer matters.
        self.finish().ok();
        self.collect_output();
        let old = self.program.clone();
        let (old_scene, scene) = (&old.scene, program.scene.clone());
        let (before, after) = (old_scene.module(), scene.module());
        let earlier = |id: FieldId| before.field_named(&after[id].name);
        let is_kept = |old: &Field, new: &Field| is_same(old, new) && old_scene.stamp_of(old) == scene.stamp_of(new);
        let (kept, new): (Vec<FieldId>, Vec<FieldId>) =
            after.declared_fields().partition(|&id| earlier(id).is_some_and(|old| is_kept(&before[old], &after[id])));
        let reshaped = new.iter().find(|&&id| earlier(id).is_some_and(|old| before[old].shape != after[id].shape));

        let (setup, drawn) = (scene.setup_strokes(), self.setup.len());
        let has_new_code =
            edit == Edit::OfText && (!old_scene.has_code_of(&scene) || old.backend_name() != program.backend_name());

        let reason = if reshaped.is_some()
            || (has_new_code && has_new_start(before, after))
            || !setup.starts_with(&self.setup)
        {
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

        let is_in_place = reason == Start::Needless && have_same_memory(&old, &program);
        let is_adopted = is_in_place && self.storage.as_mut().map_or(Ok(false), |storage| storage.adopt(&program))?;
        // The old fields go only once the new ones have their memory.
        let fresh = (!is_adopted).then(|| program.materialize(&self.is_cancelled)).transpose()?;
        if reason != Start::Needless {
            self.unplaced = self.read_pinned();
        }
        let previous = fresh.and_then(|fresh| self.storage.replace(fresh)).filter(|_| reason != Start::Afresh);
        let inputs = self.clock.inputs.clone();
        self.clock.inputs = Inputs { params: kept_params(before, after, &self.clock.inputs), ..inputs.clone() };
        let is_only_drawn_on = !has_new_code && old_scene.setup().len() != setup.len();
        let is_change = edit == Edit::OfText && !is_only_drawn_on;
        self.clock.has_changed = report != Reload::Started && (self.clock.has_changed || is_change);
        let earlier_setup = std::mem::replace(&mut self.setup, setup);
        (self.program, self.fault) = (program, None);
        if reason == Start::Afresh {
            self.clock.reset();
        }
        let started = if reason == Start::Needless { Ok(()) } else { self.run_start(reason) };
        if let (Some(mut previous), Some(storage)) = (previous, &mut self.storage) {
            let sources = state_fields(before);
            let keys: Vec<FieldKey> = sources.iter().map(|&id| FieldKey::of(&before[id])).collect();
            let read = |key: usize| previous.fields(&old).read(sources[key]);
            if let Err(stop) =
                carry_over(&keys, read, &mut storage.fields(&self.program), after, |id| kept.contains(&id))
            {
                // Nothing is lost: the old program goes on with the old fields.
                let error = self.explain(stop);
                (self.program, self.storage, self.clock.inputs) = (old.clone(), Some(previous), inputs);
                (self.fault, self.unfinished_start, self.setup) = (None, Start::Needless, earlier_setup);
                return Err(error);
            }
        }
        started?;
        if reason != Start::Afresh {
            self.draw_setup_from(drawn)?;
        }
        Ok(report)
    }

    /// These fields are put back after every `on start`, as long as they keep their type and shape.
    pub fn pin(&mut self, names: Vec<String>) {
        self.pinned = names;
    }

    pub fn pinned(&self) -> &[String] {
        &self.pinned
    }

    /// After an `on start` that did not end, they are still waiting to be put back.
    pub(crate) fn read_pinned(&mut self) -> Vec<(FieldKey, Contents)> {
        let scene = self.program.scene.clone();
        let fields: Vec<FieldId> = self.pinned.iter().filter_map(|name| scene.module().field_named(name)).collect();
        let waiting = std::mem::take(&mut self.unplaced);
        let read = |id: FieldId| Some((FieldKey::of(&scene.module()[id]), self.contents(id).ok()?));
        if waiting.is_empty() { fields.into_iter().filter_map(read).collect() } else { waiting }
    }

    pub(crate) fn put_back_pinned(&mut self) -> Result<(), Error> {
        let scene = self.program.scene.clone();
        std::mem::take(&mut self.unplaced).into_iter().try_for_each(|(key, contents)| {
            let field = scene.module().declared_fields().find(|&id| key.fits(&scene.module()[id]));
            field.map_or(Ok(()), |id| self.replace(id, contents))
        })
    }
}

/// A parameter keeps its value unless its default changed, or the choices that it indexes.
fn kept_params(before: &Module, after: &Module, inputs: &Inputs) -> Vec<Vec<Const>> {
    let value = |param: &Param| {
        let same = before.params.iter().position(|old| {
            let has_same_choices = !matches!(param.control, Control::Choice(_)) || old.control == param.control;
            old.name == param.name && param.had_default(&old.default) && has_same_choices
        });
        same.map_or(param.default.clone(), |position| param.carried_over(&inputs.params[position]))
    };
    after.params.iter().map(value).collect()
}
