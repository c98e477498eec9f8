use nd4j_api::doctest::*;
use nd4j_api::{Layout, Span};

use crate::awkward::{self, failure};

fn counting(shape: &[usize]) -> Array<i64> {
    let len: usize = shape.iter().product();
    Array::arange(0, len as i64, 1).unwrap().into_reshaped(shape).unwrap()
}

#[test]
fn slices_follow_python() -> Result<()> {
    let a = counting(&[6]);
    assert_eq!(a.slice(s![1..-1])?, array![1, 2, 3, 4]);
    assert_eq!(a.slice(s![4..0;-2])?, array![4, 2]);
    assert_eq!(a.slice(s![4..=0;-2])?, array![4, 2, 0]);
    assert_eq!(a.slice(s![-2..=-1])?, array![4, 5]);
    assert_eq!(a.slice(s![-99..99;4])?, array![0, 4]);
    assert_eq!(a.slice(s![..;isize::MIN])?, array![5]);
    assert_eq!(a.slice(s![3..3])?.shape(), [0]);
    assert_eq!(a.slice(s![NewAxis, ..., NewAxis])?.shape(), [1, 6, 1]);
    Ok(())
}

#[test]
fn bad_views_name_the_operation_and_the_values() {
    let a = counting(&[2, 3]);
    let text = |result: Result<NdView<'_, _, _>>| result.unwrap_err().to_string();
    assert_eq!(text(a.slice(s![0, 3])), "slice: index 3 is out of range for axis 1 of length 3");
    assert_eq!(text(a.slice(s![..;0])), "slice: the step is 0");
    assert_eq!(text(a.slice(s![0, 0, 0])), "slice: shape [2, 3]: has fewer than 3 axes");
    assert_eq!(text(a.flip(-3)), "flip: axis -3 is out of range for rank 2");
    assert_eq!(text(a.permute([1, -1])), "permute: axis 1 is repeated in [1, -1]");
    assert_eq!(text(a.squeeze(0)), "squeeze: shape [2, 3]: axis 0 is not of length 1");
    assert_eq!(
        text(a.reshape([4, -1])),
        "reshape: shape [2, 3]: cannot become [4, -1]: 4 does not divide 6"
    );
}

#[test]
fn reshaping_any_view_keeps_the_logical_order() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut shared = 0;
    for _ in 0..500 {
        let shape: Vec<usize> = (0..rng.usize(1..7)).map(|_| rng.usize(1..5)).collect();
        let (a, rank) = (counting(&shape), shape.len());
        let step = Span::from(..).step([1, -1, 2][rng.usize(..3)]);
        let view = a
            .slice_axis(rng.usize(..rank), step)?
            .swap_axes(rng.usize(..rank), rng.usize(..rank))?;
        let mut target = view.shape().to_vec();
        match rng.bool() {
            true => rng.shuffle(&mut target),
            false => target = vec![target[0], target[1..].iter().product()],
        }
        let reshaped = view.reshape(&target)?;
        assert_eq!(reshaped.shape(), target);
        assert!(reshaped.iter().eq(view.iter()), "{:?} to {target:?}", view.layout());
        assert_eq!(view.iter().skip(1).sum::<i64>(), view.sum() - view.to_vec()[0]);
        shared += usize::from(reshaped.as_ptr() == view.as_ptr());
    }
    assert!((100..450).contains(&shared), "{shared} reshapes copied nothing");
    Ok(())
}

#[test]
fn reshape_of_a_permuted_array_follows_logical_order() -> Result<()> {
    let mut a = counting(&[2, 3, 2]).into_permuted([2, 0, 1])?;
    let want = array![[0, 2, 4, 6], [8, 10, 1, 3], [5, 7, 9, 11]];
    assert_eq!(a.reshape([3, 4])?, want);
    assert!(a.reshape_mut([3, 4]).is_err());
    assert_eq!(a.into_reshaped([3, 4])?, want);
    Ok(())
}

#[test]
fn sizes_that_overflow_are_errors() {
    assert!(Array::<f64>::from_vec([1 << 22, 1 << 21, 1 << 21], vec![]).is_err());
    assert!(Array::<f64>::zeros((1_usize << 61) + 1).is_err());
    assert!(Array::<u8>::zeros([1; 33]).is_err());
    assert!(array![1].broadcast_to([usize::MAX, 2]).is_err());
}

#[test]
fn layouts_are_checked_against_their_memory() -> Result<()> {
    type Mut<'a> = NdViewMut<'a, i32, nd4j_api::backend::Reference>;
    let mut memory = [0, 1, 2, 3];
    assert_eq!(Layout::new([1, 3], &[isize::MIN, 1], 0)?.strides(), [0, 1]);
    assert!(Layout::new([3], &[-1], 1).is_err());
    assert!(Layout::new([3], &[isize::MAX], 0).is_err());
    assert!(Mut::from_layout(Layout::new([3], &[2], 0)?, &mut memory).is_err());
    assert!(Mut::from_layout(Layout::new([2, 2], &[1, 1], 0)?, &mut memory).is_err());
    Mut::from_layout(Layout::new([2], &[-2], 3)?, &mut memory)?.assign(array![7, 8])?;
    assert_eq!(memory, [0, 8, 2, 7]);
    Ok(())
}

#[test]
fn each_window_is_the_slice_that_starts_there() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let shape = [rng.usize(1..5), rng.usize(..3), rng.usize(1..5)];
        let (a, p, q) =
            (awkward::integers(rng, &shape), rng.usize(1..=shape[2]), rng.usize(1..=shape[0]));
        let want = Array::from_fn([shape[0] - q + 1, shape[1], shape[2] - p + 1, p, q], |i| {
            a[[i[0] + i[4], i[1], i[2] + i[3]]]
        })?;
        let windows = a.windows([-1, 0], [p, q])?;
        assert_eq!(windows, want);
        assert_eq!(windows.reshape(-1)?, want.reshape(-1)?);
    }
    Ok(())
}

#[test]
fn windows_must_fit() -> Result<()> {
    let a = counting(&[2, 3]);
    let refusal =
        |length| format!("windows: shape [2, 3]: axis 1 cannot hold a window of length {length}");
    assert_eq!((failure(a.windows(1, 4)), failure(a.windows(1, 0))), (refusal(4), refusal(0)));
    assert_eq!(
        failure(a.windows([0, 1], 2)),
        "windows: shape [2, 3]: lengths [2] are not one for each of axes [0, 1]"
    );
    assert_eq!(failure(a.windows([1, 1], [2, 2])), "windows: axis 1 is repeated in [1, 1]");
    assert!(array![1].broadcast_to(usize::MAX / 4)?.windows(0, usize::MAX / 8).is_err());
    assert!(counting(&[1; 32]).windows(0, 1).is_err());
    Ok(())
}
