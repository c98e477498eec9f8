//! The backward pass: from the newest node to the oldest, so that each has its whole gradient when its turn comes.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::node::{Dims, Link, Node, Origin, Step};

/// Some nodes and their gradients, by id.
pub(crate) type Totals<B> = BTreeMap<u64, (Arc<Node<B>>, AnyArray<B>)>;

/// The nodes that await their turn, and their gradients so far. Boxes leave the tree only small things to move.
struct Pending<B>(BTreeMap<u64, Box<Waiting<B>>>);
type Waiting<B> = (Arc<Node<B>>, Option<AnyArray<B>>);

impl<B> Pending<B> {
    fn total(&mut self, node: &Arc<Node<B>>) -> &mut Option<AnyArray<B>> {
        &mut self.0.entry(node.id).or_insert_with(|| Box::new((node.clone(), None))).1
    }

    fn pop_newest(&mut self) -> Option<(Arc<Node<B>>, AnyArray<B>)> {
        let (node, total) = *self.0.pop_last()?.1;
        Some((node, total.expect("a rule that fails ends the pass")))
    }
}

/// The gradients of the variables, given `seed` as that of `root`. Nodes before `oldest` count as constants.
pub(crate) fn run<B: Backend>(root: &Link<B>, seed: AnyArray<B>, oldest: u64) -> Result<Totals<B>> {
    let mut pending = Pending(BTreeMap::new());
    let mut variables = Totals::new();
    if let Some(root) = root.as_ref().filter(|root| root.id >= oldest) {
        *pending.total(root) = Some(seed);
    }
    while let Some((node, gradient)) = pending.pop_newest() {
        let Origin::Computed(step) = &node.origin else {
            variables.insert(node.id, (node, gradient));
            continue;
        };
        let step = step.lock().unwrap_or_else(PoisonError::into_inner).take();
        let Step { rule, operands } = step.ok_or_else(|| {
            let text = "an earlier backward pass has freed a step of this result: compute it again, \
                        or `detach` what is carried over";
            Error::argument("backward", text)
        })?;
        rule(gradient, &mut Sink { operands: &operands, pending: &mut pending, oldest })?;
    }
    Ok(variables)
}

/// Where a rule puts its operands' gradients. None is computed for a constant.
pub(crate) struct Sink<'a, B> {
    operands: &'a [Link<B>],
    pending: &'a mut Pending<B>,
    oldest: u64,
}

impl<'a, B: Backend> Sink<'a, B> {
    fn node(&self, operand: usize) -> Option<&'a Arc<Node<B>>> {
        self.operands[operand].as_ref().filter(|node| node.id >= self.oldest)
    }

    pub(crate) fn wants(&self, operand: usize) -> bool {
        self.node(operand).is_some()
    }

    /// Adds a gradient in any shape to which the operand was broadcast.
    pub(crate) fn give<T: Float>(
        &mut self,
        operand: usize,
        gradient: impl FnOnce() -> Result<NdArray<T, B>>,
    ) -> Result<()> {
        let Some(node) = self.node(operand) else { return Ok(()) };
        self.add_array(node, gradient()?)
    }

    /// [`give`](Self::give) for an expression of this `shape`, which is fused with the sums.
    pub(crate) fn fuse<'e, T: Float>(
        &mut self,
        operand: usize,
        shape: &[usize],
        gradient: impl FnOnce() -> Result<Expr<'e, T, B>>,
    ) -> Result<()> {
        let Some(node) = self.node(operand) else { return Ok(()) };
        self.add_expr(node, shape, gradient()?)
    }

    /// Lets `add` write to the operand's gradient so far. Picking a few elements then costs only those.
    pub(crate) fn add_with<T: Float>(
        &mut self,
        operand: usize,
        backend: &B,
        add: impl FnOnce(&mut NdArray<T, B>) -> Result<()>,
    ) -> Result<()> {
        let Some(node) = self.node(operand) else { return Ok(()) };
        self.update(node, |total| {
            let mut total = total.map_or_else(|| backend.zeros(&node.shape[..]), Ok)?;
            add(&mut total).map(|()| total)
        })
    }

    fn add_array<T: Float>(&mut self, node: &Arc<Node<B>>, gradient: NdArray<T, B>) -> Result<()> {
        if gradient.shape() != &node.shape[..] {
            return match node.shape[..] {
                [] => self.add_array(node, gradient.sum_axis(..)?),
                _ => self.add_expr(node, gradient.shape(), gradient.expr()),
            };
        }
        self.update::<T>(node, |total| match total {
            Some(total) => gradient.try_add(total),
            None => Ok(gradient),
        })
    }

    fn add_expr<T: Float>(
        &mut self,
        node: &Arc<Node<B>>,
        shape: &[usize],
        gradient: Expr<'_, T, B>,
    ) -> Result<()> {
        if shape != &node.shape[..] {
            return self.add_array(node, unbroadcast(gradient, shape, &node.shape)?);
        }
        self.update::<T>(node, |total| match total {
            Some(total) => (gradient + total).eval(),
            None => gradient.eval(),
        })
    }

    /// Replaces a node's gradient so far, if it has one.
    fn update<T: Float>(
        &mut self,
        node: &Arc<Node<B>>,
        with: impl FnOnce(Option<NdArray<T, B>>) -> Result<NdArray<T, B>>,
    ) -> Result<()> {
        let place = self.pending.total(node);
        let total = with(place.take().map(AnyArray::into_typed).transpose()?)?;
        debug_assert_eq!(total.shape(), &node.shape[..]);
        *place = Some(total.into());
        Ok(())
    }
}

/// Sums `values`, which have the shape `wide`, over the axes along which `narrow` was broadcast to it.
fn unbroadcast<T: Float, B: Backend>(
    values: Expr<'_, T, B>,
    wide: &[usize],
    narrow: &[usize],
) -> Result<NdArray<T, B>> {
    let added = wide.len() - narrow.len();
    let axes = (0..wide.len()).filter(|&axis| axis < added || narrow[axis - added] != wide[axis]);
    values.sum_axis(&Dims::from_iter(axes)[..])?.into_reshaped(narrow)
}
