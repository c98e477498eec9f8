use nd4j_api::Layout;
use nd4j_api::buffer::{Access, Buffer};
use nd4j_api::doctest::*;

#[test]
fn a_clone_shares_until_it_is_written() {
    let a = array![1, 2, 3];
    let mut b = a.clone();
    assert_eq!(a.as_ptr(), b.as_ptr());
    b += &a;
    assert_eq!((a, b), (array![1, 2, 3], array![2, 4, 6]));
}

#[test]
fn an_operand_given_by_value_becomes_the_result_unless_it_is_shared() {
    let (a, b) = (array![1.0, 2.0], array![10.0, 20.0]);
    let address = a.as_ptr();
    let difference = &b - a;
    assert_eq!((difference.as_ptr(), &difference), (address, &array![9.0, 18.0]));
    assert_eq!(difference.clone() * 2.0, array![18.0, 36.0]);
    assert_eq!(difference, array![9.0, 18.0]);
    let square = array![[1, 2], [3, 4]];
    assert_eq!(square.clone() - square.t(), array![[0, -1], [1, 0]]);
}

#[test]
fn an_adopted_vec_comes_back_without_a_copy() -> Result<()> {
    let values = vec![1, 2, 3, 4];
    let address = values.as_ptr();
    let values = (Array::from_vec([2, 2], values)? + 1).into_reshaped(4)?.into_vec();
    assert_eq!((values.as_ptr(), values), (address, vec![2, 3, 4, 5]));
    assert_eq!(array![[1, 2], [3, 4]].into_t().into_vec(), [1, 3, 2, 4]);
    Ok(())
}

#[test]
fn overlapping_strides_are_copied_before_they_can_be_written() -> Result<()> {
    let mut a = Array::from_buffer(Buffer::from_vec(vec![1, 2]), Layout::new([2, 2], &[0, 1], 0)?)?;
    a[[0, 0]] = 9;
    assert_eq!(a, array![[9, 2], [1, 2]]);
    Ok(())
}

#[test]
fn foreign_memory_is_written_only_when_asked() -> Result<()> {
    let mut memory = [1, 2];
    let start = std::ptr::NonNull::from(&mut memory).cast();
    let wrap = || -> Result<Array<i32>> {
        // SAFETY: `memory` outlives each array, and is not touched while one lives.
        let buffer = unsafe { Buffer::from_foreign(start, 2, Access::ReadWrite, ()) }?;
        Array::from_buffer(buffer, Layout::dense(2, Order::RowMajor)?)
    };
    assert_eq!(-(wrap()? + 100), array![-101, -102]);
    let mut a = wrap()?;
    let clone = a.clone();
    assert!(a.add_in_place(50).is_err());
    drop(clone);
    a += 10;
    drop(a);
    assert_eq!(memory, [11, 12]);
    Ok(())
}
