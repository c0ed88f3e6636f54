//! Finds the sections of a function, lifts each into a function of its own, and puts a call in its place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::work::Work;
use super::{Refusal, Rule, Section, SectionKind, forward, prepare, reverse};
use crate::passes::{expand_for_derivative, tidy};
use crate::{Block, Builder, Call, Callee, CalleeId, Function, Inst, Module, Operand, Purpose, Reg, Ty};

pub(super) struct Found<'a> {
    pub section: &'a Section,
    pub begin: &'a Call,
    pub inside: &'a [Inst],
    pub end: &'a Call,
}

impl<'a> Found<'a> {
    /// The section that begins with the first instruction, if one does.
    pub fn at(module: &Module, sections: &'a [Section], insts: &'a [Inst]) -> Option<Found<'a>> {
        let purpose = |inst: &Inst| inst.call().map(|call| module[call.callee].purpose);
        (purpose(&insts[0]) == Some(Purpose::Begin)).then_some(())?;
        let mut depth = 0;
        insts.iter().enumerate().find_map(|(last, inst)| match purpose(inst)? {
            Purpose::End(number) if depth == 1 => {
                let (begin, end) = (insts[0].call()?, inst.call()?);
                Some(Found { section: &sections[number as usize], begin, inside: &insts[1..last], end })
            }
            other => {
                depth += i32::from(other == Purpose::Begin) - i32::from(matches!(other, Purpose::End(_)));
                None
            }
        })
    }

    /// A function of the seeds and then of the other registers that it uses, which are all listed. It yields what the
    /// last mark takes, and then `escaping`.
    pub fn lifted(&self, types: &[Ty], escaping: &[Reg]) -> (Function, Vec<Reg>) {
        let yields = self.end.args.iter().copied().chain(escaping.iter().map(|&reg| reg.into())).collect();
        let (mut body, mut defined) = (Block { insts: self.inside.to_vec(), yields }, Vec::new());
        body.walk_mut(&mut |inst| inst.each_definition_mut(|reg| defined.push(*reg)));
        let mut params = self.begin.results.clone();
        let mut seen: FxHashSet<Reg> = params.iter().chain(&defined).copied().collect();
        body.each_use(&mut |operand| params.extend(operand.reg().filter(|&reg| seen.insert(reg))));
        let all = || params.iter().chain(&defined).copied();
        let renamed: FxHashMap<Reg, Reg> = all().zip((0..).map(Reg)).collect();
        body.walk_mut(&mut |inst| inst.each_definition_mut(|reg| *reg = renamed[reg]));
        body.each_use_mut(&mut |operand| *operand = operand.reg().map_or(*operand, |reg| renamed[&reg].into()));
        (Function { types: all().map(|reg| types[reg.index()]).collect(), params: params.len() as u32, body }, params)
    }

    /// The registers that it defines for later code, given how often the whole function uses each.
    fn escaping(&self, uses: &[u32]) -> Vec<Reg> {
        let inside = Block { insts: self.inside.to_vec(), yields: self.end.args.clone() }.use_counts(uses.len());
        self.inside.iter().flat_map(Inst::results).filter(|reg| uses[reg.index()] > inside[reg.index()]).collect()
    }
}

/// Simplified, and with only the calls that a derivative must see.
pub(super) fn flattened(module: &Module, function: &Function, is_parallel: bool) -> Function {
    tidy(&expand_for_derivative(module, function, is_parallel), &[], false)
}

pub(super) fn replace(module: &mut Module, sections: &[Section], function: &mut Function) -> Result<(), Refusal> {
    let uses = function.body.use_counts(function.types.len());
    Replacer { module, sections, types: &function.types, uses }.block(&mut function.body)
}

struct Replacer<'a> {
    module: &'a mut Module,
    sections: &'a [Section],
    types: &'a [Ty],
    uses: Vec<u32>,
}

impl Replacer<'_> {
    fn block(&mut self, block: &mut Block) -> Result<(), Refusal> {
        let mut position = 0;
        while position < block.insts.len() {
            if let Some(found) = Found::at(self.module, self.sections, &block.insts[position..]) {
                let (length, replacement) = (found.inside.len() + 2, self.section(&found)?);
                block.insts.splice(position..position + length, replacement);
            }
            block.insts[position].blocks_mut().try_for_each(|inner| self.block(inner))?;
            position += 1;
        }
        Ok(())
    }

    fn section(&mut self, found: &Found) -> Result<Vec<Inst>, Refusal> {
        let (escaping, first_added) = (found.escaping(&self.uses), self.module.fields.len());
        let (mut function, params) = found.lifted(self.types, &escaping);
        replace(self.module, self.sections, &mut function)?;
        let mut work = Work::new(self.module, found.section, first_added);
        let function = prepare::optimised(&mut work, &function);
        let callee = match &found.section.kind {
            SectionKind::Derivative(request) => {
                let (body, activity) = prepare::linearised(&mut work, request, function);
                let differentiate = if request.directions == 0 { reverse::gradient } else { forward::tangents };
                let body = differentiate(&mut work, request, body, activity);
                let function = prepare::finished(work, request, body, params.len() as u32)?;
                self.add("derivative", Purpose::Library, function)
            }
            SectionKind::Held => self.add("held", Purpose::Held, function),
            &SectionKind::Rule(link) => {
                let (types, params) = (function.types[..params.len()].to_vec(), function.params);
                let body = self.add("rule", Purpose::Library, function);
                self.add("link", Purpose::Rule(Rule { link, body }), Function { types, params, body: Block::default() })
            }
        };
        let is_pure = self.module[callee].purpose == Purpose::Library && self.module[callee].definition.is_pure();
        let results = found.end.results.iter().copied().chain(escaping).collect();
        let call = Call { callee, args: params.into_iter().map(Operand::Reg).collect(), results, is_pure };
        let seeds = found.begin.results.iter().zip(&found.begin.args).map(|(&seed, &value)| Builder::copy(seed, value));
        Ok(seeds.chain([Inst::Call(call.into())]).collect())
    }

    fn add(&mut self, name: &str, purpose: Purpose, definition: Function) -> CalleeId {
        self.module.add_callee(Callee::new(name, purpose, definition))
    }
}
