# Fits the models that lme4.py has put into the working folder, one in each folder. See `Fit` there for the files.

# A variance of zero is an answer, and no fault. Each optimiser's own verdict says whether it converged.
fit_with <- function(optimizer, formula, rows) {
  control <- lme4::lmerControl(optimizer = optimizer, calc.derivs = FALSE, check.conv.singular = "ignore",
                               check.rankX = "silent.drop.cols")
  model <- lmerTest::lmer(formula, rows, control = control)
  if (model@optinfo$conv$opt != 0) stop(model@optinfo$message)
  model
}

# The random effects are never thinned out to get a fit, since that would raise the false alarms.
# A fit that lmerTest doubts stands, with its warning, only if no other optimiser does better.
fit <- function(formula, rows) {
  if (!any(c("|", "||") %in% all.names(formula))) return(list(model = lm(formula, rows)))
  found <- list()
  for (optimizer in c("nloptwrap", "bobyqa", "Nelder_Mead")) {
    said <- character()
    model <- tryCatch(
      withCallingHandlers(fit_with(optimizer, formula, rows), warning = function(w) {
        said <<- c(said, conditionMessage(w))
        invokeRestart("muffleWarning")
      }),
      error = function(e) {
        said <<- conditionMessage(e)
        NULL
      }
    )
    is_sound <- !is.null(model) && !any(grepl("failed to converge", said))
    if (is_sound || is.null(found$model)) found[c("model", "warned")] <- list(model, said)
    if (is_sound) break
    found$tried <- c(found$tried, paste0(optimizer, " (", paste(said, collapse = "; "), ")"))
  }
  found
}

test <- function(weights, model) {
  if (is.null(model)) return(c(NA, NA, NA))
  if (inherits(model, "lm")) {
    kept <- !is.na(coef(model))
    error <- sqrt(drop(weights[kept] %*% vcov(model)[kept, kept] %*% weights[kept]))
    return(c(sum(weights[kept] * coef(model)[kept]), error, df.residual(model)))
  }
  unlist(lmerTest::contest1D(model, weights[names(lme4::fixef(model))])[c("Estimate", "Std. Error", "df")])
}

for (folder in list.dirs(recursive = FALSE)) {
  read <- function(name) utils::read.csv(file.path(folder, name))
  formula <- as.formula(readLines(file.path(folder, "formula.txt")))
  rows <- read("rows.csv")
  groups <- startsWith(names(rows), "group")
  rows[groups] <- lapply(rows[groups], factor)

  fixed <- delete.response(terms(suppressWarnings(lme4::nobars(formula))))
  weights <- as.matrix(read("weights.csv")) %*% model.matrix(fixed, read("points.csv"))
  is_estimable <- colSums(abs(qr.resid(qr(t(unique(model.matrix(fixed, rows)))), t(weights)))) < 1e-6

  found <- fit(formula, rows)
  tests <- t(apply(weights, 1, test, found$model))
  results <- data.frame(
    estimate = tests[, 1], se = tests[, 2], df = tests[, 3], is_estimable = is_estimable,
    is_in_formula = rowSums(abs(weights)) > 1e-9,
    is_singular = inherits(found$model, "merMod") && lme4::isSingular(found$model),
    tried = paste(found$tried, collapse = ", "), warned = paste(found$warned, collapse = "; ")
  )
  utils::write.csv(results, file.path(folder, "results.csv"), row.names = FALSE)
}
