//! The example `classify`, run as a program. The expected figures are NumPy's, in `f64`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use caffe_blob::prelude::*;

fn classify(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_classify")).current_dir(folder).args(args).output().unwrap()
}

/// Checks the three lines, and the shape, the L1 norm and the last element of each file.
fn check(folder: &Path, args: &[&str], lines: [&str; 3], shape: [usize; 2], files: [[f64; 2]; 2]) {
    let output = classify(folder, &[args, &["--out", "new/weights"]].concat());
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(lines.iter().all(|line| report.lines().any(|got| got == *line)), "{report}");

    let ridge = Array::<f64>::read_npy(folder.join("new/weights/ridge.npy")).unwrap();
    let softmax = DoubleBlob::read_binaryproto(folder.join("new/weights/softmax.binaryproto"));
    let softmax = softmax.unwrap().to_array().unwrap();
    for ((weights, expected), rtol) in [ridge, softmax].iter().zip(files).zip([1e-10, 1e-4]) {
        assert_eq!(weights.shape(), shape);
        let got = array![weights.abs().sum(), weights.get([-1, -1]).unwrap()];
        assert_close!(got / Array::from(expected), array![1.0, 1.0], rtol);
    }
}

/// 63 rows of three features, of which one is constant, and three classes.
fn table() -> Vec<String> {
    let row =
        |i: i32| format!("{},0.1,{},{}", i % 3 * 2 + i * 7 % 5, i * i % 11 - i % 3 * 3, i % 3);
    (0..63).map(row).collect()
}

#[test]
fn the_bundled_digits() {
    check(
        tempfile::tempdir().unwrap().path(),
        &[],
        ["ridge accuracy: 0.9304", "softmax loss: 0.0827", "softmax accuracy: 0.9638"],
        [65, 10],
        [[14.299269602016604, 0.0958999305072967], [123.06700553609156, 0.08196431197542484]],
    );
}

#[test]
fn another_table() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("a,b,c,class\r\n{}\r\n", table().join("\r\n"));
    fs::write(folder.path().join("table.csv"), text).unwrap();
    check(
        folder.path(),
        &["table.csv"],
        ["ridge accuracy: 0.6667", "softmax loss: 0.5297", "softmax accuracy: 0.7500"],
        [4, 3],
        [[1.758421975693429, 0.3269230769230769], [9.753675352100677, -0.69856405729725]],
    );
}

/// Checks for a failure with one line that holds each of `causes`, and no files.
fn check_refused(table: Option<String>, causes: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    if let Some(text) = table {
        fs::write(folder.path().join("table.csv"), text).unwrap();
    }
    let output = classify(folder.path(), &["table.csv", "--out", "weights"]);
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
    assert!(causes.iter().all(|cause| message.contains(cause)), "{message}");
    assert!(output.stdout.is_empty() && !folder.path().join("weights").exists());
}

#[test]
fn a_missing_file_is_named() {
    check_refused(None, &["table.csv", "os error 2"]);
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    for (row, cause) in [
        ("1,2,0", "has 3 cells"),
        ("1,2,3,0,1", "has 5 cells"),
        ("1,2,3,-1", "the label -1.0 is not a class"),
        ("1,2,3,1.5", "the label 1.5 is not a class"),
        ("1,2,3,NaN", "the label NaN is not a class"),
        ("1,2,3,inf", "the label inf is not a class"),
        ("1,2,3,10000", "the label 10000.0 is not a class"),
        ("1,2,3,1e300", "the label 1e300 is not a class"),
        ("1,2,3,cat", "cat"),
        ("1,NaN,3,0", "a feature is NaN or infinite"),
    ] {
        // The first row is for training, and the second is held out.
        for line in [7, 10] {
            let mut rows = table();
            rows[line - 1] = row.into();
            check_refused(Some(rows.join("\n")), &[&format!("line {line}"), cause]);
        }
    }
}

#[test]
fn five_rows_are_the_fewest() {
    check_refused(Some(String::new()), &["table.csv"]);
    check_refused(Some(table()[..4].join("\n")), &["takes 5 rows, not 4"]);

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("table.csv"), table()[..5].join("\n")).unwrap();
    assert!(classify(folder.path(), &["table.csv"]).status.success());
}
