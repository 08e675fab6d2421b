//! TOML that is compiled in, and read when it is first needed.

use std::sync::OnceLock;

use serde::de::DeserializeOwned;

#[derive(Debug)]
pub(crate) struct Deferred<T> {
    text: &'static str,
    value: OnceLock<T>,
}

impl<T> Deferred<T> {
    pub fn new(text: &'static str) -> Self {
        Deferred { text, value: OnceLock::new() }
    }
}

impl<T: DeserializeOwned> Deferred<T> {
    pub fn get(&self) -> &T {
        self.value.get_or_init(|| read(self.text))
    }
}

impl<T> Default for Deferred<T> {
    fn default() -> Self {
        Deferred::new("")
    }
}

pub(crate) fn read<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the data is compiled in, and tests read it")
}
