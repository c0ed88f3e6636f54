use vortica_data::{Format, Kind, Scalar};

use crate::{assert_refused, dense, printed, read, savings, sparse};

#[test]
fn the_greatest_indices_give_the_shape() {
    for bytes in savings("# a note\n1 4 2\t7\n3 1 1 -2\n") {
        assert_eq!(read("a.tns", bytes), sparse(&[3, 4, 2], Kind::Integer, &[0, 3, 1, 2, 0, 0], &[7.0, -2.0]));
    }
    assert_eq!(read("a.tns", "1 7\n2 1.0\n").kind, Kind::Real);
}

#[test]
fn a_shape_comment_counts_if_it_covers_the_entries() {
    for (comment, shape) in [("5 3", [5, 3]), ("5 2", [2, 3]), ("5 5 5", [2, 3]), ("a ring", [2, 3])] {
        assert_eq!(read("a.tns", format!("# shape: {comment}\n2 3 1\n")).shape, shape);
    }
    assert_eq!(read("a.tns", "# shape: 4 5\n"), sparse(&[4, 5], Kind::Integer, &[], &[]));
}

#[test]
fn the_shape_is_written_only_where_it_would_be_lost() {
    let print = |numbers| printed(Format::Tns, "a", &dense(&[2, 2], Kind::Real, numbers), Scalar::F32, 2);
    assert_eq!(print(&[0.0, 1.0, 0.5, 0.0]), "1 2 1.0\n2 1 0.5\n");
    assert_eq!(print(&[0.0, 1.0, 0.0, 0.0]), "# shape: 2 2\n1 2 1.0\n");
}

#[test]
fn damage_is_reported_with_its_line() {
    assert_refused("a.tns", "# nothing\n", None, "no entries");
    for (text, line, cause) in [
        ("7", 1, "indices and then a value"),
        ("1 1 1\n\n1 1", 3, "2 columns"),
        ("1 1 1\n1 1 1 1", 2, "4 columns"),
        ("1 -1 1", 1, "not an index"),
        ("1 2000000001 1", 1, "too long"),
        ("# shape: 2000000001\n1 1", 1, "too long"),
        ("1 1 one", 1, "not a number"),
    ] {
        assert_refused("a.tns", text, Some(line), cause);
    }
}
