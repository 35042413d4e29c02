"""Where examples come from. A source turns a chunk into blocks of ids, and knows no rows or losses."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from textmodels._ext.common.random cimport below, next_random
from textmodels._ext.word2vec.plan cimport BLOCK, InputMode, KernelPlan, Source
from textmodels._ext.word2vec.ragged_array cimport Lists
from textmodels._ext.word2vec.windows cimport Kept, Span, TextWindows, keep_chunk


ctypedef struct Block:
    # In example e, the mean of the input rows inputs[starts[e]:starts[e + 1]] predicts targets[e].
    int n_examples
    int32_t* inputs
    int starts[BLOCK + 1]
    int n_tags[BLOCK]  # with TAGS_AND_WORDS, the number of each example's leading inputs that are tags
    const int32_t* targets
    int n_targets
    bint shares_targets  # Then each example predicts every target instead,
    float* weights  # with the weight at t * block_size + e for target t and example e.
    float n_pairs[BLOCK]  # the sum of each example's weights; 0 if it has no context, or is past the last

ctypedef struct Examples:  # a cursor in a chunk
    Kept kept
    int32_t* given_targets
    const int32_t* inputs  # what each of the kept tokens is as an input: its word, or its slot (subwords.pxd)
    const int32_t* targets  # and as a target
    Lists tags
    const float* nearness  # at d and -d, the chance that a window reaches d places; 0 at 0
    const float* farness  # at d, 1 over that chance; 1 at 0
    int32_t next  # token
    Span window  # what is left of the context of the token before it, or of its document's tags
    uint64_t random


cdef inline void start_chunk(Examples* examples, const KernelPlan* plan, const TextWindows* text,
                             int64_t start) noexcept nogil:
    cdef int64_t stop = min(start + plan.chunk, text.offsets[text.n_documents]), i
    cdef Kept* kept = &examples.kept
    if plan.source == Source.GIVEN_PAIRS:  # The ids are words and contexts in turn.
        kept.first, kept.stop, kept.count = 0, (stop - start) // 2, (stop - start) // 2
        for i in range(kept.count):
            kept.words[i], examples.given_targets[i] = text.ids[start + 2 * i], text.ids[start + 2 * i + 1]
        examples.targets = examples.given_targets
    else:
        keep_chunk(text, start, stop, kept)
        examples.targets = kept.words
    examples.next, examples.window, examples.tags = kept.first, Span(0, 0), text.tags


cdef inline bint next_block(Examples* examples, const KernelPlan* plan, Block* block,
                            int size) noexcept nogil:
    """Fill the block with up to `size` examples. False at the end of the chunk."""
    cdef float n_pairs = 0
    cdef int e
    while not n_pairs:
        if examples.next == examples.kept.stop and examples.window.first == examples.window.stop:
            return False
        for e in range(size):
            block.n_pairs[e] = 0
        if plan.source == Source.CENTRE_PREDICTS_CONTEXT:
            centres_predict_contexts(examples, plan, block, size)
        elif plan.source == Source.CONTEXT_PREDICTS_CENTRE:
            contexts_predict_centre(examples, plan, block, size)
        elif plan.source == Source.MEAN_PREDICTS_CENTRE:
            means_predict_centres(examples, plan, block, size)
        elif plan.source == Source.TAG_PREDICTS_WORDS and size == 1:
            tag_predicts_words(examples, plan, block)
        else:
            words_predict_given(examples, block, size)
        for e in range(size):
            n_pairs += block.n_pairs[e]
    return True


cdef inline Span window_of(const Kept* kept, int32_t centre, int64_t reach) noexcept nogil:
    cdef Span document = kept.documents[centre]
    return Span(max(document.first, centre - reach), min(document.stop, centre + reach + 1))


cdef inline const int64_t* tag_starts(const Examples* examples, int32_t token) noexcept nogil:
    """Where the tags of the token's document start and, after that, where they stop."""
    return examples.tags.starts + examples.kept.numbers[examples.kept.documents[token].first]


cdef inline int64_t drawn_reach(Examples* examples, const KernelPlan* plan) noexcept nogil:
    return plan.window - (below(next_random(&examples.random), plan.window) if plan.shrink_windows else 0)


cdef inline void set_targets(Block* block, const int32_t* targets, int n_targets, bint shared) noexcept nogil:
    block.targets, block.n_targets, block.shares_targets = targets, n_targets, shared


cdef inline void centres_predict_contexts(Examples* examples, const KernelPlan* plan, Block* block,
                                          int size) noexcept nogil:
    """Skip-gram. The targets are the union of the windows, which mostly overlap.

    Only the two ends of the union are drawn, and the farther one reaches, the nearer the other. A pair
    weighs its chance to be in a shrunken window, given that its target is in the union. On average that is
    the gradient of shrunken windows, with less variance.
    """
    cdef const Kept* kept = &examples.kept
    cdef const float* nearness = examples.nearness
    cdef int32_t first = examples.next, last = min(first + size, kept.stop) - 1, t, e
    cdef int64_t left = drawn_reach(examples, plan)
    cdef int64_t right = plan.window + 1 - left if plan.shrink_windows else left
    cdef int32_t low = window_of(kept, first, left).first, stop = window_of(kept, last, right).stop
    cdef int32_t[BLOCK] documents
    cdef float[BLOCK] n_pairs, weights
    cdef float scale
    for e in range(size):
        documents[e], n_pairs[e] = kept.documents[first + e].first if first + e <= last else -1, 0
        block.inputs[e], block.starts[e + 1] = examples.inputs[min(first + e, last)], e + 1
    for t in range(low, stop):
        scale = examples.farness[max(0, first - t, t - last)]
        for e in range(size):
            weights[e] = nearness[first + e - t] * scale * (documents[e] == kept.documents[t].first)
            n_pairs[e] += weights[e]
        memcpy(block.weights + (t - low) * size, weights, size * sizeof(float))
    for e in range(size):
        block.n_pairs[e] = n_pairs[e]
    set_targets(block, kept.words + low, stop - low, True)
    block.n_examples, examples.next = last + 1 - first, last + 1


cdef inline void contexts_predict_centre(Examples* examples, const KernelPlan* plan, Block* block,
                                         int size) noexcept nogil:
    """Skip-gram the other way round. The pairs are the same, and one path in a tree serves them all."""
    cdef Span* window = &examples.window
    cdef int e = 0
    if window.first == window.stop:
        window[0] = window_of(&examples.kept, examples.next, drawn_reach(examples, plan))
        examples.next += 1
    cdef int32_t centre = examples.next - 1
    while window.first < window.stop and e < size:
        block.inputs[e], block.starts[e + 1] = examples.inputs[window.first], e + 1
        e += window.first != centre
        window.first += 1
    block.n_examples = e
    for e in range(size):
        block.weights[e] = block.n_pairs[e] = e < block.n_examples
    set_targets(block, examples.kept.words + centre, 1, True)


cdef inline void means_predict_centres(Examples* examples, const KernelPlan* plan, Block* block,
                                       int size) noexcept nogil:
    """CBOW. With a document's tags in each mean, it is PV-DM (Le and Mikolov, 2014).

    The windows of a block shrink alike, so that the CPU can predict the loops over their rows.
    """
    cdef int64_t reach = drawn_reach(examples, plan)
    cdef const int32_t* words = examples.inputs
    cdef int32_t* inputs = block.inputs
    cdef int32_t first = examples.next, stop = min(first + size, examples.kept.stop), n_inputs = 0, centre, i
    cdef const int64_t* tags
    cdef Span window
    for centre in range(first, stop):
        if plan.input_mode == InputMode.TAGS_AND_WORDS:
            tags = tag_starts(examples, centre)
            block.n_tags[centre - first] = tags[1] - tags[0]
            for i in range(tags[1] - tags[0]):
                inputs[n_inputs] = examples.tags.items[tags[0] + i]
                n_inputs += 1
        window = window_of(&examples.kept, centre, reach)
        for i in range(window.first, window.stop - 1):
            inputs[n_inputs] = words[i + (i >= centre)]
            n_inputs += 1
        block.n_pairs[centre - first] = n_inputs > block.starts[centre - first]
        block.starts[centre - first + 1] = n_inputs
    set_targets(block, examples.targets + first, stop - first, False)
    block.n_examples, examples.next = stop - first, stop


cdef inline void words_predict_given(Examples* examples, Block* block, int size) noexcept nogil:
    cdef int32_t first = examples.next, stop = min(first + size, examples.kept.stop), e
    for e in range(stop - first):
        block.inputs[e], block.starts[e + 1], block.n_pairs[e] = examples.kept.words[first + e], e + 1, 1
    set_targets(block, examples.targets + first, stop - first, False)
    block.n_examples, examples.next = stop - first, stop


cdef inline void tag_predicts_words(Examples* examples, const KernelPlan* plan, Block* block) noexcept nogil:
    """PV-DBOW (Le and Mikolov, 2014). Each tag of a document in turn predicts the same run of its words."""
    cdef Span* tags = &examples.window
    cdef int32_t first = examples.next, t
    cdef const int64_t* starts
    if tags.first == tags.stop:
        examples.next = min(first + plan.run, examples.kept.documents[first].stop, examples.kept.stop)
        set_targets(block, examples.targets + first, examples.next - first, True)
        starts = tag_starts(examples, first)
        tags[0] = Span(0, starts[1] - starts[0])
        if tags.first == tags.stop:
            return
    starts = tag_starts(examples, examples.next - 1)
    block.inputs[0], block.starts[1], block.n_tags[0] = examples.tags.items[starts[0] + tags.first], 1, 1
    tags.first += 1
    for t in range(block.n_targets):
        block.weights[t] = 1
    block.n_examples, block.n_pairs[0] = 1, block.n_targets
