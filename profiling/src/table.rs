//! The rows of results, their verdicts, and how they are printed.

use serde_json::{Value, json};

use crate::statistics::Estimate;

/// One figure. Every target is an upper limit.
pub struct Row {
    name: String,
    estimate: Estimate,
    target: Option<f64>,
    equal_work: Option<bool>,
    /// A condition of the target that does not hold.
    unfulfilled: Option<&'static str>,
}

impl Row {
    pub fn new(name: String, estimate: impl Into<Estimate>) -> Self {
        Self { name, estimate: estimate.into(), target: None, equal_work: None, unfulfilled: None }
    }

    pub fn at_most(self, limit: f64) -> Self {
        Self { target: Some(limit), ..self }
    }

    /// Says whether both sides had the same dispatches and counters. That decides a limit under
    /// 1.05 where the interval cannot.
    pub fn equal_work(self, equal: bool) -> Self {
        Self { equal_work: Some(equal), ..self }
    }

    /// Makes the row a miss, for this reason, unless the condition holds.
    pub fn provided(self, condition: bool, otherwise: &'static str) -> Self {
        Self { unfulfilled: (!condition).then_some(otherwise), ..self }
    }

    pub fn met(&self) -> Option<bool> {
        self.verdict().map(|(met, _)| met)
    }

    fn verdict(&self) -> Option<(bool, &'static str)> {
        let limit = self.target?;
        if let Some(reason) = self.unfulfilled {
            return Some((false, reason));
        }
        let straddles =
            self.estimate.interval.is_some_and(|[low, high]| low <= limit && limit < high);
        Some(match self.equal_work {
            Some(equal) if straddles && limit < 1.05 => (equal, "by dispatches and counters"),
            _ if straddles => (self.estimate.value <= limit, "within noise"),
            _ => (self.estimate.value <= limit, ""),
        })
    }

    pub fn to_json(&self) -> Value {
        json!({
            "name": self.name,
            "value": self.estimate.value,
            "interval": self.estimate.interval,
            "target": self.target,
            "met": self.met(),
        })
    }
}

/// Prints rows as they come, since a whole run takes minutes, and keeps them.
pub struct Table {
    pub rows: Vec<Row>,
}

impl Table {
    pub fn start() -> Self {
        print_line(["name", "value", "95% interval", "target", ""]);
        Self { rows: Vec::new() }
    }

    pub fn add(&mut self, row: Row) {
        let interval = row.estimate.interval.map(|ends| ends.map(round).join(" to "));
        let target = row.target.map(|limit| format!("≤ {limit}"));
        let verdict =
            row.verdict().map(|(met, why)| [if met { "met" } else { "MISSED" }, why].join("  "));
        let [interval, target, verdict] =
            [interval, target, verdict].map(Option::unwrap_or_default);
        print_line([&row.name, &round(row.estimate.value), &interval, &target, &verdict]);
        self.rows.push(row);
    }
}

fn print_line([name, value, interval, target, verdict]: [&str; 5]) {
    let line = format!("{name:<66} {value:>10}  {interval:<16} {target:<7} {verdict}");
    println!("{}", line.trim_end());
}

fn round(value: f64) -> String {
    let decimals = match value {
        _ if value.fract() == 0.0 => 0,
        100.0.. => 0,
        10.0.. => 1,
        _ => 3,
    };
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(value: f64, interval: [f64; 2], limit: f64) -> Row {
        Row::new(String::new(), Estimate { value, interval: Some(interval) }).at_most(limit)
    }

    #[test]
    fn equal_work_decides_only_a_tight_limit_inside_the_interval() {
        assert_eq!(row(1.03, [0.99, 1.06], 1.02).equal_work(true).met(), Some(true));
        assert_eq!(row(1.01, [0.99, 1.06], 1.02).equal_work(false).met(), Some(false));
        assert_eq!(row(1.05, [1.03, 1.06], 1.02).equal_work(true).met(), Some(false));
        assert_eq!(row(1.2, [1.1, 1.3], 1.15).equal_work(true).met(), Some(false));
    }

    #[test]
    fn speed_at_a_lower_quality_is_a_miss() {
        assert_eq!(row(0.5, [0.4, 0.6], 1.0).provided(true, "quality").met(), Some(true));
        assert_eq!(row(0.5, [0.4, 0.6], 1.0).provided(false, "quality").met(), Some(false));
    }
}
