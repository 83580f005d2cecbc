# What R's lm makes of each formula in formulas.txt, on the synthetic table.csv.
# From this folder: Rscript answers.R formulas.txt answers.csv

library(splines)
files <- commandArgs(trailingOnly = TRUE)
table <- read.csv("table.csv", stringsAsFactors = TRUE)
table$o <- ordered(table$o, c("low", "mid", "high"))

answer <- function(text) {
  formula <- as.formula(if (grepl("~", text)) text else paste("y ~", text))
  model <- suppressWarnings(lm(formula, table, na.action = na.fail))
  scores <- summary(model)
  leverage <- hatvalues(model)
  # A row that a term fits by itself has no leave-one-out error in R.
  loo <- if (max(leverage) > 1 - 1e-6) NA else sqrt(mean((residuals(model) / (1 - leverage))^2))
  data.frame(
    formula = text,
    columns = length(coef(model)) - 1,
    rank = model$rank,
    r2 = scores$r.squared,
    adj_r2 = scores$adj.r.squared,
    aic = AIC(model),
    loo_rmse = loo
  )
}

answers <- lapply(readLines(files[1]), function(text) {
  tryCatch(answer(text), error = function(e) message("R refuses ", text, ": ", conditionMessage(e)))
})
write.csv(do.call(rbind, answers), files[2], row.names = FALSE)
