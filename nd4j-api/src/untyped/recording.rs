//! The steps and operands of an expression, in memory that each thread reuses.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use nd4j_buffer::{DataType, Scalar};

use crate::backend::{Input, Program, Step, StepKind, Storage};
use crate::{Error, ErrorKind, Result};

/// A recording with more steps than this is sealed, and a new one refers to it. So copying one, or
/// searching it for an equal step, takes a bounded time however long the expression grows.
const LONG: usize = 48;

/// The inputs from this number on are sealed recordings.
pub(super) const FIRST_PART: u32 = 1 << 31;

/// How many empty recordings a thread keeps.
const SPARES: usize = 16;

/// What keeps an input alive that is not borrowed.
#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub struct Owner {
    pub(crate) storage: Storage,
    /// Whether the input was an [`Owned`](super::Owned), which may become the result.
    pub(crate) donor: bool,
}

/// Its value is that of the program's last step, on which every other step has a bearing.
pub(super) struct Steps {
    pub(super) program: Program,
    /// They live as long as the graph that holds this says.
    pub(super) inputs: Vec<Input<'static>>,
    /// Each with the position of its input.
    pub(super) owners: Vec<(usize, Owner)>,
    /// Tells a constant that came back in a clone from one that merely has the same value, so that
    /// the steps never depend on the values.
    pub(super) constant_ids: Vec<u64>,
    pub(super) parts: Vec<Arc<Recording>>,
    /// Two devices that were mixed.
    pub(super) mixed: Option<Box<(String, String)>>,
    /// Those that no other recording will give.
    unused_ids: Range<u64>,
}

/// [`Steps`] that go back to the thread's spares, so that a short expression allocates nothing.
pub(super) struct Recording(ManuallyDrop<Box<Steps>>);

// SAFETY: it holds only shared borrows of arrays and shares in their memory, as views do.
unsafe impl Send for Recording {}
// SAFETY: as for `Send`.
unsafe impl Sync for Recording {}

thread_local! {
    #[allow(clippy::vec_box)] // A box is quicker to move in and out.
    static SPARE: RefCell<Vec<Box<Steps>>> = const { RefCell::new(Vec::new()) };
}

impl Recording {
    /// It is not valid until it is given a step.
    #[inline]
    pub(super) fn new() -> Self {
        #[cold]
        fn allocate() -> Box<Steps> {
            let (inputs, owners, constant_ids, parts, mixed, unused_ids) = Default::default();
            let program = Program::empty();
            Box::new(Steps { program, inputs, owners, constant_ids, parts, mixed, unused_ids })
        }
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop());
        Self(ManuallyDrop::new(spare.ok().flatten().unwrap_or_else(allocate)))
    }

    /// Keeps the recording short, by making what it holds a part of a new one.
    #[inline]
    pub(super) fn bound(&mut self) {
        #[cold]
        fn seal(this: &mut Recording) {
            let mut part = std::mem::replace(this, Recording::new());
            this.mixed = part.mixed.take();
            this.push_part(&Arc::new(part));
        }
        if self.program.steps.len() > LONG {
            seal(self);
        }
    }
}

impl Steps {
    #[inline]
    pub(super) fn root(&self) -> u32 {
        self.program.steps.len() as u32 - 1
    }

    #[inline]
    pub(super) fn check_devices(&self) -> Result<()> {
        let refuse =
            |(left, right)| Err(Error::new("eval", ErrorKind::MixedDevices { left, right }));
        self.mixed.as_deref().cloned().map_or(Ok(()), refuse)
    }

    /// Adds `step`, which is known not to be there, and gives its position.
    #[inline]
    pub(super) fn append(&mut self, kind: StepKind, dtype: DataType, args: [u32; 3]) -> u32 {
        self.program.steps.push(Step { kind, dtype, args });
        self.root()
    }

    /// The position of a step, which is added unless it is there.
    #[inline]
    pub(super) fn push_step(&mut self, kind: StepKind, dtype: DataType, args: [u32; 3]) -> u32 {
        // An equal step would come after its arguments, so a plain chain searches nothing.
        let (from, steps) = (args[0].max(args[1]).max(args[2]) as usize, &self.program.steps);
        let is_equal = |step: &Step| step.args == args && (step.kind, step.dtype) == (kind, dtype);
        match steps.iter().skip(from).position(is_equal) {
            Some(found) => (from + found) as u32,
            None => self.append(kind, dtype, args),
        }
    }

    #[inline]
    pub(super) fn new_constant_id(&mut self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        self.unused_ids.next().unwrap_or_else(|| {
            let first = NEXT.fetch_add(1 << 10, Relaxed);
            self.unused_ids = first + 1..first + (1 << 10);
            first
        })
    }

    #[inline]
    pub(super) fn append_constant(&mut self, value: Scalar, dtype: DataType, id: u64) -> u32 {
        self.constant_ids.push(id);
        self.program.constants.push(value);
        self.append(StepKind::Constant(self.constant_ids.len() as u32 - 1), dtype, [0; 3])
    }

    /// Adds an input that is known not to be there, and gives the position of its step.
    ///
    /// # Safety
    /// `input` lives as long as the graph that holds this says, or else is given to [`own`](Self::own).
    #[inline(always)]
    pub(super) unsafe fn append_input(&mut self, input: &Input<'_>) -> u32 {
        let position = self.inputs.len() as u32;
        // SAFETY: the caller vouches for it, and a graph lends its inputs only while it is borrowed.
        self.inputs.extend(std::iter::once_with(|| unsafe { input.clone().unbound() }));
        self.append(StepKind::Input(position), input.dtype(), [0; 3])
    }

    /// # Safety
    /// As for [`append_input`](Self::append_input).
    pub(super) unsafe fn push_input(&mut self, input: &Input<'_>) -> u32 {
        match self.inputs.iter().position(|known| known.is_same(input)) {
            Some(known) => self.step_of(StepKind::Input(known as u32)),
            // SAFETY: the caller makes the same promise.
            None => unsafe { self.append_input(input) },
        }
    }

    /// Keeps `owner` beside the input that `step` reads, unless that has one.
    pub(super) fn own(&mut self, step: u32, owner: Owner) {
        let StepKind::Input(input) = self.program.steps[step as usize].kind else { unreachable!() };
        if self.owners.iter().all(|&(known, _)| known != input as usize) {
            self.owners.push((input as usize, owner));
        }
    }

    #[inline]
    fn step_of(&self, source: StepKind) -> u32 {
        let found = self.program.steps.iter().position(|step| step.kind == source);
        found.expect("each source has a step") as u32
    }

    fn push_part(&mut self, part: &Arc<Recording>) -> u32 {
        let known = self.parts.iter().position(|known| Arc::ptr_eq(known, part));
        let position = known.unwrap_or(self.parts.len()) as u32;
        self.parts.extend(known.is_none().then(|| part.clone()));
        self.push_step(StepKind::Input(FIRST_PART + position), part.program.dtype(), [0; 3])
    }

    /// Adds the steps of `other` that are not there, and gives the position of its value.
    ///
    /// # Safety
    /// Both are held by graphs of one lifetime.
    pub(super) unsafe fn absorb(&mut self, mut other: Recording) -> u32 {
        let Steps { program, inputs, constant_ids, parts, mixed, .. } = &mut *other;
        if mixed.is_some() {
            self.mixed = mixed.take();
        }
        let mut moved = [0; LONG];
        for (index, step) in program.steps.iter().enumerate() {
            moved[index] = match step.kind {
                StepKind::Input(i @ FIRST_PART..) => {
                    self.push_part(&parts[(i - FIRST_PART) as usize])
                }
                // SAFETY: the input lives as long in this recording, which takes its owner below.
                StepKind::Input(i) => unsafe { self.push_input(&inputs[i as usize]) },
                StepKind::Constant(i) => {
                    let (value, id) = (program.constants[i as usize], constant_ids[i as usize]);
                    match self.constant_ids.iter().position(|&known| known == id) {
                        Some(known) => self.step_of(StepKind::Constant(known as u32)),
                        None => self.append_constant(value, step.dtype, id),
                    }
                }
                kind => self.push_step(kind, step.dtype, step.moved_args(&moved)),
            };
        }
        while let Some((input, owner)) = other.owners.pop() {
            self.own(moved[other.step_of(StepKind::Input(input as u32)) as usize], owner);
        }
        moved[other.root() as usize]
    }
}

impl Clone for Recording {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.program.steps.extend_from_slice(&self.program.steps);
        copy.program.constants.extend_from_slice(&self.program.constants);
        copy.constant_ids.extend_from_slice(&self.constant_ids);
        copy.inputs.extend_from_slice(&self.inputs);
        copy.owners.extend_from_slice(&self.owners);
        copy.parts.extend_from_slice(&self.parts);
        copy.mixed.clone_from(&self.mixed);
        copy
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // SAFETY: the box is not used again.
        let mut steps = unsafe { ManuallyDrop::take(&mut self.0) };
        #[cold]
        fn clear_rest(steps: &mut Steps) {
            // A long chain of parts is taken apart here, or its drops would nest as deeply.
            while let Some(part) = steps.parts.pop() {
                if let Some(mut part) = Arc::into_inner(part) {
                    steps.parts.append(&mut part.parts);
                }
            }
            steps.mixed = None;
        }
        if !steps.parts.is_empty() || steps.mixed.is_some() {
            clear_rest(&mut steps);
        }
        steps.program.steps.clear();
        steps.program.constants.clear();
        steps.constant_ids.clear();
        steps.inputs.clear();
        steps.owners.clear();
        _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < SPARES && steps.program.steps.capacity() <= 4 * LONG {
                spare.push(steps);
            }
        });
    }
}

impl Deref for Recording {
    type Target = Steps;

    #[inline(always)]
    fn deref(&self) -> &Steps {
        &self.0
    }
}

impl DerefMut for Recording {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Steps {
        &mut self.0
    }
}
