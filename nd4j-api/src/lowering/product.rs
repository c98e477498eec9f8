//! Products, of which one part may overflow or underflow though the whole does not.

use nd4j_buffer::{Buffer, Complex64, Element};

use super::Reducer;
use super::recovery::{Plain, least_normal};
use crate::args::order_by;
use crate::backend::{MapOp, ReduceOp};
use crate::untyped::{Graph, Term, transfer};
use crate::{Number, Result};

impl Reducer<'_> {
    pub(crate) fn product<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let results = self.fold(values, ReduceOp::Product, Some(1.0))?;
        if !values.dtype().real().is_float() {
            return Ok(results);
        }
        let floor = least_normal(values.dtype());
        self.recover(Plain { witness: results.clone(), results: results.clone(), floor }, || {
            match values.dtype().is_complex() {
                _ if self.is_rightly_out_of_range(values, &results)? => Ok(results),
                true => self.unbounded_product::<Complex64>(values),
                false => self.unbounded_product::<f64>(values),
            }
        })
    }

    /// Whether logarithms confirm each of `results` that is not a normal number, as they mostly do.
    fn is_rightly_out_of_range(&self, values: &Graph<'_>, results: &Graph<'_>) -> Result<bool> {
        let power = self.total(&values.clone().unary(MapOp::Abs).unary(MapOp::Log2))?;
        let size = results.clone().unary(MapOp::Abs);
        let (dtype, floor) = (size.dtype(), least_normal(size.dtype()));
        // The square root is 0 or infinite only far beyond any rounding of the logarithms.
        let estimate = power.with_number(MapOp::Multiply, 0.5).unary(MapOp::Exp2);
        let agrees = size.clone().binary(MapOp::Equal, estimate.clone());
        let agrees = agrees.binary(MapOp::BitOr, estimate.unary(MapOp::IsNan));
        let witness = agrees.select(Term::number(1.0, dtype), size);
        self.all_clear(&Graph::new(witness.eval_as(self.engine, self.results())?), floor)
    }

    /// Multiplies on the host as `T`, with the exponents kept apart.
    fn unbounded_product<'a, T: Number>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let stored = values.clone().cast(T::DTYPE).eval(self.engine)?;
        let mut axes: Vec<usize> = (0..self.shape.len()).collect();
        order_by(&mut axes, &|axis| self.reduced[axis].into());
        let lanes = stored.input().with_layout(stored.layout().select_axes(axes));
        let lanes = transfer::to_host(self.engine, &lanes)?;
        let factors = transfer::host_slice::<T>(lanes.input()).expect("the copy is row-major");
        let products = Buffer::from_fn(factors.len() / self.count, |lane| {
            let lane = factors[lane * self.count..][..self.count].iter().map(|&x| split(x));
            let product = lane.reduce(|(a, a_power), (b, b_power)| {
                let (fraction, power) = split(a.times(b));
                (fraction, a_power + b_power + power)
            });
            product.map_or(T::ONE, |(fraction, power)| shifted(fraction, power))
        })?;
        let products = transfer::from_buffer(self.engine, products.into(), self.results())?;
        Ok(Graph::new(products).cast(values.dtype()))
    }
}

/// A fraction near 1, and the power of two that it is to be multiplied by.
fn split<T: Element>(value: T) -> (T, i64) {
    let Complex64 { re, im } = value.cast();
    let power = i64::from(libm::frexp(re.abs().max(im.abs())).1);
    (shifted(value, -power), power)
}

fn shifted<T: Element>(value: T, power: i64) -> T {
    let (Complex64 { re, im }, power) = (value.cast(), power.clamp(-9999, 9999) as i32);
    Complex64::new(libm::ldexp(re, power), libm::ldexp(im, power)).cast()
}
