# The round trip of BIF through bnlearn. From the project's root, with occam on PATH:
#   Rscript bench/studies/graph-bif.R
# It rewrites the fixtures in graph/testdata: each NAME.bif, and in NAME.tsv the probabilities that bnlearn has for it.
suppressMessages(library(bnlearn))
fixture <- function(name) file.path("graph/testdata", name)

record <- function(fit, name) {
  rows <- lapply(fit, function(node) {
    cells <- as.data.frame(node$prob, stringsAsFactors = FALSE)
    given <- vapply(seq_len(nrow(cells)), function(i) {
      paste(node$parents, unlist(cells[i, 1 + seq_along(node$parents)]), sep = "=", collapse = ",")
    }, "")
    data.frame(variable = node$node, level = cells[[1]], given = given, probability = sprintf("%.17g", cells[[ncol(cells)]]))
  })
  write.table(do.call(rbind, rows), fixture(paste0(name, ".tsv")), sep = "\t", quote = FALSE, row.names = FALSE)
}

ours <- function(name, ...) {
  path <- fixture(paste0(name, ".bif"))
  stopifnot(system2("occam", shQuote(c("graph", ..., "--bif", path)), stdout = FALSE) == 0)
  fit <- read.bif(path)
  record(fit, name)
  fit
}

# bnlearn reads occam's file, and finds in it what it would fit itself.
read <- ours("occam-learning", "examples/data/learning-test.csv", "--structure", "A->B, A->D, C->D, B->E, F->E")
own <- bn.fit(bn.net(read), learning.test, method = "bayes", iss = 1)
gap <- max(mapply(function(a, b) max(abs(a$prob - aperm(b$prob, match(c(a$node, a$parents), c(b$node, b$parents))))), read, own))
cat("greatest difference from bnlearn's own fit:", gap, "\n")
stopifnot(gap < 1e-12)
invisible(ours("occam-awkward", fixture("awkward.csv"), "--count", "n", "--structure", "home town->price (€)->a|b, größe->a|b"))

# And the reverse, with spaces in names and levels.
theirs <- bn.fit(hc(coronary), coronary, method = "bayes")
write.bif(fixture("bnlearn-coronary.bif"), theirs)
record(theirs, "bnlearn-coronary")
