use std::panic::{AssertUnwindSafe, catch_unwind};

use nd4j_api::doctest::*;

use crate::awkward::{self, failure};

#[test]
fn closures_see_each_element_once_in_order() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let shape = awkward::shape(rng, 4);
        let narrow =
            shape[rng.usize(..=shape.len())..].iter().map(|&len| if rng.bool() { 1 } else { len });
        let narrow: Vec<_> = narrow.collect();
        let (mut a, b) = (awkward::integers(rng, &shape), awkward::integers(rng, &narrow));
        let (xs, ys) = (a.to_vec(), b.broadcast_to(&shape)?.to_vec());
        let mut seen = Vec::new();
        let halves = a.map(|x| {
            seen.push(x);
            x as f32 / 2.0
        });
        assert_eq!((halves, &seen), (a.cast::<f32>() / 2.0, &xs));
        assert_eq!(a.fold(Vec::new(), |all, x| [all, vec![x]].concat()), xs);
        let pairs = Array::from_vec(&shape, xs.iter().zip(ys).map(|(x, y)| 100 * x + y).collect())?;
        assert_eq!(a.zip(&b, |x, y| 100 * x + y)?, pairs);
        assert_eq!(b.zip(&a, |y, x| 100 * x + y)?, pairs);
        a.map_in_place(|x| 100 * x);
        a.zip_in_place(&b.cast::<i8>(), |x, y| x + i64::from(y))?;
        assert_eq!(a, pairs);
        assert_eq!(Array::from_fn(&shape, |index| pairs.get(index).unwrap())?, pairs);
    }
    Ok(())
}

#[test]
fn a_panic_or_an_error_leaves_arrays_valid() {
    let mut a = array![1, 2, 3];
    let kept = a.clone();
    let picky = |x: i32| if x == 3 { panic!("three") } else { -x };
    assert!(catch_unwind(AssertUnwindSafe(|| a.map(picky))).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| a.zip_in_place(&kept, |x, _| picky(x)))).is_err());
    assert_eq!(
        failure(a.zip(&array![1, 2], |x, y| x + y)),
        "zip: shapes [3] and [2] do not broadcast"
    );
    assert!(a.zip_in_place(&array![[1], [2]], |x, y| x + y).is_err());
    assert_eq!((a, kept), (array![-1, -2, 3], array![1, 2, 3]));
}
