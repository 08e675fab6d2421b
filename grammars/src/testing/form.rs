//! What assertions, matchers and predicates say.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer};

/// What an assertion says about its operands: the subject, then what is expected of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Equal,
    /// Equal within a tolerance, which may follow.
    Near,
    /// Equal to a number of decimal places, which may follow.
    NearPlaces,
    Truthy,
    True,
    False,
    Null,
    Zero,
    Above,
    AtLeast,
    Contains,
    StartsWith,
    EndsWith,
    Matches,
    Instance,
    Length,
    Empty,
    /// The subject throws. The exception's type, its text or both may follow.
    Raises,
    /// The subject is an error with this text.
    Message,
    MessageContains,
    Called,
    CalledOnce,
    CalledTimes,
    CalledWith,
    CalledOnceWith,
    /// Always passes.
    Pass,
}

/// A form as one name has it. `!name` is negated, and `~name` takes the subject second.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub form: Form,
    pub negated: bool,
    pub swapped: bool,
}

#[derive(Debug, Default)]
pub struct Forms(HashMap<String, Usage>);

impl Forms {
    pub fn get(&self, name: &str) -> Option<Usage> {
        self.0.get(name).copied()
    }
}

impl<'de> Deserialize<'de> for Forms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut forms = HashMap::new();
        for (form, names) in HashMap::<Form, Vec<String>>::deserialize(deserializer)? {
            for name in names {
                let usage = Usage { form, negated: name.starts_with('!'), swapped: name.contains('~') };
                if forms.insert(name.trim_start_matches(['!', '~']).to_owned(), usage).is_some() {
                    return Err(serde::de::Error::custom(format!("{name} is listed twice")));
                }
            }
        }
        Ok(Forms(forms))
    }
}
