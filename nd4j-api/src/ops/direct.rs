//! The short cut for contiguous arrays, on backends that allow it: no graph or plan, just a kernel.

use std::mem::MaybeUninit;
use std::ptr::null;

use nd4j_buffer::{Block, Element};

use crate::array::{Owned, transfer};
use crate::backend::kernel::{Direct, Kernel};
use crate::backend::{Engine, Input, MapOp, ReduceOp};
use crate::expr::Peek;
use crate::plan::short;
use crate::{Backend, Layout, NdArray, Number, Order, Result};

/// Up to this length, a loop inlined in the caller beats a call to a kernel with wider vectors.
const INLINE_LEN: usize = 16;

/// Up to this many bytes, a loop with the caller's own vectors beats planning a fill.
const FILL_BYTES: usize = 16 << 10;

/// How many copies of a number are laid out for a kernel at a time.
const SPLAT_LEN: usize = 256;

/// A function that gives the same bits as the kernel of its operation, and so may replace it.
pub(super) type Exact<T, U> = Option<fn(T, T) -> U>;

#[derive(Clone, Copy)]
enum Run<T> {
    Elements(*const T),
    Repeated(T),
}

/// An elementwise operation that is ready to run, for as long as its operands live.
pub(super) struct Call<T, U> {
    /// Used if there is no `kernel`. In a field of its own, it stays a constant that can be inlined.
    exact: Exact<T, U>,
    kernel: Option<Kernel>,
    len: usize,
    left: Run<T>,
    right: Run<T>,
}

/// The backend's consent, if it covers this layout.
#[inline(always)]
fn consent<B: Backend>(backend: &B, layout: &Layout) -> Option<Direct> {
    backend.direct().filter(|_| layout.is_contiguous(Order::RowMajor))
}

/// Whether this layout may be worked on without any of the backend's kernels.
#[inline(always)]
fn is_short<B: Backend>(backend: &B, layout: &Layout) -> bool {
    consent(backend, layout).is_some_and(|direct| layout.len() <= direct.limit)
}

/// One side of a call whose result has the given layout.
#[inline(always)]
fn side<T: Element>(operand: Peek<'_, T>, result: &Layout) -> Option<Run<T>> {
    match operand {
        Peek::Number(value) => Some(Run::Repeated(value)),
        Peek::Array(input) if input.layout().same_shape(result) => {
            input.layout().is_contiguous(Order::RowMajor).then(|| Run::Elements(input.first()))
        }
        Peek::Array(input) if input.layout().rank() == 0 => {
            // SAFETY: an array of rank 0 has one valid element.
            Some(Run::Repeated(unsafe { input.first::<T>().read() }))
        }
        _ => None,
    }
}

/// The layout of the operand whose shape the result would have.
#[inline(always)]
pub(super) fn leading<'a, T>(left: Peek<'a, T>, right: Peek<'a, T>) -> Option<&'a Layout> {
    match (left, right) {
        (Peek::Array(left), Peek::Array(right)) if left.layout().rank() == 0 => {
            Some(right.layout())
        }
        (Peek::Array(input), _) | (_, Peek::Array(input)) => Some(input.layout()),
        _ => None,
    }
}

impl<T: Element, U: Element> Call<T, U> {
    /// The call for a result with the shape of `result`, if the short cut applies. An operation of
    /// one operand is given it twice.
    #[inline(always)]
    pub(super) fn new<B: Backend>(
        backend: &B,
        (op, exact): (MapOp, Exact<T, U>),
        result: &Layout,
        [left, right]: [Peek<'_, T>; 2],
    ) -> Option<Self> {
        let (direct, len) = (consent(backend, result)?, result.len());
        assert!(op.result_type(T::DTYPE) == U::DTYPE);
        let (left, right) = (side(left, result)?, side(right, result)?);
        let kernel = match exact {
            Some(_) if len <= INLINE_LEN.min(direct.limit) => None,
            _ => Some((direct.map)(op, T::DTYPE, len)?),
        };
        Some(Self { exact, kernel, len, left, right })
    }

    /// Whether each operand is a contiguous array of the result's shape.
    #[inline(always)]
    pub(super) fn full_sized(&self) -> [bool; 2] {
        [matches!(self.left, Run::Elements(_)), matches!(self.right, Run::Elements(_))]
    }

    /// # Safety
    /// The operands are alive. `out` is writable for the result's length, and is one of them or
    /// overlaps neither.
    #[inline(always)]
    pub(super) unsafe fn run(&self, out: *mut U) {
        // SAFETY: each run of elements is as long as the result, and the kernel is for these types.
        unsafe {
            match (self.kernel, self.exact, self.left, self.right) {
                (Some(kernel), _, Run::Elements(a), Run::Elements(b)) => {
                    kernel(self.len, out.cast(), a.cast(), b.cast(), null());
                }
                (Some(kernel), _, left, right) => {
                    run_with_number(kernel, self.len, out, [left, right])
                }
                (None, Some(function), left, right) => {
                    // A number is read through a stride of 0, so that the loop has no branch.
                    let [(a, a_step), (b, b_step)] = [&left, &right].map(|run| match run {
                        Run::Elements(first) => (*first, 1),
                        Run::Repeated(value) => (&raw const *value, 0),
                    });
                    for i in 0..self.len {
                        out.add(i).write(function(*a.add(i * a_step), *b.add(i * b_step)));
                    }
                }
                (None, None, ..) => unreachable!("a call has a kernel or a function"),
            }
        }
    }

    /// # Safety
    /// The operands are alive, and `result` is the layout that [`new`](Self::new) was given.
    #[inline(always)]
    pub(super) unsafe fn run_into_new<B: Backend>(
        &self,
        backend: &B,
        result: &Layout,
    ) -> Result<NdArray<U, B>> {
        // SAFETY: the new memory has the result's length, and `run` writes all of it.
        unsafe { new_array(backend, result, |out| self.run(out)) }
    }
}

/// # Safety
/// As for [`Call::run`].
#[inline(never)]
unsafe fn run_with_number<T: Element, U>(
    kernel: Kernel,
    len: usize,
    out: *mut U,
    runs: [Run<T>; 2],
) {
    let mut splats = [[MaybeUninit::<T>::uninit(); SPLAT_LEN]; 2];
    for (splat, run) in splats.iter_mut().zip(runs) {
        if let Run::Repeated(value) = run {
            splat[..len.min(SPLAT_LEN)].fill(MaybeUninit::new(value));
        }
    }
    for start in (0..len).step_by(SPLAT_LEN) {
        let side = |i: usize| match runs[i] {
            Run::Elements(first) => first.wrapping_add(start).cast::<u8>(),
            Run::Repeated(_) => splats[i].as_ptr().cast(),
        };
        // SAFETY: this piece lies within each run, and is no longer than what a splat holds.
        unsafe {
            kernel(SPLAT_LEN.min(len - start), out.add(start).cast(), side(0), side(1), null())
        };
    }
}

/// # Safety
/// `layout` is contiguous, the backend is on the host, and `fill` writes that many elements.
#[inline(always)]
unsafe fn new_array<T: Element, B: Backend>(
    backend: &B,
    layout: &Layout,
    fill: impl FnOnce(*mut T),
) -> Result<NdArray<T, B>> {
    let block = Block::uninit(layout.len().saturating_mul(size_of::<T>()))?;
    fill(block.as_ptr().cast());
    // SAFETY: the block, aligned for any type, holds the layout's elements, and all were written.
    Ok(NdArray::new(
        unsafe { Owned::from_block(block, T::DTYPE, layout.at_offset(0)) },
        backend.clone(),
    ))
}

/// The commonest of the shortest cases, in so few instructions that the result is built in place:
/// two plain arrays of one shape, or one and a number.
#[inline(always)]
pub(super) fn tiny<T: Element, B: Backend>(
    backend: &B,
    exact: Exact<T, T>,
    [left, right]: [Peek<'_, T>; 2],
) -> Option<NdArray<T, B>> {
    /// As an argument, `out` is known not to overlap the operands.
    #[inline(always)]
    fn fill<T>(out: &mut [MaybeUninit<T>], at: impl Fn(usize) -> T) {
        for (i, slot) in out.iter_mut().enumerate() {
            slot.write(at(i));
        }
    }
    let (function, layout) = match (left, right) {
        (Peek::Array(input), Peek::Number(_) | Peek::Array(_))
        | (Peek::Number(_), Peek::Array(input)) => (exact?, input.layout()),
        _ => return None,
    };
    let len = layout.len();
    if len > INLINE_LEN || !layout.is_inline() || !is_short(backend, layout) {
        return None;
    }
    if let (Peek::Array(_), Peek::Array(other)) = (left, right)
        && !(layout.same_shape(other.layout()) && other.layout().is_contiguous(Order::RowMajor))
    {
        return None;
    }
    let [left, right] = [left, right].map(|operand| match operand {
        Peek::Number(value) => Run::Repeated(value),
        Peek::Array(input) => Run::Elements(input.first()),
        Peek::Expression => unreachable!("expressions were turned away"),
    });
    let block = Block::uninit(len * size_of::<T>()).ok()?;
    // SAFETY: each array has `len` contiguous host elements. The new block, aligned for any type, has
    // room for as many, and all are written.
    unsafe {
        let at = |run: Run<T>, i: usize| match run {
            Run::Elements(first) => first.add(i).read(),
            Run::Repeated(value) => value,
        };
        let out = std::slice::from_raw_parts_mut(block.as_ptr().cast(), len);
        fill(out, |i| function(at(left, i), at(right, i)));
        Some(NdArray::new(
            Owned::from_block(block, T::DTYPE, layout.inline_at_start()),
            backend.clone(),
        ))
    }
}

/// An array of `value`, if the short cut applies.
#[inline]
pub(super) fn full<T: Element, B: Backend>(
    backend: &B,
    layout: &Layout,
    value: T,
) -> Option<Result<NdArray<T, B>>> {
    let applies = is_short(backend, layout) && layout.len() <= FILL_BYTES / size_of::<T>();
    // SAFETY: consent is for contiguous host layouts, and every element is written.
    applies.then(|| unsafe {
        new_array(backend, layout, |out: *mut T| {
            (0..layout.len()).for_each(|i| out.add(i).write(value))
        })
    })
}

/// A row-major copy of `input`, if a short cut applies.
#[inline]
pub(crate) fn dup<T: Element, B: Backend>(
    backend: &B,
    input: &Input<'_>,
) -> Option<Result<NdArray<T, B>>> {
    convert::<T, T, B>(backend, input).or_else(|| {
        Some(short::dup(backend, input)?.map(|copy| NdArray::new(copy, backend.clone())))
    })
}

/// A copy of `input` with its elements cast, if the short cut applies.
#[inline]
pub(crate) fn convert<T: Element, U: Element, B: Backend>(
    backend: &B,
    input: &Input<'_>,
) -> Option<Result<NdArray<U, B>>> {
    let (layout, len) = (input.layout(), input.layout().len());
    let is_copy = T::DTYPE == U::DTYPE;
    let direct = consent(backend, layout)?;
    let is_inline = (is_copy || len <= INLINE_LEN) && len <= direct.limit;
    // Casts of halves may take two steps, which only a graph knows.
    let is_one_step = !is_copy && !T::DTYPE.is_half() && !U::DTYPE.is_half();
    let kernel = match is_inline {
        true => None,
        false => Some(is_one_step.then(|| (direct.cast)(T::DTYPE, U::DTYPE, len))??),
    };
    // SAFETY: consent is for contiguous host layouts, and every element is written from its own.
    Some(unsafe {
        let first = input.first::<T>();
        new_array(backend, layout, |out: *mut U| match kernel {
            Some(kernel) => kernel(len, out.cast(), first.cast(), null(), null()),
            None if is_copy => out.copy_from_nonoverlapping(first.cast(), len),
            None => (0..len).for_each(|i| out.add(i).write(first.add(i).read().cast())),
        })
    })
}

/// How many of `input`'s elements are not zero, if the short cut applies.
#[inline]
pub(super) fn count<T: Element, B: Backend>(backend: &B, input: &Input<'_>) -> Option<usize> {
    let (direct, len) = (consent(backend, input.layout())?, input.layout().len());
    if len <= INLINE_LEN.min(direct.limit) {
        let values = transfer::host_slice::<T>(input)?;
        return Some(values.iter().filter(|value| value.cast::<bool>()).count());
    }
    // A plan would widen each element to `i64`, so single bytes are quicker here at any length.
    let to_flags = match size_of::<T>() {
        1 => None,
        _ => Some((direct.cast)(T::DTYPE, bool::DTYPE, len)?),
    };
    // SAFETY: consent is for contiguous host layouts, and the kernel is for this type.
    Some(unsafe { count_bytes(input.first::<T>().cast(), len, size_of::<T>(), to_flags) })
}

/// How many bytes are not zero, after `to_flags` has made one of each element.
///
/// # Safety
/// There are `len` valid elements of `size` bytes, which is 1 if there is no kernel.
unsafe fn count_bytes(
    first: *const u8,
    len: usize,
    size: usize,
    to_flags: Option<Kernel>,
) -> usize {
    const PIECE: usize = 2048;
    let mut flags = [MaybeUninit::<u8>::uninit(); PIECE];
    let count_piece = |start: usize| {
        let (len, flags) = (PIECE.min(len - start), flags.as_mut_ptr().cast());
        // SAFETY: the piece lies within the elements, and the kernel writes a flag for each.
        let bytes = unsafe {
            let piece = first.add(start * size);
            to_flags.inspect(|kernel| kernel(len, flags, piece, null(), null()));
            std::slice::from_raw_parts(to_flags.map_or(piece, |_| flags.cast_const()), len)
        };
        let count = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte != 0)).sum::<u8>();
        let (chunks, rest) = bytes.as_chunks::<128>();
        chunks.iter().map(|chunk| usize::from(count(chunk))).sum::<usize>()
            + usize::from(count(rest))
    };
    (0..len).step_by(PIECE).map(count_piece).sum()
}

/// All of `input` reduced by `op` to a value of its own type, if the short cut applies.
#[inline]
pub(super) fn reduce<T: Element, B: Backend>(
    backend: &B,
    op: ReduceOp,
    input: &Input<'_>,
) -> Option<T> {
    reduce_to::<T, T, B>(backend, op, input)
}

/// The mean of `input`, if the short cut applies.
#[inline]
pub(super) fn mean<T: Number, B: Backend>(backend: &B, input: &Input<'_>) -> Option<T> {
    let sum = reduce::<T, B>(backend, ReduceOp::Sum, input)?;
    Some(sum.divided_by((input.layout().len() as f64).cast()))
}

/// The position that `op` finds in `input`, if the short cut applies.
#[inline]
pub(super) fn find<T: Element, B: Backend>(
    backend: &B,
    op: ReduceOp,
    input: &Input<'_>,
) -> Option<usize> {
    reduce_to::<T, i64, B>(backend, op, input).map(|position| position as usize)
}

#[inline]
fn reduce_to<T: Element, U: Element, B: Backend>(
    backend: &B,
    op: ReduceOp,
    input: &Input<'_>,
) -> Option<U> {
    let len = input.layout().len();
    if B::DIRECT.is_none() || len == 0 || T::DTYPE.is_half() {
        return None;
    }
    assert!(U::DTYPE == op.combiner().map_or(i64::DTYPE, |_| T::DTYPE));
    let mut result = U::ZERO;
    let out = (&raw mut result).cast();
    // SAFETY: a kernel reads the contiguous elements, at least one. Either way one `U` is written.
    unsafe {
        match consent(backend, input.layout()) {
            Some(direct) => (direct.reduce)(op, T::DTYPE, len)?(
                len,
                out,
                input.first::<T>().cast(),
                null(),
                null(),
            ),
            None => short::reduce_all(backend, op, input, out)?,
        }
    }
    Some(result)
}

/// The product of two matrices of `T`, if the short cut applies.
#[inline(always)]
pub(super) fn product<T: Element, B: Backend>(
    backend: &B,
    a: &Input<'_>,
    b: &Input<'_>,
) -> Option<NdArray<T, B>> {
    let direct = backend.direct()?;
    let (&[m, k], &[inner, n]) = (a.shape(), b.shape()) else { return None };
    if k != inner || k == 0 || !(1..=direct.limit).contains(&m.saturating_mul(n)) {
        return None;
    }
    let (kernel, block) =
        (direct.product?, Block::uninit((m * n).checked_mul(size_of::<T>())?).ok()?);
    // SAFETY: the matrices fit each other and the new block, and a kernel that answers `true` has
    // written all of it.
    let owned = unsafe {
        kernel(block.as_ptr(), a, b)
            .then(|| Owned::from_block(block, T::DTYPE, Layout::matrix(m, n)))?
    };
    Some(NdArray::new(owned, backend.clone()))
}
