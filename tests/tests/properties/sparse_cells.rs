//! Random writes, `deactivate`, `clear` and `append` on a random tree agree with a model of its cells.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;
use rand::rngs::SmallRng;

use crate::arrays::{AXES, brackets, commas, head, indices, names, unflat, volume};
use crate::choices::pick;
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::Scene;
use crate::trees::{Kind, Level, Parts, Tree};

const STEPS: usize = 12;

#[test]
fn sparse_cells_follow_the_model() {
    scenes_pass(Seeds { cpu: 40, interp: 20, gpu: 1 }, scene);
}

/// From the root down, each node's name and one of its cells. What lies in a cell has a path that starts with its path.
type Path<'a> = Vec<(&'a str, usize)>;

struct Field<'a> {
    name: &'a str,
    levels: Vec<(&'a str, &'a Level)>,
    axes: Vec<usize>,
    shape: Vec<usize>,
}

impl<'a> Field<'a> {
    fn all_in(tree: &'a Tree, above: &[(&'a str, &'a Level)]) -> Vec<Field<'a>> {
        match tree {
            Tree::Node { name, level, children } => {
                children.iter().flat_map(|child| Field::all_in(child, &[above, &[(name, level)]].concat())).collect()
            }
            Tree::Field { name, .. } => {
                let (mut axes, mut shape) = (Vec::new(), Vec::new());
                for &(axis, count) in above.iter().flat_map(|(_, level)| &level.counts) {
                    match axes.iter().position(|&known| known == axis) {
                        Some(known) => shape[known] *= count,
                        None => (axes, shape) = ([axes, vec![axis]].concat(), [shape, vec![count]].concat()),
                    }
                }
                vec![Field { name, levels: above.to_vec(), axes, shape }]
            }
        }
    }

    fn path(&self, index: &[usize]) -> Path<'a> {
        let mut below = self.shape.clone();
        let mut digit = |cell: usize, &(axis, count): &(usize, usize)| {
            let k = self.axes.iter().position(|&known| known == axis).unwrap();
            below[k] /= count;
            cell * count + index[k] / below[k] % count
        };
        self.levels.iter().map(|&(name, level)| (name, level.counts.iter().fold(0, &mut digit))).collect()
    }

    /// The sparse cells above an element, the nearest last. An item of a list is one too.
    fn cells(&self, index: &[usize]) -> Vec<Path<'a>> {
        let path = self.path(index);
        (0..path.len()).filter(|&k| self.levels[k].1.kind != Kind::Dense).map(|k| path[..=k].to_vec()).collect()
    }

    fn is_sparse(&self) -> bool {
        self.levels.iter().any(|(_, level)| level.kind != Kind::Dense)
    }

    fn is_list(&self) -> bool {
        self.levels.last().unwrap().1.kind == Kind::Dynamic
    }

    /// Often one of a few, so that what a step leaves behind in a cell meets a later step.
    fn random_index(&self, rng: &mut SmallRng) -> Vec<usize> {
        let choices = pick(rng, &[10, volume(&self.shape)]);
        unflat(&self.shape, rng.random_range(0..choices) * 7919 % volume(&self.shape))
    }

    fn random_indices(&self, rng: &mut SmallRng) -> Vec<Vec<usize>> {
        (0..pick(rng, &[1, 3, 8, 20])).map(|_| self.random_index(rng)).collect()
    }

    /// The element, or with fewer axes the list, at the `n`th of these indices.
    fn nth(&self, indices: &[Vec<usize>], rank: usize) -> String {
        let column = |axis: usize| format!("[{}][n]", commas(indices.iter().map(|index| index[axis])));
        format!("{}{}", self.name, brackets((0..rank).map(column)))
    }
}

#[derive(Default)]
struct Model<'a> {
    active: BTreeSet<Path<'a>>,
    values: BTreeMap<(&'a str, Path<'a>), i32>,
    /// The most cells of each node that were ever active at once.
    peaks: BTreeMap<String, usize>,
}

impl<'a> Model<'a> {
    fn is_active(&self, field: &Field<'a>, index: &[usize]) -> bool {
        field.cells(index).iter().all(|cell| self.active.contains(cell))
    }

    fn visited(&self, field: &Field<'a>) -> Vec<Vec<usize>> {
        indices(&field.shape).filter(|index| self.is_active(field, index)).collect()
    }

    fn read(&self, field: &Field<'a>, index: &[usize]) -> i32 {
        self.values.get(&(field.name, field.path(index))).copied().unwrap_or(0)
    }

    fn written(&mut self, field: &Field<'a>, index: &[usize]) -> &mut i32 {
        self.active.extend(field.cells(index));
        self.values.entry((field.name, field.path(index))).or_default()
    }

    fn note_peaks(&mut self) {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.active.iter().for_each(|cell| *counts.entry(cell.last().unwrap().0).or_default() += 1);
        for (node, count) in counts {
            let peak = self.peaks.entry(node.into()).or_default();
            *peak = count.max(*peak);
        }
    }

    fn free(&mut self, cells: &[Path]) {
        self.note_peaks();
        let stays = |path: &Path| !cells.iter().any(|cell| path.starts_with(cell));
        self.active.retain(stays);
        self.values.retain(|(_, path), _| stays(path));
    }

    fn deactivate(&mut self, field: &Field<'a>, indices: &[Vec<usize>]) {
        self.free(&indices.iter().filter_map(|index| field.cells(index).pop()).collect::<Vec<_>>());
    }

    /// Takes a random step, and gives its statement.
    fn step(&mut self, rng: &mut SmallRng, fields: &[Field<'a>]) -> String {
        let field = &fields[rng.random_range(0..fields.len())];
        let (name, here, value) = (field.name, names(field.shape.len()), rng.random_range(0..9));
        let (each, visited) = (pick(rng, &["forall", "forall", "for"]), self.visited(field));
        match rng.random_range(0..16) {
            0 if field.is_sparse() && !(field.is_list() && field.shape.len() == 1) => {
                self.free(&self.active.iter().cloned().collect::<Vec<_>>());
                format!("clear({name})")
            }
            1 => {
                visited.iter().for_each(|index| *self.written(field, index) = value);
                format!("{name} = {value}")
            }
            2 | 3 => {
                visited.iter().for_each(|index| *self.written(field, index) += value + index[0] as i32);
                format!("{each} {here} in {name} {{ {name}[{here}] += {value} + i }}")
            }
            _ if field.is_list() => self.list_step(rng, field, each),
            4 | 5 if field.is_sparse() => {
                let period = rng.random_range(1..=4);
                let chosen = visited.into_iter().filter(|index| index.iter().sum::<usize>().is_multiple_of(period));
                self.deactivate(field, &chosen.collect::<Vec<_>>());
                let total = here.replace(',', " +");
                format!("{each} {here} in {name} {{ if ({total}) % {period} == 0 {{ deactivate({name}[{here}]) }} }}")
            }
            6 | 7 => {
                // A loop does not visit what it activates, in its own field or another.
                let others: Vec<&Field> = fields.iter().filter(|other| !other.is_list()).collect();
                let other = pick(rng, &others);
                let source = |axis: usize| axis % field.shape.len();
                for index in visited {
                    let sizes = other.shape.iter().enumerate();
                    let to: Vec<usize> = sizes.map(|(k, size)| (index[source(k)] + value as usize) % size).collect();
                    *self.written(other, &to) += 1;
                }
                let sizes = other.shape.iter().enumerate();
                let to = brackets(sizes.map(|(k, size)| format!("({} + {value}) % {size}", AXES[source(k)])));
                format!("{each} {here} in {name} {{ {}{to} += 1 }}", other.name)
            }
            choice => self.write_step(rng, field, each, choice < 11 && field.is_sparse()),
        }
    }

    fn write_step(&mut self, rng: &mut SmallRng, field: &Field<'a>, each: &str, also_frees: bool) -> String {
        let (written, adds, value) = (field.random_indices(rng), rng.random_bool(0.6), rng.random_range(0..9));
        let freed: Vec<_> =
            written.iter().map(|_| if rng.random() { pick(rng, &written) } else { field.random_index(rng) }).collect();
        for (index, freed) in written.iter().zip(&freed) {
            let element = self.written(field, index);
            *element = value + if adds { *element } else { 0 };
            if also_frees && each == "for" {
                self.deactivate(field, std::slice::from_ref(freed));
            }
        }
        let rank = field.shape.len();
        let mut body = format!("{} {} {value}", field.nth(&written, rank), if adds { "+=" } else { "=" });
        if also_frees {
            body += &format!("; deactivate({})", field.nth(&freed, rank));
        }
        // In a `forall` it takes effect at the end, and wins over the writes.
        if also_frees && each == "forall" {
            self.deactivate(field, &freed);
        }
        format!("{each} n in 0..{} {{ {body} }}", written.len())
    }

    fn list_step(&mut self, rng: &mut SmallRng, field: &Field<'a>, each: &str) -> String {
        let (rank, lists) = (field.shape.len() - 1, field.random_indices(rng));
        let items = |list: &[usize]| -> Vec<Vec<usize>> {
            (0..field.shape[rank]).map(|slot| [&list[..rank], &[slot]].concat()).collect()
        };
        let (list, head) = (field.nth(&lists, rank), format!("{each} n in 0..{}", lists.len()));
        let (mut appended, mut slots, value) = (Vec::new(), 0, rng.random_range(0..9));
        if rng.random_bool(0.75) {
            for list in &lists {
                if let Some(item) = items(list).into_iter().find(|item| !self.is_active(field, item)) {
                    // Parallel appends come in any order, so they all bring one value.
                    *self.written(field, &item) = value + if each == "for" { appended.len() as i32 } else { 0 };
                    slots += item[rank];
                    appended.push(item);
                }
            }
        }
        if appended.is_empty() {
            self.deactivate(field, &lists.iter().flat_map(|list| items(list)).collect::<Vec<_>>());
            return format!("{head} {{ clear({list}) }}");
        }
        let append =
            format!("append({}, {value}{})", field.nth(&appended, rank), if each == "for" { " + n" } else { "" });
        format!("var slots = 0; {each} n in 0..{} {{ slots += {append} }}; assert slots == {slots}", appended.len())
    }
}

fn scene(Round { rng, .. }: &mut Round) -> Scene {
    let (elements, counts) = (&["i32", "f32", "f64", "ivec2", "vec3"], &[1, 2, 2, 3, 3, 4, 5, 8, 33]);
    let mut tree = Tree::random(rng, &Parts { elements, counts, most_children: 2, most_elements: 600 }, 2, "f");
    let (fields, mut model) = (Field::all_in(&tree, &[]), Model::default());
    let (mut steps, mut states) = (Vec::new(), vec![Vec::new(); fields.len()]);
    for _ in 0..STEPS {
        steps.push(model.step(rng, &fields));
        model.note_peaks();
        for (field, states) in fields.iter().zip(&mut states) {
            let state =
                |index: Vec<usize>| [model.is_active(field, &index).into(), f64::from(model.read(field, &index))];
            states.extend(indices(&field.shape).flat_map(state));
        }
    }
    let mut scene = Scene::default();
    let checks: Vec<String> =
        fields.iter().zip(&states).flat_map(|(field, states)| checks(&mut scene, field, states)).collect();
    scene.block("kernel check(step: i32)", &checks);
    // Checks are slow to compile, so they stand once in a loop, or after only some steps in a row.
    let numbered = steps.iter().enumerate();
    if rng.random_bool(0.7) {
        let steps = numbered.map(|(step, statement)| format!("if step == {step} {{ {statement} }}"));
        let lines: Vec<String> = steps.chain(["check(step)".into()]).collect();
        scene.block(&format!("test \"in a loop\" {{ for step in 0..{STEPS}"), &lines);
        scene.line("}");
    } else {
        let check = |step: usize| if step % 6 == 5 { format!("; check({step})") } else { String::new() };
        let lines: Vec<String> = numbered.map(|(step, statement)| format!("{statement}{}", check(step))).collect();
        scene.block("test \"in a row\"", &lines);
    }

    // A tight pool has no cell to spare, so one that is lost or taken twice is a fault.
    let peaks = model.peaks;
    tree.set_capacities(1, &mut |node, cells| {
        let tight = peaks.get(node).copied();
        pick(rng, &[tight, tight, Some(cells), None])
    });
    scene.line(format!("layout {}", tree.text()));
    scene
}

/// `states` has, for each step and element, whether it is active and its value.
fn checks(scene: &mut Scene, field: &Field, states: &[f64]) -> Vec<String> {
    let (name, rank) = (field.name, field.shape.len());
    let table = scene.data("state", "ivec2", &[&[STEPS], &field.shape[..]].concat(), states);
    let count = |step: &[f64]| step.iter().step_by(2).sum::<f64>();
    let counts = commas(states.chunks(states.len() / STEPS).map(count));
    let (element, state) = (format!("{name}[{}]", names(rank)), format!("{table}[step, {}]", names(rank)));
    let (is_active, has_value) = (format!("({state}.x == 1)"), format!("all({element} == {state}.y)"));
    let each = if field.is_list() {
        let is_listed = format!("({} < len({name}{}))", AXES[rank - 1], brackets(&AXES[..rank - 1]));
        format!("{is_listed} == {is_active} and (not {is_active} or {has_value})")
    } else {
        has_value
    };
    vec![
        format!("forall {} {{ assert is_active({element}) == {is_active}; assert {each} }}", head(&field.shape)),
        format!("var visits = 0; forall {} in {name} {{ assert {is_active}; visits += 1 }}", names(rank)),
        format!("assert visits == [{counts}][step] and active_count({name}) == visits"),
    ]
}
