//! The shapes, words and file names of `secrets.toml`, which says what each list is for.

use std::sync::LazyLock;

use serde::Deserialize;

pub static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(include_str!("secrets.toml")).expect("the data is compiled in, and tests read it"));

#[derive(Deserialize)]
pub struct Vocabulary {
    pub shapes: Shapes,
    pub names: Names,
    pub values: Values,
    pub files: Files,
    pub credible: Credible,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Credible {
    pub placeholders: Vec<String>,
    pub public_names: Vec<String>,
    pub public_files: Vec<String>,
    pub takers: Vec<String>,
}

#[derive(Deserialize)]
pub struct Shapes {
    pub tokens: Vec<Tokens>,
    pub hosts: Vec<String>,
    pub digests: Vec<String>,
}

#[derive(Deserialize)]
pub struct Tokens {
    pub length: usize,
    pub prefixes: Vec<String>,
}

#[derive(Deserialize)]
pub struct Names {
    pub certain: Vec<String>,
    pub likely: Vec<String>,
    pub abbreviations: Vec<String>,
    pub keys: Vec<String>,
    pub endings: Vec<String>,
    pub readers: Vec<String>,
    pub logins: Vec<String>,
    pub accounts: Vec<String>,
}

#[derive(Deserialize)]
pub struct Values {
    pub operators: Vec<String>,
    pub wrappers: Vec<String>,
    pub placeholders: Vec<String>,
    pub constants: Vec<String>,
}

#[derive(Deserialize)]
pub struct Files {
    pub keys: Vec<String>,
    pub values: Vec<String>,
    pub examples: Vec<String>,
    pub settings: Vec<String>,
}
