//! Data that a field's type cannot hold.

use crate::support::Folder;

#[test]
fn numbers_beyond_f32_are_refused_and_load_into_f64() {
    for (numbers, shown) in [("1\n-2e39\n", "-2e39"), ("1e-50\n0\n", "1e-50")] {
        for (ty, status) in [("f32", 1), ("f64", 0)] {
            let folder = Folder::with_scene(&format!("field a: {ty}[2] from \"a.csv\""));
            std::fs::write(folder.path("a.csv"), numbers).unwrap();
            let call = folder.call("run scene.vort --backend cpu", status);
            assert_eq!(
                call.err.contains(&format!("a.csv: it holds {shown}, which needs `f64`")),
                status == 1,
                "{call:?}"
            );
        }
    }
}

#[test]
fn only_the_largest_finite_number_must_fit_an_f32() {
    let tiny = format!("{:e}", f64::from(1e-42f32));
    let refused = [("1.5\n-1e39\ninf", 1), ("0\n1e-50\n1e-60", 1)];
    for (numbers, status) in
        refused.into_iter().chain(["0.0", "1.5\n1e-300", "nan\ninf", "3.4028235e38", &tiny].map(|it| (it, 0)))
    {
        let folder = Folder::with_scene("field a: f32[_] from \"a.csv\"");
        std::fs::write(folder.path("a.csv"), numbers).unwrap();
        folder.call("run scene.vort --frames 1 --backend cpu", status);
    }
}
