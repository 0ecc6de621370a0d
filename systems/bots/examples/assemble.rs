//! Writes one of the tests' misbehaving bots as a component, on standard output, to try it in a real room or match.

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::env::args_os().nth(1).ok_or("name a .wat file")?;
    Ok(std::io::stdout().write_all(&wat::parse_file(source)?)?)
}
