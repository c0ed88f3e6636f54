//! Axes, titled colour bars, charts, panels, labels and camera keys.

use super::*;

/// The least and the greatest column and row of the pixels of that colour.
fn outline_of(picture: &RgbImage, is_wanted: impl Fn([u8; 3]) -> bool) -> [u32; 4] {
    let found = picture.enumerate_pixels().filter(|(.., pixel)| is_wanted(pixel.0));
    found.fold([u32::MAX, u32::MAX, 0, 0], |[a, b, c, d], (x, y, _)| [a.min(x), b.min(y), c.max(x), d.max(y)])
}

/// The middle of each run of ink.
fn runs(pixels: impl Iterator<Item = (u32, [u8; 3])>) -> Vec<f32> {
    let inked: Vec<u32> = pixels.filter(|(_, pixel)| pixel[1] > 128).map(|(place, _)| place).collect();
    inked.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0] + run[run.len() - 1] + 1) as f32 / 2.0).collect()
}

#[track_caller]
fn expect_places(found: &[f32], wanted: impl Iterator<Item = f32>) {
    let wanted: Vec<f32> = wanted.collect();
    assert!(
        found.len() == wanted.len() && found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() <= 1.1),
        "{found:?} {wanted:?}"
    );
}

#[test]
fn ticks_stand_at_round_numbers_of_the_view() {
    let text = "view -3..7, 0.5..5.5\ndraw image([vec3(1, 0, 0) for i, j in 0..2, 0..2])\ndraw axes(x: \"x (m)\", y: \"y (m)\")";
    for picture in pictures_with(text, "--frames 0 --size 360x240", true) {
        let [left, top, right, bottom] = outline_of(&picture, |pixel| pixel == RED);
        let unit = (right + 1 - left) as f32 / 10.0;
        assert!(((bottom + 1 - top) as f32 / 5.0 - unit).abs() < 0.5, "the view keeps its proportions");
        let below = runs((0..360).map(|x| (x, picture.get_pixel(x, bottom + 3).0)));
        expect_places(&below, (0..5).map(|k| left as f32 + unit * (1.0 + 2.0 * k as f32)));
        let beside = runs((0..240).map(|y| (y, picture.get_pixel(left - 3, y).0)));
        expect_places(&beside, (0..5).map(|k| top as f32 + unit * (0.5 + k as f32)));
        let [first, _, _, last] = outline_of(&picture, |pixel| pixel[1] > 128);
        assert!((1..left - 24).contains(&first) && (bottom + 24..239).contains(&last), "the titles fit");
    }
}

#[test]
fn axes_in_space_run_along_the_edges_of_the_view() {
    let text = format!("{FACING}view -0.5..0.5, -0.5..0.5, -1..0\ndraw axes(x: \"x\", y: \"y\")");
    for picture in pictures_with(&text, "--frames 0 --size 400x400", true) {
        let below = runs((90..400).map(|x| (x, picture.get_pixel(x, 302).0)));
        expect_places(&below, [100.0, 200.0, 300.0].into_iter());
        assert!((105..295).all(|k| picture.get_pixel(k, 300)[0] > 128 && picture.get_pixel(100, k)[0] > 128));
    }
}

#[test]
fn a_titled_colour_bar_has_its_ticks_at_their_colours() {
    // In the first, the device finds the range.
    for (values, options, shares) in [
        ("-1 + 13 * i", "", vec![1.0 / 13.0, 3.0 / 13.0, 5.0 / 13.0, 7.0 / 13.0, 9.0 / 13.0, 11.0 / 13.0, 1.0]),
        ("1.0 + i", ", log: true, range: 0.01..10", vec![0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0]),
    ] {
        let text =
            format!("draw image([{values} for i, j in 0..2, 0..2], colormap: \"turbo\", colorbar: \"Speed\"{options})");
        for mut picture in pictures_with(&text, "--frames 0 --size 420x300", true) {
            let is_coloured = |pixel: [u8; 3]| pixel.iter().max().unwrap() - pixel.iter().min().unwrap() > 20;
            let right = outline_of(&picture, is_coloured)[2];
            let column = image::imageops::crop(&mut picture, right - 2, 0, 1, 300).to_image();
            let [_, top, _, bottom] = outline_of(&column, |pixel| pixel != BLACK).map(|row| row as f32);
            let (end, length) = (bottom, bottom - top - 1.0);
            let [r, g, b, _] = vortica_services::colormap_sample(vortica_services::Colormap::Turbo, 0.5);
            assert!(is_near(column.get_pixel(0, (end - length / 2.0) as u32).0, [r, g, b], 5));
            let ticks = runs((0..300).map(|y| (y, picture.get_pixel(right + 3, y).0)));
            expect_places(&ticks, shares.iter().rev().map(|share| end - share * length));
        }
    }
}

#[test]
fn a_chart_shows_every_frame_so_far_inside_its_box() {
    let is_line = |pixel: [u8; 3]| pixel[2] > 170 && pixel[0] < 90;
    // A peak a quarter of the way along, and on a logarithmic axis a straight line.
    for (plotted, [along, down]) in [("-abs(frame - 10)", [0.25, 0.0]), ("2.0 ** frame log", [0.5, 0.5])] {
        let text = format!("plot \"p\" {plotted}\nview 0..2, 0..1\ndraw chart(\"p\", box: (1..2, 0..1))");
        for mut picture in pictures_with(&text, "--frames 40 --size 600x300", true) {
            assert!(inked(&picture, 0).iter().all(|[x, _]| *x > 299.0));
            let [_, legend, ..] = outline_of(&picture, is_line);
            let lines = image::imageops::crop(&mut picture, 0, legend + 6, 600, 300).to_image();
            let [left, top, right, bottom] = outline_of(&lines, is_line).map(|it| it as f32);
            let [x, y] = [left + along * (right - left), top + down * (bottom - top)];
            let passes = lines
                .enumerate_pixels()
                .any(|(a, b, pixel)| is_line(pixel.0) && (a as f32 - x).hypot(b as f32 - y) < 2.0);
            assert!(passes && right - left > 200.0 && bottom - top > 180.0, "{plotted}");
        }
    }
}

#[test]
fn panels_stand_side_by_side_each_with_its_own_view() {
    let dot = "draw particles([vec2(1, 1) for k in 0..1], radius: 0.3";
    let text = format!(
        "view 0..4, 0..4\npanel()\n{dot}, color: \"#ff0000\")\npanel()\nview 0..2, 0..2\n{dot}, color: \"#00ff00\")"
    );
    for (size, [red, green]) in [("200x100", [(25, 75), (150, 50)]), ("100x200", [(25, 75), (50, 150)])] {
        for picture in pictures_with(&text, &format!("--frames 0 --size {size}"), true) {
            assert_eq!([red, green].map(|(x, y)| picture.get_pixel(x, y).0), [RED, GREEN]);
            assert_eq!([red, green].map(|(x, y)| picture.get_pixel(x + 11, y).0), [BLACK, GREEN]);
        }
    }
    let inset = format!(
        "draw image([vec3(1) for i, j in 0..2, 0..2])\npanel(box: (0.5..1, 0.5..1))\n{FACING}draw circle(vec3(0), radius: 0.2, color: vec3(1, 0, 0), lit: false)"
    );
    for picture in pictures(&inset, false) {
        assert_eq!(
            [(75, 25), (55, 45), (45, 45), (55, 55)].map(|(x, y)| picture.get_pixel(x, y).0),
            [RED, BLACK, WHITE, WHITE]
        );
    }
}

#[test]
fn a_label_follows_a_point_in_a_field() {
    let middle = |picture: &RgbImage| {
        let [left, top, right, bottom] = outline_of(picture, |pixel| pixel[0] > 100);
        [(left + right + 1) as f32 / 2.0, (top + bottom + 1) as f32 / 2.0]
    };
    let in_space = format!("{FACING}field p: vec3\non start {{ p = vec3(1, 0.4, -1) }}\ndraw text(\"O\", at: p)");
    let flat = "field p: vec2\non start { p = vec2(0.75, 0.6) }\ndraw text(\"O\", at: p)";
    for picture in [pictures(&in_space, false), pictures(flat, true)].concat() {
        expect_places(&middle(&picture), [75.0, 40.0].into_iter());
    }
    let behind = format!("{FACING}draw text(\"O\", at: vec3(0, 0, 2))");
    assert!(pictures(&behind, false).iter().all(|picture| inked(picture, 0).is_empty()));
}

#[test]
fn a_subscript_is_a_small_low_digit() {
    let [digit, low, high] = ["0", "₀", "⁰"].map(|letter| {
        outline_of(&pictures(&format!("draw text(\"{letter}\", size: 3)"), false)[0], |pixel| pixel[0] > 100)
    });
    assert!(low[1] > digit[1] + 6 && low[3] >= digit[3] && high[3] + 6 < digit[3], "{digit:?} {low:?} {high:?}");
}

#[test]
fn the_camera_goes_round_through_its_keys() {
    let folder = Folder::with_scene(
        "camera(frame: 40, position: vec3(0, 0, -2), target: vec3(0))
         camera(position: vec3(0, 0, 2), target: vec3(0))
         camera(frame: 20, position: vec3(2, 0, 0), target: vec3(0))
         test \"path\" {
             advance(10)
             assert near(length(camera.position), 2, 1e-4) and 0.5 < camera.position.x < 1.5
             advance(11)
             assert near(camera.position, vec3(2, 0, 0), 0.2) and camera.position.z <= 1e-4
             advance(30)
             assert near(camera.position, vec3(0, 0, -2), 1e-4)
         }",
    );
    folder.call("test scene.vort", 0);
}
