//! The example of `docs/layouts.md`, as `layout_json` shows it. Random trees are in `../properties/placement.rs`.

use serde_json::{Value, json};

use crate::support::compile;

fn roots(text: &str) -> Vec<Value> {
    serde_json::from_str(&compile(text).layout_json()).unwrap()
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
