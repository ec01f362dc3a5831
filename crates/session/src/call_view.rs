//! What a stored tool call says about itself. Its metadata keys, and the note that ends a command's output,
//! are read here and nowhere else.

use serde_json::{Map, Value};

const SHELL: &str = "bash";
const NO_OUTPUT: &str = "(no output)";
const TIMED_OUT: &str = "Timed out after ";
/// How the notes begin that tell the model of a command's bad end.
const END_NOTES: [&str; 4] = ["Exit status ", "Killed by signal ", TIMED_OUT, "Interrupted"];

#[derive(Clone, Copy, Debug)]
pub struct CallView<'a> {
    name: &'a str,
    output: &'a str,
    metadata: Option<&'a Map<String, Value>>,
}

impl<'a> CallView<'a> {
    /// `name` is the tool's. `output` and `metadata` are those of the call's result.
    pub fn of(name: &'a str, output: &'a str, metadata: &'a Value) -> Self {
        Self::of_fields(name, output, metadata.as_object())
    }

    /// The same, for metadata that is known to be an object or absent.
    pub fn of_fields(name: &'a str, output: &'a str, metadata: Option<&'a Map<String, Value>>) -> Self {
        Self { name, output, metadata }
    }

    /// A command's exit status. One that timed out, was interrupted or still runs has none.
    pub fn exit(&self) -> Option<i64> {
        self.field("exit")?.as_i64()
    }

    /// The exit status, if it is not 0.
    pub fn failing_exit(&self) -> Option<i64> {
        self.exit().filter(|&status| status != 0)
    }

    pub fn timed_out(&self) -> bool {
        let (_, note) = self.split_output();
        self.exit().is_none() && note.is_some_and(|note| note.starts_with(TIMED_OUT))
    }

    /// Whether it is a command that exited with a status other than 0, or timed out.
    pub fn command_failed(&self) -> bool {
        self.failing_exit().is_some() || self.timed_out()
    }

    /// The output without what counsel added to it about how a command ended.
    pub fn printed(&self) -> &'a str {
        let (printed, _) = self.split_output();
        if self.name == SHELL && printed == NO_OUTPUT { "" } else { printed }
    }

    /// What a running command has printed so far.
    pub fn live_output(&self) -> Option<&'a str> {
        self.field("output")?.as_str()
    }

    /// The unified diff of what an edit changed.
    pub fn diff(&self) -> Option<&'a str> {
        self.field("diff")?.as_str()
    }

    /// The absolute path and the diff of each file that an edit changed.
    pub fn file_diffs(&self) -> Vec<(&'a str, &'a str)> {
        let several = self.field("files").and_then(Value::as_array).into_iter().flatten();
        let files = several.chain(self.field("filediff"));
        files.filter_map(|file| Some((file["file"].as_str()?, file["patch"].as_str()?))).collect()
    }

    /// How many lines `grep` found, or how many files `glob` did.
    pub fn found(&self) -> Option<u64> {
        match self.name {
            "grep" => self.field("matches")?.as_u64(),
            "glob" => self.field("count")?.as_u64(),
            _ => None,
        }
    }

    /// The list that a `todowrite` call left.
    pub fn todos(&self) -> Option<&'a Value> {
        self.field("todos")
    }

    /// The session of the subagent that the call ran.
    pub fn subagent(&self) -> Option<&'a str> {
        self.field("sessionId")?.as_str()
    }

    fn field(&self, key: &str) -> Option<&'a Value> {
        self.metadata?.get(key)
    }

    /// What was printed, and the note after it. A command that exits with 0 gets no note, so there a line
    /// that looks like one is the command's own.
    fn split_output(&self) -> (&'a str, Option<&'a str>) {
        if self.name == SHELL
            && self.exit() != Some(0)
            && let Some((printed, note)) = self.output.rsplit_once("\n\n[")
            && END_NOTES.iter().any(|start| note.starts_with(start))
        {
            return (printed, Some(note));
        }
        (self.output, None)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failed_command_has_its_status_and_its_output_without_the_note() {
        let metadata = json!({ "exit": 2 });
        let call = CallView::of("bash", "one\n\n[two]\n\n[Exit status 2]", &metadata);
        assert_eq!((call.exit(), call.timed_out(), call.command_failed()), (Some(2), false, true));
        assert_eq!(call.printed(), "one\n\n[two]");
    }

    #[test]
    fn a_time_out_is_a_failure_and_an_interruption_is_not() {
        let metadata = json!({ "exit": null });
        let slow = CallView::of("bash", "(no output)\n\n[Timed out after 50 ms and was stopped]", &metadata);
        assert_eq!((slow.timed_out(), slow.command_failed(), slow.printed()), (true, true, ""));
        let stopped = CallView::of("bash", "half\n\n[Interrupted; it may have had its effect]", &Value::Null);
        assert_eq!(
            (stopped.timed_out(), stopped.command_failed(), stopped.printed()),
            (false, false, "half")
        );
    }

    #[test]
    fn text_that_only_looks_like_a_note_stays_text() {
        let output = "log\n\n[Timed out after 5 ms]";
        let passed = json!({ "exit": 0 });
        for call in [CallView::of("bash", output, &passed), CallView::of("read", output, &Value::Null)] {
            assert_eq!((call.timed_out(), call.printed()), (false, output));
        }
    }
}
