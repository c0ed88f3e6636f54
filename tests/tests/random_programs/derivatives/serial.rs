//! Variables, local arrays, branches, loops and jumps, inside or outside a `forall`.

use rand::Rng;

use super::writer::{LINES, Writer};

/// Keeps the interpreter's work small.
const MAX_PASSES: usize = 160;

impl Writer {
    pub fn variable(&mut self) {
        let (name, value) = (self.name("v"), self.real(2));
        self.line(format!("var {name}: REAL = {value}"));
        self.locals.push((name, true));
    }

    /// Outside a `forall` it may write any element.
    pub fn serial_code(&mut self) {
        let can_nest = self.depth < 6;
        let variables: Vec<String> = self.locals.iter().filter(|local| local.1).map(|local| local.0.clone()).collect();
        match self.rng.random_range(0..12) {
            0 => self.variable(),
            1 => self.array(),
            2 | 3 if can_nest => self.looping(Writer::serial_block),
            4 | 5 if can_nest => self.branching(Writer::serial_block),
            6..9 if !self.is_in_forall => {
                let (field, index) = (self.pick(&LINES), self.index());
                let place = self.pick(&[format!("{field}[{index}]"), "level".into(), format!("pairs[{index}].y")]);
                self.change(&place);
            }
            6..9 if !self.own.is_empty() => {
                let place = self.pick(&self.own.clone());
                self.change(&place);
            }
            _ if !variables.is_empty() => {
                let place = self.pick(&variables);
                self.change(&place);
            }
            _ => self.variable(),
        }
    }

    pub fn serial_block(&mut self) {
        (0..self.rng.random_range(1..=3)).for_each(|_| self.serial_code());
    }

    pub fn change(&mut self, place: &str) {
        let value = self.bounded(2);
        let forms = [
            format!("{place} = {value}"),
            format!("{place} = 0.6 * {place} + 0.4 * {value}"),
            format!("{place} += 0.05 * {value}"),
            format!("{place} *= 0.8 + 0.2 * {value}"),
        ];
        let form = self.pick(&forms);
        self.line(form);
    }

    fn array(&mut self) {
        let (name, length, first) = (self.name("t"), self.pick(&[3, 7]), self.real(1));
        self.line(format!("var {name}: [REAL; {length}] = [{first}; {length}]"));
        for _ in 0..2 {
            let index = self.index();
            self.locals.push((format!("{name}[({index}) % {length}]"), true));
        }
    }

    pub fn branching(&mut self, body: impl Fn(&mut Writer)) {
        let head = format!("if {}", self.condition());
        self.block(head, |this| {
            body(this);
            if !this.exits.is_empty() && this.rng.random_ratio(1, 4) {
                let exit = this.pick(&this.exits.clone());
                this.line(exit);
            }
        });
        if self.rng.random() {
            self.block("else", body);
        }
    }

    pub fn looping(&mut self, body: impl FnOnce(&mut Writer)) {
        let (counter, count) =
            (self.name("k"), self.pick(&[0, 1, 2, 3, 3, 5, 9, 37, 70]).min(MAX_PASSES / self.passes));
        let (form, is_in_forall) = (self.rng.random_range(0..5), self.is_in_forall);
        let head = match form {
            0 | 1 => format!("for {counter} in 0..{count}"),
            2 => format!("for {counter} in 0..{count} * one"),
            3 => format!("for {counter} in 0..min({count}, 2 + ({}) % 4)", self.index()),
            _ => {
                self.line(format!("var {counter} = 0"));
                format!("while {counter} < {count} and {} < 0.83", self.real(1))
            }
        };
        self.block(head, |this| {
            if form == 4 {
                this.line(format!("{counter} += 1"));
            }
            this.passes *= count.max(1);
            this.counters.push(counter);
            // A `return` would read whole fields.
            this.exits.retain(|_| !is_in_forall);
            this.exits.extend(["break", "continue"]);
            body(this);
        });
    }
}
