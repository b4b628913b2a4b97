"""Vector files in the variants of the word2vec and GloVe text formats that other tools write."""

import pytest

from epboxe.embeddings.vectors import read_vectors

FILE_CONTENTS = {
    "tab after the word": b"ska\t3 4\ndub\t0 1\n",
    "carriage returns": b"ska 3 4\rdub 0 1",
    "header and tabs": b"2 2\nska\t3\t4\ndub\t0\t1\n",
    "truncated UTF-8": b"ska 3 4\ncaf\xc3 1 0\ndub 0 1\n",
    "space in a word": b"a b 1 0\nska  3 4\ndub 0 1",
}


@pytest.mark.parametrize("variant", FILE_CONTENTS)
def test_vector_file_variant_is_read(tmp_path, variant):
    (tmp_path / "a.txt").write_bytes(FILE_CONTENTS[variant])
    vectors = read_vectors(tmp_path / "a.txt")
    assert vectors.matrix[[vectors.rows["ska"], vectors.rows["dub"]]].ravel() == pytest.approx([0.6, 0.8, 0, 1])
