"""gensim's downloader, which is refused: textmodels opens no connection of its own."""

from typing import Any, NoReturn


def load(name: str, return_path: bool = False) -> NoReturn:
    raise NotImplementedError(
        f"textmodels.compat downloads nothing. Fetch the file once, as with gensim.downloader.load({name!r}, "
        "return_path=True), and open it with KeyedVectors.load_word2vec_format or as text."
    )


def info(name: str | None = None, show_only_latest: bool = True, name_only: bool = False) -> Any:
    load(name or "text8")
