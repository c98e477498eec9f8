//! Keanu's tensors beside variables. They are arrays, so nothing is copied.

use std::borrow::Cow;

use keanu_tensor::DoubleTensor;
use nd4j_cpu::Cpu;

use crate::operand::IntoVar;
use crate::{Var, VarOperand};

macro_rules! operands {
    ($($type:ty),*) => {$(
        impl VarOperand<f64, Cpu> for $type {}
        impl IntoVar<f64, Cpu> for $type {
            fn into_var<'a>(self, _: &Cpu) -> Cow<'a, Var<f64>> where Self: 'a {
                Cow::Owned(Var::constant(self.clone()))
            }
        }
    )*};
}

operands!(DoubleTensor, &DoubleTensor);

/// The value.
impl From<Var<f64>> for DoubleTensor {
    fn from(var: Var<f64>) -> Self {
        var.into_value().into()
    }
}
