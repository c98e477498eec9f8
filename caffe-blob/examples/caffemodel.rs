//! Lists the blobs of a Caffe model or mean file, and exports them for NumPy or PyTorch.
//!
//! ```text
//! cargo run --release --example caffemodel -- FILE [OUT.npz | OUT.safetensors]
//! ```

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use caffe_blob::io::NamedArrays;
use caffe_blob::io::npz::Compression;
use caffe_blob::prelude::*;
use caffe_blob::{Error, Result};

const USAGE: &str = "usage: caffemodel FILE [OUT.npz | OUT.safetensors]";

/// One blob, in the precision that the file has.
struct Entry {
    name: String,
    layer_type: String,
    l1_norm: f64,
    data: AnyArray<Cpu>,
}

impl Entry {
    fn new(layer: &str, layer_type: &str, index: usize, proto: &BlobProto) -> Result<Self> {
        fn load<T: BlobElement>(proto: &BlobProto) -> Result<(f64, AnyArray<Cpu>)> {
            let blob = Blob::<T>::from_proto(proto)?;
            Ok((blob.asum_data()?.cast(), blob.to_array()?.into()))
        }
        let (l1_norm, data) = match proto.dtype() {
            DataType::F64 => load::<f64>(proto)?,
            _ => load::<f32>(proto)?,
        };
        Ok(Self { name: format!("{layer}.{index}"), layer_type: layer_type.into(), l1_norm, data })
    }
}

/// A model's blobs. A file with no layers is a lone blob, which takes the file's name.
fn read(file: &Path) -> Result<Vec<Entry>> {
    let model = CaffeModel::read(file)?;
    if model.layers.is_empty() {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let entry = Entry::new(&name, "", 0, &BlobProto::read(file)?);
        let place = format!("{} has no layers, and is not a blob", file.display());
        return Ok(vec![entry.map_err(|error| error.at(place))?]);
    }
    let blobs = model.blobs();
    blobs.map(|(layer, i, proto)| Entry::new(&layer.name, &layer.layer_type, i, proto)).collect()
}

fn export(entries: &[Entry], out: &Path) -> Result<()> {
    let arrays: NamedArrays = entries.iter().map(|entry| (&entry.name, &entry.data)).collect();
    match out.extension().and_then(|extension| extension.to_str()) {
        Some("npz") => arrays.write_npz(out, Compression::Stored),
        Some("safetensors") => arrays.write_safetensors(out),
        _ => {
            let text = format!("{} ends in neither .npz nor .safetensors", out.display());
            Err(Error::argument("export", text))
        }
    }
}

fn table(entries: &[Entry]) -> String {
    let mut rows = vec![["blob", "layer type", "shape", "L1 norm"].map(String::from)];
    rows.extend(entries.iter().map(|Entry { name, layer_type, l1_norm, data }| {
        let [name, layer_type] = [name, layer_type].map(|text| text.escape_debug().to_string());
        [name, layer_type, format!("{:?}", data.shape()), format!("{l1_norm:.4}")]
    }));
    // A long name widens only its own row.
    let width =
        |column: usize| rows.iter().fold(0, |most, row| most.max(row[column].len())).min(60);
    let [a, b, c, d] = [0, 1, 2, 3].map(width);
    let line = |[name, layer_type, shape, norm]: &[String; 4]| {
        format!("{name:a$}  {layer_type:b$}  {shape:c$}  {norm:>d$}\n")
    };
    rows.iter().map(line).collect()
}

/// Does the export, if there is one, and gives the text to print.
pub(crate) fn run(file: &Path, out: Option<&PathBuf>) -> Result<String> {
    let entries = read(file)?;
    let values: usize = entries.iter().map(|entry| entry.data.layout().len()).sum();
    let mut report = format!("{}blobs: {}, values: {values}\n", table(&entries), entries.len());
    if let Some(out) = out {
        export(&entries, out)?;
        report += &format!("wrote {}\n", out.display());
    }
    Ok(report)
}

fn main() -> ExitCode {
    let args: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let report = match &args[..] {
        [flag] if flag == "--help" || flag == "-h" => Ok(format!("{USAGE}\n")),
        [file] | [file, _] => run(file, args.get(1)),
        _ => Err(Error::argument("caffemodel", USAGE)),
    };
    let printed = report.and_then(|report| match io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    });
    printed
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
