# R's validation of each file's `risk` at its `horizon`. Usage: Rscript validation.R FOLDER OUT.json
# Each measure is its value, then any 95% limits.
suppressMessages({
  library(survival)
  library(riskRegression)
  library(prodlim)
})
arguments <- commandArgs(trailingOnly = TRUE)
wald <- function(value, se) value + c(0, -1, 1) * qnorm(0.975) * se
# Limits on the logit scale, which cannot leave 0 to 1.
logit_wald <- function(value, se) plogis(wald(qlogis(value), se / (value * (1 - value))))

validation <- function(path) {
  rows <- read.csv(path)
  horizon <- rows$horizon[1]
  delayed <- "entry" %in% names(rows)
  competing <- "competing" %in% names(rows)
  rows$status <- rows$event + if (competing) 2 * rows$competing else 0
  rows$id <- seq_len(nrow(rows))
  outcome <- function(status) if (delayed) Surv(rows$entry, rows$time, status) else Surv(rows$time, status)
  happened <- rows$event == 1 & rows$time <= horizon

  # A row whose status is known counts for those whom survival would leave, over those at risk.
  weighted_at <- pmin(rows$time, horizon)
  entry <- if (delayed) rows$entry else -1
  any_event <- survfit(outcome(rows$status > 0) ~ 1)
  survived <- stepfun(any_event$time, c(1, any_event$surv), right = TRUE)
  weight_at <- function(t) survived(t) / sapply(t, function(one) mean(entry < one & rows$time >= one))
  known <- entry < horizon & (rows$status > 0 | rows$time >= horizon)
  weights <- ifelse(known, weight_at(weighted_at), 0)

  if (competing) {
    curve <- summary(survfit(outcome(factor(rows$status, 0:2)) ~ 1, id = rows$id), horizon)
    values <- list(observed = I(curve$pstate[, 2]))
  } else {
    curve <- summary(survfit(outcome(rows$event) ~ 1, conf.type = "log-log"), horizon)
    values <- list(observed = 1 - c(curve$surv, curve$upper, curve$lower))
  }
  expected <- if (delayed) weighted.mean(rows$risk, weights) else mean(rows$risk)
  values$observed_expected <- exp(wald(log(values$observed[1] / expected), 1 / sqrt(sum(happened))))

  index <- log(-log(1 - rows$risk))
  knots <- quantile(index, c(0.1, 0.5, 0.9))
  basis <- splines::ns(index, knots = knots[2], Boundary.knots = knots[-2])
  if (competing) {
    family <- quasibinomial("cloglog")
    values$calibration_slope <- I(unname(coef(glm(happened ~ index, family, weights = weights))[2]))
    smooth <- fitted(glm(happened ~ basis, family, weights = weights))
  } else {
    line <- coxph(outcome(happened) ~ index)
    values$calibration_slope <- wald(unname(coef(line)), sqrt(vcov(line)[1]))
    if (delayed) values$calibration_slope <- I(values$calibration_slope[1])
    clustered <- coxph(outcome(happened) ~ index, cluster = rows$centre)
    values$clustered_slope_se <- sqrt(vcov(clustered)[1])
    bent <- coxph(outcome(happened) ~ basis)
    baseline <- summary(survfit(bent, se.fit = FALSE), horizon)$surv
    smooth <- 1 - baseline^exp(predict(bent))
    values$harrell_c <- concordance(outcome(rows$event) ~ rows$risk, reverse = TRUE)$concordance
  }
  values$ici <- I(mean(abs(smooth - rows$risk)))

  if (delayed || competing) {
    # No R function weights a concordance for these, so the pairs are summed one event at a time.
    sums <- rowSums(sapply(which(happened), function(i) {
      t <- rows$time[i]
      at_risk <- entry < t & (rows$time > t | (rows$time == t & rows$event == 0))
      pair <- weights[i] * (weights[i] * at_risk + weights * (rows$status == 2 & rows$time < t))
      c(sum(pair * ((rows$risk < rows$risk[i]) + (rows$risk == rows$risk[i]) / 2)), sum(pair))
    }))
    values$uno_c <- I(sums[1] / sums[2])
  } else {
    uno <- concordance(outcome(rows$event) ~ rows$risk, reverse = TRUE, timewt = "n/G2", ymax = horizon)
    values$uno_c <- logit_wald(uno$concordance, sqrt(uno$var))
  }

  if (delayed) {
    # Score takes no delayed entry.
    ordered <- outer(rows$risk[happened], rows$risk[!happened], function(a, b) (a > b) + (a == b) / 2)
    values$auc <- I(weighted.mean(ordered, outer(weights[happened], weights[!happened])))
    values$brier <- I(weighted.mean((rows$risk - happened)^2, weights))
  } else {
    score <- Score(list(rows$risk), Hist(time, status) ~ 1, rows, times = horizon, cause = 1, summary = "ipa")
    values$auc <- logit_wald(score$AUC$score$AUC, score$AUC$score$se)
    values$brier <- logit_wald(score$Brier$score$Brier[2], score$Brier$score$se[2])
    values$scaled_brier <- I(score$Brier$score$IPA[2])
  }
  values
}

paths <- list.files(arguments[1], "csv$", full.names = TRUE)
values <- setNames(lapply(paths, validation), sub(".csv", "", basename(paths), fixed = TRUE))
jsonlite::write_json(values, arguments[2], digits = I(8), auto_unbox = TRUE)
