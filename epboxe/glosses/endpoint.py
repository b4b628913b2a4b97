"""Request a gloss from an OpenAI-compatible chat endpoint.

The only credential that is sent is `EPBOXE_API_KEY`, and redirects are not followed, so the key and the terms reach
only the server that the user named.
"""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import normalize_whitespace
from epboxe.glosses.replies import extract_gloss

if TYPE_CHECKING:
    from requests import PreparedRequest, Response

_CHAT_PATH = "/chat/completions"
_TIMEOUT_SECONDS = (10, 600)  # to connect, and to read
_MAX_MESSAGE_LENGTH = 300
# Servers have many names for a normal end (stop, eos, eos_token, end_turn), so the abnormal ones are listed.
_TRUNCATION_REASONS = set("length model_length max_tokens max_output_tokens content_filter safety abort error".split())
_STATUS_HINTS = {
    401: "check EPBOXE_API_KEY",
    403: "check EPBOXE_API_KEY",
    429: "its rate limit or quota is reached, so run again later; the glosses so far are cached",
}


def _get_api_key() -> str:
    return os.environ.get("EPBOXE_API_KEY", "").strip()


def _add_authorization(request: PreparedRequest) -> PreparedRequest:
    "Set the bearer token of `request`. As the `auth` argument, this also stops requests from reading `.netrc`."
    request.headers["Authorization"] = f"Bearer {_get_api_key() or 'none'}"
    return request


def _build_chat_url(endpoint: str) -> str:
    "Append the chat path to the path of `endpoint`, unless it is there, and keep the query."
    url = urlsplit(endpoint)
    return url._replace(path=url.path.rstrip("/").removesuffix(_CHAT_PATH) + _CHAT_PATH).geturl()


def _post_prompt(prompt: str, model_name: str, endpoint: str) -> Response:
    "Send `prompt` to `model_name` at `endpoint`, with two retries after a connection error or a transient status."
    import requests
    from requests.adapters import HTTPAdapter, Retry

    body = {"model": model_name, "messages": [{"role": "user", "content": prompt}]}
    retry = Retry(2, allowed_methods=None, status_forcelist=(429, 502, 503), backoff_factor=1, raise_on_status=False)
    try:
        with requests.Session() as session:
            for scheme in "http://", "https://":
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            url = _build_chat_url(endpoint)
            return session.post(
                url, json=body, auth=_add_authorization, allow_redirects=False, timeout=_TIMEOUT_SECONDS
            )
    except (requests.RequestException, ValueError) as error:
        # The text of the exception may quote the key, from the header or from the query.
        raise EpboxeError(f"the endpoint gave no gloss ({type(error).__name__}): check the address") from None


def _extract_text(content: str | list[Any] | None) -> str:
    "Return the text of a message's `content`: a string, null, or a list of parts, of which reasoning is skipped."
    if content is None or isinstance(content, str):
        return content or ""
    parts = [{"text": part} if isinstance(part, str) else part for part in content]
    return "".join(part["text"] for part in parts if part.get("type", "text") in ("text", "output_text"))


def _extract_server_message(response: Response) -> str:
    "Return the error message of `response`, or else its body, on one printable line and without the API key."
    message: Any = response.text
    with suppress(ValueError):
        message = response.json()
    for field in "error", "message", "detail":  # OpenAI nests the second in the first
        if isinstance(message, dict) and message.get(field):
            message = message[field]
    text = str(message or "")
    if api_key := _get_api_key():
        text = text.replace(api_key, "[EPBOXE_API_KEY]")
    text = "".join(character if character.isprintable() else " " for character in text)
    return normalize_whitespace(text)[:_MAX_MESSAGE_LENGTH]


def _build_response_error(response: Response, problem: str) -> EpboxeError:
    hint = _STATUS_HINTS.get(response.status_code, "check the address and the model's name")
    if message := _extract_server_message(response):
        problem += f": {message}"
    return EpboxeError(f"the endpoint gave no gloss ({problem}): {hint}")


def request_gloss(prompt: str, model_name: str, endpoint: str) -> str:
    "Return the gloss in the reply of `model_name` to `prompt`; `endpoint` is the base URL, and may have a query."
    response = _post_prompt(prompt, model_name, endpoint)
    if response.status_code != 200:
        raise _build_response_error(response, f"HTTP {response.status_code}")
    try:
        choice = response.json()["choices"][0]
        reply = _extract_text(choice["message"]["content"])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _build_response_error(response, "not a chat completion") from error
    return extract_gloss(reply, is_truncated=str(choice.get("finish_reason")).lower() in _TRUNCATION_REASONS)
