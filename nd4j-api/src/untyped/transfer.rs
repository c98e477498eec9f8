//! Moving elements between the host and a backend's memory.

use nd4j_buffer::{Block, Buffer, DataBuffer, DataType, Element};

use super::Owned;
use crate::backend::{Engine, Input, Output, Written};
use crate::untyped::Graph;
use crate::{Error, ErrorKind, Layout, Order, Result};

/// Host zeros with room for the span of `like`, under the same strides.
pub(crate) fn blank_span(like: &Input<'_>) -> Result<Owned> {
    stage_span(like, |_| Ok(()))
}

/// A host copy of the span of device elements, under the same strides. If those overlap, the
/// result is only for reading.
pub(crate) fn download_span(engine: &dyn Engine, source: &Input<'_>) -> Result<Owned> {
    stage_span(source, |bytes| engine.download(source, source.layout().span().start, bytes))
}

fn stage_span(like: &Input<'_>, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Owned> {
    let (span, dtype) = (like.layout().span(), like.dtype());
    let block = Block::zeroed(dtype.byte_len(span.len())?)?;
    // SAFETY: the block is new and zeroed.
    let bytes = unsafe { std::slice::from_raw_parts_mut(block.as_ptr(), block.len()) };
    if !bytes.is_empty() {
        fill(bytes)?;
    }
    if dtype == DataType::Bool
        && let Some(byte) = bytes.iter().find(|&&byte| byte > 1)
    {
        let text = format!("the device holds the byte {byte} as a bool");
        return Err(Error::new("copy_to_host", ErrorKind::FaultyBackend(text)));
    }
    let layout = like.layout().at_offset(like.layout().offset() - span.start);
    // SAFETY: the block holds the span, and any bytes are valid values of the other types.
    Ok(unsafe { Owned::from_block(block, dtype, layout) })
}

/// Writes the elements of `source`, on the host, to those of `target`, on a device and with the
/// same strides. The gaps are left alone, since they may belong to another thread.
pub(crate) fn upload_elements(
    engine: &dyn Engine,
    source: &Owned,
    target: &Output<'_>,
) -> Result<()> {
    let (size, layout) = (target.dtype().size(), target.layout());
    let (starts, len) = crate::plan::in_memory_order(layout).runs();
    let shift = source.layout().offset().wrapping_sub(layout.offset());
    for start in starts {
        // SAFETY: the run is of `source`'s own elements, and no element type has padding.
        let bytes = unsafe {
            let first = source.input().host_base().add(start.wrapping_add(shift) * size);
            std::slice::from_raw_parts(first, len * size)
        };
        engine.upload(target.as_input(), start, bytes)?;
    }
    Ok(())
}

/// The elements, if they are on the host in row-major order without gaps.
#[inline]
pub(crate) fn host_slice<'a, T: Element>(values: &'a Input<'_>) -> Option<&'a [T]> {
    assert!(values.dtype() == T::DTYPE);
    // SAFETY: the elements are valid values of `T`, and follow each other without gaps.
    let slice = || unsafe { std::slice::from_raw_parts(values.first(), values.layout().len()) };
    (values.is_on_host() && values.layout().is_contiguous(Order::RowMajor)).then(slice)
}

/// A row-major copy on the host.
pub(crate) fn to_host(engine: &dyn Engine, source: &Input<'_>) -> Result<Owned> {
    let pack = || Graph::from(source).eval_row_major(engine);
    match source.is_on_host() {
        true => pack(),
        false if source.layout().is_contiguous(Order::RowMajor) => download_span(engine, source),
        false => download_span(engine, pack()?.input()),
    }
}

/// Lends the elements on the host in row-major order, copied only if they are not there already.
#[cfg(any(feature = "io", feature = "serde"))]
pub(crate) fn lend_row_major<R>(
    engine: &dyn Engine,
    source: &Input<'_>,
    visit: impl FnOnce(nd4j_buffer::DataView<'_>) -> R,
) -> Result<R> {
    let ready = source.is_on_host() && source.layout().is_contiguous(Order::RowMajor);
    let copy = if ready { None } else { Some(to_host(engine, source)?) };
    let source = copy.as_ref().map_or(source, |copy| copy.input());
    Ok(visit(nd4j_buffer::with_element!(source.dtype(), T => {
        host_slice::<T>(source).expect("the elements are packed on the host").into()
    })))
}

/// A host array on `engine`: itself on a host backend, and otherwise a copy, without gaps.
pub(crate) fn from_host(engine: &dyn Engine, source: Owned) -> Result<Owned> {
    if engine.is_host() {
        return Ok(source);
    }
    let layout = source.layout();
    if layout.span().len() != layout.len() {
        return from_host(engine, to_host(&crate::backend::Reference, source.input())?);
    }
    let layout = layout.at_offset(layout.offset() - layout.span().start);
    Owned::build(engine, source.input().dtype(), layout, |target| {
        upload_elements(engine, &source, &target)?;
        // SAFETY: every element was uploaded.
        Ok(unsafe { Written::promise() })
    })
}

/// A buffer's elements under `layout`, on `engine`.
pub(crate) fn from_buffer(
    engine: &dyn Engine,
    buffer: DataBuffer,
    layout: Layout,
) -> Result<Owned> {
    from_host(engine, Owned::from_buffer(buffer, layout)?)
}

/// A vector that is computed on the host.
pub(crate) fn vector<T: Element>(
    engine: &dyn Engine,
    len: usize,
    value: impl FnMut(usize) -> T,
) -> Result<Owned> {
    from_buffer(engine, Buffer::from_fn(len, value)?.into(), Layout::row_major(&[len])?)
}

/// The element of `source` at `position`, which is one of its layout's.
#[inline]
pub(crate) fn element<T: Element>(
    engine: &dyn Engine,
    source: &Input<'_>,
    position: usize,
) -> Result<T> {
    assert_eq!(source.dtype(), T::DTYPE);
    if source.is_on_host() {
        // SAFETY: the position is that of a valid element, of type `T`.
        return Ok(unsafe { source.host_base().cast::<T>().add(position).read() });
    }
    let staged = download_span(engine, &source.with_layout(Layout::SCALAR.at_offset(position)))?;
    // SAFETY: the staged array is one valid element of type `T`.
    Ok(unsafe { staged.input().first::<T>().read() })
}
