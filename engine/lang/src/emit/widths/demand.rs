//! Follows what a function's effects need, to keep each open real in just the widths that it meets.
//!
//! A comparison, a cast to an integer or a `print` takes its open reals in one width, which is *decided* here. It is
//! `f64` if the outcome leads to an `f64`, or if one of the reals is computed from an `f64`, from something that is
//! needed as one anyway, or from a constant that does not fit an `f32`. Otherwise it is `f32`.

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{
    Action, Block, Builder, FieldId, Function, If, Inst, Module, Operand, Reduction, Reg, Role, Ty, passes,
};

use crate::values::width::Marks;

/// Says of each register whether it was needed.
pub(super) fn keep_needed(
    module: &Module,
    twins: &FxHashMap<FieldId, FieldId>,
    marks: &Marks,
    function: &mut Function,
) -> Vec<bool> {
    let open_fields = twins.iter().flat_map(|(&wide, &narrow)| [wide, narrow]).collect();
    let mut graph = Graph::new(module, marks, &function.types, open_fields);
    graph.block(&function.body, graph.root, &[]);
    function.body.yields.iter().for_each(|&value| graph.needs_value(graph.root, value));
    let mut demand = Demand::new(graph);
    demand.spread();

    function.body.rewrite(&mut |inst, out| match inst {
        Inst::If(branch) if branch.cond.reg().is_some_and(|cond| marks.decisions.contains_key(&cond)) => {
            let is_wide = branch.cond.reg().is_some_and(|cond| demand.decided.get(&cond) == Some(&true));
            let side = if is_wide { branch.then } else { branch.otherwise };
            out.extend(side.insts);
            out.extend(branch.results.into_iter().zip(side.yields).map(|(reg, value)| Builder::copy(reg, value)));
        }
        Inst::Let(..) => out.push(inst),
        _ if inst.fields().any(|field| demand.is_unread(field)) => {}
        _ => out.push(inst),
    });
    let needed = demand.needs.iter().map(|&need| need > Need::None).collect();
    passes::remove_dead_code(function);
    needed
}

/// A register, a field, an effect, or the control of a block. The registers come first, then the fields.
type Node = usize;

struct Graph<'a> {
    module: &'a Module,
    marks: &'a Marks,
    types: &'a [Ty],
    open_fields: FxHashSet<FieldId>,
    /// What each node needs.
    edges: Vec<Vec<Node>>,
    /// The edges that hold once a decision has come out `f64`, or not.
    undecided: FxHashMap<(Reg, bool), Vec<[Node; 2]>>,
    /// The side of a decision that is being walked.
    side: Option<(Reg, bool)>,
    /// The effects that take an `f64`.
    wide_effects: FxHashSet<Node>,
    root: Node,
}

impl<'a> Graph<'a> {
    fn new(module: &'a Module, marks: &'a Marks, types: &'a [Ty], open_fields: FxHashSet<FieldId>) -> Graph<'a> {
        let root = types.len() + module.fields.len();
        let (edges, undecided, wide_effects) = (vec![Vec::new(); root + 1], FxHashMap::default(), FxHashSet::default());
        Graph { module, marks, types, open_fields, edges, undecided, side: None, wide_effects, root }
    }

    fn field(&self, field: FieldId) -> Node {
        self.types.len() + field.index()
    }

    fn needs(&mut self, user: Node, used: Node) {
        match self.side {
            Some(side) => self.undecided.entry(side).or_default().push([user, used]),
            None => self.edges[user].push(used),
        }
    }

    fn needs_value(&mut self, user: Node, value: Operand) {
        value.reg().into_iter().for_each(|reg| self.needs(user, reg.index()));
    }

    /// A node for an instruction that runs under `control`.
    fn node_under(&mut self, control: Node) -> Node {
        self.edges.push(vec![control]);
        self.edges.len() - 1
    }

    /// What the scene keeps from one entry point to the next carries no demand.
    fn is_local(&self, field: FieldId) -> bool {
        self.module[field].is_temporary() || self.module[field].role == Role::Team
    }

    fn block(&mut self, block: &Block, control: Node, reductions: &[Reduction]) {
        for inst in &block.insts {
            match inst {
                Inst::Let(..) | Inst::Array(..) => self.computation(inst),
                Inst::Call(_) | Inst::Visit(_) if inst.only_computes() => self.computation(inst),
                Inst::Visit(visit) if visit.action == Action::Read => {
                    self.computation(inst);
                    let check = self.node_under(control);
                    inst.each_operand(|index| self.needs_value(check, index));
                    self.needs(self.root, check);
                }
                Inst::SetItem { array, index, value } => {
                    let array = array.reg().expect("it names an array").index();
                    [*index, *value].into_iter().for_each(|operand| self.needs_value(array, operand));
                    self.needs(array, control);
                }
                Inst::Reduce(id, term) => {
                    let total = reductions.iter().find(|reduction| reduction.id == *id).expect("it is listed").total;
                    self.needs_value(total.index(), *term);
                    self.needs(total.index(), control);
                }
                Inst::If(branch) => self.branch(branch, control, reductions),
                Inst::Loop(repeat) => {
                    let inner = self.node_under(control);
                    repeat.count.iter().chain(&repeat.header.yields).for_each(|&limit| self.needs_value(inner, limit));
                    for (carried, &next) in repeat.carried.iter().zip(&repeat.body.yields) {
                        self.needs(carried.result.index(), carried.param.index());
                        self.needs(carried.param.index(), inner);
                        [carried.init, next]
                            .into_iter()
                            .for_each(|value| self.needs_value(carried.param.index(), value));
                    }
                    inst.blocks().for_each(|block| self.block(block, inner, reductions));
                }
                Inst::Forall(forall) => {
                    let inner = self.node_under(control);
                    inst.each_operand(|count| self.needs_value(inner, count));
                    self.block(&forall.body, inner, &forall.reductions);
                }
                _ => self.effect(inst, control),
            }
        }
    }

    fn computation(&mut self, inst: &Inst) {
        for result in inst.results() {
            inst.each_operand(|operand| self.needs_value(result.index(), operand));
            for field in inst.fields().filter(|&field| self.is_local(field)).collect::<Vec<_>>() {
                self.needs(result.index(), self.field(field));
            }
        }
    }

    fn branch(&mut self, branch: &If, control: Node, reductions: &[Reduction]) {
        let (inner, outer_side) = (self.node_under(control), self.side);
        let decision = branch.cond.reg().filter(|cond| self.marks.decisions.contains_key(cond));
        self.needs_value(inner, branch.cond);
        branch.results.iter().for_each(|result| self.needs(result.index(), inner));
        if decision.is_some() && branch.results.is_empty() {
            self.needs(self.root, inner);
        }
        for (is_wide, block) in [(true, &branch.then), (false, &branch.otherwise)] {
            self.side = decision.map(|decision| (decision, is_wide)).or(outer_side);
            branch
                .results
                .iter()
                .zip(&block.yields)
                .for_each(|(result, &value)| self.needs_value(result.index(), value));
            self.block(block, inner, reductions);
        }
        self.side = outer_side;
    }

    fn effect(&mut self, inst: &Inst, control: Node) {
        let effect = self.node_under(control);
        inst.each_operand(|operand| {
            self.needs_value(effect, operand);
            self.wide_effects.extend((operand.ty(self.types) == Ty::F64).then_some(effect));
        });
        if matches!(inst, Inst::Call(call) if self.module[call.callee].definition.types.contains(&Ty::F64)) {
            self.wide_effects.insert(effect);
        }
        inst.results().iter().for_each(|result| self.needs(result.index(), effect));
        for field in inst.fields().filter(|&field| self.is_local(field)).collect::<Vec<_>>() {
            self.needs(self.field(field), effect);
            if !matches!(inst, Inst::Store(..)) && !matches!(inst, Inst::Visit(visit) if visit.action == Action::Write)
            {
                self.needs(effect, self.field(field));
            }
        }
        if !inst.fields().any(|field| self.open_fields.contains(&field)) {
            self.needs(self.root, effect);
        }
    }

    /// For each node, the reals and the local fields that are computed from it.
    fn real_users(&self) -> Vec<Vec<Node>> {
        let mut users = vec![Vec::new(); self.edges.len()];
        for (user, all) in self.edges.iter().enumerate() {
            if user != self.root && self.types.get(user).is_none_or(|ty| ty.is_float()) {
                all.iter().for_each(|&used| users[used].push(user));
            }
        }
        users
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    None,
    Some,
    ForF64,
}

struct Demand<'a> {
    graph: Graph<'a>,
    needs: Vec<Need>,
    /// Those of a node are taken when it is found to come from an `f64`.
    real_users: Vec<Vec<Node>>,
    is_from_f64: Vec<bool>,
    /// The decisions that something needs, until they are made.
    waiting: Vec<Reg>,
    /// Whether each came out `f64`.
    decided: FxHashMap<Reg, bool>,
}

impl<'a> Demand<'a> {
    fn new(graph: Graph<'a>) -> Demand<'a> {
        let (marks, count, real_users) = (graph.marks, graph.edges.len(), graph.real_users());
        let (needs, is_from_f64) = (vec![Need::None; count], vec![false; count]);
        let mut demand =
            Demand { graph, needs, real_users, is_from_f64, waiting: Vec::new(), decided: FxHashMap::default() };
        marks.demotions.keys().chain(marks.misfits.keys()).for_each(|reg| demand.note_f64(reg.index()));
        demand
    }

    fn note_f64(&mut self, node: Node) {
        let mut open = vec![node];
        while let Some(node) = open.pop() {
            self.is_from_f64[node] = true;
            open.append(&mut self.real_users[node]);
        }
    }

    fn is_unread(&self, field: FieldId) -> bool {
        self.graph.open_fields.contains(&field) && self.needs[self.graph.field(field)] == Need::None
    }

    /// A decision waits as long as others can still be made for `f64`, since those may show that it must be too.
    fn spread(&mut self) {
        self.raise(self.graph.root, Need::Some);
        while !self.waiting.is_empty() {
            let (wide, others): (Vec<Reg>, _) =
                std::mem::take(&mut self.waiting).into_iter().partition(|&decision| self.must_be_wide(decision));
            if wide.is_empty() {
                others.into_iter().for_each(|decision| self.decide(decision, false));
            } else {
                self.waiting = others;
                wide.into_iter().for_each(|decision| self.decide(decision, true));
            }
        }
    }

    fn must_be_wide(&self, decision: Reg) -> bool {
        let mut sources = self.graph.marks.decisions[&decision].iter().flatten().filter_map(|source| source.reg());
        self.needs[decision.index()] == Need::ForF64 || sources.any(|reg| self.is_from_f64[reg.index()])
    }

    fn decide(&mut self, decision: Reg, is_wide: bool) {
        self.decided.insert(decision, is_wide);
        for [user, used] in self.graph.undecided.remove(&(decision, is_wide)).unwrap_or_default() {
            self.graph.edges[user].push(used);
            self.raise(used, self.needs[user]);
        }
    }

    fn raise(&mut self, node: Node, need: Need) {
        let mut open = vec![(node, need)];
        while let Some((node, need)) = open.pop() {
            let is_f64 = self.graph.types.get(node) == Some(&Ty::F64) || self.graph.wide_effects.contains(&node);
            let need = if is_f64 && need > Need::None { Need::ForF64 } else { need };
            // Every effect is under the root, which must not hand on the need of one to all.
            if need <= self.needs[node] || (node == self.graph.root && need == Need::ForF64) {
                continue;
            }
            if is_f64 {
                self.note_f64(node);
            }
            let is_new = std::mem::replace(&mut self.needs[node], need) == Need::None;
            self.waiting
                .extend(Some(Reg(node as u32)).filter(|reg| is_new && self.graph.marks.decisions.contains_key(reg)));
            open.extend(self.graph.edges[node].iter().map(|&used| (used, need)));
        }
    }
}
