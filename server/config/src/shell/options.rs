//! The options that make a script stop at a failure.

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Whether `-e` is on or off. `None` until the script says.
    pub errexit: Option<bool>,
    pub pipefail: bool,
    /// A trap or another file may stop the script at a failure.
    pub may_stop: bool,
}

impl Options {
    /// Takes in the flags of `set`, or of the shell itself.
    pub fn set(&mut self, flags: &[String]) {
        self.errexit = switch(flags, Some('e'), "errexit").or(self.errexit);
        self.pipefail = switch(flags, None, "pipefail").unwrap_or(self.pipefail);
    }

    /// Any other file than that of an environment may set the options.
    pub fn source(&mut self, file: &str) {
        if !file.ends_with("activate") && !file.ends_with(".env") {
            (self.may_stop, self.pipefail) = (true, true);
        }
    }
}

/// What some flags say last of an option: `-e` and `-o errexit` turn it on, and a `+` turns it off.
fn switch(flags: &[String], letter: Option<char>, name: &str) -> Option<bool> {
    let says = |(position, flag): (usize, &String)| {
        let letters = flag.strip_prefix(['-', '+']).filter(|letters| !letters.starts_with('-'))?;
        let is_named = letters.ends_with('o') && flags.get(position + 1).is_some_and(|next| next == name);
        (is_named || letter.is_some_and(|letter| letters.contains(letter))).then(|| flag.starts_with('-'))
    };
    flags.iter().enumerate().rev().find_map(says)
}
