//! The process that `check` and `hook` leave running in a large repository.

use std::fs;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::support::{BAD, GOOD, Project, Run};

const FOLDER: &str = ".git/uphold/resident";
const SOCKET: &str = ".git/uphold/resident/socket";

fn with_resident(project: &Project, arguments: &str) -> Command {
    let mut command = project.uphold_command(arguments);
    command.env("UPHOLD_RESIDENT", "1");
    command
}

/// Tells one resident process from another.
fn socket(project: &Project) -> (u64, i64, i64) {
    let found = fs::symlink_metadata(project.path(SOCKET)).unwrap();
    (found.ino(), found.mtime(), found.mtime_nsec())
}

#[track_caller]
fn expect_same(project: &Project, arguments: &str) -> Run {
    let (kept, fresh) = (Run::of(&mut with_resident(project, arguments)), project.uphold(arguments));
    assert_eq!((kept.status, &kept.stdout, &kept.stderr), (fresh.status, &fresh.stdout, &fresh.stderr));
    kept
}

#[test]
fn one_process_gives_what_a_fresh_check_does_through_edits_and_commits() {
    let project = Project::guarded();
    expect_same(&project, "check").expect(0);
    let first = socket(&project);
    project.write("app/run.py", BAD);
    for arguments in ["check", "check --color always", "check --format sarif", "-C app check --format json"] {
        expect_same(&project, arguments).expect(1);
    }
    project.commit();
    expect_same(&project, "check").expect(0);
    expect_same(&project, "check --base HEAD~1").expect(1);
    expect_same(&project, "check --base nowhere").expect_error(&["nowhere"]);
    project.write("rules.contract", "");
    expect_same(&project, "check").expect(1);
    expect_same(&project, "check --approve").expect(0);
    assert_eq!(socket(&project), first);
    assert_eq!(fs::metadata(project.path(FOLDER)).unwrap().mode() & 0o777, 0o700);
}

#[test]
fn a_helper_outside_the_scope_that_gains_a_match_is_seen() {
    let contract = "contract locked {\n  in \"app/**\"\n  allow `db.write(...)` only after `lock(...)`\n}\n";
    let caller = "from lib.store import save\n\ndef run():\n    save()\n";
    let guarded = "def own():\n    lock()\n    db.write()\n";
    let idle = "def save():\n    count()\n";
    let project = Project::with(&[
        ("rules.contract", contract),
        ("app/run.py", caller),
        ("app/own.py", guarded),
        ("lib/store.py", idle),
    ]);
    project.write("app/run.py", format!("{caller}    save()\n\nLIMIT = 1\n"));
    expect_same(&project, "check").expect(0);
    project.write("lib/store.py", "def save():\n    db.write()\n");
    expect_same(&project, "check").expect(1);
}

#[test]
fn the_hook_tells_of_an_edit_once() {
    let project = Project::guarded();
    let send = |name: &str| {
        let event = json!({ "hook_event_name": name, "session_id": "one", "cwd": project.root() });
        Run::with_input(&mut with_resident(&project, "hook claude"), event.to_string().as_bytes()).expect(0).stdout
    };
    assert_eq!(send("SessionStart"), "");
    assert!(!project.path(SOCKET).exists());
    project.write("app/run.py", BAD);
    assert!(send("PostToolUse").contains("no-eval"));
    let first = socket(&project);
    assert_eq!(send("PostToolUse"), "");
    assert!(send("Stop").contains("block"));
    project.write("app/run.py", GOOD);
    assert_eq!(send("PostToolUse"), "");
    assert_eq!(socket(&project), first);
}

#[test]
fn it_is_not_started_where_it_is_not_asked_for() {
    let project = Project::guarded();
    for arguments in ["check --staged", "check --all", "check --run", "check --fix", "check --format github"] {
        Run::of(&mut with_resident(&project, arguments)).expect(0);
    }
    assert!(!project.path(".git/uphold").exists());
}

#[test]
fn by_default_it_is_started_in_a_large_repository_outside_ci() {
    let project = Project::guarded();
    let check =
        |ci: &str| Run::of(project.uphold_command("check").env_remove("UPHOLD_RESIDENT").env("CI", ci)).expect(0);
    check("");
    (0..1500).for_each(|number| project.write(&format!("notes/{number}.txt"), "A note.\n"));
    project.commit();
    check("true");
    assert!(!project.path(SOCKET).exists());
    check("");
    assert!(project.path(SOCKET).exists());
}

#[test]
fn it_ends_when_its_socket_is_deleted() {
    let project = Project::guarded();
    expect_same(&project, "check");
    // A second name keeps it within reach.
    fs::hard_link(project.path(SOCKET), project.path(".git/other")).unwrap();
    fs::remove_dir_all(project.path(".git/uphold")).unwrap();
    let has_ended = || {
        std::thread::sleep(Duration::from_millis(100));
        let is_there = |mut stream: UnixStream| stream.read(&mut [0]).is_ok();
        !UnixStream::connect(project.path(".git/other")).is_ok_and(is_there)
    };
    assert!((0..100).any(|_| has_ended()));
}

#[test]
fn one_that_is_gone_or_silent_costs_no_verdict() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    fs::create_dir_all(project.path(FOLDER)).unwrap();
    fs::set_permissions(project.path(FOLDER), fs::Permissions::from_mode(0o700)).unwrap();
    let silent = UnixListener::bind(project.path(SOCKET)).unwrap();
    expect_same(&project, "check").expect(1);
    assert!(!project.path(SOCKET).exists());
    drop((silent, UnixListener::bind(project.path(SOCKET)).unwrap()));
    expect_same(&project, "check").expect(1);
}

#[test]
fn a_folder_that_others_can_enter_is_not_used() {
    let project = Project::guarded();
    fs::create_dir_all(project.path(FOLDER)).unwrap();
    fs::set_permissions(project.path(FOLDER), fs::Permissions::from_mode(0o777)).unwrap();
    expect_same(&project, "check").expect(0);
    assert!(!project.path(SOCKET).exists());
}

#[test]
fn other_settings_of_git_get_another_answer() {
    let project = Project::guarded();
    project.write("scratch.py", BAD);
    expect_same(&project, "check").expect(1);
    project.write(".git/ignored", "scratch.py\n");
    project.write(".git/settings", format!("[core]\nexcludesFile = {}\n", project.path(".git/ignored").display()));
    Run::of(with_resident(&project, "check").env("GIT_CONFIG_GLOBAL", project.path(".git/settings"))).expect(0);
}
