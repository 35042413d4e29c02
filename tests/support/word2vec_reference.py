"""The word2vec kernel in plain NumPy and float64. It forms windows over whole documents, not over chunks."""

import math
from itertools import count, pairwise

import numpy as np
from scipy.special import expit

from tests.support.reference import WORD, draw_alias, random_at
from textmodels._ext.word2vec.plan import Source


def logistic_step(hidden, rows, weights, rate, max_loss=np.inf, baseline=None, frozen=False):
    """Changes the arrays in `hidden` and `rows`, and returns the loss.

    weights[r, h] is above 0 where row r is a target of hidden vector h, and below 0 where it is its noise.
    `hidden` may be a pair of lists: the vectors to score with, and those to learn from.
    """
    scoring, hidden = hidden if isinstance(hidden, tuple) else (hidden, hidden)
    old, scores = np.array(hidden), np.array(rows) @ np.array(scoring).T
    loss = np.sum(abs(weights) * np.logaddexp(0, -np.sign(weights) * scores))
    rate *= min(1, (max_loss * abs(weights).sum() + 16) / loss)
    gains, as_noise = np.maximum(weights, 0) - abs(weights) * expit(scores), np.maximum(-weights, 0)
    chance, mean_hidden, mean_noise = baseline.use(old, rows, as_noise, scores) if baseline else (0, 0, 0)
    gains += chance * as_noise
    changes = np.zeros_like(old) - rate * chance * as_noise.sum(axis=0)[:, None] * mean_noise
    for row, gain, weight in zip(rows, gains, as_noise.sum(axis=1), strict=True):
        changes += rate * np.outer(gain, row)
        if not frozen:
            row += rate * (gain @ old - chance * weight * mean_hidden)
    for vector, change in zip(hidden, changes, strict=True):
        vector += change
    return loss


class Baseline:
    """The moving means of the sigmoid of noise, of the hidden vectors and of the noise rows."""

    def __init__(self, max_chance):
        self.max_chance, self.n_steps, self.weight, self.chance, self.hidden, self.noise = (
            max_chance,
            *[0] * 5,
        )

    def use(self, hidden, rows, weights, scores):
        chance = min(self.chance / self.weight, self.max_chance, 4 * self.last) if self.n_steps else 0
        self.last = np.sum(weights * expit(scores)) / weights.sum()
        before = chance * min(self.n_steps / 64, 1), self.hidden, self.noise
        self.n_steps = min(self.n_steps + 1, 256)
        self.weight = self.weight * 255 / 256 + weights.sum()
        self.chance = self.chance * 255 / 256 + np.sum(weights * expit(scores))
        self.hidden = self.hidden + weights.sum(axis=0) @ (hidden - self.hidden) / self.weight
        self.noise = self.noise + (rows[-1] - self.noise) / self.n_steps
        return before


class Text:
    """Gives blocks: the input words of each example, the targets, and a weight for each pair of those."""

    def __init__(self, plan, ids, offsets, keep, n_words, seed, random):
        def survives(at):
            return ids[at] < n_words and random_at(seed, at) >> 33 < keep[min(ids[at], len(keep) - 1)]

        self.plan, self.ids, self.random = plan, ids, random
        kept = [(at, d) for d, span in enumerate(pairwise(offsets)) for at in range(*span) if survives(at)]
        self.positions, self.documents = np.array(kept, int).reshape(-1, 2).T
        self.inputs = self.words = ids[self.positions]

    def blocks(self, start):
        plan = self.plan
        if plan.source == Source.GIVEN_PAIRS:
            for pairs in self.in_blocks(self.ids[start : start + plan.chunk].reshape(-1, 2)):
                yield pairs[:, :1], pairs[:, 1], np.eye(len(pairs))
            return
        own = np.flatnonzero((start <= self.positions) & (self.positions < start + plan.chunk))
        if plan.source == Source.CONTEXT_PREDICTS_CENTRE:
            for centre in own:
                self.centres = [centre]
                for words in self.in_blocks(self.context(centre, self.drawn_reach())):
                    yield words[:, None], self.words[[centre]], np.ones((1, len(words)))
            return
        for centres in self.in_blocks(own):
            self.centres = centres
            if plan.source == Source.MEAN_PREDICTS_CENTRE:
                reach = self.drawn_reach()
                contexts = [self.context(centre, reach) for centre in centres]
                yield contexts, self.words[centres], np.diag([float(len(words) > 0) for words in contexts])
            else:
                yield self.inputs[centres, None], *self.union_of_windows(centres)

    def has_long_runs(self, start):
        if self.plan.source == Source.GIVEN_PAIRS:
            words = self.ids[start : start + self.plan.chunk : 2]
        else:
            words = self.words[(start <= self.positions) & (self.positions < start + self.plan.chunk)]
        run_count = sum(words[i] == words[i + 1] == words[i + 7] for i in range(len(words) - 7))
        return run_count > len(words) / 32

    def in_blocks(self, items):
        return [items[at : at + self.plan.block_size] for at in range(0, len(items), self.plan.block_size)]

    def drawn_reach(self):
        return self.plan.window - (
            next(self.random) * self.plan.window // WORD if self.plan.shrink_windows else 0
        )

    def window(self, centre, reach):
        is_near = abs(np.arange(len(self.words)) - centre) <= reach
        return np.flatnonzero(is_near & (self.documents == self.documents[centre]))

    def context(self, centre, reach):
        return self.inputs[np.setdiff1d(self.window(centre, reach), centre)]

    def chance_to_reach(self, distance):
        windows = np.maximum(self.plan.window + 1 - distance, 0)
        return np.minimum(windows / self.plan.window if self.plan.shrink_windows else windows, 1)

    def union_of_windows(self, centres):
        left = self.drawn_reach()
        right = self.plan.window + 1 - left if self.plan.shrink_windows else left
        union = np.arange(self.window(centres[0], left)[0], self.window(centres[-1], right)[-1] + 1)
        distances = abs(union[:, None] - centres)
        is_pair = (distances > 0) & (self.documents[union, None] == self.documents[centres])
        drawn = self.chance_to_reach(distances.min(axis=1, keepdims=True))
        return self.words[union], is_pair * self.chance_to_reach(distances) / drawn


class Job:
    """Trains the matrices in place."""

    def __init__(
        self, plan, ids, offsets, keep, inputs, *, outputs, noise, nodes=None, paths=None, seen=None
    ):
        self.plan, self.text, self.table, self.paths, self.seen = (
            plan,
            (ids, offsets, keep),
            noise,
            paths,
            seen,
        )
        self.inputs, self.outputs, self.nodes = inputs, outputs, nodes

    def train(self, starts, rates, seed):
        """Returns the sum of the loss and the number of its terms."""
        plan, loss, n_pairs = self.plan, 0, 0
        window_seed, noise_seed = (random_at(WORD - 1 - seed, 2 * int(starts[0]) + i) for i in (0, 1))
        random = (random_at(window_seed, i) for i in count(1))
        self.draws = (draw_alias(self.table, random_at(noise_seed, i)) for i in count())
        self.pool = [
            next(self.draws) for _ in range(plan.noise.max_rows + 16)
        ]  # The last 16 are not yet in use.
        self.baseline = Baseline(plan.noise.max_baseline)
        for number, (start, rate) in enumerate(zip(starts, rates, strict=True)):
            chunk_seed = random_at(seed, number) if plan.frozen else seed
            has_long_runs = Text(plan, *self.text, len(self.outputs), chunk_seed, None).has_long_runs(start)
            self.baseline.max_chance = 0 if has_long_runs else plan.noise.max_baseline
            for examples, targets, weights in self.blocks(start, chunk_seed, random):
                loss += self.train_block(examples, targets, weights, rate)
                n_pairs += weights.sum()
        return loss, n_pairs * (plan.by_tree + plan.by_noise * (1 + plan.noise.negative))

    def blocks(self, start, seed, random):
        text = Text(self.plan, *self.text, len(self.outputs), seed, random)
        return (block for block in text.blocks(start) if block[2].any())

    def train_block(self, examples, targets, weights, rate):
        plan, loss, has_pairs = self.plan, 0, weights.any(axis=0)
        n_rows = int(np.float32(weights.sum() * plan.noise.rows_per_pair / len(examples)) + 0.5)
        examples, weights = (
            [words for words, has in zip(examples, has_pairs, strict=True) if has],
            weights[:, has_pairs],
        )
        means = [self.inputs[words].mean(axis=0) for words in examples]
        is_own = [len(words) == 1 and not plan.bias_column for words in examples]
        hidden = [
            self.inputs[w[0]] if own else m.copy() for w, m, own in zip(examples, means, is_own, strict=True)
        ]
        if plan.by_tree:
            starts, nodes = self.paths
            first, turn, stop = starts[2 * targets[0] :][:3]
            signs = np.where(np.arange(first, stop) < turn, 1, -1)
            rows = [self.nodes[node] for node in nodes[first:stop]]
            loss += self.step(hidden, rows, np.outer(signs, weights.sum(axis=0)), rate, None)
        if plan.by_noise:
            loss += self.contrast(
                hidden, examples[0][0], targets, weights, max(n_rows, plan.noise.min_rows), rate
            )
        size = plan.bias_column or None
        for words, vector, mean, own in zip(examples, hidden, means, is_own, strict=True):
            np.add.at(
                self.inputs[:, :size],
                words[: 1 if plan.frozen else None],
                0 if own else (vector - mean)[:size],
            )
        return loss

    def contrast(self, hidden, word, targets, weights, n_rows, rate):
        plan, loss, n_steps = self.plan, 0, math.ceil(n_rows / self.plan.noise.max_rows)
        n_rows = math.ceil(n_rows / n_steps)
        as_noise = np.tile(weights.sum(axis=0) * plan.noise.negative / (n_steps * n_rows), (n_rows, 1))
        shares_targets = plan.source not in (Source.MEAN_PREDICTS_CENTRE, Source.GIVEN_PAIRS)
        for i in range(n_steps):
            some = slice(i, None, n_steps) if shares_targets else slice(None)
            rows = [self.outputs[row] for row in (*targets[some], *self.noise(word, n_rows))]
            signed = np.vstack([weights[some] / (1 if shares_targets else n_steps), -as_noise])
            loss += self.step(hidden, rows, signed, rate, self.baseline)
        return loss

    def noise(self, word, n_rows):
        if self.seen:
            return [self.true_negative(word) for _ in range(n_rows)]
        n_fresh = math.ceil(np.float32(n_rows) * np.float32(self.plan.noise.fresh_share))
        self.pool += [next(self.draws) for _ in range(n_fresh)]
        return self.pool[-16 - n_rows : -16]

    def true_negative(self, word):
        starts, contexts = self.seen
        for _ in range(20):
            if (drawn := next(self.draws)) not in contexts[starts[word] : starts[word + 1]]:
                break
        return drawn

    def step(self, hidden, rows, weights, rate, baseline):
        """NCE's offset counts in the score, but is not learned."""
        plan, scoring = self.plan, hidden
        if at := plan.bias_column:
            for vector in hidden:
                vector[at : at + 2] = plan.bias, 0
            scoring = np.array(hidden)
            scoring[:, at + 1] = plan.noise.nce and baseline is not None
        return logistic_step((scoring, hidden), rows, weights, rate, plan.max_loss, baseline, plan.frozen)


class SubwordJob(Job):
    """Each token has a vector of its own, from when a block could first use it until none can."""

    def __init__(self, plan, ids, offsets, keep, inputs, *, subwords, **others):
        super().__init__(plan, ids, offsets, keep, np.zeros((len(ids), inputs.shape[1])), **others)
        self.subwords, self.rows, self.as_composed = subwords, inputs, {}

    def blocks(self, start, seed, random):
        text = Text(self.plan, *self.text, len(self.outputs), seed, random)
        text.inputs = np.arange(len(text.words))
        reach = 0 if self.plan.source == Source.CENTRE_PREDICTS_CONTEXT else self.plan.reach
        for block in text.blocks(start):
            if block[2].any():
                first, last = text.centres[0] - reach, text.centres[-1] + reach
                self.hold(text.words, text.inputs[max(0, first) : last + 1])
                yield block
        self.hold(text.words, [])

    def hold(self, words, tokens):
        starts, rows, shares = self.subwords
        for token in sorted(self.as_composed.keys() - set(tokens)):
            own = slice(*starts[words[token] :][:2])
            np.add.at(self.rows, rows[own], self.inputs[token] - self.as_composed.pop(token))
        for token in set(tokens) - self.as_composed.keys():
            own = slice(*starts[words[token] :][:2])
            self.inputs[token] = self.as_composed[token] = shares[own] @ self.rows[rows[own]]


class TaggedText(Text):
    """`tags` has a list of input rows for each document."""

    def blocks(self, start):
        if self.plan.source == Source.MEAN_PREDICTS_CENTRE:
            yield from super().blocks(start)
            return
        is_own = (start <= self.positions) & (self.positions < start + self.plan.chunk)
        for document in np.unique(self.documents[is_own]):
            words = self.words[is_own & (self.documents == document)]
            for run in np.split(words, range(self.plan.run, len(words), self.plan.run)):
                yield from (([[tag]], run, np.ones((len(run), 1))) for tag in self.tags[document])

    def context(self, centre, reach):
        return np.append(self.tags[self.documents[centre]], super().context(centre, reach))


class TaggedJob(Job):
    """The rows of the tags follow those of the words in `inputs`."""

    def __init__(self, *arguments, tags, **others):
        super().__init__(*arguments, **others)
        self.tags = [len(self.outputs) + tags[1][first:stop] for first, stop in pairwise(tags[0])]

    def blocks(self, start, seed, random):
        text = TaggedText(self.plan, *self.text, len(self.outputs), seed, random)
        text.tags = self.tags
        return text.blocks(start)
