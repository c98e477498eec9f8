//! Making arrays. Each constructor is a method of every backend, and a function of [`NdArray`].

use nd4j_buffer::{Buffer, DataBuffer, Element};

use super::sequences::{frequencies, spaced, steps, tabulate};
use super::view::exact_layout;
use super::{ArrayBuilder, NdArray};
use crate::error::{ResultExt, returns};
use crate::untyped::transfer;
use crate::untyped::{Graph, Term};
use crate::{Backend, Error, Float, INDArray, INDArrayMut, Layout, RealNumber, Result, Shape};
use crate::{Distribution, Integer, Normal, Rng};

/// `-> Result` marks a constructor that can fail from its arguments.
macro_rules! constructors {
    ($(
        $(#[$doc:meta])*
        fn $name:ident<T: $class:ident>($backend:ident $(, $arg:ident: $type:ty)*) $(-> $result:ident)? $body:block
    )*) => {
        /// The constructors of [`NdArray`], as methods of a backend that has no default value:
        /// `gpu.zeros([2, 3])`. Every backend has them.
        ///
        /// ```
        /// # use nd4j_api::{backend::Reference, doctest::*};
        /// fn ramp<B: Backend>(device: &B) -> Result<NdArray<f32, B>> {
        ///     Ok(device.linspace(0.0, 1.0, 3)? + device.ones([2, 1])?)
        /// }
        /// assert_eq!(ramp(&Reference)?, array![[1.0, 1.5, 2.0], [1.0, 1.5, 2.0]]);
        /// # Ok::<(), Error>(())
        /// ```
        #[allow(clippy::wrong_self_convention)]
        pub trait NDArrayFactory: Backend {
            /// Starts an array over `buffer`, whose shape, strides, offset and order come next.
            fn create(&self, buffer: impl Into<DataBuffer>) -> ArrayBuilder<Self> {
                ArrayBuilder::new(self.clone(), buffer.into(), false)
            }

            /// As [`create`](Self::create), for complex numbers whose real and imaginary parts take
            /// turns in a buffer of `f32` or `f64`. The shape counts complex numbers; the strides and
            /// the offset count reals. A buffer that is already complex is taken as it is.
            #[doc(alias = "createComplex")]
            fn create_complex(&self, buffer: impl Into<DataBuffer>) -> ArrayBuilder<Self> {
                ArrayBuilder::new(self.clone(), buffer.into(), true)
            }
        $(
            $(#[$doc])*
            #[inline]
            #[track_caller]
            fn $name<T: $class>(&self $(, $arg: $type)*) -> returns!(NdArray<T, Self> $(, $result)?) {
                let $backend = self;
                $body
            }
        )*}

        impl<B: Backend> NDArrayFactory for B {}

        impl<T: Element, B: Backend + Default> NdArray<T, B> {$(
            $(#[$doc])*
            #[inline]
            #[track_caller]
            pub fn $name($($arg: $type),*) -> returns!(Self $(, $result)?) where T: $class {
                B::default().$name($($arg),*)
            }
        )*}
    };
}

constructors! {
    /// An array with `value` everywhere.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    #[doc(alias = "valueArrayOf")]
    fn full<T: Element>(backend, shape: impl Shape, value: T) -> Result {
        let layout = Layout::row_major(shape.as_shape());
        layout.and_then(|layout| filled(backend, layout, value)).within("full")
    }

    /// An array of zeros.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    #[doc(alias = "empty")]
    fn zeros<T: Element>(backend, shape: impl Shape) -> Result {
        backend.full(shape, T::ZERO).within("zeros")
    }

    /// An array of ones.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    fn ones<T: Element>(backend, shape: impl Shape) -> Result {
        backend.full(shape, T::ONE).within("ones")
    }

    /// An array of rank 0.
    fn scalar<T: Element>(backend, value: T) {
        filled(backend, Layout::SCALAR, value).within("scalar").or_panic()
    }

    /// The `n` × `n` identity matrix.
    ///
    /// # Errors
    /// It is too large to allocate.
    #[doc(alias = "identity")]
    fn eye<T: Element>(backend, n: usize) -> Result {
        backend.eye_with([n, n], 0).within("eye")
    }

    /// A matrix of zeros, with ones on the diagonal that lies `offset` places above the main one.
    ///
    /// # Errors
    /// It is too large to allocate.
    fn eye_with<T: Element>(backend, shape: [usize; 2], offset: isize) -> Result {
        let mut matrix = backend.zeros(shape).within("eye_with")?;
        let diagonal = matrix.layout().diagonal(offset)?;
        matrix.view_mut().derived::<T>(|input| input.with_layout(diagonal)).assign(T::ONE)?;
        Ok(matrix)
    }

    /// `elements` in row-major order. On the host the `Vec` is adopted, not copied.
    ///
    /// # Errors
    /// The shape holds another number of elements.
    #[doc(alias = "createFromArray")]
    fn from_vec<T: Element>(backend, shape: impl Shape, elements: Vec<T>) -> Result {
        let layout = exact_layout("from_vec", shape.as_shape(), elements.len())?;
        backend.from_buffer(Buffer::from_vec(elements), layout)
    }

    /// A copy of `elements`, in row-major order.
    ///
    /// # Errors
    /// The shape holds another number of elements.
    fn from_slice<T: Element>(backend, shape: impl Shape, elements: &[T]) -> Result {
        let layout = exact_layout("from_slice", shape.as_shape(), elements.len())?;
        backend.from_buffer(Buffer::from_slice(elements).within("from_slice")?, layout)
    }

    /// The elements of `buffer` that `layout` picks. On the host, memory is shared unless the layout
    /// [may overlap](Layout::may_overlap) itself.
    ///
    /// # Errors
    /// The layout reaches beyond the buffer.
    fn from_buffer<T: Element>(backend, buffer: Buffer<T>, layout: Layout) -> Result {
        let owned = transfer::from_buffer(backend, buffer.into(), layout).within("from_buffer")?;
        Ok(NdArray::new(owned, backend.clone()))
    }

    /// `start`, `start + step` and so on, up to but not including `end`, nor a float that rounds
    /// to it.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// assert_eq!(Array::arange(5, 0, -2)?, array![5, 3, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The step is 0, an argument is not finite, or the result is too large to allocate.
    fn arange<T: RealNumber>(backend, start: T, end: T, step: T) -> Result {
        vector(backend, steps(start, end, step)).within("arange")
    }

    /// `len` evenly spaced values from `start` to `end`, both included.
    ///
    /// # Errors
    /// The result is too large to allocate.
    fn linspace<T: Float>(backend, start: T, end: T, len: usize) -> Result {
        vector(backend, spaced(start, end, len, |x| x)).within("linspace")
    }

    /// `base` to the power of each of `len` evenly spaced values from `start` to `end`.
    ///
    /// # Errors
    /// The result is too large to allocate.
    #[doc(alias = "geomspace")]
    fn logspace<T: Float>(backend, start: T, end: T, len: usize, base: f64) -> Result {
        vector(backend, spaced(start, end, len, |x| base.powf(x))).within("logspace")
    }

    /// The frequency of each result of [`fft`](crate::ops::Fourier::fft), for `len` samples that
    /// are `spacing` apart: 0, the positive ones, and then the negative ones from the lowest.
    ///
    /// # Errors
    /// `len` or `spacing` is 0, or the result is too large to allocate.
    fn fftfreq<T: Float>(backend, len: usize, spacing: f64) -> Result {
        vector(backend, frequencies(len, spacing, len, len.div_ceil(2))).within("fftfreq")
    }

    /// As [`fftfreq`](Self::fftfreq), for the `len / 2 + 1` results of
    /// [`rfft`](crate::ops::Fourier::rfft).
    ///
    /// # Errors
    /// `len` or `spacing` is 0, or the result is too large to allocate.
    fn rfftfreq<T: Float>(backend, len: usize, spacing: f64) -> Result {
        vector(backend, frequencies(len, spacing, len / 2 + 1, len)).within("rfftfreq")
    }

    /// An array of `element` of each index, which is called in row-major order.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let a = Array::from_fn([2, 3], |index| (10 * index[0] + index[1]) as u8)?;
    /// assert_eq!(a, array![[0, 1, 2], [10, 11, 12]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The shape is too large to allocate.
    #[doc(alias("fromfunction", "from_shape_fn"))]
    fn from_fn<T: Element>(backend, shape: impl Shape, element: impl FnMut(&[usize]) -> T) -> Result {
        let layout = Layout::row_major(shape.as_shape()).within("from_fn")?;
        backend.from_buffer(tabulate(&layout, element).within("from_fn")?, layout)
    }

    /// Independent draws from a [`Distribution`]; see [`Rng`].
    ///
    /// # Errors
    /// The distribution's parameters are invalid, or the shape is too large to allocate.
    fn random<T: Element>(backend, shape: impl Shape, distribution: impl Distribution<T>, rng: &mut Rng) -> Result {
        let values = rng.array(backend, &distribution.sampler()?, T::DTYPE, shape.as_shape());
        Ok(NdArray::new(values.within("random")?, backend.clone()))
    }

    /// Uniform draws from 0 up to but not including 1.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    fn rand<T: Float>(backend, shape: impl Shape, rng: &mut Rng) -> Result {
        backend.random(shape, T::ZERO..T::ONE, rng).within("rand")
    }

    /// Draws from the standard normal distribution.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    #[doc(alias = "standard_normal")]
    fn randn<T: Float>(backend, shape: impl Shape, rng: &mut Rng) -> Result {
        backend.random(shape, Normal::STANDARD, rng).within("randn")
    }

    /// The numbers below `len`, in a random order.
    ///
    /// # Errors
    /// They do not all fit in `T`, or are too many to allocate.
    #[doc(alias = "randperm")]
    fn permutation<T: Integer>(backend, len: usize, rng: &mut Rng) -> Result {
        let last = len.saturating_sub(1) as u64;
        if last.cast::<T>().cast::<u64>() != last {
            return Err(Error::argument("permutation", format!("{last} does not fit in {}", T::DTYPE)));
        }
        let mut values = Buffer::from_fn(len, |i| (i as u64).cast()).within("permutation")?;
        rng.shuffle(values.as_mut_slice()?);
        vector(backend, Ok(values)).within("permutation")
    }
}

/// An array of `value` with a dense `layout`.
fn filled<T: Element, B: Backend>(backend: &B, layout: Layout, value: T) -> Result<NdArray<T, B>> {
    Ok(NdArray::new(Graph::new(Term::constant(value)).eval_as(backend, layout)?, backend.clone()))
}

fn vector<T: Element, B: Backend>(backend: &B, values: Result<Buffer<T>>) -> Result<NdArray<T, B>> {
    let values = values?;
    let layout = Layout::row_major(&[values.len()])?;
    backend.from_buffer(values, layout)
}
