"""Generate glosses with a Hugging Face model on this machine."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from epboxe.embeddings.checkpoints import load_checkpoint_strict, load_pretrained, silence_transformers
from epboxe.glosses.replies import extract_gloss

_MAX_NEW_TOKENS = 48


@cache
def _load_generator(model_name: str, device: str) -> tuple[Any, Any]:
    "Return the tokenizer and the model `model_name`, an encoder-decoder or a causal model, on `device`."
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

    is_encoder_decoder = load_pretrained(AutoConfig, model_name).is_encoder_decoder
    auto_class = AutoModelForSeq2SeqLM if is_encoder_decoder else AutoModelForCausalLM
    model = load_checkpoint_strict(auto_class, model_name, device, "one that generates text")
    # A causal model continues from the last position, so its padding goes first.
    tokenizer = load_pretrained(AutoTokenizer, model_name, padding_side="right" if is_encoder_decoder else "left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer, model


def generate_local_glosses(prompts: Sequence[str], model_name: str, device: str) -> list[str]:
    "Return the gloss that `model_name` generates greedily on `device` for each of `prompts`."
    tokenizer, model = _load_generator(model_name, device)
    is_chat_model = bool(tokenizer.chat_template)
    if is_chat_model:
        conversations = [[{"role": "user", "content": prompt}] for prompt in prompts]
        prompts = tokenizer.apply_chat_template(conversations, tokenize=False, add_generation_prompt=True)
    inputs = tokenizer(list(prompts), padding=True, add_special_tokens=not is_chat_model, return_tensors="pt")
    with silence_transformers():
        outputs = model.generate(
            **inputs.to(device), max_new_tokens=_MAX_NEW_TOKENS, do_sample=False, pad_token_id=tokenizer.pad_token_id
        )
    reply_start = 0 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
    replies = tokenizer.batch_decode(outputs[:, reply_start:], skip_special_tokens=True)
    end_ids = {*np.ravel(model.generation_config.eos_token_id).tolist(), tokenizer.pad_token_id}
    last_ids = outputs[:, -1].tolist()
    return [extract_gloss(reply, is_truncated=last_id not in end_ids) for reply, last_id in zip(replies, last_ids)]
