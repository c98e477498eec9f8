//! The name of each operation of the array API standard, as a call of the public API.

use nd4j_api::{Result, SliceItem, Span};
use nd4j_blas::prelude::*;

use crate::case::{Any, Case};
use crate::offer::{Results, offer};

/// The results, or `None` if the operation is unknown for the arguments' type.
pub(crate) fn run(case: &Case, args: &[Any]) -> Option<Result<Vec<Any>>> {
    let dtype = args[usize::from(case.op == "where")].dtype();
    let axis = || case.kwarg::<isize>("axis");
    let list = |name| case.kwarg::<Vec<isize>>(name);
    let lengths = |name| case.kwarg::<Vec<usize>>(name);
    let axes = || {
        case.kwarg::<Option<Vec<isize>>>("axis")
            .unwrap_or((0..args[0].shape().len() as isize).collect())
    };
    macro_rules! reduce {
        ($array:expr, $method:ident $(, $arg:expr)?) => {
            match case.kwarg("keepdims") {
                true => $array.$method(Keep(axes()) $(, $arg)?)?,
                false => $array.$method(axes() $(, $arg)?)?,
            }
        };
    }

    offer!(case, args, dtype, Element |x| {
        "equal" => x[0].equal(&x[1])?,
        "not_equal" => x[0].not_equal(&x[1])?,
        "logical_and" => x[0].logical_and(&x[1])?,
        "logical_or" => x[0].logical_or(&x[1])?,
        "logical_xor" => x[0].logical_xor(&x[1])?,
        "all" => reduce!(x[0], all_axis),
        "any" => reduce!(x[0], any_axis),
        "count_nonzero" => reduce!(x[0], count_nonzero_axis),
        "where" => args[0].view::<bool>()?.select(&x[0], &x[1])?,
        "nonzero" => x[0].nonzero()?,
        "unique_values" => x[0].unique(),
        "reshape" => x[0].reshape(list("shape"))?,
        "permute_dims" => x[0].permute(list("axes"))?,
        "flip" => x[0].flip(axis())?,
        "roll" => x[0].roll(axis(), case.kwarg::<isize>("shift"))?,
        "concat" => concat(axis(), &x)?,
        "stack" => stack(axis(), &x)?,
        "tile" => x[0].tile(lengths("repetitions"))?,
        "repeat" => x[0].repeat(axis(), case.kwarg("repeats"))?,
        "broadcast_to" => x[0].broadcast_to(lengths("shape"))?,
        "expand_dims" => x[0].expand_dims(axis())?,
        "squeeze" => x[0].squeeze(axis())?,
        "tril" => x[0].tril(case.kwarg("k"))?,
        "triu" => x[0].triu(case.kwarg("k"))?,
        "diagonal" => x[0].diagonal(case.kwarg("offset"))?,
        "slice" => x[0].slice(slices(case))?,
        "take" => x[0].take(axis(), args[1].view::<i64>()?)?,
        "take_along_axis" => x[0].take_along_axis(axis(), args[1].view::<i64>()?)?,
        "mask_select" => x[0].masked_select(args[1].view::<bool>()?)?,
    });
    offer!(case, args, dtype, Number |x| {
        "add" => x[0].try_add(&x[1])?,
        "subtract" => x[0].try_sub(&x[1])?,
        "multiply" => x[0].try_mul(&x[1])?,
        "divide" => x[0].try_div(&x[1])?,
        "pow" => x[0].pow(&x[1])?,
        "abs" => x[0].abs(),
        "negative" => x[0].negative(),
        "sign" => x[0].sign(),
        "square" => x[0].square(),
        "sum" => reduce!(x[0], sum_axis),
        "prod" => reduce!(x[0], prod_axis),
        "cumulative_sum" => x[0].cumsum(axis())?,
        "cumulative_prod" => x[0].cumprod(axis())?,
        "matmul" => x[0].matmul(&x[1])?,
        "tensordot" => {
            let [left, right] = case.kwarg::<[Vec<isize>; 2]>("axes");
            x[0].tensordot(&x[1], left, right)?
        },
        "einsum" => einsum(&case.kwarg::<String>("subscripts"), &x)?,
    });
    offer!(case, args, dtype, Ordered |x| {
        "less" => x[0].less(&x[1])?,
        "less_equal" => x[0].less_equal(&x[1])?,
        "greater" => x[0].greater(&x[1])?,
        "greater_equal" => x[0].greater_equal(&x[1])?,
        "maximum" => x[0].maximum(&x[1])?,
        "minimum" => x[0].minimum(&x[1])?,
        "clip" => x[0].clip(&x[1], &x[2])?,
        "min" => reduce!(x[0], min_axis),
        "max" => reduce!(x[0], max_axis),
        "argmax" => x[0].argmax_axis(axis())?,
        "argmin" => x[0].argmin_axis(axis())?,
        "sort" => x[0].sort(axis())?,
        "argsort" => x[0].argsort(axis())?,
        "searchsorted" => match &*case.kwarg::<String>("side") {
            "left" => x[0].searchsorted(&x[1], SearchSide::Left)?,
            _ => x[0].searchsorted(&x[1], SearchSide::Right)?,
        },
    });
    offer!(case, args, dtype, RealNumber |x| {
        "remainder" => x[0].remainder(&x[1])?,
        "floor_divide" => x[0].floor_divide(&x[1])?,
    });
    offer!(case, args, dtype, Bitwise |x| {
        "bitwise_and" => x[0].bitwise_and(&x[1])?,
        "bitwise_or" => x[0].bitwise_or(&x[1])?,
        "bitwise_xor" => x[0].bitwise_xor(&x[1])?,
    });
    offer!(case, args, dtype, Inexact |x| {
        "round" => x[0].round(),
        "isnan" => x[0].is_nan(),
        "isinf" => x[0].is_infinite(),
        "isfinite" => x[0].is_finite(),
        "sqrt" => x[0].sqrt(),
        "reciprocal" => x[0].reciprocal(),
        "conj" => x[0].conj(),
        "angle" => x[0].arg(),
        "exp" => x[0].exp(),
        "expm1" => x[0].expm1(),
        "log" => x[0].log(),
        "log1p" => x[0].log1p(),
        "log2" => x[0].log2(),
        "log10" => x[0].log10(),
        "sin" => x[0].sin(),
        "cos" => x[0].cos(),
        "tan" => x[0].tan(),
        "asin" => x[0].asin(),
        "acos" => x[0].acos(),
        "atan" => x[0].atan(),
        "sinh" => x[0].sinh(),
        "cosh" => x[0].cosh(),
        "tanh" => x[0].tanh(),
        "asinh" => x[0].asinh(),
        "acosh" => x[0].acosh(),
        "atanh" => x[0].atanh(),
        "mean" => reduce!(x[0], mean_axis),
        "var" => reduce!(x[0], var_axis, case.kwarg("correction")),
        "std" => reduce!(x[0], std_axis, case.kwarg("correction")),
        "vector_norm" => reduce!(x[0], vector_norm_axis, case.kwarg("ord")),
        "fft" => x[0].fft(axis())?,
        "ifft" => x[0].ifft(axis())?,
        "irfft" => x[0].irfft(FftAxes::new(axis()).len(case.kwarg::<usize>("n")))?,
    });
    offer!(case, args, dtype, Float |x| {
        "ceil" => x[0].ceil(),
        "floor" => x[0].floor(),
        "trunc" => x[0].trunc(),
        "signbit" => x[0].signbit(),
        "sigmoid" => x[0].sigmoid(),
        "erf" => x[0].erf(),
        "lgamma" => x[0].lgamma(),
        "digamma" => x[0].digamma(),
        "atan2" => x[0].atan2(&x[1])?,
        "hypot" => x[0].hypot(&x[1])?,
        "copysign" => x[0].copysign(&x[1])?,
        "logaddexp" => x[0].logaddexp(&x[1])?,
        "softmax" => x[0].softmax(axis())?,
        "logsumexp" => x[0].logsumexp_axis(axis())?,
        "rfft" => x[0].rfft(axis())?,
    });
    offer!(case, args, dtype, ComplexNumber |x| {
        "real" => x[0].real(),
        "imag" => x[0].imag(),
    });
    offer!(case, args, dtype, BlasElement |x| {
        "det" => x[0].det()?,
        "inv" => x[0].inv()?,
        "slogdet" => x[0].slogdet()?,
        "solve" => x[0].solve(&x[1])?,
        "cholesky" => x[0].cholesky()?.into_lower(),
        "eigvalsh" => x[0].eigvalsh()?,
        "svdvals" => x[0].svdvals()?,
        "pinv" => x[0].pinv()?,
        "lstsq" => x[0].lstsq(&x[1])?,
    });
    None
}

pub(crate) fn slices(case: &Case) -> Vec<SliceItem> {
    let spans = case.kwarg::<Vec<(Option<isize>, Option<isize>, isize)>>("slices");
    spans.into_iter().map(|(start, end, step)| Span::new(start, end).step(step).into()).collect()
}
