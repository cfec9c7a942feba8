# The BDeu log evidence that occam and bnlearn's searches reach on bnlearn's samples of known networks, and how many
# pairs each joins wrongly or fails to join. With occam on PATH:
#   Rscript bench/studies/graph-search.R
suppressMessages(library(bnlearn))

# Each network's help page builds its true graph.
truth <- function(name) {
  here <- new.env()
  lines <- example(name, package = "bnlearn", character.only = TRUE, give.lines = TRUE)
  for (step in parse(text = lines)) if (!grepl("plot", deparse(step)[1])) eval(step, here)
  here$dag
}

by_occam <- function(data) {
  path <- tempfile(fileext = ".csv")
  write.csv(data, path, row.names = FALSE)
  out <- system2("occam", c("graph", path, "--score bdeu --missing '' --format json"), stdout = TRUE, stderr = FALSE)
  graph <- empty.graph(names(data))
  arcs(graph) <- as.matrix(jsonlite::fromJSON(out)$tables$edges[c("from", "to")])
  graph
}

cat("| network | columns | rows | occam | `tabu` | `hc` | true graph |\n| --- | --- | --- | --- | --- | --- | --- |\n")
for (name in c("insurance", "alarm", "hailfinder")) for (rows in c(1000, 20000)) {
  data <- droplevels(head(get(name), rows))
  true <- truth(name)
  found <- list(by_occam(data), tabu(data, score = "bde", iss = 1), hc(data, score = "bde", iss = 1))
  describe <- function(graph) sprintf("%.1f (%d)", score(graph, data, type = "bde", iss = 1), hamming(graph, true))
  cat("|", paste(c(name, ncol(data), rows, sapply(c(found, list(true)), describe)), collapse = " | "), "|\n")
}
