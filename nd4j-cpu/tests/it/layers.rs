//! The layers' kernels beside plain loops, on both sides of each switch.

use fastrand::Rng;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{CpuAtLevel, Result};

use crate::samples::{Sample, bits, levels, small};

type On<T> = NdArray<T, CpuAtLevel>;

/// Some values in an awkward layout, or with the second axis last in memory.
fn sample<T: Element>(rng: &mut Rng, shape: &[usize], value: fn(&mut Rng) -> T) -> Sample<T> {
    let mut sample = Sample::writable(rng, shape, value);
    if let (&[images, channels, rows, columns], true) = (shape, rng.bool()) {
        let last =
            nd4j_cpu::Layout::dense([images, rows, columns, channels], Order::RowMajor).unwrap();
        let strides = [0, 3, 1, 2].map(|axis| last.strides()[axis]);
        sample.layout = nd4j_cpu::Layout::new(shape, &strides, 0).unwrap();
    }
    sample
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Calls `$check` with the `$weights` in each form that keeps their small whole numbers.
macro_rules! in_each_form {
    ($weights:expr, |$form:ident| $check:expr) => {{
        let (plain, steps) = ($weights, $weights.cast::<i8>());
        let scales = plain.backend().full([plain.shape()[0]], 0.5_f32)?;
        in_each_form!(@ $form, $check, plain.view(), plain.cast::<f16>(), plain.cast::<bf16>());
        for $form in [Packed::new(&plain)?, Packed::new(&plain.cast::<f16>())?, Packed::new(&plain.cast::<bf16>())?, Packed::scaled(&(steps * 2), &scales)?] {
            $check;
        }
    }};
    (@ $form:ident, $check:expr, $($value:expr),*) => {$({ let $form = $value; $check; })*};
}

#[test]
fn linear_layers_are_exact_on_whole_numbers() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    #[rustfmt::skip]
    let sizes = [
        [1, 1, 1], [1, 4100, 3], [2, 37, 150], [1, 530, 65], [3, 513, 17], [4, 16, 16], [5, 1030, 8],
        [7, 9, 33], [13, 3, 130], [400, 5, 17], [800, 6, 35], [3, 0, 2], [0, 2, 2],
    ];
    for [rows, terms, outputs] in
        sizes.into_iter().flat_map(|it| [it; 2]).filter(|it| !it.contains(&0))
    {
        let [x, w, b] = [&[rows, terms][..], &[outputs, terms], &[outputs]]
            .map(|it| sample::<f32>(rng, it, small));
        let want = (x.on(&Cpu).matmul(&w.on(&Cpu).t())? + b.on(&Cpu)).to_vec();
        for on in levels() {
            let (x, w, b, label) = (x.on(&on), w.on(&on), b.on(&on), (rows, terms, outputs, on));
            in_each_form!(w.view(), |w| assert!(x.linear(&w, &b)?.to_vec() == want, "{label:?}"));
            let (x, w, b) = (x.cast::<f64>(), w.cast::<f64>(), b.cast::<f64>());
            for got in [x.linear(&w, &b)?, x.linear(&Packed::new(&w)?, &b)?] {
                assert!(got.cast::<f32>().to_vec() == want, "{label:?}");
            }
        }
    }
    for [rows, terms, outputs] in sizes.into_iter().filter(|it| it.contains(&0)) {
        let weights = Packed::new(&Array::<f32>::ones([outputs, terms])?)?;
        assert_eq!(
            Array::<f32>::ones([rows, terms])?.linear(&weights, 2.0)?,
            Array::full([rows, outputs], 2.0)?
        );
    }
    Ok(())
}

#[derive(Clone, Copy, Debug)]
struct Slide {
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
    groups: usize,
}

/// Visits the positions of each term's input, weight and result.
fn for_each_term(how: Slide, [x, w, y]: [&[usize]; 3], mut visit: impl FnMut([usize; 3])) {
    for result in 0..y.iter().product() {
        let (image, output) = (result / (y[1] * y[2] * y[3]), result / (y[2] * y[3]) % y[1]);
        let at = [result / y[3] % y[2], result % y[3]];
        for tap in 0..w[2] * w[3] {
            let place = |axis: usize| {
                (at[axis] * how.stride[axis] + [tap / w[3], tap % w[3]][axis] * how.dilation[axis])
                    .wrapping_sub(how.padding[axis])
            };
            let (row, column, first) = (place(0), place(1), output / (y[1] / how.groups) * w[1]);
            for channel in (0..w[1]).filter(|_| row < x[2] && column < x[3]) {
                let input = ((image * x[1] + first + channel) * x[2] + row) * x[3] + column;
                visit([input, (output * w[1] + channel) * w[2] * w[3] + tap, result]);
            }
        }
    }
}

#[test]
fn convolutions_and_their_gradients_are_exact_on_whole_numbers() -> Result<()> {
    for seed in 0..48 {
        let rng = &mut Rng::with_seed(seed);
        // Each group's channels and outputs, the groups, and the longest side.
        #[rustfmt::skip]
        let [channels, outputs, groups, side] = [
            [3, 17, 1, 20], [70, 5, 1, 5], [4, 16, 2, 9], [2, 35, 1, 12], [1, 1, 19, 14], [1, 2, 3, 24],
            [1, 3, 2, 36], [5, 3, 3, 8], [1, 1, 1, 70], [9, 33, 1, 2], [1, 1, 33, 4], [2, 2, 1, 40],
        ][seed as usize % 12];
        let mut pair = |choices: &[usize]| [(); 2].map(|()| pick(rng, choices));
        let (size, stride) =
            (pair(&[1, 2, 3, 3]), if seed < 24 { [1, 1] } else { pair(&[1, 2, 3]) });
        let how =
            Slide { stride, padding: pair(&[0, 0, 1, 4]), dilation: pair(&[1, 1, 2]), groups };
        let [rows, columns] = [0, 1]
            .map(|axis| rng.usize(side / 2..=side).max((size[axis] - 1) * how.dilation[axis] + 1));
        let count = |axis: usize, len: usize| {
            (len + 2 * how.padding[axis] - (size[axis] - 1) * how.dilation[axis] - 1) / stride[axis]
                + 1
        };
        let images = rng.usize(1..=3);
        let shapes = [
            [images, channels * groups, rows, columns],
            [outputs * groups, channels, size[0], size[1]],
            [images, outputs * groups, count(0, rows), count(1, columns)],
        ];
        let samples = shapes.map(|it| sample::<f32>(rng, &it, small));
        let [x, w, y] = samples.each_ref().map(|it| it.on(&Cpu).to_vec());
        let [mut of_x, mut of_w, mut want] = [&x, &w, &y].map(|it| vec![0.0; it.len()]);
        for_each_term(how, shapes.each_ref().map(|it| &it[..]), |[i, j, k]| {
            want[k] += x[i] * w[j];
            of_x[i] += w[j] * y[k];
            of_w[j] += x[i] * y[k];
        });
        let options =
            Conv::new().stride(stride).padding(how.padding).dilation(how.dilation).groups(groups);
        for on in levels() {
            let ([x, w, y], label) =
                (samples.each_ref().map(|it| it.on(&on)), (seed, shapes, how, on));
            in_each_form!(w.view(), |w| assert!(
                (x.conv2d(&w, 3.0, options)? - 3.0).to_vec() == want,
                "{label:?}"
            ));
            let wide = x.cast::<f64>().conv2d(&Packed::new(&w.cast::<f64>())?, 0.0, options)?;
            assert!(wide.cast::<f32>().to_vec() == want, "{label:?}");
            assert!(
                y.conv_backward_input(shapes[0], &Packed::new(&w)?, options)?.to_vec() == of_x,
                "{label:?}"
            );
            assert!(y.conv_backward_weight(&x, shapes[1], options)?.to_vec() == of_w, "{label:?}");
        }
    }
    Ok(())
}

#[test]
fn packed_filters_of_three_by_three_agree_with_plain_ones() -> Result<()> {
    let rng = &mut Rng::with_seed(5);
    for (images, outputs, padding) in [
        ([1, 32, 7, 7], 32, [1, 1]),
        ([3, 40, 11, 12], 35, [0, 1]),
        ([1, 136, 7, 9], 33, [1, 0]),
        ([1, 32, 7, 131], 32, [1, 3]),
        ([1, 32, 6, 9], 32, [1, 1]),
        ([1, 36, 8, 8], 32, [1, 1]),
        ([2, 32, 8, 7], 80, [1, 1]),
    ] {
        let [x, w, b] = [&images[..], &[outputs, images[1], 3, 3], &[outputs]]
            .map(|it| sample::<f32>(rng, it, small));
        let options = Conv::new().padding(padding);
        for on in levels() {
            let (mut x, w, b) = (x.on(&on), w.on(&on), b.on(&on));
            for corner in [1.0, f32::INFINITY].into_iter().take(if outputs == 33 { 2 } else { 1 }) {
                x[[0, 1, 2, 3]] = corner;
                let (plain, packed) =
                    (x.conv2d(&w, &b, options)?, x.conv2d(&Packed::new(&w)?, &b, options)?);
                assert!(bits(&(plain + 0.0)) == bits(&(packed + 0.0)), "{images:?} on {on:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn an_infinite_input_reaches_only_its_own_windows() -> Result<()> {
    for groups in [1, 3] {
        let mut x = Array::<f32>::zeros([1, 3, 20, 20])?;
        x[[0, 2, 19, 0]] = f32::INFINITY;
        let y = x.conv2d(
            &Array::<f32>::ones([3, 3 / groups, 3, 3])?,
            0.0,
            Conv::new().padding(1).groups(groups),
        )?;
        assert_eq!((y.count_nonzero(), y.min()?), (4 * 3 / groups, 0.0));
    }
    Ok(())
}

#[test]
fn widening_products_are_exact() -> Result<()> {
    fn check<A: Element + Narrow<Wide = W>, B: Narrow<Wide = W>, W: Number>(
        rng: &mut Rng,
        [m, k, n]: [usize; 3],
        value: fn(&mut Rng) -> i32,
    ) -> Result<()> {
        let (a, b) = (
            Sample::writable(rng, &[m, k], |rng| value(rng).cast::<A>()),
            Sample::writable(rng, &[k, n], |rng| value(rng).cast::<B>()),
        );
        let want = a.on(&Cpu).cast::<f64>().matmul(&b.on(&Cpu).cast())?.to_vec();
        for on in levels() {
            let got = a.on(&on).matmul_widening(&b.on(&on))?.cast::<f64>().to_vec();
            assert!(got == want, "{:?}", (A::DTYPE, B::DTYPE, m, k, n, on));
        }
        Ok(())
    }
    let rng = &mut Rng::with_seed(2);
    for sizes in [
        [1, 1, 1],
        [1, 301, 40],
        [40, 301, 1],
        [3, 2051, 17],
        [17, 7, 35],
        [20, 66, 16],
        [810, 5, 18],
    ] {
        let extreme: fn(&mut Rng) -> i32 = |rng| pick(rng, &[-128, -128, 127, 255, 255, 1]);
        check::<i8, i8, _>(rng, sizes, extreme)?;
        check::<u8, i8, _>(rng, sizes, extreme)?;
        check::<i8, u8, _>(rng, sizes, extreme)?;
        check::<u8, u8, _>(rng, sizes, extreme)?;
        check::<f16, f16, _>(rng, sizes, small)?;
        check::<bf16, bf16, _>(rng, sizes, small)?;
        check::<bf16, f16, _>(rng, sizes, small)?;
    }
    Ok(())
}

#[test]
fn attention_agrees_with_a_whole_softmax() -> Result<()> {
    let rng = &mut Rng::with_seed(3);
    #[rustfmt::skip]
    let cases = [
        (1, 140, Some(139), 1.0), (3, 5, None, 1.0), (4, 1, None, 1.0), (17, 132, None, 1.0), (40, 133, Some(93), 30.0),
        (70, 270, Some(3), 1.0), (260, 20, None, 1.0), (270, 270, Some(0), 30.0),
    ];
    for (number, (queries, keys, causal, scale)) in
        cases.into_iter().flat_map(|it| [it; 3]).enumerate()
    {
        let shapes = [[1, 2, queries, 3], [1, 1, keys, 3], [1, 1, keys, 7]];
        let parts = shapes.map(|it| sample::<f32>(rng, &it, |rng| rng.f32() * 4.0 - 2.0));
        // The second query sees nothing, and the third nothing in the first block of keys.
        let sees = Array::from_fn([queries, keys], |at| {
            number % 3 == 0 || at[0] != 1 && (at[0] != 2 || at[1] >= 132) && rng.u8(..4) > 0
        })?;
        let terms = sees.select(
            Array::from_fn([keys], |at| (number % 3 / 2 * at[0] % 5) as f64)?,
            f64::NEG_INFINITY,
        )?;
        let is_late =
            Array::from_fn([queries, keys], |at| causal.is_some_and(|past| at[1] > past + at[0]))?;
        let [q, k, v] = parts.each_ref().map(|it| it.on(&Cpu).cast::<f64>());
        let scores =
            is_late.select(f64::NEG_INFINITY, q.matmul(&k.swap_axes(2, 3)?)? * scale + &terms)?;
        let want = scores.softmax(-1)?.nan_to_num(0.0, 0.0, 0.0).matmul(&v)?;
        for on in levels() {
            let (sees, terms) = (
                on.from_vec(sees.shape(), sees.to_vec())?,
                on.from_vec(terms.shape(), terms.to_vec())?,
            );
            let plain = causal.into_iter().fold(Attention::new().scale(scale), Attention::causal);
            let options = [plain.clone(), plain.clone().mask(&sees), plain.mask(&terms)];
            let [q, k, v]: [On<f32>; 3] = parts.each_ref().map(|it| it.on(&on));
            let single = q.attention(&k, &v, options[number % 3].clone())?.cast::<f64>();
            let double =
                q.cast::<f64>().attention(&k.cast(), &v.cast(), options[number % 3].clone())?;
            for (got, bound) in [(single, 3e-6 * scale), (double, 1e-14 * scale)] {
                let error = (Array::from_vec(got.shape(), got.to_vec())? - &want).abs().max()?;
                assert!(error <= bound, "case {number} is off by {error} on {on:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn layer_normalisation_keeps_its_digits_far_from_zero() -> Result<()> {
    for len in [1, 31, 32, 97, 16_384, 16_385] {
        let x = Array::from_fn([2, len], |at| 4096.0 + (at[0] * at[1] % 7) as f32)?;
        let wide = x.cast::<f64>();
        let want = (&wide - wide.mean_axis(1)?.into_expanded_dims(1)?)
            / (wide.var_axis(1, 0.0)?.into_expanded_dims(1)? + 1e-5).sqrt();
        let error = (x.layer_norm(1.0, 0.0, 1e-5)?.cast::<f64>() - want).abs().max()?;
        assert!(error < 1e-5, "{len}: {error}");
    }
    Ok(())
}

#[test]
fn layers_have_the_same_bits_at_any_thread_count() -> Result<()> {
    let rng = &mut nd4j_cpu::Rng::new(4);
    let (x, w) =
        (Array::<f32>::randn([2, 8, 40, 40], rng)?, Array::<f32>::randn([40, 8, 3, 3], rng)?);
    let (wide, vector) = (Array::<f32>::randn([500, 600], rng)?, Array::<f32>::randn([600], rng)?);
    let [one, many] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| -> Result<_> {
            let all = [
                x.conv2d(&w, 0.0, Conv::new())?,
                x.conv2d(&w.slice(s![..8, ..1])?, 0.0, Conv::new().groups(8))?,
                x.attention(&x, &x, Attention::new().causal(0))?,
                vector.linear(&wide, 0.0)?,
                vector.linear(&Packed::quantized(&wide)?, 0.0)?,
                vector.slice(s![..500])?.linear(&wide.t(), 0.0)?,
                wide.layer_norm(&vector, 0.0, 1e-5)?,
            ];
            Ok(all.map(|it| bits(&it)))
        })
    });
    assert!(one? == many?);
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused_with_the_cause() -> Result<()> {
    let ones = |shape: &[usize]| Array::<f32>::ones(shape).unwrap();
    let (x, w, plain) = (ones(&[1, 4, 5, 5]), ones(&[2, 4, 3, 3]), Conv::new());
    for (result, cause) in [
        (x.linear(&ones(&[2, 4]), 0.0), "as long as the input's last axis"),
        (x.linear(&ones(&[2, 5]), ones(&[3])), "the bias must have"),
        (x.conv2d(&w, 0.0, plain.groups(0)), "in 0 equal groups"),
        (x.conv2d(&w, 0.0, plain.stride(0)), "the stride 0 is not from 1"),
        (x.conv2d(&w, 0.0, plain.padding(usize::MAX)), "the padding"),
        (x.conv2d(&w, 0.0, plain.dilation(3)), "a window of 7 does not fit"),
        (x.conv1d(&w, 0.0, plain), "[batch, channels, length]"),
        (
            x.conv_transpose2d(&ones(&[4, 1, 2, 2]), 0.0, plain.output_padding(1)),
            "neither the stride nor",
        ),
        (x.conv_backward_input([1, 4, 5, 5], &w, plain), "must have the result's shape"),
        (x.max_pool2d(Pool::new(2).padding(2)), "over half the window"),
        (x.group_norm(3, 1.0, 0.0, 0.0), "do not make 3 equal groups"),
        (x.layer_norm(1.0, 0.0, f64::NAN), "epsilon is NaN"),
        (x.attention(&w, &w, Attention::new()), "in their batch and in their last axis"),
        (x.attention(&x, &x, Attention::new().mask(&array![1])), "not of bool or floats"),
        (ones(&[3, 2]).embedding([-1]), "the id -1 is not in 0..3"),
        (ones(&[1, 2]).cross_entropy([2], Losses::Mean), "the target 2 is not in 0..2"),
        (
            Packed::quantized(&array![[1.0_f32], [f32::NAN]]).map(|_: Packed<f32, _>| x.clone()),
            "output 1 has a weight",
        ),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    Ok(())
}

#[test]
fn a_maximums_gradient_goes_to_the_first_greatest_in_any_layout() -> Result<()> {
    let rng = &mut Rng::with_seed(20);
    for case in 0..300 {
        let (size, stride) = (pick(rng, &[[1, 1], [2, 2], [3, 3], [2, 5]]), rng.usize(1..4));
        let (size, stride, padding, shape) = match case % 3 {
            // Half of these tile the image exactly.
            0 => ([2, 2], 2, 0, [2, 3, 2 * rng.usize(1..4), rng.usize(2..40)]),
            _ => {
                (size, stride, rng.usize(..=size[0] / 2), [2, 3, rng.usize(3..8), rng.usize(5..9)])
            }
        };
        let options = Pool::new(size).stride(stride).padding(padding).ceil_mode(rng.bool());
        let values =
            &[f32::NEG_INFINITY, -0.0, 0.0, 1.0, f32::INFINITY, f32::NAN][..rng.usize(1..=6)];
        let x = Array::from_iter((0..shape.iter().product()).map(|_| pick(rng, values)))
            .into_reshaped(shape)?;
        let results = x.max_pool2d(options)?.dims::<4>()?;
        let arriving = Array::from_iter((0..results.iter().product()).map(|_| rng.u8(1..) as f32))
            .into_reshaped(results)?;

        let mut wanted = Array::<f32>::zeros(shape)?;
        for (at, share) in arriving.iter().enumerate() {
            let (plane, result) =
                (at / results[3] / results[2], [at / results[3] % results[2], at % results[3]]);
            let reach = |axis: usize| {
                let start = result[axis] * stride;
                start.saturating_sub(padding)..(start + size[axis] - padding).min(shape[axis + 2])
            };
            let taps = reach(0)
                .flat_map(|row| reach(1).map(move |column| [plane / 3, plane % 3, row, column]));
            let beats = |new: f32, old: f32| new > old || new.is_nan() && !old.is_nan();
            wanted
                [taps.reduce(|old, new| if beats(x[new], x[old]) { new } else { old }).unwrap()] +=
                share;
        }
        let channels_last = Array::from_iter(x.permute([0, 2, 3, 1])?.iter())
            .into_reshaped([2, shape[2], shape[3], 3])?;
        assert_eq!(arriving.max_pool_backward(&x, options)?, wanted, "{options:?} of {x}");
        assert_eq!(arriving.flip(3)?.dup().flip(3)?.max_pool_backward(&x, options)?, wanted);
        assert_eq!(
            arriving.max_pool_backward(&channels_last.permute([0, 3, 1, 2])?, options)?,
            wanted,
            "{options:?} of {x}"
        );
    }
    Ok(())
}
