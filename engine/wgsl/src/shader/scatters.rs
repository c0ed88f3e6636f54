//! Scatters into runs of neighbouring words.
//!
//! A card takes as long for an atomic on one word as for those of several threads on the words beside it. So the
//! threads of a subgroup trade their values, until neighbouring threads hold neighbouring words.

use std::collections::BTreeMap;

use vortica_ir::lanes::{Lanes, Pattern};
use vortica_ir::{Block, FieldId, Inst, Operand, ReduceOp};

use super::{Writer, emit};
use crate::Interface;
use crate::interface::View;

/// The trading grows with the square of a run's length.
const MAX_RUN: usize = 12;

/// The positions of additions in their block, in the order of their words.
pub(super) type Run = Vec<usize>;

/// The additions whose indices differ only by constants, each as its word and its position.
struct Patch {
    bases: Vec<Option<Operand>>,
    additions: Vec<(i64, usize)>,
}

impl Patch {
    fn runs(mut self) -> Vec<Run> {
        self.additions.sort_unstable();
        let runs = self.additions.chunk_by(|a, b| a.0 + 1 == b.0).flat_map(|run| run.chunks(MAX_RUN));
        runs.filter(|run| run.len() > 1).map(|run| run.iter().map(|&(_, position)| position).collect()).collect()
    }
}

/// How values differ between threads, if it can pay to trade. A software adapter would only be slowed.
pub(super) fn trading_lanes(interface: &Interface) -> Option<Lanes> {
    let (kernel, abilities) = (&interface.kernel, interface.abilities);
    let scatters = interface.bindings.iter().any(|binding| binding.view == View::AtomicFloats);
    (scatters && abilities.has_subgroups && !abilities.is_software && !kernel.has_teams()).then_some(())?;
    let axis = vortica_ir::Reg(kernel.counts.len().checked_sub(1)? as u32);
    Some(Lanes::in_interior(&kernel.function.body, kernel.function.types.len(), axis))
}

impl Writer<'_> {
    /// The binding that `inst` adds a float into, if each thread does so at a place of its own.
    fn scattered_view(&self, inst: &Inst) -> Option<usize> {
        matches!(inst, Inst::Atomic { op: ReduceOp::Add, old: None, .. }).then_some(())?;
        let field = inst.access()?.field.index();
        let ty = self.interface.kernel.fields[field].components[inst.access()?.component as usize].ty;
        let binding = self.interface.field_bindings[field][usize::from(ty.bytes() == 8)]?;
        let is_scattered = self.trading_lanes.as_ref()?.pattern(inst) == Some(Pattern::Gather);
        (is_scattered && self.interface.bindings[binding].view == View::AtomicFloats).then_some(binding)
    }

    /// Each is written in the place of its last addition, so nothing between them may touch their field otherwise.
    pub(super) fn scatter_runs(&self, block: &Block) -> Vec<Run> {
        if self.trading_lanes.is_none() {
            return Vec::new();
        }
        let (mut runs, mut open) = (Vec::new(), BTreeMap::<FieldId, Vec<Patch>>::new());
        for (position, inst) in block.insts.iter().enumerate() {
            if let Some(((field, bases, word), _)) =
                self.scattered_view(inst).and_then(|_| self.vectors.locate(inst, 1))
            {
                let patches = open.entry(field).or_default();
                match patches.iter_mut().find(|patch| patch.bases == bases) {
                    Some(patch) => patch.additions.push((word, position)),
                    None => patches.push(Patch { bases, additions: vec![(word, position)] }),
                }
            } else {
                inst.walk(&mut |inst| {
                    let ended = inst.access().and_then(|access| open.remove(&access.field));
                    runs.extend(ended.into_iter().flatten().flat_map(Patch::runs));
                });
            }
        }
        runs.extend(open.into_values().flatten().flat_map(Patch::runs));
        runs
    }

    pub(super) fn scatter(&mut self, insts: &[Inst], run: &Run) {
        let first = &insts[run[0]];
        let (binding, field) = self.scattered_view(first).zip(first.access()).expect("a scatter");
        let name = format!("add_{}_in_view{binding}", run.len());
        self.functions.insert(trading_function(&name, binding, run.len()));
        let value = |&position: &usize| match insts[position] {
            Inst::Atomic { value, .. } => self.operand(value),
            _ => unreachable!("a run is of one kind"),
        };
        let (values, offset) = (run.iter().map(value).collect::<Vec<_>>().join(", "), self.offset(first, 4));
        emit!(self, "{name}(lane, lane_count, (base{} >> 2u) + {offset}, {values});", field.field.0);
    }
}

/// The subgroup's runs are laid end to end, and it takes as many words of those at a time as it has threads.
fn trading_function(name: &str, binding: usize, length: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String| (0..length).map(text).collect::<String>();
    let values = each(&|k| format!(", value{k}: f32"));
    let alone = each(&|k| format!("        atomicAdd(&view{binding}[first + {k}u], value{k});\n"));
    let traded = each(&|k| format!("        value = select(value, subgroupShuffle(value{k}, owner), word == {k}u);\n"));
    format!(
        "fn {name}(lane: u32, lane_count: u32, first: u32{values}) {{
    if (subgroupAdd(1u) != lane_count) {{
{alone}        return;
    }}
    for (var turn = 0u; turn < {length}u; turn += 1u) {{
        let owner = (turn * lane_count + lane) / {length}u;
        let word = (turn * lane_count + lane) % {length}u;
        var value = 0.0f;
{traded}        atomicAdd(&view{binding}[subgroupShuffle(first, owner) + word], value);
    }}
}}
"
    )
}
