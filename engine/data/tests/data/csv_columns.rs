//! Columns of text and dates, columns by name, and what instruments and `numpy.savetxt` write.

use crate::{assert_refused, read};

const READINGS: &str =
    "when,depth,site,\"warmth, wet\",note\n2026-03-01,1.5,north,11.25,\n2026-03-02,2.5,\"a; b\",9.5,cold\n";

/// The same table as people save it in other ways.
fn variants(text: &str) -> Vec<String> {
    let parted = |mark: &str| {
        text.split('"')
            .enumerate()
            .map(|(k, it)| if k % 2 == 0 { it.replace(',', mark) } else { it.into() })
            .collect::<Vec<_>>()
            .join("\"")
    };
    let titled = format!("Survey of 2026-03-05\n\n{text}\n");
    vec![
        text.into(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        parted(";"),
        parted("\t"),
        titled,
    ]
}

#[test]
fn text_and_dates_are_left_out() {
    for text in variants(READINGS) {
        assert_eq!(read("a.csv", &text).numbers, [1.5, 11.25, 2.5, 9.5], "{text:?}");
    }
    assert_eq!(read("a.csv", "5.1,3.5,setosa\n4.9,3.0,setosa\n").numbers, [5.1, 3.5, 4.9, 3.0]);
    assert_eq!(read("a.csv", "01.03.2026;12:30;1,5\n02.03.2026;12:45;2\n").numbers, [1.5, 2.0]);
}

#[test]
fn columns_are_taken_by_name() {
    for text in variants(READINGS) {
        assert_eq!(read("a.csv#warmth, wet,DEPTH", &text).numbers, [11.25, 1.5, 9.5, 2.5], "{text:?}");
    }
    assert_eq!(read("a.csv#b", "a,b,c\n,2,x\nNA,4,\n").numbers, [2.0, 4.0]);
    assert_eq!(read("a.csv#v", "m,v.x,v.y\n1,2,3\n").numbers, [2.0, 3.0]);
    assert_eq!(read("a.txt#b", "\"a\" \"b\"\n\"one\" 1 2\n\"two\" 3 4\n").numbers, [2.0, 4.0]);
    assert_refused("a.csv#salt", READINGS, Some(2), "`when`, `depth`, `site`");
    assert_refused("a.csv#site", READINGS, Some(2), "`north` is not a number");
    assert_refused("a.csv#a", "1,2.5\n3,4\n", Some(1), "no header");
}

#[test]
fn a_damaged_number_is_no_column_of_text_and_years_are_no_numbers() {
    assert_refused("a.csv", "name,v\na,1\nb,2x\nc,3\nd,4\n", Some(3), "`2x` is not a number");
    assert_refused("a.csv", "day,rain\n2026-03-01,1.5\n2026-03-02,2\nTotal,3.5\n", Some(4), "the total of the others");
    assert_refused("a.csv", "country,2019,2020\nPeru,1.5,2.5\nChad,3,4\n", Some(1), "could be numbers or the header");
}

#[test]
fn instruments_add_a_row_of_units_and_an_end() {
    let scope = "X,CH1,Start,Increment,\nSequence,Volt,-3e-07,5e-10\n0,3.25,\n1,3.5,\n";
    assert_eq!(read("a.csv", scope).numbers, [0.0, 3.25, 1.0, 3.5]);
    assert_eq!(read("a.csv#CH1", scope).numbers, [3.25, 3.5]);
    assert_eq!(read("a.csv", "BEGIN\nf,re\n1,2.5\nEND\n\n").numbers, [1.0, 2.5]);
    assert_refused("a.csv", "f,re\n1,2.5\nEND\nf,re\n3,4.5\n", Some(4), "follows the table's `END`");
}

#[test]
fn columns_may_part_at_spaces() {
    let texts = [
        "# t  u\n1.0e+00 2.5e+00\n3.0e+00 -4.0e+00\n",
        "Run 5 of 7\n  t     u\n  1   2.5\n\t3\t\t-4\r\n",
        "t u\n1 2,5\n3 -4\n",
    ];
    for text in texts {
        assert_eq!(read("a.dat", text).numbers, [1.0, 2.5, 3.0, -4.0], "{text:?}");
        assert_eq!(read("a.TXT#u", text).numbers, [2.5, -4.0], "{text:?}");
    }
    assert_eq!(read("a.csv", texts[0]).shape, [2, 2]);
    assert_eq!(read("a.txt", "1 234\n5 678\n").shape, [2, 2]);
    assert_refused("a.csv", "1 234\n5 678\n", Some(1), "thousands");
}
