//! A backend with its type erased, so that planning is compiled once, here.

use std::any::Any;
use std::fmt::Debug;
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, Weak};

use nd4j_buffer::{Block, DataType, HostMemory};

use super::kernel::Direct;
use super::{Backend, Input, Op, Outcome};
use crate::{Error, ErrorKind, Layout, Result};

pub(crate) trait Engine: Debug {
    /// Memory whose contents are unspecified, and on the host uninitialised.
    fn allocate(&self, dtype: DataType, len: usize) -> Result<Storage>;
    fn is_host(&self) -> bool;
    /// The backend's consent to being bypassed, which counts only on the host.
    fn direct(&self) -> Option<&'static Direct>;
    fn takes_panels(&self) -> bool;
    fn attempt(&self, op: &Op<'_>) -> Result<Outcome>;
    /// Writes `bytes` to device memory, from element `position` of `target`'s type.
    fn upload(&self, target: &Input<'_>, position: usize, bytes: &[u8]) -> Result<()>;
    /// The reverse of `upload`.
    fn download(&self, source: &Input<'_>, position: usize, bytes: &mut [u8]) -> Result<()>;
}

impl<B: Backend> Engine for B {
    fn allocate(&self, dtype: DataType, len: usize) -> Result<Storage> {
        let bytes = dtype.byte_len(len)?;
        let mut memory = Some(self.alloc(bytes)?);
        let host = (&mut memory as &mut dyn Any).downcast_mut::<Option<HostMemory>>();
        let Some(block) = host.and_then(Option::take).map(HostMemory::into_block) else {
            let mut memory = memory.expect("only host memory is taken");
            return Ok(Storage::Device(Arc::new_cyclic(|shares| {
                self.watch_sharing(&mut memory, Sharing(shares.clone()));
                DeviceMemory(Box::new(memory))
            })));
        };
        let aligned = block.as_ptr().addr().is_multiple_of(dtype.align());
        if block.len() < bytes || !aligned || !block.is_exclusive() {
            return Err(faulty(self, "allocated memory that is too short, misaligned or shared"));
        }
        if block.len() > bytes {
            // The whole block may be handed on as elements, of whose every type zero is a value.
            // SAFETY: the block is exclusive, and these are its last bytes.
            unsafe { block.as_ptr().add(bytes).write_bytes(0, block.len() - bytes) };
        }
        Ok(Storage::Host(block))
    }

    #[inline]
    fn is_host(&self) -> bool {
        std::any::TypeId::of::<B::Memory>() == std::any::TypeId::of::<HostMemory>()
    }

    #[inline]
    fn direct(&self) -> Option<&'static Direct> {
        const { &B::DIRECT }.as_ref().filter(|_| self.is_host())
    }

    fn takes_panels(&self) -> bool {
        B::TAKES_PANELS
    }

    fn attempt(&self, op: &Op<'_>) -> Result<Outcome> {
        self.run(op)
    }

    fn upload(&self, target: &Input<'_>, position: usize, bytes: &[u8]) -> Result<()> {
        Ok(self.copy_from_host(own_memory::<B>(target), position * target.dtype().size(), bytes)?)
    }

    fn download(&self, source: &Input<'_>, position: usize, bytes: &mut [u8]) -> Result<()> {
        Ok(self.copy_to_host(own_memory::<B>(source), position * source.dtype().size(), bytes)?)
    }
}

fn own_memory<'a, B: Backend>(operand: &Input<'a>) -> &'a B::Memory {
    operand.memory().expect("an array's memory is of its backend's type")
}

pub(crate) fn faulty(engine: &dyn Engine, how: &str) -> Error {
    Error::new("run", ErrorKind::FaultyBackend(format!("{engine:?} {how}")))
}

/// Proof that an output was filled.
#[derive(Debug)]
pub(crate) struct Written(());

impl Written {
    /// # Safety
    /// Every element of the output in question holds a valid value.
    #[inline]
    pub(crate) unsafe fn promise() -> Self {
        Self(())
    }
}

/// Some backend's `Memory`.
pub(crate) struct DeviceMemory(Box<dyn Any + Send + Sync>);

impl DeviceMemory {
    pub(super) fn as_any(&self) -> &dyn Any {
        &*self.0
    }
}

/// Tells whether several arrays hold a block; see [`Backend::watch_sharing`].
#[derive(Clone, Debug)]
pub struct Sharing(Weak<DeviceMemory>);

// It reads only the count, and never the block.
impl std::panic::UnwindSafe for Sharing {}
impl std::panic::RefUnwindSafe for Sharing {}

impl Sharing {
    /// Whether more than one array holds the block now. The arrays themselves never write it then.
    pub fn is_shared(&self) -> bool {
        self.0.strong_count() > 1
    }
}

/// A share in some memory, whose address is stable.
#[derive(Clone)]
pub(crate) enum Storage {
    Host(Block),
    Device(Arc<DeviceMemory>),
}

impl Storage {
    /// A share that only keeps `owner` alive, for a view that has its handle already.
    pub(crate) fn holding(owner: impl Send + Sync + 'static) -> Self {
        Self::Device(Arc::new(DeviceMemory(Box::new(owner))))
    }

    /// Whether both are shares that [`holding`](Self::holding) made, of one owner.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Device(one), Self::Device(other)) if Arc::ptr_eq(one, other))
    }

    /// Whether this is the only share, and may be written.
    #[inline]
    pub(crate) fn is_exclusive(&self) -> bool {
        match self {
            Self::Host(block) => block.is_exclusive(),
            Self::Device(memory) => {
                let sole = Arc::strong_count(memory) == 1;
                // Orders our writes after the reads of whoever dropped the last other share.
                fence(Ordering::Acquire);
                sole
            }
        }
    }

    /// Whether writes show in a file or in someone else's memory.
    #[inline]
    pub(crate) fn writes_through(&self) -> bool {
        matches!(self, Self::Host(block) if block.source().writes_through())
    }

    /// Whether a result may overwrite this memory unasked.
    #[inline]
    pub(crate) fn is_reusable(&self) -> bool {
        self.is_exclusive() && !self.writes_through()
    }

    /// # Safety
    /// `layout` lies within the memory, which on the host is aligned for `dtype`. Its elements are
    /// read only while they hold valid values, and the result is not used once the memory is freed.
    #[inline]
    pub(crate) unsafe fn handle(&self, dtype: DataType, layout: Layout) -> Input<'static> {
        // SAFETY: the caller's promises are those that these calls ask for.
        unsafe {
            match self {
                Self::Host(block) => Input::on_host(block.as_ptr(), dtype, layout),
                Self::Device(memory) => Input::on_device(memory, dtype, layout).unbound(),
            }
        }
    }
}
