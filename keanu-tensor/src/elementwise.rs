//! How a row of a table becomes an elementwise method and its in-place twin.
//!
//! A row names the two methods, each followed by its Java name where that differs, and then the
//! arrays' methods that do the work. A scalar goes through the same kernels, as a view of rank 0.

use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

use crate::Tensor;
use crate::store::Store;

/// Keeps the arrays' code out of the caller, whose path for scalars is then a few instructions.
#[inline(never)]
pub(crate) fn outlined<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// The tensor of `work`'s array, whose rank is not 0, as the result of `op`.
#[inline(never)]
pub(crate) fn from_arrays<T: Tensor>(
    op: &'static str,
    work: impl FnOnce() -> Result<Array<T::Elem>>,
) -> Result<T> {
    match work() {
        Ok(array) => Ok(T::wrap(Store::Array(array))),
        Err(error) => Err(error.within(op)),
    }
}

/// The operation `$op` on two operands: `$scalars` on two elements, and otherwise `$arrays`.
macro_rules! zip {
    ($op:ident, $left:expr, $right:expr, $scalars:expr, $arrays:path) => {{
        use $crate::{elementwise::from_arrays, store::Side};
        let op = stringify!($op);
        match ($left.store().side(), $right.side()) {
            (Side::Scalar(&a), Side::Scalar(&b)) => Ok($scalars(a, b)?.into()),
            (Side::Array(a), Side::Scalar(&b)) => from_arrays(op, move || $arrays(a, b)),
            (Side::Array(a), Side::Array(b)) => from_arrays(op, move || $arrays(a, b)),
            (Side::Scalar(&a), Side::Array(b)) => {
                from_arrays(op, move || $arrays(&ArrayView::from_ref(&a), b))
            }
        }
    }};
}

/// Gives `target` the value of `result`, in its own memory if the shape allows.
pub(crate) fn overwrite<T: Tensor>(target: &mut T, result: T) -> Result<&mut T> {
    match target.store_mut() {
        Store::Array(array) if array.shape() == result.shape() => array.assign(result.view())?,
        _ => *target = result,
    }
    Ok(target)
}

macro_rules! unary {
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident $($java:literal)?, fn $in_place:ident $java_in_place:literal
        = $array:ident, $array_in_place:ident;
    )*) => {$(
        $(#[$doc])*
        $(#[doc(alias = $java)])?
        #[inline(always)]
        #[must_use = "this returns a new tensor"]
        $vis fn $name(&self) -> Self {
            use $crate::elementwise::outlined;
            match self.store() {
                &Store::Scalar(mut value) => Self::from(outlined(move || {
                    ArrayViewMut::from_mut(&mut value).$array_in_place();
                    value
                })),
                Store::Array(array) => outlined(|| Self::wrap(Store::Array(array.$array()))),
            }
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), in place.")]
        #[doc(alias = $java_in_place)]
        #[inline]
        $vis fn $in_place(&mut self) -> &mut Self {
            match self.store_mut() {
                Store::Scalar(value) => ArrayViewMut::from_mut(value).$array_in_place(),
                Store::Array(array) => $crate::elementwise::outlined(|| array.$array_in_place()),
            }
            self
        }
    )*};
}

/// A row may end with a function of two elements that gives the same bits, for scalars to call.
macro_rules! binary {
    (@scalars $array_in_place:path, $exact:path) => {
        |a, b| -> Result<_> { Ok($exact(a, b)) }
    };
    (@scalars $array_in_place:path) => {
        |mut a, b| $array_in_place(&mut ArrayViewMut::from_mut(&mut a), b).map(|()| a)
    };
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident $($java:literal)?, fn $in_place:ident $java_in_place:literal
        = $array:path, $array_in_place:path $(, $exact:path)?;
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// The shapes do not broadcast.
        $(#[doc(alias = $java)])?
        #[inline(always)]
        $vis fn $name(&self, other: impl TensorOperand<Self>) -> Result<Self> {
            let scalars = binary!(@scalars $array_in_place $(, $exact)?);
            $crate::elementwise::zip!($name, self, other, scalars, $array)
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), in place.")]
        /// The receiver grows if `other` is larger.
        ///
        /// # Errors
        /// The shapes do not broadcast.
        #[doc(alias = $java_in_place)]
        #[inline]
        $vis fn $in_place(&mut self, other: impl TensorOperand<Self>) -> Result<&mut Self> {
            use $crate::{elementwise::outlined, store::Side};
            let done = match (self.store_mut(), other.side()) {
                (Store::Scalar(a), Side::Scalar(&b)) => {
                    binary!(@scalars $array_in_place $(, $exact)?)(*a, b).map(|value| *a = value)
                }
                (Store::Array(a), Side::Scalar(&b)) => outlined(move || $array_in_place(a, b)),
                (Store::Array(a), right @ Side::Array(b)) if right.fits(a.shape()) => {
                    outlined(move || $array_in_place(a, b))
                }
                _ => outlined(|| Self::$name(self, other).map(|grown| *self = grown)),
            };
            done.map_err(|error| error.within(stringify!($in_place)))?;
            Ok(self)
        }
    )*};
}

/// Methods that are composed of others. A row is the method, with the text of its `# Errors`.
macro_rules! composed {
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident $($java:literal)?, fn $in_place:ident $java_in_place:literal
        ($this:ident $(, $arg:ident: $type:ty)*) $errors:literal $body:block
    )*) => {$(
        $(#[$doc])*
        #[doc = concat!("\n# Errors\n", $errors)]
        $(#[doc(alias = $java)])?
        $vis fn $name(&self, $($arg: $type),*) -> Result<Self> {
            let compute = |$this: &Self| -> Result<Self> { $body };
            $crate::store::named(stringify!($name), compute(self))
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), in place.")]
        #[doc = concat!("\n# Errors\n", $errors)]
        #[doc(alias = $java_in_place)]
        $vis fn $in_place(&mut self, $($arg: $type),*) -> Result<&mut Self> {
            let result = Self::$name(self, $($arg),*);
            let written = result.and_then(|result| $crate::elementwise::overwrite(self, result));
            $crate::store::named(stringify!($in_place), written)
        }
    )*};
}

/// A row may name a second method, which gives the answer as ones and zeros.
macro_rules! comparisons {
    ($(
        $(#[$doc:meta])*
        fn $name:ident $java:literal $(, fn $mask:ident $java_mask:literal)? = $array:ident, $symbol:tt;
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// The shapes do not broadcast.
        #[doc(alias = $java)]
        #[inline]
        fn $name(&self, other: impl TensorOperand<Self>) -> Result<BooleanTensor> {
            let scalars = |a, b| -> Result<bool> { Ok(a $symbol b) };
            $crate::elementwise::zip!($name, self, other, scalars, Elementwise::$array)
        }

        $(
            #[doc = concat!("1 where [`", stringify!($name), "`](Self::", stringify!($name), ") holds, and 0 elsewhere.")]
            ///
            /// # Errors
            /// The shapes do not broadcast.
            #[doc(alias = $java_mask)]
            #[inline]
            fn $mask(&self, other: impl TensorOperand<Self>) -> Result<Self> {
                let holds = self.$name(other).map_err(|error| error.within(stringify!($mask)))?;
                Ok($crate::elementwise::convert(&holds))
            }
        )?
    )*};
}

/// Each element converted as `as` does. The same type shares its memory.
#[inline]
pub(crate) fn convert<T: Tensor, U: Tensor>(tensor: &T) -> U {
    if let Some(same) = (tensor as &dyn std::any::Any).downcast_ref::<U>() {
        return same.clone();
    }
    U::wrap(match tensor.store() {
        Store::Scalar(value) => Store::Scalar(value.cast()),
        Store::Array(array) => Store::Array(array.cast()),
    })
}

pub(crate) use {binary, comparisons, composed, unary, zip};
