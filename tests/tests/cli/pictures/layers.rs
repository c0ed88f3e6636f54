//! Each layer, drawn on both back ends, has the pixels that its geometry says. Software draws the 2D ones alike.

use vortica_tests::in_repository;

use super::*;

#[test]
fn an_image_and_discs() {
    let text = "draw image([vec3(i, j, 0) for i, j in 0..2, 0..2], smooth: false)
                draw particles([vec2(0.25, 0.25) for k in 0..1], radius: 0.1, color: vec3(1))";
    expect(text, &[(75, 75, RED), (25, 25, GREEN), (32, 75, WHITE), (37, 75, BLACK)]);
}

#[test]
fn arrows_point_along_their_vectors() {
    let grid = "[vec2(i, 1 - i) * (1 - j) for i, j in 0..2, 0..2]";
    let wide_near_the_tip =
        [(25, 80, WHITE), (28, 64, WHITE), (29, 85, BLACK), (86, 77, WHITE), (64, 79, BLACK), (25, 25, BLACK)];
    expect(&format!("draw arrows({grid}, color: vec3(1))"), &wide_near_the_tip);
    expect(&format!("draw arrows({grid}, color: vec3(1), scale: 0.2)"), &[(68, 75, WHITE), (62, 75, BLACK)]);
}

const SQUARE: &str = "field x: vec2[4]\non start { x = [0.205 + 0.6 * vec2(k % 2, k // 2) for k in x] }\n";

#[test]
fn lines_join_points_or_pairs() {
    let polyline = format!("{SQUARE}draw lines(x, color: vec3(1), width: 3, count: 3)");
    expect(&polyline, &[(50, 79, WHITE), (50, 80, WHITE), (50, 82, BLACK), (50, 49, WHITE), (50, 19, BLACK)]);
    let pairs = "[[ivec2(0, 2), ivec2(1, 3), ivec2(0, -1), ivec2(4, 2)][k] for k in 0..4]";
    let text = format!("{SQUARE}draw lines(x, {pairs}, face_color: [vec3(1 - k, k, 0) for k in 0..4])");
    expect(&text, &[(20, 50, RED), (80, 50, GREEN), (50, 19, BLACK), (50, 49, BLACK)]);
}

#[test]
fn a_mesh_has_no_seams() {
    let mesh = format!("{SQUARE}draw mesh(x, [ivec3(0, 1 + k, 3) for k in 0..2]");
    expect(
        &format!("{mesh}, color: vec3(1))"),
        &[(50, 49, WHITE), (49, 50, WHITE), (10, 50, BLACK), (20, 50, [188; 3])],
    );
    expect(&format!("{mesh}, face_color: [vec3(1 - k, k, 0) for k in 0..2])"), &[(70, 70, RED), (30, 30, GREEN)]);
    expect(
        &format!("{mesh}, color: x.x, colormap: \"gray\", wireframe: true)"),
        &[(50, 49, [188; 3]), (65, 60, BLACK)],
    );
}

#[test]
fn a_circle_and_a_segment() {
    let text = "field tip: vec2\non start { tip = vec2(0.9, 0.505) }
                draw circle(vec2(0.5), radius: 0.3, width: 4, color: \"#ff0000\")
                draw segment(vec2(0.6, 0.505), tip, color: \"#00ff00\")";
    expect(text, &[(20, 50, RED), (50, 19, RED), (40, 50, BLACK), (88, 49, GREEN), (94, 49, BLACK)]);
}

#[test]
fn numbers_are_written_as_their_text_is() {
    let text = |items: &str| format!("field x: f32\non start {{ x = 1 / 3 }}\ndraw text({items})");
    let numbers = text("x, -2.5, 0, 1200, 1234567, 1e7, 0.99999, 0.00125, -1.5e-9, x / 0, vec2(1, 10)");
    let letters = text("\"0.3333 -2.5 0 1200 1234567 1e7 1 0.00125 -1.5e-9 inf (1, 10)\"");
    for (setup, backend) in [("true", "cpu"), ("true", "gpu"), (NO_ADAPTER, "cpu")] {
        let [numbers, letters] =
            [&numbers, &letters].map(|text| record(&format!("view 0..20, 0..1\n{text}"), "600x30", setup, backend));
        assert!(
            numbers == letters && numbers.pixels().filter(|pixel| pixel[0] > 150).count() > 300,
            "{setup} {backend}"
        );
    }
}

#[test]
fn a_colour_bar_shows_the_colormap_unless_it_is_turned_off() {
    for setup in ["true", NO_ADAPTER] {
        let row = |options: &str| {
            let text = format!("draw image([f32(i + j == 0) for i, j in 0..200, 0..100], colormap: \"gray\"{options})");
            let picture = record(&text, "400x200", setup, "cpu");
            [150, 200, 250].map(|x| picture.get_pixel(x, 186)[0])
        };
        let [low, middle, high] = row("");
        assert!(low < 50 && middle.abs_diff(128) < 5 && high > 205, "{low} {middle} {high}");
        assert_eq!(row(", colorbar: false"), [0; 3]);
    }
}

#[test]
fn an_automatic_range_widens_at_once_and_narrows_slowly() {
    let folder = Folder::with_scene(
        "field f: f32[3, 1]\non frame { f[1, 0] = 1; f[2, 0] = if frame == 1 { 2.5 } else { 2 } }
         draw image(f, colormap: \"gray\", smooth: false)",
    );
    for setup in ["true", NO_ADAPTER] {
        call(&folder, setup, "record scene.vort -o %d.png --frames 100 --size 3x1", 0);
        let middle =
            |frame: u32| image::open(folder.path(&format!("{frame}.png"))).unwrap().into_rgb8().get_pixel(1, 0)[0];
        for (frame, level) in [(0, 128), (1, 102), (2, 103), (99, 127)] {
            assert!(middle(frame).abs_diff(level) <= 1, "{setup}: {} in picture {frame}", middle(frame));
        }
    }
}

#[test]
fn nearer_spheres_hide_farther_ones() {
    let text = "draw particles([vec3(0, 0, -k) for k in 0..2], radius: [0.2 + 0.8 * k for k in 0..2],
                               color: [vec3(1 - k, k, 0) for k in 0..2])";
    expect_lit(text, &[(58, 50, 'r'), (62, 50, 'g'), (77, 50, 'g'), (80, 50, ' ')]);
}

#[test]
fn lines_meshes_and_surfaces_share_depth() {
    let text = "draw lines([vec3(0.01, 2 * k - 1, 2 * k - 1) * 0.5 for k in 0..2], color: vec3(0, 0, 1), width: 4)
                draw surface([vec3(i - 0.5, j - 0.5, 0) for i, j in 0..2, 0..2], color: vec3(1, 0, 0))
                draw mesh([vec3(k % 2 + 0.1, k // 2, -0.1) for k in 0..3], [ivec3(0, 1, 2) for k in 0..1], color: vec3(0, 1, 0))";
    expect_lit(text, &[(50, 40, 'b'), (50, 60, 'r'), (70, 45, 'r'), (80, 45, 'g'), (20, 50, ' '), (80, 55, ' ')]);
}

#[test]
fn heights_rise_along_y_with_j_away_from_the_viewer() {
    let text = "view -0.5..0.5, 0..1, -1..0
                draw surface([f32(j) for i, j in 0..2, 0..2], scale: 0.8, color: [vec3(1 - i, i, 0) for i, j in 0..2, 0..2])";
    expect_lit(text, &[(30, 48, 'r'), (70, 48, 'g'), (50, 27, ' '), (42, 32, 'r'), (30, 32, ' '), (50, 53, ' ')]);
}

#[test]
fn an_isosurface_lies_at_its_level() {
    let text = "view -1..1, -1..1, -2..0
                draw isosurface([1e-9 * length(vec3(I) - 15.5) / 16 for I in zeros], level: 0.8e-9,
                                color: [vec3(f32(I.y > 15), f32(I.y <= 15), 0) for I in zeros])
                field zeros: f32[32, 32, 32]";
    expect_lit(text, &[(50, 30, 'r'), (50, 26, ' '), (50, 70, 'g'), (50, 73, ' '), (70, 46, 'r')]);
}

#[test]
fn a_volume_absorbs_by_its_depth_and_stops_at_solids() {
    let text = format!(
        "{FACING}view -1..1, -1..1, -2..0
         draw volume([1.0 for i, j, k in 0..8, 0..8, 0..8], colormap: \"gray\", range: 0..1, density: 1, lit: false)
         draw surface([vec3(9 * i - 9, 9 * j - 4, -0.01) for i, j in 0..2, 0..2], color: vec3(0))"
    );
    for picture in pictures(&text, false) {
        // Through the middle 1 - 1/e is absorbed, which is 208 in sRGB.
        let (open, blocked) = (picture.get_pixel(52, 50)[0], picture.get_pixel(47, 50)[0]);
        assert!(open.abs_diff(208) <= 1 && blocked < 40, "{open} and {blocked}");
    }
}

#[test]
fn software_draws_the_flat_examples_as_the_adapter_does() {
    for name in [
        "image",
        "particles",
        "arrows",
        "annotations",
        "contours",
        "streamlines",
        "trails",
        "liquid",
        "axes",
        "chart",
        "thin",
    ] {
        let text = std::fs::read_to_string(in_repository(&format!("docs/layers/{name}.vort"))).unwrap();
        let [device, software] =
            ["true", NO_ADAPTER].map(|setup| shoot(&text, "--frames 20 --size 480x270 --backend cpu", setup));
        let unlike = device.iter().zip(software.iter()).filter(|(a, b)| a.abs_diff(**b) > 12).count();
        assert!(unlike < device.len() / 1000, "{unlike} channels of {name} differ");
    }
}

#[test]
fn without_an_adapter_3d_layers_are_refused() {
    let folder = Folder::with_scene("draw circle(vec3(0.5))");
    let refused = call(&folder, NO_ADAPTER, "record scene.vort -o a.gif", 1);
    assert!(
        refused.err.contains("a 3D layer needs an adapter") && folder.names_in(".") == ["scene.vort"],
        "{refused:?}"
    );
    let mixed = Folder::with_scene("draw circle(vec3(0.5))\ndraw text(frame)");
    assert!(call(&mixed, NO_ADAPTER, "record scene.vort -o a.png", 1).err.contains("a 3D layer needs an adapter"));
    assert_eq!(mixed.names_in("."), ["scene.vort"]);
}

#[test]
fn a_layer_of_the_scene_s_own_draws_its_parts_with_the_given_options() {
    let layer = "layer beads {
                     draw lines(x, color: vec3(1), width: 3, count: 2)
                     draw particles(x, radius: 0.02, color: vec3(1, 0, 0))
                 }\n";
    expect(&format!("{SQUARE}{layer}draw beads()"), &[(50, 79, WHITE), (20, 19, RED), (26, 19, BLACK)]);
    let text = format!("{SQUARE}{layer}draw beads(radius: 0.1, color: vec3(0, 1, 0))");
    expect(&text, &[(50, 79, GREEN), (26, 19, RED)]);
    expect(&format!("{SQUARE}{layer}draw beads() if frame < 0"), &[(50, 79, BLACK), (20, 19, BLACK)]);
}
