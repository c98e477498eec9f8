//! One elementwise operation, by a kernel or an inlined loop.

use std::mem::MaybeUninit;
use std::ptr::null;

use nd4j_buffer::{Block, Element};

use super::{INLINE_LEN, consent, is_short, new_array};
use crate::array::Owned;
use crate::backend::MapOp;
use crate::backend::kernel::Kernel;
use crate::expr::Peek;
use crate::{Backend, Layout, NdArray, Order, Result};

/// How many copies of a number are laid out for a kernel at a time.
const SPLAT_LEN: usize = 256;

/// A function that gives the same bits as the kernel of its operation, and so may replace it.
pub(crate) type Exact<T, U> = Option<fn(T, T) -> U>;

#[derive(Clone, Copy)]
enum Run<T> {
    Elements(*const T),
    Repeated(T),
}

/// An elementwise operation that is ready to run, for as long as its operands live.
pub(crate) struct Call<T, U> {
    /// Used if there is no `kernel`. In a field of its own, it stays a constant that can be inlined.
    exact: Exact<T, U>,
    kernel: Option<Kernel>,
    len: usize,
    left: Run<T>,
    right: Run<T>,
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
pub(crate) fn leading<'a, T>(left: Peek<'a, T>, right: Peek<'a, T>) -> Option<&'a Layout> {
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
    pub(crate) fn new<B: Backend>(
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
    pub(crate) fn full_sized(&self) -> [bool; 2] {
        [matches!(self.left, Run::Elements(_)), matches!(self.right, Run::Elements(_))]
    }

    /// # Safety
    /// The operands are alive. `out` is writable for the result's length, and is one of them or
    /// overlaps neither.
    #[inline(always)]
    pub(crate) unsafe fn run(&self, out: *mut U) {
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
    pub(crate) unsafe fn run_into_new<B: Backend>(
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

/// The commonest of the shortest cases, in so few instructions that the result is built in place:
/// two plain arrays of one shape, or one and a number.
#[inline(always)]
pub(crate) fn tiny<T: Element, B: Backend>(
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
