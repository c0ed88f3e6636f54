use base64::prelude::{BASE64_STANDARD, Engine};
use vortica_data::{Format, Kind, Scalar};

use crate::{dense, expand, printed, sparse};

/// Each array's bytes, without the count that leads them.
fn arrays(text: &str) -> Vec<Vec<u8>> {
    let decode = |line| {
        let bytes = BASE64_STANDARD.decode(line).unwrap();
        assert_eq!(bytes[..8], (bytes.len() as u64 - 8).to_le_bytes());
        bytes[8..].to_vec()
    };
    text.lines().filter(|line| !line.starts_with('<')).map(decode).collect()
}

fn integers(numbers: impl IntoIterator<Item = i32>) -> Vec<u8> {
    numbers.into_iter().flat_map(i32::to_le_bytes).collect()
}

#[test]
fn an_image_runs_along_x_first_and_pads_its_vectors() {
    let table = dense(&[3, 2, 2], Kind::Integer, &(1..=12).map(f64::from).collect::<Vec<_>>());
    let text = printed(Format::Vti, "v", &table, Scalar::I32, 2);
    for part in [r#"WholeExtent="0 2 0 1 0 0""#, r#"Vectors="v""#, r#"type="Int32" Name="v" NumberOfComponents="3""#] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(arrays(&text), [integers([1, 2, 0, 5, 6, 0, 9, 10, 0, 3, 4, 0, 7, 8, 0, 11, 12, 0])]);
}

#[test]
fn a_sparse_image_is_written_as_its_dense_twin() {
    let table = sparse(&[2, 3, 2], Kind::Real, &[1, 0, 0, 0, 2, 1, 0, 1, 0, 1, 0, 0], &[1.0, 2.0, 3.0, 4.0]);
    let print = |table| printed(Format::Vti, "a", table, Scalar::F32, 3);
    assert_eq!(print(&table), print(&expand(&table)));
}

#[test]
fn a_long_array_is_one_run_of_base64() {
    let table = dense(&[20_000], Kind::Integer, &(0..20_000).map(f64::from).collect::<Vec<_>>());
    assert_eq!(arrays(&printed(Format::Vti, "a", &table, Scalar::I32, 1)), [integers(0..20_000)]);
}

#[test]
fn every_point_is_a_vertex() {
    let text = printed(Format::Vtp, "x", &dense(&[2, 2], Kind::Real, &[1.0, 2.0, 3.0, 4.0]), Scalar::F32, 1);
    assert!(text.contains(r#"NumberOfPoints="2" NumberOfVerts="2""#), "{text}");
    let points = [1.0, 2.0, 0.0, 3.0, 4.0, 0.0].map(f32::to_le_bytes).concat();
    assert_eq!(arrays(&text), [points, integers([0, 1]), integers([1, 2])]);
}

#[test]
fn names_are_escaped() {
    let text = printed(Format::Vti, "a<\"&\0", &dense(&[1], Kind::Bool, &[1.0]), Scalar::Bool, 1);
    assert!(text.contains(r#"Scalars="a&lt;&quot;&amp; ""#) && text.contains(r#"Name="a&lt;&quot;&amp; ""#), "{text}");
}
