//! Every decomposition and solver on structured matrices, in the manner of LAPACK's own tests.
//!
//! A seed names a case: a family of routines, an element type and a matrix, which every provider is
//! given. `cargo xtask test-linalg` chooses the seeds; without it, a sample runs.

mod case;
mod factors;
#[path = "../it/model.rs"]
#[expect(dead_code, reason = "the other tests use the rest")]
mod model;
mod solvers;
mod spectra;
mod structures;

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nd4j_blas::prelude::*;
use nd4j_blas::{Result, providers};

use case::{Case, Form};

type Check = fn(&Case) -> Result<()>;

fn families<T: BlasElement>() -> [(&'static str, Form, Check); 8] {
    [
        ("lu", Form::Any, factors::lu::<T>),
        ("qr", Form::Any, factors::qr::<T>),
        ("cholesky", Form::Definite, factors::cholesky::<T>),
        ("svd", Form::Any, spectra::svd::<T>),
        ("eigh", Form::Hermitian, spectra::eigh::<T>),
        ("eig", Form::Square, spectra::eig::<T>),
        ("solve", Form::Square, solvers::any::<T>),
        ("rescaled", Form::Square, solvers::rescaled::<T>),
    ]
}

/// Whether the case holds on every provider, or `None` if it has a side above `longest`.
fn holds<T: BlasElement>(seed: u64, longest: usize) -> Option<bool> {
    let (family, form, check) = families::<T>()[(seed / 4 % 8) as usize];
    fastrand::seed(seed);
    let mut case = Case::draw::<T>(form, longest)?;
    let failures = providers().iter().filter(|&&provider| {
        fastrand::seed(!seed);
        case.provider = provider;
        let failed = catch_unwind(AssertUnwindSafe(|| check(&case).unwrap())).is_err();
        if failed {
            println!("FAILED {family}, {}, {case}", T::DTYPE);
            println!("    cargo xtask test-linalg --seed {seed} --count 1");
        }
        failed
    });
    Some(failures.count() == 0)
}

#[test]
fn structured_matrices() {
    let setting = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let first = setting("ND4J_LINALG_SEED").unwrap_or(0);
    let (count, longest) = match setting("ND4J_LINALG_COUNT") {
        Some(count) => (count, usize::MAX),
        None if cfg!(debug_assertions) => (640, 70),
        None => (640, usize::MAX),
    };
    let types = [holds::<f64>, holds::<f32>, holds::<Complex64>, holds::<Complex32>];
    let seeds = (0..count).map(|step| first.wrapping_add(step));
    let verdicts: Vec<_> =
        seeds.filter_map(|seed| types[(seed % 4) as usize](seed, longest)).collect();
    let failed = verdicts.iter().filter(|&&holds| !holds).count();
    println!("{} cases on {:?}: {failed} failed", verdicts.len(), providers());
    assert!(failed == 0 && !verdicts.is_empty());
}
