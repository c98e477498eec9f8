use nd4j_cpu::backend::{Reference, strict};
use nd4j_cpu::prelude::*;
use nd4j_cpu::{ComplexNumber, Result};

/// Each transform of a strided view of `z`, or of its real part, as complex numbers.
fn transforms<T, B>(
    z: &NdArray<T, B>,
    flipped: bool,
    over: &FftAxes,
) -> Result<Vec<NdArray<Complex64, B>>>
where
    T: ComplexNumber,
    B: Backend,
{
    let z = if flipped { z.t().flip(0)? } else { z.view() };
    let (x, over) = (z.real(), || over.clone());
    Ok(vec![
        z.fft(over())?.cast(),
        z.ifft(over())?.cast(),
        z.irfft(over())?.cast(),
        z.hfft(over())?.cast(),
        x.fft(over())?.cast(),
        x.ifft(over())?.cast(),
        x.dup().rfft(over())?.cast(),
        x.ihfft(over())?.cast(),
    ])
}

fn agree<T: ComplexNumber>(shape: &[usize], rng: &mut fastrand::Rng, tolerance: f64) -> Result<()> {
    let z = Array::<T>::from_fn(shape, |_| Complex::new(rng.f64() - 0.5, rng.f64() - 0.5).cast())?;
    let mut axes: Vec<_> = (0..shape.len()).collect();
    rng.shuffle(&mut axes);
    axes.truncate(rng.usize(1..=shape.len()));
    let flipped = rng.bool();
    let own = |axis: usize| shape[if flipped { shape.len() - 1 - axis } else { axis }];
    let lengths = axes.iter().map(|&i| if rng.bool() { own(i) } else { rng.usize(1..own(i) + 4) });
    let over = FftAxes::new(&axes).len(lengths.collect::<Vec<_>>()).norm(FftNorm::Ortho);
    let expected = transforms(&z.to_backend(&Reference)?, flipped, &over)?;
    for (got, expected) in strict(|| transforms(&z, flipped, &over))?.iter().zip(expected) {
        assert_close!(got, expected, tolerance);
    }
    Ok(())
}

#[test]
fn transforms_agree_with_the_reference() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..30 {
        let shape: Vec<_> = (0..rng.usize(1..5)).map(|_| rng.usize(1..7)).collect();
        agree::<Complex32>(&shape, rng, 1e-5)?;
        agree::<Complex64>(&shape, rng, 1e-13)?;
    }
    for shape in [&[1009][..], &[67, 64], &[3, 700], &[35, 2, 36]] {
        agree::<Complex64>(shape, rng, 1e-13)?;
    }
    Ok(())
}

#[test]
fn transforms_have_the_same_bits_at_any_thread_count() -> Result<()> {
    let x = Array::<f32>::randn([301, 200], &mut Rng::new(2))?;
    let [one, many] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| x.rfft(..))
    });
    let spectrum = many?;
    assert_eq!(one?, spectrum);
    assert_close!(spectrum.irfft(..)?, x);
    Ok(())
}

/// From 64 on, strided lanes are padded in their tile and written back in slabs.
#[test]
fn strided_lanes_have_the_bits_of_contiguous_ones() -> Result<()> {
    for len in [63, 64, 65, 126, 128, 131] {
        let x = Array::<f64>::randn([len, 19], &mut Rng::new(1))?;
        let z = Array::from_parts(&x, x.flip(0)?)?;
        let (rows, complex_rows) = (x.t().dup(), z.t().dup());
        assert_eq!(z.ifft(0)?.t(), complex_rows.ifft(1)?);
        assert_eq!(x.fft(0)?.t(), rows.fft(1)?);
        assert_eq!(x.ihfft(0)?.t(), rows.ihfft(1)?);
        assert_eq!(z.irfft(0)?.t(), complex_rows.irfft(1)?);
        assert_eq!(z.fft(..)?, z.fft(1)?.fft(0)?);
    }
    Ok(())
}
