//! Random formulas over random formats agree with a dense evaluation, in their values and in what they store.

use std::collections::BTreeSet;

use rand::Rng;
use rand::rngs::SmallRng;

use crate::arrays::{AXES, brackets, commas, flat, head, indices, names};
use crate::choices::{pick, shuffled};
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::{Scene, width};

/// Each formula runs on this many patterns, and twice on each: the second time with other values, by `compute` alone.
const PATTERNS: usize = 2;

#[test]
fn formulas_agree_with_a_dense_evaluation() {
    scenes_pass(Seeds { cpu: 40, interp: 40, gpu: 1 }, scene);
}

/// An element that is not stored is zero. All numbers are small multiples of a power of two, so no sum is rounded.
#[derive(Clone, Copy, Default)]
struct Entry {
    is_stored: bool,
    re: f64,
    im: f64,
}

impl Entry {
    fn real(re: f64) -> Entry {
        Entry { is_stored: true, re, im: 0.0 }
    }

    fn plus(self, other: Entry) -> Entry {
        Entry { is_stored: self.is_stored || other.is_stored, re: self.re + other.re, im: self.im + other.im }
    }

    fn times(self, other: Entry) -> Entry {
        let (re, im) = (self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re);
        Entry { is_stored: self.is_stored && other.is_stored, re, im }
    }
}

struct Tensor {
    name: String,
    element: &'static str,
    shape: Vec<usize>,
    /// In stored order, each an axis and whether it is sparse. A plain field has none.
    levels: Vec<(usize, bool)>,
    entries: Vec<Entry>,
}

impl Tensor {
    fn random(
        rng: &mut SmallRng,
        scene: &mut Scene,
        element: &'static str,
        shape: Vec<usize>,
        formatted: f64,
    ) -> Tensor {
        let (name, rank) = (scene.name("t"), shape.len());
        let axes = if rng.random() { (0..rank).collect() } else { shuffled(rng, (0..rank).collect()) };
        let axes = if rng.random_bool(formatted) { axes } else { Vec::new() };
        let levels: Vec<(usize, bool)> = axes.iter().map(|&axis| (axis, rng.random_bool(0.65))).collect();
        let format = match levels[..] {
            [] => String::new(),
            [(0, false), (1, true)] => "csr".into(),
            [(1, false), (0, true)] => "csc".into(),
            [(0, true), (1, true)] => "dcsr".into(),
            [(0, true), (1, true), (2, true)] => "csf".into(),
            _ => {
                let kinds = commas(levels.iter().map(|level| if level.1 { "sparse" } else { "dense" }));
                format!("format({kinds}) order({})", commas(axes))
            }
        };
        scene.line(format!("field {name}: {element}{} {format}", brackets(&shape)));
        Tensor { name, element, shape, levels, entries: Vec::new() }
    }

    fn is_sparse(&self) -> bool {
        self.levels.iter().any(|level| level.1)
    }

    /// Dense levels below the last sparse one store all of their elements, as zeros if need be.
    fn store(&mut self, mut entries: Vec<Entry>) {
        let depth = self.levels.iter().rposition(|level| level.1).map_or(0, |last| last + 1);
        let prefix = |index: Vec<usize>| self.levels[..depth].iter().map(|level| index[level.0]).collect::<Vec<_>>();
        let stored: BTreeSet<_> =
            indices(&self.shape).zip(&entries).filter(|(_, entry)| entry.is_stored).map(|(at, _)| prefix(at)).collect();
        for (index, entry) in indices(&self.shape).zip(&mut entries) {
            entry.is_stored = depth == 0 || stored.contains(&prefix(index));
        }
        self.entries = entries;
    }

    /// Some tensors are empty, some full, and some have empty slices.
    fn random_entries(&self, rng: &mut SmallRng) -> Vec<Entry> {
        let (density, kept) = (pick(rng, &[0.0, 0.1, 0.3, 0.3, 0.6, 0.6, 1.0]), pick(rng, &[0.7, 1.0]));
        let slices: Vec<Vec<bool>> =
            self.shape.iter().map(|&n| (0..n).map(|_| rng.random_bool(kept)).collect()).collect();
        let entry = |index: Vec<usize>| {
            let is_stored = rng.random_bool(density) && index.iter().zip(&slices).all(|(&at, kept)| kept[at]);
            let [re, im] = [3, width(self.element) as i32 - 1].map(|most| rng.random_range(-most..=most).into());
            if is_stored || self.levels.is_empty() { Entry { is_stored: true, re, im } } else { Entry::default() }
        };
        indices(&self.shape).map(entry).collect()
    }

    /// Tables of the values and of which are stored, and their elements at `first` and the loop's indices.
    fn tables(&self, scene: &mut Scene, states: &[Vec<Entry>], first: &str) -> [String; 2] {
        let (shape, entries) = ([&[states.len()], &self.shape[..]].concat(), states.concat());
        let values: Vec<f64> =
            entries.iter().flat_map(|z| [z.re, z.im].into_iter().take(width(self.element))).collect();
        let stored: Vec<f64> = entries.iter().map(|entry| entry.is_stored.into()).collect();
        let at = brackets([first].iter().chain(&AXES[..self.shape.len()]));
        [scene.data("values", self.element, &shape, &values) + &at, scene.data("stored", "i32", &shape, &stored) + &at]
    }

    /// The element at a loop's indices.
    fn here(&self) -> String {
        format!("{}{}", self.name, brackets(&AXES[..self.shape.len()]))
    }

    fn for_each(&self, statement: &str) -> String {
        if self.shape.is_empty() { statement.into() } else { format!("forall {} {{ {statement} }}", head(&self.shape)) }
    }

    fn for_stored(&self, statement: &str) -> String {
        let head = format!("{} in {}", names(self.shape.len()), self.name);
        if self.shape.is_empty() { statement.into() } else { format!("forall {head} {{ {statement} }}") }
    }

    fn load(&self, scene: &mut Scene, patterns: &[Vec<Entry>]) -> String {
        let ([value, stored], here) = (self.tables(scene, patterns, "pattern"), self.here());
        if self.levels.is_empty() {
            return self.for_each(&format!("{here} = {value}"));
        }
        format!("{}; pack({})", self.for_each(&format!("if {stored} == 1 {{ insert({here}, {value}) }}")), self.name)
    }
}

enum Term {
    /// A tensor, and the index of each axis.
    Access(usize, Vec<usize>),
    Scalar(&'static str, f64),
    Negated(Box<Term>),
    Halved(Box<Term>),
    Binary(char, Box<Term>, Box<Term>),
}

impl Term {
    fn indices(&self) -> BTreeSet<usize> {
        match self {
            Term::Access(_, indices) => indices.iter().copied().collect(),
            Term::Scalar(..) => BTreeSet::new(),
            Term::Negated(inner) | Term::Halved(inner) => inner.indices(),
            Term::Binary(_, a, b) => &a.indices() | &b.indices(),
        }
    }
}

/// The result is the first tensor.
struct Formula {
    /// Of each index.
    sizes: Vec<usize>,
    elements: &'static [&'static str],
    tensors: Vec<Tensor>,
}

impl Formula {
    fn random_term(&mut self, rng: &mut SmallRng, scene: &mut Scene, leaves: usize) -> Term {
        let term = if leaves > 1 {
            let left = rng.random_range(1..leaves);
            let [a, b] = [left, leaves - left].map(|leaves| Box::new(self.random_term(rng, scene, leaves)));
            Term::Binary(pick(rng, &['*', '*', '*', '+', '+', '-']), a, b)
        } else if rng.random_bool(0.1) {
            let (text, value) = pick(rng, &[("2", 2.0), ("0", 0.0), ("gain", -3.0), ("(gain + 4)", 1.0)]);
            Term::Scalar(text, value)
        } else {
            let mut indices = shuffled(rng, (0..self.sizes.len()).collect());
            indices.truncate(pick(rng, &[0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3]));
            if indices.len() > 1 && rng.random_bool(0.12) {
                indices[0] = indices[indices.len() - 1];
                indices = shuffled(rng, indices);
            }
            self.access(rng, scene, indices)
        };
        match rng.random_range(0..16) {
            0 => Term::Negated(term.into()),
            1 if self.elements[0] != "i32" => Term::Halved(term.into()),
            _ => term,
        }
    }

    /// At times of a tensor that the formula has already, a dense result included.
    fn access(&mut self, rng: &mut SmallRng, scene: &mut Scene, indices: Vec<usize>) -> Term {
        let shape: Vec<usize> = indices.iter().map(|&index| self.sizes[index]).collect();
        let fits = |&k: &usize| self.tensors[k].shape == shape && (k > 0 || !self.tensors[0].is_sparse());
        let known: Vec<usize> = (0..self.tensors.len()).filter(fits).collect();
        if !known.is_empty() && rng.random_bool(0.4) {
            return Term::Access(pick(rng, &known), indices);
        }
        let element = pick(rng, self.elements);
        self.tensors.push(Tensor::random(rng, scene, element, shape, 0.75));
        Term::Access(self.tensors.len() - 1, indices)
    }

    fn text(&self, term: &Term) -> String {
        match term {
            Term::Access(tensor, at) => self.tensors[*tensor].name.clone() + &brackets(at.iter().map(|&k| AXES[k])),
            Term::Scalar(text, _) => text.to_string(),
            Term::Negated(inner) => format!("(-{})", self.text(inner)),
            Term::Halved(inner) => format!("({} / 2)", self.text(inner)),
            Term::Binary(op, a, b) => format!("({} {op} {})", self.text(a), self.text(b)),
        }
    }

    /// An index with no value yet is summed at the product whose factors share it, else at each access that has it.
    fn evaluate(&self, term: &Term, at: [Option<usize>; 4]) -> Entry {
        let here = match term {
            Term::Binary('*', a, b) => &a.indices() & &b.indices(),
            Term::Access(..) => term.indices(),
            _ => BTreeSet::new(),
        };
        if let Some(index) = here.into_iter().find(|&index| at[index].is_none()) {
            let with = |value| std::array::from_fn(|k| if k == index { Some(value) } else { at[k] });
            return (0..self.sizes[index])
                .map(|value| self.evaluate(term, with(value)))
                .fold(Entry::default(), Entry::plus);
        }
        match term {
            Term::Access(tensor, indices) => {
                let (tensor, index) = (&self.tensors[*tensor], indices.iter().map(|&k| at[k].unwrap()));
                tensor.entries[flat(&tensor.shape, &index.collect::<Vec<_>>())]
            }
            Term::Scalar(_, value) => Entry::real(*value),
            Term::Negated(inner) => self.evaluate(inner, at).times(Entry::real(-1.0)),
            Term::Halved(inner) => self.evaluate(inner, at).times(Entry::real(0.5)),
            Term::Binary('*', a, b) => self.evaluate(a, at).times(self.evaluate(b, at)),
            Term::Binary('+', a, b) => self.evaluate(a, at).plus(self.evaluate(b, at)),
            Term::Binary(_, a, b) => self.evaluate(a, at).plus(self.evaluate(b, at).times(Entry::real(-1.0))),
        }
    }

    /// Gives the result's new entries. The left side has the first indices.
    fn run(&mut self, term: &Term, adds: bool) -> Vec<Entry> {
        let result = &self.tensors[0];
        let entry = |(position, index): (usize, Vec<usize>)| {
            let value = self.evaluate(term, std::array::from_fn(|k| index.get(k).copied()));
            if adds { value.plus(result.entries[position]) } else { value }
        };
        let entries = indices(&result.shape).enumerate().map(entry).collect();
        self.tensors[0].store(entries);
        self.tensors[0].entries.clone()
    }
}

/// Often equal, so that tensors can be used twice, and at times one is long.
fn random_sizes(rng: &mut SmallRng, count: usize) -> Vec<usize> {
    let common = rng.random_range(2..=5);
    let mut sizes: Vec<usize> = (0..count).map(|_| pick(rng, &[common, common, common, common, 1, 3, 4, 7])).collect();
    if count < 4 && rng.random_bool(0.3) {
        sizes[0] = pick(rng, if count < 3 { &[17, 33, 70, 300] } else { &[17, 33, 70] });
    }
    shuffled(rng, sizes)
}

fn scene(Round { rng, .. }: &mut Round) -> Scene {
    let mut scene = Scene::default();
    scene.line("param gain: i32 = -3");
    // The first is the result's, and the others widen to it.
    let mixes: [&[&str]; 5] = [&["i32"], &["f32"], &["f64"], &["f64", "f32", "i32"], &["complex", "f32"]];
    let (elements, rank) = (pick(rng, &mixes), pick(rng, &[0, 1, 1, 2, 2, 2, 3]));
    let count = rng.random_range(rank.max(1)..=4);
    let sizes = random_sizes(rng, count);
    let result = Tensor::random(rng, &mut scene, elements[0], sizes[..rank].to_vec(), 0.65);
    let adds = !result.is_sparse() && rng.random_bool(0.3);
    let mut formula = Formula { sizes, elements, tensors: vec![result] };
    let leaves = rng.random_range(1..=5);
    let mut term = formula.random_term(rng, &mut scene, leaves);
    let lacking: Vec<usize> = (0..rank).filter(|index| !term.indices().contains(index)).collect();
    if !lacking.is_empty() {
        term = Term::Binary(pick(rng, &['*', '+']), term.into(), formula.access(rng, &mut scene, lacking).into());
    }
    let (left, right) = (formula.tensors[0].here(), formula.text(&term));
    scene.line(format!("formula f: {left} {} {right}", if adds { "+=" } else { "=" }));
    let lines = runs(rng, &mut scene, &mut formula, &term, adds);
    scene.block(&format!("test \"each pattern\" {{ for pattern in 0..{PATTERNS} {{ for again in 0..2"), &lines);
    scene.line("} }");
    scene
}

/// The body of the test's loops.
fn runs(rng: &mut SmallRng, scene: &mut Scene, formula: &mut Formula, term: &Term, adds: bool) -> Vec<String> {
    let first_operand = usize::from(formula.tensors[0].is_sparse());
    let (mut given, mut results) = (vec![Vec::new(); formula.tensors.len()], Vec::new());
    for _ in 0..PATTERNS {
        for (tensor, given) in formula.tensors.iter_mut().zip(&mut given) {
            given.push(tensor.random_entries(rng));
            tensor.store(given[given.len() - 1].clone());
        }
        let old = formula.tensors[0].entries.clone();
        results.push(formula.run(term, adds));
        // A dense result starts again from its old values, or as an operand it would outgrow what is exact.
        formula.tensors[0].entries = old;
        let stored = formula.tensors.iter_mut().flat_map(|tensor| &mut tensor.entries).filter(|entry| entry.is_stored);
        stored.for_each(|entry| (entry.re, entry.im) = (1.0 - entry.re, -entry.im));
        results.push(formula.run(term, adds));
    }

    let mut lines = Vec::new();
    for (k, tensor) in formula.tensors.iter().enumerate().skip(first_operand) {
        let load = tensor.load(scene, &given[k]);
        lines.push(if k == 0 { load } else { format!("if again == 0 {{ {load} }}") });
        lines.push(format!("if again == 1 {{ {} }}", tensor.for_stored(&format!("{0} = 1 - {0}", tensor.here()))));
    }
    let result = &formula.tensors[0];
    let ([value, stored], here) = (result.tables(scene, &results, "2 * pattern + again"), result.here());
    let zeros = if result.is_sparse() { result.for_stored(&format!("assert all({here} == 0)")) } else { String::new() };
    let whole = rng.random_range(0..PATTERNS);
    lines.push(format!("if again == 0 and pattern != {whole} {{ f.assemble(); {zeros} }}"));
    lines.push(format!("if again == 0 and pattern == {whole} {{ f() }} else {{ f.compute() }}"));
    if result.is_sparse() {
        let counts = commas(results.iter().map(|entries| entries.iter().filter(|entry| entry.is_stored).count()));
        lines.push(format!("assert nnz({}) == [{counts}][2 * pattern + again]", result.name));
        lines.push(result.for_stored(&format!("assert {stored} == 1")));
    }
    lines.push(result.for_each(&format!("assert all({here} == {value})")));
    lines
}
