//! Finds what parts the columns. It is judged by the rows of numbers, since a title may hold any punctuation.

use super::cell;

pub(super) const SPACES: u8 = b' ';

fn rows(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split(['\n', '\r']).map(str::trim).filter(|row| !row.is_empty() && !cell::starts_comment(row))
}

fn last_rows(text: &str) -> impl Iterator<Item = &str> {
    rows(text).rev().filter(|row| row.contains(|c: char| c.is_ascii_digit()))
}

/// `prefers_spaces` settles whether `1 234` is two numbers.
pub(super) fn of(text: &str, prefers_spaces: bool) -> u8 {
    // Excel's own way to say it.
    if let Some(&[separator]) = rows(text).next().and_then(|row| row.strip_prefix("sep=")).map(str::as_bytes) {
        return separator;
    }
    let is_numeric = |row: &&str| row.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,;eE\" \t".contains(&byte));
    let mut sample: Vec<&str> = rows(text).filter(is_numeric).take(100).collect();
    if !last_rows(text).next().is_some_and(|row| is_numeric(&row)) {
        // Text in a cell may hold any of them, but not equally often in each row.
        let last: Vec<&str> = last_rows(text).take(20).collect();
        let count = |row: &str, mark: u8| {
            let marks = row.split('"').step_by(2).flat_map(str::bytes).filter(|&it| it == mark).count();
            // The tabs before empty cells at a row's end have been trimmed.
            if mark == b'\t' { marks.min(1) } else { marks }
        };
        let steady_rows = |mark: u8| {
            let is_padding = |row: &str| mark == b'\t' && (row.contains(",\t") || row.contains("\t,"));
            last.iter().take_while(|row| !is_padding(row) && count(row, mark) == count(last[0], mark).max(1)).count()
        };
        // Of equals, the last is taken.
        let mark = [b',', b'\t', b';'].into_iter().max_by_key(|&mark| steady_rows(mark));
        if let Some(mark) = mark.filter(|&mark| steady_rows(mark) > 1) {
            return mark;
        }
        sample.extend(last.first());
    }
    let is_aligned =
        |row: &&str| is_numeric(row) && (row.contains("\t\t") || row.split('\t').any(|it| it.trim().contains(' ')));
    if sample.iter().any(|row| row.contains(';')) {
        b';'
    } else if sample.iter().any(|row| row.contains('\t') && !row.contains(",\t") && !row.contains("\t,")) {
        if prefers_spaces && sample.iter().any(is_aligned) { SPACES } else { b'\t' }
    } else if sample.last().is_some_and(|_| sample.iter().any(|row| parts_at_spaces(row, prefers_spaces))) {
        SPACES
    } else {
        b','
    }
}

fn parts_at_spaces(row: &str, prefers_spaces: bool) -> bool {
    let words: Vec<&str> = row.split_whitespace().collect();
    let is_thousands =
        |word: &&str| word.split(['.', ',']).next().is_some_and(|it| it.len() == 3 && it.parse::<u16>().is_ok());
    let has_decimal_commas =
        || words.iter().all(|word| !word.ends_with(',') && !word.starts_with(',') && cell::parse(word).is_ok());
    words.len() > 1
        && (!row.contains(',') || (prefers_spaces && has_decimal_commas()))
        && (prefers_spaces || words[0].contains('.') || !words[1..].iter().all(is_thousands))
}

/// A quoted text is one word.
fn words(row: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_gap = |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    };
    row.split(is_gap).filter(|word| !word.is_empty()).collect()
}

/// The same lines with a tab for each gap. A title's words are no columns, so it becomes a comment.
pub(super) fn with_tabs(text: &str) -> String {
    let width = last_rows(text).next().map_or(0, |row| words(row).len());
    let (mut tabbed, mut has_numbers) = (String::with_capacity(text.len()), false);
    for line in text.split_inclusive(['\n', '\r']) {
        let row = line.trim();
        let mut is_comment = cell::starts_comment(row) || row.starts_with('%');
        let row = if is_comment { row[1..].trim() } else { row };
        let mut cells = words(row);
        let texts = cells.iter().filter(|cell| !cell::is_meant_as_number(cell::trim(cell))).count();
        let lacks_only_row_names = cells.len() + 1 == width && row.starts_with('"');
        if !has_numbers && cells.len() != width && 2 * texts >= cells.len().max(1) && !lacks_only_row_names {
            // Names with a space in them are set further apart.
            cells = row.split('\t').flat_map(|it| it.split("  ")).map(str::trim).filter(|it| !it.is_empty()).collect();
            is_comment |= cells.len() != width;
        }
        has_numbers |= !is_comment && texts < cells.len();
        tabbed.extend([
            if is_comment { "# " } else { "" },
            &cells.join("\t"),
            &line[line.trim_end_matches(['\n', '\r']).len()..],
        ]);
    }
    tabbed
}
