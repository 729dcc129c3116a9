//! The providers that need no address: presets for the address, the API and the key's variable.

use super::backend::{Anthropic, Backend, Chat};
use super::prefill::Prefill;
use crate::base::{InputError, names};

pub struct Provider {
    pub name: &'static str,
    pub base_url: &'static str,
    pub backend: &'static dyn Backend,
    pub key_variable: Option<&'static str>,
    pub reports_cost: bool,
    /// On its chat API.
    pub prefill: Prefill,
}

const fn chat(name: &'static str, base_url: &'static str, key: &'static str) -> Provider {
    Provider {
        name,
        base_url,
        backend: &Chat,
        key_variable: Some(key),
        reports_cost: false,
        prefill: Prefill::Continued,
    }
}

static PROVIDERS: [Provider; 8] = [
    Provider {
        reports_cost: true,
        ..chat(
            "openrouter",
            "https://openrouter.ai/api/v1",
            "OPENROUTER_API_KEY",
        )
    },
    Provider {
        prefill: Prefill::Unsupported,
        ..chat("openai", "https://api.openai.com/v1", "OPENAI_API_KEY")
    },
    Provider {
        backend: &Anthropic,
        ..chat(
            "anthropic",
            "https://api.anthropic.com/v1",
            "ANTHROPIC_API_KEY",
        )
    },
    chat(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
    ),
    Provider {
        prefill: Prefill::MarkedAsPrefix,
        ..chat("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY")
    },
    chat(
        "nvidia",
        "https://integrate.api.nvidia.com/v1",
        "NVIDIA_API_KEY",
    ),
    chat(
        "huggingface",
        "https://router.huggingface.co/v1",
        "HF_TOKEN",
    ),
    Provider {
        key_variable: None,
        ..chat("ollama", "http://localhost:11434/v1", "")
    },
];

impl Provider {
    pub fn named(name: &str) -> Result<&'static Self, InputError> {
        let found = (PROVIDERS.iter()).find(|known| known.name.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| names::unknown("provider", name, PROVIDERS.iter().map(|p| p.name)))
    }

    /// The provider whose own address this is.
    pub fn at(base_url: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|known| known.base_url == base_url)
    }

    /// The variable that overrides the address.
    pub fn address_variable(&self) -> String {
        format!("{}_BASE_URL", self.name.to_uppercase())
    }
}
