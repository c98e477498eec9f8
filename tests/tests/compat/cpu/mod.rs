//! `nd4j-cpu`: making, viewing and writing arrays.

mod files;
mod operations;

use std::fmt::Display;

use nd4j_cpu::prelude::*;
use nd4j_cpu::{CpuAtLevel, Result, VectorLevel, set_thread_count, thread_count};

use crate::{Plain, Value};

implements! {
    Cpu: [HostBackend + Plain + Default];
    CpuAtLevel: [HostBackend + Plain];
    VectorLevel: [Plain + Display];
    Array<f64>, ArrayView<'_, f64>: [CpuArray<f64> + Value];
    Array<f64>, ArrayViewMut<'_, f64>: [CpuArrayMut<f64>];
}

#[test]
fn constructors() -> Result<()> {
    assert_eq!(Array::from_vec([2, 1], vec![1, 2])?, Array::from_slice([2, 1], &[1, 2])?);
    assert_eq!(Array::<i32>::zeros([2])? + Array::ones([2])?, Array::full([2], 1)?);
    assert_eq!(Array::eye(2)? + Array::eye_with([2, 2], 1)?, array![[1, 1], [0, 1]]);
    assert_eq!(Array::arange(5, 0, -2)?, [5, 3, 1].into_iter().collect::<Array<i32>>());
    assert_eq!(Array::linspace(0.0, 1.0, 3)?, array![0.0, 0.5, 1.0]);
    assert_close!(Array::logspace(0.0, 2.0, 3, 10.0)?, array![1.0, 10.0, 100.0]);
    assert_eq!(Array::from_fn([2, 2], |i| (2 * i[0] + i[1]) as i32)?, array![[0, 1], [2, 3]]);
    assert_eq!((Array::scalar(7).item()?, array![1, 2].full_like(7)), (7, array![7, 7]));
    assert_eq!(array![1, 2].zeros_like() + array![1, 2].ones_like(), array![1, 1]);
    Ok(())
}

#[test]
fn nd4js_factory() -> Result<()> {
    let buffer = Nd4j::create_buffer(DataType::F64, vec![1, 2, 3, 4])?;
    let a = Nd4j::create(buffer.clone()).shape([2, 2]).ordering('f').build::<f64>()?;
    assert_eq!(a + Nd4j::eye(2)?, Nd4j::create_from_array([2, 2], &[2.0, 3.0, 2.0, 5.0])?);
    let z = Nd4j::create_complex(buffer).shape([2]).build::<Complex64>()?;
    assert_eq!(z, array![Complex::new(1.0, 2.0), Complex::new(3.0, 4.0)]);
    assert_eq!(Nd4j::create_buffer_for(DataType::U8, [2, 3])?.len(), 6);
    assert_eq!(Nd4j::value_array_of([2], 0)?, Nd4j::factory().zeros([2])?);
    Ok(())
}

#[test]
fn random_numbers() -> Result<()> {
    let mut rng = Rng::new(7);
    // A seed's stream is part of the interface: these are what the first release drew.
    assert_eq!(Array::random(6, 0..100, &mut rng)?, array![75, 8, 79, 95, 0, 84]);
    assert_close!(
        Array::<f64>::randn(2, &mut rng)?,
        array![0.4075409050190912, -0.6400134234309374]
    );
    assert_eq!(Array::<f64>::rand(2, &mut rng)?, array![0.9895934346807023, 0.5460231624770375]);
    assert_eq!(Array::permutation(5, &mut rng)?, array![3, 0, 4, 2, 1]);

    let mut resumed = Rng::new(7);
    resumed.set_position(rng.position());
    let mut a = Array::arange(0, 9, 1)?;
    assert_eq!(a.shuffled(0, &mut rng)?, a.shuffled(0, &mut resumed)?);
    a.fill_random(Bernoulli(1.0), &mut rng.stream(1))?;
    assert_eq!((a.sum(), rng.sample(4..=4)), (9, 4));
    Ok(())
}

#[test]
fn looking() -> Result<()> {
    let a = array![[1.0, 2.5, 3.0], [4.0, 5.0, 6.0]];
    let [rows, columns] = a.dims()?;
    assert_eq!((rows, columns, a.rank(), a.len(), a.dtype()), (2, 3, 2, 6, DataType::F64));
    assert_eq!((a[[0, 1]], a.get([-1, 0])?, a.iter().last()), (2.5, 4.0, Some(6.0)));
    assert_eq!(a.dup_in(Order::ColumnMajor).strides(), [1, 2]);
    assert_eq!((a.as_slice().is_some(), a.t().as_slice()), (true, None));
    assert_eq!(format!("{:.1}", a.row(0)?), "[1.0 2.5 3.0]");
    Ok(())
}

#[test]
fn views() -> Result<()> {
    fn corner<'a>(x: ArrayView<'a, i32>) -> Result<ArrayView<'a, i32>> {
        x.t().t().slice(s![1.., ..;-2])
    }
    let a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(corner(a.view())?, array![[6, 4]]);
    assert_eq!(a.slice(s![..., -1, NewAxis])?, a.column(2)?.expand_dims(1)?);
    assert_eq!(a.slice_axis(1, 1..2)?.squeeze(..)?, a.index_axis(1, 1)?);
    assert_eq!((a.permute([1, 0])?, a.swap_axes(0, 1)?), (a.mt()?, a.move_axis(0, -1)?));
    assert_eq!(a.t().reshape([2, -1])?, array![[1, 4, 2], [5, 3, 6]]);
    assert_eq!(a.diagonal(1)?.flip(0)?.broadcast_to([2, 2])?, array![[6, 2], [6, 2]]);
    assert_eq!(a.clone().into_reshaped(-1)?.into_slice(s![4..])?, array![5, 6]);
    assert_eq!(ArrayView::from_slice([2, 3], &a.to_vec())?, a);

    assert!(a.rows()?.map(|row| row.sum()).eq([6, 15]));
    assert_eq!(a.axis_chunks(1, 2)?.next_back().unwrap(), a.split_at(1, 2)?.1);
    assert_eq!((&a.split(1, 3)?[2], &a.unstack(0)?[1]), (&a.split_before(1, [2])?[1], &a.row(1)?));
    Ok(())
}

#[test]
fn writing() -> Result<()> {
    fn double(x: &mut impl CpuArrayMut<i32>) -> Result<()> {
        x.mul_in_place(2)
    }
    let mut a = Array::zeros([2, 3])?;
    let before = a.clone();
    a.assign(array![1, 2, 3])?;
    double(&mut a.row_mut(1)?)?;
    a.slice_mut(s![.., 0])?.fill(7);
    a[[0, 1]] = 8;
    a.set([-1, -1], 9)?;
    a.iter_mut().for_each(|x| *x += 10);
    assert_eq!((a.view(), before.sum()), (array![[17, 18, 13], [17, 14, 19]].view(), 0));

    let [mut even, mut odd] = a.slices_mut([&s![.., ..;2], &s![.., 1..;2]])?;
    std::thread::scope(|scope| {
        scope.spawn(move || even.fill(0));
        scope.spawn(move || odd.fill(1));
    });
    a.rows_mut()?.zip([1, 2]).for_each(|(mut row, factor)| row *= factor);
    assert_eq!(a.as_mut_slice(), Some(&mut [0, 1, 0, 0, 2, 0][..]));
    Ok(())
}

#[test]
fn each_view_has_a_writing_and_a_consuming_form() -> Result<()> {
    let a = array![[1, 2, 3], [4, 5, 6]];
    macro_rules! agree {
        ($($read:ident $write:ident $consume:ident($($arg:expr),*);)*) => {$(
            let (view, mut b) = (a.$read($($arg),*)?, a.dup());
            assert_eq!(b.$write($($arg),*)?, view);
            assert_eq!(b.view_mut().$consume($($arg),*)?.into_view(), view);
            assert_eq!(b.$consume($($arg),*)?, view);
        )*};
    }
    agree! {
        slice slice_mut into_slice(s![1.., ..;2]);
        slice_axis slice_axis_mut into_slice_axis(1, 1..);
        index_axis index_axis_mut into_index_axis(1, -1);
        row row_mut into_row(1);
        column column_mut into_column(1);
        diagonal diagonal_mut into_diagonal(1);
        mt mt_mut into_mt();
        permute permute_mut into_permuted([1, 0]);
        swap_axes swap_axes_mut into_swapped_axes(0, 1);
        move_axis move_axis_mut into_moved_axis(0, 1);
        flip flip_mut into_flipped(1);
        squeeze squeeze_mut into_squeezed(..);
        expand_dims expand_dims_mut into_expanded_dims(1);
        reshape reshape_mut into_reshaped([3, 2]);
    }
    assert_eq!(a.dup().t_mut(), a.dup().into_t());
    assert_eq!(a.row(0)?.windows(0, 2)?, array![[1, 2], [2, 3]]);
    assert!(a.lanes(0)?.eq(a.columns()?) && a.axis_iter(0)?.eq(a.rows()?));

    let mut b = a.dup();
    let (mut left, right) = b.split_at_mut(1, 1)?;
    left.assign(right.sum_axis(Keep(1))?)?;
    b.lanes_mut(1)?.try_for_each(|mut lane| lane.sort_descending_in_place(0))?;
    b.axis_chunks_mut(1, 2)?.skip(1).for_each(|mut rest| rest.fill(0));
    assert_eq!(b, array![[5, 3, 0], [11, 6, 0]]);
    Ok(())
}

#[test]
fn threads_and_vector_levels() -> Result<()> {
    set_thread_count(1);
    assert_eq!(thread_count(), 1);
    set_thread_count(0);
    assert!(VectorLevel::available().contains(&VectorLevel::best()));
    assert_eq!(array![1.0, 2.0].to_backend(&Cpu::at_level(VectorLevel::best()))?.sum(), 3.0);
    Ok(())
}
