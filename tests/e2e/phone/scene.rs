//! A daemon that serves its page behind nginx, and a phone to go with it.

use std::net::TcpListener;
use std::process::Stdio;

use ssh_mcp_tests::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::TcpStream;
use tokio::process::{Child, ChildStdout, Command};

pub const SITE: &str = "phone.lab.test";

pub struct Scene {
    pub rig: Rig,
    pub account: Account,
    pub url: String,
    pub port: u16,
    pub phone: Browser,
}

/// `sshmcpd phone`, which has printed its link.
pub struct Pairing {
    pub link: String,
    command: Child,
    _output: Lines<BufReader<ChildStdout>>,
}

/// Below the range from which the kernel picks, so that no connection takes it meanwhile.
pub fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(12_000..20_000));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

impl Scene {
    pub const NOTIFY: &str = r#"echo "$(cat)|$SSH_MCP_LINK" >>~/told"#;

    /// Nothing is confirmed or paired yet.
    pub async fn on_ports(public: u16, port: u16) -> Self {
        lab::root(&format!(
            r#"cd "$(mktemp -d)"
            openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={SITE} -keyout key -out cert
            echo 'pid pid; events {{}} http {{ access_log off; server {{
              listen 127.0.0.1:{public} ssl; ssl_certificate cert; ssl_certificate_key key;
              location / {{ proxy_pass http://127.0.0.1:{port}; proxy_set_header Host $host; }} }} }}' >conf
            systemctl stop proxy-{public} || true
            systemd-run --unit proxy-{public} --collect -p Type=forking -p RuntimeMaxSec=300 nginx -p "$PWD" -c conf"#
        ))
        .await;
        let (account, url) = (Account::with_sudo().await, format!("https://{SITE}:{public}"));
        let rig = Rig::new(json!({
            "phone": {"url": url, "port": port},
            "notify": Self::NOTIFY,
            "profiles": {"h": account.profile(json!({}))},
        }));
        rig.write("home/told", "");
        Self { rig, account, url, port, phone: Browser::start().await }
    }

    /// The phone is paired as "Pixel" and signed in, and no window is open.
    pub async fn paired() -> Self {
        let mut scene = Self::on_ports(free_port(), free_port()).await;
        let window = scene.rig.window().await;
        window.shows("Let phones answer requests?").await;
        window.decide("y").await;
        scene.pair(&window, "Pixel").await;
        scene.phone.tap("Sign in").await;
        scene.phone.shows("Nothing is waiting").await;
        drop(window);
        until("the window is gone", async || scene.rig.status().await["window"] == false).await;
        scene
    }

    pub async fn start_pairing(&self, seconds: &str) -> Pairing {
        let mut command = Command::from(self.rig.command("sshmcpd"));
        command.args(["phone", "--seconds", seconds]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = command.kill_on_drop(true).spawn().unwrap();
        let mut output = BufReader::new(command.stdout.take().unwrap()).lines();
        loop {
            let line = output.next_line().await.unwrap().expect("a link");
            if line.starts_with("https://") {
                return Pairing { link: line, command, _output: output };
            }
        }
    }

    /// Uses the link, and waits until the window shows the same code as the phone.
    pub async fn make_passkey(&mut self, window: &Window, link: &str, name: &str) {
        self.phone.open(link).await;
        self.phone.shows("Pair this phone").await;
        self.phone.fill("name", name).await;
        self.phone.tap("Make a passkey").await;
        self.phone.shows("shows the same code").await;
        let code = self.phone.run("return document.getElementById('code').innerText").await;
        assert_eq!(code.as_str().unwrap().len(), 7);
        window.shows(code.as_str().unwrap()).await;
    }

    /// Gives the link that was used.
    pub async fn pair(&mut self, window: &Window, name: &str) -> String {
        let pairing = self.start_pairing("300").await;
        let link = pairing.link.clone();
        self.make_passkey(window, &link, name).await;
        window.decide("y").await;
        assert_eq!(pairing.failure().await, None);
        link
    }

    /// Follows the link of the notification that has these words.
    pub async fn open_request(&mut self, words: &str) {
        until("the person is told", async || self.rig.read("home/told").contains(words)).await;
        let told = self.rig.read("home/told");
        let line = told.lines().rfind(|line| line.contains(words)).unwrap();
        let (text, link) = line.rsplit_once('|').unwrap();
        assert!(link.starts_with(&self.url) && text.ends_with(link), "{line}");
        self.phone.open(link).await;
        let is_drawn = "return document.querySelector('[data-deny]')?.dataset.deny";
        let key = link.split_once("#request=").unwrap().1;
        until("the request is shown", async || self.phone.run(is_drawn).await == key).await;
    }

    /// The daemon's own answer to these bytes.
    pub async fn raw(&self, request: &str) -> String {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
        let _ = socket.write_all(request.as_bytes()).await;
        let mut answer = String::new();
        let _ = socket.read_to_string(&mut answer).await;
        answer
    }
}

impl Pairing {
    /// What the command has said, if it ends in failure.
    pub async fn failure(self) -> Option<String> {
        let ended = self.command.wait_with_output().await.unwrap();
        (!ended.status.success()).then(|| String::from_utf8_lossy(&ended.stderr).into_owned())
    }
}
