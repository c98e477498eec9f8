//! Layers, their backward forms and low precision.

use nd4j_cpu::prelude::*;

use crate::Value;

implements! {
    Conv: [Value + Copy + Default];
    Pool, Losses, Norm: [Value + Copy + PartialEq];
    Attention<'_, Cpu>: [Value + Default];
    Packed<f32, Cpu>: [Value];
}

#[test]
fn dense_layers() -> Result<()> {
    fn apply(weight: &impl Weight<f32, Cpu>) -> Result<Array<f32>> {
        array![[1.0, 2.0]].linear(weight, 1.0)
    }
    let w = array![[127.0_f32, 1.0]];
    let packed = [
        Packed::new(&w)?,
        Packed::quantized(&w)?,
        Packed::scaled(&w.cast::<i8>(), &array![1.0_f32])?,
    ];
    for found in [
        apply(&w)?,
        apply(&w.cast::<bf16>())?,
        apply(&packed[0])?,
        apply(&packed[1])?,
        apply(&packed[2])?,
    ] {
        assert_eq!(found, array![[130.0]]);
    }
    assert_eq!(packed[0].shape(), [1, 2]);
    assert_eq!(array![[100_i8]].matmul_widening(&array![[100_i8]])?, array![[10_000_i32]]);
    let _: <bf16 as Narrow>::Wide = 0.0_f32;

    let scores = array![[0.0, 0.0], [1.0, 9.0]].embedding([0, 0])?;
    for (losses, count) in [(Losses::Mean, 1.0), (Losses::Sum, 2.0), (Losses::Each, 2.0)] {
        assert_close!(
            scores.cross_entropy([0, 1], losses)?.sum_axis(..)?,
            Array::scalar(count * 2_f64.ln())
        );
    }
    Ok(())
}

#[test]
fn activations() -> Result<()> {
    let x = array![-1.0];
    let all =
        concat(0, [x.gelu(), x.gelu_tanh(), x.silu(), x.softplus(), x.elu(1.0), x.prelu(0.5)?])?;
    assert_close!(all, array![-0.158655, -0.158808, -0.268941, 0.313262, -0.632121, -0.5], 1e-5);
    assert_close!(
        x.expr().gelu().gelu_tanh().silu().softplus().elu(1.0).eval()?,
        x.gelu().gelu_tanh().silu().softplus()
    );
    Ok(())
}

#[test]
fn convolutions() -> Result<()> {
    let (x, w) = (array![[[1.0, 2.0, 3.0]]], array![[[1.0, 10.0]]]);
    let conv = Conv::new().stride(1).padding(0).dilation([1, 1]).groups(1);
    let y = x.conv1d(&w, 0.0, conv)?;
    assert_eq!(y, array![[[21.0, 32.0]]]);
    let back = y.conv_transpose1d(&w, 0.0, conv.output_padding(0))?;
    assert_eq!(
        (&back, &y.conv_backward_input(x.shape(), &w, conv)?),
        (&array![[[21.0, 242.0, 320.0]]], &back)
    );
    assert_eq!(y.conv_backward_weight(&x, w.shape(), conv)?, array![[[85.0, 138.0]]]);
    let w = w.expand_dims(2)?;
    assert_eq!(
        x.expand_dims(2)?.conv2d(&w, 0.0, conv)?.conv_transpose2d(&w, 0.0, conv)?,
        back.expand_dims(2)?
    );
    Ok(())
}

#[test]
fn pooling() -> Result<()> {
    let pool = Pool::new(2).stride(2).padding(0).dilation(1).ceil_mode(false).count_padding(true);
    let (x, one) = (array![[[1.0, 2.0], [3.0, 6.0]]].into_expanded_dims(0)?, Array::ones([1; 4])?);
    let rows = x.index_axis(0, 0)?;
    assert_eq!(
        (rows.max_pool1d(pool)?.to_vec(), rows.avg_pool1d(pool)?.to_vec()),
        (vec![2.0, 6.0], vec![1.5, 4.5])
    );
    assert_eq!(
        [
            x.max_pool2d(pool)?.item()?,
            x.avg_pool2d(pool)?.item()?,
            x.adaptive_avg_pool2d(1)?.item()?
        ],
        [6.0, 3.0, 3.0]
    );
    assert_eq!(one.max_pool_backward(&x, pool)?.to_vec(), [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(one.avg_pool_backward(x.shape(), pool)?, one.adaptive_avg_pool_backward(x.shape())?);
    Ok(())
}

#[test]
fn normalization() -> Result<()> {
    let (x, unit) = (array![[[-2.0, 2.0]]], array![[[-1.0, 1.0]]]);
    assert_close!(x.layer_norm(1.0, 0.0, 0.0)?, unit);
    assert_close!(x.rms_norm(1.0, 0.0)?, unit);
    assert_close!(x.group_norm(1, 1.0, 0.0, 0.0)?, unit);
    assert_close!(x.batch_norm(0.0, 4.0, 1.0, 0.0, 0.0)?, unit);
    assert_close!(x.batch_norm_training(1.0, 0.0, 0.0)?, unit);
    assert_close!(x.local_response_norm(1, 1.0, 0.5, 0.0)?, unit);
    assert_close!(x.local_response_norm_backward(&x, 1, 0.0, 1.0, 2.0)?, unit);
    for norm in [Norm::Layer, Norm::Rms, Norm::Group(1), Norm::Batch] {
        let NormGradients { input, weight, bias, .. } = unit.norm_backward(norm, &x, 1.0, 0.0)?;
        assert_close!(
            array![input.abs().sum(), weight.sum(), bias.sum()] + 1.0,
            array![1.0, 3.0, 1.0]
        );
    }
    Ok(())
}

#[test]
fn attention() -> Result<()> {
    let (x, mask) = (Array::from_vec([1, 1, 2, 1], vec![2.0, 4.0])?, array![true, true]);
    let options = Attention::new().scale(0.0).causal(0).mask(&mask).into_owned()?;
    assert_close!(x.attention(&x, &x, options.clone())?.reshape(-1)?, array![2.0, 3.0]);
    let AttentionGradients { queries, keys, values, .. } =
        x.attention_backward(&x, &x, &x, options)?;
    assert_close!((queries + keys + values).reshape(-1)?, array![4.0, 2.0]);
    Ok(())
}
