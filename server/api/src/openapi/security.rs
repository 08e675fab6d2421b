//! The credentials that an operation asks for.

use smol_str::format_smolstr;

use super::Lowerer;
use super::document::Node;
use crate::model::Access;

impl<'d> Lowerer<'d> {
    pub(super) fn access(&mut self, root: Node<'d>, operation: Node<'d>) -> Vec<Access> {
        let listed = operation.get("security").or(root.get("security"));
        let mut ways = Vec::from_iter(listed.into_iter().flat_map(Node::items).map(|way| self.way_in(root, way)));
        if ways.is_empty() {
            ways.push(Access { credentials: [].into(), places: Vec::new() });
        }
        ways.iter_mut().for_each(|way| way.places.extend(listed.map(Node::place)));
        ways
    }

    fn way_in(&mut self, root: Node<'d>, requirement: Node<'d>) -> Access {
        let mut access = Access { credentials: [].into(), places: Vec::new() };
        for (name, scopes) in requirement.entries() {
            let scheme = self.scheme(root, name);
            let credential = scheme.map_or_else(|| format!("`{name}`"), sent_for);
            for scope in scopes.items() {
                let name = scope.text().unwrap_or_default();
                access.credentials.insert(format_smolstr!("the scope `{name}` of {credential}"));
                access.places.push(scope.place());
            }
            access.credentials.insert(credential.into());
            access.places.push(scopes.place());
            let decisive = ["type", "scheme", "in", "name"].map(|key| scheme?.get(key));
            access.places.extend(decisive.into_iter().flatten().map(Node::place));
        }
        access
    }

    fn scheme(&mut self, root: Node<'d>, name: &str) -> Option<Node<'d>> {
        let mut path = ["components", "securitySchemes", name].into_iter();
        path.try_fold(root, |node, key| self.resolve(node.get(key)?))
    }
}

/// What a client sends. The name of a scheme is free.
fn sent_for(scheme: Node<'_>) -> String {
    let text = |key| scheme.text_at(key).unwrap_or_default();
    match (text("type"), text("in")) {
        ("apiKey", "header") => format!("a key in the header `{}`", text("name").to_lowercase()),
        ("apiKey", location) => format!("a key in the {location} parameter `{}`", text("name")),
        ("http", _) => format!("HTTP {} authentication", text("scheme").to_lowercase()),
        (kind, _) => format!("`{kind}` credentials"),
    }
}
