//! The conformance kit on `Cpu` itself, short cuts included.

use std::process::{Command, Output};

use nd4j_cpu::backend::strict;
use nd4j_cpu::conformance::{Kit, Suite};
use nd4j_cpu::{Cpu, VectorLevel};

#[test]
fn cpu_conforms() {
    println!("at {}", VectorLevel::best());
    for &suite in Suite::ALL {
        let run = || Kit::new(Cpu).run(suite).unwrap();
        // Strict mode shows that `Cpu` does the work itself, as it does unless it has no FFT.
        let cases = if suite == Suite::Fft { run() } else { strict(run) };
        assert!(cases > 0, "{suite:?}");
    }
}

/// A process has one level, so the tests above and those of short arrays run again in another.
fn run_at(level: &str) -> Output {
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests.args(["--nocapture", "--skip=level", "cpu_conforms", "short::"]);
    tests.env("ND4J_VECTOR_LEVEL", level).output().unwrap()
}

#[test]
fn cpu_conforms_at_each_other_level() {
    for level in VectorLevel::available().into_iter().filter(|&it| it != VectorLevel::best()) {
        let output = run_at(&level.to_string().to_lowercase());
        let [said, complaints] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(output.status.success() && said.contains(&format!("at {level}")), "{complaints}");
    }
}

#[test]
fn an_unknown_level_is_refused() {
    let complaints = String::from_utf8(run_at("MMX").stderr).unwrap();
    assert!(complaints.contains(r#"ND4J_VECTOR_LEVEL is "MMX", but this machine has only ["#));
}
