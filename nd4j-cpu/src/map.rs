//! Elementwise programs.

use std::ops::Range;

use nd4j_api::backend::kernel::Kernel;
use nd4j_api::backend::{Op, Program, StepKind};
use smallvec::SmallVec;

use crate::kernels::{Transfer, copier, end_streaming, stream, streaming_kernel};
use crate::level::VectorLevel;
use crate::threads::{GRAIN, for_each_range, task_count};
use crate::tile::{Evaluator, Grid, Operand, Tape, Tile};

/// The bytes in a tile that is transposed, or only copied.
const COPIED_TILE: usize = 16 << 10;

/// A result of this many bytes would not stay in the cache beside its inputs, so it goes around it.
const STREAMED_RESULT: usize = 12 << 20;

/// The bytes in a streamed tile: few enough that its stores overlap the next one's loads.
const STREAMED_TILE: usize = 2 << 10;

/// How many distant parts of a streamed result one thread takes in turn. Memory serves several
/// streams faster than one: `poly` took 8% less time with two, and more with four.
const STREAMS: usize = 2;

/// The bytes in a tile for a kernel that streams by itself, which likes long runs.
const SELF_STREAMED_TILE: usize = 1 << 20;

/// The bytes in a streamed tile that is transposed, where long rows on both sides matter more.
const STREAMED_CROSSED_TILE: usize = 64 << 10;

/// Rows that are a multiple of this many bytes apart compete for the same few sets of the cache.
const CONFLICTING_PITCH: usize = 1 << 10;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a map of `program`, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, program: &Program, level: VectorLevel) -> Option<()> {
    let mut tape = Tape::new(level);
    tape.record(program, program.steps().len(), op.inputs())?;
    let (output, layout) = (Operand::writing(op.output()), op.output().layout());
    if tape.copied().is_some_and(|source| source.ptr == output.ptr) {
        return Some(());
    }
    let picoseconds = tape.picoseconds + 20 * output.size;
    let tasks = task_count(layout.len(), picoseconds);
    let mut grid = Grid::new(layout.shape(), &output, tape.operands());
    let longest = if tasks == 1 { layout.len() } else { (GRAIN / picoseconds).max(64) };
    let mut route = Route::choose(&mut grid, &tape, &output, layout.len(), longest);
    if route == Route::Streamed
        && let Some(kernel) = streaming_alone(&grid, &tape, program, level)
    {
        tape.finish_with(kernel);
        grid.fit(SELF_STREAMED_TILE / output.size);
        route = Route::SelfStreamed;
    }

    let (grid, axes, store) = (&grid, 0..layout.rank(), copier(output.size, level));
    let looks_ahead = route != Route::Unbuffered && tape.should_look_ahead(layout.len());
    let interleaves = route == Route::Streamed && !looks_ahead && grid.height == 1;
    let streams = if interleaves { STREAMS } else { 1 };
    for_each_range(grid.count(axes.clone()), tasks, &|tiles| {
        if let (Route::Copied, Some(source)) = (route, tape.copied()) {
            return walk(grid, axes.clone(), tiles, 1, |Tile { index, height, width }| {
                let (to, from) = (grid.plane(&output, index), grid.plane(&source, index));
                // SAFETY: the source is apart from the output, and no other task has this tile.
                unsafe { store(&Transfer { to, from, height, width }) };
            });
        }
        let in_place = |operand: &Operand<'_>| grid.has_rows(operand);
        let registers = !matches!(route, Route::Unbuffered | Route::SelfStreamed);
        Evaluator::with(&tape, grid, registers, in_place, |evaluator| {
            if looks_ahead {
                evaluator.look_ahead();
            }
            walk(grid, axes.clone(), tiles, streams, |tile @ Tile { index, height, width }| {
                let to = grid.plane(&output, index);
                let direct = !registers || route == Route::Direct;
                // SAFETY: each input is the output or is apart from it, and no other task has this
                // tile. The route was chosen for the output's strides, and streaming is ended below.
                unsafe {
                    let from = evaluator.run(tile, direct.then_some(to));
                    match route {
                        Route::Stored => store(&Transfer { to, from, height, width }),
                        Route::Streamed => {
                            let ahead = evaluator.upcoming(tile);
                            let ahead = if looks_ahead { &[] } else { &ahead[..] };
                            stream(to, from, height, width, output.size, ahead)
                        }
                        _ => {}
                    }
                }
            });
        });
        if matches!(route, Route::Streamed | Route::SelfStreamed) {
            end_streaming();
        }
    });
    Some(())
}

/// A kernel that can do all of a streamed program, if that is one call on dense vectors.
fn streaming_alone(
    grid: &Grid<'_>,
    tape: &Tape<'_>,
    program: &Program,
    level: VectorLevel,
) -> Option<Kernel> {
    let [first, .., last] = program.steps() else { return None };
    let StepKind::Apply(op) = last.kind() else { return None };
    let is_dense =
        grid.len(grid.row_axis) == 1 && tape.operands().all(|input| grid.is_dense(&input));
    (tape.is_one_call() && is_dense).then(|| streaming_kernel(op, first.dtype(), level))?
}

/// How a tile's values reach the output.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// Nothing is computed: they are copied straight from their source.
    Copied,
    /// One kernel reads the inputs and writes the output where they are, so tiles can be long.
    Unbuffered,
    /// The last kernel writes them.
    Direct,
    /// They are copied from a register.
    Stored,
    /// They are copied from a register, around the cache.
    Streamed,
    /// As `Unbuffered`, by a kernel that writes around the cache.
    SelfStreamed,
}

impl Route {
    /// Also sizes the tiles. An unbuffered one has up to `longest` of the `len` elements.
    #[inline]
    fn choose(
        grid: &mut Grid<'_>,
        tape: &Tape<'_>,
        output: &Operand<'_>,
        len: usize,
        longest: usize,
    ) -> Self {
        let crossed = grid.is_crossed;
        if len >= STREAMED_RESULT / output.size
            && tape.operands().all(|operand| operand.ptr != output.ptr)
        {
            let bytes = if crossed { STREAMED_CROSSED_TILE } else { STREAMED_TILE };
            grid.fit((bytes / tape.widest).max(128));
            if grid.has_rows(output) {
                return Self::Streamed;
            }
        }
        if tape.copied().is_some() {
            grid.fit(COPIED_TILE / output.size);
            let pitch = output.stride(grid.row_axis).unsigned_abs() * output.size;
            let conflicts = crossed && grid.height > 8 && pitch.is_multiple_of(CONFLICTING_PITCH);
            return if conflicts { Self::Stored } else { Self::Copied };
        }
        if tape.is_one_call() && !crossed {
            grid.fit(longest);
            if grid.has_rows(output) && tape.operands().all(|operand| grid.has_rows(&operand)) {
                return Self::Unbuffered;
            }
        }
        grid.fit(if crossed { COPIED_TILE / tape.widest } else { tape.capacity() });
        if grid.has_rows(output) { Self::Direct } else { Self::Stored }
    }
}

/// Visits `tiles` as up to [`STREAMS`] equal parts, a tile from each in turn.
#[inline]
fn walk(
    grid: &Grid<'_>,
    axes: Range<usize>,
    tiles: Range<usize>,
    streams: usize,
    mut visit: impl FnMut(Tile<'_>),
) {
    let (rank, each) = (axes.end, if streams > 1 { tiles.len() / streams } else { 0 });
    let indices = &mut SmallVec::<[usize; 16]>::from_elem(0, streams * rank)[..];
    for stream in 0..streams {
        grid.seek(&mut indices[stream * rank..][..rank], axes.clone(), tiles.start + stream * each);
    }
    // The last part also takes what is left over.
    let (mut stream, interleaved) = (0, each * streams);
    for done in 0..tiles.len() {
        let index = &mut indices[if done < interleaved { stream } else { streams - 1 } * rank..];
        let index = &mut index[..rank];
        visit(grid.tile(index));
        grid.advance(index, axes.clone());
        stream = if stream + 1 == streams { 0 } else { stream + 1 };
    }
}
