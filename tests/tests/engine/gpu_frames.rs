//! A steady frame on the GPU is at most one submission, makes no bind group and reads nothing back.

use vortica_runtime::{Backend, Error, Simulation};
use vortica_services::{Charts, GpuCounters, Painter, gpu_counters};

use crate::support::{GPU, engine, numbers, run};

const SWAPS: &str = "\
field a, b: f32[16, 16] wrap
on frame {
    for _ in 0..3 {
        forall i, j in a { b[i, j] = a[i - 1, j] + 1 }
        swap(a, b)
    }
}
draw image(a, colormap: \"gray\", range: 0..30)
";

/// Runs ten frames. The first two meet both arrangements of swapped fields.
fn expect_steady(simulation: &mut Simulation, mut after_frame: impl FnMut(&mut Simulation)) {
    for frame in 0..10 {
        let before = gpu_counters(simulation).unwrap();
        simulation.step().unwrap();
        after_frame(simulation);
        // Or the frame could wait for the next.
        simulation.finish().unwrap();
        let expected = GpuCounters { submissions: before.submissions + 1, ..before };
        if frame >= 2 {
            assert_eq!(gpu_counters(simulation), Some(expected), "in frame {frame}");
        }
    }
}

#[test]
fn short_frames_share_a_submission_and_a_fault_names_its_own() {
    let scene = "field a: i32[4]\non frame { forall i in a { assert a[i] < 70; a[i] += 1 } }";
    let mut simulation = run(&engine(Backend::Gpu), scene, 0);
    let outcome = (0..200).try_for_each(|_| simulation.step()).and_then(|()| simulation.finish());
    assert!(matches!(&outcome, Err(Error::Fault(fault)) if fault.frame == 70), "{outcome:?}");
    assert!(gpu_counters(&simulation).unwrap().submissions < simulation.frame() as u64);
    assert_eq!(numbers(&mut simulation, "a"), [70.0; 4]);
}

#[test]
fn a_fault_is_reported_in_the_frame_after_a_read() {
    let scene = "field a: i32[4]\non frame { forall i in a { assert a[i] < 5; a[i] += 1 } }";
    let mut simulation = run(&engine(Backend::Gpu), scene, 0);
    let outcome = (0..7).try_for_each(|_| simulation.step().and_then(|()| simulation.read("a").map(drop)));
    assert!(matches!(&outcome, Err(Error::Fault(fault)) if fault.frame == 5), "{outcome:?}");
}

#[test]
fn with_swaps() {
    let mut simulation = run(&engine(Backend::Gpu), SWAPS, 0);
    expect_steady(&mut simulation, |_| {});
    assert_eq!(numbers(&mut simulation, "a"), [30.0; 256]);
}

#[test]
fn when_drawn() {
    let (mut simulation, mut painter) = (run(&engine(Backend::Gpu), SWAPS, 0), Painter::new(&GPU, Default::default()));
    let canvas = painter.canvas(16, 16).unwrap();
    expect_steady(&mut simulation, |simulation| {
        painter.draw(simulation, &Default::default(), &canvas).unwrap();
    });
    assert_eq!(painter.read(&canvas).wait().unwrap()[4 * (8 * 16 + 8)..][..4], [255; 4]);
}

#[test]
fn no_layer_reads_a_field_back() {
    let mut painter = Painter::new(&GPU, Default::default());
    let canvas = painter.canvas(240, 135).unwrap();
    let paths = vortica_tests::in_repository("docs/layers").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let scenes: Vec<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "vort")).collect();
    assert!(scenes.len() >= 10);
    for path in scenes {
        let mut simulation = run(&engine(Backend::Gpu), &std::fs::read_to_string(&path).unwrap(), 0);
        let mut charts = Charts::default();
        charts.keep_up(&mut simulation).unwrap();
        let before = gpu_counters(&simulation).unwrap().readbacks;
        painter.draw(&mut simulation, &charts, &canvas).unwrap();
        assert_eq!(gpu_counters(&simulation).unwrap().readbacks, before, "{}", path.display());
        let rgba = painter.read(&canvas).wait().unwrap();
        assert!(
            rgba.chunks(4).filter(|pixel| pixel[..3].iter().any(|&level| level > 60)).count() > 300,
            "{}",
            path.display()
        );
    }
}

#[test]
fn with_a_launch_that_depends_on_data() {
    let scene = "\
field a: i32[100]
on frame {
    var total = 0
    forall i in a { total += a[i] }
    if total < 600 { forall i in a { a[i] += 1 } }
}
";
    let mut simulation = run(&engine(Backend::Gpu), scene, 0);
    expect_steady(&mut simulation, |_| {});
    assert_eq!(numbers(&mut simulation, "a"), [6.0; 100]);
}
