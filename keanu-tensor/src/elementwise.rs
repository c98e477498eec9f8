//! How a row of a table becomes an elementwise method and its in-place twin.
//!
//! A row names the two methods, each followed by its Java name where that differs, and then the
//! arrays' methods that do the work. A scalar goes through the same kernels, as a view of rank 0.

use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

use crate::Tensor;
use crate::store::{Side, Store, named};

/// Keeps the arrays' code out of the caller, whose path for scalars is then a few instructions.
#[inline(never)]
pub(crate) fn outlined<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// An operation on two operands.
#[inline(always)]
pub(crate) fn zip<E: Element, U: Tensor>(
    op: &'static str,
    (left, right): (Side<'_, E>, Side<'_, E>),
    scalars: impl FnOnce(E, E) -> Result<U::Elem>,
    arrays: impl FnOnce(&ArrayView<'_, E>, &ArrayView<'_, E>) -> Result<Array<U::Elem>>,
) -> Result<U> {
    match (left, right) {
        (Side::Scalar(&a), Side::Scalar(&b)) => Ok(U::wrap(Store::Scalar(scalars(a, b)?))),
        _ => {
            let array = outlined(|| named(op, arrays(&left.view(), &right.view())))?;
            Ok(U::wrap(Store::Array(array)))
        }
    }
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
        #[inline]
        #[must_use = "this returns a new tensor"]
        $vis fn $name(&self) -> Self {
            Self::wrap(match self.store() {
                &Store::Scalar(mut value) => {
                    ArrayViewMut::from_mut(&mut value).$array_in_place();
                    Store::Scalar(value)
                }
                Store::Array(array) => Store::Array($crate::elementwise::outlined(|| array.$array())),
            })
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

/// A row may end with the arrays' own function for two elements, which scalars then call directly.
macro_rules! binary {
    (@scalars $array_in_place:path, $exact:path) => {
        |a, b| -> Result<_> { Ok($exact(a, b)) }
    };
    (@scalars $array_in_place:path) => {
        |mut a, b| {
            $array_in_place(&mut ArrayViewMut::from_mut(&mut a), &ArrayView::from_ref(&b)).map(|()| a)
        }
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
            $crate::elementwise::zip(
                stringify!($name),
                (self.store().side(), other.side()),
                binary!(@scalars $array_in_place $(, $exact)?),
                |left, right| $array(left, right),
            )
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), in place.")]
        /// The receiver grows if `other` is larger.
        ///
        /// # Errors
        /// The shapes do not broadcast.
        #[doc(alias = $java_in_place)]
        #[inline]
        $vis fn $in_place(&mut self, other: impl TensorOperand<Self>) -> Result<&mut Self> {
            use $crate::store::{Side, named};
            let op = stringify!($in_place);
            match (self.store_mut(), other.side()) {
                (Store::Scalar(a), Side::Scalar(&b)) => {
                    *a = binary!(@scalars $array_in_place $(, $exact)?)(*a, b)?;
                }
                (Store::Array(array), right) if right.fits(array.shape()) => {
                    $crate::elementwise::outlined(|| named::<(), ()>(op, $array_in_place(array, &right.view())))?;
                }
                _ => *self = $crate::elementwise::outlined(|| named(op, Self::$name(self, other)))?,
            }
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
            $crate::elementwise::zip(
                stringify!($name),
                (self.store().side(), other.side()),
                |a, b| Ok(a $symbol b),
                |left, right| left.$array(right),
            )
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

pub(crate) use {binary, comparisons, composed, unary};
