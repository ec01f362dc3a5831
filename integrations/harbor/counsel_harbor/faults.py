"""From counsel's own error to the class by which Harbor retries a trial, or leaves it out of the score.

Harbor would otherwise guess the class from the output, where a task that mentions a rate limit looks like one.
"""

from typing import Any

from harbor.agents.installed import base

BY_NAME: dict[str, type[Exception]] = {
    "ProviderAuthError": base.AgentAuthenticationError,
    "ContextOverflowError": base.ContextWindowExceededError,
    "MessageOutputLengthError": base.OutputTokenExceededError,
    "ContentFilterError": base.AgentSafetyRefusalError,
}
BY_STATUS: dict[int | None, type[Exception]] = {
    None: base.ApiConnectionClosedError,
    402: base.ApiUsageLimitError,
    404: base.ModelNotFoundError,
    429: base.ApiRateLimitError,
    500: base.ApiInternalServerError,
    502: base.ApiOverloadedError,
    503: base.ApiOverloadedError,
    504: base.ApiOverloadedError,
    529: base.ApiOverloadedError,
}


def fault(event: dict[str, Any]) -> Exception:
    """Takes an `error` event of `counsel run --format json`."""
    name, data = event["error"]["name"], event["error"]["data"]
    if event["sessionID"] is None:
        # Nothing was sent: a model, a key or the config is wrong, which is no failure at the task.
        return base.ModelNotFoundError(data["message"])
    if name == "APIError":
        return BY_STATUS.get(data.get("statusCode"), base.UnknownApiError)(data["message"])
    return BY_NAME.get(name, base.NonZeroAgentExitCodeError)(data["message"])
