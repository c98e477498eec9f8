//! Sequences of calls on named blobs.

use std::collections::BTreeMap;

use caffe_blob::prelude::*;
use caffe_blob::{Error, Result};
use serde_json::{Value, json};

use crate::{assert_same, folder, list, must_fail, number, numbers, text};

type Blobs<'a, T> = BTreeMap<&'a str, Blob<T>>;

const PARTS: [Part; 2] = [Part::Data, Part::Diff];

pub(crate) fn run<T: BlobElement>(case: &Value) {
    let mut blobs = Blobs::<T>::new();
    for step in list(&case["steps"]) {
        let Some(must_fail) = must_fail(step) else { continue };
        let before = state(&blobs);
        let outcome =
            apply(&mut blobs, text(&step["blob"]), text(&step["op"]), list(&step["args"]));
        assert_eq!(outcome.is_err(), must_fail, "{step}: {outcome:?}");
        match outcome {
            Err(_) => assert_eq!(state(&blobs), before, "{step} changed something"),
            Ok(result) if step["bug"].is_null() => assert_same(result, &step["result"], step),
            Ok(_) => {}
        }
    }
}

/// The shapes, heads and values of all the blobs, found without touching any memory.
fn state<T: BlobElement>(blobs: &Blobs<'_, T>) -> Vec<String> {
    let describe = |blob: &Blob<T>| {
        let touched = |part| blob.memory(part).ok().filter(|it| it.head() != Head::Uninitialized);
        let values = PARTS.map(|part| touched(part).map(|memory| memory.cpu_data().unwrap()));
        format!("{blob:?} {} {values:?}", blob.capacity())
    };
    blobs.values().map(describe).collect()
}

pub(crate) fn values<T: BlobElement>(args: &[Value]) -> Vec<T> {
    let parse = |arg: &Value| arg.as_f64().unwrap_or_else(|| text(arg).parse().unwrap()).cast();
    args.iter().map(parse).collect()
}

/// An argument that the type cannot hold counts as refused.
fn integers<I: TryFrom<i64>>(args: &[Value]) -> Result<Vec<I>> {
    let convert = |arg: &Value| I::try_from(arg.as_i64().unwrap()).ok();
    args.iter().map(convert).collect::<Option<_>>().ok_or(Error::argument("case", "out of range"))
}

/// Another handle to all of a blob, which stands in where a call's source is also its target.
fn alias<T: BlobElement>(blob: &Blob<T>) -> Result<Blob<T>> {
    let mut alias = Blob::new(blob.shape())?;
    alias.share_data(blob)?;
    alias.share_diff(blob)?;
    Ok(alias)
}

fn apply<'a, T: BlobElement>(
    blobs: &mut Blobs<'a, T>,
    name: &'a str,
    op: &str,
    args: &[Value],
) -> Result<Value> {
    match op {
        "default" => _ = blobs.insert(name, Blob::default()),
        "new" => _ = blobs.insert(name, Blob::new(integers::<usize>(args)?)?),
        "drop" => _ = blobs.remove(name).unwrap(),
        _ => {
            let mut blob = blobs.remove(name).unwrap();
            let other = args.first().and_then(Value::as_str);
            let itself = (other == Some(name)).then(|| alias(&blob).unwrap());
            let other = itself.as_ref().or(other.and_then(|other| blobs.get(other)));
            let outcome = call(&mut blob, op, args, other);
            blobs.insert(name, blob);
            return outcome;
        }
    }
    Ok(Value::Null)
}

fn call<T: BlobElement>(
    blob: &mut Blob<T>,
    op: &str,
    args: &[Value],
    other: Option<&Blob<T>>,
) -> Result<Value> {
    let (axis, indices) = (|| integers::<isize>(args).unwrap()[0], || integers::<usize>(args));
    let four = || indices().map(|all| <[usize; 4]>::try_from(all).unwrap());
    let proto = || BlobProto::read(folder().join(text(&args[0]))).unwrap();
    let reshape = |arg: &Value| if arg == true { Reshape::Yes } else { Reshape::No };
    Ok(match op {
        "reshape" | "reshape4" => blob.reshape(indices()?)?.into(),
        "reshape_blob_shape" => blob.reshape(BlobShape::from(integers(args)?).to_shape()?)?.into(),
        "reshape_like" => json!(blob.reshape_like(other.unwrap())),
        "shape" => blob.shape().into(),
        "num_axes" => blob.num_axes().into(),
        "count" => blob.count().into(),
        "shape_string" => blob.shape_string().into(),
        "nchw" => json!([blob.num()?, blob.channels()?, blob.height()?, blob.width()?]),
        "shape_at" => blob.shape_at(axis())?.into(),
        "canonical_axis_index" => blob.canonical_axis_index(axis())?.into(),
        "legacy_shape" => blob.legacy_shape(axis())?.into(),
        "count_from" => blob.count_range(indices()?[0]..)?.into(),
        "count_range" => blob.count_range(indices()?[0]..indices()?[1])?.into(),
        "offset" => blob.offset(indices()?)?.into(),
        "data_at" => number(blob.data_at(indices()?)?),
        "diff_at" => number(blob.diff_at(indices()?)?),
        "offset4" => four().and_then(|[n, c, h, w]| blob.legacy_offset(n, c, h, w))?.into(),
        "data_at4" => number(four().and_then(|[n, c, h, w]| blob.legacy_data_at(n, c, h, w))?),
        "diff_at4" => number(four().and_then(|[n, c, h, w]| blob.legacy_diff_at(n, c, h, w))?),
        "capacity" => blob.capacity().into(),
        "sizes" => json!([blob.memory(Part::Data)?.size(), blob.memory(Part::Diff)?.size()]),
        "heads" => json!(PARTS.map(|part| head(blob.memory(part).ok()))),
        "data" => numbers(&blob.cpu_data()?),
        "diff" => numbers(&blob.cpu_diff()?),
        "write_data" => json!(blob.mutable_cpu_data()?.copy_from_slice(&values(args))),
        "write_diff" => json!(blob.mutable_cpu_diff()?.copy_from_slice(&values(args))),
        "set_cpu_data" => blob.set_cpu_data(values::<T>(args))?.into(),
        "share_data" => blob.share_data(other.unwrap())?.into(),
        "share_diff" => blob.share_diff(other.unwrap())?.into(),
        "shares" => {
            let shares = |part| Ok(blob.memory(part)?.ptr_eq(other.unwrap().memory(part)?));
            PARTS.into_iter().map(shares).collect::<Result<_>>()?
        }
        "copy_from" => {
            let part = if args[1] == true { Part::Diff } else { Part::Data };
            blob.copy_from(other.unwrap(), part, reshape(&args[2]))?.into()
        }
        "update" => blob.update()?.into(),
        "asum_data" => number(blob.asum_data()?),
        "asum_diff" => number(blob.asum_diff()?),
        "sumsq_data" => number(blob.sumsq_data()?),
        "sumsq_diff" => number(blob.sumsq_diff()?),
        "scale_data" => blob.scale_data(values(args)[0])?.into(),
        "scale_diff" => blob.scale_diff(values(args)[0])?.into(),
        "shape_equals" => blob.shape_equals(&proto()).into(),
        "from_proto" => blob.copy_from_proto(&proto(), reshape(&args[1]))?.into(),
        // A message is always made afresh, so there is none to write over.
        "to_proto" | "to_proto_over" => {
            let with_diff = args[args.len() - 1] == true;
            let proto = if with_diff { blob.to_proto_with_diff()? } else { blob.to_proto()? };
            proto.to_bytes()?.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into()
        }
        unknown => panic!("unknown op {unknown}"),
    })
}

/// Caffe has no memory at all where we have an empty, untouched one.
fn head<T: BlobElement>(memory: Option<&SyncedMemory<T>>) -> &'static str {
    match memory.map(|memory| (memory.head(), memory.len())) {
        None | Some((Head::Uninitialized, 0)) => "absent",
        Some((Head::Uninitialized, _)) => "uninitialized",
        Some((Head::AtCpu, _)) => "head_at_cpu",
        Some((Head::AtGpu, _)) => "head_at_gpu",
        Some((Head::Synced, _)) => "synced",
    }
}
