//! Checks the queue, late errors and recordings that are given up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::worker::QUEUED_FRAMES;

#[test]
fn the_caller_stays_only_a_few_frames_ahead() {
    let encoded = Arc::new(AtomicUsize::new(0));
    let encode = |encoded: &mut Arc<AtomicUsize>, _| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        encoded.fetch_add(1, Ordering::SeqCst);
        Ok(())
    };
    let mut worker = Worker::new(Path::new("a"), encoded.clone(), encode).unwrap();
    for added in 1..=20 {
        worker.add(Vec::new()).unwrap();
        assert!(added - encoded.load(Ordering::SeqCst) <= QUEUED_FRAMES + 1);
    }
    assert_eq!(worker.finish().unwrap().load(Ordering::SeqCst), 20);
}

#[test]
fn a_late_error_names_its_file_and_ends_the_recording() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("1.png")).unwrap();
    let new = || Recorder::new(&folder.path().join("%d.png"), [1, 1], Encoding::at(30.0)).unwrap();
    let (mut short, mut long) = (new(), new());
    (0..2).for_each(|_| short.add(vec![0; 4]).unwrap());
    for error in [short.finish(), (0..10).try_for_each(|_| long.add(vec![0; 4]))] {
        assert!(matches!(error, Err(CaptureError::Write { path, .. }) if path.ends_with("1.png")));
    }
    assert!(matches!(long.add(vec![0; 4]), Err(CaptureError::Stopped { .. })));
    assert!(matches!(long.finish(), Err(CaptureError::Stopped { .. })));
}

#[test]
fn numbered_pngs_outlive_a_drop_and_equal_a_still() {
    let folder = tempfile::tempdir().unwrap();
    let frame: Vec<u8> = (0..=255).collect();
    record(&folder.path().join("a.png"), [8, 8], 30.0, std::slice::from_ref(&frame));
    let mut recorder = Recorder::new(&folder.path().join("%d.png"), [8, 8], Encoding::at(30.0)).unwrap();
    (0..5).for_each(|_| recorder.add(frame.clone()).unwrap());
    drop(recorder);
    assert_eq!(fs::read(folder.path().join("4.png")).unwrap(), fs::read(folder.path().join("a.png")).unwrap());
}

#[test]
fn a_dropped_recorder_leaves_only_the_old_file() {
    for name in ["a.gif", "a.apng", "a.mp4", "a.webm"] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, "old").unwrap();
        let mut recorder = Recorder::new(&path, [2, 2], Encoding::at(30.0)).unwrap();
        (0..5).for_each(|_| recorder.add(vec![0; 16]).unwrap());
        drop(recorder);
        assert_eq!((fs::read(&path).unwrap(), count_files(folder.path())), (b"old".to_vec(), 1));
    }
}
