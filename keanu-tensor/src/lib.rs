//! Keanu's DoubleTensor, IntegerTensor and BooleanTensor.
