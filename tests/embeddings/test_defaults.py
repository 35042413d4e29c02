"""What the models of the word2vec family do at their defaults, and with the text's preprocessing."""

import pickle

import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import planted_rows, planted_text, purity
from textmodels.embeddings.word2vec import defaults
from textmodels.serialization import container

MODEL_CLASSES = [tm.Word2Vec, tm.FastText, tm.Doc2Vec]


@pytest.mark.parametrize("options", [{}, {"sg": False}, {"objective": "hierarchical"}], ids=str)
def test_word_vectors_are_learned_from_1000_tokens(options):
    assert purity(tm.Word2Vec(workers=1, **options).fit(planted_rows(100, length=10)).wv) > 0.9


def test_document_vectors_are_learned_from_log_lines():
    rng = np.random.default_rng(0)
    templates, labels = rng.integers(40, size=(20, 6)), rng.integers(20, size=1000)
    lines = np.column_stack([templates[labels], rng.integers(40, 70, (len(labels), 2))])
    model = tm.Doc2Vec(workers=1).fit(lines)
    for vectors in model.dv.vectors, model.transform(lines):
        nearest = tm.KeyedVectors(range(len(lines)), vectors).nearest(range(len(lines)), 1)[0][:, 0]
        assert np.mean(labels[nearest] == labels) > 0.9


@pytest.mark.parametrize("token_count", [10**7, 10**12])
def test_large_corpus_has_constant_defaults(token_count):
    assert defaults.choose_word_epochs(token_count) == 5
    assert defaults.choose_document_epochs(token_count, mean_document_length=3) == 20
    assert defaults.choose_sample(token_count, np.full(10, token_count // 10)) == 1e-3


def test_auto_sample_is_raised_only_for_a_small_vocabulary():
    assert defaults.choose_sample(10**6, 10**5 // np.arange(1, 20_000)) == 1e-3
    frequency_ratio = defaults.choose_sample(10**4, np.full(20, 500)) / 0.05
    assert 0.6 <= frequency_ratio**0.5 + frequency_ratio < 0.75


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_defaults_equal_the_explicit_values_and_remain_parameters(model_class, tmp_path):
    texts = planted_text(20)
    model = model_class(8, workers=1).fit(texts)
    model.save(tmp_path / "model")
    sample = defaults.choose_sample(400, model.wv.counts)
    explicit = model_class(8, workers=1, epochs=len(model.loss_), sample=sample).fit(texts)
    for restored in model, tm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert (restored.epochs, restored.sample) == (None, "auto")
        np.testing.assert_array_equal(restored.wv.vectors, explicit.wv.vectors)
        if model_class is tm.Doc2Vec:
            np.testing.assert_array_equal(restored.transform(texts[:2]), explicit.transform(texts[:2]))


@pytest.mark.parametrize(("model_class", "epochs"), [(tm.Word2Vec, 5), (tm.FastText, 5), (tm.Doc2Vec, 20)])
def test_checkpoint_of_version_2_resumes_with_its_defaults(model_class, epochs, tmp_path):
    texts, path = planted_text(50), tmp_path / "run"
    earlier = model_class(8, epochs=epochs, sample=1e-3, workers=1)
    earlier.fit(texts, checkpoint=path, callback=lambda _, epoch: epoch == 2)
    stored_name, _, state = container.read(path, mmap=False)
    container.write(path, stored_name, state | {"start_version": 2})
    resumed = model_class(8, workers=1).fit(texts, checkpoint=path)
    np.testing.assert_array_equal(resumed.wv.vectors, earlier.fit(texts).wv.vectors)


def test_command_accepts_auto_sample(run):
    assert run("train text.txt -o model --vector-size 4 --epochs 1 --sample auto")[0] == 0
    assert 'sample must be "auto" or a number' in run("train text.txt -o model --sample all")[2]


@pytest.mark.parametrize(
    "model",
    [
        tm.Word2Vec(),
        tm.Word2Vec(sg=False),
        tm.Word2Vec(objective="nce"),
        tm.FastText(),
        tm.Doc2Vec(train_words=True),
    ],
    ids=repr,
)
def test_sorted_documents_do_not_diverge(model):
    probabilities = 1 / np.arange(1, 8001)
    rows = np.random.default_rng(0).choice(8000, (20, 10_000), p=probabilities / probabilities.sum())
    alphabetical_ids = np.random.default_rng(1).permutation(8000)
    model.set_params(epochs=2, workers=1).fit(np.sort(alphabetical_ids[rows]))
    assert model.loss_[-1] < 0.25
    assert np.linalg.norm(model.wv.vectors, axis=1).max() < 20


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_flat_token_list_is_rejected(model_class):
    tokens = " ".join(planted_text(50)).split()
    with pytest.raises(ValueError, match="1,000 of the 1,020 documents are one word"):
        model_class().fit([*tokens, *["w1 w2"] * 20])


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_vectors_have_the_tokenizer_of_the_model(model_class, tmp_path):
    model = model_class(4, epochs=1).fit(tm.Corpus(planted_text(20), tokenizer="whitespace"))
    model.save(tmp_path / "model")
    for restored in model, tm.load(tmp_path / "model"):
        assert restored.wv.tokenizer is restored.tokenizer_ is not None
        assert getattr(restored, "context_vectors_", restored.wv).tokenizer is restored.tokenizer_


def test_phrases_apply_to_later_token_lists():
    documents = [
        text.split() + ["new", "york"] * (index % 10 == 0) for index, text in enumerate(planted_text())
    ]
    corpus, separate, joined = (
        tm.Phrases().fit_transform(documents),
        ["w1", "new", "york"],
        ["w1", "new_york"],
    )
    model = tm.Word2Vec(4, epochs=1).fit(corpus)
    assert model.log_likelihood([separate]) == model.log_likelihood([joined])
    assert "york" not in model.partial_fit([separate] * 9).wv
    np.testing.assert_array_equal(*tm.Doc2Vec(4, epochs=1).fit(corpus).transform([separate, joined]))


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_subclass_with_another_parameter_resumes_from_a_checkpoint(model_class, tmp_path):
    class DomainModel(model_class):
        def __init__(self, domain="law", **options):
            super().__init__(**options)
            self.domain = domain

    first, second = (
        DomainModel(vector_size=4, epochs=2).fit(planted_text(20), checkpoint=tmp_path / "run") for _ in "ab"
    )
    assert first.loss_ == second.loss_ and len(first.loss_) == 2
