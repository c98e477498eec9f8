//! A `grad` gives the gradients of the operation that it is `of`, from that of its result, which comes last.

use nd4j_autodiff::prelude::*;

use crate::case::{Any, Case};
use crate::networks::{attention, conv, losses, pair, pool};
use crate::operations::slices;

/// The results, or `None` if this is no gradient.
pub(crate) fn run(case: &Case, args: &[Any]) -> Option<Result<Vec<Any>>> {
    let is_single = args.last()?.dtype() == f32::DTYPE;
    let gradients = if is_single { gradients::<f32> } else { gradients::<f64> };
    (case.op == "grad").then(|| gradients(case, args))
}

fn gradients<T: Float + BlasElement>(case: &Case, args: &[Any]) -> Result<Vec<Any>> {
    // A clone keeps the argument's arrangement.
    let mut floats = Vec::from_iter(args.iter().filter_map(|it| it.clone().into_typed::<T>().ok()));
    let arriving = floats.pop().expect("a gradient arrives");
    let x = Vec::from_iter(floats.into_iter().map(Var::new));
    let all = forward(case, args, &x)?.backward_with(arriving)?;
    x.iter().map(|it| all.of(it).map(Any::from)).collect()
}

fn forward<T: Float + BlasElement>(case: &Case, args: &[Any], x: &[Var<T>]) -> Result<Var<T>> {
    let axis = || case.kwarg::<isize>("axis");
    let list = |name| case.kwarg::<Vec<isize>>(name);
    let eps = || case.kwarg::<f64>("eps");
    let indices = |at: usize| args[at].view::<i64>();
    macro_rules! reduce {
        ($method:ident $(, $arg:expr)?) => {
            match case.kwarg("keepdims") {
                true => x[0].$method(Keep(list("axis")) $(, $arg)?)?,
                false => x[0].$method(list("axis") $(, $arg)?)?,
            }
        };
    }

    Ok(match &*case.kwarg::<String>("of") {
        "negative" => -&x[0],
        "square" => x[0].square(),
        "exp" => x[0].exp(),
        "expm1" => x[0].expm1(),
        "sin" => x[0].sin(),
        "cos" => x[0].cos(),
        "tanh" => x[0].tanh(),
        "sinh" => x[0].sinh(),
        "atan" => x[0].atan(),
        "erf" => x[0].erf(),
        "sigmoid" => x[0].sigmoid(),
        "sqrt" => x[0].sqrt(),
        "reciprocal" => x[0].reciprocal(),
        "log" => x[0].log(),
        "log1p" => x[0].log1p(),
        "lgamma" => x[0].lgamma(),
        "abs" => x[0].abs(),
        "relu" => x[0].relu(),
        "add" => &x[0] + &x[1],
        "subtract" => &x[0] - &x[1],
        "multiply" => &x[0] * &x[1],
        "divide" => &x[0] / &x[1],
        "pow" => x[0].pow(&x[1])?,
        "atan2" => x[0].atan2(&x[1])?,
        "hypot" => x[0].hypot(&x[1])?,
        "logaddexp" => x[0].logaddexp(&x[1])?,
        "maximum" => x[0].maximum(&x[1])?,
        "where" => Var::select(&args[0].clone().into_typed()?, &x[0], &x[1])?,

        "sum" => reduce!(sum_axis),
        "mean" => reduce!(mean_axis),
        "max" => reduce!(max_axis),
        "prod" => reduce!(prod_axis),
        "var" => reduce!(var_axis, case.kwarg("correction")),
        "softmax" => x[0].softmax(axis())?,
        "logsumexp" => x[0].logsumexp_axis(axis())?,
        "cumulative_sum" => x[0].cumsum(axis())?,

        "reshape" => x[0].reshape(list("shape"))?,
        "permute_dims" => x[0].permute(list("axes"))?,
        "broadcast_to" => x[0].broadcast_to(case.kwarg::<Vec<usize>>("shape"))?,
        "slice" => x[0].slice(slices(case))?,
        "concat" => Var::concat(axis(), x)?,
        "take" => x[0].take(axis(), indices(1)?)?,
        "take_along_axis" => x[0].take_along_axis(axis(), indices(1)?)?,

        "matmul" => x[0].matmul(&x[1])?,
        "einsum" => Var::einsum(&case.kwarg::<String>("subscripts"), x)?,
        "solve" => x[0].solve(&x[1])?,
        "inv" => x[0].inv()?,
        "det" => x[0].det()?,
        "cholesky" => x[0].cholesky()?.into_lower(),

        "linear" => x[0].linear(&x[1], &x[2])?,
        "conv1d" => x[0].conv1d(&x[1], &x[2], conv(case))?,
        "conv2d" => x[0].conv2d(&x[1], &x[2], conv(case))?,
        "conv_transpose2d" => {
            let options = conv(case).output_padding(pair(case, "output_padding"));
            x[0].conv_transpose2d(&x[1], &x[2], options)?
        }
        "max_pool2d" => x[0].max_pool2d(pool(case))?,
        "avg_pool2d" => {
            x[0].avg_pool2d(pool(case).count_padding(case.kwarg("count_include_pad")))?
        }
        "adaptive_avg_pool2d" => x[0].adaptive_avg_pool2d(pair(case, "output_size"))?,
        "layer_norm" => x[0].layer_norm(&x[1], &x[2], eps())?,
        "rms_norm" => x[0].rms_norm(&x[1], eps())?,
        "group_norm" => x[0].group_norm(case.kwarg("num_groups"), &x[1], &x[2], eps())?,
        "batch_norm" => x[0].batch_norm_training(&x[1], &x[2], eps())?,
        "local_response_norm" => {
            let [alpha, beta, k] = ["alpha", "beta", "k"].map(|name| case.kwarg(name));
            x[0].local_response_norm(case.kwarg("size"), alpha, beta, k)?
        }
        "gelu" if case.kwarg::<String>("approximate") == "tanh" => x[0].gelu_tanh(),
        "gelu" => x[0].gelu(),
        "silu" => x[0].silu(),
        "softplus" => x[0].softplus(),
        "elu" => x[0].elu(1.0),
        "prelu" => x[0].prelu(&x[1])?,
        "log_softmax" => x[0].log_softmax(case.kwarg::<isize>("dim"))?,
        "embedding" => x[0].embedding(indices(0)?)?,
        "cross_entropy" => x[0].cross_entropy(indices(1)?, losses(case))?,
        "scaled_dot_product_attention" => {
            let mask = args[3].view::<bool>().ok();
            x[0].attention(&x[1], &x[2], attention(case, &mask))?
        }
        other => panic!("the gradient of {other} is unknown"),
    })
}
