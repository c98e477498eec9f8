//! Einstein summation. An operand's gradient is another, with that operand and the result in each other's places.

use std::borrow::Borrow;

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::Var;

impl<T: Float, B: Backend> Var<T, B> {
    /// As the arrays' [`einsum`](nd4j_cpu::ops::einsum()).
    ///
    /// # Errors
    /// As for that.
    pub fn einsum(
        subscripts: &str,
        operands: impl IntoIterator<Item: Borrow<Self>>,
    ) -> Result<Self> {
        let operands = Vec::from_iter(operands);
        let operands = || operands.iter().map(Borrow::<Self>::borrow);
        let (arrays, text) =
            (Vec::from_iter(operands().map(|it| it.value.clone())), subscripts.replace(' ', ""));
        Ok(Self::computed(einsum(subscripts, &arrays)?, operands(), move |g, sink| {
            (0..arrays.len()).try_for_each(|at| sink.give(at, || gradient(&text, &arrays, &g, at)))
        }))
    }
}

/// The gradient of operand `at`, for subscripts that `einsum` has accepted.
fn gradient<T: Float, B: Backend>(
    text: &str,
    arrays: &[NdArray<T, B>],
    g: &NdArray<T, B>,
    at: usize,
) -> Result<NdArray<T, B>> {
    let letters = || ('A'..='Z').chain('a'..='z');
    let mut unused = letters().filter(|&letter| !text.contains(letter));
    let mut fresh = || {
        unused.next().ok_or_else(|| Error::argument("einsum", "the gradient needs over 52 letters"))
    };

    let implied =
        || "...".chars().chain(letters().filter(|&it| text.matches(it).count() == 1)).collect();
    let (inputs, output): (_, String) =
        text.split_once("->").map_or_else(|| (text, implied()), |(a, b)| (a, b.into()));
    let spare = |term: &str, rank: usize| rank - term.matches(char::is_alphabetic).count();
    let ellipsis = (0..spare(&output, g.rank())).map(|_| fresh()).collect::<Result<String>>()?;
    let terms = inputs.split(',').zip(arrays).chain([(&*output, g)]);
    let mut factors = Vec::from_iter(terms.map(|(term, array)| {
        (
            term.replace("...", &ellipsis[ellipsis.len() - spare(term, array.rank())..]),
            array.clone(),
        )
    }));

    let ((own, operand), mut result) = (factors.remove(at), String::new());
    // Leaving out an axis of length 1 sums over whatever it was broadcast to.
    for (letter, &len) in own.chars().zip(operand.shape()).filter(|&(_, &len)| len != 1) {
        let is_spanned = |(term, array): &(String, NdArray<T, B>)| {
            term.find(letter).is_some_and(|axis| array.shape()[axis] == len)
        };
        if result.contains(letter) {
            let twin = fresh()?;
            factors.push((format!("{letter}{twin}"), g.backend().eye(len)?));
            result.push(twin);
            continue;
        } else if !factors.iter().any(is_spanned) {
            factors.push((letter.into(), g.backend().ones(len)?));
        }
        result.push(letter);
    }
    let (terms, factors): (Vec<_>, Vec<_>) = factors.into_iter().unzip();
    einsum(&format!("{}->{result}", terms.join(",")), factors)?.into_reshaped(operand.shape())
}
