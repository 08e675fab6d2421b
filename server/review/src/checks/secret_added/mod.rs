//! `secret-added`: a credential that is written into the repository, or to a log.

mod logged;

use uphold_db::Location;
use uphold_engine::Finding;
use uphold_secrets::credentials;
use uphold_syntax::ast::function;
use uphold_syntax::{Node, Span};

use crate::context::{ChangedFile, Context, Version};
use crate::findings::{Details, by_cause};
use crate::table::is_sample;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "secret-added",
    what: "A file of any kind gains a private key, a vendor's token, an address with a password, or a literal that looks \
        like a credential and is named as one. No output repeats the value. New code that hands a logger a variable \
        which is named as a password, a key or an access token counts too.\n\n\
        It stays quiet about tests, example files, placeholders, names of variables, checksums, keys that are meant to be \
        public, and a value that only moved.",
    why: "Whoever can read the repository, or any copy of its history, can use the credential.",
    example: Example {
        before: &[("mail.py", "API_KEY = environ[\"POSTAL_API_KEY\"]\n")],
        after: &[("mail.py", "API_KEY = \"q7Zr2mVx9KdT4bLw8NcY\"\n")],
    },
    cannot_see: "A password that is made of plain words, a secret that is encoded or pieced together, whether a \
        value is live, and a credential that reaches a log inside an object or under another name.",
    run,
};

fn run(context: &Context<'_>) -> Vec<Finding> {
    let files = context.files.iter().filter(|file| file.is_wanted && !file.is_test && !is_sample(file.path));
    let written = files.flat_map(|file| added(context, file).into_iter().map(|finding| (file.path, finding)));
    [by_cause(written), by_cause(logged::find(context))].concat()
}

fn added(context: &Context<'_>, file: &ChangedFile<'_>) -> Vec<Finding> {
    /// Each value costs a search of the change.
    const MOST: usize = 200;
    let Some(text) = file.new.and_then(Version::text) else { return Vec::new() };
    // A value may stand on the line after its name.
    let found = file.edited_spans(context.diff).into_iter().flat_map(|edited| {
        let start = text.line_span(text.line_of(edited.start).saturating_sub(1).max(1)).start;
        let found = credentials(text.slice(Span { start, ..edited }), file.path).into_iter();
        found.map(move |range| Span { start: start + range.start as u32, end: start + range.end as u32 })
    });
    let is_in_test = |span: Span| {
        let mut nodes = file.new_module().into_iter().flat_map(|module| module.node.descendants());
        nodes.rfind(|node: &Node<'_>| node.span().contains(span)).is_some_and(function::is_test_only)
    };
    let has_moved = |span: Span| context.files.iter().any(|file| file.old_text().contains(text.slice(span)));
    let new = found.take(MOST).filter(|span| !has_moved(*span) && !is_in_test(*span));
    let finding = |span| {
        CHECK
            .finding(Location::new(file.path, text, span), "a credential is written here as a literal")
            .help("Read it from the environment or a secret store. If it is real and was ever pushed, revoke it.")
    };
    new.map(finding).collect()
}
