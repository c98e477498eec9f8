use nd4j_api::doctest::*;

use crate::awkward::{self, failure};

#[test]
fn tensordot_sums_over_the_paired_axes() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let [i, j, k, l] = [(); 4].map(|()| rng.usize(..4));
        let (a, b) = (awkward::integers(rng, &[j, i, k]), awkward::integers(rng, &[k, j, l]));
        let term =
            |at: &[usize], jk: &Vec<usize>| a[[jk[0], at[0], jk[1]]] * b[[jk[1], jk[0], at[1]]];
        let sums = Array::from_fn([i, l], |at| {
            awkward::indices(&[j, k]).iter().map(|jk| term(at, jk)).sum()
        })?;
        assert_eq!(a.tensordot(&b, [-1, 0], [0, 1])?, sums);
    }
    let a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(a.tensordot(&array![1, 10], (), ())?.slice(s![1, 2])?, array![6, 60]);
    assert_eq!(
        failure(a.tensordot(&a, 0, 1)),
        "tensordot: shapes [2, 3] and [2, 3]: axes 0 and 1 differ in length"
    );
    Ok(())
}
