//! Brings a section into the form that both modes take, and tidies what they give.

use rustc_hash::FxHashMap;

use super::activity::{Activity, Setting};
use super::memory::{Memories, Memory, each_mention, reserved, written};
use super::sections::flattened;
use super::slice::{Aim, slice};
use super::work::Work;
use super::{Refusal, Request, Seed, extremes, nudge, tuning};
use crate::passes::{fuse_values, resolve_updates, tidy};
use crate::{
    Access, Block, Builder, Call, CalleeId, Carried, Emit, Expr, FieldId, Forall, Function, Index, Inst, Loop, Operand,
    Operation, Purpose, Reg, Role, SiteId, SparseOp, Ty,
};

/// With its field values fused, as those that stay would each be saved and have an adjoint. They are then plain
/// temporaries, since a derivative reads and computes them in further places.
pub(super) fn optimised(work: &mut Work, function: &Function) -> Function {
    let mut function = flattened(work.module, function, work.section.is_parallel);
    let (mut named, mut hidden) = (Vec::new(), Vec::new());
    each_mention(work.module, &function.body, &mut |field| named.push(field));
    function.body.walk(&mut |inst| {
        let calls = Block { insts: inst.call().map(|_| inst.clone()).into_iter().collect(), yields: Vec::new() };
        each_mention(work.module, &calls, &mut |field| hidden.push(field));
    });
    hidden.extend(named.iter().filter(|&&field| !work.is_local(field)));
    let demote = |work: &mut Work, fields: &[FieldId]| {
        for &field in fields {
            if work.module[field].role == Role::Value {
                work.module.fields[field.index()].role = Role::Scratch;
                work.whole.insert(field);
            }
        }
    };
    demote(work, &hidden);
    if !work.section.is_parallel {
        fuse_values(work.module, &mut function);
        function = tidy(&function, &[], false);
        resolve_updates(work.module, &mut function);
        function = tidy(&function, &[], false);
    }
    demote(work, &named);
    function
}

/// The body, in which each register's derivative is a link's or that of a plain operation, and each loop's header is
/// empty. Only sums carry derivatives out of a `forall`.
pub(super) fn linearised(work: &mut Work, request: &Request, function: Function) -> (Block, Activity) {
    let Function { types, mut body, .. } = function;
    work.out = Builder::with_types(types);
    read_seeds(work, request, &mut body);
    let mut tangents = Tangents::default();
    nudge::add_twins(work, &mut tangents, &mut body);
    let mut seeds = Activity { regs: (0..request.seeds.len() as u32).map(Reg).collect(), ..Activity::default() };
    request.variables.iter().flat_map(|it| it.field).for_each(|[field, _]| seeds.add_field(work.module, field));
    let mut activity = seeds.clone();
    activity.spread(Setting { module: work.module, types: &work.out.types, links: None }, &body.insts);

    count_elements(work, &body);
    work.out.open();
    let site = work.section.site;
    let mut lineariser = Lineariser { work, activity: &activity, tangents, site, is_in_forall: false };
    body.insts.into_iter().for_each(|inst| lineariser.inst(inst));
    let body = work.out.close(body.yields);
    seeds.spread(Setting { module: work.module, types: &work.out.types, links: Some(&work.links) }, &body.insts);
    (body, seeds)
}

/// Lets the seeds stand for parameters and for fields of rank 0. One of those that changes starts from its seeds.
fn read_seeds(work: &mut Work, request: &Request, body: &mut Block) {
    let (changed, mut seeds) = (written(work.module, &body.insts), FxHashMap::default());
    for (reg, &seed) in (0..).map(Reg).zip(&request.seeds) {
        match seed {
            Seed::Component(field, component) if changed.contains(&Memory::Field(field)) => {
                body.insts.insert(0, Inst::Store(Access { field, index: Index::new(), component }, reg.into()));
            }
            _ => _ = seeds.insert(seed, Operand::Reg(reg)),
        }
    }
    let seed = |wanted: Seed| seeds.get(&wanted).copied();
    body.walk_mut(&mut |inst| {
        let value = match inst.plain() {
            &Inst::Let(_, Expr::Input(input)) => {
                seed(Seed::Input(input)).map(|seed| Expr::Select(Operand::TRUE, seed, seed))
            }
            Inst::Let(_, Expr::Load(access)) => {
                let options = inst.components().iter().map(|&k| seed(Seed::Component(access.field, k)));
                let selector = inst.selected().map_or(0.into(), |selected| selected.selector);
                options.collect::<Option<_>>().map(|options| Expr::Pick(selector, options))
            }
            _ => None,
        };
        value.into_iter().for_each(|value| *inst = Inst::Let(inst.results()[0], value));
    });
}

/// Gives each growing field its length, before the section.
fn count_elements(work: &mut Work, body: &Block) {
    let mut growing = Vec::new();
    each_mention(work.module, body, &mut |field| growing.push(field));
    growing.retain(|&field| work.grows(field));
    growing.sort_unstable();
    growing.dedup();
    let mut lengths = FxHashMap::default();
    for tensor in work.module.fields.iter().filter_map(|field| field.tensor().cloned()).collect::<Vec<_>>() {
        if tensor.arrays().iter().any(|array| growing.contains(array) && !work.is_local(*array)) {
            lengths.extend(work.array_lengths(&tensor));
        }
    }
    for field in growing {
        let length = work.length_of(field);
        work.set(length, &[], lengths.get(&field).copied().unwrap_or(0.into()));
    }
}

/// The functions that give the tangents of operations, flattened.
#[derive(Default)]
pub(super) struct Tangents(FxHashMap<CalleeId, Function>);

impl Tangents {
    /// Gives the registers `linked` an operation's results, with the derivatives that its rule tells. The rule is linear
    /// in the tangents that it takes, so the arguments themselves can stand for those.
    pub fn link(
        &mut self,
        work: &mut Work,
        operation: CalleeId,
        args: &[Operand],
        results: &[Operand],
        linked: &[Reg],
    ) {
        let tangent = work.module[operation].tangent.expect("it has a rule");
        let rule =
            self.0.entry(tangent).or_insert_with(|| flattened(work.module, &work.module[tangent].definition, false));
        let given: Vec<Operand> =
            args.iter().chain(results).map(|&it| work.frozen(it)).chain(args.iter().copied()).collect();
        for ((&linked, &result), tangent) in linked.iter().zip(results).zip(work.inline(rule, &given)) {
            work.link(linked, result, Some(tangent));
        }
    }
}

struct Lineariser<'a, 'w> {
    work: &'a mut Work<'w>,
    activity: &'a Activity,
    tangents: Tangents,
    /// Of the innermost `forall`, or else of the section.
    site: SiteId,
    is_in_forall: bool,
}

impl Lineariser<'_, '_> {
    fn inst(&mut self, mut inst: Inst) {
        let outer = (self.site, self.is_in_forall);
        if let Inst::Forall(forall) = &inst {
            (self.site, self.is_in_forall) = (forall.site, true);
        }
        self.refuse_if_needed(&inst, outer.1);
        for block in inst.blocks_mut() {
            self.work.out.open();
            std::mem::take(&mut block.insts).into_iter().for_each(|inner| self.inst(inner));
            block.insts = self.work.out.close(Vec::new()).insts;
        }
        (self.site, self.is_in_forall) = outer;
        let freed = self.freed_by(&inst);
        match inst {
            Inst::Call(call)
                if self.work.module[call.callee].tangent.is_some()
                    && call.args.iter().any(|&arg| self.activity.has(arg)) =>
            {
                self.operation(*call);
            }
            Inst::Loop(repeat) if !repeat.header.insts.is_empty() => self.rotate(*repeat),
            Inst::Forall(forall) => {
                let code = self.work.code(|work| extremes::linearise(work, self.activity, *forall));
                code.into_iter().for_each(|inst| self.push_with_length(inst));
            }
            other => self.push_with_length(other),
        }
        freed.into_iter().for_each(|field| self.forget_freed(field));
    }

    fn refuse_if_needed(&mut self, inst: &Inst, is_in_forall: bool) {
        let is_active = self.activity.is_reached_by(inst);
        let (message, hint) = match inst.plain() {
            Inst::Drive(_) => {
                ("a test's frames, buttons and inputs cannot be differentiated", "call the scene's kernels")
            }
            Inst::Reduce(..) if !self.is_in_forall => (
                "an expression that is differentiated cannot add to a variable from outside its `forall`",
                "do that after the call",
            ),
            Inst::Solve(_) if inst.fields().any(|field| self.activity.has_field(field)) => (
                "this solver cannot be differentiated here",
                "give its fields a type, or hold them fixed with `stop_gradient`",
            ),
            Inst::Forall(_) if is_in_forall && inst.any(&mut |inst| self.activity.is_reached_by(inst)) => {
                ("this computation cannot be differentiated on reals that have no width", "give the field a type")
            }
            Inst::Atomic { old: Some(_), .. } if is_active => (
                "the old value that an atomic update gives depends on the order of the iterations, so it cannot be differentiated",
                "read the field after the loop",
            ),
            Inst::Let(..) if is_active && self.work.section.is_parallel => (
                "inside a `forall`, a derivative cannot go through a field",
                "keep the value in a local, or differentiate the whole loop",
            ),
            _ => return,
        };
        self.work.refuse(self.site, message, hint);
    }

    fn operation(&mut self, call: Call) {
        let plain: Vec<Reg> = call.results.iter().map(|&reg| self.work.out.reg(self.work.out.ty(reg.into()))).collect();
        let values: Vec<Operand> = plain.iter().map(|&reg| reg.into()).collect();
        self.work.out.push(Inst::Call(Box::new(Call { results: plain, ..call.clone() })));
        self.tangents.link(self.work, call.callee, &call.args, &values, &call.results);
    }

    /// Moves the header to the top of the body, so that the last pass is one that only finds that the loop is over.
    fn rotate(&mut self, mut repeat: Loop) {
        let (out, header) = (&mut self.work.out, std::mem::take(&mut repeat.header));
        let unchanged = repeat.carried.iter().map(|carried| carried.param.into()).collect();
        out.reopen(header.insts);
        let mut yields = out.branch(header.yields[0], repeat.body, Block { insts: Vec::new(), yields: unchanged });
        yields.push(header.yields[0]);
        let goes_on = Carried { init: Operand::TRUE, param: out.reg(Ty::Bool), result: out.reg(Ty::Bool) };
        repeat.carried.push(goes_on);
        (repeat.header.yields, repeat.body) = (vec![goes_on.param.into()], out.close(yields));
        out.push(Inst::Loop(repeat.into()));
    }

    fn push_with_length(&mut self, inst: Inst) {
        let (work, resized) = (&mut *self.work, reserved(&inst));
        let swapped = if let Inst::Swap(a, b, _) = inst { Some([a, b]).filter(|_| work.grows(a)) } else { None };
        work.out.push(inst);
        if let Some((field, count)) = resized {
            let (length, count) = (work.length_of(field), work.greatest(count, 0));
            work.set(length, &[], count);
        } else if let Some(fields) = swapped {
            let lengths = fields.map(|field| work.length_of(field));
            let values = lengths.map(|length| work.get(length, &[]));
            lengths.into_iter().zip([values[1], values[0]]).for_each(|(length, value)| work.set(length, &[], value));
        }
    }

    /// The active fields that lose some of their cells, once a launch or an instruction outside any is done.
    fn freed_by(&self, inst: &Inst) -> Vec<FieldId> {
        let mut trees = Memories::new();
        if !self.is_in_forall && !self.work.section.is_parallel && matches!(inst, Inst::Forall(_) | Inst::Sparse(_)) {
            inst.walk(&mut |inst| match inst {
                Inst::Sparse(sparse) if sparse.op.frees() && sparse.op != SparseOp::Clear => {
                    trees.insert(Memory::of(self.work.module, sparse.field));
                }
                _ => {}
            });
        }
        trees
            .into_iter()
            .flat_map(|tree| tree.fields(self.work.module))
            .filter(|&it| self.activity.has_field(it))
            .collect()
    }

    fn forget_freed(&mut self, field: FieldId) {
        let work = &mut *self.work;
        let site = *work.freeing_site.get_or_insert_with(|| {
            work.module.sites.push(work.module[work.section.site].clone());
            SiteId(work.module.sites.len() as u32 - 1)
        });
        work.for_all(&work.module[field].counts(), site, |work, index| {
            let is_stored = work.is_stored(field, index);
            let is_free = work.not(is_stored);
            work.when(is_free, |work| work.store_element(field, index, &work.zero_element(field)));
        });
    }
}

/// Drops what only served to tell derivatives, and what nothing outside can see.
pub(super) fn finished(mut work: Work, request: &Request, mut body: Block, params: u32) -> Result<Function, Refusal> {
    work.refusal.take().map_or(Ok(()), Err)?;
    let is_sparse_store =
        |inst: &Inst| inst.written().is_some_and(|access| work.module[access.field].sparse_path().is_some());
    body.rewrite(&mut |inst, out| match inst {
        Inst::Forall(mut forall) if Some(forall.site) == work.freeing_site => {
            forall.body.rewrite(&mut |inst, out| out.extend((!is_sparse_store(&inst)).then_some(inst)));
            out.push(Inst::Forall(Box::new(Forall { site: work.section.site, ..*forall })));
        }
        Inst::Call(call) if !request.is_nested && matches!(work.module[call.callee].purpose, Purpose::Rule(_)) => {}
        other => out.push(other),
    });
    let mut seen = written(work.module, &body.insts);
    seen.retain(|memory| {
        !matches!(memory, Memory::Array(_)) && memory.field().is_none_or(|field| !work.is_local(field))
    });
    work.out.extend(body.insts);
    let mut function = tidy(&std::mem::take(&mut work.out).finish(params, body.yields), &[], false);
    slice(work.module, &work.whole, Aim::Run, &mut function.body, seen);
    if !request.is_nested {
        work.out = Builder::with_types(function.types);
        tuning::tune(&mut work, &mut function.body);
        function.types = std::mem::take(&mut work.out.types);
    }
    let missing = Purpose::Operation(Operation::MissingDerivative);
    if function.body.any(&mut |inst| inst.call().is_some_and(|call| work.module[call.callee].purpose == missing)) {
        let message = "the shapes of `solve_modes` cannot be differentiated, and its values only once";
        work.refuse(work.section.site, message, "hold the shapes fixed with `stop_gradient`");
    }
    work.refusal.map_or(Ok(function), Err)
}
