use std::fmt;
use std::path::Path;
use std::str::FromStr;

/// A language that has starters. All but Java build into a component.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Rust,
    C,
    JavaScript,
    Python,
    Java,
}

impl Language {
    /// The file of a starter that its author edits.
    pub(crate) fn main_file(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::C => "bot.c",
            Self::JavaScript => "bot.js",
            Self::Python => "bot.py",
            Self::Java => "Bot.java",
        }
    }

    /// The name of its folders under `starters/` and `support/`.
    pub(crate) fn folder(self) -> String {
        self.to_string().to_lowercase()
    }

    /// Only a language that builds into a component is found.
    pub(crate) fn of_file(path: impl AsRef<Path>) -> Option<Self> {
        match extension(path.as_ref()).as_str() {
            "rs" => Some(Self::Rust),
            "c" => Some(Self::C),
            "js" | "mjs" => Some(Self::JavaScript),
            "py" => Some(Self::Python),
            _ => None,
        }
    }
}

/// The extension is in lower case, and empty if the path has none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl FromStr for Language {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().trim_start_matches('.').to_lowercase().as_str() {
            "rust" | "rs" => Ok(Self::Rust),
            "c" => Ok(Self::C),
            "javascript" | "js" | "mjs" | "ecmascript" | "node" | "nodejs" | "node.js" => Ok(Self::JavaScript),
            "python" | "python3" | "py" | "py3" => Ok(Self::Python),
            "java" => Ok(Self::Java),
            _ => {
                Err("the starters are rust, c, javascript, python and java. A program in another language can play as \
                      exec:COMMAND")
            }
        }
    }
}
