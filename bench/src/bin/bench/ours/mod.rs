//! Our side of the rows and of the sweep.

mod networks;
mod others;
mod programs;
mod rows;
mod sweep;
mod training;

use anyhow::Result;
use nd4j_bench::digest::Digest;
use nd4j_bench::protocol::Task;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{VectorLevel, thread_count};

pub(crate) use self::rows::operators;
use crate::session::Output;

pub(crate) fn describe() -> String {
    format!("ours with {} on {} threads", VectorLevel::best(), thread_count())
}

pub(crate) fn tasks() -> impl FnMut(Task) -> Result<()> {
    let mut sweep = sweep::Sweep::default();
    move |task| match task {
        Task::Row(name) => rows::row(&name),
        Task::Cell { operation, operands } => sweep.cell(&operation, &operands),
    }
}

impl<T: Element> Output for Array<T> {
    fn digest(self) -> Result<Digest> {
        let values = self.iter().map(|x| x.cast::<Complex64>());
        if T::DTYPE.is_complex() {
            Digest::new(self.shape(), values.flat_map(|z| [z.re, z.im]))
        } else {
            Digest::new(self.shape(), values.map(|z| z.re))
        }
    }
}
