//! `uphold routes`. What contracts make of routes is in tests/cases/frameworks.

use serde_json::json;

use crate::support::{Project, each};

const APP: &str = r#"import express from "express";
import { signedIn, audit } from "@acme/sso";
const app = express();
const api = express.Router();
function show(req, res) { res.json(req.params); }
api.use(signedIn);
if (process.env.AUDIT) api.use(audit);
for (const kind of ["carts", "orders"]) api.get(`/${kind}/:id`, show);
api.all(process.env.HOOK, (req, res) => res.end());
app.use("/api/", api);
"#;

#[test]
fn each_route_is_listed_with_what_runs_before_it() {
    let project = Project::with(&[("app.js", APP)]);
    let listing = project.uphold("routes --format json").expect(0).json();
    assert_eq!(each(&listing["routes"], "route"), json!(["/api/carts/:id", "/api/orders/:id", "/api/…"]));
    let before = ["signedIn", "audit (under a condition)"];
    assert_eq!(
        listing["routes"][0],
        json!({"method": "GET", "route": "/api/carts/:id", "path": "app.js", "line": 5, "handler": "show", "before": before})
    );
    assert_eq!(listing["routes"][2]["unknown"], "its path is computed at run time");
    let text = project.uphold("routes").expect(0).stdout;
    assert!(text.starts_with("GET     /api/carts/:id  show, app.js:5\n        after signedIn, "), "{text}");
}

#[test]
fn routers_that_are_mounted_in_each_other_end() {
    let code = "import { Hono } from 'hono';\nconst a = new Hono();\na.get('/x', (c) => c.text(''));\n\
                a.route('/b', a);\n";
    let project = Project::with(&[("app.ts", code)]);
    let listing = project.uphold("routes --format json").expect(0).json();
    assert_eq!(each(&listing["routes"], "route"), json!(["/b/…", "/x"]));
    assert!(listing["routes"][0]["unknown"].is_string());
}

#[test]
fn a_step_is_named_without_its_block() {
    let code = "import io.ktor.server.routing.*\n\
                fun Application.module() {\n  routing {\n    authenticate(\"jwt\") {\n      get(\"/me\") { me() }\n    }\n  }\n}\n";
    let listing = Project::with(&[("App.kt", code)]).uphold("routes --format json").expect(0).json();
    assert_eq!(listing["routes"][0]["before"], json!(["authenticate(\"jwt\")"]));
}

#[test]
fn a_pattern_that_lacks_a_prefix_is_told_the_whole_path() {
    let project = Project::with(&[("app.js", &APP.replace("api.all(", "void ("))]);
    project.write("app.contract", "contract carts {\n  on route \"/carts/*\"\n  require `signedIn(...)`\n}\n");
    let finding = &project.check("").json()["findings"][0];
    assert_eq!((&finding["rule"], &finding["line"]), (&json!("anchor-lost"), &json!(2)));
    assert!(finding["help"].as_str().unwrap().contains("`GET /api/carts/:id`"), "{finding}");
}

#[test]
fn a_repository_with_no_route_says_so() {
    assert!(Project::with(&[("a.py", "x = 1\n")]).uphold("routes").expect(0).stdout.starts_with("Found no route."));
}
