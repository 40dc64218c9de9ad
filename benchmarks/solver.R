# The peer of solver.py: glassoFast along a path of penalties, warm-started as our solver is.
#
# Rscript solver.R INPUT OUTPUT THRESHOLD REPEATS
# INPUT holds doubles: the counts of covariances, channels and penalties, then the penalties
# (descending), then the covariances. OUTPUT gets every precision, then the shortest time in seconds.

arguments <- commandArgs(trailingOnly = TRUE)
threshold <- as.numeric(arguments[3])
input <- file(arguments[1], "rb")
counts <- readBin(input, "double", 3)
size <- counts[2]
penalties <- readBin(input, "double", counts[3])

solve_path <- function(covariance) {
  variances <- diag(diag(covariance), size)
  previous <- max(abs(covariance - variances), penalties[1])
  fit <- list(w = variances + diag(previous, size), wi = diag(1 / (diag(covariance) + previous), size))
  precisions <- vector("list", length(penalties))
  for (level in seq_along(penalties)) {
    penalty <- penalties[level]
    start <- covariance + (penalty / previous) * (fit$w - covariance)
    fit <- glassoFast::glassoFast(
      covariance, penalty, thr = threshold, start = "warm", w.init = start, wi.init = fit$wi
    )
    precisions[[level]] <- fit$wi
    previous <- penalty
  }
  precisions
}

# Loading the package and compiling the function above are not the solver's time.
solve_path <- compiler::cmpfun(solve_path)
invisible(solve_path(diag(size)))

covariances <- replicate(counts[1], matrix(readBin(input, "double", size^2), size), simplify = FALSE)
seconds <- c()
while (length(seconds) < as.numeric(arguments[4]) && sum(seconds) < 1) {
  started <- Sys.time()
  precisions <- lapply(covariances, solve_path)
  seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
}
writeBin(c(unlist(precisions), min(seconds)), arguments[2])
