//! What a launch's shader and the host agree on: its bindings, its uniform words, and how it is cut into workgroups.

use std::sync::Arc;

use vortica_ir::layout::Layout;
use vortica_ir::passes::specialise;
use vortica_ir::plan::{Kernel, Launch, Plan, Source};
use vortica_ir::{Block, Component, FieldId, Inst, ReduceOp, Span, Ty, cost};

use crate::Spill;
use crate::coarsen::coarsened;
use crate::vectors::Vectors;

/// The arguments, the status and the scratch come before the views of fields.
pub const FIXED_BINDINGS: u32 = 3;
/// The uniform words that every launch has, in this order. The first byte of each field follows, and two words an argument.
pub const HEADER: [&str; 6] = ["launch", "frame", "first_group", "group_count", "first_partial", "print_stride"];
/// The least that any adapter offers.
pub const MAX_UNIFORM_BYTES: usize = 16 << 10;
/// Leaves room above for the last workgroup, in 32 bits.
pub const MAX_ITERATIONS: u64 = 4_000_000_000;
/// Of a launch with reductions, each of which leaves two words of partial result.
pub const MAX_PARTIALS: u32 = 16384;
/// Of a launch whose counts only the device knows.
pub const BLIND_GROUPS: u32 = 512;
/// The same on a software adapter, where an idle workgroup takes as long as a busy one.
pub const SOFTWARE_BLIND_GROUPS: u32 = 16;
/// In instructions: a thread that reduces takes iterations up to about this much work, to pay for its barriers.
const REDUCING_THREAD_COST: f64 = 1024.0;
/// Lavapipe ignores branches nested more deeply than 80, in silence.
const MAX_NESTING: usize = 64;
/// Of the local arrays that one dispatch keeps in the scratch. Every adapter can bind twice as much.
const MAX_SPILLED_BYTES: u64 = 64 << 20;

/// A launch needs something that the adapter lacks.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Unsupported {
    message: String,
    /// Of the launch.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Abilities {
    pub has_f64: bool,
    pub has_wide_atomics: bool,
    pub has_float_atomics: bool,
    pub has_subgroups: bool,
    /// Debian 12's lavapipe ends an invocation's loops after 65,535 passes in all.
    pub is_software: bool,
    /// A browser lets a dispatch bind a buffer only once, and must be shown that all of a team reaches each barrier.
    pub is_browser: bool,
    pub max_storage_buffers: u32,
    pub max_team_bytes: u32,
}

impl Abilities {
    /// Those of a current desktop card on Vulkan, for showing code where there is no adapter to ask.
    pub const DESKTOP: Abilities = Abilities {
        has_f64: true,
        has_wide_atomics: true,
        has_float_atomics: true,
        has_subgroups: true,
        is_software: false,
        is_browser: false,
        max_storage_buffers: u32::MAX,
        max_team_bytes: 32 << 10,
    };
}

/// The scalar type through which a buffer is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Words,
    /// Of that many words.
    Vectors(u32),
    AtomicWords,
    AtomicFloats,
    Doubles,
    AtomicDoubles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub view: View,
    /// One of the kernel's fields. The binding holds whichever buffer that field is in.
    pub field: usize,
}

/// All that a shader's text depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Interface {
    /// As the shader runs it, which may be with several of the launch's iterations in one.
    pub kernel: Arc<Kernel>,
    pub abilities: Abilities,
    pub bindings: Vec<Binding>,
    /// For each field, the binding of its scalars of up to 4 bytes and that of its 8-byte ones, where it uses any.
    pub field_bindings: Vec<[Option<usize>; 2]>,
    pub spill: Spill,
    pub workgroup_size: u32,
    pub iterations_a_group: u32,
}

/// Whether swaps can move each field to another buffer.
pub fn roaming_fields(plan: &Plan, layout: &Layout) -> Vec<bool> {
    let mut swapped = Vec::new();
    for host in &plan.entries {
        host.body.walk(&mut |inst| {
            if let Inst::Swap(a, b, _) = inst {
                swapped.extend([*a, *b]);
            }
        });
    }
    let mut roams = vec![false; layout.placements.len()];
    for &field in &swapped {
        let is_elsewhere = |other: &FieldId| {
            layout[*other].buffer != layout[field].buffer && layout[*other].addressing == layout[field].addressing
        };
        roams[field.index()] = swapped.iter().any(is_elsewhere);
    }
    roams
}

fn nesting(block: &Block) -> usize {
    block.insts.iter().flat_map(Inst::blocks).map(|inner| 1 + nesting(inner)).max().unwrap_or(0)
}

fn workgroup_size(kernel: &Kernel, spill: &Spill) -> u32 {
    let mut widest_team_loop = None;
    kernel.function.body.walk(&mut |inst| {
        if let Inst::Forall(inner) = inst {
            widest_team_loop = widest_team_loop.max(Some(cost::iterations(inner) as u32));
        }
    });
    let iterations =
        kernel.constant_counts().into_iter().map(|count| count.map(|count| count as f64)).product::<Option<f64>>();
    match widest_team_loop {
        Some(width) => width.clamp(32, 256).next_power_of_two(),
        None if kernel.counts.is_empty() => 1,
        // Small groups spread a small launch over more of a card.
        None if iterations.is_some_and(|count| count < 65536.0) => 64,
        None if spill.words_a_thread > 0 => 64,
        None => 256,
    }
}

impl Interface {
    pub(crate) fn new(
        launch: &Launch,
        layout: &Layout,
        roams: &[bool],
        abilities: Abilities,
    ) -> Result<Interface, Unsupported> {
        let mut kernel = coarsened(&launch.kernel).unwrap_or_else(|| Kernel::clone(&launch.kernel));
        kernel.function = specialise(&kernel.function, &kernel.axis_intervals());
        let kernel = &Arc::new(kernel);
        let vectors = Vectors { kernel, definitions: kernel.function.body.definitions(kernel.function.types.len()) };
        let reducing_share = (REDUCING_THREAD_COST / cost::instructions(&kernel.function.body)).clamp(1.0, 64.0) as u32;
        let spill = Spill::of(kernel);
        let workgroup_size = workgroup_size(kernel, &spill);
        let mut interface = Interface {
            kernel: kernel.clone(),
            abilities,
            bindings: Vec::new(),
            field_bindings: Vec::new(),
            spill,
            workgroup_size,
            iterations_a_group: match kernel.reductions.is_empty() {
                _ if kernel.has_teams() => 1,
                true => workgroup_size,
                false => workgroup_size * reducing_share,
            },
        };
        assert!(!(kernel.has_teams() && interface.has_shares()), "the library gives a team no reduction or late count");
        for (field, &id) in launch.fields.iter().enumerate() {
            let shares_buffer = |other: usize| {
                let other_id = launch.fields[other];
                other == field
                    || (!roams[id.index()] && !roams[other_id.index()] && layout[other_id].buffer == layout[id].buffer)
            };
            let mut views = interface.views(field);
            if abilities.is_browser {
                let mut neighbours = (0..launch.fields.len()).filter(|&it| !kernel.in_team[it] && shares_buffer(it));
                let is_atomic = neighbours.any(|other| interface.views(other)[0] == Some(View::AtomicWords));
                views[0] = views[0].map(|view| if is_atomic { View::AtomicWords } else { view });
            } else if views[0] == Some(View::Words) && kernel.fields[field].components.iter().all(|it| it.bytes() == 4)
            {
                // Swaps may put it in the place of any field that is laid out alike.
                let places = layout.placements.iter().filter(|place| place.addressing == kernel.fields[field]);
                let sizes = [2, 4]
                    .into_iter()
                    .filter(|&size| places.clone().all(|place| place.offset % u64::from(4 * size) == 0));
                views[0] = vectors
                    .best_size(FieldId(field as u32), &kernel.function.body, sizes)
                    .map(View::Vectors)
                    .or(views[0]);
            }
            let bindings = views.map(|view| {
                let view = view.filter(|_| !kernel.in_team[field])?;
                let known =
                    interface.bindings.iter().position(|binding| binding.view == view && shares_buffer(binding.field));
                known.or_else(|| {
                    interface.bindings.push(Binding { view, field });
                    Some(interface.bindings.len() - 1)
                })
            });
            interface.field_bindings.push(bindings);
        }
        let refusal = |lack| Unsupported { message: format!("`{}` {lack}", launch.name), span: launch.span };
        interface.lack().map_or(Ok(interface), |lack| Err(refusal(lack)))
    }

    /// A launch reaches all scalars of one width in a field through one view, so that it sees its own writes.
    fn views(&self, field: usize) -> [Option<View>; 2] {
        [4, 8].map(|bytes| {
            let (mut is_used, mut is_atomic, mut suits_floats) = (false, false, self.abilities.has_float_atomics);
            self.kernel.function.body.walk(&mut |inst| {
                let Some(access) = inst.access().filter(|access| access.field.index() == field) else { return };
                let Component { ty, small, .. } = self.kernel.fields[field].components[access.component as usize];
                if ty.bytes() == bytes {
                    is_used = true;
                    is_atomic |=
                        matches!(inst.plain(), Inst::Atomic { .. }) || (small.is_some() && inst.written().is_some());
                    suits_floats &= (ty, small) == (Ty::F32, None)
                        && !matches!(inst.plain(), Inst::Atomic { op, .. } if *op != ReduceOp::Add);
                }
            });
            is_used.then_some(match (bytes, is_atomic) {
                (4, true) if suits_floats => View::AtomicFloats,
                (4, true) => View::AtomicWords,
                (4, false) => View::Words,
                (_, true) => View::AtomicDoubles,
                (_, false) => View::Doubles,
            })
        })
    }

    /// In words, if the field is bound as vectors.
    pub(crate) fn vector_size(&self, field: FieldId) -> Option<u32> {
        if let View::Vectors(size) = self.bindings[self.field_bindings[field.index()][0]?].view {
            Some(size)
        } else {
            None
        }
    }

    pub fn uses_f64(&self) -> bool {
        let function = &self.kernel.function;
        let mut uses_f64 =
            function.types.contains(&Ty::F64) || self.kernel.reductions.iter().any(|reduction| reduction.ty == Ty::F64);
        function.body.each_use(&mut |operand| uses_f64 |= operand.ty(&function.types) == Ty::F64);
        uses_f64
    }

    pub fn storage_buffers(&self) -> u32 {
        self.bindings.len() as u32 + FIXED_BINDINGS - 1
    }

    /// Whether its teams share a `bool` by which they agree to take a branch or another pass.
    pub(crate) fn takes_verdicts(&self) -> bool {
        let is_open = |inst: &Inst| match inst {
            Inst::Loop(repeat) => !repeat.is_counted() || repeat.count.is_some_and(|count| count.reg().is_some()),
            _ => matches!(inst, Inst::If(_)),
        };
        self.abilities.is_browser
            && self.kernel.function.body.any(&mut |inst| is_open(inst) && inst.blocks().any(Block::has_forall))
    }

    /// Of its teams' own fields and its verdict. Each takes a multiple of 16.
    pub fn team_bytes(&self) -> u64 {
        let in_team = self.kernel.fields.iter().zip(&self.kernel.in_team).filter(|(_, is_own)| **is_own);
        let fields = in_team.map(|(addressing, _)| addressing.extent().next_multiple_of(16));
        fields.sum::<u64>() + 16 * u64::from(self.takes_verdicts())
    }

    /// What the launch needs that the adapter does not have.
    fn lack(&self) -> Option<String> {
        let (abilities, storage_buffers, team_bytes) = (self.abilities, self.storage_buffers(), self.team_bytes());
        let (local_bytes, room) = (4 * self.spill.words_a_thread, MAX_SPILLED_BYTES / u64::from(self.workgroup_size));
        Some(if team_bytes > abilities.max_team_bytes.into() {
            format!("needs {team_bytes} bytes of workgroup memory, and this adapter has {}", abilities.max_team_bytes)
        } else if local_bytes > room {
            format!("needs {local_bytes} bytes of local arrays for each iteration, and a GPU has room for {room}")
        } else if self.uses_f64() && !abilities.has_f64 {
            "needs f64, which this adapter lacks".into()
        } else if self.bindings.iter().any(|binding| binding.view == View::AtomicDoubles) && !abilities.has_wide_atomics
        {
            "scatters into f64, and this adapter has no 64-bit atomics".into()
        } else if storage_buffers > abilities.max_storage_buffers {
            format!("needs {storage_buffers} storage buffers, and this adapter has {}", abilities.max_storage_buffers)
        } else if self.uniform_bytes() > MAX_UNIFORM_BYTES {
            format!("takes more than {MAX_UNIFORM_BYTES} bytes of arguments")
        } else if nesting(&self.kernel.function.body) > MAX_NESTING {
            format!("has branches, early exits and loops nested more than {MAX_NESTING} deep")
        } else {
            return None;
        })
    }

    /// The position of an argument's low word among the uniform words.
    pub fn argument_word(&self, argument: u32) -> usize {
        HEADER.len() + self.kernel.fields.len() + 2 * argument as usize
    }

    /// After the arguments, a launch that spills has two words: where its tables and its arrays start in the scratch.
    pub(crate) fn spill_word(&self) -> usize {
        let arguments =
            self.kernel.counts.iter().chain(&self.kernel.inputs).filter(|source| matches!(source, Source::Arg(_)));
        self.argument_word(arguments.count() as u32)
    }

    pub fn uniform_bytes(&self) -> usize {
        (4 * (self.spill_word() + if self.spill.is_empty() { 0 } else { 2 })).next_multiple_of(16)
    }

    /// The most workgroups whose local arrays fit in the scratch together.
    pub fn max_groups_a_dispatch(&self) -> u32 {
        let group_bytes = 4 * self.spill.words_a_thread * u64::from(self.workgroup_size);
        MAX_SPILLED_BYTES.checked_div(group_bytes).map_or(u32::MAX, |groups| groups as u32)
    }

    /// What the local arrays of one dispatch can take of the scratch.
    pub fn spilled_words(&self) -> u64 {
        let is_constant = self.kernel.counts.iter().all(|count| matches!(count, Source::Const(_)));
        let groups = is_constant.then(|| self.groups(&[])).flatten().map_or(u32::MAX, |(groups, _)| groups);
        u64::from(groups.min(self.max_groups_a_dispatch())) * u64::from(self.workgroup_size) * self.spill.words_a_thread
    }

    pub fn is_blind(&self) -> bool {
        self.kernel.counts.iter().any(|count| matches!(count, Source::Slot(_)))
    }

    /// Whether a thread loops over several iterations.
    pub fn has_shares(&self) -> bool {
        self.is_blind() || !self.kernel.reductions.is_empty()
    }

    /// Whether a thread with no iteration can go on as one does after a failed check. A launch that is often skipped
    /// is better skipped whole.
    pub(crate) fn can_run_idle_threads(&self) -> bool {
        self.kernel.guard.is_none() && !self.kernel.counts.is_empty() && !self.kernel.has_teams() && !self.has_shares()
    }

    /// How many workgroups to run, and about how many iterations; none if there are too many.
    pub fn groups(&self, args: &[u64]) -> Option<(u32, u64)> {
        if self.is_blind() {
            let groups = if self.abilities.is_software { SOFTWARE_BLIND_GROUPS } else { BLIND_GROUPS };
            return Some((groups, u64::from(groups * self.workgroup_size)));
        }
        let count = |source: &Source| match *source {
            Source::Const(count) => count.as_i64().max(0) as u64,
            Source::Arg(k) => (args[k as usize] as i32).max(0) as u64,
            Source::Slot(_) => unreachable!("not blind"),
        };
        let iterations = self.kernel.counts.iter().map(count).fold(1, u64::saturating_mul);
        let groups = iterations.div_ceil(self.iterations_a_group.into()) as u32;
        (iterations <= MAX_ITERATIONS)
            .then(|| (if self.has_shares() { groups.min(MAX_PARTIALS) } else { groups }, iterations))
    }
}
