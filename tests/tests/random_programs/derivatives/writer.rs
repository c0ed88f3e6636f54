//! The outline of a smooth program, and its statements outside any `forall`.

use std::fmt::Write;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// The fields that a run leaves.
pub const STATE: [&str; 10] = ["a", "b", "c", "cells", "pairs", "grid", "next", "past", "level", "visits"];
/// Of rank 1, with reals. The last may be sparse.
pub const LINES: [&str; 4] = ["a", "b", "c", "cells"];

pub struct Writer {
    pub rng: SmallRng,
    pub text: String,
    pub is_nested: bool,
    /// Whether the slope is by the parameter, which the test must then set.
    pub moves_gain: bool,
    names: usize,
    /// The reals in reach, each with whether it can be assigned.
    pub locals: Vec<(String, bool)>,
    /// Integers in reach that are not negative.
    pub counters: Vec<String>,
    /// The fields of rank 1 that may be read anywhere.
    pub readable: Vec<&'static str>,
    /// Places that the code may both read and write.
    pub own: Vec<String>,
    pub exits: Vec<&'static str>,
    pub depth: usize,
    /// At most how often the code runs.
    pub passes: usize,
    pub is_in_forall: bool,
    /// How many costly computations may still be called.
    pub solvers_left: usize,
}

impl Writer {
    pub fn new(seed: u64, is_nested: bool) -> Writer {
        let (text, locals, counters, own, exits) = Default::default();
        let (rng, readable) = (SmallRng::seed_from_u64(seed), LINES.into());
        Writer {
            rng,
            text,
            is_nested,
            moves_gain: false,
            names: 0,
            locals,
            counters,
            readable,
            own,
            exits,
            depth: 0,
            passes: 1,
            is_in_forall: false,
            solvers_left: 1,
        }
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.random_range(0..options.len())].clone()
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}{}", "    ".repeat(self.depth), line.as_ref()).unwrap();
    }

    /// Writes `head { … }`, and forgets what was declared inside.
    pub fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Writer)) {
        let outer =
            (self.locals.clone(), self.counters.clone(), self.readable.clone(), self.own.clone(), self.exits.clone());
        let (passes, is_in_forall) = (self.passes, self.is_in_forall);
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
        (self.locals, self.counters, self.readable, self.own, self.exits) = outer;
        (self.passes, self.is_in_forall) = (passes, is_in_forall);
    }

    /// Its reals have the type `REAL`.
    pub fn scene(mut self) -> Writer {
        let (length, edges) = (self.pick(&[8, 12, 20, 36]), ["wrap", "clamp", "zero"]);
        let cells = self.pick(&[
            "dense(i: N // 4) { dense(i: 4)",
            "pointer(i: N // 4) { dense(i: 4)",
            "dense(i: N // 4) { bitmasked(i: 4)",
        ]);
        let [first, second, third, fourth] = [(); 4].map(|()| self.pick(&edges));
        self.text = format!(
            "const N = {length}
param mode: i32 = 0
param shift: REAL = 0
param gain = 0.5
param one: i32 = 1
field a, b, start, along: REAL[N] {first}
field c: REAL[N] {second}
layout {cells} {{ field cells: REAL wrap }} }}
field pairs: vec<2, REAL>[N] wrap
field grid, next: REAL[6, 5] {third}
field past: REAL[40, 4] {fourth}
field level: REAL
field visits: i32
field found: REAL[3]
field K: REAL[N, N] csr capacity 4 * N
formula flipped: c[j] = K[i, j] * a[i]

fn soft(x: REAL) {{ x * rsqrt(1 + x * x) }}
fn bent(x, y) {{ if x > y + 0.3 {{ return 0.5 * x * y }}; soft(x - 2 * y) }}

"
        );
        self.block("kernel run(x: REAL) -> REAL", |this| {
            this.line("a = start");
            this.line("visits += 1");
            this.locals.push(("x".into(), false));
            this.variable();
            this.exits.push("return soft(x * gain * sum(a))");
            let count = if this.is_nested { 2 } else { 4 };
            this.statements(count);
            let last = this.real(2);
            this.line("var total = soft(x * gain * start[1]) + level + sum(sum(pairs * pairs)) + sum(soft(grid + 2 * next))");
            this.line(
                "forall i in a { total += soft(a[i] + along[i]) + b[i] * along[i + 1] + c[i] * c[i] + cells[i] * (1 + cells[i]) }",
            );
            this.line(format!("total + {last}"));
        });
        self.driver();
        self
    }

    /// `shift` moves one of a field, an argument and a parameter.
    fn driver(&mut self) {
        let (variable, direction, slope) =
            self.pick(&[("start", "along", "sum(by_start * along)"), ("x", "1", "by_x"), ("gain", "1", "by_gain")]);
        let moved = |name: &str| if name == variable { "shift" } else { "0 * shift" };
        let (start, x) = (moved("start"), moved("x"));
        let second = if self.is_nested {
            format!("found[2] = jvp(value_and_slope(x)[1], {variable}, {direction})[1]")
        } else {
            String::new()
        };
        self.moves_gain = variable == "gain";
        self.text += &format!(
            "
kernel value_and_slope(x: REAL) {{
    let value, by_start, by_x, by_gain = value_and_grad(run(x), start, x, gain)
    return value, {slope}
}}

on start {{
    along = [cos(3 * i) for i in along]
    start = [sin(1.7 * i + 0.3) for i in start] + {start} * along
    b, c = [0.9 * cos(2.3 * i + 1) for i in b], [0.8 * sin(0.9 * i + 2) for i in c]
    pairs = [vec2(sin(i + 0.4), cos(2 * i + 0.1)) for i in pairs]
    grid = [sin(1.3 * i + j * j + 0.2) for i, j in grid]
    next = [0.8 * cos(i * i + 1.1 * j + 0.5) for i, j in next]
    past = [0.7 * cos(i + 1.9 * j) for i, j in past]
    cells[1], cells[6], level = 0.35, -0.6, 0.45
    forall i in 0..N {{ insert(K[i, i], 3); insert(K[i, (i + 1) % N], -0.8); insert(K[(i + 3) % N, i], 0.5) }}
    pack(K)
    let x: REAL = 0.4 + {x}
    if mode == 0 {{ found[0] = run(x) }}
    if mode == 1 {{ found[0], found[1] = value_and_slope(x) }}
    if mode == 2 {{ found[0], found[1] = jvp(run(x), {variable}, {direction}) }}
    if mode == 3 {{ {second} }}
}}
"
        );
    }

    pub fn statements(&mut self, most: usize) {
        (0..self.rng.random_range(1..=most)).for_each(|_| self.statement());
    }

    fn statement(&mut self) {
        let can_nest = self.depth < 4;
        match self.rng.random_range(0..20) {
            0..5 => self.forall(),
            5..7 => self.stencil(),
            7..10 => self.whole_fields(),
            10 => self.computation(),
            11 if self.solvers_left > 0 && self.passes <= 8 => self.solver(),
            12..15 if can_nest => self.looping(|this| this.statements(3)),
            15..17 if can_nest => self.branching(|this| this.statements(2)),
            17 => self.cells(),
            18 if can_nest => self.with_time_axis(),
            _ => self.serial_code(),
        }
    }
}
