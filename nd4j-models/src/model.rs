//! Finding a model's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use nd4j_cpu::io::safetensors::SafeTensors;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

/// A folder, or a repository on Hugging Face whose files are downloaded when they are first needed.
#[derive(Debug)]
pub struct Model {
    folder: PathBuf,
    repository: Option<String>,
}

impl Model {
    /// The folder of this name if there is one, and otherwise the repository. Downloads are kept in `nd4j` under
    /// `HF_HOME`, or else under `~/.cache/huggingface`. `HF_ENDPOINT` and `HF_TOKEN` have their usual meanings.
    ///
    /// # Errors
    /// The name is of neither kind.
    pub fn find(name: &str) -> Result<Self> {
        if Path::new(name).is_dir() {
            return Ok(Self { folder: name.into(), repository: None });
        }
        ensure!(
            name.split('/').count() <= 2 && name.split('/').all(is_plain),
            "`{name}` is neither a folder nor a name on Hugging Face"
        );
        let home = env::var_os("HF_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cache/huggingface")));
        let folder = home
            .context("there is no home folder for downloads: set HF_HOME")?
            .join("nd4j")
            .join(name);
        Ok(Self { folder, repository: Some(name.into()) })
    }

    /// Whether it comes from Hugging Face.
    pub fn is_remote(&self) -> bool {
        self.repository.is_some()
    }

    /// The path of one of its files.
    ///
    /// # Errors
    /// It has no such file, or the download failed.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        self.optional(name)?.with_context(|| self.lacks(name))
    }

    /// Its `config.json`.
    ///
    /// # Errors
    /// That is missing, or lacks a field.
    pub fn config<T: DeserializeOwned>(&self) -> Result<T> {
        json(&self.file("config.json")?)
    }

    /// The value of the configuration's `key` that names the architecture, which must be a `known` one.
    pub(crate) fn architecture(&self, key: &str, known: &[&str]) -> Result<String> {
        let config: Value = self.config()?;
        match [key, "model_type", "architecture"].iter().find_map(|key| config[key].as_str()) {
            Some(name) if known.contains(&name) => Ok(name.into()),
            name => bail!(
                "the architecture `{}` is not supported here: only {} are",
                name.unwrap_or("unnamed"),
                known.join(", ")
            ),
        }
    }

    pub(crate) fn tensors(&self) -> Result<SafeTensors> {
        if let Some(whole) = self.optional("model.safetensors")? {
            return Ok(SafeTensors::open(whole)?);
        }
        let index = self
            .optional("model.safetensors.index.json")?
            .with_context(|| self.lacks("model.safetensors"))?;
        let contents: Value = json(&index)?;
        let shards = contents["weight_map"]
            .as_object()
            .into_iter()
            .flat_map(|all| all.values().filter_map(Value::as_str));
        BTreeSet::from_iter(shards).into_iter().try_for_each(|shard| self.file(shard).map(drop))?;
        Ok(SafeTensors::open(index)?)
    }

    fn lacks(&self, name: &str) -> String {
        match &self.repository {
            Some(repository) => format!(
                "there is no folder `{repository}`, and Hugging Face has no {name} for that name"
            ),
            None => format!("{} has no {name}", self.folder.display()),
        }
    }

    fn optional(&self, name: &str) -> Result<Option<PathBuf>> {
        ensure!(is_plain(name), "`{name}` is not the name of a file");
        let path = self.folder.join(name);
        if let Some(repository) = self.repository.as_ref().filter(|_| !path.exists()) {
            let hub = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
            let url = format!("{}/{repository}/resolve/main/{name}", hub.trim_end_matches('/'));
            download(&url, &path).with_context(|| format!("downloading {url}"))?;
        }
        Ok(path.exists().then_some(path))
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("reading {}", path.display()))
}

/// Writes the whole file, or nothing where the server has none.
fn download(url: &str, path: &Path) -> Result<()> {
    let roots = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let mut request = ureq::Agent::config_builder().tls_config(roots).build().new_agent().get(url);
    if let Ok(token) = env::var("HF_TOKEN") {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let body = match request.call() {
        Err(ureq::Error::StatusCode(404)) => return Ok(()),
        Err(ureq::Error::StatusCode(401 | 403)) => {
            bail!("there is no such model, or it needs an HF_TOKEN")
        }
        response => response?.into_body(),
    };
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")?;
    let name = path.file_name().unwrap_or_default().display().to_string();
    let bar =
        ProgressBar::new(body.content_length().unwrap_or(0)).with_style(style).with_message(name);
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    let mut bytes = bar.wrap_read(body.into_reader());
    Ok(nd4j_cpu::io::write_atomically(path, |file| Ok(io::copy(&mut bytes, file).map(drop)?))?)
}
