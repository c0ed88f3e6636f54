//! Whole-field computations, a sparse layout and formulas, among a program's other statements.
//!
//! All are on integers, so no order of summing can show.

use crate::fields::{Element, Field, Kind, list};
use crate::generator::{Generator, Role};

const FORMATS: [&str; 4] = ["csr", "csc", "dcsr", "csr"];
const TERMS: [&str; 5] = [
    "A[i, j] + B[i, j]",
    "A[i, j] * B[i, j]",
    "A[i, j] - 2 * B[i, j]",
    "A[i, j] * x[j]",
    "A[i, j] * B[i, j] + A[i, j]",
];

impl Generator {
    /// Gives the names of the fields that it declares.
    pub fn declare_sparse_layout(&mut self) -> Vec<String> {
        let [outer, inner] = [0; 2].map(|_| format!("(i: {}, j: {})", self.between(1..=5), self.between(1..=9)));
        let nodes = self.pick(&[
            ["pointer", "dense"],
            ["pointer", "bitmasked"],
            ["bitmasked", "dense"],
            ["dense", "bitmasked"],
            ["pointer", "pointer"],
        ]);
        self.line(format!("layout {}{outer} {{ {}{inner} {{ field cells: i32 wrap }} }}", nodes[0], nodes[1]));
        vec!["cells".into()]
    }

    pub fn use_sparse_layout(&mut self) {
        let (count, [i, j, value]) = (self.between(1..=40), [0; 3].map(|_| self.drawn_from_data("p")));
        self.line(format!("forall p in 0..{count} {{ cells[{i}, {j}] += {value} }}"));
        let statement = self.pick(&[
            "forall I in cells { if cells[I] % 3 == 0 { deactivate(cells[I]) } }",
            "forall i, j in cells { trace += cells[i + 1, j - 1] * (i - j) }",
            "for I in cells { trace = trace * 31 + cells[I] }",
            "cells = cells * 2 - frame",
            "trace += sum(cells) + max(cells)",
        ]);
        self.line(statement);
        self.line("trace += active_count(cells)");
    }

    pub fn declare_tensors(&mut self) -> Vec<String> {
        let [rows, columns] = [0; 2].map(|_| self.pick(&[1, 3, 8, 33]));
        for name in ["A", "B", "C"] {
            let format = self.pick(&FORMATS);
            self.line(format!("field {name}: i32[{rows}, {columns}] {format} capacity 64"));
        }
        let term = self.pick(&TERMS);
        self.line(format!("field x: i32[{columns}]\nfield y: i32[{rows}]\nformula join: C[i, j] = {term}"));
        let product = self.pick(&["y[i] = C[i, j] * x[j]", "x[j] = C[i, j] * y[i]", "y[i] += A[i, j] * B[i, j]"]);
        self.line(format!("formula apply: {product}"));
        ["C", "x", "y"].map(String::from).into()
    }

    pub fn use_tensors(&mut self) {
        let (count, [i, j, value]) = (self.between(0..=60), [0; 3].map(|_| self.drawn_from_data("p")));
        self.line(format!(
            "for_both(A, B, {count})\nforall p in x {{ x[p] = {i} }}\nforall p in y {{ y[p] = {j} + {value} }}"
        ));
        self.line("join()\napply()\ntrace += nnz(C) + sum(y)");
    }

    /// Packing takes long to compile, so it is written once.
    pub fn declare_tensor_filler(&mut self) {
        let [i, j, value] = [0; 3].map(|_| self.drawn_from_data("p"));
        self.block("kernel for_both(first, second, count: i32)", |this| {
            this.block("for _ in 0..three - 1", |this| {
                this.line(format!("forall p in 0..count {{ insert(first[{i} % len(y), {j} % len(x)], {value}) }}"));
                this.line("pack(first)\ntrace += 1");
            });
            this.line(format!(
                "forall p in 0..count {{ insert(second[{j} % len(y), {value} % len(x)], p) }}\npack(second)"
            ));
        });
    }

    fn drawn_from_data(&mut self, index: &str) -> String {
        format!("(data[{index} * {} + frame] + {index} * {})", self.between(1..=12), self.between(0..=7))
    }

    pub fn computation(&mut self) {
        let is_integers = |field: &Field, role: &Role| {
            *role == Role::Free && field.element == Element::Scalar(Kind::I32) && !field.shape.is_empty()
        };
        let target = self.pick_field(is_integers).map(|id| self.fields[id].clone());
        let Field { name, shape, .. } = target.clone().unwrap_or_else(|| self.fields[Field::CONSTANT].clone());
        let mut value = self.comprehension(&name, &shape);
        for _ in 0..self.between(0..=2) {
            let axis = self.below(shape.len() as u32);
            value = match self.below(7) {
                0 => format!("scan({value}, axis: {axis}, exclusive: {})", self.chance(0.5)),
                1 if shape.len() == 1 => format!("{}({value})", self.pick(&["sort", "argsort"])),
                2 => format!("fftshift({value})"),
                3 if shape.len() == 2 => format!("transpose(transpose({value}) + 1)"),
                4 => format!("where({name} % 2 == 0, {value}, {name})"),
                5 => format!("({value} - {}({name}))", self.pick(&["sum", "min", "max"])),
                _ => format!("({value} ^ {})", self.comprehension(&name, &shape)),
            };
        }
        let statement = match self.below(4) {
            0 | 1 if target.is_some() => format!("{name} {} {value}", self.pick(&["=", "+=", "^="])),
            2 if shape.len() > 1 => format!("trace += sum(max({value}, axis: {}))", self.below(shape.len() as u32)),
            _ => format!("trace += sum({}({value}))", self.pick(&["sum", "min", "argmax"])),
        };
        self.line(statement);
    }

    fn comprehension(&mut self, field: &str, shape: &[u32]) -> String {
        let (outer, indices): (_, Vec<String>) = (self.scope.clone(), shape.iter().map(|_| self.name("at")).collect());
        self.scope.roles.fill(Role::Read);
        self.scope.freeze_locals();
        indices.iter().zip(shape).for_each(|(index, &extent)| self.bind_index(index, extent));
        let value = self.value(Kind::I32, 2);
        self.scope = outer;
        format!("[{value} for {} in {field}]", list(&indices))
    }
}
