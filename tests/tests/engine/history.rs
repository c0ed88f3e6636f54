//! Rewinding, takes, pinned fields, and looking into fields.

use vortica_runtime::{Action, Backend, Controls, Error, Simulation, Take};
use vortica_services::{History, Window, read_window, readouts, statistics, window_on_stored};

use crate::support::{BACKENDS, advance, compile, engine, numbers, run};

const WALK: &str = "\
param step = 1.0
field x: f32[300, 2]
on frame { x += step * random() + f32(mouse.pressed) + sqrt(step) }
draw image(x)
";

#[test]
fn a_rewound_run_repeats_itself_and_the_history_stays_in_its_budget() {
    for backend in BACKENDS {
        let (mut simulation, mut history) = (run(&engine(backend), WALK, 0), History::new(10 * 2400));
        for _ in 0..40 {
            history.keep(&mut simulation).unwrap();
            advance(&mut simulation, 1);
        }
        let frames: Vec<i32> = history.snapshots().iter().map(|snapshot| snapshot.frame()).collect();
        assert!(frames.len() == 10 && frames[0] == 0 && frames[9] == 39, "{frames:?}");
        let (end, middle) = (numbers(&mut simulation, "x"), history.nearest(20).unwrap());
        simulation.restore(middle).unwrap();
        advance(&mut simulation, 40 - middle.frame() as usize);
        assert_eq!(numbers(&mut simulation, "x"), end);
    }
}

#[test]
fn a_saved_take_repeats_the_run_from_where_it_began() {
    let folder = tempfile::tempdir().unwrap();
    let mut live = run(&engine(Backend::Cpu), WALK, 3);
    let mut take = Take::from_here(&mut live).unwrap();
    for action in [
        Action::Set("step".into(), vec![0.25]),
        Action::Hold(Controls { mouse_left: true, ..Controls::default() }.into()),
    ] {
        take.record(&live, Some(&action));
        live.act(&action).unwrap();
        advance(&mut live, 2);
        take.record(&live, None);
    }
    take.save(&folder.path().join("a.take")).unwrap();
    let take = Take::load(&folder.path().join("a.take")).unwrap();
    let mut again = Simulation::new(live.program().clone());
    take.begin(&mut again).unwrap();
    (0..take.frames()).for_each(|_| take.step(&mut again).unwrap());
    assert_eq!((again.frame(), numbers(&mut again, "x")), (7, numbers(&mut live, "x")));
}

#[test]
fn a_pinned_field_outlasts_a_new_start_and_a_reset() {
    let text = |first: i32| {
        format!("field walls, flow: i32[2]\non start {{ walls = {first}; flow = {first} }}\non frame {{ walls += 1 }}")
    };
    for engine in BACKENDS.map(engine) {
        let mut simulation = run(&engine, &text(1), 2);
        simulation.pin(vec!["walls".into()]);
        simulation.reload(engine.prepare(&compile(&text(7))).unwrap()).unwrap();
        simulation.start().unwrap();
        assert_eq!([numbers(&mut simulation, "walls"), numbers(&mut simulation, "flow")], [[3.0; 2], [7.0; 2]]);
    }
}

#[test]
fn a_reload_reads_a_data_file_again_once_it_has_changed() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), engine(Backend::Cpu));
    let program = |numbers: &str| {
        std::fs::write(folder.path().join("a.csv"), numbers).unwrap();
        let text = "field given: i32[_] from \"a.csv\"\nfield kept: i32\non frame { kept += 1 }";
        engine
            .prepare(
                &vortica_runtime::Scene::compile(&folder.path().join("a.vort"), text, &Default::default()).unwrap(),
            )
            .unwrap()
    };
    let mut simulation = Simulation::new(program("1\n2\n"));
    simulation.start().and_then(|()| simulation.step()).unwrap();
    simulation.reload(program("30\n40\n")).unwrap();
    assert_eq!((numbers(&mut simulation, "given"), numbers(&mut simulation, "kept")), (vec![30.0, 40.0], vec![1.0]));
}

#[test]
fn nothing_goes_on_from_a_frame_that_was_cut_off_while_it_could_rebuild_a_tensor() {
    let text = "field A: f32[9, 9] csr\non frame { for _ in 0..2_000_000_000 { insert(A[1, 2], 1); pack(A) } }";
    let mut simulation = run(&engine(Backend::Cpu), text, 0);
    let (canceller, stepping) = (simulation.canceller(), std::thread::spawn(move || (simulation.step(), simulation)));
    while !stepping.is_finished() {
        canceller.cancel();
        std::thread::yield_now();
    }
    let (outcome, mut simulation) = stepping.join().unwrap();
    assert!(matches!((outcome, simulation.read("A")), (Err(Error::Cancelled), Err(Error::NotMaterialized))));
}

#[test]
fn figures_windows_and_readouts_see_through_any_layout() {
    let text = "\
layout dense(i: 2, j: 2) { dense(j: 3, i: 2) { field v: vec2 } }
layout pointer(i: 1000, j: 1000) { dense(i: 2, j: 2) { field far: f32 } }
on start { v = [vec2(i, 10 * j) for i, j in v]; v[0, 0].x = inf; far[1500, 700] = 4 }
view 0..4, 0..6
draw image(v.y)";
    for backend in BACKENDS {
        let mut simulation = run(&engine(backend), text, 0);
        let figures = statistics(&mut simulation, "v").unwrap();
        assert_eq!((figures.min, figures.max, figures.mean, figures.not_finite), (0.0, 50.0, 636.0 / 47.0, 1));
        let window = Window { origin: vec![3, 4], size: [2, 2], step: 1, scalar: 1, is_projected: false };
        assert_eq!(read_window(&mut simulation, "v", &window).unwrap(), [Some(40.0), Some(50.0), None, None]);
        let window = window_on_stored(&mut simulation, "far", 100).unwrap();
        assert_eq!(
            read_window(&mut simulation, "far", &window).unwrap().into_iter().flatten().collect::<Vec<_>>(),
            [4.0, 0.0, 0.0, 0.0]
        );
        let readouts = readouts(&mut simulation, [3.5, 1.5], 0.1).unwrap();
        assert_eq!((&*readouts[0].place, &readouts[0].values[..]), ("v[3, 1]", &[3.0, 10.0][..]));
    }
}

#[test]
fn without_snapshots_the_search_for_a_nan_still_replays_what_was_done() {
    let (mut live, mut history) = (run(&engine(Backend::Cpu), WALK, 0), History::new(0));
    history.keep_up(&mut live).unwrap();
    advance(&mut live, 2);
    let action = Action::Set("step".into(), vec![4.0]);
    history.record(&live, &action);
    live.act(&action).unwrap();
    advance(&mut live, 2);
    let (take, mut again) = (history.up_to_first_nan(&live), Simulation::new(live.program().clone()));
    take.begin(&mut again).unwrap();
    (0..take.frames()).for_each(|_| take.step(&mut again).unwrap());
    assert_eq!(numbers(&mut again, "x"), numbers(&mut live, "x"));
}

#[test]
fn a_snapshot_of_a_paused_frame_is_renewed_after_a_change() {
    let (mut live, mut history) = (run(&engine(Backend::Cpu), WALK, 3), History::new(1 << 20));
    history.keep(&mut live).unwrap();
    let action = Action::Set("step".into(), vec![4.0]);
    history.record(&live, &action);
    live.act(&action).and_then(|()| history.keep(&mut live)).unwrap();
    let mut again = Simulation::new(live.program().clone());
    again.restore(history.nearest(3).unwrap()).unwrap();
    assert_eq!((history.snapshots().len(), again.param_values()[0][0].as_f64()), (1, 4.0));
}
