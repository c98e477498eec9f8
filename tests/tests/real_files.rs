//! Files that NumPy and ND4J wrote, where a folder of them lies beside the workspace.

use std::fs;
use std::path::{Path, PathBuf};

use nd4j_api::backend::Reference;
use nd4j_api::buffer::Scalar;
use nd4j_api::io::FormatError;
use nd4j_api::io::npz::Npz;
use nd4j_api::prelude::*;
use nd4j_api::{Result, with_element};
use serde_json::Value;

type Any = AnyArray<Reference>;

/// Each sample's path and what it holds.
fn samples(kind: &str) -> Vec<(PathBuf, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/public").join(kind);
    let expected = fs::read(folder.join("expected.json")).unwrap_or("{}".into());
    let expected: serde_json::Map<_, _> = serde_json::from_slice(&expected).unwrap();
    let files = expected.into_iter().filter(|(name, _)| name != "_about");
    let files: Vec<_> = files.map(|(name, facts)| (folder.join(name), facts)).collect();
    if files.is_empty() {
        println!("skipped: there are no real {kind} files in {}", folder.display());
    }
    files
}

fn values(array: &Any) -> Vec<Scalar> {
    with_element!(array.dtype(), T => {
        array.clone().into_typed::<T>().unwrap().iter().map(|x| x.to_scalar()).collect()
    })
}

fn check_numpy(array: Result<Any>, facts: &Value) {
    if facts["non_numeric"] == true {
        let error = array.unwrap_err();
        return assert!(matches!(error.downcast_ref(), Some(FormatError::Unsupported(_))));
    }
    let array = array.unwrap();
    let json = |value| match value {
        Scalar::Bool(x) => Value::from(x),
        Scalar::Int(x) => x.into(),
        Scalar::UInt(x) => x.into(),
        Scalar::Float(x) if x.is_finite() => x.into(),
        Scalar::Complex(z) => [z.re, z.im].into(),
        other => other.to_string().to_lowercase().into(),
    };
    assert_eq!(facts["shape"], Value::from(array.shape()));
    assert_eq!(facts["values"], values(&array).into_iter().map(json).collect::<Value>());
    assert_eq!(facts["descr"].as_str().unwrap()[2..], array.dtype().size().to_string());
}

#[test]
fn numpys_files_hold_what_numpy_reads() {
    for (path, facts) in samples("npy") {
        let Some(members) = facts["members"].as_object() else {
            check_numpy(Any::read_npy(&path), &facts);
            continue;
        };
        let archive = Npz::open(&path).unwrap();
        assert_eq!(archive.names().len(), members.len());
        members.iter().for_each(|(name, facts)| check_numpy(archive.read(name), facts));
    }
}

#[test]
fn nd4js_files_are_read_and_the_current_ones_written_again() {
    for (path, facts) in samples("nd4j") {
        let array = Any::read_nd4j(&path).unwrap();
        let values: Vec<_> = values(&array).into_iter().map(f64::from_scalar).collect();
        let first = facts["first"].as_array().unwrap();
        assert_eq!(facts["shape"], Value::from(array.shape()));
        assert_eq!(first[..], values[..first.len()]);
        assert_eq!(facts["last"], values[values.len() - 1]);
        let weighted: f64 = values.iter().zip(1..).map(|(x, i)| x * f64::from(i)).sum();
        assert!((weighted / facts["weighted_sum"].as_f64().unwrap() - 1.0).abs() < 1e-10);
        if facts["mode"] == "MIXED_DATA_TYPES" {
            let mut written = Vec::new();
            array.write_nd4j_to(&mut written).unwrap();
            assert!(written == fs::read(&path).unwrap(), "{path:?}");
        }
    }
}
