use counsel_tools::snapshot::Error;

use super::snapshots::Project;

fn noise(seed: u64, bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..bytes).map(|at| if at % 80 == 79 { '\n' } else { random.alphanumeric() }).collect()
}

fn stored_bytes(project: &Project) -> u64 {
    let entries =
        ignore::WalkBuilder::new(project.folder.path().join("data")).standard_filters(false).build();
    entries
        .flatten()
        .flat_map(|entry| entry.metadata())
        .filter(|file| file.is_file())
        .map(|file| file.len())
        .sum()
}

fn trees(spans: &[(String, String)]) -> Vec<String> {
    spans.iter().flat_map(|(before, after)| [before.clone(), after.clone()]).collect()
}

#[tokio::test]
async fn versions_of_a_file_are_packed_into_little_more_than_one_and_all_still_restore() {
    let original = noise(1, 200_000);
    let project = Project::new(&[("log", &original)]);
    let mut spans = Vec::new();
    for _ in 0..5 {
        spans.push(project.turn("echo whole >> log").await);
        spans.push(project.edit(&["log"], "echo partial >> log").await);
    }
    assert!(stored_bytes(&project) > 1_000_000);

    let mut in_use = trees(&spans);
    in_use.extend(["0".repeat(40), "--all".to_owned()]);
    project.snapshots.tidy(|| Some(in_use)).await.unwrap();

    assert!(stored_bytes(&project) < 200_000, "{}", stored_bytes(&project));
    for (before, after) in spans.iter().rev() {
        assert_eq!(project.snapshots.restore(after, before).await.unwrap().restored, ["log"]);
    }
    assert_eq!(project.read("log"), original);
}

#[tokio::test]
async fn with_no_session_left_everything_goes_and_snapshots_start_afresh() {
    let project = Project::new(&[("a", &noise(2, 100_000)), ("b", "")]);
    let (before, after) = project.turn("echo more >> a").await;
    project.snapshots.tidy(|| None).await.unwrap();
    project.snapshots.changes(&before, &after).await.unwrap();

    project.snapshots.tidy(|| Some(Vec::new())).await.unwrap();

    assert!(stored_bytes(&project) < 100);
    assert!(matches!(project.snapshots.changes(&before, &after).await, Err(Error::Missing(_))));
    let (before, after) = project.turn("rm a").await;
    assert_eq!(project.snapshots.restore(&after, &before).await.unwrap().restored, ["a"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_snapshot_taken_during_the_tidying_survives_it() {
    let project = Project::new(&[("a", "old\n"), ("b", "old\n")]);
    project.take().await;
    let (listing, is_listing) = tokio::sync::oneshot::channel();
    let (taken, wait_until_taken) = std::sync::mpsc::channel();

    let (tidied, (before, after)) = tokio::join!(
        project.snapshots.tidy(move || {
            listing.send(()).unwrap();
            wait_until_taken.recv().unwrap();
            Some(Vec::new())
        }),
        async {
            is_listing.await.unwrap();
            let span = project.turn("rm a").await;
            taken.send(()).unwrap();
            span
        }
    );

    tidied.unwrap();
    assert_eq!(project.snapshots.restore(&after, &before).await.unwrap().restored, ["a"]);
}
