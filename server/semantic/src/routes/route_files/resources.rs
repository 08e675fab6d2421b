//! The routes that one resource stands for.

use uphold_grammars::route_files::Word;
use uphold_syntax::Kind;
use uphold_syntax::ast::call;

use super::handlers::Controller;
use super::statement::{Statement, text_of};
use super::{Group, Reader};
use crate::routes::path;

#[derive(Clone)]
pub(super) struct Resource {
    pub path: String,
    /// The path of one item.
    pub item: String,
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn resources(&mut self, statement: &Statement<'a>, group: Group<'a>, own_path: Option<String>) {
        let Some((word, declaration)) = statement.declaration else { return };
        let operands = call::arguments(declaration.node).map(|argument| declaration.at(argument));
        let mut names = Vec::from_iter(operands.filter(|it| !statement.is_option(*it) && !it.is(Kind::Function)));
        // Where a resource's name does not imply its controller, that comes second.
        let given = names.pop_if(|_| self.data.class_suffix.is_none()).map(|it| self.controller(it));
        for name in names {
            let name = text_of(self.view, name);
            let mut inner = group.clone();
            // `photos.comments` lies below a photo.
            let (parents, name) = name.rsplit_once('.').unwrap_or(("", name.as_str()));
            for parent in parents.split('.').filter(|parent| !parent.is_empty()) {
                inner.path = path::join(&inner.path, &format!("{parent}/{}", self.parameter(&singular(parent))));
            }
            let implied = Controller::Named(if word == Word::Resource { plural(name) } else { name.to_owned() });
            let own = statement.get(Word::Controller).map(|it| self.controller(it));
            inner.controller = Some(given.clone().or(own).unwrap_or(implied));
            let segment = own_path.as_deref().unwrap_or(name);
            let parameter = statement.get(Word::Parameter).map(|it| text_of(self.view, it)).or(self.data.item.clone());
            let own_path = path::join(&inner.path, segment);
            let base = if inner.is_shallow { path::join(&inner.shallow_path, segment) } else { own_path.clone() };
            let with_parameter = |name: &str| match word {
                Word::Resource => own_path.clone(),
                _ => path::join(&base, &self.parameter(name)),
            };
            let item = with_parameter(&parameter.clone().unwrap_or_else(|| singular(name)));
            inner.path = with_parameter(&format!("{}_{}", singular(name), parameter.unwrap_or_default()));
            let resource = Resource { path: own_path, item };
            self.actions(statement, &resource, &inner);
            inner.resource = Some(resource);
            statement.bodies.iter().for_each(|body| self.visit(*body, &inner));
        }
    }

    /// An action that the controller does not have serves nothing.
    fn actions(&mut self, statement: &Statement<'a>, resource: &Resource, group: &Group<'a>) {
        let Some((word, declaration)) = statement.declaration else { return };
        for (position, action) in self.data.resource_actions.iter().enumerate() {
            // The first action lists the items.
            let is_left_out =
                (word == Word::ApiResources && !action.form.is_empty()) || (word == Word::Resource && position == 0);
            let target = self.target(None, Some(action.name.clone()), "", group);
            if is_left_out || !statement.admits(&action.name) || (target.function.is_none() && target.class.is_some()) {
                continue;
            }
            let path = path::join(if action.item { &resource.item } else { &resource.path }, &action.form);
            for method in &action.http {
                self.add(path::method_named(method), path.clone(), declaration, &target, group);
            }
        }
    }

    fn parameter(&self, name: &str) -> String {
        self.data.parameter.replace("{}", name)
    }
}

/// It only names a parameter, which no pattern depends on.
fn singular(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or(name).replace('-', "_");
    name.strip_suffix("ies")
        .map_or_else(|| name.strip_suffix('s').unwrap_or(&name).to_owned(), |stem| format!("{stem}y"))
}

fn plural(name: &str) -> String {
    match name.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if ["ss", "us", "x", "ch", "sh"].iter().any(|end| name.ends_with(end)) => format!("{name}es"),
        None if name.ends_with('s') => name.to_owned(),
        None => format!("{name}s"),
    }
}
