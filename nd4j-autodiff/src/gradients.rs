//! What a backward pass gives.

use std::fmt;
use std::sync::Arc;

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::Var;
use crate::backward::Totals;
use crate::node::{Node, Origin};

/// The gradients of one number, for the variables that it was computed from.
#[derive(Clone)]
pub struct Gradients<B = Cpu> {
    pub(crate) totals: Totals<B>,
}

/// Runs `$body` with `$t` as the float type that `$array` has.
macro_rules! with_float {
    ($array:expr, $t:ident => $body:expr) => {
        with_float!($array, $t => $body, F16 f16, BF16 bf16, F32 f32, F64 f64)
    };
    ($array:expr, $t:ident => $body:expr, $($dtype:ident $type:ty),*) => {
        match $array.dtype() {
            $(DataType::$dtype => { type $t = $type; $body })*
            other => unreachable!("a variable is of floats, not of {other}"),
        }
    };
}

impl<B: Backend> Gradients<B> {
    /// The gradient for `variable`, in its shape: zeros if the result does not depend on it. Nothing is copied.
    ///
    /// # Errors
    /// It is a constant, or was computed from other `Var`s. Only the gradients of variables are kept.
    #[doc(alias("grad", "get"))]
    pub fn of<T: Float>(&self, variable: &Var<T, B>) -> Result<NdArray<T, B>> {
        self.find(variable)?.map_or_else(|| variable.backend().zeros(variable.shape()), Ok)
    }

    /// [`of`](Self::of), with none in place of zeros. An optimiser leaves such a variable alone.
    ///
    /// # Errors
    /// As there.
    pub fn find<T: Float>(&self, variable: &Var<T, B>) -> Result<Option<NdArray<T, B>>> {
        let total = self.totals.get(&Self::node_of(variable)?.id);
        total.map(|(_, total)| total.clone().into_typed()).transpose()
    }

    /// Makes `gradient` that of `variable`, in place of any that it had.
    ///
    /// ```
    /// # use nd4j_autodiff::prelude::*;
    /// let x = Var::new(array![3.0, 4.0]);
    /// let mut gradients = x.square().sum().backward()?;
    /// gradients.set(&x, gradients.of(&x)?.minimum(7.0)?)?;
    /// assert_eq!(gradients.of(&x)?, array![6.0, 7.0]);
    /// # Ok::<(), nd4j_autodiff::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`of`](Self::of), or the shapes differ.
    pub fn set<T: Float>(&mut self, variable: &Var<T, B>, gradient: NdArray<T, B>) -> Result<()> {
        let node = Self::node_of(variable)?;
        if gradient.shape() != variable.shape() {
            let rule = "a gradient has its variable's shape";
            return Err(Error::mismatch("set", variable.shape(), gradient.shape(), rule));
        }
        self.totals.insert(node.id, (node.clone(), gradient.into()));
        Ok(())
    }

    fn node_of<T: Float>(variable: &Var<T, B>) -> Result<&Arc<Node<B>>> {
        let node = variable.node.as_ref().filter(|node| matches!(node.origin, Origin::Variable(_)));
        node.ok_or_else(|| {
            let what =
                if variable.node.is_some() { "was computed from others" } else { "is a constant" };
            Error::argument(
                "gradient",
                format!("this `Var` {what}: only one from `Var::new` has a gradient"),
            )
        })
    }

    /// Adds `other`'s gradients to these, as for a batch that is taken in parts.
    ///
    /// # Errors
    /// Memory ran out, or a device failed.
    pub fn accumulate(&mut self, other: Self) -> Result<()> {
        for (id, (node, mut total)) in other.totals {
            if let Some((_, own)) = self.totals.get(&id) {
                total =
                    with_float!(total, T => own.view::<T>()?.try_add(total.into_typed()?)?.into());
            }
            self.totals.insert(id, (node, total));
        }
        Ok(())
    }

    /// The Euclidean norm of all the gradients together.
    ///
    /// # Errors
    /// Memory ran out, or a device failed.
    pub fn norm(&self) -> Result<f64> {
        self.totals.values().try_fold(0.0, |norm: f64, (_, total)| {
            Ok(norm.hypot(match total.dtype() {
                DataType::F64 => total.view::<f64>()?.expr().vector_norm(2.0)?,
                _ => total.cast::<f32>().expr().vector_norm(2.0)?.into(),
            }))
        })
    }

    /// Scales all the gradients alike, so that their [`norm`](Self::norm) is at most `limit`. Returns the norm before.
    ///
    /// ```
    /// # use nd4j_autodiff::prelude::*;
    /// let x = Var::new(array![3.0, 4.0]);
    /// let mut gradients = x.square().sum().backward()?;
    /// assert_eq!(gradients.clip_norm(5.0)?, 10.0);
    /// assert_eq!(gradients.of(&x)?, array![3.0, 4.0]);
    /// # Ok::<(), nd4j_autodiff::Error>(())
    /// ```
    ///
    /// # Errors
    /// The limit is negative, or the norm is not finite.
    #[doc(alias("clip_grad_norm", "clip_by_global_norm"))]
    pub fn clip_norm(&mut self, limit: f64) -> Result<f64> {
        let norm = self.norm()?;
        if limit.is_nan() || limit < 0.0 {
            return Err(Error::argument(
                "clip_norm",
                format!("the limit is {limit}, not 0 or more"),
            ));
        } else if !norm.is_finite() {
            return Err(Error::argument("clip_norm", format!("the gradients' norm is {norm}")));
        }
        for (_, total) in self.totals.values_mut().filter(|_| norm > limit) {
            *total = match total.dtype() {
                DataType::F64 => total.view::<f64>()?.try_mul(limit / norm)?.into(),
                _ => {
                    let scaled = total.cast::<f32>().into_expr() * (limit / norm) as f32;
                    with_float!(total, T => scaled.cast::<T>().eval()?.into())
                }
            };
        }
        Ok(norm)
    }
}

impl<B: Backend> fmt::Debug for Gradients<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.totals.values().map(|(_, total)| total)).finish()
    }
}
