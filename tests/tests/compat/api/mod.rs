//! `nd4j-api`: code for any backend. The operations themselves are in [`crate::cpu`].

mod backend;

use std::fmt::{Debug, Display};
use std::hash::Hash;

use nd4j_api::backend::Reference;
use nd4j_api::buffer::{Buffer, DataBuffer, MemoryWorkspace};
use nd4j_api::prelude::*;
use nd4j_api::{
    Axes, Bitwise, ComplexNumber, Distribution, Error, ErrorKind, Indices, Inexact, Integer, Iter,
    IterMut, Layout, MAX_RANK, NdGuard, Offsets, Operand, Ordered, RealNumber, Result, Shape,
    SignedIndex, SliceItem, Span, broadcast_shapes, with_element,
};

use crate::{Failure, Plain, Value};

type Array<T> = NdArray<T, Reference>;

implements! {
    Array<f64>, NdView<'_, f64, Reference>, AnyArray<Reference>: [Value + PartialEq + Display];
    NdViewMut<'_, f64, Reference>, NdGuard<'_, f64, Reference>: [INDArrayMut + Debug + Display];
    Array<f64>: [INDArrayMut + From<Vec<f64>> + From<[[f64; 2]; 2]> + FromIterator<f64>];
    Expr<'_, f64, Reference>: [Clone + Debug];
    Iter<'_, f64>, IterMut<'_, f64>: [ExactSizeIterator + Debug + Send + Sync];
    Offsets: [ExactSizeIterator<Item = usize> + Value];
    Layout: [Value + Eq + Hash];
    Order, SliceItem, Span, SearchSide, MeshIndexing, FftNorm: [Plain];
    Rng, Normal<f64>, Bernoulli, PadMode<f64>, FftAxes: [Value + PartialEq];
    Reference: [HostBackend + Plain + Default];
    Error, ErrorKind: [Failure];
    f16, bf16, f32, f64: [Float + Inexact + RealNumber];
    i8, i16, i32, i64, u8, u16, u32, u64: [Integer + Number];
    Complex32, Complex64: [ComplexNumber];
    bool: [Bitwise + Ordered];
    usize, [usize; 2], &[usize], Vec<usize>: [Shape];
    i32, isize, usize, i64: [SignedIndex];
    i32, [i32; 2], &[isize], Vec<usize>: [Indices + Axes];
    std::ops::Range<f64>, Normal<f64>, Bernoulli: [Distribution<f64>];
}

/// Any float, any kind of array, any backend.
fn standardised<T: Float, B: Backend>(
    x: &impl INDArray<Elem = T, Backend = B>,
    axes: impl Axes + Clone,
) -> Result<NdArray<T, B>> {
    ((x.expr() - x.mean_axis(Keep(axes.clone()))?) / x.std_axis(Keep(axes), 0.0)?).eval()
}

fn shift<A: INDArrayMut<Elem: Number>>(
    x: &mut A,
    by: impl Operand<A::Elem, A::Backend>,
) -> Result<()> {
    x.add_in_place(by)
}

fn total<T: Number, B: HostBackend>(x: NdView<'_, T, B>) -> T {
    x.iter().fold(T::ZERO, T::plus)
}

#[test]
fn generic_code() -> Result<()> {
    let mut x = standardised(&Reference.from_vec([2, 2], vec![1.0, 5.0, 3.0, 9.0])?, 0)?;
    assert_eq!(x, Array::from([[-1.0, -1.0], [1.0, 1.0]]));
    shift(&mut x.row_mut(0)?, 3.0)?;
    shift(&mut x, Array::from([10.0, 20.0]))?;
    assert_eq!(total(x.column(1)?), 43.0);
    assert_eq!((<f64 as Float>::EPSILON, <u8 as RealNumber>::MAX), (f64::EPSILON, 255));
    assert_eq!((7_i32.divided_by(0), 200_u8.times(2), 1.0_f64.larger(2.0)), (0, 144, 2.0));
    Ok(())
}

#[test]
fn layouts() -> Result<()> {
    let layout = Layout::dense([2, 3], Order::ColumnMajor)?;
    assert_eq!((layout.shape(), layout.strides()), (&[2, 3][..], &[1, 2][..]));
    assert_eq!((layout.rank(), layout.len(), layout.offset(), layout.span()), (2, 6, 0, 0..6));
    assert!(layout.is_contiguous(Order::try_from('f')?) && !layout.may_overlap());
    assert!(layout.offsets().eq([0, 2, 4, 1, 3, 5]));
    assert_eq!(broadcast_shapes(&[&[2, 1], &[3]])?, [2, 3]);
    assert!(Layout::dense([1; MAX_RANK + 1], Order::RowMajor).is_err());

    let (mut elements, backwards) = ([1, 2, 3, 4], Layout::new([2], &[-2], 3)?);
    NdViewMut::<_, Reference>::from_layout(backwards.clone(), &mut elements)?.mul_in_place(10)?;
    let view = NdView::<_, Reference>::from_layout(backwards, &elements)?;
    assert_eq!((view.to_vec(), view.ordering()), (vec![40, 20], None));
    let items = [SliceItem::from(Span::new(None, None).step(-1)), NewAxis];
    assert_eq!(view.slice(items)?, Array::from([[20], [40]]));
    Ok(())
}

#[test]
fn buffers_and_run_time_types() -> Result<()> {
    let buffer = Buffer::from_vec(vec![0.0, 1.0, 2.0, 3.0, 4.0]);
    let builder = Reference.create(buffer.clone()).shape([2, 2]).offset(1);
    let mut a = builder.order(Order::ColumnMajor).build::<f64>()?;
    assert_eq!(a.clone().into_buffer(), [1.0, 3.0, 2.0, 4.0]);
    a.set_data(Buffer::full(4, 0.5)?)?;
    let kept = MemoryWorkspace::new("step").scope(|| (&a * 2.0).detach())?;
    assert_eq!((kept.is_attached(), kept.into_vec()), (false, vec![1.0; 4]));

    let layout = Layout::dense(5, Order::RowMajor)?;
    let any = AnyArray::<Reference>::from_buffer(DataBuffer::from(buffer), layout)?;
    assert_eq!(with_element!(any.dtype(), T => size_of::<T>()), 8);
    assert_eq!(
        (any.shape(), any.view::<f64>()?.sum(), any.cast::<i32>().sum()),
        (&[5][..], 10.0, 10)
    );
    assert_eq!(AnyArray::from(any.clone().into_typed::<f64>()?), any);
    Ok(())
}

#[test]
fn guards() -> Result<()> {
    let mut a = Array::from([[1, 2], [3, 4]]);
    let mut row = NdGuard::new(&mut a, |a| a.row_mut(1))?;
    row *= 10;
    drop(row);
    assert_eq!(a.into_guarded_view("a lock").sum(), 73);
    Ok(())
}

#[test]
fn errors_keep_their_values() {
    let summary = |error: Error| match error.kind() {
        ErrorKind::Broadcast { left, right, .. } | ErrorKind::Mismatch { left, right, .. } => {
            format!("{left:?} {right:?}")
        }
        ErrorKind::Shape { shape, .. } => format!("{shape:?}"),
        ErrorKind::Axis { axis, rank, .. } => format!("axis {axis} of {rank}"),
        ErrorKind::Index { index, len, .. } => format!("index {index} of {len}"),
        ErrorKind::DataType { expected, found, .. } => format!("{found} for {expected}"),
        _ => error.op().to_owned(),
    };
    let a = Array::from([[1, 2, 3]]);
    assert_eq!(summary(a.try_add(Array::from([1, 2])).unwrap_err()), "[1, 3] [2]");
    assert_eq!(summary(a.matmul(&a).unwrap_err()), "[1, 3] [1, 3]");
    assert_eq!(summary(a.item().unwrap_err()), "[1, 3]");
    assert_eq!(summary(a.sum_axis(2).unwrap_err()), "axis 2 of 2");
    assert_eq!(summary(a.get([0, 3]).unwrap_err()), "index 3 of 3");
    assert_eq!(summary(AnyArray::from(a).into_typed::<u8>().unwrap_err()), "i32 for u8");
    assert_eq!(summary(Error::argument("fit", "no rows").within("train")), "train");

    let ours = Error::other("load", std::fmt::Error).at("model.bin");
    assert_eq!(ours.downcast_ref(), Some(&std::fmt::Error));
    let lost = Error::from(nd4j_api::buffer::Error::device(std::fmt::Error));
    assert_eq!(lost.downcast_ref(), Some(&std::fmt::Error));
    assert!(ours.to_string().starts_with("load: model.bin: "));
}
