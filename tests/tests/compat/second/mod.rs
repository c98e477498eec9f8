//! What the second release added.

mod backend;
mod everyday;
mod exchange;
mod files;
mod fusion;
mod gradients;
mod networks;
