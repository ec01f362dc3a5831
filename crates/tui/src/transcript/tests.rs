//! Orders of events that a scripted provider cannot easily bring about.

use counsel_api::{PartAddress, PartKind, Place, Span, TextPart, ToolPart, ToolState};

use super::*;
use crate::layout::to_text;

struct Story {
    transcript: Transcript,
    printed: Vec<Row>,
    place: Place,
}

impl Story {
    fn new() -> Self {
        let mut story =
            Self { transcript: Transcript::new(None), printed: Vec::new(), place: Place::default() };
        story.transcript.follow("s");
        story.tell([]);
        story.printed.clear();
        story
    }

    /// The printed rows, then the live ones.
    fn tell(&mut self, events: impl IntoIterator<Item = Event>) -> [String; 2] {
        for event in events {
            self.transcript.apply(&event);
        }
        let view = View { width: 40, full: false, now: 0, place: &self.place };
        self.printed.extend(self.transcript.printer.take(view));
        [to_text(&self.printed), to_text(&self.transcript.live(view))]
            .map(|text| text.trim_start_matches('\n').into())
    }
}

fn part(id: &str) -> PartAddress {
    PartAddress::new("s", "m", id)
}

fn whole(id: &str, kind: fn(TextPart) -> PartKind, text: &str) -> Event {
    Event::part_updated(part(id).part(kind(TextPart { text: text.into(), ..TextPart::default() })), 0)
}

fn skill(name: &str, finished: bool) -> Event {
    let input = [("name".to_owned(), name.into())].into_iter().collect();
    let (metadata, time) = (Default::default(), Span { start: 0, end: None });
    let state = match finished {
        true => ToolState::Completed {
            input,
            output: "".into(),
            title: "".into(),
            metadata,
            time,
            attachments: vec![],
        },
        false => ToolState::Running { input, title: None, metadata, time },
    };
    let call = ToolPart { tool: "skill".into(), call_id: name.into(), state };
    Event::part_updated(part(name).part(PartKind::Tool(call)), 0)
}

#[test]
fn a_slow_call_does_not_hold_back_a_later_one() {
    let told = Story::new().tell([skill("slow", false), skill("quick", false), skill("quick", true)]);
    assert_eq!(told, ["● Skill quick", "○ Skill slow"]);
}

#[test]
fn a_notice_does_not_split_an_answer() {
    let mut story = Story::new();
    let notice = Event::Notice { session_id: None, notice: Notice::info("By the way") };
    let told = story.tell([part("a").text_opened(0), part("a").delta("One.\n\nTwo.\nThr"), notice]);
    assert_eq!(told, ["  One.", "  Two.\n  Thr\n\n· By the way"]);
    let told = story.tell([whole("a", PartKind::Text, "One.\n\nTwo.\nThree.")]);
    assert_eq!(told, ["  One.\n\n  Two.\n  Three.\n\n· By the way", ""]);
}

#[test]
fn thinking_that_is_closed_late_still_stands_above_the_answer() {
    let told = Story::new().tell([
        part("t").reasoning_opened(0),
        part("t").delta("Hmm."),
        part("a").text_opened(0),
        part("a").delta("Yes."),
        whole("t", PartKind::Reasoning, "Hmm."),
        whole("a", PartKind::Text, "Yes."),
    ]);
    assert_eq!(told, ["∴ Thought: Hmm.\n\n  Yes.", ""]);
}

#[test]
fn answers_that_pass_between_two_frames_are_all_printed() {
    let answer = |id| [part(id).text_opened(0), part(id).delta(id), whole(id, PartKind::Text, id)];
    assert_eq!(Story::new().tell(["a", "b", "c"].into_iter().flat_map(answer)), ["  a\n\n  b\n\n  c", ""]);
}
