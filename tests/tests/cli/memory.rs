//! A long run takes no more memory than a short one.

use crate::support::Folder;

/// Each round uses other cells, lists and entries.
const ROUNDS: &str = "
layout pointer(i: 64, j: 64) capacity 16 { pointer(i: 8, j: 8) capacity 64 { dense(i: 8, j: 8) { field u: vec4 } } }
layout pointer(i: 4096) capacity 2 { dynamic(k: 500) { field items: i32 } }
on frame {
    forall i, j in 0..40, 0..40 { u[frame % 1000 * 4 + i, frame * 7 % 4000 + j] += 1 }
    forall k in 0..500 { append(items[frame % 4096], k) }
    assert sum(u).x == 1600 and active_count(items) == 500
    if frame % 2 == 0 { clear(u) } else { forall I in u { deactivate(u[I]) } }
    if frame % 2 == 1 { clear(u) }
    clear(items)
}
";

/// The most memory that a run takes, in KiB.
fn peak(folder: &Folder, call: &str, frames: u32) -> u64 {
    let script = format!("\"$0\" {call} --frames {frames}");
    let mut timed = std::process::Command::new("time");
    timed.args(["-f", "%M", "sh", "-c", &script]).arg(vortica_tests::binary()).current_dir(folder.path("."));
    let call = crate::support::ended_with(0, timed.output().expect("GNU time is installed").into());
    call.err.lines().last().unwrap().parse().unwrap()
}

#[test]
fn a_thousand_rounds_of_filling_and_clearing_leave_memory_flat() {
    let folder = Folder::with_scene(ROUNDS);
    for backend in ["cpu", "gpu"] {
        let [few, many] =
            [50, 1000].map(|frames| peak(&folder, &format!("run scene.vort --backend {backend}"), frames));
        assert!(many <= few + few / 20 + 1024, "on {backend}: {few} KiB after 50 rounds, {many} KiB after 1000");
    }
}

#[test]
fn a_long_recording_takes_no_more_memory() {
    let folder = Folder::with_scene("field f: f32[16, 16]\non frame { f = random() }\ndraw image(f)");
    let [few, many] =
        [300, 3000].map(|frames| peak(&folder, "record scene.vort -o a.apng --size 96x96 --backend gpu", frames));
    assert!(many <= few + few / 5, "{few} KiB after 300 frames, {many} KiB after 3000");
}

#[test]
fn saving_takes_no_copy_of_the_field_and_loading_one() {
    const FIELD_KIB: u64 = 64 << 10;
    let folder = Folder::with_scene("field f: vec2[4096, 2048]\non start { f = 1 }");
    let [plain, saving, loading] = ["", "--save f=f.npy", "--load f=f.npy"]
        .map(|it| peak(&folder, &format!("run scene.vort --backend cpu {it}"), 1));
    assert!(
        saving < plain + FIELD_KIB / 4 && loading < plain + FIELD_KIB * 5 / 4,
        "{plain}, {saving} and {loading} KiB"
    );
}
