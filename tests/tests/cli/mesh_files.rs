//! Several fields in one file, parts of files, and the gallery's scenes on a user's own mesh.

use crate::support::Folder;

const SHAPES: &str = "
struct Grain { x: vec2, id: u8, spin: complex }
field grains: Grain[3]
field x: vec3[400]
field triangles: ivec3[800]
field heat: f64[400]
field K: mat2[2, 2] csr capacity 4
field wind: vec2[3, 2]
field wet: bool[3, 2]
on start {
    grains = [Grain(vec2(i, 0.5), 7 * i, complex(1, i)) for i in grains]
    surface_mesh([2.5 - distance(vec3(I), vec3(3.5)) for I in 0..8, 0..8, 0..8], 0, x, triangles)
    heat, wind, wet = x.y, [vec2(I) for I in wind], [I.x == 1 for I in wet]
    insert(K[1, 0], mat2(1, 2, 3, 4))
    pack(K)
}
";

fn assert_holds(folder: &Folder, fields: &str, law: &str) {
    std::fs::write(folder.path("back.vort"), format!("{fields}\ntest \"back\" {{ assert {law} }}")).unwrap();
    folder.call("test back.vort --backend cpu", 0);
}

#[test]
fn what_is_saved_together_loads_by_its_names() {
    let folder = Folder::with_scene(SHAPES);
    let saves = "--save grains=g.csv --save grains=g.npz --save grains=g.vtp --save x,triangles,heat=m.vtu.gz \
                 --save x,triangles=m.stl --save K=K.mtx --save wind,wet=w.vti";
    for backend in ["cpu", "gpu"] {
        folder.call(&format!("run scene.vort --frames 1 --backend {backend} {saves}"), 0);
        for file in ["g.csv", "g.npz", "g.vtp"] {
            let fields = format!("struct G {{ id: i32, spin: complex, x: vec2 }}\nfield g: G[_] from \"{file}\"");
            assert_holds(&folder, &fields, "g[2].id == 14 and g[2].spin.im == 2 and all(g[1].x == vec2(1, 0.5))");
        }
        let fields = "field x: vec3[_] from \"m.vtu.gz\"\nfield heat: f64[_] from \"m.vtu.gz#heat\"\n\
                      field t: ivec3[_] from \"m.stl\"\nfield K: f32[_, _] from \"K.mtx\"\n\
                      field wind: vec2[_, _] from \"w.vti#wind\"\nfield wet: bool[3, 2] from \"w.vti#wet\"";
        // Euler's formula holds only without the unused ends of the fields.
        let law = "len(t) == 2 * len(x) - 4 and all(heat == x.y) and K[3, 0] == 3 and wind[2, 1].x == 2 and wet[1, 0]";
        assert_holds(&folder, fields, law);
    }
}

#[test]
fn fields_that_do_not_go_together_are_refused_before_the_run() {
    let folder = Folder::with_scene(SHAPES);
    for (save, why) in [
        ("x,heat=a.npy", "holds one field"),
        ("x=a.stl", "points and triangles"),
        ("heat,x=a.vtu", "begins with its points"),
        ("x,triangles,grains.id=a.vtu", "for each point or for each cell"),
        ("x,x=a.npz", "named twice"),
        ("wind,x=a.vti", "differ in shape"),
    ] {
        let call = folder.call(&format!("run scene.vort --frames 1 --backend cpu --save {save}"), 2);
        assert!(call.err.contains(why), "{call:?}");
    }
}

#[test]
fn a_series_for_paraview_lists_its_times_even_after_a_fault() {
    let folder = Folder::with_scene("field u: f32[2]\non frame { assert frame < 3 }");
    folder.call("run scene.vort --frames 9 --backend cpu --save u=out/a&b_%02d.vti", 1);
    let list = std::fs::read_to_string(folder.path("out/a&b.pvd")).unwrap();
    assert!(
        list.matches("<DataSet").count() == 3 && list.contains(r#"timestep="0.05" part="0" file="a&amp;b_02.vti""#),
        "{list}"
    );
}

#[test]
fn one_load_replaces_a_built_in_mesh_in_every_field() {
    let folder = Folder::with_scene("");
    let corners = "0 0 0 2 0 0 2 1 0 0 1 0 0 0 1 2 0 1 2 1 1 0 1 1";
    let cells = "CELLS 1 9\n8 0 1 2 3 4 5 6 7\nCELL_TYPES 1\n12\n";
    let brick = format!(
        "# vtk DataFile Version 3.0\nA brick\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 8 float\n{corners}\n{cells}"
    );
    std::fs::write(folder.path("brick.vtk"), brick).unwrap();
    for (scene, faces) in [("bracket", "skin"), ("tunnel", "triangles"), ("drape", "triangles")] {
        folder.call(
            &format!("run {scene} --frames 2 --stop-on-nan --backend cpu --load x=brick.vtk --save {faces}=t.csv"),
            0,
        );
        assert_eq!(std::fs::read_to_string(folder.path("t.csv")).unwrap().lines().count(), 1 + 12);
    }
}

#[test]
fn the_lines_for_a_dropped_file_of_any_kind_compile_and_draw() {
    let folder = Folder::with_scene(&format!(
        "{SHAPES}\nfield cube: f32[4, 4, 4]\nfield z: complex[4, 5]\nfield one: f32\ndraw particles(x)"
    ));
    let saves = [
        "heat=a.csv",
        "x=a.npy",
        "wind=b.npy",
        "z=c.npy",
        "one=d.npy",
        "cube,z=a.npz",
        "K=a.mtx",
        "cube=a.vti",
        "wind=b.vti",
        "x,triangles,heat=a.vtu",
        "x=a.ply",
    ];
    let options: String = saves.iter().map(|save| format!(" --save {save}")).collect();
    folder.call(&format!("record scene.vort -o a.png --size 32x32 --frames 1 --backend cpu{options}"), 0);
    for file in saves.iter().map(|save| save.split_once('=').unwrap().1).chain(["a.png"]) {
        let text = vortica_services::data_files::with_data_file("", None, &folder.path(file)).unwrap();
        assert!(text.contains("\ndraw "), "{text}");
        std::fs::write(folder.path("dropped.vort"), text).unwrap();
        folder.call("record dropped.vort -o b.png --size 32x32 --frames 1 --backend cpu", 0);
    }
}
