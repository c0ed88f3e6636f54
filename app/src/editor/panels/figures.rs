//! Numbers as the panels show them.

/// Short enough for a column: five significant digits, with an exponent if very large or small.
pub fn number(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e10 {
        return format!("{number:.0}");
    }
    let rounded: f64 = format!("{number:.4e}").parse().unwrap_or(number);
    if (1e-3..1e6).contains(&rounded.abs()) || !rounded.is_finite() {
        format!("{rounded}")
    } else {
        format!("{number:.2e}")
    }
}

pub fn bytes(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string().replace(".00 ", " ")
}

pub fn milliseconds(seconds: f64) -> String {
    let value = seconds * 1e3;
    let decimals = [9.95, 0.995, 0.0095].into_iter().filter(|&limit| value < limit).count();
    format!("{value:.decimals$} ms")
}
