//! What `verbose` writes to stderr: a bar with the time left on a terminal, plain lines elsewhere.

use crate::hooks::Progress;
use crate::host::without_write_signals;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::time::Instant;

const BAR: &str = "{pos}/{len} {wide_bar} {eta} left  {msg}";

/// Reports one fit. It has no thread, and draws only when told of a stage.
pub struct Reporter {
    bar: Option<ProgressBar>,
    every_stage: bool,
    started: Instant,
    /// The latest stage, if it has no line yet. However the fit ends, its last stage gets one.
    pending: Option<Progress>,
}

impl Reporter {
    /// Level 0 is silent, 1 is a bar or ever rarer lines, and 2 or more is a line for each stage.
    pub fn new(level: u32) -> Option<Self> {
        let bar = (level == 1).then(ProgressBar::no_length);
        let bar = bar.filter(|bar| !bar.is_hidden());
        (level > 0).then(|| Reporter {
            bar: bar.and_then(|bar| Some(bar.with_style(ProgressStyle::with_template(BAR).ok()?))),
            every_stage: level > 1,
            started: Instant::now(),
            pending: None,
        })
    }

    pub fn stage(&mut self, state: &Progress) {
        self.pending = Some(state.clone());
        if let Some(bar) = &self.bar {
            let first = bar.length().is_none();
            bar.update(|bar| {
                bar.set_len(state.stages as u64);
                bar.set_pos(state.stage as u64);
            });
            if first {
                // The stages that a warm start begins with took no time.
                bar.reset_eta();
            }
            bar.set_message(losses(state));
        } else if self.every_stage || is_round(state.stage) {
            self.write_line();
        }
    }

    fn write_line(&mut self) {
        if let Some(state) = self.pending.take() {
            let seconds = self.started.elapsed().as_secs_f64();
            let (stage, stages, losses) = (state.stage, state.stages, losses(&state));
            let line = format!("gboost: stage {stage}/{stages}  {losses}  {seconds:.2} s\n");
            // `eprintln!` would panic on a closed stderr, and a lost line is no reason to fail.
            let _ = without_write_signals(|| std::io::stderr().write_all(line.as_bytes()));
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
        self.write_line();
    }
}

/// 1 to 10, then 20 to 100, then 200 to 1,000, and so on.
fn is_round(stage: usize) -> bool {
    stage.is_multiple_of(10_usize.pow(stage.max(1).ilog10()))
}

fn losses(state: &Progress) -> String {
    let named = [
        ("train", Some(state.train_loss)),
        ("validation", state.validation_loss),
        ("oob_improvement", state.oob_improvement),
    ];
    let describe = |(name, value): (&str, Option<f64>)| {
        let value = value?;
        Some(match value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
            true => format!("{name} {value:.6}"),
            false => format!("{name} {value:.4e}"),
        })
    };
    let scores = (state.scores.iter()).map(|(name, score)| (name.as_str(), Some(*score)));
    let parts: Vec<_> = named
        .into_iter()
        .chain(scores)
        .filter_map(describe)
        .collect();
    parts.join("  ")
}
