//! The three tensor types, and the standard traits that they share.

use std::fmt;
use std::hash::{Hash, Hasher};

use nd4j_cpu::prelude::*;

use crate::Tensor;
use crate::store::{Store, Stored};

/// What `Eq` and `Hash` see of an element: its bits, with all NaNs alike.
fn identity(element: impl Element) -> u64 {
    let value: f64 = element.cast();
    if value.is_nan() { f64::NAN } else { value }.to_bits()
}

macro_rules! nested_arrays {
    ($tensor:ident: $([$($len:ident)*] $nested:ty),*) => {$(
        impl<$(const $len: usize),*> From<$nested> for $tensor {
            fn from(elements: $nested) -> Self {
                Array::<<Self as Tensor>::Elem>::from(elements).into()
            }
        }
    )*};
}

macro_rules! tensors {
    ($($(#[$doc:meta])* pub struct $tensor:ident($elem:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $tensor(Store<$elem>);

        impl $tensor {
            /// A tensor of rank 0. It holds its value inline, and allocates nothing.
            #[inline]
            pub const fn scalar(value: $elem) -> Self {
                Self(Store::Scalar(value))
            }
        }

        impl Tensor for $tensor {
            type Elem = $elem;
        }

        impl Stored<$elem> for $tensor {
            #[inline(always)]
            fn wrap(store: Store<$elem>) -> Self {
                Self(store)
            }
            #[inline(always)]
            fn store(&self) -> &Store<$elem> {
                &self.0
            }
            #[inline(always)]
            fn store_mut(&mut self) -> &mut Store<$elem> {
                &mut self.0
            }
            #[inline(always)]
            fn into_store(self) -> Store<$elem> {
                self.0
            }
        }

        /// Takes over the array's memory, whatever its layout. Of rank 0, it takes the value.
        impl From<Array<$elem>> for $tensor {
            #[inline]
            fn from(array: Array<$elem>) -> Self {
                Self(array.into())
            }
        }

        /// See [`Tensor::into_array`].
        impl From<$tensor> for Array<$elem> {
            #[inline]
            fn from(tensor: $tensor) -> Self {
                tensor.into_array()
            }
        }

        impl From<$elem> for $tensor {
            #[inline]
            fn from(value: $elem) -> Self {
                Self::scalar(value)
            }
        }

        /// A vector, which adopts the `Vec`.
        impl From<Vec<$elem>> for $tensor {
            fn from(elements: Vec<$elem>) -> Self {
                Self::vector(elements)
            }
        }

        /// A vector.
        impl FromIterator<$elem> for $tensor {
            fn from_iter<I: IntoIterator<Item = $elem>>(elements: I) -> Self {
                Self::vector(Vec::from_iter(elements))
            }
        }

        nested_arrays!($tensor: [I] [$elem; I], [I J] [[$elem; J]; I], [I J K] [[[$elem; K]; J]; I]);

        /// Equal tensors have the same shape and the same bits: 0.0 differs from -0.0, and any NaN
        /// equals any other.
        impl PartialEq for $tensor {
            fn eq(&self, other: &Self) -> bool {
                let (left, right) = (self.view().into_iter(), other.view().into_iter());
                self.shape() == other.shape() && left.map(identity).eq(right.map(identity))
            }
        }

        impl Eq for $tensor {}

        impl Hash for $tensor {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.shape().hash(state);
                self.view().into_iter().for_each(|element| state.write_u64(identity(element)));
            }
        }

        /// As an array prints, precision included.
        impl fmt::Display for $tensor {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.view(), f)
            }
        }

        impl fmt::Debug for $tensor {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.view(), f)
            }
        }

        /// The encoding is that of an array.
        #[cfg(feature = "serde")]
        impl serde::Serialize for $tensor {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.view().serialize(serializer)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $tensor {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Array::<$elem>::deserialize(deserializer).map(Self::from)
            }
        }

        #[cfg(feature = "bincode")]
        impl crate::io::Bincode for $tensor {}
    )*};
}

tensors! {
    /// A tensor of `f64`.
    ///
    /// Its methods are those below, and those of [`Tensor`] and
    /// [`NumberTensor`](crate::NumberTensor).
    ///
    /// ```
    /// use keanu_tensor::prelude::*;
    ///
    /// let mut x = DoubleTensor::from([[1.0, 4.0], [9.0, 16.0]]);
    /// assert_eq!(2.0 * x.sqrt() - 1.0, [[1.0, 3.0], [5.0, 7.0]].into());
    /// x.minus_in_place(4.0)?.abs_in_place();
    /// assert_eq!(x.sum_axis(0)?, [8.0, 12.0].into());
    /// # Ok::<(), keanu_tensor::Error>(())
    /// ```
    #[doc(alias("Nd4jDoubleTensor", "ScalarDoubleTensor", "JVMDoubleTensor"))]
    pub struct DoubleTensor(f64);

    /// A tensor of `i32`. Its arithmetic wraps, and division truncates, giving 0 for a divisor of 0.
    ///
    /// Its methods are those of [`Tensor`] and [`NumberTensor`](crate::NumberTensor).
    ///
    /// ```
    /// use keanu_tensor::prelude::*;
    ///
    /// let n = IntegerTensor::from([7, -7]);
    /// assert_eq!(&n / 2, [3, -3].into());
    /// assert_eq!(n.to_double() / 2.0, [3.5, -3.5].into());
    /// ```
    pub struct IntegerTensor(i32);

    /// A tensor of `bool`, as comparisons give.
    ///
    /// Its methods are those below, and those of [`Tensor`].
    ///
    /// ```
    /// use keanu_tensor::prelude::*;
    ///
    /// let x = DoubleTensor::from([1.0, 2.0, 3.0]);
    /// let inside = x.greater_than(1.0)? & x.less_than(3.0)?;
    /// assert_eq!(inside.set_if(&x, 0.0)?, DoubleTensor::from([0.0, 2.0, 0.0]));
    /// # Ok::<(), keanu_tensor::Error>(())
    /// ```
    pub struct BooleanTensor(bool);
}
