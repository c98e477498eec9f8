//! Reading the subscripts of `einsum`, and checking them against the shapes.

use crate::MAX_RANK;
use crate::args::PerAxis;

/// An ASCII letter, or below [`MAX_RANK`] an axis of the ellipsis, counted from its end.
pub(super) type Label = u8;

/// What each axis of the operands and of the result stands for.
pub(super) struct Subscripts {
    pub(super) inputs: Vec<PerAxis<Label>>,
    pub(super) output: PerAxis<Label>,
    /// Each label's length, after broadcasting.
    pub(super) lengths: [usize; 128],
}

/// The letters of one operand, and how many of them come before its ellipsis.
struct Term {
    letters: Vec<Label>,
    ellipsis: Option<usize>,
}

impl Term {
    fn parse(text: &str) -> Result<Self, String> {
        let (before, after) = text.split_once("...").map_or((text, None), |(a, b)| (a, Some(b)));
        let letters = [before, after.unwrap_or_default()].concat();
        match letters.chars().find(|letter| !letter.is_ascii_alphabetic()) {
            Some('.') => Err(format!("the dots in {text:?} are not one ellipsis")),
            Some(other) => Err(format!("{other:?} is not a letter from a to z or A to Z")),
            None => {
                Ok(Self { letters: letters.into_bytes(), ellipsis: after.map(|_| before.len()) })
            }
        }
    }

    /// The labels, with an ellipsis standing for `spare` axes.
    fn labels(&self, spare: usize) -> PerAxis<Label> {
        let mut labels = PerAxis::from_slice(&self.letters);
        labels.insert_many(self.ellipsis.unwrap_or(0), (0..spare as Label).rev());
        labels
    }
}

fn name(label: Label) -> String {
    match usize::from(label) < MAX_RANK {
        true => "an axis of the ellipsis".into(),
        false => format!("{:?}", char::from(label)),
    }
}

impl Subscripts {
    /// The error is the rule that is broken.
    pub(super) fn new(text: &str, shapes: &[&[usize]]) -> Result<Self, String> {
        let text = text.replace(' ', "");
        let (left, right) = text.split_once("->").map_or((&*text, None), |(a, b)| (a, Some(b)));
        let terms: Vec<_> = left.split(',').collect();
        if terms.len() != shapes.len() {
            return Err(format!(
                "the subscripts are for {} operands, not {}",
                terms.len(),
                shapes.len()
            ));
        }
        let mut subscripts = Self { inputs: Vec::new(), output: PerAxis::new(), lengths: [1; 128] };
        for (text, shape) in terms.into_iter().zip(shapes) {
            subscripts.add_input(text, shape)?;
        }
        let uses =
            |label: Label| subscripts.inputs.iter().flatten().filter(|&&l| l == label).count();
        let spare = (0..MAX_RANK as Label).take_while(|&label| uses(label) > 0).count();
        let output = match right {
            Some(text) => Term::parse(text)?,
            None => Term {
                letters: (b'A'..=b'z').filter(|&l| uses(l) == 1).collect(),
                ellipsis: Some(0),
            },
        };
        if spare > 0 && output.ellipsis.is_none() {
            return Err("the result has no ellipsis for the operands' spare axes".into());
        }
        for (i, &letter) in output.letters.iter().enumerate() {
            if uses(letter) == 0 {
                return Err(format!("{} is in the result but in no operand", name(letter)));
            } else if output.letters[..i].contains(&letter) {
                return Err(format!("{} is repeated in the result", name(letter)));
            }
        }
        Ok(Self { output: output.labels(spare), ..subscripts })
    }

    fn add_input(&mut self, text: &str, shape: &[usize]) -> Result<(), String> {
        let term = Term::parse(text)?;
        let spare = shape.len().checked_sub(term.letters.len());
        let Some(spare) = spare.filter(|&spare| spare == 0 || term.ellipsis.is_some()) else {
            let (operand, rank) = (self.inputs.len(), shape.len());
            return Err(format!("{text:?} does not fit operand {operand}, of rank {rank}"));
        };
        let labels = term.labels(spare);
        for (axis, (&label, &len)) in labels.iter().zip(shape).enumerate() {
            let known = &mut self.lengths[usize::from(label)];
            // A length of 1 broadcasts between operands, but not along a diagonal.
            let other = match labels[..axis].iter().position(|&earlier| earlier == label) {
                Some(earlier) => shape[earlier],
                None if len == 1 || *known == 1 => len,
                None => *known,
            };
            if other != len {
                return Err(format!("{} has lengths {other} and {len}", name(label)));
            }
            *known = if len == 1 { *known } else { len };
        }
        self.inputs.push(labels);
        Ok(())
    }
}
