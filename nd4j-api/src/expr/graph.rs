//! An untyped expression: a program, and the arrays that it reads.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use nd4j_buffer::{DataType, Element, Scalar, with_element};
use smallvec::SmallVec;

use crate::args::PerAxis;
use crate::array::Owned;
use crate::backend::{Engine, Input, MapOp, Output, Program, Step, StepKind, Storage, Written};
use crate::layout::broadcast_into;
use crate::{Error, ErrorKind, Layout, Order, Result, plan};

/// Something that can join a [`Graph`].
#[allow(missing_debug_implementations)]
pub enum Term<'a> {
    Constant(Scalar, DataType),
    Array(Input<'a>, Option<Owner>),
    Graph(Box<Graph<'a>>),
}

/// What keeps an input alive that is not borrowed.
#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub struct Owner {
    pub(super) storage: Storage,
    /// Whether the input was an [`Owned`], which may become the result.
    pub(super) donor: bool,
}

impl Term<'_> {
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
    fn from(graph: Graph<'a>) -> Self {
        Self::Graph(Box::new(graph))
    }
}

/// Its value is that of the program's last step, on which every other step has a bearing.
#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub struct Graph<'a> {
    program: Program,
    /// Really `Input<'a>`, which inside a `SmallVec` would keep `'a` from shortening.
    inputs: SmallVec<[Input<'static>; 2]>,
    borrow: PhantomData<Input<'a>>,
    /// Each with the position of its input.
    owners: SmallVec<[(usize, Owner); 1]>,
    /// Tells a constant that came back in a clone from one that merely has the same value, so that
    /// the steps never depend on the values.
    constant_ids: SmallVec<[u64; 2]>,
    /// Two devices that were mixed.
    mixed: Option<Box<(String, String)>>,
}

impl Default for Graph<'_> {
    #[inline]
    fn default() -> Self {
        Self {
            program: Program::empty(),
            inputs: SmallVec::new(),
            borrow: PhantomData,
            owners: SmallVec::new(),
            constant_ids: SmallVec::new(),
            mixed: None,
        }
    }
}

impl<'a> From<&Input<'a>> for Graph<'a> {
    fn from(input: &Input<'a>) -> Self {
        let step = Step { kind: StepKind::Input(0), dtype: input.dtype(), args: [0; 3] };
        let mut graph = Self::default();
        graph.program.steps.push(step);
        // SAFETY: the graph borrows for `'a`, and lends its inputs only while it is itself borrowed.
        graph.inputs.push(unsafe { input.clone().unbound() });
        graph
    }
}

impl<'a> Graph<'a> {
    pub(crate) fn new(term: impl Into<Term<'a>>) -> Self {
        match term.into() {
            Term::Graph(graph) => *graph,
            Term::Array(input, None) => Self::from(&input),
            term => {
                let mut graph = Self::default();
                graph.push(term);
                graph
            }
        }
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn inputs(&self) -> &[Input<'_>] {
        &self.inputs
    }

    pub(crate) fn dtype(&self) -> DataType {
        self.program.dtype()
    }

    /// The same steps, with each input under a layout that `relay` derives from its own; see
    /// [`Input::with_layout`].
    pub(crate) fn with_layouts(
        mut self,
        relay: impl Fn(&Layout) -> Result<Layout>,
    ) -> Result<Self> {
        for input in &mut self.inputs {
            *input = input.with_layout(relay(input.layout())?);
        }
        Ok(self)
    }

    /// Makes evaluation fail, unless the devices are the same.
    pub(crate) fn require_same<B: PartialEq + std::fmt::Debug>(&mut self, left: &B, right: &B) {
        if left != right {
            self.mixed = Some(Box::new((format!("{left:?}"), format!("{right:?}"))));
        }
    }

    /// The shape to which all the inputs broadcast.
    pub(crate) fn shape(&self) -> Result<PerAxis<usize>> {
        if let Some((left, right)) = self.mixed.as_deref().cloned() {
            return Err(Error::new("eval", ErrorKind::MixedDevices { left, right }));
        }
        let mut shape = PerAxis::from_slice(self.inputs.first().map_or(&[], Input::shape));
        self.inputs
            .iter()
            .skip(1)
            .try_for_each(|input| broadcast_into(&mut shape, input.shape()))?;
        Ok(shape)
    }

    pub(crate) fn cast(mut self, dtype: DataType) -> Self {
        self.push_cast(self.root(), dtype);
        self
    }

    /// Halves as `f32`, and anything else as it is.
    pub(crate) fn widened(self) -> Self {
        if self.dtype().is_half() { self.cast(DataType::F32) } else { self }
    }

    pub(crate) fn unary(mut self, op: MapOp) -> Self {
        self.push_op(op, None);
        self
    }

    pub(crate) fn binary(mut self, op: MapOp, right: impl Into<Term<'a>>) -> Self {
        self.push_op(op, Some(right.into()));
        self
    }

    /// [`binary`](Self::binary) with a number, converted to this graph's type.
    pub(crate) fn with_number(self, op: MapOp, right: f64) -> Self {
        let right = Term::number(right, self.dtype());
        self.binary(op, right)
    }

    /// `yes` where this graph's `bool` holds, and otherwise `no`.
    pub(crate) fn select(mut self, yes: impl Into<Term<'a>>, no: impl Into<Term<'a>>) -> Self {
        let args = [self.root(), self.push(yes.into()), self.push(no.into())];
        assert!(
            self.type_of(args[0]) == DataType::Bool
                && self.type_of(args[1]) == self.type_of(args[2])
        );
        self.push_step(StepKind::Select, self.type_of(args[1]), args);
        self
    }

    /// Applies `op` to the value so far, and to `right` if it takes two operands.
    pub(crate) fn push_op(&mut self, op: MapOp, right: Option<Term<'a>>) {
        let (left, dtype) = (self.root(), self.dtype());
        let right = right.map(|right| self.push(right));
        assert!(right.map(|right| self.type_of(right)) == (op.arity() == 2).then_some(dtype));
        // Rounding after every step makes a fused chain of halves agree with the eager one.
        let wide = if dtype.is_half() && op != MapOp::NextAfter { DataType::F32 } else { dtype };
        let args =
            [self.push_cast(left, wide), right.map_or(0, |right| self.push_cast(right, wide)), 0];
        let result = self.push_step(StepKind::Apply(op), op.result_type(wide), args);
        self.push_cast(result, op.result_type(dtype));
    }

    #[inline]
    pub(super) fn push_cast(&mut self, step: u32, dtype: DataType) -> u32 {
        if self.type_of(step) == dtype { step } else { self.push_conversion(step, dtype) }
    }

    fn push_conversion(&mut self, step: u32, dtype: DataType) -> u32 {
        let from = self.type_of(step);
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
        self.push_step(StepKind::Cast, dtype, [step, 0, 0])
    }

    pub(super) fn root(&self) -> u32 {
        self.program.steps.len() as u32 - 1
    }

    fn type_of(&self, step: u32) -> DataType {
        self.program.steps[step as usize].dtype
    }

    fn push_step(&mut self, kind: StepKind, dtype: DataType, args: [u32; 3]) -> u32 {
        let step = Step { kind, dtype, args };
        // An equal step would come after its arguments, so a plain chain searches nothing.
        let from = args[0].max(args[1]).max(args[2]) as usize;
        let steps = &mut self.program.steps;
        let position = (from..steps.len()).find(|&i| steps[i] == step).unwrap_or_else(|| {
            steps.push(step);
            steps.len() - 1
        });
        u32::try_from(position).expect("a program has fewer than 2^32 steps")
    }

    fn push_constant(&mut self, value: Scalar, dtype: DataType, id: u64) -> u32 {
        let position =
            self.constant_ids.iter().position(|&known| known == id).unwrap_or_else(|| {
                self.constant_ids.push(id);
                self.program.constants.push(value);
                self.constant_ids.len() - 1
            });
        self.push_step(StepKind::Constant(position as u32), dtype, [0; 3])
    }

    fn push_input(&mut self, input: Input<'a>, owner: Option<Owner>) -> u32 {
        let dtype = input.dtype();
        let position =
            self.inputs.iter().position(|known| known.is_same(&input)).unwrap_or_else(|| {
                if let Some(owner) = owner {
                    self.owners.push((self.inputs.len(), owner));
                }
                // SAFETY: the graph borrows for `'a`, and lends its inputs only while it is itself borrowed.
                self.inputs.push(unsafe { input.unbound() });
                self.inputs.len() - 1
            });
        self.push_step(StepKind::Input(position as u32), dtype, [0; 3])
    }

    /// Adds a term's steps, and gives the position of its value.
    fn push(&mut self, term: Term<'a>) -> u32 {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut other = match term {
            Term::Constant(value, dtype) => {
                return self.push_constant(value, dtype, NEXT_ID.fetch_add(1, Ordering::Relaxed));
            }
            Term::Array(input, owner) => return self.push_input(input, owner),
            Term::Graph(other) => other,
        };
        self.mixed = self.mixed.take().or(other.mixed.take());
        let mut moved = SmallVec::<[u32; 16]>::new();
        for step in &other.program.steps {
            let position = match step.kind {
                StepKind::Input(i) => {
                    let owner = other.owners.iter().position(|(input, _)| *input == i as usize);
                    let owner = owner.map(|position| other.owners.swap_remove(position).1);
                    self.push_input(other.inputs[i as usize].clone(), owner)
                }
                StepKind::Constant(i) => {
                    let (value, id) =
                        (other.program.constants[i as usize], other.constant_ids[i as usize]);
                    self.push_constant(value, step.dtype, id)
                }
                kind => {
                    let mut args = [0; 3];
                    args.iter_mut().zip(step.args()).for_each(|(arg, old)| *arg = moved[old]);
                    self.push_step(kind, step.dtype, args)
                }
            };
            moved.push(position);
        }
        moved[moved.len() - 1]
    }

    /// Computes the value: into an input that was given away, if one fits, and otherwise into new
    /// memory that is ordered as the inputs are.
    #[inline]
    pub(crate) fn eval(mut self, engine: &dyn Engine) -> Result<Owned> {
        self.eval_once(engine)
    }

    /// [`eval`](Self::eval) without moving the graph, which is large. It must not be used again.
    fn eval_once(&mut self, engine: &dyn Engine) -> Result<Owned> {
        let shape = self.shape()?;
        let fits = |(position, owner): &(usize, Owner)| {
            let input = &self.inputs[*position];
            let dense = |order| input.layout().is_contiguous(order);
            owner.donor
                && (input.dtype(), input.shape()) == (self.dtype(), &shape[..])
                && (dense(Order::RowMajor) || dense(Order::ColumnMajor))
                && owner.storage.is_reusable()
        };
        let Some(found) = self.owners.iter().position(fits) else {
            return self.eval_as(engine, plan::result_layout(&shape, &self.inputs));
        };
        let (position, owner) = self.owners.swap_remove(found);
        // SAFETY: a donor's input and storage are the parts of an `Owned`.
        let result = unsafe { Owned::from_parts(self.inputs[position].clone(), owner.storage) };
        if self.program.steps.len() > 1 {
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
        Owned::build(engine, self.dtype(), layout, |output| {
            plan::map(engine, &self.program, &self.inputs, output)
        })
    }

    /// Computes the value into `output`, to whose shape it must broadcast.
    pub(crate) fn eval_into(&self, engine: &dyn Engine, output: Output<'_>) -> Result<Written> {
        if self.mixed.is_some() {
            self.shape()?;
        }
        plan::map(engine, &self.program, &self.inputs, output)
    }
}
