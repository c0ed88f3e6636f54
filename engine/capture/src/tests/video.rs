//! Records with the real ffmpeg, and reads the videos back with it and ffprobe.

use std::process::Command;

use super::*;

const CORNERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 200, 40, 255], [20, 40, 255, 255], [255, 255, 255, 255]];

fn run(program: &str, path: &Path, options: &str) -> Vec<u8> {
    let output = Command::new(program).args(["-v", "error", "-i"]).arg(path).args(options.split(' ')).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn probe(path: &Path, entries: &str) -> String {
    let options = format!("-count_frames -of csv=p=0 -show_entries stream={entries}");
    String::from_utf8(run("ffprobe", path, &options)).unwrap().trim().into()
}

#[test]
fn an_odd_size_keeps_its_frames_and_colours() {
    let folder = tempfile::tempdir().unwrap();
    let row = |left: usize| [CORNERS[left].repeat(426), CORNERS[left + 1].repeat(427)].concat();
    let frames = vec![[row(0).repeat(213), row(2).repeat(214)].concat(); 30];
    let (width, height) = (854, 428);
    for (name, codec) in [("a.mp4", "h264"), ("a.webm", "vp9")] {
        let path = folder.path().join(name);
        record(&path, [853, 427], 25.0, &frames);
        let entries = "codec_name,width,height,pix_fmt,color_range,color_space,color_transfer,color_primaries,\
                       r_frame_rate,nb_read_frames";
        assert_eq!(probe(&path, entries), format!("{codec},{width},{height},yuv420p,tv,bt709,bt709,bt709,25/1,30"));
        let decode = "-frames:v 1 -vf scale=in_color_matrix=bt709:flags=accurate_rnd+full_chroma_int -pix_fmt rgba";
        let pixels = run("ffmpeg", &path, &format!("{decode} -f rawvideo -"));
        for (at, corner) in [0, width - 1, width * (height - 1), width * height - 1].into_iter().zip(CORNERS) {
            let pixel = &pixels[4 * at..][..4];
            assert!(pixel.iter().zip(corner).all(|(a, b)| a.abs_diff(b) <= 3), "{name}: {pixel:?} for {corner:?}");
        }
    }
    let bytes = fs::read(folder.path().join("a.mp4")).unwrap();
    let find = |name: &[u8]| bytes.windows(4).position(|window| window == name).unwrap();
    assert!(find(b"moov") < find(b"mdat"), "the index comes first");
}

#[cfg(unix)]
#[test]
fn names_stay_text_and_permissions_are_kept() {
    use std::os::unix::fs::PermissionsExt;

    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("-a b:%03d?#");
    fs::create_dir(&folder).unwrap();
    for name in ["-y %d.mp4", "pipe:1.WEBM"] {
        let path = folder.join(name);
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o440)).unwrap();
        record(&path, [1, 1], 29.97, &[vec![9; 4]]);
        assert_eq!(probe(&path, "nb_read_frames"), "1");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o440);
    }
    assert_eq!(count_files(&folder), 2);
}

#[test]
fn sizes_and_rates_beyond_a_format_fail_early() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.apng", "a.mp4", "a.webm"] {
        let new = |size, fps| Recorder::new(&folder.path().join(name), size, Encoding::at(fps));
        assert!(matches!(new([0, 1], 30.0), Err(CaptureError::Size { .. })));
        assert!([0.0, 2000.0, f64::NAN].iter().all(|&fps| matches!(new([1, 1], fps), Err(CaptureError::Rate { .. }))));
    }
}
