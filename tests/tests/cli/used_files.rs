//! What a used file finds in the scene, and what `--set` reaches.

use crate::support::Folder;

fn with_module(scene: &str, module: &str) -> Folder {
    let folder = Folder::with_scene(&format!("use \"module.vort\"\n{scene}"));
    std::fs::write(folder.path("module.vort"), module).unwrap();
    folder
}

#[test]
fn a_used_file_finds_in_the_scene_what_the_library_lacks() {
    let scene = "param step = 0.5\nfn hook(x) { 2 * x }\nfn sign(x) { 9 }\non start { print(total()) }";
    let folder = with_module(scene, "fn total() { hook(2) + step + sign(-3) }");
    assert_eq!(folder.call("run scene.vort --frames 0 --backend interp", 0).out, "3.5\n");
}

#[test]
fn set_replaces_the_constant_that_the_scene_sees() {
    let folder =
        with_module("const N = 1\non start { print(N, inner(), M) }", "const N = 2\nconst M = 3\nfn inner() { N }");
    assert_eq!(folder.call("run scene.vort --frames 0 --backend interp --set N=7 --set M=8", 0).out, "7 2 8\n");
}

#[test]
fn fields_and_parameters_need_names_of_their_own() {
    assert!(
        with_module("field u: f32", "param u = 1").call("check scene.vort", 1).err.contains("`u` is declared twice")
    );
}

#[test]
fn the_fields_and_parameters_of_a_named_module_go_by_its_name() {
    let folder = Folder::with_scene(
        "use \"module.vort\" as grid\nfield u: f32[2]\non start { grid.u.mass = grid.gain }\non frame { print(u[1]) }",
    );
    let module = "struct Grain { mass: f32 }\nparam gain = 1\nfield u: Grain[2]";
    std::fs::write(folder.path("module.vort"), module).unwrap();
    folder.call("run scene.vort --frames 0 --backend cpu --set grid.gain=3 --save grid.u.mass=mass.npy", 0);
    assert_eq!(folder.call("run scene.vort --frames 1 --backend cpu --load u=mass.npy", 0).out, "3.0\n");

    std::fs::write(folder.path("scene.vort"), "use \"module.vort\" as grid\non frame { print(grid.u[1].mass) }")
        .unwrap();
    assert_eq!(folder.call("run scene.vort --frames 1 --backend cpu --load grid.u.mass=mass.npy", 0).out, "3.0\n");
}
