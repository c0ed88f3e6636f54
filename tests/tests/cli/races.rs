//! `--check-races`, and the loops that need no copy.

use vortica_tests::{in_repository, vortica};

use crate::support::{Folder, ended_with};

const FIELDS: &str = "field to: i32[6]\nfield a: f32[4]\non start { to = [i % 4 for i in to] }\n";

fn race(body: &str) -> String {
    let folder = Folder::with_scene(&format!("{FIELDS}on frame {{ forall i in 1..6 {{\n{body}\n}} }}"));
    folder.call("run scene.vort --frames 1 --backend interp", 0);
    folder.call("run scene.vort --frames 1 --backend interp --check-races", 1).err
}

#[test]
fn a_race_that_only_data_shows_is_reported_with_both_iterations_and_lines() {
    let message = race("let old = a[to[i]]\na[to[i]] = cos(old)");
    let expected =
        "the iteration i = 1 writes a[1] at scene.vort:6:1, and the iteration i = 5 reads a[1] at scene.vort:5:11";
    assert!(message.contains(expected), "{message}");
    assert!(race("a[to[i]] = i").contains("i = 1 writes a[1] at scene.vort:5:1, and the iteration i = 5 writes"));
    assert!(race("a[to[i]] += 1\na[to[i]] *= 2").contains("updates a[1]"));
}

#[test]
fn what_has_one_meaning_is_no_race() {
    for body in ["a[to[i]] = 1", "a[to[i]] = a[to[i]] + i", "a[to[i]] *= 2", "atomic_max(a[to[i]], i)"] {
        let folder = Folder::with_scene(&format!("{FIELDS}on frame {{ forall i in 1..6 {{ {body} }} }}"));
        folder.call("run scene.vort --frames 1 --check-races", 0);
    }
    let cases = ["test", "--check-races", "updates.vort", "shared_elements.vort"];
    ended_with(0, vortica(&in_repository("tests/cases/right"), &cases));
}

#[test]
fn a_flat_index_that_is_each_iterations_own_takes_no_atomic() {
    let loops =
        "forall k in 0..4096 { u[k // 64, k % 64] *= 2 }\nforall i, j in u { v[64 * i + j] = v[64 * i + j] + 1 }";
    let folder = Folder::with_scene(&format!("field u: f32[64, 64]\nfield v: f32[4096]\non frame {{ {loops} }}"));
    let ir = folder.call("emit scene.vort --stage ir", 0).out;
    assert!(ir.contains("store v") && !ir.contains("atomic"), "{ir}");
}

#[test]
fn only_a_loop_whose_iterations_meet_reads_a_copy() {
    let launches = |body: &str| {
        let folder =
            Folder::with_scene(&format!("field u: f32[64, 64] wrap\non frame {{ for colour in 0..2 {{ {body} }} }}"));
        let ir = folder.call("emit scene.vort --stage ir --kernel frame", 0).out;
        assert!(!ir.contains("atomic"), "{ir}");
        ir.matches("kernel(").count()
    };
    assert_eq!(launches("forall I in u { u[I] += laplacian(u, I) }"), 2);
    for sweep in [
        "forall i, j in u { if (i + j) % 2 == colour { u[i, j] = u[i, j] + laplacian(u, ivec2(i, j)) / 4 } }",
        "forall i, k in 0..64, 0..32 { let j = 2 * k + (i + colour & 1); u[i, j] = u[i, j] + u[i - 1, j] + u[i, j + 1] }",
        "forall i in 0..64 { for j in (i + colour) % 2..64 by 2 { u[i, j] = u[i + 1, j] + u[i, j - 1] } }",
        "forall i, j in u { if i == 0 { u[i, j] = u[1, j] } }",
    ] {
        assert_eq!(launches(sweep), 1, "{sweep}");
    }
}
