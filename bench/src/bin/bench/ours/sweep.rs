//! The sweep's cells, through our public API. `python/sweep.py` has NumPy's side.

use std::any::Any;

use anyhow::{Result, bail};
use nd4j_bench::protocol::Operands;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Inexact, RealNumber};

use crate::inputs::{uniform, uniform_as};
use crate::session::{Output, time, time_with};

/// Keeps the last cell's arrays, which the next one often shares.
#[derive(Default)]
pub(super) struct Sweep {
    last: Option<(Operands, Box<dyn Any>)>,
}

/// An operation with its operands.
struct Cell<'a, T: Element> {
    operation: &'a str,
    a: ArrayView<'a, T>,
    b: &'a Array<T>,
    operands: &'a Operands,
}

impl Sweep {
    pub(super) fn cell(&mut self, operation: &str, operands: &Operands) -> Result<()> {
        match operands.dtype.as_str() {
            "f32" => self.make::<f32>(operation, operands)?.float(),
            "f64" => self.make::<f64>(operation, operands)?.float(),
            "f16" => self.make::<f16>(operation, operands)?.inexact(),
            "bf16" => self.make::<bf16>(operation, operands)?.inexact(),
            "c64" => self.make::<Complex64>(operation, operands)?.inexact(),
            "u8" => self.make::<u8>(operation, operands)?.real(),
            "i64" => self.make::<i64>(operation, operands)?.real(),
            dtype => bail!("there is no element type {dtype}"),
        }
    }

    fn make<'a, T: Element>(
        &'a mut self,
        operation: &'a str,
        operands: &'a Operands,
    ) -> Result<Cell<'a, T>> {
        let (layout, [rows, columns]) = (operands.layout.as_str(), operands.shape);
        self.last.take_if(|(last, _)| last != operands);
        let (_, arrays) = self.last.get_or_insert_with(|| {
            let stored: &[_] = match layout {
                "transposed" => &[columns, rows],
                "broadcast" => &[columns],
                _ => &[rows, columns],
            };
            (operands.clone(), Box::new([values::<T>(0, stored), values(1, &operands.shape)]))
        });
        let [a, b] = arrays.downcast_ref::<[Array<T>; 2]>().expect("the element type is the same");
        let a = match layout {
            "transposed" => a.t(),
            "reversed" => a.flip(1)?,
            _ => a.broadcast_to(operands.shape)?,
        };
        Ok(Cell { operation, a, b, operands })
    }
}

/// Each method times the operations of one class of element types, and passes on the others.
impl<T: Number> Cell<'_, T> {
    fn number(self) -> Result<()> {
        let Self { operation, a, b, operands: Operands { shape: [_, columns], images, .. } } =
            &self;
        match *operation {
            "add" => time(|| a + *b),
            "multiply" => time(|| a * *b),
            "divide" => time(|| a / *b),
            "scale" => time(|| a * 2.5.cast::<T>()),
            "to_float" if T::DTYPE == DataType::F32 => time(|| a.cast::<f64>()),
            "to_float" => time(|| a.cast::<f32>()),
            "to_i32" => time(|| a.cast::<i32>()),
            "sum" => time_scalar(|| Ok(a.sum())),
            "count_nonzero" => time_scalar(|| Ok(a.count_nonzero() as i64)),
            "sum_axis0" => time(|| a.sum_axis(0)),
            "sum_axis1" => time(|| a.sum_axis(1)),
            "cumsum_axis0" => time(|| a.cumsum(0)),
            "cumsum_axis1" => time(|| a.cumsum(1)),
            "take_rows" | "take_columns" => {
                let axis = usize::from(*operation == "take_columns");
                let indices = scattered(a.shape()[axis]);
                time(|| a.take(axis, &indices))
            }
            "concat" => {
                let b = b.view();
                time(|| concat(1, [a, &b]))
            }
            "matvec" | "skinny" => {
                let shape: &[_] = if *operation == "matvec" { &[*columns] } else { &[*columns, 4] };
                let right = values::<T>(2, shape);
                time(|| a.matmul(&right))
            }
            "copy" => time(|| a.dup()),
            "nchw_to_nhwc" => {
                let permuted = a.reshape(*images)?.permute([0, 2, 3, 1])?;
                time(|| permuted.dup())
            }
            _ => bail!("there is no operation {operation} for {}", T::DTYPE),
        }
    }

    fn real(self) -> Result<()>
    where
        T: RealNumber,
    {
        let Self { a, b, .. } = &self;
        match self.operation {
            "less" => time(|| a.less(*b)),
            "where" => {
                let mask = b.less(T::ONE)?;
                time(|| mask.select(a, *b))
            }
            "max" => time_scalar(|| a.max()),
            "argmax" => time_scalar(|| a.argmax().map(|index| index as i64)),
            "sort" => time(|| a.sort(1)),
            "floor_divide" => time(|| a.floor_divide(7.cast::<T>())),
            _ => self.number(),
        }
    }

    fn inexact(self) -> Result<()>
    where
        T: Inexact,
    {
        match self.operation {
            "exp" => time(|| self.a.exp()),
            _ => self.number(),
        }
    }

    fn float(self) -> Result<()>
    where
        T: Float,
    {
        let Self { a, b, .. } = &self;
        let function = match self.operation {
            "pow" => return time(|| a.pow(*b)),
            "atan2" => return time(|| a.atan2(*b)),
            "hypot" => return time(|| a.hypot(*b)),
            "logaddexp" => return time(|| a.logaddexp(*b)),
            "remainder" => return time(|| a.remainder(*b)),
            "mean" => return time_scalar(|| Ok(a.mean())),
            "norm" => return time_scalar(|| Ok(a.vector_norm(2.0))),
            "var" => return time_scalar(|| Ok(a.var(0.0))),
            "softmax" => return time(|| a.softmax(1)),
            "xlogy" => return time(|| a.xlogy(*b)),
            "gammainc" => return time(|| a.gammainc(*b)),
            "exp" => return self.inexact(),
            "sqrt" => Array::sqrt,
            "cbrt" => Array::cbrt,
            "exp2" => Array::exp2,
            "expm1" => Array::expm1,
            "log" => Array::log,
            "log2" => Array::log2,
            "log10" => Array::log10,
            "log1p" => Array::log1p,
            "sin" => Array::sin,
            "cos" => Array::cos,
            "tan" => Array::tan,
            "asin" => Array::asin,
            "acos" => Array::acos,
            "atan" => Array::atan,
            "sinh" => Array::sinh,
            "cosh" => Array::cosh,
            "tanh" => Array::tanh,
            "asinh" => Array::asinh,
            "acosh" => Array::acosh,
            "atanh" => Array::atanh,
            "sigmoid" => Array::sigmoid,
            "erf" => Array::erf,
            "erfc" => Array::erfc,
            "lgamma" => Array::lgamma,
            "digamma" => Array::digamma,
            "gamma" => Array::gamma,
            "erfinv" => Array::erfinv,
            "ndtr" => Array::ndtr,
            "ndtri" => Array::ndtri,
            "logit" => Array::logit,
            "i0" => Array::i0,
            "gelu" => Array::gelu,
            _ => return self.composite(),
        };
        let in_domain = match self.operation {
            "asin" | "acos" | "atanh" | "erfinv" => a - T::ONE,
            "ndtri" | "logit" => a * T::of(0.5),
            "acosh" | "lgamma" | "digamma" => a + 2.cast::<T>(),
            _ => a.dup(),
        };
        time(|| function(&in_domain))
    }

    fn composite(self) -> Result<()>
    where
        T: Float,
    {
        let Self { a, b, .. } = &self;
        let (flat, len) = (b.reshape(-1)?, b.len());
        match self.operation {
            "median" => time_scalar(|| a.median()),
            "median_axis1" => time(|| a.median_axis(1)),
            "nanmean_axis0" => time(|| a.nanmean_axis(0)),
            "histogram" => time(|| a.histogram((16, T::ZERO..=T::of(2.0))).map(|it| it.0)),
            "less_row_max" => time(|| (a.expr() - a.expr().row_max()).eval()),
            "segment_sum" => {
                let offsets: Array<i64> = (0..len as i64).step_by(10).chain([len as i64]).collect();
                time(|| flat.segment_sum(&offsets))
            }
            "layer_norm" => time(|| a.layer_norm(T::ONE, T::ONE, 1e-5)),
            "rfft_axis1" => time(|| a.rfft(1)),
            "convolve" => {
                let taps = values::<T>(2, &[5]);
                time(|| flat.convolve(&taps, ConvolveMode::Full))
            }
            "interp" => {
                let (xs, ys) = (Array::linspace(T::ZERO, T::of(2.0), 17)?, values::<T>(2, &[17]));
                time(|| a.interp(&xs, &ys))
            }
            "trapezoid" => time(|| a.trapezoid(1, T::ONE)),
            "add_at" => {
                let at = scattered(len);
                time(|| {
                    let mut table = flat.zeros_like();
                    table.scatter_add([&at], &flat).map(|()| table)
                })
            }
            _ => self.real(),
        }
    }
}

fn time_scalar<T: Element>(mut work: impl FnMut() -> nd4j_cpu::Result<T>) -> Result<()> {
    time_with(&mut work, |work| work(), |_, result| result?.cast::<f64>().digest())
}

/// As many indices as an axis of `count` has, in no order.
fn scattered(count: usize) -> Array<i64> {
    uniform(2, count).into_iter().map(|x| ((x - 0.5) * count as f64) as i64).collect()
}

fn values<T: Element>(seed: u64, shape: &[usize]) -> Array<T> {
    let convert: fn(f64) -> T = match T::DTYPE {
        DataType::U8 | DataType::I64 => |x| ((x - 0.5) * 250.0).cast(),
        DataType::F16 | DataType::BF16 => |x| (x as f32).cast(),
        _ => |x| Complex::new(x, 2.0 - x).cast(),
    };
    let values = uniform_as(seed, shape.iter().product(), convert);
    Array::from_slice(shape, &values).expect("the sizes match")
}
