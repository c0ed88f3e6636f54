use std::io::ErrorKind;
use std::path::Path;

use vortica_data::{Export, Format, Kind, Scalar, Source, Want};

use crate::check_export;

use crate::{assert_refused, dense, sparse, try_read};

#[test]
fn the_extension_gives_the_format() {
    assert_eq!(Format::of(Path::new("a.b/C.MtX")), Ok(Format::MatrixMarket));
    assert!(Format::of(Path::new("npy")).unwrap_err().to_string().starts_with("npy: a data file's name ends in"));
    assert_refused("a.tar.gz", "", None, "unpack this one first");
    assert_refused("a.vti", "", None, "does not begin with `<VTKFile>`");
}

#[test]
fn errors_name_the_path_and_line() {
    let error = try_read("a.tns", "1 1\n2 x\u{1b}\n").unwrap_err().to_string();
    assert!(error.ends_with("a.tns:2: `x\u{fffd}` is not a number"), "{error}");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    assert_eq!(vortica_data::read(&Source::of(&path), &Want::default()).unwrap_err().path, path);
    std::fs::create_dir(&path).unwrap();
    assert_eq!(
        vortica_data::read(&Source::of(&path), &Want::default()).unwrap_err().message,
        "it is not a regular file"
    );
}

#[test]
fn a_format_says_why_it_cannot_hold_a_field() {
    let cases: &[(Format, &[u64], usize, Kind, &str)] = &[
        (Format::Npy, &[3], 2, Kind::Real, "rank 2"),
        (Format::Npy, &[1 << 30; 3], 3, Kind::Real, "every zero"),
        (Format::Csv, &[3, 3, 2], 2, Kind::Real, "2-vectors of rank 2"),
        (Format::Csv, &[3, 3], 2, Kind::Complex, "complex scalars"),
        (Format::Png, &[3, 3], 2, Kind::Real, "not saved"),
        (Format::MatrixMarket, &[3, 3], 1, Kind::Real, "3-vectors"),
        (Format::MatrixMarket, &[3, 3, 3], 3, Kind::Real, "rank 3"),
        (Format::Tns, &[], 0, Kind::Real, "rank 0"),
        (Format::Tns, &[3], 1, Kind::Complex, "complex"),
        (Format::Vti, &[2; 4], 4, Kind::Real, "rank 4"),
        (Format::Vtp, &[3, 4], 1, Kind::Real, "4-vectors"),
    ];
    for &(format, shape, rank, kind, cause) in cases {
        let reason = check_export(format, shape, rank, kind).unwrap_err();
        assert!(reason.contains(cause), "{reason}");
    }
    assert_eq!(check_export(Format::Tns, &[1 << 30; 3], 3, Kind::Real), Ok(()));
}

#[test]
fn a_table_that_contradicts_itself_is_not_written() {
    for table in [dense(&[2], Kind::Real, &[1.0]), sparse(&[2], Kind::Real, &[2], &[1.0])] {
        let export = Export { name: "a", table: &table, scalar: Scalar::F64, rank: 1 };
        let error = vortica_data::write(Format::Npy, &[export], &mut Vec::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
    }
}

#[test]
fn a_full_disk_is_reported() {
    let table = dense(&[1, 2], Kind::Real, &[1.0, 2.0]);
    for format in [Format::Npy, Format::Csv, Format::MatrixMarket, Format::Tns, Format::Vti, Format::Vtp] {
        let rank = if format == Format::Vtp { 1 } else { 2 };
        let export = Export { name: "a", table: &table, scalar: Scalar::F64, rank };
        let error = vortica_data::write(format, &[export], &mut &mut [0; 4][..]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WriteZero);
    }
}
