//! ND4J's static factory.

use nd4j_api::buffer::{Contents, DataBuffer, DataBufferFactory, DefaultDataBufferFactory};
use nd4j_api::{
    ArrayBuilder, DataType, Element, Float, Layout, NDArrayFactory, Order, RealNumber, Result, Rng,
    Shape,
};

use crate::{Array, Cpu};

/// Makes buffers and arrays on the [`Cpu`] under ND4J's names. There is no global element type or
/// order: the first is a parameter, and the second is row-major unless a builder is told otherwise.
///
/// ```
/// use nd4j_cpu::prelude::*;
///
/// let buffer = Nd4j::create_buffer(DataType::F32, vec![1, 2, 3, 4])?;
/// let a = Nd4j::create(buffer).shape([2, 2]).ordering('f').build::<f32>()?;
/// assert_eq!(a + Nd4j::eye(2)?, array![[2.0, 3.0], [2.0, 5.0]]);
/// # Ok::<(), nd4j_cpu::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Nd4j;

impl Nd4j {
    /// The [`NDArrayFactory`] behind these functions, which has every constructor.
    pub const fn factory() -> Cpu {
        Cpu
    }

    /// A buffer of `dtype`: zeros from a length, a copy of a slice, or a `Vec`, which is adopted if
    /// it is of that type.
    ///
    /// # Errors
    /// It is too large to allocate.
    #[doc(alias = "createBuffer")]
    pub fn create_buffer<'a>(
        dtype: DataType,
        contents: impl Into<Contents<'a>>,
    ) -> Result<DataBuffer> {
        let buffer = DefaultDataBufferFactory.create(dtype, contents.into());
        buffer.map_err(|cause| nd4j_api::Error::new("create_buffer", cause))
    }

    /// A buffer with a zero for each element of `shape`.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    pub fn create_buffer_for(dtype: DataType, shape: impl Shape) -> Result<DataBuffer> {
        let layout =
            Layout::dense(shape, Order::RowMajor).map_err(|e| e.within("create_buffer"))?;
        Self::create_buffer(dtype, layout.len())
    }

    /// See [`NDArrayFactory::create`].
    pub fn create(buffer: impl Into<DataBuffer>) -> ArrayBuilder<Cpu> {
        Cpu.create(buffer)
    }

    /// See [`NDArrayFactory::create_complex`].
    #[doc(alias = "createComplex")]
    pub fn create_complex(buffer: impl Into<DataBuffer>) -> ArrayBuilder<Cpu> {
        Cpu.create_complex(buffer)
    }

    /// See [`NDArrayFactory::scalar`].
    pub fn scalar<T: Element>(value: T) -> Array<T> {
        Cpu.scalar(value)
    }
}

macro_rules! forward {
    ($($(#[$alias:meta])* fn $name:ident<T: $class:ident>($($arg:ident: $type:ty),*) = $target:ident;)*) => {
        impl Nd4j {$(
            #[doc = concat!("See [`NDArrayFactory::", stringify!($target), "`].")]
            ///
            /// # Errors
            /// As for that.
            $(#[$alias])*
            pub fn $name<T: $class>($($arg: $type),*) -> Result<Array<T>> {
                Cpu.$target($($arg),*)
            }
        )*}
    };
}

forward! {
    fn zeros<T: Element>(shape: impl Shape) = zeros;
    fn ones<T: Element>(shape: impl Shape) = ones;
    #[doc(alias = "valueArrayOf")]
    fn value_array_of<T: Element>(shape: impl Shape, value: T) = full;
    #[doc(alias = "createFromArray")]
    fn create_from_array<T: Element>(shape: impl Shape, elements: &[T]) = from_slice;
    fn eye<T: Element>(n: usize) = eye;
    fn arange<T: RealNumber>(start: T, end: T, step: T) = arange;
    fn linspace<T: Float>(start: T, end: T, len: usize) = linspace;
    fn rand<T: Float>(shape: impl Shape, rng: &mut Rng) = rand;
    fn randn<T: Float>(shape: impl Shape, rng: &mut Rng) = randn;
}
