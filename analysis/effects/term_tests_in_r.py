"""Generation of R code that reproduces the default tests."""

from collections.abc import Iterator, Mapping

from ..mixed.r_code import (
    format_binary_conversion,
    format_local_block,
    format_r_string,
    format_r_vector,
    iter_data_lines,
    make_r_names,
)
from ..stats.anova import MIN_HUYNH_FELDT_DF
from ..stats.incomplete_anova import PRIOR_DF, REWEIGHTING_COUNT
from .term_tests_method import CellDesign

_WEIGHTED_ANOVA_CODE = """\
# An orthonormal basis of the cells of some factors, with the term of each column.
make_basis <- function(factors) {
  basis <- matrix(1)
  term <- ""
  for (name in factors) {
    k <- nlevels(d[[name]])
    basis <- qr.Q(qr(cbind(1, contr.helmert(k)))) %x% basis
    term <- c(outer(term, c("", rep(paste0(":", name), k - 1)), paste0))
  }
  list(basis = basis, term = term)
}
span <- function(x) if (length(x)) with(svd(x), u[, d > 1e-8, drop = FALSE]) else x
sum_over <- function(indices, f) Reduce(`+`, lapply(indices, f))
people <- d[match(levels(d[[subject]]), d[[subject]]), ]
ids <- seq_len(nrow(people))
Y <- matrix(tapply(d[[measure]], d[c(subject, within)], mean), length(ids))
Y <- (Y - mean(Y, na.rm = TRUE)) / sqrt(mean((Y - mean(Y, na.rm = TRUE))^2, na.rm = TRUE))
group <- if (length(between)) interaction(people[between]) else factor(0 * ids)
X <- diag(nlevels(group))[group, , drop = FALSE]
for (x in people[covariates]) X <- cbind(X, (x - mean(x)) / max(diff(range(x)), 1e-300))
Z <- lapply(ids, function(i) (t(X[i, ]) %x% diag(ncol(Y))) * !is.na(Y[i, ]))
estimable <- span(t(do.call(rbind, Z)))
# Generalized least squares, with REML updates of one variance for each error stratum.
cells <- make_basis(within)
variance <- rep(1, ncol(Y))
for (step in 0:reweighting_count) {
  S <- cells$basis %*% (variance * t(cells$basis))
  W <- lapply(ids, function(i) {
    present <- !is.na(Y[i, ])
    replace(0 * S, outer(present, present, "&"), solve(S[present, present]))
  })
  information <- sum_over(ids, function(i) t(Z[[i]]) %*% W[[i]] %*% Z[[i]])
  V <- estimable %*% solve(t(estimable) %*% information %*% estimable, t(estimable))
  y <- replace(Y, is.na(Y), 0)
  beta <- V %*% sum_over(ids, function(i) t(Z[[i]]) %*% W[[i]] %*% y[i, ])
  residual <- lapply(ids, function(i) W[[i]] %*% (y[i, ] - Z[[i]] %*% beta))
  P <- lapply(ids, function(i) W[[i]] - W[[i]] %*% Z[[i]] %*% V %*% t(Z[[i]]) %*% W[[i]])
  stratum <- match(cells$term, unique(cells$term))
  by_stratum <- function(x) c(tapply(variance * diag(t(cells$basis) %*% x %*% cells$basis), stratum, sum))
  ss <- by_stratum(tcrossprod(do.call(cbind, residual))) * variance[!duplicated(stratum)]
  df <- by_stratum(Reduce(`+`, P)) + 1e-9
  prior <- exp(weighted.mean(log(ss / df + 1e-4), df))
  variance <- ((ss + prior_df * prior) / (df + prior_df))[stratum]
}
# Each term's Wald F, rescaled by the residual variance of its contrasts, with Box's degrees of freedom.
variance_group <- if (equal_variances) 0 * ids + 1 else as.integer(factor(group))
by_group <- function(f) c(tapply(sapply(ids, f), variance_group, sum))
dimension <- function(x) sum(diag(x))^2 / sum(x * t(x))
error_df <- nrow(X) - ncol(X)
tests <- NULL
for (k in 0:length(covariates)) {
  grid <- if (k) cells else make_basis(c(within, between))
  rows <- seq_along(grid$term) + if (k) (nlevels(group) + k - 1) * ncol(Y) else 0
  empty <- rowSums(estimable^2)[rows] < 1 - 1e-9
  for (term in setdiff(grid$term, if (!k) "")) {
    contains <- sapply(strsplit(grid$term, ":"), function(x) all(strsplit(term, ":")[[1]] %in% x))
    U <- grid$basis[, contains, drop = FALSE]
    inestimable <- U %*% span(t(U[empty, , drop = FALSE]))
    H <- grid$basis[, grid$term == term, drop = FALSE]
    H <- span(H - inestimable %*% crossprod(inestimable, H))
    if (!ncol(H)) next
    L <- matrix(0, ncol(H), length(beta))
    L[, rows] <- t(H)
    L <- solve(t(chol(L %*% V %*% t(L))), L)
    A <- lapply(ids, function(i) L %*% V %*% (X[i, ] %x% diag(ncol(Y))))
    K <- Reduce(`+`, lapply(A, crossprod))
    ss <- by_group(function(i) sum(K * tcrossprod(residual[[i]])))
    expected <- by_group(function(i) sum(K * P[[i]]))
    tolerance <- 1e-10 * sum(K * Reduce(`+`, W))
    if (min(sum(ss), sum(expected)) < tolerance) next
    pool <- function(x) ifelse(expected > tolerance, x, sum(x))
    q <- dimension(K %*% Reduce(`+`, P))
    df <- pool(expected)^2 / pool(by_group(function(i) sum((K %*% P[[i]]) * (W[[i]] %*% K))))
    scale <- (pool(ss) / pool(expected))[variance_group]
    parts <- lapply(ids, function(i) scale[i] * A[[i]] %*% W[[i]] %*% t(A[[i]]))
    shares <- by_group(function(i) sum(diag(parts[[i]])))
    df_effect <- dimension(Reduce(`+`, parts))
    epsilon <- min(1, max(dimension(K %*% tcrossprod(do.call(cbind, residual))) / q, 1 / df_effect))
    m <- min(df_effect, prod(vapply(d[intersect(within, strsplit(term, ":")[[1]])], nlevels, 1) - 1))
    if (min_huynh_feldt_df <= error_df && error_df < m)
      epsilon <- min(1, ((error_df + 1) * epsilon * m - 2) / max(error_df - epsilon * m, 1e-9) / m)
    df <- min(1, nrow(L) / q) * sum(shares)^2 / sum(shares^2 / df)
    if (df >= 0.5) tests <- rbind(tests, data.frame(
      term = sub("^:", "", paste0(c("", covariates)[k + 1], term)),
      F = sum((L %*% beta)^2) / sum(shares), df_effect = epsilon * df_effect, df = epsilon * df))
  }
}
print(transform(tests, p = pf(F, df_effect, df, lower.tail = FALSE)))"""


def _iter_anova_lines(design: CellDesign, names: Mapping[str, str]) -> Iterator[str]:
    roles = {"between": design.between, "within": design.within, "covariate": design.covariates}
    role_arguments = "".join(
        f", {role} = {format_r_vector(map(names.__getitem__, role_columns))}"
        for role, role_columns in roles.items()
        if role_columns
    )
    columns = f"{format_r_string(names[design.subject])}, {format_r_string(names[design.measure])}"
    for name in map(names.__getitem__, design.covariates):
        yield f"d${name} <- d${name} - mean(d${name})"
    yield "# With too few subjects for the levels, afex gives the same F but leaves out the correction."
    yield f"model <- afex::aov_ez({columns}, d{role_arguments}, factorize = FALSE)"
    yield 'print(anova(model, es = "pes"))'


def _iter_weighted_anova_lines(design: CellDesign, names: Mapping[str, str]) -> Iterator[str]:
    roles = {"measure": [design.measure], "subject": [design.subject], "between": design.between}
    for role, columns in (roles | {"within": design.within, "covariates": design.covariates}).items():
        yield f"{role} <- {format_r_vector(map(names.__getitem__, columns))}"
    yield f"equal_variances <- {str(design.equal_variances).upper()}"
    yield f"reweighting_count <- {REWEIGHTING_COUNT}"
    yield f"min_huynh_feldt_df <- {MIN_HUYNH_FELDT_DF}"
    yield f"prior_df <- {PRIOR_DF}"
    yield from _WEIGHTED_ANOVA_CODE.splitlines()


def generate_cell_test_code(design: CellDesign, data: str) -> str:
    """Return R code that averages the trials in `data` and tests the means."""
    factors = [design.subject, *design.between, *design.within]
    names = make_r_names([design.measure, *factors, *design.covariates])
    measure, *other_names = names.values()
    lines = list(iter_data_lines(data, names, factors))
    if design.is_yes_no:
        lines.append(format_binary_conversion(measure))
    lines.append(f"d <- aggregate({measure} ~ {' + '.join(other_names)}, d, mean)")
    is_standard = design.equal_variances and design.is_complete
    lines += (_iter_anova_lines if is_standard else _iter_weighted_anova_lines)(design, names)
    return format_local_block(lines)
