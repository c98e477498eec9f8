//! Turns the Rust column of `docs/numpy.md` into code, which `tests/numpy_table.rs` runs.

use std::path::Path;
use std::{env, fs, io};

const PAGE: &str = "../docs/numpy.md";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PAGE}");
    let page = fs::read_to_string(PAGE)?;
    let setup: Vec<_> = page
        .lines()
        .skip_while(|line| *line != "```rust")
        .skip(1)
        .take_while(|line| !line.starts_with('#'))
        .collect();
    let cells =
        page.lines().filter_map(|line| Some(line.strip_suffix("` |")?.rsplit_once(" | ")?.1));
    let snippets = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    let cases = snippets.map(|code| {
        let code = code.replace("\\|", "|");
        // The value of a `let` is what it binds.
        let value = match code.strip_prefix("let ").and_then(|rest| rest.split_once(" = ")) {
            Some((pattern, _)) => format!("{{ {code}; {pattern} }}"),
            None => format!("{{ {code} }}"),
        };
        let setup = setup.join("\n");
        format!("({code:?}, || {{\n{setup}\nlet value = ({value}).parts();\nOk([value, a.parts()])\n}}),\n")
    });
    let out = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("numpy_table.rs"), format!("&[{}]", cases.collect::<String>()))
}
