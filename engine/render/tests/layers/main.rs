//! Draws small scenes, and checks their pixels.

mod scene;

use scene::Scene;
use vortica_ir::layout::Digit;
use vortica_ir::{Attribute, Colormap, Const, FieldPart, LayerShape};
use vortica_render::RenderError;

const BACKGROUND: [u8; 3] = [0x10, 0x10, 0x18];
const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [255, 0, 0];
const MAGENTA: [u8; 3] = [255, 0, 255];

fn image_of<T: Into<Const> + Copy>(shape: [u32; 2], scalars: &[T]) -> Scene {
    let mut scene = Scene::default();
    let grid = scene.field(&shape, scalars);
    scene.image(grid);
    scene
}

fn discs(scene: &mut Scene, positions: &[f32], radius: f64, additive: bool) -> LayerShape {
    let positions = scene.field(&[positions.len() as u32 / 2], positions);
    LayerShape::Particles { positions: Attribute::Field(positions), radius: scene.fixed(&[radius]), additive }
}

#[test]
fn i_runs_right_and_j_up_in_a_centred_view() {
    let drawn = image_of([2, 2], &[0f32, 1.0, 2.0, 3.0]).draw(71, 31).unwrap();
    drawn.expect(20, 30, BLACK);
    drawn.expect(20, 0, [85; 3]);
    drawn.expect(50, 30, [170; 3]);
    drawn.expect(50, 0, WHITE);
    drawn.expect(19, 15, BACKGROUND);
    drawn.expect(51, 15, BACKGROUND);
    assert_eq!(drawn.map.to_view([0.5, 0.0]), [0.5, 1.0]);
    assert!((drawn.map.to_view([0.0, 1.0])[0] + 20.0 / 31.0).abs() < 1e-6);
}

#[test]
fn values_past_the_range_take_the_ends_of_the_colormap() {
    let mut scene = image_of([4, 1], &[f32::NEG_INFINITY, -1.0, 1.0, 7.0]);
    scene.module.drawing.panels[0].layers[0].range = Some([scene.setting(-1.0), scene.setting(1.0)]);
    for (colormap, low, high) in [
        (Colormap::Viridis, [68, 1, 84], [253, 231, 37]),
        (Colormap::Coolwarm, [59, 77, 191], [179, 5, 38]),
        (Colormap::Twilight, [227, 217, 227], [227, 217, 227]),
    ] {
        scene.module.drawing.panels[0].layers[0].colormap = colormap;
        scene.draw(4, 1).unwrap().expect_row(&[low, low, high, high]);
    }
}

#[test]
fn the_range_follows_the_finite_values_of_any_type() {
    let floats = [-30.0, -10.0, 30.0, f64::NAN, f64::INFINITY];
    let expected = [BLACK, [85; 3], WHITE, MAGENTA, WHITE];
    image_of([5, 1], &floats).draw(5, 1).unwrap().expect_row(&expected);
    image_of([5, 1], &floats.map(|value| value as f32 * 1e37)).draw(5, 1).unwrap().expect_row(&expected);
    image_of([3, 1], &[-3, -1, 3]).draw(3, 1).unwrap().expect_row(&expected[..3]);
    image_of([3, 1], &[0, u32::MAX / 3, u32::MAX]).draw(3, 1).unwrap().expect_row(&expected[..3]);
    image_of([2, 1], &[false, true]).draw(2, 1).unwrap().expect_row(&[BLACK, WHITE]);
    image_of([2, 1], &[5f32, 5.0]).draw(2, 1).unwrap().expect_row(&[BLACK, BLACK]);
}

#[test]
fn the_range_sees_cells_that_are_too_small_to_show() {
    let mut cells = vec![0f32; 301 * 301];
    (cells[4097], cells[301 * 301 - 1]) = (-1.0, 2.0);
    image_of([301, 301], &cells).draw(9, 9).unwrap().expect(4, 4, [85; 3]);
}

#[test]
fn smoothing_stays_on_the_colormap() {
    let mut scene = image_of([2, 1], &[0f32, 1.0]);
    let smooth = scene.setting(true);
    let layer = &mut scene.module.drawing.panels[0].layers[0];
    (layer.shape, layer.colormap) = (LayerShape::Image { smooth, bounds: None }, Colormap::Coolwarm);
    scene.draw(3, 3).unwrap().expect(1, 1, [222; 3]);
}

#[test]
fn a_box_may_reach_outside_the_view() {
    let mut scene = image_of([16, 1], &std::array::from_fn::<_, 16, _>(|k| k as f32));
    let [low, zero, half, one, high] = [-2.0, 0.0, 0.5, 1.0, 2.0].map(|end| scene.setting(end));
    scene.module.drawing.panels[0].view = Some([[zero, one], [zero, one]]);
    let bounds = Some([[low, high], [zero, half]]);
    scene.module.drawing.panels[0].layers[0].shape = LayerShape::Image { smooth: scene.setting(false), bounds };
    let drawn = scene.draw(6, 4).unwrap();
    drawn.expect(0, 3, BACKGROUND);
    drawn.expect(1, 3, [8 * 17; 3]);
    drawn.expect(4, 2, [11 * 17; 3]);
    drawn.expect(4, 1, BACKGROUND);
}

#[test]
fn tiles_are_unscrambled() {
    let mut scene = Scene::default();
    let grid = scene.field(&[4, 4], &[0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]);
    let digits = [(0, 2, 32), (1, 2, 16), (0, 1, 8), (1, 1, 4)];
    scene.addressing(&grid).digits =
        digits.map(|(axis, divisor, stride)| Digit { axis, divisor, count: 2, stride }).into();
    scene.image(grid);
    let drawn = scene.draw(4, 4).unwrap();
    for k in 0..16 {
        drawn.expect(k / 4, 3 - k % 4, [17 * k as u8; 3]);
    }
}

#[test]
fn colours_blend_in_linear_light() {
    let mut scene = image_of([3, 1], &[1f32, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.5, 0.0, f32::NAN, 0.0, 0.0]);
    scene.module.drawing.background = Some([scene.setting(0.0); 3]);
    scene.draw(3, 1).unwrap().expect_row(&[RED, [188; 3], MAGENTA]);
    scene.module.drawing.panels[0].layers[0].opacity = scene.setting(0.5);
    scene.draw(3, 1).unwrap().expect(0, 0, [188, 0, 0]);
    scene.module.drawing.panels[0].layers[0].visible = scene.setting(false);
    scene.draw(3, 1).unwrap().expect(0, 0, BLACK);
}

#[test]
fn phase_is_hue_and_magnitude_is_brightness() {
    let mut scene = Scene::default();
    let grid = scene.field(&[4, 1], &[2f32, 0.0, -1.0, 0.0, 0.0, 2.0, 0.0, 0.0]);
    scene.image(FieldPart { complex: true, ..grid });
    scene.draw(4, 1).unwrap().expect_row(&[RED, [0, 128, 128], [128, 255, 0], BLACK]);
}

#[test]
fn discs_are_round_and_clipped_to_the_view() {
    let mut scene = Scene::default();
    let positions = [0.25, 0.75, 1.0, 0.25, f32::NAN, 0.5, 0.5, f32::INFINITY];
    let (shape, color) = (discs(&mut scene, &positions, 0.1, false), scene.fixed(&[1.0, 0.0, 0.0]));
    scene.layer(shape, color);
    let drawn = scene.draw(140, 100).unwrap();
    drawn.expect(45, 25, RED);
    drawn.expect(53, 25, RED);
    drawn.expect(53, 33, BACKGROUND);
    drawn.expect(119, 75, RED);
    drawn.expect(120, 75, BACKGROUND);
    drawn.expect(20, 50, BACKGROUND);
    drawn.expect(70, 0, BACKGROUND);
    assert!((30..250).contains(&drawn.pixel(52, 31)[0]), "the rim is partly covered");
}

#[test]
fn the_count_limits_both_the_discs_and_their_range() {
    for (count, expected) in
        [(-1, [BACKGROUND; 3]), (1502, [BLACK, WHITE, BACKGROUND]), (9999, [BLACK, [85; 3], WHITE])]
    {
        let mut scene = Scene::default();
        let count = Attribute::Field(scene.field(&[], &[count]));
        let positions = [&[-9.0; 3000][..], &[0.2, 0.5, 0.5, 0.5, 0.8, 0.5]].concat();
        let shape = discs(&mut scene, &positions, 0.1, false);
        let color = scene.field(&[1503], &[&[0f32; 1501][..], &[1.0, 3.0]].concat());
        scene.layer(shape, Attribute::Field(color)).count = Some(count);
        let drawn = scene.draw(50, 50).unwrap();
        for (x, color) in [10, 25, 40].into_iter().zip(expected) {
            drawn.expect(x, 25, color);
        }
    }
}

#[test]
fn tiny_discs_fade_and_add_up() {
    let brightness = |copies: usize| {
        let mut scene = Scene::default();
        let (shape, color) = (discs(&mut scene, &vec![0.5; 2 * copies], 0.05, true), scene.fixed(&[1.0; 3]));
        scene.layer(shape, color);
        scene.draw(5, 5).unwrap().pixel(2, 2)[0]
    };
    assert!((60..130).contains(&brightness(1)));
    assert_eq!(brightness(10), 255);
}

#[test]
fn impossible_pictures_are_errors() {
    let mut scene = image_of([1, 1], &[0f32]);
    assert!(matches!(scene.draw(0, 4), Err(RenderError::TargetSize { .. })));
    assert!(matches!(scene.draw(4, u32::MAX), Err(RenderError::TargetSize { .. })));
    scene.module.drawing.panels[0].view = Some([[scene.setting(1.0); 2]; 2]);
    assert!(matches!(scene.draw(4, 4), Err(RenderError::EmptyView { .. })));
}
