//! Supersampling, transparency, the quality of video, and plots as figures.

use std::process::Command;

use super::*;

#[test]
fn samples_average_what_is_finer_than_a_pixel_and_keep_widths() {
    // Each thin triangle lies between the four samples of the pixels that it crosses.
    let slivers = "draw mesh([vec2(k // 3 + 0.4 + 0.2 * f32(k % 3 == 1), -1e4 + 2e4 * f32(k % 3 == 2) * 1e3) / 100 for k in 0..150],
                             [3 * k + ivec3(0, 1, 2) for k in 0..50], color: vec3(1))
                   draw segment(vec2(0.75, 0), vec2(0.75, 1), width: 4, color: vec3(1))";
    for (samples, level) in [(1, 0), (25, 124)] {
        for picture in pictures_with(slivers, &format!("--frames 0 --size 100x100 --samples {samples}"), true) {
            assert!(picture.get_pixel(20, 50)[0].abs_diff(level) <= 3, "{samples}: {:?}", picture.get_pixel(20, 50));
            assert_eq!([72, 73, 76, 77].map(|x| picture.get_pixel(x, 50).0), [BLACK, WHITE, WHITE, BLACK]);
        }
    }
    let folder = Folder::with_scene("draw circle(vec2(0.5))");
    assert!(folder.call("record scene.vort -o a.png --size 4000x10 --samples 64", 1).err.contains("so many samples"));
    folder.call("record scene.vort -o a.png --samples 0", 2);
    assert_eq!(folder.names_in("."), ["scene.vort"]);
}

#[test]
fn a_transparent_picture_has_straight_alpha() {
    let flat = "draw particles([vec2(0.25 + 0.5 * k, 0.5) for k in 0..2], radius: 0.2, color: [vec4(1, 0.5, 0, 1 - k / 2) for k in 0..2])";
    let solid = format!(
        "{FACING}draw circle(vec3(-0.5, 0, 0), radius: 0.3, color: vec3(1, 0.5, 0), lit: false)
         draw circle(vec3(0.5, 0, 0), radius: 0.3, color: vec3(1, 0.5, 0), lit: false, opacity: 0.5)"
    );
    for (text, setup, name) in [(flat, "true", "a.png"), (flat, NO_ADAPTER, "a.apng"), (&solid, "true", "a.png")] {
        let folder = Folder::with_scene(text);
        call(
            &folder,
            setup,
            &format!("record scene.vort -o {name} --frames 1 --size 100x100 --transparent --samples 4"),
            0,
        );
        let picture = image::load_from_memory(&std::fs::read(folder.path(name)).unwrap()).unwrap().into_rgba8();
        let alphas = [(25, 50), (75, 50), (50, 5)].map(|(x, y)| picture.get_pixel(x, y)[3]);
        assert!(is_near(alphas, [255, 128, 0], 1), "{alphas:?}");
        let mut shown = picture.pixels().filter(|pixel| pixel[3] > 40);
        assert!(
            shown.all(|pixel| is_near([pixel[0], pixel[1], pixel[2]], [255, 128, 0], 6)),
            "an edge has no dark fringe"
        );
    }
    let folder = Folder::with_scene(flat);
    for name in ["a.mp4", "a.gif"] {
        assert!(
            folder
                .call(&format!("record scene.vort -o {name} --transparent"), 1)
                .err
                .contains("only `.png` and `.apng`")
        );
    }
}

#[test]
fn a_video_gets_better_with_its_quality_up_to_exact() {
    let folder =
        Folder::with_scene("field c: vec3[63, 48]\non frame { c = vec3(random(), random(), random()) }\ndraw image(c)");
    folder.call("record scene.vort -o exact.png --frames 3 --size 63x48", 0);
    let exact = image::open(folder.path("exact.png")).unwrap().into_rgb8();
    for name in ["a.mp4", "a.webm"] {
        let error = |quality: &str| {
            folder.call(&format!("record scene.vort -o {name} --frames 3 --size 63x48 --quality {quality}"), 0);
            let decoding = "-v error -vf format=rgb24,crop=63:48:0:0 -f rawvideo -".split(' ');
            let frames =
                Command::new("ffmpeg").arg("-i").arg(folder.path(name)).args(decoding).output().unwrap().stdout;
            assert_eq!(frames.len(), 3 * exact.len());
            frames[2 * exact.len()..].iter().zip(exact.iter()).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>()
        };
        assert!(error("10") > error("best") && error("lossless") == 0, "{name}");
    }
    assert!(folder.call("record scene.vort -o a.mp4 --quality 101", 2).err.contains("lossless"));
    assert!(folder.call("record scene.vort -o a.gif --quality low", 1).err.contains("only `.mp4` and `.webm`"));
}

#[test]
fn plots_save_as_svg_png_and_csv_at_once() {
    let folder = Folder::with_scene("plot \"a < b & </svg>\" 10.0 ** frame log\nplot \"row\" [k * k for k in 0..5]");
    folder.call("run scene.vort --frames 4 --plots p.svg --plots p.PNG --plots p.csv", 0);
    let svg = std::fs::read_to_string(folder.path("p.svg")).unwrap();
    assert!(
        [">a &lt; b &amp; &lt;/svg&gt;<", ">10³<", ">frame<", ">index<"].iter().all(|text| svg.contains(text)),
        "{svg}"
    );
    let number = |text: &str| text.parse::<f32>().unwrap();
    let lines: Vec<Vec<f32>> = (svg.split("points=\"").skip(1))
        .map(|rest| {
            rest.split('"').next().unwrap().split(' ').map(|point| number(point.split_once(',').unwrap().1)).collect()
        })
        .filter(|heights: &Vec<f32>| heights.len() > 2)
        .collect();
    let rises = |heights: &[f32]| {
        heights.windows(2).map(|pair| ((pair[0] - pair[1]) / (heights[0] - heights[1])).round()).collect::<Vec<_>>()
    };
    assert_eq!([rises(&lines[0]), rises(&lines[1])], [vec![1.0; 3], vec![1.0, 3.0, 5.0, 7.0]]);
    let png = image::load_from_memory(&std::fs::read(folder.path("p.PNG")).unwrap()).unwrap().into_rgb8();
    assert!(
        png.dimensions() == (1600, 1920) && png.pixels().filter(|pixel| pixel.0 == [0x3d, 0x8f, 0xe0]).count() > 5000
    );
    assert_eq!(std::fs::read_to_string(folder.path("p.csv")).unwrap().lines().count(), 5);

    let bare = Folder::with_scene("field a: f32");
    assert!(bare.call("run scene.vort --plots p.svg", 1).err.contains("plots nothing"));
}

#[test]
fn the_figures_of_the_cases_record_on_every_back_end() {
    for name in ["figure", "room"] {
        let text = std::fs::read_to_string(vortica_tests::in_repository(&format!("tests/cases/pictures/{name}.vort")))
            .unwrap();
        let [cpu, gpu, interp] = ["cpu", "gpu", "interp"]
            .map(|it| shoot(&text, &format!("--frames 5 --size 320x180 --backend {it}"), "true"));
        let unlike = |other: &RgbImage| cpu.iter().zip(other.iter()).filter(|(a, b)| a.abs_diff(**b) > 12).count();
        assert!(unlike(&gpu).max(unlike(&interp)) < cpu.len() / 200 && inked(&cpu, 200).len() > 500, "{name}");
    }
}
