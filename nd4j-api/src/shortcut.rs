//! The one way around a plan: tiny operands on a host backend that consents to it.
//!
//! This is the only place that consults [`Direct`]. Each call here gives the bits that a plan would,
//! or answers `None` and has written nothing.

use std::mem::MaybeUninit;
use std::ptr::null;

use nd4j_buffer::{Block, DataType, Element, with_element};

use crate::backend::kernel::{self, Direct, Kernel};
use crate::backend::{Engine, Input, MapOp, Program, ReduceOp, StepKind, gather};
use crate::untyped::transfer;
use crate::{Layout, Number, Order};

/// Up to this length, a loop inlined in the caller beats a call to a kernel with wider vectors.
const INLINE_LEN: usize = 16;

/// The most values of one step that are kept on the stack.
const RUN: usize = 256;

/// Up to this length, copying an operand with any strides to the stack is quicker than a plan.
const GATHERED: usize = 128;

/// The most steps of a program.
const STEPS: usize = 16;

/// The room for all the steps' values.
#[repr(C, align(64))]
struct Room([MaybeUninit<u8>; 3584]);

/// An operation, with a function that gives the same bits as its kernel, and so may replace it.
pub(crate) type Function<T, U> = (MapOp, Option<fn(T, T) -> U>);

/// A look at an operand that costs nothing.
#[derive(Clone, Copy, Debug)]
pub enum Peek<'a, T> {
    Number(T),
    Array(&'a Input<'a>),
    Expression,
}

/// The consent for the elements of one layout.
#[derive(Clone, Copy)]
pub(crate) struct Shortcut<'a> {
    direct: &'static Direct,
    whole: &'a Layout,
}

impl<'a> Shortcut<'a> {
    /// How many elements are few is for the backend's hooks to say.
    #[inline(always)]
    pub(crate) fn new(engine: &(impl Engine + ?Sized), whole: &'a Layout) -> Option<Self> {
        let is_one_run = whole.is_contiguous(Order::RowMajor) && !whole.is_empty();
        engine.direct().filter(|_| is_one_run).map(|direct| Self { direct, whole })
    }

    /// Whether `input` has a run of the same elements, or else one for all, if it is either.
    #[inline(always)]
    fn is_run(&self, input: &Input<'_>) -> Option<bool> {
        let layout = input.layout();
        match layout.same_shape(self.whole) {
            true => layout.is_contiguous(Order::RowMajor).then_some(true),
            false => (layout.len() == 1 && layout.rank() <= self.whole.rank()).then_some(false),
        }
    }

    #[inline(always)]
    fn run<T: Element>(&self, operand: Peek<'_, T>) -> Option<Run<T>> {
        match operand {
            Peek::Number(value) => Some(Run::Repeated(value)),
            Peek::Array(input) if self.is_run(input)? => Some(Run::Elements(input.first())),
            // SAFETY: the array has one valid element, on the host.
            Peek::Array(input) => Some(Run::Repeated(unsafe { input.first::<T>().read() })),
            Peek::Expression => None,
        }
    }

    /// A whole program: by the backend's own loop, or else with each step's values on the stack.
    ///
    /// # Safety
    /// The inputs are the program's. `out` is writable for the layout's number of results, and each
    /// input is those very elements or is apart from them.
    #[inline]
    pub(crate) unsafe fn map(
        self,
        program: &Program,
        inputs: &[Input<'_>],
        out: *mut u8,
    ) -> Option<()> {
        let (steps, len) = (program.steps(), self.whole.len());
        let are_runs = inputs.iter().all(|input| self.is_run(input).is_some());
        let fits = |it: &Input<'_>| it.layout().check_broadcast(self.whole.shape()).is_ok();
        if len > self.direct.limit || !(are_runs || len <= GATHERED && inputs.iter().all(fits)) {
            return None;
        }
        if are_runs
            && steps.len() > 1
            // SAFETY: each input is a run or one element, and the caller vouches for the rest.
            && self.direct.program.is_some_and(|run| unsafe { run(len, out, program, inputs) })
        {
            return Some(());
        }
        if len > RUN || steps.len() > STEPS {
            return None;
        }
        let (mut room, mut used) = (MaybeUninit::<Room>::uninit(), 0);
        let mut values = [null::<u8>(); STEPS];
        for (index, step) in steps.iter().enumerate() {
            let (is_last, bytes) = (index + 1 == steps.len(), len * step.dtype.size());
            if let StepKind::Input(input) = step.kind
                && inputs[input as usize].layout().len() == len
                && inputs[input as usize].layout().is_contiguous(Order::RowMajor)
            {
                values[index] = inputs[input as usize].as_ptr();
                if is_last && values[index] != out {
                    // SAFETY: both are runs of the result's type, and are apart.
                    unsafe { out.copy_from_nonoverlapping(values[index], bytes) };
                }
                continue;
            }
            let mut to = out;
            if !is_last {
                to = room.as_mut_ptr().cast::<u8>().wrapping_add(used);
                used += (bytes + 63) & !63;
                (used <= size_of::<Room>()).then_some(())?;
            }
            values[index] = to;
            let from = steps[step.args[0] as usize].dtype;
            let kernel = match step.kind {
                StepKind::Apply(op) => (self.direct.map)(op, from, len)?,
                StepKind::Cast => (self.direct.cast)(from, step.dtype, len)?,
                StepKind::Select => kernel::portable(program, index)?,
                StepKind::Input(input) => {
                    // SAFETY: `to` has room for a run of this type, to whose shape the input broadcasts.
                    unsafe { gather(&inputs[input as usize], self.whole.shape(), to) };
                    continue;
                }
                StepKind::Constant(at) => {
                    // SAFETY: `to` has room for a run of this type.
                    with_element!(step.dtype, T => unsafe {
                        let value = T::from_scalar(program.constants[at as usize]);
                        (0..len).for_each(|i| to.cast::<T>().add(i).write(value));
                    });
                    continue;
                }
                _ => return None,
            };
            let value = |k: usize| values[step.args[k] as usize % STEPS];
            // SAFETY: `to` has room for a run of this step's type, and each argument is a run of its own.
            unsafe { kernel(len, to, value(0), value(1), value(2)) };
        }
        Some(())
    }

    /// `values`, which are as many as the layout has, reduced to a value or a position.
    #[inline(always)]
    pub(crate) fn reduce<T: Element, U: Element>(self, op: ReduceOp, values: &[T]) -> Option<U> {
        assert!(
            U::DTYPE == op.combiner().map_or(DataType::I64, |_| T::DTYPE) && !values.is_empty()
        );
        let kernel =
            (self.direct.reduce)(op, T::DTYPE, values.len()).filter(|_| !T::DTYPE.is_half())?;
        let mut result = U::ZERO;
        // SAFETY: the kernel reads the values, of which there is at least one, and writes one `U`.
        unsafe {
            kernel(values.len(), (&raw mut result).cast(), values.as_ptr().cast(), null(), null())
        };
        Some(result)
    }

    /// How many of `input`, whose layout this is, are not zero.
    #[inline(always)]
    pub(crate) fn count<T: Element>(self, input: &Input<'_>) -> Option<usize> {
        let values = transfer::host_slice::<T>(input)
            .filter(|all| all.len() <= RUN.min(self.direct.limit))?;
        Some(values.iter().filter(|&&value| value != T::ZERO).count())
    }

    /// The sum of the squares of `input`, whose layout this is.
    #[inline(always)]
    pub(crate) fn squares<T: Number>(self, engine: &impl Engine, input: &Input<'_>) -> Option<T> {
        let square: Function<T, T> = (MapOp::Square, Some(T::times));
        let call = Call::new(engine, self.whole, square, [Peek::Array(input); 2])?;
        (call.len <= RUN).then_some(())?;
        let mut terms = MaybeUninit::<[T; RUN]>::uninit();
        // SAFETY: the input is borrowed, and the call writes as many terms as are then read.
        self.reduce(ReduceOp::Sum, unsafe {
            call.run(terms.as_mut_ptr().cast());
            std::slice::from_raw_parts(terms.as_ptr().cast::<T>(), call.len)
        })
    }

    /// The dot product of two vectors, of which the first has this layout.
    #[inline(always)]
    pub(crate) fn dot<T: Number>(self, a: &Input<'_>, b: &Input<'_>) -> Option<T> {
        let (len, mut result) = (self.whole.len(), T::ZERO);
        let is_alike = b.layout().len() == len && b.layout().is_contiguous(Order::RowMajor);
        let kernel =
            (self.direct.dot)(T::DTYPE, len).filter(|_| is_alike && !T::DTYPE.is_half())?;
        let (a, b) = (a.first::<T>().cast(), b.first::<T>().cast());
        // SAFETY: both are runs of `len` elements, at least one, and the kernel writes one `T`.
        unsafe { kernel(len, (&raw mut result).cast(), a, b, null()) };
        Some(result)
    }

    /// Whether it is worth finding memory for a [`product`](Self::product).
    #[inline(always)]
    pub(crate) fn has_product(&self) -> bool {
        self.direct.product.is_some() && self.whole.len() <= self.direct.limit
    }

    /// The product of two matrices with any strides.
    ///
    /// # Safety
    /// As for a [`ProductKernel`](kernel::ProductKernel), whose results have this layout.
    #[inline(always)]
    pub(crate) unsafe fn product(self, a: &Input<'_>, b: &Input<'_>, out: *mut u8) -> Option<()> {
        let kernel = self.direct.product.filter(|_| self.has_product())?;
        // SAFETY: the caller makes the same promises.
        unsafe { kernel(out, a, b) }.then_some(())
    }
}

/// Uninitialised memory for a result. If there is none, a plan will say so.
#[inline(always)]
pub(crate) fn block_for<T>(dense: &Layout) -> Option<Block> {
    Block::uninit(dense.len().saturating_mul(size_of::<T>())).ok()
}

#[derive(Clone, Copy)]
enum Run<T> {
    Elements(*const T),
    Repeated(T),
}

/// One operation that is ready to run, for as long as its operands live.
pub(crate) struct Call<T, U> {
    /// Used if there is no `kernel`. In a field of its own, it stays a constant that can be inlined.
    exact: Option<fn(T, T) -> U>,
    kernel: Option<Kernel>,
    len: usize,
    runs: [Run<T>; 2],
}

impl<T: Element, U: Element> Call<T, U> {
    /// An operation that takes only one operand is given it twice.
    #[inline(always)]
    pub(crate) fn new(
        engine: &impl Engine,
        whole: &Layout,
        (op, exact): Function<T, U>,
        [left, right]: [Peek<'_, T>; 2],
    ) -> Option<Self> {
        assert!(op.result_type(T::DTYPE) == U::DTYPE);
        let (shortcut, len) = (Shortcut::new(engine, whole)?, whole.len());
        let runs = [shortcut.run(left)?, shortcut.run(right)?];
        let kernel = match exact {
            Some(_) if len <= INLINE_LEN.min(shortcut.direct.limit) => None,
            _ => Some((shortcut.direct.map)(op, T::DTYPE, len)?),
        };
        Some(Self { exact, kernel, len, runs })
    }

    /// Whether each operand is a contiguous array of the result's shape.
    #[inline(always)]
    pub(crate) fn full_sized(&self) -> [bool; 2] {
        [matches!(self.runs[0], Run::Elements(_)), matches!(self.runs[1], Run::Elements(_))]
    }

    /// # Safety
    /// The operands are alive. `out` is writable for the result's length, and is one of them or
    /// overlaps neither.
    #[inline(always)]
    pub(crate) unsafe fn run(&self, out: *mut U) {
        // SAFETY: each run of elements is as long as the result, and the kernel is for these types.
        unsafe {
            match (self.kernel, self.exact, self.runs) {
                (Some(kernel), _, [Run::Elements(a), Run::Elements(b)]) => {
                    kernel(self.len, out.cast(), a.cast(), b.cast(), null());
                }
                (Some(kernel), _, runs) => run_with_number(kernel, self.len, out, runs),
                (None, Some(function), runs) => {
                    // A number is read through a stride of 0, so that the loop has no branch.
                    let place = |side: usize| match &runs[side] {
                        Run::Elements(first) => (*first, 1),
                        Run::Repeated(value) => (&raw const *value, 0),
                    };
                    let ((a, a_step), (b, b_step)) = (place(0), place(1));
                    for i in 0..self.len {
                        out.add(i).write(function(*a.add(i * a_step), *b.add(i * b_step)));
                    }
                }
                (None, None, _) => unreachable!("a call has a kernel or a function"),
            }
        }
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
    let mut splats = [const { MaybeUninit::<[T; RUN]>::uninit() }; 2];
    let splats = splats.each_mut().map(|splat| splat.as_mut_ptr().cast::<T>());
    // SAFETY: each piece lies within each run, and is no longer than what a splat has been given.
    unsafe {
        for (splat, run) in splats.into_iter().zip(runs) {
            if let Run::Repeated(value) = run {
                (0..len.min(RUN)).for_each(|i| splat.add(i).write(value));
            }
        }
        for start in (0..len).step_by(RUN) {
            let side = |i: usize| match runs[i] {
                Run::Elements(first) => first.add(start).cast::<u8>(),
                Run::Repeated(_) => splats[i].cast(),
            };
            kernel(RUN.min(len - start), out.add(start).cast(), side(0), side(1), null());
        }
    }
}
