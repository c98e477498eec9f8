//! `einsum`, beside the definition: one loop over every value of every label.
//!
//! Operands are made to fit the subscripts, unless the choices say otherwise.

use std::collections::BTreeMap;

use nd4j_api::MAX_RANK;
use nd4j_api::backend::Reference;
use nd4j_api::prelude::*;

use crate::choices::Choices;

type Array = NdArray<i64, Reference>;

/// The most elements in an operand, and the most terms in the whole sum.
const MAX_TERMS: usize = 512;
const MAX_OPERANDS: usize = 64;

pub fn check(input: &[u8]) {
    let (text, mut choices) = Choices::split(input);
    let text = String::from_utf8_lossy(text);
    let Some(operands) = operands(&text, &mut choices) else { return };
    let shapes: Vec<_> = operands.iter().map(|operand| operand.shape()).collect();
    let sum = Sum::new(&text.replace(' ', ""), &shapes);
    if sum.as_ref().is_some_and(|sum| is_large(sum.lengths.values())) {
        return;
    }
    match (einsum(&text, &operands), sum.map(|sum| sum.evaluate(&operands))) {
        (Ok(ours), Some(expected)) => assert_eq!(ours, expected, "{text:?} of {shapes:?}"),
        (Err(_), None) => {}
        (ours, expected) => panic!("{text:?} of {shapes:?} gave {ours:?}, not {expected:?}"),
    }
}

fn is_large<'a>(lengths: impl IntoIterator<Item = &'a usize>) -> bool {
    lengths.into_iter().fold(1_usize, |all, &len| all.saturating_mul(len.max(1))) > MAX_TERMS
}

fn operands(text: &str, choices: &mut Choices<'_>) -> Option<Vec<Array>> {
    let usual = |letter: &u8| [2, 3, 1, 1][usize::from(letter % 4)];
    let mut terms: Vec<_> = text.split("->").next()?.split(',').collect();
    terms.truncate(terms.len() - choices.pick(&[0, 0, 0, 1]));
    let mut rng = 1_i64;
    let operand = |term: &str| {
        let spare = choices.pick(if term.contains('.') { &[1, 2, 0, 3] } else { &[0, 0, 0, 1] });
        let (before, after) = term.split_once('.').unwrap_or((term, ""));
        let lengths = |part: &str| {
            part.as_bytes().iter().filter(|byte| byte.is_ascii_alphabetic()).map(usual).collect()
        };
        let mut shape = [lengths(before), vec![2; spare], lengths(after)].concat();
        shape.iter_mut().for_each(|len| *len = choices.pick(&[*len, *len, *len, *len, 1, 1, 0, 4]));
        if shape.len() > MAX_RANK || is_large(&shape) {
            return None;
        }
        let values = (0..shape.iter().product()).map(|_: usize| {
            rng = rng.wrapping_mul(6364136223846793005).wrapping_add(1);
            rng
        });
        let order = choices.pick(&[Order::RowMajor, Order::ColumnMajor]);
        let layout = nd4j_api::Layout::dense(shape.clone(), order).unwrap();
        let buffer = nd4j_api::buffer::Buffer::from(values.collect::<Vec<_>>());
        Some(AnyArray::from_buffer(buffer.into(), layout).unwrap().into_typed().unwrap())
    };
    terms.into_iter().map(operand).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    /// An axis of the ellipsis, counted from its end.
    Spare(usize),
    Letter(char),
}

/// The labels of `term`, whose ellipsis stands for `spare` axes.
fn labels(term: &str, spare: usize) -> Option<Vec<Label>> {
    let letters = |part: &str| -> Option<Vec<_>> {
        part.chars().map(|c| c.is_ascii_alphabetic().then_some(Label::Letter(c))).collect()
    };
    let Some((before, after)) = term.split_once("...") else {
        return letters(term).filter(|_| spare == 0);
    };
    Some([letters(before)?, (0..spare).rev().map(Label::Spare).collect(), letters(after)?].concat())
}

struct Sum {
    inputs: Vec<Vec<Label>>,
    output: Vec<Label>,
    lengths: BTreeMap<Label, usize>,
}

impl Sum {
    /// `None` where `einsum` must refuse.
    fn new(text: &str, shapes: &[&[usize]]) -> Option<Self> {
        let (left, right) = text.split_once("->").map_or((text, None), |(a, b)| (a, Some(b)));
        if left.split(',').count() != shapes.len() || shapes.len() > MAX_OPERANDS {
            return None;
        }
        let (mut inputs, mut lengths) = (Vec::new(), BTreeMap::new());
        for (term, shape) in left.split(',').zip(shapes) {
            let own = labels(term, shape.len().checked_sub(labels(term, 0)?.len())?)?;
            let mut diagonals = BTreeMap::new();
            for (&label, &len) in own.iter().zip(*shape) {
                let known = lengths.entry(label).or_insert(1);
                *known = if *known == 1 { len } else { *known };
                if ![1, *known].contains(&len) || *diagonals.entry(label).or_insert(len) != len {
                    return None;
                }
            }
            inputs.push(own);
        }
        let spare = lengths.keys().filter(|label| matches!(label, Label::Spare(_))).count();
        let is_single = |c: &char| left.matches(*c).count() == 1 && c.is_ascii_alphabetic();
        let implicit: String = "...".chars().chain(('A'..='z').filter(is_single)).collect();
        let output = labels(right.unwrap_or(&implicit), spare)?;
        let mut unused = lengths.clone();
        let valid = output.len() <= MAX_RANK && output.iter().all(|l| unused.remove(l).is_some());
        valid.then_some(Self { inputs, output, lengths })
    }

    fn evaluate(&self, operands: &[Array]) -> Array {
        let shape: Vec<_> = self.output.iter().map(|label| self.lengths[label]).collect();
        let values: Vec<_> = operands.iter().map(|operand| operand.to_vec()).collect();
        let mut totals = vec![0_i64; shape.iter().product()];
        for term in 0..self.lengths.values().product() {
            let mut rest: usize = term;
            let digit = |(&label, &len): (&Label, &usize)| {
                let index = rest % len;
                rest /= len;
                (label, index)
            };
            let indices: BTreeMap<_, _> = self.lengths.iter().map(digit).collect();
            let position = |labels: &[Label], shape: &[usize]| {
                labels.iter().zip(shape).fold(0, |at, (label, len)| at * len + indices[label] % len)
            };
            let factor = |i: usize| values[i][position(&self.inputs[i], operands[i].shape())];
            let product = (0..operands.len()).map(factor).fold(1, i64::wrapping_mul);
            let total = &mut totals[position(&self.output, &shape)];
            *total = total.wrapping_add(product);
        }
        Array::from(totals).into_reshaped(&shape[..]).unwrap()
    }
}
