//! Whole programs, which stay on the device and give the host's results.

use nd4j_autodiff::backend::strict;
use nd4j_autodiff::prelude::*;

use crate::on_gpu;

macro_rules! in_strict_mode {
    ($($test:ident $program:ident;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            on_gpu(|gpu| {
                for (found, wanted) in strict(|| $program(gpu))?.iter().zip($program(&Cpu)?) {
                    assert!((found.to_backend(&Cpu)? - &wanted).abs().max()? < 1e-4, "{found} is not {wanted}");
                }
                Ok(())
            })
        }
    )*};
}
in_strict_mode! {
    classifiers_are_trained classify;
    a_transformer_layer_runs_both_ways transformer;
    convolutions_run convolutions;
    training_steps_are_taken training;
}

type Results<B> = Result<Vec<NdArray<f32, B>>>;

fn draws<B: Backend>(on: &B) -> impl FnMut(&[usize]) -> Result<NdArray<f32, B>> {
    let mut rng = Rng::new(1);
    move |shape| Array::<f32>::randn(shape, &mut rng)?.to_backend(on)
}

/// The example `classify`, up to the matrices of its Cholesky solve, which only the host has.
fn classify<B: Backend>(on: &B) -> Results<B> {
    let features = draws(on)(&[40, 3])?;
    let labels = features.argmax_axis(1)?;
    let test = on.from_vec(40, (0..40).map(|row| row % 5 == 4).collect())?;
    let seen = features.masked_select(!&test)?;
    let deviation =
        seen.min_axis(0)?.equal(seen.max_axis(0)?)?.select(1.0, seen.std_axis(0, 0.0)?)?;
    let all = hstack([(features - seen.mean_axis(0)?) / deviation, on.ones([40, 1])?])?;
    let (x, y) = (all.masked_select(!&test)?, labels.masked_select(!&test)?.one_hot(3)?);
    let mut weights = on.zeros([4, 3])?;
    for _ in 0..3 {
        weights -= x.t().matmul(&(x.matmul(&weights)?.softmax(1)? - &y))? / 32.0;
    }
    let guesses = all.masked_select(&test)?.matmul(&weights)?.argmax_axis(1)?;
    let accuracy = guesses.equal(labels.masked_select(&test)?)?.cast::<f32>().mean_axis(..)?;
    let loss = (x.matmul(&weights)?.log_softmax(1)? * &y).sum_axis(..)?;
    Ok(vec![x.t().matmul(&x)? + on.eye(4)?, x.t().matmul(&y)?, weights, accuracy, loss])
}

/// The result, the likeliest tokens' scores and the gradients.
fn transformer<B: Backend>(on: &B) -> Results<B> {
    let mut draw = draws(on);
    let [table, mix, widen] =
        [draw(&[7, 8])?, draw(&[8, 8])? / 3.0, draw(&[8, 8])? / 3.0].map(Var::new);
    let tokens = array![[1_i64, 5, 1], [6, 0, 5]].to_backend(on)?;
    let x = table.embedding(&tokens)?;
    let heads =
        x.layer_norm(1.0, 0.0, 1e-5)?.linear(&mix, 0.0)?.reshape([2, 3, 2, 4])?.swap_axes(1, 2)?;
    let x = x + heads
        .attention(&heads, &heads, Attention::new().causal(0))?
        .swap_axes(1, 2)?
        .reshape([2, 3, 8])?;
    let x = &x + x.linear(&widen, 0.5)?.gelu();
    let gradients = x.square().mean().backward()?;
    let ranked = x.value().sort(-1)?.cumsum(-1)?;
    Ok(vec![
        x.value().clone(),
        ranked,
        gradients.of(&table)?,
        gradients.of(&mix)?,
        gradients.of(&widen)?,
    ])
}

fn convolutions<B: Backend>(on: &B) -> Results<B> {
    let mut draw = draws(on);
    let (images, filters, biases) = (draw(&[2, 4, 5, 5])?, draw(&[4, 2, 3, 3])?, draw(&[4])?);
    let x = images.conv2d(&filters, &biases, Conv::new().padding(1).stride(2).groups(2))?;
    Ok(vec![x.avg_pool2d(Pool::new(2))?, x.conv_transpose2d(&filters, 0.0, Conv::new())? / 8.0, x])
}

/// The parameters after two steps.
fn training<B: Backend>(on: &B) -> Results<B> {
    let mut draw = draws(on);
    let images = Var::constant(draw(&[4, 1, 6, 6])?);
    let mut p = Parameters::from_iter([
        ("filters", draw(&[2, 1, 3, 3])?),
        ("weights", draw(&[3, 8])?),
        ("bias", draw(&[3])?),
    ]);
    let (labels, mut optimizer) = (array![0_i64, 2, 1, 2].to_backend(on)?, AdamW::new(0.1));
    for _ in 0..2 {
        let x = images.conv2d(&p["filters"], 0.0, Conv::new())?.relu().max_pool2d(Pool::new(2))?;
        let scores = x.reshape([4, 8])?.linear(&p["weights"], &p["bias"])?;
        optimizer.step(&mut p, &scores.cross_entropy(&labels, Losses::Mean)?.backward()?)?;
    }
    Ok(p.iter().map(|(_, it)| it.value().clone()).collect())
}
