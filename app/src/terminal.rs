//! All text for people goes out through here, since a scene must not be able to give orders to a terminal.

use std::io::{self, Write};

use vortica_services::printable;

/// Prints a line of results. Unlike `println!`, it does not panic on a closed pipe.
pub fn say(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(line))
}

/// Prints a diagnostic. With the terminal closed there is nobody to tell, and files are still to be finished.
pub fn complain(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}
