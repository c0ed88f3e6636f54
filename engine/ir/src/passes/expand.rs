//! Puts each call's definition in its place, and turns each visit to an element into checks and plain accesses.
//!
//! What comes out has no `Call` and no `Visit`, which is what every other pass takes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::promote_reductions;
use crate::{
    Access, Action, Block, Builder, Call, Const, Emit, Expr, FieldId, Function, Index, Inst, Located, Module, Operand,
    Reg, SiteId, Span, Ty, Visit, Writer, locate,
};

/// A `forall` updates a field of rank 0 through a reduction for each of up to this many parts, and else by a scatter.
const MAX_REDUCED_PARTS: usize = 8;

pub fn expand(module: &Module, function: &Function) -> Function {
    expand_function(module, function, false, false)
}

/// It keeps the calls that a derivative must see.
pub(crate) fn expand_for_derivative(module: &Module, function: &Function, is_parallel: bool) -> Function {
    expand_function(module, function, is_parallel, true)
}

fn expand_function(module: &Module, function: &Function, is_parallel: bool, keeps_rules: bool) -> Function {
    let mut out = Builder::with_types(function.types.clone());
    let mut expander =
        Expander { module, out: &mut out, is_parallel, is_for_analysis: false, keeps_rules, touches: None };
    let yields = expander.inline(&function.body, &mut Renaming::default());
    out.finish(function.params, yields)
}

/// Adds one visit to the current block as accesses to constant components, and gives what stands for its results.
pub fn expand_visit(module: &Module, out: &mut Builder, visit: &Visit, is_parallel: bool) -> Vec<Operand> {
    Expander { module, out, is_parallel, is_for_analysis: true, keeps_rules: true, touches: None }.visit(visit)
}

/// Expands the body of a `forall`, with a *mark* before each access that ties it to the element that the scene named.
pub fn expand_with_marks(module: &Module, out: &mut Builder, body: &Block) -> (Block, Touches) {
    let mut expander = Expander {
        module,
        out,
        is_parallel: true,
        is_for_analysis: true,
        keeps_rules: true,
        touches: Some(Touches::default()),
    };
    (expander.nested(body, &mut Renaming::default()), expander.touches.unwrap_or_default())
}

/// An element as the scene names it.
pub struct Touch {
    pub field: FieldId,
    /// The field itself, or a tensor's values.
    pub storage: FieldId,
    /// Before any clamping.
    pub index: Index,
    /// Picks the component, where that is computed.
    pub selector: Operand,
    pub span: Span,
}

#[derive(Default)]
pub struct Touches {
    pub all: Vec<Touch>,
    /// The touch and the component that each register has read, with the edge rule applied.
    pub loaded: FxHashMap<Reg, (usize, u32)>,
}

impl Touches {
    /// The number of the touch, if the instruction is its mark: a check that always holds, and shows nothing.
    pub fn marked_by(inst: &Inst) -> Option<usize> {
        match inst {
            Inst::Check { holds: Operand::TRUE, site, values } if values.is_empty() => Some(site.0 as usize),
            _ => None,
        }
    }
}

struct Expander<'a> {
    module: &'a Module,
    out: &'a mut Builder,
    is_parallel: bool,
    /// The front end's analyses need each component to be a constant, and every register that they wrote to stay.
    is_for_analysis: bool,
    /// Whether the calls stay that a derivative must see.
    keeps_rules: bool,
    touches: Option<Touches>,
}

/// What stands for the registers of the function that is being copied.
#[derive(Default)]
struct Renaming<'a> {
    /// Those of a callee, whose registers all need new ones. The outermost function keeps its own.
    types: Option<&'a [Ty]>,
    operands: FxHashMap<Reg, Operand>,
}

impl Renaming<'_> {
    fn get(&self, operand: Operand) -> Operand {
        operand.reg().and_then(|reg| self.operands.get(&reg).copied()).unwrap_or(operand)
    }
}

impl Emit for Expander<'_> {
    fn out(&mut self) -> &mut Builder {
        self.out
    }

    fn module(&self) -> &Module {
        self.module
    }
}

impl Expander<'_> {
    /// Adds the block's instructions to the current one, and returns what it yields.
    fn inline(&mut self, block: &Block, names: &mut Renaming) -> Vec<Operand> {
        for inst in &block.insts {
            let values = self.inst(inst, names);
            if self.keeps_registers(names) {
                self.out.extend(
                    inst.results().into_iter().zip(&values).map(|(reg, &value)| Builder::copy(reg, value)).collect(),
                );
            }
            names.operands.extend(inst.results().into_iter().zip(values));
        }
        block.yields.iter().map(|&operand| names.get(operand)).collect()
    }

    fn keeps_registers(&self, names: &Renaming) -> bool {
        self.is_for_analysis && names.types.is_none()
    }

    fn nested(&mut self, block: &Block, names: &mut Renaming) -> Block {
        self.block(|this| this.inline(block, names))
    }

    /// Gives what stands for the results, unless the instruction was copied and defines them itself.
    fn inst(&mut self, inst: &Inst, names: &mut Renaming) -> Vec<Operand> {
        let mut copy = inst.without_blocks();
        copy.each_operand_mut(|operand| *operand = names.get(*operand));
        match (&copy, inst) {
            (Inst::Call(call), _) if self.keeps_rules && self.module[call.callee].steers_derivatives() => {}
            (Inst::Call(call), _) => return self.call(call),
            (Inst::Visit(visit), _) => return self.visit(visit),
            _ if self.keeps_registers(names) => {}
            (Inst::Let(_, expr), _) if let Some(value) = folded(expr) => return vec![value],
            (Inst::Check { holds: Operand::TRUE, .. }, Inst::Check { holds: Operand::Reg(_), .. }) => {
                return Vec::new();
            }
            (Inst::If(known), Inst::If(branch)) if let Some(truth) = known.cond.constant() => {
                return self.inline(if truth.is_true() { &branch.then } else { &branch.otherwise }, names);
            }
            _ => {}
        }
        if let Some(types) = names.types {
            copy.each_definition_mut(|reg| {
                let new = self.out.reg(types[reg.index()]);
                names.operands.insert(std::mem::replace(reg, new), new.into());
            });
        }
        let was_parallel = self.is_parallel;
        self.is_parallel |= matches!(inst, Inst::Forall(_));
        copy.blocks_mut().zip(inst.blocks()).for_each(|(new, old)| *new = self.nested(old, names));
        self.is_parallel = was_parallel;
        let after = if let Inst::Forall(forall) = &mut copy {
            promote_reductions(forall, &mut Writer(self.out, self.module), 0)
        } else {
            Vec::new()
        };
        self.out.push(copy);
        self.out.extend(after);
        Vec::new()
    }

    fn call(&mut self, call: &Call) -> Vec<Operand> {
        let definition = &self.module[call.callee].definition;
        let operands = (0..).map(Reg).zip(call.args.iter().copied()).collect();
        self.inline(&definition.body, &mut Renaming { types: Some(&definition.types), operands })
    }

    fn visit(&mut self, visit: &Visit) -> Vec<Operand> {
        let at = &visit.at;
        let located = locate(self, &at.index, &at.bounds, |this, holds, site| {
            if holds != Operand::TRUE {
                this.out.push(Inst::Check { holds, site, values: at.index.to_vec() });
            }
        });
        if self.computes_components(visit) {
            return self.visit_selected(visit, &located);
        } else if visit.action == Action::Read {
            return self.read(visit, &located);
        }
        let mut found = self.zeros(at.field, &at.parts[0][..visit.results.len()]);
        for (k, part) in (0..).zip(&at.parts) {
            let is_chosen = if at.parts.len() == 1 { Operand::TRUE } else { self.equal(at.selector, k) };
            let happens = self.and(is_chosen, located.writable);
            found = self.or_else(happens, &found, |this| this.change(visit, std::slice::from_ref(part), &located));
        }
        found
    }

    /// Whether one access serves all the parts.
    fn computes_components(&self, visit: &Visit) -> bool {
        let parts = visit.at.parts.len();
        let is_reduced = self.is_parallel
            && visit.at.index.is_empty()
            && visit.results.is_empty()
            && parts <= MAX_REDUCED_PARTS
            && matches!(visit.action, Action::Update(op) if op.is_reduction());
        parts > 1 && !self.is_for_analysis && !is_reduced
    }

    fn visit_selected(&mut self, visit: &Visit, located: &Located) -> Vec<Operand> {
        let at = &visit.at;
        let zeros = self.zeros(at.field, &at.parts[0][..visit.results.len()]);
        if visit.action != Action::Read {
            return self.or_else(located.writable, &zeros, |this| this.change(visit, &at.parts, located));
        }
        self.or_else(located.readable, &zeros, |this| {
            let load = |(k, &zero): (usize, &Operand)| {
                let access = Access { field: at.field, index: located.read_index.clone(), component: 0 };
                let value = this.out.reg(this.out.ty(zero));
                this.out.push_selected(Inst::Let(value, Expr::Load(access)), at.selector, column(&at.parts, k));
                value.into()
            };
            zeros.iter().enumerate().map(load).collect()
        })
    }

    fn zeros(&self, field: FieldId, components: &[u32]) -> Vec<Operand> {
        components.iter().map(|&k| Const::zero(self.module[field].components[k as usize].ty).into()).collect()
    }

    fn read(&mut self, visit: &Visit, located: &Located) -> Vec<Operand> {
        let (at, mut touch) = (&visit.at, None);
        let components = at.parts.concat();
        let zeros = self.zeros(at.field, &components);
        let values = self.or_else(located.readable, &zeros, |this| {
            touch = this.mark(visit, located);
            let load = |(&component, &zero): (&u32, &Operand)| {
                let access = Access { field: at.field, index: located.read_index.clone(), component };
                this.out.define(this.out.ty(zero), Expr::Load(access))
            };
            components.iter().zip(&zeros).map(load).collect()
        });
        if let Some((touches, touch)) = self.touches.as_mut().zip(touch) {
            let loaded = values.iter().zip(&components).filter_map(|(value, &k)| Some((value.reg()?, (touch, k))));
            touches.loaded.extend(loaded);
        }
        let size = at.parts[0].len();
        if at.parts.len() == 1 {
            return values;
        }
        (0..size).map(|k| self.out.pick(at.selector, values.iter().skip(k).step_by(size).copied().collect())).collect()
    }

    /// Writes or updates one part, or the selected one of several. Gives what an update found, if that is wanted.
    fn change(&mut self, visit: &Visit, parts: &[Vec<u32>], located: &Located) -> Vec<Operand> {
        self.mark(visit, located);
        let (wants_old, mut found) = (!visit.results.is_empty(), Vec::new());
        for (k, &value) in visit.values.iter().enumerate() {
            let access = Access { field: visit.at.field, index: located.write_index.clone(), component: 0 };
            let (ty, components) = (self.out.ty(value), column(parts, k));
            let push = |out: &mut Builder, inst| out.push_selected(inst, visit.at.selector, components.clone());
            let component = self.module[visit.at.field].components[components[0] as usize];
            let new = match visit.action {
                Action::Update(op) if self.is_parallel => {
                    let old = (wants_old || component.limits().is_some()).then(|| self.out.reg(ty));
                    push(self.out, Inst::Atomic { op, access, value, old });
                    if let Some(old) = old.filter(|_| component.limits().is_some()) {
                        let new = self.out.binary(op.binary(), old.into(), value);
                        self.check_fit(component, new, visit.at.misfit);
                    }
                    found.extend(old.filter(|_| wants_old).map(Operand::from));
                    continue;
                }
                Action::Update(op) => {
                    let old = self.out.reg(ty);
                    push(self.out, Inst::Let(old, Expr::Load(access.clone())));
                    found.extend(wants_old.then_some(Operand::Reg(old)));
                    self.out.binary(op.binary(), old.into(), value)
                }
                Action::Read | Action::Write => value,
            };
            self.check_fit(component, new, visit.at.misfit);
            let stored = self.rounded_for(component, new);
            push(self.out, Inst::Store(access, stored));
        }
        found
    }

    /// Gives the number of the touch.
    fn mark(&mut self, visit: &Visit, located: &Located) -> Option<usize> {
        let (at, touches) = (&visit.at, self.touches.as_mut()?);
        let (field, index) = at.written.clone().unwrap_or_else(|| (at.field, located.write_index.clone()));
        if index.is_empty() {
            return None;
        }
        touches.all.push(Touch { field, storage: at.field, index, selector: at.selector, span: at.span });
        let number = touches.all.len() - 1;
        self.out.push(Inst::Check { holds: Operand::TRUE, site: SiteId(number as u32), values: Vec::new() });
        Some(number)
    }
}

/// The component at one position of each part.
fn column(parts: &[Vec<u32>], position: usize) -> Arc<[u32]> {
    parts.iter().map(|part| part[position]).collect()
}

/// The value, if constant arguments have settled it.
fn folded(expr: &Expr) -> Option<Operand> {
    match *expr {
        Expr::Unary(op, Operand::Const(a)) => Some(op.eval(a).into()),
        Expr::Binary(op, Operand::Const(a), Operand::Const(b)) => Some(op.eval(a, b).into()),
        Expr::Select(Operand::Const(cond), a, b) => Some(if cond.is_true() { a } else { b }),
        _ => None,
    }
}
