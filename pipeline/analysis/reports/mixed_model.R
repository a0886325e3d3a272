# Fits a mixed model to each contrast and window of contrast_trials.csv, which lies beside this file.
#
#   Rscript reports/mixed_model.R               prints the results
#   Rscript reports/mixed_model.R results.csv   saves them too
#
# A trial has one value, since its bins are not independent. Between two conditions, that is the empirical logit of
# the share, and the estimate is the first condition minus the second. Between two areas, it is the first one's
# share minus the second one's, and the estimate is its mean.
#
# Participants and items each get a random intercept, and a random slope if the condition varies within them
# (Barr et al. 2013). The t value has as many degrees of freedom as the smaller of those groups allows.
# gazecap writes this file anew, so make your changes in a copy.

suppressPackageStartupMessages(library(lme4))

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
folder <- if (length(script)) dirname(gsub("~+~", " ", script[1], fixed = TRUE)) else "."
trials <- read.csv(file.path(folder, "contrast_trials.csv"), colClasses = "character", encoding = "UTF-8",
                   na.strings = character())
trials$value <- as.numeric(trials$value)
trials$x <- as.numeric(trials$x)

# A term needs more trials than it has levels, or it could not be told from the noise.
random_terms <- function(rows, unit) {
  levels <- length(unique(rows[[unit]]))
  if (levels < 2 || levels == nrow(rows)) return(character())
  cells <- nrow(unique(rows[c(unit, "x")]))
  has_slope <- cells > levels && cells < nrow(rows)
  c(sprintf("(1 | %s)", unit), if (has_slope) sprintf("(0 + x | %s)", unit))
}

freedom <- function(rows, unit) {
  levels <- length(unique(rows[[unit]]))
  is_between <- !anyNA(rows$x) && nrow(unique(rows[c(unit, "x")])) == levels
  if (levels < 2) Inf else levels - 1 - is_between
}

fit <- function(rows) {
  term <- if (anyNA(rows$x)) "(Intercept)" else "x"
  random <- c(random_terms(rows, "participant"), random_terms(rows, "item"))
  formula <- paste("value ~", paste(c(if (term == "x") "x" else "1", random), collapse = " + "))
  df <- min(freedom(rows, "participant"), freedom(rows, "item"), nrow(rows) - 1)
  note <- ""
  found <- tryCatch(
    withCallingHandlers({
      # A variance of zero is an answer, and no fault.
      control <- lmerControl(check.conv.singular = "ignore", optimizer = "bobyqa")
      model <- if (length(random)) lmer(as.formula(formula), rows, control = control) else lm(formula, rows)
      coef(summary(model))[term, 1:2]
    }, warning = function(w) { note <<- conditionMessage(w); invokeRestart("muffleWarning") }),
    error = function(e) { note <<- conditionMessage(e); c(NA, NA) }
  )
  if (df < 1) df <- NA
  reach <- qt(0.975, df) * found[2]
  data.frame(
    contrast = rows$contrast[1], window = rows$window[1], measure = rows$measure[1], estimate = found[1],
    low = found[1] - reach, high = found[1] + reach, t = found[1] / found[2], df = df,
    p = 2 * pt(-abs(found[1] / found[2]), df), trials = nrow(rows), formula = formula, note = note, row.names = NULL
  )
}

results <- do.call(rbind, lapply(split(trials, trials[c("window", "contrast")], drop = TRUE, sep = "\n"), fit))
cat(trials$corpus[1], "\n")
print(results, digits = 3, row.names = FALSE)
if (length(target <- commandArgs(trailingOnly = TRUE))) write.csv(results, target[1], row.names = FALSE)
