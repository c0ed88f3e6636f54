use vortica_data::{Format, Kind, Scalar};

use crate::{assert_refused, dense, expand, printed, read, savings, sparse};

fn file(rest: &str) -> String {
    format!("%%MatrixMarket matrix {rest}\n")
}

#[test]
fn every_variant_is_read() {
    let cases: &[(&str, [u64; 2], Kind, &[f64])] = &[
        ("coordinate real general\n1 3 3\n1 3 1.5\n1 1 -2\n1 3 1", [1, 3], Kind::Real, &[-2., 0., 2.5]),
        ("coordinate real general\n1 2 0", [1, 2], Kind::Real, &[0., 0.]),
        ("coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 5", [2, 2], Kind::Integer, &[4., 5., 5., 0.]),
        ("coordinate real symmetric\n3 3 2\n1 2 4\n3 1 5", [3, 3], Kind::Real, &[0., 4., 5., 4., 0., 0., 5., 0., 0.]),
        ("coordinate pattern symmetric\n2 2 2\n2 1\n2 2", [2, 2], Kind::Integer, &[0., 1., 1., 1.]),
        ("coordinate real skew-symmetric\n2 2 1\n2 1 3", [2, 2], Kind::Real, &[0., -3., 3., 0.]),
        ("coordinate complex symmetric\n2 2 1\n2 1 3 4", [2, 2], Kind::Complex, &[0., 0., 3., 4., 3., 4., 0., 0.]),
        (
            "coordinate complex hermitian\n2 2 2\n1 1 7 0\n2 1 3 4",
            [2, 2],
            Kind::Complex,
            &[7., 0., 3., -4., 3., 4., 0., 0.],
        ),
        ("array real general\n2 3\n1\n2\n3\n4\n5\n6", [2, 3], Kind::Real, &[1., 3., 5., 2., 4., 6.]),
        ("array real general\n0 2000000000", [0, 2_000_000_000], Kind::Real, &[]),
        (
            "array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6",
            [3, 3],
            Kind::Integer,
            &[1., 2., 3., 2., 4., 5., 3., 5., 6.],
        ),
        ("array real skew-symmetric\n3 3\n1\n2\n3", [3, 3], Kind::Real, &[0., -1., -2., 1., 0., -3., 2., 3., 0.]),
        ("array complex skew-symmetric\n2 2\n1 2", [2, 2], Kind::Complex, &[0., 0., -1., -2., 1., 2., 0., 0.]),
        ("array complex hermitian\n2 2\n1 0\n2 3\n4 0", [2, 2], Kind::Complex, &[1., 0., 2., -3., 2., 3., 4., 0.]),
    ];
    for (text, shape, kind, numbers) in cases {
        let table = read("a.mtx", file(text));
        assert_eq!(table.indices.is_some(), text.starts_with("coordinate"));
        assert_eq!(expand(&table), dense(shape, *kind, numbers), "{text}");
    }
}

#[test]
fn spelling_makes_no_difference() {
    let clean = file("coordinate real general\n% a note\n2 3 2\n1 3 1000\n% another\n2 1 -0.5");
    let mut files = savings(&clean);
    let fortran = clean.replace("1000", "+1.0D+3").replace("-0.5", "-.5d0");
    files.extend([clean.to_uppercase(), clean.replace(' ', "\t "), fortran].map(String::into_bytes));
    files.push([clean.as_bytes(), b"% M\xfcller\n"].concat());
    for bytes in files {
        assert_eq!(read("a.mtx", bytes), sparse(&[2, 3], Kind::Real, &[0, 2, 1, 0], &[1000.0, -0.5]));
    }
}

#[test]
fn damage_is_reported_with_its_line() {
    assert_refused("a.mtx", "", Some(1), "empty");
    assert_refused("a.mtx", "2 2 1\n1 1 1\n", Some(1), "banner");
    assert_refused("a.mtx", "%%MatrixMarket graph array real general\n", Some(1), "`graph`");
    assert_refused("a.mtx", vec![0; 1 << 21], Some(1), "text file");
    for (text, line, cause) in [
        ("coordinate real", 1, "banner"),
        ("sparse real general", 1, "`sparse`"),
        ("coordinate reel general", 1, "`reel`"),
        ("coordinate real upper", 1, "`upper`"),
        ("array pattern general", 1, "cannot be a `pattern`"),
        ("array real general\n% only this", 2, "ends before"),
        ("coordinate real general\n2 2", 2, "`rows columns entries`"),
        ("array real general\n2 2 4", 2, "`rows columns`"),
        ("coordinate real general\n-2 2 0", 2, "`-2` is not a size"),
        ("coordinate real general\n2000000001 2 0", 2, "too long"),
        ("coordinate real symmetric\n2 3 0", 2, "square"),
        ("coordinate real general\n9 9 100000000000\n1 1 1", 2, "promises 100000000000"),
        ("array real general\n2000000000 2000000000\n1", 2, "promises"),
        ("array real symmetric\n2000000000 2000000000\n1", 2, "promises"),
        ("coordinate real general\n2 2 2\n1 1 1", 2, "ends after 1"),
        ("array real general\n2 1\n1", 2, "ends after 1"),
        ("coordinate real general\n2 2 1\n1 1 1\n\n2 2 1", 5, "more entries"),
        ("coordinate real general\n2 2 1\n0 1 1", 3, "count from 1"),
        ("coordinate real general\n2 3 1\n3 1 1", 3, "row 3 is past"),
        ("coordinate real general\n3 2 1\n1 4294967297 1", 3, "column 4294967297 is past"),
        ("coordinate real general\n2 2 1\n1.5 1 1", 3, "not an index"),
        ("coordinate real general\n2 2 1\n1 1", 3, "`row column value`"),
        ("coordinate real general\n2 2 1\n1 1 1 1", 3, "`row column value`"),
        ("coordinate pattern general\n2 2 1\n1 1 1", 3, "`row column`"),
        ("array complex general\n1 1\n1", 3, "`real imaginary`"),
        ("coordinate real general\n2 2 1\n1 1 1,5", 3, "`1,5` is not a number"),
        ("coordinate real general\n2 2 1\n1 1 1e999", 3, "too large"),
        ("coordinate integer general\n2 2 1\n1 1 1.5", 3, "`integer`"),
        ("coordinate real skew-symmetric\n2 2 1\n1 1 1", 3, "diagonal"),
        ("coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1", 4, "one triangle"),
    ] {
        assert_refused("a.mtx", file(text), Some(line), cause);
    }
}

#[test]
fn sparse_tables_are_written_sorted_and_dense_ones_by_columns() {
    let print = |table, scalar, rank| printed(Format::MatrixMarket, "a", &table, scalar, rank);
    let table = sparse(&[2, 3], Kind::Real, &[1, 0, 0, 2, 1, 0], &[1.0, 0.0, 0.5]);
    assert_eq!(print(table, Scalar::F32, 2), file("coordinate real general\n2 3 2\n1 3 0.0\n2 1 1.5"));
    let table = sparse(&[4], Kind::Complex, &[2], &[1.0, -2.0]);
    assert_eq!(print(table, Scalar::F64, 1), file("coordinate complex general\n4 1 1\n3 1 1.0 -2.0"));
    let table = dense(&[2, 2], Kind::Integer, &[1.0, 2.0, 3.0, 4.0]);
    assert_eq!(print(table, Scalar::I32, 2), file("array integer general\n2 2\n1\n3\n2\n4"));
}
