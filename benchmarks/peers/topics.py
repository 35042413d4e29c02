"""Seeded, labelled and DMR topics beside tomotopy, and `effects` beside a structural topic model."""

import json
import lzma
import re
from collections import Counter
from functools import partial

import numpy as np

from benchmarks.harness.datasets import DATA, missing
from benchmarks.harness.markdown_tables import print_rows
from benchmarks.harness.measurement import THREADS, measured, side_by_side

SWEEPS, TOPICS = 300, 20
EVERY_WORD = {"min_df": 1, "max_df": 1.0, "epochs": SWEEPS, "workers": THREADS, "progress": False}
SEEDS = {  # model-labelled
    "rec.sport.hockey": ["hockey", "nhl", "playoffs"],
    "sci.space": ["space", "orbit", "nasa"],
    "sci.crypt": ["encryption", "clipper", "key"],
    "sci.med": ["doctor", "disease", "medical"],
    "rec.motorcycles": ["bike", "ride", "motorcycle"],
    "talk.politics.guns": ["gun", "firearms", "weapons"],
    "soc.religion.christian": ["jesus", "church", "christ"],
    "comp.graphics": ["graphics", "image", "jpeg"],
}


def halves(name):
    """Records to train on, and held-out ones, with "words": those that are in five or more of the first."""
    import textmodels as tm

    if not (path := DATA / f"{name}.jsonl.xz").exists():
        missing(path)
    with lzma.open(path, "rt", encoding="utf-8") as file:
        records = [record for record in map(json.loads, file) if record.get("labels", True)]
    stop, parts = tm.Tokenizer(stop_words="english-short").stop_words, {True: [], False: []}
    for i, record in enumerate(records):
        record["words"] = [
            word for word in re.findall("[a-z]{3,}", record["text"].lower()) if word not in stop
        ]
        parts[record["split"] == "train" if "split" in record else i % 10 > 0].append(record)
    spread = Counter(word for record in parts[True] for word in set(record["words"]))
    for record in records:
        record["words"] = [word for word in record["words"] if spread[word] >= 5]
    return ([record for record in parts[is_train] if record["words"]] for is_train in (True, False))


def judged(held, words, topic_word, alpha):
    """Both tools' topics go through our inference: the held-out score, and each document's shares."""
    from sklearn.feature_extraction.text import CountVectorizer

    from textmodels.topics import inference

    counts = CountVectorizer(analyzer=list, vocabulary=list(words), dtype=float).transform(
        r["words"] for r in held
    )
    topic_word, alpha, (seen, hidden) = (
        np.array(topic_word, float),
        np.array(alpha, float),
        inference.halves(counts),
    )
    score = inference.log_likelihood(
        hidden, inference.infer(seen, topic_word, alpha, THREADS, False), topic_word
    )
    return {"held-out log-likelihood": score}, inference.infer(counts, topic_word, alpha, THREADS, False)


def their_topics(model):
    return model.used_vocabs, [model.get_topic_word_dist(topic) for topic in range(model.k)]


def seeded(seed=1, peer=False):
    import tomotopy

    import textmodels as tm

    train, held = halves("labelled/20newsgroups-bydate")
    with measured() as figures:
        if peer:
            model, counts = tomotopy.LDAModel(k=TOPICS, seed=seed), Counter()
            for record in train:
                model.add_doc(record["words"])
                counts.update(record["words"])
            for topic, words in enumerate(SEEDS.values()):
                for word in words:
                    model.set_word_prior(word, 0.01 + counts[word] * (np.arange(TOPICS) == topic))
            model.train(SWEEPS, workers=THREADS)
        else:
            model = tm.LDA(TOPICS, seed_words=SEEDS, seed=seed, **EVERY_WORD).fit([r["words"] for r in train])
    learned = (*their_topics(model), model.alpha) if peer else (model.words_, model.topic_word_, model.alpha_)
    score, shares = judged(held, *learned)
    found = [
        shares[i].argmax() == list(SEEDS).index(r["label"]) for i, r in enumerate(held) if r["label"] in SEEDS
    ]
    return figures | score | {"posts in their seeded topic": np.mean(found)}


def labelled(extra, seed=1, peer=False):
    import tomotopy
    from sklearn.metrics import label_ranking_average_precision_score

    import textmodels as tm

    train, held = halves("labelled/reuters-modapte")
    with measured() as figures:
        if peer:
            model = tomotopy.PLDAModel(latent_topics=extra, seed=seed)
            for record in train:
                model.add_doc(record["words"], labels=record["labels"])
            model.train(SWEEPS, workers=THREADS)
        else:
            model = tm.LabeledLDA(extra_topics=extra, seed=seed, **EVERY_WORD)
            model.fit([r["words"] for r in train], [r["labels"] for r in train])
    learned = (*their_topics(model), model.alpha) if peer else (model.words_, model.topic_word_, model.alpha_)
    score, shares = judged(held, *learned)
    if peer:
        shares = np.array(model.infer([model.make_doc(r["words"]) for r in held], workers=THREADS)[0])
    names = list(model.topic_label_dict if peer else model.classes_)
    truth, shares = np.array([[name in r["labels"] for name in names] for r in held]), shares[:, : len(names)]
    ranking = label_ranking_average_precision_score(truth, shares)
    return (
        figures
        | score
        | {"top label right": truth[range(len(held)), shares.argmax(axis=1)].mean(), "LRAP": ranking}
    )


def dmr(seed=1, peer=False):
    import tomotopy

    import textmodels as tm

    train, held = halves("metadata/poliblog5k")
    with measured() as figures:
        if peer:
            model = tomotopy.DMRModel(k=TOPICS, seed=seed)
            for record in train:
                model.add_doc(record["words"], metadata=record["blog"])
            model.train(SWEEPS, workers=THREADS)
        else:
            model = tm.DMR(TOPICS, covariates="blog", seed=seed, **EVERY_WORD)
            model.fit(tm.Corpus(train, field="words", keep="blog"))
    if peer:
        learned = *their_topics(model), np.exp([model.get_topic_prior(r["blog"], raw=True) for r in held])
    else:
        learned = (
            model.words_,
            model.topic_word_,
            model._priors_for(tm.Corpus(held, field="words", keep="blog")),
        )
    return figures | judged(held, *learned)[0]


def time_steered():
    jobs = {
        "eight seeded topics, newsgroups": seeded,
        "labels of Reuters": partial(labelled, 0),
        "with five extra topics": partial(labelled, 5),
        "DMR by blog, political blogs": dmr,
    }
    for title, job in jobs.items():
        yield side_by_side(title, job, {"tomotopy": partial(job, peer=True)})


def compare_stm():
    """Topics are matched one to one by their cosine. topica's STM stands in for R's."""
    import pandas as pd
    import topica
    from scipy.optimize import linear_sum_assignment

    import textmodels as tm

    corpus = tm.Corpus(
        DATA / "metadata/poliblog5k.jsonl.xz", field="text", keep="rating", tokenizer="whitespace"
    )
    ours = tm.LDA(TOPICS, **EVERY_WORD).fit(corpus)
    theirs = topica.STM(TOPICS, seed=1)
    theirs.fit(list(corpus), formula="~ rating", data=pd.DataFrame(corpus.metadata), iters=50)
    column_of = {word: column for column, word in enumerate(theirs.vocabulary)}
    topics = ours.topic_word_, np.asarray(theirs.topic_word)[:, [column_of[word] for word in ours.words_]]
    cosines = np.inner(*(rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in topics))
    effects, is_liberal = (
        ours.effects("rating").take(slice(1, None, 2)),
        corpus.metadata["rating"] == "Liberal",
    )
    shares = np.asarray(theirs.doc_topic)
    gaps = shares[is_liberal].mean(axis=0) - shares[~is_liberal].mean(axis=0)
    print_rows([
        {"topic": ours.topic_names_[a], "cosine": f"{cosines[a, b]:.2f}", "STM": f"{gaps[b]:+.3f}"}
        | {name: f"{effects[name][a]:+.3f}" for name in ("estimate", "low", "high")}
        for a, b in zip(*linear_sum_assignment(cosines, maximize=True), strict=True)
    ])  # fmt: skip
