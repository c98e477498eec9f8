//! The record of a computation: a node for each value that has a gradient.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use nd4j_cpu::{AnyArray, Result};
use smallvec::SmallVec;

use crate::backward::Sink;

/// An operand's node, or none for a constant.
pub(crate) type Link<B> = Option<Arc<Node<B>>>;
pub(crate) type Links<B> = SmallVec<[Link<B>; 3]>;
pub(crate) type Dims = SmallVec<[usize; 4]>;

/// Takes the gradient of a result, and gives those of the operands to the sink.
pub(crate) type Rule<B> = Box<dyn FnOnce(AnyArray<B>, &mut Sink<'_, B>) -> Result<()> + Send>;

/// Adds a gradient to some memory outside. Given none, it only checks that it could.
pub(crate) type Outlet<B> = Box<dyn Fn(Option<&AnyArray<B>>) -> Result<()> + Send + Sync>;

pub(crate) struct Node<B> {
    /// Greater than that of every node that this one was computed from.
    pub(crate) id: u64,
    pub(crate) shape: Dims,
    pub(crate) origin: Origin<B>,
}

pub(crate) enum Origin<B> {
    Variable(Option<Outlet<B>>),
    /// Emptied by the backward pass.
    Computed(Mutex<Option<Step<B>>>),
}

pub(crate) struct Step<B> {
    pub(crate) rule: Rule<B>,
    pub(crate) operands: Links<B>,
}

impl<B> Node<B> {
    pub(crate) fn new(shape: &[usize], origin: Origin<B>) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, shape: Dims::from_slice(shape), origin })
    }

    /// Drops the rule while the operands are still held, since a user's rule may hold them too.
    fn release(&mut self) -> Links<B> {
        let Origin::Computed(step) = &mut self.origin else { return Links::new() };
        let step = step.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        step.map(|step| step.operands).unwrap_or_default()
    }
}

/// By a loop, where the fields' own drops would recurse once for each step.
impl<B> Drop for Node<B> {
    fn drop(&mut self) {
        let mut orphans = self.release();
        while let Some(link) = orphans.pop() {
            if let Some(mut node) = link.and_then(Arc::into_inner) {
                orphans.extend(node.release());
            }
        }
    }
}
