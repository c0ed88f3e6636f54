//! The sun, the sky, finishes, and what light passes through.

use super::*;

/// Looks down at the plane y = 0, which then shows from -1 to 1, with x running right and z down.
const FROM_ABOVE: &str = "view -1..1, 0..1, -1..1\ncamera(position: vec3(0, 20, 0.03), target: vec3(0), fov: 5.725)\n";

fn green_at<const N: usize>(text: &str, pixels: [(u32, u32); N]) -> [u8; N] {
    let [cpu, gpu] =
        <[_; 2]>::try_from(pictures(text, false)).unwrap().map(|it| pixels.map(|(x, y)| it.get_pixel(x, y)[1]));
    assert_eq!(cpu, gpu);
    cpu
}

#[test]
fn a_solid_darkens_the_ground_where_the_sun_says() {
    let ball =
        "[0.15 - distance((I + 0.5) / vec3(16, 32, 16) - vec3(1, 0, 1), vec3(0, 0.5, 0)) for I in 0..32, 0..32, 0..32]";
    for caster in [
        "circle(vec3(0, 0.5, 0), radius: 0.15)".into(),
        format!("isosurface({ball}, level: 0)"),
        format!("volume({ball}, range: 0..0.02, density: 200, color: vec3(1))"),
        "surface([vec3(0.3 * i - 0.15, 0.5, 0.3 * j - 0.15) for i, j in 0..2, 0..2])".into(),
    ] {
        let scene = |light: &str| format!("{FROM_ABOVE}light({light})\ndraw ground()\ndraw {caster}");
        let places = [(75, 50), (25, 50), (50, 75), (50, 25)];
        for (direction, shaded) in [("-1, 1, 0", 0), ("0, 1, 1", 3)] {
            let levels = green_at(&scene(&format!("direction: vec3({direction})")), places);
            assert!((0..4).all(|k| k == shaded || levels[shaded] + 30 < levels[k]), "{caster}: {levels:?}");
        }
        let [east, west, ..] = green_at(&scene("direction: vec3(-1, 1, 0), shadows: false"), places);
        assert!(east.abs_diff(west) <= 2, "{caster}");
    }
}

#[test]
fn a_shadow_is_softer_under_a_wider_sun_and_lighter_under_a_translucent_solid() {
    let row = |softness: u32, opacity: f32| {
        let text = format!(
            "{FROM_ABOVE}light(direction: vec3(-1, 1, 0), softness: {softness})\ndraw ground()
             draw surface([vec3(-9 * i - 0.8, 0.8, 18 * j - 9) for i, j in 0..2, 0..2], opacity: {opacity})"
        );
        green_at(&text, std::array::from_fn::<_, 40, _>(|k| (30 + k as u32, 50)))
    };
    let between = |row: [u8; 40]| row.iter().filter(|level| (row[0] + 6..row[39] - 6).contains(level)).count();
    let (hard, soft, veiled) = (row(0, 1.0), row(24, 1.0), row(0, 0.5));
    assert!(between(hard) <= 6 && between(soft) >= 12, "{hard:?} {soft:?}");
    assert!(hard[0] + 12 < veiled[0] && veiled[0] + 12 < hard[39] && veiled[0].abs_diff(veiled[5]) <= 2, "{veiled:?}");
}

#[test]
fn a_crevice_is_darker_than_open_ground() {
    let text = format!("{FROM_ABOVE}light(strength: 0)\ndraw ground()\ndraw circle(vec3(0, 0.1, 0), radius: 0.3)");
    let [beside, away] = green_at(&text, [(66, 50), (92, 50)]);
    assert!(beside + 8 < away, "{beside} {away}");
}

#[test]
fn the_sky_shows_unless_there_is_a_background() {
    let sky = |light: &str| record(&format!("{FACING}{light}\ndraw circle(vec3(0))"), "20x100", "true", "cpu");
    let (usual, blue) = (sky(""), sky("light(sky: \"#4080ff\")"));
    assert!(usual.get_pixel(0, 40)[2] > usual.get_pixel(0, 99)[2] + 20);
    assert!(
        is_near(blue.get_pixel(0, 0).0, [80, 139, 255], 3) && blue.get_pixel(0, 49)[0] > 180,
        "{:?}",
        blue.get_pixel(0, 0)
    );
    assert_eq!(sky("background \"#123456\"").get_pixel(0, 40).0, [0x12, 0x34, 0x56]);
}

#[test]
fn what_is_not_lit_keeps_its_colour() {
    let corners = "[vec3(k % 2, k // 2, 0) - 0.3 for k in 0..3]";
    for solid in [
        "circle(vec3(0), radius: 0.3".into(),
        "particles([vec3(0) for k in 0..1], radius: 0.3".into(),
        format!("mesh({corners}, [ivec3(0, 1, 2) for k in 0..1]"),
        "surface([vec3(i, j, 0) - 0.3 for i, j in 0..2, 0..2]".into(),
        "isosurface([f32(k) for i, j, k in 0..2, 0..2, 0..2]".into(),
    ] {
        let text = format!("{FACING}view -1..1, -1..1, -1..0\ndraw {solid}, color: \"#c08040\", lit: false)");
        assert!(
            pictures(&text, false).iter().all(|it| is_near(it.get_pixel(52, 48).0, [0xc0, 0x80, 0x40], 1)),
            "{solid}"
        );
    }
}

#[test]
fn a_smooth_solid_has_a_small_highlight_and_metal_tints_it() {
    let ball = |finish: &str| {
        let text = format!(
            "{FACING}light(direction: vec3(0, 0, 1))\ndraw circle(vec3(0), radius: 0.6, color: vec3(0.6, 0, 0), {finish})"
        );
        green_at(&text, [(50, 50), (70, 50)])
    };
    let (glossy, matt, metal) = (ball("roughness: 0.2"), ball("roughness: 1"), ball("roughness: 0.6, metal: 1"));
    assert!(glossy[0] > 180 && glossy[1] < 70 && matt[0] < 50, "{glossy:?} {matt:?}");
    assert!(metal[0] < ball("roughness: 0.6")[0] / 2, "{metal:?}");
}

#[test]
fn a_mesh_is_smooth_across_gentle_folds_and_sharp_across_creases() {
    // A roof whose ridge runs up the middle of the picture. Its two sides wind opposite ways.
    let step_at_ridge = |drop: f32, options: &str| {
        let text = format!(
            "{FACING}light(direction: vec3(-1, 0, 0.5), shadows: false)
             draw mesh([[vec3(0, -1, 0), vec3(0, 1, 0), vec3(-1, 0, -{drop}), vec3(1, 0, -{drop})][k] for k in 0..4],
                       [ivec3(0, 1, 2 + k) for k in 0..2], roughness: 1{options})"
        );
        let [left, right] = green_at(&text, [(48, 50), (51, 50)]);
        left.abs_diff(right)
    };
    assert!(step_at_ridge(0.25, "") <= 3);
    assert!(step_at_ridge(0.25, ", smooth: false") > 20 && step_at_ridge(0.8, "") > 40);
}

#[test]
fn translucent_solids_blend_by_depth_and_not_by_their_order() {
    let sheet = |z: &str, colour: &str| {
        format!(
            "draw surface([vec3(i - 0.5, j - 0.5, {z}) for i, j in 0..2, 0..2], color: vec3({colour}), opacity: 0.5, lit: false)\n"
        )
    };
    // The two cross, so red is in front on the right.
    let [red, green] = [sheet("0.2 * i - 0.1", "1, 0, 0"), sheet("0", "0, 1, 0")];
    for text in [format!("{FACING}{red}{green}"), format!("{FACING}{green}{red}")] {
        for picture in pictures(&text, false) {
            assert!(
                is_near(picture.get_pixel(65, 50).0, [188, 137, 0], 2)
                    && is_near(picture.get_pixel(35, 50).0, [137, 188, 0], 2)
            );
        }
    }
}

#[test]
fn no_veil_is_lost_however_many_there_are() {
    // Those of the large balls do not all fit the lists.
    for radius in [1, 9] {
        let balls = "[vec3(0, 0, -10 - k / 50) for k in 0..100]";
        let text =
            format!("{FACING}draw particles({balls}, radius: {radius}, color: vec3(1), opacity: 0.02, lit: false)");
        // 1 - 0.98^100 of the light, in sRGB.
        let [level] = green_at(&text, [(50, 50)]);
        assert!(level.abs_diff(239) <= 2, "{level}");
    }
}

#[test]
fn volumes_mix_with_each_other_and_with_translucent_solids() {
    let fog = |half: &str, colour: &str| {
        format!(
            "draw volume([f32({half}) for i, j, k in 0..4, 0..4, 0..64], range: 0..1, density: 1.386, color: vec3({colour}), lit: false)\n"
        )
    };
    let [near, far] = [fog("k >= 32", "1, 0, 0"), fog("k < 32", "0, 1, 0")];
    let pane = "draw surface([vec3(i - 0.5, j - 0.5, -1) for i, j in 0..2, 0..2], color: vec3(0, 0, 1), opacity: 0.5, lit: false)";
    // Each takes half of what is left.
    for (layers, colour) in [(format!("{near}{far}"), [188, 137, 0]), (format!("{far}{near}{pane}"), [188, 99, 137])] {
        for picture in pictures(&format!("{FACING}view -1..1, -1..1, -2..0\n{layers}"), false) {
            assert!(is_near(picture.get_pixel(50, 50).0, colour, 4), "{:?}", picture.get_pixel(50, 50));
        }
    }
}

#[test]
fn a_volume_is_brighter_on_the_side_of_the_sun() {
    let text = format!(
        "{FACING}view -1..1, -1..1, -2..0\nlight(direction: vec3(-1, 0, 0))
         draw volume([f32(length(I - 15.5) < 13) for I in 0..32, 0..32, 0..32], range: 0..1, density: 40, color: vec3(1), glow: 0)"
    );
    let [left, right] = green_at(&text, [(32, 50), (68, 50)]);
    assert!(left > right + 40, "{left} {right}");
}

#[test]
fn an_isosurfaces_outline_has_the_steps_of_four_samples() {
    let text = format!(
        "{FACING}view -1..1, -1..1, -2..0
         draw isosurface([length(I - 15.5) for I in 0..32, 0..32, 0..32], level: 13, color: vec3(1), lit: false)"
    );
    for picture in pictures(&text, false) {
        let count = |level: u8| picture.pixels().filter(|pixel| pixel[0].abs_diff(level) < 12).count();
        assert!([70, 135, 195].into_iter().all(|level| count(level) > 15), "{:?}", [70, 135, 195].map(count));
    }
}
