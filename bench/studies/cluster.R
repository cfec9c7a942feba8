# The adjusted Rand index of `occam cluster` and of mclust, each with its defaults, on real labelled data.
#
#   Rscript bench/studies/cluster.R OCCAM FOLDER [FLAG...]
#
# FOLDER keeps the data and mclust's answers between runs. Flags are passed to occam.
suppressMessages(library(mclust))
args <- commandArgs(trailingOnly = TRUE)
occam <- args[1]
folder <- args[2]
dir.create(folder, showWarnings = FALSE, recursive = TRUE)

shipped <- function(name, package) {
  here <- new.env()
  data(list = name, package = package, envir = here)
  as.data.frame(here[[name]])
}
labelled <- function(name, package, label, columns) {
  all <- shipped(name, package)
  x <- data.frame(lapply(all[columns], function(column) as.numeric(as.character(column))))
  kept <- complete.cases(x)  # mclust takes no gaps
  list(x = x[kept, ], label = interaction(all[label])[kept])
}
wine <- function() {  # as scikit-learn ships it, in the environment beside R's
  path <- Sys.glob(file.path(R.home(), "../../../py/lib/python3*/site-packages/sklearn/datasets/data/wine_data.csv"))[1]
  all <- read.csv(path, header = FALSE, skip = 1)
  list(x = all[1:13], label = all[[14]])
}
sets <- list(
  iris = labelled("iris", "datasets", "Species", 1:4),
  wine = wine(),
  banknote = labelled("banknote", "mclust", "Status", 2:7),
  thyroid = labelled("thyroid", "mclust", "Diagnosis", 2:6),
  diabetes = labelled("diabetes", "mclust", "class", 2:4),
  wdbc = labelled("wdbc", "mclust", "Diagnosis", 3:12),  # the ten means; on all thirty columns mclust takes many minutes
  crabs = labelled("crabs", "MASS", c("sp", "sex"), 4:8),
  penguins = labelled("penguins", "palmerpenguins", "species", 3:6),
  glass = labelled("Glass", "mlbench", "Type", 1:9),
  vowel = labelled("Vowel", "mlbench", "Class", 2:10),
  pima = labelled("PimaIndiansDiabetes2", "mlbench", "diabetes", 1:8),
  biopsy = labelled("biopsy", "MASS", "class", 2:10),
  hemophilia = labelled("hemophilia", "rrcov", "gr", 1:2),
  salmon = labelled("salmon", "rrcov", "Origin", 2:3),
  fish = labelled("fish", "rrcov", "Species", 1:6),
  olitos = labelled("olitos", "rrcov", "grp", 1:25),
  pottery = labelled("pottery", "rrcov", "origin", 1:6),
  soil = labelled("soil", "rrcov", "D", 3:7),
  wolves = labelled("wolves", "rrcov", "location", 4:12)
)

cat("| data | rows | columns | classes | occam | ARI | mclust | ARI |\n| --- | --: | --: | --: | --- | --: | --- | --: |\n")
scores <- sapply(names(sets), function(name) {
  set <- sets[[name]]
  path <- function(ending) file.path(folder, paste0(name, ending))
  if (!file.exists(path(".rds"))) {
    write.csv(set$x, path(".csv"), row.names = FALSE)
    set.seed(1)
    saveRDS(Mclust(set$x, verbose = FALSE)[c("G", "modelName", "classification")], path(".rds"))
  }
  peer <- readRDS(path(".rds"))
  run <- function(...) system2(occam, c(...), stdout = TRUE, stderr = FALSE)
  fit <- jsonlite::fromJSON(run("cluster", path(".csv"), "--save", path(".occam"), "--format", "json", args[-(1:2)]))
  found <- read.csv(text = run("predict", path(".occam"), path(".csv")))$cluster
  ari <- c(adjustedRandIndex(found, set$label), adjustedRandIndex(peer$classification, set$label))
  cat(sprintf("| %s | %d | %d | %d | %s | %.2f | k=%d %s | %.2f |\n", name, nrow(set$x), ncol(set$x),
              length(unique(set$label)), fit$tables$models$name[1], ari[1], peer$G, peer$modelName, ari[2]))
  ari
})
cat(sprintf("| mean | | | | | **%.3f** | | **%.3f** |\n", mean(scores[1, ]), mean(scores[2, ])))
