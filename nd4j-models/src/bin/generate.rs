//! Continues a text.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use nd4j_models::{Gpt2, Model, Precision, Tokenizer};

/// Continues a prompt with a model of the GPT-2 family, always by its likeliest token.
#[derive(Parser)]
#[command(name = "generate")]
struct Options {
    /// A name on Hugging Face, or a folder
    #[arg(long, default_value = "openai-community/gpt2")]
    model: String,
    /// The most tokens to add
    #[arg(long, default_value_t = 40)]
    tokens: usize,
    /// How the weights are kept
    #[arg(long, value_enum, default_value_t)]
    weights: Precision,
    prompt: String,
}

fn main() -> ExitCode {
    nd4j_models::report(|| run(Options::parse()))
}

fn run(options: Options) -> Result<()> {
    let model = Model::find(&options.model)?;
    let gpt2 = Gpt2::load(&model, options.weights)?;
    let tokenizer = Tokenizer::load(&model)?;
    let mut prompt = tokenizer.encode(&options.prompt)?;
    if prompt.is_empty() {
        prompt.push(gpt2.end_token().context("the prompt is empty")?);
    }

    let (tokens, mut out) = (gpt2.greedy(&prompt, options.tokens)?, stdout());
    let mut show = |text: &str| out.write_all(text.as_bytes()).and_then(|()| out.flush());
    show(&options.prompt)?;
    let mut decode = tokenizer.decoder(&prompt);
    for token in tokens {
        let token = token?;
        if Some(token) == gpt2.end_token() {
            break;
        }
        show(&decode(token)?)?;
    }
    Ok(show("\n")?)
}
