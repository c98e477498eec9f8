//! Collecting the `skipped: <what and why>` lines that passing tests print.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::process::Command;

use anyhow::{Context, Result};

use crate::command::Run;

/// Runs a `cargo test` command, adding what its tests skipped to `skipped`.
pub(crate) fn run(mut tests: Command, skipped: &mut BTreeSet<String>) -> Result<()> {
    tests.args(["--no-fail-fast", "--", "--quiet", "--show-output"]);
    eprintln!("$ {}", tests.line());
    let (reader, writer) = io::pipe()?;
    let mut child = tests.stdout(writer.try_clone()?).stderr(writer).spawn().context("cargo")?;
    // The pipe ends only once the command has let go of its writing ends too.
    tests.stdout(io::stdout()).stderr(io::stderr());
    relay(BufReader::new(reader), io::stdout(), skipped)?;
    tests.check(child.wait()?)
}

/// Copies a test run's output, less the section that shows what passing tests printed.
fn relay(from: impl BufRead, mut to: impl Write, skipped: &mut BTreeSet<String>) -> Result<()> {
    let mut hidden = false;
    for line in from.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        // A test that writes past the capture has progress marks before its text.
        if let Some(what) = line.trim_start_matches(['.', 'i']).strip_prefix("skipped:") {
            skipped.insert(what.trim().to_owned());
        }
        match line.trim_end() {
            "successes:" => hidden = true,
            line if line == "failures:" || line.starts_with("test result:") => hidden = false,
            _ => {}
        }
        if !hidden {
            writeln!(to, "{line}")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_are_collected_and_failures_stay_visible() {
        let output = "..skipped: direct\nsuccesses:\nnoise\nskipped: captured\nskipped: captured\n\
                      failures:\nwhy\ntest result: FAILED\nsuccesses:\nnoise\ntest result: ok\n";
        let (mut shown, mut skipped) = (Vec::new(), BTreeSet::new());
        relay(output.as_bytes(), &mut shown, &mut skipped).unwrap();
        assert_eq!(Vec::from_iter(skipped), ["captured", "direct"]);
        assert_eq!(
            String::from_utf8(shown).unwrap(),
            "..skipped: direct\nfailures:\nwhy\ntest result: FAILED\ntest result: ok\n"
        );
    }
}
