//! Puts scripts in ffmpeg's place, to see it missing, dying or stuck.

use std::process::Command;

use tempfile::TempDir;

use super::*;

/// A frame of this size is more than a pipe holds.
const SIZE: [u32; 2] = [640, 480];
const LIST_ENCODERS: &str = "#!/bin/sh\ncase \"$*\" in *-encoders) echo ' V....D libx264 H.264'; exit;; esac";

/// A folder with an old `a.mp4`, and an `ffmpeg` that has only libx264 and runs `script` to encode.
fn folder_with(script: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.mp4"), "old").unwrap();
    // Were it written here, another test's child could inherit it open, and so keep it from being run.
    let write = ["-c", "printf '%s\\n' \"$@\" > ffmpeg && chmod +x ffmpeg", "sh", LIST_ENCODERS, script];
    assert!(Command::new("sh").args(write).current_dir(&folder).status().unwrap().success());
    folder
}

fn start(folder: &TempDir, name: &str, program: &str) -> Result<Recorder, CaptureError> {
    Recorder::with_ffmpeg(&folder.path().join(name), SIZE, Encoding::at(30.0), &folder.path().join(program))
}

fn frame() -> Vec<u8> {
    vec![0; (SIZE[0] * SIZE[1] * 4) as usize]
}

fn assert_untouched(folder: &TempDir) {
    assert_eq!((fs::read(folder.path().join("a.mp4")).unwrap(), count_files(folder.path())), (b"old".to_vec(), 2));
}

#[test]
fn a_missing_program_or_encoder_is_named() {
    let folder = folder_with("");
    let error = |name, program| start(&folder, name, program).err().unwrap().to_string();
    assert!(error("a.mp4", "absent").contains("absent`: it was not found"));
    assert!(error("a.webm", "ffmpeg").contains("lacks the encoder `libvpx-vp9`"));
    assert_untouched(&folder);
}

#[test]
fn a_failure_quotes_ffmpeg_and_spares_the_old_file() {
    for (script, frames, expected) in [
        ("seq 50000 >&2; exit 3", 10, "(exit status: 3)\n  49995\n"),
        ("kill -KILL $$", 1, "SIGKILL"),
        ("exit 0", 10, "stopped before the last frame"),
        ("cat > /dev/null; echo '[error] No space left' >&2", 1, "ffmpeg failed\n  No space left"),
        // The real one, unable to make a file of more than a block.
        ("trap '' XFSZ; ulimit -f 1; exec ffmpeg \"$@\"", 2, "File too large"),
    ] {
        let folder = folder_with(script);
        let mut recorder = start(&folder, "a.mp4", "ffmpeg").unwrap();
        let error = (0..frames).try_for_each(|_| recorder.add(frame())).and_then(|()| recorder.finish()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_untouched(&folder);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ffmpeg_has_its_own_process_group_and_ends_on_a_drop_even_if_stuck() {
    let folder = folder_with("cut -d ' ' -f 1,5 /proc/$$/stat > \"$0.ids\"; head -c 2000000; exec sleep 600");
    let mut recorder = start(&folder, "a.mp4", "ffmpeg").unwrap();
    // The last of these fits in the queue only once the script has read the first.
    (0..crate::worker::QUEUED_FRAMES + 2).for_each(|_| recorder.add(frame()).unwrap());
    let ids = fs::read_to_string(folder.path().join("ffmpeg.ids")).unwrap();
    let (process, group) = ids.trim().split_once(' ').unwrap();
    assert_eq!(process, group);
    drop(recorder);
    assert!(!Path::new("/proc").join(process).exists());
    fs::remove_file(folder.path().join("ffmpeg.ids")).unwrap();
    assert_untouched(&folder);
}
