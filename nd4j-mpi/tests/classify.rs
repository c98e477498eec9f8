//! The program `classify_mpi`. The figures are those that the example `classify` is tested for.

use std::process::{Command, Output};

fn classify(ranks: usize, table: &str) -> Output {
    let mut job = Command::new("mpiexec");
    job.args(["-n", &ranks.to_string(), env!("CARGO_BIN_EXE_classify_mpi"), table]);
    job.env("MPIEXEC_TIMEOUT", "900").output().unwrap()
}

#[test]
fn any_number_of_ranks_prints_the_same_lines() {
    let expected = "1797 rows (359 held out), 64 features, 10 classes\n\
                    ridge accuracy: 0.9304\nsoftmax loss: 0.0827\nsoftmax accuracy: 0.9638\n";
    for ranks in 1..=4 {
        let output = classify(ranks, "../keanu-tensor/examples/data/digits.csv");
        assert!(output.status.success(), "{output:?}");
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
    }
    // The last of three ranks has no row to train on.
    let table = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&table, "1,0\n5,1\n2,0\n6,1\n7,1\n").unwrap();
    let [one, three] = [1, 3].map(|ranks| classify(ranks, table.path().to_str().unwrap()).stdout);
    assert!(one == three && one.ends_with(b"softmax accuracy: 1.0000\n"));
}

#[test]
fn a_bad_table_is_reported_once() {
    let output = classify(2, "missing.csv");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(String::from_utf8(output.stderr).unwrap().matches("missing.csv").count(), 1);
}
