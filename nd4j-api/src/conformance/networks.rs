//! The suite for the kinds of networks, whose lowerings are their reference.

use super::sample::Values;
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::backend::{Engine, Input, ReduceOp};
use crate::nn::weights::{Filters, pack};
use crate::nn::{Conv, Norm, Pool, attention, conv, linear, norm, pool};
use crate::ops::matmul::widening;
use crate::untyped::Lazy;
use crate::{DataType, Result};

use DataType::{BF16, Bool, F16, F32, F64, I8, U8};

type Work<'f> = &'f dyn for<'a> Fn(Vec<Lazy<'a>>) -> Result<Lazy<'a>>;

/// Checks what `work` makes of operands of these types and shapes.
fn check(
    trial: &mut Trial<'_>,
    name: &str,
    forms: &[(DataType, &[usize])],
    tolerance: Tolerance,
    work: Work<'_>,
) -> Result<()> {
    let operands =
        forms.iter().map(|&(dtype, shape)| trial.operand(dtype, shape, Values::Moderate));
    let operands = operands.collect::<Result<Vec<_>>>()?;
    trial.check(name, &operands, tolerance, &|engine: &dyn Engine, inputs: &[Input<'_>]| {
        work(inputs.iter().map(|input| Lazy::new(engine, input)).collect())?.eval()
    })
}

/// The second of `operands` as weights. Those of 8 bits take the third as their scales too.
fn filters<'a>(operands: &[Lazy<'a>], is_packed: bool) -> Result<Filters<'a>> {
    let mut filters = Filters::plain(operands[1].clone());
    if is_packed {
        filters.values = operands[1].beside(pack(&operands[1])?);
    }
    filters.scales = (operands[1].dtype() == I8).then(|| operands[2].clone());
    Ok(filters)
}

pub(super) fn networks(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(|dtype| matches!(dtype, F32 | F64)) {
        let stored =
            trial.types_where(|it| it == dtype || dtype == F32 && matches!(it, F16 | BF16 | I8));
        for weights in stored {
            products(trial, dtype, weights)?;
        }
        for (size, op) in [(2, ReduceOp::Max), (3, ReduceOp::Sum), (7, ReduceOp::Max)] {
            let options = Pool::new(size).stride(2).padding(1).ceil_mode(true);
            check(
                trial,
                &format!("{op:?} over {options:?}"),
                &[(dtype, &[2, 3, 8, 9])],
                Tolerance::Absolute(2.0),
                &|it| pool::pool(it[0].clone(), op, options, 2),
            )?;
            check(
                trial,
                &format!("the gradient of maxima over {options:?}"),
                &[(dtype, &[2, 3, 8, 9])],
                Tolerance::Absolute(2.0),
                &|it| {
                    pool::max_backward(
                        pool::pool(it[0].clone(), op, options, 2)?,
                        it[0].clone(),
                        options,
                    )
                },
            )?;
        }
        for (kind, len) in [(Norm::Layer, 1), (Norm::Layer, 77), (Norm::Rms, 77)] {
            let forms = [(dtype, &[5, len][..]), (dtype, &[len]), (dtype, &[len])];
            check(
                trial,
                &format!("{kind:?} normalisation"),
                &forms,
                Tolerance::Absolute(64.0),
                &|it| norm::norm(it[0].clone(), kind, [it[1].clone(), it[2].clone()], 1e-3),
            )?;
        }
        for (queries, keys, causal, mask) in
            [(1, 9, None, None), (21, 110, Some(90), Some(dtype)), (19, 7, None, Some(Bool))]
        {
            let shapes = [[4, queries, 5], [2, keys, 5], [2, keys, 7], [1, queries, keys]];
            let forms = Vec::from_iter(
                [dtype; 3].into_iter().chain(mask).zip(shapes.iter().map(|it| &it[..])),
            );
            check(
                trial,
                &format!("attention, causal from {causal:?}"),
                &forms,
                Tolerance::Absolute(256.0),
                &|it| {
                    attention::Plan::new(
                        [0, 1, 2].map(|at| it[at].clone()),
                        it.get(3).cloned(),
                        None,
                        causal,
                    )?
                    .forward()
                },
            )?;
        }
    }
    let narrow = trial.types_where(|dtype| matches!(dtype, I8 | U8 | F16 | BF16));
    let pairs = narrow.iter().flat_map(|&a| narrow.iter().map(move |&b| (a, b)));
    for (a, b) in pairs.filter(|&(a, b)| a == b || a.size() + b.size() == 2) {
        for [m, k, n] in [[1, 70, 37], [37, 70, 1], [17, 67, 35]] {
            let forms = [(a, &[2, m, k][..]), (b, &[k, n])];
            check(trial, "a widening product", &forms, Tolerance::Equal, &|it| {
                Ok(it[0].beside(widening(it[0].engine, it[0].input(), it[1].input())?))
            })?;
        }
    }
    Ok(())
}

/// Linear layers and convolutions, whose sums are exact.
fn products(trial: &mut Trial<'_>, dtype: DataType, weights: DataType) -> Result<()> {
    for [m, k, n] in [[1, 37, 70], [2, 9, 3], [11, 20, 35]] {
        let (forms, is_packed) =
            ([(dtype, &[m, k][..]), (weights, &[n, k]), (dtype, &[n])], trial.rng.bool());
        check(
            trial,
            &format!("a linear layer, packed: {is_packed}"),
            &forms,
            Tolerance::Absolute(2.0),
            &|it| linear::linear(it[0].clone(), filters(&it, is_packed)?, it[2].clone()),
        )?;
    }
    let plain = Conv::new();
    for (shape, options) in [
        ([18, 6, 3, 2], plain.stride([2, 1]).padding([2, 0]).dilation([1, 2])),
        ([4, 3, 1, 1], plain.stride(2).groups(2)),
        ([6, 1, 3, 3], plain.padding(1).groups(6)),
    ] {
        let (forms, is_packed) = (
            [(dtype, &[2, 6, 5, 7][..]), (weights, &shape), (dtype, &shape[..1])],
            trial.rng.bool(),
        );
        check(
            trial,
            &format!("{options:?}, packed: {is_packed}"),
            &forms,
            Tolerance::Absolute(2.0),
            &|it| conv::conv(it[0].clone(), filters(&it, is_packed)?, it[2].clone(), options, 2),
        )?;
    }
    // Its windows start inside the image, and its outputs have gaps.
    let forms = [(dtype, &[1, 4, 3, 4][..]), (weights, &[4, 4, 3, 2]), (dtype, &[4])];
    check(trial, "a transposed convolution", &forms, Tolerance::Absolute(2.0), &|it| {
        conv::conv_transpose(
            it[0].clone(),
            Filters::plain(it[1].clone()),
            it[2].clone(),
            plain.stride(2).padding([3, 0]).output_padding(1),
            2,
        )
    })
}
