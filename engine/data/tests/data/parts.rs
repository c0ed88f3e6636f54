//! Packed files, and the parts that a `#` names.

use std::path::Path;

use vortica_data::{Export, Format, Kind, Scalar, Source};

use crate::{assert_refused, dense, read, sparse};

pub fn archive(name: &str) -> Vec<u8> {
    let (a, b, mut bytes) = (dense(&[2], Kind::Real, &[0.5, 2.0]), dense(&[], Kind::Integer, &[7.0]), Vec::new());
    let exports = [
        Export { name: "a", table: &a, scalar: Scalar::F32, rank: 1 },
        Export { name: "b", table: &b, scalar: Scalar::I32, rank: 0 },
    ];
    vortica_data::write_as(Path::new(name), &exports, &mut bytes).unwrap();
    bytes
}

#[test]
fn an_archive_gives_the_array_that_is_named() {
    for name in ["x.npz", "x.NPZ.gz"] {
        assert_eq!(read(&format!("{name}#a"), archive(name)).numbers, [0.5, 2.0]);
        assert_eq!(read(&format!("{name}#B"), archive(name)).numbers, [7.0]);
        assert_refused(name, archive(name), None, "name one of its parts after a `#`: `a`, `b`");
        assert_refused(&format!("{name}#c"), archive(name), None, "no part `c`; its parts are `a`, `b`");
    }
    assert_refused("x.npz.gz#a", &archive("x.npz.gz")[..60], None, "cannot be unpacked");
    assert_refused("x.tns#a", "1 1\n", None, "no part `a`");
}

#[test]
fn an_entry_that_claims_too_much_is_not_unpacked() {
    let mut bytes = archive("x.npz");
    let listed = bytes.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    let size = listed + bytes[listed..].windows(5).position(|it| it == b"a.npy").unwrap() + 5 + 4;
    bytes[size + 4] = 1;
    assert_refused("x.npz#a", bytes, None, "limit of 2 GiB");
}

#[test]
fn a_gzip_of_too_much_is_refused() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut packer, &vec![b'\n'; 1 << 20]).unwrap();
    assert_refused("a.csv.gz", packer.finish().unwrap().repeat(2049), None, "limit of 2 GiB");
}

#[test]
fn a_file_with_the_whole_name_comes_first() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    ["a.csv", "a.csv#1.csv"].into_iter().for_each(|name| std::fs::write(path(name), "").unwrap());
    let parts = |name: &str| (Source::of(&path(name)).file, Source::of(&path(name)).part);
    assert_eq!(parts("a.csv#1.csv"), (path("a.csv#1.csv"), None));
    assert_eq!(parts("a.csv#1.csv#v (m/s)"), (path("a.csv#1.csv"), Some("v (m/s)".into())));
    assert_eq!(parts("gone.ply#x"), (path("gone.ply"), Some("x".into())));
    assert_eq!(Format::of(&path("a.Mtx.GZ")), Ok(Format::MatrixMarket));
}

#[test]
fn sparse_files_come_in_more_dialects() {
    let ttx = "%MatrixMarket tensor coordinate real general\r2 3 4 1\r2 1 4 -2.5\r";
    assert_eq!(read("a.ttx", ttx), sparse(&[2, 3, 4], Kind::Real, &[1, 0, 3], &[-2.5]));
    assert_eq!(read("a.tns", "1 2 5\r3 0 6\r"), sparse(&[4, 3], Kind::Integer, &[1, 2, 3, 0], &[5.0, 6.0]));
}
