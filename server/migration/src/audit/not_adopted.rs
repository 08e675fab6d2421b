//! `not-adopted`: something adopted is missing, or is imported and never used.

use uphold_contract::Subject;
use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::migration::Use;
use uphold_grammars::project::Modules;
use uphold_semantic::words::{Vocabulary, words};
use uphold_syntax::ast::{self, assignment};
use uphold_syntax::{Extensions, Flags, Kind, Node, Span};

use super::api::conventions;
use crate::MigrationContext;
use crate::names::{folded, stem};

/// The last words of traits that are imported for their methods, which do not show where they come from.
const TRAITS: Vocabulary = Vocabulary(
    "ext itertools rng random digest engine colorize datelike timelike buf mut read write row iterator err stylize trait",
);
/// Words in the names of modules that do their work by being loaded.
const SELF_REGISTERING: Vocabulary = Vocabulary(
    "driver stdlib sqlite mysql postgres pq pprof embed autoload automaxprocs tzdata register polyfill css config setup",
);

pub fn findings(context: &MigrationContext<'_>) -> Vec<Finding> {
    let terms = context.migration.adopted().zip(&context.adoptions);
    terms.filter_map(|((term, subject), (_, uses))| finding(context, term, subject, uses)).collect()
}

fn finding(context: &MigrationContext<'_>, term: usize, subject: &Subject, uses: &[Use]) -> Option<Finding> {
    let view = context.diff.new.view();
    let counts = |each: &Use| match subject {
        Subject::Files(_) => !context.is_retired(context.diff.new, each.file),
        Subject::Import { .. } => each.code.iter().any(|place| is_used(context, view.code(*place))),
        _ => each.doubt.is_none(),
    };
    if uses.iter().any(counts) {
        return None;
    }
    if let Some((each, message)) = uses.iter().find_map(|each| Some((each, each.why_unknown()?))) {
        return Some(context.error(Finding::UNKNOWN, each.location.clone(), message, "have a person check this file"));
    }
    let (message, help) = match (subject, uses.first()) {
        (Subject::Import { module, .. }, Some(first)) => {
            let message = format!("`{module}` is imported and never used");
            let finding = context.migration.finding("not-adopted", Some(term), first.location.clone(), message);
            return Some(Finding { help: Some("do the work with it".to_owned()), ..finding });
        }
        (Subject::Import { module, .. }, None) => {
            (format!("no file in scope imports `{module}`"), "do the work with it")
        }
        (Subject::Files(glob), _) => {
            (format!("no file matches \"{}\"", glob.as_str()), "write the new stack's files there")
        }
        (Subject::Dependency(name), _) => {
            (format!("no manifest declares `{name}`"), "add it to the project's manifest")
        }
        (Subject::Pattern(_), _) => (format!("no code in scope matches {subject}"), "do the work with it"),
    };
    Some(context.at_term("not-adopted", term, message, help))
}

/// The names that an import or a load declares. `None` for code that uses the module where it stands.
fn bound_names(code: NodeRef<'_>) -> Option<Vec<Node<'_>>> {
    let target = match code.kind() {
        Kind::Import if ast::Import::of(code.node).local().is_none() => return Some(Vec::new()),
        Kind::Import => ast::Import::of(code.node).local()?,
        Kind::Load if ast::is_statement(code.node) => return Some(Vec::new()),
        Kind::Load => {
            let holder = code.ancestors().find(|each| !matches!(each.kind(), Kind::Member | Kind::Await))?;
            ast::Let::cast(holder)?.target()
        }
        _ => return None,
    };
    Some(target.descendants().filter(|name| name.is(Kind::Name) && name.text() != "_").collect())
}

fn is_used(context: &MigrationContext<'_>, import: NodeRef<'_>) -> bool {
    let Some(names) = bound_names(import) else { return !is_discarded(import.node) };
    let means_to_pass_on = conventions(import).passes_on_in.as_ref().is_none_or(|it| it == stem(import.path));
    if import.has(Flags::WILDCARD) || (import.has(Flags::PUBLIC) && means_to_pass_on) {
        return true;
    }
    match names.is_empty() {
        true => works_by_being_loaded(context, import),
        false => names.iter().any(|name| is_read(import.at(*name)) || lends_methods(import, name.text())),
    }
}

fn works_by_being_loaded(context: &MigrationContext<'_>, import: NodeRef<'_>) -> bool {
    let view = context.diff.old.view();
    let mut replaced = context.before.iter().flat_map(|(_, uses)| uses).flat_map(|each| &each.code).peekable();
    ast::Import::cast(import.node).and_then(ast::Import::imported).is_some()
        || SELF_REGISTERING.occurs_in(import.text())
        || replaced.peek().is_none()
        || replaced.any(|place| bound_names(view.code(*place)).is_some_and(|names| names.is_empty()))
}

/// Goes by tokens, because the neutral form leaves out casts and type arguments.
fn is_read(name: NodeRef<'_>) -> bool {
    let (root, own) = (name.root(), name.outline.variable(name.node));
    let is_inert = |node: &Node<'_>| match node.kind() {
        Kind::Import => true,
        Kind::Name if node.text() == name.text() => {
            let is_shadowed = name.outline.variable(*node).is_some_and(|it| Some(it) != own && it.is_local());
            node.has(Flags::BINDS) || is_shadowed || is_discarded(*node)
        }
        _ => false,
    };
    let inert: Vec<Span> = root.descendants().filter(is_inert).map(Node::span).collect();
    let tokens = root.node.file().tokens(root.span());
    let Modules { import_keywords, macro_import, .. } = conventions(root);
    let qualifies = |token: &str| matches!(token, "." | "?.") || import_keywords.iter().any(|it| it == token);
    let is_member = |index: usize| index > 0 && qualifies(tokens[index - 1].text);
    let mut mentions = tokens.iter().enumerate().filter(|(index, it)| it.text == name.text() && !is_member(*index));
    tokens.iter().any(|token| Some(token.text) == macro_import.as_deref())
        || mentions.any(|(_, token)| !inert.iter().any(|span| span.contains(token.span)))
}

/// Whether a name stands only to quiet a linter, as in `var _ = pkg.Name` or `void pkg`.
fn is_discarded(name: Node<'_>) -> bool {
    let whole = name.ancestors().take_while(|each| each.is(Kind::Member)).last().unwrap_or(name);
    let is_blank = |holder| assignment(holder).is_some_and(|(target, value)| target.text() == "_" && value == whole);
    ast::is_statement(whole)
        || whole.parent().is_some_and(|holder| is_blank(holder) || (holder.is(Kind::Unary) && holder.text() == "void"))
}

/// Whether a name may be a trait that some method call of the file needs.
fn lends_methods(import: NodeRef<'_>, name: &str) -> bool {
    const STEM: usize = 5;
    let start: String = folded(words(name).last().unwrap_or(name)).chars().take(STEM).collect();
    let mut methods = import.calls().map(|each| ast::call::callee(each.node)).filter(|it| it.is(Kind::Member));
    import.language().data().extensions == Extensions::Anywhere
        && name.starts_with(char::is_uppercase)
        && !matches!(name, "Error" | "Result")
        && methods.any(|method| TRAITS.ends(name) || folded(method.text()).contains(&start))
}
