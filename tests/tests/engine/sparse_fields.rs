//! Sparse fields are read, written, drawn, and kept over a reload in any layout.

use vortica_runtime::{Backend, Error, Reload};
use vortica_services::Painter;

use crate::support::{BACKENDS, GPU, advance, compile, engine, numbers, run};

const LAYOUTS: [&str; 6] = [
    "layout pointer(i: 4, j: 3) capacity 5 { dense(i: 3, j: 4) { field u: f32 } }",
    "layout pointer(i: 2) { pointer(i: 2, j: 2) capacity 6 { bitmasked(i: 3, j: 6) { field u: f32 } } }",
    "field u: f32[12, 12]",
    "layout bitmasked(i: 12, j: 12) { field u: f32 }",
    "layout dense(i: 3, j: 3) { dense(i: 4, j: 4) { field u: f32 } }",
    "layout pointer(i: 12, j: 12) { field u: f32 }",
];
const CODE: &str = "
on start { u[1, 2] = 5 }
on frame { u[11, frame] = 1; forall I in u { u[I] *= 2 } }
";

/// What `CODE` leaves in `u`.
fn after(frames: usize) -> Vec<f64> {
    let mut u = vec![0.0; 144];
    u[14] = f64::from(5 << frames);
    (0..frames).for_each(|frame| u[132 + frame] = f64::from(1 << (frames - frame)));
    u
}

#[test]
fn a_reload_keeps_the_elements_from_layout_to_layout() {
    for engine in BACKENDS.map(engine) {
        let mut simulation = run(&engine, &format!("{}{CODE}", LAYOUTS[0]), 1);
        for (frames, layout) in (1..).zip(LAYOUTS.iter().chain(&LAYOUTS[..1])) {
            let program = engine.prepare(&compile(&format!("{layout}{CODE}"))).unwrap();
            assert_eq!(simulation.reload(program).unwrap(), Reload::Kept { fields: 1 }, "{layout}");
            assert_eq!(numbers(&mut simulation, "u"), after(frames), "{layout}");
            advance(&mut simulation, 1);
        }
    }
}

#[test]
fn a_reload_into_too_small_a_pool_loses_nothing() {
    for engine in BACKENDS.map(engine) {
        let mut simulation = run(&engine, &format!("{}{CODE}", LAYOUTS[0]), 2);
        let smaller = compile(&format!("{}{CODE}", LAYOUTS[0].replace("capacity 5", "capacity 1")));
        let refused = simulation.reload(engine.prepare(&smaller).unwrap()).unwrap_err();
        assert!(refused.to_string().contains("pool of `u`"), "{refused}");
        advance(&mut simulation, 1);
        assert_eq!(numbers(&mut simulation, "u"), after(3));
    }
}

#[test]
fn a_new_field_leaves_cells_and_lists_as_they_were() {
    let scene = "
layout pointer(i: 4) { dense(i: 2) { field u: i32 } }
layout pointer(i: 2) { dynamic(k: 4) { field items: i32 } }
field counts: ivec2
on start { u[0] = 1; append(items[0], 7) }
on frame {
    if frame == 0 { deactivate(u[0]); u[7] = 0; clear(items[0]); append(items[1], 0); append(items[1], 0) }
    counts = ivec2(active_count(u) + 10 * i32(is_active(u[7])), len(items[0]) + 10 * len(items[1]))
}";
    for engine in BACKENDS.map(engine) {
        let mut simulation = run(&engine, scene, 1);
        simulation.reload(engine.prepare(&compile(&format!("field more: f32{scene}"))).unwrap()).unwrap();
        advance(&mut simulation, 1);
        assert_eq!(numbers(&mut simulation, "counts"), [12.0, 20.0]);
    }
}

#[test]
fn a_full_pool_or_list_damages_nothing() {
    let scene = "
layout pointer(i: 100) capacity 2 { field u: i32 }
layout dense(i: 2) { dynamic(k: 2) { field items: i32 } }
on start { u[3] = 3; u[99] = 99; append(items[0], 1); append(items[0], 2); append(items[1], 3) }
on button \"pool\" { forall i in 4..99 { u[i] = -1 } }
on button \"list\" { forall i in 0..99 { append(items[0], -1) } }";
    for (engine, (button, name)) in BACKENDS
        .into_iter()
        .flat_map(|backend| [("pool", "`u`"), ("list", "items[0]")].map(|case| (engine(backend), case)))
    {
        let mut simulation = run(&engine, scene, 0);
        let outcome = simulation.press(button).and_then(|()| simulation.finish());
        assert!(matches!(&outcome, Err(Error::Fault(fault)) if fault.message.contains(name)), "{outcome:?}");
        assert_eq!(numbers(&mut simulation, "u").iter().sum::<f64>(), 102.0);
        assert_eq!(numbers(&mut simulation, "items"), [1.0, 2.0, 3.0, 0.0]);
    }
}

#[test]
fn a_huge_sparse_field_and_an_expression_are_drawn() {
    let scene = "
layout pointer(i: 64, j: 64) capacity 4 { dense(i: 64, j: 64) { field u: f32 } }
on start { forall i, j in 0..128, 3968..4096 { u[i, j] = 0.5 } }
draw image(2 * u, colormap: \"gray\", range: 0..1, smooth: false)";
    for engine in [Backend::Cpu, Backend::Gpu].map(engine) {
        let (mut simulation, mut painter) = (run(&engine, scene, 0), Painter::new(&GPU, Default::default()));
        let canvas = painter.canvas(64, 64).unwrap();
        painter.draw(&mut simulation, &Default::default(), &canvas).unwrap();
        let pixels = painter.read(&canvas).wait().unwrap();
        let white = pixels.chunks(4).enumerate().filter(|(_, pixel)| pixel[0] > 200).map(|(position, _)| position);
        assert_eq!(white.collect::<Vec<_>>(), [0, 1, 64, 65]);
    }
}

#[test]
fn a_field_beyond_one_binding_is_refused_on_the_gpu_by_name() {
    let scene = compile("field small: f32[4]\nfield vast: f32[40000, 40000]");
    let refused = engine(Backend::Gpu).prepare(&scene).err();
    assert!(matches!(&refused, Some(Error::Unsupported(why)) if why.contains("`vast`")), "{refused:?}");
    let program = engine(Backend::Gpu).with_backend(Backend::Auto).prepare(&scene).unwrap();
    assert!(program.backend_name() == "CPU" && program.fallback_reason().is_some());
}

#[test]
fn kernels_go_on_activating_in_a_pool_that_the_host_has_filled() {
    // More elements than the host activates at once, and room for just the two cells that the frame adds.
    let scene = "
layout pointer(i: 30000) capacity 20002 { bitmasked(i: 3) { field u: i32 } }
field count: i32
on frame { u[1] = -1; u[70000] = -1; u[89999] = -1; count = active_count(u) }";
    let mut u: Vec<f64> = (0..90000).map(|i| if i < 60000 && i % 3 != 1 { f64::from(i + 1) } else { 0.0 }).collect();
    let written = u.clone();
    (u[1], u[70000], u[89999]) = (-1.0, -1.0, -1.0);
    for engine in BACKENDS.map(engine) {
        let mut simulation = run(&engine, scene, 0);
        simulation.write("u", &written).unwrap();
        advance(&mut simulation, 1);
        assert_eq!(numbers(&mut simulation, "count"), [40003.0]);
        assert!(numbers(&mut simulation, "u") == u);
        let refused = simulation.write("u", &vec![1.0; 90000]).unwrap_err();
        assert!(refused.to_string().contains("pool of `u`"), "{refused}");
    }
}
