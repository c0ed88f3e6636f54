//! Damaged files are read or refused, and never cause a panic, a hang or a vast allocation.
//!
//! `VORTICA_FUZZ_FILES` says how many are made of each sample, and `VORTICA_FUZZ_FOLDER` names a folder of more samples.

use std::panic::catch_unwind;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use vortica_data::{Kind, Want};

use crate::try_read_as;

const WORDS: [&str; 16] =
    ["0", "-1", "1", "3", "99999", "4000000000", "1e300", "nan", "0.5", "", "\n", "\r", ",", "\"", "\u{e9}", "END"];

fn samples() -> Vec<(String, Vec<u8>)> {
    let tables = [
        ("a.csv", "Title\nwhen,a,b,c\ns,V,V,1e-3\n2026-03-01,1.5,x,2\n2026-03-02,2.5,y,3\nEND\n"),
        ("a.csv#b,a", ",a,b\nr,1,2.5\ns,3,4\n"),
        ("a.txt#u", "# t u\n1.0 2.5\n  3 -4\n"),
        ("a.ttx", "%%MatrixMarket tensor coordinate real general\n2 3 4 2\n2 1 4 -2.5\n1 1 1 3\n"),
        ("a.tns", "0 1 2.5\n2 0 1\n"),
    ];
    let own = tables.map(|(name, text)| (name, text.into())).into_iter().chain(crate::meshes::samples());
    let own = own.chain([("a.npz#a", crate::parts::archive("a.npz"))]).map(|(name, bytes)| (name.to_owned(), bytes));
    let more = std::env::var("VORTICA_FUZZ_FOLDER").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let more = more
        .map(Result::unwrap)
        .filter_map(|it| Some((it.file_name().into_string().ok()?, std::fs::read(it.path()).ok()?)));
    own.chain(more).collect()
}

fn damage(bytes: &mut Vec<u8>, random: &mut SmallRng) {
    let at = random.random_range(0..=bytes.len());
    let end = (at + random.random_range(0..40)).min(bytes.len());
    match random.random_range(0..8) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 | 4 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = [0, 255, random.random()][at % 3]),
        _ => {
            let start = (at..bytes.len()).find(|&k| bytes[k].is_ascii_digit()).unwrap_or(at);
            let length = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            drop(bytes.splice(start..start + length, WORDS.choose(random).unwrap().bytes()));
        }
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    let count: u64 = std::env::var("VORTICA_FUZZ_FILES").map_or(200, |text| text.parse().unwrap());
    let cells = [1, 2, 3, 4].map(|width| Want::rows_of(width, Kind::Integer));
    let wants = [&cells[..], &[Want::default(), Want::rows_of(3, Kind::Real), Want::rows_of(1, Kind::Real)]].concat();
    let (mut read, mut refused, mut panics) = (0, 0, Vec::new());
    for (name, sample) in samples() {
        for seed in 0..count {
            let (mut random, mut bytes) = (SmallRng::seed_from_u64(seed), sample.clone());
            (0..=seed % 3).for_each(|_| damage(&mut bytes, &mut random));
            let want = wants.choose(&mut random).unwrap();
            match catch_unwind(|| try_read_as(&name, &bytes, want)) {
                Ok(Ok(_)) => read += 1,
                Ok(Err(_)) => refused += 1,
                Err(_) => panics.push((name.clone(), seed)),
            }
        }
    }
    assert!(
        panics.is_empty() && read > refused / 20 && refused > read / 20,
        "{read} read, {refused} refused; {panics:?}"
    );
}
