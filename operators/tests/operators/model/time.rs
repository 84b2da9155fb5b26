//! Windows by enumeration, and the watermark row by row.

use recant_operators::{Rejection, Sliding, Window};

use crate::harness::{Batch, net};

/// (key, (event time, value)).
pub type Row = (u8, (i64, i64));

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub size: i64,
    pub slide: i64,
    pub offset: i64,
}

impl Grid {
    pub fn tumbling(size: i64) -> Self {
        Self { size, slide: size, offset: 0 }
    }

    pub fn spec(self) -> Sliding {
        Sliding::new(self.size, self.slide).unwrap().offset(self.offset)
    }

    pub fn windows(self, time: i64) -> Result<Vec<Window>, Rejection> {
        let [size, slide, offset, time] = [self.size, self.slide, self.offset, time].map(i128::from);
        let starts =
            ((time - size - offset) / slide - 1..=(time - offset) / slide + 1).map(|step| step * slide + offset);
        let windows = starts
            .filter(|&start| start <= time && time < start + size)
            .map(|start| Some(Window { start: start.try_into().ok()?, end: (start + size).try_into().ok()? }));
        let windows: Vec<_> = windows.collect::<Option<_>>().ok_or(Rejection::Unrepresentable)?;
        if windows.is_empty() { Err(Rejection::BetweenWindows) } else { Ok(windows) }
    }

    /// The windows that take a change at `time` under `watermark`, and why it is reported, if it is.
    pub fn place(self, time: i64, watermark: i64) -> (Vec<Window>, Option<Rejection>) {
        let windows = match self.windows(time) {
            Ok(windows) => windows,
            Err(why) => return (Vec::new(), Some(why)),
        };
        let (open, closed): (Vec<_>, Vec<_>) = windows.into_iter().partition(|window| window.end > watermark);
        (open, closed.first().map(|_| Rejection::Late))
    }
}

/// The rule of sessions, and of the operators that have no windows.
pub fn is_late(time: i64, watermark: i64) -> bool {
    time < watermark || watermark == i64::MAX
}

/// The watermark that the rows of a history leave behind.
pub fn watermark(history: &[Batch<Row>], lateness: i64, max_jump: Option<i64>) -> i64 {
    let reach = |trusted: Option<i64>, sorted: &[(i64, isize)]| {
        sorted.iter().fold(trusted, |trusted, &(time, _)| {
            let near = |jump| trusted.is_some_and(|trusted| time <= trusted.saturating_add(jump));
            if max_jump.is_none_or(near) { trusted.max(Some(time)) } else { trusted }
        })
    };
    let weight = |times: &[(i64, isize)]| times.iter().map(|time| time.1).sum::<isize>();
    let (mut trusted, mut suspects) = (None, Vec::new());
    for batch in history.chunks(1) {
        let mut times: Vec<_> = net(batch).iter().filter(|row| row.1 > 0).map(|(row, n)| (row.1.0, *n)).collect();
        if times.is_empty() {
            continue;
        }
        times.sort_unstable();
        trusted = reach(trusted, &times);
        let far: Vec<_> = times.iter().copied().filter(|time| Some(time.0) > trusted).collect();
        if 2 * weight(&far) <= weight(&times) {
            suspects.clear();
        } else if suspects.is_empty() {
            suspects = far;
        } else {
            suspects.extend(far);
            suspects.retain(|time| Some(time.0) > trusted);
            suspects.sort_unstable();
            trusted = reach(Some(suspects[0].0), &suspects);
            suspects.clear();
        }
    }
    trusted.map_or(i64::MIN, |time| time.saturating_sub(lateness).min(i64::MAX - 1))
}
