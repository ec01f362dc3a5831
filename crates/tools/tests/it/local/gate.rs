//! The lines here are only classified, never run.

use super::Project;

const HELD: &[&str] = &[
    "git push --force",
    "git push origin main -f",
    "git push -uf origin main",
    "git push --force-with-lease=main:abc",
    "git push origin +main",
    "git push --mirror",
    "git -C sub -c a=b --no-pager push \"--force\"",
    "/usr/bin/git reset -q --hard HEAD~1",
    "git reset HEAD --har",
    "git clean -xdf",
    "git clean --force",
    "git -c clean.requireForce=false clean -d",
    "git fetch && (GIT_TRACE=1 timeout 5 git reset --hard) | tail",
    "echo $(bash -lc 'git push -f')",
    "git push -f; echo 'unclosed",
    "rm -rf src",
    "rm src -R",
    "rm --recursive -- src",
    "\\rm -fr build src",
    "sudo rm -r .",
    "rm -rf .git",
    "rm -rf *",
    "rm -rf {build,src}",
    "rm -rf ..",
    "rm -rf /tmp",
    "rm -rf /opt/data",
    "rm -rf ~",
    "rm -rf \"$DIR\"",
    "rm -rf build/$NAME",
    "rm -rf $(cat list)",
    "rm -rf build/../src",
    "rm -rf build/link/",
    "rm -rf vendor",
    "rm -rf unknown",
    "cd src && rm -rf out",
    "cd \"$X\" && rm -rf out",
    "cd build/absent; rm -rf src",
    "(cd build); rm -rf src",
    "false && cd build; rm -rf src",
    "if true; then cd build; fi; rm -rf src",
    "d=build; d=src; rm -rf $d",
    "d=build; for d in src; do rm -rf $d; done",
    "d=src; false && d=build; rm -rf $d",
    "ls | xargs rm -rf",
    "find . -name src -exec rm -rf {} +",
    "find . -type d -exec rm -rf {} \\;",
    "ssh -p 22 host 'rm -rf build'",
    "docker exec box rm -rf /tmp/x",
    "psql -c 'DROP TABLE users'",
    "psql db --command='select 1; drop schema s cascade'",
    "mysql -uroot -e\"TRUNCATE t\"",
    "sqlite3 a.db 'DELETE FROM t'",
    "sqlite3 a.db \"delete from t -- where x\"",
    "sqlite3 a.db 'DELETE FROM t WHERE 1=1'",
    "psql -c 'ALTER TABLE t DROP COLUMN c'",
    "psql <<SQL\n\\c shop\nBEGIN;\n/* x */ DROP\n TABLE t;\nSQL",
    "psql <<< 'DROP TABLE t'",
    "echo 'DROP TABLE t;' | tee log | sudo -u postgres psql",
    "printf '%s\\n' 'DROP TABLE t;' | mysql",
    "cd src && cat <<'SQL' | psql\nTRUNCATE t;\nSQL",
    "Q='DROP TABLE t'; psql -c \"$Q\"",
    "psql -f drop.sql",
    "mysql < drop.sql",
    "cat drop.sql | docker exec -i db psql",
    "docker compose -f a.yml exec -T -u postgres db psql -c 'DROP DATABASE d'",
    "kubectl exec -it pod -- sh -c \"psql -c 'DROP TABLE t'\"",
    "ssh host psql <<EOF\nDROP TABLE t;\nEOF",
    "dropdb shop",
    "terraform -chdir=infra destroy -auto-approve",
    "tofu apply -destroy",
    "kubectl -n prod delete pod x",
    "kubectl --context=a delete -f x.yml",
    "ssh host <<EOF\nkubectl delete ns a\nEOF",
];

const PASSED: &[&str] = &[
    "echo \"git push --force\"",
    "git commit -m 'git reset --hard; rm -rf src'",
    "cat > notes <<'EOF'\nrm -rf src\nEOF",
    "ls # rm -rf src",
    "git push -u origin fix-f --follow-tags",
    "git push --force --dry-run",
    "git reset --soft HEAD~1",
    "git clean -nfd",
    "git fetch --force",
    "git rm -r --cached src",
    "rm -f src/out/a",
    "rm -rf build",
    "rm -rf ./build/ dist 2>/dev/null",
    "rm -rf build/* {build,dist} *.log",
    "rm -rf \"$PWD/build\"",
    "rm -rf build/link",
    "rm -rf ../outside",
    "rm -rf /tmp/counsel-absent-*",
    "cd build && rm -rf src",
    "cd build; rm -rf src",
    "d=build; rm -rf \"${d}\"",
    "t=$(mktemp -d) && cp a $t; rm -rf \"$t\"",
    "find . -name __pycache__ -type d -exec rm -rf {} +",
    "grep -r 'DROP TABLE' src",
    "psql -c \"SELECT 'DROP TABLE t; TRUNCATE t'\"",
    "psql -c 'DELETE FROM t WHERE id = 1'",
    "psql -c 'ALTER TABLE t ALTER c DROP NOT NULL'",
    "mysql -e 'SELECT TRUNCATE(1.5, 0)' drop",
    "sqlite3 a.db 'CREATE TABLE t (a REFERENCES b ON DELETE CASCADE)'",
    "echo 'DROP TABLE t' > a.sql; psql -l",
    "truncate -s 0 log",
    "terraform plan -destroy",
    "kubectl get pod delete",
    "kubectl delete pod x --dry-run=client",
];

#[tokio::test]
async fn irreversible_lines_are_held_and_harmless_ones_pass() {
    let project = Project::new();
    project.write(".gitignore", "/build/\ndist/\n/out/\nvendor/\n*.log\n__pycache__/\n");
    for file in ["src/out/a", "src/__pycache__/a", "build/src/a", "vendor/kept", "a.log"] {
        project.write(file, "");
    }
    project.write("drop.sql", "DROP TABLE t;");
    project.link("build/link", "../src");
    assert_eq!(project.bash("git init -q && git add -f vendor/kept src/out").await.metadata["exit"], 0);
    let mut wrong = Vec::new();
    for (lines, held) in [(HELD, true), (PASSED, false)] {
        for line in lines {
            let reason = project.line(line).await.irreversible().await;
            if reason.is_some() != held {
                wrong.push((line, reason));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
