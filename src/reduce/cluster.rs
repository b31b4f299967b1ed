//! Reductions across the processes of a distributed fit.
//!
//! Every exchange opens with a fixed-size handshake. A process that fails, wherever it is, answers
//! the next handshake with its error, so all processes end together and none waits for ever.

use super::Sum;
use crate::hooks::Collective;
use crate::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What a process is about to do, as it tells the handshake.
#[derive(Clone, Copy, PartialEq)]
enum Intent {
    Sum = 1,
    Gather,
    Fail,
    Finish,
}

/// The processes that share a fit.
pub struct Cluster<'a> {
    link: Option<(&'a dyn Collective, &'a AtomicBool)>,
}

impl<'a> Cluster<'a> {
    /// A single process.
    pub const ALONE: Cluster<'static> = Cluster { link: None };

    /// Runs `work` on every process, and gives all of them an error if any has one.
    pub fn together<R>(
        collective: Option<&dyn Collective>,
        work: impl FnOnce(&Cluster<'_>) -> Result<R>,
    ) -> Result<R> {
        let ended = AtomicBool::new(false);
        let link = collective.map(|collective| (collective, &ended));
        let cluster = Cluster { link };
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&cluster))).unwrap_or_else(|panic| {
            if !cluster.is_alone() && !ended.load(Relaxed) {
                cluster.announce(&Error::Internal("a panic".into()));
            }
            resume_unwind(panic)
        });
        if cluster.is_alone() || ended.load(Relaxed) {
            return outcome;
        }
        match outcome {
            Ok(result) => cluster.handshake(Intent::Finish, &[]).map(|_| result),
            Err(error) => {
                cluster.announce(&error);
                Err(error)
            }
        }
    }

    /// Tells the other processes of an error. The answer is only an echo of it.
    fn announce(&self, error: &Error) {
        let _ = encode(error).and_then(|message| self.handshake(Intent::Fail, &message));
    }

    /// Whether there are no other processes to tell.
    pub fn is_alone(&self) -> bool {
        self.link.is_none()
    }

    /// The sum of `count` over the processes before this one, and over all.
    pub fn offset_and_total(&self, count: usize) -> Result<(usize, usize)> {
        let rank = self.link.map_or(0, |(link, _)| link.rank());
        let counts = self.gather(count)?;
        Ok((counts[..rank].iter().sum(), counts.iter().sum()))
    }

    /// Replaces each value with its sum over all processes.
    pub fn sum(&self, values: &mut [i64]) -> Result<()> {
        if self.is_alone() || values.is_empty() {
            return Ok(());
        }
        let lengths = self.handshake(Intent::Sum, &values.len().to_le_bytes())?;
        if lengths.iter().any(|length| *length != lengths[0]) {
            return self.end(Err(out_of_step()));
        }
        self.call(|link| link.sum(values))
    }

    /// Every process's value, in order of rank.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>> {
        if self.is_alone() {
            return Ok(vec![own]);
        }
        let messages = self.handshake(Intent::Gather, &encode(&own)?)?;
        messages.iter().map(|bytes| decode(bytes)).collect()
    }

    /// Merges every process's value into one.
    pub fn combine<T: Serialize + DeserializeOwned>(
        &self,
        own: T,
        merge: impl Fn(&mut T, T),
    ) -> Result<T> {
        let merged = self.gather(own)?.into_iter().reduce(|mut all, next| {
            merge(&mut all, next);
            all
        });
        merged.ok_or_else(out_of_step)
    }

    /// [`Cluster::combine`], item by item, for lists of one length. Empty lists cost nothing.
    pub fn combine_each<T: Serialize + DeserializeOwned>(
        &self,
        own: Vec<T>,
        merge: impl Fn(&mut T, T),
    ) -> Result<Vec<T>> {
        self.try_combine_each(own, |all, more| {
            merge(all, more);
            Ok(())
        })
    }

    /// The same, where merging may fail.
    pub fn try_combine_each<T: Serialize + DeserializeOwned>(
        &self,
        own: Vec<T>,
        merge: impl Fn(&mut T, T) -> Result<()>,
    ) -> Result<Vec<T>> {
        if own.is_empty() {
            return Ok(own);
        }
        let mut lists = self.gather(own)?.into_iter();
        let mut all = lists.next().ok_or_else(out_of_step)?;
        for list in lists {
            (all.iter_mut().zip(list)).try_for_each(|(all, more)| merge(all, more))?;
        }
        Ok(all)
    }

    /// Whether something holds on any process.
    pub fn any(&self, own: bool) -> Result<bool> {
        self.combine(own, |any, one| *any |= one)
    }

    /// Each sum, added up over all processes.
    pub fn totals(&self, own: Vec<Sum>) -> Result<Vec<Sum>> {
        self.combine_each(own, |sum, more| *sum += more)
    }

    /// Exchanges messages, unless a process has failed. Short ones travel in the handshake itself.
    fn handshake(&self, intent: Intent, message: &[u8]) -> Result<Vec<Vec<u8>>> {
        const HEADER: usize = 9;
        const INLINE: usize = 247;
        let (inline, overflow) = message.split_at(message.len().min(INLINE));
        let length = (message.len() as u64).to_le_bytes();
        let answer = [&[intent as u8][..], &length, inline].concat();
        let answers = self.gather_padded(&answer, HEADER + INLINE)?;
        let length_of = |answer: &Vec<u8>| {
            u64::from_le_bytes(std::array::from_fn(|byte| answer[1 + byte])) as usize
        };
        let longest = answers.iter().map(length_of).max().unwrap_or(0);
        let mut messages: Vec<Vec<u8>> = answers.iter().map(|a| a[HEADER..].to_vec()).collect();
        if longest > INLINE {
            let rests = self.gather_padded(overflow, longest - INLINE)?;
            (messages.iter_mut().zip(rests)).for_each(|(message, rest)| message.extend(rest));
        }
        if let Some(rank) = answers.iter().position(|a| a[0] == Intent::Fail as u8) {
            return self.end(decode(&messages[rank]).and_then(|error| Err(on_rank(error, rank))));
        }
        if answers.iter().any(|answer| answer[0] != intent as u8) {
            return self.end(Err(out_of_step()));
        }
        Ok(messages)
    }

    fn gather_padded(&self, own: &[u8], width: usize) -> Result<Vec<Vec<u8>>> {
        self.call(|link| {
            let mut padded = own.to_vec();
            padded.resize(width, 0);
            let mut all = crate::memory::table(link.size(), width, 0)?;
            link.gather(&padded, &mut all)?;
            Ok(all.chunks(width).map(<[u8]>::to_vec).collect())
        })
    }

    /// Uses the link. Once it has failed it is not used again.
    fn call<R>(&self, work: impl FnOnce(&dyn Collective) -> Result<R>) -> Result<R> {
        let (link, _) = self.link.ok_or_else(out_of_step)?;
        work(link).or_else(|error| self.end(Err(error)))
    }

    fn end<R>(&self, outcome: Result<R>) -> Result<R> {
        if let Some((_, ended)) = self.link {
            ended.store(true, Relaxed);
        }
        outcome
    }
}

fn out_of_step() -> Error {
    Error::Internal("the ranks are out of step: all must run the same release and call".into())
}

/// Another process's error, with the same status.
fn on_rank(mut error: Error, rank: usize) -> Error {
    if let Error::Argument(text)
    | Error::Parameter(text)
    | Error::Data(text)
    | Error::Io(text)
    | Error::Internal(text) = &mut error
    {
        *text = format!("on rank {rank}: {text}");
    }
    error
}

fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(|_| out_of_step())
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let decoded = bincode::serde::decode_from_slice(bytes, bincode::config::standard());
    decoded.map(|(value, _)| value).map_err(|_| out_of_step())
}
