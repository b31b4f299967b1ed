//! The caller's progress callback, over the trials and then the fits to all rows.

use crate::hooks::{Flow, Progress};

pub struct Reporter<'a, 'b> {
    callback: &'a mut Option<&'b mut dyn FnMut(&Progress) -> Flow>,
    /// The stages of earlier rounds of fits, and the most of later ones.
    others: [usize; 2],
    latest: usize,
    is_asked_to_stop: bool,
    can_stop: bool,
}

impl<'a, 'b> Reporter<'a, 'b> {
    pub fn new(callback: &'a mut Option<&'b mut dyn FnMut(&Progress) -> Flow>) -> Self {
        Reporter {
            callback,
            others: [0; 2],
            latest: 0,
            is_asked_to_stop: false,
            can_stop: true,
        }
    }

    /// Begins a round of fits. `can_stop` says whether there is a model to return if they stop short.
    pub fn begin(&mut self, later_stages: usize, can_stop: bool) {
        (self.others, self.can_stop) = ([self.latest, later_stages], can_stop);
    }

    pub fn has_stopped(&self) -> bool {
        self.is_asked_to_stop && self.can_stop
    }

    pub fn report(&mut self, mut state: Progress) -> Flow {
        state.stage += self.others[0];
        state.stages += self.others[0] + self.others[1];
        self.latest = state.stage;
        let callback = self.callback.as_mut().filter(|_| !self.is_asked_to_stop);
        let flow = callback.map_or(Flow::Continue, |callback| callback(&state));
        self.is_asked_to_stop |= flow == Flow::Stop;
        match flow {
            Flow::Stop if !self.can_stop => Flow::Continue,
            flow => flow,
        }
    }
}
