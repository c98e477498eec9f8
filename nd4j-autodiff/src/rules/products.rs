//! Products of matrices and vectors.

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use super::like;
use crate::{Var, VarOperand};

/// The array as one matrix, with a row for each lane of its last axis.
fn rows<T: Float, B: Backend>(array: &NdArray<T, B>) -> Result<NdView<'_, T, B>> {
    let (&len, batch) = array.shape().split_last().expect("a product has checked the rank");
    array.reshape([batch.iter().product(), len])
}

impl<T: Float, B: Backend> Var<T, B> {
    #[doc = like!(Matmul matmul)]
    ///
    /// # Errors
    /// As for that.
    pub fn matmul(&self, other: impl VarOperand<T, B>) -> Result<Self> {
        let operands = [self, &other.into_var(self.backend())];
        let [a, b] = operands.map(|it| it.value.clone());
        Ok(Self::computed(a.matmul(&b)?, operands, move |mut g, sink| {
            let (mut a, mut b, is_column) = (a, b.clone(), b.rank() == 1);
            if is_column {
                (b, g) = (b.into_expanded_dims(-1)?, g.into_expanded_dims(-1)?);
            }
            if a.rank() == 1 {
                (a, g) = (a.into_expanded_dims(0)?, g.into_expanded_dims(-2)?);
            }
            sink.give(0, || g.matmul(&b.mt()?))?;
            sink.give(1, || {
                // One product sums over a batch that shares its matrix.
                let all = if b.rank() == 2 {
                    rows(&a)?.t().matmul(&rows(&g)?)
                } else {
                    a.mt()?.matmul(&g)
                };
                if is_column { all?.into_squeezed(-1) } else { all }
            })
        }))
    }

    #[doc = like!(Matmul dot)]
    /// It is a `Var` of rank 0.
    ///
    /// # Errors
    /// As for that.
    pub fn dot(&self, other: impl VarOperand<T, B>) -> Result<Self> {
        let other = &*other.into_var(self.backend());
        if self.rank() != 1 || other.rank() != 1 {
            return Err(Error::mismatch(
                "dot",
                self.shape(),
                other.shape(),
                "both must be vectors",
            ));
        }
        self.matmul(other).map_err(|error| error.within("dot"))
    }

    #[doc = like!(Rearrange trace)]
    /// It is a `Var` of rank 0.
    ///
    /// # Errors
    /// As for that.
    pub fn trace(&self) -> Result<Self> {
        self.dims::<2>()
            .and_then(|_| self.diagonal(0)?.sum_axis(0))
            .map_err(|error| error.within("trace"))
    }

    #[doc = like!(Layers linear)]
    ///
    /// # Errors
    /// As for that.
    pub fn linear(
        &self,
        weight: impl VarOperand<T, B>,
        bias: impl VarOperand<T, B>,
    ) -> Result<Self> {
        let operands = [self, &weight.into_var(self.backend()), &bias.into_var(self.backend())];
        let [x, weight, bias] = operands.map(|it| it.value.clone());
        Ok(Self::computed(x.linear(&weight, bias)?, operands, move |g, sink| {
            sink.give(0, || rows(&g)?.matmul(&weight)?.into_reshaped(x.shape()))?;
            sink.give(1, || rows(&g)?.t().matmul(&rows(&x)?))?;
            sink.give(2, || Ok(g))
        }))
    }
}
