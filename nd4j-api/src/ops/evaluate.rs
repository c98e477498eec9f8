//! Running one elementwise operation at once: by the short cut if it applies, and otherwise by a plan.

use nd4j_buffer::Element;

use super::direct::{self, Call, Exact};
use crate::array::{Owned, check_same_device};
use crate::backend::{Engine, MapOp, Output};
use crate::error::ResultExt;
use crate::expr::{Graph, Peek, Term};
use crate::{Backend, INDArray, INDArrayMut, Layout, NdArray, NdViewMut, Number, Operand, Result};

/// An operation, with the function that may stand in for its kernel.
pub(super) type Function<T, U> = (MapOp, Exact<T, U>);

#[inline(always)]
pub(super) fn arithmetic<T: Number>(op: MapOp) -> Function<T, T> {
    let exact: Exact<T, T> = match op {
        MapOp::Add => Some(T::plus),
        MapOp::Subtract => Some(T::minus),
        MapOp::Multiply => Some(T::times),
        MapOp::Divide => Some(T::divided_by),
        _ => None,
    };
    (op, exact)
}

#[inline(always)]
pub(super) fn check_device<T, B: Backend>(backend: &B, operand: &impl Operand<T, B>) -> Result<()> {
    operand.operand_backend().map_or(Ok(()), |other| check_same_device(backend, other))
}

#[inline(always)]
fn named<T>(op: MapOp, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.within(op.name()))
}

#[inline(never)]
fn planned(
    engine: &dyn Engine,
    op: MapOp,
    left: Term<'_>,
    right: Option<Term<'_>>,
) -> Result<Owned> {
    let mut graph = Graph::new(left);
    graph.push_op(op, right);
    named(op, graph.eval(engine))
}

#[inline(never)]
fn planned_in_place<'a>(
    engine: &dyn Engine,
    op: MapOp,
    output: Output<'a>,
    right: Option<Term<'a>>,
) -> Result<()> {
    let mut graph = Graph::from(output.as_input());
    graph.push_op(op, right);
    graph.eval_into(engine, output).map(drop)
}

#[inline]
pub(super) fn unary<A: INDArray, U: Element>(
    op: MapOp,
    array: &A,
) -> Result<NdArray<U, A::Backend>> {
    let (backend, input) = (array.backend(), array.raw_input());
    match Call::<A::Elem, U>::new(backend, (op, None), input.layout(), [Peek::Array(input); 2]) {
        // SAFETY: the operand is borrowed, and the layout is the same.
        Some(call) => named(op, unsafe { call.run_into_new(backend, input.layout()) }),
        None => Ok(NdArray::new(planned(backend, op, input.into(), None)?, backend.clone())),
    }
}

#[inline(always)]
pub(super) fn binary<T: Element, U: Element, B: Backend>(
    backend: &B,
    function: Function<T, U>,
    left: impl Operand<T, B>,
    right: impl Operand<T, B>,
) -> Result<NdArray<U, B>> {
    let (op, peeks) = (function.0, [left.peek(), right.peek()]);
    named(op, check_device(backend, &right))?;
    if let Some(layout) = direct::leading(peeks[0], peeks[1])
        && let Some(call) = Call::new(backend, function, layout, peeks)
    {
        // SAFETY: the operands are alive, and the layout is the same.
        return named(op, unsafe { call.run_into_new(backend, layout) });
    }
    Ok(NdArray::new(
        planned(backend, op, left.into_term(), Some(right.into_term()))?,
        backend.clone(),
    ))
}

/// What an operator computes.
#[inline(always)]
#[track_caller]
pub(super) fn operator<T: Element, B: Backend, L: Operand<T, B>, R: Operand<T, B>>(
    backend: &B,
    function: Function<T, T>,
    left: L,
    right: R,
) -> NdArray<T, B> {
    if const { !L::MAY_DONATE && !R::MAY_DONATE }
        && right.operand_backend().is_none_or(|other| backend == other)
        && let Some(result) = direct::tiny(backend, function.1, [left.peek(), right.peek()])
    {
        return result;
    }
    binary_reusing(backend, function, left, right).or_panic()
}

/// [`binary`] for a result of the operands' type, which can take over the memory of one of them.
#[inline(always)]
fn binary_reusing<T: Element, B: Backend, L: Operand<T, B>, R: Operand<T, B>>(
    backend: &B,
    function: Function<T, T>,
    mut left: L,
    mut right: R,
) -> Result<NdArray<T, B>> {
    let peeks = [left.peek(), right.peek()];
    if const { L::MAY_DONATE || R::MAY_DONATE }
        && check_device(backend, &right).is_ok()
        && let Some(layout) = direct::leading(peeks[0], peeks[1])
        && let Some(call) = Call::new(backend, function, layout, peeks)
    {
        let finish = |donor: NdArray<T, B>| {
            // SAFETY: the donor is a full-sized operand whose memory no other shares, and the other
            // operand is still alive.
            unsafe { call.run(crate::array::sealed::Readable::raw_input(&donor).first()) };
            Ok(donor)
        };
        if call.full_sized()[0] {
            match left.into_donor() {
                Ok(donor) => return finish(donor),
                Err(kept) => left = kept,
            }
        }
        if call.full_sized()[1] {
            match right.into_donor() {
                Ok(donor) => return finish(donor),
                Err(kept) => right = kept,
            }
        }
    }
    binary(backend, function, left, right)
}

/// `array = array op right`, or `array = op(array)` with no `right`.
#[inline(always)]
pub(super) fn in_place<A: INDArrayMut>(
    array: &mut A,
    function: Function<A::Elem, A::Elem>,
    right: Option<impl Operand<A::Elem, A::Backend>>,
) -> Result<()> {
    let op = function.0;
    named(op, right.as_ref().map_or(Ok(()), |right| check_device(array.backend(), right)))?;
    named(op, array.make_writable())?;
    let input = array.raw_input();
    let peeks =
        [Peek::Array(input), right.as_ref().map_or(Peek::Array(input), |right| right.peek())];
    if let Some(call) = Call::new(array.backend(), function, input.layout(), peeks) {
        // SAFETY: the array is writable and borrowed mutably, so `right` does not overlap it.
        unsafe { call.run(input.first()) };
        return Ok(());
    }
    let (output, backend) = NdViewMut::of(array)?.into_output();
    named(op, planned_in_place(&backend, op, output, right.map(|right| right.into_term())))
}

/// `out = array op right`, or `out = op(array)` with no `right`.
#[inline]
pub(super) fn into<A: INDArray, O: INDArrayMut<Backend = A::Backend>>(
    array: &A,
    op: MapOp,
    right: Option<impl Operand<A::Elem, A::Backend>>,
    out: &mut O,
) -> Result<()> {
    let (backend, input) = (array.backend(), array.raw_input());
    named(op, right.as_ref().map_or(Ok(()), |right| check_device(backend, right)))?;
    named(op, check_same_device(backend, out.backend()).and_then(|()| out.make_writable()))?;
    let peeks =
        [Peek::Array(input), right.as_ref().map_or(Peek::Array(input), |right| right.peek())];
    if let Some(call) = Call::<A::Elem, O::Elem>::new(backend, (op, None), out.layout(), peeks) {
        // SAFETY: `out` is writable and borrowed mutably, so no operand overlaps it.
        unsafe { call.run(out.raw_input().first()) };
        return Ok(());
    }
    let mut graph = Graph::from(input);
    graph.push_op(op, right.map(|right| right.into_term()));
    named(op, graph.eval_into(backend, NdViewMut::of(out)?.into_output().0).map(drop))
}

pub(crate) fn assign<A: INDArrayMut>(
    array: &mut A,
    source: impl Operand<A::Elem, A::Backend>,
) -> Result<()> {
    check_device(array.backend(), &source)?;
    let (output, backend) = NdViewMut::of(array)?.into_output();
    Graph::new(source.into_term()).eval_into(&backend, output).map(drop)
}

/// An array of `value` with a dense `layout`.
#[inline]
pub(crate) fn full<T: Element, B: Backend>(
    backend: &B,
    layout: Layout,
    value: T,
) -> Result<NdArray<T, B>> {
    direct::full(backend, &layout, value).unwrap_or_else(|| {
        Ok(NdArray::new(
            Graph::new(Term::constant(value)).eval_as(backend, layout)?,
            backend.clone(),
        ))
    })
}

/// A method of one operand that returns its value, or panics.
#[inline]
#[track_caller]
pub(super) fn infallible<A: INDArray, U: Element>(op: MapOp, array: &A) -> NdArray<U, A::Backend> {
    unary(op, array).or_panic()
}
