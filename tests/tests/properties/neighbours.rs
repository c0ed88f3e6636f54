//! The neighbour searches agree with a visit to every pair, or fault.

use rand::Rng;

use crate::arrays::{brackets, commas};
use crate::choices::pick;
use crate::runner::{Round, Seeds, scenes_pass};
use crate::scene::Scene;

#[test]
fn searches_agree_with_a_visit_to_every_pair() {
    scenes_pass(Seeds { cpu: 16, interp: 4, gpu: 2 }, scene);
}

fn scene(round: &mut Round) -> Scene {
    let rng = &mut round.rng;
    let (real, rank, count) = (pick(rng, &["f32", "f64"]), rng.random_range(2..=3), rng.random_range(2..60));
    let shape: Vec<usize> = (0..rank).map(|_| pick(rng, &[1, 2, 3, 4, 7])).collect();
    let (reach, margin) = (pick(rng, &[0.5, 1.0, 1.25, 2.0, 3.5, 1e6]), pick(rng, &[0, 0, 24]));
    // Sixteenths, so that distances compare alike in every type.
    let mut coordinate = |&cells: &usize| f64::from(rng.random_range(-margin..=16 * cells as i32 + margin)) / 16.0;
    let points: Vec<Vec<f64>> = (0..count).map(|_| shape.iter().map(&mut coordinate).collect()).collect();

    let mut scene = Scene::default();
    let given = scene.data("given", real, &[count, rank], &points.concat());
    let mut expect = |stem, reach, period| {
        let marks = marks(&points, reach, period);
        let most = marks.iter().map(|mark| mark[0] as usize - 1).max().unwrap();
        (scene.data(stem, "ivec2", &[count], &marks.concat()), most)
    };
    let ((near, _), (round_the_box, _)) = (expect("near", 1.0, None), expect("round", 1.0, Some(&shape)));
    let (reached, most) = expect("reached", reach, None);
    let (point, slots) = (format!("vec<{rank}, {real}>"), most.max(1));
    scene.line(format!("field x: {point}[{count}]\nfield order: i32[{count}]\nfield lists: i32[{slots}, {count}]"));
    scene.line(format!("field cells: ivec2{}", brackets(&shape)));
    scene.line("fn mark(q: i32) -> ivec2 { ivec2(1, order[q] * order[q]) }");
    scene.line("fn within(gap, q: i32) -> ivec2 { i32(dot(gap, gap) < 1) * mark(q) }");
    scene.line("fn plain(p: i32, q: i32) -> ivec2 { within(x[p] - x[q], q) }");
    scene.line("fn periodic(p: i32, q: i32) -> ivec2 { within(periodic_gap(x[p], x[q], shape(cells)), q) }");
    let place = format!("x = [{point}({}) for p in x]", commas((0..rank).map(|axis| format!("{given}[p, {axis}]"))));
    scene.block("on start", &[place, "order = order_by_cell(cells, x)".into(), "x = x[order]".into()]);

    let sum = |search, term, marks| {
        format!("forall p in x {{ assert all({search}(cells, x[p], p, {term}) == {marks}[order[p]]) }}")
    };
    scene.block("test \"sums\"", &[sum("sum_neighbours", "plain", &near)]);
    if margin == 0 {
        scene.block("test \"periodic sums\"", &[sum("sum_periodic_neighbours", "periodic", &round_the_box)]);
    }
    scene.line(format!("test \"lists\" {{\n    assert list_neighbours(lists, cells, x, {reach:?}) == {most}"));
    scene.line("    forall p in x {\n        var total = mark(p)");
    scene.line(format!("        for k in 0..{slots} {{ if lists[k, p] != p {{ total += mark(lists[k, p]) }} }}"));
    scene.line(format!("        assert all(total == {reached}[order[p]])\n    }}\n}}"));
    if most > 1 {
        scene.line(format!("field short: i32[{}, {count}]", most - 1));
        let search = format!("list_neighbours(short, cells, x, {reach:?})  # fault: neighbours");
        scene.block("test \"one slot too few\"", &[search]);
    }
    scene
}

/// For each point, how many lie within reach, itself too, and the sum of the squares of their indices.
fn marks(points: &[Vec<f64>], reach: f64, period: Option<&Vec<usize>>) -> Vec<[f64; 2]> {
    let gap = |axis: usize, a: &[f64], b: &[f64]| {
        let direct = (a[axis] - b[axis]).abs();
        period.map_or(direct, |period| direct.min(period[axis] as f64 - direct))
    };
    let is_near = |a: &[f64], b: &[f64]| (0..a.len()).map(|axis| gap(axis, a, b).powi(2)).sum::<f64>() < reach * reach;
    let mark = |a: &Vec<f64>| {
        let found = (0..points.len()).filter(|&q| is_near(a, &points[q]));
        found.fold([0.0; 2], |[count, squares], q| [count + 1.0, squares + (q * q) as f64])
    };
    points.iter().map(mark).collect()
}
