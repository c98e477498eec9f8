//! Einstein summation, one pair of operands at a time.

mod subscripts;

use super::contract::{AxisPair, contract, sum};
use super::join::{AsArray, join};
use super::stored::{Stored, zeros};
use crate::args::PerAxis;
use crate::backend::{Engine, Input, MapOp};
use crate::layout::check_shape;
use crate::untyped::{Graph, Owned};
use crate::{Error, Layout, NdArray, Number, Result};
use subscripts::{Label, Subscripts};

/// Choosing the order takes time that grows with the cube of this.
const MAX_OPERANDS: usize = 64;

/// Multiplies up to 64 arrays, and sums over the labelled axes that the result lacks.
///
/// The subscripts are NumPy's. Each operand has a letter for each axis, and `...` stands for any
/// number of axes, which broadcast. A letter that is repeated in one operand takes a diagonal.
/// Without `->`, the result has the ellipsis and then the letters used once, in ASCII order.
///
/// Pairs are contracted by [`matmul`](super::Matmul::matmul), the one that shrinks most first. The
/// result is always new, and need not be row-major.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (a, v) = (array![[1, 2], [3, 4]], array![1, 10]);
/// assert_eq!(einsum("ij,j", [&a, &v])?, array![21, 43]);
/// assert_eq!(einsum("i,ij,j->", [v.view(), a.t(), v.view()])?.item()?, 451);
/// assert_eq!(einsum("...ii->...i", [&a])?, array![1, 4]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// The subscripts are malformed or do not fit the operands, or a label's lengths do not broadcast.
pub fn einsum<A: AsArray<Elem: Number>>(
    subscripts: &str,
    operands: impl IntoIterator<Item = A>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    join("einsum", operands, &|engine, inputs| evaluate(engine, subscripts, inputs))
}

fn evaluate(engine: &dyn Engine, text: &str, inputs: &[Input<'_>]) -> Result<Owned> {
    if inputs.len() > MAX_OPERANDS {
        let text = format!("{} operands are above the limit of {MAX_OPERANDS}", inputs.len());
        return Err(Error::argument("einsum", text));
    }
    let (shapes, dtype): (Vec<_>, _) =
        (inputs.iter().map(Input::shape).collect(), inputs[0].dtype());
    let refuse = |rule| Error::argument("einsum", format!("{text:?} of shapes {shapes:?}: {rule}"));
    let Subscripts { inputs: labels, output, lengths } =
        Subscripts::new(text, &shapes).map_err(refuse)?;
    let shape: PerAxis<_> = output.iter().map(|&label| lengths[usize::from(label)]).collect();
    check_shape(&shape)?;
    if inputs.iter().any(|input| input.layout().is_empty()) {
        return zeros(engine, dtype, &shape);
    }
    let factors =
        inputs.iter().zip(&labels).map(|(input, labels)| Factor::new(engine, input, labels));
    let mut factors = factors.collect::<Result<Vec<_>>>()?;
    let needed =
        |others: &[Factor<'_>]| others.iter().fold(set(&output), |all, f| all | set(&f.labels));
    for _ in 0..factors.len() {
        let factor = factors.remove(0).summed(engine, needed(&factors))?;
        factors.push(factor);
    }
    while let Some((i, j)) = best_pair(&factors, set(&output), &lengths) {
        let (right, left) = (factors.remove(j), factors.remove(i));
        factors.insert(i, left.times(engine, &right, needed(&factors))?);
    }
    let Factor { values, labels } = factors.remove(0);
    let result = values.into_owned(engine, dtype)?;
    let layout = aligned(result.layout(), &labels, &output);
    Ok(result.with_layout(layout))
}

/// `layout`, whose axes are `own`, with an axis for each of `wanted`: of length 1 where it has none.
fn aligned(layout: &Layout, own: &[Label], wanted: &[Label]) -> Layout {
    let axis = |label| own.iter().position(|known| known == label).map(|i| layout.axis(i));
    Layout::from_axes(layout.offset(), wanted.iter().map(|label| axis(label).unwrap_or((1, 0))))
}

/// A set of labels, one bit for each.
type Labels = u128;

fn set(labels: &[Label]) -> Labels {
    labels.iter().fold(0, |all, label| all | 1 << label)
}

/// The two factors whose product frees the most memory, or else takes the least work. Outer
/// products come last.
fn best_pair(
    factors: &[Factor<'_>],
    output: Labels,
    lengths: &[usize; 128],
) -> Option<(usize, usize)> {
    let size = |mut labels: Labels| {
        let mut size = 1.0;
        while labels != 0 {
            size *= lengths[labels.trailing_zeros() as usize] as f64;
            labels &= labels - 1;
        }
        size
    };
    let sets: Vec<_> = factors.iter().map(|factor| set(&factor.labels)).collect();
    let cost = |(i, j): (usize, usize)| {
        let others =
            (0..sets.len()).filter(|&k| k != i && k != j).fold(output, |all, k| all | sets[k]);
        let (a, b) = (sets[i], sets[j]);
        (a & b == 0, size((a | b) & others) - size(a) - size(b), size(a | b))
    };
    let pairs = (0..sets.len()).flat_map(|j| (0..j).map(move |i| (cost((i, j)), (i, j))));
    pairs.reduce(|best, next| if next.0 < best.0 { next } else { best }).map(|(_, pair)| pair)
}

/// Values with a different label for each axis, none of length 1.
struct Factor<'a> {
    values: Stored<'a>,
    labels: PerAxis<Label>,
}

impl<'a> Factor<'a> {
    fn new(engine: &dyn Engine, input: &Input<'a>, written: &[Label]) -> Result<Self> {
        let (mut labels, mut axes) = (PerAxis::new(), PerAxis::<(usize, isize)>::new());
        for (&label, axis) in
            written.iter().zip(input.layout().axes()).filter(|(_, axis)| axis.0 != 1)
        {
            match labels.iter().position(|&known| known == label) {
                Some(diagonal) => axes[diagonal].1 += axis.1,
                None => {
                    labels.push(label);
                    axes.push(axis);
                }
            }
        }
        let picked = input.with_layout(Layout::from_axes(input.layout().offset(), axes));
        Ok(Self { values: Stored::widened(engine, &picked)?, labels })
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn aligned(&self, labels: &[Label]) -> Input<'_> {
        let input = self.values.input();
        input.with_layout(aligned(input.layout(), &self.labels, labels))
    }

    /// `values`, whose axes are `labels`, summed over those not `needed`.
    fn total(
        engine: &dyn Engine,
        values: Graph<'_>,
        labels: &[Label],
        needed: Labels,
    ) -> Result<Self> {
        let is_needed = |label: &Label| needed >> label & 1 == 1;
        let axes: Vec<_> = (0..labels.len()).filter(|&i| !is_needed(&labels[i])).collect();
        let total = if axes.is_empty() { values.eval(engine) } else { sum(engine, values, &axes) };
        let labels = labels.iter().copied().filter(is_needed).collect();
        Ok(Self { values: Stored::new(engine, total?)?, labels })
    }

    fn summed(self, engine: &dyn Engine, needed: Labels) -> Result<Self> {
        match set(&self.labels) & !needed {
            0 => Ok(self),
            _ => Self::total(engine, self.values.input().into(), &self.labels, needed),
        }
    }

    /// The product, summed over the shared labels that are not `needed`.
    fn times(&self, engine: &dyn Engine, other: &Self, needed: Labels) -> Result<Self> {
        let (left, right) = (set(&self.labels), set(&other.labels));
        let among = |wanted: Labels| move |label: &Label| wanted >> label & 1 == 1;
        let own = |wanted| self.labels.iter().copied().filter(among(wanted));
        let new = other.labels.iter().copied().filter(among(!left));
        // With nothing to sum, or no rows and columns, one pass does it without a copy.
        if left & right & !needed == 0 || left == right {
            let labels: PerAxis<_> = own(left).chain(new).collect();
            let product = Graph::from(&self.aligned(&labels))
                .binary(MapOp::Multiply, &other.aligned(&labels));
            return Self::total(engine, product, &labels, needed);
        }
        let pairs = |wanted| -> PerAxis<AxisPair> {
            own(wanted).filter_map(|label| Some([self.axis(label)?, other.axis(label)?])).collect()
        };
        let operands = [self.values.input(), other.values.input()];
        let product = contract(engine, operands, &pairs(needed), &pairs(!needed))?;
        let labels = own(right & needed).chain(own(!right)).chain(new).collect();
        Ok(Self { values: Stored::new(engine, product)?, labels })
    }
}
