//! Each extension trait of arrays, and expressions.

use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

implements! {
    Array<f64>: [Views + ViewsMut + Parts + PartsMut + Splits + Copies + Rearrange + Randomize];
    Array<f64>: [Elementwise + ElementwiseMut + Logic + Closeness + Closures + Transforms];
    Array<f64>: [Reductions + Scans + Sorting + SortingMut + Sets + Indexing + IndexingMut];
    Array<Complex64>: [IComplexNDArray + Matmul + Products + Fourier];
}

#[test]
fn operators() -> Result<()> {
    let (a, v) = (array![[1, 2], [3, 4]], array![10, 20]);
    assert_eq!(&a + &v - a.t() * 2, array![[9, 16], [9, 16]]);
    assert_eq!(-(100_i32 / &a) % 7, array![[-2, -1], [-5, -4]]);
    assert_eq!((&a & 1 | &v ^ 8) << 1 >> 1, array![[3, 28], [3, 28]]);
    assert_eq!(!array![true, false], array![false, true]);
    let named = a.bitwise_and(1)?.bitwise_or(8)?.bitwise_xor(&v)?.shift_left(2)?.shift_right(1)?;
    assert_eq!(named.bitwise_invert().try_rem(5)?, array![[-2, -2], [-2, -2]]);

    let mut b = a.clone();
    b += &v;
    b -= a.view();
    b *= a.expr() + 1;
    b /= 10;
    b %= 7;
    assert_eq!(b, array![[2, 6], [4, 3]]);
    Ok(())
}

#[test]
fn functions_of_one_element() -> Result<()> {
    macro_rules! agree {
        ($($ours:ident $in_place:ident $into:ident = $theirs:expr;)*) => {$(
            let (x, mut y, mut z) = (array![0.3], array![0.3], array![0.0]);
            y.$in_place();
            x.$into(&mut z)?;
            for result in [x.$ours(), x.expr().$ours().eval()?, y, z] {
                assert_close!(result.item()?, ($theirs)(0.3_f64));
            }
        )*};
    }
    agree! {
        abs abs_in_place abs_into = f64::abs;
        sign sign_in_place sign_into = f64::signum;
        negative negative_in_place negative_into = |x: f64| -x;
        square square_in_place square_into = |x| x * x;
        reciprocal reciprocal_in_place reciprocal_into = f64::recip;
        sqrt sqrt_in_place sqrt_into = f64::sqrt;
        cbrt cbrt_in_place cbrt_into = f64::cbrt;
        floor floor_in_place floor_into = f64::floor;
        ceil ceil_in_place ceil_into = f64::ceil;
        trunc trunc_in_place trunc_into = f64::trunc;
        round round_in_place round_into = f64::round_ties_even;
        round_away round_away_in_place round_away_into = f64::round;
        exp exp_in_place exp_into = f64::exp;
        exp2 exp2_in_place exp2_into = f64::exp2;
        expm1 expm1_in_place expm1_into = f64::exp_m1;
        log log_in_place log_into = f64::ln;
        log2 log2_in_place log2_into = f64::log2;
        log10 log10_in_place log10_into = f64::log10;
        log1p log1p_in_place log1p_into = f64::ln_1p;
        sin sin_in_place sin_into = f64::sin;
        cos cos_in_place cos_into = f64::cos;
        tan tan_in_place tan_into = f64::tan;
        asin asin_in_place asin_into = f64::asin;
        acos acos_in_place acos_into = f64::acos;
        atan atan_in_place atan_into = f64::atan;
        sinh sinh_in_place sinh_into = f64::sinh;
        cosh cosh_in_place cosh_into = f64::cosh;
        tanh tanh_in_place tanh_into = f64::tanh;
        asinh asinh_in_place asinh_into = f64::asinh;
        atanh atanh_in_place atanh_into = f64::atanh;
        sigmoid sigmoid_in_place sigmoid_into = |x: f64| 1.0 / (1.0 + (-x).exp());
        relu relu_in_place relu_into = |x: f64| x.max(0.0);
    }
    let one = array![1.0];
    assert_close!(one.erf() + one.erfc() + one.lgamma() + one.acosh(), one);
    assert_close!(one.digamma().item()?, -0.577_215_664_901_532_9);
    assert_close!(one.trigamma().item()?, std::f64::consts::PI.powi(2) / 6.0);
    Ok(())
}

#[test]
fn functions_of_two_elements() -> Result<()> {
    let (x, mut out) = (array![3.0, -7.0], array![0.0, 0.0]);
    assert_eq!(x.try_add(1.0)?.try_sub(&x)?.try_mul(6.0)?.try_div(x.view())?[[0]], 2.0);
    assert_eq!(x.floor_divide(2.0)? * 2.0 + x.remainder(2.0)?, x);
    assert_eq!(x.maximum(0.0)?.minimum(2.0)?, x.clip(0.0, 2.0)?);
    assert_eq!(x.pow(2.0)?.copysign(&x)?, array![9.0, -49.0]);
    assert_close!(x.hypot(array![4.0, 24.0])?, array![5.0, 25.0]);
    assert_close!(x.atan2(1.0)?, x.atan());
    assert_close!(x.logaddexp(&x)?, &x + 2.0_f64.ln());
    assert!(x.nextafter(9.0)?.greater(&x)?.all());
    x.add_into(&x, &mut out)?;
    out.sub_in_place(1.0)?;
    assert_eq!(out, array![5.0, -15.0]);
    Ok(())
}

#[test]
fn comparisons_and_logic() -> Result<()> {
    let x = array![-1.0, 0.0, f64::NAN];
    assert_eq!(x.less(0.0)? | x.equal(0.0)?, x.less_equal(0.0)?);
    assert_eq!(x.greater_equal(0.0)?.logical_or(x.signbit())?, x.is_finite());
    assert_eq!(x.not_equal(&x)?, x.is_nan().logical_and(x.is_infinite().logical_not())?);
    assert_eq!(x.is_nan().select(9.0, &x)?, array![-1.0, 0.0, 9.0]);

    let a = array![1.0, 100.0];
    assert_eq!(a.isclose(&a + 0.5, 0.01, 0.0)?, array![false, true]);
    assert!(a.allclose(&a + 1e-9, 1e-5, 1e-8)? && a.equals_with_eps(&(&a + 1e-9), 1e-5));
    assert_close!(a.sum(), 101.1, rtol = 1e-2, atol = 0.0);
    Ok(())
}

#[test]
fn expressions() -> Result<()> {
    fn z_scores<'a>(x: &'a impl CpuArray<f64>, mu: &'a Array<f64>) -> Expr<'a, f64, Cpu> {
        (x.expr() - mu) / 2.0
    }
    let (mut x, mu) = (array![[1.0, 5.0], [3.0, 9.0]], array![3.0, 1.0]);
    let z = z_scores(&x, &mu);
    assert_eq!(z.clone().square().sum()?, 21.0);
    assert_eq!((1.0 - z.clone()).clip(-2.0, 1.5).sum_axis(0)?, array![2.5, -3.0]);
    assert_eq!(z.clone().less(0.0).select(0.0, z).cast::<i32>().eval()?, array![[0, 2], [0, 4]]);
    x.assign(-mu.expr())?;
    assert_eq!(x.row(1)?, -mu);
    Ok(())
}

#[test]
fn closures_and_casts() -> Result<()> {
    let mut a = array![[1, 2], [3, 4]];
    assert_eq!(a.map(|x| x % 2 == 0), array![[false, true], [false, true]]);
    assert_eq!(a.zip(&array![0.5, 2.0], |x, y| f64::from(x) * y)?.sum(), 14.0);
    a.map_in_place(|x| x + 1);
    a.zip_in_place(&array![1, 2], |x, y| x * y)?;
    assert_eq!(a.t().fold(0, |digits, x| 100 * digits + x), 2_04_06_10);
    assert_eq!(array![1.0, 2049.0].cast::<f16>().cast::<i32>(), array![1, 2048]);
    Ok(())
}

#[test]
fn reductions_and_scans() -> Result<()> {
    let a = array![[1.0, 2.0], [3.0, 6.0]];
    assert_eq!((a.sum(), a.prod(), a.mean(), a.var(0.0)), (12.0, 36.0, 3.0, 3.5));
    assert_eq!((a.min()?, a.max()?, a.argmin()?, a.argmax()?), (1.0, 6.0, 0, 3));
    assert_eq!((a.all(), a.any(), a.count_nonzero(), a.vector_norm(1.0)), (true, true, 4, 12.0));
    assert_eq!(a.sum_axis(0)? - a.max_axis(0)?, a.min_axis([0])?);
    assert_eq!((a.mean_axis(..)?.rank(), a.argmax_axis(-1)?), (0, array![1, 1]));
    assert_eq!(a.std_axis(Keep(1), 0.0)?, array![[0.5], [1.5]]);
    assert_close!(a.softmax(1)?.log(), a.log_softmax(1)?);
    assert_close!(&a - a.logsumexp_axis(Keep(1))?, a.log_softmax(1)?);

    assert_eq!((a.prod_axis(1)?, a.var_axis(1, 1.0)?), (array![2.0, 18.0], array![0.5, 4.5]));
    assert_eq!(a.argmin_axis(0)? + a.count_nonzero_axis(0)?, array![2, 2]);
    assert_eq!((a.all_axis(0)?, a.vector_norm_axis(0, 1.0)?), (a.any_axis(0)?, a.sum_axis(0)?));

    let v = array![3, 1, 4];
    assert_eq!((v.cumsum(0)?, v.cumprod(0)?), (array![3, 4, 8], array![3, 3, 12]));
    assert_eq!((v.cummax(0)? - v.cummin(0)?, v.diff(0, 1)?), (array![0, 2, 3], array![-2, 3]));

    let (p, q) = (array![3.0, -4.0], array![3.0, 0.0]);
    assert_eq!((p.unit_vec(), p.leaky_relu(0.25)), (array![0.6, -0.8], array![3.0, -1.0]));
    assert_eq!((p.cosine_sim(&q)?, p.euclidean_distance(&q)?), (0.6, 4.0));
    Ok(())
}

#[test]
fn order_and_sets() -> Result<()> {
    let mut v = array![30, 10, 30, 20];
    assert_eq!(v.take_along_axis(0, v.argsort(0)?)?, v.sort_descending(0)?.flip(0)?);
    assert_eq!((v.top_k(0, 1)?.0, v.bottom_k(0, 2)?.1), (array![30], array![1, 3]));
    assert_eq!(v.unique_counts(), (v.unique(), array![1, 1, 2]));
    let Unique { values, inverse, .. } = v.unique_all();
    assert_eq!(values.take(0, inverse)?, v);
    assert_eq!(v.isin(array![10, 20])?, array![false, true, false, true]);
    v.sort_in_place(0)?;
    assert_eq!(v.searchsorted(array![20, 99], SearchSide::Left)?, array![1, 4]);
    Ok(())
}

#[test]
fn index_arrays_and_masks() -> Result<()> {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(a.take(1, [0, -1])?, a.compress(1, array![true, false, true])?);
    assert_eq!(a.gather(a.greater(4)?.nonzero()?)?, a.masked_select(a.expr().greater(4))?);
    assert_eq!(array![2, 0].one_hot::<i32>(3)?, array![[0, 0, 1], [1, 0, 0]]);
    a.put(1, [0], 0)?;
    a.put_add(0, [1, 1], 10)?;
    a.replace_where(a.equal(0)?, -1)?;
    a.masked_put(a.greater(24)?, array![7, 8])?;
    assert_eq!(a, array![[-1, 2, 3], [20, 7, 8]]);
    a.put_along_axis(1, a.argmax_axis(Keep(1))?, 0)?;
    a.scatter([[0], [0]], 5)?;
    a.scatter_add([[1, 1], [2, 2]], 1)?;
    assert_eq!(a, array![[5, 2, 0], [0, 7, 10]]);
    Ok(())
}

#[test]
fn joining_and_rearranging() -> Result<()> {
    let (v, w) = (array![1, 2], array![3, 4]);
    let a = stack(0, [&v, &w])?;
    assert_eq!((vstack([&v, &w])?, hstack([&v, &w])?), (a.clone(), concat(0, a.rows()?)?));
    assert_eq!(meshgrid([&v, &w], MeshIndexing::Xy)?[0], v.tile([2, 1])?);
    assert_eq!(v.repeat(0, 2)?.roll(0, 1)?, array![2, 1, 1, 2]);
    assert_eq!(v.repeat_by(0, [3, 1])?, v.pad([(2, 0)], PadMode::Edge)?);
    let modes = [PadMode::Constant(9), PadMode::Reflect, PadMode::Symmetric, PadMode::Wrap];
    for (mode, last) in modes.into_iter().zip([9, 1, 2, 1]) {
        assert_eq!(v.pad([(0, 1)], mode)?, array![1, 2, last]);
    }
    assert_eq!((a.tril(0)? + a.triu(1)?, v.diag(0)?.trace()?), (a, 3));
    Ok(())
}

#[test]
fn products() -> Result<()> {
    let (a, v, mut out) = (array![[1, 2], [3, 4]], array![1, 10], array![0, 0]);
    a.matmul_into(&v, &mut out)?;
    assert_eq!(out, array![21, 43]);
    assert_eq!((a.matmul(&v)?, a.vecdot(&v, -1)?), (out.clone(), out.clone()));
    assert_eq!((a.tensordot(&v, [1], [0])?, einsum("ij,j->i", [&a, &v])?), (out.clone(), out));
    assert_eq!(v.dot(&v)?, 101);
    assert_eq!(v.outer(&v)?.reshape(-1)?, v.kron(&v)?);
    assert_eq!(array![1, 0, 0].cross(&array![0, 2, 0], 0)?, array![0, 0, 2]);
    Ok(())
}

#[test]
fn complex_numbers_and_fourier_transforms() -> Result<()> {
    let mut z = Array::<Complex64>::from_parts(&array![[3.0, 0.0]], array![4.0, -1.0])?;
    assert_close!(Array::from_polar(&z.abs(), z.arg())?, z);
    assert_eq!(z.hermitian()?, z.conj().t());
    z.imag_mut().fill(0.0);
    z.real_mut().abs_in_place();
    assert_eq!(z.abs(), &z.real() + &z.imag());

    let x = array![1.0, 2.0, 3.0];
    assert_close!(x.fft(0)?.real(), array![6.0, -1.5, -1.5]);
    let unitary = FftAxes::new(..).norm(FftNorm::Ortho);
    assert_close!(x.fft(unitary.clone())?.ifft(unitary)?.real(), x);
    assert_close!(x.rfft(0)?.irfft(FftAxes::new(0).len(3))?, x);
    assert_close!(x.ihfft(0)?.hfft(FftAxes::new(0).len(3))?, x);
    assert_eq!(x.fftshift(0)?.ifftshift(0)?, x);
    assert_eq!(Array::fftfreq(4, 1.0)?.fftshift(0)?, array![-0.5, -0.25, 0.0, 0.25]);
    Ok(())
}
