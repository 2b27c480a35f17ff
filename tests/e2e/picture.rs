//! Draws the README's picture, from the real window over the lab host.

use ssh_mcp_tests::*;
use vt100::{Color, Screen};

const WIDTH: u16 = 9;
const HEIGHT: u16 = 18;
const MARGIN: u16 = 14;
const PAPER: &str = "#16181d";
const INK: &str = "#d7dae0";
const PALETTE: [&str; 8] =
    [PAPER, "#f0717a", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", INK];

#[tokio::test]
#[ignore = "it overwrites docs/window.svg; run tests/picture.sh"]
async fn draws_the_window() {
    lab::root(
        "id deploy || useradd -m -s /bin/bash -p '*' deploy
         install -D -o deploy -m 600 /etc/lab-key.pub ~deploy/.ssh/authorized_keys
         mkdir -p /srv/shop/releases/41; cd /srv/shop/releases/41
         for n in $(seq 600); do seq 1500 >page-$n.html; done; chown -R deploy: /srv/shop",
    )
    .await;
    let web = merged(lab::key_profile("deploy", 22), json!({"host": "web.example.com"}));
    let mut rig = Rig::new(json!({"profiles": {"web": web}}));
    rig.environment.retain(|(name, _)| name != "NO_COLOR");
    rig.set_ssh_config("Host web.example.com\n  HostName 127.0.0.1");
    let (client, window) = (rig.client().await, rig.window().await);
    window.resize(22, 80);
    let arguments = json!({"profile": "web", "command": "rm -rf /srv/shop/releases/41", "description": "Remove the old release"});
    let call = client.begin("ssh_exec", arguments).await;
    window.shows("Saved: 600 files").await;
    window.shows("(600 files").await;
    window.armed().await;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/window.svg");
    std::fs::write(path, svg(&window.cells())).unwrap();
    window.deny(call).await.fails("denied");
}

/// Each character has its own place, so the columns line up in any font.
fn svg(screen: &Screen) -> String {
    let (rows, columns) = screen.size();
    let (width, height) = (columns.get() * WIDTH + 2 * MARGIN, rows.get() * HEIGHT + 2 * MARGIN);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-size='15' \
         font-family='Menlo, Consolas, DejaVu Sans Mono, monospace'>\n\
         <rect width='100%' height='100%' rx='8' fill='{PAPER}'/>\n"
    );
    for row in 0..rows.get() {
        for column in 0..columns.get() {
            let cell = screen.cell(row, column).unwrap();
            let (x, y) = (MARGIN + column * WIDTH, MARGIN + row * HEIGHT);
            let (mut ink, mut paper) = (colour(cell.fgcolor(), INK), colour(cell.bgcolor(), PAPER));
            if cell.inverse() {
                (ink, paper) = (paper, ink);
            }
            if paper != PAPER {
                svg += &format!("<path d='M{x} {y}h{WIDTH}v{HEIGHT}H{x}' fill='{paper}'/>");
            }
            let text = cell.contents().trim().replace('&', "&amp;").replace('<', "&lt;");
            let weight = if cell.bold() { " font-weight='bold'" } else { "" };
            if !text.is_empty() {
                svg += &format!("<text x='{x}' y='{}' fill='{ink}'{weight}>{text}</text>", y + 14);
            }
        }
        svg += "\n";
    }
    svg + "</svg>\n"
}

fn colour(colour: Color, default: &'static str) -> &'static str {
    match colour {
        Color::Idx(8) => "#8b919c",
        Color::Idx(index) => PALETTE[usize::from(index) % PALETTE.len()],
        _ => default,
    }
}
