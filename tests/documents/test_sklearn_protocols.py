"""scikit-learn's splitters, metadata routing and global configuration."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_validate, train_test_split
from sklearn.pipeline import make_pipeline

import textmodels as tm

TEXTS = ["sailing boats drifted", "baking breads cooled"] * 5
LABELS = ["sea", "oven"] * 5


@pytest.fixture
def corpus():
    columns = {"text": TEXTS, "label": LABELS}
    return tm.Corpus(columns, field="text", keep="label", tokenizer=tm.Tokenizer(stem="english"))


def test_train_test_split_returns_corpora(corpus):
    train, test, train_labels, _ = train_test_split(corpus, LABELS, random_state=0)
    assert train.tokenizer == test.tokenizer == corpus.tokenizer
    assert train.metadata["label"].tolist() == train_labels


def test_models_of_folds_keep_the_tokenizer(corpus):
    pipeline = make_pipeline(tm.Phrases(), tm.TfIdf(), tm.NaiveBayes())
    models = [
        *cross_validate(pipeline, corpus, LABELS, cv=2, return_estimator=True)["estimator"],
        GridSearchCV(tm.NaiveBayes(), {"alpha": [0.1, 1]}, cv=2).fit(corpus, LABELS),
        CalibratedClassifierCV(tm.NaiveBayes(), cv=2).fit(corpus, LABELS),
    ]
    for model in models:
        assert model.predict(["Sailed boat", "Baked"]).tolist() == ["sea", "oven"]
        with pytest.raises(ValueError, match="split by"):
            model.predict(tm.Corpus(TEXTS))


def test_metadata_is_routed_as_requested():
    counts = (vectorizer := CountVectorizer()).fit_transform(TEXTS)
    words = vectorizer.get_feature_names_out().tolist()
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(UnsetMetadataPassedError, match="set_fit_request"):
            make_pipeline(tm.NaiveBayes()).fit(counts, LABELS, words=words)
        steps = tm.TfIdf().set_fit_request(words="terms"), tm.NaiveBayes().set_fit_request(words=False)
        pipeline = clone(pickle.loads(pickle.dumps(make_pipeline(*steps)))).fit(counts, LABELS, terms=words)
        assert (pipeline[0].words_, pipeline[1].words_) == (words, list(range(6)))
        assert pipeline.score(counts, LABELS) == 1
        with pytest.raises(UnsetMetadataPassedError, match="sample_weight"):
            pipeline.score(counts, LABELS, sample_weight=np.ones(10))
        with pytest.raises(TypeError, match="no argument 'sample_weight'"):
            tm.NaiveBayes().set_fit_request(sample_weight=True)


@pytest.mark.parametrize("model", [tm.LSI(2), tm.LDA(2, epochs=2), tm.Doc2Vec(4, epochs=1)], ids=repr)
def test_set_output_overrides_the_global_setting(model):
    texts = pd.Series(TEXTS, range(10, 20))
    with sklearn.config_context(transform_output="pandas"):
        assert model.fit_transform(texts).index.equals(texts.index)
        assert isinstance(model.set_output(transform="default").transform(texts), np.ndarray)
