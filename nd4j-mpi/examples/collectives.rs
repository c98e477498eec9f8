//! Times each collective beside the bare MPI call: `cargo xtask test-mpi --bench`.

use std::time::Instant;

use nd4j_mpi::mpi::collective::SystemOperation;
use nd4j_mpi::mpi::topology::SimpleCommunicator;
use nd4j_mpi::mpi::traits::{Communicator as _, CommunicatorCollectives, Root};
use nd4j_mpi::prelude::*;

/// The most resident memory of any rank, before and after the ranks write, read and reduce a file of 1 GiB.
fn memory(world: &Communicator) -> Result<String> {
    let peak = || -> Result<u64> {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let kib = status
            .split_once("VmHWM:")
            .and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        world.all_reduce(&array![kib.unwrap_or(0) >> 10], Reduction::Max)?.item()
    };
    let (before, path) = (peak()?, "collectives.npy");
    Sharded::from_local(world, Array::<f64>::ones([(1 << 21) / world.size(), 64])?)?
        .write_npy(path)?;
    drop(Sharded::<f64>::read_npy(world, path)?.std_axis(0, 0.0)?);
    if world.rank() == 0 {
        std::fs::remove_file(path)?;
    }
    Ok(format!(
        "Peak memory of a rank: {before} MiB at the start, {} MiB with a file of 1 GiB\n",
        peak()?
    ))
}

fn main() -> Result<()> {
    let world = Communicator::world()?;
    let (bare, is_root) = (SimpleCommunicator::world(), world.rank() == 0);
    let root = bare.process_at_rank(0);
    let say = |line: String| is_root.then(|| println!("{line}"));
    say(memory(&world)?);
    say("| Bytes on a rank | All-reduce | Broadcast | Gather | All-gather | Scatter |\n| --- | --- | --- | --- | --- | --- |".into());
    for (name, len) in [
        ("8", 1),
        ("64 KiB", 1 << 13),
        ("1 MiB", 1 << 17),
        ("16 MiB", 1 << 21),
        ("128 MiB", 1 << 24),
    ] {
        let ones = Array::<f64>::ones;
        let (own, mut part, whole) = (ones(len)?, ones(len)?, ones(len * world.size())?);
        let mut call = |which, target: Option<&mut [f64]>| -> Result<()> {
            let sent = own.as_slice().unwrap();
            match (which, target) {
                (0, None) => drop(world.all_reduce(&own, Reduction::Sum)?),
                (1, None) => world.broadcast(0, &mut part)?,
                (2, None) => drop(world.gather(0, &own)?),
                (3, None) => drop(world.all_gather(&own)?),
                (_, None) => drop(world.scatter(0, || Ok(whole.view()))?),
                (0, Some(target)) => bare.all_reduce_into(sent, target, SystemOperation::sum()),
                (1, _) => root.broadcast_into(part.as_mut_slice().unwrap()),
                (2, Some(target)) if is_root => root.gather_into_root(sent, target),
                (2, _) => root.gather_into(sent),
                (3, Some(target)) => bare.all_gather_into(sent, target),
                (_, Some(target)) if is_root => {
                    root.scatter_into_root(whole.as_slice().unwrap(), target)
                }
                (_, Some(target)) => root.scatter_into(target),
            }
            Ok(())
        };
        let (repeats, mut line) = (((1 << 22) / len).clamp(1, 500), format!("| {name} |"));
        for which in 0..5 {
            let mut times = Array::<f64>::zeros([31, 2])?;
            for (round, side) in (0..31).flat_map(|round| [(round, 0), (round, 1)]) {
                // The bare call keeps one target: the block that ours takes from the pool each time.
                let size = if let 2 | 3 = which { whole.len() } else { len };
                let mut target = (side == 1).then(|| ones(size)).transpose()?;
                let mut call = || call(which, target.as_mut().and_then(|it| it.as_mut_slice()));
                call()?;
                bare.barrier();
                let start = Instant::now();
                (0..repeats).try_for_each(|_| call())?;
                bare.barrier();
                times[[round, side]] = start.elapsed().as_secs_f64() * 1e6 / repeats as f64;
            }
            let median = times.median_axis(0)?;
            line += &format!(" {:.1} ({:.2}) |", median[0], median[0] / median[1]);
        }
        say(line);
    }
    Ok(())
}
