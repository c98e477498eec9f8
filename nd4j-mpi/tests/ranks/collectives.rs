//! Collectives on whole arrays.

use std::path::Path;

use nd4j_mpi::prelude::*;
use nd4j_mpi::{thread_count, with_element};

use crate::{assert_same_bits, numbers};

pub(crate) fn cores_are_shared(world: &Communicator, _: &Path) -> Result<()> {
    let cores = std::thread::available_parallelism()?.get();
    assert!((1..=cores).contains(&thread_count()));
    assert!(thread_count() * world.size() <= cores.max(world.size()));
    assert!(Communicator::world().is_err());
    let alone = Communicator::from_mpi(&nd4j_mpi::mpi::topology::SimpleCommunicator::self_comm());
    assert_eq!(alone.all_reduce(&array![7], Reduction::Sum)?, array![7]);
    Ok(())
}

pub(crate) fn every_type_is_reduced(world: &Communicator, _: &Path) -> Result<()> {
    type Fold = fn(f64, f64) -> f64;
    let all: [(_, Fold); 4] = [
        (Reduction::Sum, |a, b| a + b),
        (Reduction::Product, |a, b| a * b),
        (Reduction::Min, f64::min),
        (Reduction::Max, f64::max),
    ];
    for &dtype in DataType::ALL {
        for (reduction, fold) in all {
            let is_extreme = matches!(reduction, Reduction::Min | Reduction::Max);
            let is_refused = if is_extreme { dtype.is_complex() } else { dtype == DataType::Bool };
            with_element!(dtype, T => {
                let of = |rank| numbers::<f64>(&[3, 4], rank).minimum(3.0).unwrap().cast::<T>();
                let result = world.all_reduce(&of(world.rank()).t(), reduction);
                assert_eq!(result.is_err(), is_refused, "{reduction:?} of {dtype}");
                let each = (0..world.size()).map(|rank| of(rank).t().cast::<f64>().to_vec());
                let expected = each.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| fold(a, b)).collect()).unwrap();
                assert!(is_refused || result?.cast::<f64>().to_vec() == expected, "{reduction:?} of {dtype}");
            });
        }
    }
    let top = array![if world.rank() == 0 { u64::MAX } else { 1 }];
    assert_eq!(world.all_reduce(&top, Reduction::Max)?, array![u64::MAX]);
    assert_eq!(
        world.all_reduce(&top, Reduction::Sum)?,
        array![(world.size() as u64).wrapping_sub(2)]
    );
    let turned = world.all_reduce(&array![Complex64::I], Reduction::Product)?;
    assert_eq!(turned, array![Complex64::I.powu(world.size() as u32)]);
    for shape in [&[][..], &[2, 0]] {
        let expected = Array::full(shape, world.size() as f32)?;
        assert_eq!(world.all_reduce(&Array::ones(shape)?, Reduction::Sum)?, expected);
    }
    Ok(())
}

pub(crate) fn nans_and_zeros_have_the_same_bits_everywhere(
    world: &Communicator,
    _: &Path,
) -> Result<()> {
    let rank = world.rank();
    // On both sides of the change of method.
    for len in [4, 8191, 8192] {
        let mut own = Array::<f64>::randn(len, &mut Rng::new(rank as u64))?;
        own[0] = f64::from_bits(f64::NAN.to_bits() + rank as u64);
        own[1] = if rank.is_multiple_of(2) { 0.0 } else { -0.0 };
        own[2] = if rank == world.size() / 2 { f64::NAN } else { 1.0 };
        for reduction in [Reduction::Sum, Reduction::Min, Reduction::Max] {
            let result = world.all_reduce(&own, reduction)?;
            assert!(result[0].is_nan() && result[2].is_nan() && result[3].is_finite());
            assert_same_bits(world, &result);
        }
    }
    Ok(())
}

pub(crate) fn views_are_broadcast(world: &Communicator, _: &Path) -> Result<()> {
    for root in 0..world.size() {
        let (mut own, mut expected) =
            (numbers::<i16>(&[3, 4], world.rank()), numbers(&[3, 4], world.rank()));
        let (clone, theirs) = (own.clone(), numbers(&[3, 4], root));
        world.broadcast(root, &mut own.slice_mut(s![..;-1, 1..3])?)?;
        expected.slice_mut(s![.., 1..3])?.assign(theirs.slice(s![.., 1..3])?)?;
        assert_eq!(own, expected);
        world.broadcast(root, &mut own)?;
        assert_eq!((own, clone), (theirs, numbers(&[3, 4], world.rank())));
    }
    Ok(())
}

pub(crate) fn rows_are_scattered_and_gathered(world: &Communicator, _: &Path) -> Result<()> {
    let root = world.size() - 1;
    for shape in [&[7, 3][..], &[12, 2], &[2], &[0, 2], &[5, 0]] {
        let stored = numbers::<bf16>(&shape.iter().rev().copied().collect::<Vec<_>>(), 1);
        let own = world.scatter(root, || Ok(stored.t()))?;
        assert!(
            [shape[0] / world.size(), shape[0].div_ceil(world.size())].contains(&own.shape()[0])
        );
        assert_eq!(world.all_gather(&own)?, stored.t());
        assert_eq!(world.gather(root, &own)?, (world.rank() == root).then(|| stored.t().dup()));
    }
    let of = |rank: usize| numbers::<bool>(&[2, rank * 2 % 3], rank);
    let each: Vec<_> = (0..world.size()).map(|rank| of(rank).t().dup()).collect();
    assert_eq!(world.all_gather(&of(world.rank()).t())?, vstack(&each)?);
    Ok(())
}
