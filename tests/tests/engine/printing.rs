//! What `print` gives, and in which order.

use std::collections::BTreeSet;

use crate::support::{BACKENDS, engine, run};

#[test]
fn lines_come_in_the_order_of_their_statements() {
    let scene = r#"
field x: i32[3]
on start { print("start") }
on frame {
    print("frame", frame)
    forall i in x { x[i] += i; if i == 2 { print("inside", x[i]) } }
    for i in 1..3 { print("after", x[i]) }
    print("end")
}
"#;
    for backend in BACKENDS {
        let mut simulation = run(&engine(backend), scene, 2);
        assert_eq!(
            simulation.take_output().join(", "),
            "start, frame 0, inside 2, after 1, after 2, end, frame 1, inside 4, after 2, after 4, end"
        );
        assert!(simulation.take_output().is_empty());
    }
}

#[test]
fn a_frame_keeps_a_thousand_lines_and_counts_the_rest() {
    for backend in BACKENDS {
        let lines = run(&engine(backend), "on frame { forall i in 0..1234 { print(i) } }", 2).take_output();
        assert_eq!(lines.len(), 2 * 1001);
        for frame in lines.chunks(1001) {
            let kept: BTreeSet<u32> = frame[..1000].iter().map(|line| line.parse().unwrap()).collect();
            assert!(kept.len() == 1000 && kept.last() < Some(&1234));
            assert_eq!(frame[1000], "(234 more lines were dropped in this frame)");
        }
    }
}
