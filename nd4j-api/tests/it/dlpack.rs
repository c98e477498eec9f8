//! DLPack, against structures declared apart from the crate's own.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use nd4j_api::backend::Reference;
use nd4j_api::buffer::{Access, Buffer};
use nd4j_api::doctest::*;
use nd4j_api::exchange::dlpack::{Abi, Consumer, ManagedTensor};
use nd4j_api::{Layout, with_element};

#[repr(C)]
struct Tensor {
    data: *mut u8,
    device: [i32; 2],
    rank: i32,
    dtype: [u8; 2],
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Versioned)>,
    flags: u64,
    tensor: Tensor,
}

#[repr(C)]
struct Producer {
    head: Versioned,
    memory: Vec<u64>,
    lists: [Vec<i64>; 2],
    deletions: Arc<AtomicUsize>,
}

/// A tensor of `i16` over the bytes 0 to 63, and the count of calls to its deleter.
fn produce(
    shape: &[i64],
    strides: &[i64],
    change: impl FnOnce(&mut Versioned),
) -> (ManagedTensor, Arc<AtomicUsize>) {
    unsafe extern "C" fn delete(head: *mut Versioned) {
        // SAFETY: it is the start of the box below.
        unsafe { Box::from_raw(head.cast::<Producer>()) }.deletions.fetch_add(1, SeqCst);
    }
    let mut memory: Vec<u64> = bytemuck::pod_collect_to_vec(&(0..64).collect::<Vec<u8>>());
    let (lists, deletions) = ([shape.to_vec(), strides.to_vec()], Arc::new(AtomicUsize::new(0)));
    let tensor = Tensor {
        data: memory.as_mut_ptr().cast(),
        device: [1, 0],
        rank: shape.len() as i32,
        dtype: [0, 16],
        lanes: 1,
        shape: if shape.is_empty() { ptr::null() } else { lists[0].as_ptr() },
        strides: if strides.is_empty() { ptr::null() } else { lists[1].as_ptr() },
        byte_offset: 0,
    };
    let mut head = Versioned {
        version: [1, 9],
        context: ptr::null_mut(),
        deleter: Some(delete),
        flags: 0,
        tensor,
    };
    change(&mut head);
    let producer =
        Box::leak(Box::new(Producer { head, memory, lists, deletions: deletions.clone() }));
    // SAFETY: each test describes only these bytes, or is refused before any is read.
    (unsafe { ManagedTensor::from_raw(NonNull::from(producer).cast(), Abi::Versioned) }, deletions)
}

fn at_byte(start: u8) -> i16 {
    i16::from_ne_bytes([start, start + 1])
}

/// The flags, the type's code and the address that a consumer in C would see.
fn inspect(tensor: ManagedTensor) -> (u64, [u8; 2], *const u8) {
    let (abi, pointer) = (tensor.abi(), tensor.into_raw());
    // SAFETY: the legacy structure starts with its tensor. It is deleted after it has been read.
    unsafe {
        let _deletes = ManagedTensor::from_raw(pointer, abi);
        let (flags, tensor) = match abi {
            Abi::Legacy => (0, pointer.cast::<Tensor>().as_ref()),
            _ => (
                pointer.cast::<Versioned>().as_ref().flags,
                &pointer.cast::<Versioned>().as_ref().tensor,
            ),
        };
        assert_eq!((tensor.device, tensor.lanes, tensor.byte_offset), ([1, 0], 1, 0));
        (flags, tensor.dtype, tensor.data)
    }
}

#[test]
fn every_type_and_layout_comes_back_uncopied() -> Result<()> {
    let layouts = [
        Layout::new([2, 3], &[3, 1], 0)?,
        Layout::new([2, 3], &[1, 2], 1)?,
        Layout::new([2, 3], &[-12, 4], 13)?,
        Layout::new([1, 2, 1, 2, 2], &[-7, 8, 0, -2, 1], 3)?,
        Layout::new([0_usize; 0], &[], 5)?,
        Layout::new([3, 0], &[-1, 1], 2)?,
    ];
    for (&dtype, layout) in
        DataType::ALL.iter().flat_map(|it| layouts.iter().map(move |layout| (it, layout)))
    {
        for abi in [Abi::Versioned, Abi::Legacy] {
            with_element!(dtype, T => {
                let a = Array::from_buffer(Buffer::<T>::from_fn(24, |i| (i as u8 % 5).cast())?, layout.clone())?;
                let (expected, address) = (a.dup(), a.as_ptr());
                let b = Array::<T>::from_dlpack(a.into_dlpack(Consumer::new(abi).forbid_copies())?, Access::ReadOnly)?;
                assert_eq!(b, expected);
                assert!(b.is_empty() || b.as_ptr() == address, "{dtype} {layout:?}");
            });
        }
    }
    Ok(())
}

#[test]
fn types_have_the_codes_of_the_header() -> Result<()> {
    let expected = [
        [6, 8],
        [0, 8],
        [0, 16],
        [0, 32],
        [0, 64],
        [1, 8],
        [1, 16],
        [1, 32],
        [1, 64],
        [2, 16],
        [4, 16],
        [2, 32],
        [2, 64],
        [5, 64],
        [5, 128],
    ];
    assert_eq!(expected.len(), DataType::ALL.len());
    for (&dtype, code) in DataType::ALL.iter().zip(expected) {
        let tensor = with_element!(dtype, T => Array::<T>::zeros(0)?.into_dlpack(Consumer::new(Abi::Legacy))?);
        assert_eq!(inspect(tensor), (0, code, ptr::null()));
    }
    Ok(())
}

#[test]
fn shared_or_constant_memory_is_never_writable() -> Result<()> {
    static BYTES: [u8; 2] = [1, 2];
    let (shared, versioned) = (array![1_u8, 2], Consumer::new(Abi::Versioned));
    let constant = || Array::from_buffer(Buffer::from_owner(&BYTES[..]), Layout::new(2, &[1], 0)?);
    let sources: [&dyn Fn() -> Result<Array<u8>>; 2] = [&|| Ok(shared.clone()), &constant];
    for source in sources {
        let address = source()?.as_ptr();
        assert_eq!(inspect(source()?.into_dlpack(versioned)?), (1, [1, 8], address));
        for (writer, flags) in [(versioned.require_writable(), 2), (Consumer::new(Abi::Legacy), 0)]
        {
            let seen = inspect(source()?.into_dlpack(writer)?);
            assert!(seen.0 == flags && seen.2 != address);
            let refusal = source()?.into_dlpack(writer.forbid_copies()).unwrap_err();
            assert!(refusal.to_string().contains("read-only or shared with a clone"), "{refusal}");
        }
    }
    assert_eq!(inspect(shared.into_dlpack(versioned)?).0, 0);
    Ok(())
}

#[test]
fn a_compact_consumer_gets_a_copy_of_other_strides() -> Result<()> {
    let compact = Consumer::new(Abi::Versioned).require_compact();
    for (strides, offset, flags) in [([1, 2], 1, 0), ([-2, 1], 2, 2), ([4, 1], 0, 2)] {
        let make = || {
            Array::from_buffer(
                Buffer::from_fn(6, |i| i as i32)?,
                Layout::new([2, 2], &strides, offset)?,
            )
        };
        assert_eq!(inspect(make()?.into_dlpack(compact)?).0, flags);
        assert_eq!(Array::from_dlpack(make()?.into_dlpack(compact)?, Access::ReadWrite)?, make()?);
        assert_eq!(make()?.into_dlpack(compact.forbid_copies()).is_ok(), flags == 0);
    }
    Ok(())
}

#[test]
fn the_owner_is_released_once_by_the_last_array() -> Result<()> {
    let (tensor, deletions) = produce(&[2, 2], &[], |_| {});
    let a = Array::<i16>::from_dlpack(tensor, Access::ReadOnly)?;
    let (mut written, onward) = (a.clone(), a.clone().into_dlpack(Consumer::new(Abi::Versioned))?);
    written.fill(0);
    assert_eq!(a.to_vec(), [0, 2, 4, 6].map(at_byte));
    drop(a);
    assert_eq!(deletions.load(SeqCst), 0);
    std::thread::spawn(move || drop(onward)).join().unwrap();
    assert_eq!(deletions.load(SeqCst), 1);
    Ok(())
}

#[test]
fn writes_reach_the_producer_only_if_asked_to() -> Result<()> {
    for access in [Access::ReadOnly, Access::ReadWrite] {
        let mut a = Array::<i16>::from_dlpack(
            produce(&[3], &[-2], |it| it.tensor.byte_offset = 8).0,
            access,
        )?;
        let address = a.as_ptr();
        a[1] = 7;
        assert_eq!(a.to_vec(), [at_byte(8), 7, at_byte(0)]);
        assert_eq!(a.as_ptr() == address, access == Access::ReadWrite);
    }
    let legacy = array![1].into_dlpack(Consumer::new(Abi::Legacy))?;
    assert!(
        Array::<i32>::from_dlpack(legacy, Access::ReadWrite)
            .unwrap_err()
            .to_string()
            .contains("legacy")
    );
    Ok(())
}

type Change = fn(&mut Versioned);

#[test]
fn what_an_array_cannot_hold_is_copied_and_takes_no_writes() -> Result<()> {
    let odd = |start| [start, start + 4].map(at_byte).map(f64::from);
    let cases: [(&[i64], Change, [f64; 2], &str); 4] = [
        (&[0], |_| {}, [at_byte(0).into(); 2], "overlap"),
        (&[2], |it| it.tensor.byte_offset = 1, odd(1), "not aligned"),
        (&[2], |it| it.flags = 1, odd(0), "read-only"),
        (&[9], |it| it.tensor.dtype = [6, 8], [0.0, 1.0], "neither 0 nor 1"),
    ];
    for (strides, change, expected, why) in cases {
        let import =
            |access| AnyArray::<Reference>::from_dlpack(produce(&[2], strides, change).0, access);
        assert_eq!(import(Access::ReadOnly)?.cast::<f64>().to_vec(), expected);
        assert!(import(Access::ReadWrite).unwrap_err().to_string().contains(why), "{why}");
    }
    Ok(())
}

#[test]
fn bad_tensors_are_refused_and_released() {
    let cases: [(&[i64], &[i64], Change, &str); 13] = [
        (&[2], &[], |it| it.version = [2, 0], "DLPack 2.0"),
        (&[2], &[], |it| it.tensor.device = [2, 0], "device of type 2"),
        (&[2], &[], |it| it.tensor.lanes = 4, "4 lanes"),
        (&[2], &[], |it| it.tensor.dtype = [10, 8], "code 10"),
        (&[2], &[], |it| it.tensor.dtype = [1, 16], "u16, not i16"),
        (&[2], &[], |it| it.tensor.rank = -1, "rank -1"),
        (&[1; 33], &[], |_| {}, "rank 33"),
        (&[2], &[], |it| it.tensor.shape = ptr::null(), "shape is null"),
        (&[2], &[], |it| it.tensor.data = ptr::null_mut(), "data is null"),
        (&[-2], &[], |_| {}, "[-2] is not a shape"),
        (&[1 << 40, 1 << 40], &[], |_| {}, "elements"),
        (&[3], &[i64::MAX], |_| {}, "beyond any memory"),
        (&[9, 9], &[i64::MIN, i64::MIN], |_| {}, "reach"),
    ];
    for (shape, strides, change, why) in cases {
        let (tensor, deletions) = produce(shape, strides, change);
        let text = Array::<i16>::from_dlpack(tensor, Access::ReadOnly).unwrap_err().to_string();
        assert!(text.starts_with("from_dlpack: ") && text.contains(why), "{text}");
        assert_eq!(deletions.load(SeqCst), 1);
    }
}
