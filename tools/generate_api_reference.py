"""Write docs/api.md from the public API: python -m tools.generate_api_reference"""

import inspect
from functools import cached_property
from pathlib import Path

import textmodels as tm

PAGE = Path(__file__).parents[1] / "docs/api.md"
OPENING = """# API reference

Only these names are public, with the [Cython primitives](embedding.md#cython) and [`compat`](gensim.md).
Import them from `textmodels`: the modules that they live in may move. `help()` has the full text of each.
`get_params`, `set_params`, `save` and `load`, which [every model](models.md) has, are listed only where they
differ.
"""
GROUPS = {
    "[Text](text.md)": "Corpus Tokenizer Vocabulary Phrases",
    "[Word2vec](word2vec.md) and [GloVe](glove.md)": "Word2Vec Cooccurrence GloVe PMIEmbedding",
    "[Subwords](fasttext.md) and [Doc2Vec](doc2vec.md)": "FastText Doc2Vec",
    "[Graphs](graphs.md) and [sessions](sessions.md)": "Graph Node2Vec Item2Vec",
    "[Error bars](uncertainty.md)": "Bootstrap",
    "[Vectors](vectors.md)": "KeyedVectors Alignment DocumentEmbedding",
    "[Documents](documents.md) and [topics](topics.md)": "TfIdf BM25 LSI NaiveBayes LDA LabeledLDA DMR",
    "[Bayesian networks](networks.md)": "BayesianNetwork Posterior Trace",
}
SHARED_PACKAGES = "textmodels.base.", "textmodels.serialization."  # docs/models.md describes their methods.
ONLY_RETURNED = "Posterior", "Trace", "Vocabulary"


def call(name, function):
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return f"`{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}`"


def summary(thing):
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split())


def class_lines(cls):
    name = cls.__name__
    made = "Returned, never built" if name in ONLY_RETURNED else call(name, cls)
    yield from [f"\n### {name}\n", f"- {made}: {summary(cls)}"]
    ours = [
        base
        for base in cls.__mro__
        if base.__module__.startswith("textmodels") and not base.__module__.startswith(SHARED_PACKAGES)
    ]
    attributes = {key for base in ours for key in inspect.get_annotations(base)}
    if hasattr(cls, "get_params"):  # A model's arguments are attributes too, and its signature lists them.
        attributes -= {"workers", "progress", "seed_words", *inspect.signature(cls).parameters}
    for key, member in {key: value for base in ours[::-1] for key, value in vars(base).items()}.items():
        if isinstance(member, property | cached_property):
            attributes.add(key)
        elif not key.startswith("_") and callable(member := getattr(cls, key)):
            yield f"- {call(key, member)}: {summary(member)}"
    if shown := [f"`{key}`" for key in sorted(attributes) if not key.startswith("_")]:
        yield f"- Attributes: {', '.join(shown)}"


def format_reference():
    lines, others = [OPENING.rstrip()], set(tm.__all__)
    for title, names in GROUPS.items():
        lines += [
            f"\n## {title}",
            *(line for name in names.split() for line in class_lines(getattr(tm, name))),
        ]
        others -= set(names.split())
    functions = {name: getattr(tm, name) for name in sorted(others) if name.islower()}
    for module in tm.distributed, tm.plot:
        functions |= {
            f"{module.__name__.split('.')[1]}.{name}": getattr(module, name) for name in module.__all__
        }
    lines += ["\n## Functions\n", *(f"- {call(name, f)}: {summary(f)}" for name, f in functions.items())]
    errors = ", ".join(f"`{name}`" for name in sorted(others - functions.keys()))
    return "\n".join([*lines, f"\n## [Errors and warnings](models.md#errors)\n\n{errors}\n"])


if __name__ == "__main__":
    PAGE.write_text(format_reference(), "utf-8")
