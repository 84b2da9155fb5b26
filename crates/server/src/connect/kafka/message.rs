//! From a topic's messages to the rows of an add.

use std::time::Duration;

use recant_connectors::kafka::{Message, Reading};
use recant_plan::Rules;
use tonic::Status;

use crate::job::{Add, Definition};

impl Reading for Definition {
    fn rules(&self) -> &Rules {
        &self.plan.sources()[0].rules
    }

    fn most_messages(&self) -> usize {
        self.most_rows
    }

    fn idle(&self) -> Option<Duration> {
        self.idle
    }

    fn find_times(&self, messages: &mut [Message]) -> Result<(), String> {
        read(self, messages).map(drop).map_err(|status| status.message().to_owned())
    }
}

/// Line n of the add is the nth message. One that would spoil the whole add is refused alone, or it would block its
/// partition for ever.
pub fn read(definition: &Definition, messages: &mut [Message]) -> Result<Add, Status> {
    let read_all = |messages: &[Message]| {
        let lines: Vec<_> = messages.iter().map(|message| message.line.as_deref().unwrap_or(b"\n")).collect();
        Add::read(definition, &lines.concat()).and_then(|add| add.admit_tables(definition).map(|()| add))
    };
    let mut add = read_all(messages).or_else(|_| {
        for message in &mut *messages {
            if let Err(status) = read_all(std::slice::from_ref(message)) {
                message.line = Err(status.message().to_owned());
            }
        }
        read_all(messages)
    })?;
    for (line, message) in (1..).zip(&*messages) {
        message.line.as_ref().err().into_iter().for_each(|reason| add.refuse("", line, reason.clone()));
    }
    let times = definition.plan.sources()[0].time().into_iter().flat_map(|time| add.times(time));
    times.for_each(|(line, time)| messages[line as usize - 1].time = Some(time));
    Ok(add)
}
