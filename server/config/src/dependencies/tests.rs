use uphold_db::Snapshot;
use uphold_semantic::Program;

fn declared(path: &str, text: &str) -> Option<Vec<String>> {
    let mut snapshot = Snapshot::empty();
    snapshot.set_content(path.into(), text.as_bytes().into());
    let program = Program::new(&snapshot, None, None);
    let manifest = super::read(&program.view(), program.file(path).unwrap())?;
    Some((*manifest).as_ref().unwrap().iter().map(|each| format!("{}@{}", each.name, each.line)).collect())
}

#[track_caller]
fn check(path: &str, text: &str, expected: &[&str]) {
    assert_eq!(declared(path, text).unwrap(), expected);
}

#[test]
fn an_alias_stands_for_the_real_package() {
    check("package.json", r#"{"dependencies": {"http": "npm:@old/request@2"}, "name": "x"}"#, &["@old/request@1"]);
    check("Cargo.toml", "[target.'cfg(unix)'.dependencies]\ntime = { package = \"chrono\" }\n", &["chrono@2"]);
}

#[test]
fn indirect_and_excluded_packages_are_not_declared() {
    check(
        "go.mod",
        "module m\nrequire (\n\ta/b v1.0.0\n\tc/d v1.0.0 // indirect\n)\nrequire e/f v2\n",
        &["a/b@3", "e/f@6"],
    );
    check("requirements.txt", "-r base.txt\nidna==3\n    # via httpx\nhttpx[h2]>=1 # new\n# requests\n", &["httpx@4"]);
    let pom = "<project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><exclusions><exclusion>\
               <groupId>h</groupId><artifactId>b</artifactId></exclusion></exclusions></dependency></dependencies></project>";
    check("pom.xml", pom, &["g:a@1"]);
    let gradle = "dependencies {\n  api('g:a:1') {\n    exclude group: 'h', module: 'b'\n  }\n  \
                  api group: 'i', name: 'c', version: '1'\n  api platform(\"j:d:$v\")\n  api project(':e')\n}\n";
    check("build.gradle", gradle, &["g:a@2", "i:c@5", "j:d@6"]);
}

#[test]
fn gradle_may_keep_coordinates_in_variables() {
    let gradle = "ext.libs = [\n  a: \"g:a:$v\", url: 'http://h:80'\n]\nconfigurations.all { resolutionStrategy.force 'h:b:1' }\n";
    check("build.gradle", gradle, &["g:a@1"]);
}

#[test]
fn python_requirements_are_found_in_each_format() {
    let project = "[dependency-groups]\ndev = [\"a>1\", {include-group = \"x\"}]\n[tool.poetry.group.t.dependencies]\nb = \"1\"\n";
    check("pyproject.toml", project, &["a@2", "b@4"]);
    check("setup.cfg", "[options]\ninstall_requires =\n  a>=1\n  b\n", &["a@3", "b@4"]);
    check("setup.py", "BASE = ['a']\nsetup(name='n', extras_require={'x': BASE + ['b<2']})\n", &["a@1", "b@2"]);
}

#[test]
fn lock_files_and_other_peoples_manifests_are_not_read() {
    assert_eq!(declared("Cargo.lock", ""), None);
    assert_eq!(declared("node_modules/a/package.json", "{}"), None);
}
