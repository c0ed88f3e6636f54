//! Tensors and the patterns assembled from them outlast a reload, and a steady frame takes nothing from the host.

use vortica_runtime::{Backend, Error, Reload};
use vortica_services::gpu_counters;

use crate::support::{BACKENDS, advance, compile, engine, numbers, run};

const SCENE: &str = "
field A, C: f32[2, 2] csr
field B: f32[2, 2] csc
formula add: C[i, j] = A[i, j] + B[i, j]
on start { insert(A[0, 1], 1); insert(B[1, 0], 10); pack(A); pack(B); add.assemble() }
on frame { A[0, 1] += 1; add.compute() }
";

#[test]
fn a_pattern_stays_assembled_over_a_reload() {
    for engine in BACKENDS.map(engine) {
        let mut simulation = run(&engine, SCENE, 1);
        let program = engine.prepare(&compile(&format!("field more: f32[9]{SCENE}"))).unwrap();
        assert_eq!(simulation.reload(program).unwrap(), Reload::Filled { new: vec!["more".into()], kept: 3 });
        advance(&mut simulation, 1);
        assert_eq!(numbers(&mut simulation, "C"), [0.0, 3.0, 10.0, 0.0]);
    }
}

#[test]
fn writing_an_operand_makes_the_pattern_stale() {
    for engine in BACKENDS.map(engine) {
        let mut simulation = run(&engine, SCENE, 0);
        simulation.write("A", &[4.0, 5.0, 0.0, 0.0]).unwrap();
        assert_eq!(numbers(&mut simulation, "A"), [4.0, 5.0, 0.0, 0.0]);
        let outcome = simulation.step().and_then(|()| simulation.finish());
        assert!(
            matches!(&outcome, Err(Error::Fault(fault)) if fault.message.contains("`A` has changed")),
            "{outcome:?}"
        );
    }
}

#[test]
fn computing_is_one_submission_and_reads_nothing_back() {
    let mut simulation = run(&engine(Backend::Gpu), SCENE, 1);
    // A busy machine makes a frame long, and a long frame is cut up on purpose.
    let submissions = (0..20).map(|_| {
        let before = gpu_counters(&simulation).unwrap();
        simulation.step().and_then(|()| simulation.finish()).unwrap();
        let after = gpu_counters(&simulation).unwrap();
        assert_eq!(after, vortica_services::GpuCounters { submissions: after.submissions, ..before });
        after.submissions - before.submissions
    });
    assert_eq!(submissions.min(), Some(1));
}
