//! Between text and tokens.

use anyhow::{Context, Error, Result};
use tokenizers::{DecodeOptions, EncodeOptions, Override};

use crate::Model;

/// A model's `tokenizer.json`.
#[allow(missing_debug_implementations)]
pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    /// # Errors
    /// The file is missing or malformed.
    pub fn load(model: &Model) -> Result<Self> {
        let inner = tokenizers::from_file(model.file("tokenizer.json")?).map_err(Error::from_boxed);
        Ok(Self(inner.context("reading tokenizer.json")?))
    }

    /// All of a `text`, with no padding, whatever the file asks for.
    ///
    /// # Errors
    /// The vocabulary cannot spell it.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let mut whole = EncodeOptions::default();
        (whole.padding, whole.truncation) = (Override::Off, Override::Off);
        Ok(self.0.encode(text, &whole).wait().map_err(Error::from_boxed)?[0].ids().to_vec())
    }

    /// What gives the text that each token adds to a `prompt`. A character may span several tokens.
    pub fn decoder(&self, prompt: &[u32]) -> impl FnMut(u32) -> Result<String> {
        let mut stream = self.0.decode_stream(prompt.to_vec(), DecodeOptions::default());
        move |token| Ok(stream.step(&[token]).map_err(Error::from_boxed)?.unwrap_or_default())
    }
}
