//! Typed host memory for numeric arrays: pooled, adopted, foreign or mapped.
//!
//! ```
//! use nd4j_buffer::prelude::*;
//!
//! let mut buffer = DoubleBuffer::from_vec(vec![1.0, 2.0, 3.0, 4.0]);
//! buffer.view_mut(2, 2)?.assign([30_u8, 40])?;
//! assert_eq!(buffer.get_strided::<i32>(1, 2, 2)?, [2, 40]);
//! assert_eq!(buffer.into_vec(), [1.0, 2.0, 30.0, 40.0]); // the same vector: nothing was copied
//! # Ok::<(), nd4j_buffer::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Hold elements | [`Buffer<T>`], or [`DataBuffer`] where the [`DataType`] is known at run time |
//! | Borrow some of them | a slice, [`DataView`] or [`DataViewMut`] |
//! | Read, write, resize | [`BufferRead`], [`BufferWrite`] and [`BufferStorage`], all in the [`prelude`] |
//! | Use memory that exists | [`Buffer::from_vec`], [`Buffer::from_owner`], [`DataBuffer::from_foreign`], [`DataBuffer::map`] |
//! | Decode raw bytes | [`DataBuffer::from_bytes`], [`DataBuffer::read_from`] |
//! | Control reuse | the [`pool`], a [`MemoryWorkspace`] |
//! | Find leaks and peaks | [`InMemoryInstrumentation`] |
//! | Build a container or a backend | [`Block`], [`MemoryStrategy`], [`DataBufferFactory`] |
//!
//! The crate owns all host memory, and knows nothing of shapes, arithmetic or devices. It keeps
//! these invariants:
//!
//! - A buffer's elements are always initialised, aligned and valid.
//! - Memory that is shared is never written, and lives as long as any handle to it.
//! - An operation that returns an error has changed no element.
//!
//! The feature `serde` makes buffers serialisable.

mod access;
mod block;
mod buffer;
mod bytes;
mod convert;
mod data_buffer;
mod dtype;
mod element;
#[cfg(feature = "serde")]
mod encoding;
mod error;
mod external;
mod factory;
mod instrumentation;
pub mod pool;
mod strategy;
mod view;
mod workspace;

pub use half::{bf16, f16};
pub use num_complex::{Complex, Complex32, Complex64};

pub use access::{BufferRead, BufferStorage, BufferWrite};
pub use block::{Block, Source};
pub use buffer::{
    BFloat16Buffer, BoolBuffer, Buffer, ComplexDoubleBuffer, ComplexFloatBuffer, DoubleBuffer,
    FloatBuffer, HalfBuffer, Int8Buffer, Int16Buffer, IntBuffer, LongBuffer, UInt8Buffer,
    UInt16Buffer, UInt32Buffer, UInt64Buffer,
};
pub use bytes::Endian;
pub use data_buffer::DataBuffer;
pub use dtype::DataType;
pub use element::{Element, Scalar};
#[cfg(feature = "serde")]
pub use encoding::EncodingVersion;
pub use error::{Error, Result};
pub use external::Access;
pub use factory::{Contents, DataBufferFactory, DefaultDataBufferFactory};
pub use instrumentation::{
    DataBufferLogEntry, InMemoryInstrumentation, Instrumentation, LogStatus, set_instrumentation,
};
pub use strategy::{HostMemory, HostMemoryStrategy, MemoryStrategy};
pub use view::{AsDataView, DataView, DataViewMut};
pub use workspace::{
    LearningPolicy, MemoryWorkspace, SpillPolicy, WorkspaceConfiguration, WorkspaceStats,
};

/// The buffers, their traits and what their methods take: `use nd4j_buffer::prelude::*`.
pub mod prelude {
    pub use crate::buffer::*;
    pub use crate::{
        Access, AsDataView, BufferRead, BufferStorage, BufferWrite, Complex, Complex32, Complex64,
        DataBuffer, DataBufferFactory, DataType, DataView, DataViewMut, DefaultDataBufferFactory,
        Element, Endian, MemoryWorkspace, Scalar, Source, bf16, f16,
    };
}
