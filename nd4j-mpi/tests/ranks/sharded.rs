//! Sharded arrays beside one process's.

use std::path::Path;

use nd4j_mpi::prelude::*;

use crate::{assert_same_bits, numbers};

/// Shards that grow with the rank, of which the first is empty among several.
fn uneven<T: Element>(world: &Communicator, whole: &Array<T>) -> Result<Sharded<T>> {
    let bound = |rank: usize| match world.size() {
        1 => rank * whole.shape()[0],
        size => whole.shape()[0] * (rank * rank - rank) / (size * size - size),
    };
    let sharded = Sharded::from_local(
        world,
        whole.clone().into_slice(s![bound(world.rank())..bound(world.rank() + 1)])?,
    )?;
    assert_eq!(
        (&sharded.shape()[..], sharded.local_rows().start),
        (whole.shape(), bound(world.rank()))
    );
    Ok(sharded)
}

/// Both fail, or they agree within `tolerance`, on which values are NaN too.
#[track_caller]
fn check<T: Element>(got: Result<Array<T>>, expected: Result<Array<T>>, tolerance: f64) {
    let (Ok(got), Ok(expected)) = (&got, &expected) else {
        return assert!(got.is_err() && expected.is_err(), "{got:?} and {expected:?}");
    };
    let is_close = |(a, b): (T, T)| {
        let (a, b) = (a.cast::<Complex64>(), b.cast::<Complex64>());
        a == b
            || a.is_nan() && b.is_nan()
            || b.is_finite() && (a - b).norm() <= tolerance * b.norm()
    };
    assert!(
        got.shape() == expected.shape() && got.iter().zip(expected.iter()).all(is_close),
        "{got:?} is not {expected:?}"
    );
}

macro_rules! compare {
    ($sharded:ident $whole:ident $axes:expr, $tolerance:expr; $($method:ident($($arg:expr)?))*) => {
        $(check($sharded.$method($axes, $($arg)?), $whole.$method($axes, $($arg)?), $tolerance);)*
    };
}

pub(crate) fn statistics_are_those_of_one_process(world: &Communicator, _: &Path) -> Result<()> {
    let whole = Array::<f64>::randn([13, 2, 3], &mut Rng::new(1))? + 5.0;
    let x = uneven(world, &whole)?;
    for axes in [&[0][..], &[-1, 0], &[1], &[], &[3]] {
        compare!(x whole axes, 1e-13; sum_axis() mean_axis() var_axis(1.0) std_axis(0.0) min_axis() max_axis());
    }
    compare!(x whole Keep(..), 1e-13; sum_axis() max_axis());
    assert_same_bits(
        world,
        &array![x.sum()?, x.mean()?, x.var(0.0)?, x.std(1.0)?, x.min()?, x.max()?],
    );
    for shape in [&[0, 2][..], &[3, 0], &[1]] {
        let whole = numbers::<f32>(shape, 0);
        let x = uneven(world, &whole)?;
        compare!(x whole 0, 0.0; sum_axis() mean_axis() var_axis(1.0) max_axis());
        compare!(x whole .., 0.0; min_axis());
    }
    let whole = whole.map(|re| Complex64::new(re, re * re));
    let x = uneven(world, &whole)?;
    compare!(x whole 0, 1e-13; mean_axis() var_axis(0.0));
    let whole = array![i8::MAX, -3, i8::MAX, -1];
    let x = uneven(world, &whole)?;
    compare!(x whole 0, 0.0; sum_axis() min_axis() max_axis());
    let whole = array![[false, true], [false, true]];
    let x = uneven(world, &whole)?;
    compare!(x whole 0, 0.0; min_axis() max_axis());
    Ok(())
}

pub(crate) fn statistics_survive_the_ends_of_the_range(
    world: &Communicator,
    _: &Path,
) -> Result<()> {
    let columns = array![
        [1e308, 1e308, -1e308, -1.5e308],
        [1e200, 2e200, 3e200, 5e200],
        [1e-200, 2e-200, 3e-200, 5e-200],
        [1e15, 1e15 + 1.0, 1e15 + 1.0, 1e15 + 4.0],
        [0.1, 0.1, 0.1, 0.1],
        [0.0, 0.0, 0.0, 0.0],
        [1.0, f64::INFINITY, 2.0, 3.0],
        [1.0, 2.0, f64::NAN, 3.0],
    ];
    let whole = columns.t().dup();
    let x = Sharded::scatter(world, 0, || Ok(whole.view()))?;
    compare!(x whole 0, 1e-13; sum_axis() mean_axis() var_axis(0.0) std_axis(1.0) min_axis() max_axis());
    let whole = array![6e4, 6e4, -6e4, -5e4].cast::<f16>();
    let x = Sharded::scatter(world, 0, || Ok(whole.view()))?;
    compare!(x whole 0, 1e-3; sum_axis() mean_axis() std_axis(0.0));
    check(x.t_matmul(&x.map(|x| Array::ones(x.shape()))?), whole.sum_axis(0), 1e-3);
    Ok(())
}

pub(crate) fn products_are_those_of_one_process(world: &Communicator, _: &Path) -> Result<()> {
    let (a, b, w) = (numbers::<f64>(&[9, 3], 0), numbers(&[9, 2], 1), numbers(&[3, 2], 2));
    let (x, mut y) = (uneven(world, &a)?, uneven(world, &b)?);
    assert_eq!(x.t_matmul(&y)?, a.t().matmul(&b)?);
    let column = y.map(|y| Ok(y.column(0)?.dup()))?;
    assert_eq!(column.t_matmul(&column)?, b.column(0)?.matmul(&b.column(0)?)?);
    y.local_mut().add_in_place(1.0)?;
    let residual = x.matmul(&w)?.zip_map(&y, |fit, y| (fit.expr() - y).square().eval())?;
    assert_eq!(world.all_gather(&residual.into_local())?, (a.matmul(&w)? - b - 1.0).square());
    assert!(
        x.matmul(&w.t()).is_err()
            && column.matmul(&w).is_err()
            && x.map(|x| x.sum_axis(..)).is_err()
    );
    let even = Sharded::scatter(world, 0, || Ok(a.view()))?;
    assert_eq!(
        [x.t_matmul(&even).is_ok(), x.zip_map(&even, |x, _| Ok(x.clone())).is_ok()],
        [world.size() == 1; 2]
    );
    Ok(())
}

pub(crate) fn one_file_is_read_and_written(world: &Communicator, folder: &Path) -> Result<()> {
    let path = folder.join("whole.npy");
    for shape in [&[11, 2, 3][..], &[2], &[0, 3]] {
        let whole = numbers::<i32>(shape, 3);
        uneven(world, &whole)?.write_npy(&path)?;
        let mut expected = Vec::new();
        whole.write_npy_to(&mut expected)?;
        assert_eq!(std::fs::read(&path)?, expected);
        assert_eq!(world.all_gather(Sharded::<i32>::read_npy(world, &path)?.local())?, whole);
    }
    let by_columns = numbers::<f32>(&[3, 7], 1);
    world.agree(if world.rank() == 0 { by_columns.t().write_npy(&path) } else { Ok(()) })?;
    assert_eq!(world.all_gather(Sharded::<f32>::read_npy(world, &path)?.local())?, by_columns.t());
    Ok(())
}
