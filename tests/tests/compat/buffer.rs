//! `nd4j-buffer`.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use nd4j_buffer::prelude::*;
use nd4j_buffer::{
    Block, Contents, DataBufferLogEntry, Error, HostMemory, HostMemoryStrategy,
    InMemoryInstrumentation, Instrumentation, LearningPolicy, LogStatus, MemoryStrategy, Result,
    SpillPolicy, WorkspaceConfiguration, WorkspaceStats, pool, set_instrumentation, with_element,
};

use crate::{Checked, Failure, Plain, Value};

implements! {
    DoubleBuffer, DataBuffer, DataView<'_>: [Value + PartialEq + Hash + Display];
    DoubleBuffer, DataBuffer, Block: [Value + UnwindSafe + RefUnwindSafe];
    IntBuffer: [Eq + Default + AsRef<[i32]> + From<Vec<i32>> + Into<Vec<i32>> + FromIterator<i32>];
    DataViewMut<'_>, HostMemory, InMemoryInstrumentation: [Debug + Send + Sync];
    DataType, Endian, Access, Source, LogStatus, LearningPolicy, SpillPolicy: [Plain];
    WorkspaceConfiguration, WorkspaceStats: [Plain + Default];
    DefaultDataBufferFactory, HostMemoryStrategy: [Plain + Default];
    Scalar: [Value + Copy + PartialEq + Display];
    DataBufferLogEntry: [Value + Display];
    MemoryWorkspace: [Debug + Send];
    Error: [Failure];
    bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, Complex32, Complex64: [Element];
    BoolBuffer, Int8Buffer, Int16Buffer, IntBuffer, LongBuffer: [BufferStorage];
    UInt8Buffer, UInt16Buffer, UInt32Buffer, UInt64Buffer: [BufferStorage];
    HalfBuffer, BFloat16Buffer, FloatBuffer, ComplexFloatBuffer, ComplexDoubleBuffer: [BufferStorage];
    DoubleBuffer, DataBuffer, DataViewMut<'_>: [BufferRead + BufferWrite];
    [u8], [u8; 2], Vec<u8>, &[u8], &mut [u8], Box<[u8]>, Arc<[u8]>: [AsDataView];
    &dyn DataBufferFactory, Box<dyn DataBufferFactory>, Arc<dyn DataBufferFactory>: [DataBufferFactory];
}

#[test]
fn element_types() -> Result<()> {
    let dtype: DataType = "complex32".parse()?;
    assert_eq!((dtype.name(), dtype.size(), dtype.align()), ("complex32", 8, 4));
    assert_eq!((dtype.real(), dtype.byte_len(3)?), (f32::DTYPE, 24));
    assert!(dtype.is_complex() && DataType::BF16.is_half() && DataType::F64.is_float());
    assert!(
        DataType::U8.is_integer() && DataType::I8.is_signed() && DataType::ALL.contains(&dtype)
    );
    assert_eq!(with_element!(dtype, T => T::ONE.to_scalar()), Scalar::Complex(Complex::ONE));
    assert_eq!((300_i32.cast::<u8>(), u8::from_scalar(Scalar::Float(300.5))), (44, 255));
    Ok(())
}

#[test]
fn typed_buffers() -> Result<()> {
    let first = IntBuffer::from_fn(3, |i| i as i32)?;
    let mut second = first.clone();
    second.as_mut_slice()?.reverse();
    assert_eq!((first.as_slice(), second[0], second.iter().sum()), (&[0, 1, 2][..], 2, 3));
    assert_eq!(second.dup()?.cast::<f64>()?.into_vec(), [2.0, 1.0, 0.0]);
    assert_eq!(IntBuffer::full(2, 0)?, DoubleBuffer::zeros(2)?);

    second.reallocate(4)?;
    second.set_constant(true);
    assert!(second.is_constant() && matches!(second.fill(1), Err(Error::Constant { .. })));
    assert_eq!(DataBuffer::from(second).into_typed::<i32>()?.to_string(), "[2,1,0,0]");
    Ok(())
}

#[test]
fn reading_and_writing() -> Result<()> {
    fn last(buffer: &impl BufferRead) -> Result<f64> {
        buffer.get_as(buffer.len() - 1)
    }
    let mut buffer = DataBuffer::zeros(DataType::I16, 4)?;
    buffer.assign([1.9, 2.9, 3.9, 4.9])?;
    let view = buffer.view(1, 3)?.view(1, 2)?;
    assert_eq!((view.offset(), view.original_offset(), view.underlying_length()), (1, 2, 4));
    assert!(view.same_underlying_data(&buffer) && view.equals_with_eps([3.1, 4.1], 0.2));
    assert_eq!((last(&view)?, view.get_number(0)?), (4.0, Scalar::Int(3)));
    assert_eq!(buffer.get_strided::<u8>(0, 2, 2)?, [1, 3]);
    assert_eq!(view.dup_as(DataType::F32)?.try_as_slice::<f32>()?, view.to_vec_as::<f32>()?);

    buffer.assign_concat(&[&[5, 6], &vec![7.0, 8.0]])?;
    buffer.put(0, 50)?;
    buffer.assign_at(&[3], [80])?;
    buffer.try_as_mut_slice::<i16>()?[1] += 1;
    assert_eq!(buffer, [50, 7, 7, 80]);

    let (mut front, mut back) = buffer.view_mut(0, 4)?.split_at(2)?;
    front.assign_strided(&[1], &[2], &[&[0, 1, 2, 3]])?;
    back.set_data([9])?;
    back.copy_at_stride([4, 5], 1, 1, 1, 1, 1)?;
    assert_eq!(buffer, [1, 3, 9, 5]);
    Ok(())
}

#[test]
fn bytes_foreign_memory_and_files() -> Checked {
    let mut buffer = UInt16Buffer::from_bytes(&[1, 0], Endian::Big)?;
    assert_eq!(buffer.to_bytes(Endian::Little)?, [0, 1]);
    buffer.copy_from_bytes(&[2, 0], Endian::Little)?;
    let mut stream = Vec::new();
    buffer.write_to(&mut stream, Endian::NATIVE)?;
    assert_eq!(DataBuffer::read_from(&stream[..], DataType::U16, 1, Endian::NATIVE)?, [2]);

    let shared: Arc<[u16]> = Arc::new([4, 5]);
    assert_eq!(Buffer::from_owner(shared).source(), Source::Foreign(Access::ReadOnly));
    let mut owner = vec![6_u16];
    let address = NonNull::new(owner.as_mut_ptr()).ok_or("null")?;
    // SAFETY: the vector's element does not move with it, and nothing else reaches it.
    assert_eq!(unsafe { Buffer::from_foreign(address, 1, Access::ReadWrite, owner) }?, [6]);

    let file = tempfile::tempfile()?;
    file.set_len(4)?;
    // SAFETY: nothing else knows the file.
    let mut mapped = unsafe { DataBuffer::map(&file, 0, DataType::U16, 2, Access::ReadWrite) }?;
    mapped.fill(7)?;
    mapped.sync_to_file()?;
    assert!(mapped.source().writes_through());
    assert_eq!(UInt16Buffer::read_from(&file, 2, Endian::NATIVE)?, [7, 7]);
    Ok(())
}

#[test]
fn blocks_and_the_pool() -> Result<()> {
    let block = Block::zeroed(16)?;
    assert!(block.is_exclusive() && block.as_ptr().addr() % Block::ALIGN == 0);
    // SAFETY: the block is aligned and zeroed, and has no other handle.
    let buffer = unsafe { DoubleBuffer::from_block(block) };
    assert_eq!((buffer.len(), buffer.block().len()), (2, Block::uninit(16)?.len()));
    assert_eq!(buffer.into_block().source(), Source::Pool);

    pool::set_limit(pool::DEFAULT_LIMIT);
    pool::trim();
    assert!(pool::idle_bytes() <= pool::limit());
    Ok(())
}

#[test]
fn workspaces() -> Result<()> {
    let configuration = WorkspaceConfiguration::default()
        .initial_size(4096)
        .max_size(8192)
        .overallocation_percent(10)
        .learning(LearningPolicy::OverTime(2))
        .spill(SpillPolicy::Fail);
    let epoch = MemoryWorkspace::new("epoch");
    let step = MemoryWorkspace::with_configuration("step", configuration);
    let kept = epoch.scope(|| {
        let loss = step.scope(|| {
            assert!(matches!(IntBuffer::zeros(9999), Err(Error::WorkspaceFull { .. })));
            assert!(!MemoryWorkspace::outside(|| IntBuffer::zeros(9999))?.is_attached());
            DoubleBuffer::from_slice(&[0.25])?.leverage()
        })?;
        assert_eq!((loss.workspace_id(), loss.generation_id()), (Some(epoch.id()), Some(1)));
        assert!(epoch.is_open() && loss.leverage_to(&epoch)?.is_in_scope());
        loss.detach()
    })?;
    let WorkspaceStats { size, spilled_blocks, escaped_blocks, .. } = step.stats();
    assert_eq!((kept[0], size, spilled_blocks, escaped_blocks), (0.25, 4096, 0, 0));
    Ok(())
}

/// Hears only of the workspace "watched", since other tests allocate meanwhile.
#[derive(Default)]
struct Watcher {
    events: Mutex<Vec<(LogStatus, usize, Option<DataType>)>>,
    accounts: InMemoryInstrumentation,
}

impl Instrumentation for Watcher {
    fn log(&self, entry: &DataBufferLogEntry) {
        if entry.workspace_id() == Some("watched") {
            self.events.lock().unwrap().push((entry.status(), entry.bytes(), entry.dtype()));
            self.accounts.log(entry);
        }
    }

    fn wants_backtraces(&self) -> bool {
        self.accounts.wants_backtraces()
    }
}

#[test]
fn instrumentation_of_our_own() -> Result<()> {
    let watcher = Arc::new(Watcher::default());
    set_instrumentation(Some(Arc::new(|_: &DataBufferLogEntry| ())));
    assert!(set_instrumentation(Some(watcher.clone())).is_some());
    let leaked = MemoryWorkspace::new("watched").scope(|| FloatBuffer::zeros(10))?;
    set_instrumentation(None);

    let (accounts, entry) = (&watcher.accounts, &watcher.accounts.escaped()[0]);
    assert_eq!((entry.location().file(), accounts.still_alive().len()), (file!(), 1));
    drop(leaked);
    assert_eq!((accounts.live_bytes(), accounts.peak_bytes()), (0, 40));
    assert_eq!((accounts.is_destroyed(entry.id()), accounts.destroyed().len()), (Some(true), 1));
    let life = [LogStatus::Created, LogStatus::Escaped, LogStatus::Destroyed];
    assert_eq!(*watcher.events.lock().unwrap(), life.map(|it| (it, 40, Some(DataType::F32))));
    Ok(())
}

/// Host memory, in pieces no larger than a limit.
struct Rationed(usize);

impl MemoryStrategy for Rationed {
    type Memory = HostMemory;

    fn alloc(&self, bytes: usize) -> Result<HostMemory> {
        if bytes > self.0 {
            return Err(Error::out_of_memory(bytes));
        }
        HostMemory::from_buffer(Buffer::zeros(bytes)?)
    }
    fn copy_from_host(&self, to: &HostMemory, offset: usize, bytes: &[u8]) -> Result<()> {
        HostMemoryStrategy.copy_from_host(to, offset, bytes)
    }
    fn copy_to_host(&self, from: &HostMemory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        HostMemoryStrategy.copy_to_host(from, offset, bytes)
    }
}

impl DataBufferFactory for Rationed {
    fn create(&self, dtype: DataType, contents: Contents<'_>) -> Result<DataBuffer> {
        match contents {
            Contents::Zeros(len) if len > self.0 => Err(Error::device("over the ration")),
            other => DefaultDataBufferFactory.create(dtype, other),
        }
    }
}

#[test]
fn a_strategy_and_a_factory_of_our_own() -> Result<()> {
    let (ration, mut bytes) = (Rationed(3), [9; 3]);
    let memory = ration.alloc(3)?;
    ration.copy_from_host(&memory, 1, &[7, 8])?;
    ration.copy_to_host(&memory, 0, &mut bytes)?;
    assert_eq!((bytes, memory.len()), ([0, 7, 8], 3));
    assert!(matches!(ration.alloc(4), Err(Error::OutOfMemory { bytes: 4, .. })));

    assert_eq!(ration.create_double(2)?, [0.0, 0.0]);
    assert_eq!(ration.create_int(&[1.9, -2.9])?, [1, -2]);
    assert_eq!(ration.create_float(vec![1.5_f32])?.source(), Source::Vec);
    assert_eq!(ration.create_int(4).unwrap_err().to_string(), "device: over the ration");
    Ok(())
}

#[test]
fn errors_keep_their_values() {
    let limit = |error| match error {
        Error::IndexOutOfBounds { len, .. } | Error::OutOfBounds { len, .. } => Some(len),
        Error::LengthMismatch { expected, .. } => Some(expected),
        _ => None,
    };
    let mut buffer = IntBuffer::from(vec![1, 2]);
    assert_eq!(limit(buffer.put(2, 0).unwrap_err()), Some(2));
    assert_eq!(limit(buffer.assign([1]).unwrap_err()), Some(2));
    assert_eq!(limit(Error::out_of_bounds("copy", 1, 9, 4)), Some(4));
}

#[cfg(feature = "full")]
#[test]
fn serde() -> Checked {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Checkpoint(nd4j_buffer::EncodingVersion<7>, UInt16Buffer, DataType);

    let text = r#"[7,{"version":1,"dtype":"u16","data":[2,1]},"bf16"]"#;
    let checkpoint: Checkpoint = serde_json::from_str(text)?;
    assert_eq!((checkpoint.1[0], checkpoint.2), (258, DataType::BF16));
    assert_eq!(serde_json::to_string(&checkpoint)?, text);
    Ok(())
}
