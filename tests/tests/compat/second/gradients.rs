//! `nd4j-autodiff`.

use nd4j_autodiff::VarCholesky;
use nd4j_autodiff::prelude::*;

use crate::{Checked, Value};

implements! {
    Var<f32>, Parameters<f32>, Sgd<f32>, AdamW<f32>: [Value];
    VarCholesky<f64>, Gradients<Cpu>: [std::fmt::Debug + Send];
    f64, &Var<f64>, Array<f64>: [VarOperand<f64, Cpu>];
}

/// Compares the gradient of each expression of `$x` with finite differences.
macro_rules! slopes {
    ($x:ident at $at:expr; $($value:expr),* $(,)?) => {$(
        check_gradient([&$at], |all| {
            let [$x] = &all;
            Ok($value.sin().sum())
        })?;
    )*};
}

#[test]
fn variables() -> Result<()> {
    let x = Var::new(array![1.0, 2.0]);
    assert_eq!(
        (x.shape(), x.dims()?, x.rank(), x.len(), x.is_empty(), x.backend()),
        (&[2][..], [2], 1, 2, false, &Cpu)
    );
    let mut gradients = (&x * x.detach() + 1.0).backward_with(array![1.0, 2.0])?;
    let tripled = Var::custom(x.value() * 3.0, [&x], |gradient| Ok([gradient * 3.0]));
    gradients.accumulate(tripled.sum().backward()?)?;
    assert_eq!(
        (gradients.of(&x)?, gradients.find(&Var::new(array![0.0]))?),
        (array![4.0, 7.0], None)
    );
    gradients.set(&x, array![0.0, 4.0])?;
    assert_eq!((gradients.clip_norm(2.0)?, gradients.norm()?.round()), (4.0, 2.0));
    let (value, [slope]) = value_and_grad([x.value()], |[x]| Ok(x.square().sum()))?;
    assert_eq!((value, slope), (5.0, x.into_value() * 2.0));
    assert_eq!(Var::constant(array![1.5]).cast::<f32>().item()?, 1.5);
    Ok(())
}

#[test]
fn elementwise() -> Result<()> {
    let at = array![0.3, 0.6];
    macro_rules! each {
        ($($one:ident)*; $($two:ident)*; $($test:ident)*) => {
            slopes!(x at at; $(x.$one(),)* $(x.$two(0.45)?),*);
            $(assert_eq!(Var::new(at.clone()).$test(0.3)?, at.$test(0.3)?);)*
        };
    }
    each! {
        negative abs square reciprocal sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos
        atan sinh cosh tanh asinh atanh sigmoid relu erf erfc erfinv erfcx lgamma digamma gamma ndtr
        log_ndtr ndtri logit i0 i1 i0e i1e gelu gelu_tanh silu softplus sign floor ceil trunc round
        round_away dup;
        try_add try_sub try_mul try_div try_rem remainder pow maximum minimum atan2 hypot logaddexp
        xlogy xlog1py betaln prelu;
        equal not_equal less less_equal greater greater_equal
    }
    let two = Var::constant(array![2.0]);
    slopes! { x at at;
        (1.0 + x).acosh(), (-x).elu(1.0), (-x).leaky_relu(0.1), x.clip(0.4, 0.7)?, (x / 2.0 - x * x),
        two.gammainc(x)?, two.gammaincc(x)?, two.betainc(3.0, x)?, Var::select(&array![true, false], x, 0.0)?,
    }
    assert_eq!(two.trigamma().value(), &two.value().trigamma());
    Ok(())
}

#[test]
fn matrices() -> Result<()> {
    let (at, b) = (array![[2.0, 0.3], [0.6, 1.5]], array![1.0, 2.0]);
    slopes! { x at at;
        x.sum(), x.mean(), x.prod(), x.var(1.0), x.std(1.0), x.min()?, x.max()?, x.vector_norm(2.0), x.logsumexp(),
        x.sum_axis(0)?, x.mean_axis(0)?, x.prod_axis(0)?, x.var_axis(0, 1.0)?, x.std_axis(0, 1.0)?,
        x.min_axis(0)?, x.max_axis(0)?, x.vector_norm_axis(0, 2.0)?, x.logsumexp_axis(Keep(0))?,
        x.softmax(1)?, x.log_softmax(1)?, x.cumsum(0)?, x.diff(0, 1)?,
        x.slice(s![1.., ..])?, x.slice_axis(1, 1..)?, x.index_axis(0, 1)?, x.row(0)?, x.column(1)?, x.diagonal(0)?,
        x.t(), x.mt()?, x.swap_axes(0, 1)?, x.move_axis(0, 1)?, x.permute([1, 0])?, x.flip(0)?, x.reshape(-1)?,
        x.expand_dims(0)?.squeeze(0)?, x.broadcast_to([2, 2, 2])?, Var::concat(0, [x, x])?, Var::stack(0, [x, x])?,
        x.take(0, [1, 1])?, x.take_along_axis(1, array![[1], [0]])?, x.gather([array![0], array![1]])?,
        x.masked_select(&at.greater(1.0)?)?, x.tril(0)?, x.triu(0)?,
        x.matmul(x)?, x.row(0)?.dot(&b)?, x.trace()?, Var::einsum("ij,jk", [x, x])?,
        x.solve(&b)?, x.solve_triangular(&b, Triangle::Lower, Diagonal::Stored)?, x.inv()?, x.det()?, x.slogdet()?.1,
        (x + x.t()).cholesky()?.lower(), (x + x.t()).cholesky()?.into_lower(),
        (x + x.t()).cholesky()?.solve(&b)?, (x + x.t()).cholesky()?.ln_det()?,
        x.linear(x, &b)?, x.embedding([1, 1])?, x.cross_entropy([1, 0], Losses::Sum)?, x.dropout(0.5, &mut Rng::new(1))?,
    }
    Ok(())
}

#[test]
fn layers() -> Result<()> {
    let (at, conv, pool) =
        (Array::<f64>::randn([2; 4], &mut Rng::new(1))?, Conv::new(), Pool::new(2));
    slopes! { x at at;
        x.conv2d(x, 0.0, conv)?, x.conv_transpose2d(x, 0.0, conv)?, x.max_pool2d(pool)?, x.avg_pool2d(pool)?,
        x.adaptive_avg_pool2d(1)?, x.local_response_norm(3, 0.1, 0.75, 1.0)?, x.layer_norm(1.0, 0.0, 0.1)?,
        x.rms_norm(1.0, 0.1)?, x.group_norm(2, 1.0, 0.0, 0.1)?, x.batch_norm_training(1.0, 0.0, 0.1)?,
        x.batch_norm(0.0, 1.0, 1.0, 0.0, 0.1)?, x.attention(x, x, Attention::new())?,
    }
    slopes! { x at at.index_axis(0, 0)?.dup();
        x.conv1d(x, 0.0, conv)?, x.conv_transpose1d(x, 0.0, conv)?, x.max_pool1d(pool)?, x.avg_pool1d(pool)?,
    }
    Ok(())
}

#[test]
fn training() -> Checked {
    fn train(mut optimizer: impl Optimizer<f64, Cpu>) -> Checked {
        let (folder, mut p) = (tempfile::tempdir()?, Parameters::new());
        let path = folder.path().join("run.safetensors");
        p.insert("x", array![1.0]);
        optimizer.set_rate(0.25);
        optimizer.write_safetensors(&p, &path)?;
        let gradients = p["x"].backward()?;
        optimizer.step(&mut p, &gradients)?;
        assert_close!(p.detach().get("x")?.value(), array![0.75], 1e-6);
        optimizer.load_safetensors(&mut p, &path)?;
        p.write_safetensors(&path)?;
        let mut other = Parameters::from_iter([("x", array![0.0])]);
        other.load_safetensors(&path)?;
        assert!(other.iter().map(|(name, x)| (name, x.value()[[0]])).eq([("x", 1.0)]));
        Ok(())
    }
    train(Sgd::new(0.1).momentum(0.9).weight_decay(0.0))?;
    train(AdamW::new(0.1).beta1(0.9).beta2(0.99).epsilon(1e-9).weight_decay(0.0))
}

#[cfg(feature = "full")]
#[test]
fn blobs_and_tensors() -> Checked {
    let blob = caffe_blob::Blob::<f32>::new([2])?;
    (Var::from_blob(&blob)? * 3.0).sum().backward()?;
    assert_eq!(blob.asum_diff()?, 6.0);
    let tensor = keanu_tensor::DoubleTensor::from(array![3.0]);
    let (value, [slope]) = value_and_grad([&tensor], |[x]| Ok(x.square().sum()))?;
    assert_eq!((value, Array::from(slope)), (9.0, array![6.0]));
    Ok(())
}
