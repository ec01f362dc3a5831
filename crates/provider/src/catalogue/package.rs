//! What the name of an AI SDK package says about a route. Nothing is ever installed.

use counsel_session::Protocol;

use crate::Vendor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Package {
    pub protocol: Protocol,
    /// The vendor that it is made for.
    pub vendor: Option<Vendor>,
    pub cloud: Option<Cloud>,
    /// Its own address, so that config for a second account there need not give it.
    pub url: Option<&'static str>,
}

/// A platform with addresses and credentials of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    Azure,
    Bedrock,
    Vertex,
}

impl Package {
    pub fn named(npm: &str) -> Option<Self> {
        use Protocol::{Chat, Converse, Gemini, Messages, Responses};
        let unversioned = npm.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty());
        let plain = |protocol, vendor, url| Self { protocol, vendor, cloud: None, url };
        let cloud = |protocol, vendor, cloud| Self { protocol, vendor, cloud: Some(cloud), url: None };
        Some(match unversioned.unwrap_or(npm) {
            "@ai-sdk/openai-compatible" => plain(Chat, None, None),
            "@ai-sdk/anthropic" => plain(Messages, None, Some("https://api.anthropic.com/v1")),
            "@ai-sdk/openai" => plain(Responses, None, Some("https://api.openai.com/v1")),
            "@ai-sdk/google" => {
                plain(Gemini, Some(Vendor::Gemini), Some("https://generativelanguage.googleapis.com/v1beta"))
            }
            "@ai-sdk/xai" => plain(Responses, Some(Vendor::Xai), Some("https://api.x.ai/v1")),
            "@ai-sdk/groq" => plain(Chat, Some(Vendor::Groq), Some("https://api.groq.com/openai/v1")),
            "@ai-sdk/mistral" => plain(Chat, Some(Vendor::Mistral), Some("https://api.mistral.ai/v1")),
            "@ai-sdk/deepseek" => plain(Chat, Some(Vendor::DeepSeek), Some("https://api.deepseek.com")),
            "@ai-sdk/cerebras" => plain(Chat, None, Some("https://api.cerebras.ai/v1")),
            "@ai-sdk/togetherai" => plain(Chat, None, Some("https://api.together.xyz/v1")),
            "@ai-sdk/deepinfra" => plain(Chat, None, Some("https://api.deepinfra.com/v1/openai")),
            "@openrouter/ai-sdk-provider" => {
                plain(Chat, Some(Vendor::OpenRouter), Some("https://openrouter.ai/api/v1"))
            }
            "@ai-sdk/azure" => cloud(Responses, Some(Vendor::OpenAi), Cloud::Azure),
            "@ai-sdk/amazon-bedrock" => cloud(Converse, None, Cloud::Bedrock),
            "@ai-sdk/amazon-bedrock/anthropic" => cloud(Messages, None, Cloud::Bedrock),
            "@ai-sdk/amazon-bedrock/mantle" => cloud(Responses, None, Cloud::Bedrock),
            "@ai-sdk/google-vertex" => cloud(Gemini, None, Cloud::Vertex),
            "@ai-sdk/google-vertex/anthropic" => cloud(Messages, None, Cloud::Vertex),
            _ => return None,
        })
    }
}
