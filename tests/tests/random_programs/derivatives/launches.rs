//! Parallel loops that have no race, and operations on whole fields.

use rand::Rng;

use super::writer::{LINES, Writer};

const DENSE: [&str; 3] = ["a", "b", "c"];

impl Writer {
    fn enter_forall(&mut self) {
        self.locals.iter_mut().for_each(|local| local.1 = false);
        (self.exits, self.is_in_forall) = (vec!["continue"], true);
        self.passes *= 8;
        self.counters.push("i".into());
    }

    /// It writes its own elements of one field, scatters into another, and reduces a variable.
    pub fn forall(&mut self) {
        let (owned, scattered, total) = (self.pick(&LINES), self.pick(&LINES), self.name("r"));
        let head =
            self.pick(&[format!("i in {owned}"), "i in 0..N".into(), "i in 1..N - 2".into(), "i in 0..N - one".into()]);
        let reduction = self.pick(&["TOTAL += 0.1 * TERM", "atomic_max(TOTAL, TERM)", "atomic_min(TOTAL, TERM)"]);
        let scatters = ["PLACE += 0.05 * TERM", "atomic_max(PLACE, TERM)", "PLACE *= 0.9 + 0.1 * TERM"];
        let scatter = self.pick(&scatters[..if self.is_nested { 2 } else { 3 }]);
        self.line(format!("var {total}: REAL = 0.031"));
        self.block(format!("forall {head}"), |this| {
            this.enter_forall();
            this.readable.retain(|&field| field != owned && field != scattered);
            this.own = vec![format!("{owned}[i]"), "pairs[i].x".into(), "pairs[i][(i + one) % 2]".into()];
            let share = |this: &mut Writer| {
                let (term, place) = (this.bounded(2), format!("{scattered}[{}]", this.index()));
                let form = if scattered != owned && this.rng.random() { scatter } else { reduction };
                this.line(form.replace("TOTAL", &total).replace("PLACE", &place).replace("TERM", &term));
            };
            for _ in 0..this.rng.random_range(1..=4) {
                match this.rng.random_range(0..8) {
                    0 => share(this),
                    1 => this.branching(share),
                    2 => this.looping(share),
                    3 | 4 => this.change(&format!("{owned}[i]")),
                    _ => this.serial_code(),
                }
            }
        });
        self.locals.push((format!("soft({total})"), false));
    }

    pub fn stencil(&mut self) {
        let head = self.pick(&["i, j in next", "i, j in 1..5, 1..4", "i, j in 0..6, 2..5"]);
        let target = if self.rng.random_ratio(1, 4) { "grid" } else { "next" };
        self.block(format!("forall {head}"), |this| {
            this.enter_forall();
            for _ in 0..3 {
                let (name, [i, j]) = (this.name("n"), [(); 2].map(|()| this.rng.random_range(-2..=2)));
                this.line(format!("let {name} = grid[i + {i}, j + {j}]"));
                this.locals.extend([(name.clone(), false), (name, false)]);
            }
            let value = this.bounded(2);
            this.line(format!("{target}[i, j] = 0.5 * grid[i, j] + 0.5 * {value}"));
        });
        if self.rng.random_ratio(3, 4) {
            self.line("swap(grid, next)");
        }
        let column = self.index();
        let name = self.name("g");
        self.line(format!("let {name} = grid[2, {column}]"));
        self.locals.push((name, false));
    }

    /// Each pass writes a row of `past` and reads others, of earlier and of later passes.
    pub fn with_time_axis(&mut self) {
        self.looping(|this| {
            let counter = this.counters.last().expect("that of the loop").clone();
            let row = this.pick(&["K", "K + 1", "38 - K", "2 * K + one"]).replace('K', &counter);
            for _ in 0..this.rng.random_range(1..=2) {
                let ([to, from], step) = ([(); 2].map(|()| this.pick(&DENSE)), this.pick(&[-2, -1, -1, 1]));
                let value = format!("soft(past[{row} + {step}, i + 1] * {from}[i] + past[{row}, i])");
                let write = format!("forall i in 0..4 {{ past[{row}, i] {} {value} }}", this.pick(&["=", "=", "-="]));
                this.line(format!(
                    "if min({row}, {row} + {step}) >= 0 and max({row}, {row} + {step}) < 40 {{ {write} }}"
                ));
                this.line(format!(
                    "{to} = [soft({to}[i] + past[{row}, i % 4] * past[{row} - 1, i % 4]) for i in 0..N]"
                ));
                if this.rng.random() {
                    this.statements(1);
                }
            }
        });
    }

    fn comprehension(&mut self) -> String {
        let outer = (self.locals.clone(), self.exits.clone());
        self.counters.push("i".into());
        let item = self.bounded(2);
        self.counters.pop();
        (self.locals, self.exits) = outer;
        format!("[{item} for i in 0..N]")
    }

    pub fn whole_fields(&mut self) {
        let ([to, from], value, name) = ([(); 2].map(|()| self.pick(&DENSE)), self.comprehension(), self.name("w"));
        let forms = [
            format!("{to} = {value}"),
            format!("{to} = 0.5 * {to} + 0.5 * {from} * {value}"),
            format!("{to} += 0.05 * {value}"),
            "swap(a, b)".into(),
            format!("pairs = 0.7 * pairs + [0.3 * vec2({from}[i + 1], pairs[i - 1].x) for i in pairs]"),
            format!("var {name} = {from}; {name} *= {value}; {to} = soft({name} + {to})"),
            format!("let {name} = {from}; {from} = {value}; {to} = 0.5 * ({to} + {name})"),
        ];
        let form = self.pick(&forms);
        self.line(form);
    }

    pub fn computation(&mut self) {
        let [to, from] = [(); 2].map(|()| self.pick(&DENSE));
        let forms = [
            format!("{to} = soft(0.3 * scan({from}))"),
            format!("{to} = sort({from} + 0.01 * along)"),
            format!("{to} *= 0.7 + 0.1 * max(abs(grid))"),
            format!("{to} = soft(irfft(rfft({from}) * exp(1j * x), N))"),
            format!("{to} = soft(0.2 * abs(fft({from}) + 9))"),
            format!("{to} = soft(0.3 * (K @ {from}))"),
            "flipped(); c = soft(0.3 * c)".into(),
            format!("forall i, j in K {{ K[i, j] = where(i == j, 3, 0) + 0.5 * soft(K[i, j] * {from}[j]) }}"),
            format!("level = soft(mean({from}) + min(sum(grid, axis: 0)))"),
            "next = soft(0.3 * (grid @ (transpose(next) @ grid)))".into(),
        ];
        let form = self.pick(&forms);
        self.line(form);
    }

    pub fn solver(&mut self) {
        self.solvers_left -= 1;
        let forms = [
            "solve_direct(K, b, a)",
            "solve_cg(fn(p, i) { (3 + soft(c[i] * x)) * p[i] - p[(i + N - 1) % N] - p[(i + 1) % N] }, b, a, 1e-14, 200)",
            "solve_bicgstab(K, b, soft(a + c), 1e-14, 200)",
        ];
        let form = self.pick(&forms[..if self.is_nested { 1 } else { 3 }]);
        self.line(form);
    }

    pub fn cells(&mut self) {
        let index = self.index();
        let forms =
            ["clear(cells)".into(), format!("cells[{index}] += 0.1 * x"), "cells *= 0.7 + 0.2 * soft(x)".into()];
        let mut form = self.pick(&forms);
        if !self.text.contains("dense(i: N // 4) { dense") && self.rng.random() {
            form = self.pick(&[
                format!("deactivate(cells[{index}])"),
                "forall i in cells { if i % 5 == 1 { deactivate(cells[i]) } }".into(),
            ]);
        }
        self.line(form);
    }
}
