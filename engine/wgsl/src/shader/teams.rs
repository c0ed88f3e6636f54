//! A team is a workgroup. Its threads share out each of its loops, and meet at a barrier after it.

use vortica_ir::effects::Effects;
use vortica_ir::{Axis, Forall};

use super::{Writer, emit};

impl Writer<'_> {
    pub(super) fn team_memory(&mut self) {
        let kernel = &self.interface.kernel;
        for (field, addressing) in kernel.fields.iter().enumerate().filter(|&(field, _)| kernel.in_team[field]) {
            let unit = addressing.components[0].ty.bytes();
            let scalar = if unit == 8 { "f64" } else { "u32" };
            emit!(self, "var<workgroup> team{field}: array<{scalar}, {}>;", addressing.extent() / unit);
        }
        if self.interface.takes_verdicts() {
            self.line("var<workgroup> verdict: bool;");
        }
    }

    /// A condition that all threads of a team agree on, in a form by which a browser can see that they do.
    pub(super) fn agreed(&mut self, condition: String, guards_barrier: bool) -> String {
        if !(guards_barrier && self.interface.takes_verdicts()) {
            return condition;
        }
        emit!(self, "if (thread == 0u) {{ verdict = {condition}; }}");
        "workgroupUniformLoad(&verdict)".into()
    }

    pub(super) fn team_loop(&mut self, forall: &Forall) {
        let mut axes = forall.axes.clone();
        let neighbours = axes.remove(forall.lane_axis());
        axes.push(neighbours);
        let count = |axis: &Axis| axis.count.integer().expect("a team's loop has constant counts").max(0);
        let (total, size) = (axes.iter().map(count).product::<i64>(), self.interface.workgroup_size);
        if total > size.into() {
            emit!(self, "for (var item = thread; is_wanted & (item < {total}u); item += {size}u) {{");
            self.has_loops = true;
        } else {
            emit!(self, "if (is_wanted & (thread < {total}u)) {{");
            self.line("let item = thread;");
        }
        let mut stride = total;
        for axis in &axes {
            stride /= count(axis).max(1);
            emit!(self, "let v{} = i32(item / {}u % {}u);", axis.index.0, stride.max(1), count(axis).max(1));
        }
        self.may_have_failed |= forall.body.has_check();
        self.block(&forall.body);
        self.line("}");
        self.line("workgroupBarrier();");
        let own = Effects::of_plain(&forall.body);
        let (all, in_team) = (Effects::of_plain(&self.function.body), &self.interface.kernel.in_team);
        if own.contested_fields(&all).any(|field| !in_team[field.index()]) {
            self.line("storageBarrier();");
        }
    }
}
