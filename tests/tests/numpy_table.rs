//! Runs each Rust cell of `docs/numpy.md`.

type Cell = (&'static str, fn() -> nd4j_blas::Result<()>);

// A cell is a lone expression, after a set-up that it uses only part of.
#[allow(unused, clippy::all)]
const CELLS: &[Cell] = include!(concat!(env!("OUT_DIR"), "/numpy_table.rs"));

#[test]
fn every_cell_runs() {
    let rows =
        include_str!("../../docs/numpy.md").lines().filter(|line| line.ends_with("` |")).count();
    assert!(rows > 0 && CELLS.len() >= rows);
    for (code, run) in CELLS {
        run().unwrap_or_else(|error| panic!("`{code}`: {error}"));
    }
}
