//! `uphold suggest`. Each habit is suggested, holds as it is printed, passes `uphold test`, and catches the edit that breaks it.

use serde_json::{Value, json};

use crate::support::Project;

/// One function for each name, from a template in which `NAME` stands for it.
fn each(names: &str, template: &str) -> String {
    names.split(' ').map(|name| template.replace("NAME", name)).collect()
}

fn suggestions(project: &Project, arguments: &str) -> Vec<Value> {
    project.uphold(&format!("suggest --format json {arguments}")).expect(0).json()["suggestions"]
        .as_array()
        .unwrap()
        .clone()
}

/// Adopts all that is suggested, and gives the suggestion that has some lines.
#[track_caller]
fn adopt(project: &Project, lines: &[&str]) -> Value {
    let (all, text) = (suggestions(project, ""), project.uphold("suggest").expect(0).stdout);
    let has_lines = |each: &Value| lines.iter().all(|line| each["contract"].as_str().unwrap().contains(line));
    let wanted = all.into_iter().find(has_lines).unwrap_or_else(|| panic!("no {lines:?} in\n{text}"));
    project.write("suggested.contract", &text);
    project.commit();
    project.uphold("fmt --check").expect(0);
    assert_eq!(project.check("--all").json()["findings"], json!([]), "{text}");
    project.uphold("test").expect(0);
    wanted
}

#[track_caller]
fn expect_caught(project: &Project, suggestion: &Value, path: &str, old: &str, new: &str) {
    assert!(project.read(path).contains(old));
    project.write(path, project.read(path).replacen(old, new, 1));
    let (found, id) = (project.check("").found(), suggestion["id"].as_str().unwrap());
    assert!(found.iter().any(|each| each.starts_with(&format!("{id} "))), "{found:?}");
}

fn routes() -> Project {
    let guarded =
        each("orders carts bills users", "@app.get(\"/NAME\")\n@login_required\ndef NAME():\n    return 1\n\n");
    Project::with(&[("web/routes.py", &format!("{guarded}@app.get(\"/health\")\ndef health():\n    return 1\n"))])
}

#[test]
fn a_decorator_of_nearly_every_route_is_required_of_new_ones() {
    let project = routes();
    let found = adopt(&project, &["require declared `@login_required`", "except on health"]);
    assert_eq!((&found["evidence"], &found["kind"]), (&json!("4 of 5 routes"), &json!("siblings")));
    assert_eq!(found["exceptions"][0]["line"], 22);
    expect_caught(
        &project,
        &found,
        "web/routes.py",
        "@app.get(",
        "@app.get(\"/new\")\ndef new():\n    return 1\n@app.get(",
    );
}

#[test]
fn a_helper_that_authenticates_is_known_by_what_it_does() {
    let route = "import { parse } from '../../lib/parse';\nexport async function GET(request) {\n  const body = await parse(request);\n  return json(body);\n}\n";
    let helper = "export async function parse(request) {\n  await checkAuth(request);\n  return request.json();\n}\n";
    let project = Project::with(&[
        ("lib/parse.ts", helper),
        ("app/a/route.ts", route),
        ("app/[b]/route.ts", route),
        ("app/c/route.ts", route),
    ]);
    let found = adopt(&project, &["on GET", "require `parse(...)`"]);
    expect_caught(&project, &found, "app/[b]/route.ts", "parse(request)", "request.json()");
}

#[test]
fn a_parameter_that_proves_the_caller_is_required() {
    let code =
        each("users orgs keys", "#[get(\"/NAME\")]\nfn NAME(_token: AdminToken, db: Db) -> Json {\n    db.all()\n}\n");
    let project = Project::with(&[("src/admin.rs", &code)]);
    let found = adopt(&project, &["require declared `$_: AdminToken`"]);
    expect_caught(&project, &found, "src/admin.rs", "_token: AdminToken, ", "");
}

#[test]
fn a_dependency_among_a_routes_options_is_required() {
    let code = each(
        "users orgs keys",
        "@router.get(\"/NAME\", dependencies=[Depends(require_admin)])\ndef NAME():\n    return 1\n",
    );
    let project = Project::with(&[("admin.py", &code)]);
    let found = adopt(&project, &["require declared", "Depends(require_admin)"]);
    expect_caught(&project, &found, "admin.py", ", dependencies=[Depends(require_admin)]", "");
}

#[test]
fn a_write_stays_behind_its_check() {
    let guard = "\tif !auth.IsAdmin(r) {\n\t\treturn\n\t}\n";
    let code = each("User Team Key", &format!("func dropNAME(r *Request) {{\n{guard}\tstore.DeleteNAME(r.ID)\n}}\n"));
    let test = "package api\nfunc TestDrop(t *testing.T) {\n\tstore.DeleteUser(1)\n}\n";
    let project = Project::with(&[("api/admin.go", &format!("package api\n{code}")), ("api/admin_test.go", test)]);
    let found = adopt(&project, &["allow `store.DeleteUser(...)` only if `auth.IsAdmin(...)`"]);
    assert_eq!(found["evidence"], "3 of 3 calls");
    expect_caught(&project, &found, "api/admin.go", guard, "");
}

#[test]
fn a_write_stays_in_its_transaction() {
    let code =
        each("pay refund move", "def NAME(entry):\n    with transaction.atomic():\n        ledger.debit(entry)\n\n");
    let project = Project::with(&[("bank.py", &code)]);
    let found = adopt(&project, &["allow `ledger.debit(...)` only inside `transaction.atomic(...)`"]);
    expect_caught(&project, &found, "bank.py", "with transaction.atomic():", "if entry:");
}

#[test]
fn a_transaction_stays_finished() {
    let body = "\ttx, err := db.Begin()\n\tif err != nil {\n\t\treturn err\n\t}\n\tdefer tx.Rollback()\n\treturn nil\n";
    let functions = each("a b c", &format!("func NAME() error {{\n{body}}}\n"));
    let project = Project::with(&[("db.go", &format!("package db\n{functions}"))]);
    let found = adopt(&project, &["require `$_.Rollback(...)` after `db.Begin(...)`"]);
    expect_caught(&project, &found, "db.go", "\tdefer tx.Rollback()\n", "");
}

#[test]
fn a_write_stays_audited() {
    let project = Project::with(&[(
        "users.py",
        &each("a b c", "def NAME(user):\n    accounts.delete_user(user)\n    audit.record(user)\n\n"),
    )]);
    let found = adopt(&project, &["require `audit.record(...)` after `accounts.delete_user(...)`"]);
    expect_caught(&project, &found, "users.py", "    audit.record(user)\n", "");
}

#[test]
fn a_timeout_and_a_middleware_stay_among_the_arguments() {
    let project = Project::with(&[
        ("fetch.py", &each("a b c", "def NAME(url):\n    return requests.get(url, timeout=5)\n\n")),
        ("carts.js", &each("a b c", "router.post('/NAME', requireAuth, (req, res) => res.end());\n")),
    ]);
    let found = adopt(&project, &["unless `router.post(..., requireAuth, ...)`"]);
    expect_caught(&project, &found, "carts.js", "requireAuth, ", "");
    assert!(project.read("suggested.contract").contains("unless `requests.get(..., timeout=$_, ...)`"));
}

#[test]
fn a_layer_stays_below_and_a_library_stays_in_one_place() {
    let project = Project::with(&[
        ("app/models/user.py", "import bcrypt\n"),
        ("app/models/order.py", "TAX = 1\n"),
        ("app/api/users.py", "from app.models import user\n"),
        ("app/main.py", "from app.api import users\n"),
    ]);
    let found = adopt(&project, &["in \"app/models/**\"", "forbid import \"app/api/**\""]);
    expect_caught(&project, &found, "app/models/order.py", "TAX", "import app.main\nTAX");
    assert!(project.read("suggested.contract").contains("forbid direct import \"bcrypt\""));
}

#[test]
fn a_secret_stays_out_of_json() {
    let project = Project::with(&[("Owner.java", "class Owner {\n  @JsonIgnore private String password;\n}\n")]);
    let found = adopt(&project, &["require declared `@JsonIgnore String password`"]);
    expect_caught(&project, &found, "Owner.java", "@JsonIgnore ", "");
}

#[test]
fn code_with_nothing_to_protect_gets_no_suggestion() {
    let lookups = each("a b c d", "  Owner NAME(int id) { return this.owners.findById(id); }\n");
    let reads = each("a b c", "func NAME() {\n\tmu.Lock()\n\tdefer mu.Unlock()\n\tdelete(seen, 1)\n}\n");
    let project = Project::with(&[
        ("OwnerService.java", &format!("class OwnerService {{\n  OwnerRepository owners;\n{lookups}}}\n")),
        ("OwnerRepository.java", "interface OwnerRepository {\n  Owner findById(int id);\n}\n"),
        ("Owner.java", "class Owner {\n  @NotBlank private String city;\n  @Size(max = 9) String phone;\n}\n"),
        ("swagger.json", r#"{"swagger": "2.0", "paths": {}}"#),
        ("seen.go", &format!("package seen\n{reads}")),
        ("src/lib.rs", &each("a b c", "#[must_use]\npub fn NAME() -> u8 {\n    1\n}\n")),
    ]);
    assert_eq!(suggestions(&project, ""), Vec::<Value>::new());
}

#[test]
fn what_only_looks_kept_is_not_suggested() {
    let kept = each("a b c", "def NAME(user):\n    check_permission(user)\n    orders.delete_order(user)\n\n");
    let passed_over = "def d(user):\n    try:\n        check_permission(user)\n    except Exception:\n        pass\n    orders.delete_order(user)\n";
    // A contract that lists just the functions which keep the habit is still true.
    let claims_more = |text: &str| text.contains("allow `") && !text.contains("  on a, b, c\n");
    let has_allow = |code: &str| {
        let all = suggestions(&Project::with(&[("shop.py", code)]), "");
        all.iter().any(|each| claims_more(each["contract"].as_str().unwrap()))
    };
    assert!(has_allow(&kept));
    assert!(!has_allow(&format!("{kept}{passed_over}")));
    assert!(!has_allow(&format!(
        "{kept}def e(user):\n    check_permission(user)\n    orders.delete_order(user)\n    x = = 1\n"
    )));
}

#[test]
fn contracts_and_settings_of_the_repository_are_heeded() {
    let project = routes();
    let first = adopt(&project, &["@login_required"]);
    assert_eq!(suggestions(&project, ""), Vec::<Value>::new());
    assert!(project.uphold("suggest").stdout.starts_with("# Found no habit"));

    let id = first["id"].as_str().unwrap();
    project.write("suggested.contract", format!("contract {id} {{\n  forbid `eval(...)`\n}}\n"));
    assert_eq!(suggestions(&project, "")[0]["id"], format!("{id}-2"));
    project.write("suggested.contract", "settings {\n  ignore \"web\"\n}\n");
    project.commit();
    assert_eq!(suggestions(&project, ""), Vec::<Value>::new());
}

#[test]
fn paths_and_a_limit_narrow_the_list() {
    let project = routes();
    project.write("jobs/fetch.py", each("a b c", "def NAME(url):\n    return requests.get(url, timeout=5)\n\n"));
    let all = suggestions(&project, "");
    assert_eq!(all.len(), 2);
    assert_eq!(suggestions(&project, "--limit 1"), all[..1]);
    assert_eq!(suggestions(&project, "jobs")[0]["kind"], "argument");
    project.uphold("suggest nowhere").expect_error(&["nowhere"]);
    project.uphold("suggest --limit 0").expect(2);
}

#[test]
fn it_works_without_git_and_without_code() {
    let project = Project::plain();
    assert_eq!(suggestions(&project, ""), Vec::<Value>::new());
    project.write("routes.py", routes().read("web/routes.py"));
    assert_eq!(suggestions(&project, "").len(), 1);
}

#[test]
fn middleware_on_a_router_is_required_of_its_routes() {
    let code = format!(
        "import express from 'express';\nimport {{ requireAdmin }} from 'sso';\nconst app = express();\n\
         const admin = express.Router();\nadmin.use(requireAdmin);\n{}app.use('/admin', admin);\n{}",
        each("users keys bills", "admin.get('/NAME', (req, res) => res.json('NAME'));\n"),
        each("home help", "app.get('/NAME', (req, res) => res.json('NAME'));\n"),
    );
    let project = Project::with(&[("app.js", &code)]);
    let suggestion = adopt(&project, &["on route \"/admin/**\"", "require `requireAdmin(...)`"]);
    expect_caught(&project, &suggestion, "app.js", "admin.use(requireAdmin);\n", "");
}

#[test]
fn a_route_keeps_the_right_that_its_middleware_asks_for() {
    let code = format!(
        "import express from 'express';\nimport {{ requireRole, Role }} from 'sso';\nconst app = express();\n{}{}",
        each("users keys bills", "app.get('/admin/NAME', requireRole(Role.ADMIN), (req, res) => res.json('NAME'));\n"),
        each("home help", "app.get('/NAME', requireRole(), (req, res) => res.json('NAME'));\n"),
    );
    let project = Project::with(&[("app.js", &code)]);
    let suggestion = adopt(&project, &["on route \"/admin/**\"", "require `requireRole(Role.ADMIN)`"]);
    expect_caught(&project, &suggestion, "app.js", "Role.ADMIN", "Role.GUEST");
}

#[test]
fn a_mixin_is_required_of_views_that_the_framework_serves() {
    let mixin = "from django.views.generic import ListView\n\nclass StaffOnlyMixin:\n    \
                 def dispatch(self, request):\n        if not request.user.is_staff:\n            \
                 raise PermissionDenied()\n        return super().dispatch(request)\n\n";
    let views = each("Users Keys Bills", "class NAME(StaffOnlyMixin, ListView):\n    pass\n\n");
    let paths = each("Users Keys Bills", "    path('staff/NAME', views.NAME.as_view()),\n");
    let project = Project::with(&[
        ("settings.py", "ROOT_URLCONF = 'urls'\n"),
        ("urls.py", &format!("from django.urls import path\nimport views\nurlpatterns = [\n{paths}]\n")),
        ("views.py", &format!("{mixin}{views}")),
    ]);
    let suggestion = adopt(&project, &["require `StaffOnlyMixin(...)`"]);
    expect_caught(&project, &suggestion, "views.py", "Keys(StaffOnlyMixin, ", "Keys(");
}

#[test]
fn an_owner_is_still_compared_and_still_named_in_queries() {
    let removal = "def remove_NAME(request, pk):\n    row = find(pk)\n    if row.owner_id != request.user.id:\n        \
                   raise Http404()\n    row.delete()\n\n";
    let listing = "def list_NAME(request):\n    return Note.objects.filter(team=request.team, kind='NAME')\n\n";
    let project = Project::with(&[("views.py", &(each("a b", removal) + &each("a b", listing)))]);
    let scoped = suggestions(&project, "").into_iter().find(|each| each["kind"] == "scoping").unwrap();
    let owned = adopt(&project, &["allow `$_.delete(...)` only if `$_.owner_id == request.user.id`"]);
    expect_caught(&project, &owned, "views.py", "raise Http404()", "pass");
    expect_caught(&project, &scoped, "views.py", "team=request.team, ", "");
}

#[test]
fn a_password_stays_out_of_logs() {
    let code = each("login join", "def NAME(form):\n    logger.info('NAME')\n    accounts.NAME(form.password)\n\n");
    let project = Project::with(&[("auth.py", &code)]);
    let suggestion = adopt(&project, &["forbid flow `$_.password` to `logger.$_(...)`"]);
    expect_caught(&project, &suggestion, "auth.py", "info('join')", "info(form.password)");
}

#[test]
fn a_signature_is_still_tested_and_a_claim_still_won() {
    let code = "def hook(request):\n    genuine = verify_signature(request.body)\n    if genuine:\n        \
                orders.ship_order(request.id)\n\n\
                def send(job):\n    won = Job.objects.filter(id=job.id, taken=False).update(taken=True)\n    \
                if won != 1:\n        return\n    mail.send_report(job)\n";
    let project = Project::with(&[("shop.py", code)]);
    let signed = adopt(&project, &["allow `orders.ship_order(...)` only if `verify_signature(...)`"]);
    expect_caught(&project, &signed, "shop.py", "if genuine:", "if genuine or DEBUG:");
    expect_caught(&project, &json!({ "id": "done-once" }), "shop.py", "        return\n", "        pass\n");
}

#[test]
fn a_statement_keeps_its_owner_and_a_password_its_hash() {
    let removal = "func RemoveNAME(user int) {\n\tdb.Exec(\"DELETE FROM NAME WHERE user_id = $1\", user)\n}\n";
    let signup = "func Join(password string) {\n\tusers.Add(HashPassword(password))\n}\n";
    let project = Project::with(&[("store.go", &format!("package store\n{}{signup}", each("Feeds Keys", removal)))]);
    let scoped = adopt(&project, &["forbid `db.Exec($QUERY, ...)` unless $QUERY contains \"user_id\""]);
    expect_caught(&project, &scoped, "store.go", "WHERE user_id = $1", "WHERE id = $1");
    expect_caught(&project, &json!({ "id": "keep-hashing" }), "store.go", "HashPassword(password)", "password");
}

#[test]
fn writes_stay_in_their_transaction_and_a_message_outside_it() {
    let code = "def pay(order):\n    with transaction.atomic():\n        order.save()\n        ledger.debit(order)\n    \
                send_receipt(order)\n";
    let project = Project::with(&[("pay.py", code)]);
    let found = adopt(&project, &["forbid `send_receipt(...)` inside `transaction.atomic(...)`"]);
    expect_caught(&project, &found, "pay.py", "        ledger.debit", "    ledger.debit");
}

#[test]
fn the_open_paths_only_shrink() {
    let project = Project::with(&[
        ("application.yml", "security:\n  ignored:\n    - /login\n    - /health\n"),
        ("auth.py", "PUBLIC_PATHS = ['/login', '/docs']\n"),
    ]);
    let found = adopt(&project, &["freeze shrink-only PUBLIC_PATHS", "freeze shrink-only security.ignored"]);
    expect_caught(&project, &found, "application.yml", "/health", "/orders");
}
