"""FastText beside gensim's and fastText itself, from the text file to the model, on the quality panel."""

from scipy.stats import spearmanr

from benchmarks.harness.datasets import DATA, RATED_PAIRS, part_of_wikipedia, vector_quality, wikipedia
from benchmarks.harness.measurement import OURS, THREADS, Comparison, measured, run, side_by_side
from benchmarks.quality.panel_tasks import EQUAL_SETTINGS


def quality(keys, vector_of):
    """The panel leaves out pairs with an unknown word. The last measure composes those from n-grams."""
    import textmodels as tm

    wv, folder = tm.KeyedVectors(keys, [vector_of(key) for key in keys]), DATA / "eval"
    rare = [line.split() for line in (folder / RATED_PAIRS["rare words"]).read_text().lower().splitlines()]
    cosines = [wv.similarity(vector_of(a), vector_of(b)) for a, b, _ in rare]
    with_unseen = spearmanr(cosines, [float(pair[2]) for pair in rare]).statistic
    return vector_quality(keys, wv.vectors) | {"with unseen": with_unseen}


def ours(path, **settings):
    from textmodels import FastText

    with measured() as figures:
        wv = FastText(workers=THREADS, progress=False, **EQUAL_SETTINGS, **settings).fit(path).wv
    return figures | quality(list(wv), wv.__getitem__)


def gensim(path, sg):
    from gensim.models import FastText

    with measured() as figures:
        wv = FastText(corpus_file=str(path), sg=sg, workers=THREADS, **EQUAL_SETTINGS).wv
    return figures | quality(wv.index_to_key, wv.__getitem__)


def fasttext(path, sg):
    """It subsamples as the others do here. Its own default is 1e-4."""
    from fasttext import train_unsupervised

    with measured() as figures:
        model = train_unsupervised(
            str(path), model="skipgram" if sg else "cbow", t=1e-3, thread=THREADS, verbose=0
        )
    return figures | quality(model.words, model.get_word_vector)


def time_subwords():
    yield Comparison("skip-gram", {OURS: [run(ours, wikipedia())]})
    for mode, sg in {"skip-gram": True, "CBOW": False}.items():
        peers = {"gensim": gensim, "fastText": fasttext}
        yield side_by_side(f"{mode}, an eighth", ours, peers, part_of_wikipedia(8, 0), sg=sg)
