//! `vortica record` draws the right frames, the right way up.

use std::io::Cursor;
use std::process::Command;

use image::codecs::gif::GifDecoder;
use image::{AnimationDecoder, RgbaImage};

use crate::support::Folder;

const COLOURS: [[u8; 4]; 3] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
/// Shows each of `COLOURS` for `HOLD` frames.
const CYCLE: &str = "\
const HOLD = 1
field c: vec3[2, 2]
on frame { forall I in c { c[I] = 0; c[I][frame // HOLD % 3] = 1 } }
draw image(c)
";

fn picture(folder: &Folder, name: &str) -> RgbaImage {
    image::open(folder.path(name)).unwrap().into_rgba8()
}

fn centre(picture: &RgbaImage) -> [u8; 4] {
    picture.get_pixel(picture.width() / 2, picture.height() / 2).0
}

#[test]
fn i_runs_right_and_j_up() {
    let folder = Folder::with_scene(
        "field c: vec3[2, 2]\nview 0..5, 0..3\non frame { forall i, j in c { c[i, j] = vec3(i, j, 1) } }\ndraw image(c)",
    );
    for backend in ["interp", "cpu", "gpu"] {
        folder.call(&format!("record scene.vort -o {backend}.png --frames 1 --size 50x30 --backend {backend}"), 0);
        let picture = picture(&folder, &format!("{backend}.png"));
        assert_eq!(picture.dimensions(), (50, 30));
        let corners = [(0, 29), (49, 29), (0, 0), (49, 0)].map(|(x, y)| picture.get_pixel(x, y).0);
        assert_eq!(corners, [[0, 0, 255, 255], [255, 0, 255, 255], [0, 255, 255, 255], [255; 4]], "on {backend}");
    }
}

#[test]
fn a_png_shows_the_last_frame() {
    let folder = Folder::with_scene(CYCLE);
    folder.call("record scene.vort -o last.png --frames 5 --size 8x8", 0);
    assert_eq!(centre(&picture(&folder, "last.png")), COLOURS[1]);
}

#[test]
fn a_series_is_numbered_and_follows_skip_and_every() {
    let folder = Folder::with_scene(CYCLE);
    folder.call("record scene.vort -o frames/%04d.png --frames 8 --skip 1 --every 2 --size 8x8", 0);
    let names = folder.names_in("frames");
    assert_eq!(names, ["0000.png", "0001.png", "0002.png"]);
    let shown: Vec<_> = names.iter().map(|name| centre(&picture(&folder, &format!("frames/{name}")))).collect();
    assert_eq!(shown, [2, 4, 6].map(|frame| COLOURS[frame % 3]));
}

#[test]
fn a_gif_keeps_every_frame_even_when_nothing_changes() {
    let folder = Folder::with_scene(CYCLE);
    folder.call("record scene.vort -o cycle.gif --frames 7 --fps 25 --size 12x8 --set HOLD=3", 0);
    let decoder = GifDecoder::new(Cursor::new(std::fs::read(folder.path("cycle.gif")).unwrap())).unwrap();
    let frames = decoder.into_frames().collect_frames().unwrap();
    let shown: Vec<_> = frames.iter().map(|frame| centre(frame.buffer())).collect();
    assert_eq!(shown, [0, 0, 0, 1, 1, 1, 2].map(|colour| COLOURS[colour]));
    for frame in frames {
        assert_eq!((frame.buffer().dimensions(), frame.delay().numer_denom_ms()), ((12, 8), (40, 1)));
    }
}

/// What a program printed.
fn tool(folder: &Folder, call: &str) -> Vec<u8> {
    let words: Vec<&str> = call.split(' ').collect();
    let output = Command::new(words[0]).args(&words[1..]).current_dir(folder.path(".")).output().unwrap();
    assert!(output.status.success(), "{call}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn frames_of(folder: &Folder, video: &str) -> u32 {
    let count = tool(
        folder,
        &format!("ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 {video}"),
    );
    String::from_utf8(count).unwrap().trim().parse().unwrap()
}

#[test]
fn a_video_of_an_odd_size_has_every_frame_and_the_right_corners() {
    let folder = Folder::with_scene("view 0..853, 0..427\ndraw image([vec3(i, j, 1 - i) for i, j in 0..2, 0..2])");
    folder.call("record scene.vort -o a.mp4 --frames 30 --size 853x427", 0);
    assert_eq!(frames_of(&folder, "a.mp4"), 30);
    tool(&folder, "ffmpeg -v error -i a.mp4 -frames:v 1 first.png");
    let first = picture(&folder, "first.png");
    for (x, y, colour) in
        [(0, 426, [0, 0, 255]), (852, 426, [255, 0, 0]), (0, 0, [0, 255, 255]), (852, 0, [255, 255, 0])]
    {
        let found = first.get_pixel(x, y).0;
        assert!(found.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 6), "({x}, {y}) is {found:?}");
    }
}

#[test]
fn one_thread_records_the_same_pictures_twice() {
    let folder = Folder::with_scene("");
    let [first, second] = ["a", "b"].map(|name| {
        folder.call(&format!("record splash -o {name}/%d.png --frames 3 --size 160x90 --backend cpu --threads 1"), 0);
        [0, 1, 2].map(|frame| std::fs::read(folder.path(&format!("{name}/{frame}.png"))).unwrap())
    });
    assert!(first == second && first[0] != first[2]);
}

#[test]
#[cfg(unix)]
fn ctrl_c_leaves_a_playable_video() {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let folder =
        Folder::with_scene("on frame { if frame == 5 { print(frame) } }\ndraw circle(vec2(0.5), radius: time)");
    let mut recording = Command::new(vortica_tests::binary());
    recording.args("record scene.vort -o a.mp4 --frames 1000000 --size 64x64 --backend cpu".split(' '));
    let mut child = recording.current_dir(folder.path(".")).stdout(Stdio::piped()).process_group(0).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 2]).unwrap();
    // As `timeout` does: to the process, and then to its whole group.
    let signal =
        Command::new("bash").args(["-c", &format!("kill -INT {0} && kill -INT -- -{0}", child.id())]).status().unwrap();
    assert_eq!((signal.success(), child.wait().unwrap().code()), (true, Some(130)));
    assert!(frames_of(&folder, "a.mp4") >= 6);
    assert_eq!(folder.names_in("."), ["a.mp4", "scene.vort"]);
}
