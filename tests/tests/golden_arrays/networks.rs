//! The names of `torch.nn.functional`, as calls of the public API.

use nd4j_blas::prelude::*;
use serde_json::Value;

use crate::case::{Any, Case};
use crate::offer::{Results, offer};

/// The results, or `None` if the operation is unknown for the arguments' type.
pub(crate) fn run(case: &Case, args: &[Any]) -> Option<Result<Vec<Any>>> {
    let dtype = args[usize::from(case.op == "embedding")].dtype();
    let eps = || case.kwarg::<f64>("eps");
    let response = || (case.kwarg("size"), ["alpha", "beta", "k"].map(|name| case.kwarg(name)));
    let mask = args.get(3).and_then(|it| it.view::<bool>().ok());

    offer!(case, args, dtype, Float |x| {
        "linear" => x[0].linear(&x[1], &x[2])?,
        "conv1d" => x[0].conv1d(&x[1], &x[2], conv(case))?,
        "conv2d" => x[0].conv2d(&x[1], &x[2], conv(case))?,
        "conv_transpose2d" => x[0].conv_transpose2d(&x[1], &x[2], conv(case).output_padding(pair(case, "output_padding")))?,
        "max_pool2d" => x[0].max_pool2d(pool(case))?,
        "avg_pool2d" => x[0].avg_pool2d(pool(case).count_padding(case.kwarg("count_include_pad")))?,
        "adaptive_avg_pool2d" => x[0].adaptive_avg_pool2d(pair(case, "output_size"))?,
        "layer_norm" => x[0].layer_norm(&x[1], &x[2], eps())?,
        "rms_norm" => x[0].rms_norm(&x[1], eps())?,
        "group_norm" => x[0].group_norm(case.kwarg("num_groups"), &x[1], &x[2], eps())?,
        "batch_norm" => match &x[3..] {
            [mean, variance] => x[0].batch_norm(mean, variance, &x[1], &x[2], eps())?,
            _ => x[0].batch_norm_training(&x[1], &x[2], eps())?,
        },
        "local_response_norm" => {
            let (size, [alpha, beta, k]) = response();
            x[0].local_response_norm(size, alpha, beta, k)?
        },
        "gelu" => if case.kwarg::<String>("approximate") == "tanh" { x[0].gelu_tanh() } else { x[0].gelu() },
        "silu" => x[0].silu(),
        "softplus" => x[0].softplus(),
        "elu" => x[0].elu(1.0),
        "prelu" => x[0].prelu(&x[1])?,
        "log_softmax" => x[0].log_softmax(case.kwarg::<isize>("dim"))?,
        "embedding" => x[0].embedding(args[0].view::<i64>()?)?,
        "cross_entropy" => x[0].cross_entropy(args[1].view::<i64>()?, losses(case))?,
        "scaled_dot_product_attention" => x[0].attention(&x[1], &x[2], attention(case, &mask))?,
    });
    offer!([i8 u8] (case, args, dtype, x, {
        "matmul_widening" => match args[1].view::<i8>() {
            Ok(signed) => x[0].matmul_widening(&signed)?,
            Err(_) => x[0].matmul_widening(&args[1].view::<u8>()?)?,
        },
    }));
    None
}

/// A keyword that is one number or two.
pub(crate) fn pair(case: &Case, name: &str) -> [usize; 2] {
    if case.kwarg::<Value>(name).is_array() { case.kwarg(name) } else { [case.kwarg(name); 2] }
}

pub(crate) fn conv(case: &Case) -> Conv {
    let [stride, padding, dilation] =
        ["stride", "padding", "dilation"].map(|name| pair(case, name));
    Conv::new().stride(stride).padding(padding).dilation(dilation).groups(case.kwarg("groups"))
}

pub(crate) fn pool(case: &Case) -> Pool {
    let [size, stride, padding] = ["kernel_size", "stride", "padding"].map(|name| pair(case, name));
    Pool::new(size).stride(stride).padding(padding).ceil_mode(case.kwarg("ceil_mode"))
}

pub(crate) fn losses(case: &Case) -> Losses {
    match &*case.kwarg::<String>("reduction") {
        "mean" => Losses::Mean,
        "sum" => Losses::Sum,
        _ => Losses::Each,
    }
}

pub(crate) fn attention<'a>(
    case: &Case,
    mask: &'a Option<NdView<'_, bool, Cpu>>,
) -> Attention<'a, Cpu> {
    let options =
        if case.kwarg("is_causal") { Attention::new().causal(0) } else { Attention::new() };
    mask.iter().fold(options, |options, mask| options.mask(mask))
}
