use vortica_data::Kind;

use crate::{assert_refused, dense, read};

fn file(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_numeric_dtype_is_read_in_either_byte_order() {
    let cases: &[(&str, Kind, &[u8], f64)] = &[
        ("b1", Kind::Bool, &[1], 1.0),
        ("i1", Kind::Integer, &(-2i8).to_le_bytes(), -2.0),
        ("i2", Kind::Integer, &(-2i16).to_le_bytes(), -2.0),
        ("i4", Kind::Integer, &(-2i32).to_le_bytes(), -2.0),
        ("i8", Kind::Integer, &(-2i64).to_le_bytes(), -2.0),
        ("u1", Kind::Integer, &[200], 200.0),
        ("u2", Kind::Integer, &60_000u16.to_le_bytes(), 6e4),
        ("u4", Kind::Integer, &4_000_000_000u32.to_le_bytes(), 4e9),
        ("u8", Kind::Integer, &10u64.pow(19).to_le_bytes(), 1e19),
        ("f2", Kind::Real, &[0x00, 0x3e], 1.5),
        ("f4", Kind::Real, &1.5f32.to_le_bytes(), 1.5),
        ("f8", Kind::Real, &0.1f64.to_le_bytes(), 0.1),
        ("c8", Kind::Complex, &1.5f32.to_le_bytes(), 1.5),
        ("c16", Kind::Complex, &0.1f64.to_le_bytes(), 0.1),
    ];
    for &(dtype, kind, little, number) in cases {
        let parts = if kind == Kind::Complex { 2 } else { 1 };
        for (order, bytes) in [('<', little.to_vec()), ('>', little.iter().rev().copied().collect())] {
            let bytes = file(&format!("'{order}{dtype}'"), "False", "()", &bytes.repeat(parts));
            assert_eq!(read("a.npy", bytes), dense(&[], kind, &vec![number; parts]), "{order}{dtype}");
        }
    }
}

#[test]
fn fortran_order_becomes_c_order() {
    let bytes = file("'|u1'", "True", "(2, 3, 2)", &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
    assert_eq!(read("a.npy", bytes), dense(&[2, 3, 2], Kind::Integer, &(0..12).map(f64::from).collect::<Vec<_>>()));
}

#[test]
fn damage_is_reported() {
    let whole = file("'<i2'", "False", "(2,)", &[0; 4]);
    for length in 0..whole.len() {
        assert_refused("a.npy", &whole[..length], None, if length < 6 { "not a NumPy" } else { "cut off" });
    }
    assert_refused("a.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff", None, "damaged");
    for (descr, shape, cause) in [
        ("'<f8'", "(1000000000, 100)", "cut off"),
        ("'<f8'", "(2000000000, 2000000000, 2000000000)", "too large"),
        ("'<f8'", "[1073741824, 1073741824, 16]", "too large"),
        ("'<f8'", "(1073741824, 1073741824, 16), 'later': (1,)", "too large"),
        ("'<f8'", "(0, 2000000001)", "too long"),
        ("'<f8'", "(-1,)", "damaged"),
        ("'<f16'", "()", "long doubles"),
        ("'<U2'", "()", "does not hold numbers"),
        ("'|O'", "()", "does not hold numbers"),
        ("[('x', '<f4')]", "()", "structured"),
    ] {
        assert_refused("a.npy", file(descr, "False", shape, &[0; 16]), None, cause);
    }
}
