//! Indices, counted columns and gaps, as pandas and R write them.

use vortica_data::Kind;

use crate::{assert_refused, dense, read, savings, try_read};

/// With each separator, under a title too, and as each editor saves it.
fn forms(text: &str) -> impl Iterator<Item = Vec<u8>> {
    let texts = [",", ";", "\t"].map(|separator| text.replace(',', separator));
    texts.into_iter().flat_map(|text| [format!("# a note\nRun A\n\n{text}"), text]).flat_map(|text| savings(&text))
}

#[track_caller]
fn assert_always_refused(text: &str, cause: &str) {
    for bytes in forms(text) {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        let error = try_read("a.csv", bytes).expect_err(&shown);
        assert!(error.message.contains(cause), "{shown:?} gave {error}");
    }
}

#[test]
fn an_unnamed_first_column_is_left_out() {
    let expected = dense(&[2, 2], Kind::Real, &[0.5, 4.5, 2.5, 6.0]);
    for text in [
        ",x,y\n0,0.5,4.5\n1,2.5,6\n",
        ",x,y\n7,0.5,4.5\n3,2.5,6\n",
        ",x,y\n0.25,0.5,4.5\n0.75,2.5,6\n",
        ",x,y\nnorth,0.5,4.5\nsouth,2.5,6\n",
        ",x,y\n2024-01-05,0.5,4.5\n2024-01-06,2.5,6\n",
        ",x,y\n,m,s\n0,0.5,4.5\n2,2.5,6\n",
        ",0,1\n0,0.5,4.5\n2,2.5,6\n",
        ",,x,y\na,0,0.5,4.5\na,1,2.5,6\n",
        "Unnamed: 0,x,y\n0,0.5,4.5\n2,2.5,6\n",
        ",Unnamed: 0.1,Unnamed: 0,x,y\n0,0,0,0.5,4.5\n1,2,2,2.5,6\n",
        "\"\",\"x\",\"y\"\n\"1\",0.5,4.5\n\"3\",2.5,6\n",
        "\"\",\"x\",\"y\"\n\"Mazda RX4\",0.5,4.5\n\"Fiat 128\",2.5,6\n",
        "\"x\",\"y\"\n\"1\",0.5,4.5\n\"3\",2.5,6\n",
    ] {
        for bytes in forms(text) {
            assert_eq!(read("a.csv", &bytes), expected, "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
    assert_eq!(read("a.csv", "\"\";\"x\"\n\"1\";0,5\n\"2\";2,5\n"), dense(&[2, 1], Kind::Real, &[0.5, 2.5]));
    assert_eq!(read("a.csv", ",0\n0,5\n1,7\n"), dense(&[2, 1], Kind::Integer, &[5.0, 7.0]));
    assert_eq!(read("a.csv", ",n\n0.5,5\n1.5,7\n"), dense(&[2, 1], Kind::Integer, &[5.0, 7.0]));
}

#[test]
fn a_first_column_with_a_name_or_under_a_title_is_data() {
    for text in ["k,x,y\n0.5,1,2\n1.5,3,4\n", "k,x,y\n,m,s\n0.5,1,2\n1.5,3,4\n", ",Results\n0.5,1,2\n1.5,3,4\n"] {
        assert_eq!(read("a.csv", text).numbers, [0.5, 1.0, 2.0, 1.5, 3.0, 4.0], "{text:?}");
    }
    assert_eq!(read("a.csv", "k,x\n0,1.5\n1,2.5\n").shape, [2, 2]);
    assert_refused("a.csv", "Cold, slow\n,x\n0,1.5\n4,2.5\n", Some(2), "may be an index");
}

#[test]
fn a_gap_is_an_empty_cell_wherever_it_is() {
    for text in [
        "y\n4.5\n\"\"\n6.5\n",
        "y\n\"\"\n4.5\n",
        "y\n4.5\n\"\"\n",
        "\"\"\n4.5\n",
        "4.5\n \"\" \n6.5\n",
        "x,y\n1.5,2\n\"\",\"\"\n3.5,4\n",
        "x,y\n1.5,2\n3.5,\n4.5,5\n",
        ",x\n0,1.5\n1,\n2,3.5\n",
        ",x\n0,\n1,3.5\n",
        ",0,1\n1.5,2,3\n",
        "x,y\n,0\n1,2.5\n",
    ] {
        assert_always_refused(text, "empty");
    }
    assert_refused("a.csv", "y\r\n4.5\r\n\r\n\"\"\r\n", Some(4), "the cell is empty");
}

#[test]
fn a_first_row_that_counts_the_columns_is_refused_only_where_it_could_be_a_header() {
    for text in [
        "0,1,2\n0.5,1.25,-3.0\n2.5,4.75,6.0\n",
        "0,1\n1.0,2.0\n",
        "1,2,3\n0.5,7,8\n1e-05,2,3\n",
        "\"0\",\"1\"\n0.5,1.5\n",
    ] {
        assert_always_refused(text, "header");
    }
    assert_refused("a.csv", "0;1\n0,5;1,5\n", Some(1), "header");
    for (text, rows) in [
        ("0,1,2\n", 1),
        ("0,1,2\n2,3,0\n", 2),
        ("0,1\n0.5,1.5\n2,3\n", 3),
        ("0.0,1.0\n0.5,1.5\n", 2),
        ("0,2\n0.5,1.5\n", 2),
        ("0\n0.5\n", 2),
        ("x,y\n0,1\n0.5,1.5\n", 2),
    ] {
        assert_eq!(read("a.csv", text).shape[0], rows, "{text:?}");
    }
}
