//! Every parser answers a damaged file with an error or a value, and never panics.

use nd4j_api::io::nd4j::read_buffer_from;
use nd4j_api::io::npz::Npz;
use nd4j_api::io::safetensors::SafeTensors;
use nd4j_api::io::table::TableReader;

use super::fixtures::fixture;
use super::*;
use crate::damage::mutations;

/// Gives `read` every truncation of a file, and seeded mutations. The format must notice a cut that
/// takes more than `slack` bytes.
fn check(name: &str, slack: usize, read: impl Fn(&[u8]) -> Result<Vec<Any>>) {
    let bytes = std::fs::read(fixture(name)).unwrap();
    let opens =
        |bytes: &[u8]| read(bytes).map(|all| Vec::from_iter(all.iter().map(contents))).is_ok();
    assert!(opens(&bytes));
    for len in 0..bytes.len() {
        assert!(!opens(&bytes[..len]) || bytes.len() - len <= slack, "{name} cut to {len}");
    }
    assert!(mutations(&bytes).filter(|damaged| !opens(damaged)).count() > 0);
}

fn unnamed(all: Vec<(String, Any)>) -> Vec<Any> {
    all.into_iter().map(|(_, array)| array).collect()
}

#[test]
fn npy() {
    check("weights.npy", 0, |bytes| Ok(vec![Any::read_npy_from(bytes)?]));
}

#[test]
fn npz() {
    check("both.npz", 0, |bytes| Npz::from_reader(bytes)?.read_all().map(unnamed));
}

#[test]
fn safetensors() {
    check("both.safetensors", 0, |bytes| SafeTensors::from_reader(bytes)?.read_all().map(unnamed));
}

#[test]
fn nd4j() {
    check("weights.bin", 0, |bytes| Ok(vec![Any::read_nd4j_from(bytes)?]));
    check("labels.buffer", 0, |bytes| read_buffer_from(bytes).map(|_| Vec::new()));
    check("weights.txt", 1, |bytes| Ok(vec![Any::read_nd4j_text_from(bytes)?]));
}

#[test]
fn table() {
    check("weights.csv", usize::MAX, |bytes| Ok(vec![Any::read_table_from(bytes)?]));
}

/// Tables strung together from troublesome pieces, under every kind of option.
#[test]
fn table_soup() {
    let pieces = [
        "1", "23", "4,5", "6.7", "1,234", "e9", "-", "nan", "n/a", "é", "x", ",", ",", ";", "\t",
        " ", "\"", "\"\"", "#", "|", "\n", "\n", "\n", "\r\n", "\r", "sep=", "\u{a0}", "−", "1.#",
    ];
    let plain = TableReader::new;
    let readers = [
        plain(),
        plain().fill(0),
        plain().header(true).fill(0),
        plain().header(false).skip_lines(1),
        plain().columns([1]).thousands(' '),
        plain().columns(["x"]).comment(""),
    ];
    let mut rng = fastrand::Rng::with_seed(8);
    for reader in readers.iter().cycle().take(12_000) {
        let text: String = (0..rng.usize(..14)).map(|_| rng.choice(pieces).unwrap()).collect();
        if let Ok(table) = reader.read_from::<Array<f32>>(text.as_bytes()) {
            assert_eq!(table.array.shape()[0], table.lines.len(), "{text:?}");
            assert!(!table.lines.is_empty(), "{text:?}");
        }
    }
}
