//! Planning a gather, a scatter or a search.

use std::ops::Range;

use smallvec::SmallVec;

use super::map::Inputs;
use super::merge::Loops;
use crate::args::PerAxis;
use crate::backend::{Engine, Input, OpKind, Output, Written};
use crate::dispatch::execute;
use crate::layout::broadcast_into;
use crate::{DataType, Error, Layout, Result};

/// The elements of a table that index arrays name, in the shape that they take when read.
pub(crate) struct Picks<'a> {
    /// Where each element would be if its indices were all 0.
    origins: Layout,
    /// The (length, stride) of the table's indexed axes.
    indexed: PerAxis<(usize, isize)>,
    /// One for each indexed axis. They broadcast to the shape of `origins`.
    indices: SmallVec<[Input<'a>; 2]>,
}

impl<'a> Picks<'a> {
    /// Neighbouring `axes` of the table give way to the common shape of their `indices`.
    pub(crate) fn on_axes(
        table: &Layout,
        axes: Range<usize>,
        indices: &[Input<'a>],
    ) -> Result<Self> {
        assert!(!indices.is_empty() && indices.len() == axes.len());
        let mut common = PerAxis::new();
        indices.iter().try_for_each(|index| broadcast_into(&mut common, index.shape()))?;
        let (before, after) = (table.axes().take(axes.start), table.axes().skip(axes.end));
        let trailing = after.len();
        let picked = before.chain(common.iter().map(|&len| (len, 0))).chain(after);
        let (shape, strides): (PerAxis<_>, PerAxis<_>) = picked.unzip();
        let aligned = |index: &Input<'a>| index.with_layout(index.layout().padded(0, trailing));
        crate::layout::check_shape(&shape)?;
        Ok(Self {
            origins: Layout::from_axes(table.offset(), shape.into_iter().zip(strides)),
            indexed: axes.map(|axis| table.axis(axis)).collect(),
            indices: indices.iter().map(aligned).collect(),
        })
    }

    /// Each lane of the table along `axis` has its own lane of `indices`.
    pub(crate) fn along_axis(table: &Layout, axis: usize, indices: &Input<'a>) -> Result<Self> {
        let refuse = |rule| Error::mismatch("index", table.shape(), indices.shape(), rule);
        if indices.shape().len() != table.rank() {
            return Err(refuse("the indices must have the array's rank".into()));
        }
        let first = table.axes().enumerate().map(|(a, each)| if a == axis { (1, 0) } else { each });
        let first = Layout::from_axes(table.offset(), first);
        let mut shape = PerAxis::from_slice(first.shape());
        broadcast_into(&mut shape, indices.shape())
            .map_err(|_| refuse(format!("the axes other than {axis} do not broadcast")))?;
        Ok(Self {
            origins: first.broadcast_to(&shape)?,
            indexed: PerAxis::from_elem(table.axis(axis), 1),
            indices: SmallVec::from_elem(indices.clone(), 1),
        })
    }

    pub(crate) fn shape(&self) -> &[usize] {
        self.origins.shape()
    }

    /// Copies the elements of `table` to an `output` of this shape.
    pub(crate) fn gather(
        &self,
        engine: &dyn Engine,
        table: &Input<'_>,
        output: Output<'_>,
    ) -> Result<Written> {
        let mut inputs = Inputs::from_elem(table.clone(), 1);
        let Some([from, to]) = self.merged(output.layout(), &mut inputs)? else {
            return execute(engine, OpKind::Gather {}, &[], output);
        };
        inputs[0] = table.with_layout(from);
        execute(engine, OpKind::Gather {}, &inputs, output.with_layout(to))
    }

    /// Writes or adds `values`, broadcast to this shape, to the elements of `table`.
    pub(crate) fn scatter(
        &self,
        engine: &dyn Engine,
        add: bool,
        values: &Input<'_>,
        table: &Output<'_>,
    ) -> Result<()> {
        assert!(table.is_initialised() && table.dtype() == values.dtype());
        let mut inputs = Inputs::from_elem(values.clone(), 1);
        if let Some([to, from]) = self.merged(values.layout(), &mut inputs)? {
            inputs[0] = values.with_layout(from);
            execute(engine, OpKind::Scatter { add }, &inputs, table.with_layout(to))?;
        }
        Ok(())
    }

    /// Adds the indices to `inputs`, and gives the table's layout and that of the `plain` side; `None`
    /// if nothing is picked.
    fn merged<'b>(
        &'b self,
        plain: &Layout,
        inputs: &mut Inputs<'b>,
    ) -> Result<Option<[Layout; 2]>> {
        let layouts = self.indices.iter().map(Input::layout).chain([&self.origins, plain]);
        layouts.clone().try_for_each(|layout| layout.check_broadcast(self.shape()))?;
        if self.origins.is_empty() {
            return Ok(None);
        }
        assert!(self.indexed.iter().all(|&(len, _)| len > 0));
        assert!(self.indices.iter().all(|index| index.dtype() == DataType::I64));
        let mut loops = Loops::new(self.shape());
        loops.add(0..self.shape().len(), None, layouts);
        inputs.extend(self.indices.iter().map(|it| it.with_layout(loops.relay(it.layout()))));
        let origins = loops.relay(&self.origins);
        let moving =
            origins.axes().map(|(len, by)| if by == 0 || len == 1 { (1, 0) } else { (len, by) });
        let table = Layout::from_axes(origins.offset(), moving.chain(self.indexed.iter().copied()));
        Ok(Some([table, loops.relay(plain)]))
    }
}

/// Finds `values` in a `sorted` vector that is not empty. The output has their shape.
pub(crate) fn search(
    engine: &dyn Engine,
    right: bool,
    sorted: &Input<'_>,
    values: &Input<'_>,
    output: Output<'_>,
) -> Result<Written> {
    let (layouts, mut loops) = ([values.layout(), output.layout()], Loops::new(values.shape()));
    loops.add(0..values.shape().len(), Some(output.layout()), layouts.into_iter());
    let [from, to] = layouts.map(|layout| loops.relay(layout));
    let inputs = [sorted.clone(), values.with_layout(from)];
    execute(engine, OpKind::Search { right }, &inputs, output.with_layout(to))
}
