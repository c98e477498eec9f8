//! The numbers for a view lead to its elements: by BLAS's documented rule, and in real CBLAS.

use nd4j_blas::Result;
use nd4j_blas::buffer::Buffer;
use nd4j_blas::prelude::*;

use crate::model::Model;
use crate::placed::{LAYOUTS, Placed};

type Util = BlasBufferUtil;

fn cases() -> impl Iterator<Item = (Model, Placed<f64>)> {
    let shapes = [(4, 3), (1, 5), (5, 1), (1, 1), (2, 6)].into_iter();
    shapes.flat_map(|(m, n)| {
        (0..LAYOUTS).map(move |layout| {
            let model = Model::random::<f64>(m, n);
            let placed = Placed::new(&model, layout);
            (model, placed)
        })
    })
}

#[test]
fn only_what_blas_cannot_address_is_packed() -> Result<()> {
    for layout in 0..LAYOUTS {
        let placed = Placed::<f64>::new(&Model::random::<f64>(4, 3), layout);
        let (view, is_addressable) = (placed.view(), layout < 4);
        let data = Util::get_data(&view)?;
        assert_eq!(
            (!data.is_packed(), data.as_ptr() == placed.memory.as_ptr()),
            (is_addressable, is_addressable)
        );
        assert_eq!(
            Util::get_char_for_transpose(&view),
            is_addressable.then_some(['T', 'N'][layout % 2])
        );
        assert_eq!(Util::get_ld(&view), [3, 4, 6, 7].get(layout).copied());
        assert_eq!(Util::get_dimension(&view, true), [3, 4, 3, 4].get(layout).copied());
        assert!(!Util::get_data(&view.column(1)?)?.is_packed());
    }
    Ok(())
}

#[test]
fn strides_count_whole_elements() -> Result<()> {
    let a = Array::<Complex32>::zeros([3, 4])?;
    let column = a.slice(s![.., 1..2])?;
    assert_eq!(
        (Util::get_blas_offset(&column), Util::get_stride_for_ordering(&column)),
        (1, Some(4))
    );
    assert_eq!(Util::get_stride_for_ordering(&a), None);
    assert_eq!(
        [&a.view(), &a.t(), &a.flip(..)?, &a.slice(s![.., 1..])?].map(Util::get_blas_stride),
        [Some(1), Some(1), Some(-1), None]
    );
    assert_eq!(Util::get_blas_stride(&a.real()), Some(2));

    let repeated = a.slice(s![0, 0])?.broadcast_to([5])?;
    assert_eq!(Util::get_stride_for_ordering(&repeated), None);
    assert_eq!(Util::get_stride_for_ordering(&Util::get_data(&repeated)?.view()), Some(1));
    assert_eq!(Util::get_ld(&Array::<f32>::zeros([0, 3])?), Some(1));
    Ok(())
}

#[test]
fn set_data_undoes_the_getter() -> Result<()> {
    for (model, mut placed) in cases() {
        let doubled: Vec<_> =
            Util::get_data(&placed.view())?.to_vec().iter().map(|x| 2.0 * x).collect();
        Util::set_data(&doubled, &mut placed.view_mut())?;
        assert!(Util::set_data(&doubled[1..], &mut placed.view_mut()).is_err());
        placed.read().assert_near::<f64>(&model.scaled(2.0.into()), 0.0);
    }
    Ok(())
}

#[test]
fn buffers_are_borrowed_or_converted() -> Result<()> {
    let buffer = Buffer::from_vec(vec![1.5_f32, 2.5]);
    assert_eq!(Util::get_buffer_data::<f32>(&buffer)?.as_ptr(), buffer.as_ptr());
    assert_eq!(*Util::get_buffer_data::<f64>(&buffer)?, [1.5, 2.5]);
    Ok(())
}

#[cfg(feature = "openblas")]
#[test]
fn cblas_finds_the_elements() -> Result<()> {
    use cblas_sys::{CblasColMajor, CblasNoTrans, CblasTrans, cblas_dgemv};

    for (a, placed) in cases() {
        let x = Model::random::<f64>(a.cols, 1);
        let placed_x = Placed::<f64>::anyhow(&x);
        let views = [placed.view(), placed_x.view()];
        let (matrix, vector) = (Util::get_data(&views[0])?, Util::get_data(&views[1])?);
        // A reversed row is passed in place, as a vector: it is no matrix to BLAS.
        let Some(letter) = Util::get_char_for_transpose(&matrix.view()) else {
            assert!(Util::get_stride_for_ordering(&matrix.view()).unwrap() < 0);
            continue;
        };
        let [m, n] =
            [true, false].map(|rows| Util::get_dimension(&matrix.view(), rows).unwrap() as i32);
        let mut y = Array::<f64>::zeros([a.rows])?;
        // SAFETY: the numbers describe the elements of two live views, and `y` has a place for each row.
        unsafe {
            let [first, x] = [&matrix, &vector]
                .map(|data| data.as_ptr().add(Util::get_blas_offset(&data.view())));
            let ld = Util::get_ld(&matrix.view()).unwrap() as i32;
            let inc = Util::get_stride_for_ordering(&vector.view()).unwrap() as i32;
            let transpose = if letter == 'N' { CblasNoTrans } else { CblasTrans };
            cblas_dgemv(
                CblasColMajor,
                transpose,
                m,
                n,
                1.0,
                first,
                ld,
                x,
                inc,
                0.0,
                y.as_mut_ptr(),
                1,
            );
        }
        Model::of(&y).assert_within::<f64>(&(&a * &x), 20.0);
    }
    Ok(())
}
