//! Running one elementwise operation at once.

use nd4j_buffer::Element;

use crate::array::check_same_device;
use crate::array::sealed::Readable;
use crate::backend::{Engine, Input, MapOp, Output};
use crate::error::ResultExt;
use crate::expr::{Borrowed, check_device};
use crate::shortcut::{Call, Function, Peek, block_for};
use crate::untyped::{Graph, Owned, Term};
use crate::{Backend, INDArray, INDArrayMut, NdArray, NdViewMut, Number, Operand, Result};

#[inline(always)]
pub(super) fn arithmetic<T: Number>(op: MapOp) -> Function<T, T> {
    let exact: Option<fn(T, T) -> T> = match op {
        MapOp::Add => Some(T::plus),
        MapOp::Subtract => Some(T::minus),
        MapOp::Multiply => Some(T::times),
        MapOp::Divide => Some(T::divided_by),
        _ => None,
    };
    (op, exact)
}

#[inline(always)]
fn named<T>(op: MapOp, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.within(op.name()))
}

/// What a call returns: a `Result`, or else the array itself, with a panic for an error.
pub(super) trait Answer<U, B>: Sized {
    #[track_caller]
    fn of(result: Result<NdArray<U, B>>) -> Self;
}

impl<U, B> Answer<U, B> for Result<NdArray<U, B>> {
    #[inline(always)]
    fn of(result: Self) -> Self {
        result
    }
}

impl<U, B> Answer<U, B> for NdArray<U, B> {
    #[inline(always)]
    fn of(result: Result<Self>) -> Self {
        result.or_panic()
    }
}

#[inline(never)]
fn planned(
    engine: &dyn Engine,
    op: MapOp,
    left: Term<'_>,
    right: Option<Term<'_>>,
) -> Result<Owned> {
    named(op, Graph::new(left).apply(op, right).eval(engine))
}

/// Writes to `output`, which is also the left operand if there is no other.
#[inline(never)]
fn planned_into<'a>(
    engine: &dyn Engine,
    op: MapOp,
    [left, right]: [Option<Term<'a>>; 2],
    output: Output<'a>,
) -> Result<()> {
    let left = left.map_or_else(|| Graph::from(output.as_input()), Graph::new);
    named(op, left.apply(op, right).eval_into(engine, output).map(drop))
}

/// `left op right`, or `op(left)` with no `right`. An operand that was given away may hold the result.
#[inline(always)]
#[track_caller]
pub(super) fn new_array<T: Element, U: Element, B: Backend, R: Operand<T, B>, A: Answer<U, B>>(
    backend: &B,
    function: Function<T, U>,
    left: impl Operand<T, B>,
    right: Option<R>,
) -> A {
    let op = function.0;
    if let Some(Err(error)) = right.as_ref().map(|right| check_device(backend, right)) {
        return A::of(Err(error.within(op.name())));
    }
    let peeks = [left.peek(), right.as_ref().map_or(left.peek(), R::peek)];
    let whole = match peeks {
        [Peek::Array(left), Peek::Array(right)] if left.layout().rank() == 0 => Some(right),
        [Peek::Array(input), _] | [_, Peek::Array(input)] => Some(input),
        _ => None,
    };
    if let Some(whole) = whole.map(Input::layout)
        && let Some(call) = Call::new(backend, whole, function, peeks)
    {
        let fits = if T::DTYPE == U::DTYPE { call.full_sized() } else { [false; 2] };
        macro_rules! into_donor {
            ($donor:expr) => {{
                let donor: Owned = $donor.expect("the operand was given away");
                // SAFETY: the donor is a full-sized operand whose memory no other shares, and the
                // other operand is still alive.
                unsafe { call.run(donor.input().first()) };
                return A::of(Ok(NdArray::new(donor, backend.clone())));
            }};
        }
        if fits[0] && left.is_reusable() {
            into_donor!(left.into_donor())
        } else if fits[1] && right.as_ref().is_some_and(R::is_reusable) {
            into_donor!(right.and_then(R::into_donor))
        } else if let Some(block) = block_for::<U>(whole) {
            // SAFETY: the operands are alive, and the call writes each element of the dense layout.
            return A::of(Ok(unsafe {
                call.run(block.as_ptr().cast());
                NdArray::new(
                    Owned::from_block(block, U::DTYPE, whole.at_offset(0)),
                    backend.clone(),
                )
            }));
        }
    }
    let result = planned(backend, op, left.into_term(), right.map(|right| right.into_term()));
    A::of(result.map(|result| NdArray::new(result, backend.clone())))
}

/// A method of one operand that returns its value, or panics.
#[inline]
#[track_caller]
pub(super) fn infallible<A: INDArray, U: Element>(op: MapOp, array: &A) -> NdArray<U, A::Backend> {
    new_array(array.backend(), (op, None), Borrowed::new(array), None::<A::Elem>)
}

/// `out = left op right`, where `out` is its own left operand if there is no other.
#[inline(always)]
pub(super) fn into<T: Element, O: INDArrayMut, R: Operand<T, O::Backend>>(
    out: &mut O,
    function: Function<T, O::Elem>,
    left: Option<&impl INDArray<Elem = T, Backend = O::Backend>>,
    right: Option<R>,
) -> Result<()> {
    let op = function.0;
    named(op, left.map_or(Ok(()), |left| check_same_device(left.backend(), out.backend())))?;
    named(op, right.as_ref().map_or(Ok(()), |right| check_device(out.backend(), right)))?;
    named(op, out.make_writable())?;
    assert!(left.is_some() || T::DTYPE == O::Elem::DTYPE);
    let (target, left) = (out.raw_input(), left.map(Readable::raw_input));
    let first = Peek::Array(left.unwrap_or(target));
    let peeks = [first, right.as_ref().map_or(first, R::peek)];
    if let Some(call) = Call::new(out.backend(), target.layout(), function, peeks) {
        // SAFETY: `out` is writable and borrowed mutably, so no other operand overlaps it.
        unsafe { call.run(target.first()) };
        return Ok(());
    }
    let (output, backend) = NdViewMut::of(out)?.into_output();
    planned_into(&backend, op, [left.map(Term::Borrowed), right.map(|it| it.into_term())], output)
}

/// `array = array op right`, or `array = op(array)` with no `right`.
#[inline(always)]
pub(super) fn in_place<A: INDArrayMut>(
    array: &mut A,
    function: Function<A::Elem, A::Elem>,
    right: Option<impl Operand<A::Elem, A::Backend>>,
) -> Result<()> {
    into(array, function, None::<&A>, right)
}
