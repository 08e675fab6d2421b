//! Repositories with SHA-256 objects or a reftable, and jj's workspaces.

use std::fs;

use crate::support::{BAD, GOOD, NO_EVAL, Project, Run};

const CAUGHT: &[&str] = &["no-eval app/run.py:2"];

#[test]
fn every_kind_of_change_is_checked() {
    for project in Project::guarded_in_new_formats() {
        project.write("app/old.py", BAD);
        let base = project.commit();
        project.git("tag -am release v1");
        assert_eq!(project.check("").expect_pass().json()["base"], base);
        project.git("switch -qc topic");
        project.write("app/run.py", BAD);
        project.check("").expect_block(CAUGHT);
        project.write("../change.diff", project.git("diff"));
        project.check("--patch ../change.diff").expect_block(CAUGHT);
        project.git("add -A");
        project.check("--staged").expect_block(CAUGHT);
        project.commit();
        project.git("gc -q");
        project.check("").expect_pass();
        for arguments in ["--base main", "--base v1", "--base HEAD~", "--base @{-1}", "--head HEAD"] {
            project.check(arguments).expect_block(CAUGHT);
        }
        project.check(&format!("--base {}", &base[..9])).expect_block(CAUGHT);
        project.check("--base mian").expect_error(&["`mian` is not a commit"]);
        project.check("--base=--all").expect_error(&["`--all` is not a commit"]);
        assert!(project.uphold("drift").stdout.contains("broke"));

        project.git("worktree add -q ../linked main");
        project.write("../linked/app/run.py", BAD);
        project.uphold("-C ../linked check --format json").expect_block(CAUGHT);
        project.git("switch -q --orphan fresh");
        assert!(project.check("").expect_pass().json()["base"].is_null());
    }
}

#[test]
fn a_proof_names_the_tree_that_git_makes_and_is_kept_in_a_note() {
    for project in Project::guarded_in_new_formats() {
        project.write("app/more.py", GOOD);
        project.write("../change.diff", project.git("add -N .") + &project.git("diff"));
        let tree_of = |arguments| project.uphold(arguments).expect(0).json()["subject"][0]["digest"]["gitTree"].clone();
        let proved = ["prove", "prove --patch ../change.diff"].map(tree_of);
        project.commit();
        assert!(proved.iter().all(|tree| *tree == project.git("rev-parse HEAD^{tree}").trim()), "{proved:?}");
        for revision in ["HEAD~", "HEAD"] {
            project.uphold(&format!("prove --note --head {revision}")).expect(0);
        }
        assert_eq!(project.git("notes --ref uphold list").lines().count(), 2);
        project.uphold("verify --note").expect(0);
    }
}

#[test]
fn a_submodules_new_commit_is_a_change() {
    for project in Project::guarded_in_new_formats() {
        let format = project.git("rev-parse --show-object-format");
        if project.try_git(&format!("init -q --ref-format=reftable --object-format={format} app/lib")).status == Some(0)
        {
            project.git("-C app/lib commit -q --allow-empty -m one");
            project.write("lib.contract", "contract pinned {\n  in \"app/**\"\n  freeze\n}\n");
            project.commit();
            project.check("").expect_pass();
            project.git("-C app/lib commit -q --allow-empty -m two");
            project.check("").expect(1);
        }
    }
}

#[test]
fn a_reftable_that_cannot_be_read_is_no_pass() {
    for project in Project::guarded_in_new_formats().iter().filter(|it| it.path(".git/reftable").exists()) {
        Run::of(project.uphold_command("check").env("PATH", project.path("../none"))).expect_error(&["git 2.45"]);
        for damage in ["", "missing.ref\n"] {
            project.write(".git/reftable/tables.list", damage);
            project.check("").expect_error(&["git repository"]);
        }
    }
}

#[cfg(unix)]
#[test]
fn writing_to_a_reftable_runs_no_hook() {
    for project in Project::guarded_in_new_formats() {
        project
            .write_script(".git/hooks/reference-transaction", &format!("touch {}", project.path("../ran").display()));
        project.uphold("prove --note --head HEAD").expect(0);
        assert!(!project.path("../ran").exists());
    }
}

#[test]
fn a_jj_workspace_that_git_does_not_see_is_refused() {
    // It may lie in another's work tree, where git ignores it.
    for project in [Project::plain(), Project::with(&[(".gitignore", "second\n")])] {
        fs::create_dir_all(project.path("second/.jj/working_copy")).unwrap();
        project.write("second/rules.contract", NO_EVAL);
        project.write("second/app/run.py", BAD);
        for command in ["check", "review", "prove"] {
            project.uphold(&format!("-C second/app {command}")).expect_error(&["jj workspace", "--all"]);
        }
        project.uphold("-C second/app check --all --format json").expect_block(CAUGHT);
    }
}
