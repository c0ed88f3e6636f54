use vortica_data::{Format, Kind, Scalar};

use crate::{assert_refused, dense, printed, read, savings};

#[test]
fn files_are_read_as_people_save_them() {
    let expected = dense(&[2, 2], Kind::Real, &[1.5, 2.0, -3.125, 4000.0]);
    for text in [
        "1.5,2\n-3.125,4e3\n",
        "x,y\n1.5,2\n-3.125,4000\n",
        "x,y\r1.5,2\r-3.125,4000\r",
        "x;y\n1.5;2\n-3.125;4000\n",
        "x;y\n1,5;2\n-3,125;4000\n",
        "x\ty\n1,5\t2\n-3,125\t4000\n",
        "x, y\n1.5,\t\"2\"\n\u{2212}3.125,\t4000\n",
        "\"x, in m\",\"y\nin s\"\n\"1,5\",\"2\"\n\"-3,125\",\"4000\"\n",
        "sep=;\nx;y;\n1,5;2;\n;;\n-3,125;4000;\n;;\n",
        "sep=,\n1.5,2\n-3.125,4000\n",
        "Run 3; cold, slow, dry\n\nx,y\nm,-\n1.5,2\n-3.125,4000\n",
        "Samples,2\n2024-01-05\nx1,e2\n1.5,2\n-3.125,4000\n",
        "# x, y, and more\n1.5,2\n# a pause\n-3.125,4000\n",
        "A title\n1.5,2\n-3.125,4000\n",
    ] {
        for bytes in savings(text) {
            assert_eq!(read("a.csv", bytes), expected, "{text:?}");
        }
    }
    assert_eq!(read("a.csv", b"\xb5m,\xb0C\n1.5,2\n-3.125,4000\n"), expected);
}

#[test]
fn whole_numbers_are_integers() {
    assert_eq!(read("a.csv", "n\n1\n2.0\nTRUE\n"), dense(&[3, 1], Kind::Integer, &[1.0, 2.0, 1.0]));
    assert_eq!(read("a.csv", "1;2,125\n").numbers, [1.0, 2.125]);
    assert_eq!(read("a.csv", "1,inf\n").kind, Kind::Real);
    assert!(read("a.csv", "nan;1\n").numbers[0].is_nan());
}

#[test]
fn damage_and_doubt_are_reported_with_their_line() {
    assert_refused("a.csv", "", None, "no row of numbers");
    assert_refused("a.csv", "x,y\n", None, "no row of numbers");
    for (text, line, cause) in [
        ("1,2\r\n\r\n3\r\n", 3, "ends at column 1"),
        ("1;2\n3;4\n5\n", 3, "ends at column 1"),
        ("1,2\r3,4,5\r", 2, "ends at column 3"),
        ("x,y\n1,2\n,4\n", 3, "column 1, the cell is empty"),
        ("x,y\n1,2\n3,four\n", 3, "column 2, `four` is not a number"),
        ("x,y\n1,two\n3,4\n", 2, "`two`"),
        ("x,y\n1,2\nx,y\n", 3, "`x`"),
        ("x\nNA\n1\n", 2, "`NA`"),
        ("x\n1\n#DIV/0!\n", 3, "`#DIV/0!`"),
        ("x\n(1.5)\n1\n", 2, "`(1.5)`"),
        ("x,100\n1,2\n", 1, "if this row is the header"),
        ("1 234\n3 456\n", 1, "separate columns"),
        ("1;1.234,5\n", 1, "thousands"),
        ("1\t2\n3\t1,234\n", 2, "decimals or thousands"),
        ("1,5;2\n1.234;3\n", 2, "one decimal mark"),
        ("x\n1,5\n2,5\n", 1, "decimal marks"),
        ("x,y,z\n1,2,\n", 1, "header ends at column 3"),
    ] {
        assert_refused("a.csv", text, Some(line), cause);
    }
}

#[test]
fn the_header_names_every_column() {
    let print = |shape: &[u64], kind, numbers: &[f64], scalar, rank| {
        printed(Format::Csv, "a", &dense(shape, kind, numbers), scalar, rank)
    };
    assert_eq!(print(&[], Kind::Real, &[0.1f32.into()], Scalar::F32, 0), "a\n0.1\n");
    assert_eq!(print(&[2], Kind::Real, &[1e300, -0.0], Scalar::F64, 0), "a.x,a.y\n1e300,-0.0\n");
    assert_eq!(print(&[2], Kind::Bool, &[1.0, 0.0], Scalar::Bool, 1), "a\n1\n0\n");
    assert_eq!(print(&[1], Kind::Complex, &[1.0, 2.0], Scalar::F64, 1), "a.re,a.im\n1.0,2.0\n");
    assert_eq!(print(&[1, 2], Kind::Integer, &[4e9, 2.0], Scalar::U32, 2), "a[0],a[1]\n4000000000,2\n");
    let matrix = print(&[1, 2, 2], Kind::Integer, &[1.0, 2.0, 3.0, 4.0], Scalar::I32, 1);
    assert_eq!(matrix, "a[0][0],a[0][1],a[1][0],a[1][1]\n1,2,3,4\n");
}

#[test]
fn a_name_stays_text() {
    let table = dense(&[1, 1], Kind::Integer, &[7.0]);
    for (name, header) in [
        ("=1+1", "'=1+1"),
        ("@a", "'@a"),
        ("inf", "'inf"),
        ("12", "'12"),
        ("e1", "e1"),
        ("a,\"b", "\"a,\"\"b\""),
        ("a;=b", "\"a;=b\""),
    ] {
        let text = printed(Format::Csv, name, &dense(&[1], Kind::Integer, &[7.0]), Scalar::I32, 1);
        assert_eq!(text, format!("{header}\n7\n"));
        assert_eq!(read("a.csv", text), table);
    }
}
