//! Three families of published networks, written on the public API of `nd4j-cpu`.
//!
//! Each reads its sizes from a [`Model`]'s configuration. The programs `embed`, `generate` and `label` run them.

#![forbid(unsafe_code)]

mod bert;
mod gpt2;
mod layers;
mod model;
mod resnet;
#[cfg(feature = "commands")]
mod text;

pub use bert::Bert;
pub use gpt2::{Gpt2, Memory};
pub use layers::Precision;
pub use model::Model;
pub use resnet::{Preparation, ResNet};
#[cfg(feature = "commands")]
pub use text::Tokenizer;

/// Runs a program's work, and prints its error with the causes.
pub fn report(work: impl FnOnce() -> anyhow::Result<()>) -> std::process::ExitCode {
    u8::from(work().inspect_err(|error| eprintln!("error: {error:#}")).is_err()).into()
}
