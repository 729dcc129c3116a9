//! The providers that need no address: presets for the address, the API and the key's variable.

use reqwest::Url;

use super::backend::{Anthropic, Backend, Chat};
use super::prefill::Prefill;
use crate::base::{InputError, names};

/// The provider behind a function that is given to `evalrun.run`.
pub const PYTHON_FUNCTION: &str = "python-function";

pub struct Provider {
    pub name: &'static str,
    pub base_url: &'static str,
    pub backend: &'static dyn Backend,
    pub key_variable: Option<&'static str>,
    /// A local server has a key only if it was started with one.
    pub needs_key: bool,
    pub takes_stream_options: bool,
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
        needs_key: true,
        takes_stream_options: true,
        reports_cost: false,
        prefill: Prefill::Varies,
    }
}

const fn local(name: &'static str, base_url: &'static str, key: &'static str) -> Provider {
    Provider {
        needs_key: false,
        ..chat(name, base_url, key)
    }
}

static PROVIDERS: [Provider; 16] = [
    Provider {
        reports_cost: true,
        prefill: Prefill::ByHost,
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
        prefill: Prefill::MarkedAtBeta,
        ..chat("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY")
    },
    chat(
        "nvidia",
        "https://integrate.api.nvidia.com/v1",
        "NVIDIA_API_KEY",
    ),
    Provider {
        prefill: Prefill::ByHost,
        ..chat(
            "huggingface",
            "https://router.huggingface.co/v1",
            "HF_TOKEN",
        )
    },
    chat("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    Provider {
        takes_stream_options: false,
        prefill: Prefill::MarkedAsPrefix,
        ..chat("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY")
    },
    Provider {
        reports_cost: true,
        ..chat("xai", "https://api.x.ai/v1", "XAI_API_KEY")
    },
    Provider {
        key_variable: None,
        ..local("ollama", "http://localhost:11434/v1", "")
    },
    Provider {
        prefill: Prefill::Flagged,
        ..local("vllm", "http://localhost:8000/v1", "VLLM_API_KEY")
    },
    Provider {
        prefill: Prefill::Flagged,
        ..local("sglang", "http://localhost:30000/v1", "SGLANG_API_KEY")
    },
    Provider {
        prefill: Prefill::Continued,
        ..local("llama-cpp", "http://127.0.0.1:8080/v1", "LLAMA_API_KEY")
    },
    local("lmstudio", "http://localhost:1234/v1", "LMSTUDIO_API_KEY"),
    // The Python package gives it an address and a key of their own for each run.
    Provider {
        prefill: Prefill::Continued,
        ..chat(PYTHON_FUNCTION, "", "PYTHON_FUNCTION_KEY")
    },
];

impl Provider {
    pub fn named(name: &str) -> Result<&'static Self, InputError> {
        let found = (PROVIDERS.iter()).find(|known| known.name.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| names::unknown("provider", name, PROVIDERS.iter().map(|p| p.name)))
    }

    /// The hosted provider on whose host this address lies. A local port may be any server's.
    pub fn at(base_url: &str) -> Option<&'static Self> {
        let origin = |address: &str| Url::parse(address).ok().map(|url| url.origin());
        let wanted = origin(base_url)?;
        let mut hosted = PROVIDERS.iter().filter(|known| known.needs_key);
        hosted.find(|known| origin(known.base_url).as_ref() == Some(&wanted))
    }

    /// The variable that overrides the address.
    pub fn address_variable(&self) -> String {
        format!("{}_BASE_URL", self.name.to_uppercase().replace('-', "_"))
    }
}
