"""Loading pretrained models without the network, the encoding cache, and the LoRA adapter."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from loopback import hold_closed_port, run_server
from scipy.sparse import csr_array

from epboxe import EpboxeError
from epboxe.embeddings.checkpoints import MINILM, MODEL_REVISIONS, hash_model, load_sentence_transformer
from epboxe.embeddings.encoder import ADAPTER_PATH, Encoder, encode_query_and_key

TINY_BERT = Path(__file__).parent / "models" / "trees-1" / "bert"
TEXTS = ["kim kut", "kut", "gut is a kar"]


@pytest.fixture(scope="module")
def tiny_encoder(tmp_path_factory):
    """Return the directory of a sentence-transformers model with 16 dimensions."""
    directory = tmp_path_factory.mktemp("encoder")
    load_sentence_transformer(str(TINY_BERT)).save(str(directory), create_model_card=False)
    return directory


def add_to_hub_cache(cache_directory, name, model_directory):
    """Copy `model_directory` into a Hugging Face cache as a download of `name` would, and return the snapshot."""
    repository = cache_directory / f"models--{name.replace('/', '--')}"
    revision = MODEL_REVISIONS.get(name, "a" * 40)
    snapshot = shutil.copytree(model_directory, repository / "snapshots" / revision)
    if name not in MODEL_REVISIONS:
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(revision)
    return snapshot


def run_python(script, hub_url, directory):
    """Run `script` in a new process, since the hub's settings are read at import, with caches in `directory`."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "HF_ENDPOINT": hub_url,
        "HF_HOME": str(directory),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "SENTENCE_TRANSFORMERS_HOME": str(directory / "sentence-transformers"),
    }
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=600)


def test_cached_models_load_without_a_request(tiny_encoder, tmp_path):
    add_to_hub_cache(tmp_path / "sentence-transformers", MINILM, tiny_encoder)
    add_to_hub_cache(tmp_path / "hub", "test/encoder", tiny_encoder)
    add_to_hub_cache(tmp_path / "hub", "sentence-transformers/short-name", tiny_encoder)
    add_to_hub_cache(tmp_path / "hub", "test/masked", TINY_BERT)
    script = f"""
from epboxe.embeddings.encoder import Encoder
from epboxe.methods.trees.cloze import Cloze
for name in {MINILM!r}, "test/encoder", "short-name":
    print(*Encoder(name).encode(["kut"]).shape)
print(*Cloze("test/masked", "{{}} is a [MASK]").encode_labels(["kut"]).shape)
"""
    with run_server(lambda _: (404, {})) as (url, requests):
        process = run_python(script, url, tmp_path)
    assert process.stdout.splitlines() == ["1 16", "1 16", "1 16", "1 17"], process.stderr
    assert requests == []


@pytest.mark.parametrize("missing_file", ["", "model.safetensors", "tokenizer.json", "modules.json", "1_Pooling"])
def test_missing_or_partial_download_fails_without_retries(missing_file, tiny_encoder, tmp_path):
    if missing_file:
        snapshot = add_to_hub_cache(tmp_path / "hub", MINILM, tiny_encoder)
        (snapshot / missing_file).rename(tmp_path / "removed")
    script = f"from epboxe.embeddings.encoder import Encoder; Encoder({MINILM!r}).encode(['kut'])"
    with hold_closed_port() as url:
        process = run_python(script, url, tmp_path)
    message = process.stderr.splitlines()[-1]
    assert f"EpboxeError: the model {MINILM!r} is not downloaded, and {url} is unreachable" in message
    assert message.endswith("--encoder ''")
    assert "Retrying" not in process.stderr


def test_error_suggests_no_encoder_only_if_it_is_optional(tmp_path):
    with pytest.raises(EpboxeError, match="did not load.*--encoder ''$"):
        Encoder(str(tmp_path)).encode(TEXTS)
    with pytest.raises(EpboxeError, match="did not load.*model directory$"):
        Encoder(str(tmp_path), is_optional=False).encode(TEXTS)


def test_cache_key_depends_on_revision_and_files(tiny_encoder, tmp_path, monkeypatch):
    directory = shutil.copytree(tiny_encoder, tmp_path / "copy")
    default_key, directory_key = hash_model(MINILM), hash_model(str(directory))
    monkeypatch.setitem(MODEL_REVISIONS, MINILM, "b" * 40)
    (directory / "config.json").write_text("{}")
    assert hash_model(MINILM) != default_key
    assert hash_model(str(directory)) != directory_key


def test_cached_run_does_not_import_torch():
    script = f"""
import sys
import pandas as pd
from epboxe import build_tree, place
tree = build_tree(None, ["oboe", "woodwind", "instrument"])
place(pd.DataFrame(dict(term=["oboe", "woodwind"], parent=["woodwind", "instrument"])), ["flute"], encoder={MINILM!r})
"""
    exec(script, {})
    output = subprocess.check_output([sys.executable, "-c", script + "print('torch' in sys.modules)"], text=True)
    assert output.split() == ["False"]


@pytest.mark.parametrize("dtype", ["float32", "auto"])
@pytest.mark.parametrize("stored_precision", ["half", "bfloat16"])
def test_encoder_stored_in_half_precision(stored_precision, dtype, tiny_encoder, tmp_path):
    model = load_sentence_transformer(str(tiny_encoder))
    getattr(model, stored_precision)().save(str(tmp_path), create_model_card=False)
    vectors = Encoder(str(tmp_path), dtype=dtype).encode_cached(TEXTS)
    assert vectors.dtype == np.float32
    assert (np.vecdot(vectors, Encoder(str(tiny_encoder)).encode(TEXTS)) > 0.999).all()


def test_auto_dtype_uses_native_bfloat16(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("epboxe.embeddings.encoder.has_native_bfloat16", lambda device: True)
    encoder = Encoder(str(shutil.copytree(tiny_encoder, tmp_path / "copy")), dtype="auto")
    assert str(encoder.model.dtype) == "torch.bfloat16"
    assert (np.vecdot(encoder.encode(TEXTS), Encoder(str(tiny_encoder)).encode(TEXTS)) > 0.999).all()


def test_pretrained_adapter_gives_the_released_scores():
    queries, keys = encode_query_and_key(["oboe", "clarinet", "woodwind"])
    # The tolerance allows for bfloat16.
    np.testing.assert_allclose(queries[0] @ keys.T, [14.65, 12.02, 10.01], atol=0.25)


def test_adapter_with_other_weight_names_is_rejected():
    from epboxe.embeddings.lora import TunedEncoder

    with np.load(ADAPTER_PATH) as file:
        weights = {name.replace("lora_B", "b"): array for name, array in file.items()}
    with pytest.raises(ValueError, match="not those of the adapter"):
        TunedEncoder.from_weights(weights)


def test_trained_adapter_ranks_the_target_first():
    from epboxe.embeddings.lora import TunedEncoder, train_adapter

    texts = ["oboe", "clarinet", "salmon", "trout", "hammer", "cloud"]
    hypernyms = [4, 4, 5, 5]  # arbitrary, so that only training can produce them
    targets = csr_array((np.ones(4), (np.arange(4), hypernyms)), (6, 6))
    queries, keys = TunedEncoder.from_weights(train_adapter(texts, targets, np.arange(4), 12, 16)).encode(texts)
    scores = queries @ keys.T
    np.fill_diagonal(scores, -np.inf)
    assert scores[:4].argmax(axis=1).tolist() == hypernyms
