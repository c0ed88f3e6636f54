//! Writes a kernel as WGSL. No text from the scene gets into a shader: every name is generated.
//!
//! A failed check clears `ok` rather than returning, as that keeps the code flat and barriers in uniform control
//! flow. After it, stores are skipped, loads read the field's first word, and loops end.
//!
//! This file writes the bindings and the entry points.

mod arrays;
mod body;
mod expressions;
mod memory;
mod reductions;
mod scatters;
mod small;
mod teams;
mod tiles;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use vortica_ir::lanes::Lanes;
use vortica_ir::locals::Locals;
use vortica_ir::plan::Source;
use vortica_ir::{Function, Inst, Reg, Site, Ty};

use self::expressions::{from_words, literal};
use crate::interface::{FIXED_BINDINGS, HEADER, Interface, MAX_ITERATIONS, View};
use crate::status;
use crate::tiles::Tile;
use crate::vectors::Vectors;

/// Every thread reads this. It is not in the status, as an atomic load would pass by the nearest cache.
const HAS_FAULTED: &str = "scratch[first_partial - 1u]";

/// Adds a line, formatted as by `format!`.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.line(&line)
    }};
}
use emit;

struct Writer<'a> {
    interface: &'a Interface,
    function: &'a Function,
    vectors: Vectors<'a>,
    tiles: &'a BTreeMap<Reg, Tile>,
    /// What stands for each load that a tile holds.
    tiled_loads: HashMap<Reg, String>,
    trading_lanes: Option<Lanes>,
    text: String,
    depth: usize,
    locals: Locals,
    /// The arrays of constants that the code turned out to need.
    tables: Vec<String>,
    /// The same for functions.
    functions: BTreeSet<String>,
    orderings: HashSet<Reg>,
    /// Whether a check can have failed by the current point.
    may_have_failed: bool,
    has_loops: bool,
}

pub fn shader(interface: &Interface) -> String {
    let kernel = &interface.kernel;
    let function = &kernel.function;
    let mut writer = Writer {
        interface,
        function,
        vectors: Vectors { kernel, definitions: function.body.definitions(function.types.len()) },
        tiles: &crate::tiles::tiles(interface),
        tiled_loads: HashMap::new(),
        trading_lanes: scatters::trading_lanes(interface),
        text: String::new(),
        depth: 0,
        locals: Locals::of(function),
        tables: Vec::new(),
        functions: BTreeSet::new(),
        orderings: expressions::orderings(function),
        may_have_failed: false,
        has_loops: false,
    };
    writer.bindings();
    writer.main();
    if !kernel.reductions.is_empty() {
        writer.finish_entry();
    }
    writer.text.extend(std::mem::take(&mut writer.functions));
    let functions = expressions::extremes(&writer.text) + &small::conversions(&writer.text);
    let tables = writer.tables.iter().enumerate().map(|(k, contents)| format!("const table{k} = {contents};\n"));
    writer.text + &functions + &tables.collect::<String>()
}

fn uniform_word(position: usize) -> String {
    format!("uniforms[{}].{}", position / 4, ["x", "y", "z", "w"][position % 4])
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.text.extend([&"    ".repeat(self.depth), line, "\n"]);
        self.depth += usize::from(line.ends_with('{'));
    }

    fn bindings(&mut self) {
        emit!(
            self,
            "@group(0) @binding(0) var<uniform> uniforms: array<vec4<u32>, {}>;",
            self.interface.uniform_bytes() / 16
        );
        self.line("@group(0) @binding(1) var<storage, read_write> status: array<atomic<u32>>;");
        self.line("@group(0) @binding(2) var<storage, read_write> scratch: array<u32>;");
        for (k, binding) in (0..).zip(&self.interface.bindings) {
            let scalar = match binding.view {
                View::Words => "u32",
                View::Vectors(2) => "vec2<u32>",
                View::Vectors(_) => "vec4<u32>",
                View::AtomicWords => "atomic<u32>",
                View::AtomicFloats => "atomic<f32>",
                View::Doubles => "f64",
                View::AtomicDoubles => "atomic<u64>",
            };
            emit!(
                self,
                "@group(0) @binding({}) var<storage, read_write> view{k}: array<{scalar}>;",
                FIXED_BINDINGS + k
            );
        }
        self.workgroup_memory();
        self.team_memory();
        self.tile_memory();
    }

    fn begin_entry(&mut self, name: &str) {
        let subgroups = match self.reduces_in_subgroups() || self.trading_lanes.is_some() {
            true => {
                ", @builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) subgroup_count: u32, \
                 @builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) lane_count: u32"
            }
            false => "",
        };
        emit!(self, "\n@compute @workgroup_size({})", self.interface.workgroup_size);
        emit!(
            self,
            "fn {name}(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(local_invocation_index) thread: \
             u32{subgroups}) {{"
        );
        // No driver can know that a dispatch has one row. Lavapipe would see through a uniform, as it inlines some.
        self.line("let zero = group_id.y;");

        HEADER.iter().enumerate().for_each(|(position, name)| emit!(self, "let {name} = {};", uniform_word(position)));
    }

    fn source(&self, source: Source, ty: Ty) -> String {
        match source {
            Source::Const(value) => literal(value),
            Source::Arg(k) => from_words(ty, [0, 1].map(|half| uniform_word(self.interface.argument_word(k) + half))),
            Source::Slot(slot) => from_words(ty, [0, 1].map(|half| format!("scratch[{}]", 2 * slot.0 + half))),
        }
    }

    fn main(&mut self) {
        let kernel = &self.interface.kernel;
        self.begin_entry("main");
        self.line("let group = first_group + group_id.x;");
        (0..kernel.fields.len())
            .for_each(|field| emit!(self, "let base{field} = {};", uniform_word(HEADER.len() + field)));
        for (param, &source) in (kernel.counts.len()..).zip(&kernel.inputs) {
            emit!(self, "let v{param} = {};", self.source(source, self.function.types[param]));
        }
        let guard = kernel.guard.map(|slot| format!(" & (scratch[{}] != 0u)", 2 * slot.0)).unwrap_or_default();
        emit!(self, "let is_wanted = ({HAS_FAULTED} == 0u){guard};");
        self.line("var ok = true;");
        self.line("var site = 0u;");
        (0..self.most_fault_values()).for_each(|k| emit!(self, "var value{k} = 0u;"));
        self.declare_rooms();
        self.count_iterations();
        self.begin_accumulators();
        self.iterations();
        self.write_partials();
        self.report_fault();
        self.line("}");
    }

    fn most_fault_values(&self) -> usize {
        let mut most = 0;
        self.function
            .body
            .walk(&mut |inst| most = most.max(if let Inst::Check { values, .. } = inst { values.len() } else { 0 }));
        most.min(Site::MAX_FAULT_VALUES)
    }

    fn count_iterations(&mut self) {
        let counts = &self.interface.kernel.counts;
        for (axis, &count) in counts.iter().enumerate() {
            emit!(self, "let count{axis} = u32(max({}, 0));", self.source(count, Ty::I32));
        }
        let product = |ty: &str| (0..counts.len()).map(|axis| format!(" * {ty}(count{axis})")).collect::<String>();
        emit!(self, "var total = u32(is_wanted){};", product("u32"));
        if self.interface.is_blind() && counts.len() > 1 {
            emit!(self, "if (f32(is_wanted){} > {MAX_ITERATIONS}.0) {{", product("f32"));
            emit!(self, "ok = false; site = {}u; total = 0u;", status::TOO_MANY_ITERATIONS);
            self.line("}");
        }
    }

    /// All threads must fill a tile, and lavapipe's loads are much faster outside every branch.
    fn runs_idle_threads(&self) -> bool {
        !self.tiles.is_empty() || (self.interface.abilities.is_software && self.interface.can_run_idle_threads())
    }

    /// Neighbouring threads take neighbours along the last axis, so that their accesses coalesce.
    fn iterations(&mut self) {
        let size = self.interface.workgroup_size;
        if self.interface.kernel.has_teams() {
            self.line("{");
            self.line("let iteration = group;");
        } else if self.interface.has_shares() {
            emit!(self, "let share = (total + group_count * {size}u - 1u) / (group_count * {size}u) * {size}u;");
            self.line("let end = min(total, (group + 1u) * share);");
            emit!(
                self,
                "for (var iteration = group * share + thread; ok & (iteration < end); iteration += {size}u) {{"
            );
            self.has_loops = true;
        } else {
            emit!(self, "let iteration = group * {size}u + thread;");
            self.may_have_failed = self.runs_idle_threads();
            self.line(if self.may_have_failed { "ok = iteration < total; {" } else { "if (iteration < total) {" });
        }
        let rank = self.interface.kernel.counts.len();
        emit!(self, "let rest{rank} = iteration;");
        for axis in (1..rank).rev() {
            emit!(self, "let rest{axis} = rest{} / max(count{axis}, 1u);", axis + 1);
            emit!(self, "let v{axis} = i32(rest{} - rest{axis} * count{axis});", axis + 1);
        }
        if rank > 0 {
            self.line("let v0 = i32(rest1);");
        }
        self.block(&self.function.body);
        self.line("}");
    }

    fn report_fault(&mut self) {
        let tests_loops = self.has_loops && self.interface.abilities.is_software;
        if self.runs_idle_threads() {
            self.line("ok |= iteration >= total;");
        }
        if tests_loops {
            // Once a driver has begun to cut loops short, it gives this one a single pass, and any that it peeled off.
            self.line("var passes = 0u;");
            self.line("loop { passes += 1u; if (passes >= zero + 4u) { break; } }");
            emit!(self, "if (passes != 4u) {{ ok = false; site = {}u; }}", status::LOOPS_CUT);
        }
        let has_checks = self.function.body.has_check();
        if !(tests_loops || has_checks || self.interface.is_blind()) {
            return;
        }
        emit!(self, "if (!ok && atomicExchange(&status[{}], 1u) == 0u) {{", status::CLAIMED);
        emit!(self, "{HAS_FAULTED} = 1u;");
        emit!(self, "atomicStore(&status[{}], launch);", status::LAUNCH);
        emit!(self, "atomicStore(&status[{}], frame);", status::FRAME);
        emit!(self, "atomicStore(&status[{}], site);", status::SITE);
        (0..self.most_fault_values())
            .for_each(|k| emit!(self, "atomicStore(&status[{}], value{k});", status::VALUES + k));
        self.line("}");
    }
}
