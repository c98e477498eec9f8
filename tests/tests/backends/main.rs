//! The backend contract, as another crate meets it.

#![forbid(unsafe_code)]

mod blobs;
mod devices;
mod faulty;
mod lowering;
mod range;

use nd4j_api::conformance::{Kit, Suite};
use nd4j_cpu::{Cpu, VectorLevel};
use nd4j_tests::Opaque;

nd4j_api::conformance_tests!(opaque, Opaque::default());

/// Strict mode shows that `Cpu` does the work itself.
#[test]
fn cpu_conforms_at_every_vector_level() {
    for (seed, level) in (1..).zip(VectorLevel::available()) {
        let kit = Kit::new(Cpu::at_level(level)).seed(seed);
        let run = |&suite| match suite {
            // Without its own FFT, `Cpu` declines that.
            Suite::Fft => kit.run(suite),
            _ => nd4j_api::backend::strict(|| kit.run(suite)),
        };
        let cases: usize = Suite::ALL.iter().map(|suite| run(suite).unwrap()).sum();
        println!("{level}: {cases} cases");
    }
}
