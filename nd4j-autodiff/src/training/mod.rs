//! Named parameters, and the optimisers that move them.

#[cfg(feature = "safetensors")]
mod checkpoint;
mod methods;
mod optimizer;
mod parameters;

pub use methods::{AdamW, Sgd};
pub use optimizer::Optimizer;
pub use parameters::Parameters;
