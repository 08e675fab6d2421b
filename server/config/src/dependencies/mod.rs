//! The direct dependencies that a manifest declares. Lock files say what those bring in, and are not read.

mod dependency;
mod jvm;
mod python;

use std::sync::Arc;

use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::Text;
use uphold_syntax::languages::{file_name, folder_of};

pub use self::dependency::{Dependency, Ecosystem, Manifest};
use super::{Tree, formats};

/// Folders whose manifests describe other people's packages, or the input of tests.
const FOREIGN: [&str; 7] =
    ["node_modules", "vendor", "third_party", "site-packages", "testdata", "fixtures", "__fixtures__"];

type Found = Vec<(String, u32)>;

enum Reader {
    Tree(fn(&Tree) -> Found),
    Text(fn(&Text) -> Result<Found, String>),
    SetupScript,
}

/// Whether a file lies in a folder that holds other people's packages, or the input of tests.
pub fn is_foreign(path: &str) -> bool {
    folder_of(path).split('/').any(|folder| FOREIGN.contains(&folder))
}

/// `None` for a file that is no manifest.
pub fn read(view: &View<'_>, file: FileId) -> Option<Arc<Manifest>> {
    let path = view.program.path(file);
    let (ecosystem, reader) = reader(path).filter(|_| !is_foreign(path))?;
    Some(view.memo(("declared dependencies", file), || {
        let found = match reader {
            Reader::Tree(read) => read((*super::read(view, file)).as_ref().map_err(|fault| fault.reason.clone())?),
            Reader::Text(read) => read(view.text(file).map_err(ToString::to_string)?)?,
            Reader::SetupScript => python::setup_script(view, view.module(file).map_err(ToString::to_string)?),
        };
        Ok(found.into_iter().map(|(name, line)| Dependency { ecosystem, name, line }).collect())
    }))
}

fn reader(path: &str) -> Option<(Ecosystem, Reader)> {
    let name = file_name(path);
    Some(match name {
        "package.json" => (Ecosystem::Exact, Reader::Tree(npm)),
        "composer.json" => (Ecosystem::Exact, Reader::Tree(|tree| keys(tree, &["require", "require-dev"]))),
        "pubspec.yaml" => (Ecosystem::Exact, Reader::Tree(|tree| keys(tree, &["dependencies", "dev_dependencies"]))),
        "vcpkg.json" => (Ecosystem::Exact, Reader::Tree(vcpkg)),
        "Gemfile" => (Ecosystem::Exact, Reader::Text(gems)),
        _ if name.ends_with(".gemspec") => (Ecosystem::Exact, Reader::Text(gems)),
        "Cargo.toml" => (Ecosystem::Cargo, Reader::Tree(cargo)),
        "go.mod" => (Ecosystem::Go, Reader::Text(go)),
        "pyproject.toml" => (Ecosystem::Python, Reader::Tree(python::project)),
        "setup.cfg" => (Ecosystem::Python, Reader::Tree(python::setup_config)),
        "tox.ini" => (Ecosystem::Python, Reader::Tree(python::tox)),
        "setup.py" => (Ecosystem::Python, Reader::SetupScript),
        "environment.yml" | "environment.yaml" => (Ecosystem::Python, Reader::Tree(python::conda)),
        "Pipfile" => (Ecosystem::Python, Reader::Text(pipfile)),
        "pom.xml" => (Ecosystem::Maven, Reader::Tree(jvm::maven)),
        _ if name.ends_with(".gradle") || name.ends_with(".gradle.kts") => {
            (Ecosystem::Maven, Reader::Tree(jvm::gradle))
        }
        _ if name.ends_with(".versions.toml") => (Ecosystem::Maven, Reader::Tree(jvm::catalog)),
        "packages.config" => (Ecosystem::NuGet, Reader::Text(nuget)),
        _ if name.ends_with(".csproj") || (name.starts_with("Directory.") && name.ends_with(".props")) => {
            (Ecosystem::NuGet, Reader::Text(nuget))
        }
        "conanfile.txt" => (Ecosystem::Exact, Reader::Text(conan)),
        _ if python::is_requirements(path) => (Ecosystem::Python, Reader::Text(python::requirements)),
        _ => return None,
    })
}

/// The entries of the tables that have these names.
fn entries<'t>(tree: &'t Tree, tables: &[&str]) -> impl Iterator<Item = &'t (String, Tree)> {
    tables.iter().filter_map(|table| tree.get(table)).flat_map(Tree::entries)
}

fn keys(tree: &Tree, tables: &[&str]) -> Found {
    entries(tree, tables).map(|(name, value)| (name.clone(), value.line)).collect()
}

fn npm(tree: &Tree) -> Found {
    let tables = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
    let named = |(name, value): &(String, Tree)| {
        let aliased = value.text().and_then(|version| version.strip_prefix("npm:"));
        let real = aliased.map(|it| it.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(it, |it| it.0));
        (real.unwrap_or(name).to_owned(), value.line)
    };
    entries(tree, &tables).map(named).collect()
}

fn cargo(tree: &Tree) -> Found {
    let targets = entries(tree, &["target"]).map(|(_, target)| target);
    let holders = [tree].into_iter().chain(tree.get("workspace")).chain(targets);
    let declared = holders.flat_map(|it| entries(it, &["dependencies", "dev-dependencies", "build-dependencies"]));
    declared.map(|(name, value)| (value.text_at("package").unwrap_or(name).to_owned(), value.line)).collect()
}

fn vcpkg(tree: &Tree) -> Found {
    let items = tree.get("dependencies").into_iter().flat_map(Tree::items);
    items.filter_map(|item| Some((item.text().or(item.text_at("name"))?.to_owned(), item.line))).collect()
}

/// The packages and assemblies that a project of .NET refers to.
fn nuget(text: &Text) -> Result<Found, String> {
    const ELEMENTS: [&str; 5] =
        ["PackageReference", "PackageVersion", "GlobalPackageReference", "Reference", "package"];
    let document = roxmltree::Document::parse(text.as_str()).map_err(|error| error.to_string())?;
    let named = |element: roxmltree::Node<'_, '_>| {
        let name = element.attribute("Include").or(element.attribute("id"))?.split(',').next()?;
        Some((name.to_owned(), text.line_of(element.range().start as u32)))
    };
    Ok(document.descendants().filter(|it| ELEMENTS.contains(&it.tag_name().name())).filter_map(named).collect())
}

/// The `name/version` lines of the sections that require something.
fn conan(text: &Text) -> Result<Found, String> {
    let (mut found, mut is_required) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.as_str().lines().map(str::trim)) {
        if line.starts_with('[') {
            is_required = line.ends_with("requires]");
        } else if let Some((name, _)) = line.split_once('/').filter(|_| is_required && !line.starts_with('#')) {
            found.push((name.to_owned(), number));
        }
    }
    Ok(found)
}

fn pipfile(text: &Text) -> Result<Found, String> {
    Ok(keys(&formats::toml(text).map_err(|fault| fault.reason)?, &["packages", "dev-packages"]))
}

fn gems(text: &Text) -> Result<Found, String> {
    let gem = |(number, line): (u32, &str)| {
        let (call, arguments) = line.trim_start().split_once(['"', '\''])?;
        let call = call.trim_end_matches([' ', '(']);
        let declares = call == "gem" || (call.ends_with("_dependency") && !call.starts_with('#'));
        Some((arguments.split(['"', '\'']).next().filter(|_| declares)?.to_owned(), number))
    };
    Ok((1..).zip(text.as_str().lines()).filter_map(gem).collect())
}

/// The `require` lines that are not indirect, and what `replace` puts in a module's place.
fn go(text: &Text) -> Result<Found, String> {
    let (mut found, mut block) = (Vec::new(), None);
    for (number, line) in (1..).zip(text.as_str().lines()) {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let words = code.split(|each: char| each.is_whitespace() || each == '(').filter(|word| !word.is_empty());
        let words: Vec<&str> = block.into_iter().chain(words).map(|word| word.trim_matches('"')).collect();
        match words[..] {
            [verb] if code.trim_end().ends_with('(') => block = Some(verb),
            [_, ")"] => block = None,
            ["require", module, _] if !comment.trim().starts_with("indirect") => {
                found.push((module.to_owned(), number))
            }
            ["replace", .., "=>", module, _] => found.push((module.to_owned(), number)),
            _ => {}
        }
    }
    block.map_or(Ok(found), |verb| Err(format!("the `{verb}` block is never closed")))
}

#[cfg(test)]
mod tests;
