//! Measures how long hover takes in a scene of at least 1,000 lines, which is made of copies of a small solver.
//!
//! Each round edits the text, checks it as the language server does after an edit, and then hovers over a name.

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
    let (mut checks, mut hovers) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let calls: String = (0..copies).map(|k| format!("    step{k}(0.1{round})\n")).collect();
        let text = format!("{parts}on frame {{\n{calls}}}\n");
        let (offset, began) = (text.rfind("carried").expect("the scene has it"), Instant::now());
        analyse("scene.vort".as_ref(), &text).prepare();
        let checked = Instant::now();
        let meaning = analyse("scene.vort".as_ref(), &text).meaning(offset).expect("it is a local");
        hovers.push(checked.elapsed().as_secs_f64() * 1e3);
        checks.push((checked - began).as_secs_f64() * 1e3);
        assert_eq!(meaning.symbol.signature, "let carried: f32");
    }
    for (what, mut times) in [("the check after an edit", checks), ("hover", hovers)] {
        times.sort_by(f64::total_cmp);
        println!("{what}: median {:.2} ms, worst {:.2} ms", times[ROUNDS / 2], times[ROUNDS - 1]);
    }
}
