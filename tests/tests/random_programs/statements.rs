//! Statements and serial control flow, inside and outside `forall`.

use std::ops::RangeInclusive;

use crate::expressions::as_integer;
use crate::fields::{Element, Kind, list};
use crate::floats::wrapped;
use crate::generator::{Combine, Generator, Role};

impl Generator {
    pub fn statements(&mut self, count: RangeInclusive<i32>, depth: u32) {
        for _ in 0..self.between(count) {
            if self.scope.may_launch && self.scope.nesting < 4 && self.chance(0.3) {
                self.statement_on_fields();
            } else if self.scope.may_launch && self.chance(0.4) {
                self.launches();
            } else if self.scope.may_launch && self.chance(0.2) {
                self.whole_field_statement();
            } else {
                self.statement(depth);
            }
        }
    }

    fn statement_on_fields(&mut self) {
        match self.below(10) {
            0 => self.kernel_closure(),
            1 | 2 => self.use_bundle(),
            3..=5 => self.declare_local_field(),
            9 => self.solve_statement(),
            8 if self.chance(0.1) => self.query_statement(),
            _ => self.slice_statement(),
        }
    }

    fn statement(&mut self, depth: u32) {
        match self.below(16) {
            0 | 1 if depth > 0 => self.branch(depth - 1),
            2 | 3 if depth > 0 => self.repeat(depth - 1),
            4 => self.early_exit(),
            5 | 6 => self.declare_local(),
            7 | 8 => self.assign_local(),
            9 => self.assign_item(),
            10 if self.chance(0.5) => self.declare_array(),
            10 if depth > 0 => self.constant_branch(depth - 1),
            11 if depth > 0 && self.chance(0.5) => self.declare_closure(),
            11 if depth > 0 => self.repeat_over_vector(depth - 1),
            12 if self.chance(0.5) => self.special_function(),
            12 => self.linear_system(),
            _ => self.effect(),
        }
    }

    pub fn declare_local(&mut self) {
        let (name, kind, is_mutable) = (self.name("v"), self.pick(&Kind::ALL), self.chance(0.7));
        let value = self.value(kind, 2);
        self.line(format!("{} {name} = {value}", if is_mutable { "var" } else { "let" }));
        self.bind(&name, kind, is_mutable);
    }

    fn assign_local(&mut self) {
        match self.pick_local(|local| local.is_mutable) {
            Some(local) => self.assign(&local.name, local.kind),
            None => self.declare_local(),
        }
    }

    /// To a scalar that may also be read.
    pub fn assign(&mut self, place: &str, kind: Kind) {
        let (operator, value) = match (kind, self.below(8)) {
            (Kind::I32 | Kind::U32, 0..=4) => (self.pick(&["+=", "+=", "-=", "^=", "*=", "|="]), self.value(kind, 2)),
            (Kind::I32 | Kind::U32, 5) => (self.pick(&["//=", "%=", "<<=", ">>="]), self.divisor(kind, 1)),
            _ => ("=", self.value(kind, 2)),
        };
        self.line(format!("{place} {operator} {value}"));
    }

    fn branch(&mut self, depth: u32) {
        let test = self.condition(1);
        self.block(&format!("if {test}"), |this| this.statements(1..=2, depth));
        if self.chance(0.4) {
            let head = if self.chance(0.3) { format!("else if {}", self.condition(1)) } else { "else".into() };
            self.block(&head, |this| this.statements(1..=2, depth));
        }
    }

    fn repeat(&mut self, depth: u32) {
        let most = if self.scope.may_launch { self.pick(&[2, 3]) } else { self.pick(&[2, 3, 4, 5, 9, 20]) };
        if !self.has_room_for_passes(most) {
            return self.effect();
        }
        let (index, is_while) = (self.name("n"), self.chance(0.3));
        let head = if is_while {
            self.line(format!("var {index} = -1"));
            let more = match self.below(3) {
                0 => format!("({} or {index} < 0)", self.condition(1)),
                _ => format!("{index} < {} % {most}", self.value(Kind::I32, 1)),
            };
            format!("while {index} < {} and {more}", most - 1)
        } else {
            format!("for {index} in {}", self.range(most, 0.4))
        };
        self.block(&head, |this| {
            if is_while {
                this.line(format!("{index} += 1"));
            }
            this.bind_index(&index, most);
            this.scope.passes *= most;
            this.scope.exits = vec!["break", "continue"];
            this.statements(0..=2, depth);
            if this.chance(0.4) {
                this.early_exit();
            }
            if this.chance(0.5) { this.assign_local() } else { this.statements(1..=1, 0) }
        });
        if is_while {
            self.bind(&index, Kind::I32, false);
        }
    }

    fn repeat_over_vector(&mut self, depth: u32) {
        if !self.has_room_for_passes(6) {
            return self.effect();
        }
        let (index, start) = (self.name("I"), self.pick(&["0", "0", "1", "ivec2(0, 1)"]));
        let columns = if self.chance(0.5) { "3".into() } else { format!("{} % 4", self.value(Kind::I32, 1)) };
        self.block(&format!("for {index} in {start}..ivec2(2, {columns})"), |this| {
            this.bind_index(&format!("{index}.x"), 2);
            this.bind_index(&format!("{index}.y"), 3);
            this.scope.passes *= 6;
            this.scope.exits = vec!["break", "continue"];
            this.statements(1..=2, depth);
        });
    }

    fn has_room_for_passes(&self, passes: u32) -> bool {
        // Outside `forall`, the greatest field must still fit into the loop.
        let launched = self.fields.iter().map(|field| field.len()).max().filter(|_| self.scope.may_launch);
        self.scope.passes * passes * launched.unwrap_or(1) <= self.max_passes
    }

    /// A loop's range within `0..extent`, which may be empty.
    pub fn range(&mut self, extent: u32, chance_of_all: f64) -> String {
        if self.chance(chance_of_all) {
            return format!("0..{extent}");
        }
        match self.below(7) {
            0 => format!("1..{}", extent - 1),
            1 => format!("{}..{extent} by {}", self.below(2), self.between(2..=3)),
            2 => format!("{}..=0 by -{}", extent - 1, self.between(1..=2)),
            3 => format!("{}..={}", self.below(extent.div_ceil(2)), extent - 1),
            4 => format!("{} % {extent}..{extent}", self.value(Kind::I32, 1)),
            5 => format!("{} & 1..{extent} by 2", self.value(Kind::I32, 0)),
            _ => format!("0..{} % {}", self.value(Kind::I32, 1), extent + 1),
        }
    }

    fn early_exit(&mut self) {
        let mut exits: Vec<String> = self.scope.exits.iter().map(ToString::to_string).collect();
        exits.extend(self.scope.returns.map(|kind| format!("return {}", self.digest(kind))));
        let Some(exit) = self.pick_any(&exits) else { return self.effect() };
        let test = self.condition(1);
        self.line(format!("if {test} {{ {exit} }}"));
    }

    /// Changes a field or a total, if there is one to change.
    fn effect(&mut self) {
        if self.chance(0.3)
            && let Some((name, kind, how)) = self.pick_any(&self.scope.totals.clone())
        {
            return self.combine(&name, kind, how);
        }
        match self.pick_field(|_, role| !matches!(role, Role::Read | Role::Hidden)) {
            Some(id) => self.write(id),
            None => self.assign_local(),
        }
    }

    pub fn write(&mut self, id: usize) {
        let (element, role) = (self.fields[id].element, self.scope.roles[id].clone());
        let (place, (part, kind)) = (self.place(id, 2), self.pick(&element.parts()));
        let scalar = format!("{place}{part}");
        let is_unfit = kind == Kind::Bool || (kind == Kind::F64 && !self.may_scatter_f64 && place.ends_with(']'));
        match role {
            Role::Combined(_) if is_unfit => {}
            Role::Combined(Combine::Add) if matches!(element, Element::Vector(..)) && self.has_room_for_term(kind) => {
                let value = self.whole(element, 1);
                self.line(format!("{place} += {value}"));
            }
            Role::Combined(how) => self.combine(&scalar, kind, how),
            Role::Updated(_) if !matches!(kind, Kind::I32 | Kind::U32) => {}
            Role::Updated(operator) => {
                let value = self.value(kind, 2);
                // An index that draws a random number, itself or in a function, would name two elements.
                let draws = place.contains("random") || (place.contains("fun") && self.has_drawing_function);
                let is_spelt_out = !draws && self.chance(0.5);
                self.line(match is_spelt_out {
                    true => format!("{scalar} = {scalar} {operator} ({value})"),
                    false => format!("{scalar} {operator}= {value}"),
                });
            }
            Role::Owned { is_readable: true, .. } if kind != Kind::Bool && !is_unfit && self.chance(0.2) => {
                let (old, value) = (self.name("old"), self.value(kind, 1));
                let function = self.pick(&["atomic_add", "atomic_min", "atomic_max"]);
                self.line(format!("let {old} = {function}({scalar}, {value})"));
                self.bind(&old, kind, false);
                if kind.is_float() {
                    self.line(format!("{scalar} = {}", wrapped(&scalar)));
                }
            }
            Role::Free | Role::Owned { is_readable: true, .. } if self.chance(0.5) => self.assign(&scalar, kind),
            _ => {
                let value = self.whole(element, 1);
                self.line(format!("{place} = {value}"));
            }
        }
    }

    fn has_room_for_term(&mut self, kind: Kind) -> bool {
        let left = self.terms_left.checked_sub(if kind.is_float() { self.scope.passes } else { 0 });
        left.inspect(|&left| self.terms_left = left).is_some()
    }

    pub fn combine(&mut self, place: &str, kind: Kind, how: Combine) {
        let value = self.value(kind, 2);
        match how {
            Combine::Add if self.has_room_for_term(kind) => {
                let operator = self.pick(&["+=", "+=", "-="]);
                self.line(format!("{place} {operator} {value}"));
            }
            Combine::Add => {}
            Combine::Min => self.line(format!("atomic_min({place}, {value})")),
            Combine::Max => self.line(format!("atomic_max({place}, {value})")),
        }
    }

    /// Keeps a serial value where it is compared.
    pub fn trace(&mut self, value: &str, kind: Kind) {
        self.line(format!("trace = trace * 31 + {}", as_integer(value, kind)));
    }

    fn whole_field_statement(&mut self) {
        let id = self.pick_field(|field, role| *role == Role::Free && !field.shape.is_empty());
        let field = self.fields[id.expect("every program has arrays")].clone();
        let twin = self.pick_field(|other, role| {
            (other.element, &other.shape, role) == (field.element, &field.shape, &Role::Free)
                && other.name != field.name
        });
        match twin.map(|id| self.fields[id].name.clone()) {
            Some(twin) if self.chance(0.8) => self.line(format!("swap({})", list(&[field.name, twin]))),
            Some(twin) => self.line(format!("{} = {twin}", field.name)),
            None if self.chance(0.3) && !matches!(field.element, Element::Grain | Element::Scalar(Kind::Bool)) => {
                self.line(format!("{} = 3", field.name))
            }
            None => self.effect(),
        }
    }
}
