//! `SyncedMemory` and `Blob` on a device whose memory the host cannot see.

use caffe_blob::Head::{AtCpu, AtGpu, Synced, Uninitialized};
use caffe_blob::backend::strict;
use caffe_blob::prelude::*;
use caffe_blob::{ErrorKind, Result};
use fastrand::Rng;
use nd4j_tests::Opaque;

/// Uploads and downloads.
type Moves = (usize, usize);

const NONE: Moves = (0, 0);
const UP: Moves = (1, 0);
const DOWN: Moves = (0, 1);

/// The copies that `device` makes during `work`.
fn moves(device: &Opaque, work: impl FnOnce() -> Result<()>) -> Moves {
    let before = device.transfers();
    work().unwrap();
    (device.transfers().0 - before.0, device.transfers().1 - before.1)
}

fn counted<B: Backend>(memory: &SyncedMemory<f32, B>) -> Moves {
    (memory.transfers().uploads as usize, memory.transfers().downloads as usize)
}

/// Brings an untouched memory to `head`, holding ones, and with twos on a stale side.
fn prepare<B: Backend>(memory: &SyncedMemory<f32, B>, head: Head) -> Result<()> {
    if head == AtGpu {
        memory.mutable_cpu_data()?.fill(2.0);
        memory.mutable_gpu_data()?.fill(1.0);
    } else if head != Uninitialized {
        memory.mutable_gpu_data()?.fill(2.0);
        memory.mutable_cpu_data()?.fill(1.0);
    }
    if head == Synced {
        drop(memory.gpu_data()?);
    }
    assert_eq!(memory.head(), head);
    Ok(())
}

/// Each call's outcome from `Uninitialized`, `AtCpu`, `AtGpu` and `Synced`.
const TRANSITIONS: [(&str, [(Head, Moves); 4]); 6] = [
    ("cpu_data", [(AtCpu, NONE), (AtCpu, NONE), (Synced, DOWN), (Synced, NONE)]),
    ("mutable_cpu_data", [(AtCpu, NONE), (AtCpu, NONE), (AtCpu, DOWN), (AtCpu, NONE)]),
    ("gpu_data", [(AtGpu, NONE), (Synced, UP), (AtGpu, NONE), (Synced, NONE)]),
    ("mutable_gpu_data", [(AtGpu, NONE), (AtGpu, UP), (AtGpu, NONE), (AtGpu, NONE)]),
    ("set_cpu_data", [(AtCpu, NONE); 4]),
    ("set_gpu_data", [(AtGpu, NONE); 4]),
];

/// Checks every transition. `transfers` gives the backend's own count, if it copies at all.
fn check_transitions<B: Backend>(backend: &B, transfers: impl Fn() -> Option<Moves>) -> Result<()> {
    for (call, outcomes) in TRANSITIONS {
        for (from, (to, moves)) in [Uninitialized, AtCpu, AtGpu, Synced].into_iter().zip(outcomes) {
            let memory = SyncedMemory::on(backend, 3);
            prepare(&memory, from)?;
            let (ours, theirs) = (counted(&memory), transfers());
            let mut value = f32::from(from != Uninitialized);
            match call {
                "cpu_data" => assert_eq!(*memory.cpu_data()?, [value; 3]),
                "mutable_cpu_data" => assert_eq!(*memory.mutable_cpu_data()?, [value; 3]),
                "gpu_data" => assert_eq!(memory.gpu_data()?.shape(), [3]),
                "mutable_gpu_data" => assert_eq!(memory.mutable_gpu_data()?.shape(), [3]),
                "set_cpu_data" => memory.set_cpu_data(vec![5.0; 3]).map(|()| value = 5.0)?,
                _ => memory.set_gpu_data(backend.full(3, 5.0)?).map(|()| value = 5.0)?,
            }
            let after = |(up, down): Moves| (up + moves.0, down + moves.1);
            let expected = (to, theirs.map_or(NONE, |_| after(ours)), theirs.map(after));
            assert_eq!((memory.head(), counted(&memory), transfers()), expected, "{call} {from:?}");
            assert_eq!(memory.gpu_data()?.to_vec(), [value; 3], "{call} {from:?}");
            assert_eq!(*memory.cpu_data()?, [value; 3], "{call} {from:?}");
        }
    }
    Ok(())
}

#[test]
fn every_transition_copies_only_what_is_stale() -> Result<()> {
    let device = Opaque::default();
    check_transitions(&device, || Some(device.transfers()))
}

#[test]
fn a_host_backend_has_the_same_states_and_never_copies() -> Result<()> {
    check_transitions(&Cpu, || None)
}

fn blob_at(device: &Opaque, data: Head, diff: Head) -> Result<Blob<f32, Opaque>> {
    let blob = Blob::on(device, [2, 2])?;
    prepare(blob.memory(Part::Data)?, data)?;
    prepare(blob.memory(Part::Diff)?, diff)?;
    Ok(blob)
}

#[test]
fn arithmetic_runs_where_the_data_is() -> Result<()> {
    let device = &Opaque::default();
    for (data, side, stale, fetch) in
        [(AtCpu, AtCpu, AtGpu, DOWN), (AtGpu, AtGpu, AtCpu, UP), (Synced, AtGpu, AtCpu, UP)]
    {
        for diff in [Uninitialized, AtCpu, AtGpu, Synced] {
            let mut blob = blob_at(device, data, diff)?;
            let copies = moves(device, || strict(|| blob.update()));
            assert_eq!(copies, if diff == stale { fetch } else { NONE }, "{data:?} {diff:?}");
            assert_eq!(blob.memory(Part::Data)?.head(), side);
            assert_eq!(blob.data_at([1, 1])?, f32::from(diff == Uninitialized));
        }
        let mut blob = blob_at(device, data, data)?;
        let before = counted(blob.memory(Part::Diff)?);
        assert_eq!(moves(device, || strict(|| blob.scale_diff(-3.0))), NONE);
        assert_eq!(
            strict(|| Ok::<_, caffe_blob::Error>((blob.asum_diff()?, blob.sumsq_diff()?)))?,
            (12.0, 36.0)
        );
        let memory = blob.memory(Part::Diff)?;
        assert_eq!((memory.head(), counted(memory)), (side, before));
    }
    Ok(())
}

#[test]
fn what_is_overwritten_or_copied_on_the_device_is_not_transferred() -> Result<()> {
    let device = &Opaque::default();
    let (source, mut target) = (blob_at(device, AtGpu, AtGpu)?, blob_at(device, AtCpu, AtGpu)?);
    let proto = FloatBlob::new([2, 2])?.to_proto()?;
    let work = || {
        target.copy_from(&source, Part::Data, Reshape::No)?;
        target.scale_data(3.0)?;
        Blob::from_array(target.dup()?.to_array()?)?.update()?;
        target.update()?;
        target.copy_from_proto(&proto, Reshape::No)
    };
    assert_eq!(moves(device, work), NONE);
    assert_eq!((source.asum_data()?, target.asum_data()?), (4.0, 0.0));
    Ok(())
}

#[test]
fn the_shape_is_uploaded_once() -> Result<()> {
    let device = &Opaque::default();
    let mut blob = Blob::<f64, _>::on(device, [2, 3])?;
    for (shape, copies) in [([2, 3], UP), ([2, 3], NONE), ([3, 1], UP)] {
        blob.reshape(shape)?;
        assert_eq!(moves(device, || blob.gpu_shape().map(drop)), copies);
        assert_eq!(blob.gpu_shape()?.to_vec(), shape.map(|len| len as i32));
    }
    Ok(())
}

#[test]
fn devices_do_not_mix_but_can_be_copied_between() -> Result<()> {
    let (first, second) = (&Opaque::default(), &Opaque::default());
    let (source, mut target) = (blob_at(first, AtGpu, AtCpu)?, Blob::on(second, [2, 2])?);
    for refused in [target.share_data(&source), target.set_gpu_data(first.zeros(4)?)] {
        assert!(matches!(refused.unwrap_err().kind(), ErrorKind::MixedDevices { .. }));
    }
    target.copy_from(&source, Part::Data, Reshape::No)?;
    assert_eq!(target.gpu_data()?, second.ones([2, 2])?);
    assert_eq!(source.to_backend(&Cpu)?.diff()?, Array::ones([2, 2])?);
    Ok(())
}

/// Random calls on two sharers and a third blob, against plain vectors.
fn follow_a_model<B: Backend>(backend: &B) -> Result<()> {
    const LEN: usize = 6;
    let rng = &mut Rng::with_seed(4);
    let (mut blob, mut sharer) = (Blob::<f32, B>::on(backend, LEN)?, Blob::on(backend, LEN)?);
    sharer.share_data(&blob)?;
    let (mut data, mut diff) = ([0.0; LEN], [0.0; LEN]);
    drop(blob.gpu_data()?);
    for _ in 0..3000 {
        let count = if rng.bool() { LEN } else { rng.usize(..LEN) };
        blob.reshape([count, 1])?;
        let fresh: Vec<f32> = (0..count).map(|_| rng.i8(..).into()).collect();
        let array = backend.from_slice([count, 1], &fresh)?;
        let source = Blob::from_array(array.clone())?;
        let step = rng.usize(..12);
        match step {
            0 => blob.mutable_cpu_data()?.copy_from_slice(&fresh),
            1 => blob.mutable_gpu_data()?.assign(&array)?,
            2 => blob.copy_from(&source, Part::Data, Reshape::No)?,
            3 => blob.copy_from_proto(&source.to_proto()?, Reshape::No)?,
            4 => blob.mutable_cpu_diff()?.copy_from_slice(&fresh),
            5 => blob.mutable_gpu_diff()?.assign(&array)?,
            6 => blob.update()?,
            7 => blob.scale_data(-1.0)?,
            8 => assert_eq!(*sharer.cpu_data()?, data),
            9 => assert_eq!(sharer.gpu_data()?.to_vec(), data),
            10 => assert_eq!(blob.to_array()?.to_vec(), data[..count]),
            _ => assert_eq!(
                blob.asum_diff()?,
                diff[..count].iter().map(|x: &f32| x.abs()).sum::<f32>()
            ),
        }
        for i in 0..count {
            match step {
                0..4 => data[i] = fresh[i],
                4 | 5 => diff[i] = fresh[i],
                6 => data[i] -= diff[i],
                7 => data[i] = -data[i],
                _ => {}
            }
        }
        assert_eq!(source.to_array()?.to_vec(), fresh);
    }
    Ok(())
}

#[test]
fn random_calls_follow_a_model() -> Result<()> {
    follow_a_model(&Opaque::default())?;
    follow_a_model(&Cpu)
}
