"""Text helpers, dictionaries, corpora on disk and phrases, against gensim."""

import lzma
from itertools import islice

import gensim
import numpy as np
import pytest
import scipy.sparse

import textmodels as tm
from textmodels import compat

ODD = [
    "Šéf <b>chomutovských</b> 24.0hours7 days365 a1b2c3",
    "_x x_y 3rd ٣ किताब İz ß\u00a0a\tb\n",
    "",
    b"caf\xc3\xa9 OK",
]


def test_text_filters(alike, lee):
    names = (
        "strip_punctuation strip_tags strip_short strip_numeric strip_non_alphanum "
        "strip_multiple_whitespaces split_alphanum stem_text lower_to_unicode split_on_space"
    )

    def job(g):
        filters = g.parsing.preprocessing
        return [
            [
                *(getattr(filters, name)(text) for name in names.split()),
                filters.remove_stopwords(text, {"the", "x_y"}),
                filters.preprocess_string(text, filters.DEFAULT_FILTERS[:5] + filters.DEFAULT_FILTERS[6:]),
                g.utils.simple_preprocess(text),
                g.utils.simple_preprocess(text, True, 1, 5),
                list(g.utils.tokenize(text, deacc=True)),
                g.utils.deaccent(text),
            ]
            for text in [*ODD, *lee.documents[:20]]
        ]

    alike(job)


def test_the_stemmer(articles):
    ours, theirs = compat.parsing.PorterStemmer(), gensim.parsing.PorterStemmer()
    words = [*articles.vocabulary.words[:30_000], "ies", "eed", "yying", "sses", "ion", "sion", "ING", "aed"]
    assert [word for word in words if ours.stem(word) != theirs.stem(word)] == []


EDITS = {
    "none": lambda d: None,
    "extremes": lambda d: d.filter_extremes(),
    "keep_n": lambda d: d.filter_extremes(2, 0.2, 100, ["the", "unknown"]),
    "most frequent": lambda d: d.filter_n_most_frequent(30),
    "tokens": lambda d: d.filter_tokens(range(0, 90, 2), range(500)),
    "more": lambda d: (d.filter_extremes(), d.add_documents([["zz", "the", b"aa"], []])),
    "update": lambda d: d.doc2bow(["zz", "on", "aa", "zz"], allow_update=True, return_missing=True),
}


@pytest.mark.parametrize("edit", EDITS)
def test_dictionaries(alike, lee, edit):
    def job(g):
        d = g.corpora.Dictionary(iter(lee.texts[:80]))
        result = EDITS[edit](d)
        counts = d.num_docs, d.num_pos, d.num_nnz, d.dfs, d.cfs, d.most_common(20)
        later = [(d.doc2bow(text, return_missing=True), d.doc2idx(text)) for text in lee.texts[75:85]]
        return [
            result,
            list(d.items()),
            list(d.token2id),
            counts,
            later,
            str(d),
            3 in d,
            "the" in d,
            d.get(-1),
        ]

    alike(job)


def test_other_ways_to_a_dictionary(alike, lee, tmp_path):
    def job(g):
        first, second = g.corpora.Dictionary(lee.texts[:5]), g.corpora.Dictionary(lee.texts[5:9])
        bags = list(map(second.doc2bow, lee.texts[5:9]))
        moved = list(first.merge_with(second)[bags])
        first.save_as_text(path := str(tmp_path / "words.txt"), sort_by_word=False)
        read, counted = g.corpora.Dictionary.load_from_text(path), g.corpora.Dictionary.from_corpus(bags)
        pruned = g.corpora.Dictionary(([f"w{i % 700}", f"x{i}"] for i in range(10_005)), prune_at=800)
        second.patch_with_special_tokens({"<pad>": 0, "<unk>": 1})
        return [
            moved,
            [(d.token2id, d.dfs, d.num_docs) for d in (first, read, counted, pruned)],
            second.token2id,
        ]

    alike(job)


@pytest.mark.parametrize("writer", [compat, gensim], ids=["ours", "theirs"])
def test_matrix_market_files(alike, lee, tmp_path, writer):
    bags, path = [[], *lee.bags[:20], [], [(5, 1e-7), (2, -0.25)], []], str(tmp_path / "bags.mm")
    writer.corpora.MmCorpus.serialize(path, iter(bags))
    alike(lambda g: [list(corpus := g.corpora.MmCorpus(path)), len(corpus), str(corpus)])
    corpus = compat.corpora.MmCorpus(path)
    assert (corpus[3], corpus[-2], list(corpus[1:3])) == (bags[3], sorted(bags[-2]), bags[1:3])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("2 2 2\n1 1 1", "not a valid Matrix Market file"),
        ("2 2 1\n1 3 1", "not a valid Matrix Market file"),
        ("1 1 1\n1 a", "not a valid Matrix Market file"),
        ("1 1 1\n1 1 nan", "NaN"),
    ],
)
def test_a_damaged_matrix_market_file(tmp_path, lines, message):
    (tmp_path / "bags.mm").write_text(f"%%MatrixMarket matrix coordinate real general\n{lines}\n")
    with pytest.raises(tm.FormatError, match=message):
        list(compat.corpora.MmCorpus(tmp_path / "bags.mm"))


def test_conversions_and_distances(alike, lee):
    bags, size = [*lee.bags[:5], []], len(lee.words)
    p, q = np.array([0.2, 0.5, 0.3]), np.array([0.6, 0.1, 0.3])

    def job(g):
        m = g.matutils
        sparse, dense = m.corpus2csc(bags), m.corpus2dense(bags, size)
        corpora = (
            m.Sparse2Corpus(sparse),
            m.Sparse2Corpus(sparse.T, False),
            m.Dense2Corpus(dense),
            m.Scipy2Corpus(dense.T),
        )
        distances = m.hellinger, m.kullback_leibler, m.jensen_shannon
        return [
            [sparse, dense, m.corpus2csc(iter(bags), size, np.float32), m.sparse2full(bags[0], size)],
            [*map(list, corpora), corpora[0][2], list(corpora[0][1:3]), m.scipy2sparse(sparse.T[1])],
            [m.full2sparse(p - q), m.full2sparse_clipped([1, -5, 0, 3], 9), m.any2sparse([(1, 0), (2, 3)])],
            [
                m.unitvec(v, norm)
                for v in (p.copy(), bags[0], [], np.zeros(2), np.arange(3))
                for norm in ("l1", "l2")
            ],
            [
                m.unitvec(scipy.sparse.csr_matrix(p), return_norm=True),
                m.veclen(bags[0]),
                m.argsort(p, 2, True),
            ],
            [m.cossim(*bags[:2]), m.cossim(bags[0], []), m.jaccard(*bags[:2]), m.jaccard(["a", "b"], ["b"])],
            [f(*pair) for f in distances for pair in [(p, q), (list(enumerate(p)), list(enumerate(q)))]],
            [m.isbow(bags[0]), m.isbow(["ab"]), m.ismatrix(dense), m.dirichlet_expectation(np.array([p, q]))],
        ]

    alike(job, 1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_count": 2, "threshold": 1, "connector_words": frozenset(["of", "the", "and"])},
        {"scoring": "npmi", "threshold": 0.3, "delimiter": " "},
        {"min_count": 1, "threshold": 3, "max_vocab_size": 8000},
    ],
)
def test_phrases(alike, lee, options):
    def job(g):
        first = g.models.Phrases(lee.texts[:100], **options)
        first.add_vocab(iter(lee.texts[100:150]))
        second, some = g.models.Phrases(first[lee.texts[:150]], **options), [*lee.texts[140:160], [], ["the"]]
        models = first, first.freeze(), second, second.freeze()
        joined = [
            [list(model[some]), model[some[0]], list(model.analyze_sentence(some[1]))] for model in models
        ]
        return [
            second.vocab,
            second.export_phrases(),
            first.find_phrases(some),
            joined,
            str(first),
            first[some][2],
        ]

    alike(job)


def test_readers_of_sentences(alike, tmp_path, data):
    with lzma.open(data("corpora/enwiki-part1.txt.xz")) as file:
        (tmp_path / "b").write_bytes(b"".join(islice(file, 3)))
    compat.utils.save_as_line_sentence([["one", "two"], [], ["three"]], tmp_path / "a")

    def job(g):
        tagged = [tuple(document) for document in g.models.doc2vec.TaggedLineDocument(str(tmp_path / "a"))]
        readers = (
            g.models.word2vec.PathLineSentences(str(tmp_path), 50),
            g.models.word2vec.Text8Corpus(str(tmp_path / "a")),
        )
        return [tagged, *map(list, readers)]

    alike(job)
