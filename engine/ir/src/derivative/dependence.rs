//! Refuses a derivative that would be zero, or lack a part, only because of how it is asked for.

use rustc_hash::FxHashSet;

use super::activity::{Activity, Setting};
use super::memory::Memory;
use super::sections::{Found, flattened};
use super::slice::{Aim, Needs, slice};
use super::{Refusal, Request, Section, SectionKind, Seed, Variable};
use crate::effects::Effects;
use crate::{Expr, FieldId, Function, Inst, Module, Reg};

pub(super) fn check(module: &Module, sections: &[Section], function: &Function) -> Result<(), Refusal> {
    Checker { module, sections, function, before: Vec::new() }.insts(&function.body.insts)
}

struct Checker<'a> {
    module: &'a Module,
    sections: &'a [Section],
    function: &'a Function,
    /// The instructions that lead here, each with whether it is still under way.
    before: Vec<(&'a Inst, bool)>,
}

/// The part of a section that its value needs.
struct Traced {
    function: Function,
    /// What its parameters stand for.
    params: Vec<Reg>,
    needs: Needs,
}

impl<'a> Checker<'a> {
    fn insts(&mut self, insts: &'a [Inst]) -> Result<(), Refusal> {
        let outer = self.before.len();
        for (position, inst) in insts.iter().enumerate() {
            if let Some(found) = Found::at(self.module, self.sections, &insts[position..])
                && let SectionKind::Derivative(request) = &found.section.kind
            {
                self.section(&found, request)?;
            }
            self.before.push((inst, true));
            inst.blocks().try_for_each(|block| self.insts(&block.insts))?;
            self.before.last_mut().expect("just pushed").1 = false;
        }
        self.before.truncate(outer);
        Ok(())
    }

    fn section(&self, found: &Found, request: &Request) -> Result<(), Refusal> {
        let (mut lifted, params) = found.lifted(&self.function.types, &[]);
        lifted.body.yields.truncate(request.values);
        let mut function = flattened(self.module, &lifted, found.section.is_parallel);
        let wanted = request.field.iter().map(|&[value, _]| Memory::Field(value)).collect();
        let needs = slice(self.module, &FxHashSet::default(), Aim::Trace(self.sections), &mut function.body, wanted);
        let traced = Traced { function, params, needs };
        for variable in &request.variables {
            let (name, span) = (&variable.name, variable.span);
            if self.uses_earlier_result(found, request, variable, &traced) {
                let message = format!(
                    "this expression uses a local that depends on `{name}` but was computed before the call, so the \
                     derivative would miss that part"
                );
                let hint = "compute it inside the expression, or hold it fixed with `stop_gradient`";
                return Err(Refusal { span, message, hint });
            } else if !self.reads(request, variable, &traced) {
                let message = format!("this expression cannot depend on `{name}`, so its derivative would be zero");
                let hint = "the derivative is by the value that it holds when the call begins: the expression must read \
                            that, and not overwrite it first. If a kernel computes the result, call it in the expression";
                return Err(Refusal { span, message, hint });
            }
        }
        Ok(())
    }

    fn reads(&self, request: &Request, variable: &Variable, traced: &Traced) -> bool {
        let needs = |field: FieldId| traced.needs.memory.contains(&Memory::of(self.module, field));
        let names = |field: FieldId| {
            let mut insts = traced.function.body.insts.iter();
            insts.any(|inst| self.module.reaches(inst, &mut |inst| inst.fields().any(|other| other == field)))
        };
        let is_value = |field: FieldId| request.field.is_some_and(|[value, _]| value == field);
        variable.field.is_some_and(|[field, _]| needs(field) && (names(field) || is_value(field)))
            || variable.seeds.clone().any(|k| match request.seeds[k] {
                Seed::Local => traced.needs.regs.contains(&Reg(k as u32)),
                Seed::Input(input) => traced.function.body.insts.iter().any(|inst| {
                    self.module.reaches(inst, &mut |inst| matches!(inst, Inst::Let(_, Expr::Input(it)) if *it == input))
                }),
                Seed::Component(field, _) => needs(field),
            })
    }

    /// What has been computed from the value that the variable holds now.
    fn computed_from(&self, found: &Found, request: &Request, variable: &Variable) -> Activity {
        let (mut activity, mut fields) = (Activity::default(), Vec::from_iter(variable.field.map(|pair| pair[0])));
        for k in variable.seeds.clone() {
            match request.seeds[k] {
                Seed::Local => activity.regs.extend(found.begin.args[k].reg()),
                Seed::Input(input) => activity.inputs.push(input),
                Seed::Component(field, _) => fields.push(field),
            }
        }
        fields.iter().for_each(|&field| activity.add_field(self.module, field));
        let changes = |inst: &Inst| {
            let (effects, mut defines) = (Effects::of(self.module, inst), false);
            inst.walk(&mut |inst| {
                inst.without_blocks().each_definition_mut(|reg| defines |= activity.regs.contains(reg));
            });
            defines
                || effects.writes.contains(&crate::effects::Thing::Everything)
                || fields.iter().any(|&it| effects.writes_field(it))
        };
        // An earlier pass of a loop counts too, if the variable is the same in all.
        let counts = |it: &&(&Inst, bool)| !it.1 || (matches!(it.0, Inst::Loop(_)) && !changes(it.0));
        let mut since: Vec<Inst> =
            self.before.iter().rev().filter(counts).take_while(|it| !changes(it.0)).map(|it| it.0.clone()).collect();
        since.reverse();
        let setting = Setting { module: self.module, types: &self.function.types, links: None };
        for inst in since {
            activity.spread(setting, &[inst]);
        }
        activity
    }

    fn uses_earlier_result(&self, found: &Found, request: &Request, variable: &Variable, traced: &Traced) -> bool {
        let earlier = self.computed_from(found, request, variable);
        let params = (0..).map(Reg).zip(&traced.params).skip(request.seeds.len());
        let is_local = |field: FieldId| {
            self.module[field].is_temporary()
                && !found.section.own_fields.contains(&field.index())
                && traced.needs.memory.contains(&Memory::Field(field))
                && request.variables.iter().all(|it| it.field.is_none_or(|[own, _]| own != field))
        };
        let mut activity = Activity {
            regs: params.filter(|&(_, &outer)| earlier.has(outer)).map(|(own, _)| own).collect(),
            components: earlier.components.into_iter().filter(|&(field, _)| is_local(field)).collect(),
            inputs: Vec::new(),
        };
        let Function { types, body, .. } = &traced.function;
        activity.spread(Setting { module: self.module, types, links: None }, &body.insts);
        body.yields.iter().any(|&value| activity.has(value))
            || request.field.is_some_and(|it| activity.has_field(it[0]))
    }
}
