//! Slices, contours, logarithmic colormaps, and grids that are finer than the picture.

use vortica_services::{Colormap, colormap_sample};

use super::*;

#[test]
fn a_slice_has_the_colours_of_its_colormap_whatever_the_light() {
    // Each camera sees the view's middle plane from -1 to 1, with those two axes running right and up.
    for (axis, eye, [right, up]) in [(2, "0, 0, 1.25", [1.0, 2.0]), (0, "1.25, 0, 0", [-4.0, 2.0])] {
        let text = format!(
            "view -1..1, -1..1, -1..1\ncamera(position: vec3({eye}), target: vec3(0), fov: 90)
             light(strength: 3, direction: vec3(0, 1, 0.1))
             draw slice([dot((I + 0.5) / 8 - 1, vec3(1, 2, 4)) for I in 0..16, 0..16, 0..16], axis: {axis}, at: 0.625, range: -8..8)
             draw circle(vec3(0, 1.5, 0), radius: 0.4)"
        );
        let across = if axis == 2 { 4.0 } else { 1.0 } * 0.25;
        for picture in pictures(&text, false) {
            for (x, y) in [(50, 50), (10, 20), (90, 15), (30, 88), (71, 64)] {
                let value = across + right * ((x as f32 + 0.5) / 50.0 - 1.0) + up * (1.0 - (y as f32 + 0.5) / 50.0);
                let [r, g, b, _] = colormap_sample(Colormap::Viridis, (value + 8.0) / 16.0);
                let found = picture.get_pixel(x, y).0;
                assert!(is_near(found, [r, g, b], 2), "axis {axis}: ({x}, {y}) is {found:?}, not {:?}", [r, g, b]);
            }
        }
    }
}

#[test]
fn a_contour_lies_on_its_level_and_nowhere_else() {
    let cone = "[length((I + 0.5) / 25 - 1) for I in 0..50, 0..50]";
    for (options, radii) in [
        ("levels: [0.3, 0.8]", [15.0, 40.0]),
        ("levels: [0.3 + 0.5 * k for k in 0..2]", [15.0, 40.0]),
        ("levels: 2, range: 0..1.2", [20.0, 40.0]),
        ("levels: 2, range: 0.1..2.7, log: true", [15.0, 45.0]),
    ] {
        for picture in pictures(&format!("draw contours({cone}, {options})"), true) {
            let distances: Vec<f32> = inked(&picture, 150).iter().map(|[x, y]| (x - 50.0).hypot(y - 50.0)).collect();
            let on = |radius: f32| distances.iter().filter(|&&distance| (distance - radius).abs() < 1.0).count();
            assert_eq!(on(radii[0]) + on(radii[1]), distances.len(), "{options}");
            assert!(radii.iter().all(|&radius| on(radius) as f32 > 8.0 * radius), "{options}: a ring has gaps");
        }
    }
    let ridge = "draw contours([0.49 - 0.2 * abs(i - 25) for i, j in 0..50, 0..50], levels: [0.5], width: 3)";
    assert!(pictures(ridge, true).iter().all(|picture| inked(picture, 0).is_empty()));
}

#[test]
fn a_count_of_contours_divides_the_data_evenly() {
    let text = "draw contours([7.0 + i for i, j in 0..100, 0..100], levels: 2, color: \"#ff0000\", width: 3)";
    expect(text, &[(33, 50, RED), (66, 50, RED), (50, 50, BLACK), (1, 50, BLACK), (98, 50, BLACK)]);
}

#[test]
fn a_logarithmic_colormap_is_even_in_decades() {
    let decades =
        "draw image([[-1, 0.01, 0.1, 10, 100][i] for i, j in 0..5, 0..5], colormap: \"gray\", smooth: false, log: true";
    let row = |levels: [u8; 5]| std::array::from_fn::<_, 5, _>(|k| (10 + 20 * k as u32, 50, [levels[k]; 3]));
    expect(&format!("{decades})"), &row([0, 0, 64, 191, 255]));
    expect(&format!("{decades}, range: 0.001..10)"), &row([0, 64, 128, 255, 255]));
}

#[test]
fn a_large_field_is_averaged_so_that_no_thin_line_vanishes() {
    let stripes = "f32(i % 10 == 3)";
    let (dense, value) = (
        format!("field f: f32[1000, 1000]\non start {{ f = [{stripes} for i, j in f] }}\ndraw image(f"),
        format!("view 0..1, 0..1\ndraw image([{stripes} for i, j in 0..5000, 0..50]"),
    );
    let sparse = "layout pointer(i: 100, j: 100) { dense(i: 40, j: 40) { field f: bool } }
                  on start { forall i, j in 0..400, 1600..2400 { f[10 * i + 3, j] = true } }\ndraw image(f";
    for start in [&dense, &value, sparse] {
        let text = format!("{start}, colormap: \"gray\", range: 0..1, smooth: false)");
        expect(&text, &[(7, 50, [26; 3]), (50, 45, [26; 3]), (93, 55, [26; 3])]);
    }
}

#[test]
fn one_nan_in_a_large_field_shows() {
    let text =
        "field f: f32[700, 700]\non start { f[353, 353] = f[0, 0] / f[0, 0] }\ndraw image(f, colormap: \"gray\")";
    expect(text, &[(50, 49, [255, 0, 255]), (53, 49, BLACK)]);
}

#[test]
fn a_large_volume_is_averaged_too() {
    let fog = |sheets: &str| {
        let text = format!(
            "{FACING}view -1..1, -1..1, -2..0\nfield f: f32[4, 4, 1024]\non start {{ f = [{sheets} for I in f] }}
             draw volume(f, color: vec3(1), range: 0..1, density: 4, lit: false)"
        );
        pictures(&text, false).iter().map(|picture| picture.get_pixel(50, 50)[0]).collect::<Vec<_>>()
    };
    // 1 - 1/e of the light, in sRGB.
    assert!([fog("0.25"), fog("f32(I.z % 4 == 0)")].concat().iter().all(|level| level.abs_diff(208) <= 2));
}

#[test]
fn an_isosurface_takes_its_colour_from_a_grid_of_any_size() {
    let text = "view -1..1, -1..1, -2..0
                draw isosurface([f32(k) for i, j, k in 0..9, 0..9, 0..9], level: 7.9, lit: false, colormap: \"gray\",
                                color: [f32(i) for i, j, k in 0..2, 0..3, 0..1])";
    for picture in pictures(&format!("{FACING}{text}"), false) {
        let [left, middle, right] = [10, 50, 90].map(|x| picture.get_pixel(x, 50)[0]);
        assert!(left < 3 && middle.abs_diff(130) < 4 && right > 252, "{left} {middle} {right}");
    }
}
