//! Chromium on the lab host, the size of a phone and with a virtual authenticator. It is driven through
//! its DevTools pipe, which ssh carries.

use std::process::Stdio;

use base64::prelude::*;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::{Value, holds_in_time, json, lab, merged};

// The lab's login is root, as which Chromium has no sandbox. The proxy's certificate is self-signed.
const CHROMIUM: &str = r#"profile=$(mktemp -d); chromium --headless --no-sandbox --disable-gpu \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --ignore-certificate-errors --host-resolver-rules='MAP *.lab.test 127.0.0.1' \
    --user-data-dir="$profile" --remote-debugging-pipe 3<&0 4>&1 >/dev/null 2>&1; rm -rf "$profile""#;

pub struct Browser {
    _ssh: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
    tab: Value,
    authenticator: Value,
}

impl Browser {
    /// Chromium ends when its pipe closes.
    pub async fn start() -> Self {
        let mut ssh = Command::new("ssh");
        ssh.arg("-F").arg(lab::directory().join("ssh_config"));
        ssh.args(["-S", "none", "lab", CHROMIUM]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut ssh = ssh.kill_on_drop(true).spawn().expect("ssh starts");
        let mut browser = Self {
            input: ssh.stdin.take().expect("piped"),
            output: BufReader::new(ssh.stdout.take().expect("piped")),
            _ssh: ssh,
            last_id: 0,
            tab: json!({}),
            authenticator: json!({}),
        };
        let target = browser.send("Target.createTarget", json!({"url": "about:blank"})).await;
        browser.tab =
            browser.send("Target.attachToTarget", merged(target, json!({"flatten": true}))).await;
        let screen = json!({"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": true});
        browser.send("Emulation.setDeviceMetricsOverride", screen).await;
        browser.send("WebAuthn.enable", json!({})).await;
        let options = json!({"protocol": "ctap2", "transport": "internal", "hasResidentKey": true,
            "hasUserVerification": true, "isUserVerified": true});
        browser.authenticator =
            browser.send("WebAuthn.addVirtualAuthenticator", json!({"options": options})).await;
        browser
    }

    pub async fn send(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let message = json!({"id": self.last_id, "method": method, "params": parameters});
        let message = format!("{}\0", merged(message, self.tab.clone()));
        self.input.write_all(message.as_bytes()).await.expect("Chromium reads");
        loop {
            let mut bytes = Vec::new();
            self.output.read_until(0, &mut bytes).await.expect("Chromium answers");
            assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
            let mut answer: Value = serde_json::from_slice(&bytes).expect("JSON");
            if answer["id"] == self.last_id {
                assert!(answer["error"].is_null(), "{method}: {answer}");
                return answer["result"].take();
            }
        }
    }

    /// Sends a command about the virtual authenticator.
    pub async fn authenticator(&mut self, method: &str, parameters: Value) -> Value {
        self.send(method, merged(parameters, self.authenticator.clone())).await
    }

    pub async fn open(&mut self, url: &str) {
        self.send("Page.navigate", json!({"url": url})).await;
    }

    /// Runs the body of an async function in the page.
    pub async fn run(&mut self, script: &str) -> Value {
        let expression = format!("(async () => {{ {script} }})()");
        let parameters = json!({"expression": expression, "awaitPromise": true, "returnByValue": true, "userGesture": true});
        let mut outcome = self.send("Runtime.evaluate", parameters).await;
        assert!(outcome["exceptionDetails"].is_null(), "{script}: {outcome}");
        outcome["result"]["value"].take()
    }

    pub async fn text(&mut self) -> String {
        self.run("return document.body?.innerText").await.as_str().unwrap_or_default().to_owned()
    }

    pub async fn shows(&mut self, text: &str) {
        let appeared = holds_in_time(async || self.text().await.contains(text)).await;
        assert!(appeared, "the page never showed {text:?}:\n{}", self.text().await);
    }

    /// Waits for a button or link with this text to be ready, and taps it.
    pub async fn tap(&mut self, label: &str) {
        let script = format!(
            "const found = [...document.querySelectorAll('button:enabled, a')]
               .find(one => one.checkVisibility() && one.innerText.includes({}));
             found?.click();
             return !!found",
            json!(label)
        );
        let tapped = holds_in_time(async || self.run(&script).await == true).await;
        assert!(tapped, "the page never offered {label:?}:\n{}", self.text().await);
    }

    /// Replaces the text in the field with this id.
    pub async fn fill(&mut self, id: &str, text: &str) {
        self.run(&format!(
            "const field = document.getElementById('{id}'); field.focus(); field.select()"
        ))
        .await;
        self.send("Input.insertText", json!({"text": text})).await;
    }

    /// With `SCREENSHOTS` set to a folder, saves the screen there in light and in dark.
    pub async fn screenshots(&mut self, name: &str) {
        let Ok(folder) = std::env::var("SCREENSHOTS") else { return };
        for scheme in ["dark", "light"] {
            let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
            self.send("Emulation.setEmulatedMedia", json!({"features": features})).await;
            let image = self.send("Page.captureScreenshot", json!({})).await;
            let image =
                BASE64_STANDARD.decode(image["data"].as_str().expect("text")).expect("base64");
            std::fs::write(format!("{folder}/{name}-{scheme}.png"), image).expect("a file");
        }
    }
}
