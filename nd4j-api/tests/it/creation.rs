use nd4j_api::backend::Reference;
use nd4j_api::buffer::{Buffer, MemoryWorkspace};
use nd4j_api::doctest::*;

use crate::awkward::failure;

fn counting(len: usize) -> Buffer<f64> {
    Buffer::from_fn(len, |i| i as f64).unwrap()
}

#[test]
fn a_builder_picks_what_its_strides_name_or_refuses() -> Result<()> {
    let (rng, buffer) = (&mut fastrand::Rng::with_seed(10), counting(21));
    let mut accepted = 0;
    for _ in 0..600 {
        let (shape, offset) = ([rng.usize(1..4), rng.usize(1..4)], rng.usize(..22));
        let strides = [rng.isize(-6..7), rng.isize(-6..7)];
        let at = |i: &[usize]| {
            (offset as isize + i[0] as isize * strides[0] + i[1] as isize * strides[1]) as f64
        };
        let positions = Array::from_fn(shape, at)?;
        let (least, most) = (positions.min()?, positions.max()?);
        let [real, complex] =
            [Reference.create(buffer.clone()), Reference.create_complex(buffer.clone())]
                .map(|builder| builder.shape(shape).strides(strides).offset(offset));
        assert_eq!(real.build().ok(), (least >= 0.0 && most < 21.0).then(|| positions.clone()));
        let pairs = Array::from_parts(&positions, &positions + 1.0)?;
        let mut got = complex.build::<Complex64>().ok();
        assert_eq!(got, (least >= 0.0 && most < 20.0).then(|| pairs.clone()));
        if let Some(got) = &mut got {
            got.map_in_place(|z| z + 1.0);
            assert_eq!(*got, pairs + Complex::ONE);
            accepted += 1;
        }
    }
    assert!(accepted > 200);
    Ok(())
}

#[test]
fn a_builder_shares_memory_and_has_nd4js_defaults() -> Result<()> {
    let buffer = counting(8);
    let row = Reference.create(buffer.clone()).offset(5).build::<f64>()?;
    assert_eq!((row.as_ptr(), &row), (buffer[5..].as_ptr(), &array![[5.0, 6.0, 7.0]]));
    let z = Reference
        .create_complex(buffer.clone())
        .shape([2, 2])
        .ordering('f')
        .build::<Complex64>()?;
    assert_eq!((z.as_ptr().cast(), z.ordering()), (buffer.as_ptr(), Some(Order::ColumnMajor)));
    assert_eq!(z.imag(), array![[1.0, 5.0], [3.0, 7.0]]);

    let start = || Reference.create_complex(buffer.clone());
    assert_eq!(
        failure(start().offset(1).build_any()),
        "create_complex: 7 parts do not make whole pairs"
    );
    assert_eq!(
        failure(start().offset(9).build_any()),
        "create_complex: offset 9 is beyond 8 elements"
    );
    assert_eq!(
        failure(start().ordering('x').build_any()),
        "create_complex: 'x' is neither 'c' nor 'f'"
    );
    assert!(start().build::<f64>().is_err());
    let bytes = Reference.create_complex(Buffer::from_vec(vec![1_u8, 2]));
    assert_eq!(failure(bytes.build_any()), "create_complex: the parts must be f32 or f64, not u8");
    Ok(())
}

#[test]
fn set_data_is_the_inverse_of_into_buffer() -> Result<()> {
    let mut a = Array::<f64>::zeros([2, 2])?.into_t();
    assert_eq!(failure(a.set_data(counting(5))), "set_data: shape [2, 2]: needs 4 elements, not 5");
    a.set_data(counting(4))?;
    assert_eq!(a, array![[0.0, 1.0], [2.0, 3.0]]);
    Ok(())
}

#[test]
fn arrays_leave_workspaces_with_their_values() -> Result<()> {
    let (outer, inner) = (MemoryWorkspace::new("outer"), MemoryWorkspace::new("inner"));
    outer.scope(|| {
        let (kept, lifted) = inner.scope(|| {
            let a = array![[1, 2], [3, 4]].into_t().into_row(1)?;
            assert!(a.is_attached());
            Ok::<_, Error>((a.detach()?, a.leverage()?))
        })?;
        assert_eq!((kept.is_attached(), lifted.is_attached()), (false, true));
        assert_eq!([&kept, &lifted], [&array![2, 4]; 2]);
        assert!(lifted.leverage_to(&inner).is_err());
        Ok(())
    })
}

#[test]
fn small_constructors_give_numpys_values() -> Result<()> {
    assert_eq!(Array::eye_with([2, 3], 1)?, array![[0, 1, 0], [0, 0, 1]]);
    assert_eq!(Array::eye_with([2, 1], -1)?, array![[false], [true]]);
    assert_eq!(Array::eye_with([1, 1], isize::MIN)?, array![[0]]);
    assert_eq!(Array::logspace(-1.0, 3.0, 3, 2.0)?, array![0.5, 2.0, 8.0]);
    let a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!((a.t().zeros_like(), a.ones_like()), (Array::zeros([3, 2])?, Array::ones([2, 3])?));
    assert_eq!(a.dup_in(Order::ColumnMajor).t().as_slice(), Some(&[1, 4, 2, 5, 3, 6][..]));
    let part = a.slice(s![.., 1..])?;
    assert_eq!((a.is_square(), part.is_square(), part.ordering()), (false, true, None));
    fn limits<T: Float>() -> [f64; 4] {
        [T::EPSILON.cast(), T::MAX.cast(), T::MIN_POSITIVE.cast(), T::BITS.into()]
    }
    assert_eq!(limits::<f16>(), [0.0009765625, 65504.0, 6.103515625e-5, 16.0]);
    Ok(())
}

#[test]
fn a_range_of_floats_stays_short_of_its_end() -> Result<()> {
    let hundredths = Array::arange(0_f32, 1.0, 0.01)?;
    assert_eq!((hundredths.len(), hundredths[-1]), (100, 0.98999995));
    assert_eq!(Array::arange(1.0, 1.3, 0.1)?, array![1.0, 1.1, 1.2]);
    assert_eq!(Array::arange(0.0, 1e-300, 1e300)?, array![0.0]);
    assert!(
        Array::arange(0.0, -1e-300, 1e300)?.is_empty() && Array::arange(1.0, 1.0, 1.0)?.is_empty()
    );
    let big = 2_f64.powi(1023);
    assert_eq!(Array::arange(1.5 * big, -1.5 * big, -big)?, array![1.5, 0.5, -0.5] * big);
    for parts in 1..300_u16 {
        let step = f32::from(parts).recip();
        assert!(Array::arange(0.0, 1.0, step)?.max()? < 1.0);
        assert!(Array::arange(1.0, -2.0, -step)?.min()? > -2.0);
        let [start, end, step] = [99.0, 100.0, step].map(f16::from_f32);
        assert!(Array::arange(start, end, step)?.max()? < end);
    }
    Ok(())
}

#[test]
fn evenly_spaced_values_reach_both_ends_of_the_range() -> Result<()> {
    let unit = f64::from_bits(1);
    assert_eq!(Array::linspace(0.0, 3.0 * unit, 4)?, array![0.0, 1.0, 2.0, 3.0] * unit);
    assert_eq!(Array::linspace(0.0, 3.0 * unit, 5)?, array![0.0, 1.0, 2.0, 2.0, 3.0] * unit);
    assert_eq!(Array::linspace(f64::MIN, f64::MAX, 3)?, array![f64::MIN, 0.0, f64::MAX]);
    Ok(())
}
