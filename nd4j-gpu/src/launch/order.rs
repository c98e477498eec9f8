//! Launching sorts, searches and scatters.

use nd4j_api::backend::Op;
use nd4j_api::{DataType, Element, with_element};

use super::Launched;
use super::arguments::{Arguments, Operand, Scratch, bits, long_rank};
use crate::Gpu;
use crate::source::Kernel;

/// How many runs a pass merges: at first, single elements by counting; and then by bisection, where more ways
/// save passes over memory and cost more probes.
const WAYS: [usize; 2] = [32, 4];

/// The first argument of a kernel with a thread for each of `len` elements, and its groups.
fn each(gpu: &Gpu, len: usize) -> (Arguments, usize) {
    let mut arguments = Arguments::default();
    arguments.sizes([len]);
    (arguments, len.div_ceil(gpu.group()))
}

/// The unsigned type of the same size.
fn unsigned(dtype: DataType) -> DataType {
    [DataType::U8, DataType::U16, DataType::U32, DataType::U64][dtype.size().ilog2() as usize]
}

/// The words from which a kernel makes keys.
fn key(dtype: DataType, descending: bool) -> [u64; 3] {
    let is_float = dtype.is_float();
    let infinity = with_element!(dtype, T => bits(f64::INFINITY.cast::<T>().to_scalar(), dtype));
    let sign_bit = u64::from(is_float || dtype.is_signed()) << (8 * dtype.size() - 1);
    [sign_bit, if is_float { infinity } else { 0 }, descending.into()]
}

/// Sorts `len` pairs stably by their keys, within each lane.
fn sorted(gpu: &Gpu, mut pairs: Scratch, len: usize, lane: usize) -> Launched<Scratch> {
    let (mut spare, mut run) = (Scratch::new(gpu, DataType::U64, &[len, 2])?, 1);
    while run < lane {
        let ((mut arguments, groups), ways) = (each(gpu, len), WAYS[usize::from(run > 1)]);
        arguments.sizes([lane, run, ways]);
        [&pairs, &spare].into_iter().for_each(|it| arguments.operand(it.operand(), &[]));
        // SAFETY: both hold `len` pairs, and an element's place is within its own lane whatever the keys are.
        unsafe { arguments.launch(gpu, Kernel::Merge, groups) }?;
        (pairs, spare, run) = (spare, pairs, run * ways);
    }
    Ok(pairs)
}

pub(super) fn sort(gpu: &Gpu, op: &Op<'_>, descending: bool, positions: bool) -> Launched {
    let (input, output) =
        (Operand::input(gpu, &op.inputs()[0])?, Operand::output(gpu, op.output())?);
    let (len, axes, dtype) = (input.layout.len(), input.layout.rank(), op.inputs()[0].dtype());
    let ([lane, kept], rank) =
        ([input, output].map(|it| it.layout.shape()[axes - 1]), long_rank(axes));
    let pairs = Scratch::new(gpu, DataType::U64, &[len, 2])?;
    let (mut arguments, groups) = each(gpu, len);
    arguments.words(key(dtype, descending));
    arguments.sizes([if positions { lane } else { 0 }]);
    arguments.walk(input, rank);
    arguments.operand(pairs.operand(), &[]);
    // SAFETY: there is a pair for each element of the plan's input.
    unsafe { arguments.launch(gpu, Kernel::Pairs { bits: unsigned(dtype), rank }, groups) }?;

    let pairs = sorted(gpu, pairs, len, lane)?;
    let (mut arguments, groups) = each(gpu, output.layout.len());
    arguments.sizes([lane, kept]);
    arguments.walk(output, rank);
    arguments.operand(pairs.operand(), &[]);
    // SAFETY: the plan's output has the same lanes, which are no longer.
    unsafe {
        arguments.launch(
            gpu,
            Kernel::Payloads { bits: unsigned(op.output().dtype()), rank },
            groups,
        )
    }
}

pub(super) fn search(gpu: &Gpu, op: &Op<'_>, right: bool) -> Launched {
    let (sorted, output) =
        (Operand::input(gpu, &op.inputs()[0])?, Operand::output(gpu, op.output())?);
    let (dtype, axes) = (op.inputs()[0].dtype(), output.layout.rank());
    let ((mut arguments, groups), rank) = (each(gpu, output.layout.len()), long_rank(axes));
    arguments.words(key(dtype, false));
    arguments.sizes([sorted.layout.len(), right.into()]);
    arguments.walk(output, rank);
    arguments.operand(Operand::input(gpu, &op.inputs()[1])?, &[(axes, rank)]);
    arguments.operand(sorted, &[(1, 1)]);
    // SAFETY: these are the plan's operands, and bisection stays within the vector whatever it holds.
    unsafe { arguments.launch(gpu, Kernel::Search { bits: unsigned(dtype), rank }, groups) }
}

pub(super) fn scatter(gpu: &Gpu, op: &Op<'_>, add: bool) -> Launched {
    let (values, table) =
        (Operand::input(gpu, &op.inputs()[0])?, Operand::output(gpu, op.output())?);
    let (len, axes, indices) = (values.layout.len(), values.layout.rank(), &op.inputs()[1..]);
    let (pairs, rank) = (Scratch::new(gpu, DataType::U64, &[len, 2])?, long_rank(axes));
    let (mut arguments, groups) = each(gpu, len);
    arguments.walk(values, rank);
    arguments.table(gpu, table, indices, (axes, rank))?;
    arguments.operand(pairs.operand(), &[]);
    // SAFETY: these are the plan's operands, with a pair for each value.
    unsafe { arguments.launch(gpu, Kernel::Places { indices: indices.len(), rank }, groups) }?;

    let pairs = sorted(gpu, pairs, len, len)?;
    let (mut arguments, groups) = each(gpu, len);
    [values, table, pairs.operand()].into_iter().for_each(|it| arguments.operand(it, &[]));
    // SAFETY: each pair names an element of the table and one of the values, whatever the indices held.
    unsafe { arguments.launch(gpu, Kernel::Scatter { dtype: op.output().dtype(), add }, groups) }
}
