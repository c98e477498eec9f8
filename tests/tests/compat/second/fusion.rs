//! Updates, tuples of expressions, rows and segments.

use nd4j_cpu::prelude::*;
use nd4j_cpu::{compiled_loops, listed_axes, reduced_shape, set_compiled_loops};

#[test]
fn updates() -> Result<()> {
    let (mut x, mut v) = (array![1.0, 0.0], array![0.0, 2.0]);
    (&mut x, &mut v).update(|(x, v)| (x.clone() + v.clone() * 0.5, v - x * 0.5))?;
    x.update(|x| x * 2.0 + &v)?;
    assert_eq!(
        (x.expr() + 1.0, x.expr().greater(2.0)).eval()?,
        (array![2.5, 5.0], array![false, true])
    );
    x.copy_within(s![1..], s![..1])?;
    assert_eq!(x, array![4.0, 4.0]);
    Ok(())
}

#[test]
fn rows_and_segments() -> Result<()> {
    let a = array![[1.0, 3.0], [8.0, 4.0]];
    let e = || a.expr();
    assert_eq!((e() - e().row_min() + e().row_max()).eval()?, array![[3.0, 5.0], [12.0, 8.0]]);
    assert_eq!((e() + e().row_sum() - e().row_mean()).eval()?, array![[3.0, 5.0], [14.0, 10.0]]);

    let (v, starts) = (array![2.0, 4.0, 5.0], array![0, 2, 3]);
    macro_rules! both {
        ($($method:ident $first:literal)*) => {$(
            assert_eq!(v.$method(&starts)?, array![$first, 5.0]);
            assert_eq!(v.expr().$method([0, 2, 3])?, array![$first, 5.0]);
        )*};
    }
    both!(segment_sum 6.0 segment_prod 8.0 segment_mean 3.0 segment_min 2.0 segment_max 4.0);
    Ok(())
}

#[test]
fn settings_and_helpers() -> Result<()> {
    set_compiled_loops(false);
    assert!(!compiled_loops());
    set_compiled_loops(true);
    assert_eq!(listed_axes([0, -1], 3)?, [0, 2]);
    assert_eq!(reduced_shape([2, 3], Keep(1))?, [2, 1]);
    fn half<T: Float>() -> T {
        T::of(0.5)
    }
    assert_eq!(half::<f32>(), 0.5);
    assert!(nd4j_cpu::buffer::pool::vec_with_capacity::<u8>(9)?.capacity() >= 9);
    Ok(())
}
