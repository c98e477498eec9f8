use nd4j_buffer::prelude::*;
use nd4j_buffer::with_element;

use crate::{BIG, random_vec, refusal};

#[test]
fn types_describe_themselves() {
    let names = |keep: fn(DataType) -> bool| {
        let kept = DataType::ALL.iter().filter(|&&dtype| keep(dtype));
        kept.map(DataType::to_string).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(DataType::is_integer), "i8 i16 i32 i64 u8 u16 u32 u64");
    assert_eq!(names(DataType::is_signed), "i8 i16 i32 i64");
    assert_eq!(names(DataType::is_float), "f16 bf16 f32 f64");
    assert_eq!(names(DataType::is_half), "f16 bf16");
    assert_eq!(names(DataType::is_complex), "Complex<f32> Complex<f64>");
    assert_eq!(
        [DataType::Complex32, DataType::Complex64].map(DataType::name),
        ["complex32", "complex64"]
    );
    let sizes: Vec<_> = DataType::ALL.iter().map(|dtype| dtype.size()).collect();
    assert_eq!(sizes, [1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16]);
    for &dtype in DataType::ALL {
        assert_eq!(with_element!(dtype, T => T::DTYPE), dtype);
        assert_eq!(dtype.name().parse::<DataType>().unwrap(), dtype);
        assert_eq!(dtype.to_string().parse::<DataType>().unwrap(), dtype);
        assert_eq!(dtype.align(), dtype.real().align());
        with_element!(dtype, T => assert_eq!([T::ZERO, T::ONE].map(T::cast::<u8>), [0, 1]));
    }
    assert_eq!(refusal("f128".parse::<DataType>()), r#"parse: no element type is called "f128""#);
}

#[test]
fn primitives_cast_as_the_language_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    macro_rules! agree {
        ($($T:ty),*) => {$(
            for x in random_vec::<$T>(&mut rng, 300).into_iter().chain([<$T>::MIN, <$T>::MAX]) {
                agree!(x => i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
            }
        )*};
        ($x:ident => $($U:ty),*) => {$(
            assert_eq!($x.cast::<$U>().to_string(), ($x as $U).to_string(), "from {}", $x);
        )*};
    }
    agree!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
}

#[test]
fn bools_and_complex_numbers_cast_by_their_rules() {
    assert_eq!([f64::NAN, -0.25, -0.0, 0.0].map(f64::cast::<bool>), [true, true, false, false]);
    assert!(256_i32.cast::<bool>());
    assert!(Complex32::new(0.0, 1.0).cast::<bool>());
    assert_eq!(Complex64::new(-2.5, 7.0).cast::<i8>(), -2);
    assert_eq!(Complex64::new(0.1, 0.2).cast::<Complex32>(), Complex32::new(0.1, 0.2));
    assert_eq!(true.cast::<Complex64>(), Complex64::new(1.0, 0.0));
    assert_eq!(BIG.to_scalar(), Scalar::UInt(BIG));
}

/// Between every two neighbours, the midpoint goes to the even one and anything else to the nearer.
fn rounds_once<H: Element + bytemuck::Pod>(infinity: u16) {
    let half = |bits: u16| bytemuck::cast::<u16, H>(bits);
    let step = |bits: u16| half(bits).cast::<f64>() - half(bits - 1).cast::<f64>();
    for low in 0..infinity {
        let high = low + 1;
        let middle = half(low).cast::<f64>() + step(high.min(infinity - 1)) / 2.0;
        let even = low + low % 2;
        for (x, bits) in [(middle.next_down(), low), (middle, even), (middle.next_up(), high)] {
            assert_eq!((x.cast::<H>(), (-x).cast::<H>()), (half(bits), half(bits | 0x8000)), "{x}");
        }
        if middle.fract() == 0.0 && half(low).cast::<f64>() >= 4096.0 && middle < u64::MAX as f64 {
            let middle = middle as u64;
            for (x, bits) in [(middle - 1, low), (middle, even), (middle + 1, high)] {
                assert_eq!(x.cast::<H>(), half(bits), "{x}");
                if let Ok(x) = i64::try_from(x) {
                    assert_eq!((-x).cast::<H>(), half(bits | 0x8000), "-{x}");
                }
            }
        }
    }
    assert_eq!([f64::MAX, f64::INFINITY].map(f64::cast::<H>), [half(infinity); 2]);
    assert!(f64::NAN.cast::<H>().cast::<f64>().is_nan());
    assert_eq!(bytemuck::cast::<H, u16>((-1e-300).cast()), 0x8000);
    assert_eq!(bytemuck::cast::<H, u16>(0_i64.cast()), 0);
}

#[test]
fn halves_are_rounded_once() {
    rounds_once::<f16>(f16::INFINITY.to_bits());
    rounds_once::<bf16>(bf16::INFINITY.to_bits());
    assert_eq!(u64::MAX.cast::<bf16>().to_f64(), 2_f64.powi(64));
    assert_eq!(i64::MIN.cast::<bf16>().to_f64(), -(2_f64.powi(63)));
}
