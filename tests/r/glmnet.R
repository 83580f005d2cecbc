# Writes glmnet.csv: ridge and lasso at some of our penalties. Run it in this folder.
library(glmnet)

answers <- list()
for (rows in c(60, 8)) {
  x <- outer(seq_len(rows), 1:12, function(i, j) j * sin(i * j + j^2) + cos(i))
  y <- 3 * x[, 1] - x[, 2] + 0.2 * x[, 7] + sin(seq_len(rows)^2)
  sd_y <- sqrt(mean((y - mean(y))^2))
  penalties <- list(
    ridge = 10^seq(1.5, -8, length.out = 20)[1:8],
    lasso = max(abs(cor(x, y))) * 10^seq(0, -4, length.out = 21)[1:12]
  )
  for (family in names(penalties)) {
    fit <- glmnet(x, y,
      alpha = as.numeric(family == "lasso"), lambda = penalties[[family]] * sd_y,
      control = list(thresh = 1e-22, maxit = 1e8)
    )
    fitted <- t(predict(fit, x))
    answers[[length(answers) + 1]] <- data.frame(
      rows, family,
      setting = seq_len(nrow(fitted)) - 1, first = fitted[, 1], last = fitted[, rows], rss = rowSums(sweep(fitted, 2, y)^2)
    )
  }
}
write.csv(do.call(rbind, answers), "glmnet.csv", row.names = FALSE)
