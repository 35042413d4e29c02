"""Calls that give a wrong answer in silence under gensim, or that must honour one of its arguments."""

import numpy as np
import pytest
from gensim import models as gensim_models

import textmodels as tm
from textmodels.compat import corpora, models

TEXTS = [text.split() for text in ["kiln clay glaze clay", "sail mast keel", "clay kiln", "keel sail"] * 9]
DICTIONARY = corpora.Dictionary(TEXTS)
BAGS = list(map(DICTIONARY.doc2bow, TEXTS))


@pytest.fixture(scope="module")
def lda():
    return models.LdaModel(BAGS, 2, DICTIONARY, random_state=1)


@pytest.mark.parametrize("smartirs", ["ntu", "ntc", None])
def test_explicit_pivot_gives_gensims_weights(smartirs):
    actual, expected = (
        module.TfidfModel(BAGS, smartirs=smartirs, pivot=7)[BAGS[0]] for module in (models, gensim_models)
    )
    np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize("measure", ["c_v", "u_mass"])
def test_coherence_is_independent_of_the_dictionary_and_of_streaming(lda, measure):
    options = {"model": lda, "coherence": measure, "topn": 3}
    expected = models.CoherenceModel(texts=TEXTS, **options).get_coherence()
    other_dictionary = corpora.Dictionary([["sail", "kiln"], *TEXTS])
    streamed = models.CoherenceModel(texts=iter(TEXTS), dictionary=other_dictionary, **options)
    assert [streamed.get_coherence(), streamed.get_coherence()] == pytest.approx([expected] * 2)


@pytest.mark.parametrize("measure", ["c_v", "u_mass"])
def test_coherence_omits_a_word_that_the_texts_lack(measure):
    def compute_coherence(topic):
        options = {"texts": TEXTS[::2], "dictionary": DICTIONARY, "coherence": measure}
        return models.CoherenceModel(topics=[topic], **options).get_coherence()

    assert compute_coherence(["sail", "clay", "glaze"]) == compute_coherence(["clay", "glaze"])
    with pytest.warns(tm.DataWarning, match="Fewer than two"):
        assert np.isnan(compute_coherence(["sail", "clay"]))


@pytest.mark.parametrize("model_class", [models.Word2Vec, models.FastText, models.Phrases])
def test_strings_are_rejected_as_sentences(model_class):
    with pytest.raises(TypeError, match="Sentence 1 is the string 'sail mast'"):
        model_class([["kiln", "clay"], "sail mast"])


def test_string_is_one_tag():
    documents = [models.doc2vec.TaggedDocument(words, f"d{index % 2}") for index, words in enumerate(TEXTS)]
    assert models.Doc2Vec(documents, vector_size=4, epochs=1).dv.index_to_key == ["d0", "d1"]


def test_first_training_on_nothing_is_an_error():
    model, sentences = models.Word2Vec(), iter(TEXTS)
    model.build_vocab(sentences)
    with pytest.raises(ValueError, match="pass a list"):
        model.train(sentences, epochs=1)
    with pytest.raises(ValueError, match="None of the 2 documents"):
        models.LdaModel([[], []], 2, DICTIONARY)


def test_subclass_keeps_private_attributes_and_reports_a_function(tmp_path):
    class ScoredModel(models.Word2Vec):
        pass

    model = ScoredModel(TEXTS, vector_size=4, epochs=1)
    model._scores, model.scorer = [0.5], lambda: None
    with pytest.warns(tm.DataWarning, match="'scorer' holds"):
        model.save(tmp_path / "model")
    assert ScoredModel.load(tmp_path / "model")._scores == [0.5]


def test_word_pairs_are_split_at_the_given_delimiter(tmp_path):
    (vectors := models.KeyedVectors(2)).add_vectors(["x", "y", "z"], [[1, 0], [2, 1], [0, 1]])
    (tmp_path / "pairs").write_text("x|y|9\ny|z|5\nx|z|1\n")
    _, spearman, unknown_percentage = vectors.evaluate_word_pairs(tmp_path / "pairs", delimiter="|")
    assert (spearman[0], unknown_percentage) == (pytest.approx(1), 0)


def test_fasttext_file_without_output_weights_is_queried_but_not_trained(tmp_path):
    vectors = tm.FastText(4, buckets=100, epochs=1, sample=0).fit(TEXTS).wv
    vectors.save(tmp_path / "model.bin")
    model = models.fasttext.load_facebook_model(tmp_path / "model.bin")
    np.testing.assert_allclose(model.wv["kilns"], vectors["kilns"], atol=1e-6)
    with pytest.raises(ValueError, match="without output weights"):
        model.train(TEXTS, epochs=1)


@pytest.mark.parametrize(
    "export",
    [
        DICTIONARY.save_as_text,
        lambda path: corpora.MmCorpus.serialize(path, BAGS),
        lambda path: models.Word2Vec(TEXTS, sample=0).wv.save_word2vec_format(f"{path}.vec", path),
    ],
)
def test_export_replaces_only_its_own_kind_of_file(export, tmp_path):
    for _ in range(2):
        export(tmp_path / "export")
    (tmp_path / "corpus").write_text("kiln clay\n")
    with pytest.raises(FileExistsError):
        export(tmp_path / "corpus")
