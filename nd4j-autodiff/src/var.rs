//! An array with the record of how it was computed.

use std::fmt;
use std::sync::Mutex;

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::Gradients;
use crate::backward::{self, Sink};
use crate::node::{Dims, Link, Links, Node, Origin, Outlet, Step};

/// An array of floats whose operations are recorded, so that [`backward`](Self::backward) can differentiate them.
///
/// It has an array's operators and method names, and every result is a `Var`: a sum is one of rank 0. The other
/// operand is any [`VarOperand`](crate::VarOperand). A clone is cheap, and is the same variable.
///
/// ```
/// # use nd4j_autodiff::prelude::*;
/// let (x, w) = (Var::constant(array![[1.0, 2.0], [3.0, 4.0]]), Var::new(array![0.5, -1.0]));
/// let loss = x.matmul(&w)?.mean();
/// assert_eq!(loss.backward()?.of(&w)?, array![2.0, 3.0]);
/// # Ok::<(), nd4j_autodiff::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
#[doc(alias("Variable", "requires_grad"))]
pub struct Var<T, B = Cpu> {
    pub(crate) value: NdArray<T, B>,
    pub(crate) node: Link<B>,
}

impl<T: Float, B: Backend> Var<T, B> {
    /// A variable: something to take a gradient for. An array is not copied.
    pub fn new(value: impl Into<NdArray<T, B>>) -> Self {
        Self::variable(value.into(), None)
    }

    /// A value that has no gradient. What is computed from constants alone records nothing.
    pub fn constant(value: impl Into<NdArray<T, B>>) -> Self {
        Self { value: value.into(), node: None }
    }

    /// A `value` computed from `inputs` by any means, with a function from its gradient to theirs.
    ///
    /// ```
    /// # use nd4j_autodiff::prelude::*;
    /// // Rounds, but lets the gradient pass straight through.
    /// let x = Var::new(array![0.25, 1.75]);
    /// let rounded = Var::custom(x.value().round(), [&x], |gradient| Ok([gradient]));
    /// assert_eq!(rounded.square().sum().backward()?.of(&x)?, array![0.0, 4.0]);
    /// # Ok::<(), nd4j_autodiff::Error>(())
    /// ```
    ///
    /// The backward pass fails if `backward` does, or gives a gradient another shape or device than its input's.
    #[doc(alias("custom_vjp", "Function"))]
    pub fn custom<const N: usize>(
        value: NdArray<T, B>,
        inputs: [&Self; N],
        backward: impl FnOnce(NdArray<T, B>) -> Result<[NdArray<T, B>; N]> + Send + 'static,
    ) -> Self {
        let wanted = inputs.map(|input| (Dims::from_slice(input.shape()), input.backend().clone()));
        Self::computed(value, inputs, move |gradient, sink| {
            for (at, (found, (shape, backend))) in
                backward(gradient)?.into_iter().zip(wanted).enumerate()
            {
                if found.shape() != &shape[..] || *found.backend() != backend {
                    let rule =
                        format!("gradient {at} must have the shape and the device of its input");
                    return Err(Error::mismatch("custom", found.shape(), &shape, rule));
                }
                sink.give(at, || Ok(found))?;
            }
            Ok(())
        })
    }

    pub(crate) fn variable(value: NdArray<T, B>, outlet: Option<Outlet<B>>) -> Self {
        Self { node: Some(Node::new(value.shape(), Origin::Variable(outlet))), value }
    }

    /// The result of an operation, whose `rule` takes its gradient to those of the `operands`.
    pub(crate) fn computed<'a, U: 'a>(
        value: NdArray<T, B>,
        operands: impl IntoIterator<Item = &'a Var<U, B>>,
        rule: impl FnOnce(NdArray<T, B>, &mut Sink<'_, B>) -> Result<()> + Send + 'static,
    ) -> Self {
        let operands: Links<B> = operands.into_iter().map(|operand| operand.node.clone()).collect();
        let node = operands.iter().any(Option::is_some).then(|| {
            let rule = Box::new(|gradient: AnyArray<B>, sink: &mut Sink<'_, B>| {
                rule(gradient.into_typed()?, sink)
            });
            Node::new(value.shape(), Origin::Computed(Mutex::new(Some(Step { rule, operands }))))
        });
        Self { value, node }
    }

    /// [`computed`](Self::computed) from this operand alone.
    pub(crate) fn then(
        &self,
        value: NdArray<T, B>,
        rule: impl FnOnce(NdArray<T, B>) -> Result<NdArray<T, B>> + Send + 'static,
    ) -> Self {
        Self::computed(value, [self], |gradient, sink| sink.give(0, || rule(gradient)))
    }

    /// The same value as a constant, through which no gradient flows.
    #[doc(alias("stop_gradient", "no_grad"))]
    pub fn detach(&self) -> Self {
        Self::constant(self.value.clone())
    }

    /// The gradient of this one number for each variable that it was computed from.
    ///
    /// The pass frees each step's saved values as it goes, so a step can be differentiated once.
    ///
    /// # Errors
    /// There is not exactly one element, or it is a constant. A step has no derivative, or has been freed.
    #[doc(alias = "grad")]
    pub fn backward(&self) -> Result<Gradients<B>> {
        self.backward_with(self.unit("backward")?)
    }

    /// [`backward`](Self::backward) of the sum of these elements times `weights`.
    ///
    /// # Errors
    /// As for `backward`, but the shape may be any that the weights have too.
    #[doc(alias = "vjp")]
    pub fn backward_with(&self, weights: NdArray<T, B>) -> Result<Gradients<B>> {
        if self.node.is_none() {
            let text = "this is a constant: nothing that it comes from was made by `Var::new`";
            return Err(Error::argument("backward", text));
        } else if weights.shape() != self.shape() || weights.backend() != self.backend() {
            let rule = "the weights must have the result's shape and device";
            return Err(Error::mismatch("backward", weights.shape(), self.shape(), rule));
        }
        let totals = backward::run(&self.node, weights.into(), 0)?;
        let outlets = || {
            totals.values().filter_map(|(node, gradient)| match &node.origin {
                Origin::Variable(outlet) => Some((outlet.as_ref()?, gradient)),
                Origin::Computed(_) => None,
            })
        };
        outlets().try_for_each(|(outlet, _)| outlet(None))?;
        outlets().try_for_each(|(outlet, gradient)| outlet(Some(gradient)))?;
        Ok(Gradients { totals })
    }

    /// This number's gradient for itself.
    pub(crate) fn unit(&self, op: &'static str) -> Result<NdArray<T, B>> {
        match self.len() {
            1 => self.backend().ones(self.shape()),
            _ => Err(Error::shape(
                op,
                self.shape(),
                "a gradient is of one number: take a `sum` or a `mean` first",
            )),
        }
    }

    /// The array.
    pub fn value(&self) -> &NdArray<T, B> {
        &self.value
    }

    /// The array, without a copy.
    pub fn into_value(self) -> NdArray<T, B> {
        self.value
    }

    /// The only element.
    ///
    /// # Errors
    /// There is not exactly one.
    pub fn item(&self) -> Result<T> {
        self.value.item()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.value.shape()
    }

    /// The shape of an array whose rank is known: `let [rows, columns] = x.dims()?`.
    ///
    /// # Errors
    /// The rank is not `N`.
    pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        self.value.dims()
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.value.rank()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.value.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.value.is_empty()
    }

    /// The device that holds the elements.
    pub fn backend(&self) -> &B {
        self.value.backend()
    }
}

impl<T: Float, B: Backend> fmt::Debug for Var<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(if self.node.is_some() { "Var" } else { "Constant" })
            .field(&self.value)
            .finish()
    }
}

impl<T: Float, B: Backend> fmt::Display for Var<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.value, f)
    }
}
