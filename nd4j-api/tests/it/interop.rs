//! Conversions with `ndarray`.

use nd4j_api::backend::{HostMemory, MemoryStrategy, Op, Outcome, Reference};
use nd4j_api::buffer;
use nd4j_api::doctest::*;
use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Axis, Slice};

/// One of their arrays, cut, reversed and permuted at random within its memory.
fn random_layout(rng: &mut fastrand::Rng, from_start: bool) -> ArrayD<i32> {
    let shape: Vec<_> = (0..rng.usize(..6)).map(|_| rng.usize(1..5)).collect();
    let count = shape.iter().product::<usize>() as i32;
    let mut array = ArrayD::from_shape_vec(&shape[..], (0..count).collect()).unwrap();
    let mut axes: Vec<_> = (0..shape.len()).collect();
    for &axis in &axes {
        let start = if from_start { 0 } else { rng.isize(0..2) };
        array.slice_axis_inplace(Axis(axis), Slice::new(start, None, rng.isize(1..3)));
        if rng.bool() {
            array.invert_axis(Axis(axis));
        }
    }
    rng.shuffle(&mut axes);
    array.permuted_axes(axes)
}

#[test]
fn views_go_both_ways_on_any_strides() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..500 {
        let mut theirs = random_layout(&mut rng, false);
        let ours = NdView::<_, Reference>::try_from(theirs.view())?;
        assert_eq!(ours.shape(), theirs.shape());
        assert!(ours.iter().eq(theirs.iter().copied()));
        assert_eq!(ours.as_ndarray(), theirs);
        let back = ArrayViewD::try_from(ours)?;
        assert!(back.iter().zip(&theirs).all(|(x, y)| std::ptr::eq(x, y)));

        let expected = (&theirs + 1) * 2;
        let mut ours = NdViewMut::<_, Reference>::try_from(theirs.view_mut())?;
        ours += 1;
        ArrayViewMutD::from(ours).map_inplace(|x| *x *= 2);
        assert_eq!(theirs, expected);
    }
    Ok(())
}

#[test]
fn owned_arrays_go_both_ways_in_the_same_memory() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(8);
    for from_start in [true, false].repeat(250) {
        let theirs = random_layout(&mut rng, from_start);
        let (expected, address) = (theirs.clone(), theirs.as_ptr());
        let ours = Array::try_from(theirs)?;
        assert!(ours.is_empty() || ours.as_ptr() == address);
        let copy = ArrayD::from(ours.clone());
        assert!(ours.is_empty() || copy.as_ptr() != address);
        assert_eq!(copy, expected);
        assert_eq!(ArrayD::from(ours.dup()), expected);
        let back = ArrayD::from(ours);
        assert!(!from_start || back.as_ptr() == address);
        assert_eq!(back, expected);
    }
    Ok(())
}

#[test]
fn broadcasts_clones_and_private_copies_stay_sound() -> Result<()> {
    let a = array![[1, 2], [3, 4]];
    assert_eq!(a.broadcast_to([3, 2, 2])?.as_ndarray().sum(), 30);
    let row = ndarray::array![1, 2];
    assert_eq!(
        NdView::<_, Reference>::try_from(row.broadcast([2, 2]).unwrap())?,
        array![[1, 2], [1, 2]]
    );

    let mut clone = a.clone();
    clone.as_ndarray_mut().fill(0);
    assert_eq!((a.to_vec(), clone.to_vec()), (vec![1, 2, 3, 4], vec![0; 4]));

    let copied = a.t().reshape([4])?;
    assert_eq!(copied.as_ndarray(), ndarray::array![1, 3, 2, 4].into_dyn());
    assert!(ArrayViewD::try_from(copied).is_err());
    let deep = Array::try_from(ArrayD::<u8>::zeros(vec![1; 33])).unwrap_err();
    assert_eq!(deep.to_string(), "from_ndarray: rank 33 is above the limit of 32");
    Ok(())
}

/// A host backend whose memory is a vector of bytes that are no `bool`s, and is too long.
#[derive(Clone, Debug, PartialEq)]
struct Lavish;

impl MemoryStrategy for Lavish {
    type Memory = HostMemory;

    fn alloc(&self, bytes: usize) -> buffer::Result<HostMemory> {
        HostMemory::from_buffer(vec![7; bytes + 64].into())
    }
    fn copy_from_host(&self, to: &HostMemory, at: usize, bytes: &[u8]) -> buffer::Result<()> {
        Reference.copy_from_host(to, at, bytes)
    }
    fn copy_to_host(&self, from: &HostMemory, at: usize, bytes: &mut [u8]) -> buffer::Result<()> {
        Reference.copy_to_host(from, at, bytes)
    }
}

impl Backend for Lavish {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        Reference.run(op)
    }
}

#[test]
fn what_a_backend_allocates_in_excess_never_becomes_elements() -> Result<()> {
    let flags = ArrayD::from(Lavish.zeros::<bool>(3)?);
    assert_eq!(flags.into_raw_vec_and_offset(), (vec![false; 3], Some(0)));
    assert_eq!(Lavish.ones::<bool>(3)?.into_vec(), [true; 3]);
    Ok(())
}
