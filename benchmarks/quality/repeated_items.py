"""Item2Vec on data sets in which items recur often, rarely and never."""

import argparse

import numpy as np

import textmodels as tm
from benchmarks.harness.datasets import DATA
from benchmarks.quality.panel_tasks import sessions as read_retail_sessions


def read_events(path, session, item, time):
    return list(tm.Corpus.from_events(path, session=session, item=item, time=time))


def hold_out_last_items(sessions):
    return [items[:-1] for items in sessions], sessions


def read_splits(movielens_path=None):
    """Return the training and test sessions of each data set. Click streams are split by time or by id."""
    rsc15 = [
        read_events(DATA / f"sessions/rsc15-{split}.tsv.xz", "SessionId", "ItemId", "Time")
        for split in ("train", "test")
    ]
    views = read_events(DATA / "sessions/diginetica-sample.csv.xz", "session_id", "item_id", "timeframe")
    splits = {
        "RSC15": rsc15,
        "Diginetica": ([items for index, items in enumerate(views) if index % 5], views[::5]),
        "online retail": hold_out_last_items(read_retail_sessions()),
    }
    if movielens_path:
        ratings = read_events(movielens_path, "user_id:token", "item_id:token", "timestamp:float")
        splits["MovieLens 100K"] = hold_out_last_items(ratings)
    return splits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("movielens_path", nargs="?", help="RecBole's ml-100k.inter, to add MovieLens 100K")
    movielens_path = parser.parse_args().movielens_path
    print("data set | last items that recur | recommendations that recur | hit rate | popular | follows")
    for name, (training, test) in read_splits(movielens_path).items():
        model = tm.Item2Vec(workers=1, progress=False).fit(training)
        model_rate, popular_rate, follows_rate = model.evaluate(test)["hit_rate"]
        observed = np.mean([items[-1] in items[:-1] for items in test if len(items) > 1])
        test = [items for items in test if any(item in model.wv for item in items[:-1])]
        offered = np.mean([item in items[:-1] for items in test for item, _ in model.recommend(items[:-1])])
        figures = observed, offered, model_rate, popular_rate, follows_rate
        print(name, *(f"{figure:.3f}" for figure in figures), sep=" | ")
