//! Statements and control flow.

use vortica_ir::device::MAX_PRINTS;
use vortica_ir::{Block, Expr, If, Inst, Loop, Operand, Reg, SiteId};

use super::{Writer, emit};
use crate::status;

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        let groups = self.vectors.groups(block, |field| self.interface.vector_size(field));
        let mut group_at = vec![None; block.insts.len()];
        for group in groups.iter().filter(|group| group.len() > 1) {
            group.iter().for_each(|&(position, _)| group_at[position] = Some(group));
        }
        let (runs, mut run_at) = (self.scatter_runs(block), vec![None; block.insts.len()]);
        runs.iter().for_each(|run| run.iter().for_each(|&position| run_at[position] = Some(run)));
        let write = |this: &mut Self, position: usize| match &block.insts[position] {
            Inst::Let(reg, _) if let Some(value) = this.tiled_loads.get(reg) => {
                emit!(this, "let v{} = {value};", reg.0)
            }
            _ if let Some(group) = group_at[position] => this.access_vector(&block.insts, group, position),
            _ if let Some(run) = run_at[position] => {
                if run.iter().max() == Some(&position) {
                    this.scatter(&block.insts, run);
                }
            }
            inst => this.inst(inst),
        };
        let is_effect = |inst: &&Inst| {
            matches!(inst.plain(), Inst::Store(..) | Inst::Atomic { old: None, .. } | Inst::Print { .. })
        };
        let mut position = 0;
        while position < block.insts.len() {
            match block.insts[position..].iter().take_while(is_effect).count() {
                0 => {
                    write(self, position);
                    position += 1;
                }
                effects => {
                    self.unless_failed(|this| {
                        (position..position + effects).for_each(|position| write(this, position))
                    });
                    position += effects;
                }
            }
        }
    }

    pub(super) fn unless_failed(&mut self, write: impl FnOnce(&mut Self)) {
        if !std::mem::take(&mut self.may_have_failed) {
            return write(self);
        }
        self.line("if (ok) {");
        write(self);
        self.line("}");
        self.may_have_failed = true;
    }

    fn inst(&mut self, inst: &Inst) {
        match inst.plain() {
            Inst::Let(reg, Expr::Load(_)) => emit!(self, "let v{} = {};", reg.0, self.load(inst)),
            Inst::Let(reg, expr) => emit!(self, "let v{} = {};", reg.0, self.expr(expr)),
            Inst::Store(_, value) => self.store(inst, *value),
            Inst::Atomic { op, value, old: None, .. } => self.update(*op, inst, *value, None),
            Inst::Atomic { op, value, old: Some(old), .. } => {
                self.declare(*old);
                self.unless_failed(|this| this.update(*op, inst, *value, Some(*old)));
            }
            Inst::Array(array, items) => self.fill_array(*array, items),
            &Inst::SetItem { array, index, value } => self.set_item(array, index, value),
            Inst::Reduce(id, value) => self.reduce(id.0 as usize, *value),
            Inst::Check { holds, site, values } => self.check(*holds, *site, values),
            Inst::Print { site, values } => self.print(*site, values),
            Inst::SetSlot(slot, value) => {
                let [low, high] = self.words_of(*value);
                emit!(self, "scratch[{}] = {low}; scratch[{}] = {high};", 2 * slot.0, 2 * slot.0 + 1);
            }
            Inst::If(branch) => self.branch(branch),
            Inst::Loop(repeat) => self.repeat(repeat),
            Inst::Forall(forall) => self.team_loop(forall),
            Inst::Sparse(_) | Inst::Call(_) | Inst::Visit(_) | Inst::Selected(_) => unreachable!("verified"),
            Inst::Swap(..) | Inst::Reserve { .. } | Inst::Solve(_) | Inst::Drive(_) | Inst::Launch(..) => {
                unreachable!("the host's work")
            }
        }
    }

    fn declare(&mut self, reg: Reg) {
        emit!(self, "var v{}: {};", reg.0, self.ty(reg.into()));
    }

    fn check(&mut self, holds: Operand, site: SiteId, values: &[Operand]) {
        let values: String =
            values.iter().enumerate().map(|(k, &value)| format!(" value{k} = {};", self.words_of(value)[0])).collect();
        emit!(self, "if (ok & !{}) {{ ok = false; site = {}u;{values} }}", self.operand(holds), site.0);
        self.may_have_failed = true;
    }

    fn print(&mut self, site: SiteId, values: &[Operand]) {
        self.line("{");
        emit!(self, "let number = atomicAdd(&status[{}], 1u);", status::PRINT_COUNT);
        emit!(self, "if (number < {MAX_PRINTS}u) {{");
        let words = ["launch".into(), format!("{}u", site.0)]
            .into_iter()
            .chain(values.iter().flat_map(|&value| self.words_of(value)));
        for (position, word) in (status::LINES..).zip(words.collect::<Vec<_>>()) {
            emit!(self, "atomicStore(&status[number * print_stride + {position}u], {word});");
        }
        self.line("}");
        self.line("}");
    }

    fn branch(&mut self, branch: &If) {
        branch.results.iter().for_each(|&result| self.declare(result));
        let condition =
            self.agreed(self.condition(branch.cond), branch.then.has_forall() || branch.otherwise.has_forall());
        emit!(self, "if ({condition}) {{");
        for (side, end) in [(&branch.then, "} else {"), (&branch.otherwise, "}")] {
            self.block(side);
            branch
                .results
                .iter()
                .zip(&side.yields)
                .for_each(|(result, &value)| emit!(self, "v{} = {};", result.0, self.operand(value)));
            self.line(end);
        }
    }

    fn leave_unless(&mut self, condition: String, has_barriers: bool) {
        let condition = self.agreed(condition, has_barriers);
        emit!(self, "if (!{condition}) {{ break; }}");
    }

    /// A carried variable lives in its result, and each pass starts by copying it to its parameter.
    fn repeat(&mut self, repeat: &Loop) {
        self.may_have_failed |= repeat.header.has_check() || repeat.body.has_check();
        self.has_loops = true;
        repeat
            .carried
            .iter()
            .for_each(|carried| emit!(self, "var v{} = {};", carried.result.0, self.operand(carried.init)));
        if let Some(tile) = self.tiles.get(&repeat.counter) {
            return self.tiled_loop(repeat, tile);
        }
        let counter = self.operand(repeat.counter.into());
        let within = repeat.count.map(|count| format!("(({counter}) < ({}))", self.operand(count)));
        // All threads of a team must reach its barriers.
        let has_barriers = repeat.header.has_forall() || repeat.body.has_forall();
        let may_stop = self.may_have_failed && !has_barriers;
        let must_agree =
            has_barriers && self.interface.abilities.is_browser && repeat.count.is_some_and(|it| it.reg().is_some());
        let in_head = within.clone().filter(|_| !must_agree);
        let conditions: Vec<String> = in_head.into_iter().chain(may_stop.then(|| "ok".into())).collect();
        emit!(self, "for (var {counter} = 0i; {}; {counter} += 1i) {{", conditions.join(" & "));
        within.filter(|_| must_agree).into_iter().for_each(|within| self.leave_unless(within, true));
        self.pass(repeat, has_barriers);
        self.line("}");
    }

    pub(super) fn pass(&mut self, repeat: &Loop, has_barriers: bool) {
        repeat.carried.iter().for_each(|carried| emit!(self, "let v{} = v{};", carried.param.0, carried.result.0));
        self.block(&repeat.header);
        if repeat.header.yields[0] != Operand::TRUE {
            self.leave_unless(self.operand(repeat.header.yields[0]), has_barriers);
        }
        self.block(&repeat.body);
        repeat
            .carried
            .iter()
            .zip(&repeat.body.yields)
            .for_each(|(carried, &next)| emit!(self, "v{} = {};", carried.result.0, self.operand(next)));
    }
}
