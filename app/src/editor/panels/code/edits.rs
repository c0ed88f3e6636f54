//! What a key does to the text, beyond what egui's text box offers.

use std::ops::Range;

const INDENT: &str = "    ";

/// A text with its selected bytes.
pub struct Buffer<'a> {
    pub text: &'a mut String,
    pub selection: Range<usize>,
}

impl Buffer<'_> {
    pub fn replace(&mut self, range: Range<usize>, new: &str) {
        let end = range.start + new.len();
        self.text.replace_range(range, new);
        self.selection = end..end;
    }

    pub(super) fn line_start(&self) -> usize {
        self.text[..self.selection.start].rfind('\n').map_or(0, |newline| newline + 1)
    }

    pub(super) fn before_cursor(&self) -> &str {
        &self.text[self.line_start()..self.selection.start]
    }

    /// A closing brace at the start of a line goes back to the indentation of its block.
    pub fn type_text(&mut self, typed: &str) {
        if self.type_bracket(typed) {
            return;
        }
        let closes = typed == "}" && self.before_cursor().trim().is_empty() && self.before_cursor().ends_with(INDENT);
        self.replace(self.selection.start - if closes { INDENT.len() } else { 0 }..self.selection.end, typed);
    }

    /// Keeps the indentation, and adds to it after an opening bracket.
    pub fn break_line(&mut self) {
        let before = self.before_cursor();
        let indent = &before[..before.len() - before.trim_start().len()];
        let opens = self.is_after_opening();
        let line = format!("\n{indent}{}", if opens { INDENT } else { "" });
        let closes = opens && self.text[self.selection.end..].trim_start_matches(' ').starts_with(['}', ')', ']']);
        let closing = if closes { format!("\n{indent}") } else { String::new() };
        let after = &self.text[self.selection.end..];
        let spaces = after.len() - after.trim_start_matches(' ').len();
        self.replace(self.line_start() + before.trim_end().len()..self.selection.end + spaces, &line);
        self.text.insert_str(self.selection.end, &closing);
    }

    pub fn indent(&mut self) {
        if self.selection.is_empty() {
            let column = self.before_cursor().chars().count();
            self.replace(self.selection.clone(), &INDENT[column % INDENT.len()..]);
        } else {
            self.change_lines(|line| if line.trim().is_empty() { line.into() } else { format!("{INDENT}{line}") });
        }
    }

    pub fn outdent(&mut self) {
        let spaces = |line: &str| line.bytes().take(INDENT.len()).take_while(|&byte| byte == b' ').count();
        self.change_lines(|line| line.strip_prefix('\t').unwrap_or(&line[spaces(line)..]).into());
    }

    pub fn toggle_comment(&mut self) {
        let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let filled = || self.text[self.lines()].lines().filter(|line| !line.trim().is_empty());
        let are_comments = filled().all(|line| line[indent_of(line)..].starts_with('#'));
        let column = filled().map(indent_of).min().unwrap_or(0);
        self.change_lines(|line| match line.split_at(indent_of(line)) {
            (_, rest) if rest.trim().is_empty() => line.into(),
            (indent, rest) if are_comments => format!("{indent}{}", rest.strip_prefix("# ").unwrap_or(&rest[1..])),
            _ => format!("{}# {}", &line[..column], &line[column..]),
        });
    }

    /// They change places with the line above or below, and stay selected.
    pub fn move_lines(&mut self, is_up: bool) {
        let (lines, text) = (self.lines(), &*self.text);
        let (before, after) = (text[..lines.start].strip_suffix('\n'), text[lines.end..].strip_prefix('\n'));
        let other = if is_up {
            before.and_then(|it| it.rsplit('\n').next())
        } else {
            after.and_then(|it| it.split('\n').next())
        };
        let Some(other) = other else { return };
        let (own, length) = (&text[lines.clone()], other.len() + 1);
        let (start, swapped) = if is_up { (lines.start - length, [own, other]) } else { (lines.start, [other, own]) };
        let swapped = swapped.join("\n");
        self.text.replace_range(start..start + swapped.len(), &swapped);
        self.shift_selection(if is_up { -(length as isize) } else { length as isize });
    }

    pub fn duplicate_lines(&mut self) {
        let copy = format!("{}\n", &self.text[self.lines()]);
        self.text.insert_str(self.line_start(), &copy);
        self.shift_selection(copy.len() as isize);
    }

    fn shift_selection(&mut self, bytes: isize) {
        let [start, end] = [self.selection.start, self.selection.end].map(|at| at.saturating_add_signed(bytes));
        self.selection = start..end.min(self.text.len());
    }

    /// Those that the selection touches, without the last newline.
    fn lines(&self) -> Range<usize> {
        let end = self.selection.end - usize::from(self.text[self.selection.clone()].ends_with('\n'));
        self.line_start()..self.text[end..].find('\n').map_or(self.text.len(), |length| end + length)
    }

    fn change_lines(&mut self, change: impl Fn(&str) -> String) {
        let lines = self.lines();
        let changed = self.text[lines.clone()].split('\n').map(change).collect::<Vec<_>>().join("\n");
        let end = lines.start + changed.len();
        let cursor = end.saturating_sub(lines.end.saturating_sub(self.selection.end)).max(lines.start);
        self.text.replace_range(lines.clone(), &changed);
        let cursor = self.text.floor_char_boundary(cursor);
        self.selection = if self.selection.is_empty() { cursor..cursor } else { lines.start..end };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `‹` and `›` stand around the selection.
    fn after(marked: &str, edit: impl FnOnce(&mut Buffer)) -> String {
        let selection = marked.find('‹').unwrap()..marked.find('›').unwrap() - '‹'.len_utf8();
        let mut text = marked.replace(['‹', '›'], "");
        let mut buffer = Buffer { text: &mut text, selection };
        edit(&mut buffer);
        let Range { start, end } = buffer.selection;
        format!("{}‹{}›{}", &text[..start], &text[start..end], &text[end..])
    }

    #[test]
    fn a_new_line_follows_the_brackets() {
        assert_eq!(after("  ρ = 1 ‹›", |it| it.break_line()), "  ρ = 1\n  ‹›");
        assert_eq!(after("  if a {‹› }", |it| it.break_line()), "  if a {\n      ‹›\n  }");
        assert_eq!(after("a {\n    ‹›", |it| it.type_text("}")), "a {\n}‹›");
    }

    #[test]
    fn brackets_come_in_pairs_and_can_still_be_typed_out() {
        let typed = |marked: &str, keys: &str| {
            let press =
                |it: &mut Buffer, key: char| if key == '\n' { it.break_line() } else { it.type_text(&key.to_string()) };
            after(marked, |it| keys.chars().for_each(|key| press(it, key)))
        };
        assert_eq!(typed("‹›", "f(a[\""), "f(a[\"‹›\"])");
        assert_eq!(
            typed("‹›", "a {\nif b { f(\"(\") } # (\nc {\nd\n}\n}"),
            "a {\n    if b { f(\"(\") } # (\n    c {\n        d\n    }\n}‹›"
        );
        assert_eq!([typed("‹›x)", "("), typed("f‹› x)", "("), typed("((a‹›)", ")")], ["(‹›x)", "f(‹› x)", "((a)‹›)"]);
        assert_eq!(after("f(‹›)", |it| assert!(it.delete_pair())), "f‹›");
    }

    #[test]
    fn lines_move_and_are_duplicated() {
        assert_eq!(after("a\nρ‹›b\nc", |it| it.move_lines(true)), "ρ‹›b\na\nc");
        assert_eq!(after("‹a\nb\n›c", |it| it.move_lines(false)), "c\n‹a\nb›");
        assert_eq!(after("a‹›", |it| it.move_lines(true)), "a‹›");
        assert_eq!(after("a\nb‹›c", |it| it.duplicate_lines()), "a\nbc\nb‹›c");
    }

    #[test]
    fn whole_lines_are_indented_and_commented() {
        assert_eq!(after("a‹b\n\nc\n›d", |it| it.indent()), "‹    ab\n\n    c›\nd");
        assert_eq!(after("      a‹›b", |it| it.outdent()), "  a‹›b");
        assert_eq!(after("  a‹\n    b›", |it| it.toggle_comment()), "‹  # a\n  #   b›");
        assert_eq!(after("‹  # a\n  #   b›", |it| it.toggle_comment()), "‹  a\n    b›");
    }
}
