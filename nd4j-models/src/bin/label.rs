//! Names what is in images.

use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use image::imageops::{FilterType, resize};
use image::{DynamicImage, ImageDecoder, ImageReader};
use nd4j_cpu::prelude::*;
use nd4j_models::{Model, Preparation, ResNet};
use serde::Deserialize;

/// A model whose configuration has the names of ImageNet's 1,000 classes, which `timm`'s leave out.
const IMAGENET: &str = "microsoft/resnet-50";

/// The most pixels in a resized image, which only a very thin one passes.
const MOST_PIXELS: f64 = 1e8;

/// Prints the five likeliest classes of each image, by a ResNet: the chance, the number and the name.
#[derive(Parser)]
#[command(name = "label")]
struct Options {
    /// A name on Hugging Face, or a folder
    #[arg(long, default_value = "timm/resnet18.a1_in1k")]
    model: String,
    /// A JPEG or a PNG
    #[arg(required = true)]
    image: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Names {
    id2label: BTreeMap<usize, String>,
}

fn main() -> ExitCode {
    nd4j_models::report(|| run(Options::parse()))
}

fn run(options: Options) -> Result<()> {
    let model = Model::find(&options.model)?;
    let network = ResNet::load(&model)?;
    let mut names = network.labels.clone();
    for path in &options.image {
        let image = prepared(path, &network.preparation)
            .with_context(|| format!("reading {}", path.display()))?;
        let chances = network.logits(&image)?.into_squeezed(0)?.softmax(0)?;
        if names.is_none() && chances.len() == 1000 && model.is_remote() {
            names =
                Some(Model::find(IMAGENET)?.config::<Names>()?.id2label.into_values().collect());
        }
        writeln!(stdout(), "{}", path.display())?;
        let (best, classes) = chances.top_k(0, chances.len().min(5))?;
        for (chance, class) in best.iter().zip(classes.iter()) {
            let name =
                names.as_ref().and_then(|all| all.get(class as usize)).map_or("", String::as_str);
            writeln!(stdout(), "{}", format!("  {chance:.4} {class:>4} {name}").trim_end())?;
        }
    }
    Ok(())
}

/// The image upright, resized, cut to its centre and normalised, as a batch of one.
fn prepared(path: &Path, how: &Preparation) -> Result<Array<f32>> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);

    let [_, rows, columns] = how.input_size;
    let sides = [image.height(), image.width()].map(f64::from);
    let (wanted, shorter) =
        ((rows.max(columns) as f64 / how.crop_pct.min(1.0)).floor(), sides[0].min(sides[1]));
    let [height, width] = sides.map(|side| (wanted * side / shorter).floor());
    ensure!(
        (1.0..=MOST_PIXELS).contains(&(height * width)),
        "it would be resized to {width} × {height}"
    );
    let filter =
        if how.interpolation == "bicubic" { FilterType::CatmullRom } else { FilterType::Triangle };
    // The models were trained with Pillow, which resizes the rows first and rounds them to bytes.
    let narrowed = resize(&image.into_rgb8(), width as u32, sides[0] as u32, filter);
    let resized = resize(&narrowed, width as u32, height as u32, filter);

    let pixels = ArrayView::from_slice([1, height as usize, width as usize, 3], resized.as_raw())?;
    let [top, left] = [height - rows as f64, width - columns as f64]
        .map(|spare| (spare / 2.0).round_ties_even() as usize);
    let centre = pixels.slice(s![.., top..top + rows, left..left + columns])?.expr().cast::<f32>();
    Ok(((centre / 255.0 - Array::from(how.mean)) / Array::from(how.std))
        .eval()?
        .into_permuted([0, 3, 1, 2])?)
}
