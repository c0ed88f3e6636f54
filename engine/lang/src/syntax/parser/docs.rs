//! `##` comments.

fn doc_line(line: &str) -> Option<&str> {
    line.trim().strip_prefix("##").map(str::trim)
}

/// The `##` lines right above the line in which `offset` lies, if nothing comes before `offset` in it.
pub(super) fn doc_above(text: &str, offset: usize) -> String {
    let Some(above) = text[..offset].trim_end_matches([' ', '\t']).strip_suffix('\n') else { return String::new() };
    let mut lines: Vec<&str> = above.rsplit('\n').map_while(doc_line).collect();
    lines.reverse();
    lines.join("\n")
}

/// The title and description: a `##` block at the top that a blank line follows.
pub fn heading(text: &str) -> Option<(String, String)> {
    let is_skipped = |line: &&str| doc_line(line).is_none() && (line.trim().is_empty() || line.trim().starts_with('#'));
    let mut lines = text.lines().skip_while(is_skipped);
    let block: Vec<&str> = lines.clone().map_while(doc_line).collect();
    let (title, description) = block.split_first()?;
    lines
        .nth(block.len())
        .is_none_or(|line| line.trim().is_empty())
        .then(|| (title.to_string(), description.join("\n")))
}
