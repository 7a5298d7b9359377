"""Generation of R code that reproduces a model fit."""

import re
from collections.abc import Iterable, Iterator, Mapping

from .design import determine_contrast_usage
from .expression import Expression
from .formula import Term
from .model import MixedModel

_RESERVED = r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_[a-z]+_"


def format_r_string(text: str) -> str:
    """Return `text` as an R string literal, escaped so that no user-supplied character can end it."""
    escaped = re.sub(r'[^ -~]|["\\]', lambda match: f"\\U{{{ord(match[0]):x}}}", text)
    return f'"{escaped}"'


def make_r_names(columns: Iterable[str]) -> dict[str, str]:
    """Map each of `columns` to a unique syntactic R name, which is the original name if possible."""
    columns = list(columns)
    names: dict[str, str] = {}
    for column in columns:
        name = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"[^A-Za-z0-9_.]", "_", column))
        while re.fullmatch(_RESERVED, name) or name in names.values() or (name != column and name in columns):
            name += "_"
        names[column] = name
    return names


def format_r_vector(texts: Iterable[str]) -> str:
    """Return `texts` as an R character vector, such as `c("a", "b")`."""
    return f"c({', '.join(map(format_r_string, texts))})"


def iter_data_lines(data: str, names: Mapping[str, str], factors: Iterable[str]) -> Iterator[str]:
    """Yield R lines that define `d` as the complete rows of the columns `names`, converting `factors`."""
    yield f"d <- na.omit({data}[{format_r_vector(names)}])"
    if list(names) != list(names.values()):
        yield f"names(d) <- {format_r_vector(names.values())}"
    for name in dict.fromkeys(names[column] for column in factors):
        yield f"d${name} <- factor(d${name})"


def format_binary_conversion(name: str) -> str:
    """Return an R line that converts the binary column `name` to 1 or 0 from any logical notation."""
    return f"d${name} <- as.numeric(as.logical(d${name}))"


def format_local_block(lines: Iterable[str]) -> str:
    """Wrap `lines` in a local R scope with sum-to-zero contrasts, which type III tests require."""
    setup_lines = ['before <- options(contrasts = c("contr.sum", "contr.poly"))', "on.exit(options(before))"]
    return "local({\n" + "".join(f"  {line}\n" for line in (*setup_lines, *lines)) + "})\n"


def iter_model_lines(model: MixedModel, reml: bool, names: Mapping[str, str]) -> Iterator[str]:
    """Yield R lines that fit `model` to `d` and print its tests.

    lme4's `||` does not separate the columns of a factor, so each uncorrelated term is written as a separate
    random part on numeric codes.
    """
    frame = model.frame
    formula = model.formula
    column_definitions: dict[str, str] = {}

    def format_r_term(term: Term) -> str:
        return ":".join(variable.to_text(names) for variable in term)

    def format_grouping(term: Term) -> str:
        """Format `term` as a grouping factor, for which lme4 accepts only column names."""
        columns = []
        for variable in term:
            if not variable.name:
                name = f".group{formula.variables.index(variable)}"
                column_definitions[name] = f"d${name} <- with(d, factor({variable.to_text(names)}))"
            else:
                name = names[variable.name]
            columns.append(name)
        return ":".join(columns)

    def format_term_sum(terms: tuple[Term, ...]) -> str:
        return " + ".join(["1" if () in terms else "0", *(format_r_term(term) for term in terms if term)])

    def format_coded_variable(variable: Expression, takes_contrasts: bool) -> str:
        if variable not in frame.levels:
            return variable.to_text(names)
        column = names[variable.columns[0]]
        name = f".{column}_{'contrasts' if takes_contrasts else 'levels'}"
        matrix = f"{'contr.sum' if takes_contrasts else 'diag'}({len(frame.levels[variable])})"
        column_definitions[name] = f"d${name} <- {matrix}[factor(d${column}), , drop = FALSE]"
        return name

    parts = [format_term_sum(formula.fixed)]
    for part in formula.random:
        if part.correlated:
            parts.append(f"({format_term_sum(part.terms)} | {format_grouping(part.group)})")
            continue
        for term, contrasted in determine_contrast_usage(frame, part.terms, True).items():
            slope = f"0 + {':'.join(map(format_coded_variable, term, contrasted))}" if term else "1"
            parts.append(f"({slope} | {format_grouping(part.group)})")
    yield from column_definitions.values()
    response = formula.response.to_text(names)
    if model.family == "ordinal":
        response = f"factor({response})"
    arguments = f"{response} ~ {' + '.join(parts)}, data = d"
    if frame.weighted_by:
        arguments += f", weights = {names[frame.weighted_by.columns[0]]}"
    if model.family == "ordinal":
        # clmm's default tolerance can underestimate a standard error by 37% in a small study.
        if formula.random:
            arguments += ", control = ordinal::clmm.control(gradTol = 1e-6)"
        yield f"model <- ordinal::{'clmm' if formula.random else 'clm'}({arguments})"
        yield "print(summary(model))"
    elif model.family == "binomial":
        if formula.random:
            control = 'lme4::glmerControl("bobyqa", tolPwrss = 1e-12)'
            yield f"model <- lme4::glmer({arguments}, family = binomial, control = {control})"
        else:
            yield f"model <- glm({arguments}, family = binomial)"
        yield "# Each chi-square is the term's F times its degrees of freedom."
        statistic = format_r_string("Chisq" if formula.random else "Wald")
        yield f"print(car::Anova(model, type = 3, test.statistic = {statistic}))"
    elif formula.random:
        control = 'lme4::lmerControl("bobyqa")'
        yield f"model <- lmerTest::lmer({arguments}, REML = {str(reml).upper()}, control = {control})"
        yield "print(anova(model))"
    else:
        yield f"model <- lm({arguments})"
        yield 'print(drop1(model, . ~ ., test = "F"))'  # car::Anova rejects very small values.
    yield "invisible(model)"


def generate_model_code(model: MixedModel, reml: bool, data: str) -> str:
    """Return the R code for `model`, as described in `MixedFit.r_code`."""
    frame = model.frame
    weights = frame.weighted_by.columns if frame.weighted_by else ()
    names = make_r_names(dict.fromkeys([*model.formula.columns, *weights]))
    numeric = {column for variable in frame.at_means if not variable.name for column in variable.columns}
    groups = [variable for part in model.formula.random for variable in part.group]
    factors = [
        variable.name for variable in (*frame.levels, *groups) if variable.name in names.keys() - numeric
    ]
    lines = list(iter_data_lines(data, names, factors))
    if (response := model.formula.response).name and response in frame.levels:
        lines.append(
            f"d${names[response.name]} <- factor(d${names[response.name]}, "
            f"{format_r_vector(model.categories)})"
        )
    elif response.name and set(frame.values[response]) <= {0, 1}:
        lines.append(format_binary_conversion(names[response.name]))
    return format_local_block([*lines, *iter_model_lines(model, reml, names)])
