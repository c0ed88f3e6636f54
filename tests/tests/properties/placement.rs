//! The four rules of `docs/layouts.md`, as `vortica layout --json` shows them, and that nothing overlaps.

use rand::Rng;
use serde_json::Value;

use crate::runner::{Round, holds, json};
use crate::scene::Scene;
use crate::trees::{Kind, Level, Parts, Tree};

/// With its bytes, and those of its widest scalar.
const ELEMENTS: [(&str, u64, u64); 13] = [
    ("f32", 4, 4),
    ("bool", 1, 1),
    ("f16", 2, 2),
    ("vec<3, u8>", 3, 1),
    ("Mixed", 4, 2),
    ("f64", 8, 8),
    ("vec2", 8, 4),
    ("vec3", 12, 4),
    ("dvec3", 24, 8),
    ("mat3", 36, 4),
    ("complex", 8, 4),
    ("complex<f64>", 16, 8),
    ("Padded", 24, 8),
];
const DEFAULT_POOL_BYTES: u64 = 64 << 20;

/// A buffer, an offset and a number of bytes.
type Region = (u64, u64, u64);

#[test]
fn random_trees_follow_the_rules() {
    holds(300, random_trees, |folder, trees| {
        let roots = json(folder, "layout scene.vort --json");
        assert_eq!(list(&roots).len(), trees.len());
        let mut regions = Vec::new();
        for (position, tree) in trees.iter().enumerate() {
            // Top-level nodes are listed by address, so each is found by its fields' names.
            let root = list(&roots).iter().find(|root| root.to_string().contains(&format!("\"f{position}_"))).unwrap();
            let buffer = number(root, "buffer");
            check(tree, root, 1, buffer, &mut regions);
            if root["kind"] != "pointer" {
                regions.push((buffer, number(root, "offset"), number(root, "bytes")));
            }
        }
        regions.retain(|region| region.2 > 0);
        regions.sort_unstable();
        for pair in regions.windows(2) {
            assert!(pair[0].0 < pair[1].0 || pair[0].1 + pair[0].2 <= pair[1].1, "{pair:?} overlap");
        }
    });
}

fn random_trees(Round { rng, .. }: &mut Round) -> (Scene, Vec<Tree>) {
    // Some are large enough to fill a default pool, and to need several buffers.
    let counts: &[usize] = if rng.random_bool(0.2) { &[1, 7, 64, 100, 257] } else { &[1, 2, 3, 4, 5, 8, 33] };
    let parts =
        Parts { elements: &ELEMENTS.map(|element| element.0), counts, most_children: 4, most_elements: 1 << 22 };
    let mut scene = Scene::default();
    scene.line("struct Padded { a: f32, b: f64, c: i32 }\nstruct Mixed { a: i8, b: u16 }");
    let trees = (0..rng.random_range(1..=4)).map(|root| {
        let mut tree = Tree::random(rng, &parts, 2, &format!("f{root}"));
        tree.set_capacities(1, &mut |_, cells| rng.random_bool(0.6).then(|| rng.random_range(1..=cells)));
        scene.line(format!("layout {}", tree.text()));
        tree
    });
    let trees = trees.collect();
    (scene, trees)
}

/// `parents` cells hold this one. Gives the bytes of the widest scalar that it puts into each.
fn check(tree: &Tree, placed: &Value, parents: u64, buffer: u64, regions: &mut Vec<Region>) -> u64 {
    let offset = number(placed, "offset");
    let (level, children) = match tree {
        Tree::Node { level, children, .. } => (level, children),
        Tree::Field { name, element } => {
            let (_, bytes, widest) = ELEMENTS.into_iter().find(|known| known.0 == *element).unwrap();
            assert_eq!(placed["name"], *name);
            assert!(number(placed, "bytes") == bytes && offset.is_multiple_of(widest), "rule 1: {placed}");
            return widest;
        }
    };
    let (stride, cells, is_pointer) =
        (number(placed, "cell_stride"), level.cells() as u64, level.kind == Kind::Pointer);
    assert!(placed["kind"] == level.kind.name() && placed["cells"] == cells, "{placed}");
    check_side_tables(level, placed, parents, regions);
    let (memory, usable) = if is_pointer {
        let usable = check_pool(level, placed, parents * cells);
        regions.push((buffer, number(&placed["pool"], "offset"), number(&placed["pool"], "bytes")));
        (&placed["pool"], usable)
    } else {
        assert_eq!(number(placed, "bytes"), cells * stride);
        (placed, parents * cells)
    };
    assert!(stride == 0 || number(memory, "offset").is_multiple_of(stride), "rule 3: {placed}");

    let mut inside: Vec<&Value> = list(&placed["children"]).iter().collect();
    assert_eq!(inside.len(), children.len());
    let widths = children.iter().zip(&inside).map(|(child, placed)| check(child, placed, usable, buffer, regions));
    let widest = widths.max().unwrap();
    // A pointer's cells are in its pool, so it takes no room here.
    inside.retain(|child| number(child, "bytes") > 0);
    inside.sort_by_key(|child| number(child, "bytes"));
    let end = inside.iter().fold(0, |end, next| {
        assert!(number(next, "offset") >= end, "rule 2: {placed}");
        number(next, "offset") + number(next, "bytes")
    });
    assert_eq!(stride, end.next_multiple_of(widest), "rule 4: {placed}");
    if is_pointer { 1 } else { widest }
}

/// Gives how many of the `cells` can be active at once.
fn check_pool(level: &Level, placed: &Value, cells: u64) -> u64 {
    let (capacity, stride) = (number(placed, "capacity"), number(placed, "cell_stride"));
    if let Some(given) = level.capacity {
        assert!((cells.min(given as u64)..=given as u64).contains(&capacity), "{placed}");
    } else {
        // The side tables of the nodes in its cells may count toward a default pool.
        let tables: u64 = list(&placed["children"]).iter().map(side_table_bytes).sum();
        assert!(capacity == 1 || capacity * stride <= DEFAULT_POOL_BYTES, "too large a pool: {placed}");
        assert!(capacity >= cells || (capacity + 1) * stride + tables > DEFAULT_POOL_BYTES, "too small: {placed}");
    }
    assert!(number(&placed["pool"], "bytes") >= capacity * stride, "{placed}");
    capacity.min(cells)
}

fn side_table_bytes(placed: &Value) -> u64 {
    let all = |key| placed[key].as_array().into_iter().flatten();
    all("side_tables").map(|table| number(table, "bytes")).chain(all("children").map(side_table_bytes)).sum()
}

fn check_side_tables(level: &Level, placed: &Value, parents: u64, regions: &mut Vec<Region>) {
    if level.kind == Kind::Dense {
        return assert!(placed["side_tables"].is_null());
    }
    let tables = list(&placed["side_tables"]);
    regions
        .extend(tables.iter().map(|table| (number(table, "buffer"), number(table, "offset"), number(table, "bytes"))));
    assert!(tables.iter().all(|table| number(table, "offset").is_multiple_of(4)), "{placed}");
    let bits = match level.kind {
        Kind::Bitmasked => level.cells(),
        Kind::Pointer => 32 * level.cells(),
        _ => 32,
    };
    assert!(tables.iter().any(|table| 8 * number(table, "bytes") >= parents * bits as u64), "too small: {placed}");
}

fn number(placed: &Value, key: &str) -> u64 {
    placed[key].as_u64().unwrap_or_else(|| panic!("no {key} in {placed}"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}
