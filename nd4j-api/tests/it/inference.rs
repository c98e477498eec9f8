//! Code that must compile without a type annotation, a turbofish or another import.

use nd4j_api::doctest::{Array, array};
use nd4j_api::prelude::*;

#[test]
fn real_results_of_untyped_literals_need_no_annotation() -> Result<()> {
    let deviation = array![1.0, 5.0].expr().std(0.0)?;
    let magnitude = array![-3].abs().item()?;
    assert_eq!(format!("{deviation} {magnitude}"), "2 3");
    Ok(())
}

#[test]
fn the_preludes_result_takes_any_error() -> Result<(), Box<dyn std::error::Error>> {
    assert_eq!(array![4, 5].get("1".parse::<u8>()?)?, 5);
    Ok(())
}

#[test]
fn to_owned_copies_a_view() -> Result<()> {
    let mut a = array![[1, 2], [3, 4]];
    let copies: [Array<i32>; 3] =
        [a.column(1)?.to_owned(), a.column_mut(1)?.to_owned(), a.column(1)?.into()];
    a.fill(0);
    assert_eq!(copies, [array![2, 4], array![2, 4], array![2, 4]]);
    Ok(())
}

#[test]
fn an_array_iterates_by_value_and_has_a_default() {
    let mut a = array![[1, 2], [3, 4]].into_t();
    assert_eq!(Vec::from_iter(std::mem::take(&mut a)), [1, 3, 2, 4]);
    assert_eq!(a.shape(), [0]);
}

#[test]
fn positions_of_any_integer_type_index() -> Result<()> {
    let (a, mut wins) = (array![[1, 9], [8, 2], [3, 7]], array![0, 0]);
    for column in a.argmax_axis(1)? {
        wins[column] += 1;
    }
    assert_eq!(wins, array![1, 2]);
    assert_eq!((a[[-1, 0]], a[[1_u8, 1]], wins[-1]), (3, 2, 2));
    assert_eq!(wins.take(0, vec![1_u32, 0])?, array![2, 1]);
    assert!(wins.get(u64::MAX).is_err());
    Ok(())
}

#[test]
#[should_panic = "index: index -3 is out of range for axis 0 of length 2"]
fn brackets_refuse_a_position_before_the_start() {
    let _ = array![1, 2][-3];
}

#[test]
fn expressions_and_iterators_outlive_the_temporaries_that_start_them() -> Result<()> {
    let a = array![[1, 2], [3, 4]];
    let gaps = a.row(0)?.expand_dims(1)?.expr() - a.row(1)?;
    // This reshape copies, and the view that keeps the copy is gone by the next line.
    let (doubled, elements) = (a.t().reshape(-1)?.expr() * 2, a.t().reshape(-1)?.iter());
    let sums = a.sum_axis(0)?.into_expr();
    let _overwrites_freed_memory = [(); 4].map(|()| array![9, 9, 9, 9]);
    assert_eq!(gaps.eval()?, array![[-2, -3], [-1, -2]]);
    assert_eq!(doubled.eval()?, array![2, 6, 4, 8]);
    assert_eq!(Vec::from_iter(elements), [1, 3, 2, 4]);
    assert_eq!((sums.clone() + 1).eval()?, array![5, 7]);
    assert_eq!((sums * 2).eval()?, array![8, 12]);
    Ok(())
}
