"""fastText's .bin, against gensim and fastText itself."""

import gzip
import struct
import zipfile
from pathlib import Path

import fasttext
import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors
from gensim.test.utils import datapath

import textmodels as tm
from tests.support.samples import planted_text

UNSEEN = ["governmentally", "Раскольниковы", "táborákový", "日本語", "x", "🙂ing"]


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.fixture(scope="module")
def wv():
    texts = [text.replace("w1", "café").replace("w2", "日本") for text in planted_text()]
    return tm.FastText(8, min_n=1, buckets=5000, sample=0).fit(texts).wv


@pytest.fixture
def written(wv, tmp_path):
    wv.save(tmp_path / "model.bin", format="fasttext")
    return tmp_path / "model.bin"


@pytest.mark.parametrize(
    "name",
    [
        "lee_fasttext",
        "lee_fasttext_new",
        "crime-and-punishment",
        "non_ascii_fasttext",
        "toy-model",
        "toy-model-pretrained",
    ],
)
def test_gensims_files_give_gensims_vectors(name):
    ours, theirs = tm.KeyedVectors.load(path := datapath(f"{name}.bin")), load_facebook_vectors(path)
    assert list(ours) == theirs.index_to_key
    words = [word for word in [*ours, *UNSEEN] if word != "</s>"]  # fastText gives that no n-grams.
    assert_close(ours[words], theirs[words])
    assert_close(tm.KeyedVectors.from_gensim(theirs)[words], theirs[words])
    np.testing.assert_array_equal(ours.counts, theirs.expandos["count"])


@pytest.mark.parametrize("name", ["lee_fasttext_new", "crime-and-punishment", "pang_lee_polarity_fasttext"])
def test_they_give_fasttexts_vectors_also_if_supervised(name):
    ours = tm.KeyedVectors.load(path := datapath(f"{name}.bin"), errors="replace")
    theirs = fasttext.load_model(path)
    assert len(ours) == len(theirs.get_words(on_unicode_error="replace"))
    words = [word for word in ours if "\ufffd" not in word and "\\x" not in word] + UNSEEN * (
        "pang" not in name
    )
    assert_close(ours[words], [theirs[word] for word in words])


def test_words_that_are_not_utf8_are_composed_from_their_bytes():
    with pytest.raises(tm.FormatError, match=r'row \d+: .* errors="replace"'):
        tm.KeyedVectors.load(path := datapath("cp852_fasttext.bin"))
    ours, theirs = tm.KeyedVectors.load(path, errors="replace"), load_facebook_vectors(path, "cp852")
    rows = [row for row, word in enumerate(theirs.index_to_key) if word.isascii() and word != "</s>"]
    assert len(ours) == len(theirs)
    assert_close(ours.vectors[rows], theirs.vectors[rows])


def test_a_supervised_model_has_subwords_and_a_quantised_one_is_named(tmp_path):
    text = tmp_path / "text"
    text.write_text("".join(f"__label__{i % 2} {line}\n" for i, line in enumerate(planted_text())))
    model = fasttext.train_supervised(str(text), dim=8, minn=2, maxn=3, bucket=500, thread=12, verbose=0)
    model.save_model(str(tmp_path / "model.bin"))
    ours = tm.KeyedVectors.load(tmp_path / "model.bin")
    assert list(ours) == model.words
    assert_close(ours[[*ours, "w1x"]], [model[word] for word in [*ours, "w1x"]])
    for cutoff in 0, 300:
        (small := fasttext.load_model(str(tmp_path / "model.bin"))).quantize(cutoff=cutoff)
        small.save_model(str(tmp_path / "model.ftz"))
        with pytest.raises(tm.FormatError, match="quantised fastText model"):
            tm.load(tmp_path / "model.ftz")


def test_both_peers_and_we_read_our_file(wv, written):
    words = [*wv, "cafés", "日本人", *UNSEEN]
    # `wv` tokenizes an unknown string, which drops the emoji. The .bin format stores no tokenizer.
    assert_close(wv["🙂ing"], wv["ing"])
    expected = wv[words]
    expected[words.index("🙂ing")] = wv._subwords.compose(["🙂ing"])[0]
    for other in fasttext.load_model(str(written)), load_facebook_vectors(str(written)), tm.load(written):
        assert_close([other[word] for word in words], expected)


def test_vectors_without_subwords_are_written_too(tmp_path):
    (plain := tm.KeyedVectors(["a b", "é"], [[1, 2], [3, 4]])).save(tmp_path / "plain", format="fasttext")
    for load in fasttext.load_model, load_facebook_vectors, tm.load:
        other = load(str(tmp_path / "plain"))
        assert_close([other[word] for word in plain], plain.vectors)


def test_it_may_be_compressed_archived_or_cut(wv, written, tmp_path):
    wv.save(tmp_path / "model.bin.gz", format="fasttext")
    assert gzip.decompress((tmp_path / "model.bin.gz").read_bytes()) == written.read_bytes()
    with zipfile.ZipFile(tmp_path / "model.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(written, "model.bin")
        archive.writestr("README", "Version 1.0")
    for name in "model.bin.gz", "model.zip":
        some = tm.KeyedVectors.load(tmp_path / name, limit=3)
        assert list(some) == list(wv)[:3]
        assert_close(some[[*some, "cafés"]], wv[[*some, "cafés"]])


def test_a_file_cut_short_or_with_a_wrong_size_is_refused(wv, written):
    whole = written.read_bytes()
    for stop in 9, 70, 100, len(whole) // 2:
        written.write_bytes(whole[:stop])
        with pytest.raises(tm.FormatError, match=rf"offset {stop:,}: .* cut short"):
            tm.load(written)
    shape = struct.pack("<2q", len(wv) + 5000, 8)
    huge = whole[:40] + struct.pack("<i", 2**31 - 1) + whole[44:]
    for damaged, message in [
        (huge, "calls for 2,147,4.* rows"),
        (huge.replace(shape, struct.pack("<2q", len(wv) + 2**31 - 1, 8)), "cut short"),
        (whole[:4] + b"\x0d" + whole[5:], "version 13"),
    ]:
        written.write_bytes(damaged)
        with pytest.raises(tm.FormatError, match=message):
            tm.load(written)


@pytest.mark.parametrize("keys", [["a\0b"], ["\ud800"], [1, "1"]])
def test_a_key_that_the_format_cannot_hold_is_refused(keys, tmp_path):
    with pytest.raises(ValueError, match="fasttext format cannot"):
        tm.KeyedVectors(keys, np.eye(len(keys))).save(tmp_path / "file", format="fasttext")
    assert not list(Path(tmp_path).iterdir())


def test_gensim_does_not_train_a_file_without_output_weights(wv, written):
    model = load_facebook_model(str(written))
    assert_close(model.wv[list(wv)], wv.vectors)
    with pytest.raises(ValueError, match="either 'hs' or 'negative'"):
        model.train([list(wv)], total_examples=1, epochs=1)
