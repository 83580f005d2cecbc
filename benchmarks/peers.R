# Called by peers.py in a folder of CSV files. Prints seconds and writes result.csv.
design <- read.csv("design.csv")
task <- commandArgs(TRUE)

if (task == "leaps") {
  library(leaps)
  x <- as.matrix(design[names(design) != "y"])
  ways <- list(function() summary(regsubsets(x, design$y, nvmax = ncol(x), nbest = 5))$adjr2)
} else if (task %in% c("lasso", "ridge")) {
  suppressMessages(library(glmnet))
  folds <- read.csv("folds.csv")
  x <- as.matrix(design[names(design) != "y"])
  lambda <- read.csv("penalties.csv")$penalty
  if (task == "ridge") lambda <- lambda * sd(design$y) # glmnet's ridge penalty is in the target's unit
  repeated <- function(x) {
    force(x)
    function() {
      one_repeat <- function(labels) {
        cv.glmnet(x, design$y, alpha = as.numeric(task == "lasso"), lambda = lambda, foldid = labels)$cvm
      }
      sqrt(rowMeans(simplify2array(parallel::mclapply(folds, one_repeat, mc.cores = parallel::detectCores()))))
    }
  }
  ways <- list(repeated(x))
  if (mean(x == 0) > 0.5) ways <- c(ways, repeated(as(x, "CsparseMatrix")))
} else {
  suppressMessages({library(rsample); library(yardstick)})
  folds <- read.csv("folds.csv")
  formulas <- lapply(read.csv("formulas.csv")$formula, as.formula)
  ways <- list(function() {
    do.call(rbind, lapply(seq_along(formulas), function(k) {
      t(sapply(folds, function(labels) {
        split <- make_splits(list(analysis = which(labels != k), assessment = which(labels == k)), design)
        model <- lm(formulas[[k]], analysis(split))
        held <- assessment(split)
        c(summary(model)$adj.r.squared, rmse_vec(held$y, predict(model, held)))
      }))
    }))
  })
}

# The best time of the best way. Each is repeated for a second or two, and at least once.
seconds <- Inf
for (way in ways) {
  began <- Sys.time()
  while (difftime(Sys.time(), began, units = "secs") < 1.5) {
    start <- Sys.time()
    result <- way()
    seconds <- min(seconds, difftime(Sys.time(), start, units = "secs"))
  }
}
write.csv(result, "result.csv", row.names = FALSE)
cat(seconds)
