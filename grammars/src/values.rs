//! What `languages/*/values.toml` says about how a language and its standard library move values.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ValuesData {
    /// A spread in a literal supplies only the fields that the literal does not name.
    pub spread_fills_gaps: bool,
    /// A parameter is a copy of its argument, unless its type starts with one of these.
    pub reference_marks: Vec<String>,
    /// How the name of a method that reads one field starts.
    pub getter_prefixes: Vec<String>,
    /// How the name of a method that stores its arguments in its receiver starts.
    pub setter_prefixes: Vec<String>,
    /// Members that tell how large a value is, and not what it holds.
    pub sizes: Vec<String>,
    /// Those that do so only of a container, being common names for a field too.
    pub list_sizes: Vec<String>,
    /// Members that hold all the fields of their object.
    pub all_fields: Vec<String>,
    /// Generic types whose values are used as those of their first argument.
    pub wrappers: Vec<String>,
    /// The generic type that has the fields of its first argument but for those that it names.
    pub omit: Option<String>,
    /// The generic type that has only the fields that it names.
    pub pick: Option<String>,
    /// The grammar's name for the statement or operator that takes a field out of an object.
    pub delete: Option<String>,
    /// The operator that sends a value into a channel.
    pub send: Option<String>,
    /// The operator that writes a value to the stream at the start of its chain.
    pub stream: Option<String>,
    /// The operator that reads from that stream into a variable.
    pub stream_input: Option<String>,
    /// The parts of a tuple can be read by names too.
    pub named_positions: bool,
    /// An object can be taken apart by the positions of its fields.
    pub fields_by_position: bool,
    /// A loop over a map gives its keys alone.
    pub maps_iterate_keys: bool,
    /// A callback with two parameters gets the key before the item, and not after it.
    pub key_comes_first: bool,
    /// A struct's literal may leave out its fields' names, and inside a collection's literal, its type too.
    pub terse_literals: bool,
    /// A method may be called by the path of its type, with its object as the first argument.
    pub receiver_may_be_argument: bool,
    /// The methods of a generator whose argument becomes the value of its `yield`.
    pub resumes: Vec<String>,
    /// The methods that, with no argument, only call the function which their object stands for.
    pub supplies: Vec<String>,
    /// What stands before a getter's name where it is declared. Without any, getters are not guessed at.
    pub getter_marks: Vec<String>,
    /// The keyword arguments by which a copy or a dump of an object leaves fields out, keeps only some, or replaces some.
    pub omit_keyword: Option<String>,
    pub pick_keyword: Option<String>,
    pub merge_keyword: Option<String>,
    /// Calls and operators by name. One that starts with `.` is a method of any object, and one that ends in `()` has no arguments.
    #[serde(deserialize_with = "by_name")]
    pub calls: HashMap<String, Operation>,
}

/// What a call does with its subject: a method's receiver, or a function's first argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Tells whether the subject has the next operand among its items or keys.
    Contains,
    /// The same, with the subject after what is looked for.
    IsAmong,
    /// Gives the position of the next operand in the subject, or -1.
    Finds,
    /// Tells whether the subject equals the next operand.
    Equals,
    /// Tells something else about the subject, with yes or no.
    Tests,
    /// Tells whether each of the subject's items is in the next operand.
    IsSubset,
    /// The same, the other way round.
    IsSuperset,
    /// Gives the items that are in both operands.
    Intersects,
    /// Gives the subject's items that are not in the next operand.
    Subtracts,
    /// Gives a copy of the subject, with its keyword arguments in the place of those fields.
    Replaces,
    /// Empties the subject.
    Clears,
    /// Gives what the subject holds under the next operand.
    LooksUp,
    /// Takes out of the subject what it holds under the next operand.
    Removes,
    /// Makes a container in memory, whose items are its operands.
    Collects,
    /// Gives the items or fields of its operands again, perhaps in another container or order.
    Repacks,
    /// Makes a map from its operands, which are maps or lists of pairs.
    Indexes,
    /// Cuts text into a list.
    Splits,
    /// Gives the subject's keys.
    Keys,
    /// Gives the subject's items without their keys.
    Values,
    /// Gives a pair for each of the subject's keys and its item.
    Entries,
    /// Gives a pair for each position in the subject and its item.
    Numbers,
    /// Gives tuples of one item from each operand.
    Zips,
    /// Gives the first part of a pair.
    First,
    /// Gives the second part of a pair.
    Second,
    /// Gives the subject's own content, so that a change to the result is one to the subject.
    Borrows,
    /// The same, to a callback.
    Lends,
    /// Gives the two ends of one channel.
    Connects,
    /// Gives one of the subject's items.
    Picks,
    /// Gives the results of a callback for the subject's items.
    Maps,
    /// Gives the subject's items that a callback accepts.
    Filters,
    /// Runs a callback for every item, and drops its results.
    Visits,
    /// Tells whether every item passes a test.
    All,
    /// Tells whether some item passes a test.
    Any,
    /// Tells whether no item passes a test.
    NotAny,
    /// Gives the subject, with an error that is made from the other operands in the place of its own.
    FailsWith,
    /// Calls or binds the subject, a function, with the next operand as its receiver.
    CallsOn,
    /// The same, with the arguments in one list.
    AppliesTo,
    /// Adds the other operands to the subject as items, and gives the longer sequence.
    Extends,
    /// Copies the fields of the other operands into the subject.
    Merges,
    /// Stores the last operand in the subject, under the name that the one before gives.
    Stores,
    /// Writes its operands out as text, with all their fields.
    Renders,
    /// Converts text to a value of a narrower type, and fails on any other text.
    Parses,
    /// Hands its operands to the loop that runs the function.
    Yields,
}

fn by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<HashMap<String, Operation>, D::Error> {
    let mut calls = HashMap::new();
    for (operation, names) in HashMap::<Operation, Vec<String>>::deserialize(deserializer)? {
        for name in names {
            if calls.insert(name.clone(), operation).is_some() {
                return Err(serde::de::Error::custom(format!("{name} is listed twice")));
            }
        }
    }
    Ok(calls)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_language_has_its_table() {
        for language in crate::language::ALL {
            assert!(!language.values().calls.is_empty(), "{}", language.folder);
        }
    }
}
