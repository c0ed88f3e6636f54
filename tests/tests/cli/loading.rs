//! `from`, `--load` and `--save` of tensors and sparse fields.

use crate::support::Folder;

const MATRIX: &str = "%%MatrixMarket matrix coordinate real general\n2 3 3\n2 3 1.5\n1 1 4\n2 3 1\n";

fn folder(scene: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with_scene(scene);
    files.iter().for_each(|(name, text)| std::fs::write(folder.path(name), text).unwrap());
    folder
}

#[test]
fn a_load_replaces_the_path_of_a_from_field_and_its_sizes_follow() {
    let scene = "field A: f32[_, _] csc from \"missing.mtx\"\non start { print(shape(A), nnz(A), A[1, 2]) }";
    let folder = folder(scene, &[("a.mtx", MATRIX)]);
    for backend in ["interp", "cpu", "gpu"] {
        assert_eq!(
            folder.call(&format!("run scene.vort --backend {backend} --load A=a.mtx"), 0).out,
            "ivec2(2, 3) 2 2.5\n"
        );
    }
    assert!(folder.call("check scene.vort", 1).err.contains("missing.mtx"));
}

#[test]
fn another_field_holds_the_file_all_through_on_start() {
    let scene = "field v, other: vec2[2]\nfield total: vec2\n\
        on start { print(v[0]); v = 9; forall i in v { v[0] += 1 }; other = 7; swap(v, other); clear(v); total = sum(v) }\n\
        on frame { print(v[1], other[1], total); v = 0; print(v[1]) }";
    let folder = folder(scene, &[("v.csv", "x,y\r\n1,2\r\n3,4\r\n")]);
    for backend in ["interp", "cpu", "gpu"] {
        let call = folder.call(&format!("run scene.vort --backend {backend} --frames 1 --load v=v.csv"), 0);
        assert_eq!(call.out, "vec2(1.0, 2.0)\nvec2(3.0, 4.0) vec2(3.0, 4.0) vec2(4.0, 6.0)\nvec2(0.0, 0.0)\n");
    }
}

#[test]
fn so_do_a_member_a_tensor_and_a_sparse_field() {
    let scene = "struct Grain { mass: f32, weight: f32 }\nfield grains: Grain[2]\nfield A: f32[2, 3] csr capacity 8\n\
        layout bitmasked(i: 2, j: 3) { field cells: f32 }\n\
        on start {\n\
            grains = Grain(5, 6)\n forall i in grains { grains[i].weight += 10 * grains[i].mass }\n\
            clear(A); insert(A[0, 1], 9); pack(A); A[1, 1] = 2\n\
            clear(cells); cells[0, 1] = 9; deactivate(cells[0, 0])\n\
            print(grains[1], nnz(A), sum(A), active_count(cells), sum(cells))\n\
        }";
    let folder = folder(scene, &[("a.mtx", MATRIX), ("mass.csv", "1\n2\n")]);
    for backend in ["interp", "cpu", "gpu"] {
        let loads = "--load grains.mass=mass.csv --load A=a.mtx --load cells=a.mtx";
        let call = folder.call(&format!("run scene.vort --backend {backend} --frames 0 {loads}"), 0);
        assert_eq!(call.out, "Grain(mass: 2.0, weight: 26.0) 2 6.5 2 6.5\n");
    }
}

#[test]
fn what_is_saved_loads_again_in_any_storage() {
    let fields =
        ["field A: f32[2, 3] dcsr", "field A: f32[2, 3]", "layout pointer(i: 2) { bitmasked(j: 3) { field A: f32 } }"];
    let folder = folder("", &[("0.mtx", MATRIX)]);
    let mut last = "0.mtx".to_string();
    for (k, (field, format)) in
        fields.iter().flat_map(|field| ["mtx", "tns", "npy", "csv"].map(|format| (field, format))).enumerate()
    {
        std::fs::write(folder.path("scene.vort"), format!("{field}\non frame {{ print(A[0, 0], A[1, 2], sum(A)) }}"))
            .unwrap();
        let (backend, next) = (["cpu", "gpu", "interp"][k % 3], format!("{}.{format}", k + 1));
        let call =
            folder.call(&format!("run scene.vort --backend {backend} --frames 1 --load A={last} --save A={next}"), 0);
        assert_eq!(call.out, "4.0 2.5 6.5\n", "{field} from {last}");
        last = next;
    }
}

#[test]
fn a_file_that_does_not_suit_gets_a_message() {
    let damaged = MATRIX.replace("1 1 4", "1 9 4");
    for (field, file, expected) in [
        ("f32[_, _] csr", &damaged[..], "a.mtx:4"),
        ("f32[3, 3] csr", MATRIX, "its shape is [2, 3]"),
        ("i32[_, _] csr", MATRIX, "real numbers"),
    ] {
        let call = folder(&format!("field A: {field} from \"a.mtx\""), &[("a.mtx", file)])
            .call("run scene.vort --backend cpu", 1);
        assert!(call.err.contains(expected), "{}", call.err);
    }
}

#[test]
fn a_mesh_gives_its_vertices_and_its_triangles() {
    let scene = "field x: vec3[_] from \"a.obj\"\nfield t: ivec3[_] from \"a.obj\"\non start { print(len(x), x[3], len(t), t[1], t[2]) }";
    let folder = Folder::with_scene(scene);
    let mesh = "\u{feff}# a square\r\no it\r\nv 0 0 0\r\nv 1 0 0\r\nvn 0 0 1\r\nv 1 1 0\r\nv 0 1 2 1\r\n\r\nf 1//1 2//1 3//1 4//1\r\nf -1 -2 -4\r\n";
    std::fs::write(folder.path("a.obj"), mesh).unwrap();
    assert_eq!(
        folder.call("run scene.vort --backend cpu", 0).out,
        "4 vec3(0.0, 1.0, 2.0) 3 ivec3(0, 2, 3) ivec3(3, 2, 0)\n"
    );
    std::fs::write(folder.path("a.obj"), mesh.replace("-4", "5")).unwrap();
    assert!(folder.call("run scene.vort", 1).err.contains("a.obj:10: `5` is not one of the 4 vertices"));
}
