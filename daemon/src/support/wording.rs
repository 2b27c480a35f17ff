//! Figures and short texts as people read them.

pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10) as usize;
    match ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power] {
        "B" => format!("{bytes} B"),
        unit => format!("{:.1} {unit}", bytes as f64 / 1024_f64.powi(power as i32)),
    }
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} d", seconds / 86_400),
    }
}

/// The first line of `text`, cut to `limit` characters, with an ellipsis if anything went.
pub fn headline(text: &str, limit: usize) -> String {
    let text = text.trim();
    let line: String =
        text.chars().take_while(|&character| character != '\n').take(limit).collect();
    if line.len() < text.len() { line + " …" } else { line }
}

/// The first few names, and how many of `total` that leaves.
pub fn some_names(names: &[String], total: usize) -> String {
    let shown = &names[..names.len().min(20)];
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        others => format!("{} and {others} more", shown.join(", ")),
    }
}
