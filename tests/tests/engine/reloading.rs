//! A reload keeps all state that still has a meaning.

use vortica_runtime::{Backend, Engine, Error, Reload, Simulation};

use crate::support::{advance, compile, engine, numbers, run};

const SCENE: &str = "\
param gain = 1.0
field a, b: f32[4]
fn first(i: i32) -> f32 { 10 * i }
on start { forall i in a { a[i] = first(i) } }
on frame {
    forall i in a { b[i] = a[i] + gain }
    swap(a, b)
}
";
const AT_START: [f64; 4] = [0.0, 10.0, 20.0, 30.0];

/// `SCENE`, running while its text is edited.
struct Live {
    engine: Engine,
    simulation: Simulation,
    text: String,
}

impl Live {
    fn edit(&mut self, old: &str, new: &str) -> Reload {
        assert!(self.text.contains(old));
        self.text = self.text.replace(old, new);
        self.simulation.reload(self.engine.prepare(&compile(&self.text)).unwrap()).unwrap()
    }

    #[track_caller]
    fn expect(&mut self, field: &str, gained: f64) {
        assert_eq!(numbers(&mut self.simulation, field), AT_START.map(|first| first + gained));
    }

    /// The state of the first three frames is there, and the run goes on from it.
    #[track_caller]
    fn expect_all_kept(&mut self) {
        assert_eq!(self.simulation.frame(), 3);
        self.expect("a", 3.0);
        self.expect("b", 2.0);
        advance(&mut self.simulation, 1);
        self.expect("a", 4.0);
    }
}

/// An odd number of swaps leaves each field in the other's memory.
fn after_three_frames() -> impl Iterator<Item = Live> {
    [Backend::Cpu, Backend::Gpu].into_iter().map(engine).map(|engine| Live {
        simulation: run(&engine, SCENE, 3),
        engine,
        text: SCENE.into(),
    })
}

#[test]
fn new_code_runs_on_the_old_fields() {
    for mut live in after_three_frames() {
        assert_eq!(live.edit("+ gain", "+ 100 * gain"), Reload::Kept { fields: 2 });
        live.expect("a", 3.0);
        live.expect("b", 2.0);
        advance(&mut live.simulation, 1);
        live.expect("a", 103.0);
        assert_eq!(live.simulation.frame(), 4);
    }
}

#[test]
fn fields_are_kept_in_a_new_layout() {
    for mut live in after_three_frames() {
        let tiled = "layout dense(i: 2) { dense(i: 2) { field a, b: f32 } }";
        assert_eq!(live.edit("field a, b: f32[4]", tiled), Reload::Kept { fields: 2 });
        live.expect_all_kept();
    }
}

#[test]
fn fields_are_kept_in_a_new_order() {
    for mut live in after_three_frames() {
        assert_eq!(live.edit("field a, b", "field b, a"), Reload::Kept { fields: 2 });
        live.expect_all_kept();
    }
}

#[test]
fn moving_lines_does_not_run_on_start() {
    for mut live in after_three_frames() {
        assert_eq!(live.edit("fn first", "\n# A remark.\n\n  fn first"), Reload::Kept { fields: 2 });
        live.expect_all_kept();
    }
}

#[test]
fn a_parameter_keeps_its_value_until_its_default_changes() {
    for mut live in after_three_frames() {
        live.simulation.set_param("gain", &[5.0f32.into()]).unwrap();
        live.edit("param gain", "param other = 9.0\nparam gain");
        advance(&mut live.simulation, 1);
        live.expect("a", 3.0 + 5.0);
        live.edit("gain = 1.0", "gain = 2.0");
        advance(&mut live.simulation, 1);
        live.expect("a", 3.0 + 5.0 + 2.0);
    }
}

#[test]
fn a_new_field_leaves_the_others_as_they_were() {
    for mut live in after_three_frames() {
        assert_eq!(live.edit("field a", "field c: i32[2]\nfield a"), Reload::Filled { new: vec!["c".into()], kept: 2 });
        assert_eq!(numbers(&mut live.simulation, "c"), [0.0, 0.0]);
        live.expect_all_kept();
    }
}

#[test]
fn a_changed_on_start_runs() {
    for mut live in after_three_frames() {
        assert_eq!(live.edit("= first(i)", "= first(i) + 7"), Reload::RanStart);
        live.expect("a", 7.0);
        assert_eq!(live.simulation.frame(), 0);
    }
}

#[test]
fn a_change_in_what_on_start_calls_runs_it() {
    for mut live in after_three_frames() {
        assert_eq!(live.edit("10 * i", "10 * i + 7"), Reload::RanStart);
        live.expect("a", 7.0);
    }
}

#[test]
fn a_changed_shape_restarts() {
    for mut live in after_three_frames() {
        assert_eq!(live.edit("f32[4]", "f32[3]"), Reload::Restarted("a".into()));
        assert_eq!(numbers(&mut live.simulation, "a"), AT_START[..3]);
        assert_eq!(numbers(&mut live.simulation, "b"), [0.0; 3]);
        assert_eq!(live.simulation.frame(), 0);
    }
}

#[test]
fn a_reload_clears_a_fault() {
    for mut live in after_three_frames() {
        live.edit("swap(a, b)", "assert a[0] < 0");
        for _ in 0..2 {
            let outcome = live.simulation.step().and_then(|()| live.simulation.finish());
            assert!(matches!(outcome, Err(Error::Fault(fault)) if fault.location.line == 7 && fault.frame == 3));
        }
        assert_eq!(live.edit("assert a[0] < 0", "swap(a, b)"), Reload::Kept { fields: 2 });
        advance(&mut live.simulation, 1);
        live.expect("a", 4.0);
    }
}

#[test]
fn adam_remembers_its_slopes_through_a_reload() {
    let text = "field x: f32[2]\non frame { adam(x, grad(sum((x - 1) ** 2), x), 0.5) }\n";
    for engine in [Backend::Cpu, Backend::Gpu].map(engine) {
        let mut unbroken = run(&engine, text, 6);
        let mut live = Live { simulation: run(&engine, text, 3), engine, text: text.into() };
        live.edit("0.5) }", "0.5); print(1) }");
        advance(&mut live.simulation, 3);
        assert_eq!(numbers(&mut live.simulation, "x"), numbers(&mut unbroken, "x"));
    }
}
