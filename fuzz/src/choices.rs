//! Options that ride at the end of a text, so that a plain file is a seed with the default options.

use nd4j_api::DataType;

/// The byte that ends the text and starts the choices.
const MARK: u8 = 1;

/// Bytes that each make one choice. When they run out, the first alternative is taken.
pub(crate) struct Choices<'a>(&'a [u8]);

impl<'a> Choices<'a> {
    /// The text of `input`, and the choices that follow it.
    pub(crate) fn split(input: &'a [u8]) -> (&'a [u8], Self) {
        match input.iter().position(|&byte| byte == MARK) {
            Some(at) => (&input[..at], Self(&input[at + 1..])),
            None => (input, Self(&[])),
        }
    }

    pub(crate) fn pick<T: Clone>(&mut self, alternatives: &[T]) -> T {
        let byte = self.0.split_off_first().map_or(0, |&byte| usize::from(byte));
        alternatives[byte % alternatives.len()].clone()
    }

    /// One of `alternatives`, or half of the time none.
    pub(crate) fn maybe<T: Clone>(&mut self, alternatives: &[T]) -> Option<T> {
        self.pick(&[false, true]).then(|| self.pick(alternatives))
    }

    /// The type to read a text as.
    pub(crate) fn dtype(&mut self) -> DataType {
        self.maybe(DataType::ALL).unwrap_or(DataType::F64)
    }
}
