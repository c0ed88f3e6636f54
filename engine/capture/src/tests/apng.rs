//! Decodes animated PNGs again.

use super::*;

#[test]
fn an_apng_loops_with_exact_frames_count_and_delay() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.apng");
    let rates = [(60.0, (1, 60)), (29.97, (100, 2997)), (30000.0 / 1001.0, (1001, 30000)), (0.01, (100, 1))];
    for (count, (fps, delay)) in (1..).zip(rates) {
        let frames: Vec<_> = (0..count).map(|frame| vec![frame, 2, 3, 255, 4, 5, 6, 128]).collect();
        record(&path, [2, 1], fps, &frames);
        let mut reader = png::Decoder::new(io::Cursor::new(fs::read(&path).unwrap())).read_info().unwrap();
        let control = reader.info().animation_control.unwrap();
        assert_eq!((control.num_frames, control.num_plays), (count.into(), 0));
        for frame in frames {
            let mut pixels = vec![0; 8];
            reader.next_frame(&mut pixels).unwrap();
            let control = reader.info().frame_control.unwrap();
            assert_eq!((pixels, (control.delay_num, control.delay_den)), (frame, delay));
        }
        reader.finish().unwrap();
    }
}
