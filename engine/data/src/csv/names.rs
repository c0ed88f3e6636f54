//! Finds columns by the names that a `#` lists.

use crate::error::Result;
use crate::{find_part, no_such_part};

/// Where the names between the commas of `part` stand. One that a vector's columns share stands for them all.
pub(crate) fn columns_named(part: &str, names: &[&str]) -> Result<Vec<usize>> {
    let (pieces, mut columns): (Vec<&str>, _) = (part.split(',').collect(), Vec::new());
    let mut rest = &pieces[..];
    while !rest.is_empty() {
        // A name may hold commas itself.
        let longest = (1..=rest.len().min(4))
            .rev()
            .find_map(|count| Some((count, named(rest[..count].join(",").trim(), names)?)));
        let listed = || names.iter().copied().filter(|name| !name.is_empty());
        let (count, found) = longest.ok_or_else(|| no_such_part(Some(rest[0].trim()), listed()))?;
        columns.extend(found);
        rest = &rest[count..];
    }
    Ok(columns)
}

fn named(wanted: &str, names: &[&str]) -> Option<Vec<usize>> {
    let is_component = |&at: &usize| names[at].strip_prefix(wanted).is_some_and(is_suffix);
    let whole = find_part(wanted, names.iter().copied()).map(|at| vec![at]);
    Some(whole.unwrap_or_else(|| (0..names.len()).filter(is_component).collect()))
        .filter(|it| !it.is_empty() && !wanted.is_empty())
}

/// As in `v.x`, `v_y`, `vz`, `v[1][2]`, `z.re` and ParaView's `v:0`.
fn is_suffix(suffix: &str) -> bool {
    let is_part = |part: &str| ["x", "y", "z", "w", "re", "im"].contains(&part) || part.parse::<u32>().is_ok();
    let mut parts = suffix.split(['.', '_', ':', '[', ']']).filter(|part| !part.is_empty()).peekable();
    !suffix.starts_with(|c: char| c.is_ascii_digit()) && parts.peek().is_some() && parts.all(is_part)
}
