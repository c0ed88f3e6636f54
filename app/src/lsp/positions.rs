//! The protocol's places: URIs, and lines with columns that count UTF-16 units.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');
/// What stands before an absolute path.
const SCHEME: &str = if cfg!(windows) { "file:///" } else { "file://" };

pub fn path_of(uri: &str) -> PathBuf {
    percent_decode_str(uri.trim_start_matches(SCHEME)).decode_utf8_lossy().into_owned().into()
}

pub fn uri_of(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("{SCHEME}{}", utf8_percent_encode(&path, ESCAPED))
}

/// A column past the end of its line means that end.
pub fn offset_of(text: &str, position: &Value) -> Option<usize> {
    let (line, mut column) = (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let before = text[start..]
        .chars()
        .take_while(|&c| c != '\n' && column.checked_sub(c.len_utf16()).inspect(|&rest| column = rest).is_some());
    Some(start + before.map(char::len_utf8).sum::<usize>())
}

pub fn range_of(text: &str, range: Range<usize>) -> Value {
    let position = |offset: usize| {
        let line = text[..offset].rsplit('\n').next().unwrap_or_default();
        json!({"line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
    };
    json!({"start": position(range.start), "end": position(range.end)})
}
