//! Conflicts between views, sharers and threads.

use std::sync::Barrier;
use std::thread;

use caffe_blob::BlobError::{BeingRead, BeingWritten};
use caffe_blob::Result;
use caffe_blob::prelude::*;

use crate::{cause, counting, message};

fn sharer(of: &FloatBlob) -> FloatBlob {
    let mut blob = FloatBlob::new(of.shape()).unwrap();
    blob.share_data(of).unwrap();
    blob.share_diff(of).unwrap();
    blob
}

#[test]
fn one_part_is_read_while_the_other_is_written() -> Result<()> {
    let blob = counting(&[2, 2]);
    let (data, again, mut diff) = (blob.data()?, blob.cpu_data()?, blob.diff_mut()?);
    data.matmul_into(&data.t(), &mut diff)?;
    diff -= again[0];
    diff[[0, 0]] = 0.0;
    assert_eq!(diff, array![[0.0, 10.0], [10.0, 24.0]]);
    Ok(())
}

#[test]
fn a_reader_keeps_out_every_write() -> Result<()> {
    let blob = counting(&[3]);
    let (mut other, source) = (sharer(&blob), counting(&[2]));
    let reading = blob.data()?;
    assert_eq!(cause(other.data_mut()), BeingRead);
    assert_eq!(cause(other.mutable_cpu_data()), BeingRead);
    assert_eq!(cause(other.mutable_gpu_data()), BeingRead);
    assert_eq!(cause(other.update()), BeingRead);
    assert_eq!(cause(other.scale_data(2.0)), BeingRead);
    assert_eq!(cause(other.set_cpu_data(vec![0.0; 3])), BeingRead);
    assert_eq!(cause(other.set_gpu_data(Array::zeros(3)?)), BeingRead);
    assert_eq!(cause(other.copy_from(&source, Part::Data, Reshape::Yes)), BeingRead);
    assert_eq!(cause(other.copy_from_proto(&source.to_proto()?, Reshape::Yes)), BeingRead);
    assert_eq!((other.asum_data()?, other.data()?), (6.0, reading));
    other.update()
}

#[test]
fn a_writer_keeps_out_everything() -> Result<()> {
    let blob = counting(&[3]);
    let (mut other, mut target) = (sharer(&blob), counting(&[1]));
    let writing = blob.mutable_cpu_diff()?;
    assert_eq!(cause(other.diff()), BeingWritten);
    assert_eq!(cause(other.diff_mut()), BeingWritten);
    assert_eq!(cause(other.gpu_diff()), BeingWritten);
    assert_eq!(cause(other.diff_at([0])), BeingWritten);
    assert_eq!(cause(other.sumsq_diff()), BeingWritten);
    assert_eq!(cause(other.dup()), BeingWritten);
    assert_eq!(cause(other.to_proto_with_diff()), BeingWritten);
    assert_eq!(cause(target.copy_from(&other, Part::Diff, Reshape::Yes)), BeingWritten);
    assert!(message(other.update()).starts_with("update: the memory is being written"));

    // The data is free, but is not overwritten when the diff cannot be.
    let proto = counting(&[1]).to_proto_with_diff()?;
    other.scale_data(2.0)?;
    assert_eq!(cause(other.copy_from_proto(&proto, Reshape::Yes)), BeingWritten);
    drop(writing);
    assert_eq!((other.data()?.to_vec(), target.shape()), (vec![2.0, 4.0, 6.0], &[1][..]));
    Ok(())
}

#[test]
fn what_is_made_from_a_view_keeps_its_hold() -> Result<()> {
    let blob = counting(&[2, 2]);
    let column = blob.data()?.t().row(0)?;
    assert_eq!(cause(blob.data_mut()), BeingRead);
    let values = column.into_iter();
    assert_eq!(cause(blob.data_mut()), BeingRead);
    assert_eq!(values.collect::<Vec<_>>(), [1.0, 3.0]);
    blob.data_mut().map(drop)
}

#[test]
fn a_panic_releases_the_memory_with_its_values() -> Result<()> {
    let blob = counting(&[2]);
    let panicked = thread::scope(|scope| {
        let write = || {
            let mut values = blob.mutable_cpu_data().unwrap();
            values[0] = 9.0;
            values[2] = 9.0;
        };
        scope.spawn(write).join().is_err()
    });
    assert!(panicked);
    assert_eq!(*blob.cpu_data()?, [9.0, 2.0]);
    Ok(())
}

#[test]
fn threads_that_copy_in_opposite_directions_never_wait() {
    let (a, b, start) = (counting(&[64]), counting(&[64]), Barrier::new(2));
    thread::scope(|scope| {
        for (mut to, from) in [(sharer(&a), &b), (sharer(&b), &a)] {
            let start = &start;
            scope.spawn(move || {
                start.wait();
                for _ in 0..2000 {
                    let copied = to.copy_from(from, Part::Data, Reshape::No);
                    assert!(copied.is_ok() || matches!(cause(copied), BeingRead | BeingWritten));
                }
            });
        }
    });
    assert_eq!(a.data().unwrap(), counting(&[64]).data().unwrap());
}

#[test]
fn no_update_is_lost_or_seen_half_done() -> Result<()> {
    let blob = FloatBlob::from_array(Array::zeros(300)?)?;
    blob.diff_mut()?.fill(-1.0);
    let work = |mut blob: FloatBlob| {
        let attempt = |_: &i32| {
            if let Ok(values) = blob.cpu_data() {
                assert!(values.iter().all(|&value| value == values[0]));
            }
            blob.update().is_ok()
        };
        (0..500).filter(attempt).count()
    };
    let updates: usize = thread::scope(|scope| {
        let workers = [(); 4].map(|()| scope.spawn(|| work(sharer(&blob))));
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    });
    assert_eq!(blob.data()?, Array::full(300, updates as f32)?);
    Ok(())
}
