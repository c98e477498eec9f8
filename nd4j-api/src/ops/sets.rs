//! Distinct values, and membership.

use nd4j_buffer::{DataType, Element};

use super::join::joined;
use super::scan::{diff, neighbours, scan};
use super::selection::{nonzero, take, unpermuted};
use super::sort::{Sort, search};
use super::stored::{Stored, apply, graph_of, vector, zeros};
use super::{Indexing, SearchSide, concat};
use crate::backend::{Engine, Input, MapOp, ReduceOp};
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned, Term};
use crate::{Backend, INDArray, NdArray, Operand, Result};

/// The largest set for which comparing with every member is quicker than a search.
const SMALL_SET: usize = 12;

/// What [`unique_all`](Sets::unique_all) finds.
#[derive(Clone)]
#[non_exhaustive]
pub struct Unique<T, B> {
    /// The distinct values, ascending.
    pub values: NdArray<T, B>,
    /// The row-major position at which each first occurs.
    pub indices: NdArray<i64, B>,
    /// For each element of the array, and in its shape, the position of its value in `values`.
    pub inverse: NdArray<i64, B>,
    /// How often each occurs.
    pub counts: NdArray<i64, B>,
}

impl<T: Element, B: Backend> std::fmt::Debug for Unique<T, B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Unique")
            .field("values", &self.values)
            .field("indices", &self.indices)
            .field("inverse", &self.inverse)
            .field("counts", &self.counts)
            .finish()
    }
}

/// A row's body has the distinct values of both arrays.
macro_rules! combinations {
    ($($(#[$doc:meta])* $name:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// The arrays are on different devices.
        fn $name(
            &self,
            other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        ) -> Result<NdArray<Self::Elem, Self::Backend>> {
            let combine = |$a: NdArray<_, _>, $b: NdArray<_, _>| -> Result<_> { Ok($body) };
            combine(self.unique(), other.unique()).within(stringify!($name))
        }
    )*};
}

/// The elements of an array as a set, whatever its shape.
///
/// Values are the same when they are `==`, as in the array API standard: -0.0 is 0.0, and each NaN
/// is a value of its own. Complex values are listed by real part, and then by imaginary part.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let labels = array![[7, 3], [7, 9]];
/// assert_eq!(labels.unique_counts(), (array![3, 7, 9], array![1, 2, 1]));
/// assert_eq!(labels.unique_all().inverse, array![[1, 0], [1, 2]]);
/// assert_eq!(labels.isin(array![9, 3])?, array![[false, true], [false, true]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Sets: INDArray {
    /// The distinct values, ascending.
    #[doc(alias = "unique_values")]
    #[track_caller]
    fn unique(&self) -> NdArray<Self::Elem, Self::Backend> {
        apply(self, "unique", |engine, values| Runs::of(engine, values)?.values()).or_panic()
    }

    /// The distinct values, ascending, and how often each occurs.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    fn unique_counts(&self) -> (NdArray<Self::Elem, Self::Backend>, NdArray<i64, Self::Backend>) {
        let backend = self.backend();
        let found = Runs::of(backend, self.raw_input())
            .and_then(|runs| Ok((runs.values()?, runs.counts()?)));
        let (values, counts) = found.within("unique_counts").or_panic();
        (NdArray::new(values, backend.clone()), NdArray::new(counts, backend.clone()))
    }

    /// The distinct values, with where and how often they occur.
    #[doc(alias = "unique_inverse")]
    #[track_caller]
    fn unique_all(&self) -> Unique<Self::Elem, Self::Backend> {
        let backend = self.backend();
        let [values, rest @ ..] =
            unique_all(backend, self.raw_input()).within("unique_all").or_panic();
        let [indices, inverse, counts] = rest.map(|found| NdArray::new(found, backend.clone()));
        Unique { values: NdArray::new(values, backend.clone()), indices, inverse, counts }
    }

    /// Whether each element is among `set`, which may have any shape.
    ///
    /// # Errors
    /// `set` is on another device, or is an expression whose operands do not broadcast.
    #[doc(alias = "in1d")]
    fn isin(
        &self,
        set: impl Operand<Self::Elem, Self::Backend>,
    ) -> Result<NdArray<bool, Self::Backend>> {
        apply(self, "isin", |engine, values| {
            isin(engine, values, Stored::new(engine, graph_of(self.backend(), set)?)?.input())
        })
    }

    combinations! {
        /// The distinct values that are in either array, ascending.
        union1d |a, b| concat(0, [a, b])?.unique();
        /// The distinct values that are in both arrays, ascending.
        intersect1d |a, b| a.masked_select(a.isin(b)?)?;
        /// The distinct values that are in this array and not in `other`, ascending.
        setdiff1d |a, b| a.masked_select(!a.isin(b)?)?;
        /// The distinct values that are in just one of the arrays, ascending.
        setxor1d |a, b| a.setdiff1d(&b)?.union1d(&b.setdiff1d(&a)?)?;
    }
}

impl<A: INDArray> Sets for A {}

fn flat<'a>(engine: &dyn Engine, values: &Input<'a>) -> Result<Stored<'a>> {
    Stored::new(engine, values)?.reshaped(engine, &[values.layout().len()])
}

/// The positions that sort a vector of any type.
fn order(engine: &dyn Engine, values: &Input<'_>) -> Result<Owned> {
    if !values.dtype().is_complex() {
        return Sort::POSITIONS.run(engine, values, 0);
    }
    let minor = order(engine, &values.component(1))?;
    let major = order(engine, take(engine, &values.component(0), 0, minor.input())?.input())?;
    take(engine, minor.input(), 0, major.input())
}

/// A sorted vector, seen as runs of equal values.
struct Runs<'e> {
    engine: &'e dyn Engine,
    sorted: Owned,
    /// Whether each element starts a run.
    is_first: Owned,
    /// Where the runs start.
    starts: Owned,
}

impl<'e> Runs<'e> {
    fn of(engine: &'e dyn Engine, values: &Input<'_>) -> Result<Self> {
        let values = flat(engine, values)?;
        let values = values.input();
        let sorted = match values.dtype().is_complex() {
            true => take(engine, values, 0, order(engine, values)?.input())?,
            false => Sort::VALUES.run(engine, values, 0)?,
        };
        Self::in_sorted(engine, sorted)
    }

    fn in_sorted(engine: &'e dyn Engine, sorted: Owned) -> Result<Self> {
        let mut is_first = Graph::new(Term::constant(true))
            .eval_as(engine, crate::Layout::row_major(sorted.layout().shape())?)?;
        if let Some(rest) = sorted.layout().len().checked_sub(1) {
            let all = is_first.output(engine)?;
            let later = all.with_layout(all.layout().narrowed(0, 1, rest));
            neighbours(MapOp::NotEqual, sorted.input(), 0).eval_into(engine, later)?;
        }
        let starts = nonzero(engine, is_first.input())?;
        let count = starts.layout().len();
        Ok(Self { engine, sorted, is_first, starts: starts.reshaped(engine, &[count])? })
    }

    fn values(&self) -> Result<Owned> {
        take(self.engine, self.sorted.input(), 0, self.starts.input())
    }

    fn counts(&self) -> Result<Owned> {
        let end = vector(self.engine, 1, |_| self.sorted.layout().len() as i64)?;
        let bounds = joined(self.engine, 0, &[self.starts.input().clone(), end.input().clone()])?;
        diff(self.engine, bounds.input(), 0, 1)
    }
}

/// The fields of [`Unique`], in order.
fn unique_all(engine: &dyn Engine, array: &Input<'_>) -> Result<[Owned; 4]> {
    let values = flat(engine, array)?;
    let order = order(engine, values.input())?;
    let runs = Runs::in_sorted(engine, take(engine, values.input(), 0, order.input())?)?;
    let steps = Graph::from(runs.is_first.input()).cast(DataType::I64).eval(engine)?;
    let numbers = scan(engine, ReduceOp::Sum, steps.input(), 0)?;
    let numbers = Graph::new(numbers).with_number(MapOp::Subtract, 1.0).eval(engine)?;
    let inverse =
        unpermuted(engine, numbers.input(), order.input())?.reshaped(engine, array.shape())?;
    Ok([
        runs.values()?,
        take(engine, order.input(), 0, runs.starts.input())?,
        inverse,
        runs.counts()?,
    ])
}

fn isin(engine: &dyn Engine, values: &Input<'_>, set: &Input<'_>) -> Result<Owned> {
    let (set, len) = (flat(engine, set)?, set.layout().len());
    if len <= SMALL_SET {
        let member =
            |i| set.input().with_layout(set.input().layout().narrowed(0, i, 1).select_axes([]));
        let matches = (0..len).map(|i| Graph::from(values).binary(MapOp::Equal, &member(i)));
        return match matches.reduce(|any, next| any.binary(MapOp::BitOr, next)) {
            Some(any) => any.eval(engine),
            None => zeros(engine, DataType::Bool, values.shape()),
        };
    }
    if values.dtype().is_complex() {
        // Numbering the distinct values of both gives something that can be searched.
        let both =
            joined(engine, 0, &[set.input().clone(), flat(engine, values)?.input().clone()])?;
        let [_, _, numbers, _] = unique_all(engine, both.input())?;
        let part =
            |start, len| numbers.input().with_layout(numbers.layout().narrowed(0, start, len));
        return isin(engine, &part(len, values.layout().len()), &part(0, len))?
            .reshaped(engine, values.shape());
    }
    let set = Sort::VALUES.run(engine, set.input(), 0)?;
    // Leaving out the last keeps every position within the set.
    let all_but_last = set.input().with_layout(set.layout().narrowed(0, 0, len - 1));
    let places = search(engine, &all_but_last, values.into(), SearchSide::Left)?;
    Graph::new(take(engine, set.input(), 0, places.input())?)
        .binary(MapOp::Equal, values)
        .eval(engine)
}
