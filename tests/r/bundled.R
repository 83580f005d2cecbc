# The R chapter's analysis on the bundled table, with 20 repeats. It writes the files in bundled/.
# From this folder: Rscript bundled.R    (needs rsample, yardstick, leaps and yaml)

library(rsample)
library(yardstick)
library(leaps)

save <- function(table, name) write.csv(table, file.path("bundled", paste0(name, ".csv")), row.names = FALSE)

raw <- read.csv("../../data/nhanes-2017.csv", row.names = "seqn", na.strings = "", encoding = "UTF-8")
codebook <- yaml::yaml.load(paste(readLines("../../data/codebook.yml", encoding = "UTF-8"), collapse = "\n"))$columns
for (name in names(raw)) {
  levels <- codebook[[name]]$levels
  if (!is.null(levels)) raw[[name]] <- factor(raw[[name]], levels, paste0(".", seq_along(levels)))
}

complete <- droplevels(na.omit(raw))
is_number <- sapply(complete, is.numeric)
complete[is_number] <- scale(complete[is_number])
design <- data.frame(model.matrix(lbxgh ~ ., complete)[, -1], lbxgh = complete$lbxgh)
features <- setdiff(names(design), "lbxgh")

set.seed(1)
parts <- initial_split(design, prop = 0.6)
train <- training(parts)
test <- testing(parts)
terms <- sapply(1:8, function(size) paste(sample(features, size), collapse = " + "))
save(data.frame(model_id = 1:8, terms = terms), "formulas")
fit <- function(model_id, rows) lm(as.formula(paste("lbxgh ~", terms[model_id])), rows)

repeats <- 20
splits <- vfold_cv(train, v = 8, repeats = repeats)$splits
folds <- matrix(0, nrow(train), repeats)
scores <- expand.grid(model_id = 1:8, repeat_id = 1:repeats)
for (i in seq_along(splits)) {
  model <- fit(scores$model_id[i], analysis(splits[[i]]))
  held <- assessment(splits[[i]])
  folds[complement(splits[[i]]), scores$repeat_id[i]] <- scores$model_id[i]
  scores$adj_r2[i] <- summary(model)$adj.r.squared
  scores$rmse[i] <- rmse_vec(held$lbxgh, predict(model, held))
}
save(data.frame(seqn = as.integer(rownames(train)), folds), "folds")
save(scores, "per_split")

z <- scale(scores[c("adj_r2", "rmse")])
z <- z[abs(z[, 1]) < 2 & abs(z[, 2]) < 2, ]
as_row <- function(name, found) {
  data.frame(
    test = name, estimate = found$estimate, t = found$statistic, df = found$parameter,
    p = found$p.value, low = found$conf.int[1], high = found$conf.int[2]
  )
}
save(rbind(as_row("pearson", cor.test(z[, 1], z[, 2])), as_row("paired", t.test(z[, 1], z[, 2], paired = TRUE))), "tests")

final_fit <- function(model_id) {
  model <- fit(model_id, train)
  guess <- predict(model, test)
  data.frame(
    model_id = model_id, adj_r2 = summary(model)$adj.r.squared, aic = AIC(model), bic = BIC(model),
    rmse = rmse_vec(test$lbxgh, guess), rsq = rsq_vec(test$lbxgh, guess), r2 = rsq_trad_vec(test$lbxgh, guess)
  )
}
save(do.call(rbind, lapply(1:8, final_fit)), "final_fits")

best <- summary(regsubsets(lbxgh ~ ., train, nbest = 5, nvmax = length(features)))
chosen <- best$which[, -1]
listed <- apply(chosen, 1, function(is_in) paste(colnames(chosen)[is_in], collapse = " + "))
save(data.frame(size = rowSums(chosen), terms = listed, adj_r2 = best$adjr2, cp = best$cp), "best_subsets")

# Every row with a target, with a level for each category's gaps and a flag for each number's.
kept <- raw[!is.na(raw$lbxgh), ]
for (name in names(kept)[sapply(kept, anyNA)]) {
  if (is.factor(kept[[name]])) {
    kept[[name]] <- addNA(kept[[name]])
  } else {
    kept[[paste0(name, "_gap")]] <- is.na(kept[[name]])
    kept[[name]][is.na(kept[[name]])] <- 0
  }
}
model <- lm(lbxgh ~ ., kept)
loo <- residuals(model) / (1 - hatvalues(model))
save(data.frame(rows = nrow(kept), adj_r2 = summary(model)$adj.r.squared, aic = AIC(model), loo_rmse = sqrt(mean(loo^2))), "gaps")
