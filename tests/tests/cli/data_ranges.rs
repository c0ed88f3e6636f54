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
