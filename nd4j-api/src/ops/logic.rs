//! Logic on the truth of elements of any type.

use super::stored::{apply, graph_of};
use crate::backend::MapOp;
use crate::error::ResultExt;
use crate::untyped::Graph;
use crate::{DataType, INDArray, NdArray, Operand, Result};

macro_rules! connectives {
    ($($(#[$doc:meta])* $name:ident $op:ident;)*) => {
        /// Logic in which anything but zero is true, NaN included. On `bool` these are the operators
        /// `& | ^ !`, which also work in place and within an [`Expr`](crate::Expr).
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// assert_eq!(array![0, 1, 2].logical_and(4)?, array![false, true, true]);
        /// assert_eq!(array![0.0, 0.5].logical_not(), array![true, false]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Logic: INDArray {
            $(
                $(#[$doc])*
                ///
                /// # Errors
                /// The shapes do not broadcast.
                fn $name(&self, other: impl Operand<Self::Elem, Self::Backend>) -> Result<NdArray<bool, Self::Backend>> {
                    apply(self, stringify!($name), |engine, input| {
                        let other = graph_of(self.backend(), other)?.cast(DataType::Bool);
                        Graph::from(input).cast(DataType::Bool).binary(MapOp::$op, other).eval(engine)
                    })
                }
            )*

            /// Whether the element is false.
            #[track_caller]
            fn logical_not(&self) -> NdArray<bool, Self::Backend> {
                (!self.expr().cast::<bool>()).eval().within("logical_not").or_panic()
            }
        }
    };
}

connectives! {
    /// Whether both are true.
    #[doc(alias = "and")]
    logical_and BitAnd;
    /// Whether either is true.
    #[doc(alias = "or")]
    logical_or BitOr;
    /// Whether just one is true.
    #[doc(alias = "xor")]
    logical_xor BitXor;
}

impl<A: INDArray> Logic for A {}
