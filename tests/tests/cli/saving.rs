//! `--save` writes `.npy` files in C order, whatever the layout.

use std::fmt::Debug;

use npyz::num_complex::Complex;
use npyz::{Deserialize, NpyFile, Order};

use crate::support::Folder;

const SCENE: &str = "\
struct Grain { id: i32, v: vec2 }
field flag: bool[2]
field signed: i32[2]
field unsigned: u32[2]
field single: f32
field double: f64[2]
field wave: complex[2]
field fine_wave: complex<f64>[1]
field arrow: vec3[2]
field turn: mat<2, 3>[1]
field grains: Grain[2]
layout dense(i: 2, j: 2) { dense(j: 2) { field tiled: i32; field beside: f32 } }
on frame {
    forall i in 0..2 {
        flag[i] = i == 1
        signed[i] = i - 1
        unsigned[i] = u32(i - 1)
        double[i] = f64(i) + 0.1
        wave[i] = complex(i, 2)
        arrow[i] = vec3(i, 2, 3)
        grains[i] = Grain(7 + i, vec2(i, 0.5))
    }
    single += 0.25
    fine_wave[0] = 0.1 + 2j
    turn[0] = mat<2, 3>(1, 2, 3, 4, 5, 6)
    forall i, j in tiled { tiled[i, j] = 10 * i + j; beside[i, j] = -1 }
}
";

#[track_caller]
fn expect<T: Deserialize + PartialEq + Debug>(folder: &Folder, field: &str, shape: &[u64], numbers: &[T]) {
    let file = NpyFile::new(std::fs::File::open(folder.path(&format!("{field}.npy"))).unwrap()).unwrap();
    assert_eq!((file.shape(), file.order()), (shape, Order::C));
    // It refuses a file of any other type than `T`.
    assert_eq!(file.into_vec::<T>().unwrap(), numbers);
}

#[test]
fn every_element_type_keeps_its_shape_and_values() {
    let fields = "flag signed unsigned single double wave fine_wave arrow turn grains.id grains.v tiled";
    let saves: String = fields.split(' ').map(|field| format!(" --save {field}={field}.npy")).collect();
    for backend in ["interp", "cpu", "gpu"] {
        println!("on {backend}");
        let folder = Folder::with_scene(SCENE);
        folder.call(&format!("run scene.vort --frames 3 --backend {backend}{saves}"), 0);
        expect(&folder, "flag", &[2], &[false, true]);
        expect(&folder, "signed", &[2], &[-1i32, 0]);
        expect(&folder, "unsigned", &[2], &[u32::MAX, 0]);
        expect(&folder, "single", &[], &[0.75f32]);
        expect(&folder, "double", &[2], &[0.1f64, 1.1]);
        expect(&folder, "wave", &[2], &[Complex::new(0f32, 2.0), Complex::new(1.0, 2.0)]);
        expect(&folder, "fine_wave", &[1], &[Complex::new(0.1f64, 2.0)]);
        expect(&folder, "arrow", &[2, 3], &[0f32, 2.0, 3.0, 1.0, 2.0, 3.0]);
        expect(&folder, "turn", &[1, 2, 3], &[1f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
        expect(&folder, "grains.id", &[2], &[7i32, 8]);
        expect(&folder, "grains.v", &[2, 2], &[0f32, 0.5, 1.0, 0.5]);
        expect(&folder, "tiled", &[2, 4], &[0i32, 1, 2, 3, 10, 11, 12, 13]);
    }
}

#[test]
fn a_struct_is_saved_by_member() {
    let call = Folder::with_scene(SCENE).call("run scene.vort --backend cpu --save grains=grains.npy", 2);
    assert!(call.err.contains("`grains.id`"), "{}", call.err);
}

#[test]
fn a_fault_spares_the_old_file() {
    let folder = Folder::with_scene("field x: f32[2]\non frame { x[frame] = 1 }");
    folder.call("run scene.vort --backend cpu --frames 1 --save x=x.npy", 0);
    folder.call("run scene.vort --backend cpu --frames 3 --save x=x.npy", 1);
    expect(&folder, "x", &[2], &[1f32, 0.0]);
    assert_eq!(folder.names_in("."), ["scene.vort", "x.npy"]);
}

#[test]
fn a_series_follows_skip_and_every() {
    let folder = Folder::with_scene("field n: i32[1]\non frame { n[0] += 1 }");
    folder.call("run scene.vort --frames 8 --skip 1 --every 3 --save n=out/%04d.csv", 0);
    assert_eq!(folder.names_in("out"), ["0000.csv", "0001.csv"]);
    let saved = ["out/0000.csv", "out/0001.csv"].map(|name| std::fs::read_to_string(folder.path(name)).unwrap());
    assert_eq!(saved.each_ref().map(|text| text.lines().last().unwrap()), ["4", "7"]);
}

#[test]
fn plots_have_a_row_for_each_frame_and_change_no_result() {
    let scene = "field x: f32[4]\nfield dice: f32\non frame { x += 0.1; dice = random() }\n";
    let folder = Folder::with_scene(&format!("{scene}plot \"=sum\" x[0], max(frame, 2)\nplot \"row\" x"));
    std::fs::write(folder.path("bare.vort"), scene).unwrap();
    let text = |name: &str| std::fs::read_to_string(folder.path(name)).unwrap();
    for backend in ["interp", "cpu", "gpu"] {
        folder.call(&format!("run scene.vort --frames 2 --plots a.csv --save dice=with.csv --backend {backend}"), 0);
        assert_eq!(text("a.csv"), "frame,'=sum: x[0],\"'=sum: max(frame, 2)\"\n1,0.1,2\n2,0.2,2\n");
        folder.call(&format!("run bare.vort --frames 2 --save dice=without.csv --backend {backend}"), 0);
        assert_eq!(text("with.csv"), text("without.csv"));
    }
    assert!(folder.call("run bare.vort --plots a.csv", 2).err.contains("plots no scalar"));
}
