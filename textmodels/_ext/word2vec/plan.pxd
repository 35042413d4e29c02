"""The only declaration of a run's sizes and modes. embeddings/word2vec/plan.py computes the values."""

from libc.stdint cimport int64_t


cpdef enum:
    BLOCK = 4  # the maximum number of examples in one step
    BASELINE_MEMORY = 256  # steps that a moving average of baseline.pxd spans

cpdef enum Source:  # of the examples
    CENTRE_PREDICTS_CONTEXT
    CONTEXT_PREDICTS_CENTRE
    MEAN_PREDICTS_CENTRE
    GIVEN_PAIRS
    TAG_PREDICTS_WORDS

cpdef enum InputMode:  # the rows that an example's hidden vector averages
    WORDS
    SUBWORDS
    TAGS_AND_WORDS

cpdef enum SharingMode:
    HOGWILD  # see sharing.pxd
    ROUNDS  # deterministic: see rounds.pxd

ctypedef struct NoisePlan:
    int negative
    float rows_per_pair  # noise rows that a block needs for each pair of its average example
    int min_rows  # in a step
    int max_rows  # in a step; a block that needs more takes several steps
    float fresh_share  # the fraction of a step's noise rows that no earlier step used
    float max_baseline  # see baseline.pxd
    bint nce
    bint true_negatives

ctypedef struct KernelPlan:
    Source source
    InputMode input_mode
    int block_size  # BLOCK or 1
    bint shrink_windows
    int64_t window
    int64_t reach  # `window`, limited to the maximum document length
    bint by_noise
    bint by_tree  # If set, all examples of a block must have the same target.
    NoisePlan noise
    float max_loss  # per unit of weight; a step with a larger loss is shortened
    int longest_path  # in the tree
    int max_subwords  # of a word. This and `max_tags` only size buffers.
    int max_tags  # of a document
    int run  # the maximum number of words that a tag predicts in one block
    bint frozen  # If set, only the rows of tags are updated.
    Py_ssize_t columns
    Py_ssize_t bias_column
    bint bias
    int64_t chunk  # consecutive tokens that are trained in order
    int chunks_per_job  # between two merges
    float token_cost  # estimated floats updated per token. A core updates about 10^10 per second.

ctypedef struct SharingPlan:
    SharingMode mode
    int threads
    int n_hot_rows  # HOGWILD: the leading input and output rows that each thread copies
    int n_hot_nodes  # HOGWILD: the same for tree nodes
    float merge_factor  # HOGWILD: the fraction of a thread's update to a hot row that is merged
    int n_damped_rows  # ROUNDS: the leading input rows whose merge is damped
    bint partitions_noise  # ROUNDS: see draw_noise. It requires contexts that are sorted by count.
