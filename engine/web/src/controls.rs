//! Describes what a reader can set, press and draw with.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use vortica_ir::Input::{Key, KeyPressed, MouseLeft, MousePressed, MouseReleased, MouseRight};
use vortica_ir::{Control, EntryKind, Expr, Inst, KEY_NAMES, Param, Stroke};
use vortica_runtime::Scene;

use crate::program::WebProgram;

fn param(param: &Param) -> Value {
    let control = match &param.control {
        Control::Free => json!({ "kind": "free" }),
        Control::Range { low, high, logarithmic } => {
            json!({ "kind": "range", "ends": [low, high], "isLogarithmic": logarithmic })
        }
        Control::Choice(names) => json!({ "kind": "choice", "names": names }),
        Control::Color => json!({ "kind": "color" }),
        Control::Handle(ends) => json!({ "kind": "handle", "ends": ends }),
    };
    json!({ "name": param.name, "doc": param.doc, "type": param.default[0].ty.to_string(), "control": control })
}

fn stroke(Stroke { tool, shape, points, has_depth, radius, erases }: &Stroke) -> Value {
    json!({
        "tool": tool, "shape": shape.name(), "points": points, "hasDepth": has_depth, "radius": radius, "erases": erases,
    })
}

pub fn describe(scene: &Scene, WebProgram { module, plan, .. }: &WebProgram) -> Value {
    let (mut reads_buttons, mut keys) = (false, BTreeSet::new());
    for host in plan.entries.iter().chain([&module.drawing.settings]) {
        host.body.walk(&mut |inst| match inst {
            Inst::Let(_, Expr::Input(Key(key) | KeyPressed(key))) => _ = keys.insert(KEY_NAMES[usize::from(*key)]),
            Inst::Let(_, Expr::Input(MouseLeft | MouseRight | MousePressed | MouseReleased)) => reads_buttons = true,
            _ => {}
        });
    }
    let labelled = |kind: EntryKind| -> Vec<Value> {
        let entries = module.entries.iter().enumerate().filter(|(_, entry)| entry.kind == kind);
        entries.map(|(position, it)| json!({ "label": it.name, "doc": it.doc, "entry": position })).collect()
    };
    json!({
        "params": scene.params().iter().map(param).collect::<Vec<_>>(),
        "buttons": labelled(EntryKind::Button),
        "tools": labelled(EntryKind::Tool),
        "setup": scene.setup().iter().map(|(it, _)| stroke(it)).collect::<Vec<_>>(),
        "readsButtons": reads_buttons,
        "keys": keys,
        "hasOnChange": module.has_on_change(),
    })
}
