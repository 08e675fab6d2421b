//! `uphold routes`

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use uphold_db::RepoPath;
use uphold_semantic::routes::{Certainty, Middleware, Route};
use uphold_semantic::{Program, View};
use uphold_syntax::Kind;
use uphold_syntax::ast::function;
use uphold_workspace::ChangeRequest;

use super::current_repository;
use super::shared::Format;
use crate::output::escape;
use crate::terminal;

const NOTHING: &str =
    "Found no route. docs/routes.md, in the repository of Uphold, lists the frameworks that it reads.\n";

#[derive(clap::Args)]
pub struct Arguments {
    /// How to print the routes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
pub struct Document {
    schema: u32,
    pub routes: Vec<Listed>,
}

#[derive(Serialize)]
pub struct Listed {
    /// `*` for all methods.
    method: &'static str,
    pub route: String,
    /// Of the handler, or else of the declaration.
    path: RepoPath,
    line: u32,
    handler: Option<String>,
    before: Vec<String>,
    /// Why not all is known of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    unknown: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let state = current_repository()?.states(&ChangeRequest::default())?.new;
    let document = Document::of(&Program::new(&state, None, None));
    terminal::print_raw(&match arguments.format {
        Format::Json => escape::json(&document)?,
        Format::Text if document.routes.is_empty() => NOTHING.to_owned(),
        Format::Text => document.text(),
    })?;
    Ok(ExitCode::SUCCESS)
}

impl Document {
    pub fn of(program: &Program) -> Document {
        let view = program.view();
        Document { schema: 1, routes: view.routes().iter().map(|route| Listed::of(&view, route)).collect() }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for Listed { method, route, path, line, handler, before, unknown } in &self.routes {
            let handler = handler.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
            let mut lines = vec![format!("{method:<7} {route}  {handler}{path}:{line}")];
            lines.extend((!before.is_empty()).then(|| format!("        after {}", before.join(", "))));
            lines.extend(unknown.iter().map(|cause| format!("        unknown: {cause}")));
            lines.iter().for_each(|each| _ = writeln!(text, "{}", escape::visible(each)));
        }
        text
    }
}

impl Listed {
    fn of(view: &View<'_>, route: &Route) -> Listed {
        let site = view.code(route.site());
        let is_declaration = matches!(site.kind(), Kind::Function | Kind::Class);
        let location = if is_declaration { site.name_location() } else { site.location() };
        let is_named = route.handler.is_some() && function::name(site.node).is_some();
        Listed {
            method: route.method.unwrap_or("*"),
            route: route.path.clone(),
            path: location.path,
            line: location.line,
            handler: is_named.then(|| function::label(site.node)),
            before: route.before.iter().map(describe).collect(),
            unknown: route.doubt.map(|doubt| doubt.to_string()),
        }
    }
}

fn describe(middleware: &Middleware) -> String {
    match middleware.certainty {
        Certainty::Sure => middleware.name.clone(),
        Certainty::Unknown => format!("{} (perhaps)", middleware.name),
        Certainty::Conditional => format!("{} (under a condition)", middleware.name),
    }
}
