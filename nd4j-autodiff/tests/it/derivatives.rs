//! Every rule against central differences, and against its stated value where there is a kink.

use nd4j_autodiff::prelude::*;

use crate::{check, refusal, some};

/// The gradient of the sum.
fn slope(at: Array<f64>, function: impl Fn(Var<f64>) -> Result<Var<f64>>) -> Array<f64> {
    let (_, [gradient]) = value_and_grad([&at], |[x]| Ok(function(x)?.sum())).unwrap();
    gradient
}

#[test]
fn functions_of_one_operand() {
    check!(x = array![-3.3, -0.7, 0.1, 1.2, 6.1] =>
        -&x, x.abs(), x.square(), x.reciprocal(), x.cbrt(), x.exp(), x.exp2(), x.expm1(), x.sin(), x.cos(), x.tan(),
        x.atan(), x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.sigmoid(), x.relu(), x.erf(), x.erfc(), x.erfcx(),
        x.lgamma(), x.digamma(), x.gamma(), x.ndtr(), x.log_ndtr(), x.i0(), x.i1(), x.i0e(), x.i1e(), x.gelu(),
        x.gelu_tanh(), x.silu(), x.softplus(), x.elu(0.7), x.leaky_relu(0.1), x.floor() + x.round() * x.sign(),
        x.ceil() + x.trunc() + x.round_away(), x.dup(), x.dropout(0.4, &mut Rng::new(3))?,
    );
    check!(x = some(&[5]) =>
        x.sqrt(), x.log(), x.log2(), x.log10(), x.log1p(), x.asin(), x.acos(), x.atanh(), (x + 1.0).acosh(), x.erfinv(),
        x.ndtri(), x.logit(),
    );
    check!(x = array![0.0] => x.i0(), x.i1(), x.i0e(), x.i1e(), x.gelu(), x.silu());
    check!(x = array![-300.0, -40.0, 40.0] => x.log_ndtr(), x.gelu(), x.gelu_tanh(), x.silu(), x.softplus());
}

#[test]
fn functions_of_several_operands_broadcast() {
    for (a, b) in
        [(&[2, 1, 3][..], &[4, 1][..]), (&[], &[3]), (&[3], &[]), (&[1], &[0, 2]), (&[], &[])]
    {
        check!(a = some(a), b = some(b) * 1.5 =>
            &a + &b, &a - &b, &a * &b, &a / &b, (a - 3.0) % b, (a - 3.0).remainder(b)?, a.pow(&b)?, a.maximum(&b)?,
            a.minimum(&b)?, a.atan2(-b)?, a.hypot(&b)?, a.logaddexp(&b)?, a.xlogy(&b)?, a.xlog1py(&b)?, a.betaln(&b)?,
            &a * &a - 2.0 / &b + (1.0 - &a), Var::select(&a.less(&b)?, a.sin(), &b)?, a.clip(&b * 0.5, &b * 0.8)?,
            a.clip(&b, &b * 0.7)?,
        );
    }
    let shape = Var::constant(array![[0.5], [3.0]]);
    check!(x = some(&[3]) => shape.gammainc(&x)?, shape.gammaincc(&x)?, shape.betainc(2.5, &x)?);
}

#[test]
fn kinks_and_limits_have_their_stated_slopes() {
    const INF: f64 = f64::INFINITY;
    let around = || array![-1.0, 0.0, 1.0];
    assert_eq!(slope(around(), |x| Ok(x.relu())), array![0.0, 0.0, 1.0]);
    assert_eq!(slope(around(), |x| Ok(x.abs())), around());
    assert_eq!(slope(around(), |x| x.maximum(0.0)), array![0.0, 0.5, 1.0]);
    assert_eq!(slope(around(), |x| x.clip(0.0, 1.0)), array![0.0, 1.0, 1.0]);
    assert_eq!(slope(around(), |x| x.hypot(0.0)), around());
    assert_eq!(slope(around(), |x| x.pow(0.0)), array![0.0, 0.0, 0.0]);
    assert_eq!(slope(around(), |x| x.pow(2.0)), array![-2.0, 0.0, 2.0]);
    assert_eq!(slope(array![2.0], |x| Var::constant(array![0.0]).pow(x)), array![0.0]);
    assert_eq!(slope(array![0.0], |x| x.xlogy(&x)), array![0.0]);
    assert_eq!(slope(array![-INF], |x| x.logaddexp(-INF)), array![0.5]);
    assert_eq!(slope(array![2.0, 1.0, 2.0], |x| x.max()), array![0.5, 0.0, 0.5]);
    assert_eq!(slope(array![2.0, f64::NAN], |x| x.min()), array![0.0, 1.0]);
    assert_eq!(slope(array![-2.0, 1.0, 2.0], |x| Ok(x.vector_norm(INF))), array![-0.5, 0.0, 0.5]);
    assert_eq!(slope(array![3.0, 3.0], |x| Ok(x.std(0.0))), array![0.0, 0.0]);
    assert_eq!(
        slope(array![[-INF, -INF], [-INF, 1e300]], |x| x.logsumexp_axis(1)),
        array![[0.0, 0.0], [0.0, 1.0]]
    );
    for order in [0.0, 0.5, 1.0, 2.0, 3.0] {
        assert_eq!(slope(array![0.0, 0.0], |x| Ok(x.vector_norm(order))), array![0.0, 0.0]);
    }
    for gate in [Var::gelu, Var::gelu_tanh, Var::silu, Var::softplus] {
        assert_eq!(
            slope(array![-INF, -1e200, 1e200, INF], |x| Ok(gate(&x))),
            array![0.0, 0.0, 1.0, 1.0]
        );
    }
    assert_close!(slope(array![1e200], |x| x.atan2(1e200)) * 1e200, array![0.5]);
}

#[test]
fn an_operand_without_a_derivative_is_refused_only_if_it_is_asked_for() {
    let x = Var::new(array![0.5]);
    assert!(refusal(x.trigamma().backward()).starts_with("trigamma: there is no derivative"));
    assert!(refusal(x.gammainc(1.0).unwrap().backward()).contains("for its shape"));
    assert!(refusal(x.betainc(1.0, 0.5).unwrap().backward()).contains("for its shapes"));
    assert_eq!(
        (x.detach().trigamma().sign() * &x).backward().unwrap().of(&x).unwrap(),
        array![1.0]
    );
}

#[test]
fn reductions_over_any_axes() {
    for axes in [&[][..], &[0], &[-1], &[1], &[2, 0], &[0, 1, 2]] {
        check!(x = some(&[3, 1, 4]) - 0.5 =>
            x.sum_axis(axes)?, x.mean_axis(Keep(axes))?, x.prod_axis(axes)?, x.var_axis(axes, 0.5)?,
            x.std_axis(Keep(axes), 0.0)?, x.min_axis(axes)?, x.max_axis(Keep(axes))?, x.logsumexp_axis(axes)?,
            x.softmax(axes)?, x.log_softmax(axes)?,
        );
        for order in [0.0, 0.5, 1.0, 2.0, 3.0, -1.0, f64::INFINITY, f64::NEG_INFINITY] {
            check!(x = some(&[3, 1, 4]) - 0.5 => x.vector_norm_axis(axes, order)?);
        }
    }
    check!(x = array![[2.0, 0.0, 3.0], [0.0, 0.0, 4.0], [1.0, 2.0, 3.0]] =>
        x.prod(), x.prod_axis(0)?, x.prod_axis(1)?, x.row(0)?.prod(), x.cumsum(-1)?, x.diff(0, 2)?, x.diff(1, 9)?,
        x.var(1.0), x.logsumexp(), x.mean(),
    );
    check!(x = some(&[0, 3]) => x.sum_axis(0)?, x.prod_axis(0)?, x.mean_axis(1)?, x.softmax(1)?, x.cumsum(0)?);
}

#[test]
fn views_joins_and_indexing() {
    let mask = array![[true, false, true], [false, false, true]];
    check!(x = some(&[2, 3, 4]) =>
        x.slice(s![.., NewAxis, ..;-2, 1])?, x.slice_axis(-1, 1..3)?, x.index_axis(1, -1)?, x.diagonal(1)?,
        x.index_axis(0, 0)?.row(1)?, x.index_axis(0, 1)?.column(2)?, x.slice(s![0])? * x.slice(s![1])? + &x, x.t(),
        x.mt()?, x.permute([-1, 0, 1])?, x.swap_axes(0, 1)?, x.move_axis(0, -1)?, x.flip([0, 2])?, x.flip(..)?,
        x.t().reshape([4, -1])?, x.expand_dims(-2)?.squeeze(..)?, x.expand_dims(1)?.broadcast_to([2, 2, 5, 3, 4])?,
        Var::concat(-2, [&x, &x.slice(s![.., ..0])?, &x.sin()])?, Var::stack(-1, [Var::constant(some(&[2, 3, 4])), x.exp(), x])?,
        x.take(1, [2, -1, 0, 2])?, x.take(-1, array![[0, 1], [1, 1]])?, x.gather([[1, 1, 0], [2, 2, 0]])?,
        x.slice(s![..1])?.take_along_axis(2, array![[[0, 0]], [[3, 0]]])?, x.masked_select(&mask)?, x.tril(1)?,
        x.triu(-1)?, x.index_axis(0, 0)?.embedding([2, 2, 0])?, x.index_axis(0, 0)?.trace()?,
    );
}

#[test]
fn products() {
    let shapes: [[&[usize]; 2]; 9] = [
        [&[3], &[3]],
        [&[3], &[2, 3, 4]],
        [&[2, 4, 3], &[3]],
        [&[2, 4, 3], &[3, 2]],
        [&[4, 3], &[2, 3, 1]],
        [&[2, 1, 2, 3], &[3, 3, 2]],
        [&[2, 0], &[0, 3]],
        [&[0, 2, 3], &[3, 2]],
        [&[1], &[1, 1]],
    ];
    for [a, b] in shapes {
        check!(a = some(a), b = some(b) + 1.0 => a.matmul(&b)?);
    }
    check!(a = some(&[3]), w = some(&[2, 3]), b = some(&[2]) => a.dot(&a)?, a.linear(&w, &b)?, w.linear(&w, a.sum())?);
}

#[test]
fn einsum_with_diagonals_sums_and_ellipses() {
    let cases: [(&str, [&[usize]; 2]); 9] = [
        ("ij,jk", [&[2, 3], &[3, 4]]),
        ("ii, j -> j", [&[3, 3], &[2]]),
        ("iji,ik->ki", [&[2, 3, 2], &[2, 4]]),
        ("ij,ij->", [&[2, 1], &[1, 3]]),
        ("ij,j->i", [&[2, 3], &[1]]),
        ("i...j,...j->j...i", [&[2, 4, 3], &[2, 1, 3]]),
        ("...B,a", [&[2, 3], &[4]]),
        (",ii", [&[], &[1, 1]]),
        ("ij,jk", [&[2, 0], &[1, 3]]),
    ];
    for (subscripts, [a, b]) in cases {
        check!(a = some(a), b = some(b) => Var::einsum(subscripts, [&a, &b])?);
    }
    check!(a = some(&[2, 2]) => Var::einsum("ij,jk,ki", [&a, &a, &a])?, Var::einsum("ij->i", [a])?);
}

#[test]
fn layers() {
    // This padding of the output is more than the stride.
    let options = [
        Conv::new().stride(2).padding(1).output_padding(1),
        Conv::new().dilation(3).output_padding(2),
    ];
    for options in options {
        check!(x = some(&[2, 2, 5]), w = some(&[2, 2, 2]), b = some(&[2]) =>
            x.conv1d(&w, &b, options)?, x.conv_transpose1d(&w, b.sum(), options)?,
        );
        check!(x = some(&[1, 2, 4, 5]), w = some(&[2, 1, 2, 2]), b = some(&[2]) =>
            x.conv2d(&w, &b, options.groups(2))?, x.conv_transpose2d(&w, &b, options.groups(2))?,
        );
    }
    let mask = array![true, false, true];
    check!(x = some(&[2, 4, 3]) - 0.5, w = some(&[4]), v = some(&[3]) =>
        x.max_pool1d(Pool::new(2).stride(1))?, x.avg_pool1d(Pool::new(2).padding(1))?, x.layer_norm(&v, v.sum(), 0.1)?,
        x.rms_norm(w.sum(), 0.1)?, x.group_norm(2, &w, 0.0, 0.1)?, x.batch_norm_training(1.0, &w, 0.1)?,
        x.batch_norm(w.sin(), w.exp(), &w, w.cos(), 0.1)?, x.batch_norm(v.sum(), 2.0, v.prod(), 0.0, 0.1)?,
        x.prelu(&w)?, x.prelu(w.slice(s![..1])?)?, x.sum().prelu(w.slice(s![..1])?)?, (&v - 0.5).prelu(w.sum())?,
        x.attention(x.mt()?.slice(s![.., .., ..3])?, x.slice(s![.., 1..])?, Attention::new().mask(&mask).scale(2.0))?,
        v.cross_entropy(Array::scalar(1), Losses::Mean)?,
    );
    for losses in [Losses::Mean, Losses::Sum, Losses::Each] {
        check!(x = some(&[2, 4, 3]) => x.cross_entropy(array![[3, -100, 0], [1, 1, 2]], losses)?);
    }
    let ignored = slope(some(&[1, 2]), |x| x.cross_entropy([-100], Losses::Mean));
    assert_eq!(ignored, array![[0.0, 0.0]]);
}

#[test]
fn a_cast_converts_its_gradient_back() -> Result<()> {
    let x = Var::new(array![1.5_f32, -2.0]);
    let mut gradients = x.cast::<bf16>().square().cast::<f64>().sum().backward()?;
    assert_eq!(gradients.of(&x)?, array![3.0, -4.0]);
    assert_eq!(gradients.clip_norm(2.5)?, 5.0);
    assert_eq!(gradients.of(&x)?, array![1.5, -2.0]);
    Ok(())
}

#[test]
fn the_checker_finds_small_and_misplaced_faults() {
    let with = |fault: fn(Array<f64>) -> Array<f64>| {
        refusal(check_gradient([&some(&[2]), &some(&[3])], |[a, b]| {
            Ok(a.sum() + Var::custom(b.value().clone(), [&b], move |g| Ok([fault(g)])))
        }))
    };
    assert!(
        with(|g| g * array![1.0, 1.0, 1.0001])
            .starts_with("check_gradient: input 1, row-major position 2: ")
    );
    assert!(with(|g| g.into_flipped(0).unwrap()).contains("position 0"));
    assert!(with(|g| g * f64::NAN).contains("the gradient is NaN"));
    assert!(with(|g| g.sum_axis(0).unwrap()).starts_with("custom: shapes [] and [3]"));
}
