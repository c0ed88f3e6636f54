//! Streamlines, arrows, trails and liquid.

use super::*;

const TURNING: &str = "[vec2(-(j - 15.5), i - 15.5) for i, j in 0..32, 0..32]";

/// How far from the picture's middle the ink is along a ray, once for each line.
fn crossings(picture: &RgbImage, angle: f32) -> Vec<f32> {
    let middle = picture.width() as f32 / 2.0;
    let level = |r: f32| picture.get_pixel((middle + r * angle.cos()) as u32, (middle + r * angle.sin()) as u32)[0];
    let radii: Vec<(f32, bool)> =
        (0..(9.5 * middle) as u32).map(|k| k as f32 / 10.0).map(|r| (r, level(r) > 120)).collect();
    let runs = radii.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
    runs.map(|run| run[0].0.midpoint(run[run.len() - 1].0)).collect()
}

#[test]
fn streamlines_of_a_rotation_are_evenly_spaced_circles() {
    for picture in pictures_with(&format!("draw streamlines({TURNING}, across: 12)"), "--frames 0 --size 400x400", true)
    {
        let rays: Vec<Vec<f32>> = (0..24).map(|k| crossings(&picture, k as f32 * 0.2618)).collect();
        // A ray may also meet the barbs of an arrowhead.
        let radii = rays.iter().min_by_key(|radii| radii.len()).unwrap();
        for radius in radii {
            let meeting = rays.iter().filter(|others| others.iter().any(|other| (other - radius).abs() < 1.5)).count();
            assert!(meeting >= 22, "only {meeting} rays meet a line at {radius}: {rays:?}");
        }
        let gap = 400.0 / 12.0;
        assert!(
            radii.len() >= 4 && radii.windows(2).all(|pair| (0.7 * gap..2.0 * gap).contains(&(pair[1] - pair[0]))),
            "{radii:?}"
        );
    }
}

#[test]
fn a_streamline_passes_through_its_seed_in_any_box_and_takes_a_grids_colour() {
    let text = "view 10..14, 0..4
                draw streamlines([vec2(1, 1) for i, j in 0..8, 0..8], box: (10..14, 0..2), seeds: [vec2(12, 1)], width: 4,
                                 color: [vec3(1 - i, i, 0) for i, j in 0..2, 0..1])";
    expect(text, &[(25, 99, RED), (74, 51, [4, 251, 0]), (62, 75, BLACK), (80, 44, BLACK)]);
}

#[test]
fn streamlines_in_space_are_circles_from_seeds_and_from_the_rake() {
    let flow = "view -1..1, -1..1, -0.01..0.01\ndraw streamlines([vec3(-(j - 15.5), i - 15.5, 0) for i, j, k in 0..32, 0..32, 0..2]";
    for (options, radii) in [("seeds: [vec3(0.3, 0, 0), vec3(0, 0.6, 0)]", [15.0, 30.0]), ("across: 2", [25.0; 2])] {
        for picture in pictures(&format!("{FACING}{flow}, {options})"), false) {
            let distances: Vec<f32> = inked(&picture, 100).iter().map(|[x, y]| (x - 50.0).hypot(y - 50.0)).collect();
            assert!(
                distances.iter().all(|distance| radii.iter().any(|radius| (distance - radius).abs() < 1.3)),
                "{options}"
            );
            assert!(radii.iter().all(|radius| {
                (0..12).all(|k| crossings(&picture, k as f32 * 0.52).iter().any(|r| (r - radius).abs() < 1.3))
            }));
        }
    }
}

#[test]
fn a_flow_that_is_still_or_not_finite_has_no_lines() {
    for speed in ["0", "0 / f[0, 0].x", "1 / f[0, 0].x"] {
        let text = format!("field f: vec2[8, 8]\ndraw streamlines(f + vec2({speed}))");
        assert!(pictures(&text, true).iter().all(|picture| inked(picture, 0).is_empty()), "{speed}");
    }
}

#[test]
fn arrows_start_at_particles_and_stand_in_space() {
    let at = "field x, v: vec2[3]\non start { x = [vec2(0.205, 0.205 + 0.3 * k) for k in x]; v = [vec2(1 + k, 0) for k in x] }";
    let text = format!("{at}\ndraw arrows(x, v, scale: 0.2, color: vec3(1), count: 2)");
    expect(
        &text,
        &[(23, 79, WHITE), (37, 79, WHITE), (44, 79, BLACK), (17, 79, BLACK), (55, 49, WHITE), (30, 19, BLACK)],
    );
    let grid = "view -1..1, -1..1, -1..1\ndraw arrows([vec3(0, 1, 0) for I in 0..1, 0..1, 0..1], scale: 1, color: vec3(1, 0, 0))";
    expect_lit(grid, &[(50, 70, 'r'), (50, 28, 'r'), (50, 22, ' '), (50, 78, ' '), (56, 45, 'r'), (56, 60, ' ')]);
    let particle = "draw arrows([vec3(0, 0.01, 0) for k in 0..1], [vec3(0.5, 0, 0) for k in 0..1], scale: 1, color: vec3(0, 1, 0))";
    expect_lit(particle, &[(55, 49, 'g'), (72, 49, 'g'), (78, 49, ' '), (46, 49, ' ')]);
}

const WALKER: &str =
    "field x: vec2[2]\non start { x = [vec2(0.1, 0.255 + 0.5 * k) for k in x] }\non frame { x.x = (x.x + 0.02) % 1 }\n";

/// The first and the last column with ink in that row.
fn extent(picture: &RgbImage, row: u32) -> Option<[u32; 2]> {
    let mut columns = (0..100).filter(|&x| picture.get_pixel(x, row)[0] > 0);
    columns.next().map(|first| [first, columns.next_back().unwrap_or(first)])
}

#[test]
fn a_trail_reaches_back_its_length_in_frames_whether_or_not_they_were_drawn() {
    let text = format!("{WALKER}draw trails(x, length: 10, color: vec3(1), count: 1)");
    for (frames, [start, end]) in [(5, [10, 19]), (30, [50, 69])] {
        for picture in pictures_with(&text, &format!("--frames {frames} --size 100x100"), true) {
            assert_eq!((extent(&picture, 74), extent(&picture, 24)), (Some([start, end]), None));
            assert!(picture.get_pixel(end, 74)[0] > 230 && picture.get_pixel(start, 74)[0] < 160, "it fades");
        }
    }
    for picture in pictures_with(&text, "--frames 50 --size 100x100", true) {
        assert_eq!(picture.get_pixel(50, 74).0, BLACK, "a particle that wraps around draws no line across");
    }
    let in_space =
        format!("{FACING}{WALKER}draw trails([vec3(2 * x[k] - 1, 0) for k in x], length: 10, color: vec3(1))");
    for picture in pictures_with(&in_space, "--frames 30 --size 100x100", false) {
        assert_eq!([24, 74].map(|row| extent(&picture, row)), [Some([50, 69]); 2]);
    }
}

#[test]
fn a_checkpoint_keeps_trails_and_one_without_them_still_opens() {
    let folder = Folder::with_scene(WALKER);
    let resumed = |checkpoint: &str| {
        folder.call(&format!("record scene.vort -o a.png --size 100x100 --frames 2 --resume {checkpoint}"), 0);
        extent(&image::open(folder.path("a.png")).unwrap().into_rgb8(), 74)
    };
    folder.call("run scene.vort --frames 28 --checkpoint bare", 0);
    std::fs::write(folder.path("scene.vort"), format!("{WALKER}background \"#000000\"\ndraw trails(x, length: 10)"))
        .unwrap();
    folder.call("run scene.vort --frames 28 --checkpoint whole --backend gpu", 0);
    assert_eq!([resumed("whole"), resumed("bare")], [Some([50, 69]), Some([68, 69])]);
}

#[test]
fn a_flat_liquid_is_one_body_that_darkens_with_depth_and_shows_what_is_behind() {
    let text = "draw image([vec3(f32(i < 5), 1, 1) for i, j in 0..10, 0..10], smooth: false)
                draw liquid([vec2(k % 26, k // 26) / 25 for k in 0..26 * 13], radius: 0.02, color: vec3(0.5, 0.5, 1), density: 3)
                draw liquid([vec2(0.2, 0.8) for k in 0..1], radius: 0.06, color: vec3(0, 0, 1), density: 50)";
    for picture in pictures(text, true) {
        let pixel = |x, y| picture.get_pixel(x, y).0;
        assert!((25..45).all(|x| is_near(pixel(x, 70), pixel(35, 70), 3)), "no particle shows");
        assert!(pixel(30, 46) == WHITE && pixel(30, 53)[1] < 200 && pixel(30, 95)[1] + 20 < pixel(30, 56)[1]);
        assert!(pixel(30, 60)[0] > pixel(70, 60)[0] + 15, "the backdrop shows through");
        assert!(pixel(24, 20)[0] < 140 && pixel(27, 20) == WHITE, "a lone drop has its radius");
        assert!(pixel(18, 14)[0] > pixel(22, 24)[0] + 40, "the rim shines on the side of the light");
    }
}

#[test]
fn a_liquid_in_space_bends_and_tints_what_is_behind_it_and_nothing_in_front() {
    let scene = |liquid: &str| {
        let text = format!(
            "{FACING}light(shadows: false)\nview -1..1, -1..1, -2..0\n{liquid}
             draw surface([vec3(i / 50 - 4, 8 * j - 4, -2) for i, j in 0..401, 0..2], lit: false,
                          color: [vec3(1, f32(i < 220), 1) for i, j in 0..401, 0..2])
             draw circle(vec3(0, 0.2, 0.2), radius: 0.05, color: vec3(0, 1, 0), lit: false)"
        );
        pictures(&text, false)
    };
    let ball = "[vec3(0, 0, -0.6) + 0.5 * normalize(vec3(k % 17, k // 17 % 17, k // 289) - 8.01) * max(abs(vec3(k % 17, k // 17 % 17, k // 289) - 8)) / 8 for k in 0..17 ** 3]";
    let edge = |picture: &RgbImage| (40..70).find(|&x| picture.get_pixel(x, 55)[1] < picture.get_pixel(x, 55)[2] / 2);
    for (dry, wet) in scene("")
        .iter()
        .zip(scene(&format!("draw liquid({ball}, radius: 0.04, color: vec3(0.5, 0.9, 0.9), density: 0.5)")))
    {
        assert_eq!([wet.get_pixel(50, 37).0, wet.get_pixel(10, 50).0], [GREEN, WHITE]);
        assert!(wet.get_pixel(45, 55)[0] + 20 < wet.get_pixel(45, 55)[1]);
        assert!(edge(&wet).unwrap() > edge(dry).unwrap(), "a ball of it magnifies");
    }
}
