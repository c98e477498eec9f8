//! Prints the embeddings of sentences.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use nd4j_cpu::prelude::*;
use nd4j_models::{Bert, Model, Tokenizer};

/// How many texts go through the network together.
const BATCH: usize = 16;

/// Embeds texts with a model of the BERT family, and shows how alike they are.
#[derive(Parser)]
#[command(name = "embed")]
struct Options {
    /// A name on Hugging Face, or a folder
    #[arg(long, default_value = "sentence-transformers/all-MiniLM-L6-v2")]
    model: String,
    /// Print one array, with a whole vector for each text
    #[arg(long)]
    json: bool,
    #[arg(required = true)]
    text: Vec<String>,
}

fn main() -> ExitCode {
    nd4j_models::report(|| run(Options::parse()))
}

fn run(options: Options) -> Result<()> {
    let model = Model::find(&options.model)?;
    let bert = Bert::load(&model)?;
    let tokenizer = Tokenizer::load(&model)?;
    let mut sentences = Vec::new();
    for (number, text) in (1..).zip(&options.text) {
        let ids = tokenizer.encode(text)?;
        ensure!(
            ids.len() <= bert.limit(),
            "text {number} is too long: it has {} tokens, and the model takes at most {}",
            ids.len(),
            bert.limit()
        );
        sentences.push(ids);
    }
    let vectors = concat(
        0,
        sentences.chunks(BATCH).map(|some| bert.embed(some)).collect::<Result<Vec<_>>>()?,
    )?;

    if options.json {
        let rows = Vec::from_iter(vectors.rows()?.map(|row| row.to_vec()));
        return Ok(writeln!(stdout(), "{}", serde_json::to_string(&rows)?)?);
    }
    for (text, vector) in options.text.iter().zip(vectors.rows()?) {
        writeln!(
            stdout(),
            "{text}\n  {} numbers, of which the first are {:.4}",
            vector.len(),
            vector.slice(s![..6])?
        )?;
    }
    if options.text.len() > 1 {
        writeln!(stdout(), "cosine similarities:\n{:.3}", vectors.matmul(&vectors.t())?)?;
    }
    Ok(())
}
