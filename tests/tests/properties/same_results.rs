//! One kernel gives the same results under every layout of one shape, plain included.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::arrays::{AXES, brackets, commas, flat, head, indices, names, volume};
use crate::choices::{pick, small_numbers};
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::{Scene, width};
use crate::trees::layout_of_shape;

#[test]
fn no_layout_changes_a_result() {
    scenes_pass(Seeds { cpu: 16, interp: 10, gpu: 1 }, scene);
}

/// The kernel's lines, and what they have made of its fields `f` and `g` so far, in multiples of `unit`.
struct Kernel {
    shape: Vec<usize>,
    /// Of each axis, or none at all.
    edges: Vec<&'static str>,
    lines: Vec<String>,
    f: Vec<f64>,
    g: Vec<f64>,
}

fn scene(Round { rng, .. }: &mut Round) -> Scene {
    let rank = rng.random_range(1..=3);
    let sizes: [&[usize]; 3] = [&[1, 17, 64, 210, 257, 1024], &[1, 6, 7, 16, 24, 33, 64], &[1, 3, 4, 6, 8, 10]];
    let shape: Vec<usize> = (0..rank).map(|_| pick(rng, sizes[rank - 1])).collect();
    let ruled = if rng.random_bool(0.8) { rank } else { 0 };
    let edges = (0..ruled).map(|_| pick(rng, &["wrap", "clamp", "zero"])).collect();
    let zeros = vec![0.0; volume(&shape)];
    let mut kernel = Kernel { shape, edges, lines: Vec::new(), f: zeros.clone(), g: zeros };

    let mut scene = Scene::default();
    let element = pick(rng, &["i32", "f32", "f64", "ivec2", "vec3", "dvec3"]);
    scene.line(format!("const unit = {element}({})", commas(1..=width(element))));
    kernel.scatter(rng, &mut scene);
    for _ in 0..2 {
        kernel.range_loop(rng);
        kernel.field_loop(rng);
        if rng.random() {
            kernel.lines.push("swap(f, g)".into());
            std::mem::swap(&mut kernel.f, &mut kernel.g);
        }
    }
    kernel.gather(rng, &mut scene);
    kernel.reductions(&mut scene);
    scene.block("kernel work(f, g)", &kernel.lines);

    let (mut calls, ty) = (Vec::new(), format!("{element} {}", commas(&kernel.edges)));
    for layout in 0..3 {
        let (f, g) = (scene.name("f"), scene.name("g"));
        // The first is plain; the others are interleaved, or in two trees.
        if layout == 0 {
            scene.line(format!("field {f}, {g}: {element}{} {}", brackets(&kernel.shape), commas(&kernel.edges)));
        } else if rng.random() {
            scene.line(layout_of_shape(rng, &kernel.shape, &format!("field {f}, {g}: {ty}")));
        } else {
            scene.line(layout_of_shape(rng, &kernel.shape, &format!("field {f}: {ty}")));
            scene.line(layout_of_shape(rng, &kernel.shape, &format!("field {g}: {ty}")));
        }
        calls.push(format!("work({f}, {g})"));
        for (name, values) in [(f, &kernel.f), (g, &kernel.g)] {
            let components = |&value: &f64| (1..=width(element)).map(move |unit| value * unit as f64);
            scene.saved.push((name, values.iter().flat_map(components).collect()));
        }
    }
    scene.block("on start", &calls);
    scene.line("test \"the start passes its assertions\" { }");
    scene
}

impl Kernel {
    /// None where a read gives zero, or a write is dropped.
    fn position(&self, index: &[i64], is_write: bool) -> Option<usize> {
        let inside =
            index.iter().zip(&self.shape).enumerate().map(|(axis, (&at, &size))| match self.edges.get(axis).copied() {
                Some("wrap") => Some(at.rem_euclid(size as i64) as usize),
                Some("clamp") if !is_write => Some(at.clamp(0, size as i64 - 1) as usize),
                _ => usize::try_from(at).ok().filter(|&at| at < size),
            });
        Some(flat(&self.shape, &inside.collect::<Option<Vec<_>>>()?))
    }

    fn read(&self, index: &[i64]) -> f64 {
        self.position(index, false).map_or(0.0, |at| self.f[at])
    }

    /// An offset, and its text. Some reach past the whole field.
    fn offset(&self, rng: &mut SmallRng) -> (Vec<i64>, String) {
        let reach = if self.edges.is_empty() { 1 } else { pick(rng, &[1, 1, 3, 40]) };
        let offset: Vec<i64> = self.shape.iter().map(|_| rng.random_range(-reach..=reach)).collect();
        let text = commas(offset.iter().zip(AXES).map(|(step, axis)| format!("{axis} + {step}")));
        (offset, text)
    }

    /// Indices in a table, and the text of the one at `p`.
    fn points(&self, rng: &mut SmallRng, scene: &mut Scene) -> (Vec<Vec<i64>>, String) {
        let (count, beyond) = (pick(rng, &[1, 5, 40, 300]), if self.edges.is_empty() { 0 } else { 2 });
        let mut point = || self.shape.iter().map(|&size| rng.random_range(-beyond..size as i64 + beyond)).collect();
        let points: Vec<Vec<i64>> = (0..count).map(|_| point()).collect();
        let numbers: Vec<f64> = points.iter().flatten().map(|&at| at as f64).collect();
        let table = scene.data("points", "i32", &[count, self.shape.len()], &numbers);
        (points, commas((0..self.shape.len()).map(|axis| format!("{table}[p, {axis}]"))))
    }

    fn scatter(&mut self, rng: &mut SmallRng, scene: &mut Scene) {
        let (points, at) = self.points(rng, scene);
        let weights = small_numbers(rng, points.len(), 3);
        let table = scene.data("weights", "i32", &[points.len()], &weights);
        self.lines.push(format!("forall p in {table} {{ f[{at}] += {table}[p] * unit }}"));
        for (point, weight) in points.iter().zip(weights) {
            self.position(point, true).into_iter().for_each(|at| self.f[at] += weight);
        }
    }

    /// A stencil over part of the shape.
    fn range_loop(&mut self, rng: &mut SmallRng) {
        let margin = usize::from(self.edges.is_empty());
        let range = |&size: &usize| {
            let cut = pick(rng, &[0, 0, size / 3]);
            (margin + rng.random_range(0..=cut), size - margin - rng.random_range(0..=cut), pick(rng, &[1, 1, 1, 2, 3]))
        };
        let ranges: Vec<(usize, usize, usize)> = self.shape.iter().map(range).collect();
        let ((a, a_text), (b, b_text), here) = (self.offset(rng), self.offset(rng), names(self.shape.len()));
        let bounds = commas(ranges.iter().map(|(from, to, step)| format!("{from}..{to} by {step}")));
        self.lines
            .push(format!("forall {here} in {bounds} {{ g[{here}] = f[{a_text}] - 2 * f[{b_text}] + i % 3 * unit }}"));
        for (at, index) in indices(&self.shape).enumerate() {
            let visits =
                |(&k, &(from, to, step)): (&usize, _)| (from..to).contains(&k) && (k - from).is_multiple_of(step);
            if index.iter().zip(&ranges).all(visits) {
                self.g[at] =
                    self.read(&moved(&index, &a)) - 2.0 * self.read(&moved(&index, &b)) + (index[0] % 3) as f64;
            }
        }
    }

    /// Zeros add nothing, so it makes no difference which of them are active.
    fn field_loop(&mut self, rng: &mut SmallRng) {
        let ((offset, text), here) = (self.offset(rng), names(self.shape.len()));
        let mut statement = format!("f[{text}] -= g[{here}]");
        if self.edges.is_empty() {
            let inside = (0..offset.len()).map(|k| format!("0 <= {} + {} < {}", AXES[k], offset[k], self.shape[k]));
            statement = format!("if {} {{ {statement} }}", inside.collect::<Vec<_>>().join(" and "));
        }
        self.lines.push(format!("forall {here} in g {{ {statement}; g[{here}] *= -1 }}"));
        for (from, index) in indices(&self.shape).enumerate() {
            self.position(&moved(&index, &offset), true).into_iter().for_each(|to| self.f[to] -= self.g[from]);
            self.g[from] *= -1.0;
        }
    }

    fn gather(&mut self, rng: &mut SmallRng, scene: &mut Scene) {
        let (points, at) = self.points(rng, scene);
        let values: Vec<f64> = points.iter().map(|point| self.read(point)).collect();
        let want = scene.data("gathered", "i32", &[points.len()], &values);
        self.lines.push(format!("forall p in {want} {{ assert all(f[{at}] == {want}[p] * unit) }}"));
    }

    fn reductions(&mut self, scene: &mut Scene) {
        let here = names(self.shape.len());
        let [f, g] = [&self.f, &self.g].map(|values| scene.data("want", "i32", &self.shape, values));
        let (total, least) = (self.f.iter().sum::<f64>(), self.g.iter().copied().fold(f64::INFINITY, f64::min));
        let difference = total - self.g.iter().sum::<f64>();
        // It depends on the order of the elements that are not zero.
        let hash = self
            .f
            .iter()
            .enumerate()
            .filter(|(_, value)| **value != 0.0)
            .fold(0, |hash, (at, _)| (hash * 31 + at) % 9973);
        let position =
            (1..self.shape.len()).fold("i".into(), |at, k| format!("({at}) * {} + {}", self.shape[k], AXES[k]));
        self.lines.extend([
            format!("forall {} {{ assert all(f[{here}] == {f}[{here}] * unit) }}", head(&self.shape)),
            format!("forall I in {g} {{ assert all(g[I] == {g}[I] * unit) }}"),
            "var total, hash = 0 * unit, 0".into(),
            "forall I in f { total += f[I] }".into(),
            format!("for {here} in f {{ if any(f[{here}] != 0) {{ hash = (hash * 31 + {position}) % 9973 }} }}"),
            format!("assert all(total == {total} * unit) and hash == {hash}"),
            format!("assert all(sum(f - g) == {difference} * unit) and all(min(g) == {least} * unit)"),
        ]);
    }
}

fn moved(index: &[usize], offset: &[i64]) -> Vec<i64> {
    index.iter().zip(offset).map(|(&at, step)| at as i64 + step).collect()
}
