//! What a program's generator knows at the current point, and the outline of the scene that it writes.

use std::ops::RangeInclusive;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::arrays::LocalArray;
use crate::fields::{Field, Kind};
use crate::functions::Function;

/// The reason of every assertion. Unlike other faults, it is a failure even if all back ends agree on it.
pub const BROKEN_LAW: &str = "a law is broken";

pub struct Program {
    pub scene: String,
    pub module: Option<String>,
    /// Of all that is to be compared.
    pub names: Vec<String>,
}

/// What the code being written may do with a field, which is what keeps a program free of races.
#[derive(Clone, PartialEq)]
pub enum Role {
    /// Anything: the code is serial.
    Free,
    Read,
    /// Each iteration has one element of its own, at this subscript.
    Owned {
        subscript: String,
        is_readable: bool,
    },
    /// Updated anywhere with this one operation, and never read.
    Combined(Combine),
    /// Iterations share its elements, and change its integers with this one operator.
    Updated(&'static str),
    Hidden,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Combine {
    Add,
    Min,
    Max,
}

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub kind: Kind,
    pub is_mutable: bool,
    /// Of a loop index, which lies in `0..extent`.
    pub extent: Option<u32>,
}

/// All that ends with a block.
#[derive(Clone, Default)]
pub struct Scope {
    pub locals: Vec<Local>,
    pub arrays: Vec<LocalArray>,
    pub functions: Vec<Function>,
    /// Of each field.
    pub roles: Vec<Role>,
    /// The `var`s from outside the `forall` that it reduces.
    pub totals: Vec<(String, Kind, Combine)>,
    /// Statements that may leave the block early.
    pub exits: Vec<&'static str>,
    pub returns: Option<Kind>,
    pub may_launch: bool,
    /// At most how often the block runs in a frame.
    pub passes: u32,
    pub nesting: usize,
}

impl Scope {
    pub fn freeze_locals(&mut self) {
        self.locals.iter_mut().for_each(|local| local.is_mutable = false);
        self.arrays.iter_mut().for_each(|array| array.is_mutable = false);
    }

    /// A closure has copies of the locals around it, and cannot leave the blocks around it.
    pub fn enter_function(&mut self) {
        self.freeze_locals();
        (self.totals, self.exits, self.returns) = (Vec::new(), Vec::new(), None);
    }

    pub fn enter_frame(&mut self) {
        self.roles.fill(Role::Free);
        // Functions read it, wherever they are called.
        self.roles[Field::CONSTANT] = Role::Read;
        self.may_launch = true;
    }
}

pub struct Generator {
    rng: SmallRng,
    pub text: String,
    pub names: usize,
    pub fields: Vec<Field>,
    pub scope: Scope,
    /// Keeps the interpreter's work small.
    pub max_passes: u32,
    /// How many more floats the current `forall` may sum without rounding.
    pub terms_left: u32,
    pub faults_left: u32,
    pub may_scatter_f64: bool,
    /// Whether any function so far draws a random number.
    pub has_drawing_function: bool,
}

const PRELUDE: &str = "\
struct Grain { id: i32, v: vec2, on: bool, mass: f64 }
const INTEGERS = [3, -1, 4, 1, -5, 9, 2]
const FLOATS = [0.25, -1.5, 2.0, 7.75, -8.0]
const STEPS = [ivec2(0, 1), ivec2(1, 0), ivec2(-1, 2)]
param three: i32 = 3
param half = 0.5
struct Bundle { held: field, number: i32 }
kernel run_with(stage, argument) { stage(argument) }
";

/// Both the scene and its module have these.
pub const FUNCTIONS: &str = "\
fn iterate(f, start, times = 1) { if times == 0 { start } else { iterate(f, f(start), times - 1) } }
fn join_with(f, a, b) { f(a, b) }
";

impl Generator {
    pub fn new(seed: u64, may_scatter_f64: bool) -> Generator {
        Generator {
            rng: SmallRng::seed_from_u64(seed),
            text: format!("{PRELUDE}{FUNCTIONS}"),
            names: 0,
            fields: Vec::new(),
            scope: Scope { passes: 1, ..Scope::default() },
            max_passes: 0,
            terms_left: 0,
            faults_left: 0,
            may_scatter_f64,
            has_drawing_function: false,
        }
    }

    pub fn program(mut self) -> Program {
        let is_large = self.chance(0.04);
        self.declare_fields(is_large);
        let mut names: Vec<String> = self.fields.iter().flat_map(|field| field.element.arrays(&field.name)).collect();
        let (has_cells, has_tensors) = (self.chance(0.1), self.chance(0.03));
        if has_cells {
            names.extend(self.declare_sparse_layout());
        }
        if has_tensors {
            names.extend(self.declare_tensors());
            self.declare_tensor_filler();
        }
        let small = self.chance(0.2).then(|| self.declare_small_field(&mut names));
        let stencil = self.chance(0.06).then(|| self.declare_stencil(&mut names));
        let module = self.chance(0.25).then(|| self.declare_module());
        for _ in 0..self.between(0..=2) {
            self.declare_function();
        }
        self.max_passes = if is_large { 50_000 } else { 6_000 };
        self.block("on start", |this| {
            this.fill_fields();
            stencil.iter().for_each(|stencil| this.fill_stencil(stencil));
            if module.is_some() {
                this.line("other.fill()");
                names.push("other.data".into());
            }
        });
        self.faults_left = u32::from(self.chance(0.2));
        let kernel = self.chance(0.3).then(|| self.declare_kernel());
        self.block("on frame", |this| {
            this.scope.enter_frame();
            this.statements(if is_large { 1..=2 } else { 2..=4 }, 2);
            if let Some(kernel) = kernel {
                let arguments = this.arguments(true);
                this.line(format!("{kernel}({arguments})"));
            }
            if this.chance(0.25) {
                this.computation();
            }
            if has_cells {
                this.use_sparse_layout();
            }
            if has_tensors {
                this.use_tensors();
            }
            small.iter().for_each(|small| this.use_small_field(small));
            stencil.iter().for_each(|stencil| this.use_stencil(stencil));
            this.launches();
        });
        if self.chance(0.1) {
            self.declare_drawing(&mut names);
        }
        Program { scene: self.text, module, names }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.scope.nesting), line.as_ref());
    }

    pub fn law(&mut self, condition: &str) {
        self.line(format!("assert {condition}, \"{BROKEN_LAW}\""));
    }

    pub fn block(&mut self, head: &str, body: impl FnOnce(&mut Generator)) {
        self.line(format!("{head} {{"));
        let (outer, fields) = (self.scope.clone(), self.fields.len());
        self.scope.nesting += 1;
        body(self);
        self.scope = outer;
        self.fields.truncate(fields);
        self.line("}");
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn bind(&mut self, name: &str, kind: Kind, is_mutable: bool) {
        self.scope.locals.push(Local { name: name.into(), kind, is_mutable, extent: None });
    }

    pub fn bind_index(&mut self, name: &str, extent: u32) {
        self.scope.locals.push(Local { name: name.into(), kind: Kind::I32, is_mutable: false, extent: Some(extent) });
    }

    /// Whether to write something here that may fault.
    pub fn risks_fault(&mut self) -> bool {
        let risks = self.faults_left > 0 && self.chance(0.15);
        self.faults_left -= u32::from(risks);
        risks
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    pub fn between(&mut self, range: RangeInclusive<i32>) -> i32 {
        self.rng.random_range(range)
    }

    pub fn below(&mut self, count: u32) -> u32 {
        self.rng.random_range(0..count)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    pub fn pick_local(&mut self, is_wanted: impl Fn(&Local) -> bool) -> Option<Local> {
        let wanted: Vec<Local> = self.scope.locals.iter().filter(|local| is_wanted(local)).cloned().collect();
        self.pick_any(&wanted)
    }

    pub fn pick_field(&mut self, is_wanted: impl Fn(&Field, &Role) -> bool) -> Option<usize> {
        let wanted: Vec<usize> =
            (0..self.fields.len()).filter(|&id| is_wanted(&self.fields[id], &self.scope.roles[id])).collect();
        self.pick_any(&wanted)
    }
}
