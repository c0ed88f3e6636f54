//! What the text of a number or a string stands for.

use vortica_ir::Span;

use super::Parsed;
use crate::Diagnostic;
use crate::syntax::ast::ExprKind;

pub(super) fn number(written: &str, span: Span) -> Parsed<ExprKind> {
    let digits = written.replace('_', "").to_lowercase();
    let (digits, radix) = digits.strip_prefix("0x").map_or((&digits[..], 10), |hex| (hex, 16));
    let too_large = || Box::new(Diagnostic::new(span, "this number is too large for 64 bits"));
    if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
        return i64::from_str_radix(digits, radix).map(ExprKind::Int).map_err(|_| too_large());
    }
    match digits.strip_suffix('j').unwrap_or(digits).parse::<f64>() {
        Ok(value) if value.is_infinite() => Err(too_large()),
        Ok(value) if radix == 10 && digits.ends_with('j') => Ok(ExprKind::Imaginary(value)),
        Ok(value) if radix == 10 => Ok(ExprKind::Real(value)),
        _ => {
            let error = Diagnostic::new(span, format!("`{written}` is not a number"));
            Err(Box::new(error.hint("numbers look like `12`, `0xff`, `1.5`, `1e-3` or `2j`; a product needs its `*`")))
        }
    }
}

/// The contents of a string, which is given with its quotes.
pub(super) fn string(written: &str, span: Span) -> Parsed<String> {
    let mut text = String::new();
    let mut characters = written[1..written.len() - 1].chars();
    while let Some(character) = characters.next() {
        text.push(match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (plain, None) | (_, Some(plain @ ('"' | '\\'))) => plain,
            (_, Some('n')) => '\n',
            (_, Some('t')) => '\t',
            (_, Some(other)) => {
                let error = Diagnostic::new(span, format!("`\\{other}` is not an escape"));
                return Err(Box::new(error.hint(r#"the escapes are \n, \t, \" and \\"#)));
            }
        });
    }
    Ok(text)
}
