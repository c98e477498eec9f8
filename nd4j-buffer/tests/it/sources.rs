//! Each way of getting memory.

use std::fs::File;
use std::io::{Read, Write};
use std::ptr::NonNull;
use std::sync::Arc;

use nd4j_buffer::prelude::*;
use nd4j_buffer::{Block, Contents, Error, HostMemory, HostMemoryStrategy, MemoryStrategy, Result};

use crate::{random_buffer, refusal};

#[test]
fn blocks_are_aligned_and_recycled_ones_are_zeroed() {
    assert_eq!(size_of::<Option<Block>>(), size_of::<usize>());
    for bytes in [0, 1, 64, 65, 1024, 1025, 40_000, 3 << 20] {
        drop(UInt8Buffer::full(bytes, 0xFF).unwrap());
        let zeros = UInt8Buffer::zeros(bytes).unwrap();
        assert_eq!(zeros.as_slice(), vec![0; bytes]);
        assert_eq!((zeros.block().len(), zeros.as_ptr().addr() % Block::ALIGN), (bytes, 0));
    }
}

#[test]
fn an_adopted_vector_comes_back_unless_it_is_shared() {
    let mut vec = Vec::with_capacity(10);
    vec.extend([1, 2, 3]);
    let address = vec.as_ptr();
    let mut buffer = Buffer::from_vec(vec);
    buffer.put(0, 7).unwrap();
    let copy = buffer.clone().into_vec();
    assert!(copy == [7, 2, 3] && copy.as_ptr() != address);
    // SAFETY: the block is that of a buffer of the same type.
    let vec = unsafe { IntBuffer::from_block(buffer.into_block()) }.into_vec();
    assert_eq!((vec.as_ptr(), vec.capacity(), &vec), (address, 10, &copy));

    // SAFETY: any two `i32` are a valid, aligned `i16` four times over.
    let narrow = unsafe { Int16Buffer::from_block(Buffer::from_vec(vec![-1; 2]).into_block()) };
    assert_eq!(narrow.into_vec(), [-1; 4]);
}

#[test]
fn a_foreign_owner_lives_as_long_as_its_memory_is_used() {
    let owner: Arc<[u16]> = Arc::new([1, 2]);
    let mut buffer = Buffer::from_owner(owner.clone());
    assert!(buffer.is_constant() && !buffer.block().is_exclusive());
    let clone = buffer.clone();
    buffer.set_constant(false);
    buffer.fill(9).unwrap();
    assert_eq!((&*buffer, &*owner, Arc::strong_count(&owner)), (&[9, 9][..], &[1, 2][..], 2));
    drop(clone);
    assert_eq!(Arc::strong_count(&owner), 1);
}

#[test]
fn foreign_memory_is_checked() {
    let words = [0x0202_0202_u32; 2];
    let start = NonNull::from(&words).cast::<u8>();
    // SAFETY: each range lies within `words`, which outlives it and is never written.
    let adopt = |skip, dtype| unsafe {
        DataBuffer::from_foreign(start.add(skip), dtype, 1, Access::ReadOnly, ())
    };
    assert!(matches!(adopt(2, DataType::U32), Err(Error::Misaligned { align: 4, .. })));
    assert!(matches!(adopt(2, DataType::Bool), Err(Error::InvalidBool { byte: 2, .. })));
    assert_eq!(adopt(2, DataType::U16).unwrap(), [0x0202]);
}

#[test]
fn bytes_of_either_order_are_those_of_the_standard_library() {
    let z = Buffer::from_vec(vec![Complex32::new(1.5, -2.0)]);
    assert_eq!(z.to_bytes(Endian::Big).unwrap(), [1.5_f32, -2.0].map(f32::to_be_bytes).concat());
    assert_eq!(z.to_bytes(Endian::Little).unwrap(), [1.5_f32, -2.0].map(f32::to_le_bytes).concat());
    assert_eq!(LongBuffer::from_bytes(&(-5_i64).to_be_bytes(), Endian::Big).unwrap(), [-5]);

    let mut rng = fastrand::Rng::with_seed(4);
    let mut buffers: Vec<_> =
        DataType::ALL.iter().map(|&t| random_buffer(&mut rng, t, 9)).collect();
    buffers.push((0..100_000).collect::<LongBuffer>().into());
    for buffer in buffers {
        for endian in [Endian::Little, Endian::Big] {
            let mut unaligned = vec![0];
            buffer.write_to(&mut unaligned, endian).unwrap();
            let bytes = &unaligned[1..];
            assert_eq!(bytes, buffer.to_bytes(endian).unwrap());
            let copied = DataBuffer::from_bytes(bytes, buffer.dtype(), endian).unwrap();
            let in_two_reads = bytes[..3].chain(&bytes[3..]);
            let read = DataBuffer::read_from(in_two_reads, buffer.dtype(), buffer.len(), endian);
            assert_eq!([copied.as_bytes(), read.unwrap().as_bytes()], [buffer.as_bytes(); 2]);
        }
    }
    assert_eq!(
        refusal(IntBuffer::read_from(&[0; 7][..], 2, Endian::Big)),
        "read_from: the input ends before 2 elements of i32"
    );
}

fn map(
    file: &File,
    offset: u64,
    dtype: DataType,
    len: usize,
    access: Access,
) -> Result<DataBuffer> {
    // SAFETY: each test has a file of its own, and writes to it through one map at a time.
    unsafe { DataBuffer::map(file, offset, dtype, len, access) }
}

#[test]
fn a_writable_map_writes_to_its_file_or_not_at_all() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(5000).unwrap();
    let mut buffer = map(file.as_file(), 4092, DataType::I32, 2, Access::ReadWrite).unwrap();
    buffer.assign([-1, -1]).unwrap();
    let clone = buffer.clone();
    assert!(matches!(buffer.fill(0), Err(Error::Shared { op: "fill", .. })));
    drop(clone);
    assert!(matches!(buffer.reallocate(3), Err(Error::NotResizable { len: 2, requested: 3, .. })));
    buffer.sync_to_file().unwrap();
    drop(buffer);
    let expected = [vec![0; 4092], vec![0xFF; 8], vec![0; 900]].concat();
    assert_eq!(std::fs::read(file.path()).unwrap(), expected);

    let read_only = File::open(file.path()).unwrap();
    assert!(matches!(
        map(&read_only, 0, DataType::U8, 1, Access::ReadWrite),
        Err(Error::Io { .. })
    ));
    let mut buffer = map(&read_only, 4088, DataType::I32, 2, Access::ReadOnly).unwrap();
    drop(read_only);
    assert_eq!((&buffer, buffer.source()), (&vec![0, -1].into(), Source::File(Access::ReadOnly)));
    assert!(buffer.fill(1).is_err() && buffer.sync_to_file().is_err());
    assert!(!buffer.into_block().is_exclusive());
}

#[test]
fn a_map_is_checked_against_its_file() {
    let mut file = tempfile::tempfile().unwrap();
    let map_of = |file: &File, offset, dtype, len| map(file, offset, dtype, len, Access::ReadOnly);
    assert!(map_of(&file, 0, DataType::F64, 0).unwrap().is_empty());
    file.write_all(&[0, 1, 3, 0, 0, 0, 0, 0]).unwrap();
    assert!(map_of(&file, 8, DataType::F64, 0).unwrap().is_empty());
    assert_eq!(map_of(&file, 0, DataType::Bool, 2).unwrap(), [false, true]);
    for (result, expected) in [
        (
            map_of(&file, 4, DataType::I32, 2),
            "map: 8 bytes from offset 4 pass the end of a file of 8",
        ),
        (map_of(&file, 2, DataType::I32, 1), "map: 0x2 is not aligned to 4 bytes"),
        (map_of(&file, 1, DataType::Bool, 2), "map: byte 3 at index 1 is not a bool"),
    ] {
        assert_eq!(refusal(result), expected);
    }
    assert!(matches!(map_of(&file, u64::MAX, DataType::U8, 2), Err(Error::FileTooShort { .. })));
}

#[test]
#[cfg(all(unix, target_pointer_width = "64"))]
fn a_map_may_be_larger_than_memory() {
    let len = 1 << 35;
    let sparse = tempfile::tempfile().unwrap();
    sparse.set_len(8 * len as u64).unwrap();
    map(&sparse, 0, DataType::F64, len, Access::ReadWrite).unwrap().put(len - 1, 2.5).unwrap();
    let buffer = map(&sparse, 0, DataType::F64, len, Access::ReadOnly).unwrap();
    assert_eq!(buffer.view(len - 2, 2).unwrap(), [0.0, 2.5]);
}

#[test]
fn host_memory_takes_a_buffer_without_writing_to_its_clones() {
    let buffer = UInt8Buffer::from_slice(&[1, 2]).unwrap();
    let memory = HostMemory::from_buffer(buffer.clone()).unwrap();
    HostMemoryStrategy.copy_from_host(&memory, 0, &[9]).unwrap();
    let mut bytes = [0; 2];
    HostMemoryStrategy.copy_to_host(&memory, 0, &mut bytes).unwrap();
    assert_eq!((bytes, buffer.as_slice()), ([9, 2], &[1, 2][..]));
    let address = buffer.as_ptr();
    assert_eq!(
        HostMemory::from_buffer(buffer).unwrap().into_block().as_ptr().cast_const(),
        address
    );
    assert!(HostMemory::from_buffer(UInt8Buffer::default()).unwrap().is_empty());

    let mut words = [0_u64; 2];
    let start = NonNull::from(&mut words).cast::<u8>();
    // SAFETY: the range lies within `words`, which outlives it and is not otherwise used.
    let odd = unsafe { Buffer::from_foreign(start.add(1), 8, Access::ReadWrite, ()) }.unwrap();
    assert!(matches!(HostMemory::from_buffer(odd), Err(Error::Misaligned { .. })));
}

#[test]
fn factories_copy_adopt_or_convert() {
    let values = vec![1.5, -2.5];
    let address = values.as_ptr();
    assert_ne!(DefaultDataBufferFactory.create_double(&values).unwrap().as_ptr(), address);
    assert_eq!(DefaultDataBufferFactory.create_int(values.clone()).unwrap().as_slice(), [1, -2]);
    assert_eq!(DefaultDataBufferFactory.create_double(values).unwrap().as_ptr(), address);

    struct Lasting;
    impl DataBufferFactory for Lasting {
        fn create(&self, dtype: DataType, contents: Contents<'_>) -> Result<DataBuffer> {
            MemoryWorkspace::outside(|| DefaultDataBufferFactory.create(dtype, contents))
        }
    }
    let factory: Box<dyn DataBufferFactory> = Box::new(Lasting);
    let buffer = MemoryWorkspace::new("w").scope(|| factory.create_float(2)).unwrap();
    assert_eq!((buffer.as_slice(), buffer.source()), (&[0.0; 2][..], Source::Pool));
}
