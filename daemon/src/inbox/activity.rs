//! The recent calls that the window lists.

use std::collections::VecDeque;

use super::messages::Activity;

const KEPT: usize = 100;

#[derive(Default)]
pub struct Recent {
    calls: VecDeque<Activity>,
    last_id: u64,
}

impl Recent {
    pub fn add(&mut self, call: Activity) -> u64 {
        // A call stays listed for as long as it runs.
        while self.calls.len() >= KEPT
            && let Some(oldest) = self.calls.iter().rposition(|call| call.ending.is_some())
        {
            self.calls.remove(oldest);
        }
        self.last_id += 1;
        self.calls.push_front(Activity { id: self.last_id, ..call });
        self.last_id
    }

    pub fn get_mut(&mut self, id: u64) -> Option<&mut Activity> {
        self.calls.iter_mut().find(|call| call.id == id)
    }

    pub fn under_way(&self) -> Vec<String> {
        self.calls
            .iter()
            .filter(|call| call.ending.is_none())
            .map(|call| call.call.clone())
            .collect()
    }

    pub fn newest_first(&self) -> Vec<Activity> {
        self.calls.iter().cloned().collect()
    }
}
