//! Ways to damage a good file.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use vortica_services::lexer::{self, TokenKind};

#[rustfmt::skip]
const NUMBERS: [&str; 22] = [
    "0", "1", "2", "3", "-1", "5", "31", "33", "256", "65536", "2147483647", "2147483648", "4294967296", "2000000000",
    "9223372036854775807", "18446744073709551616", "0.5", "1e38", "1e999", "-0.0", "nan", "",
];
const WORDS: [&str; 12] =
    ["symmetric", "skew-symmetric", "hermitian", "array", "pattern", "complex", "null", "[]", "{}", "\"\"", "\n", "\r"];

/// Changes bytes, words and lines.
pub fn of_text(corpus: &[Vec<u8>], rng: &mut SmallRng) -> Vec<u8> {
    let mut bytes = corpus.choose(rng).unwrap().clone();
    for _ in 0..rng.random_range(1..=3) {
        let at = rng.random_range(0..=bytes.len());
        let word_end = (at..bytes.len()).find(|&k| !bytes[k].is_ascii_alphanumeric()).unwrap_or(bytes.len());
        let word = (0..at).rfind(|&k| !bytes[k].is_ascii_alphanumeric()).map_or(0, |k| k + 1)..word_end;
        let (stretch, other) = (at..bytes.len().min(at + rng.random_range(0..24)), corpus.choose(rng).unwrap());
        let from = rng.random_range(0..other.len());
        let (range, new) = match rng.random_range(0..10) {
            0 => (at..bytes.len(), Vec::new()),
            1 => (stretch, Vec::new()),
            2 => (at..at, other[from..other.len().min(from + 40)].to_vec()),
            3 => (at..bytes.len().min(at + 1), vec![rng.random()]),
            4 | 5 => (word, WORDS.choose(rng).unwrap().as_bytes().into()),
            _ => (word, NUMBERS.choose(rng).unwrap().as_bytes().into()),
        };
        bytes.splice(range, new);
    }
    bytes
}

/// Mostly exchanges a token for another of its kind, so that many results still parse.
pub fn of_scene(corpus: &[Vec<u8>], rng: &mut SmallRng) -> Vec<u8> {
    if rng.random_bool(0.15) {
        return of_text(corpus, rng);
    }
    let [mut text, other] = [0; 2].map(|_| String::from_utf8_lossy(corpus.choose(rng).unwrap()).into_owned());
    for _ in 0..rng.random_range(1..=3) {
        let (tokens, source) = (lexer::tokens(&text), if rng.random_bool(0.8) { text.clone() } else { other.clone() });
        let token = tokens.choose(rng).unwrap();
        let alike: Vec<_> = lexer::tokens(&source).into_iter().filter(|it| it.kind == token.kind).collect();
        let new = match token.kind {
            TokenKind::Number => NUMBERS.choose(rng).unwrap().to_string(),
            TokenKind::Newline => format!("\n{}\n", source.lines().collect::<Vec<_>>().choose(rng).unwrap_or(&"")),
            _ => alike.choose(rng).map_or("", |it| &source[it.range.clone()]).into(),
        };
        text.replace_range(token.range.clone(), &new);
    }
    text.into_bytes()
}

/// Mostly with the right lengths and checksum, as a forger would leave it.
pub fn of_checkpoint(good: &[u8], rng: &mut SmallRng) -> Vec<u8> {
    if rng.random_bool(0.1) {
        return of_text(&[good.to_vec()], rng);
    }
    let header_end = 24 + u32::from_le_bytes(good[20..24].try_into().unwrap()) as usize;
    let (mut header, mut contents) = (good[24..header_end].to_vec(), good[header_end..good.len() - 4].to_vec());
    if rng.random_bool(0.4) {
        header = of_text(&[header], rng);
    } else {
        for _ in 0..rng.random_range(1..=4) {
            let words = [rng.random(), rng.random_range(0..40), u32::MAX, 1 << 31, 1 << 20];
            let at = 4 * rng.random_range(0..contents.len() / 4);
            contents[at..at + 4].copy_from_slice(&words.choose(rng).unwrap().to_le_bytes());
        }
    }
    let bytes = [&good[..20], &(header.len() as u32).to_le_bytes(), &header, &contents].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}
