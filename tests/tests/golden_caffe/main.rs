//! `caffe-blob` against the results of running Caffe 1.0, in `caffe/cases.json` under `ND4J_GOLDEN`.

mod behaviour;
mod files;
mod real;

use std::io::Write;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use caffe_blob::prelude::*;
use serde_json::Value;

/// The folder of the cases and of the files that they name.
fn folder() -> PathBuf {
    nd4j_tests::golden("caffe")
}

fn read_json(path: &Path) -> Value {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// A number as the cases write it. That keeps the sign of zero, and makes every NaN the same.
fn number<T: BlobElement>(value: T) -> Value {
    match value.cast::<f64>() {
        value if value.is_finite() => value.into(),
        value => value.to_string().to_lowercase().into(),
    }
}

fn numbers<T: BlobElement>(values: &[T]) -> Value {
    values.iter().copied().map(number).collect()
}

/// Compares text, since `Value` holds 0.0 and -0.0 equal.
#[track_caller]
fn assert_same(found: impl Into<Value>, expected: &Value, what: impl std::fmt::Display) {
    assert_eq!(found.into().to_string(), expected.to_string(), "{what}");
}

/// Whether a file or a step must be refused, or `None` if either outcome will do.
fn must_fail(case: &Value) -> Option<bool> {
    match case["port"].as_str() {
        None => Some(case["aborts"] == true || case["parse_error"] == true),
        Some("error") => Some(true),
        Some("succeeds") => Some(false),
        Some("unspecified") => None,
        Some(other) => panic!("unknown port {other}"),
    }
}

#[test]
fn golden_caffe() {
    type Check = fn(&Value);
    let sections: [(&str, Check, Check); 3] = [
        ("files", files::blob::<f32>, files::blob::<f64>),
        ("models", files::model::<f32>, files::model::<f64>),
        ("behaviour", behaviour::run::<f32>, behaviour::run::<f64>),
    ];
    let cases = read_json(&folder().join("cases.json"));
    let (mut count, mut failed) = (0, Vec::new());
    for (section, float, double) in sections {
        for case in list(&cases[section]) {
            let check = || match text(&case["dtype"]) {
                "f32" => float(case),
                "f64" => double(case),
                other => panic!("unknown dtype {other}"),
            };
            count += 1;
            if catch_unwind(check).is_err() {
                failed.push(text(case.get("name").unwrap_or(&case["file"])));
            }
        }
    }
    // Written past the harness's capture, so that it shows when the test passes.
    writeln!(std::io::stdout(), "\ncaffe: {count} cases, {} failed", failed.len()).unwrap();
    assert!(count > 0 && failed.is_empty(), "{failed:#?}");
}
