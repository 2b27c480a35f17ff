//! The real window in a pseudo-terminal, read through a terminal emulator.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::Arc;

use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::wait::holds_in_time;
use crate::{Pending, Reply, Rig, rig};

pub struct Window {
    process: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keyboard: Mutex<Box<dyn Write + Send>>,
    /// The emulated screen, and every byte that made it.
    output: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).expect("a size")
}

impl Window {
    pub fn open(rig: &Rig) -> Self {
        Self::with_arguments(rig, &[])
    }

    /// Any command of `sshmcpd`, on a terminal.
    pub fn with_arguments(rig: &Rig, arguments: &[&str]) -> Self {
        let mut command = CommandBuilder::new(rig::program("sshmcpd"));
        command.args(arguments);
        command.env_clear();
        rig.environment.iter().for_each(|(name, value)| command.env(name, value));
        Self::running(command)
    }

    pub(crate) fn running(command: CommandBuilder) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize::default()).expect("a pty");
        let process = pair.slave.spawn_command(command).expect("the window starts");
        let output =
            Arc::new(Mutex::new((vt100::Parser::new(cells(24), cells(80), 0), Vec::new())));
        let (mut reader, shared) =
            (pair.master.try_clone_reader().expect("a reader"), output.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let (screen, bytes) = &mut *shared.lock();
                screen.process(&chunk[..length]);
                bytes.extend(&chunk[..length]);
            }
        });
        Self {
            process,
            keyboard: Mutex::new(pair.master.take_writer().expect("a writer")),
            pty: pair.master,
            output,
        }
    }

    pub fn pid(&self) -> u32 {
        self.process.process_id().expect("a pid")
    }

    pub fn screen(&self) -> String {
        let output = self.output.lock();
        output.0.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    /// The screen with its colours.
    pub fn cells(&self) -> vt100::Screen {
        self.output.lock().0.screen().clone()
    }

    pub fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().1).into_owned()
    }

    pub fn resize(&self, rows: u16, cols: u16) {
        self.output.lock().0.screen_mut().set_size(cells(rows), cells(cols));
        self.pty.resize(PtySize { rows, cols, ..PtySize::default() }).expect("a resize");
    }

    pub fn press(&self, keys: &str) {
        self.keyboard.lock().write_all(keys.as_bytes()).expect("the window reads");
    }

    pub async fn shows(&self, text: &str) {
        let appeared = holds_in_time(async || self.screen().contains(text)).await;
        assert!(appeared, "the window never showed {text:?}:\n{}", self.screen());
    }

    /// Reads to the request's end, and waits for the approval keys to arm.
    pub async fn armed(&self) {
        let is_armed = async || {
            let screen = self.screen();
            if screen.contains("below: space or End") {
                self.press("\x1b[F");
            }
            screen.contains(" y  approve")
        };
        assert!(holds_in_time(is_armed).await, "the window never armed:\n{}", self.screen());
    }

    /// Presses `key` once it is armed, and waits until it has taken effect.
    pub async fn decide(&self, key: &str) {
        self.armed().await;
        self.press(key);
        let took_effect = async || {
            !self.screen().contains(" y  approve") && !self.screen().contains(" y  pressed")
        };
        assert!(holds_in_time(took_effect).await, "{key} did nothing:\n{}", self.screen());
    }

    pub async fn approve(&self, call: Pending) -> Reply {
        self.decide("y").await;
        call.reply().await
    }

    pub async fn deny(&self, call: Pending) -> Reply {
        self.decide("n").await;
        call.reply().await
    }

    pub async fn answer_prompt(&self, shown: &str, text: &str) {
        self.shows(shown).await;
        self.shows("enter  send").await;
        self.press(&format!("{text}\r"));
    }

    pub async fn has_exited(&mut self) -> bool {
        holds_in_time(async || self.process.try_wait().is_ok_and(|status| status.is_some())).await
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
