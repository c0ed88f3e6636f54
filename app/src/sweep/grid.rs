//! The combinations of a sweep, and the names of the files that each saves.

use std::collections::HashSet;
use std::path::PathBuf;

use vortica_runtime::Error;

use super::wrong;

pub const MAX_RUNS: usize = 1_000_000;

/// Every combination of some values, each written as `--set` takes it. The last name changes fastest.
pub struct Grid {
    axes: Vec<(String, Vec<String>)>,
    runs: usize,
}

impl Grid {
    pub fn new(axes: Vec<(String, Vec<String>)>) -> Result<Grid, Error> {
        if let Some((name, _)) = axes.iter().find(|(_, values)| values.is_empty()) {
            return Err(wrong(format!("`{name}` is given no value")));
        }
        let runs = axes.iter().fold(1usize, |runs, (_, values)| runs.saturating_mul(values.len()));
        if runs > MAX_RUNS { Err(wrong(too_many())) } else { Ok(Grid { axes, runs }) }
    }

    pub fn runs(&self) -> usize {
        self.runs
    }

    pub fn axes(&self) -> &[(String, Vec<String>)] {
        &self.axes
    }

    pub fn names(&self) -> Vec<String> {
        self.axes.iter().map(|(name, _)| name.clone()).collect()
    }

    pub fn values(&self, run: usize) -> Vec<String> {
        let mut inner = self.runs;
        let pick = |(_, values): &(String, Vec<String>)| {
            inner /= values.len();
            values[run / inner % values.len()].clone()
        };
        self.axes.iter().map(pick).collect()
    }
}

fn too_many() -> String {
    format!("a sweep has at most {MAX_RUNS} runs")
}

/// Takes values between commas. Each may be a range, as `0..4` or `0..=1 by 0.25`.
pub fn parse_values(text: &str) -> Result<Vec<String>, String> {
    let mut depth = 0;
    let is_separator = |character: char| {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        character == ',' && depth == 0
    };
    let mut values = Vec::new();
    for item in text.split(is_separator).map(str::trim).filter(|item| !item.is_empty()) {
        match item.split_once("..").filter(|(start, _)| !start.contains(['(', '['])) {
            Some((start, rest)) => values.extend(range(start, rest, MAX_RUNS.saturating_sub(values.len()))?),
            None => values.push(item.into()),
        }
    }
    Ok(values)
}

fn range(start: &str, rest: &str, most: usize) -> Result<Vec<String>, String> {
    let (includes_end, rest) = rest.strip_prefix('=').map_or((false, rest), |rest| (true, rest));
    let (end, step) = rest.split_once("by").unwrap_or((rest, "1"));
    let written = [start, end, step].map(|number| number.trim().replace('_', ""));
    let wholes = written.each_ref().map(|number| number.parse::<i128>().ok().filter(|it| it.unsigned_abs() <= 1 << 64));
    let reals = written.each_ref().map(|number| number.parse::<f64>().ok().filter(|it| it.is_finite()));
    let [Some(start), Some(end), Some(step @ (..0.0 | f64::MIN_POSITIVE..))] = reals else {
        return Err("a range takes plain numbers and a step that is not 0, as in `0..4` or `0..=1 by 0.25`".into());
    };
    let span = if let [Some(start), Some(end), _] = wholes { (end - start) as f64 } else { end - start };
    // An end that is only missed by rounding is hit.
    let count = if includes_end { (span / step + 1e-9).floor() + 1.0 } else { (span / step - 1e-9).ceil() };
    if count > most as f64 {
        return Err(too_many());
    }
    let digits = (12.0 - start.abs().max(end.abs()).max(f64::MIN_POSITIVE).log10()).max(0.0) as usize;
    let value = |k: usize| match wholes {
        [Some(start), Some(_), Some(step)] => (start + k as i128 * step).to_string(),
        _ => {
            let rounded: f64 = format!("{:.digits$}", start + k as f64 * step).parse().expect("a float reads back");
            format!("{:?}", rounded + 0.0)
        }
    };
    Ok((0..count as usize).map(value).collect())
}

/// Fields, each with a path in which `{name}` stands for a varied value.
pub struct Saves(pub Vec<(String, String)>);

impl Saves {
    /// Fails if one run would overwrite another's file.
    pub(super) fn check(&self, grid: &Grid) -> Result<(), Error> {
        let mut seen = HashSet::new();
        for run in (0..grid.runs()).take_while(|_| !self.0.is_empty()) {
            for (_, path) in self.of(grid, run) {
                let shown = path.display().to_string();
                if shown.contains(['{', '}']) || !seen.insert(path) {
                    let names: Vec<String> = grid.names().iter().map(|name| format!("{{{name}}}")).collect();
                    let names = names.join(", ");
                    return Err(wrong(format!(
                        "each run needs a file of its own, not `{shown}`; its name can hold {names}"
                    )));
                }
            }
        }
        Ok(())
    }

    pub fn of(&self, grid: &Grid, run: usize) -> Vec<(String, PathBuf)> {
        let values = grid.values(run);
        let filled = |pattern: &String| {
            let fill = |path: String, ((name, _), value): (&(String, _), &String)| {
                let is_plain = |character: char| character.is_alphanumeric() || "+-.,()".contains(character);
                let value = value.replace(' ', "").replace(|character| !is_plain(character), "_");
                path.replace(&format!("{{{name}}}"), &value.replace("..", "__"))
            };
            grid.axes.iter().zip(&values).fold(pattern.clone(), fill)
        };
        self.0.iter().map(|(fields, pattern)| (fields.clone(), filled(pattern).into())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_listed_or_given_as_ranges() {
        for (text, expected) in [
            ("50, 100,200,", "50 100 200"),
            ("0..4", "0 1 2 3"),
            ("3..=1 by -1,9", "3 2 1 9"),
            ("0..=0.3 by 0.1", "0.0 0.1 0.2 0.3"),
            ("-0.3..0.3 by 0.1", "-0.3 -0.2 -0.1 0.0 0.1 0.2"),
            ("1e-20..=3e-20 by 1e-20", "1e-20 2e-20 3e-20"),
            ("18446744073709551613..18446744073709551615", "18446744073709551613 18446744073709551614"),
            ("vec2(1,0),sand", "vec2(1,0) sand"),
            ("4..0", ""),
            ("0..=0 by 0.5", "0.0"),
        ] {
            assert_eq!(parse_values(text).unwrap().join(" "), expected, "{text}");
        }
        for text in ["0..N", "0..4 by 0", "0..", "0..1e18", "0..600000,0..600000"] {
            assert!(parse_values(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_range_of_any_numbers_gives_finite_values_or_a_message() {
        let least = i128::MIN.to_string();
        let numbers =
            ["", "0", "-0.0", "3", "-2.5", "5e-324", "1e-300", "1.7e308", "-1.7e308", "nan", "é", "(", &least];
        for (start, end) in numbers.iter().flat_map(|start| numbers.map(|end| (start, end))) {
            for text in
                numbers.iter().flat_map(|step| ["..", "..="].map(|dots| format!("{start}{dots}{end} by {step}")))
            {
                let is_sound = |value: &String| value.contains('(') || value.parse().is_ok_and(f64::is_finite);
                assert!(parse_values(&text).iter().flatten().all(is_sound), "{text}");
            }
        }
    }

    #[test]
    fn a_value_cannot_lead_a_file_out_of_its_folder() {
        let grid = Grid::new(vec![("a".into(), vec!["1 / 3".into(), "..".into()])]).unwrap();
        let saves = Saves(vec![("u".into(), "out/{a}/u.npy".into())]);
        let paths = [0, 1].map(|run| saves.of(&grid, run).remove(0).1);
        assert_eq!(paths, ["out/1_3/u.npy", "out/__/u.npy"].map(PathBuf::from));
    }
}
