//! Measures how long hover takes in a scene of at least 1,000 lines, which is made of copies of a small solver.
//!
//! Each round edits the text, so its first hover checks the whole scene. Later ones are only looked up.

use std::time::Instant;

use vortica_services::analyse;

const LINES: usize = 1000;
const ROUNDS: usize = 25;

/// Each `@` becomes the copy's number.
const PART: &str = "\
## How fast the heat spreads.
param rate@ = 0.1 in 0..0.25
field heat@, next@: f32[64, 64] wrap
field flow@: vec2[64, 64] wrap

fn source@(p: vec2, strength = 1.0) -> f32 {
    let reach = distance(p, vec2(0.5))
    strength * exp(-reach * reach * @) * sin(time + p.x)
}

kernel step@(dt: f32) {
    forall I in heat@ {
        let carried = advect(heat@, I, dt * flow@[I])
        var change = rate@ * laplacian(heat@, I)
        if length(flow@[I]) > 1 { change *= 0.5 }
        next@[I] = carried + change + dt * source@((I + 0.5) / 64)
    }
    swap(heat@, next@)
    heat@ -= mean(heat@)
}

";

fn main() {
    let copies = LINES.div_ceil(PART.lines().count());
    let parts: String = (0..copies).map(|k| PART.replace('@', &k.to_string())).collect();
    let (mut after_edit, mut unchanged) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let calls: String = (0..copies).map(|k| format!("    step{k}(0.1{round})\n")).collect();
        let text = format!("{parts}on frame {{\n{calls}}}\n");
        for (times, name) in [(&mut after_edit, "carried"), (&mut unchanged, "change")] {
            let (offset, began) = (text.rfind(name).expect("the scene has it"), Instant::now());
            let meaning = analyse("scene.vort".as_ref(), &text).meaning(offset).expect("it is a local");
            times.push(began.elapsed().as_secs_f64() * 1e3);
            assert!(meaning.symbol.signature.ends_with(": f32"), "the scene has a mistake");
        }
    }
    for (what, mut times) in [("after an edit", after_edit), ("in unchanged text", unchanged)] {
        times.sort_by(f64::total_cmp);
        println!("hover {what}: median {:.2} ms, worst {:.2} ms", times[ROUNDS / 2], times[ROUNDS - 1]);
    }
}
