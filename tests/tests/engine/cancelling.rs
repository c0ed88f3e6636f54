//! Another thread can stop a frame, and the simulation lives on.

use std::sync::atomic::{AtomicBool, Ordering};

use vortica_runtime::Error;

use crate::support::{BACKENDS, advance, engine, numbers, run};

const SCENE: &str = "\
param passes: i32 = 2_000_000_000
field x: i32[100]
on frame { for _ in 0..passes { forall i in x { x[i] += 1 } } }
";

#[test]
fn an_endless_frame_is_cancelled() {
    for backend in BACKENDS {
        let mut simulation = run(&engine(backend), SCENE, 0);
        let (canceller, has_returned) = (simulation.canceller(), AtomicBool::new(false));
        let outcome = std::thread::scope(|scope| {
            // Again and again, since a request before the frame begins does nothing.
            scope.spawn(|| {
                while !has_returned.load(Ordering::Relaxed) {
                    canceller.cancel();
                    std::thread::yield_now();
                }
            });
            let outcome = simulation.step();
            has_returned.store(true, Ordering::Relaxed);
            outcome
        });
        assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");

        simulation.set_param("passes", &[3.into()]).unwrap();
        simulation.write("x", &[10.0; 100]).unwrap();
        advance(&mut simulation, 1);
        assert_eq!(numbers(&mut simulation, "x"), [13.0; 100]);
    }
}

#[test]
fn cancelling_between_frames_does_nothing() {
    for backend in BACKENDS {
        let mut simulation = run(&engine(backend), &SCENE.replace("2_000_000_000", "3"), 1);
        simulation.canceller().cancel();
        advance(&mut simulation, 1);
        assert_eq!(numbers(&mut simulation, "x"), [6.0; 100]);
    }
}
