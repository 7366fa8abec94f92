//! The text and arrays that calls hand out.
//!
//! An object keeps its latest answer to each question. Asking again gives the same memory if the
//! answer is the same, and otherwise replaces it, so a program that asks in every frame stays flat.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_char;
use std::sync::{Arc, Mutex, PoisonError};

use sastrugi::Result;

use crate::pointers::c_string;

struct Block<T>(Vec<T>);

// SAFETY: a block holds numbers and pointers into other blocks, and nothing ever writes to it.
unsafe impl<T> Send for Block<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Block<T> {}

type Blocks = Vec<Arc<dyn Any + Send + Sync>>;

thread_local! {
    /// A thread's last answer lasts until its next, whatever other threads do to the object.
    static LAST_ANSWER: RefCell<Blocks> = RefCell::default();
}

/// An array that has been handed out.
pub(crate) struct Lent<T> {
    /// Null if there are none.
    pub first: *const T,
    pub count: usize,
}

/// The memory of an answer that is being put together.
pub(crate) struct Loan<'a> {
    earlier: &'a [Arc<dyn Any + Send + Sync>],
    blocks: Blocks,
}

impl Loan<'_> {
    pub fn all<T: PartialEq + 'static>(&mut self, items: Vec<T>) -> Lent<T> {
        let earlier = self.earlier.get(self.blocks.len()).cloned();
        let same = earlier.and_then(|it| it.downcast::<Block<T>>().ok()).filter(|it| it.0 == items);
        let block = same.unwrap_or_else(|| Arc::new(Block(items)));
        let first = block.0.first().map_or(std::ptr::null(), |_| block.0.as_ptr());
        let count = block.0.len();
        self.blocks.push(block);
        Lent { first, count }
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        self.all(c_string(text).into_bytes_with_nul()).first.cast()
    }

    pub fn lines(&mut self, lines: &[String]) -> *const c_char {
        self.text(&lines.join("\n"))
    }

    pub fn texts(&mut self, texts: impl Iterator<Item = impl AsRef<str>>) -> Lent<*const c_char> {
        let pointers = texts.map(|text| self.text(text.as_ref())).collect();
        self.all(pointers)
    }
}

/// What is asked of an object of type `O`.
pub(crate) struct Question<O> {
    text: String,
    /// False once the part that it is about has been removed.
    applies: Box<dyn Fn(&O) -> bool + Send>,
}

impl<O> Question<O> {
    pub fn about_part(text: String, exists: impl Fn(&O) -> bool + Send + 'static) -> Self {
        Self { text, applies: Box::new(exists) }
    }
}

impl<O, T: Into<String>> From<T> for Question<O> {
    fn from(text: T) -> Self {
        Self::about_part(text.into(), |_| true)
    }
}

/// One object's answers.
pub(crate) struct Loans<O> {
    answers: HashMap<String, (Question<O>, Blocks)>,
    /// With so many answers, those about removed parts are dropped.
    sweep_at: usize,
}

impl<O> Default for Loans<O> {
    fn default() -> Self {
        Self { answers: HashMap::new(), sweep_at: 0 }
    }
}

impl<O> Loans<O> {
    pub fn answer<T>(
        &mut self,
        object: &mut O,
        question: Question<O>,
        work: impl FnOnce(&mut O, &mut Loan) -> Result<T>,
    ) -> Result<T> {
        let earlier = self.answers.get(&question.text).map_or(&[][..], |(_, blocks)| blocks);
        let mut loan = Loan { earlier, blocks: Vec::new() };
        let answer = work(object, &mut loan)?;
        let Loan { blocks, .. } = loan;
        if blocks.is_empty() {
            return Ok(answer);
        }
        // This fails when a destructor of one of the program's globals calls us, after thread-local
        // storage is gone.
        let _ = LAST_ANSWER.try_with(|last| last.replace(blocks.clone()));
        self.answers.insert(question.text.clone(), (question, blocks));
        if self.answers.len() > self.sweep_at {
            self.answers.retain(|_, (question, _)| (question.applies)(object));
            self.sweep_at = 2 * self.answers.len() + 64;
        }
        Ok(answer)
    }
}

/// For a question about no object.
pub(crate) fn lend_from_process<T>(
    question: &str,
    work: impl FnOnce(&mut Loan) -> Result<T>,
) -> Result<T> {
    static LOANS: Mutex<Option<Loans<()>>> = Mutex::new(None);
    let mut loans = LOANS.lock().unwrap_or_else(PoisonError::into_inner);
    loans.get_or_insert_default().answer(&mut (), question.into(), |(), loan| work(loan))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_answers_share_their_memory_and_those_about_removed_parts_go() {
        let (mut loans, mut newest) = (Loans::default(), 0);
        let mut ask = |newest: &mut u32, part: u32| {
            let exists = move |&newest: &u32| part == 0 || part == newest;
            let question = Question::about_part(part.to_string(), exists);
            let text = loans.answer(newest, question, |_, loan| Ok(loan.text("name"))).unwrap();
            (text, loans.answers.len())
        };
        let (first, _) = ask(&mut newest, 0);
        for part in 1..1000 {
            newest = part;
            assert!(ask(&mut newest, part).1 < 100);
        }
        assert_eq!(ask(&mut newest, 0).0, first);
    }
}
