//! Converts arrays between file formats, or prints them.
//!
//! `cargo run --release --example convert -- IN [OUT]`

use std::io::{ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use nd4j_cpu::io::NamedArrays;
use nd4j_cpu::io::npz::{Compression, Npz};
use nd4j_cpu::io::safetensors::SafeTensors;
use nd4j_cpu::io::table::TableReader;
use nd4j_cpu::prelude::*;

const USAGE: &str = "usage: convert IN [OUT]
Converts by extension among .npy, .npz, .safetensors, .bin (ND4J), .csv and .tsv.
Tables are read as f64. Without OUT, prints the type, shape and values.";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Npz,
    SafeTensors,
    Nd4j,
    Table,
}

struct Contents {
    arrays: Vec<(String, AnyArray<Cpu>)>,
    metadata: Vec<(String, String)>,
}

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match arguments.as_slice() {
        [flag] if flag == "--help" || flag == "-h" => print(USAGE),
        [input] => show(input),
        [input, output] => convert(input, output),
        _ => Err(USAGE.into()),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn format_of(path: &Path) -> Result<Format> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    Ok(match extension.to_str() {
        Some("npy") => Format::Npy,
        Some("npz") => Format::Npz,
        Some("safetensors") => Format::SafeTensors,
        Some("bin") => Format::Nd4j,
        Some("csv" | "tsv") => Format::Table,
        Some("zip") => {
            let advice = "if this is a DL4J model, unzip it and convert its coefficients.bin";
            return Err(format!("{}: {advice}", path.display()).into());
        }
        _ => {
            let known = ".npy, .npz, .safetensors, .bin, .csv or .tsv";
            return Err(format!("{}: the extension is not {known}", path.display()).into());
        }
    })
}

fn read(path: &Path) -> Result<Contents> {
    let array = match format_of(path)? {
        Format::Npy => AnyArray::read_npy(path)?,
        Format::Nd4j => AnyArray::read_nd4j(path)?,
        Format::Table => {
            let table = TableReader::new().read(path)?;
            for line in &table.title {
                eprintln!("taken as a title: {line:?}");
            }
            if let Some(names) = &table.header {
                eprintln!("taken as the header: {names:?}");
            }
            table.array
        }
        Format::Npz => {
            return Ok(Contents { arrays: Npz::open(path)?.read_all()?, metadata: Vec::new() });
        }
        Format::SafeTensors => {
            let file = SafeTensors::open(path)?;
            let metadata = file.metadata().clone().into_iter().collect();
            return Ok(Contents { arrays: file.read_all()?, metadata });
        }
    };
    // NumPy's name for an array that was given none.
    Ok(Contents { arrays: vec![("arr_0".into(), array)], metadata: Vec::new() })
}

fn show(path: &Path) -> Result<()> {
    let Contents { arrays, metadata } = read(path)?;
    let named = matches!(format_of(path)?, Format::Npz | Format::SafeTensors);
    for (key, value) in metadata {
        print(&format!("{key} = {value}"))?;
    }
    for (name, array) in arrays {
        let label = if named { format!("{name}: ") } else { String::new() };
        print(&format!("{label}{} {:?}\n{array}", array.dtype(), array.shape()))?;
    }
    Ok(())
}

fn convert(input: &Path, output: &Path) -> Result<()> {
    let format = format_of(output)?;
    let Contents { arrays, metadata } = read(input)?;
    let all: NamedArrays = arrays.iter().map(|(name, array)| (name, array)).collect();
    match (format, arrays.as_slice()) {
        (Format::SafeTensors, _) => {
            let all = metadata.iter().fold(all, |all, (key, value)| all.with_metadata(key, value));
            return Ok(all.write_safetensors(output)?);
        }
        (Format::Npz, _) => all.write_npz(output, Compression::Stored)?,
        (Format::Npy, [(_, array)]) => array.write_npy(output)?,
        (Format::Nd4j, [(_, array)]) => array.write_nd4j(output)?,
        (Format::Table, [(_, array)]) => array.write_table(output)?,
        _ => {
            let (input, output, count) = (input.display(), output.display(), arrays.len());
            let advice = "write .npz or .safetensors";
            return Err(
                format!("{input} has {count} arrays, and {output} holds one: {advice}").into()
            );
        }
    }
    if !metadata.is_empty() {
        eprintln!("{} has no place for the metadata", output.display());
    }
    Ok(())
}

/// Prints a line. It is no error if the reader has seen enough, as `head` soon has.
fn print(line: &str) -> Result<()> {
    match writeln!(stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

#[test]
fn a_table_survives_a_tour_of_the_formats() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let tour = ["CSV", "npy", "npz", "safetensors", "bin", "tsv"];
    let tour = tour.map(|extension| folder.path().join("a").with_extension(extension));
    std::fs::write(&tour[0], "x;y\r\n0,1;2\r\n-3;inf\r\n")?;
    tour.windows(2).try_for_each(|step| convert(&step[0], &step[1]))?;
    assert_eq!(std::fs::read(&tour[5])?, b"0.1\t2.0\n-3.0\tinf\n");

    NamedArrays::new().with("a", array![1]).with("b", array![2]).write_safetensors(&tour[3])?;
    assert!(convert(&tour[3], &tour[1]).unwrap_err().to_string().contains("has 2 arrays"));
    Ok(())
}
