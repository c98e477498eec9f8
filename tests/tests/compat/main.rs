//! A user's program, written against the first release. Every later release must compile and pass it.
//!
//! **This test may only grow.** Add to it when the API grows. Never change or delete what is here:
//! if a change to a library forces that, the change breaks other people's programs too.
//!
//! Each module reaches everything through its own crate, as a project with that one dependency does.
//! `cargo test -p nd4j-tests --test compat --features full` includes what is behind a feature.

/// Fails to compile unless each type has the traits that follow it.
macro_rules! implements {
    ($($($Type:ty),+: [$($bounds:tt)+];)+) => {$(
        const _: () = {
            const fn has<T: ?Sized + $($bounds)+>() {}
            $(has::<$Type>();)+
        };
    )+};
}

mod api;
mod blas;
mod buffer;
mod caffe;
mod cpu;
mod gpu;
mod keanu;
mod second;

use std::fmt::Debug;
use std::hash::Hash;

/// What can be printed, cloned and given to another thread.
trait Value: Clone + Debug + Send + Sync + Unpin {}
impl<T: Clone + Debug + Send + Sync + Unpin> Value for T {}

/// What an option or a tag is.
trait Plain: Value + Copy + Eq + Hash {}
impl<T: Value + Copy + Eq + Hash> Plain for T {}

/// What `?` turns into any application's error.
trait Failure: std::error::Error + Send + Sync + 'static {}
impl<T: std::error::Error + Send + Sync + 'static> Failure for T {}

type Checked = Result<(), Box<dyn std::error::Error>>;
