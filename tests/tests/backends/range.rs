//! Statistics of values at the ends of their type's range, on the host and on devices.

use nd4j_api::Result;
use nd4j_api::backend::Reference;
use nd4j_cpu::VectorLevel;
use nd4j_cpu::prelude::*;
use nd4j_tests::Opaque;

/// Makes each function, which is generic over the backend, a test on several.
macro_rules! everywhere {
    ($(fn $test:ident($on:ident) $body:block)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            fn run<B: Backend>($on: &B) -> Result<()> {
                $body
                Ok(())
            }
            run(&Cpu)?;
            run(&Cpu::at_level(VectorLevel::best()))?;
            run(&Reference)?;
            run(&Opaque::default())?;
            nd4j_gpu::Gpu::new().ok().filter(|gpu| gpu.has_f64()).map_or(Ok(()), |gpu| run(&gpu))
        }
    )*};
}

fn of<T: Element, B: Backend>(backend: &B, values: &[T]) -> NdArray<T, B> {
    backend.from_slice(values.len(), values).unwrap()
}

#[track_caller]
fn assert_near<T: Float>(got: T, want: f64) {
    let error = (got.cast::<f64>() / want - 1.0).abs();
    assert!(error <= 4.0 * T::EPSILON.cast::<f64>(), "{got} is not {want}");
}

everywhere! {
    fn a_mean_does_not_overflow_in_its_sum(on) {
        assert_near(of(on, &[2e38_f32, 3e38, 1e38]).mean(), 2e38);
        assert_near(of(on, &[1.5e308, 1.1e308]).mean(), 1.3e308);
        assert_near(of(on, &[3e38_f32; 3000]).cast::<bf16>().mean(), 3e38);
        assert_eq!(of(on, &[Complex32::new(3e38, -3e38); 4]).mean(), Complex::new(3e38, -3e38));
        let (big, tiny, inf) = (f32::MAX, f32::from_bits(1), f32::INFINITY);
        let rows = of(on, &[big, big, tiny, 3.0 * tiny, -inf, big, 1.0, 2.0]).into_reshaped([4, 2])?;
        assert_eq!(rows.mean_axis(1)?.to_vec(), [big, 2.0 * tiny, -inf, 1.5]);
        assert!(of(on, &[big, big, f32::NAN]).mean().is_nan());
    }

    fn a_spread_does_not_leave_the_range_in_its_squares(on) {
        for size in [1e20_f32, 1e-25, 3e38, 1e-37] {
            assert_near(of(on, &[size, -size]).std(0.0), size.into());
            assert_near(of(on, &[size, -size]).cast::<Complex32>().std(0.0), size.into());
        }
        assert_near(of(on, &[1e200, -1e200]).std(0.0), 1e200);
        assert_near(of(on, &[1e-200, 3e-200]).std(0.0), 1e-200);
        assert_near(of(on, &[1e19_f32, -1e19].repeat(50)).var(0.0), 1e38);
        assert_eq!(of(on, &[1e20_f32, -1e20]).var(0.0), f32::INFINITY);
        assert!(of(on, &[1.0, f64::INFINITY]).std(0.0).is_nan() && of(on, &[0_f32; 0]).std(0.0).is_nan());
    }

    fn equal_values_have_no_spread_and_close_ones_have_their_own(on) {
        for len in [3, 7, 1000, 4099] {
            assert_eq!(on.full(len, 1_700_000_128_f32)?.std(0.0), 0.0);
            assert_eq!(on.full(len, 0.1)?.std(0.0), 0.0);
            assert_eq!(on.full(len, f64::MAX)?.var(1.0), 0.0);
        }
        let close = of(on, &[1_700_000_000_f32, 0.1, 1.0, 1_700_000_128.0, 0.1, 3.0]);
        let close = close.reshape([2, 3])?;
        assert_eq!(close.std_axis(0, 0.0)?.to_vec(), [64.0, 0.0, 1.0]);
        assert_eq!((close.t().expr() * of(on, &[2.0; 2])).var_axis(1, 0.0)?.to_vec(), [16384.0, 0.0, 4.0]);
    }

    fn a_product_leaves_the_range_only_if_its_value_does(on) {
        assert_eq!(on.arange(0_f32, 200.0, 1.0)?.prod(), 0.0);
        assert_eq!(on.arange(0.0, 400.0, 1.0)?.flip(0)?.prod(), 0.0);
        assert_eq!(of(on, &[4_f32, 0.25].repeat(100)).prod(), 1.0);
        assert_eq!(of(on, &[-4.0, 0.25].repeat(4001)).prod(), -1.0);
        assert_eq!(of(on, &[Complex32::I * 4.0, 0.25.into()].repeat(202)).prod(), -Complex32::ONE);
        let (big, small, inf) = (2_f32.powi(100), 2_f32.powi(-100), f32::INFINITY);
        let lanes = [
            [big, big, small, small],
            [small, small, big, -big],
            [big, big, big, 1.0],
            [small, small, small, -1.0],
            [small, small, small, inf],
            [1.0, 2.0, 3.0, 4.0],
        ];
        let lanes = of(on, lanes.as_flattened()).into_reshaped([6, 4])?;
        assert_eq!(lanes.t().prod_axis(0)?.to_vec(), [1.0, -1.0, inf, 0.0, inf, 24.0]);
        assert!(of(on, &[0.0, inf]).prod().is_nan() && of(on, &[0.0, f32::NAN]).prod().is_nan());
    }

    fn a_direction_does_not_depend_on_the_norm(on) {
        let root = 0.5_f64.sqrt();
        for size in [3e38, 1e-45_f32] {
            let a = of(on, &[size, -size]);
            assert_near(a.cosine_sim(&a)?, 1.0);
            assert_near(a.unit_vec().get(1)?, -root);
        }
        let a = of(on, &[f16::from_f32(60000.0); 2]);
        assert_eq!((a.cosine_sim(&a)?, a.unit_vec().get(0)?), (f16::ONE, f16::from_f64(root)));
    }

    fn a_cosine_is_never_beyond_one(on) {
        for len in 1..12 {
            let (a, b) = (on.ones::<f64>(len)?, on.arange(1_f32, len as f32 + 1.0, 1.0)?);
            assert!((1.0 - 1e-15..=1.0).contains(&a.cosine_sim(&a)?));
            assert!((-1.0..=-1.0 + 1e-6).contains(&b.cosine_sim(&-&b)?));
        }
    }

    fn small_terms_show_in_a_logarithm_of_a_sum(on) {
        assert_near(of(on, &[0.0, -45.0]).logsumexp(), 2.862_518_580_549_393_7e-20);
        assert_near(of(on, &[2.0, 2.0, f64::NEG_INFINITY]).logsumexp(), 2.0 + 2_f64.ln());
        let logarithms = of(on, &[30_f32, 5.0]).log_softmax(0)?.to_vec();
        assert_near(logarithms[0], -1.388_794_386_486_758e-11);
        assert_eq!(logarithms[1], -25.0);
        assert_eq!(of(on, &[0.0, f64::INFINITY]).logsumexp(), f64::INFINITY);
        assert_eq!(of(on, &[f64::NEG_INFINITY; 2]).logsumexp(), f64::NEG_INFINITY);
    }
}

#[test]
fn a_sum_on_the_host_overflows_only_if_its_value_does() -> Result<()> {
    for len in [2, 200, 100_000] {
        let a = Array::from([2_f32.powi(127), -2_f32.powi(127)].repeat(len));
        assert_eq!((a.sum(), a.sort(0)?.sum()), (0.0, 0.0));
        assert_eq!(a.reshape([-1, 2])?.sum_axis(0)?, array![f32::INFINITY, f32::NEG_INFINITY]);
    }
    let infinite = Complex::new(f64::INFINITY, 1.0);
    assert_eq!(array![infinite, Complex::I].sum(), infinite + Complex::I);
    Ok(())
}

/// The careful method needs operations that this backend lacks, and so would fall back to the host.
#[test]
fn ordinary_values_stay_on_a_device_that_cannot_be_careful() -> Result<()> {
    let device = Opaque::default();
    let a = device.full(1000, 2_f32)?;
    let (uploads, _) = device.transfers();
    assert_eq!(a.mean(), 2.0);
    // Only the quotient goes back, from the division that the backend declines.
    assert_eq!(device.transfers().0, uploads + 1);
    Ok(())
}
