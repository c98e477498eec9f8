//! GPT-2, with a cache of keys and values.

use anyhow::{Result, ensure};
use nd4j_cpu::prelude::*;
use serde::Deserialize;

use crate::layers::{
    Activation, Checkpoint, LayerNorm, Linear, activation, check_heads, join_heads, split_heads,
};
use crate::{Model, Precision};

#[derive(Debug, Deserialize)]
struct Config {
    vocab_size: usize,
    n_positions: usize,
    n_embd: usize,
    n_inner: Option<usize>,
    n_layer: usize,
    n_head: usize,
    activation_function: String,
    layer_norm_epsilon: f64,
    eos_token_id: Option<u32>,
    scale_attn_weights: Option<bool>,
    scale_attn_by_inverse_layer_idx: Option<bool>,
    tie_word_embeddings: Option<bool>,
}

#[derive(Debug)]
struct Block {
    first_norm: LayerNorm,
    attend: Linear,
    scale: f64,
    mix: Linear,
    second_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
}

/// A language model of the GPT-2 family.
#[derive(Debug)]
pub struct Gpt2 {
    config: Config,
    words: Array<f32>,
    positions: Array<f32>,
    blocks: Vec<Block>,
    norm: LayerNorm,
    head: Linear,
    activation: Activation,
}

/// The keys and the values of the tokens that a [`Gpt2`] has read.
#[derive(Debug)]
pub struct Memory {
    /// By layer, key or value, batch, head, token and element.
    all: Array<f32>,
    tokens: usize,
}

impl Gpt2 {
    /// # Errors
    /// The model is of another architecture, or a file or a tensor is missing.
    pub fn load(model: &Model, precision: Precision) -> Result<Self> {
        model.architecture("model_type", &["gpt2"])?;
        let config: Config = model.config()?;
        let (width, epsilon) = (config.n_embd, config.layer_norm_epsilon);
        check_heads(width, config.n_head)?;
        let (activation, file) =
            (activation(&config.activation_function)?, Checkpoint::open(model, "wte.weight")?);
        let words = file.get("wte.weight", &[config.vocab_size, width])?;
        let inner = config.n_inner.unwrap_or(4 * width);

        let block = |number: usize| {
            // This family stores a column for each output.
            let linear = |name: &str, inputs, outputs| {
                let (weight, bias) =
                    file.affine(&format!("h.{number}.{name}"), [inputs, outputs], outputs)?;
                Linear::new((weight.into_t(), bias), precision)
            };
            let length =
                if config.scale_attn_weights == Some(false) { 1 } else { width / config.n_head };
            let depth =
                if config.scale_attn_by_inverse_layer_idx == Some(true) { number + 1 } else { 1 };
            Ok(Block {
                first_norm: file.layer_norm(&format!("h.{number}.ln_1"), width, epsilon)?,
                attend: linear("attn.c_attn", width, 3 * width)?,
                scale: 1.0 / (length as f64).sqrt() / depth as f64,
                mix: linear("attn.c_proj", width, width)?,
                second_norm: file.layer_norm(&format!("h.{number}.ln_2"), width, epsilon)?,
                widen: linear("mlp.c_fc", width, inner)?,
                narrow: linear("mlp.c_proj", inner, width)?,
            })
        };
        let head = match config.tie_word_embeddings {
            Some(false) => file.get("lm_head.weight", words.shape())?,
            _ => words.clone(),
        };
        Ok(Self {
            positions: file.get("wpe.weight", &[config.n_positions, width])?,
            blocks: (0..config.n_layer).map(block).collect::<Result<_>>()?,
            norm: file.layer_norm("ln_f", width, epsilon)?,
            head: Linear::new((head, Array::scalar(0.0)), precision)?,
            words,
            activation,
            config,
        })
    }

    /// The token between two texts.
    pub fn end_token(&self) -> Option<u32> {
        self.config.eos_token_id
    }

    /// Room for so many `tokens`.
    ///
    /// # Errors
    /// They are more than the model has positions for.
    pub fn memory(&self, tokens: usize) -> Result<Memory> {
        let Config { n_positions, n_embd, n_layer, n_head, .. } = self.config;
        ensure!(
            tokens <= n_positions,
            "the prompt and its continuation have {tokens} tokens, and the model takes at most {n_positions}"
        );
        Ok(Memory {
            all: Array::zeros([n_layer, 2, 1, n_head, tokens, n_embd / n_head])?,
            tokens: 0,
        })
    }

    /// Reads more `tokens`, and gives the logits of the one that follows.
    ///
    /// # Errors
    /// There are none, one is unknown, or the memory has no room for them.
    pub fn read(&self, tokens: &[u32], memory: &mut Memory) -> Result<Array<f32>> {
        let (past, end) = (memory.tokens, memory.tokens + tokens.len());
        ensure!(
            past < end && end <= memory.all.shape()[4],
            "cannot read {} tokens after {past}",
            tokens.len()
        );
        let mut x = (self.words.embedding(tokens)? + self.positions.slice(s![past..end])?)
            .into_expanded_dims(0)?;
        for (layer, block) in self.blocks.iter().enumerate() {
            let all = block.attend.apply(&block.first_norm.apply(&x)?)?;
            let [queries, keys, values] = split_heads(&all, self.config.n_head)?;
            memory.all.slice_mut(s![layer, 0, .., .., past..end])?.assign(keys)?;
            memory.all.slice_mut(s![layer, 1, .., .., past..end])?.assign(values)?;
            let seen = |part: usize| memory.all.slice(s![layer, part, .., .., ..end]);
            let attended = queries.attention(
                &seen(0)?,
                &seen(1)?,
                Attention::new().causal(past).scale(block.scale),
            )?;
            x += block.mix.apply(&join_heads(attended)?)?;
            let inner = block.widen.apply(&block.second_norm.apply(&x)?)?;
            x += block.narrow.apply(&(self.activation)(inner.into_expr()).eval()?)?;
        }
        memory.tokens = end;
        self.head.apply(&self.norm.apply(&x.into_slice(s![0, -1])?)?)
    }

    /// The likeliest token after the `prompt`, and so on for `count` in all.
    ///
    /// # Errors
    /// The prompt and so many tokens are more than the model has positions for.
    pub fn greedy(
        &self,
        prompt: &[u32],
        count: usize,
    ) -> Result<impl Iterator<Item = Result<u32>>> {
        let (mut memory, mut unread) =
            (self.memory(prompt.len().saturating_add(count))?, prompt.to_vec());
        Ok((0..count).map(move |_| {
            unread = vec![self.read(&unread, &mut memory)?.argmax()? as u32];
            Ok(unread[0])
        }))
    }
}
