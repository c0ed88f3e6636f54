use std::f64::consts::TAU;
use std::time::{Duration, Instant};

use glam::{DQuat, DVec2, DVec3};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use vortica_data::{DataError, Kind, Source, Want};

fn triangles_of(text: &str) -> Result<Vec<[usize; 3]>, DataError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.obj");
    std::fs::write(&path, text).unwrap();
    let table = vortica_data::read(&Source::of(&path), &Want::rows_of(3, Kind::Integer))?;
    Ok(table.numbers.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|index| index as usize)).collect())
}

fn one_face(corners: impl ExactSizeIterator<Item = DVec3>) -> String {
    let face: String = (1..=corners.len()).map(|index| format!(" {index}")).collect();
    corners.map(|DVec3 { x, y, z }| format!("v {x:e} {y:e} {z:e}\n")).collect::<String>() + "f" + &face
}

fn outline(numbers: &[i32]) -> Vec<DVec2> {
    numbers.chunks(2).map(|pair| DVec2::new(pair[0].into(), pair[1].into())).collect()
}

fn sides(outline: &[DVec2]) -> impl Iterator<Item = (DVec2, DVec2)> {
    outline.iter().copied().zip(outline.iter().copied().cycle().skip(1))
}

fn area(outline: &[DVec2]) -> f64 {
    sides(outline).map(|(a, b)| a.perp_dot(b)).sum::<f64>() / 2.0
}

fn contains(outline: &[DVec2], point: DVec2) -> bool {
    let passes_right = |&(a, b): &(DVec2, DVec2)| {
        (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
    };
    sides(outline).filter(passes_right).count() % 2 == 1
}

/// Cuts the outline as `place` puts it in space, and gives the number of triangles.
#[track_caller]
fn assert_covered(outline: &[DVec2], place: impl Fn(DVec3) -> DVec3) -> usize {
    let text = one_face(outline.iter().map(|point| place(point.extend(0.0))));
    let triangles = triangles_of(&text).unwrap_or_else(|error| panic!("{error}: {outline:?}"));
    let (whole, mut covered) = (area(outline), 0.0);
    for (count, triangle) in triangles.iter().enumerate() {
        let triangle = triangle.map(|corner| outline[corner]);
        let share = area(&triangle) / whole;
        assert!(share > -1e-12, "{triangle:?} turns the other way");
        let is_sampled = count < 100 && share > 1e-12;
        assert!(!is_sampled || contains(outline, triangle.iter().sum::<DVec2>() / 3.0), "{triangle:?} is outside");
        covered += share;
    }
    assert!((covered - 1.0).abs() < 1e-9, "the triangles cover {covered} of {outline:?}");
    triangles.len()
}

fn star(corners: usize, mut radius: impl FnMut(usize) -> f64) -> Vec<DVec2> {
    (0..corners).map(|k| DVec2::from_angle(TAU * k as f64 / corners as f64) * radius(k)).collect()
}

#[test]
fn a_concave_face_is_covered_in_any_plane_from_any_corner_either_way_round() {
    let dart = outline(&[0, 0, 2, 1, 4, 0, 2, 4]);
    let notch = outline(&[0, 0, 3, 0, 3, 2, 2, 2, 2, 1, 1, 1, 1, 2, 0, 2]);
    let straight_sides = outline(&[0, 0, 1, 0, 2, 0, 3, 0, 3, 1, 3, 2, 2, 2, 2, 1, 1, 1, 1, 2, 0, 2, 0, 1]);
    let repeats = outline(&[0, 0, 3, 0, 3, 0, 3, 2, 2, 2, 2, 1, 2, 1, 1, 1, 1, 2, 0, 2, 0, 0]);
    let cut_to_a_hole = outline(&[0, 0, 4, 0, 4, 4, 0, 4, 0, 0, 1, 1, 1, 3, 3, 3, 3, 1, 1, 1]);
    let touching = outline(&[0, 0, 2, 0, 2, 2, 4, 2, 4, 4, 2, 4, 2, 2, 0, 2]);
    let spike = outline(&[0, 0, 4, 0, 4, 4, 2, 2, 2, 1, 2, 2, 0, 4]);
    let places: [&dyn Fn(DVec3) -> DVec3; 7] = [
        &|p| p,
        &|p| DVec3::new(7.0, p.x, p.y),
        &|p| DVec3::new(p.x, -2.0, p.y),
        &|p| DVec3::new(p.x, p.y, 1.0 - p.x - p.y),
        &|p| DQuat::from_scaled_axis(DVec3::new(0.3, 1.1, -2.0)) * p + 1000.0,
        &|p| p * 1e-200,
        &|p| p * 1e200,
    ];
    for (shape, is_simple) in [
        (dart, true),
        (notch, true),
        (straight_sides, true),
        (repeats, false),
        (cut_to_a_hole, false),
        (touching, false),
        (spike, false),
    ] {
        for mut shape in [shape.iter().rev().copied().collect(), shape] {
            for _ in 0..shape.len() {
                shape.rotate_left(1);
                for place in places {
                    let count = assert_covered(&shape, place);
                    assert!(!is_simple || count == shape.len() - 2, "{count} triangles for {shape:?}");
                }
            }
        }
    }
}

#[test]
fn random_stars_are_covered() {
    let mut random = SmallRng::seed_from_u64(1);
    for _ in 0..300 {
        let shape = star(random.random_range(4..40), |_| random.random_range(0.05..1.0));
        let turn = DQuat::from_scaled_axis(DVec3::from_array([(); 3].map(|()| random.random_range(-3.0..3.0))));
        assert_eq!(assert_covered(&shape, |point| turn * point), shape.len() - 2);
    }
}

#[test]
fn a_convex_bent_or_empty_face_is_a_fan() {
    for corners in [
        [[0, 0, 0], [2, 0, 0], [3, 1, 0], [1, 3, 0], [-1, 1, 0]],
        [[0, 0, 0], [1, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0]],
        [[0, 0, 0], [4, 0, 1], [5, 3, 0], [2, 5, 1], [-1, 3, 0]],
        [[0, 0, 0], [2, 2, 2], [1, 1, 1], [5, 5, 5], [3, 3, 3]],
        [[1, 1, 1]; 5],
    ] {
        let text = one_face(corners.iter().map(|corner| DVec3::from_array(corner.map(f64::from))));
        assert_eq!(triangles_of(&text).unwrap(), [[0, 1, 2], [0, 2, 3], [0, 3, 4]], "{corners:?}");
    }
}

#[test]
fn a_face_that_crosses_itself_is_refused() {
    let pentagram = (0..5).map(|k| star(5, |_| 1.0)[2 * k % 5]).collect();
    let eight = outline(&[0, 0, 1, 1, 3, 3, 3, -1, 1, 1, 0, 2]);
    for shape in [outline(&[0, 0, 1, 1, 1, 0, 0, 1]), outline(&[0, 0, 3, 3, 3, 0, 0, 1]), pentagram, eight] {
        let error = triangles_of(&one_face(shape.iter().map(|point| point.extend(0.0)))).unwrap_err();
        assert!(error.line == Some(shape.len() as u64 + 1) && error.message.contains("crosses itself"), "{error}");
    }
}

#[test]
fn a_face_may_name_vertices_below_it() {
    let vertices = "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0\n";
    let expected = triangles_of(&format!("{vertices}f -4 -3 -2 -1\n")).unwrap();
    assert_eq!(triangles_of(&format!("f 1/1 2/1 3/1 4/1\n{vertices}")).unwrap(), expected);
    for face in ["f 1 2 5", "f 1 2 0", "f 1 2 -1", "f 1 2 1.5"] {
        let error = triangles_of(&format!("\n{face}\n{vertices}")).unwrap_err();
        assert!(error.line == Some(2) && error.message.contains("is not one of the"), "{error}");
    }
}

#[test]
fn a_line_goes_on_after_a_backslash_but_a_comment_does_not() {
    let vertices = "# C:\\\nv 0 0 0 # C:\\\nv 1 0 \\\r\n0\nv 1 1 0\nv 0 1 0\n";
    assert_eq!(triangles_of(&format!("{vertices}f 1 2\\\n3 \\\n4\n")).unwrap(), [[0, 1, 2], [0, 2, 3]]);
    for rest in ["", "\nf 1 2 3\n"] {
        let error = triangles_of(&format!("{vertices}f 1 2 3 \\\n{rest}")).unwrap_err();
        assert!(error.line == Some(7) && error.message.contains("nothing follows"), "{error}");
    }
}

#[test]
fn a_face_of_a_hundred_thousand_corners_takes_seconds_at_most() {
    let teeth = (0..25_000).flat_map(|k| [2 * k, 1, 2 * k, 1000, 2 * k + 1, 1000, 2 * k + 1, 1]);
    let comb = outline(&teeth.chain([50_000, 0, -1, 0]).collect::<Vec<_>>());
    let turn = |k: i32, offset: f64| DVec2::from_angle(f64::from(k) / 50.0) * (f64::from(k) / 50.0 + offset);
    let spiral = (0..50_000).map(|k| turn(k, 4.0)).chain((0..50_000).rev().map(|k| turn(k, 1.0))).collect();
    for shape in [comb, spiral, star(100_000, |k| [1.0, 0.5][k % 2])] {
        let began = Instant::now();
        assert_eq!(assert_covered(&shape, |point| point), shape.len() - 2);
        assert!(began.elapsed() < Duration::from_secs(20));
    }
}
