//! Sizes past 32 bits, and memory.

use std::path::Path;

use nd4j_mpi::buffer::pool;
use nd4j_mpi::prelude::*;

const LEN: usize = (1 << 31) + 4096;
/// On both sides of where a message ends.
const MARKS: [usize; 6] = [0, (1 << 30) - 1, 1 << 30, (1 << 31) - 1, 1 << 31, LEN - 1];

fn marked(value: u8) -> Result<Array<u8>> {
    let mut row = Array::zeros([1, LEN])?;
    (0..).zip(MARKS).for_each(|(count, place)| row[[0, place]] = value + count);
    Ok(row)
}

#[track_caller]
fn check(got: &Array<u8>, expected: &Array<u8>) {
    assert!(
        got.shape() == expected.shape() && got.as_slice().unwrap() == expected.as_slice().unwrap()
    );
}

pub(crate) fn messages_pass_two_gigabytes(world: &Communicator, _: &Path) -> Result<()> {
    pool::set_limit(0);
    let (expected, rank) = (marked(1)?, world.rank());
    let mut own = if rank == 0 { expected.clone() } else { Array::zeros([1, LEN])? };
    check(&world.all_reduce(&own, Reduction::Sum)?, &expected);
    world.broadcast(0, &mut own)?;
    check(&own, &expected);
    // The one row goes from rank 1 to rank 0, and back.
    own = world.scatter(1, || Ok(expected.view()))?;
    assert_eq!(own.shape(), [1 - rank, LEN]);
    world.gather(1, &own)?.inspect(|whole| check(whole, &expected));
    check(&world.all_gather(&own)?, &expected);
    Ok(())
}

pub(crate) fn no_rank_holds_the_whole_file(world: &Communicator, folder: &Path) -> Result<()> {
    let peak_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<usize>().ok()
    };
    let (before, path) = (peak_kib(), folder.join("large.npy"));
    Sharded::from_local(
        world,
        Array::from_vec([64, 1 << 20], vec![world.rank() as u8 + 1; 64 << 20])?,
    )?
    .write_npy(&path)?;
    let x = Sharded::<u8>::read_npy(world, &path)?;
    assert_eq!((x.shape(), x.local()[[63, 7]]), (vec![128, 1 << 20], world.rank() as u8 + 1));
    if let Some((before, after)) = before.zip(peak_kib()) {
        assert!((60 << 10..80 << 10).contains(&(after - before)), "{before} KiB became {after}");
    }
    Ok(())
}
