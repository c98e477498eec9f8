//! What goes wrong on one rank is an error on all.

use std::fmt::Debug;
use std::path::Path;

use nd4j_mpi::ErrorKind;
use nd4j_mpi::mpi::topology::SimpleCommunicator;
use nd4j_mpi::mpi::traits::CommunicatorCollectives;
use nd4j_mpi::prelude::*;

#[track_caller]
fn assert_fails(result: Result<impl Debug>, expected: &str) {
    let text = result.unwrap_err().to_string();
    assert!(text.contains(expected), "{text:?} lacks {expected:?}");
}

pub(crate) fn a_disagreement_is_an_error_everywhere(world: &Communicator, _: &Path) -> Result<()> {
    let (last, mut plain) = (world.size() - 1, Array::<f32>::ones([2, 3])?);
    assert_fails(world.broadcast(9, &mut plain), "broadcast: rank 0: there is no rank 9");
    assert_fails(
        world.scatter(last, || plain.sum_axis(..)),
        &format!("scatter: rank {last}: shape []"),
    );
    let is_odd = world.rank() == last;
    let failed =
        world.agree(if is_odd { plain.sum_axis(5) } else { plain.sum_axis(0) }).unwrap_err();
    assert!(
        failed.to_string().ends_with(&format!(": rank {last}: axis 5 is out of range for rank 2"))
    );
    assert_eq!(matches!(failed.kind(), ErrorKind::Axis { .. }), is_odd);
    if last == 0 {
        return Ok(());
    }
    let mut odd = Array::<f32>::full(if is_odd { [3, 2] } else { [2, 3] }, world.rank() as f32)?;
    let text = format!(
        "all_reduce: rank 0 calls all_reduce(Sum of f32 [2, 3]), but rank {last} calls all_reduce(Sum of f32 [3, 2])"
    );
    assert_fails(world.all_reduce(&odd, Reduction::Sum), &text);
    assert_fails(world.broadcast(0, &mut odd), "[3, 2] from rank 0");
    assert_fails(world.average([&mut plain, &mut odd]), "[[2, 3], [3, 2]]");
    assert_eq!(odd.max()?, world.rank() as f32);
    assert_fails(world.all_gather(&odd), "rows of f32 [2]");
    assert_fails(Sharded::from_local(world, odd.clone()), "rows of f32 [2]");
    assert_fails(world.gather(usize::from(is_odd), &plain), "to rank 1");
    let x = Sharded::from_local(world, plain.clone())?;
    assert_fails(x.sum_axis(usize::from(is_odd)), "over [1]");
    assert_fails(x.matmul(&Array::ones([3, 1 + usize::from(is_odd)])?), "by [3, 2]");
    let other = if is_odd {
        world.all_reduce(&plain.cast::<i32>(), Reduction::Sum).map(drop)
    } else {
        x.max().map(drop)
    };
    assert_fails(other, "Sum of i32");
    assert_eq!(x.sum()?, 6.0 * world.size() as f32);
    Ok(())
}

pub(crate) fn one_ranks_file_is_an_error_everywhere(
    world: &Communicator,
    folder: &Path,
) -> Result<()> {
    let (last, folder) = (world.size() - 1, folder.join("faults"));
    std::fs::create_dir_all(&folder)?;
    let x = Sharded::from_local(world, array![1_u8, 2])?;
    x.write_npy(folder.join("good.npy"))?;
    let path = folder.join(if world.rank() == last { "other.npy" } else { "good.npy" });
    let place = format!("read_npy: rank {last}: {}", folder.join("other.npy").display());
    assert_fails(Sharded::<u8>::read_npy(world, &path), &place);
    assert_fails(Sharded::<i8>::read_npy(world, folder.join("good.npy")), "u8, not i8");
    assert_fails(x.write_npy(folder.join("missing/a.npy")), "write_npy: rank 0: ");
    if last > 0 {
        assert_fails(x.write_npy(&path), "other.npy");
        assert!(world.rank() > 0 || folder.read_dir()?.count() == 1);
        x.map(|x| x.expand_dims(1).map(|x| x.dup()))?.write_npy(folder.join("other.npy"))?;
        assert_fails(Sharded::<u8>::read_npy(world, &path), ", 1])");
    }
    Ok(())
}

pub(crate) fn a_rank_that_finishes_is_an_error_elsewhere(
    world: &Communicator,
    _: &Path,
) -> Result<()> {
    let ranks = Communicator::from_mpi(&SimpleCommunicator::world());
    let last = world.size() - 1;
    for _ in (0..2).filter(|_| world.rank() != last) {
        assert_fails(
            ranks.all_gather(&array![1]),
            &format!("all_gather: rank {last} has finished"),
        );
    }
    Ok(())
}

pub(crate) fn panics(world: &Communicator, _: &Path) -> Result<()> {
    assert_eq!(world.rank(), 0, "on purpose");
    // Only the end of the job ends this wait.
    SimpleCommunicator::world().barrier();
    Ok(())
}
