//! Loops over one contiguous run of host elements, for backends that run on the host.
//!
//! The meaning of each step of a [`Program`] is declared once, as a [`ScalarFn`]. [`portable`]
//! gives a loop over it for the baseline instruction set. A backend that wants the same function
//! compiled for other instructions implements [`Loops`].

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::{Ordering, compiler_fence};

use nd4j_buffer::{DataType, Element, with_element};

pub use super::direct::{Direct, ProductKernel, ProgramKernel};
use super::{MapOp, Program, StepKind};

/// Computes `out[i] = f(a[i], b[i], c[i])` for each `i` below `len`.
///
/// # Safety
/// Each pointer that the function uses is aligned and valid for `len` elements of its type. `out`
/// may be uninitialised, and either equals an operand of its own element size or does not overlap
/// it. Unused operands may be anything, null included.
pub type Kernel = unsafe fn(len: usize, out: *mut u8, a: *const u8, b: *const u8, c: *const u8);

/// The meaning of one step for one element type. Operands that it does not take have type `()`.
pub trait ScalarFn: sealed::Sealed + 'static {
    /// The kind of step.
    const KIND: StepKind;
    /// The first operand.
    type A: Element;
    /// The second operand.
    type B: Copy;
    /// The third operand.
    type C: Copy;
    /// The result.
    type Out: Element;

    /// Computes one result.
    fn apply(a: Self::A, b: Self::B, c: Self::C) -> Self::Out;
}

mod sealed {
    pub trait Sealed {}
}

/// A way of compiling loops, such as [`run`] under some `#[target_feature]`.
pub trait Loops {
    /// A kernel for `F`, or `None` to decline. Deciding in an `if const` block keeps the loops
    /// that are declined from being compiled.
    fn kernel<F: ScalarFn>() -> Option<Kernel>;
}

/// The loop over `F`, written so that it vectorises in place too.
///
/// # Safety
/// As for a [`Kernel`].
#[inline(always)]
pub unsafe fn run<F: ScalarFn>(len: usize, out: *mut u8, a: *const u8, b: *const u8, c: *const u8) {
    let out = out.cast::<F::Out>();
    // SAFETY: the caller vouches for the first `len` elements of each operand, and reading `()`
    // touches no memory. A group is read whole before it is written, so `out` may be an operand.
    unsafe {
        let at = |i: usize| {
            let (b, c) = (b.cast::<F::B>().add(i).read(), c.cast::<F::C>().add(i).read());
            F::apply(a.cast::<F::A>().add(i).read(), b, c)
        };
        if const { !is_cheap::<F>() } {
            for i in 0..len {
                out.add(i).write(at(i));
            }
            return;
        }
        let done = match const { size_of::<F::Out>() < 4 } {
            true => in_groups::<_, 8>(in_groups::<_, 32>(0, len, out, at), len, out, at),
            false => in_groups::<_, 4>(in_groups::<_, 16>(0, len, out, at), len, out, at),
        };
        in_groups::<_, 1>(done, len, out, at);
    }
}

/// Writes whole groups of `N` results from `done` on, and says where they end.
///
/// # Safety
/// `out` is writable for `len` elements.
#[inline(always)]
unsafe fn in_groups<T: Copy, const N: usize>(
    mut done: usize,
    len: usize,
    out: *mut T,
    at: impl Fn(usize) -> T,
) -> usize {
    while len - done >= N {
        let mut results = [MaybeUninit::<T>::uninit(); N];
        let mut k = 0;
        while k < N {
            results[k] = MaybeUninit::new(at(done + k));
            k += 1;
        }
        // SAFETY: `N` elements remain.
        unsafe { out.add(done).cast::<[MaybeUninit<T>; N]>().write(results) };
        done += N;
        // This costs no instruction. Without it the compiler also vectorises across groups, by
        // gathering single elements, which is slower to run and much slower to build.
        compiler_fence(Ordering::SeqCst);
    }
    done
}

/// Whether `F` is a few instructions without calls, so that compiling it for wider vectors pays.
/// The answer is a matter of tuning, and may change between releases.
pub const fn is_cheap<F: ScalarFn>() -> bool {
    is_cheap_step(F::KIND, F::A::DTYPE, F::Out::DTYPE)
}

/// [`is_cheap`] for a step whose first operand is a `dtype`, and whose result is a `result`.
#[inline]
pub const fn is_cheap_step(kind: StepKind, dtype: DataType, result: DataType) -> bool {
    use MapOp::*;
    match kind {
        StepKind::Apply(op) => match op {
            Add | Subtract | Multiply | Square | Negative | Conj | Equal | NotEqual => true,
            Less | LessEqual | Greater | GreaterEqual | Maximum | Minimum | Relu => true,
            BitAnd | BitOr | BitXor | BitNot | ShiftLeft | ShiftRight => true,
            IsNan | IsInfinite | IsFinite | SignBit | CopySign => true,
            Abs | Sign => !dtype.is_complex(),
            Divide | Reciprocal | Sqrt | Floor | Ceil | Trunc | Round | RoundAway => {
                dtype.is_float()
            }
            _ => false,
        },
        // Other casts are left to the compiler's loop vectoriser, which keeps builds short.
        StepKind::Cast => {
            matches!(dtype, DataType::F32 | DataType::F64)
                && matches!(result, DataType::F32 | DataType::F64)
        }
        StepKind::BetaInc => false,
        _ => true,
    }
}

/// `L`'s kernel for `op` on operands of type `dtype`, if `op` accepts that type.
pub fn map<L: Loops>(op: MapOp, dtype: DataType) -> Option<Kernel> {
    meanings::find::<L>(op, dtype)
}

/// `L`'s kernel for converting one type to another.
pub fn cast<L: Loops>(from: DataType, to: DataType) -> Option<Kernel> {
    with_element!(from, T => with_element!(to, U => L::kernel::<Cast<T, U>>()))
}

/// `L`'s kernel for choosing between two values of type `dtype`.
pub fn select<L: Loops>(dtype: DataType) -> Option<Kernel> {
    with_element!(dtype, T => L::kernel::<Select<T>>())
}

/// `L`'s kernel for the incomplete beta function of `dtype`, if that is `f32` or `f64`.
pub fn betainc<L: Loops>(dtype: DataType) -> Option<Kernel> {
    match dtype {
        DataType::F32 => L::kernel::<BetaInc<f32>>(),
        DataType::F64 => L::kernel::<BetaInc<f64>>(),
        _ => None,
    }
}

/// `L`'s kernel for the step at `index` of `program`. Inputs and constants have none.
pub fn step<L: Loops>(program: &Program, index: usize) -> Option<Kernel> {
    let step = program.steps()[index];
    let first = program.steps()[step.args().next()?].dtype();
    match step.kind() {
        StepKind::Apply(op) => map::<L>(op, first),
        StepKind::Cast => cast::<L>(first, step.dtype()),
        StepKind::Select => select::<L>(step.dtype()),
        StepKind::BetaInc => betainc::<L>(step.dtype()),
        _ => None,
    }
}

/// [`step`] for the baseline instruction set, compiled once in this crate.
pub fn portable(program: &Program, index: usize) -> Option<Kernel> {
    step::<Portable>(program, index)
}

/// [`map`] for the baseline instruction set, compiled once in this crate.
pub fn portable_map(op: MapOp, dtype: DataType) -> Option<Kernel> {
    map::<Portable>(op, dtype)
}

/// [`cast`] for the baseline instruction set, compiled once in this crate.
pub fn portable_cast(from: DataType, to: DataType) -> Option<Kernel> {
    cast::<Portable>(from, to)
}

struct Portable;

impl Loops for Portable {
    fn kernel<F: ScalarFn>() -> Option<Kernel> {
        Some(run::<F>)
    }
}

struct Cast<T, U>(PhantomData<(T, U)>);

impl<T, U> sealed::Sealed for Cast<T, U> {}
impl<T: Element, U: Element> ScalarFn for Cast<T, U> {
    const KIND: StepKind = StepKind::Cast;
    type A = T;
    type B = ();
    type C = ();
    type Out = U;

    #[inline(always)]
    fn apply(value: T, (): (), (): ()) -> U {
        value.cast()
    }
}

struct Select<T>(PhantomData<T>);

impl<T> sealed::Sealed for Select<T> {}
impl<T: Element> ScalarFn for Select<T> {
    const KIND: StepKind = StepKind::Select;
    type A = bool;
    type B = T;
    type C = T;
    type Out = T;

    #[inline(always)]
    fn apply(condition: bool, yes: T, no: T) -> T {
        std::hint::select_unpredictable(condition, yes, no)
    }
}

struct BetaInc<T>(PhantomData<T>);

impl<T> sealed::Sealed for BetaInc<T> {}
impl<T: Element> ScalarFn for BetaInc<T> {
    const KIND: StepKind = StepKind::BetaInc;
    type A = T;
    type B = T;
    type C = T;
    type Out = T;

    #[inline(always)]
    fn apply(a: T, b: T, x: T) -> T {
        crate::scalar::incomplete::beta(a.cast(), b.cast(), x.cast()).cast()
    }
}

/// A [`ScalarFn`] for each row of the table and each type that it accepts.
mod meanings {
    use libm::Libm;
    use nd4j_buffer::{Complex32, Complex64, DataType, Element, bf16, f16};
    use num_traits::FloatConst;

    use super::{Kernel, Loops, MapOp, ScalarFn, StepKind, sealed};
    use crate::backend::table::{map_ops, result_type};
    use crate::scalar::{complex, gamma, incomplete, real, special};
    use crate::{Number, Ordered};

    /// Returns from the enclosing function if `$dtype` is of the given kind.
    macro_rules! offer {
        (int $row:tt) => { offer!([i8 i16 i32 i64 u8 u16 u32 u64] $row) };
        (float $row:tt) => { offer!([f32 f64] $row) };
        (half $row:tt) => { offer!([f16 bf16] $row) };
        (complex $row:tt) => { offer!([Complex32 Complex64] $row) };
        (real $row:tt) => { offer!(float $row); offer!(int $row) };
        (inexact $row:tt) => { offer!(float $row); offer!(complex $row) };
        (number $row:tt) => { offer!(real $row); offer!(complex $row) };
        (bits $row:tt) => { offer!([bool] $row); offer!(int $row) };
        (ordered $row:tt) => { offer!(real $row); offer!([bool] $row) };
        (any $row:tt) => { offer!(number $row); offer!([bool] $row) };
        ([$($t:ty)*] $row:tt) => { $(offer!(@one $t, $row);)* };
        (@one $t:ty, ($dtype:ident $op:ident $result:ident |$a:ident $(, $b:ident)?| $body:expr)) => {
            if $dtype == <$t>::DTYPE {
                type T = $t;
                struct Meaning;
                impl sealed::Sealed for Meaning {}
                impl ScalarFn for Meaning {
                    const KIND: StepKind = StepKind::Apply(MapOp::$op);
                    type A = T;
                    type B = ($(offer!(@type $b))?);
                    type C = ();
                    type Out = result_type!($result, T);

                    #[inline(always)]
                    fn apply($a: T, ($($b)?): Self::B, (): ()) -> Self::Out { $body }
                }
                return L::kernel::<Meaning>();
            }
        };
        (@type $b:ident) => { T };
    }

    macro_rules! declare {
        ($(
            $(#[$doc:meta])* $op:ident $names:tt ($arity:tt, $class:ident, $result:ident)
            { $($kind:ident |$($arg:ident),+| $body:expr,)+ }
        )*) => {
            // An optional operand in parentheses is either itself or `()`.
            #[allow(unused_parens)]
            pub(super) fn find<L: Loops>(op: MapOp, dtype: DataType) -> Option<Kernel> {
                match op {
                    $(MapOp::$op => { $(offer!($kind (dtype $op $result |$($arg),+| $body));)+ })*
                }
                None
            }
        };
    }
    map_ops!(declare);
}
