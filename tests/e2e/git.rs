//! `check` in each situation that git can be in.
#![cfg_attr(windows, expect(unused_imports))]

use std::fs;

use crate::support::{BAD, GOOD, NO_EVAL, Project, Run};

const CAUGHT: &[&str] = &["no-eval app/run.py:2"];

fn broken() -> Project {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    project
}

/// `main` has moved on since `topic`, which is checked out, left it and broke the contract. Gives where it left.
fn branched() -> (Project, String) {
    let project = Project::guarded();
    let fork = project.commit();
    project.write("app/theirs.py", BAD);
    project.commit();
    project.git(&format!("switch -q -c topic {fork}"));
    project.write("app/run.py", BAD);
    project.commit();
    project.write("notes.txt", "");
    project.commit();
    (project, fork)
}

#[test]
fn the_work_tree_is_compared_with_head() {
    let project = Project::guarded();
    assert_eq!(project.check("").expect_pass().json()["base"], project.git("rev-parse HEAD").trim());
    project.write("app/run.py", BAD);
    project.check("").expect_block(CAUGHT);
    project.commit();
    project.check("").expect_pass();
}

#[test]
fn untracked_files_count_unless_they_are_ignored() {
    let project = Project::with(&[("rules.contract", NO_EVAL), (".gitignore", "build/\n")]);
    project.write(".git/info/exclude", "mine.py\n");
    for path in ["build/a.py", "mine.py", "new/ü ber/ß.py"] {
        project.write(path, BAD);
    }
    project.check("").expect_block(&["no-eval new/ü ber/ß.py:2"]);
}

#[test]
fn ignored_code_that_covered_code_imports_is_examined() {
    let contract = "contract no-eval {\n  in \"app/**\"\n  forbid `eval(...)`\n}\n";
    let project = Project::with(&[("rules.contract", contract), (".gitignore", "local/\n"), ("app/run.py", GOOD)]);
    project.write("local/tools.py", BAD);
    project.write("app/run.py", "from local import tools\n\ndef run(text):\n    return tools.run(text)\n");
    project.check("").expect_block(&["no-eval app/run.py:4"]);
}

#[test]
fn staged_reads_the_index_and_not_the_disk() {
    let project = broken();
    project.check("--staged").expect_pass();
    project.git("add -A");
    project.write("app/run.py", GOOD);
    project.check("--staged").expect_block(CAUGHT);
    project.check("").expect_pass();
}

#[test]
fn intent_to_add_is_in_the_work_tree_only() {
    let project = Project::guarded();
    project.write("new.py", BAD);
    project.git("add -N new.py");
    project.check("").expect_block(&["no-eval new.py:2"]);
    project.check("--staged").expect_pass();
}

#[test]
fn base_means_the_merge_base() {
    let (project, fork) = branched();
    for arguments in ["--base main", "--base main --staged", "--base main --head topic"] {
        assert_eq!(project.check(arguments).expect_block(CAUGHT).json()["base"], fork);
    }
}

#[test]
fn head_needs_no_checkout() {
    let bare = branched().0.cloned("--bare");
    bare.git("tag -a -m tag v1 topic~1");
    bare.check("--head v1").expect_block(CAUGHT);
    bare.check("--head topic").expect_pass();
    bare.check("").expect_error(&["bare", "--head"]);
    bare.check("--staged").expect_error(&["bare", "--head"]);
}

#[test]
fn without_a_baseline_contracts_still_run() {
    for project in [Project::plain(), Project::unborn()] {
        project.write("rules.contract", NO_EVAL);
        project.write("app/run.py", BAD);
        let report = project.check("").expect_block(CAUGHT).json();
        assert!(report["base"].is_null() && report["notes"][0].as_str().unwrap().contains("baseline"));
    }
    Project::plain().check("--staged").expect_error(&["`--staged` needs a git repository"]);
}

#[test]
fn the_first_commit_has_an_empty_baseline() {
    let project = Project::unborn();
    project.write("rules.contract", NO_EVAL);
    project.write("app/run.py", BAD);
    project.git("add -A");
    project.check("--staged").expect_block(CAUGHT);
    project.commit();
    assert!(project.check("--head HEAD").expect_block(CAUGHT).json()["base"].is_null());
}

#[test]
fn a_subfolder_sees_the_whole_repository() {
    let project = broken();
    project.write("docs/other.py", BAD);
    project.check("-C docs").expect_block(&[CAUGHT[0], "no-eval docs/other.py:2"]);
    project.check("-C docs ../app/").expect_block(CAUGHT);
    project.check("-C app .").expect_block(CAUGHT);
}

#[test]
fn a_linked_work_tree_has_its_own_head_and_index() {
    let (project, _) = branched();
    project.git("worktree add -q ../linked main");
    project.write("../linked/app/run.py", BAD);
    project.check("-C ../linked/app").expect_block(CAUGHT);
    project.check("-C ../linked --staged").expect_pass();
}

#[test]
fn a_shallow_clone_says_what_to_fetch() {
    let shallow = branched().0.cloned("--depth=1 --no-single-branch");
    shallow.check("--head HEAD").expect_error(&["shallow", "--deepen"]);
    shallow.check("--base origin/main").expect_error(&["no commit in common", "--unshallow"]);
    shallow.check("--base HEAD~3").expect_error(&["not a commit", "--unshallow"]);
    shallow.write("new.py", BAD);
    shallow.check("").expect_block(&["no-eval new.py:2"]);
}

#[test]
fn a_partial_clone_does_not_pass_what_it_cannot_read() {
    let project = broken();
    project.commit();
    project.write("app/run.py", GOOD);
    project.commit();
    project.git("config uploadpack.allowFilter true");
    let partial = project.cloned("--filter=blob:none");
    partial.check("").expect_pass();
    assert!(partial.check("--head HEAD~1 --strict").expect(1).stdout.contains("partial clone"));
}

#[test]
fn a_partial_clone_does_not_pass_the_removal_of_a_contract_that_it_cannot_read() {
    let project = broken();
    project.remove("rules.contract");
    project.commit();
    project.git("config uploadpack.allowFilter true");
    let run = project.cloned("--filter=blob:none").check("--head HEAD --strict").expect(1);
    assert!(run.found().contains(&"contract-amended rules.contract:1".to_owned()), "{}", run.stdout);
}

#[test]
fn objects_may_live_in_another_repository() {
    let origin = Project::guarded();
    let project = Project::unborn();
    project.write(".git/objects/info/alternates", format!("{}\n", origin.path(".git/objects").display()));
    project.git(&format!("reset -q --hard {}", origin.commit()));
    project.write("app/run.py", BAD);
    project.check("").expect_block(CAUGHT);
}

#[test]
fn a_conflict_is_checked_as_it_is_resolved() {
    for operation in ["merge other", "rebase other"] {
        let project = Project::guarded();
        project.git("branch other");
        for (branch, call) in [("other", "int"), ("main", "str")] {
            project.git(&format!("switch -q {branch}"));
            project.write("app/run.py", GOOD.replace("len", call));
            project.commit();
        }
        project.try_git(operation).expect(1);
        assert_ne!(project.check("").json()["verdict"], "pass");
        assert!(project.check("--staged").stdout.contains("app/run.py has an unresolved conflict"));
        project.write("app/run.py", BAD);
        project.check("").expect_block(CAUGHT);
    }
}

#[test]
fn what_a_merge_brings_in_from_the_base_is_not_new() {
    let (project, _) = branched();
    project.git("merge -q --no-commit main");
    project.check("--base main").expect_block(CAUGHT);
}

#[test]
fn a_sparse_checkout_deletes_nothing() {
    let contract = format!("{NO_EVAL}contract frozen {{\n  in \"lib/**\"\n  freeze\n}}\n");
    for mode in ["--sparse-index", "--no-sparse-index"] {
        let project =
            Project::with(&[("lib/rules.contract", &contract), ("lib/deep/a.py", GOOD), ("app/run.py", GOOD)]);
        project.git(&format!("sparse-checkout set {mode} app"));
        assert!(!project.path("lib").exists());
        project.write("app/run.py", BAD);
        project.check("").expect_block(CAUGHT);
        project.check("--staged").expect_pass();
    }
}

#[test]
fn index_flags_hide_no_edit() {
    for flag in ["--assume-unchanged", "--skip-worktree", "--split-index", "--index-version=4"] {
        let project = Project::guarded();
        project.git(&format!("update-index {flag} app/run.py"));
        project.check("").expect_pass();
        project.write("app/run.py", BAD);
        project.check("").expect_block(CAUGHT);
    }
}

#[cfg(unix)]
#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let project = Project::with(&[("rules.contract", NO_EVAL), ("app/run.py", &BAD.replace("eval", "repr"))]);
    let backdate = || fs::File::open(project.path("app/run.py")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    backdate();
    project.git("update-index --refresh");
    project.git("config core.trustctime false");
    project.write("app/new.py", BAD);
    fs::rename(project.path("app/new.py"), project.path("app/run.py")).unwrap();
    backdate();
    project.check("").expect_block(CAUGHT);
}

#[cfg(unix)]
#[test]
fn a_hook_checks_the_index_that_is_being_committed() {
    let project = Project::guarded();
    project
        .write_script(".git/hooks/pre-commit", &format!("cd app && exec '{}' check --staged", crate::support::UPHOLD));
    project.git("worktree add -q ../linked");
    for folder in [".", "../linked"] {
        project.write(&format!("{folder}/app/run.py"), BAD);
        project.git(&format!("-C {folder} commit -q --allow-empty -m nothing-staged"));
        for what in ["-a", "app/run.py"] {
            assert!(project.try_git(&format!("-C {folder} commit -m bad {what}")).expect(1).stderr.contains("no-eval"));
        }
    }
}

#[test]
fn submodules_and_nested_repositories_are_skipped() {
    let (project, library) = (Project::guarded(), Project::with(&[("a.py", BAD)]));
    let source = library.root().display();
    project.git(&format!("-c protocol.file.allow=always submodule add -q {source} vendor"));
    project.git(&format!("clone -q {source} nested"));
    project.check("--all").expect_pass();
    project.check("--all --staged").expect_pass();
}

#[cfg(unix)]
#[test]
fn nothing_is_run_and_nothing_is_written() {
    let project =
        Project::with(&[("rules.contract", NO_EVAL), (".gitattributes", "* filter=spy text\n"), ("app/run.py", GOOD)]);
    for program in ["spy", "git"] {
        project.write_script(&format!("../bin/{program}"), &format!(": > '{}'", project.path("../ran").display()));
    }
    for key in ["filter.spy.clean", "filter.spy.smudge", "filter.spy.process", "core.fsmonitor"] {
        project.git(&format!("config {key} spy"));
    }
    project.write("app/run.py", BAD.replace('\n', "\r\n"));
    let index = fs::read(project.path(".git/index")).unwrap();
    Run::of(project.uphold_command("check --format json").env("PATH", project.path("../bin"))).expect_block(CAUGHT);
    assert!(!project.path("../ran").exists());
    assert_eq!(fs::read(project.path(".git/index")).unwrap(), index);
}

#[test]
fn converted_line_ends_are_no_change() {
    let frozen = "contract frozen {\n  in \"notes.txt\"\n  freeze strict\n}\n";
    let origin = Project::with(&[("a.contract", NO_EVAL), ("b.contract", frozen), ("notes.txt", "a\nb\n")]);
    let project = origin.cloned("-c core.autocrlf=true");
    project.write("notes.txt", "a\r\nb\r\n");
    project.check("").expect_pass();
    project.write("app/run.py", BAD.replace('\n', "\r\n"));
    project.check("").expect_block(CAUGHT);
}

/// Other systems refuse such a name.
#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_utf8_is_read() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::guarded();
    let folder = project.root().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(std::ffi::OsStr::from_bytes(b"th\xe9.py")), BAD).unwrap();
    project.check("").expect_block(&["no-eval caf\u{fffd}/th\u{fffd}.py:2"]);
}

#[test]
fn a_damaged_repository_has_no_verdict() {
    for file in [".git/index", ".git/HEAD", ".git/refs/heads/main"] {
        let project = Project::guarded();
        project.write(file, "rubbish");
        project.check("").expect_error(&["cannot read the git repository", "help:"]);
    }
}
