//! Runs each Rust cell of `docs/numpy.md`, and compares its value, and what it leaves in `a`, with
//! what NumPy gives. `tests/scripts/numpy_table.py` wrote those answers.

use std::collections::BTreeMap;

use nd4j_blas::prelude::*;
use nd4j_blas::{Cholesky, Eigh, Iter, Svd};
use serde::Deserialize;

/// An array, a number or some text, as a shape and `[re, im]` pairs.
#[derive(Debug, Deserialize)]
struct Part {
    shape: Vec<usize>,
    data: Vec<[f64; 2]>,
}

#[derive(Deserialize)]
struct Answer {
    value: Vec<Part>,
    a: Vec<Part>,
    /// Our random streams are not NumPy's, so only the shapes can agree.
    is_random: bool,
}

trait Parts {
    fn parts(self) -> Vec<Part>;
}

macro_rules! parts {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $parts:expr;)*) => {$(
        impl<$($generics)*> Parts for $type {
            fn parts(self) -> Vec<Part> {
                let $this = self;
                $parts
            }
        }
    )*};
}
parts! {
    [T: Element] ArrayView<'_, T> => |view| {
        let data = view.cast::<Complex64>().iter().map(|z| [z.re.clamp(f64::MIN, f64::MAX), z.im]).collect();
        vec![Part { shape: view.shape().to_vec(), data }]
    };
    [T: Element] Array<T> => |array| array.view().parts();
    [T: Element] Iter<'_, T> => |elements| elements.collect::<Array<T>>().parts();
    [T: Parts] Vec<T> => |all| all.into_iter().flat_map(T::parts).collect();
    [T: Parts, U: Parts] (T, U) => |pair| pair.0.parts().into_iter().chain(pair.1.parts()).collect();
    [T: Parts, U: Parts, V: Parts] (T, U, V) => |all| (all.0, (all.1, all.2)).parts();
    [] () => |_nothing| Vec::new();
    [] f64 => |number| Array::scalar(number).parts();
    [] bool => |flag| f64::from(flag).parts();
    [] usize => |count| (count as f64).parts();
    [] &[usize] => |lengths| lengths.to_vec().parts();
    [] [usize; 2] => |lengths| lengths.to_vec().parts();
    [] DataType => |dtype| (dtype.is_float(), dtype.size()).parts();
    [] String => |text| {
        let words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        words.filter_map(|word| word.parse().ok()).collect::<Array<f64>>().parts()
    };
    [] Cholesky<f64> => |factor| factor.into_lower().parts();
    // A vector's sign is free.
    [] Svd<f64> => |svd| vec![svd.u().abs(), svd.s().clone(), svd.vh().abs()].parts();
    [] Eigh<f64> => |eigh| vec![eigh.values().clone(), eigh.vectors().abs()].parts();
}

type Cell = (&'static str, fn() -> nd4j_blas::Result<[Vec<Part>; 2]>);

// A cell is a lone expression, after a set-up that it uses only part of.
#[allow(unused, clippy::all)]
const CELLS: &[Cell] = include!(concat!(env!("OUT_DIR"), "/numpy_table.rs"));

fn agree(got: &[Part], want: &[Part], is_random: bool) -> bool {
    let close = |(got, want): (&f64, &f64)| (got - want).abs() <= 1e-13 * want.abs().max(1.0);
    let same = |(got, want): (&Part, &Part)| {
        let mut pairs = got.data.as_flattened().iter().zip(want.data.as_flattened());
        got.shape == want.shape && (is_random || pairs.all(close))
    };
    got.len() == want.len() && got.iter().zip(want).all(same)
}

#[test]
fn every_cell_gives_what_numpy_does() {
    let rows =
        include_str!("../../docs/numpy.md").lines().filter(|line| line.ends_with("` |")).count();
    let answers: BTreeMap<String, Answer> =
        serde_json::from_str(include_str!("../golden/numpy_table.json")).unwrap();
    assert!(rows > 0 && CELLS.len() >= rows && CELLS.len() == answers.len());
    for &(code, run) in CELLS {
        let [value, a] = run().unwrap_or_else(|error| panic!("`{code}`: {error}"));
        let want = answers.get(code).unwrap_or_else(|| panic!("`{code}` has no answer yet"));
        assert!(agree(&value, &want.value, want.is_random), "`{code}` gives {value:?}");
        assert!(agree(&a, &want.a, want.is_random), "`{code}` leaves {a:?}");
    }
}
