//! Fields of small scalars load, save and draw in their own types.

use std::fs;

use npyz::NpyFile;

use crate::support::Folder;

const BACKENDS: [&str; 3] = ["interp", "cpu", "gpu"];

#[test]
fn each_is_saved_in_its_own_type_and_loads_again() {
    let cases = [
        ("u8", "'|u1'", "0, 255, 7", &[0u8, 255, 7][..]),
        ("i8", "'|i1'", "-128, 127, -1", &[128, 127, 255]),
        ("u16", "'<u2'", "65535, 256, 1", &[255, 255, 0, 1, 1, 0]),
        ("i16", "'<i2'", "-32768, 32767, -2", &[0, 128, 255, 127, 254, 255]),
        ("f16", "'<f2'", "1.0, -2.0, 65504.0", &[0, 0x3c, 0, 0xc0, 0xff, 0x7b]),
    ];
    for (ty, dtype, numbers, bytes) in cases {
        let folder = Folder::with_scene(&format!("field a: {ty}[3]\non start {{ a[0], a[1], a[2] = {numbers} }}"));
        fs::write(folder.path("again.vort"), format!("field a: {ty}[3]\non start {{ print(a[0], a[1], a[2]) }}"))
            .unwrap();
        for backend in BACKENDS {
            folder.call(&format!("run scene.vort --frames 0 --backend {backend} --save a=a.npy --save a=a.csv"), 0);
            let saved = fs::read(folder.path("a.npy")).unwrap();
            assert_eq!(NpyFile::new(&saved[..]).unwrap().dtype().descr(), dtype);
            assert!(saved.ends_with(&[b"\n", bytes].concat()), "{ty} on {backend}");
            for file in ["a.npy", "a.csv"] {
                let call = folder.call(&format!("run again.vort --frames 0 --backend {backend} --load a={file}"), 0);
                assert_eq!(call.out.trim_end(), numbers.replace(',', ""), "{file} on {backend}");
            }
        }
    }
}

#[test]
fn a_file_with_a_number_that_does_not_fit_is_refused() {
    for (ty, number) in [("u8", "256"), ("u8", "-1"), ("i16", "40000"), ("f16", "70000"), ("f16", "1e-9")] {
        let folder = Folder::with_scene(&format!("field a: {ty}[2]"));
        fs::write(folder.path("a.csv"), format!("0\n{number}\n")).unwrap();
        let call = folder.call("run scene.vort --frames 0 --backend cpu --load a=a.csv", 1);
        assert!(call.err.contains(ty), "{}", call.err);
    }
}

#[test]
fn a_picture_is_that_of_the_wide_type() {
    for (small, wide) in [("u8", "i32"), ("i8", "i32"), ("i16", "i32"), ("f16", "f32"), ("vec<3, f16>", "vec3")] {
        let value = if wide == "vec3" { "vec3(i, j, 3) / 16" } else { "(7 * i + 3 * j) % 11" };
        let scene = |ty| {
            format!("field a: {ty}[13, 7]\non start {{ forall i, j in a {{ a[i, j] = {value} }} }}\ndraw image(a)")
        };
        let folder = Folder::with_scene(&scene(small));
        fs::write(folder.path("wide.vort"), scene(wide)).unwrap();
        for backend in ["cpu", "gpu"] {
            let [small, wide] = ["scene", "wide"].map(|name| {
                folder
                    .call(&format!("record {name}.vort --frames 1 --size 52x28 --backend {backend} -o {name}.png"), 0);
                image::open(folder.path(&format!("{name}.png"))).unwrap().into_rgba8()
            });
            assert!(small == wide && small.pixels().any(|pixel| pixel != small.get_pixel(0, 0)), "on {backend}");
        }
    }
}
