//! The array types, and the traits that they share.

mod any;
mod builder;
mod compare;
mod convert;
mod factory;
mod guard;
mod iter;
mod memory;
mod nd_array;
mod print;
mod sequences;
mod traits;
mod view;

pub use any::AnyArray;
pub use builder::ArrayBuilder;
pub use factory::NDArrayFactory;
pub use guard::NdGuard;
pub use iter::{Iter, IterMut};
pub use nd_array::NdArray;
pub use traits::{INDArray, INDArrayMut};
pub(crate) use traits::{check_same_device, sealed};
pub use view::{NdView, NdViewMut};
