//! The four rules of `docs/layouts.md`, as `layout_json` shows them.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::support::compile;

/// With its bytes, and those of its widest scalar.
const ELEMENTS: [(&str, u64, u64); 9] = [
    ("f32", 4, 4),
    ("bool", 4, 4),
    ("f64", 8, 8),
    ("vec2", 8, 4),
    ("vec3", 12, 4),
    ("dvec3", 24, 8),
    ("mat3", 36, 4),
    ("complex", 8, 4),
    ("Padded", 24, 8),
];
const PADDED: &str = "struct Padded { a: f32, b: f64, c: i32 }\n";

enum Tree {
    Field { name: String, element: &'static str, bytes: u64, widest: u64 },
    Node { counts: Vec<(&'static str, u64)>, children: Vec<Tree> },
}

impl Tree {
    fn random_node(rng: &mut SmallRng, depth: u32, path: &str) -> Tree {
        let first = rng.random_range(0..3);
        let axes = &["i", "j", "k", "i"][first..first + rng.random_range(1..=2)];
        let counts = axes.iter().map(|&axis| (axis, rng.random_range(1..=5))).collect();
        let children = (0..rng.random_range(1..=4)).map(|child| {
            let name = format!("{path}_{child}");
            if depth > 0 && rng.random_bool(0.4) {
                return Tree::random_node(rng, depth - 1, &name);
            }
            let (element, bytes, widest) = ELEMENTS[rng.random_range(0..ELEMENTS.len())];
            Tree::Field { name, element, bytes, widest }
        });
        Tree::Node { counts, children: children.collect() }
    }

    fn text(&self) -> String {
        match self {
            Tree::Field { name, element, .. } => format!("field {name}: {element}\n"),
            Tree::Node { counts, children } => {
                let counts: Vec<String> = counts.iter().map(|(axis, count)| format!("{axis}: {count}")).collect();
                format!("dense({}) {{\n{}}}\n", counts.join(", "), children.iter().map(Tree::text).collect::<String>())
            }
        }
    }

    /// Gives the bytes of the widest scalar inside.
    fn check(&self, placed: &Value) -> u64 {
        let offset = number(placed, "offset");
        match self {
            Tree::Field { name, bytes, widest, .. } => {
                assert_eq!(placed["name"], *name);
                assert!(number(placed, "bytes") == *bytes && offset.is_multiple_of(*widest), "rule 1: {placed}");
                *widest
            }
            Tree::Node { counts, children } => {
                let (stride, cells) = (number(placed, "cell_stride"), counts.iter().map(|count| count.1).product());
                assert_eq!((number(placed, "cells"), number(placed, "bytes")), (cells, cells * stride));
                let mut inside: Vec<&Value> = placed["children"].as_array().unwrap().iter().collect();
                assert_eq!(inside.len(), children.len());
                let widest = children.iter().zip(&inside).map(|(child, placed)| child.check(placed)).max().unwrap();
                inside.sort_by_key(|child| number(child, "bytes"));
                let end = end_without_overlap(&inside).unwrap_or_else(|| panic!("rule 2: {placed}"));
                assert!(offset.is_multiple_of(stride), "rule 3: {placed}");
                assert_eq!(stride, end.next_multiple_of(widest), "rule 4: {placed}");
                widest
            }
        }
    }
}

fn number(placed: &Value, key: &str) -> u64 {
    placed[key].as_u64().unwrap_or_else(|| panic!("no {key} in {placed}"))
}

/// None unless each lies past the one before it.
fn end_without_overlap(placed: &[&Value]) -> Option<u64> {
    placed.iter().try_fold(0, |end, next| {
        (number(next, "offset") >= end).then(|| number(next, "offset") + number(next, "bytes"))
    })
}

fn roots(text: &str) -> Vec<Value> {
    serde_json::from_str(&compile(text).layout_json()).unwrap()
}

#[test]
fn random_trees_follow_the_rules() {
    for seed in 0..300 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let trees: Vec<Tree> =
            (0..rng.random_range(1..=4)).map(|root| Tree::random_node(&mut rng, 2, &format!("f{root}"))).collect();
        let text: String = trees.iter().map(|tree| format!("layout {}", tree.text())).collect();
        let mut roots = roots(&format!("{PADDED}{text}"));
        assert_eq!(roots.len(), trees.len(), "seed {seed}");
        for (position, tree) in trees.iter().enumerate() {
            // Top-level nodes are listed by address, so each is found by its fields' names.
            tree.check(roots.iter().find(|root| root.to_string().contains(&format!("\"f{position}_"))).unwrap());
        }
        roots.sort_by_key(|root| (number(root, "buffer"), number(root, "offset")));
        for buffer in roots.chunk_by(|a, b| a["buffer"] == b["buffer"]) {
            assert!(end_without_overlap(&buffer.iter().collect::<Vec<_>>()).is_some(), "seed {seed}:\n{text}");
        }
    }
}

#[test]
fn the_documented_example_is_true() {
    let p = json!({"kind": "field", "name": "p", "offset": 0, "bytes": 12});
    let children = json!([
        {"kind": "dense", "offset": 12, "cells": 4, "cell_stride": 12, "bytes": 48, "children": [p]},
        {"kind": "field", "name": "e", "offset": 0, "bytes": 8},
    ]);
    assert_eq!(
        roots("layout dense(i: 10) {\n dense(j: 4) { field p: vec3 }\n field e: f64\n}"),
        [json!({
            "kind": "dense", "buffer": 0, "offset": 0, "cells": 10, "cell_stride": 64, "bytes": 640, "children": children
        })]
    );
}
