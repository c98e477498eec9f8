use nd4j_api::doctest::*;

use crate::awkward::{self, failure};

/// The definition, along one axis, for a signal of length `len`.
fn by_sums(x: &Array<Complex64>, axis: usize, len: usize, sign: f64) -> Result<Array<Complex64>> {
    let mut shape = x.shape().to_vec();
    shape[axis] = len;
    Array::from_fn(shape, |at| {
        let term = |j: usize| {
            let mut index = at.to_vec();
            index[axis] = j;
            let turns = (j * at[axis] % len) as f64 / len as f64;
            x.get(index).unwrap() * Complex::cis(sign * std::f64::consts::TAU * turns)
        };
        (0..len.min(x.shape()[axis])).map(term).sum()
    })
}

#[test]
fn transforms_agree_with_their_definitions() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(9);
    for _ in 0..80 {
        let shape: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.usize(..7)).collect();
        let mut axes: Vec<_> = (0..shape.len()).collect();
        rng.shuffle(&mut axes);
        axes.truncate(rng.usize(1..=shape.len()));
        let lengths: Vec<_> = axes
            .iter()
            .map(|&i| if rng.bool() { shape[i].max(1) } else { rng.usize(1..9) })
            .collect();
        let n = lengths.iter().product::<usize>() as f64;
        let (norm, scale) =
            [(FftNorm::Backward, 1.0), (FftNorm::Ortho, n.sqrt()), (FftNorm::Forward, n)]
                [rng.usize(..3)];
        let over = || FftAxes::new(&axes).len(&lengths).norm(norm);
        let expected = |x: Array<Complex64>, sign, divisor: f64| {
            let sums =
                axes.iter().zip(&lengths).try_fold(x, |x, (&i, &len)| by_sums(&x, i, len, sign));
            sums.map(|sums| sums / Complex::from(divisor))
        };
        let [re, im] = [(); 2].map(|()| awkward::integers(rng, &shape).cast::<f64>());
        let (z, x) =
            (awkward::scrambled(rng, &Array::from_parts(&re, im)?), awkward::scrambled(rng, &re));
        assert_close!(z.fft(over())?, expected(z.clone(), -1.0, scale)?);
        assert_close!(z.ifft(over())?, expected(z.clone(), 1.0, n / scale)?);
        assert_close!(x.fft(over())?, expected(x.cast(), -1.0, scale)?);

        let (last, half) = (axes[axes.len() - 1], lengths[axes.len() - 1] / 2 + 1);
        let (forward, backward) = (x.rfft(over())?, x.ihfft(over())?);
        assert_close!(forward, x.fft(over())?.slice_axis(last, ..half)?);
        assert_close!(backward, x.ifft(over())?.slice_axis(last, ..half)?);
        let padded = x.fft(over())?.ifft(over())?;
        assert_close!(forward.irfft(over())?, padded.real());
        assert_close!(backward.hfft(over())?, padded.real());
    }
    Ok(())
}

#[test]
fn a_long_prime_length_finds_its_tone() -> Result<()> {
    let turns = Array::from_fn(10_007, |i| (i[0] * 31 % 10_007) as f64 / 10_007.0)?;
    let mut spectrum =
        Array::from_polar(&Array::scalar(1.0), turns * std::f64::consts::TAU)?.fft(0)?;
    spectrum[31] -= 10_007.0;
    assert_close!(spectrum.abs(), 0.0, 1e-10);
    Ok(())
}

#[test]
fn the_helpers_give_numpys_values() -> Result<()> {
    let z = array![Complex::new(1.0, 5.0), Complex::new(0.0, -1.0), Complex::new(-1.0, 7.0)];
    assert_close!(z.irfft(0)?, array![0.0, 1.0, 0.0, 0.0]);
    assert_eq!(array![f16::ONE, f16::ONE].rfft(0)?, array![2.0_f32, 0.0].cast());
    assert_eq!(Array::fftfreq(4, 0.5)?, array![0.0, 0.5, -1.0, -0.5]);
    assert_eq!(Array::fftfreq(5, 0.2)?.fftshift(0)?, array![-2.0, -1.0, 0.0, 1.0, 2.0]);
    assert_eq!(Array::rfftfreq(4, 0.5)?, array![0.0, 0.5, 1.0]);
    assert_eq!(array![[0, 1, 2], [3, 4, 5]].ifftshift(..)?, array![[4, 5, 3], [1, 2, 0]]);
    Ok(())
}

#[test]
fn bad_transforms_name_the_values() {
    let x = array![1.0];
    assert_eq!(failure(x.fft(1)), "fft: axis 1 is out of range for rank 1");
    assert_eq!(failure(x.ifft(())), "ifft: shape [1]: there is no axis to transform");
    assert_eq!(failure(x.irfft(0)), "irfft: shape [1]: the signal on axis 0 would have length 0");
    assert_eq!(
        failure(x.rfft(FftAxes::new(0).len([2, 2]))),
        "rfft: shape [1]: lengths [2, 2] are not one for each of axes [0]"
    );
    assert!(x.fft(FftAxes::new(0).len(usize::MAX / 4)).is_err());
    assert_eq!(
        failure(Array::<f32>::fftfreq(0, 1.0)),
        "fftfreq: length 0 and spacing 1: neither may be 0"
    );
}
