//! An untyped expression: a program, and the arrays that it reads.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;

use nd4j_buffer::{DataType, Element, Scalar, with_element};

use super::flatten::flatten;
use super::recording::{Owner, Recording};
use super::{Bundle, Owned, Values};
use crate::args::PerAxis;
use crate::backend::{Engine, Input, MapOp, Output, Program, StepKind, Written};
use crate::layout::broadcast_into;
use crate::lowering::Passes;
use crate::{Layout, Order, Result, plan};

/// Something that can join a [`Graph`].
#[allow(missing_debug_implementations)]
pub enum Term<'a> {
    Constant(Scalar, DataType),
    Borrowed(&'a Input<'a>),
    Array(Input<'a>, Option<Owner>),
    Graph(Graph<'a>),
}

impl Term<'_> {
    #[inline]
    pub(crate) fn constant<T: Element>(value: T) -> Self {
        Self::Constant(value.to_scalar(), T::DTYPE)
    }

    /// `value` converted to `dtype`.
    pub(crate) fn number(value: f64, dtype: DataType) -> Self {
        with_element!(dtype, T => Self::constant(value.cast::<T>()))
    }
}

impl<'a> From<&Input<'a>> for Term<'a> {
    fn from(input: &Input<'a>) -> Self {
        Self::Array(input.clone(), None)
    }
}

impl From<Owned> for Term<'_> {
    fn from(owned: Owned) -> Self {
        // SAFETY: a term, and then its graph, keeps the owner beside the input.
        let (input, storage) = unsafe { owned.into_parts() };
        Self::Array(input, Some(Owner { storage, donor: true }))
    }
}

impl<'a> From<Graph<'a>> for Term<'a> {
    #[inline]
    fn from(graph: Graph<'a>) -> Self {
        Self::Graph(graph)
    }
}

/// One pointer wide. Each method that adds a step takes a bounded time, and so does a clone.
#[derive(Clone)]
pub struct Graph<'a> {
    steps: Recording,
    /// How long the inputs live that have no owner.
    borrow: PhantomData<Input<'a>>,
}

impl<'a> From<&Input<'a>> for Graph<'a> {
    fn from(input: &Input<'a>) -> Self {
        let mut graph = Self::blank();
        // SAFETY: the graph borrows for `'a`.
        unsafe { graph.steps.append_input(input) };
        graph
    }
}

/// Recording.
impl<'a> Graph<'a> {
    #[inline]
    fn blank() -> Self {
        Self { steps: Recording::new(), borrow: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn new(term: impl Into<Term<'a>>) -> Self {
        match term.into() {
            Term::Graph(graph) => graph,
            Term::Borrowed(input) => Self::from(input),
            term => {
                let mut graph = Self::blank();
                graph.push(term);
                graph
            }
        }
    }

    /// The values that `program` makes of `inputs`.
    pub(crate) fn of_program(program: &Program, inputs: &[Input<'a>]) -> Self {
        // SAFETY: the graph borrows for `'a`.
        unsafe { Self::of_parts(program, inputs, Vec::new()) }
    }

    /// # Safety
    /// Each input lives for `'a`, or is kept alive by the one of the `owners` that has its position.
    unsafe fn of_parts(
        program: &Program,
        inputs: &[Input<'_>],
        owners: Vec<(usize, Owner)>,
    ) -> Self {
        let mut graph = Self::blank();
        let steps = &mut *graph.steps;
        steps.program.steps.extend_from_slice(&program.steps);
        for &constant in &program.constants {
            let id = steps.new_constant_id();
            steps.program.constants.push(constant);
            steps.constant_ids.push(id);
        }
        // SAFETY: the caller vouches for each.
        steps.inputs.extend(inputs.iter().map(|input| unsafe { input.clone().unbound() }));
        steps.owners.extend(owners);
        graph.steps.bound();
        graph
    }

    pub(super) fn into_recording(self) -> Recording {
        self.steps
    }

    #[inline]
    pub(crate) fn dtype(&self) -> DataType {
        self.steps.program.dtype()
    }

    /// The array that is the value, if nothing is computed.
    #[inline]
    pub(crate) fn stored(&self) -> Option<&Input<'_>> {
        self.steps.inputs.first().filter(|_| self.steps.root() == 0)
    }

    /// The same steps, with each input under a layout that `relay` derives from its own; see
    /// [`Input::with_layout`].
    pub(crate) fn with_layouts(
        mut self,
        relay: impl Fn(&Layout) -> Result<Layout>,
    ) -> Result<Self> {
        self.flatten()?;
        for input in &mut self.steps.inputs {
            *input = input.with_layout(relay(input.layout())?);
        }
        self.steps.bound();
        Ok(self)
    }

    /// Makes evaluation fail, unless the devices are the same.
    #[inline]
    pub(crate) fn require_same<B: PartialEq + fmt::Debug>(&mut self, left: &B, right: &B) {
        if left != right {
            self.steps.mixed = Some(Box::new((format!("{left:?}"), format!("{right:?}"))));
        }
    }

    pub(crate) fn cast(mut self, dtype: DataType) -> Self {
        self.push_cast(self.steps.root(), dtype);
        self.steps.bound();
        self
    }

    /// Halves as `f32`, and anything else as it is.
    #[inline]
    pub(crate) fn widened(self) -> Self {
        if self.dtype().is_half() { self.cast(DataType::F32) } else { self }
    }

    #[inline]
    pub(crate) fn unary(self, op: MapOp) -> Self {
        let root = self.steps.root();
        self.applied(op, root, None)
    }

    #[inline(always)]
    pub(crate) fn binary(mut self, op: MapOp, right: impl Into<Term<'a>>) -> Self {
        let (left, right) = (self.steps.root(), self.push(right.into()));
        self.applied(op, left, Some(right))
    }

    /// `op` of this value, and of `right` if it takes two operands.
    #[inline(always)]
    pub(crate) fn apply(self, op: MapOp, right: Option<Term<'a>>) -> Self {
        match right {
            Some(right) => self.binary(op, right),
            None => self.unary(op),
        }
    }

    /// [`binary`](Self::binary), with this value on the right.
    #[inline]
    pub(crate) fn after(mut self, left: Term<'a>, op: MapOp) -> Self {
        let (right, left) = (self.steps.root(), self.push(left));
        self.applied(op, left, Some(right))
    }

    /// [`binary`](Self::binary) with a number, converted to this graph's type.
    pub(crate) fn with_number(self, op: MapOp, right: f64) -> Self {
        let right = Term::number(right, self.dtype());
        self.binary(op, right)
    }

    /// `yes` where this graph's `bool` holds, and otherwise `no`.
    pub(crate) fn select(mut self, yes: impl Into<Term<'a>>, no: impl Into<Term<'a>>) -> Self {
        let args = [self.steps.root(), self.push(yes.into()), self.push(no.into())];
        let [condition, yes, no] = args.map(|arg| self.type_of(arg));
        assert!(condition == DataType::Bool && yes == no);
        self.steps.append(StepKind::Select, yes, args);
        self.steps.bound();
        self
    }

    /// The incomplete beta function, with this value as the first shape.
    pub(crate) fn betainc(mut self, b: Term<'a>, x: Term<'a>) -> Self {
        let (dtype, args) = (self.dtype(), [self.steps.root(), self.push(b), self.push(x)]);
        let wide = if dtype.is_half() { DataType::F32 } else { dtype };
        let args = args.map(|arg| self.push_cast(arg, wide));
        self.steps.append(StepKind::BetaInc, wide, args);
        self.cast(dtype)
    }

    /// A `kind` of step that reduces rows, of halves as `f32`.
    pub(crate) fn of_rows(self, kind: StepKind) -> Self {
        let (dtype, mut wide) = (self.dtype(), self.widened());
        let (root, wide_type) = (wide.steps.root(), wide.dtype());
        wide.steps.append(kind, wide_type, [root, 0, 0]);
        wide.cast(dtype)
    }

    /// Adds a term's steps, and gives the position of its value.
    #[inline(always)]
    fn push(&mut self, term: Term<'a>) -> u32 {
        // SAFETY: the term borrows for `'a`, as the graph does.
        unsafe {
            match term {
                Term::Constant(value, dtype) => {
                    let id = self.steps.new_constant_id();
                    self.steps.append_constant(value, dtype, id)
                }
                Term::Borrowed(input) => self.steps.push_input(input),
                Term::Array(input, owner) => {
                    let step = self.steps.push_input(&input);
                    owner.into_iter().for_each(|owner| self.steps.own(step, owner));
                    step
                }
                Term::Graph(other) => self.steps.absorb(other.steps),
            }
        }
    }

    /// Ends the graph with `op` of these steps, one of which was its end before the other was added.
    /// So the new step has every other among its terms, and cannot be there already.
    #[inline(always)]
    fn applied(mut self, op: MapOp, left: u32, right: Option<u32>) -> Self {
        let dtype = self.type_of(left);
        assert!(right.map(|right| self.type_of(right)) == (op.arity() == 2).then_some(dtype));
        if dtype.is_half() && op != MapOp::NextAfter {
            self.apply_widened(op, left, right);
        } else {
            let args = [left, right.unwrap_or(0), 0];
            self.steps.append(StepKind::Apply(op), op.result_type(dtype), args);
        }
        self.steps.bound();
        self
    }

    /// Rounding after every step makes a fused chain of halves agree with the eager one.
    fn apply_widened(&mut self, op: MapOp, left: u32, right: Option<u32>) {
        let args = [Some(left), right, None]
            .map(|it| it.map_or(0, |it| self.push_cast(it, DataType::F32)));
        let result = self.steps.append(StepKind::Apply(op), op.result_type(DataType::F32), args);
        self.push_cast(result, op.result_type(self.type_of(left)));
    }

    fn push_cast(&mut self, step: u32, dtype: DataType) -> u32 {
        let from = self.type_of(step);
        if from == dtype {
            return step;
        }
        // Machines convert halves only to and from `f32`, and in these cases that loses nothing: an
        // integer too long for `f32` is beyond the range of `f16` anyway.
        let is_whole = !from.real().is_float();
        let exact = from.is_half()
            || (is_whole && (dtype == DataType::F16 || dtype.is_half() && from.size() <= 2));
        let step = if exact && dtype != DataType::F32 {
            self.push_cast(step, DataType::F32)
        } else {
            step
        };
        self.steps.push_step(StepKind::Cast, dtype, [step, 0, 0])
    }

    #[inline]
    fn type_of(&self, step: u32) -> DataType {
        self.steps.program.steps[step as usize].dtype
    }
}

/// Evaluation.
impl Graph<'_> {
    /// The steps as one program, unless devices were mixed.
    #[inline]
    fn flat(&self) -> Result<Cow<'_, Recording>> {
        self.steps.check_devices()?;
        Ok(match self.steps.parts.is_empty() {
            true => Cow::Borrowed(&self.steps),
            false => Cow::Owned(flatten(&self.steps, &mut [])),
        })
    }

    #[cold]
    fn flatten(&mut self) -> Result<()> {
        let flat = if let Cow::Owned(flat) = self.flat()? { flat } else { return Ok(()) };
        self.steps = flat;
        Ok(())
    }

    /// Lends `work` the program and its inputs.
    #[inline]
    pub(crate) fn with_program<R>(
        &self,
        work: impl FnOnce(&Program, &[Input<'_>]) -> Result<R>,
    ) -> Result<R> {
        let flat = self.flat()?;
        work(&flat.program, &flat.inputs)
    }

    /// The shape of the value.
    pub(crate) fn shape(&self) -> Result<PerAxis<usize>> {
        self.with_program(|program, inputs| match program.has_rows() {
            true => {
                Ok(Values { program, inputs, results: &[] }.shapes()?.pop().unwrap_or_default())
            }
            false => plan::common_shape(inputs),
        })
    }

    /// The same value, with its reductions of rows computed, so that every step is elementwise.
    #[inline]
    pub(crate) fn without_rows(self, engine: &dyn Engine) -> Result<Self> {
        if self.steps.parts.is_empty() && !self.steps.program.has_rows() {
            return Ok(self);
        }
        let flat = self.flat()?;
        let (program, inputs, results) = (&flat.program, &flat.inputs[..], &[flat.root() as usize]);
        let passes = Passes::run(engine, Values { program, inputs, results })?;
        let rest = passes.excerpt(results);
        let stored = passes.stored.iter().flatten().map(|it| (it.input(), it.storage()));
        let owned = stored.chain(flat.owners.iter().map(|(at, it)| (&inputs[*at], &it.storage)));
        let mut owners: HashMap<_, _> = owned.map(|(input, it)| (input.identity(), it)).collect();
        let owners = rest.inputs.iter().enumerate().filter_map(|(at, input)| {
            Some((at, Owner { storage: owners.remove(&input.identity())?.clone(), donor: false }))
        });
        // SAFETY: each input is this graph's, with any owner that it had, or is stored, with its memory.
        Ok(unsafe { Self::of_parts(&rest.program, &rest.inputs, owners.collect()) })
    }

    /// Computes the value: into an input that was given away, if one fits, and otherwise into new
    /// memory that is ordered as the inputs are.
    pub(crate) fn eval(mut self, engine: &dyn Engine) -> Result<Owned> {
        if !self.steps.parts.is_empty() || self.steps.mixed.is_some() {
            self.flatten()?;
        }
        if self.steps.program.has_rows() {
            return Ok(Bundle::new([self])?.eval(engine)?.remove(0));
        }
        let (dtype, steps) = (self.dtype(), &mut *self.steps);
        let layout = plan::layout_of_map(&steps.inputs)?;
        let fits = |(position, owner): &(usize, Owner)| {
            let input = &steps.inputs[*position];
            let dense = |order| input.layout().is_contiguous(order);
            owner.donor
                && input.dtype() == dtype
                && input.layout().same_shape(&layout)
                && (dense(Order::RowMajor) || dense(Order::ColumnMajor))
                && owner.storage.is_reusable()
        };
        let Some(found) = steps.owners.iter().position(fits) else {
            let fill =
                |output: Output<'_>| plan::map(engine, &steps.program, &steps.inputs, output);
            return Owned::build(engine, dtype, layout, fill);
        };
        let (position, owner) = steps.owners.swap_remove(found);
        // SAFETY: a donor's input and storage are the parts of an `Owned`.
        let result = unsafe { Owned::from_parts(steps.inputs[position].clone(), owner.storage) };
        if steps.root() > 0 {
            // SAFETY: the storage is exclusive, so only this one input reads it, element for element.
            self.eval_into(engine, unsafe { Output::new(result.input().clone(), true) })?;
        }
        Ok(result)
    }

    /// Computes the value into new row-major memory.
    pub(crate) fn eval_row_major(self, engine: &dyn Engine) -> Result<Owned> {
        self.eval_as(engine, Layout::row_major(&self.shape()?)?)
    }

    /// Computes the value into new memory with a dense `layout`, to whose shape it must broadcast.
    pub(crate) fn eval_as(&self, engine: &dyn Engine, layout: Layout) -> Result<Owned> {
        Owned::build(engine, self.dtype(), layout, |output| self.eval_into(engine, output))
    }

    /// Computes the value into `output`, to whose shape it must broadcast.
    pub(crate) fn eval_into(&self, engine: &dyn Engine, output: Output<'_>) -> Result<Written> {
        self.with_program(|program, inputs| match program.has_rows() {
            true => plan::maps(
                engine,
                Values { program, inputs, results: &[program.steps.len() - 1] },
                &[output],
            ),
            false => plan::map(engine, program, inputs, output),
        })
    }
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flat = flatten(&self.steps, &mut []);
        f.debug_struct("Expr")
            .field("program", &flat.program)
            .field("inputs", &flat.inputs)
            .finish()
    }
}

/// A row-major array of the complex `dtype` from its real and imaginary parts.
pub(crate) fn interleave(
    engine: &dyn Engine,
    dtype: DataType,
    parts: [Graph<'_>; 2],
) -> Result<Owned> {
    let mut shape = parts[0].shape()?;
    broadcast_into(&mut shape, &parts[1].shape()?)?;
    Owned::build(engine, dtype, Layout::row_major(&shape)?, |output| {
        for (i, part) in parts.iter().enumerate() {
            // SAFETY: this is one part of each element of the output, which is not otherwise used.
            part.eval_into(engine, unsafe { Output::new(output.as_input().component(i), false) })?;
        }
        // SAFETY: both parts of every element were written.
        Ok(unsafe { Written::promise() })
    })
}
