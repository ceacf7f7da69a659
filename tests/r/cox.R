# R's Cox fits of every cohort in a folder. Usage: Rscript cox.R FOLDER OUT.json
library(survival)
arguments <- commandArgs(trailingOnly = TRUE)
exact <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 50)

describe <- function(path) {
  rows <- read.csv(path, stringsAsFactors = TRUE)
  delayed <- "entry" %in% names(rows)
  outcome <- function(status) if (delayed) Surv(rows$entry, rows$time, status) else Surv(rows$time, status)
  features <- setdiff(names(rows), c("time", "event", "entry", "competing", "centre"))
  formula <- reformulate(features, "y")
  times <- round(quantile(rows$time, c(0.2, 0.5, 0.8), names = FALSE), 4)
  survival_by <- function(fit) unname(t(summary(survfit(fit, rows[1:3, ]), times)$surv))
  rows$y <- outcome(rows$event)
  fit <- coxph(formula, rows, control = exact, model = TRUE)
  values <- list(coef = I(unname(coef(fit))), se = I(unname(sqrt(diag(vcov(fit))))), times = times)
  if (all(abs(coef(fit)) < 10)) values$zph <- unname(cox.zph(fit)$table)
  if ("centre" %in% names(rows)) {
    values$robust_se <- unname(sqrt(diag(vcov(coxph(formula, rows, cluster = centre, control = exact)))))
  }
  if ("competing" %in% names(rows)) {
    rows$y <- outcome(factor(rows$event + 2 * rows$competing, 0:2))
    rows$id <- seq_len(nrow(rows))
    values$aalen_johansen <- summary(survfit(y ~ 1, rows, id = id), times)$pstate[, 2]
    if (anyDuplicated(rows$time) == 0) {
      # The multi-state fit has only Breslow's ties.
      both <- coxph(formula, rows, id = id, control = exact, model = TRUE)
      states <- summary(survfit(both, rows[1:3, ], se.fit = FALSE), times)$pstate
      values$incidence <- t(states[, , 2])
    }
    rows$y <- outcome(rows$competing)
    other <- coxph(formula, rows, control = exact, model = TRUE)
    values$competing_coef <- I(unname(coef(other)))
    values$survival <- survival_by(fit) * survival_by(other)
    if (!delayed) {
      rows$status <- rows$event + 2 * rows$competing
      csc <- riskRegression::CSC(reformulate(features, "prodlim::Hist(time, status)"), rows)
      values$csc <- riskRegression::predictRisk(csc, rows[1:3, ], times, cause = 1)
    }
  } else {
    values$kaplan_meier <- summary(survfit(y ~ 1, rows), times)$surv
    values$survival <- survival_by(fit)
  }
  values
}

paths <- list.files(arguments[1], "csv$", full.names = TRUE)
values <- setNames(lapply(paths, describe), sub(".csv", "", basename(paths), fixed = TRUE))
jsonlite::write_json(values, arguments[2], digits = I(12), auto_unbox = TRUE)
