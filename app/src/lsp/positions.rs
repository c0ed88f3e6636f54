//! The protocol's places: URIs, and lines with columns that count UTF-16 units.

use std::ops::Range;
use std::path::{Path, PathBuf};

use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{Position, Uri};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::Url;

const LEFT_BARE: &AsciiSet = &CONTROLS.add(b' ').add(b'[').add(b']').add(b'^').add(b'|').add(b'\\');

/// A document that is no file, such as one that was never saved, is known by its URI.
pub fn path_of(uri: &Uri) -> PathBuf {
    let url = Url::parse(uri.as_str()).ok().filter(|url| url.scheme() == "file");
    url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| uri.as_str().into())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    strictly_escaped(Url::from_file_path(path).ok()?.as_str()).parse().ok()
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
    fn each_spelling_of_a_file_gives_its_path() {
        let spellings: &[_] = if cfg!(windows) {
            &[
                ("file:///c%3A/a%20b/ρ", r"c:\a b\ρ"),
                ("file:/C:/a", r"C:\a"),
                ("file://host/share/a", r"\\host\share\a"),
            ]
        } else {
            &[
                ("file:///a%20b/[ρ]", "/a b/[ρ]"),
                ("file:/p", "/p"),
                ("file://localhost/p", "/p"),
                ("FILE:///p%25", "/p%"),
            ]
        };
        for (uri, path) in spellings.iter().map(|(uri, path)| (strictly_escaped(uri).parse().unwrap(), Path::new(path)))
        {
            assert_eq!([path_of(&uri), path_of(&uri_of(path).unwrap())], [path; 2]);
        }
    }

    #[test]
    fn a_position_outside_the_text_or_inside_a_character_moves_back() {
        let offset = |line, character| offset_of("a𝜌b\nρ", Position::new(line, character));
        assert_eq!([0, 1, 2, 3, 4, 5, u32::MAX].map(|character| offset(0, character)), [0, 1, 1, 5, 6, 6, 6]);
        assert_eq!([offset(1, 0), offset(1, 9), offset(2, 0)], [7, 9, 9]);
    }
}
