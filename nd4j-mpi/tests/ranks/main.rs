//! Starts `mpiexec` on itself, with 1 to 4 ranks. A rank's expected values come from one process's arrays.

mod collectives;
mod faults;
mod large;
mod sharded;
mod training;

use std::path::Path;
use std::process::{Command, Output};

use nd4j_mpi::prelude::*;

type Case = fn(&Communicator, &Path) -> Result<()>;

macro_rules! cases {
    ($($case:path,)*) => { &[$((stringify!($case), $case)),*] };
}

/// These share one job.
const CASES: &[(&str, Case)] = cases![
    collectives::cores_are_shared,
    collectives::every_type_is_reduced,
    collectives::nans_and_zeros_have_the_same_bits_everywhere,
    collectives::views_are_broadcast,
    collectives::rows_are_scattered_and_gathered,
    sharded::statistics_are_those_of_one_process,
    sharded::statistics_survive_the_ends_of_the_range,
    sharded::products_are_those_of_one_process,
    sharded::one_file_is_read_and_written,
    training::arrays_and_diffs_are_averaged,
    training::a_step_is_that_of_the_whole_batch,
    faults::a_disagreement_is_an_error_everywhere,
    faults::one_ranks_file_is_an_error_everywhere,
    faults::a_rank_that_finishes_is_an_error_elsewhere,
];

/// Each of these has a job of two ranks to itself.
const ALONE: &[(&str, Case)] = cases![
    large::messages_pass_two_gigabytes,
    large::no_rank_holds_the_whole_file,
    faults::panics,
];

fn launch(ranks: usize, case: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let mut job = Command::new("mpiexec");
    job.args(["-n", &ranks.to_string()]).arg(std::env::current_exe().unwrap());
    // A hang is a failure.
    job.arg("--rank").arg(case).arg(folder.path()).env("MPIEXEC_TIMEOUT", "900").output().unwrap()
}

fn main() -> Result<()> {
    if let [_, flag, wanted, folder] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--rank"
    {
        let world = Communicator::world()?;
        let alone = ALONE.iter().filter(|(name, _)| name == wanted);
        for (name, case) in alone.chain(CASES.iter().filter(|_| wanted == "all")) {
            case(&world, folder.as_ref()).unwrap_or_else(|error| panic!("{name}: {error}"));
            if world.rank() == 0 {
                println!("{} ranks: {name} ... ok", world.size());
            }
        }
        return Ok(());
    }
    let shared = (1..=4).map(|ranks| (ranks, "all", CASES.len()));
    for (ranks, case, count) in shared.chain(ALONE.iter().map(|&(name, _)| (2, name, 1))) {
        let Output { status, stdout, stderr } = launch(ranks, case);
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        print!("{stdout}");
        if case == "faults::panics" {
            let has_hung = (stdout + &stderr).contains("TIMED OUT");
            assert!(!status.success() && !has_hung, "{status}: {stderr}");
        } else {
            assert!(
                status.success() && stdout.matches("... ok").count() == count,
                "{status}: {stderr}"
            );
        }
    }
    Ok(())
}

/// Small whole numbers that depend on `seed`.
fn numbers<T: Element>(shape: &[usize], seed: usize) -> Array<T> {
    let len = shape.iter().product();
    let value = |index: usize| (((index + 3) * (seed + 2) + index / 5) % 7) as u8;
    Array::from_vec(shape, (0..len).map(|index| value(index).cast()).collect()).unwrap()
}

#[track_caller]
fn assert_same_bits(world: &Communicator, own: &Array<f64>) {
    let bits = own.map(f64::to_bits).into_reshaped([1, -1]).unwrap();
    assert!(world.all_gather(&bits).unwrap().equal(&bits).unwrap().all(), "{own}");
}
