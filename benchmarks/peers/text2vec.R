# Rscript text2vec.R TEXT THREADS OUTPUT: counts and trains GloVe, and prints the seconds after each.
suppressMessages(library(text2vec))
arguments <- commandArgs(trailingOnly = TRUE)
threads <- as.integer(arguments[2])
lgr::get_logger("rsparse")$set_threshold("warn")
set.seed(0)
start <- Sys.time()
elapsed <- function() cat(as.numeric(Sys.time() - start, units = "secs"), "\n")

tokens <- itoken(space_tokenizer(readLines(arguments[1], encoding = "UTF-8")), progressbar = FALSE)
vocabulary <- prune_vocabulary(create_vocabulary(tokens), term_count_min = 5)
counts <- create_tcm(tokens, vocab_vectorizer(vocabulary), skip_grams_window = 10L)
elapsed()
glove <- GlobalVectors$new(rank = 100, x_max = 10)
vectors <- glove$fit_transform(counts, n_iter = 15, convergence_tol = -1, n_threads = threads)
vectors <- vectors + t(glove$components)
elapsed()

frequent_first <- vocabulary$term[order(-vocabulary$term_count)]
writeLines(frequent_first, paste0(arguments[3], ".words"), useBytes = TRUE)
writeBin(as.vector(t(vectors[frequent_first, ])), paste0(arguments[3], ".floats"), size = 4)
