"""The binary tree of hierarchical softmax (Morin and Bengio, 2005), with a word at each leaf."""

import heapq
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import offsets_of
from ..._utils.types import Ids, Longs, State
from ...serialization.arrays import read_array
from ...serialization.pickling import stored_as

ROOT = -1


@stored_as("HuffmanTree", keys=["leaves", "nodes"])
class HuffmanTree(NamedTuple):
    """A link is 2 * the parent node + the side. Node 0 is the root, and parents come before children."""

    leaves: Ids  # each word's link
    nodes: Ids  # each node's link; the root's is ROOT

    @classmethod
    def of(cls, counts: Longs) -> "HuffmanTree":
        """Huffman's algorithm joins the two rarest again and again, so frequent words get short paths."""
        size = len(counts)
        links, heap = [ROOT] * (2 * size - 1), [(count, i) for i, count in enumerate(counts.tolist())]
        heapq.heapify(heap)
        for node in reversed(range(size - 1)):
            (first_count, first), (second_count, second) = heapq.heappop(heap), heap[0]
            heapq.heapreplace(heap, (first_count + second_count, size + node))
            links[first], links[second] = 2 * node, 2 * node + 1
        return cls(np.array(links[:size], np.int32), np.array(links[size:], np.int32))

    def grown(self, counts: Longs) -> "HuffmanTree":
        """A tree for more words. Only one rare leaf is split, so what the nodes have learned stays true."""
        old = len(self.leaves)
        if len(counts) == old:
            return self
        depths = np.diff(self.paths(np.arange(old))[0][::2])
        host = int(np.argmin(np.log2(counts[:old]) + depths))
        branch, shift = HuffmanTree.of(np.append(counts[host], counts[old:])), 2 * (old - 1)
        leaves = np.concatenate([self.leaves, branch.leaves[1:] + shift])
        leaves[host] = branch.leaves[0] + shift
        return HuffmanTree(
            leaves, np.concatenate([self.nodes, self.leaves[host : host + 1], branch.nodes[1:] + shift])
        )

    def paths(self, words: Longs) -> tuple[Longs, Ids]:
        """Lists 2i and 2i + 1 hold the nodes at which the path to words[i] takes side 0 and side 1."""
        owners, links, lists, nodes = np.arange(len(words)), self.leaves[words], [], []
        while len(links):
            lists.append(2 * owners + links % 2)
            nodes.append(links // 2)
            links = self.nodes[links // 2]
            owners, links = owners[links != ROOT], links[links != ROOT]
        which = np.concatenate(lists)
        offsets = offsets_of(np.bincount(which, minlength=2 * len(words)))
        return offsets, np.concatenate(nodes)[np.argsort(which, kind="stable")]

    @classmethod
    def from_state(cls, state: State, size: int) -> "HuffmanTree":
        leaves = read_array(state, "leaves", np.int32, size)
        nodes = read_array(state, "nodes", np.int32, size - 1)
        each_side_once = np.array_equal(np.sort(np.append(leaves, nodes)), np.arange(ROOT, 2 * size - 2))
        if size < 2 or not each_side_once or (nodes // 2 >= np.arange(size - 1)).any():
            raise ValueError("its tree is not a tree.")
        return cls(leaves, nodes)
