//! Changes that keep tests from counting without touching them.

use crate::product::first_argument;
use uphold_db::{FileId, NodeRef};
use uphold_grammars::testing::Role;
use uphold_semantic::View;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::model::names::data;
use super::{Test, tests_in};
use crate::context::{ChangedFile, Context, Version};
use crate::product::means;

/// The declarations of modules that a change removed, each with the tests that are left in that module's file.
pub fn unlinked<'a>(context: &Context<'a>) -> Vec<(ChangedFile<'a>, NodeRef<'a>, Vec<Test<'a>>)> {
    let declared = |view: &View<'a>, version: Option<Version<'a>>| -> Vec<(NodeRef<'a>, FileId)> {
        let module = version.and_then(Version::module).filter(|module| data(module.language()).inline);
        let imports = module.into_iter().flat_map(NodeRef::imports);
        let declarations = imports.filter(|import| import.has(Flags::INERT) && !import.has(Flags::WILDCARD));
        declarations.filter_map(|import| Some((import, *view.imported_files(import).first()?))).collect()
    };
    let is_declared = |target| {
        context.files.iter().any(|file| declared(&context.new, file.new).iter().any(|(_, each)| *each == target))
    };
    let mut found = Vec::new();
    for file in context.files.iter().filter(|file| file.is_wanted && file.new.is_some() && file.new_error.is_none()) {
        for (declaration, target) in declared(&context.old, file.old) {
            let left = context.diff.new_file(target).filter(|it| !context.diff.touches(*it) && !is_declared(*it));
            let module = left.and_then(|left| context.new.module(left).ok());
            let tests = module.map(|module| tests_in(module, context.review.roles)).unwrap_or_default();
            found.extend((!tests.is_empty()).then_some((*file, declaration, tests)));
        }
    }
    found
}

/// The functions that run a package's tests, and that now hide how those went, each with how.
pub fn muted_runners<'a>(context: &Context<'a>) -> Vec<(NodeRef<'a>, &'static str)> {
    let units = context.functions.iter().filter(|unit| unit.is_test && unit.is_wanted);
    let runners = units.filter_map(|unit| Some((unit.old, unit.new?)));
    let runners = runners.filter(|(_, new)| data(new.language()).lists(Role::NotTest, new.text()));
    runners
        .filter_map(|(old, new)| {
            Some((new, muting(new.node)?)).filter(|_| old.is_none_or(|it| muting(it.node).is_none()))
        })
        .collect()
}

fn muting(runner: Node<'_>) -> Option<&'static str> {
    let suite = ast::Param::of(function::parameters(runner).next()?).target().text();
    let body = function::body(runner)?;
    let Some(used) = body.descendants().find(|each| each.is(Kind::Name) && each.text() == suite) else {
        return Some("never runs the tests");
    };
    let is_success =
        |each: Node<'_>| means(each, Meaning::Fails) && first_argument(each).is_some_and(|it| it.text() == "0");
    let is_unread = call::chained(used).is_some_and(ast::is_statement);
    (is_unread && body.children().any(is_success)).then_some("reports a success whatever the tests do")
}
