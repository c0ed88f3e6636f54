//! The protocol's places: URIs, and lines with columns that count UTF-16 units.

use std::ops::Range;
use std::path::{Path, PathBuf};

use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{Position, Uri};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');
const LEFT_BARE: &AsciiSet = &CONTROLS.add(b' ').add(b'[').add(b']').add(b'^').add(b'|').add(b'\\');
/// What stands before an absolute path.
const SCHEME: &str = if cfg!(windows) { "file:///" } else { "file://" };

pub fn path_of(uri: &Uri) -> PathBuf {
    percent_decode_str(uri.as_str().trim_start_matches(SCHEME)).decode_utf8_lossy().into_owned().into()
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("{SCHEME}{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}

/// A URL's path may hold characters, such as `[`, that [`Uri`] takes only when they are escaped.
pub fn strictly_escaped(uri: &str) -> String {
    utf8_percent_encode(uri, LEFT_BARE).to_string()
}

/// A column past the end of its line means that end, and a line past the last means the end of the text.
pub fn offset_of(text: &str, position: Position) -> usize {
    let lines = LineIndex::new(text);
    let Some(line) = lines.line(position.line) else { return text.len() };
    let (start, line) = (usize::from(line.start()), text[line].trim_end_matches('\n'));
    let place = lines.to_utf8(WideEncoding::Utf16, WideLineCol { line: position.line, col: position.character });
    start + line.floor_char_boundary(place.map_or(usize::MAX, |place| place.col as usize))
}

pub fn range_of(lines: &LineIndex, range: Range<usize>) -> lsp_types::Range {
    let position = |offset: usize| {
        let place = lines.to_wide(WideEncoding::Utf16, lines.line_col(TextSize::new(offset as u32)));
        place.map(|place| Position::new(place.line, place.col)).expect("the place is from this index")
    };
    lsp_types::Range::new(position(range.start), position(range.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_outside_the_text_or_inside_a_character_moves_back() {
        let offset = |line, character| offset_of("a𝜌b\nρ", Position::new(line, character));
        assert_eq!([0, 1, 2, 3, 4, 5, u32::MAX].map(|character| offset(0, character)), [0, 1, 1, 5, 6, 6, 6]);
        assert_eq!([offset(1, 0), offset(1, 9), offset(2, 0)], [7, 9, 9]);
    }
}
